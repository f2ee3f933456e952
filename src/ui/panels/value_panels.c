#include "value_panels.h"

#include <math.h>
#include <string.h>

#include "../diagrams/diagram.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"

static struct plot amount_plot(const struct panel *panel, const struct value_curve *curve)
{
    const bool counted = curve->sensors && strcmp(curve->unit, "sensor") == 0;
    struct plot plot = {.x = {.name = !curve->sensors ? "range, in moves"
                                      : counted       ? "sensors"
                                                      : "spent",
                              .whole = !curve->sensors || counted},
                        .legend = panel->foot};
    axis_include(&plot.x, 0);
    axis_include(&plot.x, curve->points[MAX(curve->count - 1, 0)].amount);
    axis_include(&plot.y, 0);
    return plot;
}

void value_regret_draw(struct panels *panels, struct area area, const struct value_picture *picture)
{
    const struct value_curve *curve = picture->curve;
    const struct panel panel =
        panel_open(panels, area,
                   curve->sensors ? "Test regret against what is bought|Test regret"
                                  : "Test regret against range|Regret");
    const struct value_point *points = curve->points;
    struct plot plot = amount_plot(&panel, curve);
    for (int i = 0; i < curve->done; i++)
        axis_include(&plot.y, fmax(points[i].regret.high, points[i].regret.value));
    plot_begin(&plot, panel.inside);
    const int best = isnan(picture->price) ? -1 : value_best_point(curve, picture->price);
    if (best >= 0)
        plot_moment(&plot, points[best].amount, INK_GOOD);
    for (int i = 1; i < curve->done; i++) {
        const struct value_point *a = &points[i - 1], *b = &points[i];
        plot_segment(&plot, a->amount, a->regret.low, b->amount, b->regret.low, INK_FAINT);
        plot_segment(&plot, a->amount, a->regret.high, b->amount, b->regret.high, INK_FAINT);
    }
    for (int i = 1; i < curve->done; i++)
        plot_segment(&plot, points[i - 1].amount, points[i - 1].regret.value, points[i].amount,
                     points[i].regret.value, series_ink(0));
    for (int i = 0; i < curve->done; i++)
        plot_point(&plot, points[i].amount, points[i].regret.value,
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
        panel_open(panels, area,
                   curve->sensors ? "Gain per extra %s|Gain"
                                  : "Path cost saved per extra %s|Saving per move|Saving",
                   curve->unit);
    const struct value_point *points = curve->points;
    struct plot plot = amount_plot(&panel, curve);
    axis_include(&plot.y, picture->price);
    for (int i = 1; i < curve->done; i++) {
        axis_include(&plot.y, fmin(points[i].saving.low, points[i].saving.value));
        axis_include(&plot.y, fmax(points[i].saving.high, points[i].saving.value));
    }
    plot_begin(&plot, panel.inside);
    plot_level(&plot, picture->price, INK_GOOD);
    for (int i = 1; i < curve->done; i++) {
        const struct interval *saving = &points[i].saving;
        const double from = points[i - 1].amount, to = points[i].amount, middle = (from + to) / 2;
        plot_segment(&plot, middle, saving->low, middle, saving->high, INK_FAINT);
        plot_segment(&plot, from, saving->value, to, saving->value, series_ink(1));
    }
    plot_legend(&plot, series_ink(1), "─", curve->sensors ? "gain" : "saving");
    plot_legend(&plot, INK_FAINT, "│", "95% interval");
    if (!isnan(picture->price))
        plot_legend(&plot, INK_GOOD, "╌", "price");
}

void value_worth_draw(struct panels *panels, struct area area, const struct value_curve *curve)
{
    enum { NUMBER_WIDTH = 8 };
    struct panel panel = panel_open(panels, area, "What each sensor is worth|Worth");
    struct area bars = area_inset(panel.inside, panel.inside.width > 36, 0);
    const struct items sensors = {.drawing = *curve->sensors};
    const int shown = curve->worth_count <= bars.height ? curve->worth_count : bars.height - 1;
    struct axis axis = {0};
    int name_width = 0;
    axis_include(&axis, 0);
    for (int i = 0; i < shown; i++) {
        axis_include(&axis, curve->worth[i].lost.low);
        axis_include(&axis, curve->worth[i].lost.high);
        axis_include(&axis, curve->worth[i].lost.value);
        name_width =
            MAX(name_width,
                drawn_width(item_name(&sensors, curve->worth[i].sensor, bars.width * 2 / 5).text));
    }
    const struct area names = area_cut_left(&bars, name_width + 1),
                      numbers = area_cut_right(&bars, NUMBER_WIDTH);
    for (int i = 0; i < shown; i++) {
        const struct interval lost = curve->worth[i].lost;
        const uint32_t ink = lost.low > 0 ? INK_GOOD : INK_FAINT;
        const double places[] = {0, lost.low, lost.high, lost.value};
        int at[COUNT_OF(places)];
        for (int k = 0; k < COUNT_OF(places); k++)
            at[k] = (int)lround(fmax(axis_share(&axis, places[k]), 0) * (bars.width - 1));
        draw_text(names, 0, i, INK_PLAIN, "%s",
                  item_name(&sensors, curve->worth[i].sensor, name_width).text);
        draw_text_right(numbers, i, ink, "%s", number_label(lost.value, 2).text);
        draw_glyph(bars, at[0], i, INK_BORDER, U'│');
        for (int x = at[1]; x <= at[2]; x++)
            draw_glyph(bars, x, i, ink, x == at[0] ? U'┼' : U'─');
        draw_glyph(bars, at[3], i, ink, U'●');
    }
    if (curve->worth_count == 0)
        draw_text_centred(panel.inside, panel.inside.height / 2, INK_FAINT, "measured last");
    else if (shown < curve->worth_count)
        draw_text(panel.inside, 1, shown, INK_FAINT, "and %d more", curve->worth_count - shown);
    panel_note(&panel.foot, INK_FAINT,
               "● lost per row without it  ─ 95%% interval|● lost without it");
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
                                .cursor = -1,
                                .hit = HIT_SENSOR};
    diagram_draw(&panel, &tiles,
                 (struct diagram){.seen = route ? route->seen : NULL, .route = route});
    const struct label regret = number_label(curve->points[point].regret.value, 2);
    panel_note(&panel.foot, INK_FAINT, "regret %s|%s", regret.text, regret.text);
}
