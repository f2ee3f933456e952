/* Regret: the true cost of chosen paths against that of the best. */
#include <math.h>
#include <stdlib.h>

#include "lane.h"
#include "opo/base/macros.h"

/* Predicted and true costs of a shard fill the path solver's lanes once. */
enum { SHARD_MAPS = PATH_LANES / 2 };

struct flight_job {
    struct predictor *predictor;
    const struct flights *flights;
    struct evaluation *sums; /* one a shard */
};

static double relative_regret(double chosen, double optimal)
{
    if (optimal > 0)
        return MAX(chosen / optimal - 1, 0); /* rounding can put a tied path a hair ahead */
    return chosen > 0 ? INFINITY : 0;
}

static void fly_shard(void *context, int shard, int thread)
{
    const struct flight_job *job = context;
    const struct flights *flights = job->flights;
    const struct map_shape *shape = &job->predictor->shape;
    struct lane *lane = &job->predictor->lanes[thread];
    struct evaluation *sums = &job->sums[shard];
    const int tiles = grid_size(shape->grid), first = shard * SHARD_MAPS;
    const int count = MIN(SHARD_MAPS, flights->count - first);
    float *predicted = lane->trial_costs, *truth = predicted + count * tiles;
    for (int i = 0; i < count; i++) {
        if (cancelled(flights->cancel))
            return;
        const int flight = first + i;
        const struct showing showing = {
            .seen = flights->masks + (size_t)(flight / flights->flights_per_mask) * tiles,
            .turn = flights->turns ? flights->turns[flight] : 0};
        lane_fetch(lane, flights->data, flights->split,
                   flights->maps ? flights->maps[flight] : flight, showing, truth + i * tiles);
        lane_predict(lane, showing.seen, false, predicted + i * tiles);
        for (int tile = 0; tile < tiles; tile++) {
            const double error = predicted[i * tiles + tile] - truth[i * tiles + tile];
            sums->mse += isfinite(lane->outputs[tile]) ? error * error : NAN;
            if (flights->stakes)
                flights->errors[flight] += flights->stakes[tile] * error * error;
        }
    }
    if (!path_solve_batch(lane->solver, shape->start, shape->goal, predicted, 2 * count,
                          lane->trial_paths, &lane->error)) {
        lane->failed = true;
        return;
    }
    for (int i = 0; i < count; i++) {
        const float *costs = truth + i * tiles;
        const double chosen = path_cost(costs, lane->trial_paths + i * tiles, tiles);
        const double optimal = path_cost(costs, lane->trial_paths + (count + i) * tiles, tiles);
        sums->mean_cost += chosen;
        sums->mean_optimal_cost += optimal;
        if (flights->chosen)
            flights->chosen[first + i] = chosen;
        if (flights->optimal)
            flights->optimal[first + i] = optimal;
    }
}

bool predictor_fly(struct predictor *predictor, const struct flights *flights,
                   struct evaluation *result, struct error *err)
{
    const int count = flights->count, shards = (count + SHARD_MAPS - 1) / SHARD_MAPS;
    if (count == 0)
        return FAIL(err, "the data set has no %s maps", split_names[flights->split]);
    struct flight_job job = {predictor, flights, calloc((size_t)shards, sizeof *job.sums)};
    if (!job.sums)
        return FAIL_MEMORY(err);
    pool_run(predictor->pool, shards, fly_shard, &job);
    *result = (struct evaluation){0};
    for (int shard = 0; shard < shards; shard++) {
        result->mean_cost += job.sums[shard].mean_cost / count;
        result->mean_optimal_cost += job.sums[shard].mean_optimal_cost / count;
        result->mse += job.sums[shard].mse / count / grid_size(predictor->shape.grid);
    }
    result->regret = relative_regret(result->mean_cost, result->mean_optimal_cost);
    free(job.sums);
    return lanes_succeeded(predictor, err);
}

bool predictor_evaluate(struct predictor *predictor, const struct dataset *data, enum split split,
                        const uint8_t *seen, struct evaluation *result, double *chosen,
                        double *optimal, struct error *err)
{
    const int count = dataset_count(data, split);
    struct flights flights = {data, split, count, .masks = seen, .flights_per_mask = count};
    flights.chosen = chosen;
    flights.optimal = optimal;
    return predictor_fly(predictor, &flights, result, err);
}

