/* The validation maps, worst first. */
#include <math.h>

#include "../panels/panel_row.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"
#include "opo/session/details.h"

enum { TABLE_WIDTH = 36, BINS = 30, SMALLEST_PLOT = 7 };

static double regret_at(const struct ranking *ranking, int rank)
{
    const double excess = fabs(ranking->chosen[rank] - ranking->optimal[rank]);
    return excess > 0 ? excess / fabs(ranking->optimal[rank]) : 0;
}

static uint32_t ranking_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct ranking *ranking = context;
    const double regret = regret_at(ranking, row);
    if (column < 2)
        snprintf(text, size, "%d", column ? ranking->maps[row] : row + 1);
    else if (column == 2)
        snprintf(text, size, "%s", percent_label(regret).text);
    else
        snprintf(text, size, "%s", NUMBER((column == 3 ? ranking->chosen : ranking->optimal)[row]));
    return column == 0     ? INK_FAINT
           : column != 2   ? INK_PLAIN
           : regret < 5e-4 ? INK_GOOD
           : regret < 0.05 ? INK_PLAIN
                           : INK_WARNING;
}

static void draw_ranking(struct ui *ui, struct area area, const struct ranking *ranking)
{
    const struct text_column columns[] = {{"rank", 4, true},
                                          {UI_WORDS(ui, "map"), 4, true},
                                          {"regret", 6, true},
                                          {"chosen", 6, true},
                                          {"best", 5, true}};
    const struct prediction *map = &ui->frame->prediction;
    struct panel panel = panel_open(ui->panels, area, UI_WORDS(ui, "Validation maps, worst first"));
    if (!ranking) {
        draw_text(panel.inside, 1, 0, INK_FAINT, UI_WORDS(ui, "Scoring every map…"));
        return;
    }
    int selected = -1;
    for (int rank = 0; rank < ranking->count && map->split == SPLIT_VAL; rank++)
        selected = ranking->maps[rank] == map->index ? rank : selected;
    draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), ranking->count,
                                                  selected, ranking_cell, ranking, 0});
    if (map->table && ui->frame->progress.status.phase == PHASE_DONE)
        panel_note(&panel.foot, INK_FAINT, "regret %.4f, now in sample", ranking->regret);
    else
        panel_note(&panel.foot, INK_FAINT, "regret %.4f at step %s", ranking->regret,
                   count_label(ranking->step).text);
}

static void draw_spread(struct ui *ui, struct area area, const struct ranking *ranking)
{
    struct panel panel = panel_open(ui->panels, area, UI_WORDS(ui, "Maps by regret, in %%"));
    if (!ranking)
        return;
    double worst = 0.01;
    for (int rank = 0; rank < ranking->count; rank++)
        worst = isfinite(regret_at(ranking, rank)) ? fmax(worst, regret_at(ranking, rank)) : worst;
    double counts[BINS] = {0}, total = 0, of_worst = 0;
    int perfect = 0;
    for (int rank = 0; rank < ranking->count; rank++) {
        const double regret = regret_at(ranking, rank);
        const double excess = fabs(ranking->chosen[rank] - ranking->optimal[rank]);
        if (regret < 1e-6) /* their bar would dwarf the others */
            perfect++;
        else
            counts[(int)fmin(regret / worst * BINS, BINS - 1)]++;
        total += excess;
        of_worst += rank * 10 < ranking->count ? excess : 0;
    }
    draw_histogram(panel.inside, NULL, counts, BINS, 0, 100 * worst, series_ink(0));
    const struct label share = percent_label(total > 0 ? of_worst / total : NAN);
    panel_note(&panel.head, INK_FAINT, "%d more have none|%d have none", perfect, perfect);
    panel_note(&panel.foot, INK_FAINT,
               UI_WORDS(ui, "the worst tenth of maps cause %s of the regret|worst tenth: %s of it"),
               share.text, share.text);
}

static void show_panel(struct panel_row *row, int which)
{
    const struct prediction *shown = &row->ui->frame->prediction;
    const struct row_result *result = &shown->row;
    char title[PANEL_TITLE_SIZE];
    snprintf(title, sizeof title, "Path on map %d|Path", shown->index);
    if (which == 0)
        row_decisions(row, title, result);
    else if (which == 1)
        row_cost_map(row, "Predicted cost|Predicted", result->costs, result->decision, NULL);
    else if (which == 2)
        row_readings(row, "Route, and what it saw|Route", result->seen, shown->route);
    else
        row_cost_map(row, "True cost", result->true_costs, NULL, result->best_decision);
}

static void draw(struct ui *ui, struct area area)
{
    const struct ranking *ranking = ui->frame->details->ranking;
    draw_ranking(ui, area_cut_left(&area, MIN(TABLE_WIDTH, area.width / 2)), ranking);
    const int count = CLAMP(area.width / 26, 2, 4);
    const int height = row_height(ui, area.width, count, MAX(area.height - SMALLEST_PLOT, 8));
    struct panel_row row = {ui, area_cut_top(&area, height), .count = count};
    for (int i = 0; i < count; i++)
        show_panel(&row, i);
    if (count == 3 && area.height >= height)
        show_panel(&(struct panel_row){ui, area_cut_left(&area, area.width / count), .count = 1},
                   count);
    draw_spread(ui, area, ranking);
}

/* The first ranking that shows takes the user to the worst map. */
static void refresh(struct ui *ui)
{
    bool *introduced = ui->state;
    struct error ignored;
    if (!*introduced && ui->frame->details->ranking)
        *introduced = ui_run(ui, &ignored, "map worst");
}

static void click(struct ui *ui, int item)
{
    const struct ranking *ranking = ui->frame->details->ranking;
    if (ranking && item >= 0 && item < ranking->count)
        ui_do(ui, "map val %d", ranking->maps[item]);
}

const struct view maps_view = {
    .name = "maps",
    .summary = "The validation maps sorted by regret, to see where the policy fails.",
    .table_name = "rows",
    .state_size = sizeof(bool),
    .actions =
        (const struct action[]){
            {"Up k", "map worse", "one with more regret", "rank"},
            {"Down j", "map better", "one with less regret", "rank"},
            {"Home w", "map worst", "the one with the most", "worst"},
            {0},
        },
    .details = DETAIL_MAPS,
    .refresh = refresh,
    .draw = draw,
    .click = click,
};
