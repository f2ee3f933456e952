#include "opo/predict/regression.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

/* The covariance grows with the square of the features. */
enum { MAX_READINGS = 8192, MAX_CURVED_READINGS = 512 };

static float *take(const float *constants, size_t *used, size_t count)
{
    const union {
        const float *given;
        float *owned;
    } part = {constants ? constants + *used : NULL};
    *used += count;
    return part.owned;
}

struct regression regression_at(const struct regression *layout, const float *constants)
{
    struct regression r = *layout;
    const size_t features = (size_t)r.feature_count, costs = (size_t)r.shape.costs;
    r.float_count = 0;
    r.choice = (void *)take(constants, &r.float_count, sizeof *r.choice / sizeof(float));
    r.features =
        (void *)take(constants, &r.float_count, features * sizeof *r.features / sizeof(float));
    r.covariance = take(constants, &r.float_count, features * features);
    r.targets.sign = take(constants, &r.float_count, costs);
    r.targets.shift = take(constants, &r.float_count, costs);
    r.targets.centre = take(constants, &r.float_count, costs);
    r.targets.scale = take(constants, &r.float_count, costs);
    r.targets.highest = take(constants, &r.float_count, costs);
    r.targets.covariance = take(constants, &r.float_count, features * costs);
    return r;
}

bool regression_lay_out(struct regression *layout, const struct model_shape *shape, bool curved,
                        struct arena *arena, struct error *err)
{
    int *first = ARENA_ARRAY(arena, int, shape->sensors + 1);
    if (!first)
        return FAIL_MEMORY(err);
    int64_t readings = 0;
    for (int i = 0; i < shape->sensors; i++)
        readings += shape->widths[i];
    if (readings > MAX_READINGS)
        return FAIL(err,
                    "the sensors have %lld readings in all, counting each category as one, and the "
                    "limit is %d",
                    (long long)readings, MAX_READINGS);
    const int kinds = curved && readings <= MAX_CURVED_READINGS ? 2 : 1;
    for (int i = 0; i < shape->sensors; i++)
        first[i + 1] = first[i] + kinds * shape->widths[i];
    *layout = regression_at(
        &(struct regression){*shape, kinds, first[shape->sensors], .first = first}, NULL);
    return true;
}

void regression_features(const struct regression *regression, const float *readings, int sensor,
                         float *features)
{
    const int first = regression->first[sensor], kinds = regression->kinds;
    readings += (size_t)sensor * regression->shape.readings;
    for (int j = first; j < regression->first[sensor + 1]; j += kinds, readings++)
        for (int kind = 0; kind < kinds; kind++) {
            const struct feature *feature = &regression->features[j + kind];
            features[j + kind] = 0;
            if (feature->gain == 0 || isnan(*readings))
                continue;
            const float value = feature_form(feature, *readings);
            features[j + kind] =
                CLAMP((value - feature->centre) * feature->gain, -feature->reach, feature->reach);
        }
}

void conditional_init(struct conditional *conditional, const struct regression *regression,
                      struct arena *arena)
{
    const size_t features = (size_t)regression->feature_count;
    *conditional = (struct conditional){0, ARENA_ARRAY(arena, int, features),
                                        ARENA_ARRAY(arena, double, features *features)};
}

static bool factorise(const struct conditional *conditional, const struct regression *regression,
                      double ridge)
{
    const int count = conditional->count;
    for (int a = 0; a < count; a++) {
        const float *row =
            regression->covariance + (size_t)conditional->features[a] * regression->feature_count;
        for (int b = 0; b <= a; b++)
            conditional->factor[(size_t)a * count + b] =
                row[conditional->features[b]] + (a == b ? ridge : 0);
    }
    return count == 0 ||
           LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', count, conditional->factor, count) == 0;
}

void conditional_set(struct conditional *conditional, const struct regression *regression,
                     const uint8_t *seen)
{
    conditional->count = 0;
    for (int i = 0; i < regression->shape.sensors; i++)
        for (int j = regression->first[i]; seen[i] && j < regression->first[i + 1]; j++)
            if (regression->features[j].gain != 0)
                conditional->features[conditional->count++] = j;
    /* Rounding can leave a covariance a little short of positive definite. */
    for (int tries = 0;
         !factorise(conditional, regression, regression->choice->ridge * pow(10, tries)); tries++)
        if (tries == 8)
            conditional->count = 0;
}

void conditional_whiten(const struct conditional *conditional, const float *matrix, int columns,
                        double *whitened)
{
    const int count = conditional->count;
    for (int a = 0; a < count; a++)
        for (int i = 0; i < columns; i++)
            whitened[(size_t)a * columns + i] =
                matrix[(size_t)conditional->features[a] * columns + i];
    if (count > 0)
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, count,
                    columns, 1, conditional->factor, count, whitened, columns);
}

void conditional_finish(const struct conditional *conditional, int columns, double *whitened)
{
    if (conditional->count > 0)
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit,
                    conditional->count, columns, 1, conditional->factor, conditional->count,
                    whitened, columns);
}

void conditional_invert(const struct conditional *conditional, double *precision)
{
    const size_t count = (size_t)conditional->count;
    if (count == 0)
        return;
    memcpy(precision, conditional->factor, count * count * sizeof *precision);
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (int)count, precision, (int)count);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < a; b++)
            precision[b * count + a] = precision[a * count + b];
}
