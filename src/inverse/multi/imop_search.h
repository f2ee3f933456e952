/* The searches for unknowns that Kmeans-IMOP updates alone would not reach. */
#pragma once

#include "hypothesis.h"

/* Each replaces the unknowns of `best` by the best that it found for the cloud, and does nothing
 * else to it. `model` is only copied. */

/* The first Kmeans-IMOP problem, for centroids that come in order along the cloud. */
bool imop_search_start(const struct imop_kit *model, const struct cloud *centroids, struct rng rng,
                       struct hypothesis *best, struct error *err);

/* Whole runs of Algorithm 2, from random unknowns and from upsets of the best so far. */
bool imop_search_restarts(const struct imop_kit *model, const struct cloud *cloud, int restarts,
                          struct rng rng, struct hypothesis *best, struct error *err);

/* Branch and bound over the weighting of each point of a small cloud. *proved is false if it
 * reached its limit of work. */
bool imop_search_exact(struct imop_kit *kit, const struct cloud *cloud, struct hypothesis *best,
                       bool *proved, struct error *err);
