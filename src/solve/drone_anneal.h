/* Improves a walk by simulated annealing. Its time grows only with the number of trials. */
#pragma once

#include "airspace.h"
#include "opo/base/cancel.h"
#include "opo/base/random.h"

struct annealer {
    const struct airspace *space;
    int16_t *visits; /* (cells) */
    int32_t *cells;  /* room for a walk that is somewhat too long */
    float *luck;     /* quantiles of the exponential distribution */
};

struct anneal_plan {
    double hot, cold; /* temperatures, as rewards */
    double price;     /* a first guess at what a move is worth */
    int64_t trials;
};

void annealer_init(struct annealer *annealer, const struct airspace *space, struct arena *arena);

/* Starts from `best`, and leaves there the best walk that it met. */
void annealer_run(struct annealer *annealer, const double *rewards, struct anneal_plan plan,
                  struct rng *rng, const atomic_bool *cancel, struct walk *best);
