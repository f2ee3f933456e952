/* Items on their coordinates: points, and the arcs of a graph. What matters is drawn in pixels, two
 * to a cell, and the rest in braille dots. */
#include "kinds.h"
#include "opo/base/macros.h"

enum {
    COLOUR_NETWORK = 0x6c6c6c,
    COLOUR_POINT = 0x444444,
    COLOUR_BOUGHT = 0x5fffd7,
    COLOUR_BOUGHT_ARC = 0x00d7af
};

struct plane {
    struct area area;
    const struct items *items;
    struct place scale, origin; /* from coordinates to cells */
    bool roomy; /* arcs are long enough for pixels, or points few enough for discs */
};

static struct place cell_place(const struct plane *plane, struct place place)
{
    const struct placement *placement = plane->items->placement;
    return (struct place){plane->origin.x + (place.x - placement->low.x) * plane->scale.x,
                          plane->origin.y + (placement->high.y - place.y) * plane->scale.y};
}

static struct place between(struct place from, struct place to, double share)
{
    return (struct place){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

static bool is_placed(struct segment segment)
{
    return isfinite(segment.from.x + segment.from.y + segment.to.x + segment.to.y);
}

static bool is_point(struct segment segment)
{
    return segment.from.x == segment.to.x && segment.from.y == segment.to.y;
}

static struct plane fit_plane(struct area area, const struct items *items)
{
    const struct placement *placement = items->placement;
    const double stretch = placement->invented ? 3 : 1.5; /* at most, to fill the area */
    const struct place size = {placement->high.x - placement->low.x,
                               placement->high.y - placement->low.y};
    const struct place room = {MAX(area.width - 3, 0),
                               MAX(area.height - (area.height > 12 ? 2 : 1), 0)};
    /* A cell is twice as high as wide. */
    const double across = size.x > 0 ? room.x / size.x : INFINITY,
                 down = size.y > 0 ? 2 * room.y / size.y : INFINITY;
    struct plane plane = {
        area, items, .scale = {fmin(across, stretch * down), fmin(down, stretch * across) / 2}};
    if (!isfinite(plane.scale.x + plane.scale.y))
        plane.scale = (struct place){0, 0};
    plane.origin = (struct place){(area.width - size.x * plane.scale.x) / 2,
                                  (area.height - size.y * plane.scale.y) / 2};
    double pixels = 0;
    for (const struct segment *arc = placement->arcs; arc < placement->arcs + placement->arc_count;
         arc++)
        if (is_placed(*arc))
            pixels += hypot((arc->to.x - arc->from.x) * plane.scale.x,
                            2 * (arc->to.y - arc->from.y) * plane.scale.y);
    plane.roomy = placement->graph ? pixels >= 3.5 * placement->arc_count
                                   : 12 * items->drawing.count <= area.width * area.height;
    return plane;
}

/* Without colour, `glyph` stands in for the pixel, unless it is 0. */
static void put_pixel(struct area area, int x, int y, uint32_t colour, uint16_t glyph)
{
    struct cell *cell = area_cell(area, x, y / 2);
    if (!cell)
        return;
    const bool picture = cell->flags & CELL_PICTURE;
    uint32_t halves[] = {picture ? cell->ink : COLOUR_BACKDROP,
                         picture ? cell->paper : COLOUR_BACKDROP};
    halves[y % 2] = colour;
    draw_pixels(area, x, y / 2, halves[0], halves[1]);
    cell->accent = glyph;
}

/* `from` and `to` are in cells. A figure's line is `weight` cells wide; a terminal has two weights.
 */
static void draw_line(const struct plane *plane, struct place from, struct place to,
                      uint32_t colour, double weight, uint16_t glyph)
{
    if (area_takes_strokes(plane->area)) {
        stroke_line(plane->area, from, to, colour, weight);
    } else if (weight < 0.3) {
        draw_dot_line(plane->area, (int)(2 * from.x), (int)(4 * from.y), (int)(2 * to.x),
                      (int)(4 * to.y), colour);
    } else {
        const struct place first = {floor(from.x) + 0.5, floor(2 * from.y) + 0.5};
        const struct place last = {floor(to.x) + 0.5, floor(2 * to.y) + 0.5};
        const int steps = (int)fmax(fabs(last.x - first.x), fabs(last.y - first.y));
        for (int i = 0, before = (int)first.y; i <= steps; i++) {
            const struct place at = between(first, last, steps ? (double)i / steps : 0);
            put_pixel(plane->area, (int)at.x, before, colour, glyph); /* so that no step is a gap */
            before = (int)at.y;
            put_pixel(plane->area, (int)at.x, before, colour, glyph);
        }
    }
}

static void draw_mark(const struct plane *plane, struct place at, uint32_t style, uint32_t glyph)
{
    if (area_takes_strokes(plane->area)) {
        stroke_add(plane->area, (struct stroke){STROKE_MARK, at, at, style, glyph, .thickness = 1.3,
                                                .outlined = true});
    } else {
        draw_pixels(plane->area, (int)at.x, (int)at.y, COLOUR_BACKDROP, COLOUR_BACKDROP);
        draw_glyph(plane->area, (int)at.x, (int)at.y, style, glyph);
    }
}

/* Where two arcs share a road, its own half is the one by which it leaves. */
static struct segment in_cells(const struct plane *plane, int item, bool own_half)
{
    const struct segment segment = plane->items->placement->segments[item];
    const struct place from = cell_place(plane, segment.from), to = cell_place(plane, segment.to);
    return (struct segment){from, own_half && segment.two_way ? between(from, to, 0.5) : to,
                            segment.two_way};
}

static struct place anchor_of(const struct plane *plane, int item)
{
    const struct segment segment = in_cells(plane, item, false);
    return between(segment.from, segment.to, segment.two_way ? 0.35 : 0.5);
}

static void draw_point(const struct plane *plane, struct place at, uint32_t colour)
{
    if (plane->roomy && !area_takes_strokes(plane->area))
        draw_mark(plane, at, colour, U'●');
    else
        draw_line(plane, at, at, colour, plane->roomy ? 1.3 : 0.7, 0);
}

/* Whether an arc is drawn thick: it is bought, or with no purchase to show, its value is large. */
static bool stands_out(const struct plane *plane, const struct diagram *diagram, int item)
{
    if (diagram->route || !has_values(diagram))
        return is_bought(diagram, item);
    const struct scale scale = diagram->scale;
    const double share = (diagram_value(diagram, item) - scale.low) / (scale.high - scale.low);
    return plane->roomy && !diagram->chosen && !diagram->best &&
           (scale.ramp == RAMP_DIVERGING ? fabs(share - 0.5) > 0.2 : share > 0.6);
}

static void draw_item(const struct plane *plane, const struct diagram *diagram, int item,
                      bool own_half)
{
    const struct segment segment = in_cells(plane, item, own_half);
    const double value = diagram_value(diagram, item);
    const uint32_t colour = scale_colour(diagram->scale, value);
    if (is_point(segment))
        draw_point(plane, segment.from,
                   !isnan(value)  ? colour
                   : plane->roomy ? COLOUR_NETWORK
                                  : COLOUR_POINT);
    else if (stands_out(plane, diagram, item))
        draw_line(plane, segment.from, segment.to, isnan(value) ? COLOUR_BOUGHT_ARC : colour, 0.6,
                  isnan(value) ? U'◆' : 0);
    else if (!isnan(value))
        draw_line(plane, segment.from, segment.to, colour, 0.25, 0);
}

static void draw_taken(const struct plane *plane, const float *decision, const float *other,
                       bool best)
{
    for (int i = 0; decision && i < plane->items->drawing.count; i++) {
        const struct segment segment = in_cells(plane, i, false);
        if (amount_of(decision, i) == 0 || !is_placed(segment))
            continue;
        if (!is_point(segment))
            draw_line(plane, segment.from, segment.to, best ? COLOUR_BEST : COLOUR_CHOSEN,
                      best ? 0.7 : 0.4, best ? U'○' : U'●');
        else /* side by side where both take it, as on a map */
            draw_mark(
                plane,
                (struct place){segment.from.x + (best && amount_of(other, i) != 0), segment.from.y},
                (best ? COLOUR_BEST : COLOUR_CHOSEN) | BOLD, best ? U'○' : U'●');
    }
}

/* Whether a label here would cover nothing but the faint parts. */
static bool is_clear(struct area area, int x, int y, int width)
{
    for (int k = -1; k <= width; k++) {
        const struct cell *cell = area_cell(area, x + k, y);
        if (!cell ? k >= 0 && k < width
            : cell->flags & CELL_PICTURE
                ? k >= 0 && k < width && (cell->ink != cell->paper || cell->ink != COLOUR_BACKDROP)
                : !glyph_is_braille(cell->glyph))
            return false;
    }
    return true;
}

static void draw_label(const struct plane *plane, int item, uint32_t style)
{
    const struct item_name name = item_name(plane->items, item, plane->area.width / 2);
    const struct place at = anchor_of(plane, item);
    const int x = (int)at.x, y = (int)at.y, width = drawn_width(name.text);
    const int tries[][2] = {
        {x + 2, y}, {x - width - 1, y}, {x - width / 2, y - 1}, {x - width / 2, y + 1},
        {x, y - 1}, {x, y + 1},         {x - width + 1, y - 1}, {x - width + 1, y + 1}};
    for (int k = 0; k < COUNT_OF(tries); k++) {
        if (is_clear(plane->area, tries[k][0], tries[k][1], width)) {
            draw_text(plane->area, tries[k][0], tries[k][1], style, "%s", name.text);
            return;
        }
    }
}

static void draw_marks(const struct plane *plane, const struct diagram *diagram, int item, int rank)
{
    const struct segment segment = in_cells(plane, item, false);
    const double value = diagram_value(diagram, item);
    if (diagram->signs && !isnan(value))
        draw_mark(plane, anchor_of(plane, item), COLOUR_BEST | BOLD,
                  U"+·−"[(value >= 0) + (value > 0)]);
    else if (rank < diagram->numbered_count && value > 0)
        draw_mark(plane, anchor_of(plane, item), COLOUR_BEST | BOLD, (uint32_t)('1' + rank));
    else if (is_bought(diagram, item) && is_point(segment))
        draw_mark(plane, segment.from,
                  (isnan(value) ? COLOUR_BOUGHT : scale_colour(diagram->scale, value)) | BOLD,
                  U'◆');
}

static void draw_cursor(const struct plane *plane, int cursor)
{
    const struct place at = anchor_of(plane, cursor);
    const int x = (int)at.x, y = (int)at.y;
    if (plane->items->placement->graph) {
        draw_mark(plane, at, COLOUR_BEST | BOLD | REVERSE, '+');
    } else {
        draw_mark(plane, (struct place){x - 1, y}, COLOUR_BEST | BOLD, '[');
        draw_mark(plane, (struct place){x + 1, y}, COLOUR_BEST | BOLD, ']');
    }
    area_set_hit(area_part(plane->area, x, y, 1, 1), plane->items->hit, cursor);
}

void draw_plane(struct area area, const struct items *items, const struct diagram *diagram,
                const int *order)
{
    const struct placement *placement = items->placement;
    const struct plane plane = fit_plane(area, items);
    const int count = items->drawing.count;
    for (int i = 0; i < area.width * area.height; i++)
        draw_pixels(area, i % area.width, i / area.width, COLOUR_BACKDROP, COLOUR_BACKDROP);
    for (const struct segment *arc = placement->arcs; arc < placement->arcs + placement->arc_count;
         arc++)
        if (is_placed(*arc))
            draw_line(&plane, cell_place(&plane, arc->from), cell_place(&plane, arc->to),
                      COLOUR_NETWORK, 0.15, 0);
    /* The most important go on last; and thin arcs, which may share a road, twice. */
    for (int pass = 0; pass < 3; pass++) {
        for (int rank = count - 1; rank >= 0; rank--) {
            const int item = order[rank];
            if (!is_placed(placement->segments[item]) ||
                stands_out(&plane, diagram, item) != (pass == 2))
                continue;
            draw_item(&plane, diagram, item, pass == 1);
            const struct place at = anchor_of(&plane, item);
            area_set_hit(area_part(area, (int)at.x, (int)at.y, 1, 1), items->hit, item);
        }
    }
    draw_taken(&plane, diagram->best, diagram->chosen, true);
    draw_taken(&plane, diagram->chosen, diagram->best, false);
    for (int rank = count - 1; rank >= 0; rank--)
        if (is_placed(placement->segments[order[rank]]))
            draw_marks(&plane, diagram, order[rank], rank);
    if (items->cursor >= 0 && is_placed(placement->segments[items->cursor]))
        draw_cursor(&plane, items->cursor);
    if (placement->graph &&
        isfinite(placement->start.x + placement->start.y + placement->goal.x + placement->goal.y)) {
        draw_mark(&plane, cell_place(&plane, placement->start), COLOUR_ROUTE | BOLD | REVERSE, 'S');
        draw_mark(&plane, cell_place(&plane, placement->goal), COLOUR_ROUTE | BOLD | REVERSE, 'G');
    }
    /* Names may cover a tenth of the picture. */
    int room = area.width * area.height / 10;
    for (int rank = 0; rank < count && room > 0; rank++) {
        const int item = order[rank];
        const bool few = !placement->graph && count <= area.height;
        if (!is_placed(placement->segments[item]) ||
            !(few || (diagram->readings && is_bought(diagram, item))))
            continue;
        room -= drawn_width(item_name(items, item, area.width / 2).text);
        draw_label(&plane, item, is_bought(diagram, item) ? COLOUR_BOUGHT : INK_PLAIN);
    }
}
