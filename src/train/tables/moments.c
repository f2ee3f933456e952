/* The sample moments that a regression is made of. The rows are read three times: for the range of
 * each column, for the means and spreads of features and targets, and for their covariances. */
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
static const double covariance_effort = 1e11;

/* Of one column, less its first value, which keeps the sums small. */
struct column_sums {
    double weight, origin, sum, squares, lowest, highest;
};

static void add_value(struct column_sums *sums, double value, double weight)
{
    if (sums->weight == 0)
        sums->origin = sums->lowest = sums->highest = value;
    sums->weight += weight;
    sums->sum += weight * (value - sums->origin);
    sums->squares += weight * (value - sums->origin) * (value - sums->origin);
    sums->lowest = MIN(sums->lowest, value);
    sums->highest = MAX(sums->highest, value);
}

static double mean(const struct column_sums *sums)
{
    return sums->origin + (sums->weight > 0 ? sums->sum / sums->weight : 0);
}

static double deviation(const struct column_sums *sums)
{
    return sums->weight > 0
               ? sqrt(MAX(sums->squares - sums->sum * sums->sum / sums->weight, 0) / sums->weight)
               : 0;
}

/* Then no curve adds anything. The variance meets the Bhatia-Davis bound. */
static bool has_two_values(const struct column_sums *sums)
{
    const double bound = (sums->highest - mean(sums)) * (mean(sums) - sums->lowest);
    return pow(deviation(sums), 2) >= (1 - 1e-6) * bound;
}

/* The sign that makes all values at least 0, or 0 if no logarithm is to be taken. */
static float logarithm_sign(const struct column_sums *sums)
{
    return has_two_values(sums) ? 0 : sums->lowest >= 0 ? 1.0F : sums->highest <= 0 ? -1.0F : 0;
}

static double nearest_zero(const struct column_sums *sums)
{
    return MIN(fabs(sums->lowest), fabs(sums->highest));
}

/* Keeps values near zero from dominating the logarithm. */
static float logarithm_shift(const struct column_sums *sums)
{
    return (float)MAX(0.05 * fabs(mean(sums)) - nearest_zero(sums), 0);
}

struct moment_job {
    const struct regression *regression;
    const struct moment_request *request;
    int rows, samples;
    float *least;            /* (costs): of what the training rows take a logarithm of */
    float *readings, *costs; /* of the row at hand */
    struct column_sums *feature_sums, *target_sums; /* (features) and (costs) */
    struct column_sums *training;        /* (features, then costs): before any form is taken */
    float *feature_block, *target_block; /* BLOCK_ROWS of each */
};

static float drawn_in(float value, const struct column_sums *range)
{
    const double width = range->highest - range->lowest;
    return isnan(value) ? value
                        : (float)CLAMP(value, range->lowest - width, range->highest + width);
}

/* Nothing checks the fit that the validation rows join, so none of them may outweigh the rest. */
static void draw_in_row(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    for (int sensor = 0; sensor < r->shape.sensors; sensor++) {
        float *reading = job->readings + (size_t)sensor * r->shape.readings;
        for (int j = r->first[sensor]; j < r->first[sensor + 1]; j += r->kinds, reading++)
            *reading = drawn_in(*reading, &job->training[j]);
    }
    for (int i = 0; i < r->shape.costs; i++)
        job->costs[i] = drawn_in(job->costs[i], &job->training[r->feature_count + i]);
}

/* Reads a row, turns its costs into targets, and returns its weight. An error in a logarithm costs
 * more where costs are high, so such rows count for more: by the root, or a few would rule. */
static double fetch(const struct moment_job *job, int sample)
{
    const struct dataset *data = job->request->data;
    const struct targets *targets = &job->regression->targets;
    const int training = dataset_count(data, SPLIT_TRAIN);
    const struct table_schema *table = dataset_table(data);
    const int place = sampled_row(sample, job->samples, job->rows);
    const enum split split = place < training ? SPLIT_TRAIN : SPLIT_VAL;
    const int row = place < training ? place : place - training;
    dataset_readings(data, split, row, NULL, job->readings);
    dataset_costs(data, split, row, job->costs);
    for (int i = 0; !job->request->reads_costs && i < table->cost_place_count; i++)
        job->readings[table->cost_places[i]] = NAN;
    for (int i = 0; i < job->regression->shape.costs; i++)
        job->costs[i] /= job->request->cost_unit;
    if (split == SPLIT_VAL)
        draw_in_row(job);
    double level = 0;
    for (int i = 0; i < job->regression->shape.costs; i++) {
        if (targets->sign[i] == 0)
            continue;
        const float size =
            MAX(targets->sign[i] * job->costs[i] + targets->shift[i], job->least[i] / 2);
        level += size;
        job->costs[i] = logf(size);
    }
    return level > 0 ? sqrt(level) : 1;
}

/* Of the features and targets as they are so far, before they are standardised. */
static void sum_columns(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    memset(job->feature_sums, 0, (size_t)r->feature_count * sizeof *job->feature_sums);
    memset(job->target_sums, 0, (size_t)r->shape.costs * sizeof *job->target_sums);
    for (int sample = 0; sample < job->samples; sample++) {
        const double weight = fetch(job, sample);
        for (int sensor = 0; sensor < r->shape.sensors; sensor++) {
            const float *reading = job->readings + (size_t)sensor * r->shape.readings;
            for (int j = r->first[sensor]; j < r->first[sensor + 1]; reading++)
                for (int kind = 0; kind < r->kinds; kind++, j++)
                    if (!isnan(*reading))
                        add_value(&job->feature_sums[j], feature_form(&r->features[j], *reading),
                                  weight);
        }
        for (int i = 0; i < r->shape.costs; i++)
            add_value(&job->target_sums[i], job->costs[i], weight);
    }
}

