/* Items with no coordinates: ranked, named bars, over a profile of them all in the table's order.
 */
#include <stdio.h>

#include "../widgets/plot.h"
#include "kinds.h"
#include "opo/base/macros.h"

enum { LEAST_BAR = 3, COLUMN_WIDTH = 38, LEAST_HEIGHT_FOR_PROFILE = 11, AROUND_CURSOR = 3 };

struct bar_chart {
    const struct items *items;
    const struct diagram *diagram;
    const int *order;
    int listed;    /* the first so many of `order` get a line */
    bool amounts;  /* the bars are how much a decision takes, since that is not just 0 or 1 */
    bool readings; /* the lines have readings in place of bars */
    double low, high, base; /* of the bars, and where they start */
    int mark_width, name_width, number_width;
};

static double height_of(const struct bar_chart *chart, int item)
{
    const struct items *items = chart->items;
    if (has_values(chart->diagram))
        return diagram_value(chart->diagram, item);
    if (items->hit == HIT_COST)
        return chart->amounts ? amount_of(chart->diagram->chosen, item) : items->readings[item];
    /* Readings compare only where they are costs, and so have one unit. */
    const int reading = items->placement->counterparts[item] < 0
                            ? -1
                            : items->table->cost_reading[items->placement->counterparts[item]];
    return reading < 0 || !chart->diagram->readings ? NAN : items->readings[reading];
}

static uint32_t ink_of(const struct bar_chart *chart, int item)
{
    const struct diagram *diagram = chart->diagram;
    const float chosen = amount_of(diagram->chosen, item), best = amount_of(diagram->best, item);
    if (chosen != 0 || best != 0)
        return fabsf(chosen - best) < 1e-5F * fabsf(best) ? INK_GOOD
               : chosen > best                            ? INK_BAD
                                                          : INK_PLAIN;
    if (is_bought(diagram, item) && !is_free(chart->items, item))
        return INK_GOOD;
    if (!has_values(diagram) || is_free(chart->items, item))
        return INK_BORDER;
    /* As on the diverging ramp: blue below zero, orange above. */
    return series_ink(diagram->scale.ramp == RAMP_DIVERGING && diagram_value(diagram, item) > 0);
}

static struct item_name number_of(const struct bar_chart *chart, int item)
{
    const struct diagram *diagram = chart->diagram;
    struct item_name number;
    if (chart->readings)
        return sensor_reading(chart->items, item);
    if (chart->amounts && !has_values(diagram))
        snprintf(number.text, sizeof number.text, "%.3g/%.3g", amount_of(diagram->chosen, item),
                 amount_of(diagram->best, item));
    else if (diagram->signs || (!has_values(diagram) && chart->items->hit == HIT_SENSOR))
        *number.text = '\0';
    else
        snprintf(number.text, sizeof number.text, "%s",
                 number_label(height_of(chart, item), diagram->scale.ramp == RAMP_DIVERGING ? 2 : 3)
                     .text);
    return number;
}

static void draw_marks(struct area area, const struct bar_chart *chart, int item)
{
    const struct diagram *diagram = chart->diagram;
    const double value = diagram_value(diagram, item);
    if (diagram->signs && !isnan(value))
        draw_glyph(area, 0, 0, ink_of(chart, item) | BOLD, U"+·−"[(value >= 0) + (value > 0)]);
    else if (is_bought(diagram, item))
        draw_glyph(area, 0, 0, is_free(chart->items, item) ? INK_FAINT : INK_GOOD,
                   is_free(chart->items, item) ? U'·' : U'◆');
    if (amount_of(diagram->chosen, item) != 0)
        draw_glyph(area, 0, 0, INK_BAD, U'●');
    if (amount_of(diagram->best, item) != 0)
        draw_glyph(area, diagram->chosen != NULL, 0, INK_PLAIN, U'○');
}

