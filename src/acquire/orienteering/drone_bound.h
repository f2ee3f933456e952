/* A Lagrangian bound on what the rest of a walk can earn.
 *
 * Each positive reward is split in two. One part is the cell's pay in the outlook, which a
 * forgetful drone may draw many times; the remainder is granted once, whether the drone comes or
 * not. Every split gives a bound. Lowering the pay of cells that are drawn on twice, and raising
 * that of cells that are missed, gives a tight one. */
#pragma once

#include "drone_outlook.h"

struct bounder {
    struct outlook outlook;
    double *trial, *drift; /* (cells) */
    int16_t *paid;         /* (cells) */
};

struct bound_plan {
    struct position from;
    double known;     /* what some walk from there earns; a bound that meets it ends the search */
    double least_gap; /* steps are sized as if the bound were at least this far above `known` */
    int steps;
};

/* As outlook_init(). */
bool bounder_init(struct bounder *bounder, const struct airspace *space, int span, size_t bytes,
                  struct arena *arena);

/* The sum of the remainders. */
double bounder_granted(const struct bounder *bounder, const double *rewards, const double *pay);

/* Improves the split in `pay` (cells), leaves the outlook computed for it, and returns the bound.
 * Cells without a positive reward keep their pay; the bound holds only if that is not negative. */
double bounder_tighten(struct bounder *bounder, const double *rewards, double *pay,
                       struct bound_plan plan);
