/* The stages that take one map through the network and back. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "exhibit.h"
#include "opo/base/macros.h"

enum { MAX_BARS = 128 };

static int cursor_tile(const struct frame *frame)
{
    return grid_index(frame->shape->grid, frame->cursor);
}

static void draw_batch_masks(const struct exhibit *exhibit, const uint8_t *masks)
{
    const struct frame *frame = exhibit->deck.frame;
    const struct grid grid = frame->shape->grid;
    const int32_t *maps = details_values(exhibit->details, "batch.maps");
    const struct panel panel = panel_open(exhibit->deck.ui->panels, exhibit->more,
                                          "The batch: the first training maps, and the tiles seen");
    const int width = grid.cols * CLAMP((panel.inside.height - 1) / grid.rows * 2, 1, 2) + 2;
    const int count = MIN(frame->settings->batch, panel.inside.width / width);
    for (int k = 0; k < count; k++) {
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, "map %d", maps[k]);
        const struct tilemap tilemap =
            thumbnail(frame, area_column_of(panel.inside, k, count), INK_FAINT, label);
        tilemap_coverage(&tilemap, masks + (size_t)k * exhibit->deck.tiles);
    }
}

void exhibit_mask(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const uint8_t *seen = frame->outcome.seen,
                  *masks = details_values(exhibit->details, "batch.seen");
    const int batch = frame->settings->batch;
    int count = 0;
    card_finish(deck, card_photos(deck, "in: z, all photos|in: photos z", NULL));
    for (int i = 0; i < deck->tiles; i++) {
        deck->values[i] = seen[i];
        count += seen[i];
    }
    card_finish(deck, card_heat(deck, "in: s, tiles seen|in: seen s", RAMP_VIRIDIS, deck->values));
    struct card card = card_photos(deck, "out: I, masked input|out: input I", seen);
    panel_note(&card.panel.foot, INK_FAINT, "fog: the mask token Λ|fog is Λ");
    card_finish(deck, card);
    memset(deck->values, 0, (size_t)deck->tiles * sizeof(double));
    for (int i = 0; masks && i < batch * deck->tiles; i++)
        deck->values[i % deck->tiles] += (double)masks[i] / batch;
    card_finish(deck, card_heat(deck, "out: share of batch that sees it|out: in batch",
                                RAMP_VIRIDIS, deck->values));
    EXHIBIT_WRITE(
        exhibit->numbers,
        "Tile %d,%d has s = %d, so I = %s. %d tiles keep their token t(z) and %d become Λ.%s",
        frame->cursor.row, frame->cursor.col, seen[cursor_tile(frame)],
        seen[cursor_tile(frame)] ? "t(z)" : "Λ", count, deck->tiles - count,
        frame->progress.status.phase == PHASE_PRETRAIN
            ? " In pretraining each map of the batch gets a random mask."
            : "");
    if (masks && thumbnails_fit(frame, exhibit->more.height))
        draw_batch_masks(exhibit, masks);
}

static double mean_error(const struct frame *frame, bool seen)
{
    double sum = 0, count = 0;
    for (int i = 0; i < grid_size(frame->shape->grid); i++) {
        if (frame->outcome.seen[i] != seen)
            continue;
        sum += fabsf(frame->outcome.costs[i] - frame->map.costs[i]);
        count++;
    }
    return count > 0 ? sum / count : NAN;
}

static void draw_scatter(const struct exhibit *exhibit, struct area area)
{
    const struct frame *frame = exhibit->deck.frame;
    const struct panel panel =
        panel_open(exhibit->deck.ui->panels, area, "Predicted against true cost");
    struct plot plot = {.x = {.name = "true"}, .y = {.name = "predicted"}, .legend = panel.foot};
    for (int i = 0; i < exhibit->deck.tiles; i++) {
        axis_include(&plot.x, frame->map.costs[i]);
        axis_include(&plot.y, frame->map.costs[i]);
        axis_include(&plot.y, frame->outcome.costs[i]);
    }
    plot_begin(&plot, panel.inside);
    plot_segment(&plot, plot.x.low, plot.x.low, plot.x.high, plot.x.high, INK_BORDER);
    for (int seen = 0; seen <= 1; seen++)
        for (int i = 0; i < exhibit->deck.tiles; i++)
            if (frame->outcome.seen[i] == seen)
                plot_point(&plot, frame->map.costs[i], frame->outcome.costs[i], series_ink(seen),
                           seen ? U'●' : U'○');
    plot_legend(&plot, series_ink(1), "●", "seen");
    plot_legend(&plot, series_ink(0), "○", "guessed");
}

struct bar {
    const char *name;
    double value;
};

/* Sorts the layers or activations whose names begin with `group`, if `by_gradient`. */
static void draw_norms(const struct exhibit *exhibit, struct area area, const char *title,
                       const char *group, bool by_gradient)
{
    struct bar bars[MAX_BARS];
    int count = 0, name_width = 0;
    double largest = 0;
    struct panel panel = panel_open(exhibit->deck.ui->panels, area, "%s", title);
    for (int i = 0; i < exhibit->details->tensor_count && count < MAX_BARS; i++) {
        const struct listed_tensor *listed = &exhibit->details->tensors[i];
        if (strncmp(listed->tensor.name, group, strlen(group)) != 0)
            continue;
        const float *values = by_gradient ? listed->gradient : listed->tensor.values;
        const size_t size = values ? tensor_count(&listed->tensor) : 0;
        double squares = 0;
        for (size_t k = 0; k < size; k++)
            squares += (double)values[k] * values[k];
        const struct bar bar = {listed->tensor.name + strlen(group),
                                sqrt(by_gradient ? squares : squares / (double)size)};
        int at = count++;
        for (; by_gradient && at > 0 && bars[at - 1].value < bar.value; at--)
            bars[at] = bars[at - 1];
        bars[at] = bar;
        largest = fmax(largest, bar.value);
    }
    const int shown = MIN(count, panel.inside.height);
    for (int i = 0; i < shown; i++)
        name_width = MAX(name_width, drawn_width(bars[i].name));
    for (int i = 0; i < shown; i++) {
        struct area row = area_row(panel.inside, i);
        draw_text_right(area_cut_right(&row, 7), 0, INK_PLAIN, "%s",
                        number_label(bars[i].value, 2).text);
        draw_text(area_cut_left(&row, name_width + 1), 0, 0, INK_FAINT, "%s", bars[i].name);
        draw_meter(row, largest > 0 ? bars[i].value / largest : 0, series_ink(0));
    }
    panel_note(&panel.foot, INK_FAINT, "%d of %d; view 3 has all|%d of %d", shown, count, shown,
               count);
}

