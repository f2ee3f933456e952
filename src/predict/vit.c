/* The masked-input vision transformer of Peršak and Anjos:
 *
 *   token   = seen · (photo · W + b) + (1 - seen) · mask token        (their equation 3)
 *   stream  = (class token, tokens) + position
 *   stream += attention(norm(stream)), then stream += mlp(norm(stream)), in each block
 *   mixed   = relu(norm(stream)ᵀ · M + m)
 *   outputs = mixed, read as one row, · H + h */
#include <string.h>

#include "attention.h"
#include "layers.h"

/* Attention's time and memory grow with the square of this. */
enum { MAX_TILES = 64 * 64 };

struct block {
    struct norm norm1, norm2;
    struct linear qkv, out, expand, contract;
};

struct vit {
    struct linear tokenise;
    size_t mask_token, class_token, position;
    struct block blocks[MAX_BLOCKS];
    struct norm norm;
    struct linear mix;
    size_t head;
};

/* A row for each token. */
struct block_values {
    struct norm_values norm1, norm2;
    struct attention attention;
    float *qkv, *attended;
    float *middle; /* the stream between attention and the MLP */
    float *hidden, *slopes;
};

struct vit_values {
    int tokens;
    float *features; /* (tiles, width), of photos; the rows of unseen tiles mean nothing */
    struct signal streams[MAX_BLOCKS + 1];
    struct block_values blocks[MAX_BLOCKS];
    struct norm_values norm;
    struct signal channels; /* (width, tokens) */
    struct signal mixed;    /* (width, mixed) */
    struct links active;    /* the mixed values that are not 0 */
    int *active_list;

    struct attention_scratch attention;
    float *inner_gradient, *middle_gradient, *hidden_gradient, *qkv_gradient;
};

/* Building */

static void block_init(struct block *block, struct model *model, int number)
{
    const int width = model->sizes.width, hidden = model->sizes.hidden;
    norm_init(&block->norm1, model, name_format("block%d.norm1", number), width);
    linear_init(&block->qkv, model, name_format("block%d.qkv", number), width, 3 * width);
    linear_init(&block->out, model, name_format("block%d.out", number), width, width);
    norm_init(&block->norm2, model, name_format("block%d.norm2", number), width);
    linear_init(&block->expand, model, name_format("block%d.expand", number), width, hidden);
    linear_init(&block->contract, model, name_format("block%d.contract", number), hidden, width);
}

static bool vit_build(struct model *model, struct error *err)
{
    const int width = model->sizes.width, mixed = model->sizes.mixed, tiles = model->shape.sensors;
    if (width % model->sizes.heads != 0)
        return FAIL_USAGE(err, "--heads %d does not divide --width %d", model->sizes.heads, width);
    if (tiles > MAX_TILES)
        return FAIL(err,
                    "--model vit attends between all pairs of tiles and takes at most %d; "
                    "a %d×%d grid needs --model conv",
                    MAX_TILES, model->shape.grid.rows, model->shape.grid.cols);
    struct vit *vit = model->layers = ARENA_ARRAY(&model->arena, struct vit, 1);
    if (!vit)
        return FAIL_MEMORY(err);

    const struct weight_start small = {.deviation = 0.02}, zero = {0};
    const struct shape token = {{width}};
    linear_init(&vit->tokenise, model, name_format("tokenise"), model->shape.readings, width);
    vit->mask_token = model_add_weights(model, name_format("mask_token"), token, small);
    vit->class_token = model_add_weights(model, name_format("class_token"), token, small);
    vit->position = model_add_weights(model, name_format("position"),
                                      (struct shape){{tiles + 1, width}}, small);
    for (int b = 0; b < model->sizes.blocks; b++)
        block_init(&vit->blocks[b], model, b + 1);
    norm_init(&vit->norm, model, name_format("norm"), width);
    linear_init(&vit->mix, model, name_format("mix"), tiles + 1, mixed);
    vit->head = model_add_weights(model, name_format("head.weight"),
                                  (struct shape){{width * mixed, tiles}}, zero);
    model->output_bias =
        model_add_weights(model, name_format("head.bias"), (struct shape){{tiles}}, zero);
    return true;
}

