#include "routing.h"

#include <math.h>
#include <string.h>

#include "../tables/table_fit.h"
#include "../tasks.h"
#include "opo/base/macros.h"

bool router_init(struct router *router, struct train_context *context, struct arena *arena,
                 struct error *err)
{
    const struct acquire_settings *settings = &context->settings.acquire;
    router->closed = ARENA_ARRAY(arena, uint8_t, context->sensors);
    router->rewards = ARENA_ARRAY(arena, double, pool_threads(context->pool) * context->sensors);
    for (int i = 0; i < 2; i++)
        router->spare[i] = arena_take(arena, route_size(context->sensors), 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    return (!dataset_shape(context->data) ||
            mask_read(settings->no_fly, context->grid, router->closed, err)) &&
           router_open(router, context, settings, err);
}

void router_done(struct router *router)
{
    for (int i = 0; i < POOL_MAX_THREADS; i++)
        acquirer_delete(router->acquirers[i]);
}

bool router_open(struct router *router, struct train_context *context,
                 const struct acquire_settings *settings, struct error *err)
{
    const struct candidates tiles = {{DRAWING_GRID, context->sensors, .grid = context->grid},
                                     .closed = *settings->no_fly ? router->closed : NULL};
    struct router fresh = {0};
    bool ok = acquire_check(settings, err);
    for (int i = 0; ok && i < pool_threads(context->pool); i++) {
        fresh.acquirers[i] = dataset_shape(context->data)
                                 ? acquirer_open(settings, &tiles, err)
                                 : table_acquirer(settings, context->data, router->closed, err);
        ok = fresh.acquirers[i] != NULL;
    }
    router_done(ok ? router : &fresh);
    if (ok)
        memcpy(router->acquirers, fresh.acquirers, sizeof fresh.acquirers);
    context->range = ok ? acquirer_range(*fresh.acquirers) : context->range;
    return ok;
}

static const double *rewards_for(const struct router *router, const struct train_context *context,
                                 int thread, const double *pi)
{
    if (!context->settings.pi_rounding)
        return pi;
    double *rewards = router->rewards + (size_t)thread * context->sensors;

    for (int i = 0; i < context->sensors; i++)
        rewards[i] = MAX(round(1000 * pi[i]), 0) + MAX(context->range, 0);
    return rewards;
}

bool router_solve(struct router *router, const struct train_context *context, int thread,
                  const double *pi, const struct route *warm, struct rng rng, struct route *route,
                  struct error *err)
{
    const struct acquire_request request = {rewards_for(router, context, thread, pi),
                                            context->settings.warm_routes ? warm : NULL,
                                            rng_next(&rng), context->cancel};
    return acquirer_solve(router->acquirers[thread], &request, route, err);
}

bool router_follow(struct router *router, const struct train_context *context,
                   const struct pi_state *pi, bool thorough, double *changes, struct error *err)
{
    const struct rng rng = plan_rng(context, FOR_ROUTES, context->status->step);
    struct route *found = router->spare[0], *other = router->spare[1];
    if (!router_solve(router, context, 0, pi->values, pi->route, rng, found, err))
        return false;
    if (thorough && context->settings.warm_routes) {
        if (!router_solve(router, context, 0, pi->values, NULL, rng, other, err))
            return false;
        const double *rewards = rewards_for(router, context, 0, pi->values);
        if (route_total(other, rewards, context->sensors) >
            route_total(found, rewards, context->sensors))
            found = other;
    }
    int changed = 0;
    for (int i = 0; i < context->sensors; i++)
        changed += found->seen[i] != pi->route->seen[i];
    if (changes)
        *changes = changed;
    memcpy(pi->route, found, route_size(context->sensors));
    return true;
}

struct routing_job {
    struct router *router;
    const struct train_context *context;
    const struct pi_state *pi;
};

static bool solve_perturbed(void *argument, int index, int thread, struct error *err)
{
    const struct routing_job *job = argument;
    const struct train_context *context = job->context;
    const struct rng rng =
        rng_fork(plan_rng(context, FOR_ROUTES, context->status->step), (uint64_t)index);
    return router_solve(job->router, context, thread,
                        job->pi->perturbed + (size_t)index * context->sensors, job->pi->route, rng,
                        job->pi->perturbed_routes[index], err);
}

bool router_solve_perturbed(struct router *router, const struct train_context *context,
                            const struct pi_state *pi, int count, struct error *err)
{
    *pi->perturbed_count = count;
    return tasks_run(context->pool, count, solve_perturbed,
                     &(struct routing_job){router, context, pi}, err);
}
