/* Branch and bound over complementarity (Bard and Moore 1990), on the KKT conditions
 *
 *     Qx + c(θ) = A'λ,  slack ≥ 0,  λ ≥ 0,  slack · λ = 0.
 *
 * Without complementarity, the optimality conditions of all targets' programs
 * are linear in the unknowns, the decisions and the multipliers, so the fit is one convex QP. Each
 * branch restores one pair by changing bounds: the end is reached, or its multiplier is zero.
 *
 * That QP's variables are the unknowns, then each target's decision and row multipliers. The
 * multiplier of a bound is a row: what the gradient leaves over. */

#include "fit_state.h"

/* Relative: what counts as complementary, and as no better than the best. */
static const double COMPLEMENTARY = 1e-10, GAP = 1e-7;

/* One end of one constraint of one target, as constraints of the search's QP. */
struct pair {
    int slack, multiplier, side;
    double end, zero; /* where the slack and the multiplier vanish */
};

struct exact_search {
    int capacity; /* in targets */
    struct qp qp;
    struct qp_solver solver;
    struct pair *pairs;
    int pair_count;
    double constant;               /* the value, less the QP's objective */
    double *zeros;                 /* (unknowns) */
    const struct slot **end_slots; /* (constraints, 2): of unknowns at each end, or NULL */

    struct situation situation; /* of the target being added, with all unknowns zero */

    struct fit *fit;
    const struct fit_goal *goal;
    double *unknowns; /* NULL if only a bound is wanted */
    struct fit_result best;
    long nodes;
    double unsettled; /* the lowest bound of a branch that was left open */
};

bool fit_can_be_exact(const struct problem *problem, int count)
{
    const long each = problem->variable_count + problem->constraint_count;
    return problem_is_affine(problem) && !problem->integer &&
           problem->unknown_count + count * each <= FIT_EXACT_MAX_VARIABLES;
}

/* The search lives in the fit's arena for exact searches. */
bool fit_exact_reserve(struct fit *fit, int capacity)
{
    if (fit->exact && fit->exact->capacity >= capacity)
        return true;
    const struct problem *problem = fit->problem;
    struct arena *arena = &fit->exact_arena;
    arena_done(arena);
    fit->exact = NULL;
    struct exact_search *search = ARENA_ARRAY(arena, struct exact_search, 1);
    if (!search)
        return false;
    const int each = problem->variable_count + problem->constraint_count;
    const int variables = problem->unknown_count + capacity * each;
    const int rows = capacity * (each + MIN(2 * each, problem->unknown_slot_count));
    *search = (struct exact_search){capacity, .fit = fit};
    qp_init(&search->qp, variables, rows, arena);
    qp_solver_init(&search->solver, variables, rows, arena);
    search->pairs = ARENA_ARRAY(arena, struct pair, 2 * capacity * each);
    search->zeros = ARENA_ARRAY(arena, double, problem->unknown_count);
    search->end_slots = ARENA_ARRAY(arena, const struct slot *, 2 * each);
    if (arena->failed)
        return false;
    for (int s = 0; s < problem->unknown_slot_count; s++) {
        const struct slot *slot = &problem->unknown_slots[s];
        if (slot->kind == SLOT_LOWER || slot->kind == SLOT_UPPER)
            search->end_slots[2 * slot->row + (slot->kind == SLOT_UPPER)] = slot;
    }
    fit->exact = search;
    return true;
}

/* Gives the constraint of a new, empty and unbounded row. */
static int add_row(struct qp *qp)
{
    const int constraint = qp->variables + qp->rows;
    dense_zero(qp->matrix + qp->rows++ * qp->variables, qp->variables);
    qp->lower[constraint] = -INFINITY;
    qp->upper[constraint] = INFINITY;
    return constraint;
}

static double *row_of(struct qp *qp, int constraint)
{
    return qp->matrix + (constraint - qp->variables) * qp->variables;
}

/* A row with the left side of the program's constraint, for the decision that starts at `first`. */
static int add_copy(struct qp *qp, const struct qp *program, int constraint, int first)
{
    const int n = program->variables, row = add_row(qp);
    if (constraint < n)
        row_of(qp, row)[first + constraint] = 1;
    else
        dense_copy(row_of(qp, row) + first, program->matrix + (constraint - n) * n, n);
    return row;
}

/* Adds the constraint with its ends. Its multiplier is the QP's constraint `multiplier`, which is
 * zero where that has the value `zero`. */