static void vit_load(struct model *model)
{
    const struct vit *vit = model->layers;
    for (int b = 0; b < model->sizes.blocks; b++) {
        linear_load(&vit->blocks[b].qkv);
        linear_load(&vit->blocks[b].out);
        linear_load(&vit->blocks[b].expand);
        linear_load(&vit->blocks[b].contract);
    }
    linear_load(&vit->mix);
}

static void block_values_init(struct block_values *v, struct model_pass *pass, int number)
{
    const int tokens = pass->model->shape.sensors + 1;
    const int width = pass->model->sizes.width, hidden = pass->model->sizes.hidden;
    norm_values_init(&v->norm1, pass, name_format("block%d.norm1", number), tokens, width);
    v->qkv = pass_add_values(pass, name_format("block%d.qkv", number), tokens, 3 * width);
    attention_init(&v->attention, pass, tokens);
    v->attended = pass_add_values(pass, name_format("block%d.attended", number), tokens, width);
    v->middle = pass_add_values(pass, name_format("block%d.middle", number), tokens, width);
    norm_values_init(&v->norm2, pass, name_format("block%d.norm2", number), tokens, width);
    v->hidden = pass_add_values(pass, name_format("block%d.hidden", number), tokens, hidden);
    v->slopes = pass_floats(pass, tokens, hidden);
}

static void vit_build_pass(struct model_pass *pass)
{
    const struct model_settings *sizes = &pass->model->sizes;
    const int tokens = pass->model->shape.sensors + 1, width = sizes->width;
    struct vit_values *v = pass->values = ARENA_ARRAY(&pass->arena, struct vit_values, 1);
    if (!v)
        return;
    v->tokens = tokens;
    v->features = pass_floats(pass, pass->model->shape.sensors, width);
    v->streams[0] = pass_add_signal(pass, name_format("tokens"), tokens, width);
    for (int b = 0; b < sizes->blocks; b++) {
        block_values_init(&v->blocks[b], pass, b + 1);
        v->streams[b + 1] = pass_add_signal(pass, name_format("block%d", b + 1), tokens, width);
    }
    norm_values_init(&v->norm, pass, name_format("norm"), tokens, width);
    v->channels.values = pass_floats(pass, width, tokens);
    v->channels.gradient = pass_floats(pass, width, tokens);
    v->mixed = pass_add_signal(pass, name_format("mixed"), width, sizes->mixed);
    v->active_list = ARENA_ARRAY(&pass->arena, int, width * sizes->mixed);

    attention_scratch_init(&v->attention, pass, tokens);
    v->inner_gradient = pass_floats(pass, tokens, width);
    v->middle_gradient = pass_floats(pass, tokens, width);
    v->hidden_gradient = pass_floats(pass, tokens, sizes->hidden);
    v->qkv_gradient = pass_floats(pass, tokens, 3 * width);
}

/* Tokens */

static void tokens_forward(const struct model_pass *pass, const float *inputs)
{
    const struct model *model = pass->model;
    const struct vit *vit = model->layers;
    const struct vit_values *v = pass->values;
    const size_t width = (size_t)model->sizes.width;
    float *stream = v->streams[0].values, *tiles = stream + width;
    memcpy(stream, model->weights + vit->class_token, width * sizeof *stream);
    linear_forward(&vit->tokenise, pass->seen, inputs, tiles);
    fill_rows(pass->unseen, (int)width, model->weights + vit->mask_token, tiles);
    for (int i = 0; pass->fractions && i < pass->seen.count; i++)
        blend_token(pass, pass->seen.from[i], (int)width, model->weights + vit->mask_token,
                    tiles + pass->seen.from[i] * width);
    add_values(v->tokens * width, model->weights + vit->position, stream);
}

