/* Any K tiles: the best are the K with the greatest rewards. */
#include <stdlib.h>

#include "acquire_method.h"

struct sensors {
    int count, open_count;
    int32_t *open; /* the tiles that may have a sensor */
};

static bool is_chosen(const struct acquire_settings *settings)
{
    return settings->sensors > 0;
}

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    struct sensors *sensors = ARENA_ARRAY(&acquirer->arena, struct sensors, 1);
    int32_t *open = ARENA_ARRAY(&acquirer->arena, int32_t, grid_size(acquirer->grid));
    if (acquirer->arena.failed)
        return FAIL_MEMORY(err);
    *sensors = (struct sensors){.count = settings->sensors, .open = open};
    for (int tile = 0; tile < grid_size(acquirer->grid); tile++)
        if (!acquirer->closed[tile])
            open[sensors->open_count++] = tile;
    acquirer->state = sensors;
    return sensors->count <= sensors->open_count ||
           FAIL(err, "--sensors %d is more than the %d open tiles of the %d×%d grid",
                sensors->count, sensors->open_count, acquirer->grid.rows, acquirer->grid.cols);
}

static int by_falling_reward(const void *left, const void *right, void *context)
{
    const double *rewards = *(const double **)context;
    const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return rewards[a] > rewards[b] ? -1 : rewards[a] < rewards[b] ? 1 : a - b;
}

static bool solve(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err)
{
    (void)seconds, (void)err;
    struct sensors *sensors = acquirer->state;
    const double *rewards = request->rewards;
    qsort_r(sensors->open, sensors->open_count, sizeof *sensors->open, by_falling_reward, &rewards);
    route_set_tiles(route, acquirer->grid, sensors->open, sensors->count);
    proof->optimal = true;
    return true;
}

static bool adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err)
{
    const struct sensors *sensors = acquirer->state;
    route_set_tiles(route, acquirer->grid, tiles, count);
    int used = 0;
    for (int tile = 0; tile < grid_size(acquirer->grid); tile++)
        used += route->seen[tile];
    return used <= sensors->count ||
           FAIL(err, "%d tiles are more than the %d sensors", used, sensors->count);
}

const struct acquire_method sensors_method = {is_chosen, setup, solve, adopt};
