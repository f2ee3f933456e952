#include "value_points.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/mean.h"

void value_add_amount(struct value_request *request, double amount)
{
    int place = 0;
    while (place < request->count && request->amounts[place] < amount)
        place++;
    if (amount == 0 || (place < request->count && request->amounts[place] == amount))
        return;
    memmove(&request->amounts[place + 1], &request->amounts[place],
            (size_t)(request->count++ - place) * sizeof amount);
    request->amounts[place] = amount;
}

double *value_new_objectives(struct value_points *points, struct error *err)
{
    return checked(ARENA_ARRAY(&points->scratch, double, points->curve->rows), err);
}

static void measure_savings(struct value_points *points)
{
    struct value_curve *curve = points->curve;
    curve->points->saving = (struct interval){NAN, NAN, NAN};
    for (int i = 1; i < curve->done; i++)
        curve->points[i].saving = interval_times(
            interval_of_saving(points->objectives[i - 1], points->objectives[i], points->optimal,
                               curve->rows),
            (curve->maximise ? -1 : 1) / (curve->points[i].amount - curve->points[i - 1].amount));
}

bool value_add_point(struct value_points *points, double amount, const struct route *route,
                     const double *objectives, double val_mean_cost, bool valued, struct error *err)
{
    struct value_curve *curve = points->curve;
    int place = 0;
    while (place < curve->done && curve->points[place].amount < amount * (1 - 1e-12))
        place++;
    struct value_point *point = &curve->points[place];
    const bool repeated = place < curve->done && point->amount <= amount * (1 + 1e-12);
    if (repeated && (place == 0 || place == curve->valued ||
                     (val_mean_cost < point->val_mean_cost) == curve->maximise))
        return true;
    if (route && !(route = arena_copy(points->arena, route,
                                      route_size(dataset_counts(points->data)->sensors))))
        return FAIL_MEMORY(err);
    for (int i = curve->done; !repeated && i > place; i--) {
        curve->points[i] = curve->points[i - 1];
        points->objectives[i] = points->objectives[i - 1];
    }
    curve->valued =
        valued ? place : curve->valued + (!repeated && place > 0 && place <= curve->valued);
    curve->done += !repeated;
    curve->count = MAX(curve->count, curve->done);
    curve->mean_optimal_cost = mean_of(points->optimal, curve->rows);
    points->objectives[place] = objectives;
    *point =
        (struct value_point){.amount = amount,
                             .range = curve->sensors ? 0 : (int)amount,
                             .route = route,
                             .regret = interval_of_regret(objectives, points->optimal, curve->rows),
                             .mean_cost = mean_of(objectives, curve->rows),
                             .val_mean_cost = val_mean_cost};
    measure_savings(points);
    return true;
}

bool value_score_point(struct value_points *points, const struct trained *trained, int range,
                       bool valued, struct error *err)
{
    const struct table_schema *table = dataset_table(points->data);
    const struct route *route = trained->policy.route;
    double *objectives = value_new_objectives(points, err);
    struct evaluation val, test;
    return objectives && trained_score(trained, points->data, &val, &test, objectives, err) &&
           value_add_point(points, table ? purchase_of(table, route->seen).spent : range, route,
                           objectives, val.mean_cost, valued, err);
}

bool value_train_point(struct value_points *points, struct job_runner *runner,
                       const struct study_job *job, bool valued, struct error *err)
{
    SCOPED(trained_done) struct trained trained = {0};
    return job_runner_train(runner, job, &trained, err) &&
           value_score_point(points, &trained, job->settings.acquire.range, valued, err);
}

int value_best_point(const struct value_curve *curve, double price)
{
    const struct value_point *points = curve->points;
    const double sense = curve->maximise ? -1 : 1;
    int best = 0;
    for (int i = 1; i < curve->done; i++)
        if (sense * points[i].val_mean_cost + price * points[i].amount <
            sense * points[best].val_mean_cost + price * points[best].amount)
            best = i;
    return best;
}
