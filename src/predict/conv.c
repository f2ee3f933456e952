/* A residual network (He et al. 2016) of dilated convolutions (Yu and Koltun 2016) over the tiles:
 *
 *   token    = seen · (relu(photo · W + b), 1) + (1 - seen) · (mask token, 0)
 *   stream 0 = relu(convolution(token) + position)
 *   stream i = stream i-1 + relu(dilated convolution(stream i-1))
 *   output   = last stream · w + the tile's own bias */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

#include "convolution.h"
#include "layers.h"

static const int DILATIONS[] = {2, 4, 1};

struct conv {
    struct linear tokenise;
    size_t mask_token;
    struct convolution convolutions[1 + MAX_BLOCKS]; /* one before the blocks, and one in each */
    size_t position;
    size_t output;
};

/* A row for each tile. */
struct conv_values {
    uint64_t loads;         /* the model's, when this pass last took its weights */
    struct signal features; /* of photos; the rows of unseen tiles mean nothing */
    struct signal tokens;
    struct convolution_values convolutions[1 + MAX_BLOCKS];
    struct signal streams[1 + MAX_BLOCKS];
    float *branches[1 + MAX_BLOCKS]; /* each block's convolution, before its ReLU */
    float *inner_gradient;           /* with respect to a convolution's output */
};

static bool conv_build(struct model *model, struct error *err)
{
    const int width = model->sizes.width, mixed = model->sizes.mixed;
    struct conv *conv = model->layers = ARENA_ARRAY(&model->arena, struct conv, 1);
    if (!conv)
        return FAIL_MEMORY(err);
    const struct weight_start zero = {0};
    linear_init(&conv->tokenise, model, name_format("tokenise"), model->shape.readings, mixed);
    conv->mask_token =
        model_add_weights(model, name_format("mask_token"), (struct shape){{mixed}}, zero);
    convolution_init(&conv->convolutions[0], model, name_format("spread"), mixed + 1, width, 1);
    conv->position = model_add_weights(model, name_format("position"),
                                       (struct shape){{model->shape.sensors, width}}, zero);
    for (int b = 1; b <= model->sizes.blocks; b++)
        convolution_init(&conv->convolutions[b], model, name_format("block%d", b), width, width,
                         DILATIONS[(b - 1) % COUNT_OF(DILATIONS)]);
    conv->output =
        model_add_weights(model, name_format("head.weight"), (struct shape){{width}}, zero);
    model->output_bias = model_add_weights(model, name_format("head.bias"),
                                           (struct shape){{model->shape.sensors}}, zero);
    return true;
}

static void conv_build_pass(struct model_pass *pass)
{
    const struct model *model = pass->model;
    const struct conv *conv = model->layers;
    const int tiles = model->shape.sensors, width = model->sizes.width, mixed = model->sizes.mixed;
    struct conv_values *v = pass->values = ARENA_ARRAY(&pass->arena, struct conv_values, 1);
    if (!v)
        return;
    v->features.values = pass_floats(pass, tiles, mixed);
    v->features.gradient = pass_floats(pass, tiles, mixed);
    v->inner_gradient = pass_floats(pass, tiles, width);
    convolution_values_init(v->convolutions, pass, conv->convolutions, 1 + model->sizes.blocks);
    v->tokens = pass_add_signal(pass, name_format("tokens"), tiles, mixed + 1);
    v->streams[0] = pass_add_signal(pass, name_format("spread"), tiles, width);
    for (int b = 1; b <= model->sizes.blocks; b++) {
        v->branches[b] = pass_add_values(pass, name_format("block%d.branch", b), tiles, width);
        v->streams[b] = pass_add_signal(pass, name_format("block%d", b), tiles, width);
    }
}

static void load_new_weights(const struct model_pass *pass)
{
    const struct conv *conv = pass->model->layers;
    struct conv_values *v = pass->values;
    if (v->loads == pass->model->loads)
        return;
    v->loads = pass->model->loads;
    for (int b = 0; b <= pass->model->sizes.blocks; b++)
        convolution_load(&conv->convolutions[b], &v->convolutions[b]);
}

static void tokens_forward(const struct model_pass *pass, const float *inputs)
{
    const struct model *model = pass->model;
    const struct conv *conv = model->layers;
    const struct conv_values *v = pass->values;
    const size_t mixed = (size_t)model->sizes.mixed;
    linear_forward(&conv->tokenise, pass->seen, inputs, v->features.values);
    for (int i = 0; i < model->shape.sensors; i++) {
        const int tile = pass->sensor_order[i];
        const bool seen = i < pass->seen.count;
        float *token = v->tokens.values + tile * (mixed + 1);
        if (seen)
            relu_forward(mixed, v->features.values + tile * mixed, token);
        else
            memcpy(token, model->weights + conv->mask_token, mixed * sizeof *token);
        token[mixed] =
            seen ? blend_token(pass, tile, (int)mixed, model->weights + conv->mask_token, token)
                 : 0;
    }
}