static void draw_bar(struct area area, const struct bar_chart *chart, double value, uint32_t ink)
{
    const double cells = area.width / (chart->high - chart->low),
                 length = (value - chart->base) * cells;
    if (!isfinite(length) || area_empty(area))
        return;
    const int base = (int)lround((chart->base - chart->low) * cells),
              filled = (int)lround(fabs(length));
    if (area_takes_strokes(area)) {
        stroke_box(area, (struct place){base + fmin(length, 0), 0.15},
                   (struct place){base + fmax(length, 0) + 0.1, 0.85}, ink);
        return;
    }
    if (filled == 0)
        draw_glyph(area, base, 0, ink, U'▏');
    for (int x = 0; x < filled; x++)
        draw_glyph(area, length < 0 ? base - 1 - x : base + x, 0, ink, U'▆');
}

static void draw_line(struct area line, const struct bar_chart *chart, int item)
{
    const struct items *items = chart->items;
    const uint32_t ink = ink_of(chart, item);
    const bool plain = ink == INK_BORDER || ink >= INK_SERIES;
    area_set_hit(line, items->hit, item);
    draw_marks(area_cut_left(&line, chart->mark_width), chart, item);
    draw_text(area_cut_left(&line, chart->name_width), 0, 0,
              (plain ? INK_PLAIN : INK_PLAIN | BOLD) | (item == items->cursor ? REVERSE : 0), "%s",
              item_name(items, item, chart->name_width).text);
    area_cut_left(&line, 1);
    if (is_free(items, item) && has_values(chart->diagram)) {
        draw_text_right(line, 0, INK_FAINT, "free");
        return;
    }
    draw_text_right(area_cut_right(&line, chart->number_width), 0, plain ? INK_FAINT : INK_PLAIN,
                    "%s", number_of(chart, item).text);
    area_cut_right(&line, 1);
    draw_bar(line, chart, height_of(chart, item), ink);
    if (chart->amounts && !has_values(chart->diagram)) {
        const double share =
            (amount_of(chart->diagram->best, item) - chart->low) / (chart->high - chart->low);
        draw_glyph(line, (int)lround(fmax(share, 0) * (line.width - 1)), 0, INK_PLAIN | BOLD, U'○');
    }
}

/* A column stands for the most notable of the items that share it. */
static void draw_profile(struct area area, const struct bar_chart *chart)
{
    const int count = chart->items->drawing.count;
    const int step = MAX(area.width / count, 1), width = MIN(area.width, step * count);
    const struct area axis = area_centre(area_cut_bottom(&area, 1), width, 1);
    area = area_centre(area, width, area.height);
    for (int rank = count - 1; rank >= 0; rank--) {
        const int item = chart->order[rank], x = (int)((int64_t)item * width / count);
        const struct area column = area_part(area, x, 0, step - (step > 2), area.height);
        const double value = height_of(chart, item);
        area_clear(column);
        draw_column(column,
                    isnan(value) || is_free(chart->items, item)
                        ? 0.3
                        : fmax(fabs(value - chart->base) /
                                   fmax(chart->high - chart->base, chart->base - chart->low),
                               0.01),
                    ink_of(chart, item));
    }
    const int room = (width - 2) / 2;
    draw_text(axis, 0, 0, INK_FAINT, "%s", item_name(chart->items, 0, room).text);
    draw_text_right(axis, 0, INK_FAINT, "%s", item_name(chart->items, count - 1, room).text);
}

static void measure_items(struct bar_chart *chart)
{
    const struct diagram *diagram = chart->diagram;
    const int count = chart->items->drawing.count;
    for (int i = 0; i < count; i++) {
        const float chosen = amount_of(diagram->chosen, i), best = amount_of(diagram->best, i);
        chart->amounts |=
            (chosen != 0 && fabsf(chosen - 1) > 1e-5F) || (best != 0 && fabsf(best - 1) > 1e-5F);
        chart->listed += has_values(diagram) ? !isnan(diagram_value(diagram, i))
                                             : chosen != 0 || best != 0 || is_bought(diagram, i);
    }
    for (int i = 0; i < count; i++) {
        const double value = height_of(chart, i);
        if (isfinite(value) && !is_free(chart->items, i)) {
            chart->low = fmin(chart->low, value);
            chart->high = fmax(chart->high, value);
        }
        if (chart->amounts && !has_values(diagram)) {
            chart->low = fmin(chart->low, amount_of(diagram->best, i));
            chart->high = fmax(chart->high, amount_of(diagram->best, i));
        }
    }
    /* Weights such as π count by their differences. */
    chart->base = has_values(diagram) && diagram->scale.ramp == RAMP_VIRIDIS ? chart->low : 0;
    chart->readings = diagram->readings && chart->items->hit == HIT_SENSOR;
    chart->mark_width =
        diagram->chosen && diagram->best                                                        ? 3
        : diagram->chosen || diagram->best || diagram->route || diagram->seen || diagram->signs ? 2
                                                                                                : 0;
}

