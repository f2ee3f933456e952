/* What the searches of a fit share. */
#pragma once

#include "opo/base/macros.h"
#include "opo/decide/forward_state.h"
#include "opo/inverse/fit.h"
#include "opo/solve/dense.h"

enum { FIT_MAX_SHARDS = 16, FIT_NEIGHBOURS = 4 };

/* Near some unknowns, the loss after a step d is about loss + 2 slope'd + d'gram d. */
struct loss_model {
    double loss;
    double *slope, *gram;
};

/* Sums over a range of targets. */
struct shard {
    struct loss_model sums;
    double mass, tied_mass;
    int failed; /* the first target without an optimum, or -1 */
};

struct fit {
    const struct problem *problem;
    const struct unknown *ranges; /* of this call */
    struct unknown *narrowed;     /* (unknowns), for a descent that holds some */
    bool *stepwise; /* (unknowns): only a cost, of an objective whose optimum can jump */
    bool *curving;  /* (unknowns): stands in a quadratic term */
    struct pool *pool;
    struct forward **forwards;       /* one for each thread, then NULL */
    struct projection **projections; /* one for each thread, with several objectives */
    double *best_weights; /* (capacity, objectives): free weights at the best of a descent */
    double **weighted;    /* one for each thread: scratch (variables) */
    struct shard shards[FIT_MAX_SHARDS];
    int8_t *sides;        /* (capacity, constraints): each target's last active set */
    int8_t *centre_sides; /* (constraints) */
    bool *solved;         /* (capacity): whether it has one from this call */
    int failed;           /* the first target without an optimum in the last loss, or -1 */
    double tied_share;
    bool at_best; /* the last evaluation of a descent was at its result */

    struct loss_model here, there;
    struct qp step; /* the next step, in `units` of each unknown */
    struct qp_solver stepper;
    double *units, *trial, *candidate, *other, *previous, *gradient; /* (unknowns) */
    double *neighbours;   /* (FIT_NEIGHBOURS, unknowns) */
    double *mean;         /* (variables) of the targets */
    const double *anchor; /* what a pull draws decisions to; NULL for their own targets */
    struct exact_search *exact;
    struct cost_search *costs;      /* NULL if no unknown is stepwise */
    struct integer_search *integer; /* NULL unless some variable is whole */
    fit_watcher *watcher;
    void *watcher_context;
    struct arena arena, exact_arena;
};

static inline void fit_report(const struct fit *fit, double share)
{
    if (fit->watcher)
        fit->watcher(fit->watcher_context, share);
}

int fit_shard_count(int targets);

/* Forgets the active sets of earlier calls, so that they cannot affect this one. */
void fit_begin(struct fit *fit, const struct fit_goal *goal);

struct forward_query fit_query(const struct problem *problem, const struct fit_goal *goal,
                               int target, const double *unknowns);

static inline double fit_mass(const struct fit_goal *goal, int target)
{
    return goal->masses ? goal->masses[target] : 1;
}

/* The curvature of the proximal term along an unknown. */
static inline double fit_stiffness(const struct fit_goal *goal, int unknown)
{
    const double unit = goal->units ? goal->units[unknown] : 1;
    return goal->centre ? goal->proximal / (unit * unit) : 0;
}

static inline int fit_stride(const struct fit_goal *goal)
{
    return goal->stride > 1 ? goal->stride : 1;
}

/* The loss. A `pull` above zero draws each decision towards its target, which smooths the loss.
 * `model` and `nearest` may be NULL. */
double fit_evaluate(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                    double pull, struct loss_model *model, double *nearest);

double fit_proximal_term(const struct fit *fit, const struct fit_goal *goal,
                         const double *unknowns);

/* Puts in fit->trial the minimum of fit->here and the proximal term, within the box and `radius`
 * (in fit->units). Gives the gain that the model promises. */
double fit_step(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                double radius);

/* Gauss-Newton steps in a trust region, until they promise less than `tolerance` of the value. */
struct gauss_newton {
    int iterations;
    double tolerance, pull;
};
struct fit_result fit_gauss_newton(struct fit *fit, const struct fit_goal *goal,
                                   struct gauss_newton descent, double *unknowns);

/* For one target, just evaluated with a model at `unknowns`: fills fit->neighbours with promising
 * points in adjacent active sets, best first, and gives their number. */
int fit_find_neighbours(struct fit *fit, const struct fit_goal *goal, const double *unknowns);

/* Builds a target's program in the first forward solver, as if the target were its solution. */
struct forward *fit_pose_at_target(struct fit *fit, const struct fit_goal *goal, int target,
                                   const double *unknowns);

/* Least squares, as if every constraint that has unknowns were tight at every target. False if
 * there is no such constraint. */
bool fit_make_tight(struct fit *fit, const struct fit_goal *goal, double *unknowns);

/* Puts each unknown limit where it just admits all targets. One that binds in a few rows only has
 * no slope when it is looser, and least squares would make it far too tight. */
void fit_enclose_targets(struct fit *fit, const struct fit_goal *goal, double *unknowns);

/* Makes room for exact searches over this many targets. False if memory runs out. */
bool fit_exact_reserve(struct fit *fit, int targets);

struct priced_box {
    const double *low, *high, *centre, *slope; /* (unknowns) */
};

/* For one target: a bound below its loss less slope'(unknowns - centre), within the box. `known` is
 * a value that it takes there, or infinite. */
double fit_exact_bound(struct fit *fit, const struct fit_goal *row, const struct priced_box *box,
                       double known);

/* Test arena->failed. */
struct cost_search *cost_search_new(const struct problem *problem, int capacity,
                                    struct arena *arena);
void cost_search_done(struct cost_search *search);

/* For a forecast loss, which is `loss` at the unknowns: improves the stepwise ones, or with
 * `centring` moves them away from ties. Gives the new loss. */
double fit_search_costs(struct fit *fit, const struct fit_goal *goal, bool centring, double loss,
                        double *unknowns);

void fit_clamp(const struct fit *fit, double *unknowns);
