#include "state.h"

#include <math.h>
#include <string.h>

#include "../tables/table_fit.h"
#include "opo/base/macros.h"

enum { ALIGNMENT = 64 };

#define STATUS(field) offsetof(struct train_status, field)

static const struct {
    const char *name;
    enum tensor_type type;
    size_t offset;
} status_numbers[] = {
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

static struct tensor scalar(const char *name, enum tensor_type type)
{
    return (struct tensor){.name = name, .type = type};
}

static struct tensor vector(const char *name, enum tensor_type type, size_t count)
{
    return (struct tensor){name, type, 1, {(int)count}, NULL};
}

/* A value for each sensor, in `count` copies unless that is 0. A map's sensors have two axes. */
static struct tensor by_sensor(const char *name, enum tensor_type type, int count,
                               const struct train_context *context)
{
    struct tensor tensor = scalar(name, type);
    if (count > 0)
        tensor.shape[tensor.rank++] = count;
    if (dataset_shape(context->data))
        tensor.shape[tensor.rank++] = context->grid.rows;
    tensor.shape[tensor.rank++] = context->grid.cols;
    return tensor;
}

static struct route *add_route(struct state *state, const struct train_context *context,
                               const char *length, const char *walk, const char *seen)
{
    struct route *route = reserve(state, route_size(context->sensors));
    name_part(state, by_sensor(seen, TENSOR_U8, 0, context), route, offsetof(struct route, seen));
    name_part(state, vector(walk, TENSOR_I32, ROUTE_MAX_RANGE + 1), route,
              offsetof(struct route, walk));
    name_part(state, scalar(length, TENSOR_I32), route, offsetof(struct route, length));
    return route;
}

static void add_pi(struct state *s, const struct train_context *context)
{
    struct pi_state *pi = &s->pi;
    pi->values = add_tensor(s, by_sensor("pi", TENSOR_F64, 0, context));
    pi->gradient = add_tensor(s, by_sensor("pi.gradient", TENSOR_F32, 0, context));
    pi->mean = add_tensor(s, by_sensor("pi.adam.mean", TENSOR_F32, 0, context));
    pi->square = add_tensor(s, by_sensor("pi.adam.square", TENSOR_F32, 0, context));
    pi->route = add_route(s, context, "route.length", "route.walk", "route.seen");
    pi->seen_gradient = add_tensor(s, by_sensor("seen.gradient", TENSOR_F32, 0, context));
    pi->perturbed =
        add_tensor(s, by_sensor("perturbed.pi", TENSOR_F64, MAX_PERTURBED_ROUTES, context));
    pi->scores = add_tensor(s, vector("perturbed.scores", TENSOR_F64, MAX_PERTURBED_ROUTES));
    const size_t stride = (route_size(context->sensors) + 3) / 4 * 4;
    char *routes = add_tensor(
        s, (struct tensor){
               "perturbed.routes", TENSOR_U8, 2, {MAX_PERTURBED_ROUTES, (int)stride}, NULL});
    for (int i = 0; routes && i < MAX_PERTURBED_ROUTES; i++)
        pi->perturbed_routes[i] = (void *)(routes + i * stride);
}

void state_lay_out(struct state *s, const struct train_context *context,
                   const struct predictor *predictor)
{
    const struct settings *settings = &context->settings;
    const size_t model = model_weight_count(predictor_model(predictor));
    const size_t policy = predictor_weight_count(predictor);
    *s = (struct state){.block = s->block, .policy_bytes = policy * sizeof(float)};
    add_pi(s, context);
    s->batch.rows = add_tensor(s, vector("batch.maps", TENSOR_I32, (size_t)settings->batch));
    s->batch.seen = add_tensor(s, by_sensor("batch.seen", TENSOR_U8, settings->batch, context));
    s->weights.values = add_tensor(s, vector("weights", TENSOR_F32, policy));
    s->weights.gradient = add_tensor(s, vector("gradient", TENSOR_F32, model));
    s->weights.mean = add_tensor(s, vector("adam.mean", TENSOR_F32, model));
    s->weights.square = add_tensor(s, vector("adam.square", TENSOR_F32, model));
    s->best_weights = add_tensor(s, vector("best.weights", TENSOR_F32, policy));
    s->best_pi = add_tensor(s, by_sensor("best.pi", TENSOR_F64, 0, context));
    s->best_route =
        add_route(s, context, "best.route.length", "best.route.walk", "best.route.seen");
    if (context->table)
        s->best_objectives =
            add_tensor(s, vector("best.objectives", TENSOR_F64,
                                 (size_t)context->table->samples[SPLIT_VAL].count));
    if (settings->pi_share < 1) {
        s->first_weights.values = add_tensor(s, vector("first.weights", TENSOR_F32, policy));
        s->first_weights.mean = add_tensor(s, vector("first.adam.mean", TENSOR_F32, model));
        s->first_weights.square = add_tensor(s, vector("first.adam.square", TENSOR_F32, model));
        s->first_weights.updates = add_tensor(s, scalar("first.weight_updates", TENSOR_I64));
        s->first_pi = add_tensor(s, by_sensor("first.pi", TENSOR_F64, 0, context));
        s->first_route =
            add_route(s, context, "first.route.length", "first.route.walk", "first.route.seen");
    }
    if (settings->patience > 0)
        s->stopping.weights = add_tensor(s, vector("stopping.weights", TENSOR_F32, policy));
    if (settings->search_trials > 0)
        s->search_scores =
            add_tensor(s, vector("search.scores", TENSOR_F64, (size_t)settings->search_trials));
    s->status = reserve(s, sizeof *s->status);
    for (int i = 0; i < COUNT_OF(status_numbers); i++)
        name_part(s, scalar(status_numbers[i].name, status_numbers[i].type), s->status,
                  status_numbers[i].offset);
    if (settings->pi_share < 1)
        name_part(s, scalar("status.undone_steps", TENSOR_I64), s->status, STATUS(undone_steps));
    s->weights.updates = add_tensor(s, scalar("status.weight_updates", TENSOR_I64));
    s->pi.updates = add_tensor(s, scalar("status.pi_updates", TENSOR_I64));
    s->pi.perturbed_count = add_tensor(s, scalar("status.perturbed_count", TENSOR_I64));
    s->stopping.step = add_tensor(s, scalar("status.stopping_step", TENSOR_I64));
    s->stopping.score = add_tensor(s, scalar("status.stopping_score", TENSOR_F64));
}

void weights_copy(const struct weight_state *to, const struct weight_state *from,
                  const struct predictor *predictor)
{
    const size_t moments = model_weight_count(predictor_model(predictor)) * sizeof(float);
    memcpy(to->values, from->values, predictor_weight_count(predictor) * sizeof(float));
    memcpy(to->mean, from->mean, moments);
    memcpy(to->square, from->square, moments);
    *to->updates = *from->updates;
}

static bool within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

static bool route_fits(const struct route *route, int sensors)
{
    bool fits = within(route->length, 0, ROUTE_MAX_RANGE + 1);
    for (int i = 0; fits && i < route->length; i++)
        fits = within(route->walk[i], 0, sensors - 1);
    for (int i = 0; fits && i < sensors; i++)
        fits = route->seen[i] <= 1;
    return fits;
}

static bool position_fits(const struct train_context *context)
{
    const struct train_status *status = context->status;
    const int64_t far = INT64_C(1) << 52;
    return within(status->phase, 0, PHASE_DONE) && within(status->stage, 0, STAGE_COUNT - 1) &&
           within(status->step, 0, far) && within(status->phase_start, 0, status->step) &&
           within(status->maps_done, 0, far) &&
           within(status->undone_steps, 0, status->maps_done / context->settings.batch) &&
           (status->phase == PHASE_DONE ||
            status->step - status->phase_start < context->phase_steps[status->phase]);
}

bool state_check(const struct state *s, const struct train_context *context, struct error *err)
{
    if (!position_fits(context))
        return FAIL(err, "the state's step, phase or stage is impossible");
    bool fits = route_fits(s->pi.route, context->sensors) &&
                route_fits(s->best_route, context->sensors) &&
                (!s->first_route || route_fits(s->first_route, context->sensors)) &&
                within(*s->pi.perturbed_count, 0, MAX_PERTURBED_ROUTES);
    for (int i = 0; i < MAX_PERTURBED_ROUTES; i++)
        fits = fits && route_fits(s->pi.perturbed_routes[i], context->sensors);
    if (!fits)
        return FAIL(err, "a route of the state does not fit the sensors");
    for (int i = 0; i < context->settings.batch; i++)
        if (!within(s->batch.rows[i], 0, dataset_count(context->data, SPLIT_TRAIN) - 1))
            return FAIL(err, "the state's batch names a row that the data set lacks");
    for (int i = 0; i < context->sensors; i++)
        if (!isfinite(s->pi.values[i]))
            return FAIL(err, "the state's π is not finite");
    return true;
}
