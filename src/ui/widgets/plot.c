/* The marks of a plot. */
#include "plot.h"

#include <math.h>

#include "../terminal/strokes.h"
#include "opo/base/macros.h"
#include "opo/base/mean.h"

/* In dots from the field's top left; not finite if the point cannot be shown. */
struct dot {
    double x, y;
};

static struct dot last_dot(const struct plot *plot)
{
    return (struct dot){2 * plot->field.width - 1, 4 * plot->field.height - 1};
}

static struct dot locate(const struct plot *plot, double x, double y)
{
    const struct dot last = last_dot(plot);
    return (struct dot){axis_share(&plot->x, x) * last.x, (1 - axis_share(&plot->y, y)) * last.y};
}

static struct place place_of(struct dot dot)
{
    return (struct place){(dot.x + 0.5) / 2, (dot.y + 0.5) / 4};
}

static bool is_finite(struct dot dot)
{
    return isfinite(dot.x) && isfinite(dot.y);
}

static bool is_inside(const struct plot *plot, struct dot dot)
{
    const struct dot last = last_dot(plot);
    return dot.x > -0.5 && dot.x < last.x + 0.5 && dot.y > -0.5 && dot.y < last.y + 0.5;
}

/* Narrows [*enter, *leave] to where start + t * change lies in [0, limit] (Liang and Barsky). */
static bool clip(double start, double change, double limit, double *enter, double *leave)
{
    if (change == 0)
        return start > -0.5 && start < limit + 0.5;
    const double a = (-0.49 - start) / change, b = (limit + 0.49 - start) / change;
    *enter = fmax(*enter, fmin(a, b));
    *leave = fmin(*leave, fmax(a, b));
    return *enter <= *leave;
}

static void join(const struct plot *plot, struct dot a, struct dot b, uint32_t style)
{
    const struct dot last = last_dot(plot), change = {b.x - a.x, b.y - a.y};
    double enter = 0, leave = 1;
    if (!is_finite(change) || !clip(a.x, change.x, last.x, &enter, &leave) ||
        !clip(a.y, change.y, last.y, &enter, &leave))
        return;
    const struct dot from = {a.x + enter * change.x, a.y + enter * change.y};
    const struct dot to = {a.x + leave * change.x, a.y + leave * change.y};
    if (!is_inside(plot, from) || !is_inside(plot, to))
        return;
    if (area_takes_strokes(plot->field))
        stroke_line(plot->field, place_of(from), place_of(to), style,
                    style == INK_FAINT ? 0.1 : 0.2);
    else
        draw_dot_line(plot->field, (int)(from.x + 0.5), (int)(from.y + 0.5), (int)(to.x + 0.5),
                      (int)(to.y + 0.5), style);
}

void plot_line(const struct plot *plot, struct series series, uint32_t style)
{
    struct dot before = {NAN, NAN};
    for (int i = 0; i < series.count && !area_empty(plot->field); i++) {
        const struct dot dot = locate(plot, series.steps[i], series.values[i]);
        if (!is_finite(dot))
            continue;
        join(plot, is_finite(before) ? before : dot, dot, style);
        before = dot;
    }
}

struct series series_smooth(struct series series, int count, struct series_means *means)
{
    count = MIN(series.count, CLAMP(count, 1, MOST_MEANS));
    for (int k = 0; k < count; k++) {
        const int from = (int)((int64_t)series.count * k / count);
        const int length = (int)((int64_t)series.count * (k + 1) / count) - from;
        means->steps[k] = mean_of(series.steps + from, length);
        means->values[k] = mean_of(series.values + from, length);
    }
    return (struct series){count, means->steps, means->values};
}

void plot_segment(const struct plot *plot, double x0, double y0, double x1, double y1,
                  uint32_t style)
{
    join(plot, locate(plot, x0, y0), locate(plot, x1, y1), style);
}

static void mark(const struct plot *plot, struct dot dot, uint32_t style, uint32_t glyph)
{
    if (!is_inside(plot, dot))
        return;
    const int x = (int)(dot.x + 0.5), y = (int)(dot.y + 0.5);
    if (area_takes_strokes(plot->field))
        stroke_add(plot->field, (struct stroke){glyph ? STROKE_MARK : STROKE_LINE, place_of(dot),
                                                place_of(dot), style, glyph, .thickness = 0.35});
    else if (glyph)
        draw_glyph(plot->field, x / 2, y / 4, style, glyph);
    else
        draw_dot(plot->field, x, y, style);
}

void plot_point(const struct plot *plot, double x, double y, uint32_t style, uint32_t glyph)
{
    mark(plot, locate(plot, x, y), style, glyph);
}

static void dash(const struct plot *plot, struct dot from, struct dot to, uint32_t style)
{
    if (area_takes_strokes(plot->field)) {
        join(plot, from, to, style);
    } else {
        mark(plot, from, style, 0);
        mark(plot, to, style, 0);
    }
}

