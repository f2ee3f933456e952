/* The few loops where the time goes. They are written once, in kernels_*.h, over a vector of LANES
 * floats, and compiled for each vector level. Matrices are row-major and may have any size. */
#pragma once

#include <stddef.h>

#include "opo/base/vector.h"

/* Pairs of rows: row from[i] of a layer's input feeds row to[i] of its output. A NULL list stands
 * for 0, 1, 2 and so on. No row appears twice in `to`. */
struct links {
    int count;
    const int *from, *to;
};

/* Attention takes queries in groups, and pads their number to a multiple of this. */
enum { QUERY_GROUP = 32 };

/* One head of attention, of `size` numbers per token. Arrays marked T hold a row for each of those
 * numbers and a column for each of the `padded` queries. */
struct head {
    int tokens, padded, size;
    size_t stride;              /* from one token's key or value to the next */
    const float *keys, *values; /* (tokens, size) */
    const float *queries;       /* T, scaled so that a score is an exponent of 2 */
    float *shares;              /* (tokens × padded): the softmax before its division */
    float *inverse_totals;      /* (padded) */
    float *outputs;             /* T */
};

struct head_gradient {
    float *outputs;       /* T; given, with 0 in the padding, and overwritten */
    float *scores;        /* (tokens × padded), with respect to exponents of e */
    float *queries;       /* T; of the queries that give those exponents */
    float *keys, *values; /* laid out as the head's */
};

/* Winograd's convolution changes each patch of tiles to POINTS × POINTS numbers per channel. */
enum { POINTS = 5, PLANES = POINTS * POINTS };

/* The matrices B, G and A of convolution.h. */
enum basis { BASIS_INPUT, BASIS_WEIGHT, BASIS_OUTPUT };

ALWAYS_INLINE int basis_side(enum basis basis)
{
    return basis == BASIS_INPUT ? POINTS : 3;
}

struct patches {
    enum basis basis;
    int count;
    const int *rows; /* (count, side, side): each tile's row, or -1 beyond the edge */
};

/* (PLANES, patches, channels) */
struct planes {
    float *values;
    size_t channels, stride; /* from one plane to the next */
};

/* What layer normalisation keeps of each row. */
struct row_scales {
    float *means, *inverse_deviations;
};

struct kernels {
    /* y[to] = start + x[from] · matrix, where start is (outputs), or NULL to add to y. */
    void (*multiply)(struct links links, const float *x, int inputs, const float *matrix,
                     int outputs, const float *start, float *y);

    /* matrix (inputs, outputs) = start + Σ x[from]ᵀ · y[to], with `start` as above. */
    void (*outer)(struct links links, const float *x, int inputs, const float *y, int outputs,
                  const float *start, float *matrix);

    /* sums (columns) += Σ x[to] */
    void (*add_rows)(struct links links, const float *x, int columns, float *sums);

    /* y[to] = x[from] · vector (columns) */
    void (*dot_rows)(struct links links, const float *x, int columns, const float *vector,
                     float *y);

    /* Replaces x by GELU(x), and writes the derivative to `slopes` unless that is NULL. */
    void (*gelu)(size_t count, float *x, float *slopes);

    /* Replaces x, which is at most 80, by exp(x). */
    void (*exponentials)(size_t count, float *x);

    /* Layer normalisation of each row. Backward adds to the gradients of gain and shift. */
    void (*normalise)(int rows, int columns, const float *x, const float *gain, const float *shift,
                      struct row_scales scales, float *y);
    void (*normalise_backward)(int rows, int columns, const float *x, const float *gain,
                               struct row_scales scales, const float *dy, float *gain_gradient,
                               float *shift_gradient, float *dx);

    /* With T the basis, expand gives planes = T x Tᵀ, and collect adds Tᵀ planes T to y. */
    void (*expand)(struct patches patches, const float *x, struct planes planes);
    void (*collect)(struct patches patches, struct planes planes, float *y);

    void (*attend)(const struct head *head);
    void (*attend_backward)(const struct head *head, const struct head_gradient *gradient);
};

extern const struct kernels kernels_baseline, kernels_avx2, kernels_avx512;

/* Those for this processor. */
const struct kernels *kernels(void);
