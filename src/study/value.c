#include "opo/study/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/mean.h"
#include "opo/base/text.h"
#include "opo/io/csv.h"

/* Shares of one run's epochs: with eight ranges they come to 2.5 runs. */
static const double pretraining_share = 0.5, learning_share = 0.13, tuning_share = 0.12;

static const double normal_quantile = 1.959964; /* of a 95% interval */

static void add_range(struct value_request *request, int range)
{
    int place = 0;
    while (place < request->range_count && request->ranges[place] < range)
        place++;
    if (range == 0 || (place < request->range_count && request->ranges[place] == range))
        return;
    memmove(&request->ranges[place + 1], &request->ranges[place],
            (size_t)(request->range_count++ - place) * sizeof range);
    request->ranges[place] = range;
}

bool value_parse_ranges(struct value_request *request, const char *list, struct error *err)
{
    char text[OPTION_TEXT_SIZE], *rest = text;
    snprintf(text, sizeof text, "%s", list);
    request->range_count = 0;
    for (const char *word; (word = strsep(&rest, ","));) {
        int range;
        if (!text_to_int(word, &range) || range < 0 || range > ROUTE_MAX_RANGE)
            return FAIL_USAGE(err, "a range must be a whole number from 0 to %d, not '%s'",
                              ROUTE_MAX_RANGE, word);
        if (request->range_count == VALUE_MAX_RANGES)
            return FAIL_USAGE(err, "at most %d ranges can be compared", VALUE_MAX_RANGES);
        add_range(request, range);
    }
    return request->range_count > 0 || FAIL_USAGE(err, "one of the ranges must be above 0");
}

bool value_check(const struct value_request *request, struct error *err)
{
    return acquire_has_drone(&request->settings.acquire) ||
           FAIL_USAGE(err, "range has a value only for a drone, not for sensors or constraints");
}

/* Even ones, since a closed walk has an even number of moves. */
static void add_usual_ranges(struct value_request *request, struct grid grid)
{
    static const int per_144_tiles[] = {8, 16, 24, 36, 48, 60, 72, 96};
    for (int i = 0; i < COUNT_OF(per_144_tiles); i++)
        add_range(request,
                  CLAMP(2 * (per_144_tiles[i] * grid_size(grid) / 288), 2, ROUTE_MAX_RANGE));
}

/* Pretraining is a whole run of its own, so that its rate has fallen when the others take over. Its
 * range is fixed, so that no range's result depends on which others are asked for. */
static void plan_job(const struct value_request *request, int range, const struct dataset *data,
                     struct study_job *job)
{
    struct settings *settings = &job->settings, *pretraining = &job->pretraining;
    *settings = request->settings;
    const double epochs =
        request->budget * settings_epochs(settings, dataset_count(data, SPLIT_TRAIN));
    settings->search_trials = (int)ceil(settings->search_trials * request->budget * learning_share);
    settings->search_rank = 1;
    *pretraining = *settings;
    pretraining->acquire.range = MIN(grid_size(dataset_shape(data)->grid) / 3, ROUTE_MAX_RANGE);
    pretraining->pretrain_epochs = pretraining_share * epochs;
    pretraining->search_trials = 0;
    pretraining->learn_epochs = pretraining->tune_epochs = 0;
    settings->acquire.range = range;
    settings->pretrain_epochs = 0;
    settings->learn_epochs = learning_share * epochs;
    settings->tune_epochs = tuning_share * epochs;
    snprintf(job->name, JOB_NAME_SIZE, "range-%d", range);
    snprintf(job->pretraining_name, JOB_NAME_SIZE, VALUE_PRETRAINING);
}

/* The ratio of the sums of (a − b) and of `base`, or with no base the mean of (a − b). The interval
 * is the normal one of the delta method. */
static struct interval estimate_ratio(const double *a, const double *b, const double *base,
                                      int count)
{
    double difference = 0, total = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        difference += a[i] - b[i];
        total += base ? base[i] : 1;
    }
    const double ratio = difference / total;
    for (int i = 0; i < count; i++) {
        const double residual = a[i] - b[i] - ratio * (base ? base[i] : 1);
        squares += residual * residual;
    }
    const double margin =
        count > 1 ? normal_quantile * sqrt(squares * count / (count - 1)) / total : NAN;
    return (struct interval){ratio, ratio - margin, ratio + margin};
}

/* Each test map's true path cost: the best, and under the newest two points. */
struct map_costs {
    double *optimal, *chosen, *before;
};

