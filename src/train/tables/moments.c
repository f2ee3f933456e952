/* The sample moments that a regression is made of. The rows are read three times: for the range of
 * each column, for the mean and spread of its logarithm, and for the covariances. */
#include "moments.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "../sample.h"
#include "opo/base/macros.h"
#include "opo/data/table.h"
#include "opo/io/file.h"

enum { BLOCK_ROWS = 256, LEAST_ROWS = 20000 };

/* Wide tables give only so many rows as this many multiplications allow. */
static const double covariance_effort = 2e11;

/* Of one column, less its first value, which keeps the sums small. */
struct column_sums {
    double count, origin, sum, squares, lowest, highest;
};

static void add_value(struct column_sums *sums, double value)
{
    if (sums->count++ == 0)
        sums->origin = sums->lowest = sums->highest = value;
    sums->sum += value - sums->origin;
    sums->squares += (value - sums->origin) * (value - sums->origin);
    sums->lowest = MIN(sums->lowest, value);
    sums->highest = MAX(sums->highest, value);
}

static double mean(const struct column_sums *sums)
{
    return sums->origin + sums->sum / MAX(sums->count, 1);
}

static double deviation(const struct column_sums *sums)
{
    const double count = MAX(sums->count, 1);
    return sqrt(MAX(sums->squares - sums->sum * sums->sum / count, 0) / count);
}

/* The sign that makes all values at least 0; or 0 if there is none, or if a logarithm would add
 * nothing. That is so with two values, when the variance meets the Bhatia-Davis bound. */
static float logarithm_sign(const struct column_sums *sums)
{
    const double bound = (sums->highest - mean(sums)) * (mean(sums) - sums->lowest);
    if (pow(deviation(sums), 2) >= (1 - 1e-6) * bound)
        return 0;
    return sums->lowest >= 0 ? 1.0F : sums->highest <= 0 ? -1.0F : 0;
}

/* Keeps values near zero from ruling the logarithm. */
static float logarithm_shift(const struct column_sums *sums)
{
    return (float)MAX(0.05 * fabs(mean(sums)) - MIN(fabs(sums->lowest), fabs(sums->highest)), 0);
}

struct moment_job {
    const struct regression *regression;
    const struct moment_request *request;
    int rows, samples;
    float *readings, *costs;                        /* of the row at hand */
    struct column_sums *feature_sums, *target_sums; /* (features), and (LINK_COUNT, costs) */
    float *feature_block, *target_block;            /* BLOCK_ROWS of each */
};

static void fetch(const struct moment_job *job, int sample)
{
    const struct dataset *data = job->request->data;
    const int training = dataset_count(data, SPLIT_TRAIN);
    const int place = sampled_row(sample, job->samples, job->rows);
    const enum split split = place < training ? SPLIT_TRAIN : SPLIT_VAL;
    const int row = place < training ? place : place - training;
    dataset_readings(data, split, row, NULL, job->readings);
    dataset_costs(data, split, row, job->costs);
    for (int i = 0; i < job->regression->shape.costs; i++)
        job->costs[i] /= job->request->cost_unit;
    const int *cost_reading = dataset_table(data)->cost_reading;
    for (int i = 0; !job->request->reads_costs && i < job->regression->shape.costs; i++)
        if (cost_reading[i] >= 0)
            job->readings[cost_reading[i]] = NAN;
}

static float target(const struct targets *targets, int i, float cost)
{
    return targets->sign[i] != 0 ? logf(targets->sign[i] * cost + targets->shift[i]) : cost;
}

/* Takes the sums of the plain columns, or of the logarithms that have a gain so far. */
static void sum_columns(const struct moment_job *job, enum link link)
{
    const struct regression *r = job->regression;
    const bool has_features = (int)link < r->kinds;
    for (int sample = 0; sample < job->samples; sample++) {
        fetch(job, sample);
        for (int sensor = 0; has_features && sensor < r->shape.sensors; sensor++) {
            const float *reading = job->readings + (size_t)sensor * r->shape.readings;
            for (int j = r->first[sensor] + (int)link; j < r->first[sensor + 1];
                 j += r->kinds, reading++)
                if (!isnan(*reading) && (link == LINK_IDENTITY || r->features[j].gain != 0))
                    add_value(&job->feature_sums[j],
                              link == LINK_LOG ? logf(*reading + r->features[j].shift) : *reading);
        }
        for (int i = 0; i < r->shape.costs; i++)
            add_value(&job->target_sums[link * r->shape.costs + i],
                      target(&r->targets[link], i, job->costs[i]));
    }
}

