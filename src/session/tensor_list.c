/* The tensors that can be looked at, under the names that commands take. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "selection.h"

enum { ROW_TENSORS = 9, BATCH_TENSORS = 3 };

struct tensor_list {
    struct frame_details *details;
    struct listed_tensor *list;
    struct arena *arena;
    const struct prediction *shown;
};

const struct listed_tensor *details_tensor(const struct frame_details *details, const char *name)
{
    for (int i = 0; i < details->tensor_count; i++)
        if (strcmp(details->tensors[i].tensor.name, name) == 0)
            return &details->tensors[i];
    return NULL;
}

const void *details_values(const struct frame_details *details, const char *name)
{
    const struct listed_tensor *listed = details_tensor(details, name);
    return listed ? listed->tensor.values : NULL;
}

/* struct tensor can be written through, but nothing writes to a listed one. */
static void add(const struct tensor_list *out, const char *group, struct tensor tensor,
                const void *values, const float *gradient, const struct drawing *items)
{
    char name[LABEL_SIZE];
    snprintf(name, sizeof name, "%s%s", group, tensor.name);
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '-';
    tensor.name = arena_copy_text(out->arena, name);
    memcpy((void *)&tensor.values, (const void *)&values, sizeof values);
    if (tensor.name && tensor_count(&tensor) > 0)
        out->list[out->details->tensor_count++] =
            (struct listed_tensor){tensor, gradient, out->shown->table ? items : NULL};
}

static const void *state_values(const struct trainer_snapshot *snapshot, const char *name)
{
    for (int i = 0; i < snapshot->tensor_count; i++)
        if (strcmp(snapshot->tensors[i].name, name) == 0)
            return snapshot->tensors[i].values;
    return NULL;
}

/* Leaves out the unused ends of arrays, and what is only bookkeeping. */
static void add_state(const struct tensor_list *out, const struct trainer_snapshot *snapshot,
                      int sensors)
{
    for (int i = 0; i < snapshot->tensor_count; i++) {
        struct tensor tensor = snapshot->tensors[i];
        const void *values = tensor.values;
        const bool is_pi = strcmp(tensor.name, "pi") == 0;
        if (strcmp(tensor.name, "route.walk") == 0)
            tensor.shape[0] = snapshot->current.policy.route->length;
        if (strstr(tensor.name, "perturbed.") == tensor.name)
            tensor.shape[0] = MAX(snapshot->perturbed_count, 1);
        if (strcmp(tensor.name, "perturbed.routes") == 0) {
            uint8_t *seen = arena_take(out->arena, MAX_PERTURBED_ROUTES, (size_t)sensors);
            for (int k = 0; seen && k < snapshot->perturbed_count; k++)
                memcpy(seen + (size_t)k * sensors, snapshot->perturbed[k]->seen, (size_t)sensors);
            tensor.shape[1] = sensors;
            values = seen;
        }
        const bool by_sensor = tensor.rank > 0 && tensor.shape[tensor.rank - 1] == sensors &&
                               (strstr(tensor.name, "pi") || strstr(tensor.name, "seen") ||
                                strstr(tensor.name, "routes"));
        if (tensor.rank > 0 && strcmp(tensor.name, "best.route.walk") != 0)
            add(out, "", tensor, values, is_pi ? state_values(snapshot, "pi.gradient") : NULL,
                by_sensor ? out->shown->sensors : NULL);
    }
}

static void add_layers(const struct tensor_list *out, const struct trainer_snapshot *snapshot,
                       const struct tensor_place *places, int count)
{
    const float *gradient = state_values(snapshot, "gradient");
    for (int i = 0; i < count; i++) {
        struct tensor tensor = {.name = places[i].name, .type = TENSOR_F32, .rank = places[i].rank};
        memcpy(tensor.shape, places[i].shape, sizeof tensor.shape);
        add(out, "weights.", tensor, snapshot->current.policy.weights + places[i].offset,
            gradient ? gradient + places[i].offset : NULL, NULL);
    }
}

/* A value for each item: a grid, if they are drawn as one. */
static void add_items(const struct tensor_list *out, const char *name, const struct drawing *items,
                      enum tensor_type type, const void *values, const float *gradient)
{
    struct tensor tensor = {name, type, 1, {items->count}, NULL};
    if (items->kind == DRAWING_GRID)
        tensor = (struct tensor){name, type, 2, {items->grid.rows, items->grid.cols}, NULL};
    add(out, out->shown->table ? "row." : "map.", tensor, values, gradient, items);
}

