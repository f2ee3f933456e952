/* Samples of the simplex of weights. */
#pragma once

#include "opo/base/random.h"
#include "opo/decide/problem.h"

/* Fills weights (count, objectives), evenly spread. With two objectives the first one's weight
 * rises from 0 to 1. With more they are the finest lattice that fits, then equal weights, and
 * then the largest gaps. */
void pareto_weights(int objectives, int count, double *weights);

/* One weighting, uniformly at random. */
void pareto_random_weights(int objectives, struct rng *rng, double *weights);

/* Who holds which weights. Points are in the variables' own units. */
struct population {
    int clusters;
    double *weights;   /* (clusters, objectives) */
    double *points;    /* (clusters, variables): an optimum of each; of many, the most typical */
    double *centroids; /* (clusters, variables) */
    int *sizes;
};

/* Nobody yet, at pareto_weights(). Test arena->failed. */
struct population pareto_population(const struct problem *problem, int clusters,
                                    struct arena *arena);
