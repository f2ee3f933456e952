/* The searches for unknowns that Kmeans-IMOP updates alone would not reach. Each replaces the
 * unknowns of `best` by the best that it found for the cloud, and does nothing else to it. */
#pragma once

#include "kmeans_imop.h"

/* Whole runs of Algorithm 2, from random unknowns and from perturbations of the best so far. With
 * no restarts it solves the first Kmeans-IMOP problem, for centroids in order along the cloud. */
bool imop_search_restarts(const struct imop_workspace *model, const struct cloud *cloud,
                          int restarts, struct rng rng, struct candidate *best, struct error *err);

/* Branch and bound over the weighting of each point of a small cloud. *proved is false if it
 * reached its limit of work. */
bool imop_search_exact(struct imop_workspace *work, const struct cloud *cloud,
                       struct candidate *best, bool *proved, struct error *err);

/* fit_loss() and a descent, for a goal whose weights may be free; they are left at the result.
 * `nearest` (targets, variables) gets the optima. */
double imop_project(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                    double *nearest);
double imop_descend(struct fit *fit, const struct fit_goal *goal, double *unknowns,
                    double *nearest);

/* Moves the unknowns so that one target's optimum enters the adjacent active set that suits it
 * best, as when an asset comes to be held. False if none does. `widths` are those of their ranges.
 */
bool imop_change_active_set(struct fit *fit, const struct fit_goal *goal, int target,
                            const double *widths, double *unknowns);

/* Where a restart starts. Local minima come in a few kinds, and each perturbation undoes one. */
struct perturbation {
    struct imop_workspace *work;
    const struct cloud *cloud;
    const struct candidate *base; /* evaluated on the cloud */
    struct candidate *result;     /* a copy of the base, whose unknowns are changed */
    struct rng rng;
    int objectives;
};

/* For the first Kmeans-IMOP problem, whose centroids come in order along the cloud. */
void perturb_for_start(struct perturbation *kick, int attempt);

/* For the first restarts, which look afresh, and for the later ones, which look near the base. */
void perturb_widely(struct perturbation *kick, int attempt);
void perturb_nearby(struct perturbation *kick, int attempt);
