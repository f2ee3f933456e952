/* Forecasts that know no objective. Each takes the feasible decision nearest to a guess: the mean
 * decision, or for a constraint whose coefficients pⱼ are signals, the mean budget shares wⱼ:
 *
 *     xⱼ = wⱼ · budget / pⱼ. */
#include "naive.h"

#include "opo/decide/forward.h"
#include "opo/solve/dense.h"

struct naive_rule {
    const struct problem *problem;
    const double *unknowns;
    struct forward *forward;
    struct qp programme;
    int budget; /* the constraint, as numbered in struct qp, or -1 for the mean decision */
    double *mean, *shares, *guess; /* (variables) */
};

/* The row's prices, and in *budget their limit. */
static const double *prices_of(struct naive_rule *rule, const struct fit_goal *row, double *budget)
{
    struct qp *programme = &rule->programme;
    problem_build(rule->problem, (struct situation){rule->unknowns, row->signals, NULL}, programme);
    const double upper = programme->upper[rule->budget];
    *budget = isfinite(upper) ? upper : programme->lower[rule->budget];
    return programme->matrix + (rule->budget - programme->variables) * programme->variables;
}

static void learn_shares(struct naive_rule *rule, const struct fit_goal *rows)
{
    const int n = rule->problem->variable_count;
    dense_zero(rule->shares, n);
    for (int i = 0; i < rows->count; i++) {
        const struct fit_goal row = fit_goal_row(rule->problem, rows, i);
        double budget;
        const double *prices = prices_of(rule, &row, &budget);
        for (int j = 0; budget != 0 && j < n; j++)
            rule->shares[j] += prices[j] * row.points[j] / budget / rows->count;
    }
}

static double loss_on(struct naive_rule *rule, const struct fit_goal *rows)
{
    static const double no_weights[PROBLEM_MAX_OBJECTIVES];
    const int n = rule->problem->variable_count;
    double loss = 0;
    for (int i = 0; i < rows->count; i++) {
        const struct fit_goal row = fit_goal_row(rule->problem, rows, i);
        double budget = 0;
        const double *prices = rule->budget >= 0 ? prices_of(rule, &row, &budget) : NULL;
        for (int j = 0; j < n; j++)
            rule->guess[j] = prices && prices[j] != 0 && isfinite(budget)
                                 ? rule->shares[j] * budget / prices[j]
                                 : rule->mean[j];
        const struct forward_query query = {{rule->unknowns, row.signals, no_weights},
                                            .scales = row.scales,
                                            .anchor = rule->guess,
                                            .pull = 1};
        const bool feasible = forward_solve(rule->forward, &query) == QP_OPTIMAL;
        loss += scaled_distance(feasible ? forward_decision(rule->forward) : rule->guess,
                                row.points, row.scales, n);
    }
    return loss / rows->count;
}

/* The constraint with the most signals as coefficients, or -1. `counts` starts as zeros. */
static int find_budget(const struct problem *problem, int *counts)
{
    int budget = -1;
    for (int s = 0; s < problem->signal_slot_count; s++) {
        const struct slot *slot = &problem->signal_slots[s];
        if (slot->kind == SLOT_COEFFICIENT &&
            ++counts[slot->row] > (budget < 0 ? 0 : counts[budget]))
            budget = slot->row;
    }
    return budget;
}

bool naive_test(struct estimate *estimate, const struct estimator *estimator,
                const struct row_group *group, struct error *err)
{
    const struct problem *problem = estimator->problem;
    const int n = problem->variable_count, m = problem->constraint_count;
    const struct fit_goal *seen = &group->training;
    SCOPED(arena_done) struct arena arena = {0};
    OWNED(forward_delete) struct forward *forward = forward_new(problem, err);
    struct naive_rule rule = {problem, estimate->unknowns, forward, .budget = -1};
    rule.mean = ARENA_ARRAY(&arena, double, n);
    rule.shares = ARENA_ARRAY(&arena, double, n);
    rule.guess = ARENA_ARRAY(&arena, double, n);
    int *counts = ARENA_ARRAY(&arena, int, n + m);
    qp_init(&rule.programme, n, m, &arena);
    if (!forward || arena.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < seen->count; i++)
        dense_add(rule.mean, 1.0 / seen->count, seen->points + (size_t)i * n, n);
    const int budget = find_budget(problem, counts);
    if (budget >= 0) {
        const double mean_loss = loss_on(&rule, seen);
        rule.budget = budget;
        learn_shares(&rule, seen);
        rule.budget = loss_on(&rule, seen) < mean_loss ? budget : -1;
    }
    estimate->naive_rule = rule.budget < 0 ? "mean decision" : "mean budget shares";
    estimate->naive_loss = loss_on(&rule, &group->test);
    if (isfinite(estimate->held_out_loss) || cancelled(seen->cancel))
        return true;
    estimate->held_out_loss = 0;
    for (int i = 0; i < group->test.count; i++) {
        const struct fit_goal row = fit_goal_row(problem, &group->test, i);
        const double loss = estimator->loss(estimator->context, &row, estimate->unknowns, NULL);
        estimate->unsolved += !isfinite(loss);
        estimate->held_out_loss +=
            (isfinite(loss) ? loss : loss_on(&rule, &row)) / group->test.count;
    }
    return true;
}
