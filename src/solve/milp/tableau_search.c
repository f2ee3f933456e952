/* Any small programme: the simplex method from one of two fixed bases, and then depth-first branch
 * and bound (Land and Doig 1960) by the dual method. Whatever is doubtful, or takes long, is left
 * to GLPK.
 *
 * The sum of the whole variables is a row of its own, and can be branched on (Vasquez and Hao
 * 2001). Where costs are nearly equal, as predictions often are, a fraction of an item is otherwise
 * worth more than all their differences, and no bound prunes. */
#include "methods.h"
#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/solve/dense.h"
#include "tableau.h"

enum {
    MAX_CELLS = 250000,
    STACK_BYTES = 32 << 20,
    MAX_DEPTH = 400,
    SCALING_PASSES = 4,
    DEEPENINGS = 6
};

/* The search gives up after this many cells of tableaux, summed over its subproblems; ten times as
 * many for a small tableau, where GLPK is far slower. */
static const double WORK = 2e8, SMALL_CELLS = 1e4;

/* The first cutoff is this many times the mean reduced cost, over the number of variables. */
static const double FIRST_GAP = 10;

/* In a branching's score, beside 1 for the dearer way. */
static const double CHEAPER_WEIGHT = 5;

/* Fixed tolerances suit scaled entries, bounds and costs that lie within this of each other. */
static const double WIDEST = 1e6;

/* An answer's error, relative to the terms of each row. */
static const double CHECKED = 1e-7;

struct tableau_search {
    const struct milp *milp;
    struct tableau tableau;
    char *slack_start; /* a copy of the tableau with the rows' activities basic */
    char *stack;       /* (most_depth + 1) more; the first is at a feasible basis */
    int most_depth, most_nodes;
    bool *whole;                       /* (n + m) */
    struct tableau_penalty *penalties; /* (m) */
    double *units; /* (n + m): a variable is its unit times the tableau's; 1 if it is whole */
    double *costs; /* (n), scaled */

    double *best_x, best;
    int nodes_left;
};

/* Geometric scaling of the rows and of the fractional variables, by powers of two. */
static void find_units(struct tableau_search *work)
{
    const struct milp *milp = work->milp;
    const int n = milp->variable_count, all = n + milp->row_count;
    double *logs = work->units, *sums = work->tableau.lower, *counts = work->tableau.upper;
    for (int pass = 0; pass <= 2 * SCALING_PASSES; pass++) {
        dense_zero(sums, all);
        dense_zero(counts, all);
        for (const struct milp_term *t = milp->terms; t < milp->terms + milp->term_count; t++) {
            const int i = pass % 2 ? t->variable : n + t->row;
            sums[i] +=
                pass % 2 ? logs[n + t->row] - ilogb(t->value) : logs[t->variable] + ilogb(t->value);
            counts[i]++;
        }
        for (int i = 0; i < all; i++)
            if (counts[i] > 0 && (i >= n || !milp->variables[i].integer))
                logs[i] = sums[i] / counts[i];
    }
    for (int i = 0; i < all; i++)
        work->units[i] = exp2(round(logs[i]));
}

static bool is_moderate(double value)
{
    return value == 0 || isinf(value) || (fabs(value) < WIDEST && fabs(value) > 1e2 / WIDEST);
}

/* Loads the programme, and reaches a feasible basis with costs for which the first is optimal. */
static bool find_start(struct tableau_search *work)
{
    const struct milp *milp = work->milp;
    struct tableau *tableau = &work->tableau;
    const int n = tableau->n, m = tableau->m, basic = tableau->width, sum = basic + m - 1;
    struct rng rng = rng_from(1);
    bool ok = true;
    find_units(work);
    dense_zero(tableau->lower, basic);
    dense_zero(tableau->upper, basic);
    for (int i = 0; i < n + milp->row_count; i++) {
        const int slot = i < n ? i : basic + i - n;
        const double lower = tableau->lower[slot] =
            (i < n ? milp->variables[i].lower : milp->rows[i - n].lower) / work->units[i];
        const double upper = tableau->upper[slot] =
            (i < n ? milp->variables[i].upper : milp->rows[i - n].upper) / work->units[i];
        ok &= lower <= upper && is_moderate(lower) && is_moderate(upper);
        if (i < n && (isfinite(lower) || isfinite(upper))) {
            tableau->x[i] = isfinite(lower) ? lower : upper;
            tableau_row(tableau, m)[i] = (isfinite(lower) ? 1 : -1) * rng_between(&rng, 0.5, 1);
        }
    }
    for (const struct milp_term *t = milp->terms; t < milp->terms + milp->term_count; t++) {
        const double entry = t->value * work->units[t->variable] / work->units[n + t->row];
        tableau_row(tableau, t->row)[t->variable] = entry;
        tableau->x[basic + t->row] += entry * tableau->x[t->variable];
        ok &= is_moderate(entry);
    }
    for (int j = 0; j < n; j++)
        if (milp->variables[j].integer) {
            work->whole[j] = work->whole[n + m - 1] = true;
            tableau_row(tableau, m - 1)[j] = 1;
            tableau->x[sum] += tableau->x[j];
            tableau->lower[sum] = -INFINITY;
            tableau->upper[sum] = INFINITY;
        }
    memcpy(work->slack_start, tableau->entries, tableau->bytes);
    return ok && tableau_dual(tableau, &(double){0}, INFINITY) == QP_OPTIMAL;
}

