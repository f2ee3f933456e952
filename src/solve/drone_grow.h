/* Spends a walk's spare range greedily, on the trips out and back that earn most per move. */
#pragma once

#include "airspace.h"

struct grower {
    const struct airspace *space;
    int16_t *visits; /* (cells) */
    int *queue;
    struct trip *trips; /* (cells), the best shortest way from the walk to each */
};

void grower_init(struct grower *grower, const struct airspace *space, struct arena *arena);
void grower_run(struct grower *grower, const double *rewards, struct walk *walk);
