/* A dive is a depth-first search through all ways to finish a walk, cut by one Lagrangian bound.
 * It tries the best walk's own moves first, so one that is stopped early has still searched the
 * end of that walk in full. */
#pragma once

#include "drone_bound.h"
#include "drone_prizes.h"

struct diver {
    struct bounder *bounder;
    double *rewards; /* (cells), 0 where the walk has been */
    int32_t *cells;  /* the walk so far */
    uint8_t *lead;   /* (range), the direction to try first at each move */
    struct walk *best;
    double to_beat;
    int moves_left;

    /* Keys of the situations that the search has taken up, with the moves that they had used in
     * the low bits. Many walks visit the same cells in another order. */
    uint64_t *claims;
    int claim_count;
};

/* The start of a walk, as far as it matters to the rest. */
struct situation {
    struct position at;
    double reward;
    double granted;       /* the bound's remainders on the cells that are left */
    uint64_t fingerprint; /* of the rewarding cells visited */
};

/* `claim_count` is a power of two. */
void diver_init(struct diver *diver, struct bounder *bounder, int claim_count, struct arena *arena);

/* Forgets earlier searches, and returns the situation at the base. `pay` (cells) gets a first
 * split of the prizes. Better walks go to `best` as they are met. */
struct situation diver_start(struct diver *diver, const struct prizes *prizes, double *pay,
                             struct walk *best);

/* Fits `pay` to the situation, which has been entered, and returns its bound. */
double diver_fit(struct diver *diver, double *pay, struct situation *now, int steps);

/* After a fit: true if `moves` were enough to rule out all better ways on. */
bool diver_dive(struct diver *diver, const double *pay, const struct situation *now, int moves);

/* The steps of a dive, for a search that fits anew as it goes. */
struct situation diver_advance(const struct diver *diver, const double *pay,
                               const struct situation *now, int direction);
double diver_bound(const struct diver *diver, const struct situation *now);

/* False if the same situation, reached in no more moves, is or will be searched elsewhere. */
bool diver_claim(struct diver *diver, const struct situation *now);

/* Takes the cell's reward out of diver->rewards, and returns it for the caller to put back. */
double diver_enter(struct diver *diver, const struct situation *now);
