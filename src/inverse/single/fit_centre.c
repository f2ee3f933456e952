/* Among unknowns that give the same decisions, the central ones: each goes to the middle of the
 * stretch over which the loss is flat. A search ends on the edge of such a stretch, where the least
 * change, or a new signal, gives another decision. */
#include "fit_state.h"

enum { BISECTIONS = 10, TIE_TRIALS = 16, SCREENED_TARGETS = 32 };

/* Shares of the range: the first step; a stretch of costs so wide that their own search may not
 * have met its ends; and a step off a tie. */
static const double NUDGE = 1e-4, WIDE = 0.02, OFF_TIE = 1e-7;

struct flat_line {
    struct fit *fit;
    const struct fit_goal *goal;
    double loss, slack;
    double *unknowns;
};

static struct flat_line flat_line_of(struct fit *fit, const struct fit_goal *goal, double *unknowns)
{
    const double loss = fit_evaluate(fit, goal, unknowns, 0, NULL, NULL);
    return (struct flat_line){fit, goal, loss, 1e-12 * loss + 1e-9 * fit_rounding_loss(fit, goal),
                              unknowns};
}

static bool is_flat(const struct flat_line *line, int k, double value)
{
    const double before = line->unknowns[k];
    line->unknowns[k] = value;
    const double loss = fit_evaluate(line->fit, line->goal, line->unknowns, 0, NULL, NULL);
    line->unknowns[k] = before;
    return fabs(loss - line->loss) <= line->slack;
}

/* How far the loss stays flat towards `bound`. Most unknowns fail on the sample at once. */
static double flat_end(const struct flat_line *all, const struct flat_line *sample, int k,
                       double bound)
{
    const struct unknown *range = &all->fit->ranges[k];
    const double start = all->unknowns[k], nudge = NUDGE * (range->max - range->min);
    double inside = start + copysign(nudge, bound - start);
    if (fabs(bound - start) <= nudge || !is_flat(sample, k, inside) || !is_flat(all, k, inside))
        return start;
    if (is_flat(all, k, bound))
        return bound;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (inside + bound) / 2;
        *(is_flat(all, k, middle) ? &inside : &bound) = middle;
    }
    return inside;
}

static bool is_wide(const struct flat_line *all, const struct flat_line *sample, int k)
{
    const struct unknown *range = &all->fit->ranges[k];
    for (int side = -1; side <= 1; side += 2) {
        const double value = all->unknowns[k] + side * WIDE * (range->max - range->min);
        if (value > range->min && value < range->max && is_flat(sample, k, value) &&
            is_flat(all, k, value))
            return true;
    }
    return false;
}

/* Where the loss slopes down to a jump, the least is on a tie, and rounding would decide a
 * forecast. Steps just off it. */
static double leave_ties(struct fit *fit, const struct fit_goal *goal, double *unknowns)
{
    const int p = fit->problem->unknown_count;
    const double loss = fit_evaluate(fit, goal, unknowns, 0, NULL, NULL), tied = fit->tied_share;
    struct rng rng = rng_from(0);
    for (int trial = 0; tied > 0 && trial < TIE_TRIALS && !cancelled(goal->cancel); trial++) {
        for (int k = 0; k < p; k++)
            fit->trial[k] = unknowns[k] +
                            OFF_TIE * (fit->ranges[k].max - fit->ranges[k].min) * rng_normal(&rng);
        fit_clamp(fit, fit->trial);
        const double nudged = fit_evaluate(fit, goal, fit->trial, 0, NULL, NULL);
        if (fit->tied_share < tied && nudged <= loss * (1 + 1e-6)) {
            dense_copy(unknowns, fit->trial, p);
            return nudged;
        }
    }
    return loss;
}

double fit_centre(struct fit *fit, const struct fit_goal *goal, double *unknowns)
{
    const bool linear = problem_is_linear(fit->problem);
    if (fit->integer) /* its search ends in the middle */
        return fit_loss(fit, goal, unknowns, NULL);
    fit_begin(fit, goal);
    if (linear)
        fit_search_costs(fit, goal, true, INFINITY, unknowns);
    const struct flat_line all = flat_line_of(fit, goal, unknowns);
    if (!goal->forecast || isinf(all.loss))
        return all.loss;
    bool unsettled = fit->tied_share > 0;
    struct fit_goal few = *goal;
    few.stride = fit_stride(goal) * MAX(1, goal->count / fit_stride(goal) / SCREENED_TARGETS);
    const struct flat_line sample = flat_line_of(fit, &few, unknowns);
    for (int k = 0; k < fit->problem->unknown_count && !cancelled(goal->cancel); k++) {
        if (linear && fit->stepwise[k] && !is_wide(&all, &sample, k))
            continue;
        const double middle = (flat_end(&all, &sample, k, fit->ranges[k].min) +
                               flat_end(&all, &sample, k, fit->ranges[k].max)) /
                              2;
        if (middle != unknowns[k] && is_flat(&all, k, middle)) {
            unknowns[k] = middle;
            unsettled = true;
        }
    }
    return unsettled ? leave_ties(fit, goal, unknowns) : all.loss;
}
