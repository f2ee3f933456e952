/* The forward problem: the decision that is optimal in a given situation. One to a thread. */
#pragma once

#include "opo/decide/problem.h"

struct forward;

struct forward *forward_new(const struct problem *problem, struct error *err);
void forward_delete(struct forward *forward);
OWNABLE(forward_delete, struct forward)

struct forward_query {
    struct situation situation;
    const double *target; /* of several optima, take the nearest to this; NULL for any */
    const double *scales; /* distance is in these units of each variable; NULL for ones */
    const double *anchor; /* pull/2 times the squared distance to it joins the objective */
    double pull;

    /* (variables + constraints): the active set, a guess that the answer replaces. With NULL, or
     * with `fresh`, the guess is made from the target. */
    int8_t *sides;
    bool fresh;

    /* Of several optima, take the one that a solve without any guess gives, as `opo solve` does. */
    bool forecast;
};

/* Objectives of zero weight break ties first, so the decision is Pareto optimal. No allocation. */
enum qp_status forward_solve(struct forward *forward, const struct forward_query *query);

/* These describe the last solve, whose query's arrays must still be there. */
const double *forward_decision(const struct forward *forward);

/* After a solve without a target: whether other decisions may be as good, and the one of them
 * nearest to a target, which becomes the decision. */
bool forward_has_ties(struct forward *forward);
const double *forward_nearest(struct forward *forward, const double *target, const double *scales);

/* (unknowns, variables): the derivative of the decision, within its active set. */
double *forward_jacobian(struct forward *forward);

/* Puts a status other than QP_OPTIMAL into words, with the file and place. Is false. */
bool forward_explain(struct forward *forward, enum qp_status status, struct error *err);

/* The squared distance of every loss. */
static inline double scaled_distance(const double *a, const double *b, const double *scales, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        const double gap = scales ? (a[i] - b[i]) / scales[i] : a[i] - b[i];
        sum += gap * gap;
    }
    return sum;
}
