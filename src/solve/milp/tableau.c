/* The primal (Dantzig 1951) and dual (Lemke 1954) simplex methods, with Harris's ratio test. */
#include "tableau.h"

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/solve/dense.h"

enum { LANES = 8, STEPS_PER_VARIABLE = 20 };

/* Smaller entries are no pivots, and below the second they are rounding. */
static const double LEAST_PIVOT = 1e-7, ZERO = 1e-11;

void tableau_init(struct tableau *tableau, int n, int m, struct arena *arena)
{
    const int width = roundup(n, LANES);
    const size_t cells = (size_t)(m + 1) * width, all = (size_t)n + m;
    *tableau =
        (struct tableau){n, m, width, (cells + 3 * all) * sizeof(double) + all * sizeof(int)};
    tableau->entries = arena_take(arena, tableau->bytes, 1);
    if (!tableau->entries)
        return;
    tableau->x = tableau->entries + cells;
    tableau->lower = tableau->x + all;
    tableau->upper = tableau->lower + all;
    tableau->nonbasic = (int *)(tableau->upper + all);
    tableau->basic = tableau->nonbasic + n;
    for (int i = 0; i < n + m; i++)
        tableau->nonbasic[i] = i;
}

void tableau_price(struct tableau *tableau, const double *costs)
{
    const int n = tableau->n;
    double *reduced = tableau_row(tableau, tableau->m);
    for (int k = 0; k < n; k++)
        reduced[k] = tableau->nonbasic[k] < n ? costs[tableau->nonbasic[k]] : 0;
    for (int r = 0; r < tableau->m; r++)
        if (tableau->basic[r] < n)
            dense_add(reduced, costs[tableau->basic[r]], tableau_row(tableau, r), n);
}

/* Exchanges a row's basic variable for a column's nonbasic one. */
ALWAYS_INLINE void exchange_body(struct tableau *tableau, int row, int column)
{
    double *restrict pivot = tableau_row(tableau, row);
    const int width = tableau->width;
    const double inverse = 1 / pivot[column];
#pragma omp simd
    for (int k = 0; k < width; k++)
        pivot[k] *= -inverse;
    pivot[column] = inverse;
    for (int r = 0; r <= tableau->m; r++) {
        double *restrict other = tableau_row(tableau, r);
        const double factor = other[column];
        if (r == row || factor == 0)
            continue;
#pragma omp simd
        for (int k = 0; k < width; k++)
            other[k] += factor * pivot[k];
        other[column] = factor * inverse;
    }
    const int entering = tableau->nonbasic[column];
    tableau->nonbasic[column] = tableau->basic[row];
    tableau->basic[row] = entering;
}
static VECTOR_FUNCTION(exchange, (struct tableau * tableau, int row, int column),
                       (tableau, row, column))

static void move(struct tableau *tableau, int column, double step)
{
    tableau->x[tableau->nonbasic[column]] += step;
    for (int r = 0; step != 0 && r < tableau->m; r++)
        tableau->x[tableau->basic[r]] += step * tableau_row(tableau, r)[column];
}

/* How far a variable can go in the direction of `rate`. */
static double room(const struct tableau *tableau, int variable, double rate)
{
    return rate > 0 ? tableau->upper[variable] - tableau->x[variable]
                    : tableau->x[variable] - tableau->lower[variable];
}

static int entering_column(const struct tableau *tableau)
{
    const double *reduced = tableau_row(tableau, tableau->m);
    double steepest = TABLEAU_TOLERANCE;
    int best = -1;
    for (int k = 0; k < tableau->n; k++) {
        const int j = tableau->nonbasic[k];
        const double up = -reduced[k] * (tableau->x[j] < tableau->upper[j]);
        const double down = reduced[k] * (tableau->x[j] > tableau->lower[j]);
        if (MAX(up, down) > steepest) {
            steepest = MAX(up, down);
            best = k;
        }
    }
    return best;
}