static void tokens_backward(const struct model_pass *pass, const float *inputs, float *gradient)
{
    const struct vit *vit = pass->model->layers;
    const struct vit_values *v = pass->values;
    const int width = pass->model->sizes.width;
    const float *stream = v->streams[0].gradient, *tiles = stream + width;
    add_values((size_t)v->tokens * width, stream, gradient + vit->position);
    kernels()->add_rows(pass->unseen, tiles, width, gradient + vit->mask_token);
    linear_backward(&vit->tokenise, pass->seen, inputs, tiles, gradient, NULL);
    add_values((size_t)width, stream, gradient + vit->class_token);
}

/* A token is a straight line in `seen`, with slope features - mask token (their equation 10). */
static void seen_backward(const struct model_pass *pass, const float *inputs, float *seen_gradient)
{
    const struct model *model = pass->model;
    const struct vit *vit = model->layers;
    const struct vit_values *v = pass->values;
    const int width = model->sizes.width;
    linear_forward(&vit->tokenise, all_rows(model->shape.sensors), inputs, v->features);
    for (int tile = 0; tile < model->shape.sensors; tile++) {
        const float *token_gradient = v->streams[0].gradient + (1 + tile) * width;
        seen_gradient[tile] += dot(width, token_gradient, v->features + tile * width) -
                               dot(width, token_gradient, model->weights + vit->mask_token);
    }
}

static struct token_lengths vit_token_lengths(const struct model_pass *pass, int tile)
{
    const struct model *model = pass->model;
    const struct vit *vit = model->layers;
    const struct vit_values *v = pass->values;
    const int width = model->sizes.width;
    return measure_token(width, v->features + tile * width, model->weights + vit->mask_token,
                         v->streams[0].gradient + (1 + tile) * width);
}

/* Blocks */

static void block_forward(const struct model_pass *pass, int index, bool training)
{
    const struct vit *vit = pass->model->layers;
    const struct vit_values *all = pass->values;
    const struct block *block = &vit->blocks[index];
    /* With nothing to keep, blocks take turns in the same memory, which stays in cache. */
    const struct block_values *v = &all->blocks[training ? index : 0];
    const struct links rows = all_rows(all->tokens);
    const size_t size = (size_t)all->tokens * pass->model->sizes.width;
    const float *x = all->streams[index].values;
    float *y = all->streams[index + 1].values;

    norm_forward(&block->norm1, &v->norm1, x);
    linear_forward(&block->qkv, rows, v->norm1.y, v->qkv);
    attention_forward(&v->attention, &all->attention, v->qkv, training, v->attended);
    linear_forward(&block->out, rows, v->attended, v->middle);
    add_values(size, x, v->middle);

    norm_forward(&block->norm2, &v->norm2, v->middle);
    linear_forward(&block->expand, rows, v->norm2.y, v->hidden);
    kernels()->gelu((size_t)all->tokens * block->expand.outputs, v->hidden,
                    training ? v->slopes : NULL);
    linear_forward(&block->contract, rows, v->hidden, y);
    add_values(size, v->middle, y);
}

static void block_backward(const struct model_pass *pass, int index, float *gradient)
{
    const struct vit *vit = pass->model->layers;
    const struct vit_values *all = pass->values;
    const struct block *block = &vit->blocks[index];
    const struct block_values *v = &all->blocks[index];
    const struct links rows = all_rows(all->tokens);
    const size_t size = (size_t)all->tokens * pass->model->sizes.width;
    const struct signal *x = &all->streams[index], *y = &all->streams[index + 1];
    float *inner = all->inner_gradient, *middle = all->middle_gradient;

    linear_backward(&block->contract, rows, v->hidden, y->gradient, gradient, all->hidden_gradient);
    multiply_values((size_t)all->tokens * block->expand.outputs, v->slopes, all->hidden_gradient);
    linear_backward(&block->expand, rows, v->norm2.y, all->hidden_gradient, gradient, inner);
    norm_backward(&block->norm2, &v->norm2, v->middle, inner, gradient, middle);
    add_values(size, y->gradient, middle);

    linear_backward(&block->out, rows, v->attended, middle, gradient, inner);
    attention_backward(&v->attention, &all->attention, v->qkv, inner, all->qkv_gradient);
    linear_backward(&block->qkv, rows, v->norm1.y, all->qkv_gradient, gradient, inner);
    norm_backward(&block->norm1, &v->norm1, x->values, inner, gradient, x->gradient);
    add_values(size, middle, x->gradient);
}

