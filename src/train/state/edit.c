/* Changes to a trainer from outside. One that fails changes nothing. */
#include <math.h>
#include <string.h>

#include "../parts.h"
#include "../pi/best_route.h"
#include "../validate.h"
#include "opo/data/table.h"

static const double largest_pi = 1e100;

static bool same_acquisition(const struct settings *a, const struct settings *b)
{
    return settings_equal(acquire_options, &a->acquire, &b->acquire);
}

static bool same_routes(const struct settings *a, const struct settings *b)
{
    return same_acquisition(a, b) && a->pi_rounding == b->pi_rounding;
}

bool trainer_use_settings(struct trainer *trainer, const struct settings *settings,
                          struct error *err)
{
    struct settings resolved = *settings;
    settings_resolve(&resolved, dataset_count(trainer->context.data, SPLIT_TRAIN));
    settings = &resolved;
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++)
        if (!row.live && setting_differs(&row, &trainer->context.settings, settings))
            return FAIL_USAGE(err, "%s cannot change during a run", row.name);
    if (!settings_check(settings, err))
        return false;
    if (!same_acquisition(&trainer->context.settings, settings) &&
        !router_open(&trainer->router, &trainer->context, &settings->acquire, err))
        return false;
    trainer->context.settings = *settings;
    return true;
}

bool trainer_configure(struct trainer *trainer, const struct settings *settings, struct error *err)
{
    const struct train_context *context = &trainer->context;
    const struct settings before = context->settings;
    const struct state *state = &trainer->state;
    if (!trainer_use_settings(trainer, settings, err))
        return false;
    trainer_save(trainer, trainer->undo);
    if (!same_routes(&before, settings)) {
        /* The routes at hand, the kept one too, answer another question. */
        *state->pi.perturbed_count = 0;
        if (!router_follow(&trainer->router, context, &state->pi, true, NULL, err) ||
            !keep_afresh(context, trainer->predictor, state, err)) {
            struct error ignored;
            trainer_use_settings(trainer, &before, &ignored);
            trainer_restore(trainer, trainer->undo);
            return false;
        }
        best_route_replace(context, state);
    }
    if (before.pi_update != settings->pi_update && !trainer_between_steps(trainer))
        state->status->record.pi_gradient_norm = NAN;
    if (pi_update_of(&before)->probes != pi_update_of(settings)->probes) {
        /* π's running mean is of another quantity now. */
        memset(state->pi.mean, 0, (size_t)context->sensors * sizeof *state->pi.mean);
        memset(state->pi.square, 0, (size_t)context->sensors * sizeof *state->pi.square);
        *state->pi.updates = 0;
    }
    if (before.loss != settings->loss && state->status->phase == PHASE_PRETRAIN)
        *state->stopping.score = INFINITY;
    state->status->stage = stage_from(context, state->status->stage);
    return true;
}

static bool check_pi(const struct train_context *context, const double *pi, struct error *err)
{
    const struct table_schema *table = dataset_table(context->data);
    for (int i = 0; i < context->sensors; i++) {
        if (fabs(pi[i]) <= largest_pi)
            continue;
        const struct tile tile = grid_tile(context->grid, i);
        return table ? FAIL(err, "π of %s is %g, but must lie within ±%g", table->sensors.names[i],
                            pi[i], largest_pi)
                     : FAIL(err, "π of tile %d,%d is %g, but must lie within ±%g", tile.row,
                            tile.col, pi[i], largest_pi);
    }
    return true;
}

bool trainer_set_pi(struct trainer *trainer, const double *pi, struct error *err)
{
    if (!check_pi(&trainer->context, pi, err))
        return false;
    const struct state *state = &trainer->state;
    const struct train_context *context = &trainer->context;
    double changes;
    trainer_save(trainer, trainer->undo);
    memmove(state->pi.values, pi, (size_t)context->sensors * sizeof *pi);
    /* Whoever chooses another route must not be handed the old one as the result. */
    if (router_follow(&trainer->router, context, &state->pi, true, &changes, err) &&
        (changes == 0 || keep_afresh(context, trainer->predictor, state, err))) {
        best_route_replace(context, state);
        return true;
    }
    trainer_restore(trainer, trainer->undo);
    return false;
}

static bool search_is_shared(const struct train_context *ours, const struct train_context *theirs)
{
    return theirs->status->phase > PHASE_SEARCH && ours->phase_steps[PHASE_SEARCH] > 0 &&
           ours->phase_steps[PHASE_SEARCH] == theirs->phase_steps[PHASE_SEARCH] &&
           ours->settings.seed == theirs->settings.seed &&
           same_routes(&ours->settings, &theirs->settings);
}

bool trainer_adopt(struct trainer *trainer, const struct trainer *source, struct error *err)
{
    const struct state *to = &trainer->state, *from = &source->state;
    if (to->policy_bytes != from->policy_bytes ||
        trainer->context.sensors != source->context.sensors)
        return FAIL(err, "the pretrained model has other sizes");
    weights_copy(&to->weights, &from->weights, trainer->predictor);
    to->status->step = from->status->step;
    to->status->maps_done = from->status->maps_done;
    predictor_load(trainer->predictor, to->weights.values);
    bool ok;
    if (search_is_shared(&trainer->context, &source->context)) {
        memcpy(to->search_scores, from->search_scores,
               (size_t)trainer->context.settings.search_trials * sizeof(double));
        to->status->phase = PHASE_SEARCH;
        ok = phases_leave(trainer, err);
    } else {
        ok = phases_enter(trainer, PHASE_SEARCH, err);
    }
    to->status->stage = stage_from(&trainer->context, 0);
    struct evaluation result;
    return ok && keep_if_best(&trainer->context, trainer->predictor, to, &result, err);
}
