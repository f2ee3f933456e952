#include "layers.h"

#include <cblas.h>
#include <math.h>

#include "opo/base/vector.h"

/* Arrays */

void transpose(const float *matrix, int rows, int columns, float *result)
{
    cblas_somatcopy(CblasRowMajor, CblasTrans, rows, columns, 1, matrix, columns, result, rows);
}

void fill_rows(struct links rows, int columns, const float *row, float *y)
{
    /* A product over no inputs leaves only its start. */
    kernels()->multiply(rows, row, 0, row, columns, row, y);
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

struct weight_start uniform_start(int inputs)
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
    layer->matrix = model_add_matrix(model, name_format("%s.weight", name.text),
                                     (struct shape){{inputs, outputs}}, uniform_start(inputs));
    layer->bias = model_add_weights(model, name_format("%s.bias", name.text),
                                    (struct shape){{outputs}}, uniform_start(inputs));
    layer->transposed = arena_take(&model->arena, (size_t)inputs * outputs, sizeof(float));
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
    kernels()->outer(rows, x, layer->inputs, dy, layer->outputs, NULL, gradient + layer->matrix);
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
