/* Programs, solving them until a verdict passes its check, and what can be read off the answer. */
#include "opo/solve/qp.h"

#include <lapacke.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "qp_basis.h"

/* A multiplier this small, relative to its terms, is a tie. */
static const double TIE_TOLERANCE = 1e-8;

/* How far below zero, relative to the diagonal, rounded data may put an eigenvalue. */
static const double CONVEX_TOLERANCE = 1e-7;

/* Natural units further apart than this make ties of small multipliers, unless they are in use. */
static const double WIDE_UNITS = 1e4;

/* Most programs pass at once in their own units, and never pay for finding others. */
static const struct {
    bool scaled, fresh;     /* in natural units; from no active set */
    double feasible, error; /* the tolerances of the iterations and of the check */
} attempts[] = {
    {false, false, 1e-11, QP_EXACT}, {true, false, 1e-11, QP_EXACT}, {true, false, 1e-14, QP_EXACT},
    {true, false, 1e-14, 1e-6},      {true, true, 1e-11, 1e-6},      {false, true, 1e-11, 1e-6},
};

void qp_init(struct qp *qp, int variables, int rows, struct arena *arena)
{
    *qp = (struct qp){
        .variables = variables,
        .rows = rows,
        .quadratic = ARENA_ARRAY(arena, double, variables *variables),
        .linear = ARENA_ARRAY(arena, double, variables),
        .matrix = ARENA_ARRAY(arena, double, rows *variables),
        .lower = ARENA_ARRAY(arena, double, variables + rows),
        .upper = ARENA_ARRAY(arena, double, variables + rows),
    };
    for (int i = 0; !arena->failed && i < variables + rows; i++) {
        qp->lower[i] = -INFINITY;
        qp->upper[i] = INFINITY;
    }
}

void qp_clear(struct qp *qp)
{
    const int n = qp->variables;
    dense_zero(qp->quadratic, n * n);
    dense_zero(qp->linear, n);
    dense_zero(qp->matrix, qp->rows * n);
    for (int i = 0; i < n + qp->rows; i++) {
        qp->lower[i] = -INFINITY;
        qp->upper[i] = INFINITY;
    }
}

double qp_objective(const struct qp *qp, const double *x)
{
    const int n = qp->variables;
    double sum = 0;
    for (int i = 0; i < n; i++)
        if (x[i] != 0)
            sum += x[i] * (qp->linear[i] + dense_dot(qp->quadratic + i * n, x, n) / 2);
    return sum;
}

const char *qp_status_name(enum qp_status status)
{
    static const char *const names[] = {"optimal",    "infeasible", "unbounded",
                                        "non-convex", "stalled",    "undefined"};
    return names[status];
}

void qp_solver_init(struct qp_solver *solver, int variables, int rows, struct arena *arena)
{
    const int constraints = variables + rows;
    struct qp_work *work = ARENA_ARRAY(arena, struct qp_work, 1);
    *solver = (struct qp_solver){
        .x = ARENA_ARRAY(arena, double, variables),
        .multipliers = ARENA_ARRAY(arena, double, constraints),
        .sides = ARENA_ARRAY(arena, int8_t, constraints),
        .work = work,
    };
    if (!work)
        return;
    double **per_variable[] = {&work->lengths,    &work->gradient, &work->slopes,  &work->rates,
                               &work->magnitudes, &work->duals,    &work->step,    &work->column,
                               &work->product,    &work->mix,      &work->weights, &work->natural,
                               &work->terms};
    for (int i = 0; i < COUNT_OF(per_variable); i++)
        *per_variable[i] = ARENA_ARRAY(arena, double, variables + 1);
    work->sides = solver->sides;
    work->directions = ARENA_ARRAY(arena, double, variables *variables);
    work->roles = ARENA_ARRAY(arena, int, variables);
    work->norms = ARENA_ARRAY(arena, double, constraints);
    work->values = ARENA_ARRAY(arena, double, constraints);
    work->speeds = ARENA_ARRAY(arena, double, constraints);
    work->excused = ARENA_ARRAY(arena, bool, constraints);
}

void qp_guess(struct qp_solver *solver, const struct qp *qp, const double *point)
{
    memset(solver->sides, QP_INACTIVE, (size_t)qp->variables + (size_t)qp->rows);
    for (int i = 0; i < qp->variables; i++) {
        const double value = point ? point[i] : 0;
        if (value <= qp->lower[i])
            solver->sides[i] = QP_AT_LOWER;
        else if (value >= qp->upper[i])
            solver->sides[i] = QP_AT_UPPER;
    }
}

static void restart(struct qp_solver *solver, bool scaled, bool fresh)
{
    struct qp_work *work = solver->work;
    if (fresh)
        memset(solver->sides, QP_INACTIVE, (size_t)work->n + (size_t)work->qp->rows);
    if (fresh || scaled != work->scaled)
        dense_zero(solver->x, work->n);
    if (scaled)
        qp_natural_units(work);
    work->scaled = scaled;
    basis_rebuild(work);
}

static enum qp_status solve_and_check(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    for (int i = 0; i < work->n + work->qp->rows; i++) {
        solver->culprit = i;
        if (work->qp->lower[i] > work->qp->upper[i])
            return QP_INFEASIBLE;
    }
    for (int k = 0; k < COUNT_OF(attempts); k++) {
        if (k > 0)
            restart(solver, attempts[k].scaled, attempts[k].fresh);
        work->feasible = attempts[k].feasible;
        const enum qp_status status = qp_iterate(solver);
        if ((!work->natural_known && qp_verdict_error(solver, status, NULL) <= attempts[k].error) ||
            qp_verdict_error(solver, status, qp_natural_units(work)) <= attempts[k].error)
            return status;
    }
    return QP_STALLED;
}