/* A reading's second feature is its logarithm where that bends, and otherwise its distance from its
 * mean. If it has only one, that follows the link. */
static void choose_forms(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    const bool log_link = r->choice->link == LINK_LOG;
    for (int j = r->kinds - 1; (r->kinds == 2 || log_link) && j < r->feature_count; j += r->kinds) {
        const struct column_sums *sums = &job->feature_sums[j];
        if (logarithm_sign(sums) > 0 && (r->kinds == 1 || sums->highest > 2 * sums->lowest))
            r->features[j] = (struct feature){FORM_LOGARITHM, logarithm_shift(sums),
                                              .lowest = (float)sums->lowest};
        else if (r->kinds == 2 && !has_two_values(sums))
            r->features[j] = (struct feature){FORM_DISTANCE, .shift = (float)-mean(sums)};
    }
    for (int i = 0; log_link && i < r->shape.costs; i++) {
        r->targets.sign[i] = logarithm_sign(&job->target_sums[i]);
        r->targets.shift[i] = logarithm_shift(&job->target_sums[i]);
        job->least[i] = r->targets.shift[i] + (float)nearest_zero(&job->target_sums[i]);
    }
}

static void standardise(const struct moment_job *job)
{
    const struct regression *r = job->regression;
    for (int j = 0; j < r->feature_count; j++) {
        const struct column_sums *sums = &job->feature_sums[j];
        struct feature *feature = &r->features[j];
        const bool redundant = j % r->kinds == 1 && feature->form == FORM_PLAIN;
        feature->centre = (float)mean(sums);
        feature->gain = deviation(sums) > 1e-30 && !redundant ? (float)(1 / deviation(sums)) : 0;
        feature->reach = 3 * (float)(sums->highest - sums->lowest) * feature->gain;
    }
    for (int i = 0; i < r->shape.costs; i++) {
        const struct column_sums *sums = &job->target_sums[i];
        r->targets.centre[i] = (float)mean(sums);
        r->targets.scale[i] = (float)deviation(sums);
        /* An exponential may go beyond the training rows, but not without bound. */
        r->targets.highest[i] = r->targets.sign[i] != 0 ? (float)MIN(sums->highest + 2, 80) : 0;
    }
}

static void add_covariances(const struct moment_job *job, int first, int count)
{
    const struct regression *r = job->regression;
    const struct targets *t = &r->targets;
    const int features = r->feature_count, costs = r->shape.costs;
    for (int k = 0; k < count; k++) {
        const float share = (float)sqrt(fetch(job, first + k) / job->target_sums->weight);
        float *row = job->feature_block + (size_t)k * features;
        for (int sensor = 0; sensor < r->shape.sensors; sensor++)
            regression_features(r, job->readings, sensor, row);
        cblas_sscal(features, share, row, 1);
        for (int i = 0; i < costs; i++)
            job->target_block[(size_t)k * costs + i] =
                t->scale[i] > 0 ? share * (job->costs[i] - t->centre[i]) / t->scale[i] : 0;
    }
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, features, count, 1, job->feature_block,
                features, 1, r->covariance, features);
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, features, costs, count, 1,
                job->feature_block, features, job->target_block, costs, 1, t->covariance, costs);
}

bool moments_measure(const struct regression *r, const struct moment_request *request,
                     struct error *err)
{
    const size_t features = (size_t)r->feature_count, costs = (size_t)r->shape.costs;
    const int rows = dataset_count(request->data, SPLIT_TRAIN);
    const double affordable = covariance_effort / (double)(1 + features * (features + 2 * costs));
    SCOPED(arena_done) struct arena arena = {0};

    struct moment_job job = {
        r,
        request,
        rows,
        (int)MIN(rows, MAX(affordable, LEAST_ROWS)),
        ARENA_ARRAY(&arena, float, costs),
        ARENA_ARRAY(&arena, float, (size_t)r->shape.sensors * r->shape.readings),
        ARENA_ARRAY(&arena, float, costs),
        ARENA_ARRAY(&arena, struct column_sums, features),
        ARENA_ARRAY(&arena, struct column_sums, costs),
        ARENA_ARRAY(&arena, struct column_sums, features + costs),
        arena_take(&arena, BLOCK_ROWS, features * sizeof(float)),
        arena_take(&arena, BLOCK_ROWS, costs * sizeof(float))};
    if (arena.failed)
        return FAIL_MEMORY(err);
    const size_t bytes = r->float_count * sizeof(float);
    memset(r->features, 0, bytes - sizeof *r->choice);
    sum_columns(&job);
    memcpy(job.training, job.feature_sums, features * sizeof *job.training);
    memcpy(job.training + features, job.target_sums, costs * sizeof *job.training);
    choose_forms(&job);
    /* Forms follow the training rows alone, so that a trained correction still holds. */
    job.rows += request->with_validation ? dataset_count(request->data, SPLIT_VAL) : 0;
    job.samples = (int)MIN(job.rows, MAX(affordable, LEAST_ROWS));
    sum_columns(&job);
    standardise(&job);
    for (int first = 0; features > 0 && first < job.samples; first += BLOCK_ROWS)
        add_covariances(&job, first, MIN(BLOCK_ROWS, job.samples - first));
    for (size_t a = 0; a < features; a++)
        for (size_t b = 0; b < a; b++)
            r->covariance[b * features + a] = r->covariance[a * features + b];
    const uint64_t stamp = checksum(r->features, bytes - sizeof *r->choice, 0);
    r->choice->stamp[0] = (float)(stamp >> 40);
    r->choice->stamp[1] = (float)(stamp & 0xffffff);
    return true;
}
