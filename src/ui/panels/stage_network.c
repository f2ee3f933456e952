/* The stages that take one row through the network and back. */
#include <math.h>
#include <string.h>

#include "../widgets/plot.h"
#include "curve_panels.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "stage_panels.h"

enum { MAX_BARS = 128 };

static void draw_batch_masks(const struct stage_page *page, const uint8_t *masks)
{
    const struct ui *ui = page->ui;
    const struct items *sensors = &ui->picture.sensors;
    const int32_t *maps = details_values(ui->frame->details, "batch.maps");
    const struct panel panel = panel_open(ui->panels, page->more,
                                          "The batch: the first training maps, and the tiles seen");
    const struct grid least = thumbnail_size(sensors);
    const int width = panel.inside.height >= 2 * least.rows - 1 ? 2 * least.cols - 2 : least.cols;
    const int count = MIN(ui->frame->settings->batch, panel.inside.width / width);
    for (int k = 0; k < count; k++) {
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, "map %d", maps[k]);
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
    panel_note(&panel.foot, INK_FAINT, "fog: the mask token Λ|fog is Λ");
    memset(ui->scratch, 0, (size_t)all * sizeof *ui->scratch);
    for (int i = 0; masks && i < batch * all; i++)
        ui->scratch[i % all] += (double)masks[i] / batch;
    row_sensors(&page->row, "out: share of batch that sees it|out: in batch", scratch);
    STAGE_SAY(page,
              "Tile %s has s = %d, so I = %s. %d tiles keep their token t(z) and %d become Λ.",
              item_label(sensors, sensors->cursor).text, seen[sensors->cursor],
              seen[sensors->cursor] ? "t(z)" : "Λ", count, all - count);
    if (ui->frame->progress.status.phase == PHASE_PRETRAIN)
        STAGE_SAY(page, " In pretraining each map of the batch gets a random mask.");
    if (masks && thumbnails_fit(ui, page->more.height))
        draw_batch_masks(page, masks);
}

static double mean_error(const struct prediction *shown, bool seen)
{
    const struct row_result *row = &shown->row;
    double sum = 0, count = 0;
    for (int i = 0; i < shown->problem->variables; i++) {
        if (row->seen[i] != seen)
            continue;
        sum += fabsf(row->costs[i] - row->true_costs[i]);
        count++;
    }
    return count > 0 ? sum / count : NAN;
}

static void draw_scatter(const struct stage_page *page, struct area area)
{
    const struct row_result *row = &page->shown->row;
    const int count = page->shown->problem->variables;
    const struct panel panel = panel_open(page->ui->panels, area, "Predicted against true cost");
    struct plot plot = {.x = {.name = "true"}, .y = {.name = "predicted"}, .legend = panel.foot};
    for (int i = 0; i < count; i++) {
        axis_include(&plot.x, row->true_costs[i]);
        axis_include(&plot.y, row->true_costs[i]);
        axis_include(&plot.y, row->costs[i]);
    }
    plot_begin(&plot, panel.inside);
    plot_segment(&plot, plot.x.low, plot.x.low, plot.x.high, plot.x.high, INK_BORDER);
    for (int seen = 0; seen <= 1; seen++)
        for (int i = 0; i < count; i++)
            if (row->seen[i] == seen)
                plot_point(&plot, row->true_costs[i], row->costs[i], series_ink(seen),
                           seen ? U'●' : U'○');
    plot_legend(&plot, series_ink(1), "●", "seen");
    plot_legend(&plot, series_ink(0), "○", "guessed");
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
        page->ui->scratch[i] = row->costs[i] - row->true_costs[i];
    row_costs(&page->row, "error θ' − θ|θ' − θ",
              (struct diagram){.values = page->ui->scratch, .scale.ramp = RAMP_DIVERGING});
}

void draw_predict_stage(struct stage_page *page)
{
    const struct row_result *row = &page->shown->row;
    const struct items *costs = &page->ui->picture.costs;
    row_readings(&page->row, "in: I, masked input|in: input I", row->seen, NULL);
    row_cost_map(&page->row, "out: θ', predicted|out: θ'", row->costs, NULL, NULL);
    row_cost_map(&page->row, "θ, true cost|true θ", row->true_costs, NULL, NULL);
    show_errors(page);
    STAGE_SAY(page,
              "Tile %s: θ' = %s against θ = %s. The mean error is %s on seen tiles and %s on "
              "guessed ones.",
              item_label(costs, costs->cursor).text, NUMBER(row->costs[costs->cursor]),
              NUMBER(row->true_costs[costs->cursor]), NUMBER(mean_error(page->shown, true)),
              NUMBER(mean_error(page->shown, false)));
    draw_scatter(page, area_column_of(page->more, 0, 2));
    draw_norms(page->ui, area_column_of(page->more, 1, 2), "Typical size of each activation",
               "pass.", false);
}

