#include "opo/debug/curves.h"

#include <math.h>
#include <string.h>

static void halve(struct curve *curve)
{
    for (int from = 0; from < CURVE_BUCKETS; from += 2) {
        const struct bucket a = curve->buckets[from], b = curve->buckets[from + 1];
        curve->buckets[from / 2] =
            (struct bucket){a.step_sum + b.step_sum, a.value_sum + b.value_sum, a.count + b.count};
    }
    memset(&curve->buckets[CURVE_BUCKETS / 2], 0, sizeof curve->buckets / 2);
    curve->shift++;
}

void curve_add(struct curve *curve, int64_t step, double value)
{
    if (step < 1 || !isfinite(value))
        return;
    while ((step - 1) >> curve->shift >= CURVE_BUCKETS)
        halve(curve);
    struct bucket *bucket = &curve->buckets[(step - 1) >> curve->shift];
    bucket->step_sum += (double)step;
    bucket->value_sum += value;
    bucket->count++;
}

void curves_add(struct curve curves[SERIES_KINDS], int64_t step, const struct step_record *record)
{
    const double norm = record->pi_gradient_norm;
    curve_add(&curves[SERIES_REGRET], step, record->val_regret);
    curve_add(&curves[SERIES_LOSS], step, record->loss);
    curve_add(&curves[SERIES_ROUTE_CHANGES], step, record->route_changes);
    curve_add(&curves[SERIES_ZERO_GRADIENT], step, isnan(norm) ? norm : norm == 0);
}

void curve_cut(struct curve *curve, int64_t step)
{
    for (int64_t bucket = step >> curve->shift; bucket < CURVE_BUCKETS; bucket++)
        curve->buckets[bucket] = (struct bucket){0};
}

struct series curve_series(const struct curve *curve, struct arena *arena)
{
    double *steps = ARENA_ARRAY(arena, double, CURVE_BUCKETS);
    double *values = ARENA_ARRAY(arena, double, CURVE_BUCKETS);
    int count = 0;
    for (int i = 0; i < CURVE_BUCKETS && !arena->failed; i++) {
        const struct bucket *bucket = &curve->buckets[i];
        if (bucket->count == 0)
            continue;
        steps[count] = bucket->step_sum / bucket->count;
        values[count++] = bucket->value_sum / bucket->count;
    }
    return (struct series){count, steps, values};
}
