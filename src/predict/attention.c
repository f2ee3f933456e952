#include "attention.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "layers.h"

/* Past this many floats in a pass, shares no longer stay in cache, and they grow with the square
 * of the number of tiles. */
static const size_t MAX_KEPT_SHARES = 1 << 20;

static int padded_queries(int tokens)
{
    return (tokens + QUERY_GROUP - 1) / QUERY_GROUP * QUERY_GROUP;
}

void attention_init(struct attention *layer, struct model_pass *pass, int tokens)
{
    const struct model_settings *sizes = &pass->model->sizes;
    const int padded = padded_queries(tokens);
    const size_t shares = (size_t)sizes->heads * tokens * padded;
    *layer = (struct attention){
        .tokens = tokens,
        .padded = padded,
        .width = sizes->width,
        .heads = sizes->heads,
        .keeps_shares = sizes->blocks * shares <= MAX_KEPT_SHARES,
        .queries = pass_floats(pass, sizes->width, padded),
        .outputs = pass_floats(pass, sizes->width, padded),
        .inverse_totals = pass_floats(pass, sizes->heads, padded),
    };
    if (layer->keeps_shares)
        layer->shares = pass_floats(pass, sizes->heads * tokens, padded);
}

void attention_scratch_init(struct attention_scratch *scratch, struct model_pass *pass, int tokens)
{
    const int padded = padded_queries(tokens), width = pass->model->sizes.width;
    *scratch = (struct attention_scratch){.shares = pass_floats(pass, tokens, padded),
                                          .score_gradient = pass_floats(pass, tokens, padded),
                                          .output_gradient = pass_floats(pass, width, padded),
                                          .query_gradient = pass_floats(pass, width, padded)};
}

static float score_scale(const struct attention *layer)
{
    return sqrtf((float)layer->heads / (float)layer->width);
}

static struct head select_head(const struct attention *layer,
                               const struct attention_scratch *scratch, const float *qkv, int index,
                               bool kept)
{
    const int size = layer->width / layer->heads;
    const size_t column = (size_t)index * size, padded = (size_t)layer->padded;
    return (struct head){
        .tokens = layer->tokens,
        .padded = layer->padded,
        .size = size,
        .stride = 3 * (size_t)layer->width,
        .keys = qkv + layer->width + column,
        .values = qkv + 2 * layer->width + column,
        .queries = layer->queries + column * padded,
        .shares = kept ? layer->shares + index * padded * layer->tokens : scratch->shares,
        .inverse_totals = layer->inverse_totals + index * padded,
        .outputs = layer->outputs + column * padded,
    };
}

void attention_forward(const struct attention *layer, const struct attention_scratch *scratch,
                       const float *qkv, bool training, float *y)
{
    const int width = layer->width, padded = layer->padded;
    cblas_somatcopy(CblasRowMajor, CblasTrans, layer->tokens, width,
                    (float)M_LOG2E * score_scale(layer), qkv, 3 * width, layer->queries, padded);
    for (int h = 0; h < layer->heads; h++) {
        const struct head head =
            select_head(layer, scratch, qkv, h, training && layer->keeps_shares);
        kernels()->attend(&head);
    }
    cblas_somatcopy(CblasRowMajor, CblasTrans, width, layer->tokens, 1, layer->outputs, padded, y,
                    width);
}

void attention_backward(const struct attention *layer, const struct attention_scratch *scratch,
                        const float *qkv, const float *dy, float *dqkv)
{
    const int width = layer->width, padded = layer->padded;
    memset(scratch->output_gradient, 0, (size_t)width * padded * sizeof(float));
    cblas_somatcopy(CblasRowMajor, CblasTrans, layer->tokens, width, 1, dy, width,
                    scratch->output_gradient, padded);
    for (int h = 0; h < layer->heads; h++) {
        const struct head head = select_head(layer, scratch, qkv, h, layer->keeps_shares);
        const size_t column = (size_t)h * head.size;
        const struct head_gradient gradient = {
            .outputs = scratch->output_gradient + column * padded,
            .scores = scratch->score_gradient,
            .queries = scratch->query_gradient + column * padded,
            .keys = dqkv + width + column,
            .values = dqkv + 2 * width + column,
        };
        if (!layer->keeps_shares)
            kernels()->attend(&head);
        kernels()->attend_backward(&head, &gradient);
    }
    cblas_somatcopy(CblasRowMajor, CblasTrans, width, layer->tokens, score_scale(layer),
                    scratch->query_gradient, padded, dqkv, 3 * width);
}

void attention_shares(const struct attention *layer, const float *qkv, int head, int query,
                      float *shares)
{
    const int size = layer->width / layer->heads;
    const size_t stride = 3 * (size_t)layer->width;
    const float *queries = qkv + head * size, *keys = queries + layer->width;
    float largest = -INFINITY, total = 0;
    for (int key = 0; key < layer->tokens; key++) {
        shares[key] = score_scale(layer) * dot(size, queries + query * stride, keys + key * stride);
        largest = fmaxf(largest, shares[key]);
    }
    for (int key = 0; key < layer->tokens; key++) {
        shares[key] = expf(shares[key] - largest);
        total += shares[key];
    }
    for (int key = 0; key < layer->tokens; key++)
        shares[key] /= total;
}
