/* A vector of LANES floats. The including file defines LANES and KERNEL_TARGET. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "opo/base/vector.h"

#if LANES > 4
#include <immintrin.h>
#endif

#define KERNEL KERNEL_TARGET static
#define KERNEL_PART KERNEL_TARGET ALWAYS_INLINE

/* Before a loop of constant length, so that the arrays it indexes can live in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(LANES * sizeof(int32_t))));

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
    ints lane;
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
    else
        for (int i = 0; i < count; i++)
            values[i] = vector[i];
#endif
}
