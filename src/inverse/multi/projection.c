/* The talk's loss without sampled weights, for one observation y:
 *
 *     l(y, θ) = min ‖y − x(w, θ)‖² over w on the simplex,
 *
 * by Gauss-Newton steps in w. Where some change of w does not move x, as at a vertex, a ratio test
 * on the multipliers finds where it begins to. A fit of θ that removes the tangents ∂x/∂w from its
 * Jacobians is variable projection (Golub and Pereyra 1973), in Kaufman's form (1975). */
#include "tangents.h"

enum { MAX_STEPS = 16, MAX_HALVINGS = 5, MAX_DEGENERATE_PIVOTS = 6 };

/* Among more variables than this, one constraint bends the Pareto set too little to matter. */
enum { FOLD_VARIABLES = 32 };

/* A gain below this share of the distance ends the search. */
static const double CONVERGED = 1e-6;

/* A fold is tried if its squared distance is within this many variances of the residual. */
static const double FOLD_VARIANCES = 4;

/* The squared distance to the optimum of these weights; infinite if there is none. */
static double distance_at(struct projection *self, const double *weights, enum qp_status *status)
{
    struct forward_query *query = self->query;
    dense_copy(self->solved, weights, self->count);
    query->situation.weights = self->solved;
    *status = forward_solve(self->forward, query);
    query->fresh = false;
    return *status == QP_OPTIMAL ? scaled_distance(forward_decision(self->forward), self->target,
                                                   query->scales, self->n)
                                 : INFINITY;
}

/* Moves `here` if the step, or a part of it, lowers the distance. */
static bool take_step(struct projection *self, double *distance)
{
    for (int halving = 0; halving <= MAX_HALVINGS; halving++) {
        enum qp_status status;
        tangents_move_weights(self, self->here, ldexp(1, -halving), self->step, self->trial);
        const double reached = distance_at(self, self->trial, &status);
        if (reached < *distance) {
            *distance = reached;
            dense_copy(self->here, self->trial, self->count);
            return true;
        }
    }
    return false;
}

static void restore(struct projection *self)
{
    enum qp_status status;
    if (isfinite(distance_at(self, self->here, &status))) {
        tangents_linearise(self);
        tangents_find_step(self);
    }
}

/* Tries both ends of each flat direction, through the pivots that leave x where it is. If none
 * helps, `centre` is the middle of those ends. */
static bool leave_flat(struct projection *self, double *distance)
{
    const int count = self->count, ways = 2 * self->flats;
    double start[PROBLEM_MAX_OBJECTIVES], change[PROBLEM_MAX_OBJECTIVES],
        end[PROBLEM_MAX_OBJECTIVES];
    dense_copy(start, self->here, count);
    dense_zero(self->centre, count);
    for (int way = 0; way < ways; way++) {
        dense_zero(change, count);
        dense_add(change, way % 2 ? 1 : -1, self->flat_changes + way / 2 * count, count);
        bool moved = false;
        for (int pivot = 0;
             pivot < MAX_DEGENERATE_PIVOTS && tangents_ratio_test(self, change, end, self->trial);
             pivot++) {
            enum qp_status status;
            const double reached = distance_at(self, self->trial, &status);
            moved = true;
            dense_copy(self->here, self->trial, count);
            if (reached < *distance * (1 - 1e-12)) {
                *distance = reached;
                return true;
            }
            if (reached > *distance * (1 + 1e-12))
                break;
        }
        dense_add(self->centre, 1.0 / ways, end, count);
        dense_copy(self->here, start, count);
        if (moved)
            restore(self);
    }
    return false;
}

/* Steps and ratio tests until neither helps. Gives up if the first step cannot get below `goal`. */
static double descend(struct projection *self, double distance, double goal)
{
    const double rounding = 1e-26 * inner(self, self->target, self->target);
    self->centred = false;
    for (int steps = 0;; steps++) {
        tangents_linearise(self);
        const double gain = tangents_find_step(self);
        if (steps == MAX_STEPS || distance - gain >= goal)
            return distance;
        goal = INFINITY;
        if (gain > CONVERGED * distance + rounding) {
            if (take_step(self, &distance))
                continue;
            restore(self);
        }
        if (self->flats == 0 || !leave_flat(self, &distance)) {
            self->centred = self->flats > 0;
            return distance;
        }
    }
}

/* Within the noise of a fold, each side has a local minimum. */
static void cross_fold(struct projection *self, double distance)
{
    double former[PROBLEM_MAX_OBJECTIVES];
    enum qp_status status;
    if (self->flats > 0 || self->n > FOLD_VARIABLES ||
        !tangents_find_fold(self, distance * MIN(1, FOLD_VARIANCES / MAX(self->n - self->rank, 1))))
        return;
    dense_copy(former, self->here, self->count);
    tangents_move_weights(self, former, 1, self->step, self->here);
    const double beyond = distance_at(self, self->here, &status);
    if (isfinite(beyond) && descend(self, beyond, distance) < distance)
        return;
    dense_copy(self->here, former, self->count);
    restore(self);
    self->centred = false;
}

/* The held weights' tangents join the basis if they then explain all that lies beyond the edge. */
static void allow_overshoot(struct projection *self, double allowance)
{
    bool held[PROBLEM_MAX_OBJECTIVES];
    memcpy(held, self->held, self->count * sizeof *held);
    memset(self->held, 0, self->count * sizeof *held);
    tangents_orthonormalise(self);
    dense_copy(self->tilt, self->residual, self->n);
    projection_remove_tangents(self, self->tilt);
    dense_add(self->tilt, -1, self->residual, self->n);
    const double overshoot = sqrt(inner(self, self->tilt, self->tilt));
    dense_copy(self->moved_target, self->target, self->n);
    dense_add(self->moved_target, overshoot > allowance ? allowance / overshoot : 1, self->tilt,
              self->n);
    self->query->target = self->moved_target;
    if (overshoot > allowance) {
        memcpy(self->held, held, self->count * sizeof *held);
        tangents_orthonormalise(self);
    }
}

enum qp_status projection_solve(struct projection *self, struct forward *forward,
                                struct forward_query *query, double *weights, double allowance)
{
    self->forward = forward;
    self->query = query;
    self->target = query->target;
    query->target = NULL;
    for (int i = 0; i < self->n; i++)
        self->metric[i] = query->scales ? 1 / (query->scales[i] * query->scales[i]) : 1;
    tangents_build_objectives(self, query->situation);
    tangents_move_weights(self, weights, 0, weights, self->here);

    enum qp_status status;
    const double distance = distance_at(self, self->here, &status);
    if (status == QP_OPTIMAL)
        cross_fold(self, descend(self, distance, INFINITY));
    query->target = self->target;
    if (status != QP_OPTIMAL)
        return status;
    bool on_edge = false;
    for (int k = 0; k < self->count; k++)
        on_edge |= self->here[k] <= 2 * LEAST_WEIGHT;
    if (on_edge && allowance > 0)
        allow_overshoot(self, allowance);
    dense_copy(weights, self->centred ? self->centre : self->here, self->count);
    return status;
}
