/* A choice of a map's tiles, so that a large map can be read a piece at a time. */
#pragma once

#include <stdint.h>

#include "opo/base/grid.h"

enum { MAX_TILES = GRID_MAX_SIDE * GRID_MAX_SIDE, RUN_BYTES = 1 << 15 };

/* The photo of tile `first + i` goes to place i of the output. */
struct tile_run {
    int first, count;
    const uint8_t *wanted; /* by tile; NULL wants all of the run */
};
