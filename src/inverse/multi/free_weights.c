/* The loss and the descent of a goal whose targets each take the weights that suit them best. */
#include "search.h"

#include "../single/fit_state.h"

enum { SHARING_ROUNDS = 5, SHARED_OPTIMA = 1024, MANY_UNKNOWNS = 32, FEW_ITERATIONS = 4 };

/* A descent ends when it would lower the summed loss by this share of the noise's variance. */
static const double NEGLIGIBLE = 0.02;

/* Where the Pareto set folds, a search for weights may end on the wrong side. So a target that is
 * nearer to another's optimum than to its own starts again from there. */
static double share_weights(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                            double *nearest)
{
    const int n = fit->problem->variable_count, objectives = fit->problem->objective_count;
    const struct point_set optima = {nearest, MIN(goal->count, SHARED_OPTIMA), n};
    for (int round = 0;; round++) {
        const double loss = fit_evaluate(fit, goal, unknowns, 0, NULL, nearest);
        if (round == SHARING_ROUNDS || !goal->free_weights || fit->problem->signal_count > 0 ||
            isinf(loss))
            return loss;
        bool shared = false;
        dense_copy(fit->best_weights, goal->free_weights, goal->count * objectives);
        for (size_t t = 0; t < (size_t)goal->count; t++) {
            const double *target = goal->points + t * n;
            const int other = point_set_nearest(optima, target, goal->scales);
            if (fit_mass(goal, (int)t) > 0 && fit_mass(goal, other) > 0 &&
                scaled_distance(target, point_at(optima, other), goal->scales, n) <
                    (1 - 1e-4) * scaled_distance(target, nearest + t * n, goal->scales, n)) {
                dense_copy(goal->free_weights + t * objectives,
                           fit->best_weights + other * objectives, objectives);
                shared = true;
            }
        }
        if (!shared)
            return loss;
    }
}

double imop_project(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                    double *nearest)
{
    fit_begin(fit, goal);
    return share_weights(fit, goal, unknowns, nearest);
}

double imop_descend(struct fit *fit, const struct fit_goal *goal, double *unknowns, double *nearest)
{
    /* Against a ceiling only a rough answer is wanted. */
    const double negligible = goal->ceiling > 0 ? 10 * NEGLIGIBLE : NEGLIGIBLE;
    const int iterations = goal->ceiling > 0 && fit->problem->unknown_count > MANY_UNKNOWNS
                               ? FEW_ITERATIONS
                               : FIT_ITERATIONS;
    const struct gauss_newton descent = {iterations, .tolerance = negligible / goal->count /
                                                                  fit->problem->variable_count};
    fit_begin(fit, goal);
    for (int round = 1;; round++) {
        const double reached = fit_gauss_newton(fit, goal, descent, unknowns).loss;
        const double loss = share_weights(fit, goal, unknowns, nearest);
        if (round == SHARING_ROUNDS || !(loss < reached * (1 - 10 * descent.tolerance)))
            return loss;
    }
}

bool imop_change_active_set(struct fit *fit, const struct fit_goal *goal, int target,
                            const double *widths, double *unknowns)
{
    struct fit_goal row = fit_goal_row(fit->problem, goal, target);
    row.free_weights = NULL;
    row.centre = unknowns;
    row.units = widths;
    fit_begin(fit, &row);
    row.proximal = fit_evaluate(fit, &row, unknowns, 0, &fit->here, NULL) / 10;
    if (!isnormal(row.proximal) || fit_find_neighbours(fit, &row, unknowns) == 0)
        return false;
    dense_copy(unknowns, fit->neighbours, fit->problem->unknown_count);
    return true;
}
