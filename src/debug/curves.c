#include "opo/debug/curves.h"

#include <math.h>
#include <string.h>

static void halve(struct curves *curves)
{
    for (int from = 0; from < CURVE_BUCKETS; from += 2) {
        for (int kind = 0; kind < SERIES_KINDS; kind++) {
            const struct bucket a = curves->buckets[from][kind],
                                b = curves->buckets[from + 1][kind];
            curves->buckets[from / 2][kind] = (struct bucket){
                a.step_sum + b.step_sum, a.value_sum + b.value_sum, a.count + b.count};
        }
    }
    memset(curves->buckets[CURVE_BUCKETS / 2], 0, sizeof curves->buckets / 2);
    curves->shift++;
}

void curves_add(struct curves *curves, int64_t step, const struct step_record *record)
{
    const double norm = record->pi_gradient_norm;
    const double values[SERIES_KINDS] = {
        [SERIES_REGRET] = record->val_regret,
        [SERIES_LOSS] = record->loss,
        [SERIES_ROUTE_CHANGES] = record->route_changes,
        [SERIES_ZERO_GRADIENT] = isnan(norm) ? norm : norm == 0,
    };
    if (step < 1)
        return;
    while ((step - 1) >> curves->shift >= CURVE_BUCKETS)
        halve(curves);
    for (int kind = 0; kind < SERIES_KINDS; kind++) {
        struct bucket *bucket = &curves->buckets[(step - 1) >> curves->shift][kind];
        if (!isfinite(values[kind]))
            continue;
        bucket->step_sum += (double)step;
        bucket->value_sum += values[kind];
        bucket->count++;
    }
}

void curves_cut(struct curves *curves, int64_t step)
{
    for (int64_t bucket = step >> curves->shift; bucket < CURVE_BUCKETS; bucket++)
        memset(curves->buckets[bucket], 0, sizeof *curves->buckets);
}

struct series curves_series(const struct curves *curves, enum series_kind kind, struct arena *arena)
{
    double *steps = ARENA_ARRAY(arena, double, CURVE_BUCKETS);
    double *values = ARENA_ARRAY(arena, double, CURVE_BUCKETS);
    int count = 0;
    for (int i = 0; i < CURVE_BUCKETS && !arena->failed; i++) {
        const struct bucket *bucket = &curves->buckets[i][kind];
        if (bucket->count == 0)
            continue;
        steps[count] = bucket->step_sum / bucket->count;
        values[count++] = bucket->value_sum / bucket->count;
    }
    return (struct series){count, steps, values};
}
