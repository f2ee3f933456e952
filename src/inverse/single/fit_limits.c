/* Starts for unknown limits, read off the targets. */
#include "fit_state.h"

struct forward *fit_pose_at_target(struct fit *fit, const struct fit_goal *goal, int target,
                                   const double *unknowns)
{
    struct level *level = &fit->forwards[0]->levels[0];
    const struct forward_query query = fit_query(fit->problem, goal, target, unknowns);
    const int n = level->qp.variables;
    fit->forwards[0]->query = query;
    level->weights = query.situation.weights;
    problem_build(fit->problem, query.situation, &level->qp);
    dense_copy(level->solver.x, query.target, n);
    dense_zero(level->solver.multipliers, n + level->qp.rows);
    memset(level->solver.sides, QP_INACTIVE, (size_t)n + level->qp.rows);
    memset(fit->forwards[0]->bounding, -1, (size_t)n * sizeof(int));
    return fit->forwards[0];
}

static bool has_unknown_limit(const struct problem *problem)
{
    unsigned kinds = 0;
    for (int k = 0; k < problem->unknown_count; k++)
        kinds |= problem->unknowns[k].kinds;
    return kinds & (1U << SLOT_LOWER | 1U << SLOT_UPPER);
}

/* Adds to fit->here the squared gaps between a target and the ends that unknowns move. */
static void add_gaps(struct fit *fit, struct forward *forward, double mass)
{
    const struct level *level = forward->levels;
    const int p = fit->problem->unknown_count, count = level->qp.variables + level->qp.rows;
    forward_differentiate(forward, 0);
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < p; k++)
            fit->gradient[k] = forward->shifts[k * count + i];
        const bool lower = forward_moving_side(forward, level, i) == QP_AT_LOWER;
        const double gap = (lower ? level->qp.lower : level->qp.upper)[i] -
                           qp_activity(&level->qp, i, level->solver.x);
        if (dense_largest(fit->gradient, p) == 0 || isinf(gap))
            continue;
        fit->here.loss += mass * gap * gap;
        dense_add(fit->here.slope, mass * gap, fit->gradient, p);
        for (int k = 0; k < p; k++)
            dense_add(fit->here.gram + k * p, mass * fit->gradient[k], fit->gradient, p);
    }
}

bool fit_make_tight(struct fit *fit, const struct fit_goal *goal, double *unknowns)
{
    const int p = fit->problem->unknown_count;
    fit->here.loss = 0;
    dense_zero(fit->here.slope, p);
    dense_zero(fit->here.gram, p * p);
    for (int t = 0; t < goal->count; t += fit_stride(goal))
        if (fit_mass(goal, t) > 0)
            add_gaps(fit, fit_pose_at_target(fit, goal, t, unknowns), fit_mass(goal, t));
    fit_step(fit, &(struct fit_goal){0}, unknowns, INFINITY);
    dense_copy(unknowns, fit->trial, p);
    return fit->here.loss > 0;
}

/* The value of the one unknown that moves a constraint's end at which that meets the target. Gives
 * the unknown, or -1; *side is 1 if greater values loosen the constraint, and else -1. */
static int meet_target(const struct forward *forward, int constraint, const double *unknowns,
                       double *value, int *side)
{
    const struct level *level = forward->levels;
    const int count = level->qp.variables + level->qp.rows;
    int only = -1;
    for (int k = 0; k < forward->problem->unknown_count; k++)
        if (forward->shifts[k * count + constraint] != 0)
            only = only == -1 ? k : -2;
    if (only < 0 ||
        forward->problem->unknowns[only].kinds & ~(1U << SLOT_LOWER | 1U << SLOT_UPPER) ||
        level->qp.lower[constraint] == level->qp.upper[constraint])
        return -1;
    const bool lower = forward_moving_side(forward, level, constraint) == QP_AT_LOWER;
    const double slope = forward->shifts[only * count + constraint];
    *value = unknowns[only] + (qp_activity(&level->qp, constraint, level->solver.x) -
                               (lower ? level->qp.lower : level->qp.upper)[constraint]) /
                                  slope;
    *side = (slope > 0) != lower ? 1 : -1;
    return isfinite(*value) ? only : -1;
}

void fit_enclose_targets(struct fit *fit, const struct fit_goal *goal, double *unknowns)
{
    const int p = fit->problem->unknown_count;
    double *loosest = fit->previous;
    if (!has_unknown_limit(fit->problem))
        return;
    for (int k = 0; k < p; k++)
        loosest[k] = NAN;
    for (int t = 0; t < goal->count; t++) {
        if (fit_mass(goal, t) <= 0)
            continue;
        struct forward *forward = fit_pose_at_target(fit, goal, t, unknowns);
        forward_differentiate(forward, 0);
        for (int i = 0; i < fit->problem->variable_count + fit->problem->constraint_count; i++) {
            double value;
            int side;
            const int k = meet_target(forward, i, unknowns, &value, &side);
            if (k >= 0 && !(side * value <= side * loosest[k]))
                loosest[k] = value;
        }
    }
    for (int k = 0; k < p; k++)
        unknowns[k] = isnan(loosest[k]) ? unknowns[k] : loosest[k];
    fit_clamp(fit, unknowns);
}
