#include "pi.h"

#include <math.h>

const char *const pi_update_names[] = {
    [PI_FIXED] = "fixed", [PI_BLACKBOX] = "blackbox", [PI_SCORING] = "scoring", NULL};

static const struct pi_estimator *const pi_estimators[] = {
    [PI_FIXED] = NULL, [PI_BLACKBOX] = &pi_blackbox, [PI_SCORING] = &pi_scoring};

const struct pi_estimator *pi_estimator(const struct trainer *trainer)
{
    const bool learning = trainer->state.status->phase == PHASE_LEARN;
    return learning ? pi_estimators[trainer->settings.pi_update] : NULL;
}

static void solve_one(void *context, int index, int thread)
{
    struct trainer *trainer = context;
    const struct state *state = &trainer->state;
    struct lane *lane = &trainer->predictor->lanes[thread];
    const struct rng rng =
        rng_fork(trainer_rng(trainer, FOR_ROUTES, state->status->step), (uint64_t)index);
    if (!routing_solve(trainer, thread, state->perturbed_pi + (size_t)index * trainer->tiles,
                       trainer->settings.warm_routes ? state->route : NULL, rng,
                       state->perturbed_routes[index], &lane->error))
        lane->failed = true;
}

bool pi_solve_perturbed(struct trainer *trainer, int count, struct error *err)
{
    trainer->state.counters->perturbed_count = count;
    pool_run(trainer->pool, count, solve_one, trainer);
    return lanes_succeeded(trainer->predictor, err);
}

double pi_from_paths(const struct trainer *trainer, int tile)
{
    return 1 + 0.5 * trainer->survey.stakes[tile];
}

void pi_initialise(struct trainer *trainer, int64_t draw)
{
    const enum pi_start start = trainer->settings.pi_start;
    const bool random = start == PI_START_RANDOM || trainer->state.status->phase == PHASE_SEARCH;
    struct rng rng = trainer_rng(trainer, FOR_PI, draw);
    for (int i = 0; i < trainer->tiles; i++) {
        double *pi = &trainer->state.pi[i];
        if (trainer->given_pi)
            *pi = trainer->given_pi[i];
        else if (random)
            *pi = rng_between(&rng, 0.495, 0.505);
        else if (start == PI_START_PATHS)
            *pi = pi_from_paths(trainer, i);
        else
            *pi = 1;
    }
}
