/* The value of spending more on a table's sensors, and of each one that is chosen. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "value_points.h"

/* Without a limit of the user's, the curve is laid out around this many sensors. */
enum { USUAL_SENSORS = 8 };

struct price_list {
    struct purchase all;
    double cheapest;
    bool uniform;
};

static struct price_list prices_of(const struct table_schema *table)
{
    struct price_list list = {purchase_of(table, NULL), INFINITY};
    double dearest = 0;
    for (int i = 0; i < table->counts.sensors; i++) {
        list.cheapest =
            table->prices[i] > 0 ? fmin(list.cheapest, table->prices[i]) : list.cheapest;
        dearest = fmax(dearest, table->prices[i]);
    }
    list.uniform = dearest == list.cheapest;
    return list;
}

/* With a sum of 0, the request's own limit. Where all prices are equal a sum is a count, so that
 * the run is the one that --sensors would give. */
static void plan_job(const struct value_request *request, double sum, const struct dataset *data,
                     struct study_job *job)
{
    const struct price_list prices = prices_of(dataset_table(data));
    struct acquire_settings *limit = &job->settings.acquire;
    *job = (struct study_job){.name = "chosen", .settings = request->settings};
    if (sum > 0) {
        const bool counted = prices.uniform && limit->spend < 0;
        limit->sensors =
            counted ? (int)fmin(sum / prices.cheapest + 1e-9, prices.all.sensors) : OPTION_AUTO;
        limit->spend = limit->sensors > 0 ? OPTION_AUTO : sum;
    }
    if (limit->sensors > 0)
        snprintf(job->name, JOB_NAME_SIZE, "sensors-%d", limit->sensors);
    else if (limit->spend >= 0)
        snprintf(job->name, JOB_NAME_SIZE, "spend-%.10g", limit->spend);
    settings_scale_epochs(&job->settings, dataset_count(data, SPLIT_TRAIN),
                          (struct epoch_shares){request->budget, request->budget, request->budget});
}

static void add_usual_sums(struct value_request *plan, const struct price_list *prices,
                           double spent)
{
    static const double shares[] = {1.0 / 6, 1.0 / 3, 2.0 / 3, 1, 1.5, 2, 3};
    for (int i = 0; i < COUNT_OF(shares); i++) {
        const double units = fmax(round(shares[i] * spent / prices->cheapest), 1);
        value_add_amount(plan, fmin(units * prices->cheapest, prices->all.spent));
    }
}

/* `seen` is changed meanwhile. */
static bool score_with(struct refit *refit, uint8_t *seen, int sensor, bool included,
                       double *objectives, struct error *err)
{
    struct evaluation test;
    seen[sensor] = included;
    const bool ok = refit_score(refit, seen, SPLIT_TEST, &test, objectives, NULL, err);
    seen[sensor] = !included;
    return ok;
}

static int most_needed_first(const void *a, const void *b)
{
    const struct sensor_worth *first = a, *second = b;
    const int order =
        (first->lost.value < second->lost.value) - (first->lost.value > second->lost.value);
    return order ? order : first->sensor - second->sensor;
}

/* Both sides of each difference are the regression, so that nothing but the sensor differs. */
static bool measure_worth(struct value_points *points, struct refit *refit,
                          struct job_runner *runner, struct error *err)
{
    struct value_curve *curve = points->curve;
    const struct table_schema *table = dataset_table(points->data);
    const struct route *route = curve->points[curve->valued].route;
    const int sensors = table->counts.sensors, rows = curve->rows;
    const double sense = decision_sense(table->problem);
    if (!route)
        return true;
    uint8_t *chosen = ARENA_ARRAY(&points->scratch, uint8_t, sensors);
    uint8_t *none = free_sensors(table, &points->scratch);
    double *together = ARENA_ARRAY(&points->scratch, double, rows);
    double *changed = ARENA_ARRAY(&points->scratch, double, rows);
    struct sensor_worth *worth = ARENA_ARRAY(points->arena, struct sensor_worth, sensors);
    struct evaluation test;
    if (points->scratch.failed || !worth)
        return FAIL_MEMORY(err);
    memcpy(chosen, route->seen, (size_t)sensors);
    if (!refit_score(refit, chosen, SPLIT_TEST, &test, together, NULL, err))
        return false;
    int count = 0;
    for (int i = 0; i < sensors; i++) {
        if (!chosen[i] || none[i])
            continue;
        if (cancelled(runner->callbacks->cancel))
            return FAIL(err, "interrupted");
        struct sensor_worth *own = &worth[count++];
        *own = (struct sensor_worth){i, table->sensors.names[i], table->prices[i]};
        if (!score_with(refit, chosen, i, false, changed, err))
            return false;
        own->lost =
            interval_times(interval_of_saving(changed, together, points->optimal, rows), sense);
        if (!score_with(refit, none, i, true, changed, err))
            return false;
        own->alone = interval_times(
            interval_of_saving(points->objectives[0], changed, points->optimal, rows), sense);
    }
    qsort(worth, (size_t)count, sizeof *worth, most_needed_first);
    curve->worth = worth;
    curve->worth_count = count;
    return true;
}

