/* The loss as a function of one unknown, with the others fitted again. */
#pragma once

#include "opo/inverse/estimate.h"

/* An end is found to this share of its distance from the estimate. */
#define PROFILE_PRECISION 2e-3

struct profile {
    const struct estimator *estimator;
    struct fit_goal rows;
    struct rng rng;
    struct unknown *ranges;
    double *best, *inside, *trial, *widths; /* (unknowns); the last are their scales */
    double *fitted, *moved;                 /* (rows, variables) at `best` and at `trial` */
    double *variances;                      /* (variables) of the scaled residuals */
    double loss, rounding;                  /* means over the rows */
    double critical;                        /* t², and the allowance for the unknowns fitted */
    double *covariance; /* (unknowns, unknowns): the inverse of the information, or NULL */
    double rise;        /* of the loss at `trial` */
    bool scale_free;    /* a multiple of `best` fits as well */
    bool *moves_freely; /* (unknowns): it has, in the probe of another */
    bool failed;
    struct error *err;
};

/* Makes room for the rows that `profile` already names. */
bool profile_init(struct profile *profile, const double *best, struct arena *arena);

/* Measures the noise at `best`, refitted first if it is `rough`. False if a row has no optimum. */
bool profile_measure(struct profile *profile, bool rough);

/* Whether a refit has failed, or the work is cancelled. */
bool profile_stopped(const struct profile *profile);

void profile_refit(struct profile *profile, const struct fit_goal *rows, struct rng rng,
                   double *unknowns);

/* The rise of the loss at `trial`, over the most that is plausible. Zero if the loss is flat. */
double profile_excess(struct profile *profile);

/* The excess with unknown k held at `value`. The others start from `inside`, the last point that
 * was plausible, and need no refit if the loss is flat. */
double profile_excess_at(struct profile *profile, int k, double value);

void profile_return_to_best(struct profile *profile);

/* The last plausible value towards `bound`, after a scan of the whole way. `seed` is a refit that
 * went far that way, or NULL. */
double profile_find_end(struct profile *profile, int k, double bound, const double *seed);
