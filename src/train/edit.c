/* Changes to a trainer from outside. One that fails changes nothing. */
#include <math.h>
#include <string.h>

#include "opo/io/file.h"
#include "pi.h"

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
    trainer_resolve(trainer, &resolved);
    settings = &resolved;
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++)
        if (!row.live && setting_differs(&row, &trainer->settings, settings))
            return FAIL_USAGE(err, "%s cannot change during a run", row.name);
    if (!same_acquisition(&trainer->settings, settings) &&
        !(acquire_check(&settings->acquire, err) && routing_open(trainer, &settings->acquire, err)))
        return false;
    trainer->settings = *settings;
    return true;
}

bool trainer_configure(struct trainer *trainer, const struct settings *settings, struct error *err)
{
    const struct settings before = trainer->settings;
    const struct state *state = &trainer->state;
    if (!trainer_use_settings(trainer, settings, err))
        return false;
    trainer_save(trainer, trainer->undo);
    if (!same_routes(&before, settings)) {
        /* The routes at hand, the kept one too, answer another question. */
        state->counters->perturbed_count = 0;
        if (!routing_follow_pi(trainer, SEARCH_THOROUGH, err) || !validate_afresh(trainer, err)) {
            struct error ignored;
            trainer_use_settings(trainer, &before, &ignored);
            trainer_restore(trainer, trainer->undo);
            return false;
        }
    }
    if (before.pi_update != settings->pi_update && !trainer_between_steps(trainer))
        state->status->record.pi_gradient_norm = NAN;
    if (before.loss != settings->loss && state->status->phase == PHASE_PRETRAIN)
        state->counters->stopping_score = INFINITY;
    advance_settle(trainer, false);
    return true;
}

static bool check_pi(const double *pi, struct grid grid, struct error *err)
{
    for (int i = 0; i < grid_size(grid); i++)
        if (!(fabs(pi[i]) <= largest_pi))
            return FAIL(err, "π of tile %d,%d is %g, but must lie within ±%g", i / grid.cols,
                        i % grid.cols, pi[i], largest_pi);
    return true;
}

bool trainer_set_pi(struct trainer *trainer, const double *pi, struct error *err)
{
    if (!check_pi(pi, trainer->grid, err))
        return false;
    const struct state *state = &trainer->state;
    const size_t tiles = (size_t)trainer->tiles;
    const uint64_t route_before = checksum(state->route->seen, tiles, 0);
    trainer_save(trainer, trainer->undo);
    memmove(state->pi, pi, tiles * sizeof *pi);
    /* Whoever chooses another route must not be handed the old one as the result. */
    if (routing_follow_pi(trainer, SEARCH_THOROUGH, err) &&
        (checksum(state->route->seen, tiles, 0) == route_before || validate_afresh(trainer, err)))
        return true;
    trainer_restore(trainer, trainer->undo);
    return false;
}

static bool search_is_shared(const struct trainer *trainer, const struct trainer *source)
{
    const struct settings *ours = &trainer->settings, *theirs = &source->settings;
    return source->state.status->phase > PHASE_SEARCH && trainer->phase_steps[PHASE_SEARCH] > 0 &&
           trainer->phase_steps[PHASE_SEARCH] == source->phase_steps[PHASE_SEARCH] &&
           ours->seed == theirs->seed && same_routes(ours, theirs);
}

bool trainer_adopt(struct trainer *trainer, const struct trainer *source, struct error *err)
{
    const struct state *to = &trainer->state, *from = &source->state;
    if (trainer->policy_weights != source->policy_weights || trainer->tiles != source->tiles)
        return FAIL(err, "the pretrained model has other sizes");
    const size_t moments = trainer->model_weights * sizeof(float);
    memcpy(to->weights, from->weights, trainer->policy_weights * sizeof(float));
    memcpy(to->adam_mean, from->adam_mean, moments);
    memcpy(to->adam_square, from->adam_square, moments);
    to->counters->weight_updates = from->counters->weight_updates;
    to->status->step = from->status->step;
    to->status->maps_done = from->status->maps_done;
    predictor_load(trainer->predictor, to->weights);
    bool ok;
    if (search_is_shared(trainer, source)) {
        memcpy(to->search_scores, from->search_scores,
               (size_t)trainer->settings.search_trials * sizeof(double));
        to->status->phase = PHASE_SEARCH;
        ok = phases_leave(trainer, err);
    } else {
        ok = phases_enter(trainer, PHASE_SEARCH, err);
    }
    advance_settle(trainer, true);
    return ok && validate_and_keep(trainer, err);
}
