/* The pictures of maps in an array, however its axes are ordered and its pixels scaled. */
#pragma once

#include "opo/data/dataset.h"
#include "opo/io/npy.h"
#include "tile_run.h"

enum { DEFAULT_TILE_SIZE = 8, MAX_TILE_SIZE = 64, MAX_MAPS = 10000000 };

struct photo_array {
    struct npy array;
    int count, height, width;
    size_t map_stride, row_stride, pixel_stride, channel_stride; /* the last is 0 for grey */
    double scale;                                                /* to 0-255 */
};

/* From .npy, .npz or .png. Messages name the file. */
bool photo_array_open(struct photo_array *photos, const char *path, struct error *err);
void photo_array_done(struct photo_array *photos);

/* The side of the square tiles that cut the pictures into `grid`. It must be the `given` one,
 * unless that is OPTION_AUTO. */
bool photo_array_tile_size(const struct photo_array *photos, struct grid grid, int given,
                           int *tile_size, struct error *err);

/* Checks the size, and the pixels of the `seen` tiles (NULL for all), and finds their scale. */
bool photo_array_check(struct photo_array *photos, const struct map_shape *shape,
                       const uint8_t *seen, struct error *err);

/* Only after photo_array_check(). */
void photo_array_get(const struct photo_array *photos, const struct map_shape *shape, int map,
                     struct tile_run run, uint8_t *tiles);
