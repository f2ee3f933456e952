/* Spends a walk's spare range greedily, on the trips out and back that earn most per move. */
#pragma once

#include "airspace.h"
#include "opo/base/cancel.h"

struct grower {
    const struct airspace *space;
    int *queue;
    struct trip *trips; /* (cells), the best shortest way from the walk to each */
};

void grower_init(struct grower *grower, const struct airspace *space, struct arena *arena);

/* Adds what it gains to the walk's reward. */
void grower_run(struct grower *grower, const double *rewards, const atomic_bool *cancel,
                struct walk *walk);
