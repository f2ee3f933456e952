/* What is drawn over a tilemap's picture. */
#include <stdlib.h>

#include "../terminal/lines.h"
#include "../terminal/strokes.h"
#include "opo/acquire/acquire.h"
#include "opo/base/macros.h"
#include "tilemap.h"

struct spot {
    int x, y;
};

/* The cell at the middle of a tile, which may be out of sight. */
static struct spot tile_cell(const struct tilemap *tilemap, struct tile tile)
{
    const int col = tile.col - tilemap->first.col, row = tile.row - tilemap->first.row;
    const int x = (2 * col + 1) * tilemap->tile_width - 1,
              y = (2 * row + 1) * tilemap->tile_height - 1;
    return (struct spot){x < 0 ? x / 4 - 1 : x / 4, y < 0 ? y / 4 - 1 : y / 4};
}

static struct spot tile_dot(const struct tilemap *tilemap, struct tile tile)
{
    const int col = tile.col - tilemap->first.col, row = tile.row - tilemap->first.row;
    return (struct spot){col * tilemap->tile_width + (tilemap->tile_width - 1) / 2,
                         2 * row * tilemap->tile_height + tilemap->tile_height - 1};
}

static struct place tile_centre(const struct tilemap *tilemap, struct tile tile)
{
    return (struct place){(tile.col - tilemap->first.col + 0.5) * tilemap->tile_width / 2,
                          (tile.row - tilemap->first.row + 0.5) * tilemap->tile_height / 2};
}

static bool in_sight(const struct tilemap *tilemap, struct tile tile)
{
    return grid_contains(tilemap->shown, (struct tile){tile.row - tilemap->first.row,
                                                       tile.col - tilemap->first.col});
}

/* `weight` is the line's share of a tile's width. */
static void stroke_between(const struct tilemap *tilemap, struct tile a, struct tile b,
                           uint32_t style, double weight)
{
    if (in_sight(tilemap, a) && in_sight(tilemap, b))
        stroke_add(tilemap->area,
                   (struct stroke){STROKE_LINE, tile_centre(tilemap, a), tile_centre(tilemap, b),
                                   style, .thickness = weight * tilemap->tile_width / 2,
                                   .outlined = true});
}

