/* The iterations of the QP solver. From the optimum of the guessed active set, dual steps (Goldfarb
 * and Idnani 1983) reach a feasible point, for a cost that is shifted so that the guess is dual
 * feasible. Primal active-set steps then reach the optimum of the true cost. */
#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/solve/dense.h"
#include "qp_basis.h"

/* All relative. */
static const double EXCUSABLE = 1e-8, OPTIMAL = 1e-11;
/* A slope below this proves no unboundedness: it may be rounding in the direction. */
static const double DOUBTFUL = 1e-7;
static const double DUAL_SHIFT = 1e-7;

enum { STEPS_PER_CONSTRAINT = 50 };

static int constraint_count(const struct qp_work *work)
{
    return work->n + work->qp->rows;
}

static bool is_inequality(const struct qp_work *work, int direction)
{
    return work->roles[direction] >= 0 && !qp_is_equation(work->qp, work->roles[direction]);
}

static void find_activities(const struct qp_work *work, const double *x, double *values)
{
    const int n = work->n;
    dense_copy(values, x, n);
    for (int r = 0; r < work->qp->rows; r++)
        values[n + r] = dense_dot(work->qp->matrix + r * n, x, n);
}

static void find_slopes(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    const struct qp *qp = work->qp;
    const int n = work->n;
    dense_copy(work->gradient, qp->linear, n);
    if (work->stiffness > 0)
        dense_add_rows(work->gradient, solver->x, qp->quadratic, n, n);
    double largest = 0;
    for (int i = 0; i < n; i++) {
        work->magnitudes[i] = fabs(qp->linear[i]) + fabs(qp->quadratic[i * n + i] * solver->x[i]) +
                              fabs(work->gradient[i]);
        largest = MAX(largest, work->magnitudes[i] * work->norms[i]);
    }
    dense_add(work->magnitudes, QP_SPILL * largest, work->weights, n);
    work->slope_size = largest + QP_SPILL * largest;
    basis_project(work, work->gradient, work->slopes);
}

/* work->step = the way to the optimum of the active set. False if no direction is curved. */
static bool newton_step(struct qp_work *work)
{
    bool curved = false;
    for (int j = 0; j < work->n; j++) {
        work->mix[j] = work->roles[j] == ROLE_CURVED ? -work->slopes[j] : 0;
        curved |= work->roles[j] == ROLE_CURVED;
    }
    dense_zero(work->step, work->n);
    if (curved)
        basis_combine(work, work->mix, work->step);
    return curved;
}

static void snap_to_bounds(struct qp_solver *solver)
{
    for (int i = 0; i < solver->work->n; i++)
        if (solver->sides[i])
            solver->x[i] = qp_end(solver->work->qp, i, solver->sides[i]);
}

/* Moves x to the optimum of the active set, feasible or not, and finds the slopes there. */
static void settle(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    if (work->stiffness > 0) /* or no direction is curved */
        find_slopes(solver);
    for (int j = 0; j < work->n; j++) {
        const int role = work->roles[j];
        if (role >= 0)
            work->mix[j] = qp_end(work->qp, role, solver->sides[role]) -
                           qp_activity(work->qp, role, solver->x);
        else
            work->mix[j] = role == ROLE_CURVED ? -work->slopes[j] : 0;
    }
    basis_combine(work, work->mix, solver->x);
    snap_to_bounds(solver);
    find_slopes(solver);
}

/* The length against which a distance from a constraint is judged. */
static double reach(const struct qp_solver *solver)
{
    double largest = QP_SPILL;
    for (int i = 0; i < solver->work->n; i++)
        largest = MAX(largest, fabs(solver->x[i]) * solver->work->weights[i]);
    return largest;
}

/* The inactive constraint that x is furthest outside, or -1. */
static int most_violated(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    find_activities(work, solver->x, work->values);
    int worst = -1;
    double furthest = work->feasible * reach(solver);
    for (int i = 0; i < constraint_count(work); i++) {
        const double value = work->values[i];
        const double gap = MAX(work->qp->lower[i] - value, value - work->qp->upper[i]);
        if (gap > furthest * work->norms[i] && !solver->sides[i] && !work->excused[i]) {
            if (work->norms[i] == 0)
                return i;
            furthest = gap / work->norms[i];
            worst = i;
        }
    }
    return worst;
}

/* A small multiplier, uneven so that dual steps do not tie. */
static double dual_shift(const struct qp_work *work, int direction)
{
    struct rng rng = {(uint64_t)direction};
    return DUAL_SHIFT * (work->slope_size > 0 ? work->slope_size : 1) * rng_between(&rng, 1, 2) /
           work->norms[work->roles[direction]];
}

