/* A grid of tiles on the screen: heatmaps, photos, and what is drawn over them.
 *
 * Place a tilemap, paint it with one picture, then add overlays and the cursor. Arrays are (tiles).
 * Any matrix of numbers can be a tilemap too. */
#pragma once

#include "../terminal/canvas.h"
#include "opo/base/grid.h"

struct route;

struct tilemap {
    struct area area; /* exactly what the tiles cover */
    struct grid grid;
    struct tile first;           /* the top left tile in sight */
    struct grid shown;           /* smaller than `grid` if it scrolls */
    int tile_width, tile_height; /* in half cells */
};

/* The largest tiles, about square, that fit, centred. A grid that is too large scrolls to keep
 * `cursor` in sight. Views use panel_tilemap() instead. */
struct tilemap tilemap_place(struct area area, struct grid grid, struct tile cursor);

/* The index of the tile under a half cell. */
int tilemap_tile_at(const struct tilemap *map, int half_x, int half_y);

struct half_cell {
    const struct tilemap *map;
    int tile, x, y; /* x and y within the tile */
};

/* Any picture, by the colour value of each half cell. */
typedef uint32_t tile_colour(const void *context, struct half_cell at);
void tilemap_paint(const struct tilemap *map, tile_colour *colour, const void *context);

/* The colour of a tile that is not seen: a faint chequer, by which the eye can count tiles. */
uint32_t tilemap_fog(struct grid grid, int tile);

/* `photos` as dataset_photos() gives them. Tiles that are not `seen` lie in fog and are never read;
 * NULL sees all. */
void tilemap_photos(const struct tilemap *map, const uint8_t *photos, int tile_size,
                    const uint8_t *seen);

/* A line through tile indices: a flight, or a path in order. */
void tilemap_walk(const struct tilemap *map, const int32_t *tiles, int count, uint32_t style);

/* A flight from its base B, or ◆ on each tile where there is no drone. */
void tilemap_route(const struct tilemap *map, const struct route *route);

/* A glyph on one tile, or on each tile whose mask is set. */
void tilemap_mark(const struct tilemap *map, struct tile tile, uint32_t style, uint32_t glyph);
void tilemap_marks(const struct tilemap *map, const uint8_t *mask, uint32_t style, uint32_t glyph);

/* The chosen decision as ● and the best as ○, of which either may be NULL. On very small or large
 * tiles, those that are `walked` are a red and a white line. */
void tilemap_decisions(const struct tilemap *map, const float *chosen, const float *best,
                       bool walked);

/* Shows the cursor, and lets a click on a tile move it. */
void tilemap_cursor(const struct tilemap *map, struct tile cursor);
