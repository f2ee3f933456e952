/* A plot's ranges, ticks and legend. */
#include <math.h>

#include "../terminal/strokes.h"
#include "opo/base/macros.h"
#include "plot.h"
#include "widgets.h"

enum { MAX_TICKS = 16 };

/* Beyond this, spans would overflow. */
static const double LARGEST = 1e300;

struct ticks {
    int count;
    double values[MAX_TICKS];
    struct label labels[MAX_TICKS];
};

void axis_include(struct axis *axis, double value)
{
    if (!(fabs(value) < LARGEST) || (axis->logarithmic && value < 1 / LARGEST))
        return;
    axis->low = axis->ranged ? MIN(axis->low, value) : value;
    axis->high = axis->ranged ? MAX(axis->high, value) : value;
    axis->ranged = true;
}

void axis_include_all(struct axis *axis, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        axis_include(axis, values[i]);
}

double axis_share(const struct axis *axis, double value)
{
    if (axis->logarithmic)
        return (log(value - axis->origin) - log(axis->low - axis->origin)) /
               (log(axis->high - axis->origin) - log(axis->low - axis->origin));
    return (value - axis->low) / (axis->high - axis->low);
}

void axis_stretch(struct axis *axis, struct series series)
{
    double late = -INFINITY;
    for (int i = 0; i < series.count; i++)
        if (2 * series.steps[i] >= series.steps[series.count - 1])
            late = fmax(late, series.values[MAX(i - 1, 0)]);
    axis->logarithmic = axis->low > 0 && axis->high > 1000 * axis->low; /* an explosion */
    const double span = axis->high - axis->low;
    /* Smaller differences are not worth the room. */
    const double size = axis->low != 0 ? fabs(axis->low) : span;
    const double least = fmax(fmax(0.01 * size, fmin(0.001 * span, size)), 1e-15 * span);
    for (int halvings = 0; span > 0 && isfinite(late) && axis_share(axis, late) < 1.0 / 3;
         halvings++) {
        const double gap = ldexp(span, -halvings);
        if (gap < least || (axis->logarithmic && axis->origin == 0) ||
            (late == axis->low && halvings > 3))
            break;
        axis->logarithmic = true;
        axis->origin = axis->low - gap;
    }
}

/* Gives the axis a range of some width. */
static void settle(struct axis *axis)
{
    if (!axis->ranged && !(axis->high > axis->low))
        axis->low = axis->high = axis->logarithmic;
    if (axis->high - axis->low > 1e-9 * fabs(axis->high) + 1 / LARGEST)
        return;
    const double room = axis->whole || fabs(axis->high) < 1e-290 ? 1 : fabs(axis->high) / 10;
    axis->high += room;
    if (axis->low != 0 && !axis->whole)
        axis->low -= axis->logarithmic ? axis->low / 10 : room;
}

/* The least of 1, 2 or 5 times a power of ten that is at least this. */
static double round_step(double least)
{
    const double power = pow(10, floor(log10(least)));
    const double times = least / power;
    return power * (times <= 1 ? 1 : times <= 2 ? 2 : times <= 5 ? 5 : 10);
}

static struct label tick_label(double value, double step)
{
    struct label label;
    const int decimals = (int)-floor(log10(step) + 1e-9);
    if (fabs(value) < step / 2)
        return (struct label){"0"};
    if (decimals > 4 || fabs(value) >= 1e7)
        return number_label(value, (int)floor(log10(fabs(value)) + 1e-9) + decimals + 1);
    if (decimals <= 0)
        return count_label(llround(value));
    snprintf(label.text, sizeof label.text, "%.*f", decimals, value);
    return label;
}

static void add_tick(struct ticks *ticks, const struct axis *axis, double value, double step)
{
    const double share = axis_share(axis, value);
    if (ticks->count < MAX_TICKS && share > -1e-9 && share < 1 + 1e-9) {
        ticks->values[ticks->count] = value;
        ticks->labels[ticks->count++] = tick_label(value, step);
    }
}

