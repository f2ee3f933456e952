/* Streams maps into the files of a new data set. */
#pragma once

#include "../maps/manifest.h"
#include "destination.h"
#include "opo/io/csv.h"
#include "opo/io/npy.h"

/* A map to be written. */
struct map_record {
    void *picture; /* (height, width, RGB): bytes, or floats to 1 if the shape has a `white` */
    void *photos;  /* as much room again, for a source that has tiles */
    float *costs;
    uint8_t *classes;
    struct csv_writer *origin; /* its row of sources.csv, to which `make` adds cells */
};

struct map_source {
    struct map_shape shape;
    struct manifest manifest; /* for the class names */
    int counts[SPLIT_COUNT];
    bool has_terrain[SPLIT_COUNT];
    bool (*make)(void *context, enum split split, int map, const struct map_record *record,
                 struct error *err);
    void *context;
    const char *origin_columns; /* of sources.csv, after split and map; NULL for no such file */
    const char *file;           /* that `make` last read costs from, if any */
};

bool set_write(const struct map_source *source, const struct destination *to, struct error *err);

/* Puts `count` values of a PNG picture, from its number `first`, at value `at` of the record's. */
void record_put_pixels(const struct map_record *record, const struct map_shape *shape, size_t at,
                       const struct npy *picture, size_t first, size_t count);
