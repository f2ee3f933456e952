/* A run's figures: the paper's Figure 1, and the learning curves. */
#include <math.h>

#include "../panels/loop_panels.h"
#include "../widgets/plot.h"
#include "figure.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"
#include "opo/ui/figures.h"

enum { PANEL_WIDTH = 48, PANEL_PIXELS = 800, CURVE_WIDTH = 56, CURVE_HEIGHT = 20 };
enum { TABLE_PANEL_WIDTH = 72, TABLE_PANEL_HEIGHT = 26 };

struct figure_panel {
    enum loop_panel kind;
    const char *file;
};

static const struct figure_panel map_panels[] = {
    {LOOP_PI, "a-pi"},       {LOOP_ROUTE, "b-route"},   {LOOP_READINGS, "c-photos"},
    {LOOP_COSTS, "d-costs"}, {LOOP_DECISION, "e-path"}, {LOOP_BEST_DECISION, "f-best-path"}};
static const struct figure_panel table_panels[] = {{LOOP_PI, "a-pi"},
                                                   {LOOP_ROUTE, "b-bought"},
                                                   {LOOP_COSTS, "c-costs"},
                                                   {LOOP_DECISION, "d-decision"}};

/* Several panels stand in two rows. */
static bool write_panels(const struct loop_picture *picture, const struct figure_panel *panels,
                         int count, const char *path, struct error *err)
{
    const struct grid grid = picture->sensors.drawing.grid;
    int width = TABLE_PANEL_WIDTH, height = TABLE_PANEL_HEIGHT;
    if (!picture->prediction->table) {
        const int tile = MAX(PANEL_WIDTH / MAX(grid.rows, grid.cols) / 2 * 2, 2);
        width = MAX(tile * grid.cols, PANEL_WIDTH * 2 / 3) + 2;
        height = tile * grid.rows / 2 + 2;
    }
    const int across = (count + 1) / 2;
    SCOPED(canvas_done) struct canvas canvas = {0};
    if (!figure_canvas(&canvas, across * width, count / across * height, err))
        return false;
    for (int i = 0; i < count; i++)
        loop_panel_draw(
            NULL,
            area_part(canvas_area(&canvas), i % across * width, i / across * height, width, height),
            picture, panels[i].kind);
    return figure_write(&canvas, FIGURE_PAPER, CLAMP(PANEL_PIXELS / width, 4, 16), path, err);
}

static struct plot draw_curve(struct area area, const char *title, const struct series *curve,
                              double last_step, double level, uint32_t style)
{
    const struct panel panel = panel_open(NULL, area, "%s", title);
    struct plot plot = {.x = {.name = "step", .whole = true}, .legend = panel.foot};
    axis_include(&plot.x, 0);
    axis_include(&plot.x, last_step);
    axis_include(&plot.y, level);
    axis_include_all(&plot.y, curve->values, curve->count);
    axis_stretch(&plot.y, *curve);
    plot_begin(&plot, panel.inside);
    plot_line(&plot, *curve, style);
    return plot;
}

static double last_step_of(const struct series *curve)
{
    return curve->count ? curve->steps[curve->count - 1] : 1;
}

static bool write_curves(const struct prediction *prediction, const struct learning_curves *curves,
                         const char *path, struct error *err)
{
    SCOPED(canvas_done) struct canvas canvas = {0};
    if (!figure_canvas(&canvas, 2 * CURVE_WIDTH, CURVE_HEIGHT, err))
        return false;
    const struct area area = canvas_area(&canvas);
    const double last_step = MAX(last_step_of(&curves->regret), last_step_of(&curves->loss));
    struct plot regret =
        draw_curve(area_column_of(area, 0, 2), "Validation regret", &curves->regret, last_step,
                   curves->blind_regret, series_ink(0));
    plot_level(&regret, curves->blind_regret, INK_FAINT);
    plot_legend(&regret, series_ink(0), "─", "regret");
    plot_legend(&regret, INK_FAINT, "╌", WORDS(prediction, "no drone"));
    draw_curve(area_column_of(area, 1, 2), "Training loss", &curves->loss, last_step, NAN,
               series_ink(1));
    return figure_write(&canvas, FIGURE_PAPER, 16, path, err);
}

bool run_figures_write(const struct prediction *prediction, const struct learning_curves *curves,
                       const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    if (!write_curves(prediction, curves, path_join(path, folder, "curves.png"), err))
        return false;
    if (!prediction->row.true_costs)
        return true;
    SCOPED(table_placement_done) struct table_placement placed = {0};
    if (prediction->table && !table_place(&placed, prediction->table, err))
        return false;
    const struct loop_picture picture = loop_picture_of(prediction, &placed);
    const struct figure_panel *panels = prediction->table ? table_panels : map_panels;
    const int count = prediction->table ? COUNT_OF(table_panels) : COUNT_OF(map_panels);
    for (int i = 0; i < count; i++)
        if (!write_panels(&picture, &panels[i], 1,
                          path_join(path, folder, "figure1%s.png", panels[i].file), err))
            return false;
    return write_panels(&picture, panels, count, path_join(path, folder, "figure1.png"), err);
}
