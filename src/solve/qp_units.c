/* A natural unit for each variable, by geometric scaling (Curtis and Reid 1972). With v = log2 of
 * the units and a level ρ for each row, it minimises
 *
 *     Σ (log2|a_rj| + v_j − ρ_r)²
 *
 * by alternating means. The ends of the constraints are one more column, whose unit is 1, and the
 * objective is one more row. Restating a variable in other units changes its own v alone. */
#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "qp_basis.h"

enum { MAX_PASSES = 50 };

/* Ends count for less than coefficients: many are loose, and say little of a variable's size. */
static const double END_WEIGHT = 0.25;
static const double SETTLED = 0.3;

/* Weighted means in the making, one for each variable and the last for the ends. */
struct unit_sums {
    int n;
    double *logs, *sums, *weights;
    double level, level_weight; /* of the row at hand */
    bool levelled;
};

/* Within 0.09, from the bits of the exponent and the mantissa. */
static double rough_log2(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (double)(bits & INT64_MAX) * 0x1p-52 - 1023;
}

/* An entry that multiplies `power` variables j, and `ends` times the ends' column. A row's entries
 * come twice: for its level, and then for their units. */
static void take(struct unit_sums *at, double entry, int j, int power, int ends, double weight)
{
    if (entry == 0 || isinf(entry))
        return;
    const double size = rough_log2(entry) + power * at->logs[j] + ends * at->logs[at->n];
    if (!at->levelled) {
        at->level += weight * size;
        at->level_weight += weight;
        return;
    }
    const double change = weight * (at->level / at->level_weight - size) / (power + ends);
    at->sums[j] += power * change;
    at->weights[j] += power * weight;
    at->sums[at->n] += ends * change;
    at->weights[at->n] += ends * weight;
}

/* A constraint, or after the last of them the objective. */
static void take_row(struct unit_sums *at, const struct qp *qp, int i)
{
    const int n = at->n;
    if (i == n + qp->rows) {
        for (int j = 0; j < n; j++) {
            take(at, qp->linear[j], j, 1, 1, 1);
            take(at, qp->quadratic[j * n + j], j, 2, 0, 1);
        }
        return;
    }
    for (int j = i < n ? i : 0; j < (i < n ? i + 1 : n); j++)
        take(at, i < n ? 1 : qp->matrix[(i - n) * n + j], j, 1, 0, 1);
    take(at, qp->lower[i], n, 0, 1, END_WEIGHT);
    take(at, qp->upper[i], n, 0, 1, END_WEIGHT);
}

static bool says_nothing(double end)
{
    return end == 0 || isinf(end);
}

const double *qp_natural_units(struct qp_work *work)
{
    const struct qp *qp = work->qp;
    const int n = work->n;
    if (work->natural_known)
        return work->natural;
    struct unit_sums at = {n, work->natural, work->product, work->terms};
    dense_zero(at.logs, n + 1);
    double moved = INFINITY;
    for (int pass = 0; pass < MAX_PASSES && moved > SETTLED; pass++) {
        dense_zero(at.sums, n + 1);
        dense_zero(at.weights, n + 1);
        for (int i = 0; i <= n + qp->rows; i++) {
            if (i < n && says_nothing(qp->lower[i]) && says_nothing(qp->upper[i]))
                continue;
            at.level = at.level_weight = 0;
            at.levelled = false;
            take_row(&at, qp, i);
            at.levelled = true;
            take_row(&at, qp, i);
        }
        moved = 0;
        for (int j = 0; j <= n; j++) {
            const double change = at.weights[j] > 0 ? at.sums[j] / at.weights[j] : 0;
            at.logs[j] += change;
            moved = MAX(moved, fabs(change));
        }
    }
    for (int j = 0; j < n; j++)
        work->natural[j] = exp2(at.logs[j] - at.logs[n]);
    work->natural_known = true;
    return work->natural;
}