static struct ticks even_ticks(const struct axis *axis, int most)
{
    struct ticks ticks = {0};
    for (; ticks.count < 2 && most < MAX_TICKS; most++) {
        const double step = fmax(round_step((axis->high - axis->low) / most), axis->whole);
        ticks.count = 0;
        for (int i = 0; i <= most + 1; i++)
            add_tick(&ticks, axis, (floor(axis->low / step) + i) * step, step);
    }
    return ticks;
}

/* Evenly spaced on the screen, each as round as its neighbourhood allows. */
static struct ticks stretched_ticks(const struct axis *axis, int most)
{
    const double gap = axis->low - axis->origin,
                 ratio = pow((axis->high - axis->origin) / gap, 1.0 / most);
    struct ticks ticks = {0};
    for (int i = 0; i <= most; i++) {
        const double above = gap * pow(ratio, i), step = round_step(above * (1 - 1 / ratio) / 5);
        const double steps = (axis->origin + above) / step;
        add_tick(&ticks, axis,
                 step * (i == 0      ? ceil(steps)
                         : i == most ? floor(steps)
                                     : round(steps)),
                 step);
    }
    return ticks;
}

static struct ticks choose_ticks(const struct axis *axis, int most)
{
    most = CLAMP(most, 2, MAX_TICKS - 4);
    if (axis->origin != 0)
        return stretched_ticks(axis, most);
    if (!axis->logarithmic || axis->high < 6 * axis->low)
        return even_ticks(axis, most);
    const double decades = log10(axis->high) - log10(axis->low);
    const int stride = (int)ceil(decades / most);
    struct ticks ticks = {0};
    for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high); power += stride) {
        const double unit = pow(10, power);
        add_tick(&ticks, axis, unit, unit);
        if (decades < 1.2 || 3 * decades <= most) {
            add_tick(&ticks, axis, 2 * unit, unit);
            add_tick(&ticks, axis, 5 * unit, unit);
        } else if (decades < 2 || 2 * decades <= most) {
            add_tick(&ticks, axis, 3 * unit, unit);
        }
    }
    return ticks;
}

static const double axis_thickness = 0.1;
static const uint32_t grid_colour = 0xe8e8e8;

/* In a figure, ticks and their numbers stand exactly at their values. */
static void stroke_y_axis(const struct axis *axis, const struct ticks *ticks, struct area field)
{
    for (int i = 0; i < ticks->count; i++) {
        const double y = 0.125 + (1 - axis_share(axis, ticks->values[i])) * (field.height - 0.25);
        const char *text = ticks->labels[i].text;
        stroke_line(field, (struct place){0, y}, (struct place){field.width, y}, grid_colour,
                    axis_thickness);
        stroke_line(field, (struct place){-0.4, y}, (struct place){0, y}, INK_FAINT,
                    axis_thickness);
        stroke_text(field, (struct place){-0.8 - drawn_width(text), y - 0.5}, INK_PLAIN, text);
    }
    stroke_line(field, (struct place){0, 0}, (struct place){0, field.height}, INK_FAINT,
                axis_thickness);
}

static void stroke_x_axis(const struct axis *axis, struct area below)
{
    const struct ticks ticks = choose_ticks(axis, below.width / 8);
    for (int i = 0; i < ticks.count; i++) {
        const double x = 0.25 + axis_share(axis, ticks.values[i]) * (below.width - 0.5);
        const char *text = ticks.labels[i].text;
        stroke_line(below, (struct place){x, 0}, (struct place){x, 0.2}, INK_FAINT, axis_thickness);
        stroke_text(below, (struct place){x - drawn_width(text) / 2.0, 0.15}, INK_PLAIN, text);
    }
    stroke_line(below, (struct place){0, 0}, (struct place){below.width, 0}, INK_FAINT,
                axis_thickness);
    if (axis->name)
        draw_text_centred(below, 1, INK_PLAIN, "%s", axis->name);
}

