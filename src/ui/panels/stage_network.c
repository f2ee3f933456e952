/* The stages that take one row through the network and back. */
#include <math.h>
#include <string.h>

#include "../widgets/plot.h"
#include "curve_panels.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "stage_panels.h"

enum { MAX_BARS = 128, MEMBERS_WIDTH = 40 };

void stage_say(struct stage_page *page, const char *format, ...)
{
    char text[STAGE_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, WORDS(page->shown, format), arguments);
    va_end(arguments);
    text_append(page->numbers, STAGE_TEXT_SIZE, "%s", text);
}

static void draw_batch_masks(const struct stage_page *page, const uint8_t *masks)
{
    const struct ui *ui = page->ui;
    const struct items *sensors = &ui->picture.sensors;
    const int32_t *maps = details_values(ui->frame->details, "batch.maps");
    const struct panel panel =
        panel_open(ui->panels, page->more,
                   UI_WORDS(ui, "The batch: the first training maps, and the tiles seen"));
    const struct grid least = thumbnail_size(sensors);
    const int width = panel.inside.height >= 2 * least.rows - 1 ? 2 * least.cols - 2 : least.cols;
    const int count = MIN(ui->frame->settings->batch, panel.inside.width / width);
    for (int k = 0; k < count; k++) {
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, UI_WORDS(ui, "map %d"), maps[k]);
        diagram_thumbnail(area_column_of(panel.inside, k, count), sensors,
                          (struct diagram){.seen = masks + (size_t)k * sensors->drawing.count},
                          INK_FAINT, label);
    }
}

void draw_mask_stage(struct stage_page *page)
{
    const struct ui *ui = page->ui;
    const struct items *sensors = &ui->picture.sensors;
    const uint8_t *seen = page->shown->row.seen;
    const uint8_t *masks = details_values(ui->frame->details, "batch.seen");
    const int batch = ui->frame->settings->batch, all = sensors->drawing.count;
    const struct diagram scratch = {.values = ui->scratch};
    int count = 0;
    row_readings(&page->row, "in: z, all photos|in: photos z", NULL, NULL);
    for (int i = 0; i < all; i++) {
        ui->scratch[i] = seen[i];
        count += seen[i];
    }
    row_sensors(&page->row, "in: s, tiles seen|in: seen s", scratch);
    struct panel panel = row_readings(&page->row, "out: I, masked input|out: input I", seen, NULL);
    panel_note(&panel.foot, INK_FAINT,
               sensors->table ? "the rest is Λ" : "fog: the mask token Λ|fog is Λ");
    memset(ui->scratch, 0, (size_t)all * sizeof *ui->scratch);
    for (int i = 0; masks && i < batch * all; i++)
        ui->scratch[i % all] += (double)masks[i] / batch;
    row_sensors(&page->row, "out: share of batch that sees it|out: in batch", scratch);
    stage_say(page,
              "Tile %s has s = %d, so I = %s. %d tiles keep their token t(z) and %d become Λ.",
              ITEM_NAME(sensors, sensors->cursor), seen[sensors->cursor],
              seen[sensors->cursor] ? "t(z)" : "Λ", count, all - count);
    if (ui->frame->progress.status.phase == PHASE_PRETRAIN)
        stage_say(page, " In pretraining each map of the batch gets a random mask.");
    if (masks && thumbnails_fit(ui, page->more.height))
        draw_batch_masks(page, masks);
}

static double mean_error(const struct stage_page *page, bool seen)
{
    const struct prediction *shown = page->shown;
    const struct row_result *row = &shown->row;
    double sum = 0, count = 0;
    for (int i = 0; i < shown->problem->variables; i++) {
        if (cost_is_seen(&page->ui->picture, i) != seen)
            continue;
        sum += fabsf(row->raw_costs[i] - row->true_costs[i]);
        count++;
    }
    return count > 0 ? sum / count : NAN;
}

static void draw_scatter(const struct stage_page *page, struct area area)
{
    draw_cost_scatter(
        panel_open(page->ui->panels, area, WORDS(page->shown, "Predicted against true cost")),
        &page->ui->picture);
}

