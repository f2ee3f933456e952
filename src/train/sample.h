/* Statistics read at most so many rows, spread over the split. */
#pragma once

#include "opo/base/macros.h"
#include "opo/decide/decision.h"

enum { COST_SAMPLES = 4096, PHOTO_SAMPLES = 256 };

static inline int sampled_row(int sample, int samples, int rows)
{
    return (int)((int64_t)sample * rows / samples);
}

/* How many rows, up to `most`, can be decided for in about this time. Fewer than 128 would say too
 * little, however slow the solver. */
static inline int affordable_rows(const struct decision_problem *problem, double microseconds,
                                  int most)
{
    const double each = problem->solve_microseconds + 1 + problem->variables / 200.0;
    return (int)MIN(MAX(microseconds / each, 128), most);
}
