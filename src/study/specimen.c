/* What a saved run has to show. */
#include <math.h>
#include <stdlib.h>

#include "opo/decide/path.h"
#include "opo/study/export.h"

static bool take_limits(struct specimen *specimen, const struct saved_run *saved,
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
    specimen->closed = closed;
    specimen->range = acquirer_range(acquirer);
    acquirer_delete(acquirer);
    return true;
}

static bool take_map(struct specimen *specimen, const struct saved_run *saved,
                     const struct dataset *data, struct arena *arena, struct error *err)
{
    const struct map_shape *shape = &saved->shape;
    const int tiles = grid_size(shape->grid), maps = dataset_count(data, specimen->split);
    if (specimen->map >= maps)
        return FAIL(err, "there is no map %d: the %s split has %d, counted from 0", specimen->map,
                    split_names[specimen->split], maps);
    uint8_t *photos = arena_take(arena, (size_t)tiles, (size_t)map_tile_bytes(shape));
    float *costs = ARENA_ARRAY(arena, float, 2 * tiles); /* predicted, then true */
    uint8_t *paths = ARENA_ARRAY(arena, uint8_t, 2 * tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct predictor *predictor = saved_run_predictor(saved, NULL, err);
    if (!predictor)
        return false;
    dataset_photos(data, specimen->split, specimen->map, NULL, photos);
    dataset_costs(data, specimen->split, specimen->map, costs + tiles);
    predictor_costs(predictor, photos, specimen->seen, costs);
    predictor_delete(predictor);
    struct path_solver *solver = path_solver_new(shape->grid, saved->settings.path_method, err);
    const bool ok =
        solver && path_solve_batch(solver, shape->start, shape->goal, costs, 2, paths, err);
    path_solver_delete(solver);
    specimen->photos = photos;
    specimen->costs = costs;
    specimen->true_costs = costs + tiles;
    specimen->path = paths;
    specimen->best_path = paths + tiles;
    specimen->cost = path_cost(specimen->true_costs, specimen->path, tiles);
    specimen->best_cost = path_cost(specimen->true_costs, specimen->best_path, tiles);
    return ok;
}

bool specimen_from_run(struct specimen *specimen, const struct saved_run *saved,
                       const struct dataset *data, enum split split, int map, struct arena *arena,
                       struct error *err)
{
    const struct policy *policy = &saved->policy;
    *specimen = (struct specimen){&saved->shape,       policy->pi,     policy->route,
                                  policy->route->seen, .split = split, .map = map};
    return take_limits(specimen, saved, arena, err) &&
           (!data || take_map(specimen, saved, data, arena, err));
}

static struct curve measured(const struct metric_row *rows, size_t count, bool loss,
                             struct arena *arena)
{
    double *steps = ARENA_ARRAY(arena, double, count), *values = ARENA_ARRAY(arena, double, count);
    struct curve curve = {0, steps, values};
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
