/* The state's layout, and its ways in and out. */
#include "state.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

enum { ALIGNMENT = 64 };

#define STATUS(field) offsetof(struct train_status, field)
#define COUNTER(field) offsetof(struct counters, field)

struct number_row {
    const char *name;
    enum tensor_type type;
    size_t offset;
};

static const struct number_row status_numbers[] = {
    {"status.step", TENSOR_I64, STATUS(step)},
    {"status.phase", TENSOR_I64, STATUS(phase)},
    {"status.phase_start", TENSOR_I64, STATUS(phase_start)},
    {"status.stage", TENSOR_I64, STATUS(stage)},
    {"status.maps_done", TENSOR_I64, STATUS(maps_done)},
    {"status.blind_regret", TENSOR_F64, STATUS(blind_regret)},
    {"status.best_val_regret", TENSOR_F64, STATUS(best_val_regret)},
    {"status.best_step", TENSOR_I64, STATUS(best_step)},
    {"status.loss", TENSOR_F64, STATUS(record.loss)},
    {"status.val_regret", TENSOR_F64, STATUS(record.val_regret)},
    {"status.val_mse", TENSOR_F64, STATUS(record.val_mse)},
    {"status.gradient_norm", TENSOR_F64, STATUS(record.gradient_norm)},
    {"status.pi_gradient_norm", TENSOR_F64, STATUS(record.pi_gradient_norm)},
    {"status.route_changes", TENSOR_F64, STATUS(record.route_changes)},
    {"status.rate", TENSOR_F64, STATUS(record.rate)},
    {"status.pi_rate", TENSOR_F64, STATUS(record.pi_rate)},
};

static const struct number_row counter_numbers[] = {
    {"status.weight_updates", TENSOR_I64, COUNTER(weight_updates)},
    {"status.pi_updates", TENSOR_I64, COUNTER(pi_updates)},
    {"status.perturbed_count", TENSOR_I64, COUNTER(perturbed_count)},
    {"status.stopping_step", TENSOR_I64, COUNTER(stopping_step)},
    {"status.stopping_score", TENSOR_F64, COUNTER(stopping_score)},
};

/* The layout is walked twice: without a block to measure it, then to point into it. */
static void *reserve(struct state *state, size_t bytes)
{
    const size_t offset = state->size;
    state->size += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return state->block ? (char *)state->block + offset : NULL;
}

static void name_part(struct state *state, struct tensor tensor, void *whole, size_t offset)
{
    tensor.values = whole ? (char *)whole + offset : NULL;
    state->tensors[state->tensor_count++] = tensor;
}

static void *add_tensor(struct state *state, struct tensor tensor)
{
    void *values = reserve(state, tensor_bytes(&tensor));
    name_part(state, tensor, values, 0);
    return values;
}

static void *add_numbers(struct state *state, const struct number_row *rows, int count,
                         size_t bytes)
{
    void *whole = reserve(state, bytes);
    for (int i = 0; i < count; i++)
        name_part(state, (struct tensor){.name = rows[i].name, .type = rows[i].type}, whole,
                  rows[i].offset);
    return whole;
}

static struct tensor vector(const char *name, enum tensor_type type, size_t count)
{
    return (struct tensor){name, type, 1, {(int)count}, NULL};
}

static struct tensor on_grid(const char *name, enum tensor_type type, struct grid grid)
{
    return (struct tensor){name, type, 2, {grid.rows, grid.cols}, NULL};
}

static struct tensor on_grids(const char *name, enum tensor_type type, int count, struct grid grid)
{
    return (struct tensor){name, type, 3, {count, grid.rows, grid.cols}, NULL};
}

static struct route *add_route(struct state *state, struct grid grid, const char *length,
                               const char *walk, const char *seen)
{
    struct route *route = reserve(state, route_bytes(grid));
    name_part(state, on_grid(seen, TENSOR_U8, grid), route, offsetof(struct route, seen));
    name_part(state, vector(walk, TENSOR_I32, ROUTE_MAX_RANGE + 1), route,
              offsetof(struct route, walk));
    name_part(state, (struct tensor){.name = length, .type = TENSOR_I32}, route,
              offsetof(struct route, length));
    return route;
}

static void add_perturbed_routes(struct state *state, struct grid grid)
{
    const size_t stride = (route_bytes(grid) + 3) / 4 * 4;
    char *routes = add_tensor(
        state, (struct tensor){
                   "perturbed.routes", TENSOR_U8, 2, {MAX_PERTURBED_ROUTES, (int)stride}, NULL});
    for (int i = 0; routes && i < MAX_PERTURBED_ROUTES; i++)
        state->perturbed_routes[i] = (void *)(routes + i * stride);
}

