/* The changes of basis in Winograd's convolution; see convolution.h. */
#pragma once

#include "kernels.h"
#include "lanes.h"

/* For polynomials evaluated at 0, 1, -1, 2 and infinity. */
static const float BASES[][POINTS][POINTS] = {
    [BASIS_INPUT] = {{2, -1, -2, 1, 0},
                     {0, -2, -1, 1, 0},
                     {0, 2, -3, 1, 0},
                     {0, -1, 0, 1, 0},
                     {0, 2, -1, -2, 1}},
    [BASIS_WEIGHT] = {{1 / 2.F, 0, 0},
                      {-1 / 2.F, -1 / 2.F, -1 / 2.F},
                      {-1 / 6.F, 1 / 6.F, -1 / 6.F},
                      {1 / 6.F, 2 / 6.F, 4 / 6.F},
                      {0, 0, 1}},
    [BASIS_OUTPUT] = {{1, 0, 0}, {1, 1, 1}, {1, -1, 1}, {1, 2, 4}, {0, 0, 1}},
};

/* result = (T square)ᵀ, where T is the basis or its transpose; twice over, that is T square Tᵀ.
 * T is known when this is compiled, so its zeros cost nothing. */
KERNEL_PART void change_columns(enum basis basis, bool transposed, int columns,
                                floats square[POINTS][POINTS], floats result[POINTS][POINTS])
{
    const int before = transposed ? POINTS : basis_side(basis);
    const int after = transposed ? basis_side(basis) : POINTS;
    UNROLLED
    for (int column = 0; column < columns; column++) {
        UNROLLED
        for (int row = 0; row < after; row++) {
            floats sum = splat(-0.F); /* adding this changes nothing, not even a 0 */
            UNROLLED
            for (int i = 0; i < before; i++) {
                const float factor = transposed ? BASES[basis][i][row] : BASES[basis][row][i];
                if (factor != 0)
                    sum += factor * square[i][column];
            }
            result[column][row] = sum;
        }
    }
}

KERNEL_PART void expand_vector(size_t at, int count, enum basis basis, const int *rows,
                               const float *x, size_t channels, float *planes, size_t stride)
{
    const int side = basis_side(basis), area = side * side;
    floats square[POINTS][POINTS], half[POINTS][POINTS];
    UNROLLED
    for (int i = 0; i < area; i++)
        square[i / side][i % side] =
            rows[i] < 0 ? splat(0) : load_first(x + rows[i] * channels + at, count);
    change_columns(basis, false, side, square, half);
    change_columns(basis, false, POINTS, half, square);
    UNROLLED
    for (int i = 0; i < PLANES; i++)
        store_first(planes + i * stride + at, square[i / POINTS][i % POINTS], count);
}

KERNEL_PART void collect_vector(size_t at, int count, enum basis basis, const int *rows,
                                const float *planes, size_t stride, size_t channels, float *y)
{
    const int side = basis_side(basis), area = side * side;
    floats square[POINTS][POINTS], half[POINTS][POINTS];
    UNROLLED
    for (int i = 0; i < PLANES; i++)
        square[i / POINTS][i % POINTS] = load_first(planes + i * stride + at, count);
    change_columns(basis, true, POINTS, square, half);
    change_columns(basis, true, side, half, square);
    UNROLLED
    for (int i = 0; i < area; i++) {
        if (rows[i] < 0)
            continue;
        float *sum = y + rows[i] * channels + at;
        store_first(sum, load_first(sum, count) + square[i / side][i % side], count);
    }
}

KERNEL_PART void expand_in(enum basis basis, struct patches patches, const float *x,
                           struct planes planes)
{
    const size_t area = (size_t)basis_side(basis) * basis_side(basis);
    for (size_t p = 0; p < (size_t)patches.count; p++)
        FOR_EACH_VECTOR(planes.channels, expand_vector, basis, patches.rows + p * area, x,
                        planes.channels, planes.values + p * planes.channels, planes.stride);
}

KERNEL_PART void collect_in(enum basis basis, struct patches patches, struct planes planes,
                            float *y)
{
    const size_t area = (size_t)basis_side(basis) * basis_side(basis);
    for (size_t p = 0; p < (size_t)patches.count; p++)
        FOR_EACH_VECTOR(planes.channels, collect_vector, basis, patches.rows + p * area,
                        planes.values + p * planes.channels, planes.stride, planes.channels, y);
}

KERNEL void expand(struct patches patches, const float *x, struct planes planes)
{
    if (patches.basis == BASIS_INPUT)
        expand_in(BASIS_INPUT, patches, x, planes);
    else if (patches.basis == BASIS_WEIGHT)
        expand_in(BASIS_WEIGHT, patches, x, planes);
    else
        expand_in(BASIS_OUTPUT, patches, x, planes);
}

KERNEL void collect(struct patches patches, struct planes planes, float *y)
{
    if (patches.basis == BASIS_INPUT)
        collect_in(BASIS_INPUT, patches, planes, y);
    else if (patches.basis == BASIS_WEIGHT)
        collect_in(BASIS_WEIGHT, patches, planes, y);
    else
        collect_in(BASIS_OUTPUT, patches, planes, y);
}
