/* State-space relaxation of orienteering (Christofides, Mingozzi and Toth 1981): a cell earns its
 * multiplier w whenever it is entered and is not in the ng-route memory. The table holds
 *
 *     V(moves, cell, memory) = max over next cells of w(next) [next not in memory] + V(next state).
 */
#pragma once

#include <stddef.h>

#include "ng_memory.h"

/* The cells of one layer all have the same parity, so layers are indexed by cell / 2. */
struct relaxation {
    const struct airspace *space;
    struct ng_memory memory;
    int width;              /* of a layer */
    double *multipliers[2]; /* a layer for each parity */
    double *walls[2];       /* likewise: 0, or minus infinity on closed cells */
    double *values;         /* (range + 1, states, width) */
};

/* A state of the dynamic programme. */
struct walk_state {
    int moves, cell;
    int state; /* of the memory */
};

/* Takes the longest memory, up to `span`, whose table fits in `bytes`. False if none does. */
bool relaxation_init(struct relaxation *table, const struct airspace *space, int span, size_t bytes,
                     struct arena *arena);

/* `multipliers` is (cells). Afterwards the table holds for all that can follow `from`. */
void relaxation_compute(struct relaxation *table, const double *multipliers,
                        struct walk_state from);

/* Follows the best relaxed walk, and gives in `counts` (cells) how often it earns each cell. */
void relaxation_follow(const struct relaxation *table, struct walk_state from, int16_t *counts);

static inline double *relaxation_layer(const struct relaxation *table, int moves, int state)
{
    return table->values + ((size_t)moves * table->memory.state_count + state) * table->width;
}

/* Minus infinity where the drone cannot be, or cannot get home from. */
static inline double relaxation_at(const struct relaxation *table, struct walk_state at)
{
    return relaxation_layer(table, at.moves, at.state)[at.cell >> 1];
}

static inline struct walk_state relaxation_step(const struct relaxation *table,
                                                struct walk_state from, int direction)
{
    return (struct walk_state){from.moves + 1, from.cell + table->space->step[direction],
                               table->memory.next[from.state][direction]};
}