static void lay_out(struct trainer *trainer)
{
    struct state *s = &trainer->state;
    const struct settings *settings = &trainer->settings;
    const struct grid grid = trainer->grid;
    const size_t model = trainer->model_weights, policy = trainer->policy_weights;
    s->size = 0;
    s->tensor_count = 0;
    s->pi = add_tensor(s, on_grid("pi", TENSOR_F64, grid));
    s->pi_gradient = add_tensor(s, on_grid("pi.gradient", TENSOR_F32, grid));
    s->pi_mean = add_tensor(s, on_grid("pi.adam.mean", TENSOR_F32, grid));
    s->pi_square = add_tensor(s, on_grid("pi.adam.square", TENSOR_F32, grid));
    s->route = add_route(s, grid, "route.length", "route.walk", "route.seen");
    s->seen_gradient = add_tensor(s, on_grid("seen.gradient", TENSOR_F32, grid));
    s->perturbed_pi =
        add_tensor(s, on_grids("perturbed.pi", TENSOR_F64, MAX_PERTURBED_ROUTES, grid));
    s->perturbed_scores =
        add_tensor(s, vector("perturbed.scores", TENSOR_F64, MAX_PERTURBED_ROUTES));
    add_perturbed_routes(s, grid);
    s->batch_maps = add_tensor(s, vector("batch.maps", TENSOR_I32, (size_t)settings->batch));
    s->batch_seen = add_tensor(s, on_grids("batch.seen", TENSOR_U8, settings->batch, grid));
    s->weights = add_tensor(s, vector("weights", TENSOR_F32, policy));
    s->gradient = add_tensor(s, vector("gradient", TENSOR_F32, model));
    s->adam_mean = add_tensor(s, vector("adam.mean", TENSOR_F32, model));
    s->adam_square = add_tensor(s, vector("adam.square", TENSOR_F32, model));
    s->best_weights = add_tensor(s, vector("best.weights", TENSOR_F32, policy));
    s->best_pi = add_tensor(s, on_grid("best.pi", TENSOR_F64, grid));
    s->best_route = add_route(s, grid, "best.route.length", "best.route.walk", "best.route.seen");
    if (settings->patience > 0)
        s->stopping_weights = add_tensor(s, vector("stopping.weights", TENSOR_F32, policy));
    if (settings->search_trials > 0)
        s->search_scores =
            add_tensor(s, vector("search.scores", TENSOR_F64, (size_t)settings->search_trials));
    s->status = add_numbers(s, status_numbers, COUNT_OF(status_numbers), sizeof *s->status);
    s->counters = add_numbers(s, counter_numbers, COUNT_OF(counter_numbers), sizeof *s->counters);
}

bool state_allocate(struct trainer *trainer, struct error *err)
{
    lay_out(trainer);
    trainer->state.block = arena_take(&trainer->arena, trainer->state.size, 1);
    trainer->undo = arena_take(&trainer->arena, trainer->state.size, 1);
    if (trainer->arena.failed)
        return FAIL_MEMORY(err);
    lay_out(trainer);
    return true;
}

size_t trainer_state_size(const struct trainer *trainer)
{
    return trainer->state.size;
}

void trainer_save(const struct trainer *trainer, void *state)
{
    memcpy(state, trainer->state.block, trainer->state.size);
}

void trainer_restore(struct trainer *trainer, const void *state)
{
    memcpy(trainer->state.block, state, trainer->state.size);
    predictor_load(trainer->predictor, trainer->state.weights);
}

const struct tensor *trainer_tensors(const struct trainer *trainer, int *count)
{
    *count = trainer->state.tensor_count;
    return trainer->state.tensors;
}

const struct tensor *trainer_tensor(const struct trainer *trainer, const char *name)
{
    for (int i = 0; i < trainer->state.tensor_count; i++)
        if (strcmp(trainer->state.tensors[i].name, name) == 0)
            return &trainer->state.tensors[i];
    return NULL;
}

static bool within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

static bool route_fits(const struct route *route, int tiles)
{
    bool fits = within(route->length, 0, ROUTE_MAX_RANGE + 1);
    for (int i = 0; fits && i < route->length; i++)
        fits = within(route->walk[i], 0, tiles - 1);
    for (int i = 0; fits && i < tiles; i++)
        fits = route->seen[i] <= 1;
    return fits;
}

static bool position_fits(const struct trainer *trainer)
{
    const struct train_status *status = trainer->state.status;
    const int64_t far = INT64_C(1) << 52;
    return within(status->phase, 0, PHASE_DONE) && within(status->stage, 0, STAGE_COUNT - 1) &&
           within(status->step, 0, far) && within(status->phase_start, 0, status->step) &&
           within(status->maps_done, 0, far) &&
           (status->phase == PHASE_DONE ||
            status->step - status->phase_start < trainer->phase_steps[status->phase]);
}

bool trainer_reload(struct trainer *trainer, struct error *err)
{
    const struct state *s = &trainer->state;
    if (!position_fits(trainer))
        return FAIL(err, "the state's step, phase or stage is impossible");
    bool fits = route_fits(s->route, trainer->tiles) && route_fits(s->best_route, trainer->tiles) &&
                within(s->counters->perturbed_count, 0, MAX_PERTURBED_ROUTES);
    for (int i = 0; i < MAX_PERTURBED_ROUTES; i++)
        fits = fits && route_fits(s->perturbed_routes[i], trainer->tiles);
    if (!fits)
        return FAIL(err, "a route of the state is not on the grid");
    for (int i = 0; i < trainer->settings.batch; i++)
        if (!within(s->batch_maps[i], 0, dataset_count(trainer->data, SPLIT_TRAIN) - 1))
            return FAIL(err, "the state's batch names a map that the data set lacks");
    for (int i = 0; i < trainer->tiles; i++)
        if (!isfinite(s->pi[i]))
            return FAIL(err, "the state's π is not finite");
    predictor_load(trainer->predictor, s->weights);
    return true;
}
