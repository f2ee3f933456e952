/* Beam search (Lowerre 1976) for the rest of a walk: all kept walks grow by a move at a time, and
 * those with the greatest reward + V, from the relaxation table, are kept. */
#pragma once

#include "relaxation.h"

enum { BEAM_WIDTH = 48 };

struct beam {
    const struct relaxation *table;
    int words;                  /* in a set of cells */
    struct beam_entry *entries; /* (range + 1, BEAM_WIDTH) */
    uint64_t *sets[2];          /* (BEAM_WIDTH, words), the visited cells, by parity of the move */
    double *best_at;            /* (cells), the best bound of a walk that is there now */
    uint64_t *met;              /* a small table of hashes */
};

void beam_init(struct beam *beam, const struct relaxation *table, struct arena *arena);

/* Keeps the first `kept` moves of the walk, whose cells must have no reward, and replaces the
 * rest. The table has been computed for `multipliers` from there. The walk's reward is not set. */
void beam_finish(struct beam *beam, const double *rewards, const double *multipliers, int kept,
                 struct closed_walk *walk);
