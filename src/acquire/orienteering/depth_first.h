/* Depth-first branch and bound (Land and Doig 1960) with a transposition table, under one set of
 * Lagrange multipliers. It tries the best walk's own moves first, so a search that is stopped early
 * has still covered the end of that walk in full. */
#pragma once

#include "lagrangian.h"
#include "prizes.h"

struct dfs {
    struct lagrangian *lagrangian;
    double *rewards; /* (cells), 0 where the walk has been */
    int32_t *cells;  /* the walk so far */
    uint8_t *lead;   /* (range), the direction to try first at each move */
    struct closed_walk *best;
    double to_beat;
    int moves_left;

    /* Keys of the nodes that the search has taken up, with the moves that they had used in
     * the low bits. Many walks visit the same cells in another order. */
    uint64_t *transpositions;
    int table_size;
};

/* The start of a walk, as far as it matters to the rest. */
struct partial_walk {
    struct walk_state at;
    double reward;
    double constant; /* Σ max(r − w, 0) over the cells that are left */
    uint64_t hash;   /* of the rewarding cells visited */
};

/* `table_size` is a power of two. */
void dfs_init(struct dfs *dfs, struct lagrangian *lagrangian, int table_size, struct arena *arena);

/* Forgets earlier searches, and returns the root. The multipliers (cells) get their first
 * values. Better walks go to `best` as they are met. */
struct partial_walk dfs_start(struct dfs *dfs, const struct prizes *prizes, double *multipliers,
                              struct closed_walk *best);

/* Fits the multipliers to the node, which has been entered, and returns its bound. */
double dfs_fit(struct dfs *dfs, double *multipliers, struct partial_walk *now, int steps);

/* After a fit: true if `moves` were enough to rule out all better ways on. */
bool dfs_run(struct dfs *dfs, const double *multipliers, const struct partial_walk *now, int moves);

/* The steps of that search, for one that fits anew as it goes. */
struct partial_walk dfs_advance(const struct dfs *dfs, const double *multipliers,
                                const struct partial_walk *now, int direction);
double dfs_bound(const struct dfs *dfs, const struct partial_walk *now);

/* False if the same node, reached in no more moves, is or will be searched elsewhere. */
bool dfs_record(struct dfs *dfs, const struct partial_walk *now);

/* Takes the cell's reward out of dfs->rewards, and returns it for the caller to put back. */
double dfs_enter(struct dfs *dfs, const struct partial_walk *now);
