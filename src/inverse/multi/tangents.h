/* What a projection knows of the Pareto set near its last solve, within that active set. */
#pragma once

#include "opo/base/macros.h"
#include "opo/decide/forward_state.h"
#include "opo/inverse/projection.h"
#include "opo/solve/dense.h"

/* No weight is zero, so that every optimum is Pareto optimal without a second solve. */
#define LEAST_WEIGHT 1e-7

struct projection {
    const struct problem *problem;
    int n, count; /* of variables, and of objectives */
    struct forward *forward;
    struct forward_query *query;
    const double *target;

    struct qp *objectives; /* each alone, at these unknowns and signals */
    double *unknowns, *signals;
    bool built;

    /* Steps in w keep the sum of the curvatures, as x is then linear in w if they are alike. The
     * objective with most of that sum is the reference, which makes up for the others' changes. */
    double *curvatures;
    int reference;
    double *gradients, *tangents; /* (count, n) */

    /* Gram-Schmidt on the tangents of the weights that are not held: `rank` orthonormal vectors,
     * then `flats` that vanish, each with the change of w that gives it. */
    bool *held;
    int rank, flats;
    double *basis, *changes, *flat_changes;

    bool centred; /* x is the same at `centre`, which is further inside its flat region */
    double *metric, *residual, *tilt, *moved_target, *no_shift;
    double *here, *trial, *step, *centre, *solved; /* (count) */
};

static inline double inner(const struct projection *self, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < self->n; i++)
        sum += a[i] * b[i] * self->metric[i];
    return sum;
}

void tangents_build_objectives(struct projection *self, struct situation situation);

/* to = from + length × change, back on the simplex. */
void tangents_move_weights(const struct projection *self, const double *from, double length,
                           const double *change, double *to);

void tangents_linearise(struct projection *self);

void tangents_orthonormalise(struct projection *self);

/* The Gauss-Newton step, with the weights held that are zero and would fall. Returns its gain. */
double tangents_find_step(struct projection *self);

/* Along a change that does not move x: `end` gets the weights at which a multiplier reaches zero,
 * and `beyond` those that then take x along that edge towards the target. False if a weight reaches
 * zero first. */
bool tangents_ratio_test(struct projection *self, const double *change, double *end,
                         double *beyond);

/* The nearest fold of the Pareto set, where the active set changes, if its squared distance from x
 * is below `limit`. `step` gets the change of weights that just passes it. */
bool tangents_find_fold(struct projection *self, double limit);
