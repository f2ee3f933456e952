/* The few loops where the time goes. They are written once, in kernels_*.h, over a vector of LANES
 * floats, and compiled for each vector level. Matrices are row-major and may have any size. */
#pragma once

#include <stddef.h>

/* Pairs of rows: row from[i] of a layer's input feeds row to[i] of its output. A NULL list stands
 * for 0, 1, 2 and so on. No row appears twice in `to`. */
struct links {
    int count;
    const int *from, *to;
};

struct kernels {
    /* y[to] = start + x[from] · matrix, where start is (outputs), or NULL to add to y. */
    void (*multiply)(struct links links, const float *x, int inputs, const float *matrix,
                     int outputs, const float *start, float *y);

    /* matrix (inputs, outputs) += Σ x[from]ᵀ · y[to] */
    void (*add_outer)(struct links links, const float *x, int inputs, const float *y, int outputs,
                      float *matrix);

    /* sums (columns) += Σ x[to] */
    void (*add_rows)(struct links links, const float *x, int columns, float *sums);
};

extern const struct kernels kernels_baseline, kernels_avx2, kernels_avx512;

/* Those for this processor. */
const struct kernels *kernels(void);
