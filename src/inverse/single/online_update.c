#include "online_update.h"

/* Tried in rounds 1, 2, 4, 8, ..., to leave a start at which several unknowns must move at once. */
enum { MILESTONE_RESTARTS = 2 };

enum { SHORT_SEARCH_NODES = 64, SHORT_SEARCH_SIZE = 40 };

/* Along an unknown where the loss is flat, a curvature stands in: this many times the loss over the
 * square of its range. A linear program stays flat, and needs short steps; elsewhere a long one
 * finds the slope. */
static const double FLAT_FOR_GOOD = 5, FLAT_FOR_NOW = 0.15;

/* Early rounds correct about half of an error. Where refits make the long moves, and nothing is to
 * be tracked, shorter steps add less noise. */
static const double RATE_TIMES_CURVATURE = 0.75, BETWEEN_REFITS = 0.15;

struct fit_goal online_row(const struct online_settings *settings, const struct fit_goal *row)
{
    struct fit_goal goal = *row;
    goal.scales = settings->scales ? settings->scales : row->scales;
    goal.cancel = settings->cancel;
    goal.forecast &= settings->rate <= 0;
    return goal;
}

/* Diagonal (Jacobi) preconditioning: each unknown's rate is inverse to its mean curvature, and is
 * its unit squared times the rates' geometric mean, C. */
double online_automatic_rate(struct online_state *state, const struct fit *fit,
                             const struct online_settings *settings)
{
    const int p = fit->problem->unknown_count;
    double *curvatures = state->values + online_place(fit->problem, ONLINE_CURVATURES);
    double *units = state->values + online_place(fit->problem, ONLINE_UNITS), logs = 0;
    const double stand_in = problem_is_linear(fit->problem) ? FLAT_FOR_GOOD : FLAT_FOR_NOW;
    const bool refits = online_refits(state, fit->problem, settings);
    const double factor = refits && settings->memory == 0 ? BETWEEN_REFITS : RATE_TIMES_CURVATURE;
    int counted = 0;
    for (int k = 0; k < p; k++) {
        const struct unknown *range = &fit->problem->unknowns[k];
        const double width = range->max - range->min;
        if (isfinite(state->loss))
            curvatures[k] += fit->here.gram[k * p + k];
        const double flat = state->loss_sum / (width * width);
        const bool curved = refits && curvatures[k] > 0
                                ? true
                                : curvatures[k] * fit->problem->variable_count > flat;
        const double curvature = curved ? curvatures[k] : flat * stand_in;
        units[k] = sqrt(factor * (double)state->round / curvature);
        if (isnormal(units[k])) {
            logs += log(units[k]);
            counted++;
        }
    }
    const double mean = counted ? exp(logs / counted) : 1;
    for (int k = 0; k < p; k++)
        units[k] = isnormal(units[k]) ? units[k] / mean : 1;
    return mean * mean;
}

struct fit_goal online_goal(const struct online_state *state, const struct problem *problem,
                            struct fit_goal row)
{
    row.centre = state->values + online_place(problem, ONLINE_BEFORE);
    row.units = state->values + online_place(problem, ONLINE_UNITS);
    row.proximal = 1 / state->step;
    return row;
}

/* An update often passes several active sets if the program is linear, or if costs and constraints
 * must move together. A small one then gets a short exact search in any case. */
static bool needs_search(const struct problem *problem)
{
    int costs = 0;
    for (int s = 0; s < problem->unknown_slot_count; s++)
        costs += problem->unknown_slots[s].kind == SLOT_LINEAR;
    const bool mixed = costs > 0 && costs < problem->unknown_slot_count;
    return (mixed || problem_is_linear(problem)) && fit_can_be_exact(problem, 1) &&
           problem->variable_count + problem->constraint_count <= SHORT_SEARCH_SIZE;
}

/* Between refits an update moves only the unknowns that this row's decision depends on, and so
 * stays clear of ties. */
static void descend_between_refits(struct fit *fit, struct fit_goal goal, double *unknowns)
{
    const int p = fit->problem->unknown_count;
    bool any = false;
    fit_begin(fit, &goal);
    fit_evaluate(fit, &goal, unknowns, 0, &fit->here, NULL);
    for (int k = 0; k < p; k++) {
        const struct unknown *range = &fit->problem->unknowns[k];
        const bool moves =
            fit->here.gram[k * p + k] * pow(range->max - range->min, 2) > 1e-12 * fit->here.loss;
        fit->narrowed[k] =
            moves ? *range : (struct unknown){.min = unknowns[k], .max = unknowns[k]};
        any |= moves;
    }
    fit->ranges = fit->narrowed;
    if (any)
        fit_gauss_newton(fit, &goal, (struct gauss_newton){FIT_ITERATIONS, .tolerance = 1e-5},
                         unknowns);
}

bool online_solve_update(struct online_state *state, struct fit *fit,
                         const struct online_settings *settings, const struct fit_goal *row,
                         struct error *err)
{
    struct fit_goal goal = online_goal(state, fit->problem, *row);
    if (online_refits(state, fit->problem, settings) && row->forecast && !settings->exact &&
        isfinite(state->loss)) {
        if (!state->refits_only)
            descend_between_refits(fit, goal, state->values);
        return true;
    }
    goal.forecast = false;
    const bool milestone = (state->round & (state->round - 1)) == 0;
    const int restarts = isinf(state->loss) ? FIT_RESTARTS : milestone ? MILESTONE_RESTARTS : 0;
    struct fit_result result =
        fit_local(fit, &goal, restarts, rng_from((uint64_t)state->round), state->values);
    const long nodes = settings->exact              ? FIT_EXACT_NODES
                       : needs_search(fit->problem) ? SHORT_SEARCH_NODES
                                                    : 0;
    if (nodes > 0 && !fit_exact(fit, &goal, nodes, state->values, &result, err))
        return false;
    state->unproved += settings->exact && !result.global;
    return isfinite(result.loss) || fit_explain(fit, &goal, state->values, err);
}
