#include "kinds.h"
#include "opo/base/macros.h"

/* Names say more than an invented layout does, unless the graph itself is the point. */
static bool on_plane(const struct items *items, const struct diagram *diagram)
{
    const bool all_readings = diagram->readings && !diagram->seen && items->hit == HIT_SENSOR;
    return items->placement->segments && !items->bars && !all_readings &&
           (!items->placement->invented || !has_values(diagram) || diagram->chosen ||
            diagram->best);
}

static void fit_scale(struct diagram *diagram, const struct items *items)
{
    const int count = items->drawing.count;
    if (diagram->values && diagram->scale.low == diagram->scale.high)
        diagram->scale = scale_fit(diagram->scale.ramp, diagram->values, count);
    else if (diagram->floats && diagram->scale.low == diagram->scale.high)
        diagram->scale = scale_fit_floats(diagram->scale.ramp, diagram->floats, count);
    if (items->placement && on_plane(items, diagram) && diagram->scale.ramp != RAMP_DIVERGING)
        diagram->scale.ramp |= RAMP_BRIGHT;
}

static uint32_t tile_colour_of(const void *context, struct half_cell at)
{
    const struct diagram *diagram = context;
    if (!has_values(diagram))
        return diagram->seen && diagram->seen[at.tile] ? COLOUR_SEEN
                                                       : tilemap_fog(at.map->grid, at.tile);
    const uint32_t colour = scale_colour(diagram->scale, diagram_value(diagram, at.tile));
    return diagram->route ? colour_mix(colour, 0, 0.35) : colour;
}

static void draw_grid(const struct tilemap *map, const struct items *items,
                      const struct diagram *diagram)
{
    const int count = items->drawing.count;
    if (diagram->readings)
        tilemap_photos(map, items->photos, items->tile_size, diagram->seen);
    else
        tilemap_paint(map, tile_colour_of, diagram);
    tilemap_marks(map, diagram->closed, COLOUR_CLOSED, U'×');
    if (diagram->route)
        tilemap_route(map, diagram->route);
    tilemap_decisions(map, diagram->chosen, diagram->best, items->walked);
    for (int i = 0; diagram->signs && i < count; i++) {
        const double value = diagram_value(diagram, i);
        if (!isnan(value))
            tilemap_mark(map, grid_tile(map->grid, i), COLOUR_BEST | BOLD,
                         U"+·−"[(value >= 0) + (value > 0)]);
    }
    for (int k = 0; k < diagram->numbered_count; k++)
        tilemap_mark(map, grid_tile(map->grid, diagram->numbered[k]), COLOUR_BEST | BOLD,
                     (uint32_t)('1' + k));
}

static struct tile cursor_tile(const struct items *items)
{
    return items->cursor < 0 ? (struct tile){-1, -1}
                             : grid_tile(items->drawing.grid, items->cursor);
}

/* By value; or else what is bought first, or where the two decisions differ. asinh() keeps each
 * tier's keys apart from the next's. */
static double importance(const struct items *items, const struct diagram *diagram, int item)
{
    enum { TIER = 2000 };
    const double value = diagram_value(diagram, item);
    if (has_values(diagram))
        return asinh(diagram->scale.ramp == RAMP_DIVERGING && !diagram->numbered ? fabs(value)
                                                                                 : value) -
               TIER * is_free(items, item);
    if (items->hit == HIT_SENSOR)
        return is_bought(diagram, item) ? 2 - is_free(items, item) : 0;
    const float chosen = amount_of(diagram->chosen, item), best = amount_of(diagram->best, item);
    const int tier = fabsf(chosen - best) > 1e-5F * fabsf(best) ? 2 : chosen != 0;
    return TIER * tier + asinh(fabs((double)items->readings[item]));
}

static void draw_table_items(struct area area, const struct items *items,
                             const struct diagram *diagram)
{
    const int count = items->drawing.count;
    SCOPED(arena_done) struct arena arena = {0};
    double *keys = ARENA_ARRAY(&arena, double, count);
    int *order = ARENA_ARRAY(&arena, int, count);
    if (arena.failed)
        return;
    for (int i = 0; i < count; i++)
        keys[i] = importance(items, diagram, i);
    rank_values(keys, count, order);
    (on_plane(items, diagram) ? draw_plane : draw_bars)(area, items, diagram, order);
}

void diagram_draw(const struct panel *panel, const struct items *items, struct diagram diagram)
{
    if (area_empty(panel->inside))
        return;
    fit_scale(&diagram, items);
    if (items->placement) {
        draw_table_items(panel->inside, items, &diagram);
    } else {
        const struct tilemap map = panel_tilemap(panel, items->drawing.grid, cursor_tile(items));
        draw_grid(&map, items, &diagram);
        tilemap_cursor(&map, cursor_tile(items));
    }
    if (has_values(&diagram) && !diagram.signs && (!items->placement || on_plane(items, &diagram)))
        draw_scale(panel->foot, diagram.scale);
}

void diagram_thumbnail(struct area area, const struct items *items, struct diagram diagram,
                       uint32_t style, const char *label)
{
    const struct area below = area_part(area, 1, 1, area.width - 2, area.height - 1);
    fit_scale(&diagram, items);
    if (items->placement) {
        struct items uncursored = *items;
        uncursored.cursor = -1;
        draw_table_items(below, &uncursored, &diagram);
        draw_text(area, 1, 0, style, "%s", label);
        return;
    }
    const struct tilemap map = tilemap_place(below, items->drawing.grid, cursor_tile(items));
    diagram.route = map.tile_height > 1 ? diagram.route : NULL;
    draw_grid(&map, items, &diagram);
    draw_text_centred(area, map.area.y - area.y - 1, style, "%s", label);
}

struct grid thumbnail_size(const struct items *items)
{
    if (items->placement)
        return (struct grid){7, 22};
    return (struct grid){(items->drawing.grid.rows + 1) / 2 + 1, items->drawing.grid.cols + 2};
}

int diagram_height(const struct items *items, int width, int limit)
{
    if (items->placement)
        return CLAMP(width / 2, MIN(12, limit), limit);
    return panel_tilemap_height(items->drawing.grid, width, MAX(limit, 0));
}