/* The rank on a line, or -1 for the line that says what is left out. A cursor beyond the top ranks
 * gets the last lines, with its neighbours. */
static int rank_on_line(int line, int lines, int listed, int cursor_rank)
{
    if (listed <= lines)
        return line;
    if (cursor_rank < lines - 2 || cursor_rank >= listed || lines < AROUND_CURSOR + 2)
        return line < lines - 1 ? line : -1;
    const int top = lines - AROUND_CURSOR - 1;
    return line < top ? line : line == top ? -1 : MIN(cursor_rank + 2, listed) - (lines - line);
}

void draw_bars(struct area area, const struct items *items, const struct diagram *diagram,
               const int *order)
{
    struct bar_chart chart = {items, diagram, .order = order};
    measure_items(&chart);
    const int count = items->drawing.count;
    area = area_inset(area, area.width >= 30, 0);
    /* Where all the items fit as bars, a profile adds nothing. */
    const int spare = area.height - chart.listed - 1;
    if (!items->placement->segments && count > area.height && chart.high > chart.low &&
        (area.height >= LEAST_HEIGHT_FOR_PROFILE || spare >= 3)) {
        draw_profile(area_cut_bottom(&area, CLAMP(spare, area.height / 4 + 1, area.height / 2)),
                     &chart);
        area_cut_bottom(&area, 1);
    }
    if (area_empty(area))
        return;
    if (chart.listed == 0)
        draw_text_centred(area, area.height / 2, INK_FAINT, "none");
    const int columns =
        CLAMP((chart.listed + area.height - 1) / area.height, 1, MAX(area.width / COLUMN_WIDTH, 1));
    const int lines = MIN(columns * area.height, chart.listed),
              width = area.width / columns - 2 * (columns > 1);
    const int spacing = 2 * lines <= area.height && lines == count ? 2 : 1;
    int cursor_rank = 0;
    while (items->cursor >= 0 && order[cursor_rank] != items->cursor)
        cursor_rank++;
    for (int line = 0; line < lines; line++) {
        const int rank = rank_on_line(line, lines, chart.listed, cursor_rank);
        if (rank >= 0) {
            chart.name_width =
                MAX(chart.name_width, drawn_width(item_name(items, order[rank], width).text));
            chart.number_width =
                MAX(chart.number_width, drawn_width(number_of(&chart, order[rank]).text));
        }
    }
    const int room = width - chart.mark_width - 1;
    chart.number_width = MIN(chart.number_width, room / 2);
    const int rest = room - chart.number_width,
              bar = chart.high > chart.low ? MAX(LEAST_BAR, (rest - 10) / 2) + 1 : 0;
    chart.name_width = MIN(chart.name_width, MAX(rest - bar, MIN(rest, 10)));
    for (int line = 0; line < lines; line++) {
        const int rank = rank_on_line(line, lines, chart.listed, cursor_rank);
        const struct area place = area_part(area_column_of(area, line / area.height, columns), 0,
                                            line % area.height * spacing + spacing - 1, width, 1);
        if (rank >= 0)
            draw_line(place, &chart, order[rank]);
        else
            draw_text(place, chart.mark_width, 0, INK_FAINT, "… %s more",
                      count_label(chart.listed - lines + 1).text);
    }
}
