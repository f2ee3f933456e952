/* The decisions that each target's program is known to give, for unknown costs of a linear
 * objective. Those leave the feasible set alone, so a decision stays a candidate at any costs, and
 * the loss can be searched over without solving anything. */
#pragma once

#include "fit_state.h"

/* A candidate's objective, to minimise, is terms[0] + terms[1...]' costs. */
struct pooled_decision {
    int next;    /* of the same target, or -1 */
    double loss; /* times the target's mass */
};

struct loss_breakpoint {
    double at, change; /* of the loss */
};

struct cost_pool {
    int p, target_count, count, capacity;
    int *first; /* (targets): a candidate, or -1 */
    struct pooled_decision *decisions;
    double *terms;                       /* (count, 1 + p) */
    struct loss_breakpoint *breakpoints; /* (count + 1), scratch */

    const struct unknown *ranges;
    double *widths; /* (p): zero for an unknown that is not a free cost */
    double *normal; /* (p), scratch */
};

/* Keeps the decision, unless it is known or memory has run out. */
void cost_pool_add(struct cost_pool *pool, int target, const double *terms, double loss);

/* The summed loss of the candidates that these costs choose. A tie counts the worse. */
double cost_pool_loss(const struct cost_pool *pool, const double *costs);

/* Moves to the middle of the best stretch of the line, within `radius` (a share of each range). If
 * none is better than the present one, it moves only if `centring`. True if the loss fell. */
bool cost_pool_search_line(struct cost_pool *pool, const double *direction, double radius,
                           bool centring, double *costs);

/* Moves to costs under which each target's candidate of least loss beats the others by `margin` (a
 * share of the ranges), or comes nearest to that. Uses the fit's model and step. */
void cost_pool_separate(struct cost_pool *pool, struct fit *fit, double margin, double *costs);
