/* What a saved run has to show. */
#include <math.h>

#include "opo/data/table.h"
#include "opo/study/export.h"

static bool take_limits(struct prediction *prediction, const struct acquire_settings *settings,
                        struct arena *arena, struct error *err)
{
    uint8_t *closed = ARENA_ARRAY(arena, uint8_t, prediction->sensors->count);
    if (!closed)
        return FAIL_MEMORY(err);
    if (!mask_read(settings->no_fly, prediction->shape->grid, closed, err))
        return false;
    OWNED(acquirer_delete)
    struct acquirer *acquirer =
        acquirer_open(settings, &(struct candidates){*prediction->sensors, closed}, err);
    if (!acquirer)
        return false;
    prediction->closed = closed;
    prediction->range = acquirer_range(acquirer);
    return true;
}

bool prediction_from_run(struct prediction *prediction, const struct saved_run *saved,
                         const struct predictor *predictor, struct arena *arena, struct error *err)
{
    const struct decision_problem *problem = predictor_problem(predictor);
    *prediction = (struct prediction){.shape = &saved->shape,
                                      .pi = saved->policy.pi,
                                      .route = saved->policy.route,
                                      .problem = problem,
                                      .sensors = &problem->drawing,
                                      .row.seen = saved->policy.route->seen};
    if (!*saved->settings.data.table)
        return take_limits(prediction, &saved->settings.acquire, arena, err);
    if (!(prediction->table = saved_run_table(saved, err)))
        return false;
    prediction->shape = NULL;
    prediction->sensors = &prediction->table->sensors;
    prediction->range = -1;
    prediction->closed = ARENA_ARRAY(arena, uint8_t, saved->sensors);
    return prediction->closed || FAIL_MEMORY(err);
}

bool prediction_add_row(struct prediction *prediction, struct predictor *predictor,
                        const struct dataset *data, enum split split, int index,
                        struct arena *arena, struct error *err)
{
    const struct data_counts *counts = dataset_counts(data);
    const size_t size = (size_t)counts->sensors * counts->readings;
    if (index >= dataset_count(data, split))
        return FAIL(err, "there is no %s %d: the %s split has %d, counted from 0",
                    prediction->shape ? "map" : "row", index, split_names[split],
                    dataset_count(data, split));
    float *readings = ARENA_ARRAY(arena, float, size),
          *costs = ARENA_ARRAY(arena, float, counts->costs);
    uint8_t *photos = prediction->shape ? ARENA_ARRAY(arena, uint8_t, size) : NULL;
    if (arena->failed)
        return FAIL_MEMORY(err);
    dataset_readings(data, split, index, NULL, readings);
    dataset_costs(data, split, index, costs);
    if (photos)
        dataset_photos(data, split, index, NULL, photos);
    prediction->split = split;
    prediction->index = index;
    prediction->label = prediction->table ? table_row_label(data, split, index) : NULL;
    prediction->photos = photos;
    prediction->row.readings = readings;
    prediction->row.true_costs = costs;
    return predictor_run(predictor, &prediction->row, arena, err);
}

static struct series measured(const struct metric_row *rows, size_t count, bool loss,
                              struct arena *arena)
{
    double *steps = ARENA_ARRAY(arena, double, count), *values = ARENA_ARRAY(arena, double, count);
    struct series curve = {0, steps, values};
    for (size_t i = 0; i < count && !arena->failed; i++) {
        steps[curve.count] = (double)rows[i].step;
        values[curve.count] = loss ? rows[i].record.loss : rows[i].record.val_regret;
        curve.count += !isnan(values[curve.count]);
    }
    return curve;
}

bool curves_from_run(struct learning_curves *curves, const struct saved_run *saved,
                     struct arena *arena, struct error *err)
{
    OWNED(free) struct metric_row *rows = NULL;
    size_t count;
    if (!run_read_metrics(saved->folder, saved->step, &rows, &count, err))
        return false;
    *curves = (struct learning_curves){measured(rows, count, false, arena),
                                       measured(rows, count, true, arena), saved->blind_regret};
    return !arena->failed || FAIL_MEMORY(err);
}
