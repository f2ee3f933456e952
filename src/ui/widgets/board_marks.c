/* What is drawn over a board's picture. */
#include <stdlib.h>

#include "../terminal/lines.h"
#include "../terminal/strokes.h"
#include "board.h"
#include "opo/acquire/acquire.h"
#include "opo/base/macros.h"

struct spot {
    int x, y;
};

/* The cell at the middle of a tile, which may be out of sight. */
static struct spot tile_cell(const struct board *board, struct tile tile)
{
    const int col = tile.col - board->first.col, row = tile.row - board->first.row;
    const int x = (2 * col + 1) * board->tile_width - 1, y = (2 * row + 1) * board->tile_height - 1;
    return (struct spot){x < 0 ? x / 4 - 1 : x / 4, y < 0 ? y / 4 - 1 : y / 4};
}

static struct spot tile_dot(const struct board *board, struct tile tile)
{
    const int col = tile.col - board->first.col, row = tile.row - board->first.row;
    return (struct spot){col * board->tile_width + (board->tile_width - 1) / 2,
                         2 * row * board->tile_height + board->tile_height - 1};
}

static struct place tile_centre(const struct board *board, struct tile tile)
{
    return (struct place){(tile.col - board->first.col + 0.5) * board->tile_width / 2,
                          (tile.row - board->first.row + 0.5) * board->tile_height / 2};
}

static bool in_sight(const struct board *board, struct tile tile)
{
    return grid_contains(board->shown,
                         (struct tile){tile.row - board->first.row, tile.col - board->first.col});
}

/* `weight` is the line's share of a tile's width. */
static void stroke_between(const struct board *board, struct tile a, struct tile b, uint32_t style,
                           double weight)
{
    if (in_sight(board, a) && in_sight(board, b))
        stroke_add(board->area,
                   (struct stroke){STROKE_LINE, tile_centre(board, a), tile_centre(board, b), style,
                                   .thickness = weight * board->tile_width / 2, .outlined = true});
}

