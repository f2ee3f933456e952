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
    const size_t cells = (size_t)(m + 1) * width, slots = (size_t)width + roundup(m, LANES);
    *tableau =
        (struct tableau){n, m, width, (cells + 3 * slots) * sizeof(double) + slots * sizeof(int)};
    tableau->entries = arena_take(arena, tableau->bytes, 1);
    tableau->rises = ARENA_ARRAY(arena, double, width);
    tableau->falls = ARENA_ARRAY(arena, double, width);
    if (!tableau->entries)
        return;
    tableau->x = tableau->entries + cells;
    tableau->lower = tableau->x + slots;
    tableau->upper = tableau->lower + slots;
    tableau->variables = (int *)(tableau->upper + slots);
    for (int i = 0; i < n + m; i++)
        tableau->variables[i < n ? i : width + i - n] = i;
}

void tableau_price(struct tableau *tableau, const double *costs)
{
    const int n = tableau->n, *basic = tableau->variables + tableau->width;
    double *reduced = tableau_row(tableau, tableau->m);
    for (int k = 0; k < n; k++)
        reduced[k] = tableau->variables[k] < n ? costs[tableau->variables[k]] : 0;
    for (int r = 0; r < tableau->m; r++)
        if (basic[r] < n)
            dense_add(reduced, costs[basic[r]], tableau_row(tableau, r), n);
}

ALWAYS_INLINE void swap(double *values, int first, int second)
{
    const double kept = values[first];
    values[first] = values[second];
    values[second] = kept;
}

/* Exchanges a row's basic variable for a column's nonbasic one. */
ALWAYS_INLINE void exchange(struct tableau *tableau, int row, int column)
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
    const int entering = tableau->variables[column];
    tableau->variables[column] = tableau->variables[width + row];
    tableau->variables[width + row] = entering;
    swap(tableau->x, column, width + row);
    swap(tableau->lower, column, width + row);
    swap(tableau->upper, column, width + row);
}

ALWAYS_INLINE void move(struct tableau *tableau, int column, double step)
{
    tableau->x[column] += step;
    for (int r = 0; step != 0 && r < tableau->m; r++)
        tableau->x[tableau->width + r] += step * tableau_row(tableau, r)[column];
}

/* How far a slot's variable can go in the direction of `rate`. */
ALWAYS_INLINE double room(const struct tableau *tableau, int slot, double rate)
{
    return rate > 0 ? tableau->upper[slot] - tableau->x[slot]
                    : tableau->x[slot] - tableau->lower[slot];
}

/* The first of the largest scores, if that is above `least`; or -1. */
ALWAYS_INLINE int first_largest(const double *scores, int count, double least)
{
    double largest = least;
#pragma omp simd reduction(max : largest)
    for (int k = 0; k < count; k++)
        largest = scores[k] > largest ? scores[k] : largest;
    int first = 0;
    while (largest > least && scores[first] != largest)
        first++;
    return largest > least ? first : -1;
}

ALWAYS_INLINE int entering_column(const struct tableau *tableau)
{
    const double *reduced = tableau_row(tableau, tableau->m), *x = tableau->x,
                 *lower = tableau->lower, *upper = tableau->upper;
    double *slopes = tableau->rises;
#pragma omp simd
    for (int k = 0; k < tableau->width; k++) {
        const double cost = reduced[k], up = x[k] < upper[k] ? -cost : 0,
                     down = x[k] > lower[k] ? cost : 0;
        slopes[k] = up > down ? up : down;
    }
    return first_largest(slopes, tableau->width, TABLEAU_TOLERANCE);
}

/* The row that ends a move of the column, in the direction `way`, before *length; or -1. */
ALWAYS_INLINE int blocking_row(const struct tableau *tableau, int column, double way,
                               double *length)
{
    const int basic = tableau->width;
    double limit = *length, largest = 0;
    int best = -1;
    for (int r = 0; r < tableau->m; r++) {
        const double rate = way * tableau_row(tableau, r)[column];
        if (fabs(rate) > ZERO)
            limit = MIN(limit, (MAX(room(tableau, basic + r, rate), 0) + ZERO) / fabs(rate));
    }
    for (int r = 0; limit < *length && r < tableau->m; r++) {
        const double rate = way * tableau_row(tableau, r)[column];
        if (fabs(rate) > MAX(largest, ZERO) &&
            room(tableau, basic + r, rate) <= limit * fabs(rate)) {
            largest = fabs(rate);
            best = r;
        }
    }
    if (best >= 0)
        *length =
            MAX(room(tableau, basic + best, way * tableau_row(tableau, best)[column]), 0) / largest;
    return best;
}