void draw_layer_gradients(const struct exhibit *exhibit, struct area area, const char *title)
{
    draw_norms(exhibit, area, title, "weights.", true);
}

static void deal_errors(struct deck *deck)
{
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = deck->frame->outcome.costs[i] - deck->frame->map.costs[i];
    card_finish(deck, card_heat(deck, "error θ' − θ|θ' − θ", RAMP_DIVERGING, deck->values));
}

void exhibit_predict(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const int here = cursor_tile(frame);
    card_finish(deck, card_photos(deck, "in: I, masked input|in: input I", frame->outcome.seen));
    card_finish(deck, card_costs(deck, "out: θ', predicted|out: θ'", frame->outcome.costs));
    card_finish(deck, card_costs(deck, "θ, true cost|true θ", frame->map.costs));
    deal_errors(deck);
    EXHIBIT_WRITE(exhibit->formula, "θ' = m(I; W), where m is %s",
                  frame->settings->model.kind == MODEL_VIT ? "the vision transformer"
                                                           : "the convolutional network");
    EXHIBIT_WRITE(
        exhibit->numbers,
        "Tile %d,%d: θ' = %s against θ = %s. The mean error is %s on seen tiles and %s on "
        "guessed ones.",
        frame->cursor.row, frame->cursor.col, NUMBER(frame->outcome.costs[here]),
        NUMBER(frame->map.costs[here]), NUMBER(mean_error(frame, true)),
        NUMBER(mean_error(frame, false)));
    if (area_empty(exhibit->more))
        return;
    draw_scatter(exhibit, area_column_of(exhibit->more, 0, 2));
    draw_norms(exhibit, area_column_of(exhibit->more, 1, 2), "Typical size of each activation",
               "pass.", false);
}

static void deal_perturbed_paths(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    char title[PANEL_TITLE_SIZE];
    const int count = exhibit->details->path_count;
    snprintf(title, sizeof title, "share of %d perturbed paths|%d perturbed paths|%d perturbed",
             count, count, count);
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = exhibit->details->path_shares[i];
    card_finish(deck, card_heat(deck, title, RAMP_VIRIDIS, deck->values));
}