/* With tiles under a row high, two share a cell, and only dots can tell them apart. */
static bool tiles_share_cells(const struct board *board)
{
    return board->tile_height < 2;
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

void board_walk(const struct board *board, const int32_t *tiles, int count, uint32_t style)
{
    bool dotted = tiles_share_cells(board);
    for (int i = 1; i < count; i++) {
        const struct tile a = grid_tile(board->grid, tiles[i - 1]),
                          b = grid_tile(board->grid, tiles[i]);
        dotted |= a.row != b.row && a.col != b.col;
    }
    for (int i = 1; i < count; i++) {
        const struct tile a = grid_tile(board->grid, tiles[i - 1]),
                          b = grid_tile(board->grid, tiles[i]);
        if (area_takes_strokes(board->area)) {
            stroke_between(board, a, b, style, 0.14);
        } else if (dotted) {
            const struct spot from = tile_dot(board, a), to = tile_dot(board, b);
            draw_dot_line(board->area, from.x, from.y, to.x, to.y, style);
        } else {
            join_straight(board->area, tile_cell(board, a), tile_cell(board, b), style);
        }
    }
}

void board_mark(const struct board *board, struct tile tile, uint32_t style, uint32_t glyph)
{
    const struct spot at = tile_cell(board, tile);
    if (!in_sight(board, tile))
        return;
    if (area_takes_strokes(board->area))
        stroke_add(board->area,
                   (struct stroke){STROKE_MARK, tile_centre(board, tile), tile_centre(board, tile),
                                   style, glyph, .thickness = 1.3, .outlined = true});
    else
        draw_glyph(board->area, at.x, at.y, style, glyph);
}

void board_marks(const struct board *board, const uint8_t *mask, uint32_t style, uint32_t glyph)
{
    for (int i = 0; mask && i < grid_size(board->grid); i++)
        if (mask[i])
            board_mark(board, grid_tile(board->grid, i), style, glyph);
}

void board_route(const struct board *board, const struct route *route)
{
    if (route->length == 0) {
        board_marks(board, route->seen, COLOUR_ROUTE | BOLD, U'◆');
        return;
    }
    board_walk(board, route->walk, route->length, COLOUR_ROUTE);
    board_mark(board, grid_tile(board->grid, route->walk[0]), COLOUR_ROUTE | BOLD | REVERSE, 'B');
}

/* Tiles too small for a glyph each, or so large that a line leaves them in sight. */
static bool tiles_take_pixel_lines(const struct board *board)
{
    return board->tile_height != 2;
}

/* A pixel is one cell wide and half a cell high. */
static struct spot tile_pixel(const struct board *board, struct tile tile)
{
    const int row = tile.row - board->first.row;
    return (struct spot){tile_cell(board, tile).x,
                         row * board->tile_height + (board->tile_height - 1) / 2};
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
static void join_path(const struct board *board, const uint8_t *mask, uint32_t style)
{
    static const struct tile moves[] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    const struct grid grid = board->grid;
    for (int i = 0; mask && i < grid_size(grid); i++) {
        const struct tile a = grid_tile(grid, i);
        if (mask[i] && !area_takes_strokes(board->area))
            set_pixel(board->area, tile_pixel(board, a).x, tile_pixel(board, a).y, style);
        for (int m = 0; mask[i] && m < COUNT_OF(moves); m++) {
            const struct tile b = {a.row + moves[m].row, a.col + moves[m].col};
            if (!grid_contains(grid, b) || !mask[grid_index(grid, b)])
                continue;
            if (moves[m].row && moves[m].col && (mask[i + moves[m].col] || mask[i + grid.cols]))
                continue;
            if (area_takes_strokes(board->area))
                stroke_between(board, a, b, style, style == COLOUR_BEST ? 0.16 : 0.08);
            else
                join_pixels(board->area, tile_pixel(board, a), tile_pixel(board, b), style);
        }
    }
}

/* The two marks stand side by side in a tile that is wide enough. */
static void mark_paths(const struct board *board, struct tile tile, bool chosen, bool best)
{
    const struct spot at = tile_cell(board, tile);
    if (best && board->tile_width >= 4 && !area_takes_strokes(board->area))
        draw_glyph(board->area, at.x + 1, at.y, COLOUR_BEST | BOLD, U'○');
    else if (best)
        board_mark(board, tile, COLOUR_BEST | BOLD, U'○');
    if (chosen)
        board_mark(board, tile, COLOUR_CHOSEN | BOLD, U'●');
}

/* Without colour, the marks stand in for the line. */
static void hide_marks_in_line(const struct board *board, const uint8_t *mask, uint16_t glyph)
{
    for (int i = 0; mask && i < grid_size(board->grid); i++) {
        const struct spot at = tile_cell(board, grid_tile(board->grid, i));
        struct cell *cell = area_cell(board->area, at.x, at.y);
        if (mask[i] && cell)
            cell->accent = glyph;
    }
}

void board_paths(const struct board *board, const uint8_t *chosen, const uint8_t *best)
{
    if (area_takes_strokes(board->area)) {
        join_path(board, best, COLOUR_BEST);
        join_path(board, chosen, COLOUR_CHOSEN);
    } else if (tiles_take_pixel_lines(board)) {
        join_path(board, best, COLOUR_BEST);
        join_path(board, chosen, COLOUR_CHOSEN);
        hide_marks_in_line(board, best, U'○');
        hide_marks_in_line(board, chosen, U'●');
        return;
    }
    for (int i = 0; i < grid_size(board->grid); i++)
        if (in_sight(board, grid_tile(board->grid, i)))
            mark_paths(board, grid_tile(board->grid, i), chosen && chosen[i], best && best[i]);
}

static void set_tile_hits(const struct board *board)
{
    for (int y = 0; y < board->area.height; y++)
        for (int x = 0; x < board->area.width; x++)
            area_set_hit(area_part(board->area, x, y, 1, 1), HIT_TILE,
                         board_tile_at(board, 2 * x, 2 * y));
}

void board_cursor(const struct board *board, struct tile cursor)
{
    const uint32_t style = COLOUR_BEST | BOLD;
    set_tile_hits(board);
    if (!in_sight(board, cursor))
        return;
    /* The cells that lie wholly within the tile. */
    const int x = (cursor.col - board->first.col) * board->tile_width;
    const int y = (cursor.row - board->first.row) * board->tile_height;
    const int left = (x + 1) / 2, right = (x + board->tile_width) / 2 - 1;
    const int top = (y + 1) / 2, bottom = (y + board->tile_height) / 2 - 1;
    if (right <= left) {
        board_mark(board, cursor, style | REVERSE, '+');
    } else if (bottom - top < 2) {
        draw_glyph(board->area, left, tile_cell(board, cursor).y, style, '[');
        draw_glyph(board->area, right, tile_cell(board, cursor).y, style, ']');
    } else {
        draw_glyph(board->area, left, top, style, U'┏');
        draw_glyph(board->area, right, top, style, U'┓');
        draw_glyph(board->area, left, bottom, style, U'┗');
        draw_glyph(board->area, right, bottom, style, U'┛');
    }
}
