/* Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983) of a walk: a change that loses d is
 * accepted with probability exp(−d / temperature). Its time grows only with the number of trials.
 */
#pragma once

#include "airspace.h"
#include "opo/base/cancel.h"
#include "opo/base/random.h"

struct annealer {
    const struct airspace *space;
    struct anneal_cell *states; /* (cells) */
    int16_t *visits;            /* (cells) */
    int32_t *cells;             /* room for a walk that is somewhat too long */
    double *thresholds;         /* quantiles of the exponential distribution */
};

struct anneal_plan {
    double hot, cold; /* temperatures, as rewards */
    double price;     /* a first guess at what a move is worth */
    bool fixed_price; /* the walk is to get shorter, not to use its range */
    int64_t trials;
    const atomic_bool *cancel;
};

void annealer_init(struct annealer *annealer, const struct airspace *space, struct arena *arena);

/* Starts from `best`, and leaves there the best walk that it met. */
void annealer_run(struct annealer *annealer, const double *rewards, struct anneal_plan plan,
                  struct rng *rng, struct closed_walk *best);
