/* 0-1 knapsacks: the most profit p'x, with weights W x <= capacities and no weight negative.
 *
 * With one row of whole weights, dynamic programming (Bellman 1957):
 *
 *     best(j, w) = max(best(j − 1, w), best(j − 1, w − weight_j) + p_j).
 *
 * Otherwise depth-first branch and bound (Horowitz and Sahni 1974), with Dantzig's bound on the sum
 * of the rows, each over its capacity: the surrogate relaxation. */
#include <math.h>

#include "methods.h"
#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/solve/dense.h"
#include "opo/solve/heap.h"

enum { MAX_ROWS = 6, MAX_ITEMS = 5000, MAX_DECIMALS = 4, NODES = 20000, NODES_PER_ITEM = 50 };

/* A small table is faster than a search, and a large one is for when the search gives up. */
enum { SMALL_TABLE = 30000, LARGE_TABLE = 4000000 };

/* Relative. Decimal weights that just fit may add up to a little more. */
static const double ROUNDING = 1e-12;

struct knapsack {
    const struct milp *milp;
    int rows, count;
    int *items;                  /* (count): the variables that are not fixed */
    double (*weights)[MAX_ROWS]; /* (variables) */
    double capacities[MAX_ROWS]; /* less what the fixed variables take */

    int *sizes;    /* (count): whole weights */
    int room;      /* the whole capacity */
    double *table; /* (count + 1, room + 1) */

    struct heap_entry *heap;
    double *surrogates;                /* (variables) */
    int *order;                        /* (count): the profitable, by falling profit per weight */
    double *profit_sums, *weight_sums; /* (count + 1), of those before */
    int *taken, *best_taken;           /* (count) */
    int candidates, depth, best_depth, nodes_left;
    double best;
};

static struct knapsack *read_knapsack(const struct milp *milp, int most_rows, struct arena *arena)
{
    const int n = milp->variable_count, m = milp->row_count;
    bool fits = m >= 1 && m <= most_rows && n <= MAX_ITEMS;
    for (int j = 0; fits && j < n; j++)
        fits = is_zero_or_one(&milp->variables[j]);
    struct knapsack *work = fits ? ARENA_ARRAY(arena, struct knapsack, 1) : NULL;
    if (work)
        *work = (struct knapsack){milp, m, 0, ARENA_ARRAY(arena, int, n),
                                  arena_take(arena, n, sizeof *work->weights)};
    if (!work || arena->failed)
        return NULL;
    for (int r = 0; r < m; r++) {
        const struct milp_row *row = &milp->rows[r];
        const double sign = isinf(row->upper) ? -1 : 1;
        double capacity = sign > 0 ? row->upper : -row->lower;
        if (isinf(capacity) || (sign > 0 && row->lower > 0))
            return NULL;
        capacity += ROUNDING * fabs(capacity);
        for (const struct milp_term *t = milp->terms + row->first; t < milp->terms + row->end;
             t++) {
            if ((work->weights[t->variable][r] = sign * t->value) < 0)
                return NULL;
            capacity -= sign * t->value * milp->variables[t->variable].lower;
        }
        if ((work->capacities[r] = capacity) < 0)
            return NULL;
    }
    for (int j = 0; j < n; j++)
        if (milp->variables[j].lower < milp->variables[j].upper)
            work->items[work->count++] = j;
    return work;
}

static void start_empty(const struct knapsack *work, double *x)
{
    for (int j = 0; j < work->milp->variable_count; j++)
        x[j] = work->milp->variables[j].lower;
}

/* The largest number of which every weight is a whole multiple, if it has few decimals; or 0. */
static double common_measure(const struct knapsack *work)
{
    double factor = 1;
    for (int decimals = 0; decimals <= MAX_DECIMALS; decimals++, factor *= 10) {
        double divisor = 0;
        int k = 0;
        for (; k < work->count; k++) {
            const double scaled = work->weights[work->items[k]][0] * factor;
            if (fabs(scaled - round(scaled)) > ROUNDING / 100 * scaled)
                break;
            for (double other = round(scaled); other > 0;) {
                const double rest = fmod(divisor, other);
                divisor = other;
                other = rest;
            }
        }
        if (k == work->count)
            return divisor / factor;
    }
    return 0;
}

static void *open_table(const struct milp *milp, double least, double most, struct arena *arena,
                        double *microseconds)
{
    struct knapsack *work = read_knapsack(milp, 1, arena);
    const double measure = work ? common_measure(work) : 0;
    if (!work || measure == 0)
        return NULL;
    const double room = floor(work->capacities[0] / measure),
                 cells = (work->count + 1) * (room + 1);
    if (cells <= least || cells > most)
        return NULL;
    work->room = (int)room;
    work->table = ARENA_ARRAY(arena, double, cells);
    work->sizes = ARENA_ARRAY(arena, int, work->count);
    for (int k = 0; work->sizes && k < work->count; k++)
        work->sizes[k] = (int)fmin(round(work->weights[work->items[k]][0] / measure), room + 1);
    *microseconds = 0.2 + cells / 2000;
    return work;
}

static void *open_small_table(const struct milp *milp, struct arena *arena, double *microseconds)
{
    return open_table(milp, 0, SMALL_TABLE, arena, microseconds);
}

static void *open_large_table(const struct milp *milp, struct arena *arena, double *microseconds)
{
    return open_table(milp, SMALL_TABLE, LARGE_TABLE, arena, microseconds);
}

