/* The stages of a step, and the parts of the trainer that each works on. The predict, path and loss
 * stages only mark a place to look: their work is done row by row inside the backward stage, so
 * that no batch of activations is ever held. */
#include <math.h>
#include <stdio.h>

#include "batch/batch.h"
#include "parts.h"
#include "validate.h"
#include "workspace.h"

const char *const phase_names[] = {"pretrain", "search", "learn π", "tune", "done", NULL};
const char *const phase_words[] = {"pretrain", "search", "learn", "tune", "done", NULL};

const struct step_record nothing_measured = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

static enum advance finished(bool ok)
{
    return ok ? ADVANCE_OK : ADVANCE_FAILED;
}

static enum advance diverged(struct error *err, const char *symptom)
{
    error_set(err, "%s; try a lower rate", symptom);
    return ADVANCE_DIVERGED;
}

static enum advance judge_outputs(const struct train_context *context, double size,
                                  struct error *err)
{
    if (!output_exploded(context, size))
        return ADVANCE_OK;
    char symptom[80] = "a predicted cost is not finite";
    if (isfinite(size))
        snprintf(symptom, sizeof symptom, "predictions are %.3g times the largest true cost",
                 size / context->statistics.largest_cost);
    return diverged(err, symptom);
}

static bool after_pretraining(const struct train_context *context)
{
    return context->status->phase != PHASE_PRETRAIN;
}

static bool has_batch(const struct train_context *context)
{
    return context->status->phase != PHASE_SEARCH;
}

static bool needs_counterfactual(const struct train_context *context)
{
    return plan_pi_due(context) && plan_pi_update(context)->counterfactual;
}

/* Outside a search, the route has followed π since that last changed. */
static enum advance run_route(struct trainer *trainer, struct error *err)
{
    return finished(has_batch(&trainer->context) ||
                    phases_draw_pi(trainer, plan_steps_into_phase(&trainer->context), err));
}

static enum advance run_mask(struct trainer *trainer, struct error *err)
{
    (void)err;
    batch_choose(&trainer->context, &trainer->state.pi, &trainer->state.batch);
    return ADVANCE_OK;
}

static enum advance run_backward(struct trainer *trainer, struct error *err)
{
    const struct train_context *context = &trainer->context;
    const struct state *state = &trainer->state;
    struct batch_result result;
    if (!descent_gradient(&trainer->descent, context, &state->batch, plan_batch_reads_all(context),
                          state->weights.gradient, state->pi.seen_gradient, &result, err))
        return ADVANCE_FAILED;
    state->status->record.loss = result.loss;
    state->status->record.gradient_norm = result.gradient_norm;
    if (!isfinite(result.loss))
        return diverged(err, "the loss is not finite");
    if (!isfinite(result.gradient_norm))
        return diverged(err, "the gradient is not finite");
    return judge_outputs(context, result.output_size, err);
}

static enum advance run_counterfactual(struct trainer *trainer, struct error *err)
{
    const struct train_context *context = &trainer->context;
    return finished(plan_pi_update(context)->counterfactual(context, &trainer->state.pi,
                                                            trainer->predictor, err));
}

static enum advance run_perturb(struct trainer *trainer, struct error *err)
{
    const struct train_context *context = &trainer->context;
    const struct pi_state *pi = &trainer->state.pi;
    if (!plan_pi_update(context)->perturb(context, pi, &trainer->router, trainer->predictor, err))
        return ADVANCE_FAILED;
    double squares = 0;
    for (int i = 0; i < context->sensors; i++)
        squares += (double)pi->gradient[i] * pi->gradient[i];
    trainer->state.status->record.pi_gradient_norm = sqrt(squares);
    return ADVANCE_OK;
}

/* A route that may be kept gets a thorough search. */
static bool update_pi(const struct train_context *context, const struct pi_state *pi,
                      struct router *router, bool thorough, struct step_record *record,
                      struct error *err)
{
    const struct pi_update_row *row = plan_pi_update(context);
    const bool moves = row && !isnan(record->pi_gradient_norm);
    const double rate = context->settings.pi_rate;
    if (moves)
        record->pi_rate = row->step(context, pi, rate < 0 ? row->default_rate : rate);
    return !(moves || (row && thorough)) ||
           router_follow(router, context, pi, thorough, &record->route_changes, err);
}

static bool validates(const struct train_context *context, const struct state *state)
{
    return plan_weights_wait(context, context->status->phase) || plan_validation_due(context) ||
           plan_stopping_check_due(context) || plan_phase_ends(context, *state->stopping.step);
}

static enum advance run_update(struct trainer *trainer, struct error *err)
{
    const struct train_context *context = &trainer->context;
    const struct state *state = &trainer->state;
    struct train_status *status = state->status;
    const bool validating = validates(context, state);
    if (!plan_weights_wait(context, status->phase))
        status->record.rate = descent_update(&trainer->descent, context, &state->weights);
    if (has_batch(context))
        status->maps_done += context->settings.batch;
    struct evaluation result = {0};
    if (!update_pi(context, &state->pi, &trainer->router, validating, &status->record, err) ||
        (validating && !keep_if_best(context, trainer->predictor, state, &result, err)) ||
        (plan_stopping_check_due(context) &&
         !check_early_stopping(context, trainer->predictor, state, err)))
        return ADVANCE_FAILED;
    if (status->phase == PHASE_SEARCH)
        state->search_scores[plan_steps_into_phase(context)] = result.regret;
    const bool ends = plan_phase_ends(context, *state->stopping.step);
    status->step++;
    return !ends || phases_leave(trainer, err) ? judge_outputs(context, result.output_size, err)
                                               : ADVANCE_FAILED;
}

