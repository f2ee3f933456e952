/* A branch's measurements, in fixed memory however long it runs. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/series.h"
#include "opo/train/trainer.h"

enum series_kind {
    SERIES_REGRET, /* on the validation split */
    SERIES_LOSS,
    SERIES_ROUTE_CHANGES, /* tiles that entered or left the route, per update of π */
    SERIES_ZERO_GRADIENT, /* the share of π's updates whose gradient was zero */
    SERIES_KINDS,
};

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

/* A long run's points are means over neighbouring steps. */
struct series curves_series(const struct curves *curves, enum series_kind kind,
                            struct arena *arena);
