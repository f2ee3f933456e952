#include "prizes.h"

#include <stdlib.h>

#include "opo/base/macros.h"

void prizes_init(struct prizes *prizes, const struct airspace *space, struct arena *arena)
{
    prizes->space = space;
    prizes->values = ARENA_ARRAY(arena, double, space->cell_count);
    prizes->sorted = ARENA_ARRAY(arena, double, space->open_count);
}

static int falling(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The greatest number of which all values are whole multiples, as 1 is for counts and 0.01 for
 * prices, or 0. The greatest value is 1. */
static double common_measure(const double *values, int count)
{
    double measure = 1;
    for (int i = 0; i < count; i++) {
        for (double rest = fabs(remainder(values[i], measure)); rest > 1e-8;) {
            const double smaller = fabs(remainder(measure, rest));
            measure = rest;
            rest = smaller;
        }
        if (measure < 1e-6)
            return 0;
        measure = 1 / rint(1 / measure);
    }
    for (int i = 0; i < count; i++)
        if (fabs(remainder(values[i], measure)) > 1e-14 * fabs(values[i]))
            return 0;
    return measure;
}

static double mean_between(const double *values, int count, double low, double high)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += CLAMP(values[i], low, high);
    return sum / count;
}

/* How far the best values stand above the rest of those in question, were none above `top`. */
static double spread_below(const struct prizes *prizes, double top)
{
    const int count = prizes->space->open_count - 1, range = prizes->space->range;
    const int pool = MIN(count, 2 * range);
    return mean_between(prizes->sorted, MAX(1, pool / 4), -top, top) -
           mean_between(prizes->sorted, pool, -top, top);
}

static void find_scales(struct prizes *prizes, int positives)
{
    const int count = prizes->space->open_count - 1, range = prizes->space->range;
    const double *sorted = prizes->sorted;
    prizes->high = sorted[MIN(range / 3, positives - 1)];
    /* A few huge rewards must not set the scale, unless they are all there is to choose. */
    prizes->spread = spread_below(prizes, sorted[MIN(range / 8, positives - 1)]);
    if (prizes->spread <= 0)
        prizes->spread = prizes->high / 2;
    const int pool = MIN(positives, 3 * range / 2);
    const double marginal = sorted[pool / 3] - sorted[pool - 1];
    prizes->fine_spread = marginal > 0 ? fmin(marginal, prizes->spread) : prizes->spread;
    prizes->move_price = range < count ? fmax(0, sorted[range] - prizes->fine_spread / 2) : 0;
}

/* A value that is not 0 keeps its sign. */
static double whole(double value)
{
    return value == 0 ? 0 : copysign(fmax(1, rint(fabs(value))), value);
}

void prizes_load(struct prizes *prizes, const double *rewards, enum rounding rounding)
{
    const struct airspace *space = prizes->space;
    const int count = space->open_count - 1, *cells = space->open + 1;
    double *values = prizes->values, *sorted = prizes->sorted;
    int positives = 0;
    for (int i = 0; i < count; i++) {
        sorted[i] = values[cells[i]] = rewards[airspace_tile(space, cells[i])];
        positives += sorted[i] > 0;
    }
    prizes->total = 0;
    prizes->unit = 1;
    if (positives == 0)
        return;
    qsort(sorted, count, sizeof *sorted, falling);

    /* No walk can afford a loss above all the gains together, however large it is. */
    const double largest = sorted[0], worst = -2.0 * positives;
    for (int i = 0; i < count; i++)
        sorted[i] = fmax(worst, sorted[i] / largest);
    while (sorted[positives - 1] == 0) /* too small beside the largest to be held */
        positives--;
    const double typical = fmax(sorted[MIN(space->range, positives) / 2], 0x1p-60);
    double measure = common_measure(sorted, count);
    prizes->lossless = measure > 0 || rounding == ROUND_FINELY;
    if (measure == 0)
        measure = typical * (rounding == ROUND_FINELY ? 0x1p-44 : 0x1p-24);

    prizes->unit = measure * largest;
    for (int i = 0; i < count; i++) {
        sorted[i] = whole(sorted[i] / measure);
        values[cells[i]] = whole(fmax(worst, values[cells[i]] / largest) / measure);
        prizes->total += fmax(0, sorted[i]);
    }
    find_scales(prizes, positives);
}
