#include "opo/study/report.h"

#include <math.h>
#include <string.h>

#include "opo/base/mean.h"
#include "opo/solve/dense.h"

static bool merge(struct report *report, const char *folder, const char *first, struct error *err)
{
    SCOPED(sweep_done) struct sweep other = {0};
    if (!sweep_load(&other, folder, err))
        return false;
    if (!sweep_match(&other, &report->sweep, err))
        return FAIL_AT(err, "%s holds another sweep than %s", folder, first);
    for (int job = 0; job < sweep_job_count(&report->sweep); job++)
        if (!report->results[job].present &&
            !sweep_read_result(&report->sweep, folder, job, &report->results[job], err))
            return false;
    return true;
}

static bool choose_over(struct report *report, const char *over, struct error *err)
{
    const struct sweep *sweep = &report->sweep;
    const char *usual = sweep->preset && sweep->preset->over ? sweep->preset->over : "seed";
    const char *wanted = over ? over : usual;
    report->over = json_object_get(sweep->varied, wanted) ? wanted : NULL;
    return report->over || !over || strcmp(over, "none") == 0 ||
           FAIL_USAGE(err, "--over: the sweep does not vary '%s'", over);
}

static void mean_and_deviation(const double *values, int count, double *mean, double *deviation)
{
    double squares = 0;
    *mean = mean_of(values, count);
    for (int i = 0; i < count; i++)
        squares += (values[i] - *mean) * (values[i] - *mean);
    *deviation = count > 1 ? sqrt(squares / (count - 1)) : NAN;
}

/* Sums up `members` jobs that lie `stride` apart. `values` has room for them. */
static struct report_row summarise(const struct report *report, int first, int stride, int members,
                                   double *values)
{
    struct report_row row = {.first_job = first};
    for (int m = 0; m < SCORE_COUNT; m++) {
        struct summary *summary = &row.summaries[m];
        *summary = (struct summary){.minimum = NAN, .best = NAN, .best_job = -1};
        row.count = 0;
        for (int job = first; job < first + members * stride; job += stride) {
            const struct job_result *result = &report->results[job];
            if (!result->present)
                continue;
            values[row.count++] = result->test[m];
            summary->minimum = fmin(summary->minimum, result->test[m]);
            const double sense = m == SCORE_COST && result->maximise ? -1 : 1;
            if (summary->best_job < 0 ||
                sense * result->val[m] < sense * report->results[summary->best_job].val[m]) {
                summary->best_job = job;
                summary->best = result->test[m];
            }
        }
        mean_and_deviation(values, row.count, &summary->mean, &summary->deviation);
    }
    return row;
}

/* Every job knows it, but only of its own data: so it is taken where the baselines have theirs. */
static struct report_row blind_row(const struct report *report)
{
    const struct sweep *sweep = &report->sweep;
    const struct job_result *source = NULL;
    bool one_set = true;
    struct option_row option;
    for (int i = 0; option_at(data_options, i, &option); i++)
        one_set = one_set && !json_object_get(sweep->varied, option.name);
    for (int job = 0; job < sweep_job_count(sweep); job++)
        if (report->results[job].present && (one_set || job == 0 || job >= sweep_grid_size(sweep)))
            source = &report->results[job];
    const double regret = source ? source->blind_regret : NAN;
    const double values[] = {regret, source ? source->blind_cost : NAN, NAN};
    struct report_row row = {.first_job = -1, .count = source != NULL};
    for (int m = 0; m < SCORE_COUNT; m++)
        row.summaries[m] = (struct summary){values[m], NAN, values[m], values[m], -1};
    return row;
}

static bool make_rows(struct report *report, struct error *err)
{
    const struct sweep *sweep = &report->sweep;
    const int jobs = sweep_job_count(sweep), grid = sweep_grid_size(sweep);
    const int members =
        report->over ? (int)json_array_size(json_object_get(sweep->varied, report->over)) : 1;
    const int stride = report->over ? sweep_axis_stride(sweep, report->over) : 1;
    report->rows = ARENA_ARRAY(&report->arena, struct report_row, jobs);
    double *values = ARENA_ARRAY(&report->arena, double, grid);
    if (report->arena.failed)
        return FAIL_MEMORY(err);
    for (int job = 0; job < jobs; job++) {
        if (job >= grid || job / stride % members == 0)
            report->rows[report->row_count++] =
                summarise(report, job, stride, job < grid ? members : 1, values);
        report->missing += !report->results[job].present;
        report->diverged += report->results[job].diverged;
    }
    report->grid_rows = report->row_count - BASELINE_COUNT;
    report->all = summarise(report, 0, 1, grid, values);
    report->blind = blind_row(report);
    return true;
}

bool report_read(struct report *report, char *const *folders, int folder_count, const char *over,
                 struct error *err)
{
    *report = (struct report){0};
    if (!sweep_load(&report->sweep, folders[0], err) || !choose_over(report, over, err))
        return false;
    report->results =
        ARENA_ARRAY(&report->arena, struct job_result, sweep_job_count(&report->sweep));
    if (!report->results)
        return FAIL_MEMORY(err);
    for (int i = 0; i < folder_count; i++)
        if (!merge(report, folders[i], folders[0], err))
            return false;
    return make_rows(report, err);
}

void report_done(struct report *report)
{
    for (int job = 0; report->results && job < sweep_job_count(&report->sweep); job++)
        json_decref(report->results[job].search);
    sweep_done(&report->sweep);
    arena_done(&report->arena);
}

bool report_spread(const struct job_result *result, enum score measure, struct spread *spread,
                   struct error *err)
{
    const json_t *list = json_object_get(result->search, score_names[measure]);
    const int count = (int)json_array_size(list);
    *spread = (struct spread){.count = count};
    if (count == 0)
        return true;
    OWNED(free) double *values = calloc((size_t)count, sizeof *values);
    if (!values)
        return FAIL_MEMORY(err);
    for (int i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, (size_t)i));
    dense_sort(values, count);
    mean_and_deviation(values, count, &spread->mean, &spread->deviation);
    spread->minimum = values[0];
    spread->median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    spread->maximum = values[count - 1];
    for (int i = 0; i < count; i++) {
        /* fmax() makes 0 of the NaN that equal values give. */
        const double share = (values[i] - values[0]) / (spread->maximum - values[0]);
        spread->bins[(int)fmin(fmax(share, 0) * SPREAD_BINS, SPREAD_BINS - 1)]++;
    }
    return true;
}