/* Sorts the layers or activations whose names begin with `group`, if `by_gradient`. */
static void draw_norms(const struct ui *ui, struct area area, const char *title, const char *group,
                       bool by_gradient)
{
    const char *names[MAX_BARS];
    double norms[MAX_BARS];
    int order[MAX_BARS], count = 0, name_width = 0;
    double largest = 0;
    struct panel panel = panel_open(ui->panels, area, "%s", title);
    for (int i = 0; i < ui->frame->details->tensor_count && count < MAX_BARS; i++) {
        const struct listed_tensor *listed = &ui->frame->details->tensors[i];
        if (strncmp(listed->tensor.name, group, strlen(group)) != 0)
            continue;
        const float *values = by_gradient ? listed->gradient : listed->tensor.values;
        const size_t size = values ? tensor_count(&listed->tensor) : 0;
        double squares = 0;
        for (size_t k = 0; k < size; k++)
            squares += (double)values[k] * values[k];
        names[count] = listed->tensor.name + strlen(group);
        norms[count] = sqrt(by_gradient ? squares : squares / (double)size);
        largest = fmax(largest, norms[count]);
        order[count] = count;
        count++;
    }
    if (by_gradient)
        rank_values(norms, count, order);
    const int shown = MIN(count, panel.inside.height);
    for (int i = 0; i < shown; i++)
        name_width = MAX(name_width, drawn_width(names[order[i]]));
    for (int i = 0; i < shown; i++) {
        struct area row = area_row(panel.inside, i);
        draw_text_right(area_cut_right(&row, 7), 0, INK_PLAIN, "%s",
                        number_label(norms[order[i]], 2).text);
        draw_text(area_cut_left(&row, name_width + 1), 0, 0, INK_FAINT, "%s", names[order[i]]);
        draw_meter(row, largest > 0 ? norms[order[i]] / largest : 0, series_ink(0));
    }
    panel_note(&panel.foot, INK_FAINT, "%d of %d; view 3 has all|%d of %d", shown, count, shown,
               count);
}

void draw_layer_gradients(const struct ui *ui, struct area area, const char *title)
{
    draw_norms(ui, area, title, "weights.", true);
}

static struct diagram signed_floats(const float *values)
{
    return (struct diagram){.floats = values, .scale.ramp = RAMP_DIVERGING};
}

static void show_errors(struct stage_page *page)
{
    const struct row_result *row = &page->shown->row;
    for (int i = 0; i < page->shown->problem->variables; i++)
        page->ui->scratch[i] = row->raw_costs[i] - row->true_costs[i];
    row_costs(&page->row, "error θ' − θ|θ' − θ",
              (struct diagram){.values = page->ui->scratch, .scale.ramp = RAMP_DIVERGING});
}

void draw_predict_stage(struct stage_page *page)
{
    const struct row_result *row = &page->shown->row;
    const struct items *costs = &page->ui->picture.costs;
    row_readings(&page->row, "in: I, masked input|in: input I", row->seen, NULL);
    int floored = 0; /* by more than a tenth */
    for (int i = 0; i < costs->drawing.count; i++)
        floored += !(fabsf(row->raw_costs[i] - row->costs[i]) <= 0.1F * fabsf(row->costs[i]));
    if (floored)
        row_costs(&page->row, "out: raw, before the floor|out: raw",
                  (struct diagram){.floats = row->raw_costs, .scale.ramp = RAMP_HEAT});
    row_cost_map(&page->row, floored ? "out: θ', floored|out: θ'" : "out: θ', predicted|out: θ'",
                 row->costs, NULL, NULL);
    if (!floored)
        row_cost_map(&page->row, "θ, true cost|true θ", row->true_costs, NULL, NULL);
    show_errors(page);
    stage_say(page, "At %s %s, θ' = %s against θ = %s.", page->ui->picture.cost_noun,
              ITEM_NAME(costs, costs->cursor), NUMBER(row->costs[costs->cursor]),
              NUMBER(row->true_costs[costs->cursor]));
    const double seen = mean_error(page, true), guessed = mean_error(page, false);
    if (isnan(seen) != isnan(guessed))
        stage_say(page, " The mean error is %s.", NUMBER(fmin(seen, guessed)));
    else
        stage_say(page, " The mean error is %s where seen and %s where guessed.", NUMBER(seen),
                  NUMBER(guessed));
    if (floored)
        stage_say(page, " The floor raised %d.", floored);
    draw_scatter(page, area_column_of(page->more, 0, 2));
    draw_norms(page->ui, area_column_of(page->more, 1, 2), "Typical size of each activation",
               "pass.", false);
}

