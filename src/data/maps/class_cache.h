/* Keeps the classes of maps that have been worked out once, for any number of threads. */
#pragma once

#include <stdatomic.h>

#include "opo/data/dataset.h"

/* Starts as {0}, which keeps nothing. */
struct class_cache {
    int tiles, capacity; /* maps past the capacity are not kept */
    atomic_uchar *states;
    uint8_t *classes;
};

bool class_cache_init(struct class_cache *cache, int maps, int tiles, struct error *err);
void class_cache_done(struct class_cache *cache);

/* False if the map is not kept yet. */
bool class_cache_get(const struct class_cache *cache, int map, uint8_t *classes);
void class_cache_put(const struct class_cache *cache, int map, const uint8_t *classes);
