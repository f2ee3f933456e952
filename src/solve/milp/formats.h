/* The readers of each format. They take the whole text, with \n for line ends. */
#pragma once

#include "opo/solve/milp.h"

/* Larger coefficients would overflow when multiplied and summed. */
#define MILP_LARGEST 1e50

/* A huge number is no bound on its own side, and one that nothing meets on the other. */
static inline bool ends_are_reachable(double lower, double upper, struct error *err)
{
    return (lower < MILP_NO_BOUND && upper > -MILP_NO_BOUND) ||
           FAIL(err, "infeasible: nothing reaches %g", lower < MILP_NO_BOUND ? upper : lower);
}

/* On failure, *line is the place, or 0 for the whole file. */
bool lp_format_read(struct milp *milp, const char *text, bool with_objective, int *line,
                    struct error *err);
bool mps_format_read(struct milp *milp, const char *text, int *line, struct error *err);
