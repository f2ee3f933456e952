/* The inside of a data set, shared by the code that opens one and the code that reads it. */
#pragma once

#include "../generate/terrain.h"
#include "class_cache.h"
#include "manifest.h"
#include "split_files.h"

/* A stretch of maps, in files or in the generator. */
struct split_view {
    int first, count;
    const struct split_files *files;
    struct rng rng;
    struct class_cache generated, classified;
};

struct dataset {
    struct map_shape shape;
    struct manifest manifest;
    struct split_view splits[SPLIT_COUNT];
    struct split_files files[SPLIT_COUNT];
    _Atomic uint64_t *photo_checksums; /* (SPLIT_COUNT), of `files`; 0 until asked for */
    struct terrain_art *art;           /* only for generated terrain */
    enum terrain_style style;
    struct class_costs *inferred; /* only with --costs */
    float class_costs[CLASS_MAX]; /* for either of those two */
};

void dataset_photo_run(const struct dataset *data, enum split split, int map, struct tile_run run,
                       uint8_t *photos);
