/* Statistics read at most so many rows, spread over the split. */
#pragma once

#include <stdint.h>

enum { COST_SAMPLES = 4096, PHOTO_SAMPLES = 256 };

static inline int sampled_row(int sample, int samples, int rows)
{
    return (int)((int64_t)sample * rows / samples);
}
