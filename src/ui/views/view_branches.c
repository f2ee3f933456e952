/* The branches: their curves together, and two of them on one map. */

#include "../panels/panel_row.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"
#include "opo/session/details.h"

enum { SMALLEST_PLOT = 7, FIRST_ROW_ITEM = -MAX_BRANCHES };

enum grid_kind { GRID_ROUTE, GRID_PATH, GRID_PI, GRID_COST, GRID_KINDS };

static const char *const grid_names[] = {"route", "path", "pi", "cost", NULL};

static uint32_t branch_ink(const struct frame *frame, const struct branch_summary *branch)
{
    return series_ink((int)(branch - frame->branches));
}

static uint32_t branch_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct frame *frame = context;
    const struct branch_summary *branch = &frame->branches[row];
    const char *mark = branch == frame->branch ? "▶" : branch == frame->compared ? "◆" : " ";
    const double regret = column == 3 ? branch->regret : branch->best_regret;
    if (column == 0)
        snprintf(text, size, "%s%2d", mark, branch->number);
    else if (column == 1)
        snprintf(text, size, "%s", branch->label);
    else if (column == 2)
        snprintf(text, size, "%s", count_label(branch->step).text);
    else if (column <= 4)
        snprintf(text, size, "%s",
                 number_label(regret, regret < 0.001  ? 1
                                      : regret < 0.01 ? 2
                                                      : 3)
                     .text);
    else if (branch->parent)
        snprintf(text, size, "%d at %s", branch->parent, count_label(branch->fork_step).text);
    else
        snprintf(text, size, "step 0");
    return column <= 1 ? branch_ink(frame, branch) : INK_PLAIN;
}

static void draw_list(struct ui *ui, struct area area)
{
    static const struct text_column columns[] = {{"", 3, false},    {"change", 0, false},
                                                 {"step", 6, true}, {"regret", 6, true},
                                                 {"best", 6, true}, {"from", 11, true}};
    const struct frame *frame = ui->frame;
    struct panel panel = panel_open(ui->panels, area, "Branches");
    const int count = panel.inside.width < 52 ? 4 : COUNT_OF(columns);
    draw_table(panel.inside, &(struct text_table){columns, count, frame->branch_count,
                                                  (int)(frame->branch - frame->branches),
                                                  branch_cell, frame, FIRST_ROW_ITEM});
    panel_note(&panel.foot, INK_FAINT, "▶ current  ◆ compared");
}

static void plot_branch(const struct plot *plot, const struct frame *frame,
                        const struct branch_summary *branch, enum series_kind kind)
{
    struct series series = branch->series[kind];
    /* Up to its last point before the fork, the curve is the parent's. */
    while (series.count > 1 && series.steps[1] <= (double)branch->fork_step)
        series = (struct series){series.count - 1, series.steps + 1, series.values + 1};
    struct series_means means;
    plot_line(plot, kind == SERIES_LOSS ? series_smooth(series, plot->field.width, &means) : series,
              branch_ink(frame, branch));
}

static void draw_curves(struct ui *ui, struct area area, enum series_kind kind)
{
    const struct frame *frame = ui->frame;
    struct panel panel = panel_open(ui->panels, area, "%s by step",
                                    kind == SERIES_REGRET ? "Validation regret" : "Loss");
    struct plot plot = {.x = {.whole = true}, .y = {.logarithmic = true}, .legend = panel.foot};
    const double blind = frame->progress.status.blind_regret;
    axis_include(&plot.x, 0);
    for (int i = 0; i < frame->branch_count; i++) {
        const struct series *series = &frame->branches[i].series[kind];
        axis_include(&plot.x, (double)MAX(frame->branches[i].last_step, 10));
        axis_include_all(&plot.y, series->values, series->count);
    }
    if (kind == SERIES_REGRET)
        axis_include(&plot.y, blind);
    plot_begin(&plot, panel.inside);
    if (kind == SERIES_REGRET) {
        plot_level(&plot, blind, INK_FAINT);
        plot_legend(&plot, INK_FAINT, "╌", UI_WORDS(ui, "no drone"));
    }
    for (int i = 0; i < frame->branch_count; i++) {
        const struct branch_summary *branch = &frame->branches[i];
        const struct series *series = &branch->series[kind];
        const struct label number = count_label(branch->number);
        plot_branch(&plot, frame, branch, kind);
        plot_legend(&plot, branch_ink(frame, branch), "─", number.text);
        if (series->count > 0)
            plot_label(&plot, series->steps[series->count - 1], series->values[series->count - 1],
                       branch_ink(frame, branch) | BOLD, number.text);
    }
    plot_set_hits(&plot);
}

