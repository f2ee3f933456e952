#include "opo/study/value.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/csv.h"
#include "value_points.h"

/* Shares of one run's epochs: with eight ranges they come to 2.5 runs. */
static const double pretraining_share = 0.5, learning_share = 0.13, tuning_share = 0.12;

bool value_parse_ranges(struct value_request *request, const char *list, struct error *err)
{
    const bool table = *request->settings.data.table;
    char text[OPTION_TEXT_SIZE], *rest = text;
    snprintf(text, sizeof text, "%s", list);
    request->count = 0;
    for (const char *word; (word = strsep(&rest, ","));) {
        double amount;
        const bool number = text_to_real(word, &amount) && amount >= 0;
        if (table && !number)
            return FAIL_USAGE(err, "a sum must be a number from 0 up, not '%s'", word);
        if (!table && (!number || amount != floor(amount) || amount > ROUTE_MAX_RANGE))
            return FAIL_USAGE(err, "a range must be a whole number from 0 to %d, not '%s'",
                              ROUTE_MAX_RANGE, word);
        if (request->count == VALUE_MAX_AMOUNTS)
            return FAIL_USAGE(err, "at most %d can be compared", VALUE_MAX_AMOUNTS);
        value_add_amount(request, amount);
    }
    return request->count > 0 || FAIL_USAGE(err, "one of them must be above 0");
}

bool value_check(const struct value_request *request, struct error *err)
{
    if (*request->settings.data.table)
        return request->count == 0 || !*request->settings.acquire.constraints ||
               FAIL_USAGE(err, "--sums cannot change a limit that --constraints sets");
    return acquire_has_drone(&request->settings.acquire) ||
           FAIL_USAGE(err, "range has a value only for a drone, not for sensors or constraints");
}

/* Even ones, since a closed walk has an even number of moves. */
static void add_usual_ranges(struct value_request *request, struct grid grid)
{
    static const int per_144_tiles[] = {8, 16, 24, 36, 48, 60, 72, 96};
    for (int i = 0; i < COUNT_OF(per_144_tiles); i++)
        value_add_amount(request,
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
    settings->pi_share = 1;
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

static bool measure_ranges(const struct value_request *request, struct job_runner *runner,
                           struct value_points *points, struct error *err)
{
    const struct dataset *data = points->data;
    struct value_curve *curve = points->curve;
    struct value_request plan = *request;
    curve->grid = dataset_shape(data)->grid;
    if (plan.count == 0)
        add_usual_ranges(&plan, curve->grid);
    curve->count = plan.count + 1;
    struct study_job job;
    for (int i = 0; i < plan.count; i++) {
        const int range = (int)plan.amounts[i];
        curve->points[i + 1] = (struct value_point){range, range};
        plan_job(&plan, range, data, &job);
        job_runner_expect(runner, &job, i == 0);
    }
    struct evaluation val, test;
    double *blind = value_new_objectives(points, err);
    bool ok = blind && blind_evaluate(data, SPLIT_VAL, NULL, &val, NULL, NULL, err) &&
              blind_evaluate(data, SPLIT_TEST, NULL, &test, blind, points->optimal, err) &&
              value_add_point(points, 0, NULL, blind, val.mean_cost, false, err);
    for (int i = 0; ok && i < plan.count; i++) {
        plan_job(&plan, (int)plan.amounts[i], data, &job);
        ok = value_train_point(points, runner, &job, false, err);
    }
    return ok;
}

bool value_measure(const struct value_request *request, struct job_runner *runner,
                   struct value_curve *curve, struct arena *arena, struct error *err)
{
    *curve = (struct value_curve){.unit = "move"};
    if (!job_runner_open_data(runner, &request->settings.data, err))
        return false;
    curve->rows = dataset_count(runner->data, SPLIT_TEST);
    curve->maximise = dataset_problem(runner->data)->maximise;
    struct value_points points = {runner->data, curve, arena};
    const bool ok =
        (points.optimal = value_new_objectives(&points, err)) &&
        (dataset_table(runner->data) ? value_measure_table(request, runner, &points, err)
                                     : measure_ranges(request, runner, &points, err));
    arena_done(&points.scratch);
    return ok;
}

void value_curve_move(struct value_curve *curve, struct arena *arena)
{
    const int sensors = curve->sensors ? curve->sensors->count : grid_size(curve->grid);
    for (int i = 1; i < curve->done; i++)
        curve->points[i].route = arena_copy(arena, curve->points[i].route, route_size(sensors));
    if (!curve->sensors)
        return;
    const char **names = ARENA_ARRAY(arena, const char *, sensors);
    for (int i = 0; names && i < sensors; i++)
        names[i] = arena_copy_text(arena, curve->sensors->names[i]);
    curve->sensors =
        arena_copy(arena, &(struct drawing){DRAWING_LIST, sensors, names}, sizeof *curve->sensors);
    if (curve->worth_count > 0)
        curve->worth = arena_copy(arena, curve->worth, curve->worth_count * sizeof *curve->worth);
    for (int i = 0; !arena->failed && names && i < curve->worth_count; i++)
        curve->worth[i].name = names[curve->worth[i].sensor];
}

void value_print_csv(const struct value_curve *curve, FILE *stream)
{
    fprintf(stream, "%s,regret,regret_low,regret_high,mean_cost,val_mean_cost,%s\n",
            curve->sensors ? "spent" : "range", "saving,saving_low,saving_high");
    struct csv_writer csv = {.stream = stream};
    for (const struct value_point *p = curve->points; p < curve->points + curve->done; p++) {
        const double cells[] = {p->amount,       p->regret.value, p->regret.low,
                                p->regret.high,  p->mean_cost,    p->val_mean_cost,
                                p->saving.value, p->saving.low,   p->saving.high};
        for (int i = 0; i < COUNT_OF(cells); i++)
            csv_put_real(&csv, cells[i]);
        csv_end_row(&csv);
    }
}

bool value_write_worth(const struct value_curve *curve, const char *path, struct error *err)
{
    struct file_writer file;
    if (!file_writer_open(&file, path, err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    fputs("sensor,price,worth,worth_low,worth_high,alone,alone_low,alone_high\n", file.stream);
    for (int sensor = 0; sensor < curve->worth_count; sensor++) {
        const struct sensor_worth *w = &curve->worth[sensor];
        const double cells[] = {w->price,       w->lost.value, w->lost.low,  w->lost.high,
                                w->alone.value, w->alone.low,  w->alone.high};
        csv_put_text(&csv, w->name);
        for (int i = 0; i < COUNT_OF(cells); i++)
            csv_put_real(&csv, cells[i]);
        csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}
