/* Making a trainer, and reading it. */
#include <math.h>
#include <stdlib.h>

#include "opo/io/grids.h"
#include "state.h"

struct rng trainer_rng(const struct trainer *trainer, enum purpose purpose, int64_t key)
{
    return rng_fork(rng_fork(rng_from((uint64_t)trainer->settings.seed), purpose), (uint64_t)key);
}

static void resolve_size(int *size, int in_use)
{
    if (*size == OPTION_AUTO && in_use > 0)
        *size = in_use;
}

void trainer_resolve(const struct trainer *trainer, struct settings *settings)
{
    const struct model_settings *sizes = model_sizes(trainer->predictor->model);
    resolve_size(&settings->model.width, sizes->width);
    resolve_size(&settings->model.blocks, sizes->blocks);
    resolve_size(&settings->model.heads, sizes->heads);
    resolve_size(&settings->model.hidden, sizes->hidden);
    resolve_size(&settings->model.mixed, sizes->mixed);
    settings_resolve_epochs(settings, dataset_count(trainer->data, SPLIT_TRAIN));
}

static bool check_settings(const struct settings *settings, const struct dataset *data,
                           struct error *err)
{
    if (settings->search_rank > 1 && settings->search_rank > settings->search_trials)
        return FAIL_USAGE(err, "--search-rank %d needs at least that many --search-trials, not %d",
                          settings->search_rank, settings->search_trials);
    for (int split = SPLIT_TRAIN; split <= SPLIT_VAL; split++)
        if (dataset_count(data, split) == 0)
            return FAIL(err, "the data set has no %s maps", split_names[split]);
    return acquire_check(&settings->acquire, err);
}

static bool allocate(struct trainer *trainer, struct error *err)
{
    struct arena *arena = &trainer->arena;
    const int threads = pool_threads(trainer->pool);
    trainer->closed = ARENA_ARRAY(arena, uint8_t, trainer->tiles);
    trainer->routers = ARENA_ARRAY(arena, struct router, threads);
    for (int i = 0; trainer->routers && i < threads; i++)
        trainer->routers[i].rewards = ARENA_ARRAY(arena, double, trainer->tiles);
    for (int i = 0; i < 2; i++)
        trainer->spare_routes[i] = arena_take(arena, route_bytes(trainer->grid), 1);
    if (*trainer->settings.pi_file)
        trainer->given_pi = ARENA_ARRAY(arena, double, trainer->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    return state_allocate(trainer, err) && descent_allocate(trainer, err);
}

static bool read_files(struct trainer *trainer, struct error *err)
{
    const struct settings *settings = &trainer->settings;
    return mask_read(settings->acquire.no_fly, trainer->grid, trainer->closed, err) &&
           (!trainer->given_pi ||
            grid_read(settings->pi_file, trainer->grid, trainer->given_pi, err)) &&
           routing_open(trainer, &settings->acquire, err);
}

static bool prepare(struct trainer *trainer, struct error *err)
{
    const struct map_shape *shape = dataset_shape(trainer->data);
    trainer->grid = shape->grid;
    trainer->tiles = grid_size(shape->grid);
    if (!check_settings(&trainer->settings, trainer->data, err))
        return false;
    trainer->predictor = predictor_new(&trainer->settings, shape, trainer->pool, err);
    if (!trainer->predictor)
        return false;
    trainer_resolve(trainer, &trainer->settings);
    trainer->model_weights = model_weight_count(trainer->predictor->model);
    trainer->policy_weights = predictor_weight_count(trainer->predictor);
    return allocate(trainer, err) && read_files(trainer, err);
}

static bool start(struct trainer *trainer, struct error *err)
{
    plan_phases(trainer);
    if (!survey_take(&trainer->survey, trainer->data, &trainer->arena, err) ||
        !phases_start(trainer, err))
        return false;
    advance_clear_record(trainer);
    advance_settle(trainer, true);
    return true;
}

struct trainer *trainer_new(const struct settings *settings, const struct dataset *data,
                            struct pool *pool, struct error *err)
{
    struct trainer *trainer = calloc(1, sizeof *trainer);
    if (!trainer) {
        FAIL_MEMORY(err);
        return NULL;
    }
    trainer->settings = *settings;
    trainer->data = data;
    trainer->pool = pool;
    if (prepare(trainer, err) && start(trainer, err))
        return trainer;
    trainer_delete(trainer);
    return NULL;
}

void trainer_delete(struct trainer *trainer)
{
    if (!trainer)
        return;
    routing_close(trainer);
    predictor_delete(trainer->predictor);
    arena_done(&trainer->arena);
    free(trainer);
}

const struct settings *trainer_settings(const struct trainer *trainer)
{
    return &trainer->settings;
}

const struct train_status *trainer_status(const struct trainer *trainer)
{
    return trainer->state.status;
}

struct policy trainer_current(const struct trainer *trainer)
{
    return (struct policy){trainer->state.weights, trainer->state.pi, trainer->state.route};
}

struct policy trainer_best(const struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    return (struct policy){state->best_weights, state->best_pi, state->best_route};
}

int trainer_perturbed_count(const struct trainer *trainer)
{
    return (int)trainer->state.counters->perturbed_count;
}

const struct route *trainer_perturbed_route(const struct trainer *trainer, int index)
{
    return trainer->state.perturbed_routes[index];
}

int trainer_range(const struct trainer *trainer)
{
    return acquirer_range(trainer->routers->acquirer);
}

const uint8_t *trainer_closed(const struct trainer *trainer)
{
    return trainer->closed;
}
