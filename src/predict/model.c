#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"

#include "denormals.h"
#include "network.h"

enum { MAX_WIDTH = 512, MAX_HIDDEN = 4096 };

/* Training holds several copies of the weights, and each thread a gradient. */
static const size_t MAX_WEIGHTS = 100000000;

/* Each thread has a pass. */
static const size_t MAX_PASS_FLOATS = 500000000;

static const char *const model_names[] = {"conv", "vit", NULL};
static const struct model_operations *const model_table[] = {
    [MODEL_CONV] = &conv_operations,
    [MODEL_VIT] = &vit_operations,
};

#define SIZE_OPTION(member, low, high, text)                                                       \
    {                                                                                              \
        .name = #member, .type = OPTION_INT, .offset = offsetof(struct model_settings, member),    \
        .value_name = "N", .help = (text), .min = (low), .max = (high), .automatic = true          \
    }

const struct option_row model_options[] = {
    {.name = "model",
     .type = OPTION_CHOICE,
     .offset = offsetof(struct model_settings, kind),
     .value_name = "KIND",
     .help = "the small convolutional network, or the paper's vision transformer",
     .choices = model_names},
    SIZE_OPTION(width, 1, MAX_WIDTH, "numbers per tile inside the model (32)"),
    SIZE_OPTION(blocks, 0, MAX_BLOCKS,
                "conv: residual convolutions (4); vit: transformer blocks (3)"),
    SIZE_OPTION(heads, 1, MAX_WIDTH, "vit: attention heads, which must divide the width (4)"),
    SIZE_OPTION(hidden, 1, MAX_HIDDEN, "vit: width of each block's MLP (128)"),
    SIZE_OPTION(mixed, 1, MAX_WIDTH, "conv: numbers per photo (47); vit: tokens after mixing (32)"),
    {0},
};

void model_defaults(struct model_settings *settings, enum model_kind kind)
{
    *settings = (struct model_settings){.kind = (int)kind,
                                        .width = OPTION_AUTO,
                                        .blocks = OPTION_AUTO,
                                        .heads = OPTION_AUTO,
                                        .hidden = OPTION_AUTO,
                                        .mixed = OPTION_AUTO};
}

/* Building */

