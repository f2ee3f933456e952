/* Every tensor, from its summary down to single values. */
#include <math.h>
#include <string.h>

#include "../panels/attention.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/session/details.h"

enum { VALUE_WIDTH = 10, INDEX_WIDTH = 6, PAGE = 10 };

enum mode { MODE_LIST, MODE_VALUES, MODE_ATTENTION };

struct browser {
    enum mode mode;
    char name[LABEL_SIZE]; /* of the chosen tensor: the list's length changes as training goes on */
    bool gradient;
    struct tile at; /* in the tensor, seen as rows of its last axis */
    struct attention_choice attention;
};

static int chosen_index(const struct browser *browser, const struct frame_details *details)
{
    const struct listed_tensor *listed = details_tensor(details, browser->name);
    return listed ? (int)(listed - details->tensors) : 0;
}

/* The chosen tensor, or its gradient. */
static struct listed_tensor chosen_tensor(const struct browser *browser,
                                          const struct frame_details *details)
{
    struct listed_tensor listed = details->tensors[chosen_index(browser, details)];
    if (browser->gradient && listed.gradient) {
        listed.tensor.type = TENSOR_F32;
        memcpy((void *)&listed.tensor.values, (const void *)&listed.gradient, sizeof(void *));
    }
    return listed;
}

/* A long vector is folded into rows. */
static struct grid matrix_of(const struct tensor *tensor)
{
    const int count = (int)tensor_count(tensor);
    const int cols = tensor->rank > 1 ? tensor->shape[tensor->rank - 1] : MIN(count, PAGE);
    return (struct grid){(count + cols - 1) / cols, cols};
}

static struct tile place_in(const struct browser *browser, const struct tensor *tensor)
{
    const struct grid matrix = matrix_of(tensor);
    const struct tile at = {CLAMP(browser->at.row, 0, matrix.rows - 1),
                            CLAMP(browser->at.col, 0, matrix.cols - 1)};
    return grid_tile(matrix, MIN(grid_index(matrix, at), (int)tensor_count(tensor) - 1));
}

struct tensor_table {
    const struct frame_details *details;
    struct tensor_summary *summary; /* of row *summarised, since a row is asked for cell by cell */
    int *summarised;
};