static void choose_logarithms(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    for (int j = 0; r->kinds == 2 && j < r->feature_count; j += 2) {
        const struct column_sums *sums = &job->feature_sums[j];
        r->features[j + 1] = (struct feature){.gain = logarithm_sign(sums) > 0,
                                              .shift = logarithm_shift(sums),
                                              .lowest = (float)sums->lowest};
    }
    for (int i = 0; i < r->shape.costs; i++) {
        r->targets[LINK_LOG].sign[i] = logarithm_sign(&job->target_sums[i]);
        r->targets[LINK_LOG].shift[i] = logarithm_shift(&job->target_sums[i]);
    }
}

static void standardise(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    for (int j = 0; j < r->feature_count; j++) {
        const struct column_sums *sums = &job->feature_sums[j];
        const double spread = deviation(sums);
        r->features[j].centre = (float)mean(sums);
        r->features[j].gain = spread > 1e-30 ? (float)(1 / spread) : 0;
        r->features[j].reach = 3 * (float)(sums->highest - sums->lowest) * r->features[j].gain;
    }
    const struct column_sums *sums = job->target_sums;
    for (const struct targets *t = r->targets; t < r->targets + LINK_COUNT; t++)
        for (int i = 0; i < r->shape.costs; i++, sums++) {
            t->centre[i] = (float)mean(sums);
            t->scale[i] = (float)deviation(sums);
            /* An exponential may go beyond the training rows, but not without bound. */
            t->highest[i] = t->sign[i] != 0 ? (float)MIN(sums->highest + 2, 80) : 0;
        }
}

static void add_covariances(const struct moment_job *job, int first, int count)
{
    const struct regression *r = job->regression;
    const int features = r->feature_count, costs = r->shape.costs;
    for (int k = 0; k < count; k++) {
        fetch(job, first + k);
        for (int sensor = 0; sensor < r->shape.sensors; sensor++)
            regression_features(r, job->readings, sensor,
                                job->feature_block + (size_t)k * features);
        float *value = job->target_block + (size_t)k * LINK_COUNT * costs;
        for (const struct targets *t = r->targets; t < r->targets + LINK_COUNT; t++)
            for (int i = 0; i < costs; i++)
                *value++ = t->scale[i] > 0
                               ? (target(t, i, job->costs[i]) - t->centre[i]) / t->scale[i]
                               : 0;
    }
    const float share = 1.0F / (float)job->samples;
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, features, count, share, job->feature_block,
                features, 1, r->covariance, features);
    for (int link = 0; link < LINK_COUNT; link++)
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, features, costs, count, share,
                    job->feature_block, features, job->target_block + (size_t)link * costs,
                    LINK_COUNT * costs, 1, r->targets[link].covariance, costs);
}

static void measure(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    const size_t features = (size_t)r->feature_count, bytes = r->float_count * sizeof(float);
    const struct regression_choice choice = *r->choice;
    memset(r->choice, 0, bytes);
    sum_columns(job, LINK_IDENTITY);
    choose_logarithms(job);
    sum_columns(job, LINK_LOG);
    standardise(job);
    for (int first = 0; features > 0 && first < job->samples; first += BLOCK_ROWS)
        add_covariances(job, first, MIN(BLOCK_ROWS, job->samples - first));
    for (size_t a = 0; a < features; a++)
        for (size_t b = 0; b < a; b++)
            r->covariance[b * features + a] = r->covariance[a * features + b];
    const uint64_t stamp = checksum(r->choice, bytes, 0);
    *r->choice = (struct regression_choice){
        choice.link, choice.ridge, {(float)(stamp >> 40), (float)(stamp & 0xffffff)}};
}

bool moments_measure(const struct regression *regression, const struct moment_request *request,
                     struct error *err)
{
    const struct model_shape *shape = &regression->shape;
    const size_t features = (size_t)regression->feature_count,
                 targets = (size_t)LINK_COUNT * shape->costs;
    const int rows = dataset_count(request->data, SPLIT_TRAIN) +
                     (request->with_validation ? dataset_count(request->data, SPLIT_VAL) : 0);
    const double affordable = covariance_effort / (double)(1 + features * (features + 2 * targets));
    SCOPED(arena_done) struct arena arena = {0};
    const struct moment_job job = {
        regression,
        request,
        rows,
        (int)MIN(rows, MAX(affordable, LEAST_ROWS)),
        ARENA_ARRAY(&arena, float, (size_t)shape->sensors * shape->readings),
        ARENA_ARRAY(&arena, float, shape->costs),
        ARENA_ARRAY(&arena, struct column_sums, features),
        ARENA_ARRAY(&arena, struct column_sums, targets),
        arena_take(&arena, BLOCK_ROWS, features * sizeof(float)),
        arena_take(&arena, BLOCK_ROWS, targets * sizeof(float))};
    if (arena.failed)
        return FAIL_MEMORY(err);
    measure(&job);
    return true;
}