static bool measure_none(struct value_points *points, struct refit *refit, struct error *err)
{
    const struct table_schema *table = dataset_table(points->data);
    uint8_t *none = checked(free_sensors(table, &points->scratch), err);
    double *objectives = none ? value_new_objectives(points, err) : NULL;
    struct evaluation val, test;
    return objectives && refit_score(refit, none, SPLIT_VAL, &val, NULL, NULL, err) &&
           refit_score(refit, none, SPLIT_TEST, &test, objectives, points->optimal, err) &&
           value_add_point(points, 0, NULL, objectives, val.mean_cost, false, err);
}

/* The point of the user's own limit: a run's result, or else one that is trained here. */
static bool measure_own(struct value_points *points, const struct value_request *request,
                        struct job_runner *runner, struct error *err)
{
    struct study_job job;
    plan_job(request, 0, points->data, &job);
    if (!request->run)
        return value_train_point(points, runner, &job, true, err);
    OWNED(predictor_delete)
    struct predictor *predictor = saved_run_predictor(request->run, runner->pool, err);
    const struct trained trained = {.predictor = predictor,
                                    .policy = request->run->policy,
                                    .val_regret = request->run->val_regret};
    return predictor && value_score_point(points, &trained, 0, true, err);
}

/* The first that has, on validation, nineteen twentieths of the greatest gain. */
static int cheapest_good_point(const struct value_curve *curve)
{
    const struct value_point *points = curve->points;
    const double greatest =
        points[value_best_point(curve, 0)].val_mean_cost - points->val_mean_cost;
    int point = 0;
    while (greatest != 0 && (points[point].val_mean_cost - points->val_mean_cost) / greatest < 0.95)
        point++;
    return point;
}

bool value_measure_table(const struct value_request *request, struct job_runner *runner,
                         struct value_points *points, struct error *err)
{
    struct value_curve *curve = points->curve;
    const struct table_schema *table = dataset_table(points->data);
    const struct price_list prices = prices_of(table);
    const bool limited = settings_limit_sensors(&request->settings);
    if (prices.all.sensors == 0)
        return FAIL(err, "every sensor is free, so there is nothing to put a value on");
    for (int i = 0; i < request->count; i++)
        if (request->amounts[i] < prices.cheapest)
            return FAIL(err, "--sums: %g buys nothing, as the cheapest sensor costs %g",
                        request->amounts[i], prices.cheapest);
    curve->sensors = &table->sensors;
    curve->unit = prices.uniform && prices.cheapest == 1 ? "sensor" : "unit spent";

    struct value_request plan = *request;
    struct study_job job;
    plan_job(&plan, limited ? 0 : prices.cheapest, points->data, &job);
    job_runner_expect(runner, &job, false);
    runner->work_total *= (plan.count ? plan.count : 7) + (limited && !plan.run);
    OWNED(refit_delete)
    struct refit *refit = refit_new(&job.settings, points->data, runner->pool, err);
    if (!refit || !measure_none(points, refit, err) ||
        (limited && !measure_own(points, &plan, runner, err)))
        return false;

    /* Constraints have no amount that could be varied. */
    const double own = curve->points[curve->valued].amount;
    const double usual =
        prices.all.spent * fmin((double)USUAL_SENSORS / prices.all.sensors, 1.0 / 3);
    if (plan.count == 0 && !*plan.settings.acquire.constraints)
        add_usual_sums(&plan, &prices, own > 0 ? own : usual);
    for (int i = 0; i < plan.count; i++) {
        plan_job(&plan, plan.amounts[i], points->data, &job);
        if (plan.amounts[i] != own && !value_train_point(points, runner, &job, false, err))
            return FAIL_AT(err, "for the sum %g", plan.amounts[i]);
    }
    if (!limited)
        curve->valued = request->price > 0 ? value_best_point(curve, request->price)
                                           : cheapest_good_point(curve);
    return measure_worth(points, refit, runner, err);
}
