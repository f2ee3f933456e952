/* A 3×3 convolution over the grid, whose taps are `dilation` tiles apart. Beyond the edge is 0.
 *
 *   y[r][c] = bias + Σ x[r + (i - 1) dilation][c + (j - 1) dilation] · weight[i][j]
 *
 * A 3×3 patch of outputs depends on a 5×5 patch of inputs through 81 matrix products. Winograd's
 * method (Lavin and Gray 2016) needs 25. It changes inputs and weights to a basis in which
 * convolving is multiplying point by point, as a Fourier transform does, and changes back:
 *
 *   y = Aᵀ [(B x Bᵀ) · (G weight Gᵀ)] A
 *
 * Each of the 25 points is then an ordinary linear layer, with a row for each patch. */
#pragma once

#include "network.h"

struct convolution {
    const struct model *model;
    int inputs, outputs;
    size_t matrices, bias; /* (3, 3, inputs, outputs) and (outputs) */
    struct patches input_patches, output_patches;
};

/* A pass's room for one layer. Each pass has its own copy of the weights in the new basis: to
 * compute one costs less than to fetch it from another core's cache. */
struct convolution_values {
    struct planes weights, transposed;    /* a matrix in each plane */
    struct planes x;                      /* left by forward for backward */
    struct planes dx, y, weight_gradient; /* shared between layers */
};

void convolution_init(struct convolution *layer, struct model *model, struct name name, int inputs,
                      int outputs, int dilation);

/* Gives each of `count` layers its values. */
void convolution_values_init(struct convolution_values *values, struct model_pass *pass,
                             const struct convolution *layers, int count);

void convolution_load(const struct convolution *layer, const struct convolution_values *values);
void convolution_forward(const struct convolution *layer, const struct convolution_values *values,
                         const float *x, float *y);

/* Adds to dx. */
void convolution_backward(const struct convolution *layer, const struct convolution_values *values,
                          const float *dy, float *gradient, float *dx);