static void spell_histogram(const struct tensor_summary *summary, char *text, size_t size)
{
    enum { BARS = 16 };
    static const char *const heights[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆"};
    double bars[BARS] = {0}, tallest = 1;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        tallest = fmax(tallest, bars[bin * BARS / HISTOGRAM_BINS] += summary->histogram[bin]);
    *text = '\0';
    for (int i = 0; i < BARS; i++)
        text_append(text, size, "%s",
                    heights[(int)ceil(bars[i] / tallest * (COUNT_OF(heights) - 1))]);
}

static uint32_t list_cell(const void *context, int row, int column, char *text, size_t size)
{
    enum { NAME, SHAPE, NOT_FINITE = 6, HISTOGRAM };
    const struct tensor_table *listing = context;
    const struct listed_tensor *listed = &listing->details->tensors[row];
    if (*listing->summarised != row)
        *listing->summary = tensor_summarise(listed);
    *listing->summarised = row;
    const struct tensor_summary *summary = listing->summary;
    const double numbers[] = {summary->low, summary->high, summary->norm, summary->gradient_norm};
    char shape[SHAPE_TEXT_SIZE];
    if (column == NAME || column == SHAPE)
        snprintf(text, size, "%s",
                 column == NAME ? listed->tensor.name : tensor_shape_text(&listed->tensor, shape));
    else if (column == NOT_FINITE)
        snprintf(text, size, "%zu", summary->not_finite);
    else if (column == HISTOGRAM)
        spell_histogram(summary, text, size);
    else
        snprintf(text, size, "%s", number_label(numbers[column - 2], 2).text);
    if (summary->not_finite)
        return INK_BAD | BOLD;
    return column == HISTOGRAM                       ? series_ink(0)
           : column == SHAPE || column == NOT_FINITE ? INK_FAINT
                                                     : INK_PLAIN;
}

static void draw_list(struct ui *ui, const struct browser *browser, struct area area)
{
    static const struct text_column columns[] = {
        {"name", 0, false}, {"shape", 9, true},  {"min", 7, true}, {"max", 7, true},
        {"norm", 7, true},  {"‖grad‖", 7, true}, {"NaN", 3, true}, {"histogram", 16, false}};
    const struct frame_details *details = ui->frame->details;
    struct tensor_summary summary;
    int summarised = -1;
    const struct tensor_table listing = {details, &summary, &summarised};
    const int chosen = chosen_index(browser, details);
    struct panel panel = panel_open(ui->panels, area, "Tensors");
    const int column_count = COUNT_OF(columns) - (panel.inside.width < 100);
    draw_table(panel.inside, &(struct text_table){columns, column_count, details->tensor_count,
                                                  chosen, list_cell, &listing, 0});
    panel_note(&panel.head, INK_FAINT, "%d of %d", chosen + 1, details->tensor_count);
    panel_note(&panel.foot, INK_FAINT, ":save NAME FILE.npy writes one to a file");
}

static void spell_index(const struct tensor *tensor, size_t offset, char *text, size_t size)
{
    size_t stride = tensor_count(tensor);
    *text = '\0';
    for (int axis = 0; axis < tensor->rank; axis++) {
        stride /= (size_t)tensor->shape[axis];
        text_append(text, size, "%s%zu", axis ? "," : "", offset / stride);
        offset %= stride;
    }
}

static void draw_values(struct ui *ui, const struct browser *browser, struct area area,
                        const struct listed_tensor *listed)
{
    const struct tensor *tensor = &listed->tensor;
    const bool is_gradient = browser->gradient && listed->gradient;
    const struct grid matrix = matrix_of(tensor);
    const struct tile at = place_in(browser, tensor);
    const int per_row = tensor->rank > 1 ? 1 : matrix.cols;
    char index[SHAPE_TEXT_SIZE];
    spell_index(tensor, (size_t)grid_index(matrix, at), index, sizeof index);
    struct panel panel = panel_open(ui->panels, area, "%s", is_gradient ? "Gradient" : "Values");
    panel_note(&panel.head, INK_PLAIN, "[%s] = %.9g", index,
               tensor_value(tensor, (size_t)grid_index(matrix, at)));
    if (listed->items) {
        const struct items named = {.drawing = *listed->items};
        panel_note(&panel.head, INK_ACCENT, "%s",
                   item_name(&named, grid_index(matrix, at) % tensor->shape[tensor->rank - 1],
                             MAX(panel.head.width - 2, 3))
                       .text);
    }
    panel_note(&panel.foot, INK_FAINT,
               browser->mode == MODE_VALUES ? "Enter: back to the list"
                                            : "Enter: move among the values");
    const int rows = MIN(panel.inside.height - 1, matrix.rows);
    const int cols = MIN((panel.inside.width - INDEX_WIDTH) / VALUE_WIDTH, matrix.cols);
    const struct tile first = {CLAMP(at.row - rows / 2, 0, matrix.rows - rows),
                               CLAMP(at.col - cols / 2, 0, matrix.cols - cols)};
    for (int y = -1; y < rows; y++) {
        struct area line = area_row(panel.inside, y + 1);
        const struct area margin = area_cut_left(&line, INDEX_WIDTH);
        if (y >= 0)
            draw_text_right(margin, 0, INK_FAINT, "%d", (first.row + y) * per_row);
        for (int x = 0; x < cols; x++) {
            const struct area cell = area_cut_left(&line, VALUE_WIDTH);
            const struct tile tile = {first.row + y, first.col + x};
            if (y < 0) {
                draw_text_right(cell, 0, INK_FAINT, "%s%d", per_row > 1 ? "+" : "", tile.col);
            } else if ((size_t)grid_index(matrix, tile) < tensor_count(tensor)) {
                const double value = tensor_value(tensor, (size_t)grid_index(matrix, tile));
                const uint32_t mark = browser->mode == MODE_VALUES ? REVERSE : UNDERLINE;
                draw_text_right(
                    cell, 0,
                    (isfinite(value) ? INK_PLAIN : INK_BAD) | (tile_equal(tile, at) ? mark : 0),
                    value == floor(value) && fabs(value) < 1e8 ? "%.0f" : "%.3g", value);
            }
        }
    }
}

struct painting {
    const struct tensor *tensor;
    struct scale scale;
};

static uint32_t value_colour(const void *context, struct half_cell at)
{
    const struct painting *painting = context;
    const bool exists = (size_t)at.tile < tensor_count(painting->tensor);
    return scale_colour(painting->scale,
                        exists ? tensor_value(painting->tensor, (size_t)at.tile) : NAN);
}

static void draw_picture(struct ui *ui, const struct browser *browser, struct area area,
                         const struct tensor *tensor, const struct tensor_summary *summary)
{
    const double ends[] = {summary->low, summary->high};
    const struct painting painting = {
        tensor, scale_fit(summary->low < 0 ? RAMP_DIVERGING : RAMP_VIRIDIS, ends, 2)};
    const struct panel panel = panel_open(ui->panels, area, "Picture");
    const struct tilemap map = panel_tilemap(&panel, matrix_of(tensor), place_in(browser, tensor));
    tilemap_paint(&map, value_colour, &painting);
    draw_scale(panel.foot, painting.scale);
}

static void draw(struct ui *ui, struct area area)
{
    const struct browser *browser = ui->state;
    const struct frame_details *details = ui->frame->details;
    if (!details->sizes)
        return;
    if (browser->mode == MODE_ATTENTION) {
        attention_draw(ui, area, browser->attention);
        return;
    }
    struct area lower = area_cut_bottom(&area, area.height * 9 / 20);
    draw_list(ui, browser, area);
    const struct listed_tensor listed = chosen_tensor(browser, details);
    const struct tensor_summary summary = tensor_summarise(&listed);
    const int side = lower.width >= 110 ? lower.width / 4 : lower.width * 2 / 5;
    struct panel panel =
        panel_open(ui->panels, area_cut_left(&lower, side), "%s|Histogram", listed.tensor.name);
    draw_histogram(panel.inside, NULL, summary.histogram, HISTOGRAM_BINS, summary.low, summary.high,
                   series_ink(0));
    panel_note(&panel.foot, INK_FAINT, "histogram; mean %s", NUMBER(summary.mean));
    if (lower.width >= 3 * side)
        draw_picture(ui, browser, area_cut_left(&lower, side), &listed.tensor, &summary);
    draw_values(ui, browser, lower, &listed);
}

static void choose(struct browser *browser, const struct frame_details *details, int index)
{
    snprintf(browser->name, sizeof browser->name, "%s",
             details->tensors[CLAMP(index, 0, details->tensor_count - 1)].tensor.name);
    browser->at = (struct tile){0};
}

static const char *const tensor_words[] = {"up",        "down",   "left",     "right", "page-up",
                                           "page-down", "values", "gradient", NULL};

static bool move(const struct verb_call *call, const struct frame_details *details, int word,
                 struct error *err)
{
    static const struct tile moves[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-PAGE, 0}, {PAGE, 0}};
    struct browser *browser = view_state(call);
    const struct tile by = moves[word];
    if (browser->mode == MODE_ATTENTION)
        return word >= 4 || ui_run(view_ui(call), err, "cursor %s", tensor_words[word]);
    if (browser->mode == MODE_LIST) {
        choose(browser, details, chosen_index(browser, details) + by.row + PAGE * by.col);
        return true;
    }
    const struct listed_tensor listed = chosen_tensor(browser, details);
    const struct tile at = place_in(browser, &listed.tensor);
    browser->at = (struct tile){at.row + by.row, at.col + by.col};
    return true;
}

