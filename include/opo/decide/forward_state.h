/* The inside of a forward solve, for the searches that look past its active set. */
#pragma once

#include "opo/base/random.h"
#include "opo/decide/forward.h"

/* The weighted objectives, then those of zero weight, then the distance to the target. */
enum { FORWARD_LEVELS = 3 };

/* Each level after the first optimises over the optima of the one before. */
struct level {
    struct qp qp;
    struct qp_solver solver;
    struct power_solver power; /* with terms, `qp` ends as the quadratic model at the optimum */
    const double *weights;     /* of the problem's objectives in this level's */
};

/* With whole-number variables: the last programme, its solver, and why that failed. */
struct integer_forward {
    struct decision_problem *problem;
    struct decision_solver *solver;
    struct error why;
};

struct forward {
    const struct problem *problem;
    struct forward_query query;
    struct level levels[FORWARD_LEVELS];
    int depth; /* levels used */
    enum { TIES_UNKNOWN, TIES_NONE, TIES_SOME } ties;
    struct level *face;   /* with ties, the level that finds the nearest */
    int concave;          /* an objective found not to be convex, or -1 */
    int *bounding;        /* (variables): the term whose origin is its lower bound, or -1 */
    bool *varying;        /* (objectives): whether convexity depends on the situation */
    int8_t *unknown_ends; /* (constraints): the sum of the sides whose ends are unknowns */
    double *tie_weights, *no_weights, *one_weight; /* (objectives) */

    /* Derivatives by each unknown, with x held: of the gradient of a level's Lagrangian
     * (unknowns, variables), and of the room at each constraint's end (unknowns, constraints). */
    double *tilts, *shifts;
    double *jacobian;
    struct integer_forward integer;
    struct arena arena;
};

/* Solves the first level in whole numbers. With `rng` it solves the last one again, with normal
 * noise of this size on each cost. */
enum qp_status forward_solve_integer(struct forward *forward, double noise, struct rng *rng);
void forward_integer_done(struct integer_forward *self);

/* Fills tilts and shifts for a level. Of an inactive constraint, see forward_moving_side(). */
void forward_differentiate(struct forward *forward, int level);

/* Adds to `gradient` that of an objective's terms, to minimise, at the first level's optimum. */
void forward_add_term_gradient(const struct forward *forward, int objective, double *gradient);

/* The end that a constraint is at; else the only one that is an unknown; else the nearer. */
int forward_moving_side(const struct forward *forward, const struct level *level, int constraint);