static void *open_tableau(const struct milp *milp, struct arena *arena, double *microseconds)
{
    const int n = milp->variable_count, integers = milp_integers(milp),
              m = milp->row_count + (integers > 0);
    const double cells = (m + 4.0) * n;
    struct tableau_search *work =
        cells <= MAX_CELLS ? ARENA_ARRAY(arena, struct tableau_search, 1) : NULL;
    if (!work)
        return NULL;
    work->milp = milp;
    tableau_init(&work->tableau, n, m, arena);
    work->most_depth = integers ? (int)MIN(MIN(MAX_DEPTH, 20 + 2 * integers),
                                           STACK_BYTES / (int)work->tableau.bytes)
                                : 0;
    work->most_nodes = (int)((cells <= SMALL_CELLS ? 10 : 1) * WORK / (cells + 1000));
    work->stack = arena_take(arena, work->most_depth + 1, work->tableau.bytes);
    work->slack_start = arena_take(arena, 1, work->tableau.bytes);
    work->units = ARENA_ARRAY(arena, double, n + m);
    work->costs = ARENA_ARRAY(arena, double, n);
    work->whole = ARENA_ARRAY(arena, bool, n + m);
    work->penalties = ARENA_ARRAY(arena, struct tableau_penalty, m);
    if (arena->failed || !find_start(work))
        return NULL;
    memcpy(work->stack, work->tableau.entries, work->tableau.bytes);
    *microseconds = (1 + cells * MIN(m + 4, n) / 4000) * (1 + integers / 20.0);
    return work;
}

/* Lists the rows of whole variables that are fractional, and gives their number. The sum counts
 * only beside another, as its rounding errors add up. */
static int list_fractional(const struct tableau_search *work)
{
    const struct tableau *tableau = &work->tableau;
    const double *x = tableau->x + tableau->width;
    const int *basic = tableau->variables + tableau->width;
    int count = 0, sums = 0;
    for (int r = 0; r < tableau->m; r++) {
        const bool sum = basic[r] >= tableau->n;
        if (work->whole[basic[r]] && fabs(x[r] - rint(x[r])) > (sum ? 1e-3 : TABLEAU_TOLERANCE)) {
            work->penalties[count++].row = r;
            sums += sum;
        }
    }
    return count > sums ? count : 0;
}

struct branching {
    int slot; /* -1 if all is whole */
    bool up_first;
};

/* The variable whose rounding costs most, by Driebeek's (1966) penalties; the cheaper way first. */
static struct branching choose_branching(struct tableau_search *work)
{
    struct tableau *tableau = &work->tableau;
    struct branching best = {-1};
    const int count = list_fractional(work);
    if (count > 0)
        tableau_penalties(tableau, work->penalties, count);
    double most = -1;
    for (const struct tableau_penalty *p = work->penalties; p < work->penalties + count; p++) {
        const int slot = tableau->width + p->row;
        const double part = tableau->x[slot] - floor(tableau->x[slot]);
        const double down = part * CLAMP(p->down, 1 / WIDEST, WIDEST),
                     up = (1 - part) * CLAMP(p->up, 1 / WIDEST, WIDEST);
        const double score = MAX(down, up) + CHEAPER_WEIGHT * MIN(down, up);
        if (score > most) {
            most = score;
            best = (struct branching){slot, up < down};
        }
    }
    return best;
}

static void keep_point(const struct tableau_search *work)
{
    const struct tableau *tableau = &work->tableau;
    for (int i = 0; i < tableau->n + tableau->m; i++) {
        const int slot = i < tableau->n ? i : tableau->width + i - tableau->n;
        if (tableau->variables[slot] < tableau->n)
            work->best_x[tableau->variables[slot]] = tableau->x[slot];
    }
}

/* A whole variable stays at its bound if one step off it would cost more than is left to gain. */
static void fix_by_reduced_cost(struct tableau_search *work, double gain)
{
    struct tableau *tableau = &work->tableau;
    const double *reduced = tableau_row(tableau, tableau->m);
    for (int k = 0; k < tableau->n; k++) {
        if (fabs(reduced[k]) >= gain && work->whole[tableau->variables[k]])
            tableau->lower[k] = tableau->upper[k] = tableau->x[k];
    }
}

static bool explore(struct tableau_search *work, double objective, int depth, bool deepens);

/* Iterative deepening (Korf 1985): searches under a cutoff that starts just above the bound, where
 * it fixes most variables, and rises until there is an answer. */
