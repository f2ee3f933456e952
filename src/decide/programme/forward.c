/* The forward problem (DMP in Zeng and Dong), x ∈ argmin Σ wₖ fₖ(x, u, θ) over X(u, θ), with ties
 * broken lexicographically, and its sensitivity by the implicit function theorem (Fiacco 1976). */
#include <stdlib.h>

#include "opo/decide/forward_state.h"
#include "opo/solve/dense.h"

static bool objective_is_convex(struct forward *forward, int objective, struct situation situation)
{
    struct level *level = &forward->levels[0];
    forward->one_weight[objective] = 1;
    situation.weights = forward->one_weight;
    problem_build_objective(forward->problem, situation, &level->qp);
    forward->one_weight[objective] = 0;
    return qp_is_convex(&level->solver, &level->qp);
}

/* The first objective that is not convex, among those that vary or those that do not; or -1. */
static int find_concave(struct forward *forward, bool varying, struct situation situation)
{
    for (int k = 0; k < forward->problem->objective_count; k++)
        if (forward->varying[k] == varying && forward->problem->objectives[k].quadratic &&
            !objective_is_convex(forward, k, situation))
            return k;
    return -1;
}

static void mark_varying(struct forward *forward, const struct slot *slots, int count)
{
    for (int s = 0; s < count; s++)
        if (slots[s].kind == SLOT_QUADRATIC)
            forward->varying[slots[s].objective] = true;
}

struct forward *forward_new(const struct problem *problem, struct error *err)
{
    OWNED(forward_delete) struct forward *forward = checked(calloc(1, sizeof *forward), err);
    if (!forward)
        return NULL;
    const int n = problem->variable_count, p = problem->unknown_count;
    const int most_rows = problem->constraint_count + (FORWARD_LEVELS - 1) * n;
    struct arena *arena = &forward->arena;
    forward->problem = problem;
    for (int l = 0; l < FORWARD_LEVELS; l++) {
        qp_init(&forward->levels[l].qp, n, problem->constraint_count + l * n, arena);
        qp_solver_init(&forward->levels[l].solver, n, problem->constraint_count + l * n, arena);
        if (problem->term_count > 0)
            power_solver_init(&forward->levels[l].power, n, problem->term_count, arena);
    }
    forward->bounding = ARENA_ARRAY(arena, int, n);
    forward->unknown_ends = ARENA_ARRAY(arena, int8_t, n + problem->constraint_count);
    forward->varying = ARENA_ARRAY(arena, bool, problem->objective_count);
    forward->tie_weights = ARENA_ARRAY(arena, double, problem->objective_count);
    forward->no_weights = ARENA_ARRAY(arena, double, problem->objective_count);
    forward->one_weight = ARENA_ARRAY(arena, double, problem->objective_count);
    forward->tilts = ARENA_ARRAY(arena, double, p *n);
    forward->shifts = ARENA_ARRAY(arena, double, p *(n + most_rows));
    forward->jacobian = ARENA_ARRAY(arena, double, p *n);
    const double *zeros = ARENA_ARRAY(arena, double, p + problem->signal_count);
    if (arena->failed)
        return checked(NULL, err);
    for (int s = 0; s < problem->unknown_slot_count; s++) {
        const struct slot *slot = &problem->unknown_slots[s];
        forward->unknown_ends[slot->row] += (slot->kind == SLOT_LOWER) - (slot->kind == SLOT_UPPER);
    }
    memset(forward->bounding, -1, (size_t)n * sizeof *forward->bounding);
    mark_varying(forward, problem->unknown_slots, problem->unknown_slot_count);
    mark_varying(forward, problem->signal_slots, problem->signal_slot_count);
    forward->concave = find_concave(forward, false, (struct situation){zeros, zeros, NULL});
    return TAKE(forward);
}

void forward_delete(struct forward *forward)
{
    if (!forward)
        return;
    forward_integer_done(&forward->integer);
    arena_done(&forward->arena);
    free(forward);
}

static void add_pull(struct qp *qp, const double *target, const double *scales, double pull)
{
    const int n = qp->variables;
    for (int i = 0; i < n; i++) {
        const double weight = scales ? pull / (scales[i] * scales[i]) : pull;
        qp->quadratic[i * n + i] += weight;
        qp->linear[i] -= weight * target[i];
    }
}

