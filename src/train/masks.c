/* Which maps a batch holds, and which of their tiles it shows. */
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "pi.h"

static int distance(struct tile a, struct tile b)
{
    return abs(a.row - b.row) + abs(a.col - b.col);
}

static void fly_staircase(struct grid grid, struct tile from, struct tile to, struct rng *rng,
                          uint8_t *seen)
{
    for (int left = distance(from, to); left > 0; left--) {
        if (rng_below(rng, left) < abs(to.row - from.row))
            from.row += to.row > from.row ? 1 : -1;
        else
            from.col += to.col > from.col ? 1 : -1;
        seen[grid_index(grid, from)] = 1;
    }
}

/* A tour of random stops that the range allows. It only has to look like a route. */
static void mask_like_route(const struct trainer *trainer, int range, struct rng *rng,
                            uint8_t *seen)
{
    const struct tile base = grid_tile(trainer->grid, trainer->state.route->walk[0]);
    struct tile here = base;
    memset(seen, 0, (size_t)trainer->tiles);
    seen[grid_index(trainer->grid, base)] = 1;
    for (int attempt = 0; attempt < 40; attempt++) {
        const struct tile stop = grid_tile(trainer->grid, rng_below(rng, trainer->tiles));
        if (distance(here, stop) + distance(stop, base) > range)
            continue;
        fly_staircase(trainer->grid, here, stop, rng, seen);
        range -= distance(here, stop);
        here = stop;
    }
    fly_staircase(trainer->grid, here, base, rng, seen);
}

/* As many tiles as the route has, anywhere. */
static void mask_scattered(const struct trainer *trainer, struct rng *rng, uint8_t *seen)
{
    int wanted = 0;
    for (int i = 0; i < trainer->tiles; i++)
        wanted += trainer->state.route->seen[i];
    for (int i = 0; i < trainer->tiles; i++) {
        seen[i] = rng_below(rng, trainer->tiles - i) < wanted;
        wanted -= seen[i];
    }
}

void mask_random(const struct trainer *trainer, struct rng *rng, uint8_t *seen)
{
    const int range = trainer_range(trainer);
    if (trainer->settings.masks == MASKS_MIXED && range >= 0 && rng_below(rng, 4) > 0)
        mask_like_route(trainer, range, rng, seen);
    else
        mask_scattered(trainer, rng, seen);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* An epoch strides through the maps from a random one, so the order needs no storage. */
static int32_t map_at(const struct trainer *trainer, int64_t position)
{
    const int maps = dataset_count(trainer->data, SPLIT_TRAIN);
    struct rng rng = trainer_rng(trainer, FOR_ORDER, position / maps);
    int64_t stride = 1 + rng_below(&rng, maps);
    while (common_divisor(stride, maps) != 1)
        stride++;
    return (int32_t)((rng_below(&rng, maps) + stride * (position % maps)) % maps);
}

void masks_choose_batch(struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    const struct pi_estimator *estimator = pi_estimator(trainer);
    const int others =
        estimator && estimator->trains_on_perturbed ? (int)state->counters->perturbed_count : 0;
    struct rng rng = trainer_rng(trainer, FOR_MASKS, state->status->step);
    for (int i = 0; i < trainer->settings.batch; i++) {
        uint8_t *seen = state->batch_seen + (size_t)i * trainer->tiles;
        const int pick = rng_below(&rng, others + 1);
        const struct route *route = pick < others ? state->perturbed_routes[pick] : state->route;
        state->batch_maps[i] = map_at(trainer, state->status->maps_done + i);
        if (state->status->phase == PHASE_PRETRAIN)
            mask_random(trainer, &rng, seen);
        else
            memcpy(seen, route->seen, (size_t)trainer->tiles);
    }
}

int choose_turn(const struct trainer *trainer, struct rng *rng)
{
    const struct survey *survey = &trainer->survey;
    const int turn = survey->turns[rng_below(rng, survey->turn_count)];
    return trainer->settings.turning == TURN_AUTO ? turn : 0;
}