/* An item that brings no profit has no row. */
ALWAYS_INLINE void fill_table_body(const struct knapsack *work, const double *costs, double *x)
{
    const int width = work->room + 1;
    double *row = work->table;
    for (int k = 0; k < work->count; k++) {
        const double profit = -costs[work->items[k]];
        if (!(profit > 0))
            continue;
        const double *restrict before = row;
        double *restrict after = row += width;
        const int size = work->sizes[k];
#pragma omp simd
        for (int w = 0; w < size; w++)
            after[w] = before[w];
#pragma omp simd
        for (int w = size; w < width; w++)
            after[w] =
                before[w - size] + profit > before[w] ? before[w - size] + profit : before[w];
    }
    for (int k = work->count - 1, w = work->room; k >= 0; k--) {
        if (!(costs[work->items[k]] < 0))
            continue;
        const bool taken = row[w] > row[w - width];
        x[work->items[k]] = taken;
        w -= taken * work->sizes[k];
        row -= width;
    }
}
static VECTOR_FUNCTION(fill_table, (const struct knapsack *work, const double *costs, double *x),
                       (work, costs, x))

static enum qp_status solve_by_table(void *workspace, const double *costs, double *x)
{
    start_empty(workspace, x);
    fill_table(workspace, costs, x);
    return QP_OPTIMAL;
}

static void *open_search(const struct milp *milp, struct arena *arena, double *microseconds)
{
    struct knapsack *work = read_knapsack(milp, MAX_ROWS, arena);
    if (!work)
        return NULL;
    const int n = milp->variable_count;
    work->heap = ARENA_ARRAY(arena, struct heap_entry, n);
    work->surrogates = ARENA_ARRAY(arena, double, n);
    work->order = ARENA_ARRAY(arena, int, n);
    work->profit_sums = ARENA_ARRAY(arena, double, n + 1);
    work->weight_sums = ARENA_ARRAY(arena, double, n + 1);
    work->taken = ARENA_ARRAY(arena, int, n);
    work->best_taken = ARENA_ARRAY(arena, int, n);
    for (int j = 0; !arena->failed && j < n; j++)
        for (int r = 0; r < work->rows; r++)
            if (work->weights[j][r] > 0)
                work->surrogates[j] += work->weights[j][r] > work->capacities[r]
                                           ? INFINITY
                                           : work->weights[j][r] / work->capacities[r];
    *microseconds = 0.1 * n * work->rows * work->rows;
    return work;
}

/* Tries each of the items from `next` on as the next one taken. `room` (rows) is what the others
 * leave, and `critical` is at most the first item that the bound cannot take whole. */
static void branch(struct knapsack *work, int next, int critical, double profit,
                   double surrogate_room, const double *room)
{
    const double *profits = work->profit_sums, *weights = work->weight_sums;
    for (int k = next; k < work->candidates && work->nodes_left-- > 0; k++) {
        const int item = work->order[k];
        double left[MAX_ROWS];
        bool fits = true;
        for (int r = 0; r < work->rows; r++)
            fits &= (left[r] = room[r] - work->weights[item][r]) >= 0;
        const double reach = weights[k] + surrogate_room;
        for (critical = MAX(critical, k);
             critical < work->candidates && weights[critical + 1] <= reach;)
            critical++;
        const double part =
            critical < work->candidates
                ? (reach - weights[critical]) * -work->heap[work->candidates - 1 - critical].key
                : 0;
        if (profit + profits[critical] - profits[k] + part <= work->best * (1 + ROUNDING))
            break;
        if (!fits)
            continue;
        work->taken[work->depth++] = item;
        branch(work, k + 1, critical, profit + (profits[k + 1] - profits[k]),
               surrogate_room - work->surrogates[item], left);
        work->depth--;
    }
    if (profit > work->best) {
        work->best = profit;
        work->best_depth = work->depth;
        memcpy(work->best_taken, work->taken, work->depth * sizeof *work->taken);
    }
}

static enum qp_status solve_by_search(void *workspace, const double *costs, double *x)
{
    struct knapsack *work = workspace;
    int size = 0;
    start_empty(work, x);
    for (int k = 0; k < work->count; k++) {
        const int j = work->items[k];
        if (costs[j] < 0 && work->surrogates[j] == 0)
            x[j] = 1;
        else if (costs[j] < 0 && isfinite(work->surrogates[j]))
            heap_push(work->heap, &size, (struct heap_entry){costs[j] / work->surrogates[j], j, j});
    }
    work->candidates = size;
    for (int k = 0; size > 0; k++) { /* leaves the heap sorted, backwards */
        const struct heap_entry top = heap_pop(work->heap, &size);
        work->heap[size] = top;
        work->order[k] = top.item;
        work->profit_sums[k + 1] = work->profit_sums[k] - costs[top.item];
        work->weight_sums[k + 1] = work->weight_sums[k] + work->surrogates[top.item];
    }
    work->best = work->depth = work->best_depth = 0;
    work->nodes_left = NODES + NODES_PER_ITEM * work->count;
    branch(work, 0, 0, 0, work->rows, work->capacities);
    for (int i = 0; i < work->best_depth; i++)
        x[work->best_taken[i]] = 1;
    return work->nodes_left >= 0 ? QP_OPTIMAL : QP_STALLED;
}

const struct milp_method small_knapsack_method = {open_small_table, solve_by_table};
const struct milp_method knapsack_search_method = {open_search, solve_by_search};
const struct milp_method large_knapsack_method = {open_large_table, solve_by_table};