const struct stage_row stage_table[STAGE_COUNT] = {
    [STAGE_ROUTE] = {"route", "The solver finds the feasible choice that collects the most π.",
                     "s = argmax ⟨π, s⟩", "pi", "route.seen", after_pretraining, run_route},
    [STAGE_MASK] = {"mask", "A sensor that was not read is replaced by the mask token.",
                    "I = s·t(z) + (1 − s)·Λ", "route.seen", "batch.maps batch.seen",
                    .run = run_mask},
    [STAGE_PREDICT] = {"predict", "The model predicts every cost from what was seen.",
                       "θ' = m(I; W)", "batch.seen weights", .outputs = ""},
    [STAGE_PATH] = {"path", "The solver takes the decision that is best under the prediction.",
                    "x = argmin ⟨θ', x⟩", "", .outputs = ""},
    [STAGE_LOSS] = {"loss", "The prediction, or its decision, is held against the true costs.",
                    "L = loss(θ', θ)", "", "", .applies = has_batch},
    [STAGE_BACKWARD] = {"backward",
                        "The loss is traced back to every weight, over the whole batch.",
                        "∇W = ∂L/∂W", "batch.maps batch.seen weights", "gradient seen.gradient",
                        has_batch, run_backward},
    [STAGE_COUNTERFACTUAL] = {"counterfactual",
                              "A straight line from masked to seen guesses each sensor's worth.",
                              "∂L/∂sᵢ = ⟨∂L/∂Iᵢ, t(z)ᵢ − Λ⟩", "seen.gradient", "perturbed.pi",
                              needs_counterfactual, run_counterfactual},
    [STAGE_PERTURB] = {"perturb", "Routes for a perturbed π show which way π should move.",
                       "s' = argmax ⟨π', s⟩", "pi perturbed.pi", "perturbed.scores pi.gradient",
                       plan_pi_due, run_perturb},
    [STAGE_UPDATE] = {"update",
                      "The weights, and π when its gradient is due, take a step downhill.",
                      "W ← W − η·step(∇W)", "gradient pi.gradient", "weights pi",
                      .run = run_update},
};

const char *stage_formula(const struct settings *settings, enum stage stage, char *text,
                          size_t size)
{
    const struct pi_update_row *pi = pi_update_of(settings);
    const char *general = stage_table[stage].formula;
    if (stage == STAGE_PREDICT)
        snprintf(text, size, "%s, where m is %s", general,
                 model_kind_of(settings->model.kind)->explanation);
    else if (stage == STAGE_UPDATE)
        snprintf(text, size, "W ← W − η·%s(∇W)%s%s",
                 settings->optimiser == OPTIMISER_MUON ? "Muon" : "Adam", pi->moves ? ", and " : "",
                 pi->moves ? pi->step_formula : "");
    else
        snprintf(text, size, "%s",
                 stage == STAGE_LOSS                   ? loss_of(settings)->formula
                 : stage == STAGE_PERTURB && pi->moves ? pi->formula
                                                       : general);
    return text;
}

enum stage stage_from(const struct train_context *context, int64_t stage)
{
    while (stage_table[stage].applies && !stage_table[stage].applies(context))
        stage++;
    return (enum stage)stage;
}

bool trainer_has_stage(const struct trainer *trainer, enum stage stage)
{
    return stage_from(&trainer->context, stage) == stage;
}

bool trainer_between_steps(const struct trainer *trainer)
{
    return trainer->state.status->stage == stage_from(&trainer->context, 0);
}

/* Whether the stage changes the state before it knows that it will finish. */
static bool needs_undo(const struct train_context *context, const struct state *state,
                       enum stage stage)
{
    return stage == STAGE_PERTURB || (stage == STAGE_ROUTE && !has_batch(context)) ||
           (stage == STAGE_UPDATE &&
            (validates(context, state) || !isnan(state->status->record.pi_gradient_norm)));
}

enum advance trainer_advance(struct trainer *trainer, const atomic_bool *cancel, struct error *err)
{
    struct train_status *status = trainer->state.status;
    if (status->phase == PHASE_DONE)
        return ADVANCE_OK;
    const struct train_status before = *status;
    const enum stage stage = (enum stage)status->stage;
    const bool undoable = needs_undo(&trainer->context, &trainer->state, stage);
    if (undoable)
        trainer_save(trainer, trainer->undo);
    if (trainer_between_steps(trainer))
        status->record = nothing_measured;

    trainer->context.cancel = cancel;
    predictor_set_cancel(trainer->predictor, cancel);
    enum advance outcome =
        stage_table[stage].run ? stage_table[stage].run(trainer, err) : ADVANCE_OK;
    trainer->context.cancel = NULL;
    predictor_set_cancel(trainer->predictor, NULL);
    if ((undoable || outcome == ADVANCE_FAILED) && cancelled(cancel))
        outcome = ADVANCE_CANCELLED;
    if (outcome == ADVANCE_OK) {
        status->stage = stage_from(&trainer->context, (stage + 1) % STAGE_COUNT);
        return outcome;
    }

    if (undoable)
        trainer_restore(trainer, trainer->undo);
    *status = before;
    if (outcome == ADVANCE_DIVERGED)
        error_locate(err, "training diverged at step %lld, stage %s", (long long)status->step,
                     stage_table[stage].name);
    return outcome;
}
