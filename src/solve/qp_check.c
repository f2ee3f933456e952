/* Each verdict's certificate, checked against the program as given: the Karush-Kuhn-Tucker
 * conditions, Farkas's combination of constraints, or a ray. Every sum's error is taken relative to
 * its own terms (Oettli and Prager 1964), which no choice of units can change.
 *
 * A sum whose terms are all rounding would never pass. So given `units`, a small share of the
 * largest term anywhere, in those units, is added to each sum's. */
#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "qp_basis.h"

static const double SHARE = 1e-4;

/* In natural units. One variable that has run off further excuses nothing of the others. */
static const double FURTHEST = 1e3;

/* A contradiction below this, relative to its terms, may be rounding. */
static const double LEAST_GAP = 1e-11;

double qp_activity(const struct qp *qp, int constraint, const double *x)
{
    const int n = qp->variables;
    return constraint < n ? x[constraint] : dense_dot(qp->matrix + (constraint - n) * n, x, n);
}

/* NaN is the worst. */
static double worse(double error, double gap, double size)
{
    return gap <= error * size ? error : gap / size >= 0 ? gap / size : INFINITY;
}

/* Of the sum row·x. */
static double terms_size(const double *row, const double *x, int n, const double *units,
                         double reach)
{
    double size = 0;
    for (int j = 0; j < n; j++)
        size += fabs(row[j]) * (fabs(x[j]) + (units ? SHARE * reach * units[j] : 0));
    return size;
}

/* How far a point is from its constraints, or how fast a ray leaves them. */
static double outside(const struct qp_work *work, const double *x, bool ray, const double *units)
{
    const struct qp *qp = work->qp;
    const int n = work->n;
    double reach = units && !ray ? QP_SPILL : 0, error = 0;
    for (int j = 0; units && j < n; j++)
        reach = MAX(reach, fabs(x[j]) / units[j]);
    reach = ray ? reach : MIN(reach, FURTHEST);
    for (int i = 0; i < n + qp->rows; i++) {
        const double value = qp_activity(qp, i, x);
        const int side = ray ? QP_INACTIVE : work->sides[i];
        const double lower = ray && isfinite(qp->lower[i]) ? 0 : qp->lower[i];
        const double upper = ray && isfinite(qp->upper[i]) ? 0 : qp->upper[i];
        const double gap =
            side ? fabs(value - qp_end(qp, i, side)) : MAX(lower - value, value - upper);
        if (gap <= QP_EXACT * fabs(value))
            continue;
        error = worse(error, gap,
                      i < n ? fabs(value) + (units ? SHARE * reach * units[i] : 0)
                            : terms_size(qp->matrix + (i - n) * n, x, n, units, reach));
    }
    return error;
}

/* How far work->product, whose terms' sizes are work->terms, is from the active normals times
 * `factors`. One of the wrong sign for its side counts as zero. Gives the ends' sum and its size.
 */
static double unmatched(struct qp_work *work, const double *factors, double sign,
                        const double *units, double ends[2])
{
    const struct qp *qp = work->qp;
    const int n = work->n;
    double *restrict rest = work->product, *restrict terms = work->terms;
    for (int j = 0; j < n; j++) {
        const int role = work->roles[j];
        const double factor = factors[j];
        if (role < 0 || factor == 0 ||
            (sign * factor * work->sides[role] < 0 && !qp_is_equation(qp, role)))
            continue;
        ends[0] += factor * qp_end(qp, role, work->sides[role]);
        ends[1] += fabs(factor * qp_end(qp, role, work->sides[role]));
        if (role < n) {
            rest[role] -= factor;
            terms[role] += fabs(factor);
            continue;
        }
        const double *row = qp->matrix + (role - n) * n;
#pragma omp simd
        for (int k = 0; k < n; k++) {
            rest[k] -= factor * row[k];
            terms[k] += fabs(factor * row[k]);
        }
    }
    double largest = 0, error = 0;
    for (int k = 0; units && k < n; k++)
        largest = MAX(largest, terms[k] * units[k]);
    for (int k = 0; k < n; k++)
        error = worse(error, fabs(rest[k]), terms[k] + (units ? SHARE * largest / units[k] : 0));
    return error;
}

static double optimum_error(struct qp_solver *solver, const double *units)
{
    struct qp_work *work = solver->work;
    const struct qp *qp = work->qp;
    const int n = work->n;
    dense_copy(work->product, work->gradient, n);
    /* Qx counts for its rounding alone, or any point far enough along a ray would pass. */
    for (int k = 0; k < n; k++)
        work->terms[k] =
            fabs(qp->linear[k]) + SHARE * fabs(qp->quadratic[k * n + k]) *
                                      (fabs(solver->x[k]) + (units ? QP_SPILL * units[k] : 0));
    if (!isfinite(dense_dot(solver->x, work->gradient, n)))
        return INFINITY;
    return fmax(unmatched(work, work->slopes, 1, units, (double[2]){0}),
                outside(work, solver->x, false, units));
}

/* The culprit's normal is a sum of active ones, which at their ends leave it short of its own. */
static double contradiction_error(struct qp_solver *solver, const double *units)
{
    struct qp_work *work = solver->work;
    const struct qp *qp = work->qp;
    const int n = work->n, culprit = solver->culprit;
    const int side = work->values[culprit] < qp->lower[culprit] ? QP_AT_LOWER : QP_AT_UPPER;
    for (int k = 0; k < n; k++) {
        work->product[k] = culprit < n ? k == culprit : qp->matrix[(culprit - n) * n + k];
        work->terms[k] = fabs(work->product[k]);
    }
    double ends[2] = {0};
    const double error = unmatched(work, work->rates, -side, units, ends);
    return side * (qp_end(qp, culprit, side) - ends[0]) > LEAST_GAP * ends[1] ? error : INFINITY;
}

/* From a feasible x, the step keeps the constraints, has Qd = 0, and lowers c'x. */
static double ray_error(struct qp_solver *solver, const double *units)
{
    const struct qp_work *work = solver->work;
    const struct qp *qp = work->qp;
    const int n = work->n;
    double reach = 0, slope_size = 0;
    for (int k = 0; k < n; k++) {
        reach = MAX(reach, units ? fabs(work->step[k]) / units[k] : 0);
        slope_size += fabs(qp->linear[k] * work->step[k]);
    }
    double error =
        fmax(outside(work, solver->x, false, units), outside(work, work->step, true, units));
    for (int k = 0; k < n; k++) {
        const double *row = qp->quadratic + k * n;
        error = worse(error, fabs(dense_dot(row, work->step, n)),
                      terms_size(row, work->step, n, units, reach));
    }
    return dense_dot(qp->linear, work->step, n) < -LEAST_GAP * slope_size ? error : INFINITY;
}

double qp_verdict_error(struct qp_solver *solver, enum qp_status status, const double *units)
{
    switch (status) {
    case QP_OPTIMAL:
        return optimum_error(solver, units);
    case QP_INFEASIBLE:
        return contradiction_error(solver, units);
    case QP_UNBOUNDED:
        return ray_error(solver, units);
    default: /* negative curvature has no certificate here: it counts if met in natural units */
        return status == QP_NONCONVEX && solver->work->scaled ? 0 : INFINITY;
    }
}
