#include "batch.h"

#include <stdlib.h>
#include <string.h>

#include "opo/data/table.h"

static int distance(struct tile a, struct tile b)
{
    return abs(a.row - b.row) + abs(a.col - b.col);
}

static void mark_staircase(struct grid grid, struct tile from, struct tile to, struct rng *rng,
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
static void mask_like_route(struct grid grid, struct tile base, int range, struct rng *rng,
                            uint8_t *seen)
{
    struct tile here = base;
    memset(seen, 0, (size_t)grid_size(grid));
    seen[grid_index(grid, base)] = 1;
    for (int attempt = 0; attempt < 40; attempt++) {
        const struct tile stop = grid_tile(grid, rng_below(rng, grid_size(grid)));
        if (distance(here, stop) + distance(stop, base) > range)
            continue;
        mark_staircase(grid, here, stop, rng, seen);
        range -= distance(here, stop);
        here = stop;
    }
    mark_staircase(grid, here, base, rng, seen);
}

/* Selection sampling (Knuth's Algorithm S) of as many sensors as the route has. Those of a table
 * that cost nothing stay as they are. */
static void mask_scattered(const struct train_context *context, const struct route *route,
                           struct rng *rng, uint8_t *seen)
{
    const struct table_schema *table = dataset_table(context->data);
    int wanted = 0, left = 0;
    for (int i = 0; i < context->sensors; i++)
        if (!table || table->prices[i] > 0) {
            wanted += route->seen[i];
            left++;
        }
    for (int i = 0; i < context->sensors; i++) {
        seen[i] = route->seen[i];
        if (table && (table->prices[i] == 0 || !settings_limit_sensors(&context->settings)))
            continue;
        seen[i] = rng_below(rng, left--) < wanted;
        wanted -= seen[i];
    }
}

void mask_random(const struct train_context *context, const struct route *route, struct rng *rng,
                 uint8_t *seen)
{
    if (context->settings.masks == MASKS_MIXED && context->range >= 0 && rng_below(rng, 4) > 0)
        mask_like_route(context->grid, grid_tile(context->grid, route->walk[0]), context->range,
                        rng, seen);
    else
        mask_scattered(context, route, rng, seen);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* An epoch strides through the rows from a random one, so the order needs no storage. */
static int32_t row_at(const struct train_context *context, int64_t position)
{
    const int rows = dataset_count(context->data, SPLIT_TRAIN);
    struct rng rng = plan_rng(context, FOR_ORDER, position / rows);
    int64_t stride = 1 + rng_below(&rng, rows);
    while (common_divisor(stride, rows) != 1)
        stride++;
    return (int32_t)((rng_below(&rng, rows) + stride * (position % rows)) % rows);
}

void batch_choose(const struct train_context *context, const struct pi_state *pi,
                  const struct batch *batch)
{
    const struct pi_update_row *update = plan_pi_update(context);
    const int others = update && update->trains_on_perturbed ? (int)*pi->perturbed_count : 0;
    struct rng rng = plan_rng(context, FOR_MASKS, plan_training_step(context));
    const int64_t position =
        context->status->maps_done - context->status->undone_steps * context->settings.batch;
    for (int i = 0; i < context->settings.batch; i++) {
        uint8_t *seen = batch->seen + (size_t)i * context->sensors;
        const int pick = rng_below(&rng, others + 1);
        const struct route *route = pick < others ? pi->perturbed_routes[pick] : pi->route;
        batch->rows[i] = row_at(context, position + i);
        if (context->status->phase == PHASE_PRETRAIN)
            mask_random(context, pi->route, &rng, seen);
        else
            memcpy(seen, route->seen, (size_t)context->sensors);
    }
}

struct augmentation batch_augmentation(const struct train_context *context, int member,
                                       struct rng *rng)
{
    *rng = rng_fork(plan_rng(context, FOR_SAMPLES, plan_training_step(context)), (uint64_t)member);
    const int symmetry = plan_symmetry(context, rng);
    return (struct augmentation){symmetry, context->settings.jitter, rng_fork(*rng, 0)};
}
