/* Choice sets, by implicit enumeration (Balas 1965) where they are small. A large one is sampled by
 * cutting planes (Wang 2009), and by solving with perturbed costs (Papandreou and Yuille 2011). */
#include "choice_set.h"

#include "opo/base/macros.h"
#include "opo/decide/forward_state.h"
#include "opo/inverse/integer.h"
#include "opo/io/file.h"

enum { LEAST_CAPACITY = 40, SPARE_NODES = 2000 };

/* Relative: by which a constraint may be missed, and within which two decisions are one. */
static const double SLACK = 1e-9, SAME = 1e-4;

/* The first perturbation is at least this share of the largest cost. */
static const double LEAST_NOISE = 0.01;

/* A squared distance within the noise, for each variable and in mean squared violations. */
static const double NOISE_REACH = 9;

struct choice_scratch {
    struct qp qp;               /* the row's programme, with all unknowns zero */
    struct situation situation; /* likewise */
    const double *observed;
    double *x, *move;  /* (variables) */
    double *terms;     /* (capacity + 1, 1 + unknowns) */
    double *low, *top; /* (variables + 1, constraints): the reach of each left side, by depth */
    int count;
    long nodes;
};

static bool is_within(double low, double top, const struct qp *qp, int constraint)
{
    return low <= qp->upper[constraint] + SLACK * (1 + fabs(low)) &&
           top >= qp->lower[constraint] - SLACK * (1 + fabs(top));
}

bool integer_is_same(const struct problem *problem, const double *a, const double *b)
{
    for (int j = 0; j < problem->variable_count; j++)
        if (problem->integer[j] && !(fabs(a[j] - b[j]) < 0.5))
            return false;
    return true;
}

bool choice_is_feasible(const struct problem *problem, const struct qp *qp, const double *x)
{
    const int n = qp->variables;
    for (int i = 0; i < n + qp->rows; i++) {
        bool whole = i >= n || problem->integer[i];
        for (int j = 0; i >= n && j < n; j++)
            whole &= problem->integer[j] || qp->matrix[(i - n) * n + j] == 0;
        const double value = qp_activity(qp, i, x);
        if (whole && !is_within(value, value, qp, i))
            return false;
    }
    return true;
}

/* The most by which continuous variables must move to meet one bound or constraint, squared. */
static double square_violation(const struct problem *problem, const struct qp *qp, const double *x)
{
    const int n = qp->variables;
    double most = 0;
    for (int i = 0; i < n + qp->rows; i++) {
        double squares = i < n && !problem->integer[i];
        for (int j = 0; i >= n && j < n; j++)
            squares += problem->integer[j] ? 0 : pow(qp->matrix[(i - n) * n + j], 2);
        const double value = qp_activity(qp, i, x),
                     over = MAX(qp->lower[i] - value, value - qp->upper[i]);
        most = squares > 0 && over > SAME * fabs(value) ? MAX(most, over * over / squares) : most;
    }
    return most;
}

static void pose_row(const struct choice_sets *sets, const struct fit_goal *goal, size_t row)
{
    const struct problem *problem = sets->problem;
    struct choice_scratch *work = sets->scratch;
    work->observed = sets->rows[row].meant ? sets->rows[row].meant
                                           : goal->points + row * problem->variable_count;
    work->situation.signals = goal->signals + row * problem->signal_count;
    problem_build(problem, work->situation, &work->qp);
}

/* False if x is the observed decision, or as good whatever the unknowns are. */
static bool find_terms(const struct choice_sets *sets, const double *x, double *terms)
{
    const struct problem *problem = sets->problem;
    const struct choice_scratch *work = sets->scratch;
    const int n = problem->variable_count, p = problem->unknown_count;
    const double *y = work->observed;
    bool differs = false;
    for (int j = 0; j < n; j++) {
        work->move[j] = x[j] - y[j];
        differs |= fabs(work->move[j]) > (problem->integer[j] ? 0.5 : SAME * (1 + fabs(y[j])));
    }
    dense_zero(terms, 1 + p);
    terms[0] = problem_is_linear(problem) ? dense_dot(work->qp.linear, work->move, n)
                                          : qp_objective(&work->qp, x) - qp_objective(&work->qp, y);
    for (int s = 0; s < problem->unknown_slot_count; s++) {
        const struct slot *slot = &problem->unknown_slots[s];
        const int i = slot->row, j = slot->column;
        const double change =
            slot->kind == SLOT_LINEAR ? work->move[j] : (x[i] * x[j] - y[i] * y[j]) / 2;
        if (change != 0)
            slot_add_slopes(slot, work->situation, problem_factor(problem, 0, NULL) * change,
                            terms + 1, 1);
    }
    const double size = dense_largest(terms, 1 + p);
    return differs && size > 0 && isfinite(size);
}