static void show_perturbed_decisions(struct stage_page *page)
{
    const struct frame_details *details = page->ui->frame->details;
    const int count = details->path_count;
    char title[PANEL_TITLE_SIZE];
    snprintf(title, sizeof title, "share of %d perturbed paths|%d perturbed paths|%d perturbed",
             count, count, count);
    row_costs(&page->row, title, (struct diagram){.values = details->path_shares});
}

/* Summed over costs, this is the regret plus the margin by which the chosen decision looked better.
 */
static double blame(const struct prediction *shown, int item)
{
    const struct row_result *row = &shown->row;
    return (double)(row->true_costs[item] - row->costs[item]) * decision_sense(shown->problem) *
           (row->decision[item] - row->best_decision[item]);
}

static uint32_t blamed_cell(const void *context, int line, int column, char *text, size_t size)
{
    const struct stage_page *page = context;
    const struct prediction *shown = page->shown;
    const struct row_result *row = &shown->row;
    const int item = page->ui->order[line];
    const double numbers[] = {blame(shown, item), row->costs[item], row->true_costs[item]};
    if (column == 0)
        snprintf(text, size, "%s", ITEM_NAME(&page->ui->picture.costs, item));
    else if (column <= COUNT_OF(numbers))
        snprintf(text, size, "%s", NUMBER(numbers[column - 1]));
    else
        snprintf(text, size, WORDS(shown, "  %s, and thought too %s: %s"),
                 cost_is_seen(&page->ui->picture, item) ? "seen" : "not seen",
                 row->costs[item] < row->true_costs[item] ? "low" : "high",
                 WORDS(shown, row->decision[item] > row->best_decision[item]
                                  ? "the chosen path takes it"
                                  : "the best path was shunned for it"));
    return column == 1 ? INK_WARNING : INK_PLAIN;
}

static void draw_blamed(const struct stage_page *page, int blamed)
{
    const struct loop_picture *picture = &page->ui->picture;
    const struct text_column columns[] = {
        {picture->cost_noun, picture->costs.table ? 24 : 6, false},
        {"blame", 7, true},
        {"predicted", 10, true},
        {"true", 7, true},
        {"  why", 0, false}};
    struct panel panel = panel_open(
        page->ui->panels, page->more, "The %ss that caused the regret: blame = %s·(x − x*)",
        picture->cost_noun, page->shown->problem->maximise ? "(θ' − θ)" : "(θ − θ')");
    if (blamed > 0)
        draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), blamed, -1,
                                                      blamed_cell, page, STAGE_NO_ITEM});
    else
        draw_text(panel.inside, 1, 0, INK_FAINT,
                  WORDS(page->shown,
                        "None: the chosen path is as cheap as the best. Press ] for another map."));
}

void draw_decision_stage(struct stage_page *page)
{
    const struct ui *ui = page->ui;
    const struct row_result *row = &page->shown->row;
    const int count = page->shown->problem->variables;
    row_cost_map(&page->row, "in: θ', predicted|in: θ'", row->costs, row->decision, NULL);
    row_decisions(&page->row, "out: x, the path|out: path x", row);
    show_perturbed_decisions(page);
    int blamed = 0; /* for more than rounding */
    for (int i = 0; i < count; i++) {
        ui->scratch[i] = row->regret > 1e-6 ? blame(page->shown, i) : 0;
        blamed += ui->scratch[i] > 1e-5 * fabsf(row->true_costs[i]);
    }
    rank_values(ui->scratch, count, ui->order);
    row_costs(&page->row, "blame for the regret|blame",
              (struct diagram){.values = ui->scratch,
                               .scale.ramp = RAMP_DIVERGING,
                               .numbered = ui->order,
                               .numbered_count = MIN(blamed, 3)});
    stage_say(page, "⟨θ', x⟩ = %s, but it is truly %s and the best %s: regret %s.",
              NUMBER(decision_value(row->costs, row->decision, count)), NUMBER(row->objective),
              NUMBER(row->best_objective), percent_label(row->regret).text);
    const int worst = ui->order[0];
    if (blamed > 0)
        stage_say(page, " Most to blame: %s %s, predicted %s but truly %s.", ui->picture.cost_noun,
                  ITEM_NAME(&ui->picture.costs, worst), NUMBER(row->costs[worst]),
                  NUMBER(row->true_costs[worst]));
    const struct area beside =
        area_cut_right(&page->more, page->more.width >= 160 ? page->more.width / 2 : 0);
    draw_blamed(page, blamed);
    draw_scatter(page, beside);
}