/* Opens a level over the optima of the last, unless there is only one. */
static struct level *narrow(struct forward *forward, const double *weights)
{
    struct level *last = &forward->levels[forward->depth - 1], *next = last + 1;
    if (!qp_optimal_face(&last->solver, &next->qp))
        return NULL;
    next->weights = weights;
    return next;
}

static bool weigh_ties(struct forward *forward)
{
    const double *weights = forward->query.situation.weights;
    bool any = false;
    for (int k = 0; weights && k < forward->problem->objective_count; k++) {
        forward->tie_weights[k] = weights[k] == 0;
        any |= weights[k] == 0;
    }
    return any;
}

/* Each term is defined from its origin up, whatever its objective's weight. */
static void keep_above_origins(struct forward *forward, struct level *first)
{
    const struct power_term *terms = first->power.terms;
    for (int t = 0; t < first->power.count; t++)
        forward->bounding[terms[t].variable] = -1;
    for (int t = 0; t < first->power.count; t++) {
        if (terms[t].origin > first->qp.lower[terms[t].variable]) {
            first->qp.lower[terms[t].variable] = terms[t].origin;
            forward->bounding[terms[t].variable] = t;
        }
    }
}

static enum qp_status solve_program(struct forward *forward, struct level *level)
{
    if (forward->problem->term_count == 0 || level->weights == forward->no_weights)
        return qp_solve(&level->solver, &level->qp);
    struct situation situation = forward->query.situation;
    situation.weights = level->weights;
    if (problem_build_terms(forward->problem, situation, level->power.terms) >= 0)
        return QP_NONCONVEX;
    if (level == forward->levels)
        keep_above_origins(forward, level);
    return power_solve(&level->power, &level->solver, &level->qp);
}

/* A level that fails, as when an objective of zero weight has no floor, is left out. */
static void solve_level(struct forward *forward, struct level *level)
{
    const struct level *last = level - 1;
    const size_t n = level->qp.variables;
    memset(level->solver.sides, QP_INACTIVE, n + level->qp.rows);
    memcpy(level->solver.sides, last->solver.sides, n + last->qp.rows);
    const bool solved = solve_program(forward, level) == QP_OPTIMAL;
    forward->depth = (int)(level - forward->levels) + solved;
}

bool forward_has_ties(struct forward *forward)
{
    if (forward->ties == TIES_UNKNOWN) {
        forward->face = narrow(forward, forward->no_weights);
        forward->ties = forward->face ? TIES_SOME : TIES_NONE;
    }
    return forward->ties == TIES_SOME;
}

const double *forward_nearest(struct forward *forward, const double *target, const double *scales)
{
    if (forward_has_ties(forward)) {
        struct qp *qp = &forward->face->qp;
        dense_zero(qp->linear, qp->variables);
        dense_zero(qp->quadratic, qp->variables * qp->variables);
        add_pull(qp, target, scales, 1);
        solve_level(forward, forward->face);
    }
    return forward_decision(forward);
}

static void break_ties(struct forward *forward)
{
    if (weigh_ties(forward)) {
        struct level *level = narrow(forward, forward->tie_weights);
        if (!level) {
            forward->ties = TIES_NONE;
            return;
        }
        struct situation situation = forward->query.situation;
        situation.weights = level->weights;
        problem_build_objective(forward->problem, situation, &level->qp);
        solve_level(forward, level);
    }
    if (forward->query.target && !forward->query.forecast)
        forward_nearest(forward, forward->query.target, forward->query.scales);
}

static int concave_objective(struct forward *forward)
{
    return forward->concave >= 0 ? forward->concave
                                 : find_concave(forward, true, forward->query.situation);
}

enum qp_status forward_solve(struct forward *forward, const struct forward_query *query)
{
    struct level *first = &forward->levels[0];
    const size_t constraints = (size_t)first->qp.variables + (size_t)first->qp.rows;
    forward->query = *query;
    forward->depth = 1;
    forward->ties = TIES_UNKNOWN;
    if (forward->problem->formula_count > 0 &&
        !problem_check_formulas(forward->problem, query->situation, NULL))
        return QP_UNDEFINED;
    if (concave_objective(forward) >= 0)
        return QP_NONCONVEX;
    first->weights = query->situation.weights;
    problem_build(forward->problem, query->situation, &first->qp);
    if (forward->problem->integer)
        return forward_solve_integer(forward, 0, NULL);
    if (query->pull > 0)
        add_pull(&first->qp, query->anchor, query->scales, query->pull);
    if (query->sides && !query->fresh)
        memcpy(first->solver.sides, query->sides, constraints);
    else
        qp_guess(&first->solver, &first->qp, query->target);
    enum qp_status status = solve_program(forward, first);
    if (status == QP_OPTIMAL && query->forecast && forward_has_ties(forward)) {
        forward->ties = TIES_UNKNOWN;
        qp_guess(&first->solver, &first->qp, NULL);
        status = qp_solve(&first->solver, &first->qp);
    }
    if (query->sides)
        memcpy(query->sides, first->solver.sides, constraints);
    if (status == QP_OPTIMAL)
        break_ties(forward);
    return status;
}