/* Summed over tiles, this is the regret plus the margin by which the chosen path looked cheaper. */
static double blame(const struct frame *frame, int tile)
{
    return (double)(frame->map.costs[tile] - frame->outcome.costs[tile]) *
           (frame->outcome.on_path[tile] - frame->map.on_best_path[tile]);
}

enum { MAX_CULPRITS = 32 };

struct culprits {
    const struct frame *frame;
    int count, tiles[MAX_CULPRITS + 1];
};

static struct culprits find_culprits(const struct frame *frame)
{
    struct culprits culprits = {.frame = frame};
    for (int i = 0; i < grid_size(frame->shape->grid) && frame->outcome.regret > 1e-6; i++) {
        if (!(blame(frame, i) > 1e-5 * frame->map.costs[i])) /* more than rounding */
            continue;
        int at = culprits.count;
        for (; at > 0 && blame(frame, culprits.tiles[at - 1]) < blame(frame, i); at--)
            culprits.tiles[at] = culprits.tiles[at - 1];
        culprits.tiles[at] = i;
        culprits.count = MIN(culprits.count + 1, MAX_CULPRITS);
    }
    return culprits;
}

static uint32_t culprit_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct culprits *culprits = context;
    const struct frame *frame = culprits->frame;
    const int index = culprits->tiles[row];
    const struct tile tile = grid_tile(frame->shape->grid, index);
    const double numbers[] = {blame(frame, index), frame->outcome.costs[index],
                              frame->map.costs[index]};
    if (column == 0)
        snprintf(text, size, "%d,%d", tile.row, tile.col);
    else if (column <= COUNT_OF(numbers))
        snprintf(text, size, "%s", NUMBER(numbers[column - 1]));
    else
        snprintf(text, size, "  %s, and %s", frame->outcome.seen[index] ? "seen" : "not seen",
                 frame->outcome.on_path[index]
                     ? "thought too cheap: the chosen path crosses it"
                     : "thought too dear: the best path was shunned for it");
    return column == 1 ? INK_WARNING : INK_PLAIN;
}

static void draw_culprits(const struct exhibit *exhibit, const struct culprits *culprits)
{
    static const struct table_column columns[] = {{"tile", 6, false},
                                                  {"blame", 7, true},
                                                  {"predicted", 10, true},
                                                  {"true", 7, true},
                                                  {"  why", 0, false}};
    struct panel panel = panel_open(exhibit->deck.ui->panels, exhibit->more,
                                    "The tiles that caused the regret: blame = (θ − θ')·(x − x*)");
    const struct text_table table = {columns,      COUNT_OF(columns), culprits->count, -1,
                                     culprit_cell, culprits,          EXHIBIT_NO_ITEM};
    if (culprits->count > 0)
        draw_table(panel.inside, &table);
    else
        draw_text(panel.inside, 1, 0, INK_FAINT,
                  "None: the chosen path is as cheap as the best. Press ] for another map.");
}

void exhibit_path(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const struct culprits culprits = find_culprits(frame);
    struct card card = card_costs(deck, "in: θ', predicted|in: θ'", frame->outcome.costs);
    tilemap_paths(&card.tilemap, frame->outcome.on_path, NULL);
    card_finish(deck, card);
    card_finish(deck, card_paths(deck, "out: x, the path|out: path x", &frame->outcome));
    deal_perturbed_paths(exhibit);
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = culprits.count ? blame(frame, i) : 0;
    card = card_heat(deck, "blame for the regret|blame", RAMP_DIVERGING, deck->values);
    for (int i = 0; i < MIN(culprits.count, 3); i++)
        tilemap_mark(&card.tilemap, grid_tile(frame->shape->grid, culprits.tiles[i]),
                     COLOUR_BEST | BOLD, (uint32_t)('1' + i));
    card_finish(deck, card);

    char culprit[EXHIBIT_TEXT_SIZE] = "";
    if (culprits.count > 0) {
        const int worst = culprits.tiles[0], cols = frame->shape->grid.cols;
        EXHIBIT_WRITE(culprit, " Most to blame: tile %d,%d, predicted %s but truly %s.",
                      worst / cols, worst % cols, NUMBER(frame->outcome.costs[worst]),
                      NUMBER(frame->map.costs[worst]));
    }
    double promised = 0;
    for (int i = 0; i < deck->tiles; i++)
        promised += (double)frame->outcome.costs[i] * frame->outcome.on_path[i];
    EXHIBIT_WRITE(exhibit->numbers,
                  "⟨θ', x⟩ = %s, but it truly costs %s and the best %s: regret %s.%s",
                  NUMBER(promised), NUMBER(frame->outcome.cost), NUMBER(frame->map.best_cost),
                  percent_label(frame->outcome.regret).text, culprit);
    if (area_empty(exhibit->more))
        return;
    const struct area beside =
        area_cut_right(&exhibit->more, exhibit->more.width >= 160 ? exhibit->more.width / 2 : 0);
    draw_culprits(exhibit, &culprits);
    if (!area_empty(beside))
        draw_scatter(exhibit, beside);
}

