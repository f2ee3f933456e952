/* A run's figures: the paper's Figure 1, and the learning curves. */
#include "../panels/loop_panels.h"
#include "../widgets/plot.h"
#include "figure.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"
#include "opo/ui/figures.h"

enum { PANEL_WIDTH = 48, PANEL_PIXELS = 800, CURVE_WIDTH = 56, CURVE_HEIGHT = 20 };

static const char *const panel_files[FIGURE_1_PANELS] = {"a-pi",    "b-route", "c-photos",
                                                         "d-costs", "e-path",  "f-best-path"};

/* `count` panels from `first` on, three to a row. */
static bool write_panels(const struct loop_picture *picture, int first, int count, const char *path,
                         struct error *err)
{
    const struct grid grid = picture->sensors.drawing.grid;
    const int tile = MAX(PANEL_WIDTH / MAX(grid.rows, grid.cols) / 2 * 2, 2);
    const int width = MAX(tile * grid.cols, PANEL_WIDTH * 2 / 3) + 2;
    const int height = tile * grid.rows / 2 + 2, across = MIN(count, 3);
    SCOPED(canvas_done) struct canvas canvas = {0};
    if (!figure_canvas(&canvas, across * width, count / across * height, err))
        return false;
    for (int i = 0; i < count; i++)
        loop_panel_draw(
            NULL,
            area_part(canvas_area(&canvas), i % across * width, i / across * height, width, height),
            picture, first + i);
    const int cell_pixels = CLAMP(PANEL_PIXELS / width, 4, 16);
    return figure_write(&canvas, FIGURE_PAPER, cell_pixels, path, err);
}

static struct plot draw_curve(struct area area, const char *title, const struct series *curve,
                              double last_step, double level, uint32_t style)
{
    const struct panel panel = panel_open(NULL, area, "%s", title);
    struct plot plot = {.x = {.name = "step", .whole = true}, .legend = panel.foot};
    axis_include(&plot.x, 0);
    axis_include(&plot.x, last_step);
    axis_include(&plot.y, 0);
    axis_include(&plot.y, level);
    axis_include_all(&plot.y, curve->values, curve->count);
    plot_begin(&plot, panel.inside);
    plot_line(&plot, *curve, style);
    return plot;
}

static double last_step_of(const struct series *curve)
{
    return curve->count ? curve->steps[curve->count - 1] : 1;
}

static bool write_curves(const struct learning_curves *curves, const char *path, struct error *err)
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
    plot_legend(&regret, INK_FAINT, "╌", "no drone");
    draw_curve(area_column_of(area, 1, 2), "Training loss", &curves->loss, last_step, 0,
               series_ink(1));
    return figure_write(&canvas, FIGURE_PAPER, 16, path, err);
}

bool run_figures_write(const struct prediction *prediction, const struct learning_curves *curves,
                       const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    if (!write_curves(curves, path_join(path, folder, "curves.png"), err))
        return false;
    if (!prediction->row.true_costs)
        return true;
    const struct loop_picture picture = loop_picture_of(prediction, -1);
    for (int i = 0; i < FIGURE_1_PANELS; i++)
        if (!write_panels(&picture, i, 1, path_join(path, folder, "figure1%s.png", panel_files[i]),
                          err))
            return false;
    return write_panels(&picture, 0, FIGURE_1_PANELS, path_join(path, folder, "figure1.png"), err);
}
