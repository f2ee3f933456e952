/* Route scoring, an evolution strategy with antithetic sampling (Salimans et al. 2017): solve for
 * noisy copies of π, score each route sₖ on the same rows by what its decisions really cost, cₖ,
 * and take ∂L/∂π = mean sₖ·(cₖ − mean c) / σ. */
#include <math.h>
#include <string.h>

#include "../workspace.h"
#include "lowered.h"
#include "routing.h"

static const double wave_share = 0.3;

/* Noise on single tiles only makes a route wiggle; broad waves move it somewhere else. */
static void add_noise(const struct train_context *context, const struct pi_state *pi,
                      struct rng *rng)
{
    enum { WAVES = 4 };
    const struct grid grid = context->grid;
    const int sensors = context->sensors;
    for (int route = 0; route < context->settings.pi_routes; route++) {
        double *perturbed = pi->perturbed + (size_t)route * sensors;
        if (route % 2) {
            for (int i = 0; i < sensors; i++)
                perturbed[i] = 2 * pi->values[i] - perturbed[i - sensors];
            continue;
        }
        for (int i = 0; i < sensors; i++)
            perturbed[i] = rng_normal(rng) * M_SQRT1_2;
        for (int wave = 0; wave < WAVES && dataset_shape(context->data); wave++) {
            const double down = 6 * rng_normal(rng) / grid.rows;
            const double across = 6 * rng_normal(rng) / grid.cols;
            const double phase = rng_between(rng, 0, 2 * M_PI);
            for (int i = 0; i < sensors; i++) {
                const struct tile tile = grid_tile(grid, i);
                perturbed[i] +=
                    wave_share * cos(down * tile.row + across * tile.col + phase) / sqrt(WAVES);
            }
        }
        for (int i = 0; i < sensors; i++)
            perturbed[i] = pi->values[i] + context->settings.pi_noise * perturbed[i];
    }
}

/* Turns values into deviations from their mean, and returns that mean. */
static double standardise(double *values, int count, double *deviation)
{
    double mean = 0, variance = 0;
    for (int i = 0; i < count; i++)
        mean += values[i] / count;
    for (int i = 0; i < count; i++)
        variance += (values[i] - mean) * (values[i] - mean) / count;
    *deviation = sqrt(variance);
    for (int i = 0; i < count; i++)
        values[i] = *deviation > 1e-9 * fabs(mean) ? (values[i] - mean) / *deviation : 0;
    return mean;
}

/* A few rare blunders decide a route's mean cost over a hundred rows. Its error where
 * decisions vary ranks routes in nearly the same way with far less noise, so both count. */
static void credit_sensors(const struct train_context *context, const struct pi_state *pi,
                           double *costs, double *errors)
{
    const int routes = context->settings.pi_routes;
    /* A decision loss does not aim at the true costs, so its error tells nothing. */
    const double error_share = loss_of(&context->settings)->uses_decisions ? 0 : 0.75;
    double cost_deviation, error_deviation;
    const double mean_cost = standardise(costs, routes, &cost_deviation);
    standardise(errors, routes, &error_deviation);
    memset(pi->gradient, 0, (size_t)context->sensors * sizeof *pi->gradient);
    for (int route = 0; route < routes; route++) {
        const double score = (1 - error_share) * costs[route] + error_share * errors[route];
        pi->scores[route] = mean_cost + score * cost_deviation;
        for (int i = 0; i < context->sensors; i++)
            pi->gradient[i] += (float)(pi->perturbed_routes[route]->seen[i] * score / routes);
    }
}

static bool compare_routes(const struct train_context *context, const struct pi_state *pi,
                           struct router *router, struct predictor *predictor, struct error *err)
{
    struct rng rng = plan_rng(context, FOR_SCORING, context->status->step);
    add_noise(context, pi, &rng);
    if (!router_solve_perturbed(router, context, pi, context->settings.pi_routes, err))
        return false;
    SCOPED(arena_done) struct arena scratch = {0};
    const int routes = context->settings.pi_routes, each = context->settings.pi_maps;
    const int sensors = context->sensors, count = routes * each;
    int32_t *rows = ARENA_ARRAY(&scratch, int32_t, count);
    uint8_t *symmetries = ARENA_ARRAY(&scratch, uint8_t, count);
    uint8_t *masks = ARENA_ARRAY(&scratch, uint8_t, routes * sensors);
    const struct scoring scoring = {.data = context->data,
                                    .split = SPLIT_TRAIN,
                                    .count = count,
                                    .rows = rows,
                                    .symmetries = symmetries,
                                    .masks = masks,
                                    .rows_per_mask = each,
                                    .chosen = ARENA_ARRAY(&scratch, double, count),
                                    .error_weights = context->statistics.relevance,
                                    .errors = ARENA_ARRAY(&scratch, double, count)};
    if (scratch.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < count; i++) {
        rows[i] =
            i < each ? rng_below(&rng, dataset_count(context->data, SPLIT_TRAIN)) : rows[i - each];
        symmetries[i] = i < each ? (uint8_t)plan_symmetry(context, &rng) : symmetries[i - each];
    }
    for (int route = 0; route < routes; route++)
        memcpy(masks + route * sensors, pi->perturbed_routes[route]->seen, (size_t)sensors);
    struct evaluation overall;
    if (!predictor_score(predictor, &scoring, &overall, err))
        return false;
    double costs[MAX_PERTURBED_ROUTES] = {0}, errors[MAX_PERTURBED_ROUTES] = {0};
    for (int i = 0; i < count; i++) {
        costs[i / each] += decision_sense(predictor->problem) * scoring.chosen[i] / each;
        errors[i / each] += scoring.errors[i] / each;
    }
    credit_sensors(context, pi, costs, errors);
    return true;
}

static double falling_step(const struct train_context *context, const struct pi_state *pi,
                           double rate)
{
    rate *= 1 - 0.9 * plan_phase_fraction(context);
    /* Early on π is drawn towards a fair guess, or chance alone would lock a route in. */
    const double decay = 0.1 * (1 - plan_phase_fraction(context));
    for (int i = 0; i < context->sensors; i++)
        pi->values[i] += decay * rate * (context->statistics.pi[i] - pi->values[i]);
    for (int i = 0; i < context->sensors; i++)
        pi->values[i] = lowered_pi(pi->values[i], rate * pi->gradient[i]);
    return rate;
}

const struct pi_update_row pi_scoring = {
    .formula = "s'ₖ = argmax ⟨π + noise, s⟩, and ∂L/∂π = mean s'ₖ·(cₖ − mean c) / σ",
    .step_formula = "π ← π − α·∂L/∂π",
    .explanation = "π moves towards the noisy choices whose decisions really cost least.",
    .moves = true,
    .default_rate = 0.3,
    .perturb = compare_routes,
    .step = falling_step,
    .trains_on_perturbed = true,
};
