#include "convolution.h"

#include <string.h>

#include "opo/base/macros.h"

#include "layers.h"

enum { SIDE = 3, TAPS = SIDE * SIDE };

/* The weights are one patch, whose channels are the entries of a tap's matrix. */
static const int TAP_ORDER[TAPS] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
static const struct patches WEIGHT_PATCH = {BASIS_WEIGHT, 1, TAP_ORDER};

/* Planes without their memory. */
static struct planes planes_shaped(int patches, int channels)
{
    /* An odd number of cache lines apart, so that planes do not compete for the same cache sets. */
    const size_t line = 16, lines = ((size_t)patches * channels + line - 1) / line;
    return (struct planes){.channels = (size_t)channels, .stride = (lines | 1) * line};
}

static float *planes_take(struct model_pass *pass, size_t stride)
{
    return pass_floats(pass, PLANES, (int)stride);
}

static float *plane(struct planes planes, int index)
{
    return planes.values + index * planes.stride;
}

/* A patch's tiles are `dilation` apart, so that many patches interleave along each axis. */
static bool starts_patch(struct tile tile, int dilation)
{
    return tile.row / dilation % SIDE == 0 && tile.col / dilation % SIDE == 0;
}

static struct patches cut_patches(struct model *model, enum basis basis, int dilation)
{
    const int side = basis_side(basis), margin = (side - SIDE) / 2;
    int count = 0;
    for (int index = 0; index < model->shape.sensors; index++)
        count += starts_patch(grid_tile(model->shape.grid, index), dilation);
    int *rows = arena_take(&model->arena, (size_t)count * side * side, sizeof *rows), *next = rows;
    for (int index = 0; rows && index < model->shape.sensors; index++) {
        const struct tile corner = grid_tile(model->shape.grid, index);
        for (int i = 0; i < side * side && starts_patch(corner, dilation); i++) {
            const struct tile tile = {corner.row + (i / side - margin) * dilation,
                                      corner.col + (i % side - margin) * dilation};
            *next++ =
                grid_contains(model->shape.grid, tile) ? grid_index(model->shape.grid, tile) : -1;
        }
    }
    return (struct patches){basis, count, rows};
}

void convolution_init(struct convolution *layer, struct model *model, struct name name, int inputs,
                      int outputs, int dilation)
{
    const struct weight_start start = uniform_start(TAPS * inputs);
    *layer = (struct convolution){.model = model, .inputs = inputs, .outputs = outputs};
    layer->matrices = model_add_matrix(model, name_format("%s.weight", name.text),
                                       (struct shape){{SIDE, SIDE, inputs, outputs}}, start);
    layer->bias = model_add_weights(model, name_format("%s.bias", name.text),
                                    (struct shape){{outputs}}, start);
    layer->input_patches = cut_patches(model, BASIS_INPUT, dilation);
    layer->output_patches = cut_patches(model, BASIS_OUTPUT, dilation);
}

void convolution_values_init(struct convolution_values *values, struct model_pass *pass,
                             const struct convolution *layers, int count)
{
    size_t dx_stride = 0, y_stride = 0, weight_stride = 0;
    for (int i = 0; i < count; i++) {
        struct convolution_values *v = &values[i];
        v->x = v->dx = planes_shaped(layers[i].input_patches.count, layers[i].inputs);
        v->y = planes_shaped(layers[i].input_patches.count, layers[i].outputs);
        v->weights = v->transposed = v->weight_gradient =
            planes_shaped(1, layers[i].inputs * layers[i].outputs);
        v->weights.values = planes_take(pass, v->weights.stride);
        v->transposed.values = planes_take(pass, v->weights.stride);
        v->x.values = planes_take(pass, v->x.stride);
        dx_stride = MAX(dx_stride, v->dx.stride);
        y_stride = MAX(y_stride, v->y.stride);
        weight_stride = MAX(weight_stride, v->weight_gradient.stride);
    }
    float *dx = planes_take(pass, dx_stride), *y = planes_take(pass, y_stride);
    float *weight_gradient = planes_take(pass, weight_stride);
    for (int i = 0; i < count; i++) {
        values[i].dx.values = dx;
        values[i].y.values = y;
        values[i].weight_gradient.values = weight_gradient;
    }
}

void convolution_load(const struct convolution *layer, const struct convolution_values *values)
{
    kernels()->expand(WEIGHT_PATCH, layer->model->weights + layer->matrices, values->weights);
    for (int p = 0; p < PLANES; p++)
        transpose(plane(values->weights, p), layer->inputs, layer->outputs,
                  plane(values->transposed, p));
}

void convolution_forward(const struct convolution *layer, const struct convolution_values *values,
                         const float *x, float *y)
{
    const struct model *model = layer->model;
    const struct links patches = all_rows(layer->input_patches.count);
    kernels()->expand(layer->input_patches, x, values->x);
    for (int p = 0; p < PLANES; p++)
        kernels()->multiply(patches, plane(values->x, p), layer->inputs, plane(values->weights, p),
                            layer->outputs, model->zeros, plane(values->y, p));
    fill_rows(all_rows(model->shape.sensors), layer->outputs, model->weights + layer->bias, y);
    kernels()->collect(layer->output_patches, values->y, y);
}

/* Each change of basis is linear, so backward applies its transpose: expand for collect, and
 * collect for expand. */
void convolution_backward(const struct convolution *layer, const struct convolution_values *values,
                          const float *dy, float *gradient, float *dx)
{
    const struct model *model = layer->model;
    const struct links patches = all_rows(layer->input_patches.count);
    kernels()->add_rows(all_rows(model->shape.sensors), dy, layer->outputs, gradient + layer->bias);
    kernels()->expand(layer->output_patches, dy, values->y);
    for (int p = 0; p < PLANES; p++) {
        kernels()->outer(patches, plane(values->x, p), layer->inputs, plane(values->y, p),
                         layer->outputs, model->zeros, plane(values->weight_gradient, p));
        kernels()->multiply(patches, plane(values->y, p), layer->outputs,
                            plane(values->transposed, p), layer->inputs, model->zeros,
                            plane(values->dx, p));
    }
    kernels()->collect(WEIGHT_PATCH, values->weight_gradient, gradient + layer->matrices);
    kernels()->collect(layer->input_patches, values->dx, dx);
}