void plot_level(const struct plot *plot, double y, uint32_t style)
{
    const double level = locate(plot, plot->x.low, y).y;
    for (int x = 0; x < 2 * plot->field.width; x += 4)
        dash(plot, (struct dot){x, level}, (struct dot){x + 1.4, level}, style);
}

void plot_moment(const struct plot *plot, double x, uint32_t style)
{
    const double moment = locate(plot, x, plot->y.low).x;
    for (int y = 0; y < 4 * plot->field.height; y += 2)
        dash(plot, (struct dot){moment, y}, (struct dot){moment, y + 0.4}, style);
}

void plot_label(const struct plot *plot, double x, double y, uint32_t style, const char *text)
{
    const struct dot dot = locate(plot, x, y);
    if (!is_inside(plot, dot))
        return;
    const int column = (int)(dot.x + 0.5) / 2, width = drawn_width(text);
    const int start = column + 1 + width <= plot->field.width ? column + 1 : column - width;
    draw_text(plot->field, MAX(start, 0), (int)(dot.y + 0.5) / 4, style, "%s", text);
}

/* A column of the area, filled from the bottom in eighths of a cell. */
static void fill_column(struct area area, int x, double share, uint32_t style)
{
    const int eighths = share > 0 ? MAX((int)lround(fmin(share, 1) * 8 * area.height), 1) : 0;
    for (int row = 0; 8 * row < eighths; row++) {
        const uint32_t block = U'▁' + MIN(eighths - 8 * row, 8) - 1;
        const struct cell *cell = area_cell(area, x, area.height - 1 - row);
        const bool taller_bar_here = cell && cell->glyph > block && cell->glyph <= U'█';
        if (!taller_bar_here)
            draw_glyph(area, x, area.height - 1 - row, style, block);
    }
}

void draw_column(struct area area, double share, uint32_t style)
{
    if (area_takes_strokes(area))
        stroke_box(area, (struct place){0, (1 - fmin(share, 1)) * area.height},
                   (struct place){area.width - 0.1, area.height}, style);
    for (int x = 0; x < area.width && !area_takes_strokes(area); x++)
        fill_column(area, x, share, style);
}

void plot_bar(const struct plot *plot, double x0, double x1, double y, uint32_t style)
{
    const double from = axis_share(&plot->x, x0), to = axis_share(&plot->x, x1);
    const int width = plot->field.width;
    if (!(from <= 1 && to >= 0))
        return;
    if (area_takes_strokes(plot->field)) {
        const struct dot last = last_dot(plot);
        const double top = 1 - fmin(fmax(axis_share(&plot->y, y), 0), 1);
        const double start = fmax(from, 0) * last.x + 0.1;
        const double end = fmax(fmin(to, 1) * last.x - 0.1, start + 0.5);
        stroke_box(plot->field, place_of((struct dot){start, top * last.y}),
                   place_of((struct dot){end, last.y}), style);
        return;
    }
    const int left = MIN((int)lround(fmax(from, 0) * width), width - 1);
    const int right = MAX((int)lround(fmin(to, 1) * width), left + 1);
    for (int x = left; x < right; x++)
        fill_column(plot->field, x, axis_share(&plot->y, y), style);
}

struct area plot_cell(const struct plot *plot, double x, double y)
{
    const struct dot dot = locate(plot, x, y);
    return is_inside(plot, dot)
               ? area_part(plot->field, (int)(dot.x + 0.5) / 2, (int)(dot.y + 0.5) / 4, 1, 1)
               : (struct area){0};
}

void plot_set_hits(const struct plot *plot)
{
    for (int x = 0; x < plot->field.width; x++) {
        const double share = (double)x / MAX(plot->field.width - 1, 1);
        const double value = plot->x.low + share * (plot->x.high - plot->x.low);
        area_set_hit(area_part(plot->field, x, 0, 1, plot->field.height), HIT_ITEM,
                     (int)lround(CLAMP(value, INT32_MIN, INT32_MAX)));
    }
}

void draw_histogram(struct area area, const char *name, const double *counts, int bins, double low,
                    double high, uint32_t style)
{
    struct plot plot = {.x.name = name};
    axis_include(&plot.x, low);
    axis_include(&plot.x, high);
    axis_include(&plot.y, 0);
    axis_include_all(&plot.y, counts, bins);
    plot.y.whole = plot.y.high > 1;
    plot_begin(&plot, area);
    const double width = (high - low) / bins;
    for (int i = 0; i < bins; i++)
        plot_bar(&plot, low + i * width, low + (i + 1) * width, counts[i], style);
}

void draw_sparkline(struct area area, const double *values, int count, uint32_t style)
{
    const struct scale all = scale_fit(RAMP_HEAT, values, count);
    const int width = MIN(area.width, count);
    for (int x = 0; x < width; x++) {
        const int from = (int)((int64_t)count * x / width),
                  to = (int)((int64_t)count * (x + 1) / width);
        double mean = 0;
        for (int i = from; i < to; i++)
            mean += values[i] / (to - from);
        const double share = (mean - all.low) / (all.high - all.low);
        fill_column(area_row(area, 0), x, fmax(share, 0.01), style);
    }
}