struct name name_format(const char *format, ...)
{
    struct name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

size_t model_add_weights(struct model *model, struct name name, struct shape shape,
                         struct weight_start start)
{
    model->starts[model->place_count] = start;
    struct tensor_place *place = &model->places[model->place_count++];
    memcpy(place->name, name.text, sizeof place->name);
    place->offset = model->weight_count;
    size_t count = 1;
    for (; place->rank < TENSOR_MAX_RANK && shape.sizes[place->rank]; place->rank++) {
        place->shape[place->rank] = shape.sizes[place->rank];
        count *= (size_t)shape.sizes[place->rank];
    }
    model->weight_count += count;
    return place->offset;
}

/* A model has a default of 0 for a size that it does not use. */
static int chosen(int size, int fallback)
{
    return size == OPTION_AUTO || fallback == 0 ? fallback : size;
}

static bool build(struct model *model, const struct model_settings *settings, struct grid grid,
                  int tile_inputs, struct error *err)
{
    model->grid = grid;
    model->tiles = grid_size(grid);
    model->tile_inputs = tile_inputs;
    model->operations = model_table[settings->kind];
    const struct model_settings *defaults = &model->operations->defaults;
    model->sizes = (struct model_settings){.kind = settings->kind,
                                           .width = chosen(settings->width, defaults->width),
                                           .blocks = chosen(settings->blocks, defaults->blocks),
                                           .heads = chosen(settings->heads, defaults->heads),
                                           .hidden = chosen(settings->hidden, defaults->hidden),
                                           .mixed = chosen(settings->mixed, defaults->mixed)};
    model->zeros = ARENA_ARRAY(&model->arena, float, MAX(MAX_HIDDEN, model->tiles + 1));
    if (!model->operations->build(model, err))
        return false;
    if (model->weight_count > MAX_WEIGHTS)
        return FAIL(err,
                    "the model would have %zu weights, and the limit is %zu: lower --width, "
                    "--mixed or --blocks",
                    model->weight_count, MAX_WEIGHTS);
    return !model->arena.failed || FAIL_MEMORY(err);
}

struct model *model_new(const struct model_settings *settings, struct grid grid, int tile_inputs,
                        struct error *err)
{
    struct model *model = calloc(1, sizeof *model);
    if (model ? build(model, settings, grid, tile_inputs, err) : FAIL_MEMORY(err))
        return model;
    model_delete(model);
    return NULL;
}

void model_delete(struct model *model)
{
    if (model)
        arena_done(&model->arena);
    free(model);
}

const struct model_settings *model_sizes(const struct model *model)
{
    return &model->sizes;
}

/* Weights */

size_t model_weight_count(const struct model *model)
{
    return model->weight_count;
}

const struct tensor_place *model_weight_places(const struct model *model, int *count)
{
    *count = model->place_count;
    return model->places;
}

void model_initialise(const struct model *model, struct rng rng, const float *prior, float *weights)
{
    for (int p = 0; p < model->place_count; p++) {
        const struct weight_start start = model->starts[p];
        const size_t end =
            p + 1 < model->place_count ? model->places[p + 1].offset : model->weight_count;
        struct rng own = rng_fork(rng, (uint64_t)p);
        for (size_t i = model->places[p].offset; i < end; i++) {
            const double normal = start.deviation > 0 ? start.deviation * rng_normal(&own) : 0;
            weights[i] =
                (float)(start.centre + rng_between(&own, -start.spread, start.spread) + normal);
        }
    }
    memcpy(weights + model->output_bias, prior, (size_t)model->tiles * sizeof *prior);
}

void model_load(struct model *model, const float *weights)
{
    model->weights = weights;
    model->loads++;
    if (model->operations->load)
        model->operations->load(model);
}

/* Passes */

float *pass_floats(struct model_pass *pass, int rows, int columns)
{
    const size_t count = (size_t)rows * columns;
    pass->float_count += count;
    return pass->float_count <= MAX_PASS_FLOATS ? arena_take(&pass->arena, count, sizeof(float))
                                                : NULL;
}

float *pass_add_values(struct model_pass *pass, struct name name, int rows, int columns)
{
    float *values = pass_floats(pass, rows, columns);
    struct activation *activation = &pass->activations[pass->activation_count++];
    *activation = (struct activation){.rows = rows, .columns = columns, .values = values};
    memcpy(activation->name, name.text, sizeof activation->name);
    return values;
}

struct signal pass_add_signal(struct model_pass *pass, struct name name, int rows, int columns)
{
    const struct signal signal = {pass_add_values(pass, name, rows, columns),
                                  pass_floats(pass, rows, columns)};
    pass->activations[pass->activation_count - 1].gradient = signal.gradient;
    return signal;
}

static bool build_pass(struct model_pass *pass, const struct model *model, struct error *err)
{
    pass->model = model;
    pass->tile_order = ARENA_ARRAY(&pass->arena, int, model->tiles);
    model->operations->build_pass(pass);
    const double gigabytes_each = sizeof(float) / 1e9;
    if (pass->float_count > MAX_PASS_FLOATS)
        return FAIL(err,
                    "the model would need %.1f GB for one map, and the limit is %.0f: lower "
                    "--width, --hidden or --blocks",
                    gigabytes_each * (double)pass->float_count,
                    gigabytes_each * (double)MAX_PASS_FLOATS);
    return !pass->arena.failed || FAIL_MEMORY(err);
}

struct model_pass *model_pass_new(const struct model *model, struct error *err)
{
    struct model_pass *pass = calloc(1, sizeof *pass);
    if (pass ? build_pass(pass, model, err) : FAIL_MEMORY(err))
        return pass;
    model_pass_delete(pass);
    return NULL;
}

void model_pass_delete(struct model_pass *pass)
{
    if (pass)
        arena_done(&pass->arena);
    free(pass);
}

static void list_tiles(struct model_pass *pass, const uint8_t *seen)
{
    const int tiles = pass->model->tiles;
    int *order = pass->tile_order;
    int count = 0;
    for (int tile = 0; tile < tiles; tile++)
        order[seen[tile] ? count++ : tiles - 1 - (tile - count)] = tile;
    pass->seen = (struct links){count, order, order};
    pass->unseen = (struct links){tiles - count, order + count, order + count};
}

void model_forward(struct model_pass *pass, const float *inputs, const uint8_t *seen, bool training,
                   float *outputs)
{
    const unsigned mode = denormals_flush();
    list_tiles(pass, seen);
    pass->model->operations->forward(pass, inputs, training, outputs);
    denormals_restore(mode);
}

void model_backward(struct model_pass *pass, const float *inputs, const uint8_t *seen,
                    const float *output_gradient, float *weight_gradient, float *seen_gradient)
{
    const unsigned mode = denormals_flush();
    list_tiles(pass, seen);
    pass->model->operations->backward(pass, inputs, output_gradient, weight_gradient,
                                      seen_gradient);
    denormals_restore(mode);
}

const struct activation *model_activations(const struct model_pass *pass, int *count)
{
    *count = pass->activation_count;
    return pass->activations;
}

bool model_attention(const struct model_pass *pass, int block, int head, int tile, float *shares)
{
    const struct model *model = pass->model;
    if (!model->operations->attention || block < 0 || block >= model->sizes.blocks || head < 0 ||
        head >= model->sizes.heads || tile < -1 || tile >= model->tiles)
        return false;
    model->operations->attention(pass, block, head, tile, shares);
    return true;
}
