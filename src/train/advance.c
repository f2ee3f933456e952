/* One stage of a step. The predict, path and loss stages only mark a place to look: their work is
 * done map by map inside the backward stage, so that no batch of activations is ever held. */
#include <math.h>
#include <string.h>

#include "pi.h"

static const struct step_record nothing_measured = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

static enum stage stage_from(const struct trainer *trainer, int64_t stage)
{
    while (!trainer_has_stage(trainer, (enum stage)stage))
        stage++;
    return (enum stage)stage;
}

void advance_settle(struct trainer *trainer, bool new_step)
{
    struct train_status *status = trainer->state.status;
    status->stage = stage_from(trainer, new_step ? 0 : status->stage);
}

void advance_clear_record(struct trainer *trainer)
{
    trainer->state.status->record = nothing_measured;
}

bool trainer_between_steps(const struct trainer *trainer)
{
    return trainer->state.status->stage == stage_from(trainer, 0);
}

static bool perturb(struct trainer *trainer, struct error *err)
{
    const struct state *state = &trainer->state;
    if (!pi_estimator(trainer)->perturb(trainer, err))
        return false;
    double squares = 0;
    for (int i = 0; i < trainer->tiles; i++)
        squares += (double)state->pi_gradient[i] * state->pi_gradient[i];
    state->status->record.pi_gradient_norm = sqrt(squares);
    return true;
}

static bool update_pi(struct trainer *trainer, enum search_kind kind, struct error *err)
{
    const struct state *state = &trainer->state;
    const struct pi_estimator *estimator = pi_estimator(trainer);
    struct step_record *record = &state->status->record;
    const bool moves = estimator && !isnan(record->pi_gradient_norm);
    if (!moves && !(estimator && kind == SEARCH_THOROUGH))
        return true;
    const double rate = trainer->settings.pi_rate;
    if (moves)
        record->pi_rate = estimator->step(trainer, rate < 0 ? estimator->default_rate : rate);
    uint8_t *before = trainer->predictor->lanes->wanted;
    memcpy(before, state->route->seen, (size_t)trainer->tiles);
    if (!routing_follow_pi(trainer, kind, err))
        return false;
    record->route_changes = 0;
    for (int i = 0; i < trainer->tiles; i++)
        record->route_changes += before[i] != state->route->seen[i];
    return true;
}

static bool validates(const struct trainer *trainer)
{
    return trainer->state.status->phase == PHASE_SEARCH || plan_validation_due(trainer) ||
           plan_stopping_check_due(trainer) || plan_phase_ends(trainer);
}

static bool update(struct trainer *trainer, struct error *err)
{
    struct train_status *status = trainer->state.status;
    const bool validating = validates(trainer);
    if (status->phase != PHASE_SEARCH)
        descent_update(trainer);
    /* A route that may be kept gets a full search. */
    if (!update_pi(trainer, validating ? SEARCH_THOROUGH : SEARCH_WARM, err) ||
        (validating && !validate_and_keep(trainer, err)) ||
        (plan_stopping_check_due(trainer) && !validate_for_stopping(trainer, err)))
        return false;
    if (status->phase == PHASE_SEARCH)
        trainer->state.search_scores[status->step - status->phase_start] =
            status->record.val_regret;
    const bool ends = plan_phase_ends(trainer);
    status->step++;
    return !ends || phases_leave(trainer, err);
}

static bool run_stage(struct trainer *trainer, enum stage stage, struct error *err)
{
    const struct train_status *status = trainer->state.status;
    switch (stage) {
    case STAGE_ROUTE: /* outside a search, the route has followed π since it last changed */
        return status->phase != PHASE_SEARCH ||
               search_draw(trainer, status->step - status->phase_start, err);
    case STAGE_MASK:
        masks_choose_batch(trainer);
        return true;
    case STAGE_BACKWARD:
        return descent_gradient(trainer, err);
    case STAGE_COUNTERFACTUAL:
        pi_estimator(trainer)->counterfactual(trainer);
        return true;
    case STAGE_PERTURB:
        return perturb(trainer, err);
    case STAGE_UPDATE:
        return update(trainer, err);
    default:
        return true;
    }
}

/* Whether the stage changes the state before it knows that it will finish. */
static bool needs_undo(const struct trainer *trainer, enum stage stage)
{
    const struct train_status *status = trainer->state.status;
    return stage == STAGE_PERTURB || (stage == STAGE_ROUTE && status->phase == PHASE_SEARCH) ||
           (stage == STAGE_UPDATE &&
            (validates(trainer) || !isnan(status->record.pi_gradient_norm)));
}

static const char *what_diverged(const struct step_record *record, enum stage stage)
{
    if (stage == STAGE_BACKWARD && !isfinite(record->loss))
        return "the loss";
    if (stage == STAGE_BACKWARD && !isfinite(record->gradient_norm))
        return "the gradient";
    if (stage == STAGE_UPDATE && !isnan(record->val_regret) && !isfinite(record->val_mse))
        return "a predicted cost";
    return NULL;
}

enum advance trainer_advance(struct trainer *trainer, const atomic_bool *cancel, struct error *err)
{
    struct train_status *status = trainer->state.status;
    if (status->phase == PHASE_DONE)
        return ADVANCE_OK;
    const struct train_status before = *status;
    const enum stage stage = (enum stage)status->stage;
    const bool undoable = needs_undo(trainer, stage);
    if (undoable)
        trainer_save(trainer, trainer->undo);
    if (trainer_between_steps(trainer))
        advance_clear_record(trainer);

    trainer->cancel = cancel;
    const bool ran = run_stage(trainer, stage, err);
    trainer->cancel = NULL;
    const char *culprit = ran ? what_diverged(&status->record, stage) : NULL;
    const bool stopped = (undoable || !ran) && cancelled(cancel);
    if (ran && !culprit && !stopped) {
        status->stage++;
        advance_settle(trainer, stage == STAGE_UPDATE);
        return ADVANCE_OK;
    }

    if (undoable)
        trainer_restore(trainer, trainer->undo);
    *status = before;
    if (stopped)
        return ADVANCE_CANCELLED;
    if (!culprit)
        return ADVANCE_FAILED;
    error_set(err, "training diverged at step %lld, stage %s: %s is not finite; try a lower rate",
              (long long)status->step, stage_table[stage].name, culprit);
    return ADVANCE_DIVERGED;
}
