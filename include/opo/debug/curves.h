/* A branch's measurements, in fixed memory however long it runs. */
#pragma once

#include "opo/base/arena.h"
#include "opo/debug/frame.h"

enum { CURVE_BUCKETS = 1024 };

struct bucket {
    double step_sum, value_sum, count;
};

/* Starts as {0}. A bucket holds 2^shift steps. */
struct curves {
    int shift;
    struct bucket buckets[CURVE_BUCKETS][SERIES_KINDS];
};

/* `step` counts the steps completed, this one included. */
void curves_add(struct curves *curves, int64_t step, const struct step_record *record);

/* Forgets all that came after `step`. */
void curves_cut(struct curves *curves, int64_t step);

struct series curves_series(const struct curves *curves, enum series_kind kind,
                            struct arena *arena);