/* The maps of a split, read a path solver's batch at a time. */
struct blind_walk {
    const struct dataset *data;
    enum split split;
    struct path_solver *solver;
    float *costs;   /* (PATH_LANES, tiles) */
    uint8_t *paths; /* the same */
    uint8_t *fixed; /* (tiles): the one path */
    double *sums;   /* (tiles) */
};

static bool choose_fixed_path(const struct blind_walk *walk, const float *guide, struct error *err)
{
    const struct map_shape *shape = dataset_shape(walk->data);
    const int tiles = grid_size(shape->grid), maps = dataset_count(walk->data, walk->split);
    for (int map = 0; !guide && map < maps; map++) {
        dataset_costs(walk->data, walk->split, map, walk->costs);
        for (int tile = 0; tile < tiles; tile++)
            walk->sums[tile] += walk->costs[tile];
    }
    for (int tile = 0; tile < tiles; tile++)
        walk->costs[tile] = guide ? guide[tile] : (float)(walk->sums[tile] / maps);
    return path_solve_batch(walk->solver, shape->start, shape->goal, walk->costs, 1, walk->fixed,
                            err);
}

static bool walk_fixed_path(const struct blind_walk *walk, struct evaluation *result,
                            double *chosen, double *optimal, struct error *err)
{
    const struct map_shape *shape = dataset_shape(walk->data);
    const int tiles = grid_size(shape->grid), maps = dataset_count(walk->data, walk->split);
    double chosen_sum = 0, optimal_sum = 0;
    for (int first = 0; first < maps; first += PATH_LANES) {
        const int count = MIN(PATH_LANES, maps - first);
        for (int i = 0; i < count; i++)
            dataset_costs(walk->data, walk->split, first + i, walk->costs + i * tiles);
        if (!path_solve_batch(walk->solver, shape->start, shape->goal, walk->costs, count,
                              walk->paths, err))
            return false;
        for (int i = 0; i < count; i++) {
            const float *costs = walk->costs + i * tiles;
            const double paid = path_cost(costs, walk->fixed, tiles);
            const double least = path_cost(costs, walk->paths + i * tiles, tiles);
            chosen_sum += paid;
            optimal_sum += least;
            if (chosen)
                chosen[first + i] = paid;
            if (optimal)
                optimal[first + i] = least;
        }
    }
    *result = (struct evaluation){relative_regret(chosen_sum, optimal_sum), chosen_sum / maps,
                                  optimal_sum / maps, NAN};
    return true;
}

bool blind_evaluate(const struct dataset *data, enum split split, const float *mean_costs,
                    struct evaluation *result, double *chosen, double *optimal, struct error *err)
{
    if (dataset_count(data, split) == 0)
        return FAIL(err, "the data set has no %s maps", split_names[split]);
    const struct grid grid = dataset_shape(data)->grid;
    const int tiles = grid_size(grid), batch_tiles = PATH_LANES * tiles;
    struct arena scratch = {0};
    const struct blind_walk walk = {data,
                                    split,
                                    path_solver_new(grid, PATH_SWEEP, err),
                                    ARENA_ARRAY(&scratch, float, batch_tiles),
                                    ARENA_ARRAY(&scratch, uint8_t, batch_tiles),
                                    ARENA_ARRAY(&scratch, uint8_t, tiles),
                                    ARENA_ARRAY(&scratch, double, tiles)};
    const bool ok = walk.solver && (!scratch.failed || FAIL_MEMORY(err)) &&
                    choose_fixed_path(&walk, mean_costs, err) &&
                    walk_fixed_path(&walk, result, chosen, optimal, err);
    path_solver_delete(walk.solver);
    arena_done(&scratch);
    return ok;
}

bool blind_regret(const struct dataset *data, enum split split, const float *mean_costs,
                  double *regret, struct error *err)
{
    struct evaluation result;
    if (!blind_evaluate(data, split, mean_costs, &result, NULL, NULL, err))
        return false;
    *regret = result.regret;
    return true;
}
