/* Samples of the simplex of weights, and who holds which. */
#pragma once

#include "opo/decide/forward.h"
#include "opo/inverse/fit.h"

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

/* Nobody yet, at pareto_weights(), with room for `capacity` clusters. Test arena->failed. */
struct population pareto_population(const struct problem *problem, int clusters, int capacity,
                                    struct arena *arena);

/* The cluster whose weights are nearest to these. */
int pareto_nearest_cluster(const struct population *population, int objectives,
                           const double *weights);

/* Solves a row's problem for every weighting, and gives the cluster whose optimum is nearest: -1 if
 * none has one. `sides` (clusters, variables + constraints) are as in struct forward_query. */
int pareto_match(struct forward *forward, const struct problem *problem,
                 const struct population *population, const struct fit_goal *row,
                 const double *unknowns, int8_t *sides);

/* A histogram of a population of many clusters: `count` bins evenly spread over the weights that
 * are held, each with its members' mean decisions. `bins` (fine->clusters; may be NULL) gets where
 * each went. */
struct population pareto_histogram(const struct problem *problem, const struct population *fine,
                                   int count, int *bins, struct arena *arena);
