/* Passing from one phase to the next. */
#include <math.h>
#include <string.h>

#include "pi.h"

bool search_draw(struct trainer *trainer, int64_t trial, struct error *err)
{
    pi_initialise(trainer, trial);
    return routing_solve(trainer, 0, trainer->state.pi, NULL,
                         rng_fork(trainer_rng(trainer, FOR_PI, trial), 0), trainer->state.route,
                         err);
}

static int trial_with_rank(const double *scores, int trials, int rank)
{
    for (int trial = 0; trial < trials; trial++) {
        int better = 0;
        for (int other = 0; other < trials && better < rank; other++)
            better +=
                scores[other] < scores[trial] || (scores[other] == scores[trial] && other < trial);
        if (better == rank - 1)
            return trial;
    }
    return 0;
}

/* A run that asks for a lesser start or fresh weights gets no credit for what came before. */
static bool start_learning(struct trainer *trainer, struct error *err)
{
    const struct settings *settings = &trainer->settings;
    if (settings->weights_start == WEIGHTS_JOINT) {
        descent_restart(trainer);
        return keep_untrained(trainer, err);
    }
    const bool lesser = trainer->phase_steps[PHASE_SEARCH] > 0 && settings->search_rank > 1;
    return !lesser || validate_afresh(trainer, err);
}

bool phases_enter(struct trainer *trainer, enum phase phase, struct error *err)
{
    const struct state *state = &trainer->state;
    const bool was_preparing = phase <= PHASE_LEARN;
    while (phase < PHASE_DONE && trainer->phase_steps[phase] == 0)
        phase++;
    state->status->phase = phase;
    state->status->phase_start = state->counters->stopping_step = state->status->step;
    state->counters->stopping_score = INFINITY;
    state->counters->perturbed_count = 0;
    const bool on_route = phase == PHASE_LEARN || phase == PHASE_TUNE;
    return !(was_preparing && on_route) || start_learning(trainer, err);
}

static bool conclude(struct trainer *trainer, struct error *err)
{
    const struct state *state = &trainer->state;
    const struct settings *settings = &trainer->settings;
    switch (state->status->phase) {
    case PHASE_PRETRAIN:
        if (isfinite(state->counters->stopping_score)) {
            memcpy(state->weights, state->stopping_weights,
                   trainer->policy_weights * sizeof(float));
            predictor_load(trainer->predictor, state->weights);
        }
        return true;
    case PHASE_SEARCH:
        return search_draw(
            trainer,
            trial_with_rank(state->search_scores, settings->search_trials, settings->search_rank),
            err);
    default:
        return true;
    }
}

bool phases_leave(struct trainer *trainer, struct error *err)
{
    return conclude(trainer, err) &&
           phases_enter(trainer, (enum phase)(trainer->state.status->phase + 1), err);
}

bool phases_start(struct trainer *trainer, struct error *err)
{
    struct train_status *status = trainer->state.status;
    descent_restart(trainer);
    if (!search_draw(trainer, 0, err) || !keep_untrained(trainer, err) ||
        !blind_regret(trainer->data, SPLIT_VAL, NULL, &status->blind_regret, err))
        return false;
    return phases_enter(trainer, PHASE_PRETRAIN, err);
}