/* With tiles under a row high, two share a cell, and only dots can tell them apart. */
static bool tiles_share_cells(const struct tilemap *tilemap)
{
    return tilemap->tile_height < 2;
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

void tilemap_walk(const struct tilemap *tilemap, const int32_t *tiles, int count, uint32_t style)
{
    bool dotted = tiles_share_cells(tilemap);
    for (int i = 1; i < count; i++) {
        const struct tile a = grid_tile(tilemap->grid, tiles[i - 1]),
                          b = grid_tile(tilemap->grid, tiles[i]);
        dotted |= a.row != b.row && a.col != b.col;
    }
    for (int i = 1; i < count; i++) {
        const struct tile a = grid_tile(tilemap->grid, tiles[i - 1]),
                          b = grid_tile(tilemap->grid, tiles[i]);
        if (area_takes_strokes(tilemap->area)) {
            stroke_between(tilemap, a, b, style, 0.14);
        } else if (dotted) {
            const struct spot from = tile_dot(tilemap, a), to = tile_dot(tilemap, b);
            draw_dot_line(tilemap->area, from.x, from.y, to.x, to.y, style);
        } else {
            join_straight(tilemap->area, tile_cell(tilemap, a), tile_cell(tilemap, b), style);
        }
    }
}

void tilemap_mark(const struct tilemap *tilemap, struct tile tile, uint32_t style, uint32_t glyph)
{
    const struct spot at = tile_cell(tilemap, tile);
    if (!in_sight(tilemap, tile))
        return;
    if (area_takes_strokes(tilemap->area))
        stroke_add(tilemap->area, (struct stroke){STROKE_MARK, tile_centre(tilemap, tile),
                                                  tile_centre(tilemap, tile), style, glyph,
                                                  .thickness = 1.3, .outlined = true});
    else
        draw_glyph(tilemap->area, at.x, at.y, style, glyph);
}

void tilemap_marks(const struct tilemap *tilemap, const uint8_t *mask, uint32_t style,
                   uint32_t glyph)
{
    for (int i = 0; mask && i < grid_size(tilemap->grid); i++)
        if (mask[i])
            tilemap_mark(tilemap, grid_tile(tilemap->grid, i), style, glyph);
}

void tilemap_route(const struct tilemap *tilemap, const struct route *route)
{
    if (route->length == 0) {
        tilemap_marks(tilemap, route->seen, COLOUR_ROUTE | BOLD, U'◆');
        return;
    }
    tilemap_walk(tilemap, route->walk, route->length, COLOUR_ROUTE);
    tilemap_mark(tilemap, grid_tile(tilemap->grid, route->walk[0]), COLOUR_ROUTE | BOLD | REVERSE,
                 'B');
}

/* Tiles too small for a glyph each, or so large that a line leaves them in sight. */
static bool tiles_take_pixel_lines(const struct tilemap *tilemap)
{
    return tilemap->tile_height != 2;
}

/* A pixel is one cell wide and half a cell high. */
static struct spot tile_pixel(const struct tilemap *tilemap, struct tile tile)
{
    const int row = tile.row - tilemap->first.row;
    return (struct spot){tile_cell(tilemap, tile).x,
                         row * tilemap->tile_height + (tilemap->tile_height - 1) / 2};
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
static void join_path(const struct tilemap *tilemap, const uint8_t *mask, uint32_t style)
{
    static const struct tile moves[] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    const struct grid grid = tilemap->grid;
    for (int i = 0; mask && i < grid_size(grid); i++) {
        const struct tile a = grid_tile(grid, i);
        if (mask[i] && !area_takes_strokes(tilemap->area))
            set_pixel(tilemap->area, tile_pixel(tilemap, a).x, tile_pixel(tilemap, a).y, style);
        for (int m = 0; mask[i] && m < COUNT_OF(moves); m++) {
            const struct tile b = {a.row + moves[m].row, a.col + moves[m].col};
            if (!grid_contains(grid, b) || !mask[grid_index(grid, b)])
                continue;
            if (moves[m].row && moves[m].col && (mask[i + moves[m].col] || mask[i + grid.cols]))
                continue;
            if (area_takes_strokes(tilemap->area))
                stroke_between(tilemap, a, b, style, style == COLOUR_BEST ? 0.16 : 0.08);
            else
                join_pixels(tilemap->area, tile_pixel(tilemap, a), tile_pixel(tilemap, b), style);
        }
    }
}

/* The two marks stand side by side in a tile that is wide enough. */
static void mark_paths(const struct tilemap *tilemap, struct tile tile, bool chosen, bool best)
{
    const struct spot at = tile_cell(tilemap, tile);
    if (best && tilemap->tile_width >= 4 && !area_takes_strokes(tilemap->area))
        draw_glyph(tilemap->area, at.x + 1, at.y, COLOUR_BEST | BOLD, U'○');
    else if (best)
        tilemap_mark(tilemap, tile, COLOUR_BEST | BOLD, U'○');
    if (chosen)
        tilemap_mark(tilemap, tile, COLOUR_CHOSEN | BOLD, U'●');
}

/* Without colour, the marks stand in for the line. */
static void hide_marks_in_line(const struct tilemap *tilemap, const uint8_t *mask, uint16_t glyph)
{
    for (int i = 0; mask && i < grid_size(tilemap->grid); i++) {
        const struct spot at = tile_cell(tilemap, grid_tile(tilemap->grid, i));
        struct cell *cell = area_cell(tilemap->area, at.x, at.y);
        if (mask[i] && cell)
            cell->accent = glyph;
    }
}

void tilemap_paths(const struct tilemap *tilemap, const uint8_t *chosen, const uint8_t *best)
{
    if (area_takes_strokes(tilemap->area)) {
        join_path(tilemap, best, COLOUR_BEST);
        join_path(tilemap, chosen, COLOUR_CHOSEN);
    } else if (tiles_take_pixel_lines(tilemap)) {
        join_path(tilemap, best, COLOUR_BEST);
        join_path(tilemap, chosen, COLOUR_CHOSEN);
        hide_marks_in_line(tilemap, best, U'○');
        hide_marks_in_line(tilemap, chosen, U'●');
        return;
    }
    for (int i = 0; i < grid_size(tilemap->grid); i++)
        if (in_sight(tilemap, grid_tile(tilemap->grid, i)))
            mark_paths(tilemap, grid_tile(tilemap->grid, i), chosen && chosen[i], best && best[i]);
}

static void set_tile_hits(const struct tilemap *tilemap)
{
    for (int y = 0; y < tilemap->area.height; y++)
        for (int x = 0; x < tilemap->area.width; x++)
            area_set_hit(area_part(tilemap->area, x, y, 1, 1), HIT_TILE,
                         tilemap_tile_at(tilemap, 2 * x, 2 * y));
}

void tilemap_cursor(const struct tilemap *tilemap, struct tile cursor)
{
    const uint32_t style = COLOUR_BEST | BOLD;
    set_tile_hits(tilemap);
    if (!in_sight(tilemap, cursor))
        return;
    /* The cells that lie wholly within the tile. */
    const int x = (cursor.col - tilemap->first.col) * tilemap->tile_width;
    const int y = (cursor.row - tilemap->first.row) * tilemap->tile_height;
    const int left = (x + 1) / 2, right = (x + tilemap->tile_width) / 2 - 1;
    const int top = (y + 1) / 2, bottom = (y + tilemap->tile_height) / 2 - 1;
    if (right <= left) {
        tilemap_mark(tilemap, cursor, style | REVERSE, '+');
    } else if (bottom - top < 2) {
        draw_glyph(tilemap->area, left, tile_cell(tilemap, cursor).y, style, '[');
        draw_glyph(tilemap->area, right, tile_cell(tilemap, cursor).y, style, ']');
    } else {
        draw_glyph(tilemap->area, left, top, style, U'┏');
        draw_glyph(tilemap->area, right, top, style, U'┓');
        draw_glyph(tilemap->area, left, bottom, style, U'┗');
        draw_glyph(tilemap->area, right, bottom, style, U'┛');
    }
}