static void tokens_backward(const struct model_pass *pass, const float *inputs, float *gradient)
{
    const struct conv *conv = pass->model->layers;
    const struct conv_values *v = pass->values;
    const size_t mixed = (size_t)pass->model->sizes.mixed;
    for (int i = 0; i < pass->model->shape.sensors; i++) {
        const int tile = pass->sensor_order[i];
        const float *token_gradient = v->tokens.gradient + tile * (mixed + 1);
        if (i < pass->seen.count)
            relu_backward(mixed, v->features.values + tile * mixed, token_gradient,
                          v->features.gradient + tile * mixed);
        else
            add_values(mixed, token_gradient, gradient + conv->mask_token);
    }
    linear_backward(&conv->tokenise, pass->seen, inputs, v->features.gradient, gradient, NULL);
}

/* A token is a straight line in `seen`, with slope (features - mask token, 1). */
static void seen_backward(const struct model_pass *pass, const float *inputs, float *seen_gradient)
{
    const struct model *model = pass->model;
    const struct conv *conv = model->layers;
    const struct conv_values *v = pass->values;
    const int mixed = model->sizes.mixed;
    linear_forward(&conv->tokenise, pass->unseen, inputs, v->features.values);
    relu_forward((size_t)model->shape.sensors * mixed, v->features.values, v->features.values);
    for (int tile = 0; tile < model->shape.sensors; tile++) {
        const float *token_gradient = v->tokens.gradient + tile * (mixed + 1);
        seen_gradient[tile] += dot(mixed, token_gradient, v->features.values + tile * mixed) -
                               dot(mixed, token_gradient, model->weights + conv->mask_token) +
                               token_gradient[mixed];
    }
}

static struct token_lengths conv_token_lengths(const struct model_pass *pass, int tile)
{
    const struct model *model = pass->model;
    const struct conv *conv = model->layers;
    const struct conv_values *v = pass->values;
    const int mixed = model->sizes.mixed;
    const float *gradient = v->tokens.gradient + tile * (mixed + 1);
    const struct token_lengths lengths = measure_token(mixed, v->features.values + tile * mixed,
                                                       model->weights + conv->mask_token, gradient);
    return (struct token_lengths){hypotf(lengths.slope, 1),
                                  hypotf(lengths.gradient, gradient[mixed]),
                                  lengths.product + gradient[mixed]};
}

static void conv_forward(struct model_pass *pass, const float *inputs, bool training,
                         float *outputs)
{
    (void)training;
    const struct model *model = pass->model;
    const struct conv *conv = model->layers;
    const struct conv_values *v = pass->values;
    const int width = model->sizes.width;
    const size_t size = (size_t)model->shape.sensors * width;

    load_new_weights(pass);
    tokens_forward(pass, inputs);
    float *stream = v->streams[0].values;
    convolution_forward(&conv->convolutions[0], &v->convolutions[0], v->tokens.values, stream);
    add_values(size, model->weights + conv->position, stream);
    relu_forward(size, stream, stream);
    for (int b = 1; b <= model->sizes.blocks; b++) {
        float *next = v->streams[b].values;
        convolution_forward(&conv->convolutions[b], &v->convolutions[b], stream, v->branches[b]);
        relu_forward(size, v->branches[b], next);
        add_values(size, stream, next);
        stream = next;
    }
    kernels()->dot_rows(all_rows(model->shape.sensors), stream, width,
                        model->weights + conv->output, outputs);
    add_values((size_t)model->shape.sensors, model->weights + model->output_bias, outputs);
}

static void conv_backward(struct model_pass *pass, const float *inputs,
                          const float *output_gradient, float *gradient, float *seen_gradient)
{
    const struct model *model = pass->model;
    const struct conv *conv = model->layers;
    const struct conv_values *v = pass->values;
    const int width = model->sizes.width;
    const size_t size = (size_t)model->shape.sensors * width;
    const struct links tiles = all_rows(model->shape.sensors);

    const struct signal *last = &v->streams[model->sizes.blocks];
    add_values((size_t)model->shape.sensors, output_gradient, gradient + model->output_bias);
    kernels()->outer(tiles, output_gradient, 1, last->values, width, NULL, gradient + conv->output);
    kernels()->multiply(tiles, output_gradient, 1, model->weights + conv->output, width,
                        model->zeros, last->gradient);
    for (int b = model->sizes.blocks; b >= 1; b--) {
        const struct signal *before = &v->streams[b - 1], *after = &v->streams[b];
        relu_backward(size, v->branches[b], after->gradient, v->inner_gradient);
        memcpy(before->gradient, after->gradient, size * sizeof(float));
        convolution_backward(&conv->convolutions[b], &v->convolutions[b], v->inner_gradient,
                             gradient, before->gradient);
    }
    relu_backward(size, v->streams[0].values, v->streams[0].gradient, v->inner_gradient);
    add_values(size, v->inner_gradient, gradient + conv->position);
    memset(v->tokens.gradient, 0, sizeof(float) * model->shape.sensors * (model->sizes.mixed + 1));
    convolution_backward(&conv->convolutions[0], &v->convolutions[0], v->inner_gradient, gradient,
                         v->tokens.gradient);
    tokens_backward(pass, inputs, gradient);
    if (seen_gradient)
        seen_backward(pass, inputs, seen_gradient);
}

const struct model_operations model_conv = {
    .row = {"θ' = head(convolutions(I))", "the convolutional network"},
    /* With the seen flag, 47 numbers fill three vectors. */
    .defaults = {.width = 32, .blocks = 4, .mixed = 47},
    .build = conv_build,
    .build_pass = conv_build_pass,
    .forward = conv_forward,
    .backward = conv_backward,
    .token_lengths = conv_token_lengths,
};