static void add_constraint(struct exact_search *search, const struct qp *program, int constraint,
                           int first, int multiplier, double zero)
{
    struct qp *qp = &search->qp;
    int shared = constraint < program->variables ? first + constraint : -1;
    for (int upper = 0; upper < 2; upper++) {
        const double end = (upper ? program->upper : program->lower)[constraint];
        const struct slot *slot = search->end_slots[2 * constraint + upper];
        if (isinf(end)) {
            (upper ? qp->lower : qp->upper)[multiplier] = zero;
            continue;
        }
        if (!slot && shared < 0)
            shared = add_copy(qp, program, constraint, first);
        const int slack = !slot ? shared : add_copy(qp, program, constraint, first);
        if (slot)
            slot_add_slopes(slot, search->situation, -1, row_of(qp, slack), 1);
        (upper ? qp->upper : qp->lower)[slack] = end;
        search->pairs[search->pair_count++] =
            (struct pair){slack, multiplier, upper ? QP_AT_UPPER : QP_AT_LOWER, end, zero};
    }
}

static void add_square(struct exact_search *search, int variable, double weight, double centre)
{
    search->qp.quadratic[variable * search->qp.variables + variable] = 2 * weight;
    search->qp.linear[variable] = -2 * weight * centre;
    search->constant += weight * centre * centre;
}

static void add_target(struct exact_search *search, int target, double share, int first)
{
    const struct problem *problem = search->fit->problem;
    const struct forward_query query = fit_query(problem, search->goal, target, search->zeros);
    const int n = problem->variable_count, m = problem->constraint_count;
    struct qp *qp = &search->qp, *program = &search->fit->forwards[0]->levels[0].qp;
    search->situation = query.situation;
    problem_build(problem, query.situation, program);
    const int gradients = qp->variables + qp->rows;
    for (int i = 0; i < n; i++) {
        const double scale = query.scales ? query.scales[i] : 1;
        add_square(search, first + i, share / (scale * scale), query.target[i]);
        double *row = row_of(qp, add_row(qp));
        dense_copy(row + first, program->quadratic + i * n, n);
        for (int r = 0; r < m; r++)
            row[first + n + r] = -program->matrix[r * n + i];
    }
    for (int s = 0; s < problem->unknown_slot_count; s++) {
        const struct slot *slot = &problem->unknown_slots[s];
        if (slot->kind == SLOT_LINEAR)
            slot_add_slopes(slot, query.situation,
                            problem_factor(problem, slot->objective, query.situation.weights),
                            row_of(qp, gradients + slot->column), 1);
    }
    for (int i = 0; i < n; i++)
        add_constraint(search, program, i, first, gradients + i, -program->linear[i]);
    for (int i = n; i < n + m; i++)
        add_constraint(search, program, i, first, first + i, 0);
}

static void build(struct exact_search *search, int targets, double mass)
{
    const struct problem *problem = search->fit->problem;
    const struct fit_goal *goal = search->goal;
    const int p = problem->unknown_count;
    const int each = problem->variable_count + problem->constraint_count;
    search->qp.variables = p + targets * each;
    search->qp.rows = search->pair_count = 0;
    search->constant = 0;
    qp_clear(&search->qp);
    for (int k = 0; k < p; k++) {
        search->qp.lower[k] = search->fit->ranges[k].min;
        search->qp.upper[k] = search->fit->ranges[k].max;
        if (goal->centre)
            add_square(search, k, fit_stiffness(goal, k) / 2, goal->centre[k]);
    }
    for (int t = 0, first = p; t < goal->count; t += fit_stride(goal)) {
        if (fit_mass(goal, t) > 0) {
            add_target(search, t, fit_mass(goal, t) / mass, first);
            first += each;
        }
    }
}

/* The pair that adds most to the duality gaps, or NULL if the decisions are optimal. */
static const struct pair *worst_pair(const struct exact_search *search)
{
    const struct qp *qp = &search->qp;
    const double *x = search->solver.x;
    const struct pair *worst = NULL;
    double largest = 0;
    for (const struct pair *pair = search->pairs; pair < search->pairs + search->pair_count;
         pair++) {
        const double *limits = pair->side == QP_AT_LOWER ? qp->upper : qp->lower;
        if (limits[pair->slack] == pair->end || limits[pair->multiplier] == pair->zero)
            continue;
        const double slack = pair->side * (qp_activity(qp, pair->slack, x) - pair->end);
        if (slack <= COMPLEMENTARY * fabs(pair->end))
            continue;
        const double multiplier = pair->side * (qp_activity(qp, pair->multiplier, x) - pair->zero);
        if (multiplier > COMPLEMENTARY * fabs(pair->zero) && slack * multiplier > largest) {
            largest = slack * multiplier;
            worst = pair;
        }
    }
    return worst;
}

static bool is_pruned(const struct exact_search *search, double bound)
{
    const double ceiling = search->goal->ceiling > 0 ? search->goal->ceiling : INFINITY;
    return bound >= MIN(search->best.value, ceiling) * (1 - GAP) - 1e-13 * fabs(search->constant);
}