/* How fast a direction's multiplier falls as that of the entering constraint grows. */
static double dual_speed(const struct qp_work *work, int direction, int side)
{
    return is_inequality(work, direction)
               ? side * work->sides[work->roles[direction]] * work->rates[direction]
               : 0;
}

/* The active direction whose multiplier reaches zero first, or -1. Of near ties it takes the best
 * pivot (Harris's rule). */
static int dual_blocker(struct qp_work *work, int constraint, int side, double *length)
{
    const double *lengths = basis_lengths(work);
    const double least = QP_PIVOT_TOLERANCE * work->norms[constraint];
    const double slack = DUAL_SHIFT / 100 * work->slope_size;
    double limit = INFINITY, steepest = least;
    for (int j = 0; j < work->n; j++) {
        const double speed = dual_speed(work, j, side);
        if (speed > least * lengths[j])
            limit = MIN(limit, (work->duals[j] + slack * lengths[j]) / speed);
    }
    int best = -1;
    *length = INFINITY;
    for (int j = 0; j < work->n; j++) {
        const double speed = dual_speed(work, j, side);
        if (speed > steepest * lengths[j] && work->duals[j] / speed <= limit) {
            steepest = speed / lengths[j];
            *length = work->duals[j] / speed;
            best = j;
        }
    }
    return best;
}

/* work->mix = the cheapest way to move a constraint, in curved directions; gives its rate. */
static double curved_way(struct qp_work *work, int constraint, int side)
{
    const bool movable = basis_steepest(work, constraint, ROLE_CURVED) >= 0;
    for (int j = 0; j < work->n; j++)
        work->mix[j] = movable && work->roles[j] == ROLE_CURVED ? side * work->rates[j] : 0;
    return dense_dot(work->mix, work->mix, work->n);
}

/* Moves x onto a violated constraint, releasing others on the way. False if nothing can. */
static bool enforce(struct qp_solver *solver, int constraint)
{
    struct qp_work *work = solver->work;
    const int n = work->n;
    const int side =
        work->values[constraint] < work->qp->lower[constraint] ? QP_AT_LOWER : QP_AT_UPPER;
    double gap = fabs(qp_end(work->qp, constraint, side) - work->values[constraint]), dual = 0;
    for (;;) {
        basis_rates(work, constraint);
        const int flat = basis_steepest(work, constraint, ROLE_FLAT);
        if (flat >= 0) {
            dense_add(solver->x, side * gap / work->rates[flat], basis_column(work, flat), n);
            break;
        }
        double blocked;
        const int blocker = dual_blocker(work, constraint, side, &blocked);
        const double rate = curved_way(work, constraint, side);
        if (blocker < 0 && !(rate > 0 && gap / rate < INFINITY)) {
            work->excused[constraint] = gap <= EXCUSABLE * work->norms[constraint] * reach(solver);
            return work->excused[constraint];
        }
        const bool arrives = rate > 0 && gap / rate <= blocked;
        const double length = arrives ? gap / rate : blocked;
        for (int j = 0; j < n; j++) {
            work->mix[j] *= length;
            work->duals[j] = MAX(0, work->duals[j] - length * dual_speed(work, j, side));
        }
        if (rate > 0)
            basis_combine(work, work->mix, solver->x);
        gap -= length * rate;
        dual += length;
        if (arrives)
            break;
        basis_release(work, blocker);
    }
    const int direction = basis_add(work, constraint, side);
    work->duals[direction] = dual + dual_shift(work, direction);
    return true;
}

static enum qp_status reach_feasible(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    memset(work->excused, false, (size_t)constraint_count(work));
    int constraint = most_violated(solver);
    if (constraint < 0)
        return QP_OPTIMAL;
    for (int j = 0; j < work->n; j++)
        work->duals[j] = is_inequality(work, j) ? fabs(work->slopes[j]) + dual_shift(work, j) : 0;
    for (int steps = STEPS_PER_CONSTRAINT * constraint_count(work); constraint >= 0; steps--) {
        solver->culprit = constraint;
        if (steps == 0)
            return QP_STALLED;
        if (!enforce(solver, constraint))
            return QP_INFEASIBLE;
        constraint = most_violated(solver);
    }
    snap_to_bounds(solver);
    find_slopes(solver);
    return QP_OPTIMAL;
}

/* How steeply the objective falls along a flat direction or off an active inequality. */
static double descent(const struct qp_work *work, int direction)
{
    if (work->roles[direction] == ROLE_FLAT)
        return fabs(work->slopes[direction]);
    return is_inequality(work, direction)
               ? -work->sides[work->roles[direction]] * work->slopes[direction]
               : 0;
}

