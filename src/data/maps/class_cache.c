#include "class_cache.h"

#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"

enum { CACHE_BYTES = 16 << 20 };
enum { EMPTY, FILLING, KEPT };

bool class_cache_init(struct class_cache *cache, int maps, int tiles, struct error *err)
{
    cache->tiles = tiles;
    cache->capacity = MIN(maps, CACHE_BYTES / tiles);
    cache->states = calloc((size_t)cache->capacity + 1, sizeof *cache->states);
    cache->classes = calloc((size_t)cache->capacity + 1, (size_t)tiles);
    return (cache->states && cache->classes) || FAIL_MEMORY(err);
}

void class_cache_done(struct class_cache *cache)
{
    free(cache->states);
    free(cache->classes);
}

bool class_cache_get(const struct class_cache *cache, int map, uint8_t *classes)
{
    if (map >= cache->capacity || atomic_load(&cache->states[map]) != KEPT)
        return false;
    memcpy(classes, cache->classes + map * cache->tiles, (size_t)cache->tiles);
    return true;
}

void class_cache_put(const struct class_cache *cache, int map, const uint8_t *classes)
{
    unsigned char expected = EMPTY;
    if (map >= cache->capacity ||
        !atomic_compare_exchange_strong(&cache->states[map], &expected, FILLING))
        return;
    memcpy(cache->classes + map * cache->tiles, classes, (size_t)cache->tiles);
    atomic_store(&cache->states[map], KEPT);
}
