/* Blocks, lines and braille as exact pixels, since a font's would leave seams between cells. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct bitmap {
    int width, height;
    uint8_t *pixels; /* (height, width, RGB) */
};

/* A colour, and the cell's rectangle from whose corner pixels are counted. */
struct brush {
    struct bitmap *bitmap;
    int x, y, width, height;
    uint32_t colour;
};

/* `cover` is the share of the brush's colour. */
void brush_pixel(const struct brush *brush, int x, int y, double cover);
void brush_fill(const struct brush *brush, int left, int top, int right, int bottom, double cover);

/* An anti-aliased line with round ends. */
void brush_line(const struct brush *brush, double x0, double y0, double x1, double y1,
                double radius);

/* False if the glyph is one for the font. `joined` dots touch, so that they make lines. */
bool brush_shape(const struct brush *brush, uint32_t glyph, bool joined);
