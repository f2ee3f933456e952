/* Where restarts start. Local minima come in a few kinds, and each perturbation undoes one. */
#pragma once

#include "kmeans_imop.h"

struct perturbation {
    struct imop_workspace *work;
    const struct cloud *cloud;
    const struct candidate *base; /* evaluated on the cloud */
    struct candidate *result;     /* a copy of the base, whose unknowns are changed */
    struct rng rng;
};

/* For the first Kmeans-IMOP problem, whose centroids come in order along the cloud. */
void perturb_for_start(struct perturbation *kick, int attempt);

/* For the first restarts, which look afresh, and for the later ones, which look near the base. */
void perturb_widely(struct perturbation *kick, int attempt);
void perturb_nearby(struct perturbation *kick, int attempt);