/* The steepest way down, or -1 at the optimum. With `rng`, any way down, which breaks cycles. */
static int choose_direction(struct qp_work *work, double tolerance, struct rng *rng)
{
    int best = -1;
    double highest = 0;
    for (int j = 0; j < work->n; j++) {
        const double slope = descent(work, j);
        if (slope <= 0)
            continue;
        const double score = rng ? 1 + rng_uniform(rng) : slope / basis_lengths(work)[j];
        if (score > highest && slope > tolerance * basis_slope_size(work, j)) {
            highest = score;
            best = j;
        }
    }
    return best;
}

/* The room that an inactive constraint leaves for a move along work->step. */
static double room(const struct qp_work *work, int constraint)
{
    const double value = work->values[constraint];
    const double gap = work->speeds[constraint] < 0 ? value - work->qp->lower[constraint]
                                                    : work->qp->upper[constraint] - value;
    return MAX(gap, 0);
}

/* The constraint that ends a move along work->step before *length, or -1; by Harris's rule. */
static int primal_blocker(struct qp_solver *solver, double *length)
{
    struct qp_work *work = solver->work;
    find_activities(work, solver->x, work->values);
    find_activities(work, work->step, work->speeds);
    const double least = QP_PIVOT_TOLERANCE * dense_length(work->step, work->weights, work->n);
    const double slack = work->feasible * reach(solver) / 2;
    double limit = *length, steepest = least;
    for (int i = 0; i < constraint_count(work); i++) {
        const double speed = fabs(work->speeds[i]);
        if (!solver->sides[i] && speed > least * work->norms[i])
            limit = MIN(limit, (room(work, i) + slack * work->norms[i]) / speed);
    }
    if (limit >= *length)
        return -1;
    int best = -1;
    for (int i = 0; i < constraint_count(work); i++) {
        const double speed = fabs(work->speeds[i]);
        if (!solver->sides[i] && speed > steepest * work->norms[i] &&
            room(work, i) / speed <= limit) {
            steepest = speed / work->norms[i];
            *length = room(work, i) / speed;
            best = i;
        }
    }
    return best;
}

/* Frees a direction and sets work->step along it. Gives the length of the whole step. */
static double leave(struct qp_work *work, int direction)
{
    const double slope = work->slopes[direction];
    if (work->roles[direction] >= 0)
        basis_release(work, direction);
    const double *column = basis_column(work, direction);
    const bool curved = work->roles[direction] == ROLE_CURVED;
    dense_zero(work->step, work->n);
    dense_add(work->step, curved ? -dense_dot(column, work->gradient, work->n) : -slope, column,
              work->n);
    return curved ? 1 : INFINITY;
}

static int fastest_variable(const struct qp_work *work)
{
    int fastest = 0;
    for (int i = 1; i < work->n; i++)
        if (fabs(work->step[i]) * work->weights[i] >
            fabs(work->step[fastest]) * work->weights[fastest])
            fastest = i;
    return fastest;
}

/* `stationary` says that x is already the optimum of the active set. */
static enum qp_status reach_optimal(struct qp_solver *solver, bool stationary)
{
    struct qp_work *work = solver->work;
    struct rng rng = {0};
    int standstills = 0;
    double tolerance = OPTIMAL;
    for (int steps = STEPS_PER_CONSTRAINT * constraint_count(work); steps > 0; steps--) {
        double length = 1;
        if (stationary || !newton_step(work)) {
            const int direction =
                choose_direction(work, tolerance, standstills > 2 * work->n ? &rng : NULL);
            if (direction < 0)
                return QP_OPTIMAL;
            length = leave(work, direction);
        }
        const int blocker = primal_blocker(solver, &length);
        if (isinf(length) && tolerance == DOUBTFUL) {
            solver->culprit = fastest_variable(work);
            return QP_UNBOUNDED;
        }
        if (isinf(length)) {
            tolerance = DOUBTFUL;
            continue;
        }
        standstills = length > 0 ? 0 : standstills + 1;
        dense_add(solver->x, length, work->step, work->n);
        stationary = blocker < 0;
        if (blocker >= 0) {
            basis_rates(work, blocker);
            if (basis_add(work, blocker, work->speeds[blocker] < 0 ? QP_AT_LOWER : QP_AT_UPPER) < 0)
                stationary = true;
            snap_to_bounds(solver);
        }
        find_slopes(solver);
    }
    return QP_STALLED;
}

enum qp_status qp_iterate(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    settle(solver);
    const int updates = work->updates;
    enum qp_status status = reach_feasible(solver);
    if (status == QP_OPTIMAL)
        status = reach_optimal(solver, updates == work->updates);
    dense_zero(solver->multipliers, constraint_count(work));
    for (int j = 0; status == QP_OPTIMAL && j < work->n; j++)
        if (work->roles[j] >= 0)
            solver->multipliers[work->roles[j]] = work->slopes[j];
    return work->concave ? QP_NONCONVEX : status;
}
