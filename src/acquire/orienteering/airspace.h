/* The part of a grid that a drone can reach and return from, and walks in it.
 *
 * Cells are tiles numbered within a closed border, so a move is an addition and needs no test for
 * the edge. A row of cells has an odd length: a move always changes a cell's parity. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "opo/base/arena.h"
#include "opo/base/grid.h"

enum { DIRECTIONS = 4, AIRSPACE_CLOSED = 1 << 20 };

struct airspace {
    struct grid grid;
    struct tile corner; /* of the window onto the grid */
    struct grid window;
    int stride, cell_count;
    int step[DIRECTIONS]; /* right, down, left, up */
    int base;
    int range; /* even, as every closed walk is, and no more than can be of use */
    int *home; /* (cells), moves to the base, or AIRSPACE_CLOSED */
    int *open; /* the open cells, by rising distance from the base */
    int open_count;
    uint64_t *keys; /* (cells), Zobrist keys: a set's hash is their exclusive or */
};

struct closed_walk {
    int moves;
    int32_t *cells; /* (moves + 1), base first and last */
    double reward;
};

/* The base must be open. Test arena->failed afterwards. */
void airspace_init(struct airspace *space, struct grid grid, const uint8_t *closed,
                   struct tile base, int range, struct arena *arena);

static inline bool airspace_is_open(const struct airspace *space, int cell)
{
    return space->home[cell] != AIRSPACE_CLOSED;
}

static inline bool airspace_adjacent(const struct airspace *space, int a, int b)
{
    return (abs(a - b) == 1) | (abs(a - b) == space->stride);
}

/* The hash of being on `cell` with a set of cells visited. */
static inline uint64_t airspace_key(const struct airspace *space, uint64_t hash, int cell)
{
    return hash + 3 * space->keys[cell];
}

/* Of two walks that earn the same, the shorter is better. */
static inline bool walk_beats(const struct closed_walk *walk, const struct closed_walk *other)
{
    return (walk->reward > other->reward) |
           ((walk->reward == other->reward) & (walk->moves < other->moves));
}

/* Between cells and the grid's tile indices. A tile outside the window gives a closed cell. */
int airspace_cell(const struct airspace *space, int tile);
int airspace_tile(const struct airspace *space, int cell);

/* Extends a walk by a shortest way to the base. */
void walk_go_home(struct closed_walk *walk, const struct airspace *space);
void walk_reverse(struct closed_walk *walk, int first, int last);
void walk_copy(struct closed_walk *to, const struct closed_walk *from);

/* Counts the visits to each cell, the base's two ends as one, and sets the walk's reward. */
void walk_tally(struct closed_walk *walk, const struct airspace *space, const double *rewards,
                int16_t *visits);

/* Opens `count` places after place `at`, or closes them if it is negative. */
void walk_resize_after(struct closed_walk *walk, int at, int count);