static bool run_tensor(const struct verb_call *call, struct error *err)
{
    enum { VALUES = 6, GRADIENT };
    struct browser *browser = view_state(call);
    if (!ui_run(view_ui(call), err, "view tensors"))
        return false;
    const struct frame_details *details =
        session_frame_with(call->session, DETAIL_TENSORS)->details;
    int word = 0;
    while (tensor_words[word] && strcmp(tensor_words[word], call->words[0]) != 0)
        word++;
    if (word < VALUES)
        return move(call, details, word, err);
    if (word == VALUES) {
        browser->mode = browser->mode == MODE_LIST ? MODE_VALUES : MODE_LIST;
        return true;
    }
    if (word == GRADIENT) {
        browser->gradient = !browser->gradient;
        return true;
    }
    const struct listed_tensor *listed = details_tensor(details, call->words[0]);
    if (!listed)
        return FAIL(err, "there is no tensor '%s' now; :tensors lists them", call->words[0]);
    choose(browser, details, (int)(listed - details->tensors));
    browser->mode = MODE_LIST;
    return true;
}

static bool run_attention(const struct verb_call *call, struct error *err)
{
    struct browser *browser = view_state(call);
    struct attention_choice choice = browser->attention;
    const struct model_settings *sizes =
        session_frame_with(call->session, DETAIL_TENSORS)->details->sizes;
    if (call->count > 0 && (!sizes || sizes->heads < 1))
        return FAIL(err, "this network has no attention; :recipe paper has");
    if (call->count == 1 && strcmp(call->words[0], "next") == 0) {
        choice.head = (choice.head + 1) % sizes->heads;
        choice.block = (choice.block + (choice.head == 0)) % sizes->blocks;
    } else if ((call->count > 0 && !verb_read_int(call->words[0], "the block", 0, sizes->blocks - 1,
                                                  &choice.block, err)) ||
               (call->count > 1 && !verb_read_int(call->words[1], "the head", 0, sizes->heads - 1,
                                                  &choice.head, err))) {
        return false;
    }
    browser->attention = choice;
    browser->mode =
        call->count == 0 && browser->mode == MODE_ATTENTION ? MODE_LIST : MODE_ATTENTION;
    return ui_run(view_ui(call), err, "view tensors");
}