enum qp_status qp_solve(struct qp_solver *solver, const struct qp *qp)
{
    struct qp_work *work = solver->work;
    work->qp = qp;
    work->n = qp->variables;
    work->scaled = work->natural_known = false;
    basis_rebuild(work);
    dense_zero(solver->x, qp->variables);
    return solve_and_check(solver);
}

enum qp_status qp_resolve(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    if (work->updates > 10 * work->n + 20) /* rounding has built up */
        basis_rebuild(work);
    for (int j = 0; j < work->n; j++) {
        const int role = work->roles[j];
        if (role >= 0 && isinf(qp_end(work->qp, role, solver->sides[role])))
            basis_release(work, j);
    }
    return solve_and_check(solver);
}

double qp_least_eigenvalue(struct qp_solver *solver, const struct qp *qp)
{
    const int n = qp->variables;
    struct qp_work *work = solver->work;
    dense_copy(work->directions, qp->quadratic, n * n);
    return LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'U', n, work->directions, n, work->product) == 0
               ? work->product[0]
               : NAN;
}

/* By a Cholesky factorisation, with the diagonal raised by the tolerance. */
bool qp_is_convex(struct qp_solver *solver, const struct qp *qp)
{
    const int n = qp->variables;
    double *rest = solver->work->directions;
    dense_copy(rest, qp->quadratic, n * n);
    for (int i = 0; i < n; i++) {
        double *row = rest + i * n;
        const double diagonal = row[i] + CONVEX_TOLERANCE * qp->quadratic[i * n + i];
        if (diagonal < 0 || (diagonal == 0 && dense_largest(row + i, n - i) > 0))
            return false;
        for (int k = i + 1; diagonal > 0 && k < n; k++)
            dense_add(rest + k * n + k, -row[k] / diagonal, row + k, n - k);
    }
    return true;
}

void qp_sensitivity(struct qp_solver *solver, const double *tilt, const double *shift,
                    double *motion)
{
    struct qp_work *work = solver->work;
    const int n = work->n;
    dense_copy(work->product, tilt, n);
    dense_add_rows(work->product, motion, work->qp->quadratic, n, n);
    basis_project(work, work->product, work->mix);
    for (int j = 0; j < n; j++) {
        const int role = work->roles[j];
        if (role >= 0)
            work->mix[j] = shift[role] - qp_activity(work->qp, role, motion);
        else
            work->mix[j] = role == ROLE_CURVED ? -work->mix[j] : 0;
    }
    basis_combine(work, work->mix, motion);
}

const double *qp_edge(const struct qp_solver *solver, int constraint)
{
    int direction = 0;
    while (solver->work->roles[direction] != constraint)
        direction++;
    return basis_column(solver->work, direction);
}

static bool is_tie(const struct qp_solver *solver, int direction)
{
    const struct qp_work *work = solver->work;
    const int role = work->roles[direction];
    return role >= 0 && !qp_is_equation(work->qp, role) &&
           fabs(solver->multipliers[role]) <= TIE_TOLERANCE * basis_slope_size(work, direction);
}

/* Solves again in natural units if a tie may be an effect of the program's own. */
static void confirm_ties(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    bool doubtful = false;
    for (int j = 0; !work->scaled && j < work->n; j++)
        doubtful |= work->slopes[j] != 0 && is_tie(solver, j);
    if (!doubtful)
        return;
    const double *units = qp_natural_units(work), largest = dense_largest(units, work->n);
    for (int j = 0; j < work->n; j++) {
        if (units[j] * WIDE_UNITS < largest) {
            restart(solver, true, false);
            solve_and_check(solver);
            return;
        }
    }
}

/* Judges all directions at once, which is quicker than is_tie() for each. */
static bool may_tie(const struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    const double *sizes = basis_slope_sizes(work);
    for (int j = 0; j < work->n; j++) {
        const int role = work->roles[j];
        if (role == ROLE_FLAT || (role >= 0 && !qp_is_equation(work->qp, role) &&
                                  fabs(solver->multipliers[role]) <= 2 * TIE_TOLERANCE * sizes[j]))
            return true;
    }
    return false;
}

/* Drops the inequalities that cost nothing to leave. True if a flat direction then exists. */
static bool release_ties(struct qp_solver *solver)
{
    struct qp_work *work = solver->work;
    if (!may_tie(solver))
        return false;
    confirm_ties(solver);
    bool flat = false;
    for (int j = 0; j < work->n; j++) {
        if (is_tie(solver, j)) {
            solver->multipliers[work->roles[j]] = 0;
            basis_release(work, j);
        }
        flat |= work->roles[j] == ROLE_FLAT;
    }
    return flat;
}

/* Optima share Qx, and hold every constraint whose multiplier is not zero. */
bool qp_optimal_face(struct qp_solver *solver, struct qp *face)
{
    if (!release_ties(solver))
        return false;
    struct qp_work *work = solver->work;
    const struct qp *qp = work->qp;
    const int n = work->n;
    face->variables = n;
    face->rows = qp->rows;
    dense_copy(face->matrix, qp->matrix, qp->rows * n);
    dense_copy(face->lower, qp->lower, n + qp->rows);
    dense_copy(face->upper, qp->upper, n + qp->rows);
    for (int j = 0; j < n; j++) {
        const int role = work->roles[j];
        if (role >= 0)
            face->lower[role] = face->upper[role] = qp_end(qp, role, solver->sides[role]);
        if (role != ROLE_CURVED)
            continue;
        const int added = n + face->rows;
        double *row = face->matrix + face->rows++ * n;
        dense_zero(row, n);
        dense_add_rows(row, basis_column(work, j), qp->quadratic, n, n);
        face->lower[added] = face->upper[added] = dense_dot(row, solver->x, n);
    }
    return true;
}
