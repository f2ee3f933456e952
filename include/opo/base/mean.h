#pragma once

#include <math.h>

/* NaN for no values. */
static inline double mean_of(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / count : NAN;
}