/* Fixes variable j, for the next depth. False if a constraint can then no longer hold. */
static bool narrow_reach(struct choice_scratch *work, int j, double value)
{
    const struct qp *qp = &work->qp;
    const int n = qp->variables, m = qp->rows;
    bool possible = true;
    for (int r = 0; r < m; r++) {
        const double a = qp->matrix[r * n + j], ends[] = {a * qp->lower[j], a * qp->upper[j]};
        const int at = j * m + r;
        work->low[at + m] = work->low[at] + a * value - ends[a < 0];
        work->top[at + m] = work->top[at] + a * value - ends[a >= 0];
        possible &= is_within(work->low[at + m], work->top[at + m], qp, n + r);
    }
    return possible;
}

/* Tries every value of the variables from j on. False if there are too many. */
static bool enumerate(const struct choice_sets *sets, int j)
{
    struct choice_scratch *work = sets->scratch;
    const struct qp *qp = &work->qp;
    if (j == qp->variables) {
        double *terms = work->terms + (size_t)work->count * (1 + sets->problem->unknown_count);
        work->count += find_terms(sets, work->x, terms);
        return work->count <= sets->capacity;
    }
    work->x[j] = ceil(qp->lower[j] - SLACK);
    for (; work->x[j] <= qp->upper[j] + SLACK; work->x[j]++)
        if (work->nodes-- < 0 || (narrow_reach(work, j, work->x[j]) && !enumerate(sets, j + 1)))
            return false;
    return true;
}

/* A variable's upper bound may be left to a constraint, as "the shares sum to 1" is. */
static void tighten_bounds(struct qp *qp)
{
    const int n = qp->variables;
    for (int r = 0; r < qp->rows; r++) {
        const double *row = qp->matrix + r * n;
        double room = qp->upper[n + r];
        for (int j = 0; j < n; j++)
            room -= row[j] == 0 ? 0 : row[j] * (row[j] > 0 ? qp->lower : qp->upper)[j];
        for (int j = 0; isfinite(room) && j < n; j++)
            if (row[j] > 0)
                qp->upper[j] = MIN(qp->upper[j], qp->lower[j] + room / row[j]);
    }
}

static bool list_all(const struct choice_sets *sets)
{
    struct choice_scratch *work = sets->scratch;
    struct qp *qp = &work->qp;
    const int n = qp->variables;
    tighten_bounds(qp);
    dense_zero(work->low, qp->rows);
    dense_zero(work->top, qp->rows);
    for (int j = 0; j < n; j++) {
        if (!sets->problem->integer[j] || !isfinite(qp->upper[j] - qp->lower[j]))
            return false;
        for (int r = 0; r < qp->rows; r++) {
            const double a = qp->matrix[r * n + j];
            work->low[r] += a * (a < 0 ? qp->upper : qp->lower)[j];
            work->top[r] += a * (a < 0 ? qp->lower : qp->upper)[j];
        }
    }
    work->count = 0;
    work->nodes = SPARE_NODES + 2L * n * sets->capacity;
    return enumerate(sets, 0);
}

bool choice_sets_list(struct choice_sets *sets, const struct fit_goal *goal)
{
    const struct problem *problem = sets->problem;
    const size_t n = problem->variable_count, m = problem->constraint_count,
                 width = 1 + problem->unknown_count;
    struct arena *arena = &sets->arena;
    arena_done(arena);
    sets->count = 0;
    sets->noise_square = 0;
    sets->capacity = MAX(LEAST_CAPACITY, (int)n);
    sets->rows = ARENA_ARRAY(arena, struct choice_set, goal->count);
    struct choice_scratch *work = sets->scratch = ARENA_ARRAY(arena, struct choice_scratch, 1);
    if (!work)
        return false;
    qp_init(&work->qp, (int)n, (int)m, arena);
    work->situation.unknowns = ARENA_ARRAY(arena, double, width);
    work->x = ARENA_ARRAY(arena, double, n);
    work->move = ARENA_ARRAY(arena, double, n);
    work->terms = ARENA_ARRAY(arena, double, (sets->capacity + 1) * width);
    work->low = ARENA_ARRAY(arena, double, (n + 1) * m);
    work->top = ARENA_ARRAY(arena, double, (n + 1) * m);
    for (int i = 0; !arena->failed && i < goal->count; i += MAX(goal->stride, 1)) {
        struct choice_set *set = &sets->rows[i];
        pose_row(sets, goal, i);
        if (!(set->feasible = choice_is_feasible(problem, &work->qp, work->observed)))
            continue;
        sets->noise_square += square_violation(problem, &work->qp, work->observed) *
                              MAX(goal->stride, 1) / goal->count;
        if ((set->complete = list_all(sets))) {
            set->count = work->count;
            set->terms = arena_copy(arena, work->terms, set->count * width * sizeof(double));
        } else {
            set->terms = ARENA_ARRAY(arena, double, sets->capacity *width);
            set->keys = ARENA_ARRAY(arena, uint64_t, sets->capacity);
        }
        set->gaps = ARENA_ARRAY(arena, double, set->complete ? set->count : sets->capacity);
    }
    sets->count = arena->failed ? 0 : goal->count;
    return !arena->failed;
}

