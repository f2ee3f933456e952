/* The one fit of unknowns to targets, behind the batch estimate, the online update and the
 * Kmeans-IMOP update. Over the box of unknowns it minimises
 *
 *     loss + proximal/2 |(unknowns - centre) / units|²,
 *
 * where the loss is the mean, weighted by mass, of the squared distance from each target to its
 * optimal set, or to its forecast. Each call's result depends on its arguments alone (unless
 * `warm`), at any thread count. */
#pragma once

#include "opo/base/cancel.h"
#include "opo/base/pool.h"
#include "opo/base/random.h"
#include "opo/inverse/observations.h"

struct fit_goal {
    int count;
    const double *points;  /* (count, variables) */
    const double *masses;  /* (count); NULL for equal ones. Targets of zero mass are skipped. */
    const double *signals; /* (count, signals) */
    const double *weights; /* (count, objectives); NULL for one objective */
    const double *scales;  /* (variables); NULL for ones */
    const double *centre;  /* (unknowns); NULL without a proximal term */
    const double *units;   /* (unknowns); NULL for ones */
    double proximal;       /* 1/rate for an online update */
    double ceiling;        /* above zero, a search may give up on values that stay above it */
    double enough;         /* a value at which a search may stop */
    int stride;            /* above one, only every stride-th target counts */
    const char *source;    /* with `lines` (count), to place a failure; both may be NULL */
    const int *lines;
    const int8_t *sides;          /* NULL, or a guess of each active set, as in struct qp_solver */
    const atomic_bool *cancel;    /* ends a search early, with the best so far */
    const struct unknown *ranges; /* (unknowns) in place of the problem's; may be NULL */
    bool forecast;  /* of several optima, the one that `opo solve` gives counts, not the nearest */
    bool no_lapses; /* whole numbers get a plain logit */
    bool thorough;  /* the search for linear costs goes on past its first local minimum */
    bool warm;      /* the last call had the same targets, and its active sets are the guess */

    /* NULL, or `weights` itself: each target then takes the weights that suit it best, and they are
     * left here. See projection_solve() for the allowance. */
    double *free_weights;
    double allowance;
};

/* Every observation as a target. */
struct fit_goal fit_goal_of(const struct observations *data);

/* Target `index` of a goal, alone. */
struct fit_goal fit_goal_row(const struct problem *problem, const struct fit_goal *goal, int index);

struct fit_result {
    double loss;    /* infinite if some target's program has no optimum */
    double value;   /* the loss and the proximal term */
    bool converged; /* the descent stopped by itself */
    bool global;    /* the exact search proved it best */
    long nodes;     /* of the exact search */
};

struct fit;

/* For goals of up to `capacity` targets. The pool may be NULL. */
struct fit *fit_new(const struct problem *problem, int capacity, struct pool *pool,
                    struct error *err);
void fit_delete(struct fit *fit);
OWNABLE(fit_delete, struct fit)
const struct problem *fit_problem(const struct fit *fit);

/* Hears of every step of a long search, on the caller's thread. An exact search gives the share of
 * its nodes that it has used, and others NaN. */
typedef void fit_watcher(void *context, double share);
void fit_watch(struct fit *fit, fit_watcher *watcher, void *context);

/* True if every unknown is a cost of a linear objective, so that the loss is a step function. */
bool fit_is_stepwise(const struct fit *fit);

/* The loss, and in `nearest` (count, variables; may be NULL) each target's nearest optimum. */
double fit_loss(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                double *nearest);

/* After an infinite loss: says which program has no optimum, and why. Is false. */
bool fit_explain(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                 struct error *err);

/* Gives `gram` (unknowns, unknowns) the mean of J'J, for the Jacobians J of the scaled decisions.
 */
void fit_information(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                     double *gram);

/* The share of targets, by mass, that had more than one optimum in the last loss. */
double fit_tied_share(const struct fit *fit);

/* The searches start from `unknowns` and replace them, never by worse ones. */

enum { FIT_ITERATIONS = 50, FIT_RESTARTS = 8, FIT_THOROUGH_ATTEMPTS = 12 };

/* Up to `iterations` Gauss-Newton steps across active sets. With one target and a proximal term
 * it also tries the neighbouring active sets that a slope cannot see. */
struct fit_result fit_descend(struct fit *fit, const struct fit_goal *goal, int iterations,
                              double *unknowns);

/* One attempt to leave a flat piece or a local minimum. Attempt 0 descends a smoothed loss from
 * `unknowns`; 1 starts where the targets make the unknown constraints tight; the others search at
 * random, and for a forecast loss from FIT_THOROUGH_ATTEMPTS on mostly without smoothing. */
struct fit_result fit_restart(struct fit *fit, const struct fit_goal *goal, int attempt,
                              struct rng rng, double *unknowns);

/* A descent and then `restarts` attempts. */
struct fit_result fit_local(struct fit *fit, const struct fit_goal *goal, int restarts,
                            struct rng rng, double *unknowns);

/* For a forecast loss: moves to the middle of the unknowns that give the same decisions, so that
 * those are clearly best. Gives the loss. */
double fit_centre(struct fit *fit, const struct fit_goal *goal, double *unknowns);

/* The loss that rounding alone would give: no search can do better. */
double fit_rounding_loss(const struct fit *fit, const struct fit_goal *goal);

enum { FIT_EXACT_MAX_VARIABLES = 600, FIT_EXACT_NODES = 200000 };

/* True if problem_is_affine() and the search's program, with a copy of the variables and the
 * multipliers for each of `count` targets, is within FIT_EXACT_MAX_VARIABLES. */
bool fit_can_be_exact(const struct problem *problem, int count);

/* Branch and bound over complementarity, for up to `nodes` nodes; good `unknowns` shorten it.
 * Fails unless fit_can_be_exact(), or if memory runs out. */
bool fit_exact(struct fit *fit, const struct fit_goal *goal, long nodes, double *unknowns,
               struct fit_result *result, struct error *err);

enum { FIT_BOX_MAX_UNKNOWNS = 3 };

/* As fit_exact(), for any number of targets of equal mass, one objective and no proximal term. */
bool fit_split_boxes(struct fit *fit, const struct fit_goal *goal, long nodes, double *unknowns,
                     struct fit_result *result, struct error *err);