static void show_perturbed_decisions(struct stage_page *page)
{
    const struct frame_details *details = page->ui->frame->details;
    const char *noun = page->shown->problem->kind->noun;
    const int count = details->path_count;
    char title[PANEL_TITLE_SIZE];
    snprintf(title, sizeof title, "share of %d perturbed %ss|%d perturbed %ss|%d perturbed", count,
             noun, count, noun, count);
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
    const char *noun = shown->problem->kind->noun;
    const int item = page->ui->order[line];
    const double numbers[] = {blame(shown, item), row->costs[item], row->true_costs[item]};
    if (column == 0)
        snprintf(text, size, "%s", item_label(&page->ui->picture.costs, item).text);
    else if (column <= COUNT_OF(numbers))
        snprintf(text, size, "%s", NUMBER(numbers[column - 1]));
    else
        snprintf(text, size,
                 row->decision[item] > row->best_decision[item]
                     ? "  %s, and thought too cheap: the chosen %s crosses it"
                     : "  %s, and thought too dear: the best %s was shunned for it",
                 row->seen[item] ? "seen" : "not seen", noun);
    return column == 1 ? INK_WARNING : INK_PLAIN;
}

static void draw_blamed(const struct stage_page *page, int blamed)
{
    static const struct text_column columns[] = {{"tile", 6, false},
                                                 {"blame", 7, true},
                                                 {"predicted", 10, true},
                                                 {"true", 7, true},
                                                 {"  why", 0, false}};
    struct panel panel = panel_open(page->ui->panels, page->more,
                                    "The tiles that caused the regret: blame = (θ − θ')·(x − x*)");
    if (blamed > 0)
        draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), blamed, -1,
                                                      blamed_cell, page, STAGE_NO_ITEM});
    else
        draw_text(panel.inside, 1, 0, INK_FAINT,
                  "None: the chosen %s is as cheap as the best. Press ] for another map.",
                  page->shown->problem->kind->noun);
}

void draw_decision_stage(struct stage_page *page)
{
    const struct ui *ui = page->ui;
    const struct row_result *row = &page->shown->row;
    const int count = page->shown->problem->variables;
    const char *noun = page->shown->problem->kind->noun;
    char title[PANEL_TITLE_SIZE];
    snprintf(title, sizeof title, "out: x, the %s|out: %s x", noun, noun);
    row_cost_map(&page->row, "in: θ', predicted|in: θ'", row->costs, row->decision, NULL);
    row_decisions(&page->row, title, row);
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
    STAGE_SAY(page, "⟨θ', x⟩ = %s, but it truly costs %s and the best %s: regret %s.",
              NUMBER(decision_value(row->costs, row->decision, count)), NUMBER(row->objective),
              NUMBER(row->best_objective), percent_label(row->regret).text);
    const int worst = ui->order[0];
    if (blamed > 0)
        STAGE_SAY(page, " Most to blame: tile %s, predicted %s but truly %s.",
                  item_label(&ui->picture.costs, worst).text, NUMBER(row->costs[worst]),
                  NUMBER(row->true_costs[worst]));
    const struct area beside =
        area_cut_right(&page->more, page->more.width >= 160 ? page->more.width / 2 : 0);
    draw_blamed(page, blamed);
    draw_scatter(page, beside);
}

void draw_loss_stage(struct stage_page *page)
{
    const struct row_result *row = &page->shown->row;
    const struct items *costs = &page->ui->picture.costs;
    const float slope = row->cost_gradient[costs->cursor];
    row_cost_map(&page->row, "in: θ', predicted|in: θ'", row->costs, NULL, NULL);
    row_cost_map(&page->row, "in: θ, true cost|in: true θ", row->true_costs, NULL, NULL);
    (row->perturbed_count > 0 ? show_perturbed_decisions : show_errors)(page);
    row_costs(&page->row, "out: ∂L/∂θ'", signed_floats(row->cost_gradient));
    STAGE_SAY(page, "On this map L = %s. At tile %s, ∂L/∂θ' = %s: its prediction %s.",
              NUMBER(row->loss), item_label(costs, costs->cursor).text, NUMBER(slope),
              slope > 0   ? "should fall"
              : slope < 0 ? "should rise"
                          : "may stay");
    draw_series(page->ui, page->more, "Loss of the training batches",
                page->ui->frame->branch->series[SERIES_LOSS], 0, "No batch has been finished yet.");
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
        STAGE_SAY(page, "This step's batch has not been traced back yet.");
        return;
    }
    STAGE_SAY(page, "Over the batch of %d maps L = %s, and ‖∇W‖ = %s over %s weights.",
              frame->settings->batch, NUMBER(record->loss), NUMBER(record->gradient_norm),
              count_label((int64_t)tensor_count(&gradient->tensor)).text);
    const struct tensor_summary summary = tensor_summarise(gradient);
    const struct panel panel =
        panel_open(page->ui->panels, page->more, "How the gradient's values are spread");
    draw_histogram(panel.inside, "∂L/∂W", summary.histogram, HISTOGRAM_BINS, summary.low,
                   summary.high, series_ink(0));
}
