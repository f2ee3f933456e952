/* The likelihood of observed decisions among their choice sets, and its maximum. */
#pragma once

#include "choice_set.h"

struct logit_noise {
    double precision; /* β, in inverse units of the objective */
    double lapses;    /* ε, the share of decisions made at random */
};

struct logit_sums {
    double value;                /* minus the log likelihood */
    double misfit;               /* the part of it that is not put down to lapses */
    double mass, lapsed, beaten; /* of the rows; of lapses; of rows with a gap of zero or less */
};

struct logit {
    const struct choice_sets *sets;
    struct qp step;
    struct qp_solver solver;
    double *slope, *curvature, *mean, *features, *units, *trial;
};

/* Test arena->failed. */
void logit_init(struct logit *logit, const struct choice_sets *sets, struct arena *arena);

/* A precision at which all of a typical set is likely, and from which Newton's method is safe. */
double logit_low_precision(const struct logit *logit, const double *unknowns);

enum logit_freedom { LOGIT_PRECISION, LOGIT_UNKNOWNS, LOGIT_LAPSES };

/* Improves the precision, and what `freedom` adds to it, on the first goal->count sets. With
 * LOGIT_PRECISION the unknowns stay. It uses the goal's masses, ranges and ceiling. */
struct logit_sums logit_maximise(struct logit *logit, const struct fit_goal *goal,
                                 enum logit_freedom freedom, double *unknowns,
                                 struct logit_noise *noise);

struct logit_sums logit_evaluate(struct logit *logit, const struct fit_goal *goal,
                                 const double *unknowns, struct logit_noise noise);