/* The row that ends a move of the column, in the direction `way`, before *length; or -1. */
static int blocking_row(const struct tableau *tableau, int column, double way, double *length)
{
    double limit = *length, largest = 0;
    int best = -1;
    for (int r = 0; r < tableau->m; r++) {
        const double rate = way * tableau_row(tableau, r)[column];
        if (fabs(rate) > ZERO)
            limit =
                MIN(limit, (MAX(room(tableau, tableau->basic[r], rate), 0) + ZERO) / fabs(rate));
    }
    for (int r = 0; limit < *length && r < tableau->m; r++) {
        const double rate = way * tableau_row(tableau, r)[column];
        if (fabs(rate) > MAX(largest, ZERO) &&
            room(tableau, tableau->basic[r], rate) <= limit * fabs(rate)) {
            largest = fabs(rate);
            best = r;
        }
    }
    if (best >= 0)
        *length =
            MAX(room(tableau, tableau->basic[best], way * tableau_row(tableau, best)[column]), 0) /
            largest;
    return best;
}

enum qp_status tableau_primal(struct tableau *tableau)
{
    for (int steps = STEPS_PER_VARIABLE * (tableau->n + tableau->m); steps > 0; steps--) {
        const int column = entering_column(tableau);
        if (column < 0)
            return QP_OPTIMAL;
        const double way = tableau_row(tableau, tableau->m)[column] < 0 ? 1 : -1;
        double length = room(tableau, tableau->nonbasic[column], way);
        const int row = blocking_row(tableau, column, way, &length);
        const double rate = row < 0 ? way : way * tableau_row(tableau, row)[column];
        if (isinf(length) || fabs(rate) < LEAST_PIVOT)
            return isinf(length) ? QP_UNBOUNDED : QP_STALLED;
        const int stopped = row < 0 ? tableau->nonbasic[column] : tableau->basic[row];
        move(tableau, column, way * length);
        tableau->x[stopped] = rate > 0 ? tableau->upper[stopped] : tableau->lower[stopped];
        if (row >= 0)
            exchange(tableau, row, column);
    }
    return QP_STALLED;
}

static int leaving_row(const struct tableau *tableau)
{
    double furthest = TABLEAU_TOLERANCE;
    int best = -1;
    for (int r = 0; r < tableau->m; r++) {
        const int i = tableau->basic[r];
        const double gap =
            MAX(tableau->lower[i] - tableau->x[i], tableau->x[i] - tableau->upper[i]);
        if (gap > furthest) {
            furthest = gap;
            best = r;
        }
    }
    return best;
}

/* The column that moves the row in the direction `way` most cheaply, or -1. Of near ties, the
 * largest pivot. */
static int cheapest_column(const struct tableau *tableau, int row, double way)
{
    const double *rates = tableau_row(tableau, row), *reduced = tableau_row(tableau, tableau->m);
    double least = INFINITY;
    int best = -1;
    for (int k = 0; k < tableau->n; k++) {
        const int j = tableau->nonbasic[k];
        const double rate = way * rates[k], cost = fabs(reduced[k]) + ZERO;
        const bool movable = ((rate > ZERO) & (tableau->x[j] < tableau->upper[j])) |
                             ((rate < -ZERO) & (tableau->x[j] > tableau->lower[j]));
        if (movable & (cost < least * fabs(rate))) {
            least = cost / fabs(rate);
            best = k;
        }
    }
    return best;
}

enum qp_status tableau_dual(struct tableau *tableau, double *objective, double cutoff)
{
    for (int steps = STEPS_PER_VARIABLE * (tableau->n + tableau->m); steps > 0; steps--) {
        const int row = leaving_row(tableau);
        if (row < 0)
            return QP_OPTIMAL;
        const int leaving = tableau->basic[row];
        const bool low = tableau->x[leaving] < tableau->lower[leaving];
        const double end = low ? tableau->lower[leaving] : tableau->upper[leaving];
        const int column = cheapest_column(tableau, row, low ? 1 : -1);
        if (column < 0)
            return QP_INFEASIBLE;
        const double rate = tableau_row(tableau, row)[column];
        const double step = (end - tableau->x[leaving]) / rate;
        if (fabs(rate) < LEAST_PIVOT)
            return QP_STALLED;
        if ((*objective += step * tableau_row(tableau, tableau->m)[column]) >= cutoff)
            return QP_INFEASIBLE;
        move(tableau, column, step);
        tableau->x[leaving] = end;
        exchange(tableau, row, column);
    }
    return QP_STALLED;
}
