/* What is drawn over a tilemap's picture. */
#include <stdlib.h>

#include "../terminal/strokes.h"
#include "opo/acquire/acquire.h"
#include "opo/base/macros.h"
#include "tilemap.h"

struct spot {
    int x, y;
};

/* The cell at the middle of a tile, which may be out of sight. */
static struct spot tile_cell(const struct tilemap *map, struct tile tile)
{
    const int col = tile.col - map->first.col, row = tile.row - map->first.row;
    const int x = (2 * col + 1) * map->tile_width - 1, y = (2 * row + 1) * map->tile_height - 1;
    return (struct spot){x < 0 ? x / 4 - 1 : x / 4, y < 0 ? y / 4 - 1 : y / 4};
}

static struct spot tile_dot(const struct tilemap *map, struct tile tile)
{
    const int col = tile.col - map->first.col, row = tile.row - map->first.row;
    return (struct spot){col * map->tile_width + (map->tile_width - 1) / 2,
                         2 * row * map->tile_height + map->tile_height - 1};
}

static struct place tile_centre(const struct tilemap *map, struct tile tile)
{
    return (struct place){(tile.col - map->first.col + 0.5) * map->tile_width / 2,
                          (tile.row - map->first.row + 0.5) * map->tile_height / 2};
}

static bool in_sight(const struct tilemap *map, struct tile tile)
{
    return grid_contains(map->shown,
                         (struct tile){tile.row - map->first.row, tile.col - map->first.col});
}

/* `weight` is the line's share of a tile's width. */
static void stroke_between(const struct tilemap *map, struct tile a, struct tile b, uint32_t style,
                           double weight)
{
    if (in_sight(map, a) && in_sight(map, b))
        stroke_add(map->area,
                   (struct stroke){STROKE_LINE, tile_centre(map, a), tile_centre(map, b), style,
                                   .thickness = weight * map->tile_width / 2, .outlined = true});
}

/* With tiles under a row high, two share a cell, and only dots can tell them apart. */
static bool tiles_share_cells(const struct tilemap *map)
{
    return map->tile_height < 2;
}

static void add_arm(struct area area, struct spot at, unsigned arm, uint32_t style)
{
    const struct cell *cell = area_cell(area, at.x, at.y);
    if (cell)
        draw_glyph(area, at.x, at.y, style,
                   line_glyph(LINE_HEAVY, arm | line_arms(LINE_HEAVY, cell->glyph)));
}

static void join_straight(struct area area, struct spot a, struct spot b, uint32_t style)
{
    for (int x = MIN(a.x, b.x); x < MAX(a.x, b.x); x++) {
        add_arm(area, (struct spot){x, a.y}, ARM_RIGHT, style);
        add_arm(area, (struct spot){x + 1, a.y}, ARM_LEFT, style);
    }
    for (int y = MIN(a.y, b.y); y < MAX(a.y, b.y); y++) {
        add_arm(area, (struct spot){a.x, y}, ARM_DOWN, style);
        add_arm(area, (struct spot){a.x, y + 1}, ARM_UP, style);
    }
}

void tilemap_walk(const struct tilemap *map, const int32_t *tiles, int count, uint32_t style)
{
    bool dotted = tiles_share_cells(map);
    for (int i = 1; i < count; i++) {
        const struct tile a = grid_tile(map->grid, tiles[i - 1]),
                          b = grid_tile(map->grid, tiles[i]);
        dotted |= a.row != b.row && a.col != b.col;
    }
    for (int i = 1; i < count; i++) {
        const struct tile a = grid_tile(map->grid, tiles[i - 1]),
                          b = grid_tile(map->grid, tiles[i]);
        if (area_takes_strokes(map->area)) {
            stroke_between(map, a, b, style, 0.14);
        } else if (dotted) {
            const struct spot from = tile_dot(map, a), to = tile_dot(map, b);
            draw_dot_line(map->area, from.x, from.y, to.x, to.y, style);
        } else {
            join_straight(map->area, tile_cell(map, a), tile_cell(map, b), style);
        }
    }
}

void tilemap_mark(const struct tilemap *map, struct tile tile, uint32_t style, uint32_t glyph)
{
    const struct spot at = tile_cell(map, tile);
    if (!in_sight(map, tile))
        return;
    if (area_takes_strokes(map->area))
        stroke_add(map->area,
                   (struct stroke){STROKE_MARK, tile_centre(map, tile), tile_centre(map, tile),
                                   style, glyph, .thickness = 1.3, .outlined = true});
    else
        draw_glyph(map->area, at.x, at.y, style, glyph);
}

void tilemap_marks(const struct tilemap *map, const uint8_t *mask, uint32_t style, uint32_t glyph)
{
    for (int i = 0; mask && i < grid_size(map->grid); i++)
        if (mask[i])
            tilemap_mark(map, grid_tile(map->grid, i), style, glyph);
}

void tilemap_route(const struct tilemap *map, const struct route *route)
{
    if (route->length == 0) {
        tilemap_marks(map, route->seen, COLOUR_ROUTE | BOLD, U'◆');
        return;
    }
    tilemap_walk(map, route->walk, route->length, COLOUR_ROUTE);
    tilemap_mark(map, grid_tile(map->grid, route->walk[0]), COLOUR_ROUTE | BOLD | REVERSE, 'B');
}

/* A pixel is one cell wide and half a cell high. */
static struct spot tile_pixel(const struct tilemap *map, struct tile tile)
{
    const int row = tile.row - map->first.row;
    return (struct spot){tile_cell(map, tile).x,
                         row * map->tile_height + (map->tile_height - 1) / 2};
}

