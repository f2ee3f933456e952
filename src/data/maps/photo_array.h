/* The pictures of maps in an array, however its axes are ordered and its pixels scaled. */
#pragma once

#include "opo/data/dataset.h"
#include "opo/io/npy.h"

enum { DEFAULT_TILE_SIZE = 8, MAX_TILE_SIZE = 64, MAX_MAPS = 10000000 };
enum { MAX_TILES = GRID_MAX_SIDE * GRID_MAX_SIDE, RUN_BYTES = 1 << 15 };

/* A piece of a large map. The photo of tile `first + i` goes to place i of the output. */
struct tile_run {
    int first, count;
    const uint8_t *wanted; /* by tile; NULL wants all of the run */
};

struct photo_array {
    struct npy array;
    int count, height, width;
    size_t map_stride, row_stride, pixel_stride, channel_stride; /* the last is 0 for grey */
    double most;  /* the size of the largest pixel that was checked */
    double scale; /* to 0-255; 0 until known, as it is for 8 bits and PNG */
};

/* From .npy, .npz or .png. Messages name the file. */
bool photo_array_open(struct photo_array *photos, const char *path, struct error *err);
void photo_array_done(struct photo_array *photos);

/* The side of the square tiles that cut the pictures into `grid`. It must be the `given` one,
 * unless that is OPTION_AUTO. */
bool photo_array_tile_size(const struct photo_array *photos, struct grid grid, int given,
                           int *tile_size, struct error *err);

/* Checks the size of the parts of one array, and the pixels of their `seen` tiles (NULL for all).
 * Puts them on the shape's scale, which they set if there is none yet. */
bool photo_arrays_check(struct photo_array *parts, int count, const char *path,
                        struct map_shape *shape, const uint8_t *seen, struct error *err);

/* As dataset_readings() and dataset_photos(). */
void photo_array_readings(const struct photo_array *photos, const struct map_shape *shape, int map,
                          const uint8_t *wanted, float *readings);
void photo_array_get(const struct photo_array *photos, const struct map_shape *shape, int map,
                     struct tile_run run, uint8_t *tiles);

/* Lays the photos of a map's tiles out as one picture, whose rows are `stride` bytes apart. */
void photos_join(const struct map_shape *shape, size_t pixel_bytes, const void *photos,
                 void *picture, size_t stride);

static inline void widen_bytes(const uint8_t *restrict bytes, int count, float *restrict readings)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        readings[i] = bytes[i];
}
