#include <stdlib.h>

#include "opo/base/macros.h"
#include "strokes.h"

static const struct cell blank = {.glyph = ' ', .ink = INK_PLAIN, .paper = INK_PLAIN};

bool canvas_reset(struct canvas *canvas, int width, int height, struct error *err)
{
    const size_t count = (size_t)width * (size_t)height;
    struct cell *cells = realloc(canvas->cells, MAX(count, 1) * sizeof *cells);
    if (!cells)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        cells[i] = blank;
    *canvas = (struct canvas){width, height, cells, canvas->strokes};
    return true;
}

void canvas_done(struct canvas *canvas)
{
    free(canvas->cells);
    if (canvas->strokes)
        free(canvas->strokes->all);
    free(canvas->strokes);
    *canvas = (struct canvas){0};
}

struct area canvas_area(struct canvas *canvas)
{
    return (struct area){canvas, 0, 0, canvas->width, canvas->height};
}

struct area area_part(struct area area, int x, int y, int width, int height)
{
    const int left = CLAMP(x, 0, area.width), right = CLAMP(x + width, left, area.width);
    const int top = CLAMP(y, 0, area.height), bottom = CLAMP(y + height, top, area.height);
    return (struct area){area.canvas, area.x + left, area.y + top, right - left, bottom - top};
}

struct area area_inset(struct area area, int columns, int rows)
{
    return area_part(area, columns, rows, area.width - 2 * columns, area.height - 2 * rows);
}

struct area area_centre(struct area area, int width, int height)
{
    return area_part(area, (area.width - width) / 2, (area.height - height) / 2, width, height);
}

struct area area_row(struct area area, int y)
{
    return area_part(area, 0, y, area.width, 1);
}

struct area area_cut_top(struct area *area, int rows)
{
    const struct area strip = area_part(*area, 0, 0, area->width, rows);
    *area = area_part(*area, 0, strip.height, area->width, area->height);
    return strip;
}

struct area area_cut_bottom(struct area *area, int rows)
{
    const struct area strip = area_part(*area, 0, area->height - rows, area->width, rows);
    area->height -= strip.height;
    return strip;
}

struct area area_cut_left(struct area *area, int columns)
{
    const struct area strip = area_part(*area, 0, 0, columns, area->height);
    *area = area_part(*area, strip.width, 0, area->width, area->height);
    return strip;
}

struct area area_cut_right(struct area *area, int columns)
{
    const struct area strip = area_part(*area, area->width - columns, 0, columns, area->height);
    area->width -= strip.width;
    return strip;
}

struct area area_column_of(struct area area, int index, int count)
{
    const int left = area.width * index / count;
    return area_part(area, left, 0, area.width * (index + 1) / count - left, area.height);
}

struct area area_row_of(struct area area, int index, int count)
{
    const int top = area.height * index / count;
    return area_part(area, 0, top, area.width, area.height * (index + 1) / count - top);
}

static struct cell *cell_inside(struct area area, int x, int y)
{
    return &area.canvas->cells[(area.y + y) * area.canvas->width + area.x + x];
}

struct cell *area_cell(struct area area, int x, int y)
{
    return x >= 0 && x < area.width && y >= 0 && y < area.height ? cell_inside(area, x, y) : NULL;
}

/* The cell, about to be written: a wide character that loses one half loses both. */
static struct cell *claim_cell(struct area area, int x, int y)
{
    struct cell *cell = area_cell(area, x, y);
    if (!cell)
        return NULL;
    if (cell->glyph == 0 && area.x + x > 0)
        cell[-1].glyph = ' ';
    if (area.x + x + 1 < area.canvas->width && cell[1].glyph == 0)
        cell[1].glyph = ' ';
    cell->accent = 0;
    return cell;
}

void area_clear(struct area area)
{
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            *claim_cell(area, x, y) = blank;
}

void area_add_flags(struct area area, unsigned flags)
{
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            cell_inside(area, x, y)->flags |= flags;
}

void area_set_hit(struct area area, enum hit_kind kind, int value)
{
    for (int y = 0; y < area.height; y++) {
        for (int x = 0; x < area.width; x++) {
            cell_inside(area, x, y)->hit_kind = kind;
            cell_inside(area, x, y)->hit = value;
        }
    }
}

uint32_t cell_backdrop(const struct cell *cell)
{
    if (!(cell->flags & CELL_PICTURE) || cell->ink == cell->paper)
        return cell->paper;
    if (cell->paper == INK_PLAIN)
        return cell->ink;
    return colour_mix(cell->ink, cell->paper, 0.5) | (cell->ink & cell->paper & COLOUR_NEGATIVE);
}

void draw_glyph(struct area area, int x, int y, uint32_t style, uint32_t glyph)
{
    struct cell *cell = claim_cell(area, x, y);
    if (!cell)
        return;
    cell->paper = cell_backdrop(cell);
    cell->glyph = glyph;
    cell->ink = style & ((1U << STYLE_FLAG_SHIFT) - 1);
    cell->flags = style >> STYLE_FLAG_SHIFT;
}

void draw_halves(struct area area, int x, int y, uint32_t block, uint32_t ink, uint32_t paper)
{
    struct cell *cell = claim_cell(area, x, y);
    if (!cell)
        return;
    cell->glyph = block;
    cell->ink = ink;
    cell->paper = paper;
    cell->flags = CELL_PICTURE;
}

void draw_pixels(struct area area, int x, int y, uint32_t top, uint32_t bottom)
{
    draw_halves(area, x, y, U'▀', top, bottom);
}

unsigned braille_bit(int dot_x, int dot_y)
{
    static const uint8_t bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    return bits[dot_y % 4][dot_x % 2];
}

void draw_dot(struct area area, int dot_x, int dot_y, uint32_t style)
{
    const struct cell *cell = dot_x < 0 || dot_y < 0 ? NULL : area_cell(area, dot_x / 2, dot_y / 4);
    if (!cell)
        return;
    const uint32_t dots = glyph_is_braille(cell->glyph) ? cell->glyph : BRAILLE_BLANK;
    draw_glyph(area, dot_x / 2, dot_y / 4, style, dots | braille_bit(dot_x, dot_y));
}

/* Bresenham's line. */
void draw_dot_line(struct area area, int from_x, int from_y, int to_x, int to_y, uint32_t style)
{
    const int across = abs(to_x - from_x), down = -abs(to_y - from_y);
    const int step_x = from_x < to_x ? 1 : -1, step_y = from_y < to_y ? 1 : -1;
    int x = from_x, y = from_y, error = across + down;
    draw_dot(area, x, y, style);
    while (x != to_x || y != to_y) {
        const int doubled = 2 * error;
        if (doubled >= down) {
            error += down;
            x += step_x;
        }
        if (doubled <= across) {
            error += across;
            y += step_y;
        }
        draw_dot(area, x, y, style);
    }
}
