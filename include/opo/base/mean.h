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

/* The 97.5% point of Student's t, for 1 or more degrees of freedom: from a table, at the whole
 * number below, and past that by the Cornish-Fisher expansion. */
static inline double student_quantile(double freedom)
{
    static const double first[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447};
    const double x = 1 / freedom;
    return freedom < 7 ? first[(int)freedom - 1]
                       : 1.959964 + x * (2.372272 + x * (2.8225 + x * 2.5559));
}
