/* Scoring on the validation split, and keeping the best. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum { STOPPING_MASKS = 64 };

static bool validate_under(struct trainer *trainer, const uint8_t *masks, int mask_count,
                           struct evaluation *result, struct error *err)
{
    const int count = dataset_count(trainer->data, SPLIT_VAL);
    const struct flights flights = {trainer->data,
                                    SPLIT_VAL,
                                    count,
                                    .masks = masks,
                                    .flights_per_mask = (count + mask_count - 1) / mask_count,
                                    .cancel = trainer->cancel};
    return predictor_fly(trainer->predictor, &flights, result, err) && !cancelled(trainer->cancel);
}

static void keep(struct trainer *trainer, double regret, int64_t step)
{
    const struct state *state = &trainer->state;
    memcpy(state->best_weights, state->weights, trainer->policy_weights * sizeof(float));
    memcpy(state->best_pi, state->pi, (size_t)trainer->tiles * sizeof(double));
    memcpy(state->best_route, state->route, route_bytes(trainer->grid));
    state->status->best_val_regret = regret;
    state->status->best_step = step;
}

static bool beats_kept(const struct trainer *trainer, const struct evaluation *result)
{
    return isfinite(result->mse) && result->regret <= trainer->state.status->best_val_regret;
}

bool validate_and_keep(struct trainer *trainer, struct error *err)
{
    struct train_status *status = trainer->state.status;
    struct evaluation result;
    if (!validate_under(trainer, trainer->state.route->seen, 1, &result, err))
        return false;
    status->record.val_regret = result.regret;
    status->record.val_mse = result.mse;
    if (beats_kept(trainer, &result))
        keep(trainer, result.regret, status->step + 1);
    return true;
}

bool validate_afresh(struct trainer *trainer, struct error *err)
{
    struct evaluation result;
    if (!validate_under(trainer, trainer->state.route->seen, 1, &result, err))
        return false;
    keep(trainer, result.regret, trainer->state.status->step);
    return true;
}

/* Untrained weights take the same path on every map: the plan with no drone. Keeping it first means
 * that a run never ends worse. */
bool keep_untrained(struct trainer *trainer, struct error *err)
{
    struct lane *lane = trainer->predictor->lanes;
    memset(lane->wanted, 0, (size_t)trainer->tiles);
    lane_predict(lane, lane->wanted, false, lane->map_costs);
    double regret;
    if (!blind_regret(trainer->data, SPLIT_VAL, lane->map_costs, &regret, err))
        return false;
    keep(trainer, regret, trainer->state.status->step);
    return true;
}

/* Pretraining is judged by its own task: random masks, and the error or the regret as its loss is
 * a prediction loss or a decision loss. */
static bool score_pretraining(struct trainer *trainer, double *score, struct error *err)
{
    uint8_t *masks = calloc(STOPPING_MASKS, (size_t)trainer->tiles);
    if (!masks)
        return FAIL_MEMORY(err);
    struct rng rng = trainer_rng(trainer, FOR_STOPPING, 0);
    for (int i = 0; i < STOPPING_MASKS; i++)
        mask_random(trainer, &rng, masks + (size_t)i * trainer->tiles);
    struct evaluation result = {0};
    const bool ok = validate_under(trainer, masks, STOPPING_MASKS, &result, err);
    *score = loss_table[trainer->settings.loss].uses_paths ? result.regret : result.mse;
    free(masks);
    return ok;
}

bool validate_for_stopping(struct trainer *trainer, struct error *err)
{
    const struct state *state = &trainer->state;
    const bool pretraining = state->status->phase == PHASE_PRETRAIN;
    double score = state->status->record.val_regret;
    if (pretraining && !score_pretraining(trainer, &score, err))
        return false;
    if (score < state->counters->stopping_score) {
        state->counters->stopping_score = score;
        state->counters->stopping_step = state->status->step + 1;
        if (pretraining)
            memcpy(state->stopping_weights, state->weights,
                   trainer->policy_weights * sizeof(float));
    }
    return true;
}

bool trainer_result(struct trainer *trainer, struct policy *policy, double *val_regret,
                    struct error *err)
{
    const struct train_status *status = trainer->state.status;
    *policy = trainer_best(trainer);
    *val_regret = status->best_val_regret;
    if (status->phase == PHASE_DONE)
        return true;
    struct evaluation result;
    if (!validate_under(trainer, trainer->state.route->seen, 1, &result, err))
        return false;
    if (beats_kept(trainer, &result)) {
        *policy = trainer_current(trainer);
        *val_regret = result.regret;
    }
    return true;
}
