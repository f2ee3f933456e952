#include "nn_reference.h"

#include <stdio.h>

#include "unit.h"

struct matrix {
    int rows, columns;
    double *values;
};

#define AT(matrix, row, column) (matrix).values[(row) * (matrix).columns + (column)]

static struct matrix zeros(struct reference *ref, int rows, int columns)
{
    const struct matrix result = {rows, columns,
                                  arena_take(&ref->arena, (size_t)rows * columns, sizeof(double))};
    require(result.values);
    return result;
}

/* The weights "blockN.LAYER.PART", where block 0 and an empty layer or part are left out. */
static const double *find(const struct reference *ref, int block, const char *layer,
                          const char *part)
{
    char name[80] = "";
    if (block)
        snprintf(name, sizeof name, "block%d%s", block, *layer ? "." : "");
    snprintf(name + strlen(name), sizeof name - strlen(name), "%s%s%s", layer, *part ? "." : "",
             part);
    int count, index = 0;
    const struct tensor_place *places = model_weight_places(ref->model, &count);
    while (index < count && strcmp(places[index].name, name) != 0)
        index++;
    require(index < count);
    return ref->weights + places[index].offset;
}

static struct matrix plus(struct reference *ref, struct matrix a, const double *b)
{
    const struct matrix y = zeros(ref, a.rows, a.columns);
    for (int i = 0; i < a.rows * a.columns; i++)
        y.values[i] = a.values[i] + b[i];
    return y;
}

static double relu(double x)
{
    return fmax(x, 0);
}

static double gelu(double x)
{
    return x * (1 + erf(x / sqrt(2))) / 2;
}

static struct matrix apply(double (*function)(double), struct matrix x)
{
    for (int i = 0; i < x.rows * x.columns; i++)
        x.values[i] = function(x.values[i]);
    return x;
}

static struct matrix linear(struct reference *ref, int block, const char *name, struct matrix x,
                            int outputs)
{
    const double *weight = find(ref, block, name, "weight"), *bias = find(ref, block, name, "bias");
    const struct matrix y = zeros(ref, x.rows, outputs);
    for (int row = 0; row < x.rows; row++) {
        for (int o = 0; o < outputs; o++) {
            double sum = bias[o];
            for (int i = 0; i < x.columns; i++)
                sum += AT(x, row, i) * weight[i * outputs + o];
            AT(y, row, o) = sum;
        }
    }
    return y;
}

static struct matrix tokenise(struct reference *ref, int outputs)
{
    const struct matrix photos = zeros(ref, grid_size(ref->grid), ref->tile_inputs);
    return linear(ref, 0, "tokenise", plus(ref, photos, ref->inputs), outputs);
}

static double masked(const struct reference *ref, int tile, double feature, double mask)
{
    return ref->seen[tile] * feature + (1 - ref->seen[tile]) * mask;
}

static struct matrix convolve(struct reference *ref, int block, const char *name, struct matrix x,
                              int dilation)
{
    const int width = model_sizes(ref->model)->width;
    const double *weight = find(ref, block, name, "weight"), *bias = find(ref, block, name, "bias");
    const struct matrix y = zeros(ref, x.rows, width);
    for (int index = 0; index < x.rows; index++) {
        const struct tile tile = grid_tile(ref->grid, index);
        memcpy(&AT(y, index, 0), bias, width * sizeof *bias);
        for (int tap = 0; tap < 9; tap++) {
            const struct tile from = {tile.row + (tap / 3 - 1) * dilation,
                                      tile.col + (tap % 3 - 1) * dilation};
            for (int i = 0; i < x.columns && grid_contains(ref->grid, from); i++)
                for (int o = 0; o < width; o++)
                    AT(y, index, o) += AT(x, grid_index(ref->grid, from), i) *
                                       weight[(tap * x.columns + i) * width + o];
        }
    }
    return y;
}