ALWAYS_INLINE enum qp_status primal_steps(struct tableau *tableau)
{
    for (int steps = STEPS_PER_VARIABLE * (tableau->n + tableau->m); steps > 0; steps--) {
        const int column = entering_column(tableau);
        if (column < 0)
            return QP_OPTIMAL;
        const double way = tableau_row(tableau, tableau->m)[column] < 0 ? 1 : -1;
        double length = room(tableau, column, way);
        const int row = blocking_row(tableau, column, way, &length);
        const double rate = row < 0 ? way : way * tableau_row(tableau, row)[column];
        if (isinf(length) || fabs(rate) < LEAST_PIVOT)
            return isinf(length) ? QP_UNBOUNDED : QP_STALLED;
        const int stopped = row < 0 ? column : tableau->width + row;
        move(tableau, column, way * length);
        tableau->x[stopped] = rate > 0 ? tableau->upper[stopped] : tableau->lower[stopped];
        if (row >= 0)
            exchange(tableau, row, column);
    }
    return QP_STALLED;
}

ALWAYS_INLINE void run_primal_body(struct tableau *tableau, enum qp_status *status)
{
    *status = primal_steps(tableau);
}
static VECTOR_FUNCTION(run_primal, (struct tableau * tableau, enum qp_status *status),
                       (tableau, status))

enum qp_status tableau_primal(struct tableau *tableau)
{
    enum qp_status status;
    run_primal(tableau, &status);
    return status;
}

ALWAYS_INLINE int leaving_row(const struct tableau *tableau)
{
    double furthest = TABLEAU_TOLERANCE;
    int best = -1;
    for (int r = 0, i = tableau->width; r < tableau->m; r++, i++) {
        const double gap =
            MAX(tableau->lower[i] - tableau->x[i], tableau->x[i] - tableau->upper[i]);
        if (gap > furthest) {
            furthest = gap;
            best = r;
        }
    }
    return best;
}

/* ZERO on top of each reduced cost gives near ties to the largest pivot. */
ALWAYS_INLINE void find_reaches(const struct tableau *tableau)
{
    const double *reduced = tableau_row(tableau, tableau->m), *x = tableau->x,
                 *lower = tableau->lower, *upper = tableau->upper;
    double *rises = tableau->rises, *falls = tableau->falls;
#pragma omp simd
    for (int k = 0; k < tableau->width; k++) {
        const double reach = 1 / (fabs(reduced[k]) + ZERO);
        rises[k] = x[k] < upper[k] ? reach : 0;
        falls[k] = x[k] > lower[k] ? reach : 0;
    }
}

/* How far a column can raise a row that has this rate, for a unit of cost; at most 0 if not. */
ALWAYS_INLINE double reach_of(double rate, double rise, double fall)
{
    const double rising = (rate - ZERO) * rise, falling = (-rate - ZERO) * fall;
    return rising > falling ? rising : falling;
}

/* The column that moves the row in the direction `way` most cheaply, or -1. */
ALWAYS_INLINE int cheapest_column(const struct tableau *tableau, int row, double way)
{
    const double *rates = tableau_row(tableau, row), *falls = tableau->falls;
    double *reaches = tableau->rises;
    find_reaches(tableau);
#pragma omp simd
    for (int k = 0; k < tableau->width; k++)
        reaches[k] = reach_of(way * rates[k], reaches[k], falls[k]);
    return first_largest(reaches, tableau->width, 0);
}

ALWAYS_INLINE enum qp_status dual_steps(struct tableau *tableau, double *objective, double cutoff)
{
    for (int steps = STEPS_PER_VARIABLE * (tableau->n + tableau->m); steps > 0; steps--) {
        const int row = leaving_row(tableau), leaving = tableau->width + row;
        if (row < 0)
            return QP_OPTIMAL;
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

ALWAYS_INLINE void run_dual_body(struct tableau *tableau, double *objective, double cutoff,
                                 enum qp_status *status)
{
    *status = dual_steps(tableau, objective, cutoff);
}
static VECTOR_FUNCTION(run_dual,
                       (struct tableau * tableau, double *objective, double cutoff,
                        enum qp_status *status),
                       (tableau, objective, cutoff, status))

enum qp_status tableau_dual(struct tableau *tableau, double *objective, double cutoff)
{
    enum qp_status status;
    run_dual(tableau, objective, cutoff, &status);
    return status;
}

ALWAYS_INLINE void tableau_penalties_body(struct tableau *tableau,
                                          struct tableau_penalty *penalties, int count)
{
    const double *rises = tableau->rises, *falls = tableau->falls;
    find_reaches(tableau);
    for (struct tableau_penalty *penalty = penalties; penalty < penalties + count; penalty++) {
        const double *rates = tableau_row(tableau, penalty->row);
        double down = 0, up = 0;
#pragma omp simd reduction(max : down, up)
        for (int k = 0; k < tableau->width; k++) {
            const double lowers = reach_of(-rates[k], rises[k], falls[k]),
                         raises = reach_of(rates[k], rises[k], falls[k]);
            down = lowers > down ? lowers : down;
            up = raises > up ? raises : up;
        }
        penalty->down = 1 / fabs(down); /* it may be −0 */
        penalty->up = 1 / fabs(up);
    }
}
VECTOR_FUNCTION(tableau_penalties,
                (struct tableau * tableau, struct tableau_penalty *penalties, int count),
                (tableau, penalties, count))
