/* Where restarts start. Local minima come in a few kinds, and each upset undoes one of them. */
#pragma once

#include "hypothesis.h"

struct upset {
    struct imop_kit *kit;
    const struct cloud *cloud;
    const struct hypothesis *base; /* evaluated on the cloud */
    struct hypothesis *result;     /* a copy of the base, whose unknowns are changed */
    struct rng rng;
};

/* For the first Kmeans-IMOP problem, whose centroids come in order along the cloud. */
void upset_for_start(struct upset *upset, int attempt);

/* For the first restarts, which look afresh, and for the later ones, which look near the base. */
void upset_widely(struct upset *upset, int attempt);
void upset_nearby(struct upset *upset, int attempt);
