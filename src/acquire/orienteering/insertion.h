/* Greedy insertion (Tsiligirides 1984): spends a walk's spare range on the detours, out and back,
 * with the greatest reward / length. */
#pragma once

#include "airspace.h"
#include "opo/base/cancel.h"

struct insertion {
    const struct airspace *space;
    int *queue;
    struct detour *detours; /* (cells), the best shortest way from the walk to each */
};

void insertion_init(struct insertion *insertion, const struct airspace *space, struct arena *arena);

/* Adds what it gains to the walk's reward. */
void insertion_run(struct insertion *insertion, const double *rewards, const atomic_bool *cancel,
                   struct closed_walk *walk);
