/* The inside of a set of maps, shared by the code that opens one and the code that reads it. */
#pragma once

#include <stdatomic.h>

#include "../dataset_kind.h"
#include "../generate/terrain.h"
#include "manifest.h"
#include "split_files.h"

/* A bit for `needed`, for the writer of a set. */
enum { DATASET_UNFINISHED = 2 * DATASET_FOR_TRIPS };

/* The classes of the first maps, each worked out once, for any number of threads. */
struct class_cache {
    int capacity;
    atomic_uchar *states;
    uint8_t *classes;
};

struct map_set;
typedef void class_finder(const struct map_set *set, enum split split, int map, uint8_t *classes);

/* A stretch of maps, in files or in the generator. */
struct split_view {
    int first;
    const struct split_files *files;
    struct rng rng;
    struct class_cache generated, classified;
};

struct map_set {
    struct dataset base;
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

extern const struct dataset_kind map_kind;

static inline const struct map_set *map_set_of(const struct dataset *data)
{
    return (const struct map_set *)data;
}

void map_set_classes(const struct map_set *set, const struct class_cache *cache, class_finder *find,
                     enum split split, int map, uint8_t *classes);
void map_set_photos(const struct map_set *set, enum split split, int map, struct tile_run run,
                    uint8_t *photos);