static void show_grid(struct panel_row *row, enum grid_kind kind, bool compared)
{
    const struct frame *frame = row->ui->frame;
    const struct prediction *shown = compared ? frame->details->other : &frame->prediction;
    const struct branch_summary *branch = compared ? frame->compared : frame->branch;
    const char *name = (const char *[]){"Route", "Path", "π", "Cost"}[kind];
    char title[2 * PANEL_TITLE_SIZE];
    snprintf(title, sizeof title, "%s %d %s|%s", compared ? "◆" : "▶", branch->number, name, name);
    if (kind == GRID_ROUTE) {
        struct panel panel = row_readings(row, title, shown->row.seen, shown->route);
        panel_note(&panel.foot, INK_FAINT, "at step %s", count_label(branch->step).text);
    } else if (kind == GRID_PATH) {
        struct panel panel = row_decisions(row, title, &shown->row);
        panel_note(&panel.head, INK_PLAIN, "+%s", percent_label(shown->row.regret).text);
    } else if (kind == GRID_PI) {
        row_sensors(row, title, (struct diagram){.values = shown->pi});
    } else {
        row_cost_map(row, title, shown->row.costs, NULL, NULL);
    }
}

static void draw_advice(struct ui *ui, struct area area)
{
    struct area inside = area_inset(panel_open(ui->panels, area, "Make a branch").inside, 1, 0);
    draw_paragraph(&inside, INK_PLAIN,
                   "Go back with , or < if you like, and change one thing. Training goes on as a "
                   "new branch, the old one stays, and this view compares them.\n ");
    draw_paragraph(&inside, INK_ACCENT, "%s",
                   ui->frame->prediction.table
                       ? ":set sensors 3\n:set loss spo+\n:set pi-update blackbox\n:pi up"
                       : ":set range 20\n:set loss fenchel-young\n:set pi-update blackbox\n:pi up\n"
                         ":recipe paper");
}

static void draw_grids(struct ui *ui, struct area area, int first, bool two_rows)
{
    for (int line = 0; line <= two_rows; line++) {
        struct panel_row row = {ui, area_row_of(area, line, 1 + two_rows), .count = GRID_KINDS};
        for (int i = 0; i < GRID_KINDS; i++)
            show_grid(&row, two_rows ? i : (first + i / 2) % GRID_KINDS, two_rows ? line : i % 2);
    }
}

static void draw_overview(struct ui *ui, struct area area)
{
    struct area left = area_cut_left(&area, MIN(area.width / 2, 72));
    const int list_height = ui->frame->branch_count + 3;
    const bool with_loss = left.height - list_height >= SMALLEST_PLOT;
    draw_list(ui, area_cut_top(&left, with_loss ? list_height : left.height));
    if (with_loss)
        draw_curves(ui, left, SERIES_LOSS);
    draw_curves(ui, area, SERIES_REGRET);
}

static void draw(struct ui *ui, struct area area)
{
    const int *first_grid = ui->state;
    const bool compared = ui->frame->details->other;
    const int half = row_height(ui, area.width, 4, (area.height - 2 * SMALLEST_PLOT) / 2);
    const bool two_rows = compared && half >= 2 * thumbnail_size(&ui->picture.costs).rows;
    const int one = row_height(ui, area.width, 4, MAX(area.height - SMALLEST_PLOT, 8));
    const struct area lower = area_cut_bottom(&area, !compared ? 11 : two_rows ? 2 * half : one);
    draw_overview(ui, area);
    if (compared)
        draw_grids(ui, lower, *first_grid, two_rows);
    else
        draw_advice(ui, lower);
}

static bool run_grids(const struct verb_call *call, struct error *err)
{
    int *first_grid = view_state(call);
    if (call->count > 0)
        return verb_read_choice(call->words[0], "the grid", grid_names, first_grid, err);
    *first_grid = (*first_grid + 2) % GRID_KINDS;
    return true;
}

static void click(struct ui *ui, int item)
{
    const struct frame *frame = ui->frame;
    if (item >= 0)
        ui_do(ui, "goto %d", item);
    else if (item >= FIRST_ROW_ITEM && item - FIRST_ROW_ITEM < frame->branch_count)
        ui_do(ui, "branch %d", frame->branches[item - FIRST_ROW_ITEM].number);
}

const struct view branches_view = {
    .name = "branches",
    .summary = "Change a setting, go on as a branch, and compare curves and grids.",
    .table_summary = "Change a setting, go on as a branch, and compare curves, sensors and paths.",
    .state_size = sizeof(int),
    .actions =
        (const struct action[]){
            {"Up k", "branch prev", "train the branch above", "branch"},
            {"Down j", "branch next", "train the branch below", "branch"},
            {"c", "compare next", "compare with another branch", "compare"},
            {"Enter", "grids", "compare the other grids", "grids"},
            {0},
        },
    .verbs =
        (const struct verb[]){
            {"grids", "[route|path|pi|cost]", "choose the grids on which branches are compared", 0,
             1, run_grids, NULL},
            {0},
        },
    .details = DETAIL_BRANCHES,
    .draw = draw,
    .click = click,
};
