/* The usual search for a route: multi-start local search (as GRASP, Feo and Resende 1995). Each
 * round constructs a walk by beam search and anneals it; a short branch and bound follows. */
#pragma once

#include "annealing.h"
#include "beam_search.h"
#include "depth_first.h"
#include "insertion.h"

struct heuristic {
    const struct prizes *prizes;
    struct insertion insertion;
    struct annealer annealer;
    bool has_beam; /* false where its table would be too large */
    struct lagrangian lagrangian;
    struct beam beam;
    struct dfs dfs;
    struct rng rng;
    const atomic_bool *cancel;
    struct closed_walk candidate;
    double *rewards, *multipliers; /* (cells), as one round sees them */
    double *frequency;             /* (cells), how many candidates passed there lately */
    int16_t *visits;               /* (cells) */
};

struct heuristic_plan {
    double effort;
    bool warm; /* the first walk is thought good, and time is short */
    uint64_t seed;
    const atomic_bool *cancel;
};

void heuristic_init(struct heuristic *heuristic, const struct prizes *prizes, struct arena *arena);

/* Improves `best`, which may be the base alone. Returns a bound on any walk's prizes. */
double heuristic_run(struct heuristic *heuristic, struct heuristic_plan plan,
                     struct closed_walk *best);

/* After a run: drops moves that earn nothing, and spends them where they do. */
void heuristic_shorten(struct heuristic *heuristic, struct closed_walk *best);