static void set_pixel(struct area area, int x, int y, uint32_t colour)
{
    const struct cell *cell = y < 0 ? NULL : area_cell(area, x, y / 2);
    if (!cell || !(cell->flags & CELL_PICTURE))
        return;
    uint32_t halves[] = {cell->ink, cell->paper};
    halves[y % 2] = colour_against(colour, halves[y % 2]);
    draw_pixels(area, x, y / 2, halves[0], halves[1]);
}

/* Leaves out both ends, so that no pixel is set twice. */
static void join_pixels(struct area area, struct spot a, struct spot b, uint32_t colour)
{
    const int steps = MAX(abs(b.x - a.x), abs(b.y - a.y));
    for (int i = 1; i < steps; i++)
        set_pixel(area, a.x + (b.x - a.x) * i / steps, a.y + (b.y - a.y) * i / steps, colour);
}

/* Joins the neighbouring tiles of a path's mask. A corner is cut only where no tile fills it. */
static void join_path(const struct tilemap *map, const float *mask, uint32_t style)
{
    static const struct tile moves[] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    const struct grid grid = map->grid;
    for (int i = 0; mask && i < grid_size(grid); i++) {
        const struct tile a = grid_tile(grid, i);
        if (mask[i] != 0 && !area_takes_strokes(map->area))
            set_pixel(map->area, tile_pixel(map, a).x, tile_pixel(map, a).y, style);
        for (int m = 0; mask[i] != 0 && m < COUNT_OF(moves); m++) {
            const struct tile b = {a.row + moves[m].row, a.col + moves[m].col};
            if (!grid_contains(grid, b) || mask[grid_index(grid, b)] == 0)
                continue;
            if (moves[m].row && moves[m].col &&
                (mask[i + moves[m].col] != 0 || mask[i + grid.cols] != 0))
                continue;
            if (area_takes_strokes(map->area))
                stroke_between(map, a, b, style, style == COLOUR_BEST ? 0.16 : 0.08);
            else
                join_pixels(map->area, tile_pixel(map, a), tile_pixel(map, b), style);
        }
    }
}

/* The two marks stand side by side in a tile that is wide enough. */
static void mark_paths(const struct tilemap *map, struct tile tile, bool chosen, bool best)
{
    const struct spot at = tile_cell(map, tile);
    if (best && map->tile_width >= 4 && !area_takes_strokes(map->area))
        draw_glyph(map->area, at.x + 1, at.y, COLOUR_BEST | BOLD, U'○');
    else if (best)
        tilemap_mark(map, tile, COLOUR_BEST | BOLD, U'○');
    if (chosen)
        tilemap_mark(map, tile, COLOUR_CHOSEN | BOLD, U'●');
}

/* Without colour, the marks stand in for the line. */
static void hide_marks_in_line(const struct tilemap *map, const float *mask, uint16_t glyph)
{
    for (int i = 0; mask && i < grid_size(map->grid); i++) {
        const struct spot at = tile_cell(map, grid_tile(map->grid, i));
        struct cell *cell = area_cell(map->area, at.x, at.y);
        if (mask[i] != 0 && cell)
            cell->accent = glyph;
    }
}

void tilemap_decisions(const struct tilemap *map, const float *chosen, const float *best,
                       bool walked)
{
    /* Lines suit tiles too small for a glyph each, or so large that a line leaves them in sight. */
    const bool exact = area_takes_strokes(map->area);
    const bool lines = walked && (exact || map->tile_height != 2);
    if (lines) {
        join_path(map, best, COLOUR_BEST);
        join_path(map, chosen, COLOUR_CHOSEN);
    }
    if (lines && !exact) {
        hide_marks_in_line(map, best, U'○');
        hide_marks_in_line(map, chosen, U'●');
        return;
    }
    for (int i = 0; (chosen || best) && i < grid_size(map->grid); i++)
        if (in_sight(map, grid_tile(map->grid, i)))
            mark_paths(map, grid_tile(map->grid, i), chosen && chosen[i] != 0,
                       best && best[i] != 0);
}

static void set_tile_hits(const struct tilemap *map)
{
    for (int y = 0; y < map->area.height; y++)
        for (int x = 0; x < map->area.width; x++)
            area_set_hit(area_part(map->area, x, y, 1, 1), HIT_SENSOR,
                         tilemap_tile_at(map, 2 * x, 2 * y));
}

void tilemap_cursor(const struct tilemap *map, struct tile cursor)
{
    const uint32_t style = COLOUR_BEST | BOLD;
    set_tile_hits(map);
    if (!in_sight(map, cursor))
        return;
    /* The cells that lie wholly within the tile. */
    const int x = (cursor.col - map->first.col) * map->tile_width;
    const int y = (cursor.row - map->first.row) * map->tile_height;
    const int left = (x + 1) / 2, right = (x + map->tile_width) / 2 - 1;
    const int top = (y + 1) / 2, bottom = (y + map->tile_height) / 2 - 1;
    if (right <= left) {
        tilemap_mark(map, cursor, style | REVERSE, '+');
    } else if (bottom - top < 2) {
        draw_glyph(map->area, left, tile_cell(map, cursor).y, style, '[');
        draw_glyph(map->area, right, tile_cell(map, cursor).y, style, ']');
    } else {
        draw_glyph(map->area, left, top, style, U'┏');
        draw_glyph(map->area, right, top, style, U'┓');
        draw_glyph(map->area, left, bottom, style, U'┗');
        draw_glyph(map->area, right, bottom, style, U'┛');
    }
}
