/* What the estimate of a problem with whole-number variables has of its own. */
#pragma once

#include "opo/inverse/estimate.h"

struct exact_shares {
    double forecast, naive; /* of the rows, those whose whole numbers each gives exactly */
};

struct integer_summary {
    struct exact_shares fitted, held_out;
    double noise;    /* the logit's scale, in the objective's units; 0 if the rows need none */
    double lapses;   /* the share of decisions put down to chance */
    long infeasible; /* rows that break a constraint, and were left out of the fit */
    bool free_scale; /* every positive multiple of the unknowns gives the same decisions */
};

/* Fails, with the reason, for a whole-number problem whose unknowns cannot be estimated. */
bool integer_check_problem(const struct problem *problem, struct error *err);

/* Whether two decisions have the same whole numbers. */
bool integer_is_same(const struct problem *problem, const double *a, const double *b);

/* As estimate_assess(). Unless the estimate is `rough`, the fit's last search was on these rows. */
bool integer_assess(struct fit *fit, const struct row_group *group,
                    const struct estimate_settings *settings, struct estimate *estimate,
                    struct integer_summary *summary, struct error *err);
