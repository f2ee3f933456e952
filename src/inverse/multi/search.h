/* The searches for unknowns that Kmeans-IMOP updates alone would not reach. */
#pragma once

#include "kmeans_imop.h"

/* Each replaces the unknowns of `best` by the best that it found for the cloud, and does nothing
 * else to it. `model` is only copied. */

/* Whole runs of Algorithm 2, from random unknowns and from perturbations of the best so far. With
 * no restarts it solves the first Kmeans-IMOP problem, for centroids in order along the cloud. */
bool imop_search_restarts(const struct imop_workspace *model, const struct cloud *cloud,
                          int restarts, struct rng rng, struct candidate *best, struct error *err);

/* Branch and bound over the weighting of each point of a small cloud. *proved is false if it
 * reached its limit of work. */
bool imop_search_exact(struct imop_workspace *work, const struct cloud *cloud,
                       struct candidate *best, bool *proved, struct error *err);
