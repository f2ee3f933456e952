#include "validate.h"

#include <math.h>
#include <string.h>

#include "batch/batch.h"
#include "tables/table_fit.h"
#include "workspace.h"

enum { STOPPING_MASKS = 64 };

/* A decision loss leaves the predictions' scale free, so it is given more room. */
bool output_exploded(const struct train_context *context, double output_size)
{
    const double limit = loss_of(&context->settings)->uses_decisions ? 1e4 : 100;
    return !(output_size <= limit * context->statistics.largest_cost);
}

static bool validate_under(const struct train_context *context, struct predictor *predictor,
                           const uint8_t *masks, int mask_count, struct evaluation *result,
                           struct error *err)
{
    const struct row_sample *sample = context->table ? &context->table->samples[SPLIT_VAL] : NULL;
    const int count = sample ? sample->count : dataset_count(context->data, SPLIT_VAL);
    struct scoring scoring = {context->data, SPLIT_VAL, count, .masks = masks,
                              .rows_per_mask = (count + mask_count - 1) / mask_count};
    if (sample) {
        scoring.rows = sample->rows;
        scoring.known_optimal = sample->optimal;
        scoring.chosen = *context->table->values;
    }
    return predictor_score(predictor, &scoring, result, err);
}

bool validate(const struct train_context *context, struct predictor *predictor,
              const struct route *route, struct evaluation *result, struct error *err)
{
    return validate_under(context, predictor, route->seen, 1, result, err);
}

static void keep(const struct train_context *context, const struct state *state, double regret,
                 int64_t step)
{
    memcpy(state->best_weights, state->weights.values, state->policy_bytes);
    memcpy(state->best_pi, state->pi.values, (size_t)context->sensors * sizeof(double));
    memcpy(state->best_route, state->pi.route, route_size(context->sensors));
    if (context->table)
        memcpy(state->best_objectives, *context->table->values,
               (size_t)context->table->samples[SPLIT_VAL].count * sizeof(double));
    state->status->best_val_regret = regret;
    state->status->best_step = step;
}

/* A table may have few validation rows, so it has favourites: its regression against a network, and
 * the end of a cycle against the states on the way. This gives the standard errors by which the
 * present state must beat the kept one, or NaN if neither is favoured. */
static double least_advantage(const struct train_context *context, const struct state *state)
{
    const struct settings *settings = &context->settings;
    const struct model *model = predictor_model(context->table->predictor);
    if (model_kind_of(settings->model.kind)->prefers_regression &&
        model_is_regression(model, state->best_weights) &&
        !model_is_regression(model, state->weights.values))
        return 2.5;
    const bool cycle_ends = settings->schedule == SCHEDULE_CYCLE &&
                            context->status->phase == PHASE_TUNE &&
                            plan_steps_into_phase(context) + 1 == context->phase_steps[PHASE_TUNE];
    return cycle_ends ? -2.5 : NAN;
}

/* Wild predictions all meet the floor, and so can tie with the plan that sees nothing. A tie
 * therefore goes to the newer state only if its predictions are of the size of real costs. */
bool beats_kept(const struct train_context *context, const struct state *state,
                const struct evaluation *result)
{
    const struct table_fit *table = context->table;
    const double best = context->status->best_val_regret,
                 least = table ? least_advantage(context, state) : NAN;
    const bool sound = result->output_size <= 2 * context->statistics.largest_cost;
    if (output_exploded(context, result->output_size))
        return false;
    if (table && !isnan(least) && (sound || least > 0))
        return decision_sense(dataset_problem(context->data)) *
                   paired_advantage(*table->values, state->best_objectives,
                                    table->samples[SPLIT_VAL].count) >
               least;
    return best - result->regret > 1e-9 || (result->regret <= best && sound);
}

bool keep_if_best(const struct train_context *context, struct predictor *predictor,
                  const struct state *state, struct evaluation *result, struct error *err)
{
    if (!validate(context, predictor, state->pi.route, result, err))
        return false;
    state->status->record.val_regret = result->regret;
    state->status->record.val_mse = result->mse;
    const bool searched = plan_pi_update(context) && plan_pi_update(context)->searches;
    if (searched ? memcmp(state->pi.route, state->best_route, route_size(context->sensors)) != 0
                 : beats_kept(context, state, result))
        keep(context, state, result->regret, state->status->step + 1);
    return true;
}

bool keep_afresh(const struct train_context *context, struct predictor *predictor,
                 const struct state *state, struct error *err)
{
    struct evaluation result;
    if (!validate(context, predictor, state->pi.route, &result, err))
        return false;
    keep(context, state, result.regret, state->status->step);
    return true;
}

/* Untrained weights take the same decision on every row. Keeping them first means that a run never
 * ends worse than that. A table's are its regression, which is scored as any state is. */
bool keep_untrained(const struct train_context *context, struct predictor *predictor,
                    const struct state *state, struct error *err)
{
    if (context->table)
        return keep_afresh(context, predictor, state, err);
    struct workspace *workspace = predictor->workspaces;
    memset(workspace->wanted, 0, (size_t)context->sensors);
    workspace_forward(workspace, workspace->wanted, false);
    workspace_costs(workspace, 0, workspace->row_costs);
    double regret;
    if (!blind_regret(context->data, SPLIT_VAL, workspace->row_costs, &regret, err))
        return false;
    keep(context, state, regret, state->status->step);
    return true;
}

/* Pretraining is judged by its own task: random masks, and the error or the regret as its loss is
 * a prediction loss or a decision loss. */
static bool score_pretraining(const struct train_context *context, struct predictor *predictor,
                              const struct route *route, double *score, struct error *err)
{
    OWNED(free) uint8_t *masks = calloc(STOPPING_MASKS, (size_t)context->sensors);
    if (!masks)
        return FAIL_MEMORY(err);
    struct rng rng = plan_rng(context, FOR_STOPPING, 0);
    for (int i = 0; i < STOPPING_MASKS; i++)
        mask_random(context, route, &rng, masks + (size_t)i * context->sensors);
    struct evaluation result = {0};
    const bool ok = validate_under(context, predictor, masks, STOPPING_MASKS, &result, err);
    *score = loss_of(&context->settings)->uses_decisions ? result.regret : result.mse;
    return ok;
}

bool check_early_stopping(const struct train_context *context, struct predictor *predictor,
                          const struct state *state, struct error *err)
{
    const bool pretraining = state->status->phase == PHASE_PRETRAIN;
    double score = state->status->record.val_regret;
    if (pretraining && !score_pretraining(context, predictor, state->pi.route, &score, err))
        return false;
    if (score < *state->stopping.score) {
        *state->stopping.score = score;
        *state->stopping.step = state->status->step + 1;
        if (pretraining)
            memcpy(state->stopping.weights, state->weights.values, state->policy_bytes);
    }
    return true;
}