void exhibit_loss(struct exhibit *exhibit)
{
    static const char *const formulas[] = {
        [LOSS_SQUARED] = "L = mean (θ' − θ)²",
        [LOSS_WEIGHTED] = "L = mean w·(θ' − θ)², with w high where best paths often run",
        [LOSS_FENCHEL_YOUNG] = "L = mean ⟨c, x* − x(c)⟩ over c = θ' + noise (Fenchel-Young)",
        [LOSS_SPO_PLUS] = "L = ⟨c, x* − x(c)⟩ with c = 2θ' − θ (SPO+)",
        [LOSS_BLACKBOX] = "L = ⟨θ, x − x*⟩, and ∂L/∂θ' = (x(θ' + λθ) − x) / λ",
    };
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const struct probe *probe = exhibit->details->probe;
    const int here = cursor_tile(frame), kind = frame->settings->loss;
    const float slope = probe->cost_gradient[here];
    card_finish(deck, card_costs(deck, "in: θ', predicted|in: θ'", frame->outcome.costs));
    card_finish(deck, card_costs(deck, "in: θ, true cost|in: true θ", frame->map.costs));
    if (probe->perturbed_count > 0)
        deal_perturbed_paths(exhibit);
    else
        deal_errors(deck);
    card_finish(deck, card_heat_floats(deck, "out: ∂L/∂θ'", RAMP_DIVERGING, probe->cost_gradient));
    if (kind < COUNT_OF(formulas))
        EXHIBIT_WRITE(exhibit->formula, "%s", formulas[kind]);
    EXHIBIT_WRITE(exhibit->numbers,
                  "On this map L = %s. At tile %d,%d, ∂L/∂θ' = %s: its prediction %s.",
                  NUMBER(probe->loss), frame->cursor.row, frame->cursor.col, NUMBER(slope),
                  slope > 0   ? "should fall"
                  : slope < 0 ? "should rise"
                              : "may stay");
    draw_series(deck->ui, exhibit->more, "Loss of the training batches",
                frame->branch->series[SERIES_LOSS], 0, "No batch has been finished yet.");
}

void exhibit_backward(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const struct probe *probe = exhibit->details->probe;
    const struct step_record *record = &frame->progress.status.record;
    const struct listed_tensor *gradient = details_tensor(exhibit->details, "gradient");
    const char *layers_title = "out: ‖∇W‖ of each layer, over the batch|out: ‖∇W‖ by layer";
    card_finish(deck, card_heat_floats(deck, "in: ∂L/∂θ'", RAMP_DIVERGING, probe->cost_gradient));
    card_finish(deck, card_heat_floats(deck, "out: ∂L/∂s", RAMP_DIVERGING, probe->seen_gradient));
    struct area wide = deck_next(deck);
    wide.width += deck_next(deck).width;
    draw_layer_gradients(exhibit, wide, layers_title);
    if (isnan(record->gradient_norm) || !gradient) {
        EXHIBIT_WRITE(exhibit->numbers, "This step's batch has not been traced back yet.");
        return;
    }
    EXHIBIT_WRITE(exhibit->numbers,
                  "Over the batch of %d maps L = %s, and ‖∇W‖ = %s over %s weights.",
                  frame->settings->batch, NUMBER(record->loss), NUMBER(record->gradient_norm),
                  count_label((int64_t)tensor_count(&gradient->tensor)).text);
    if (area_empty(exhibit->more))
        return;
    const struct tensor_summary summary = tensor_summarise(gradient);
    const struct panel panel =
        panel_open(deck->ui->panels, exhibit->more, "How the gradient's values are spread");
    draw_histogram(panel.inside, "∂L/∂W", summary.histogram, HISTOGRAM_BINS, summary.low,
                   summary.high, series_ink(0));
}