static void add_row(const struct tensor_list *out, const struct prediction *shown)
{
    const struct row_result *row = &shown->row;
    const struct drawing *sensors = shown->sensors, *costs = &shown->problem->drawing;
    const int side = shown->table ? 0 : shown->shape->tile_size;
    if (shown->table)
        add(out, "row.",
            (struct tensor){
                "readings", TENSOR_F32, 2, {sensors->count, shown->table->counts.readings}, NULL},
            row->readings, NULL, NULL);
    else
        add(out, "map.",
            (struct tensor){"photos", TENSOR_U8, 4, {sensors->count, side, side, 3}, NULL},
            shown->photos, NULL, NULL);
    add_items(out, "seen", sensors, TENSOR_U8, row->seen, row->seen_gradient);
    add_items(out, "costs", costs, TENSOR_F32, row->true_costs, NULL);
    add_items(out, "predicted", costs, TENSOR_F32, row->costs, row->cost_gradient);
    add_items(out, "predicted.raw", costs, TENSOR_F32, row->raw_costs, NULL);
    add_items(out, "predicted.gradient", costs, TENSOR_F32, row->cost_gradient, NULL);
    add_items(out, "seen.gradient", sensors, TENSOR_F32, row->seen_gradient, NULL);
    add_items(out, shown->table ? "decision" : "path", costs, TENSOR_F32, row->decision, NULL);
    add_items(out, "best", costs, TENSOR_F32, row->best_decision, NULL);
}

/* Once the loss stage has run. */
static void add_batch(const struct tensor_list *out, const struct trainer_snapshot *snapshot)
{
    static const char *const names[BATCH_TENSORS] = {"loss", "regret", "share"};
    const struct batch_report *batch = snapshot->batch;
    const struct train_status *status = &snapshot->progress.status;
    if (!batch || (batch->step == status->step && status->stage <= STAGE_LOSS))
        return;
    for (int k = 0; k < BATCH_TENSORS; k++) {
        double *values = ARENA_ARRAY(out->arena, double, batch->size);
        for (int i = 0; values && i < batch->size; i++) {
            const struct batch_member *member = &batch->members[i];
            values[i] = k == 0 ? member->loss : k == 1 ? member->regret : member->share;
        }
        add(out, "batch.", (struct tensor){names[k], TENSOR_F64, 1, {batch->size}, NULL}, values,
            NULL, NULL);
    }
}

void list_tensors(struct frame_details *details, const struct prediction *prediction,
                  const struct trainer_snapshot *snapshot, const struct model *model,
                  struct arena *arena)
{
    int layers = 0, count = 0;
    const struct tensor_place *places = model ? model_weight_places(model, &layers) : NULL;
    const struct activation *passed =
        model ? model_activations(prediction->row.pass, &count) : NULL;
    const int most = snapshot->tensor_count + layers + ROW_TENSORS + BATCH_TENSORS + count;
    const struct tensor_list out = {details, ARENA_ARRAY(arena, struct listed_tensor, most), arena,
                                    prediction};
    details->tensors = out.list;
    if (!out.list)
        return;
    add_state(&out, snapshot, prediction->sensors->count);
    add_batch(&out, snapshot);
    if (!model)
        return;
    add_layers(&out, snapshot, places, layers);
    add_row(&out, prediction);
    for (int i = 0; i < count; i++)
        add(&out, "pass.",
            (struct tensor){
                passed[i].name, TENSOR_F32, 2, {passed[i].rows, passed[i].columns}, NULL},
            passed[i].values, passed[i].gradient, NULL);
}

/* Most tensors are floats, and some are large. */
static inline double value_at(const struct tensor *tensor, size_t index)
{
    return tensor->type == TENSOR_F32 ? ((const float *)tensor->values)[index]
                                      : tensor_value(tensor, index);
}

struct tensor_summary tensor_summarise(const struct listed_tensor *listed)
{
    const struct tensor *tensor = &listed->tensor;
    const size_t count = tensor_count(tensor);
    struct tensor_summary summary = {0};
    double low = INFINITY, high = -INFINITY, sum = 0, squares = 0, gradient_squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = value_at(tensor, i);
        if (listed->gradient)
            gradient_squares += (double)listed->gradient[i] * listed->gradient[i];
        if (!isfinite(value)) {
            summary.not_finite++;
            continue;
        }
        low = MIN(low, value);
        high = MAX(high, value);
        sum += value;
        squares += value * value;
    }
    const bool any = summary.not_finite < count;
    summary.low = any ? low : NAN;
    summary.high = any ? high : NAN;
    summary.mean = any ? sum / (double)(count - summary.not_finite) : NAN;
    summary.norm = sqrt(squares);
    summary.gradient_norm = listed->gradient ? sqrt(gradient_squares) : NAN;
    const double bins_per_unit = high - low > 1e-300 ? HISTOGRAM_BINS / (high - low) : 0;
    for (size_t i = 0; i < count; i++) {
        const double bin = (value_at(tensor, i) - low) * bins_per_unit;
        if (isfinite(bin))
            summary.histogram[MIN((int)bin, HISTOGRAM_BINS - 1)]++;
    }
    return summary;
}

char *tensor_shape_text(const struct tensor *tensor, char text[SHAPE_TEXT_SIZE])
{
    *text = '\0';
    for (int i = 0; i < tensor->rank; i++)
        text_append(text, SHAPE_TEXT_SIZE, "%s%d", i ? "×" : "", tensor->shape[i]);
    return text;
}
