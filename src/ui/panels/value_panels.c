#include "value_panels.h"

#include <math.h>

#include "../widgets/diagram.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"

static struct plot range_plot(const struct panel *panel, const struct value_curve *curve,
                              const char *measure)
{
    struct plot plot = {.x = {.name = "range, in moves", .whole = true},
                        .y = {.name = measure},
                        .legend = panel->foot};
    axis_include(&plot.x, 0);
    axis_include(&plot.x, curve->points[MAX(curve->count - 1, 0)].range);
    axis_include(&plot.y, 0);
    return plot;
}

void value_regret_draw(struct panels *panels, struct area area, const struct value_picture *picture)
{
    const struct value_curve *curve = picture->curve;
    const struct panel panel = panel_open(panels, area, "Test regret against range|Regret");
    const struct value_point *points = curve->points;
    struct plot plot = range_plot(&panel, curve, NULL);
    for (int i = 0; i < curve->done; i++)
        axis_include(&plot.y, fmax(points[i].regret.high, points[i].regret.value));
    plot_begin(&plot, panel.inside);
    const int best = isnan(picture->price) ? -1 : value_best_point(curve, picture->price);
    if (best >= 0)
        plot_moment(&plot, points[best].range, INK_GOOD);
    for (int i = 1; i < curve->done; i++) {
        const struct value_point *a = &points[i - 1], *b = &points[i];
        plot_segment(&plot, a->range, a->regret.low, b->range, b->regret.low, INK_FAINT);
        plot_segment(&plot, a->range, a->regret.high, b->range, b->regret.high, INK_FAINT);
    }
    for (int i = 1; i < curve->done; i++)
        plot_segment(&plot, points[i - 1].range, points[i - 1].regret.value, points[i].range,
                     points[i].regret.value, series_ink(0));
    for (int i = 0; i < curve->done; i++)
        plot_point(&plot, points[i].range, points[i].regret.value,
                   i == picture->selected ? INK_ACCENT | BOLD : series_ink(0),
                   i == picture->selected ? U'◆' : U'●');
    plot_legend(&plot, series_ink(0), "●", "regret");
    plot_legend(&plot, INK_FAINT, "─", "95% interval");
    if (best >= 0)
        plot_legend(&plot, INK_GOOD, "╎", "best at this price");
}

void value_saving_draw(struct panels *panels, struct area area, const struct value_picture *picture)
{
    const struct value_curve *curve = picture->curve;
    const struct panel panel =
        panel_open(panels, area, "Path cost saved per extra move|Saving per move|Saving");
    const struct value_point *points = curve->points;
    struct plot plot = range_plot(&panel, curve, NULL);
    axis_include(&plot.y, picture->price);
    for (int i = 1; i < curve->done; i++) {
        axis_include(&plot.y, fmin(points[i].saving.low, points[i].saving.value));
        axis_include(&plot.y, fmax(points[i].saving.high, points[i].saving.value));
    }
    plot_begin(&plot, panel.inside);
    plot_level(&plot, picture->price, INK_GOOD);
    for (int i = 1; i < curve->done; i++) {
        const struct interval *saving = &points[i].saving;
        const double from = points[i - 1].range, to = points[i].range, middle = (from + to) / 2;
        plot_segment(&plot, middle, saving->low, middle, saving->high, INK_FAINT);
        plot_segment(&plot, from, saving->value, to, saving->value, series_ink(1));
    }
    plot_legend(&plot, series_ink(1), "─", "saving");
    plot_legend(&plot, INK_FAINT, "│", "95% interval");
    if (!isnan(picture->price))
        plot_legend(&plot, INK_GOOD, "╌", "price");
}

void value_route_draw(struct panels *panels, struct area area, const struct value_curve *curve,
                      int point)
{
    const struct route *route = curve->points[point].route;
    struct panel panel = point == 0
                             ? panel_open(panels, area, "No drone")
                             : panel_open(panels, area, "Range %d", curve->points[point].range);
    if (area_empty(panel.inside) || point >= curve->done)
        return;
    const struct items tiles = {{DRAWING_GRID, grid_size(curve->grid), .grid = curve->grid},
                                .cursor = -1};
    diagram_draw(&panel, &tiles,
                 (struct diagram){.seen = route ? route->seen : NULL, .route = route});
    const struct label regret = number_label(curve->points[point].regret.value, 2);
    panel_note(&panel.foot, INK_FAINT, "regret %s|%s", regret.text, regret.text);
}