/* Judges the unknowns of the QP's solution by the true loss. */
static void try_solution(struct exact_search *search)
{
    struct fit *fit = search->fit;
    dense_copy(fit->trial, search->solver.x, fit->problem->unknown_count);
    fit_clamp(fit, fit->trial);
    const double loss = fit_evaluate(fit, search->goal, fit->trial, 0, NULL, NULL);
    const double value = loss + fit_proximal_term(fit, search->goal, fit->trial);
    if (value < search->best.value) {
        search->best.loss = loss;
        search->best.value = value;
        dense_copy(search->unknowns, fit->trial, fit->problem->unknown_count);
    }
}

static void explore(struct exact_search *search, enum qp_status status, double parent_bound);

static void branch(struct exact_search *search, const struct pair *pair, double bound)
{
    struct qp *qp = &search->qp;
    double *near = pair->side == QP_AT_LOWER ? qp->lower : qp->upper;
    double *far = pair->side == QP_AT_LOWER ? qp->upper : qp->lower;
    const double slack_far = far[pair->slack];
    const double multiplier_near = near[pair->multiplier], multiplier_far = far[pair->multiplier];

    far[pair->multiplier] = pair->zero;
    explore(search, qp_resolve(&search->solver), bound);
    far[pair->multiplier] = multiplier_far;
    if (is_pruned(search, bound))
        return;

    far[pair->slack] = pair->end;
    near[pair->multiplier] = pair->zero;
    explore(search, qp_resolve(&search->solver), bound);
    far[pair->slack] = slack_far;
    near[pair->multiplier] = multiplier_near;
}

static void explore(struct exact_search *search, enum qp_status status, double parent_bound)
{
    if (++search->best.nodes % 64 == 0 && search->unknowns)
        fit_report(search->fit, (double)search->best.nodes / (double)search->nodes);
    if (status == QP_INFEASIBLE)
        return;
    const double bound = status == QP_OPTIMAL
                             ? qp_objective(&search->qp, search->solver.x) + search->constant
                             : parent_bound;
    if (is_pruned(search, bound))
        return;
    if (status == QP_OPTIMAL && search->best.nodes < search->nodes &&
        !cancelled(search->goal->cancel)) {
        const struct pair *pair = worst_pair(search);
        if (pair) {
            branch(search, pair, bound);
            return;
        }
        if (search->unknowns)
            try_solution(search);
        else
            search->best.value = bound;
    }
    search->unsettled = MIN(search->unsettled, bound + GAP * fabs(bound));
}

static void search_from_root(struct exact_search *search, long nodes)
{
    search->nodes = nodes;
    search->unsettled = INFINITY;
    memset(search->solver.sides, QP_INACTIVE, (size_t)search->qp.variables + search->qp.rows);
    explore(search, qp_solve(&search->solver, &search->qp), -INFINITY);
}

double fit_exact_bound(struct fit *fit, const struct fit_goal *row, const struct priced_box *box,
                       double known)
{
    const int p = fit->problem->unknown_count;
    struct exact_search *search = fit->exact;
    search->goal = row;
    search->unknowns = NULL;
    search->best = (struct fit_result){.value = known};
    build(search, 1, 1);
    dense_copy(search->qp.lower, box->low, p);
    dense_copy(search->qp.upper, box->high, p);
    dense_add(search->qp.linear, -1, box->slope, p);
    search->constant += dense_dot(box->slope, box->centre, p);
    search_from_root(search, FIT_EXACT_NODES);
    return MIN(search->best.value, search->unsettled);
}

bool fit_exact(struct fit *fit, const struct fit_goal *goal, long nodes, double *unknowns,
               struct fit_result *result, struct error *err)
{
    int targets = 0;
    double mass = 0;
    for (int t = 0; t < goal->count; t += fit_stride(goal)) {
        targets += fit_mass(goal, t) > 0;
        mass += fit_mass(goal, t);
    }
    if (!problem_is_affine(fit->problem))
        return FAIL(err,
                    "%s: an exact search needs unknowns in linear terms and right-hand sides only, "
                    "affine formulas, and no logarithms or powers",
                    fit->problem->source);
    if (!fit_can_be_exact(fit->problem, targets))
        return FAIL(err,
                    "%s: too large for an exact search: its program would have over %d variables",
                    fit->problem->source, FIT_EXACT_MAX_VARIABLES);
    if (!fit_exact_reserve(fit, targets))
        return FAIL_MEMORY(err);
    struct exact_search *search = fit->exact;
    search->goal = goal;
    search->unknowns = unknowns;
    search->best = (struct fit_result){fit_loss(fit, goal, unknowns, NULL), .converged = true};
    search->best.value = search->best.loss + fit_proximal_term(fit, goal, unknowns);
    build(search, targets, mass);
    search_from_root(search, nodes);
    *result = search->best;
    result->global = is_pruned(search, search->unsettled);
    return true;
}
