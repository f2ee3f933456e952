/* What a saved run has to show. */
#include <math.h>
#include <stdlib.h>

#include "opo/decide/path.h"
#include "opo/study/export.h"

static bool take_limits(struct prediction *prediction, const struct saved_run *saved,
                        struct arena *arena, struct error *err)
{
    const struct acquire_settings *settings = &saved->settings.acquire;
    uint8_t *closed = ARENA_ARRAY(arena, uint8_t, grid_size(saved->shape.grid));
    if (!closed)
        return FAIL_MEMORY(err);
    if (!mask_read(settings->no_fly, saved->shape.grid, closed, err))
        return false;
    struct acquirer *acquirer = acquirer_new(settings, saved->shape.grid, closed, err);
    if (!acquirer)
        return false;
    prediction->closed = closed;
    prediction->range = acquirer_range(acquirer);
    acquirer_delete(acquirer);
    return true;
}

static bool take_map(struct prediction *prediction, const struct saved_run *saved,
                     const struct dataset *data, struct arena *arena, struct error *err)
{
    const struct map_shape *shape = &saved->shape;
    const int tiles = grid_size(shape->grid), maps = dataset_count(data, prediction->split);
    if (prediction->map >= maps)
        return FAIL(err, "there is no map %d: the %s split has %d, counted from 0", prediction->map,
                    split_names[prediction->split], maps);
    uint8_t *photos = arena_take(arena, (size_t)tiles, (size_t)map_tile_bytes(shape));
    float *costs = ARENA_ARRAY(arena, float, 2 * tiles); /* predicted, then true */
    uint8_t *paths = ARENA_ARRAY(arena, uint8_t, 2 * tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct predictor *predictor = saved_run_predictor(saved, NULL, err);
    if (!predictor)
        return false;
    dataset_photos(data, prediction->split, prediction->map, NULL, photos);
    dataset_costs(data, prediction->split, prediction->map, costs + tiles);
    predictor_costs(predictor, photos, prediction->seen, costs);
    predictor_delete(predictor);
    struct path_solver *solver = path_solver_new(shape->grid, saved->settings.path_method, err);
    const bool ok =
        solver && path_solve_batch(solver, shape->start, shape->goal, costs, 2, paths, err);
    path_solver_delete(solver);
    prediction->photos = photos;
    prediction->costs = costs;
    prediction->true_costs = costs + tiles;
    prediction->path = paths;
    prediction->best_path = paths + tiles;
    prediction->cost = path_cost(prediction->true_costs, prediction->path, tiles);
    prediction->best_cost = path_cost(prediction->true_costs, prediction->best_path, tiles);
    return ok;
}

bool prediction_from_run(struct prediction *prediction, const struct saved_run *saved,
                         const struct dataset *data, enum split split, int map, struct arena *arena,
                         struct error *err)
{
    const struct policy *policy = &saved->policy;
    *prediction = (struct prediction){&saved->shape,       policy->pi,     policy->route,
                                      policy->route->seen, .split = split, .map = map};
    return take_limits(prediction, saved, arena, err) &&
           (!data || take_map(prediction, saved, data, arena, err));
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
                     const char *folder, struct arena *arena, struct error *err)
{
    struct metric_row *rows;
    size_t count;
    if (!run_read_metrics(folder, saved->step, &rows, &count, err))
        return false;
    *curves = (struct learning_curves){measured(rows, count, false, arena),
                                       measured(rows, count, true, arena), saved->blind_regret};
    free(rows);
    return !arena->failed || FAIL_MEMORY(err);
}