const double *forward_decision(const struct forward *forward)
{
    return forward->levels[forward->depth - 1].solver.x;
}

int forward_moving_side(const struct forward *forward, const struct level *level, int constraint)
{
    if (level->solver.sides[constraint] &&
        level->qp.lower[constraint] == level->qp.upper[constraint])
        return level->solver.multipliers[constraint] < 0 ? QP_AT_UPPER : QP_AT_LOWER;
    if (level->solver.sides[constraint])
        return level->solver.sides[constraint];
    if (forward->unknown_ends[constraint])
        return forward->unknown_ends[constraint];
    const double value = qp_activity(&level->qp, constraint, level->solver.x);
    return value - level->qp.lower[constraint] <= level->qp.upper[constraint] - value ? QP_AT_LOWER
                                                                                      : QP_AT_UPPER;
}

void forward_differentiate(struct forward *forward, int level)
{
    const struct problem *problem = forward->problem;
    const struct level *at = &forward->levels[level];
    const int n = problem->variable_count, constraints = n + at->qp.rows;
    const double *x = at->solver.x;
    const struct situation situation = forward->query.situation;
    dense_zero(forward->tilts, problem->unknown_count * n);
    dense_zero(forward->shifts, problem->unknown_count * constraints);
    for (int s = 0; s < problem->unknown_slot_count; s++) {
        const struct slot *slot = &problem->unknown_slots[s];
        double *tilts = forward->tilts, *shifts = forward->shifts + slot->row;
        const double factor = problem_factor(problem, slot->objective, at->weights);
        switch (slot->kind) {
        case SLOT_QUADRATIC:
            slot_add_slopes(slot, situation, factor * x[slot->column], tilts + slot->row, n);
            break;
        case SLOT_LINEAR:
            slot_add_slopes(slot, situation, factor, tilts + slot->column, n);
            break;
        case SLOT_COEFFICIENT:
            slot_add_slopes(slot, situation, -at->solver.multipliers[slot->row],
                            tilts + slot->column, n);
            slot_add_slopes(slot, situation, -x[slot->column], shifts, constraints);
            break;
        default:
            if (slot->kind == SLOT_LOWER && slot->row < n && forward->bounding[slot->row] >= 0)
                break;
            if ((slot->kind == SLOT_LOWER) ==
                (forward_moving_side(forward, at, slot->row) == QP_AT_LOWER))
                slot_add_slopes(slot, situation, 1, shifts, constraints);
        }
    }
    for (int t = 0; t < problem->term_count; t++) {
        const struct term *term = &problem->terms[t];
        const int j = term->variable;
        const double factor = problem_factor(problem, term->objective, at->weights);
        if (factor != 0)
            term_add_slopes(term, &at->power.terms[t], situation, factor, forward->tilts + j, n);
        if (forward->bounding[j] == t && at->solver.sides[j] && at->qp.lower[j] == x[j])
            formula_add_slopes(term->origin, situation.unknowns, situation.signals, 1,
                               forward->shifts + j, constraints);
    }
}

void forward_add_term_gradient(const struct forward *forward, int objective, double *gradient)
{
    const struct problem *problem = forward->problem;
    for (int t = 0; t < problem->term_count; t++)
        if (problem->terms[t].objective == objective)
            gradient[problem->terms[t].variable] +=
                problem_factor(problem, objective, NULL) *
                term_power(&problem->terms[t], forward->query.situation).scale *
                forward->levels->power.terms[t].power;
}

