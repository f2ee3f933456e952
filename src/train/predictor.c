#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lane.h"

/* What a struct probe points to, beyond the first lane. */
struct probe_room {
    float *costs; /* (2, tiles): predicted, then true */
    uint8_t *paths;
    float *seen_gradient, *weight_gradient;
};

static void tabulate_turns(struct predictor *predictor)
{
    const struct grid grid = predictor->shape.grid;
    const struct grid photo = {predictor->shape.tile_size, predictor->shape.tile_size};
    const int tiles = grid_size(grid), bytes = map_tile_bytes(&predictor->shape);
    for (int turn = 0; turn < TURN_COUNT; turn++) {
        for (int i = 0; i < tiles; i++)
            predictor->tile_sources[turn * tiles + i] = turn_source(turn, grid, i);
        for (int i = 0; i < bytes; i++)
            predictor->byte_sources[turn * bytes + i] = 3 * turn_source(turn, photo, i / 3) + i % 3;
    }
}

static bool set_up(struct predictor *predictor, const struct settings *settings, struct error *err)
{
    struct arena *arena = &predictor->arena;
    const int tiles = grid_size(predictor->shape.grid), bytes = map_tile_bytes(&predictor->shape);
    predictor->model = model_new(&settings->model, predictor->shape.grid, bytes, err);
    if (!predictor->model)
        return false;
    predictor->lanes = ARENA_ARRAY(arena, struct lane, pool_threads(predictor->pool));
    predictor->tile_sources = ARENA_ARRAY(arena, int, TURN_COUNT *tiles);
    predictor->byte_sources = ARENA_ARRAY(arena, int, TURN_COUNT *bytes);
    struct probe_room *room = predictor->probe_room = ARENA_ARRAY(arena, struct probe_room, 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    room->costs = ARENA_ARRAY(arena, float, 2 * tiles);
    room->paths = ARENA_ARRAY(arena, uint8_t, 2 * tiles);
    room->seen_gradient = ARENA_ARRAY(arena, float, tiles);
    room->weight_gradient = ARENA_ARRAY(arena, float, model_weight_count(predictor->model));
    tabulate_turns(predictor);
    for (int i = 0; i < pool_threads(predictor->pool); i++)
        if (!lane_init(&predictor->lanes[i], predictor, settings->path_method, err))
            return false;
    return true;
}

struct predictor *predictor_new(const struct settings *settings, const struct map_shape *shape,
                                struct pool *pool, struct error *err)
{
    struct predictor *predictor = calloc(1, sizeof *predictor);
    if (!predictor) {
        FAIL_MEMORY(err);
        return NULL;
    }
    predictor->shape = *shape;
    predictor->pool = pool;
    if (set_up(predictor, settings, err))
        return predictor;
    predictor_delete(predictor);
    return NULL;
}

void predictor_delete(struct predictor *predictor)
{
    if (!predictor)
        return;
    for (int i = 0; predictor->lanes && i < pool_threads(predictor->pool); i++)
        lane_done(&predictor->lanes[i]);
    model_delete(predictor->model);
    arena_done(&predictor->arena);
    free(predictor);
}

size_t predictor_weight_count(const struct predictor *predictor)
{
    return model_weight_count(predictor->model) + calibration_floats(predictor->shape.grid);
}

const struct model *predictor_model(const struct predictor *predictor)
{
    return predictor->model;
}

void predictor_load(struct predictor *predictor, const float *weights)
{
    model_load(predictor->model, weights);
    predictor->calibration = (const void *)(weights + model_weight_count(predictor->model));
}

void predictor_costs(struct predictor *predictor, const uint8_t *photos, const uint8_t *seen,
                     float *costs)
{
    lane_show(predictor->lanes, photos, (struct showing){.seen = seen});
    lane_predict(predictor->lanes, seen, false, costs);
}

bool predictor_probe(struct predictor *predictor, const struct settings *settings,
                     const uint8_t *photos, const uint8_t *seen, const float *true_costs,
                     uint64_t seed, struct probe *probe, struct error *err)
{
    struct lane *lane = predictor->lanes;
    const struct probe_room *room = predictor->probe_room;
    const struct map_shape *shape = &predictor->shape;
    const int tiles = grid_size(shape->grid);
    const float unit = predictor->calibration->cost_unit;
    for (int i = 0; i < tiles; i++) {
        room->costs[tiles + i] = true_costs[i];
        lane->truth[i] = true_costs[i] / unit;
        room->seen_gradient[i] = 0;
    }
    lane_show(lane, photos, (struct showing){.seen = seen, .all_tiles = true});
    lane_predict(lane, seen, true, room->costs);
    struct loss_case loss;
    if (!path_solve_batch(lane->solver, shape->start, shape->goal, room->costs, 2, room->paths,
                          err) ||
        !lane_loss(lane, settings, rng_from(seed), &loss, err))
        return false;
    model_backward(lane->pass, lane->inputs, seen, lane->gradient, room->weight_gradient,
                   room->seen_gradient);
    const float loss_unit = powf(unit, (float)loss_table[settings->loss].degree);
    for (int i = 0; i < tiles; i++) {
        lane->gradient[i] *= loss_unit / unit;
        room->seen_gradient[i] *= loss_unit;
    }
    *probe = (struct probe){.costs = room->costs,
                            .path = room->paths,
                            .best_path = room->paths + tiles,
                            .cost = path_cost(true_costs, room->paths, tiles),
                            .best_cost = path_cost(true_costs, room->paths + tiles, tiles),
                            .loss = loss.value,
                            .cost_gradient = lane->gradient,
                            .seen_gradient = room->seen_gradient,
                            .perturbed_count = loss.perturbed_count,
                            .perturbed_paths = lane->trial_paths + tiles,
                            .pass = lane->pass};
    return true;
}
