/* Passing from one phase to the next (Peršak and Anjos, section 3.2). */
#include <math.h>
#include <string.h>

#include "opo/data/table.h"
#include "parts.h"
#include "pi/best_route.h"
#include "tables/table_fit.h"
#include "validate.h"

bool phases_draw_pi(struct trainer *trainer, int64_t trial, struct error *err)
{
    const struct train_context *context = &trainer->context;
    const enum pi_start start = context->settings.pi_start;
    const struct pi_state *pi = &trainer->state.pi;
    struct rng rng = plan_rng(context, FOR_PI, trial);
    const struct rng route_rng = rng_fork(rng, 0);
    /* Under a sum to spend, equal values would always choose the cheapest sensors. */
    const struct table_schema *priced =
        context->settings.acquire.spend > 0 ? dataset_table(context->data) : NULL;
    for (int i = 0; i < context->sensors; i++)
        if (trainer->given_pi)
            pi->values[i] = trainer->given_pi[i];
        else if (start == PI_START_RANDOM || context->status->phase == PHASE_SEARCH)
            pi->values[i] = rng_between(&rng, 0.495, 0.505) * (priced ? priced->prices[i] : 1);
        else
            pi->values[i] = start == PI_START_PATHS ? context->statistics.pi[i] : 1;
    return router_solve(&trainer->router, context, 0, pi->values, NULL, route_rng, pi->route, err);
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
    const struct train_context *context = &trainer->context;
    const bool joint = context->settings.weights_start == WEIGHTS_JOINT;
    if (joint)
        descent_restart(&trainer->descent, context, &trainer->state.weights);
    best_route_start(context, trainer->predictor, &trainer->state);
    if (joint)
        return keep_untrained(context, trainer->predictor, &trainer->state, err);
    const bool lesser = context->phase_steps[PHASE_SEARCH] > 0 && context->settings.search_rank > 1;
    return !lesser || keep_afresh(context, trainer->predictor, &trainer->state, err);
}

/* Every choice has been made, so a table's regression may now learn from the validation rows too.
 */
static bool finish_table(const struct train_context *context, const struct state *state,
                         struct predictor *predictor, struct error *err)
{
    predictor_load(predictor, state->best_weights);
    if (!table_fit_finish(context->table, err))
        return false;
    memcpy(state->weights.values, state->best_weights, state->policy_bytes);
    memcpy(state->pi.values, state->best_pi, (size_t)context->sensors * sizeof(double));
    memcpy(state->pi.route, state->best_route, route_size(context->sensors));
    predictor_load(predictor, state->weights.values);
    return true;
}

bool phases_enter(struct trainer *trainer, enum phase phase, struct error *err)
{
    const struct state *state = &trainer->state;
    const bool was_preparing = phase <= PHASE_LEARN;
    while (phase < PHASE_DONE && trainer->context.phase_steps[phase] == 0)
        phase++;
    state->status->phase = phase;
    state->status->phase_start = *state->stopping.step = state->status->step;
    *state->stopping.score = INFINITY;
    *state->pi.perturbed_count = 0;
    if (phase == PHASE_DONE && trainer->context.table)
        return finish_table(&trainer->context, state, trainer->predictor, err);
    const bool on_route = phase == PHASE_LEARN || phase == PHASE_TUNE;
    return !(was_preparing && on_route) || start_learning(trainer, err);
}

bool phases_leave(struct trainer *trainer, struct error *err)
{
    const struct state *state = &trainer->state;
    const struct settings *settings = &trainer->context.settings;
    const enum phase phase = (enum phase)state->status->phase;
    if (phase == PHASE_PRETRAIN && isfinite(*state->stopping.score)) {
        memcpy(state->weights.values, state->stopping.weights, state->policy_bytes);
        predictor_load(trainer->predictor, state->weights.values);
    }
    if (phase == PHASE_SEARCH) {
        const int trial =
            trial_with_rank(state->search_scores, settings->search_trials, settings->search_rank);
        if (!phases_draw_pi(trainer, trial, err))
            return false;
    }
    if (phase == PHASE_LEARN &&
        !best_route_return(&trainer->context, trainer->predictor, state, err))
        return false;
    return phases_enter(trainer, phase + 1, err);
}

bool phases_start(struct trainer *trainer, struct error *err)
{
    struct train_context *context = &trainer->context;
    const struct settings *settings = &context->settings;
    context->phase_steps[PHASE_PRETRAIN] = plan_steps(context, settings->pretrain_epochs);
    context->phase_steps[PHASE_SEARCH] =
        trainer->given_pi || !settings_limit_sensors(settings) ? 0 : settings->search_trials;
    const int64_t moving = plan_steps(context, settings->pi_share * settings->learn_epochs);
    /* A trial that fails must not cost the first route any of the training that a fixed π gets. */
    const int64_t held = settings->pi_share < 1 ? plan_steps(context, settings->learn_epochs) : 0;
    context->phase_steps[PHASE_LEARN] = moving;
    context->phase_steps[PHASE_TUNE] = held + plan_steps(context, settings->tune_epochs);
    descent_restart(&trainer->descent, context, &trainer->state.weights);
    return phases_draw_pi(trainer, 0, err) &&
           keep_untrained(context, trainer->predictor, &trainer->state, err) &&
           blind_regret(context->data, SPLIT_VAL, NULL, &trainer->state.status->blind_regret,
                        err) &&
           phases_enter(trainer, PHASE_PRETRAIN, err);
}
