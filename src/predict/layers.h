/* Layers. Each _backward takes the gradient of the loss with respect to the layer's output (dy),
 * adds its weights' share to `gradient`, which is laid out as the model's weights are, and gives
 * the gradient with respect to its input (dx). */
#pragma once

#include "network.h"

static inline struct links all_rows(int count)
{
    return (struct links){.count = count};
}

/* (rows, columns) to (columns, rows) */
void transpose(const float *matrix, int rows, int columns, float *result);

/* y[to] = row (columns) */
void fill_rows(struct links rows, int columns, const float *row, float *y);

/* sums += values */
void add_values(size_t count, const float *values, float *sums);

/* values *= factors */
void multiply_values(size_t count, const float *factors, float *values);

float dot(int count, const float *a, const float *b);

/* y = max(x, 0). Backward, either x or y tells which values passed. Both may work in place. */
void relu_forward(size_t count, const float *x, float *y);
void relu_backward(size_t count, const float *x, const float *dy, float *dx);

/* As PyTorch starts its linear layers and convolutions. */
struct weight_start uniform_start(int inputs);

/* y = x · matrix + bias, for the linked rows. */
struct linear {
    const struct model *model;
    int inputs, outputs;
    size_t matrix, bias;
    float *transposed; /* filled by linear_load(), and needed only for dx */
};

void linear_init(struct linear *layer, struct model *model, struct name name, int inputs,
                 int outputs);
void linear_load(const struct linear *layer);
void linear_forward(const struct linear *layer, struct links rows, const float *x, float *y);
/* dx may be NULL. */
void linear_backward(const struct linear *layer, struct links rows, const float *x, const float *dy,
                     float *gradient, float *dx);

/* Each row is brought to mean 0 and variance 1, then multiplied by a gain and shifted. */
struct norm {
    const struct model *model;
    int width;
    size_t gain, shift;
};

struct norm_values {
    int rows;
    struct row_scales scales;
    float *y;
};

void norm_init(struct norm *layer, struct model *model, struct name name, int width);
void norm_values_init(struct norm_values *values, struct model_pass *pass, struct name name,
                      int rows, int width);
void norm_forward(const struct norm *layer, const struct norm_values *values, const float *x);
void norm_backward(const struct norm *layer, const struct norm_values *values, const float *x,
                   const float *dy, float *gradient, float *dx);
