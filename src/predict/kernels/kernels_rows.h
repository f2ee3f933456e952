/* GELU and layer normalisation. */
#pragma once

#include <math.h>

#include "kernels.h"
#include "lanes.h"

/* GELU(x) = x Φ(x), where Φ is the normal distribution and φ its density. The tail 1 - Φ(|x|) is
 * φ(x) times a polynomial, to within 7.5e-8 (Abramowitz and Stegun, formula 26.2.17). */
KERNEL_PART void gelu_vector(size_t at, int count, float *values, float *slopes)
{
    const float coefficients[] = {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F,
                                  0.319381530F};
    const float log2_of_peak = -1.325748065F; /* φ(0) */
    const floats x = load_first(values + at, count);
    const floats density = power_of_two(log2_of_peak - (float)(M_LOG2E / 2) * x * x);
    const floats t = 1 / (1 + 0.2316419F * (floats)((ints)x & INT32_MAX));
    floats polynomial = splat(coefficients[0]);
    UNROLLED
    for (int i = 1; i < COUNT_OF(coefficients); i++)
        polynomial = polynomial * t + coefficients[i];
    const floats tail = polynomial * (t * density);
    const floats below = choose(x < 0, tail, 1 - tail);
    store_first(values + at, x * below, count);
    if (slopes)
        store_first(slopes + at, below + x * density, count);
}

KERNEL void gelu(size_t count, float *x, float *slopes)
{
    FOR_EACH_VECTOR(count, gelu_vector, x, slopes);
}

KERNEL_PART void exponential_vector(size_t at, int count, float *x)
{
    store_first(x + at, power_of_two((float)M_LOG2E * load_first(x + at, count)), count);
}

KERNEL void exponentials(size_t count, float *x)
{
    FOR_EACH_VECTOR(count, exponential_vector, x);
}

/* Normalisation takes LANES rows at a time, so that their sums can be finished together. */

static const float NORM_EPSILON = 1e-5F;

KERNEL_PART void add_sum(size_t at, int count, const float *x, floats *sum)
{
    *sum += load_first(x + at, count);
}

KERNEL_PART void add_square(size_t at, int count, const float *x, float mean, floats *sum)
{
    const floats centred = choose(first_lanes(count), load_first(x + at, count) - mean, splat(0));
    *sum += centred * centred;
}

KERNEL_PART void normalise_vector(size_t at, int count, const float *x, float mean, float scale,
                                  const float *gain, const float *shift, float *y)
{
    const floats unit = (load_first(x + at, count) - mean) * scale;
    store_first(y + at, unit * load_first(gain + at, count) + load_first(shift + at, count), count);
}

KERNEL void normalise(int rows, int columns, const float *x, const float *gain, const float *shift,
                      struct row_scales scales, float *y)
{
    for (int first = 0; first < rows; first += LANES) {
        const int count = MIN(LANES, rows - first);
        const size_t start = (size_t)first * columns;
        floats sums[LANES] = {0}, squares[LANES] = {0};
        for (int r = 0; r < count; r++)
            FOR_EACH_VECTOR(columns, add_sum, x + start + r * columns, &sums[r]);
        const floats means = sum_each(sums) / (float)columns;
        for (int r = 0; r < count; r++)
            FOR_EACH_VECTOR(columns, add_square, x + start + r * columns, means[r], &squares[r]);
        const floats variances = sum_each(squares) / (float)columns;
        for (int r = 0; r < count; r++) {
            const float scale = 1 / sqrtf(variances[r] + NORM_EPSILON);
            scales.means[first + r] = means[r];
            scales.inverse_deviations[first + r] = scale;
            FOR_EACH_VECTOR(columns, normalise_vector, x + start + r * columns, means[r], scale,
                            gain, shift, y + start + r * columns);
        }
    }
}

/* With u = (x - mean) · scale and du = dy · gain:  dx = scale · (du - mean(du) - u mean(du u)). */
struct normalised_row {
    const float *x, *dy, *gain;
    float mean, scale;
};

KERNEL_PART void add_moments(size_t at, int count, struct normalised_row row, floats *sum,
                             floats *product, float *gain_gradient, float *shift_gradient)
{
    const floats unit = (load_first(row.x + at, count) - row.mean) * row.scale;
    const floats dy = load_first(row.dy + at, count), du = dy * load_first(row.gain + at, count);
    *sum += du;
    *product += du * unit;
    store_first(gain_gradient + at, load_first(gain_gradient + at, count) + dy * unit, count);
    store_first(shift_gradient + at, load_first(shift_gradient + at, count) + dy, count);
}

KERNEL_PART void remove_moments(size_t at, int count, struct normalised_row row, float mean_du,
                                float mean_product, float *dx)
{
    const floats unit = (load_first(row.x + at, count) - row.mean) * row.scale;
    const floats du = load_first(row.dy + at, count) * load_first(row.gain + at, count);
    store_first(dx + at, row.scale * (du - mean_du - unit * mean_product), count);
}

KERNEL void normalise_backward(int rows, int columns, const float *x, const float *gain,
                               struct row_scales scales, const float *dy, float *gain_gradient,
                               float *shift_gradient, float *dx)
{
    for (int first = 0; first < rows; first += LANES) {
        const int count = MIN(LANES, rows - first);
        struct normalised_row group[LANES];
        floats sums[LANES] = {0}, products[LANES] = {0};
        for (int r = 0; r < count; r++) {
            const size_t start = (size_t)(first + r) * columns;
            group[r] = (struct normalised_row){x + start, dy + start, gain, scales.means[first + r],
                                               scales.inverse_deviations[first + r]};
            FOR_EACH_VECTOR(columns, add_moments, group[r], &sums[r], &products[r], gain_gradient,
                            shift_gradient);
        }
        const floats mean_du = sum_each(sums) / (float)columns;
        const floats mean_product = sum_each(products) / (float)columns;
        for (int r = 0; r < count; r++)
            FOR_EACH_VECTOR(columns, remove_moments, group[r], mean_du[r], mean_product[r],
                            dx + (size_t)(first + r) * columns);
    }
}
