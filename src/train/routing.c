/* From π to a route. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "state.h"

void routing_close(struct trainer *trainer)
{
    for (int i = 0; trainer->routers && i < pool_threads(trainer->pool); i++) {
        acquirer_delete(trainer->routers[i].acquirer);
        trainer->routers[i].acquirer = NULL;
    }
}

bool routing_open(struct trainer *trainer, const struct acquire_settings *settings,
                  struct error *err)
{
    const int threads = pool_threads(trainer->pool);
    struct acquirer *fresh[POOL_MAX_THREADS] = {0};
    int made = 0;
    while (made < threads &&
           (fresh[made] = acquirer_new(settings, trainer->grid,
                                       *settings->no_fly ? trainer->closed : NULL, err)))
        made++;
    if (made < threads) {
        while (made > 0)
            acquirer_delete(fresh[--made]);
        return false;
    }
    routing_close(trainer);
    for (int i = 0; i < threads; i++)
        trainer->routers[i].acquirer = fresh[i];
    return true;
}

static const double *rewards_for(const struct trainer *trainer, const struct router *router,
                                 const double *pi)
{
    if (!trainer->settings.pi_rounding)
        return pi;
    const int range = MAX(acquirer_range(router->acquirer), 0);
    for (int i = 0; i < trainer->tiles; i++)
        router->rewards[i] = MAX(round(1000 * pi[i]), 0) + range;
    return router->rewards;
}

bool routing_solve(struct trainer *trainer, int thread, const double *pi, const struct route *warm,
                   struct rng rng, struct route *route, struct error *err)
{
    const struct router *router = &trainer->routers[thread];
    const struct acquire_request request = {rewards_for(trainer, router, pi), warm, rng_next(&rng),
                                            trainer->cancel};
    return acquirer_solve(router->acquirer, &request, route, err);
}

static double reward_of(const struct trainer *trainer, const struct route *route)
{
    return route_reward(route, rewards_for(trainer, trainer->routers, trainer->state.pi),
                        trainer->grid);
}

bool routing_follow_pi(struct trainer *trainer, enum search_kind kind, struct error *err)
{
    const struct state *state = &trainer->state;
    const struct rng rng = trainer_rng(trainer, FOR_ROUTES, state->status->step);
    const bool warm = trainer->settings.warm_routes;
    struct route *found = trainer->spare_routes[0], *other = trainer->spare_routes[1];
    if (!routing_solve(trainer, 0, state->pi, warm ? state->route : NULL, rng, found, err))
        return false;
    if (warm && kind == SEARCH_THOROUGH) {
        if (!routing_solve(trainer, 0, state->pi, NULL, rng, other, err))
            return false;
        if (reward_of(trainer, other) > reward_of(trainer, found))
            found = other;
    }
    memcpy(state->route, found, route_bytes(trainer->grid));
    return true;
}