/* Token mixing and the head. The head holds most of the weights, a row for each mixed value, and
 * only the rows of those that passed the ReLU are touched. */

static void head_forward(const struct model_pass *pass, float *outputs)
{
    const struct model *model = pass->model;
    const struct vit *vit = model->layers;
    struct vit_values *v = pass->values;
    const int width = model->sizes.width, count = width * model->sizes.mixed;

    norm_forward(&vit->norm, &v->norm, v->streams[model->sizes.blocks].values);
    transpose(v->norm.y, v->tokens, width, v->channels.values);
    linear_forward(&vit->mix, all_rows(width), v->channels.values, v->mixed.values);
    relu_forward((size_t)count, v->mixed.values, v->mixed.values);
    v->active = (struct links){0, v->active_list, v->active_list};
    for (int i = 0; i < count; i++) {
        v->active_list[v->active.count] = i;
        v->active.count += v->mixed.values[i] != 0;
    }
    kernels()->outer(v->active, v->mixed.values, 1, model->weights + vit->head,
                     model->shape.sensors, model->weights + model->output_bias, outputs);
}

static void head_backward(const struct model_pass *pass, const float *output_gradient,
                          float *gradient)
{
    const struct model *model = pass->model;
    const struct vit *vit = model->layers;
    const struct vit_values *v = pass->values;
    const int width = model->sizes.width;
    const struct signal *stream = &v->streams[model->sizes.blocks];

    add_values((size_t)model->shape.sensors, output_gradient, gradient + model->output_bias);
    kernels()->multiply(v->active, v->mixed.values, 1, output_gradient, model->shape.sensors, NULL,
                        gradient + vit->head);
    memset(v->mixed.gradient, 0, (size_t)width * model->sizes.mixed * sizeof(float));
    kernels()->dot_rows(v->active, model->weights + vit->head, model->shape.sensors,
                        output_gradient, v->mixed.gradient);
    linear_backward(&vit->mix, all_rows(width), v->channels.values, v->mixed.gradient, gradient,
                    v->channels.gradient);
    transpose(v->channels.gradient, width, v->tokens, v->inner_gradient);
    norm_backward(&vit->norm, &v->norm, stream->values, v->inner_gradient, gradient,
                  stream->gradient);
}

/* The whole */

static void vit_forward(struct model_pass *pass, const float *inputs, bool training, float *outputs)
{
    tokens_forward(pass, inputs);
    for (int b = 0; b < pass->model->sizes.blocks; b++)
        block_forward(pass, b, training);
    head_forward(pass, outputs);
}

static void vit_backward(struct model_pass *pass, const float *inputs, const float *output_gradient,
                         float *gradient, float *seen_gradient)
{
    head_backward(pass, output_gradient, gradient);
    for (int b = pass->model->sizes.blocks - 1; b >= 0; b--)
        block_backward(pass, b, gradient);
    tokens_backward(pass, inputs, gradient);
    if (seen_gradient)
        seen_backward(pass, inputs, seen_gradient);
}

static void vit_attention(const struct model_pass *pass, int block, int head, int tile,
                          float *shares)
{
    const struct vit_values *all = pass->values;
    const struct block_values *v = &all->blocks[block];
    attention_shares(&v->attention, v->qkv, head, 1 + tile, shares);
}

const struct model_operations model_vit = {
    .row = {"θ' = head(attention blocks(I))", "the vision transformer", .has_attention = true},
    .defaults = {.width = 32, .blocks = 3, .heads = 4, .hidden = 128, .mixed = 32},
    .build = vit_build,
    .load = vit_load,
    .build_pass = vit_build_pass,
    .forward = vit_forward,
    .backward = vit_backward,
    .attention = vit_attention,
    .token_lengths = vit_token_lengths,
};
