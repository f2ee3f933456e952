/* The Gauss-Newton method in a trust region (Nocedal and Wright, chapters 4 and 10):
 *
 *     δθ = argmin Σ mᵢ ‖xᵢ(θ) + Jᵢ δθ − yᵢ‖²  within the region and the box.
 *
 * Within an active set a decision is smooth in the unknowns, and affine in those of linear terms
 * and right-hand sides, so one step is then exact. */
#include "fit_state.h"

/* Keeps an unknown still where the targets say nothing about it. */
static const double DAMPING = 1e-10;

/* A step below this share of every unknown's size is rounding error. */
static const double NO_STEP = 1e-14;

/* A ceiling is given up if it is this many times the promised gain below. */
static const double OUT_OF_REACH = 10;

enum { MAX_REJECTIONS = 10 };

/* Units in which the model's curvature along each unknown is the value. */
static void choose_units(struct fit *fit, const struct fit_goal *goal, double value)
{
    const int p = fit->problem->unknown_count;
    for (int k = 0; k < p; k++) {
        const double width = fit->ranges[k].max - fit->ranges[k].min;
        const double curvature = (2 * fit->here.gram[k * p + k] + fit_stiffness(goal, k)) / value;
        fit->units[k] = width / sqrt(curvature * width * width + DAMPING);
    }
}

double fit_step(struct fit *fit, const struct fit_goal *goal, const double *unknowns, double radius)
{
    const int p = fit->problem->unknown_count;
    const double *units = fit->units;
    const double value = fit->here.loss + fit_proximal_term(fit, goal, unknowns);
    struct qp *step = &fit->step;
    dense_copy(fit->trial, unknowns, p);
    if (value <= 0)
        return 0;
    choose_units(fit, goal, value);
    for (int k = 0; k < p; k++) {
        const struct unknown *range = &fit->ranges[k];
        const double unit = units[k] / value;
        const double pull =
            goal->centre ? fit_stiffness(goal, k) * (unknowns[k] - goal->centre[k]) : 0;
        for (int l = 0; l < p; l++)
            step->quadratic[k * p + l] = 2 * fit->here.gram[k * p + l] * unit * units[l];
        step->quadratic[k * p + k] = 1 + DAMPING;
        step->linear[k] = (2 * fit->here.slope[k] + pull) * unit;
        step->lower[k] = unit > 0 ? MAX(-radius, (range->min - unknowns[k]) / units[k]) : 0;
        step->upper[k] = unit > 0 ? MIN(radius, (range->max - unknowns[k]) / units[k]) : 0;
    }
    qp_guess(&fit->stepper, step, NULL);
    if (qp_solve(&fit->stepper, step) != QP_OPTIMAL)
        return 0;
    for (int k = 0; k < p; k++) {
        const struct unknown *range = &fit->ranges[k];
        const double move = fit->stepper.x[k];
        fit->trial[k] += move * units[k];
        if (fit->stepper.sides[k] && fabs(move) < radius)
            fit->trial[k] = fit->stepper.sides[k] == QP_AT_LOWER ? range->min : range->max;
    }
    fit_clamp(fit, fit->trial);
    return -qp_objective(step, fit->stepper.x) * value;
}

static bool moves(const struct fit *fit, const double *unknowns)
{
    const int p = fit->problem->unknown_count;
    for (int k = 0; k < p; k++) {
        const double width = fit->ranges[k].max - fit->ranges[k].min;
        if (fabs(fit->trial[k] - unknowns[k]) > NO_STEP * (fabs(unknowns[k]) + MIN(width, 1)))
            return true;
    }
    return false;
}

struct fit_result fit_gauss_newton(struct fit *fit, const struct fit_goal *goal,
                                   struct gauss_newton descent, double *unknowns)
{
    const int p = fit->problem->unknown_count;
    struct fit_result best = {
        .loss = fit_evaluate(fit, goal, unknowns, descent.pull, &fit->here, NULL)};
    best.value = best.loss + fit_proximal_term(fit, goal, unknowns);
    best.converged = isinf(best.loss);
    fit->at_best = true;
    double radius = INFINITY;
    int rejections = 0;
    while (descent.iterations > 0 && !best.converged && !cancelled(goal->cancel)) {
        const double promised = fit_step(fit, goal, unknowns, radius);
        best.converged = promised <= descent.tolerance * best.value || !moves(fit, unknowns) ||
                         rejections == MAX_REJECTIONS ||
                         (goal->ceiling > 0 && descent.pull == 0 &&
                          best.value - goal->ceiling > OUT_OF_REACH * promised);
        if (best.converged)
            break;
        const double length = dense_largest(fit->stepper.x, p);
        const int weights = goal->count * fit->problem->objective_count;
        if (goal->free_weights)
            dense_copy(fit->best_weights, goal->free_weights, weights);
        const double loss = fit_evaluate(fit, goal, fit->trial, descent.pull, &fit->there, NULL);
        const double gain = best.value - loss - fit_proximal_term(fit, goal, fit->trial);
        if (gain < promised / 4)
            radius = length / 4;
        else if (gain > promised * 3 / 4)
            radius *= 4;
        fit->at_best = gain > 0;
        rejections = gain > 0 ? 0 : rejections + 1;
        if (goal->free_weights && !fit->at_best)
            dense_copy(goal->free_weights, fit->best_weights, weights);
        if (gain > 0) {
            const struct loss_model spare = fit->here;
            fit->here = fit->there;
            fit->there = spare;
            dense_copy(unknowns, fit->trial, p);
            best.loss = loss;
            best.value = loss + fit_proximal_term(fit, goal, unknowns);
            descent.iterations--;
        }
    }
    return best;
}
