/* Samples of the simplex of weights. */
#pragma once

#include "opo/base/random.h"

/* Fills weights (count, objectives), evenly spread. With two objectives the first one's weight
 * rises from 0 to 1. With more they are the finest lattice that fits, then equal weights, and
 * then the largest gaps. */
void pareto_weights(int objectives, int count, double *weights);

/* One weighting, uniformly at random. */
void pareto_random_weights(int objectives, struct rng *rng, double *weights);
