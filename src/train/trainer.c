/* Making a trainer, and reading it. */
#include "parts.h"
#include "tables/table_fit.h"
#include "validate.h"

static bool check_settings(const struct settings *settings, const struct dataset *data,
                           struct error *err)
{
    for (int split = SPLIT_TRAIN; split <= SPLIT_VAL; split++)
        if (dataset_count(data, split) == 0)
            return FAIL(err, "the data set has no %s %s", split_names[split],
                        dataset_shape(data) ? "maps" : "rows");
    return settings_check(settings, err);
}

static bool allocate_state(struct trainer *trainer, struct error *err)
{
    struct train_context *context = &trainer->context;
    state_lay_out(&trainer->state, context, trainer->predictor);
    trainer->state.block = arena_take(&trainer->arena, trainer->state.size, 1);
    trainer->undo = arena_take(&trainer->arena, trainer->state.size, 1);
    if (trainer->arena.failed)
        return FAIL_MEMORY(err);
    state_lay_out(&trainer->state, context, trainer->predictor);
    context->status = trainer->state.status;
    return true;
}

static bool read_pi(struct trainer *trainer, struct error *err)
{
    const struct train_context *context = &trainer->context;
    if (!*context->settings.pi_file)
        return true;
    trainer->given_pi = checked(ARENA_ARRAY(&trainer->arena, double, context->sensors), err);
    return trainer->given_pi &&
           pi_read(context->settings.pi_file, context->data, trainer->given_pi, err);
}

static bool fit_table(struct trainer *trainer, struct error *err)
{
    struct train_context *context = &trainer->context;
    context->table = table_fit_new(&context->settings, context->data, &context->statistics,
                                   trainer->predictor, &trainer->arena, err);
    return context->table &&
           table_fit_start(context->table, *trainer->router.acquirers, *trainer->router.spare, err);
}

struct trainer *trainer_new(const struct settings *settings, const struct dataset *data,
                            struct pool *pool, struct error *err)
{
    OWNED(trainer_delete) struct trainer *trainer = checked(calloc(1, sizeof *trainer), err);
    if (!trainer || !check_settings(settings, data, err))
        return NULL;
    struct train_context *context = &trainer->context;
    struct arena *arena = &trainer->arena;
    const struct map_shape *maps = dataset_shape(data);
    const int sensors = dataset_counts(data)->sensors;
    *context = (struct train_context){*settings, data, pool, sensors,
                                      .grid = maps ? maps->grid : (struct grid){1, sensors}};
    settings_resolve(&context->settings, dataset_count(data, SPLIT_TRAIN));
    trainer->predictor = predictor_for_data(&context->settings, data, pool, err);
    if (!trainer->predictor ||
        !descent_init(&trainer->descent, context, trainer->predictor, arena, err) ||
        !router_init(&trainer->router, context, arena, err) || !read_pi(trainer, err) ||
        !statistics_take(&context->statistics, data, predictor_weight_count(trainer->predictor),
                         arena, err) ||
        !(maps || fit_table(trainer, err)) || !allocate_state(trainer, err) ||
        !phases_start(trainer, err))
        return NULL;
    trainer->state.status->record = nothing_measured;
    trainer->state.status->stage = stage_from(context, 0);
    return TAKE(trainer);
}

void trainer_delete(struct trainer *trainer)
{
    if (!trainer)
        return;
    router_done(&trainer->router);
    predictor_delete(trainer->predictor);
    arena_done(&trainer->arena);
    free(trainer);
}

const struct settings *trainer_settings(const struct trainer *trainer)
{
    return &trainer->context.settings;
}

const struct train_status *trainer_status(const struct trainer *trainer)
{
    return trainer->state.status;
}

int trainer_steps_per_epoch(const struct trainer *trainer)
{
    return (int)plan_steps(&trainer->context, 1);
}

int64_t trainer_planned_steps(const struct trainer *trainer)
{
    const struct train_status *status = trainer->state.status;
    int64_t steps = status->phase_start;
    for (int64_t phase = status->phase; phase < PHASE_DONE; phase++)
        steps += trainer->context.phase_steps[phase];
    return steps;
}

struct policy trainer_current(const struct trainer *trainer)
{
    return (struct policy){trainer->state.weights.values, trainer->state.pi.values,
                           trainer->state.pi.route};
}

struct policy trainer_best(const struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    return (struct policy){state->best_weights, state->best_pi, state->best_route};
}

bool trainer_result(struct trainer *trainer, struct policy *policy, double *val_regret,
                    struct error *err)
{
    *policy = trainer_best(trainer);
    *val_regret = trainer->state.status->best_val_regret;
    if (trainer->state.status->phase == PHASE_DONE)
        return true;
    struct evaluation result;
    if (!validate(&trainer->context, trainer->predictor, trainer->state.pi.route, &result, err))
        return false;
    if (beats_kept(&trainer->context, &trainer->state, &result)) {
        *policy = trainer_current(trainer);
        *val_regret = result.regret;
    }
    return true;
}

int trainer_perturbed_count(const struct trainer *trainer)
{
    return (int)*trainer->state.pi.perturbed_count;
}

const struct route *trainer_perturbed_route(const struct trainer *trainer, int index)
{
    return trainer->state.pi.perturbed_routes[index];
}

int trainer_range(const struct trainer *trainer)
{
    return trainer->context.range;
}

const uint8_t *trainer_closed(const struct trainer *trainer)
{
    return trainer->router.closed;
}
