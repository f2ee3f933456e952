/* Rewards as the drone's searches see them: by cell, and as whole numbers. Sums are then exact,
 * ties stay ties, and no result depends on the unit that the rewards came in. The base counts 0,
 * as every walk has it. */
#pragma once

#include <math.h>

#include "airspace.h"

struct prizes {
    const struct airspace *space;
    double *values; /* (cells) */
    double *sorted; /* the open cells' values, falling */
    double unit;    /* the reward that 1 stands for */
    bool lossless;  /* rounding lost nothing that a proof could depend on */
    double total;   /* of the positive values */

    /* Scales for the searches, from the values that a good walk chooses among. */
    double spread;      /* how much they differ */
    double fine_spread; /* how much those differ that it barely takes or leaves */
    double move_price;  /* about what one more move would earn */
    double high;        /* a value that few exceed */
};

void prizes_init(struct prizes *prizes, const struct airspace *space, struct arena *arena);

/* `rewards` is (tiles). Coarse rounding gives the same values for any multiple of the rewards;
 * fine rounding is lossless. */
enum rounding { ROUND_COARSELY, ROUND_FINELY };
void prizes_load(struct prizes *prizes, const double *rewards, enum rounding rounding);

/* The least bound that leaves room for a walk better than `best`, allowing for rounding. */
static inline double prizes_to_beat(double best)
{
    const double fuzz = 1e-12 * (fabs(best) + 1);
    return best + fmax(1 - fuzz, fuzz);
}
