#include "layers.h"

#include <math.h>

#include "opo/base/vector.h"

/* Arrays */

void transpose(const float *matrix, int rows, int columns, float *result)
{
    kernels()->transpose(matrix, (size_t)columns, rows, columns, 1, result, (size_t)rows);
}

ALWAYS_INLINE void add_values_body(size_t count, const float *values, float *sums)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        sums[i] += values[i];
}

VECTOR_FUNCTION(add_values, (size_t count, const float *values, float *sums), (count, values, sums))

ALWAYS_INLINE void multiply_values_body(size_t count, const float *factors, float *values)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] *= factors[i];
}

VECTOR_FUNCTION(multiply_values, (size_t count, const float *factors, float *values),
                (count, factors, values))

float dot(int count, const float *a, const float *b)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* ReLU. It lets NaN through, so that a run that diverges is noticed. */

ALWAYS_INLINE void relu_forward_body(size_t count, const float *x, float *y)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] < 0 ? 0 : x[i];
}

ALWAYS_INLINE void relu_backward_body(size_t count, const float *x, const float *dy, float *dx)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float passed = dy[i];
        dx[i] = x[i] > 0 ? passed : 0;
    }
}

VECTOR_FUNCTION(relu_forward, (size_t count, const float *x, float *y), (count, x, y))
VECTOR_FUNCTION(relu_backward, (size_t count, const float *x, const float *dy, float *dx),
                (count, x, dy, dx))

/* Linear */

/* As PyTorch starts its linear layers and convolutions. */
static struct weight_start uniform_start(int inputs)
{
    return (struct weight_start){.spread = 1 / sqrt(inputs)};
}

static struct links reversed(struct links links)
{
    return (struct links){links.count, links.to, links.from};
}

void linear_init(struct linear *layer, struct model *model, struct name name, int inputs,
                 int outputs)
{
    *layer = (struct linear){.model = model, .inputs = inputs, .outputs = outputs};
    layer->matrix = model_add_weights(model, name_format("%s.weight", name.text),
                                      (struct shape){{inputs, outputs}}, uniform_start(inputs));
    layer->bias = model_add_weights(model, name_format("%s.bias", name.text),
                                    (struct shape){{outputs}}, uniform_start(inputs));
    layer->transposed = ARENA_ARRAY(&model->arena, float, (size_t)inputs *outputs);
}

void linear_load(const struct linear *layer)
{
    transpose(layer->model->weights + layer->matrix, layer->inputs, layer->outputs,
              layer->transposed);
}

void linear_forward(const struct linear *layer, struct links rows, const float *x, float *y)
{
    const float *weights = layer->model->weights;
    kernels()->multiply(rows, x, layer->inputs, weights + layer->matrix, layer->outputs,
                        weights + layer->bias, y);
}

void linear_backward(const struct linear *layer, struct links rows, const float *x, const float *dy,
                     float *gradient, float *dx)
{
    kernels()->add_rows(rows, dy, layer->outputs, gradient + layer->bias);
    kernels()->add_outer(rows, x, layer->inputs, dy, layer->outputs, gradient + layer->matrix);
    if (dx)
        kernels()->multiply(reversed(rows), dy, layer->outputs, layer->transposed, layer->inputs,
                            layer->model->zeros, dx);
}

/* Normalisation */

void norm_init(struct norm *layer, struct model *model, struct name name, int width)
{
    *layer = (struct norm){.model = model, .width = width};
    layer->gain = model_add_weights(model, name_format("%s.weight", name.text),
                                    (struct shape){{width}}, (struct weight_start){.centre = 1});
    layer->shift = model_add_weights(model, name_format("%s.bias", name.text),
                                     (struct shape){{width}}, (struct weight_start){0});
}

void norm_values_init(struct norm_values *values, struct model_pass *pass, struct name name,
                      int rows, int width)
{
    values->rows = rows;
    values->scales.means = ARENA_ARRAY(&pass->arena, float, rows);
    values->scales.inverse_deviations = ARENA_ARRAY(&pass->arena, float, rows);
    values->y = pass_add_values(pass, name, rows, width);
}

