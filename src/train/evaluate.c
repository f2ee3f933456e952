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

/* A fixed path's mean cost is its cost under the mean costs, so one pass over the maps will do. */
static bool fixed_path_regret(const struct dataset *data, enum split split, const float *guide,
                              struct path_solver *solver, struct arena *scratch, double *regret,
                              struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int tiles = grid_size(shape->grid), maps = dataset_count(data, split);
    float *costs = ARENA_ARRAY(scratch, float, PATH_LANES *tiles);
    uint8_t *paths = ARENA_ARRAY(scratch, uint8_t, PATH_LANES * tiles);
    double *sums = ARENA_ARRAY(scratch, double, tiles);
    if (scratch->failed)
        return FAIL_MEMORY(err);
    if (maps == 0)
        return FAIL(err, "the data set has no %s maps", split_names[split]);
    double optimal = 0, chosen = 0;
    for (int first = 0; first < maps; first += PATH_LANES) {
        const int count = MIN(PATH_LANES, maps - first);
        for (int i = 0; i < count; i++)
            dataset_costs(data, split, first + i, costs + i * tiles);
        if (!path_solve_batch(solver, shape->start, shape->goal, costs, count, paths, err))
            return false;
        for (int i = 0; i < count; i++) {
            optimal += path_cost(costs + i * tiles, paths + i * tiles, tiles);
            for (int tile = 0; tile < tiles; tile++)
                sums[tile] += costs[i * tiles + tile];
        }
    }
    for (int tile = 0; tile < tiles; tile++)
        costs[tile] = guide ? guide[tile] : (float)(sums[tile] / maps);
    if (!path_solve_batch(solver, shape->start, shape->goal, costs, 1, paths, err))
        return false;
    for (int tile = 0; tile < tiles; tile++)
        chosen += paths[tile] * sums[tile];
    *regret = relative_regret(chosen, optimal);
    return true;
}

bool blind_regret(const struct dataset *data, enum split split, const float *mean_costs,
                  double *regret, struct error *err)
{
    struct arena scratch = {0};
    struct path_solver *solver = path_solver_new(dataset_shape(data)->grid, PATH_SWEEP, err);
    const bool ok =
        solver && fixed_path_regret(data, split, mean_costs, solver, &scratch, regret, err);
    path_solver_delete(solver);
    arena_done(&scratch);
    return ok;
}