static bool deepen(struct tableau_search *work, double objective, int depth)
{
    struct tableau *tableau = &work->tableau;
    const char *saved =
        memcpy(work->stack + depth * tableau->bytes, tableau->entries, tableau->bytes);
    const double known = work->best, *reduced = tableau_row(tableau, tableau->m);
    double gap = 10 * TABLEAU_TOLERANCE;
    for (int k = 0; k < tableau->n; k++)
        gap += FIRST_GAP * fabs(reduced[k]) / tableau->n / tableau->n;
    for (int round = 0;; round++) {
        const double cutoff =
            round < DEEPENINGS ? MIN(known, objective + ldexp(gap, round)) : known;
        work->best = cutoff;
        if (!explore(work, objective, depth + 1, false))
            return false;
        if (work->best < cutoff || cutoff == known)
            return true;
        memcpy(tableau->entries, saved, tableau->bytes);
    }
}

/* From an optimal tableau. False if it gives up. It `deepens` once the sum is settled. */
static bool explore(struct tableau_search *work, double objective, int depth, bool deepens)
{
    struct tableau *tableau = &work->tableau;
    for (;;) {
        const struct branching branching = choose_branching(work);
        const int j = branching.slot;
        if (j < 0) {
            work->best = objective - TABLEAU_TOLERANCE;
            keep_point(work);
            return true;
        }
        if (depth > work->most_depth || work->nodes_left-- <= 0)
            return false;
        if (deepens && tableau->variables[j] < tableau->n)
            return deepen(work, objective, depth);
        fix_by_reduced_cost(work, work->best - objective);
        const double below = floor(tableau->x[j]);
        const bool up_first = branching.up_first;
        char *saved =
            memcpy(work->stack + depth * tableau->bytes, tableau->entries, tableau->bytes);
        double child = objective;
        (up_first ? tableau->lower : tableau->upper)[j] = below + up_first;
        enum qp_status status = tableau_dual(tableau, &child, work->best);
        if (status == QP_STALLED ||
            (status == QP_OPTIMAL && !explore(work, child, depth + 1, deepens)))
            return false;
        if (objective >= work->best)
            return true;
        memcpy(tableau->entries, saved, tableau->bytes);
        (up_first ? tableau->upper : tableau->lower)[j] = below + !up_first;
        status = tableau_dual(tableau, &objective, work->best);
        if (status != QP_OPTIMAL)
            return status == QP_INFEASIBLE;
    }
}

/* Back into the programme's units, where the rows must hold. */
static bool take_answer(const struct tableau_search *work, double *x)
{
    const struct milp *milp = work->milp;
    const int n = milp->variable_count;
    for (int j = 0; j < n; j++) {
        const struct milp_variable *variable = &milp->variables[j];
        const double value =
            variable->integer || fabs(x[j]) < 1e-12 ? rint(x[j]) : x[j] * work->units[j];
        x[j] = CLAMP(value, variable->lower, variable->upper) + 0.0;
    }
    for (int r = 0; r < milp->row_count; r++)
        if (!milp_row_holds(milp, r, x, CHECKED, 1e-11 * work->units[n + r]))
            return false;
    return true;
}

/* If no variable gains by rising from its lower bound, the dual method has few steps to go from
 * there. Otherwise the primal method starts from the feasible basis. */
static bool solve_relaxation(struct tableau_search *work)
{
    struct tableau *tableau = &work->tableau;
    bool dual = true;
    for (int j = 0; j < tableau->n; j++)
        dual &= work->costs[j] >= 0 && isfinite(work->milp->variables[j].lower);
    memcpy(tableau->entries, dual ? work->slack_start : work->stack, tableau->bytes);
    tableau_price(tableau, work->costs);
    return (!dual || tableau_dual(tableau, &(double){0}, INFINITY) == QP_OPTIMAL) &&
           tableau_primal(tableau) == QP_OPTIMAL;
}

static enum qp_status solve_by_tableau(void *workspace, const double *costs, double *x)
{
    struct tableau_search *work = workspace;
    const int n = work->tableau.n;
    for (int j = 0; j < n; j++)
        work->costs[j] = costs[j] * work->units[j];
    const double largest = dense_largest(work->costs, n), factor = largest > 0 ? 1 / largest : 0;
    for (int j = 0; j < n; j++) {
        work->costs[j] *= factor;
        if (costs[j] != 0 && fabs(work->costs[j]) < 1 / WIDEST) /* the tolerance would swallow it */
            return QP_STALLED;
    }
    work->best = INFINITY;
    work->best_x = x;
    work->nodes_left = work->most_nodes;
    const bool solved = solve_relaxation(work) && explore(work, 0, 1, true) &&
                        isfinite(work->best) && take_answer(work, x);
    return solved ? QP_OPTIMAL : QP_STALLED;
}

const struct milp_method tableau_method = {open_tableau, solve_by_tableau};
