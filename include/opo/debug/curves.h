/* Measurements against steps, in fixed memory however long a run goes on. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/series.h"
#include "opo/train/trainer.h"

enum { CURVE_BUCKETS = 1024 };

/* Starts as {0}. A bucket holds 2^shift steps. */
struct curve {
    int shift;
    struct bucket {
        double step_sum, value_sum, count;
    } buckets[CURVE_BUCKETS];
};

/* `step` counts the steps completed, this one included. A value that is not finite is left out. */
void curve_add(struct curve *curve, int64_t step, double value);

/* Forgets all that came after `step`. */
void curve_cut(struct curve *curve, int64_t step);

/* A long run's points are means over neighbouring steps. */
struct series curve_series(const struct curve *curve, struct arena *arena);

enum series_kind {
    SERIES_REGRET, /* on the validation split */
    SERIES_LOSS,
    SERIES_ROUTE_CHANGES, /* sensors that entered or left the route, per update of π */
    SERIES_ZERO_GRADIENT, /* the share of π's updates whose gradient was zero */
    SERIES_KINDS,
};

void curves_add(struct curve curves[SERIES_KINDS], int64_t step, const struct step_record *record);