void norm_forward(const struct norm *layer, const struct norm_values *values, const float *x)
{
    const float *weights = layer->model->weights;
    kernels()->normalise(values->rows, layer->width, x, weights + layer->gain,
                         weights + layer->shift, values->scales, values->y);
}

void norm_backward(const struct norm *layer, const struct norm_values *values, const float *x,
                   const float *dy, float *gradient, float *dx)
{
    kernels()->normalise_backward(values->rows, layer->width, x,
                                  layer->model->weights + layer->gain, values->scales, dy,
                                  gradient + layer->gain, gradient + layer->shift, dx);
}

/* Convolution: a sum of nine linear maps, each between the tiles that one tap links. */

enum { CENTRE_TAP = 4 };

static struct links link_tap(struct model *model, int down, int right)
{
    int *from = ARENA_ARRAY(&model->arena, int, model->tiles);
    int *to = ARENA_ARRAY(&model->arena, int, model->tiles);
    int count = 0;
    for (int index = 0; index < model->tiles && !model->arena.failed; index++) {
        const struct tile tile = grid_tile(model->grid, index);
        const struct tile source = {tile.row + down, tile.col + right};
        if (grid_contains(model->grid, source)) {
            from[count] = grid_index(model->grid, source);
            to[count++] = index;
        }
    }
    return (struct links){count, from, to};
}

void convolution_init(struct convolution *layer, struct model *model, struct name name, int inputs,
                      int outputs, int dilation)
{
    const struct weight_start start = uniform_start(TAPS * inputs);
    *layer = (struct convolution){.model = model, .inputs = inputs, .outputs = outputs};
    layer->matrices = model_add_weights(model, name_format("%s.weight", name.text),
                                        (struct shape){{3, 3, inputs, outputs}}, start);
    layer->bias = model_add_weights(model, name_format("%s.bias", name.text),
                                    (struct shape){{outputs}}, start);
    layer->transposed = ARENA_ARRAY(&model->arena, float, TAPS *inputs *outputs);
    for (int tap = 0; tap < TAPS; tap++)
        layer->taps[tap] = link_tap(model, (tap / 3 - 1) * dilation, (tap % 3 - 1) * dilation);
}

void convolution_load(const struct convolution *layer)
{
    const int size = layer->inputs * layer->outputs;
    for (int tap = 0; tap < TAPS; tap++)
        transpose(layer->model->weights + layer->matrices + tap * size, layer->inputs,
                  layer->outputs, layer->transposed + tap * size);
}

/* The centre tap reaches every tile, so it goes first and starts the sums. */
void convolution_forward(const struct convolution *layer, const float *x, float *y)
{
    const float *weights = layer->model->weights;
    const int size = layer->inputs * layer->outputs;
    for (int i = 0; i < TAPS; i++) {
        const int tap = (CENTRE_TAP + i) % TAPS;
        kernels()->multiply(layer->taps[tap], x, layer->inputs,
                            weights + layer->matrices + tap * size, layer->outputs,
                            i == 0 ? weights + layer->bias : NULL, y);
    }
}

void convolution_backward(const struct convolution *layer, const float *x, const float *dy,
                          float *gradient, float *dx)
{
    const int size = layer->inputs * layer->outputs;
    kernels()->add_rows(layer->taps[CENTRE_TAP], dy, layer->outputs, gradient + layer->bias);
    for (int tap = 0; tap < TAPS; tap++)
        kernels()->add_outer(layer->taps[tap], x, layer->inputs, dy, layer->outputs,
                             gradient + layer->matrices + tap * size);
    for (int i = 0; i < TAPS; i++) {
        const int tap = (CENTRE_TAP + i) % TAPS;
        kernels()->multiply(reversed(layer->taps[tap]), dy, layer->outputs,
                            layer->transposed + tap * size, layer->inputs,
                            i == 0 ? layer->model->zeros : NULL, dx);
    }
}