static const double *conv(struct reference *ref)
{
    const struct model_settings *sizes = model_sizes(ref->model);
    const int tiles = grid_size(ref->grid), dilations[] = {2, 4, 1};
    const struct matrix features = apply(relu, tokenise(ref, sizes->mixed));
    const double *mask = find(ref, 0, "mask_token", "");
    struct matrix x = zeros(ref, tiles, sizes->mixed + 1);
    for (int tile = 0; tile < tiles; tile++) {
        for (int c = 0; c < sizes->mixed; c++)
            AT(x, tile, c) = masked(ref, tile, AT(features, tile, c), mask[c]);
        AT(x, tile, sizes->mixed) = ref->seen[tile];
    }
    x = apply(relu, plus(ref, convolve(ref, 0, "spread", x, 1), find(ref, 0, "position", "")));
    for (int b = 1; b <= sizes->blocks; b++)
        x = plus(ref, x, apply(relu, convolve(ref, b, "", x, dilations[(b - 1) % 3])).values);
    const struct matrix y = plus(ref, zeros(ref, tiles, 1), find(ref, 0, "head", "bias"));
    const double *weight = find(ref, 0, "head", "weight");
    for (int tile = 0; tile < tiles; tile++)
        for (int c = 0; c < sizes->width; c++)
            y.values[tile] += AT(x, tile, c) * weight[c];
    return y.values;
}

static struct matrix normalise(struct reference *ref, int block, const char *name, struct matrix x)
{
    const double *gain = find(ref, block, name, "weight"), *shift = find(ref, block, name, "bias");
    const struct matrix y = zeros(ref, x.rows, x.columns);
    for (int row = 0; row < x.rows; row++) {
        double mean = 0, variance = 0;
        for (int c = 0; c < x.columns; c++)
            mean += AT(x, row, c) / x.columns;
        for (int c = 0; c < x.columns; c++)
            variance += (AT(x, row, c) - mean) * (AT(x, row, c) - mean) / x.columns;
        for (int c = 0; c < x.columns; c++)
            AT(y, row, c) = (AT(x, row, c) - mean) / sqrt(variance + 1e-5) * gain[c] + shift[c];
    }
    return y;
}

static struct matrix attend(struct reference *ref, struct matrix qkv)
{
    const int width = qkv.columns / 3, size = width / model_sizes(ref->model)->heads;
    const struct matrix y = zeros(ref, qkv.rows, width), shares = zeros(ref, qkv.rows, qkv.rows);
    for (int first = 0; first < width; first += size) {
        for (int query = 0; query < qkv.rows; query++) {
            double total = 0;
            for (int key = 0; key < qkv.rows; key++) {
                double score = 0;
                for (int c = first; c < first + size; c++)
                    score += AT(qkv, query, c) * AT(qkv, key, width + c);
                total += AT(shares, query, key) = exp(score / sqrt(size));
            }
            for (int key = 0; key < qkv.rows; key++) {
                AT(shares, query, key) /= total;
                for (int c = first; c < first + size; c++)
                    AT(y, query, c) += AT(shares, query, key) * AT(qkv, key, 2 * width + c);
            }
        }
    }
    ref->last_shares = shares.values;
    return y;
}

static const double *vit(struct reference *ref)
{
    const struct model_settings *sizes = model_sizes(ref->model);
    const int tiles = grid_size(ref->grid), width = sizes->width;
    const struct matrix features = tokenise(ref, width);
    const double *mask = find(ref, 0, "mask_token", "");
    struct matrix x = zeros(ref, tiles + 1, width);
    memcpy(x.values, find(ref, 0, "class_token", ""), width * sizeof(double));
    for (int tile = 0; tile < tiles; tile++)
        for (int c = 0; c < width; c++)
            AT(x, 1 + tile, c) = masked(ref, tile, AT(features, tile, c), mask[c]);
    x = plus(ref, x, find(ref, 0, "position", ""));
    for (int b = 1; b <= sizes->blocks; b++) {
        const struct matrix qkv = linear(ref, b, "qkv", normalise(ref, b, "norm1", x), 3 * width);
        x = plus(ref, x, linear(ref, b, "out", attend(ref, qkv), width).values);
        const struct matrix hidden =
            apply(gelu, linear(ref, b, "expand", normalise(ref, b, "norm2", x), sizes->hidden));
        x = plus(ref, x, linear(ref, b, "contract", hidden, width).values);
    }
    x = normalise(ref, 0, "norm", x);
    const struct matrix channels = zeros(ref, width, tiles + 1);
    for (int token = 0; token <= tiles; token++)
        for (int c = 0; c < width; c++)
            AT(channels, c, token) = AT(x, token, c);
    const struct matrix mixed = apply(relu, linear(ref, 0, "mix", channels, sizes->mixed));
    return linear(ref, 0, "head", (struct matrix){1, width * sizes->mixed, mixed.values}, tiles)
        .values;
}

const double *reference_forward(struct reference *reference)
{
    arena_done(&reference->arena);
    return model_sizes(reference->model)->kind == MODEL_VIT ? vit(reference) : conv(reference);
}
