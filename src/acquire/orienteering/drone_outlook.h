/* The most that a drone can still earn, from any cell after any number of moves, if a cell pays
 * again whenever the drone has forgotten it. That problem is a plain dynamic programme. */
#pragma once

#include <stddef.h>

#include "drone_recall.h"

/* The cells of one layer all have the same parity, so layers are indexed by cell / 2. */
struct outlook {
    const struct airspace *space;
    struct recall recall;
    int width;        /* of a layer */
    double *pay[2];   /* a layer for each parity */
    double *walls[2]; /* likewise: 0, or minus infinity on closed cells */
    double *values;   /* (range + 1, states, width) */
};

/* Where a drone is on its walk. */
struct position {
    int moves, cell;
    int state; /* of its recall */
};

/* Takes the longest memory, up to `span`, whose table fits in `bytes`. False if none does. */
bool outlook_init(struct outlook *outlook, const struct airspace *space, int span, size_t bytes,
                  struct arena *arena);

/* `pay` is (cells). Afterwards the outlook holds for all that can follow `from`. */
void outlook_compute(struct outlook *outlook, const double *pay, struct position from);

/* Follows the best forgetful walk, and counts in `paid` (cells) how often each cell pays. */
void outlook_follow(const struct outlook *outlook, struct position from, int16_t *paid);

static inline double *outlook_layer(const struct outlook *outlook, int moves, int state)
{
    return outlook->values + ((size_t)moves * outlook->recall.state_count + state) * outlook->width;
}

/* Minus infinity where the drone cannot be, or cannot get home from. */
static inline double outlook_at(const struct outlook *outlook, struct position at)
{
    return outlook_layer(outlook, at.moves, at.state)[at.cell >> 1];
}

static inline struct position outlook_step(const struct outlook *outlook, struct position from,
                                           int direction)
{
    return (struct position){from.moves + 1, from.cell + outlook->space->step[direction],
                             outlook->recall.next[from.state][direction]};
}