/* Takes the room for the labels and the line off the left of *area. */
static void draw_y_axis(const struct axis *axis, struct area *area)
{
    const struct ticks ticks = choose_ticks(axis, area->height / 2);
    int width = 0;
    for (int i = 0; i < ticks.count; i++)
        width = MAX(width, drawn_width(ticks.labels[i].text));
    const struct area labels = area_cut_left(area, width), line = area_cut_left(area, 1);
    if (area_takes_strokes(*area)) {
        stroke_y_axis(axis, &ticks, *area);
        return;
    }
    for (int y = 0; y < line.height; y++)
        draw_glyph(line, 0, y, INK_BORDER, U'│');
    for (int i = 0, last = -1; i < ticks.count; i++) {
        const int y =
            (int)lround((1 - axis_share(axis, ticks.values[i])) * (4 * line.height - 1)) / 4;
        if (y == last)
            continue;
        draw_text_right(labels, y, INK_FAINT, "%s", ticks.labels[i].text);
        draw_glyph(line, 0, y, INK_BORDER, U'┤');
        last = y;
    }
}

/* The numbers are set into the line, which saves a row. */
static void draw_x_axis(const struct axis *axis, struct area row, struct area field)
{
    const int start = field.x - row.x;
    draw_glyph(row, start - 1, 0, INK_BORDER, U'╰');
    area_cut_left(&row, start);
    for (int x = 0; x < row.width; x++)
        draw_glyph(row, x, 0, INK_BORDER, U'─');
    if (axis->name && drawn_width(axis->name) <= row.width / 2)
        row.width = draw_text_right(row, 0, INK_FAINT, " %s", axis->name);
    /* Two numbers must stand clear of the name, or the axis has no scale. */
    int most = MAX(field.width / 9, 2);
    struct ticks ticks = choose_ticks(axis, most);
    while (most < MAX_TICKS && ticks.count > 1 &&
           axis_share(axis, ticks.values[1]) * field.width + drawn_width(ticks.labels[1].text) >
               row.width)
        ticks = choose_ticks(axis, ++most);
    for (int i = 0, free_from = 0; i < ticks.count; i++) {
        const int width = drawn_width(ticks.labels[i].text);
        const int at = (int)lround(axis_share(axis, ticks.values[i]) * (2 * field.width - 1)) / 2;
        const int x = CLAMP(at - width / 2, 0, field.width - width);
        if (x >= free_from && x + width <= row.width)
            free_from = draw_text(row, x, 0, INK_FAINT, "%s", ticks.labels[i].text) + 2;
    }
}

void plot_begin(struct plot *plot, struct area area)
{
    enum { LEAST_HEIGHT_FOR_NAME = 8 };
    settle(&plot->x);
    settle(&plot->y);
    const bool exact = area_takes_strokes(area);
    if (exact)
        area = area_part(area, 1, 1, area.width - 3, area.height - 1);
    const bool own_legend = area_empty(plot->legend);
    struct area top = area_cut_top(&area, plot->y.name && area.height >= LEAST_HEIGHT_FOR_NAME);
    const struct area bottom = area_cut_bottom(&area, exact ? 2 : 1);
    draw_y_axis(&plot->y, &area);
    if (area_takes_strokes(area))
        stroke_x_axis(&plot->x, area_part(bottom, area.x - bottom.x, 0, area.width, 2));
    else
        draw_x_axis(&plot->x, bottom, area);
    plot->field = area;
    if (area_empty(top))
        top = area_row(area, 0);
    if (plot->y.name)
        area_cut_left(&top, draw_text(top, 0, 0, INK_FAINT, "%s", plot->y.name));
    if (own_legend)
        plot->legend = top;
}

void plot_legend(struct plot *plot, uint32_t style, const char *sample, const char *name)
{
    const int width = drawn_width(sample) + drawn_width(name) + 3;
    if (width > plot->legend.width)
        return;
    const struct area place = area_cut_left(&plot->legend, width);
    draw_text(place, draw_text(place, 0, 0, style, " %s", sample), 0, INK_FAINT, " %s ", name);
}
