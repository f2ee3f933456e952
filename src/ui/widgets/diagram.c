#include "diagram.h"

#include <math.h>

#include "opo/base/macros.h"

double diagram_value(const struct diagram *diagram, int item)
{
    return diagram->values ? diagram->values[item] : diagram->floats ? diagram->floats[item] : NAN;
}

static bool has_values(const struct diagram *diagram)
{
    return diagram->values || diagram->floats;
}

static void fit_scale(struct diagram *diagram, int count)
{
    if (diagram->values && diagram->scale.low == diagram->scale.high)
        diagram->scale = scale_fit(diagram->scale.ramp, diagram->values, count);
    else if (diagram->floats && diagram->scale.low == diagram->scale.high)
        diagram->scale = scale_fit_floats(diagram->scale.ramp, diagram->floats, count);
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

void diagram_draw(const struct panel *panel, const struct items *items, struct diagram diagram)
{
    if (area_empty(panel->inside))
        return;
    fit_scale(&diagram, items->drawing.count);
    const struct tilemap map = panel_tilemap(panel, items->drawing.grid, cursor_tile(items));
    draw_grid(&map, items, &diagram);
    tilemap_cursor(&map, cursor_tile(items));
    if (has_values(&diagram) && !diagram.signs)
        draw_scale(panel->foot, diagram.scale);
}

void diagram_thumbnail(struct area area, const struct items *items, struct diagram diagram,
                       uint32_t style, const char *label)
{
    const struct area below = area_part(area, 1, 1, area.width - 2, area.height - 1);
    const struct tilemap map = tilemap_place(below, items->drawing.grid, cursor_tile(items));
    fit_scale(&diagram, items->drawing.count);
    diagram.route = map.tile_height > 1 ? diagram.route : NULL;
    draw_grid(&map, items, &diagram);
    draw_text_centred(area, map.area.y - area.y - 1, style, "%s", label);
}

struct grid thumbnail_size(const struct items *items)
{
    return (struct grid){(items->drawing.grid.rows + 1) / 2 + 1, items->drawing.grid.cols + 2};
}

int diagram_height(const struct items *items, int width, int limit)
{
    return panel_tilemap_height(items->drawing.grid, width, MAX(limit, 0));
}

struct label item_label(const struct items *items, int item)
{
    const struct tile tile = grid_tile(items->drawing.grid, item);
    struct label label;
    snprintf(label.text, sizeof label.text, "%d,%d", tile.row, tile.col);
    return label;
}
