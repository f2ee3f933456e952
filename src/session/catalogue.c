/* The tensors that can be looked at, under the names that commands take. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "scene.h"

enum { MAP_TENSORS = 8 };

struct catalogue {
    struct insight *insight;
    struct listed_tensor *list;
    struct arena *arena;
};

const struct listed_tensor *insight_find(const struct insight *insight, const char *name)
{
    for (int i = 0; i < insight->tensor_count; i++)
        if (strcmp(insight->tensors[i].tensor.name, name) == 0)
            return &insight->tensors[i];
    return NULL;
}

const void *insight_values(const struct insight *insight, const char *name)
{
    const struct listed_tensor *listed = insight_find(insight, name);
    return listed ? listed->tensor.values : NULL;
}

/* struct tensor can be written through, but nothing writes to a listed one. */
static void add(const struct catalogue *catalogue, const char *group, struct tensor tensor,
                const void *values, const float *gradient)
{
    char name[LABEL_SIZE];
    snprintf(name, sizeof name, "%s%s", group, tensor.name);
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '-';
    tensor.name = arena_copy_text(catalogue->arena, name);
    memcpy((void *)&tensor.values, (const void *)&values, sizeof values);
    if (tensor.name && tensor_count(&tensor) > 0)
        catalogue->list[catalogue->insight->tensor_count++] =
            (struct listed_tensor){tensor, gradient};
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const void *state_values(const struct bulletin *bulletin, const char *name)
{
    for (int i = 0; i < bulletin->tensor_count; i++)
        if (strcmp(bulletin->tensors[i].name, name) == 0)
            return bulletin->tensors[i].values;
    return NULL;
}

/* Leaves out the unused ends of arrays, and what is only bookkeeping. */
static void add_state(const struct catalogue *catalogue, const struct bulletin *bulletin, int tiles)
{
    for (int i = 0; i < bulletin->tensor_count; i++) {
        struct tensor tensor = bulletin->tensors[i];
        const void *values = tensor.values;
        const bool is_pi = strcmp(tensor.name, "pi") == 0;
        if (strcmp(tensor.name, "route.walk") == 0)
            tensor.shape[0] = bulletin->portrait.policy.route->length;
        if (starts_with(tensor.name, "perturbed."))
            tensor.shape[0] = MAX(bulletin->perturbed_count, 1);
        if (strcmp(tensor.name, "perturbed.routes") == 0) {
            uint8_t *seen = arena_take(catalogue->arena, MAX_PERTURBED_ROUTES, (size_t)tiles);
            for (int k = 0; seen && k < bulletin->perturbed_count; k++)
                memcpy(seen + (size_t)k * tiles, bulletin->perturbed[k]->seen, (size_t)tiles);
            tensor.shape[1] = tiles;
            values = seen;
        }
        if (tensor.rank > 0 && strcmp(tensor.name, "best.route.walk") != 0)
            add(catalogue, "", tensor, values,
                is_pi ? state_values(bulletin, "pi.gradient") : NULL);
    }
}

static void add_layers(const struct catalogue *catalogue, const struct bulletin *bulletin,
                       const struct tensor_place *places, int count)
{
    const float *gradient = state_values(bulletin, "gradient");
    for (int i = 0; i < count; i++) {
        struct tensor tensor = {.name = places[i].name, .type = TENSOR_F32, .rank = places[i].rank};
        memcpy(tensor.shape, places[i].shape, sizeof tensor.shape);
        add(catalogue, "weights.", tensor, bulletin->portrait.policy.weights + places[i].offset,
            gradient ? gradient + places[i].offset : NULL);
    }
}

static void add_map(const struct catalogue *catalogue, const struct frame *frame)
{
    const struct probe *probe = catalogue->insight->probe;
    const struct grid grid = frame->shape->grid;
    const int side = frame->shape->tile_size;
    const struct {
        const char *name;
        enum tensor_type type;
        const void *values;
        const float *gradient;
    } grids[MAP_TENSORS - 1] = {
        {"seen", TENSOR_U8, frame->outcome.seen, probe->seen_gradient},
        {"costs", TENSOR_F32, frame->map.costs, NULL},
        {"predicted", TENSOR_F32, probe->costs, probe->cost_gradient},
        {"predicted.gradient", TENSOR_F32, probe->cost_gradient, NULL},
        {"seen.gradient", TENSOR_F32, probe->seen_gradient, NULL},
        {"path", TENSOR_U8, frame->outcome.on_path, NULL},
        {"best", TENSOR_U8, frame->map.on_best_path, NULL},
    };
    add(catalogue, "map.",
        (struct tensor){"photos", TENSOR_U8, 4, {grid_size(grid), side, side, 3}, NULL},
        frame->map.photos, NULL);
    for (int i = 0; i < COUNT_OF(grids); i++)
        add(catalogue, "map.",
            (struct tensor){grids[i].name, grids[i].type, 2, {grid.rows, grid.cols}, NULL},
            grids[i].values, grids[i].gradient);
}

void catalogue_tensors(struct insight *insight, const struct frame *frame,
                       const struct bulletin *bulletin, const struct model *model,
                       struct arena *arena)
{
    int layers = 0, count = 0;
    const struct tensor_place *places = model ? model_weight_places(model, &layers) : NULL;
    const struct activation *passed =
        model ? model_activations(insight->probe->pass, &count) : NULL;
    const int most = bulletin->tensor_count + layers + MAP_TENSORS + count;
    const struct catalogue catalogue = {insight, ARENA_ARRAY(arena, struct listed_tensor, most),
                                        arena};
    insight->tensors = catalogue.list;
    if (!catalogue.list)
        return;
    add_state(&catalogue, bulletin, grid_size(frame->shape->grid));
    if (!model)
        return;
    add_layers(&catalogue, bulletin, places, layers);
    add_map(&catalogue, frame);
    for (int i = 0; i < count; i++)
        add(&catalogue, "pass.",
            (struct tensor){
                passed[i].name, TENSOR_F32, 2, {passed[i].rows, passed[i].columns}, NULL},
            passed[i].values, passed[i].gradient);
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
