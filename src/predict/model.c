#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

#include "denormals.h"
#include "network.h"

enum { MAX_WIDTH = 512, MAX_HIDDEN = 4096 };

/* Training holds several copies of the weights, and each thread a gradient. */
static const size_t MAX_WEIGHTS = 100000000;

#define DECLARE(constant, name, object) extern const struct model_operations object;
MODELS(DECLARE)
static const char *const model_names[] = {MODELS(ROW_NAME) NULL};
static const struct model_operations *const model_table[] = {MODELS(ROW_ADDRESS)};

const struct model_row *model_kind_of(enum model_kind kind)
{
    return &model_table[kind]->row;
}

#define SIZE_OPTION(member, low, high, text)                                                       \
    {                                                                                              \
#member, OPTION_INT, offsetof(struct model_settings, member), "N", text, low, high,        \
            .automatic = true                                                                      \
    }

const struct option_row model_options[] = {
    {"model", OPTION_CHOICE, offsetof(struct model_settings, kind), "KIND",
     "what predicts the costs", .choices = model_names},
    SIZE_OPTION(width, 1, MAX_WIDTH, "numbers per tile inside the model (32); mlp: per layer (64)"),
    SIZE_OPTION(blocks, 0, MAX_BLOCKS,
                "conv: residual convolutions (4); vit: transformer blocks (3); mlp: layers (2)"),
    SIZE_OPTION(heads, 1, MAX_WIDTH, "vit: attention heads, which must divide the width (4)"),
    SIZE_OPTION(hidden, 1, MAX_HIDDEN, "vit: width of each block's MLP (128)"),
    SIZE_OPTION(mixed, 1, MAX_WIDTH, "conv: numbers per photo (47); vit: tokens after mixing (32)"),
    {0},
};

void model_defaults(struct model_settings *settings, enum model_kind kind)
{
    *settings = (struct model_settings){(int)kind,   OPTION_AUTO, OPTION_AUTO,
                                        OPTION_AUTO, OPTION_AUTO, OPTION_AUTO};
}

/* A model has a default of 0 for a size that it does not use. */
static struct model_settings fill_sizes(struct model_settings settings, bool clear_unused)
{
    const struct model_settings *defaults = &model_table[settings.kind]->defaults;
    for (const struct option_row *row = model_options + 1; row->name; row++) {
        int *size = (int *)((char *)&settings + row->offset);
        const int usual = *(const int *)((const char *)defaults + row->offset);
        if (usual ? *size == OPTION_AUTO : clear_unused)
            *size = usual;
    }
    return settings;
}

void model_resolve(struct model_settings *settings)
{
    *settings = fill_sizes(*settings, false);
}

