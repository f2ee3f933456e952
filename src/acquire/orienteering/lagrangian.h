/* Lagrangian relaxation of "each cell counts once", by the subgradient method (Held, Wolfe and
 * Crowder 1974). For any multipliers 0 ≤ w ≤ max(r, 0), the rest of a walk earns at most
 *
 *     V(w) + Σ max(r − w, 0),
 *
 * with V from the relaxation table. A step lowers w on cells that V counts twice, and raises it on
 * those that V misses. */
#pragma once

#include "relaxation.h"

struct lagrangian {
    struct relaxation table;
    double *trial, *direction; /* (cells) */
    int16_t *counts;           /* (cells) */
};

struct bound_plan {
    struct walk_state from;
    double known;     /* what some walk from there earns; a bound that meets it ends the search */
    double least_gap; /* steps are sized as if the bound were at least this far above `known` */
    int steps;
};

/* As relaxation_init(). */
bool lagrangian_init(struct lagrangian *lagrangian, const struct airspace *space, int span,
                     size_t bytes, struct arena *arena);

/* Σ max(r − w, 0) */
double lagrangian_constant(const struct lagrangian *lagrangian, const double *rewards,
                           const double *multipliers);

/* Improves the multipliers (cells), leaves the table computed for them, and returns the bound.
 * Cells without a positive reward keep theirs; the bound holds only if that is not negative. */
double lagrangian_tighten(struct lagrangian *lagrangian, const double *rewards, double *multipliers,
                          struct bound_plan plan);
