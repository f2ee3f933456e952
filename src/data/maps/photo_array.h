/* The pictures of maps in an array, however its axes are ordered and its pixels scaled. */
#pragma once

#include "opo/data/dataset.h"
#include "opo/io/npy.h"
#include "tile_run.h"

enum { DEFAULT_TILE_SIZE = 8, MAX_TILE_SIZE = 64, MAX_MAPS = 10000000 };

/* Of the sizes of pixels that are not 8-bit. */
struct pixel_tally {
    double count, past_unit, past_byte; /* in all, and too large for 0-1 and for 0-255 */
    double most;
    bool whole; /* by their type */
};

void pixel_tally_add(struct pixel_tally *tally, const struct pixel_tally *more);

/* The smallest scale that all but 1% of the pixels fit, so that stray ones decide nothing. */
int pixel_tally_white(const struct pixel_tally *tally);

struct photo_array {
    struct npy array;
    int count, height, width;
    size_t map_stride, row_stride, pixel_stride, channel_stride; /* the last is 0 for grey */
    struct pixel_tally tally;
    double scale; /* to 0-255; 0 until known, as it is for 8 bits and PNG */
};

/* From .npy, .npz or .png. Messages name the file. */
bool photo_array_open(struct photo_array *photos, const char *path, struct error *err);
void photo_array_done(struct photo_array *photos);

/* The side of the square tiles that cut the pictures into `grid`. It must be the `given` one,
 * unless that is OPTION_AUTO. */
bool photo_array_tile_size(const struct photo_array *photos, struct grid grid, int given,
                           int *tile_size, struct error *err);

/* Checks the size, and tallies the pixels of the `seen` tiles (NULL for all). */
bool photo_array_scan(struct photo_array *photos, const struct map_shape *shape,
                      const uint8_t *seen, struct error *err);

/* After a scan. Refuses pixels that are plainly on another scale. */
bool photo_array_set_white(struct photo_array *photos, int white, struct error *err);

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
