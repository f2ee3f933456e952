#include "figure_shapes.h"

#include <math.h>

#include "../terminal/canvas.h"
#include "../terminal/lines.h"
#include "opo/base/macros.h"

void brush_pixel(const struct brush *brush, int x, int y, double cover)
{
    const struct bitmap *bitmap = brush->bitmap;
    x += brush->x;
    y += brush->y;
    if (x < 0 || x >= bitmap->width || y < 0 || y >= bitmap->height || cover <= 0)
        return;
    uint8_t *pixel = &bitmap->pixels[((size_t)y * bitmap->width + x) * 3];
    const uint32_t mixed =
        cover >= 1 ? brush->colour
                   : colour_mix(colour_from(pixel[0], pixel[1], pixel[2]), brush->colour, cover);
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)colour_channel(mixed, c);
}

void brush_fill(const struct brush *brush, int left, int top, int right, int bottom, double cover)
{
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            brush_pixel(brush, x, y, cover);
}

void brush_line(const struct brush *brush, double x0, double y0, double x1, double y1,
                double radius)
{
    const double dx = x1 - x0, dy = y1 - y0, squared_length = fmax(dx * dx + dy * dy, 1e-9);
    const double reach = radius + 1;
    for (int y = (int)floor(fmin(y0, y1) - reach); y < fmax(y0, y1) + reach; y++) {
        for (int x = (int)floor(fmin(x0, x1) - reach); x < fmax(x0, x1) + reach; x++) {
            const double px = x + 0.5 - x0, py = y + 0.5 - y0;
            const double along = CLAMP((px * dx + py * dy) / squared_length, 0, 1);
            const double ex = px - along * dx, ey = py - along * dy;
            if (ex * ex + ey * ey < reach * reach)
                brush_pixel(brush, x, y, radius + 0.5 - sqrt(ex * ex + ey * ey));
        }
    }
}

static void paint_braille(const struct brush *brush, uint32_t glyph, bool joined)
{
    const double pitch = brush->width / 2.0, radius = pitch * (joined ? 0.62 : 0.32);
    for (int dot = 0; dot < 8; dot++) {
        const int column = dot % 2, row = dot / 2;
        if (!(glyph & braille_bit(column, row)))
            continue;
        const double centre_x = (column + 0.5) * pitch, centre_y = (row + 0.5) * pitch;
        brush_line(brush, centre_x, centre_y, centre_x, centre_y, radius);
    }
}

static void paint_arms(const struct brush *brush, unsigned arms, int thickness)
{
    const int left = (brush->width - thickness) / 2, right = left + thickness;
    const int top = (brush->height - thickness) / 2, bottom = top + thickness;
    brush_fill(brush, left, arms & ARM_UP ? 0 : top, right,
               arms & ARM_DOWN ? brush->height : bottom, 1);
    brush_fill(brush, arms & ARM_LEFT ? 0 : left, top, arms & ARM_RIGHT ? brush->width : right,
               bottom, 1);
}

static bool paint_block(const struct brush *brush, uint32_t glyph)
{
    const int width = brush->width, height = brush->height;
    if (glyph == U'▀')
        brush_fill(brush, 0, 0, width, height / 2, 1);
    else if (glyph >= U'▁' && glyph <= U'█')
        brush_fill(brush, 0, height * (int)(U'█' - glyph) / 8, width, height, 1);
    else if (glyph >= U'▉' && glyph <= U'▏')
        brush_fill(brush, 0, 0, width * (int)(U'▏' + 1 - glyph) / 8, height, 1);
    else if (glyph >= U'░' && glyph <= U'▓')
        brush_fill(brush, 0, 0, width, height, (glyph + 1 - U'░') / 4.0);
    else
        return false;
    return true;
}

bool brush_shape(const struct brush *brush, uint32_t glyph, bool joined)
{
    const unsigned light = line_arms(LINE_LIGHT, glyph), heavy = line_arms(LINE_HEAVY, glyph);
    if (glyph_is_braille(glyph))
        paint_braille(brush, glyph, joined);
    else if (light || heavy)
        paint_arms(brush, light | heavy, MAX(brush->width / (heavy ? 3 : 8), 1));
    else
        return paint_block(brush, glyph);
    return true;
}