static uint32_t member_cell(const void *context, int rank, int column, char *text, size_t size)
{
    const struct batch_report *batch = context;
    const struct batch_member *member = &batch->members[batch->by_loss[rank]];
    const struct label cells[] = {count_label(member->row), number_label(member->loss, 2),
                                  percent_label(member->share), percent_label(member->regret),
                                  count_label(batch->by_loss[rank])};
    snprintf(text, size, "%s", cells[column].text);
    /* One member that outweighs the rest is worth a look. */
    return !isfinite(member->loss) || (member->share > 0.5 && batch->size > 2) ? INK_BAD | BOLD
                                                                               : INK_PLAIN;
}

static void draw_members(const struct ui *ui, struct area area)
{
    const struct text_column columns[] = {{UI_WORDS(ui, "map"), 5, true},
                                          {"loss", 7, true},
                                          {"of ∇W", 6, true},
                                          {"regret", 7, true},
                                          {"member", 6, true}};
    const struct batch_report *batch = ui->frame->batch;
    int selected = batch->size - 1;
    while (selected >= 0 && batch->by_loss[selected] != ui->frame->member)
        selected--;
    struct panel panel = panel_open(ui->panels, area, "The batch, worst first|The batch");
    draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), batch->size, selected,
                                                  member_cell, batch, STAGE_FIRST_MEMBER});
    panel_note(&panel.foot, INK_FAINT, "mean loss %s|mean %s", NUMBER(batch->loss),
               NUMBER(batch->loss));
}

void draw_loss_stage(struct stage_page *page)
{
    const struct row_result *row = &page->shown->row;
    const struct items *costs = &page->ui->picture.costs;
    const float slope = row->cost_gradient[costs->cursor];
    row_cost_map(&page->row, "in: θ', predicted|in: θ'", row->costs, NULL, NULL);
    const bool batch = page->ui->frame->batch, cramped = batch && area_empty(page->more);
    if (!cramped)
        row_cost_map(&page->row, "in: θ, true cost|in: true θ", row->true_costs, NULL, NULL);
    (row->perturbed_count > 0 ? show_perturbed_decisions : show_errors)(page);
    row_costs(&page->row, "out: ∂L/∂θ'", signed_floats(row->cost_gradient));
    if (batch)
        draw_members(page->ui,
                     cramped ? row_next(&page->row) : area_cut_left(&page->more, MEMBERS_WIDTH));
    stage_say(page, "On this map L = %s. At %s %s, ∂L/∂θ' = %s: its prediction %s.",
              NUMBER(row->loss), page->ui->picture.cost_noun, ITEM_NAME(costs, costs->cursor),
              NUMBER(slope),
              slope > 0   ? "should fall"
              : slope < 0 ? "should rise"
                          : "may stay");
    draw_series(page->ui, page->more, "Loss of the training batches",
                page->ui->frame->branch->series[SERIES_LOSS], NAN,
                "No batch has been finished yet.");
}

void draw_backward_stage(struct stage_page *page)
{
    const struct frame *frame = page->ui->frame;
    const struct step_record *record = &frame->progress.status.record;
    const struct listed_tensor *gradient = details_tensor(frame->details, "gradient");
    row_costs(&page->row, "in: ∂L/∂θ'", signed_floats(page->shown->row.cost_gradient));
    row_sensors(&page->row, "out: ∂L/∂s", signed_floats(page->shown->row.seen_gradient));
    struct area wide = row_next(&page->row);
    wide.width += row_next(&page->row).width;
    draw_layer_gradients(page->ui, wide,
                         "out: ‖∇W‖ of each layer, over the batch|out: ‖∇W‖ by layer");
    if (isnan(record->gradient_norm) || !gradient) {
        stage_say(page, "This step's batch has not been traced back yet.");
        return;
    }
    stage_say(page, "Over the batch of %d maps L = %s, and ‖∇W‖ = %s over %s weights.",
              frame->settings->batch, NUMBER(record->loss), NUMBER(record->gradient_norm),
              count_label((int64_t)tensor_count(&gradient->tensor)).text);
    if (frame->batch)
        draw_members(page->ui, area_cut_left(&page->more, MEMBERS_WIDTH));
    const struct tensor_summary summary = tensor_summarise(gradient);
    const struct panel panel =
        panel_open(page->ui->panels, page->more, "How the gradient's values are spread");
    draw_histogram(panel.inside, "∂L/∂W", summary.histogram, HISTOGRAM_BINS, summary.low,
                   summary.high, series_ink(0));
}
