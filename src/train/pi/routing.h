/* From π to a route: the sensors that the acquisition problem's solver chooses. */
#pragma once

#include "../state/state.h"

struct router {
    uint8_t *closed;                              /* (sensors) */
    struct acquirer *acquirers[POOL_MAX_THREADS]; /* one a thread */
    double *rewards;                              /* (threads, sensors) */
    struct route *spare[2];
};

bool router_init(struct router *router, struct train_context *context, struct arena *arena,
                 struct error *err);
void router_done(struct router *router);

/* Takes on another problem and notes its range, or changes nothing. */
bool router_open(struct router *router, struct train_context *context,
                 const struct acquire_settings *settings, struct error *err);

/* `warm` may be NULL. */
bool router_solve(struct router *router, const struct train_context *context, int thread,
                  const double *pi, const struct route *warm, struct rng rng, struct route *route,
                  struct error *err);

/* Makes the route the answer for π, and counts the sensors that entered or left it in `changes`,
 * if that is not NULL. A thorough search also starts afresh. */
bool router_follow(struct router *router, const struct train_context *context,
                   const struct pi_state *pi, bool thorough, double *changes, struct error *err);

/* Solves for the first `count` perturbed π. */
bool router_solve_perturbed(struct router *router, const struct train_context *context,
                            const struct pi_state *pi, int count, struct error *err);