static void add_point(struct value_curve *curve, struct map_costs *costs)
{
    struct value_point *point = &curve->points[curve->done];
    point->mean_cost = mean_of(costs->chosen, curve->rows);
    point->regret = estimate_ratio(costs->chosen, costs->optimal, costs->optimal, curve->rows);
    if (point->regret.low < 0)
        point->regret.low = 0;
    point->saving = (struct interval){NAN, NAN, NAN};
    if (curve->done > 0) {
        const struct interval saved =
            estimate_ratio(costs->before, costs->chosen, NULL, curve->rows);
        const double moves = point->range - point[-1].range;
        point->saving =
            (struct interval){saved.value / moves, saved.low / moves, saved.high / moves};
    }
    *costs = (struct map_costs){costs->optimal, costs->before, costs->chosen};
    curve->done++;
}

static bool measure_blind(const struct dataset *data, struct value_curve *curve,
                          struct map_costs *costs, struct arena *scratch, struct error *err)
{
    *costs = (struct map_costs){ARENA_ARRAY(scratch, double, curve->rows),
                                ARENA_ARRAY(scratch, double, curve->rows),
                                ARENA_ARRAY(scratch, double, curve->rows)};
    if (scratch->failed)
        return FAIL_MEMORY(err);
    struct evaluation val, test;
    if (!blind_evaluate(data, SPLIT_VAL, NULL, &val, NULL, NULL, err) ||
        !blind_evaluate(data, SPLIT_TEST, NULL, &test, costs->chosen, costs->optimal, err))
        return false;
    curve->mean_optimal_cost = test.mean_optimal_cost;
    curve->points[0].val_mean_cost = val.mean_cost;
    add_point(curve, costs);
    return true;
}

static bool measure_trained(const struct dataset *data, const struct trained *trained,
                            struct value_curve *curve, struct map_costs *costs, struct arena *arena,
                            struct error *err)
{
    const struct route *route = trained->policy.route;
    struct evaluation val, test;
    if (!predictor_evaluate(trained->predictor, data, SPLIT_VAL, route->seen, &val, NULL, NULL,
                            err) ||
        !predictor_evaluate(trained->predictor, data, SPLIT_TEST, route->seen, &test, costs->chosen,
                            NULL, err))
        return false;
    struct route *copy = arena_take(arena, route_size(dataset_counts(data)->sensors), 1);
    if (!copy)
        return FAIL_MEMORY(err);
    curve->points[curve->done].route =
        memcpy(copy, route, route_size(dataset_counts(data)->sensors));
    curve->points[curve->done].val_mean_cost = val.mean_cost;
    add_point(curve, costs);
    return true;
}

bool value_measure(const struct value_request *request, struct job_runner *runner,
                   struct value_curve *curve, struct arena *arena, struct error *err)
{
    *curve = (struct value_curve){.unit = "move"};
    if (!job_runner_open_data(runner, &request->settings.data, err))
        return false;
    const struct dataset *data = runner->data;

    struct value_request plan = *request;
    curve->grid = dataset_shape(data)->grid;
    curve->rows = dataset_count(data, SPLIT_TEST);
    if (plan.range_count == 0)
        add_usual_ranges(&plan, curve->grid);
    curve->count = plan.range_count + 1;
    struct study_job job;
    for (int i = 0; i < plan.range_count; i++) {
        curve->points[i + 1].amount = curve->points[i + 1].range = plan.ranges[i];
        plan_job(&plan, plan.ranges[i], data, &job);
        job_runner_expect(runner, &job, i == 0);
    }

    SCOPED(arena_done) struct arena scratch = {0};
    struct map_costs costs;
    bool ok = measure_blind(data, curve, &costs, &scratch, err);
    for (int i = 0; ok && i < plan.range_count; i++) {
        SCOPED(trained_done) struct trained trained = {0};
        plan_job(&plan, plan.ranges[i], data, &job);
        ok = job_runner_train(runner, &job, &trained, err) &&
             measure_trained(data, &trained, curve, &costs, arena, err);
    }
    return ok;
}

int value_best_point(const struct value_curve *curve, double price)
{
    const struct value_point *points = curve->points;
    int best = 0;
    for (int i = 1; i < curve->done; i++)
        if (points[i].val_mean_cost + price * points[i].range <
            points[best].val_mean_cost + price * points[best].range)
            best = i;
    return best;
}

void value_print_csv(const struct value_curve *curve, FILE *stream)
{
    fputs("range,regret,regret_low,regret_high,mean_cost,val_mean_cost,saving,saving_low,saving_"
          "high\n",
          stream);
    struct csv_writer csv = {.stream = stream};
    for (const struct value_point *p = curve->points; p < curve->points + curve->done; p++) {
        const double cells[] = {p->range,        p->regret.value, p->regret.low,
                                p->regret.high,  p->mean_cost,    p->val_mean_cost,
                                p->saving.value, p->saving.low,   p->saving.high};
        for (int i = 0; i < COUNT_OF(cells); i++)
            csv_put_real(&csv, cells[i]);
        csv_end_row(&csv);
    }
}