/* Not if the unknown tilts only variables that are at a bound, and shifts no active constraint. */
static bool can_move(const struct level *level, const double *tilt, const double *shift)
{
    const int n = level->qp.variables;
    int moves = 0;
    for (int i = 0; i < n; i++)
        moves |= (tilt[i] != 0) & !level->solver.sides[i];
    for (int i = 0; i < n + level->qp.rows; i++)
        moves |= (shift[i] != 0) & (level->solver.sides[i] != 0);
    return moves;
}

double *forward_jacobian(struct forward *forward)
{
    const int n = forward->problem->variable_count, p = forward->problem->unknown_count;
    dense_zero(forward->jacobian, p * n);
    for (int l = 0; !forward->problem->integer && l < forward->depth; l++) {
        struct level *level = &forward->levels[l];
        const int constraints = n + level->qp.rows;
        forward_differentiate(forward, l);
        for (int k = 0; k < p; k++) {
            double *motion = forward->jacobian + k * n, *shift = forward->shifts + k * constraints;
            /* The equations of a face move as the level before made them. */
            for (int i = 0; l > 0 && i < constraints; i++)
                if (level->qp.lower[i] == level->qp.upper[i])
                    shift[i] = qp_activity(&level->qp, i, motion);
            if (l > 0 || can_move(level, forward->tilts + k * n, shift))
                qp_sensitivity(&level->solver, forward->tilts + k * n, shift, motion);
        }
    }
    return forward->jacobian;
}

static bool explain_infeasible(const struct forward *forward, struct error *err)
{
    const struct problem *problem = forward->problem;
    const struct level *first = &forward->levels[0];
    const int culprit = first->solver.culprit, row = culprit - problem->variable_count;
    const char *reason = first->qp.lower[culprit] > first->qp.upper[culprit]
                             ? "as its lower end is above its upper"
                             : "together with the other constraints and bounds";
    if (row < 0 && forward->bounding[culprit] >= 0)
        return FAIL(err,
                    "%s: infeasible: '%s' cannot be at or above its origin, %g, within the "
                    "constraints and bounds",
                    problem->terms[forward->bounding[culprit]].place, problem->variables[culprit],
                    first->qp.lower[culprit]);
    if (row >= 0 && problem->term_count > 0 && first->qp.lower[culprit] <= first->qp.upper[culprit])
        reason = "together with the other constraints, the bounds and the terms' origins";
    if (row >= 0)
        return FAIL(err, "constraints[%d]: infeasible: '%s' cannot hold, %s", row,
                    problem->constraints[row], reason);
    return FAIL(err, "variables[%d]: infeasible: the range of '%s' cannot hold, %s", culprit,
                problem->variables[culprit], reason);
}

static bool explain_concave(struct forward *forward, struct error *err)
{
    const int k = concave_objective(forward);
    const int term = problem_build_terms(forward->problem, forward->query.situation,
                                         forward->levels->power.terms);
    if (k < 0 && term >= 0)
        return term_explain(forward->problem, &forward->problem->terms[term],
                            forward->query.situation, err);
    if (k < 0)
        return FAIL(err, "objectives: non-convex: their weighted sum curves downwards");
    const struct objective *objective = &forward->problem->objectives[k];
    struct level *level = &forward->levels[0];
    objective_is_convex(forward, k, forward->query.situation);
    const double least = qp_least_eigenvalue(&level->solver, &level->qp);
    return FAIL(err,
                "objectives[%d].quadratic: non-convex: to %s '%s' it must be %s semidefinite, "
                "but it has the eigenvalue %.3g",
                k, objective->maximise ? "maximise" : "minimise", objective->name,
                objective->maximise ? "negative" : "positive",
                objective->maximise ? -least : least);
}

bool forward_explain(struct forward *forward, enum qp_status status, struct error *err)
{
    if (forward->problem->integer && status != QP_NONCONVEX && status != QP_UNDEFINED) {
        *err = forward->integer.why;
        return false;
    }
    if (status == QP_INFEASIBLE)
        explain_infeasible(forward, err);
    else if (status == QP_NONCONVEX)
        explain_concave(forward, err);
    else if (status == QP_UNDEFINED)
        problem_check_formulas(forward->problem, forward->query.situation, err);
    else if (status == QP_UNBOUNDED)
        error_set(err, "objectives: unbounded: moving '%s' improves them without end",
                  forward->problem->variables[forward->levels[0].solver.culprit]);
    else
        error_set(err, "the solver stalled; the numbers may differ too much in size");
    return FAIL_AT(err, "%s", forward->problem->source);
}
