/* A vector of LANES floats. The including file defines LANES and KERNEL_TARGET. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"

#if LANES > 4
#include <immintrin.h>
/* Sanitizers make these loops forty times slower, and with them every test that trains. They check
 * the same source in its baseline build, which the models' tests run. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined", "thread")))
#else
#define UNCHECKED
#endif

#define KERNEL KERNEL_TARGET UNCHECKED static
#define KERNEL_PART KERNEL_TARGET UNCHECKED ALWAYS_INLINE

/* Before a loop of constant length, so that the arrays it indexes can live in registers. For clang
 * the length must be a constant before inlining, so such loops run to their limit and skip. */
#define UNROLLED _Pragma("GCC unroll 32")

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint32_t bits __attribute__((vector_size(LANES * sizeof(uint32_t))));

/* For sum_each(): every other lane within each four, and every other four, of two vectors. */
#define FOUR_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3
#define ALTERNATE_FROM(i) (i), (i) + 2, (i) + LANES, (i) + LANES + 2
#if LANES == 16
#define LANE_BITS 4
#define ALTERNATE_LANES(i)                                                                         \
    ALTERNATE_FROM(i), ALTERNATE_FROM((i) + 4), ALTERNATE_FROM((i) + 8), ALTERNATE_FROM((i) + 12)
#define ALTERNATE_FOURS(i)                                                                         \
    FOUR_FROM(i), FOUR_FROM((i) + 8), FOUR_FROM((i) + 16), FOUR_FROM((i) + 24)
#elif LANES == 8
#define LANE_BITS 3
#define ALTERNATE_LANES(i) ALTERNATE_FROM(i), ALTERNATE_FROM((i) + 4)
#define ALTERNATE_FOURS(i) FOUR_FROM(i), FOUR_FROM((i) + 8)
#else
#define LANE_BITS 2
#define ALTERNATE_LANES(i) ALTERNATE_FROM(i)
#define ALTERNATE_FOURS(i) FOUR_FROM(i)
#endif

KERNEL_PART floats load(const float *values)
{
    floats vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

KERNEL_PART void store(float *values, floats vector)
{
    memcpy(values, &vector, sizeof vector);
}

/* All ones in the first `count` lanes. */
KERNEL_PART ints first_lanes(int count)
{
    ints lane = {0};
    UNROLLED
    for (int i = 0; i < LANES; i++)
        lane[i] = i;
    return lane < count;
}

/* These two touch only the first `count` values, from 1 to LANES. Other lanes read as 0. */
KERNEL_PART floats load_first(const float *values, int count)
{
    if (__builtin_constant_p(count) && count == LANES)
        return load(values);
#if LANES == 16
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), values);
#elif LANES == 8
    return _mm256_maskload_ps(values, (__m256i)first_lanes(count));
#else
    return (floats){values[0], count > 1 ? values[1] : 0, count > 2 ? values[2] : 0,
                    count > 3 ? values[3] : 0};
#endif
}

KERNEL_PART void store_first(float *values, floats vector, int count)
{
#if LANES == 16
    _mm512_mask_storeu_ps(values, (__mmask16)((1U << count) - 1), vector);
#else
    if (count == LANES)
        store(values, vector);
    else if (count == LANES / 2)
        memcpy(values, &vector, sizeof vector / 2);
    else
        for (int i = 0; i < MIN(count, LANES); i++)
            values[i] = vector[i];
#endif
}

/* Calls `function` for each vector of `count` values, with its offset and length. */
#define FOR_EACH_VECTOR(count, function, ...)                                                      \
    do {                                                                                           \
        const size_t whole_ = (size_t)(count) / LANES * LANES;                                     \
        for (size_t at_ = 0; at_ < whole_; at_ += LANES)                                           \
            function(at_, LANES, __VA_ARGS__);                                                     \
        if (whole_ < (size_t)(count))                                                              \
            function(whole_, (int)((size_t)(count)-whole_), __VA_ARGS__);                          \
    } while (0)

KERNEL_PART floats splat(float value)
{
    return value - (floats){0};
}

/* `yes` where the mask is all ones, and `no` where it is 0. */
KERNEL_PART floats choose(ints mask, floats yes, floats no)
{
    return (floats)((mask & (ints)yes) | (~mask & (ints)no));
}

/* If either is NaN, this is b. */
KERNEL_PART floats larger(floats a, floats b)
{
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

/* Moves the upper half of the lanes to the lower. */
KERNEL_PART floats upper_half(floats vector)
{
    floats moved = {0};
    UNROLLED
    for (int i = 0; i < LANES; i++)
        moved[i] = vector[i | LANES / 2];
    return moved;
}

/* Lane i of the result is the sum of the lanes of vectors[i], which are overwritten. */
KERNEL_PART floats sum_each(floats vectors[LANES])
{
    UNROLLED
    for (int round = 1; round <= LANE_BITS; round++) {
        const int pairs = LANES >> round;
        UNROLLED
        for (int i = 0; i < pairs; i++) {
            const floats a = vectors[2 * i], b = vectors[2 * i + 1];
            /* Shuffles within four lanes are the fast ones, so they come first. */
            if (round <= 2)
                vectors[i] = __builtin_shufflevector(a, b, ALTERNATE_LANES(0)) +
                             __builtin_shufflevector(a, b, ALTERNATE_LANES(1));
            else
                vectors[i] = __builtin_shufflevector(a, b, ALTERNATE_FOURS(0)) +
                             __builtin_shufflevector(a, b, ALTERNATE_FOURS(4));
        }
    }
    return vectors[0];
}

/* 2 to the power x, for x < 127, to two parts in 10⁷: the nearest whole power, times a minimax
 * polynomial of the fraction that is left. */
KERNEL_PART floats power_of_two(floats x)
{
    const float coefficients[] = {0.00132647272F, 0.00967151281F, 0.0555073374F,
                                  0.240222421F,   0.693146978F,   1};
#if LANES == 16
    const floats whole = _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    /* The addition rounds, and leaves the power's biased exponent in the lowest bits. */
    const float shift = 0x1.8p23F + 127;
    x = larger(splat(-127), x);
    const floats shifted = x + shift, whole = shifted - shift;
#endif
    floats result = splat(coefficients[0]);
    UNROLLED
    for (int i = 1; i < COUNT_OF(coefficients); i++)
        result = result * (x - whole) + coefficients[i];
#if LANES == 16
    return _mm512_scalef_ps(result, whole);
#else
    return result * (floats)((bits)shifted << 23);
#endif
}
