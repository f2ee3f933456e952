/* Any K sensors: the best are the K with the greatest rewards. With no K, all of them. */
#include <stdlib.h>

#include "acquire_method.h"

struct sensors {
    int count, open_count;
    int32_t *open; /* those that can be had */
};

static bool is_chosen(const struct acquire_settings *settings)
{
    return settings->sensors > 0;
}

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    struct sensors *sensors = acquirer->state;
    sensors->count = settings->sensors;
    if (!(sensors->open = ARENA_ARRAY(&acquirer->arena, int32_t, acquirer->layout.count)))
        return FAIL_MEMORY(err);
    for (int i = 0; i < acquirer->layout.count; i++)
        if (!acquirer->closed[i] && !acquirer->known[i])
            sensors->open[sensors->open_count++] = i;
    if (!is_chosen(settings))
        sensors->count = sensors->open_count;
    return sensors->count <= sensors->open_count ||
           FAIL(err, "--sensors %d is more than the %d %s", sensors->count, sensors->open_count,
                acquirer->layout.kind == DRAWING_GRID ? "open tiles"
                                                      : "sensors that can be bought");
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
    route_set(route, acquirer->layout.count, sensors->open, sensors->count);
    proof->optimal = true;
    return true;
}

static bool adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err)
{
    const struct sensors *sensors = acquirer->state;
    route_set(route, acquirer->layout.count, tiles, count);
    int used = 0;
    for (int i = 0; i < acquirer->layout.count; i++)
        used += route->seen[i] && !acquirer->known[i];
    return used <= sensors->count || FAIL(err, "%d %s are more than the %d sensors allowed", used,
                                          acquirer->noun, sensors->count);
}

const struct acquire_method sensors_method = {
    "sensors", sizeof(struct sensors), is_chosen, setup, solve, adopt};