/* A full sample gives up its worst decision for a better one. Gives the gap of x if it is new to
 * the sample, and otherwise NaN. */
static double add_to_sample(const struct choice_sets *sets, struct choice_set *set, const double *x,
                            const double *unknowns)
{
    const int n = sets->problem->variable_count, p = sets->problem->unknown_count;
    double *terms = sets->scratch->terms, *rounded = sets->scratch->x;
    for (int j = 0; j < n; j++)
        rounded[j] = round(x[j] / SAME) + 0.0;
    const uint64_t key = checksum(rounded, n * sizeof *rounded, 0);
    for (int a = 0; a < set->count; a++)
        if (set->keys[a] == key)
            return NAN;
    if (!find_terms(sets, x, terms))
        return NAN;
    const double gap = choice_gap(terms, unknowns, p);
    int place = set->count;
    double worst = gap;
    for (int a = 0; set->count == sets->capacity && a < set->count; a++) {
        const double other = choice_gap(choice_terms(set, a, p), unknowns, p);
        place = other > worst ? a : place;
        worst = MAX(worst, other);
    }
    if (place == sets->capacity)
        return INFINITY;
    set->count = MAX(set->count, place + 1);
    set->keys[place] = key;
    dense_copy(set->terms + (size_t)place * (1 + p), terms, 1 + p);
    return gap;
}

/* Measurement noise would pass for a decision's being better or worse than it was. So the nearest
 * decision within that noise, and with the same whole numbers, stands in for the record. */
static bool stands_in(struct choice_sets *sets, struct choice_set *set, const double *record,
                      const double *x)
{
    const int n = sets->problem->variable_count, width = 1 + sets->problem->unknown_count;
    const double distance = scaled_distance(x, record, NULL, n);
    double *terms = sets->scratch->terms;
    if (!(distance < (set->meant ? set->distance : NOISE_REACH * n * sets->noise_square)) ||
        !integer_is_same(sets->problem, x, record) || !find_terms(sets, x, terms) ||
        !(set->meant || (set->meant = ARENA_ARRAY(&sets->arena, double, n))))
        return false;
    for (int a = 0; a < set->count; a++)
        dense_add(set->terms + (size_t)a * width, -1, terms, width);
    dense_copy(set->meant, x, n);
    sets->scratch->observed = set->meant;
    set->distance = distance;
    return true;
}

int choice_sets_extend(struct choice_sets *sets, const struct fit_goal *goal,
                       struct forward *forward, const double *unknowns,
                       struct choice_sampling sampling)
{
    int cuts = 0;
    for (int i = 0; i < sets->count && !cancelled(goal->cancel); i++) {
        struct choice_set *set = &sets->rows[i];
        if (!set->keys)
            continue;
        pose_row(sets, goal, i);
        const struct forward_query query = {{unknowns, sets->scratch->situation.signals}};
        if (forward_solve(forward, &query) != QP_OPTIMAL)
            continue;
        const double *record = goal->points + (size_t)i * sets->problem->variable_count;
        cuts += stands_in(sets, set, record, forward_decision(forward)) ||
                add_to_sample(sets, set, forward_decision(forward), unknowns) <= 0;
        const struct qp *qp = &forward->levels[0].qp;
        struct rng rng = rng_fork(sampling.rng, i);
        double noise = MAX(sampling.noise, LEAST_NOISE * dense_largest(qp->linear, qp->variables));
        /* The noise settles where about half of the draws are new. */
        for (int draw = 0; draw < sampling.draws; draw++)
            noise *= forward_solve_integer(forward, noise, &rng) == QP_OPTIMAL &&
                             !stands_in(sets, set, record, forward_decision(forward)) &&
                             isnan(add_to_sample(sets, set, forward_decision(forward), unknowns))
                         ? 1.5
                         : 0.7;
    }
    return cuts;
}