static void complete_tensor(const struct verb_call *call, struct completions *completions)
{
    completions_add_tensors(completions, call->session);
}

static void click(struct ui *ui, int item)
{
    struct browser *browser = ui->state;
    const struct frame_details *details = ui->frame->details;
    if (browser->mode != MODE_ATTENTION)
        choose(browser, details, item);
    else if (details->sizes && details->sizes->heads > 0)
        browser->attention =
            (struct attention_choice){item / details->sizes->heads, item % details->sizes->heads};
}

static bool on_maps(const struct ui *ui)
{
    return !ui->frame->prediction.table;
}

const struct view tensors_view = {
    .name = "tensors",
    .summary = "Every tensor, down to single values, and the transformer's attention.",
    .table_summary = "Every tensor, down to single values.",
    .state_size = sizeof(struct browser),
    .actions =
        (const struct action[]){
            {"Up k", "tensor up", "the tensor or value above", NULL},
            {"Down j", "tensor down", "the tensor or value below", NULL},
            {"Left h", "tensor left", "ten tensors back, or the value to the left", NULL},
            {"Right l", "tensor right", "ten tensors on, or the value to the right", NULL},
            {"PgUp", "tensor page-up", "ten rows up", NULL},
            {"PgDn", "tensor page-down", "ten rows down", NULL},
            {"Enter", "tensor values", "move among the values, or among the tensors", "values"},
            {"g", "tensor gradient", "show the gradient in place of the values", "gradient"},
            {"a", "attention", "attention from the cursor's tile, or back", "attention", on_maps},
            {"A", "attention next", "the next head and block", "head", on_maps},
            {0},
        },
    .verbs =
        (const struct verb[]){
            {"tensor", "NAME|up|down|left|right|values|gradient", "look at a tensor", 1, 1,
             run_tensor, complete_tensor},
            {"attention", "[next|BLOCK [HEAD]]", "show attention from the cursor's tile", 0, 2,
             run_attention, NULL},
            {0},
        },
    .details = DETAIL_TENSORS,
    .draw = draw,
    .click = click,
};
