/* Route scoring: solve for several noisy copies of π, fly each route over the same maps, and move
 * π towards the tiles of the routes whose paths really cost least. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "pi.h"

/* More photos never hurt, so no tile becomes one to avoid. */
static const double lowest_pi = 0.05;

static const double wave_share = 0.3;

static bool every_so_often(const struct trainer *trainer)
{
    const struct train_status *status = trainer->state.status;
    return (status->step - status->phase_start) % trainer->settings.pi_every == 0;
}

/* Noise on single tiles only makes a route wiggle; broad waves move it somewhere else. Routes come
 * in pairs with opposite noise. */
static void perturb_pi(struct trainer *trainer, struct rng *rng)
{
    enum { WAVES = 4 };
    const struct state *state = &trainer->state;
    const struct grid grid = trainer->grid;
    const int tiles = trainer->tiles;
    for (int route = 0; route < trainer->settings.pi_routes; route++) {
        double *perturbed = state->perturbed_pi + (size_t)route * tiles;
        if (route % 2) {
            for (int i = 0; i < tiles; i++)
                perturbed[i] = 2 * state->pi[i] - perturbed[i - tiles];
            continue;
        }
        for (int i = 0; i < tiles; i++)
            perturbed[i] = rng_normal(rng) * M_SQRT1_2;
        for (int wave = 0; wave < WAVES; wave++) {
            const double down = 6 * rng_normal(rng) / grid.rows;
            const double across = 6 * rng_normal(rng) / grid.cols;
            const double phase = rng_between(rng, 0, 2 * M_PI);
            for (int i = 0; i < tiles; i++) {
                const struct tile tile = grid_tile(grid, i);
                perturbed[i] +=
                    wave_share * cos(down * tile.row + across * tile.col + phase) / sqrt(WAVES);
            }
        }
        for (int i = 0; i < tiles; i++)
            perturbed[i] = state->pi[i] + trainer->settings.pi_noise * perturbed[i];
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
        values[i] = *deviation > 1e-9 * mean ? (values[i] - mean) / *deviation : 0;
    return mean;
}

/* A few rare blunders decide a route's mean path cost over a hundred maps. Its error on the tiles
 * that paths contest ranks routes in nearly the same way with far less noise, so both count. */
static void credit_tiles(struct trainer *trainer, double *costs, double *errors)
{
    const struct state *state = &trainer->state;
    const int routes = trainer->settings.pi_routes;
    /* A decision loss does not aim at the true costs, so its error tells nothing. */
    const double error_share = loss_table[trainer->settings.loss].uses_paths ? 0 : 0.75;
    double cost_deviation, error_deviation;
    const double mean_cost = standardise(costs, routes, &cost_deviation);
    standardise(errors, routes, &error_deviation);
    memset(state->pi_gradient, 0, (size_t)trainer->tiles * sizeof *state->pi_gradient);
    for (int route = 0; route < routes; route++) {
        const double score = (1 - error_share) * costs[route] + error_share * errors[route];
        state->perturbed_scores[route] = mean_cost + score * cost_deviation;
        for (int i = 0; i < trainer->tiles; i++)
            state->pi_gradient[i] +=
                (float)(state->perturbed_routes[route]->seen[i] * score / routes);
    }
}

static bool score_routes(struct trainer *trainer, struct rng *rng, struct arena *scratch,
                         struct error *err)
{
    const struct state *state = &trainer->state;
    const int routes = trainer->settings.pi_routes, maps = trainer->settings.pi_maps;
    const int tiles = trainer->tiles, count = routes * maps;
    int32_t *flown = ARENA_ARRAY(scratch, int32_t, count);
    uint8_t *turns = ARENA_ARRAY(scratch, uint8_t, count);
    uint8_t *masks = ARENA_ARRAY(scratch, uint8_t, routes * tiles);
    const struct flights flights = {.data = trainer->data,
                                    .split = SPLIT_TRAIN,
                                    .count = count,
                                    .maps = flown,
                                    .turns = turns,
                                    .masks = masks,
                                    .flights_per_mask = maps,
                                    .cancel = trainer->cancel,
                                    .chosen = ARENA_ARRAY(scratch, double, count),
                                    .stakes = trainer->survey.stakes,
                                    .errors = ARENA_ARRAY(scratch, double, count)};
    if (scratch->failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < count; i++) {
        flown[i] =
            i < maps ? rng_below(rng, dataset_count(trainer->data, SPLIT_TRAIN)) : flown[i - maps];
        turns[i] = i < maps ? (uint8_t)choose_turn(trainer, rng) : turns[i - maps];
    }
    for (int route = 0; route < routes; route++)
        memcpy(masks + route * tiles, state->perturbed_routes[route]->seen, (size_t)tiles);
    struct evaluation overall;
    if (!predictor_fly(trainer->predictor, &flights, &overall, err))
        return false;
    double costs[MAX_PERTURBED_ROUTES] = {0}, errors[MAX_PERTURBED_ROUTES] = {0};
    for (int i = 0; i < count; i++) {
        costs[i / maps] += flights.chosen[i] / maps;
        errors[i / maps] += flights.errors[i] / maps;
    }
    credit_tiles(trainer, costs, errors);
    return true;
}

static bool compare_routes(struct trainer *trainer, struct error *err)
{
    struct rng rng = trainer_rng(trainer, FOR_SCORING, trainer->state.status->step);
    struct arena scratch = {0};
    perturb_pi(trainer, &rng);
    const bool ok = pi_solve_perturbed(trainer, trainer->settings.pi_routes, err) &&
                    score_routes(trainer, &rng, &scratch, err);
    arena_done(&scratch);
    return ok;
}

static double falling_step(struct trainer *trainer, double rate)
{
    const struct state *state = &trainer->state;
    rate *= 1 - 0.9 * plan_phase_fraction(trainer);
    /* Early on π is drawn towards a fair guess, or chance alone would lock a route in. */
    const double decay = 0.1 * (1 - plan_phase_fraction(trainer));
    for (int i = 0; i < trainer->tiles; i++)
        state->pi[i] += decay * rate * (pi_from_paths(trainer, i) - state->pi[i]);
    for (int i = 0; i < trainer->tiles; i++)
        state->pi[i] =
            MAX(state->pi[i] - rate * state->pi_gradient[i], MIN(state->pi[i], lowest_pi));
    return rate;
}

const struct pi_estimator pi_scoring = {
    .default_rate = 0.3,
    .due = every_so_often,
    .perturb = compare_routes,
    .step = falling_step,
    .trains_on_perturbed = true,
};
