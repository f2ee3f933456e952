/* The everyday search for a route: rounds that each sketch a walk and anneal it, and a short dive.
 */
#pragma once

#include "drone_anneal.h"
#include "drone_beam.h"
#include "drone_dive.h"
#include "drone_grow.h"

struct searcher {
    const struct prizes *prizes;
    struct grower grower;
    struct annealer annealer;
    bool has_beam; /* false where its table would be too large */
    struct bounder bounder;
    struct beam beam;
    struct diver diver;
    struct rng rng;
    const atomic_bool *cancel;
    struct walk sketch;
    double *rewards, *pay; /* (cells), as one round sees them */
    double *sketched;      /* (cells), how many sketches passed there lately */
    int16_t *visits;       /* (cells) */
};

struct search_plan {
    double effort;
    bool warm; /* the first walk is thought good, and time is short */
    uint64_t seed;
    const atomic_bool *cancel;
};

void searcher_init(struct searcher *searcher, const struct prizes *prizes, struct arena *arena);

/* Improves `best`, which may be the base alone. Returns a bound on any walk's prizes. */
double searcher_run(struct searcher *searcher, struct search_plan plan, struct walk *best);

/* After a run: drops moves that earn nothing, and spends them where they do. */
void searcher_shorten(struct searcher *searcher, struct walk *best);
