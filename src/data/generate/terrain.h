/* Generated terrain: where its five classes lie, and how they look from above. */
#pragma once

#include "../maps/photo_array.h"
#include "opo/base/random.h"

enum ground { GRASS, DIRT, FOREST, WATER, ROCK, GROUND_COUNT };

/* Part of a generated set's identity: raise it when a seed comes to give other maps. */
enum { TERRAIN_VERSION = 1, TERRAIN_MAX_TILE_SIZE = 32 };

extern const char *const ground_names[GROUND_COUNT];
extern const float ground_costs[GROUND_COUNT];

/* classes (tiles). Forest touches only grass; water and rock touch only dirt. */
void terrain_lay_out(struct grid grid, enum terrain_style style, struct rng rng, uint8_t *classes);

/* NULL if the arena fails. */
struct terrain_art *terrain_art_new(int tile_size, struct arena *arena);
void terrain_art_paint(const struct terrain_art *art, struct grid grid, const uint8_t *classes,
                       struct rng rng, struct tile_run run, uint8_t *photos);

/* Hides the tiles of a band from the top left to the bottom right, the same on every map. */
void terrain_art_cloud(const struct terrain_art *art, struct grid grid, struct tile_run run,
                       uint8_t *photos);