struct model *model_new(const struct model_settings *settings, const struct model_shape *shape,
                        struct error *err)
{
    OWNED(model_delete) struct model *model = checked(calloc(1, sizeof *model), err);
    if (!model)
        return NULL;
    model->shape = *shape;
    model->operations = model_table[settings->kind];
    if (!model->operations->row.links != !shape->widths) {
        (void)FAIL_USAGE(err, "--model %s is for %s, not for %s", model_names[settings->kind],
                         shape->widths ? "maps" : "tables", shape->widths ? "a table" : "maps");
        return NULL;
    }
    model->sizes = fill_sizes(*settings, true);
    model->zeros = ARENA_ARRAY(&model->arena, float,
                               MAX(2 * MAX_HIDDEN, MAX(shape->sensors + 1, shape->costs)));
    if (!model->operations->build(model, err))
        return NULL;
    if (model->weight_count > MAX_WEIGHTS)
        return FAIL_NULL(err,
                         "the model would have %zu weights, and the limit is %zu: lower --width, "
                         "--mixed or --blocks",
                         model->weight_count, MAX_WEIGHTS);
    return model->arena.failed ? checked(NULL, err) : TAKE(model);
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

size_t model_weight_count(const struct model *model)
{
    return model->weight_count;
}

size_t model_constant_count(const struct model *model)
{
    return model->constant_count;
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
    if (!model->shape.widths)
        memcpy(weights + model->output_bias, prior, (size_t)model->shape.costs * sizeof *prior);
}

void model_load(struct model *model, const float *weights)
{
    model->weights = weights;
    model->loads++;
    if (model->operations->load)
        model->operations->load(model);
}

struct model_pass *model_pass_new(const struct model *model, struct error *err)
{
    OWNED(model_pass_delete) struct model_pass *pass = checked(calloc(1, sizeof *pass), err);
    if (!pass)
        return NULL;
    pass->model = model;
    pass->sensor_order = ARENA_ARRAY(&pass->arena, int, model->shape.sensors);
    model->operations->build_pass(pass);
    const double gigabytes_each = sizeof(float) / 1e9;
    if (pass->float_count > MAX_PASS_FLOATS)
        return FAIL_NULL(err,
                         "the model would need %.1f GB for one row, and the limit is %.0f: lower "
                         "--width, --hidden or --blocks",
                         gigabytes_each * (double)pass->float_count,
                         gigabytes_each * (double)MAX_PASS_FLOATS);
    return pass->arena.failed ? checked(NULL, err) : TAKE(pass);
}

void model_pass_delete(struct model_pass *pass)
{
    if (pass)
        arena_done(&pass->arena);
    free(pass);
}

static void list_sensors(struct model_pass *pass, const uint8_t *seen)
{
    const int sensors = pass->model->shape.sensors;
    int *order = pass->sensor_order;
    int count = 0;
    for (int i = 0; i < sensors; i++)
        order[seen[i] ? count++ : sensors - 1 - (i - count)] = i;
    pass->mask = seen;
    pass->seen = (struct links){count, order, order};
    pass->unseen = (struct links){sensors - count, order + count, order + count};
}

void model_forward(struct model_pass *pass, const float *inputs, const uint8_t *seen, bool training,
                   float *outputs)
{
    const unsigned mode = denormals_flush();
    list_sensors(pass, seen);
    pass->model->operations->forward(pass, inputs, training, outputs);
    denormals_restore(mode);
}

void model_forward_fractional(struct model_pass *pass, const float *inputs, const uint8_t *seen,
                              const float *fractions, float *outputs)
{
    pass->fractions = fractions;
    model_forward(pass, inputs, seen, true, outputs);
    pass->fractions = NULL;
}

float blend_token(const struct model_pass *pass, int sensor, int width, const float *mask_token,
                  float *token)
{
    const float s = pass->fractions ? pass->fractions[sensor] : 1;
    for (int i = 0; s != 1 && i < width; i++)
        token[i] = s * token[i] + (1 - s) * mask_token[i];
    return s;
}

void model_backward(struct model_pass *pass, const float *inputs, const uint8_t *seen,
                    const float *output_gradient, float *weight_gradient, float *seen_gradient)
{
    const unsigned mode = denormals_flush();
    list_sensors(pass, seen);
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
        head >= model->sizes.heads || tile < -1 || tile >= model->shape.sensors)
        return false;
    model->operations->attention(pass, block, head, tile, shares);
    return true;
}

struct token_lengths measure_token(int width, const float *token, const float *mask_token,
                                   const float *gradient)
{
    struct token_lengths lengths = {0};
    for (int i = 0; i < width; i++) {
        lengths.slope = hypotf(lengths.slope, token[i] - mask_token[i]);
        lengths.gradient = hypotf(lengths.gradient, gradient[i]);
        lengths.product += (token[i] - mask_token[i]) * gradient[i];
    }
    return lengths;
}

struct token_lengths model_token_lengths(const struct model_pass *pass, int sensor)
{
    const struct model_operations *operations = pass->model->operations;
    return operations->token_lengths ? operations->token_lengths(pass, sensor)
                                     : (struct token_lengths){NAN, NAN, NAN};
}
