/* A sensor that is always known has no reward here, and its variable takes whichever value suits
 * the constraints, so that it counts against none of them. */
#include "limits.h"

#include <math.h>
#include <string.h>

#include "opo/base/clock.h"

/* The usual search stops after this many subproblems, once it has an answer. */
enum { COLD_NODES = 2000, WARM_NODES = 200 };
/* Whether the constraints can be met at all must be clear after this many. */
enum { FEASIBILITY_NODES = 200000 };

/* With `fixed`, tries that set alone. Any answer goes to limits->found. */
static bool search_for(const struct acquirer *acquirer, const uint8_t *fixed,
                       struct milp_search *search, struct error *err)
{
    const struct limits *limits = acquirer->state;
    struct milp milp = limits->milp;
    if (fixed) {
        milp.variables =
            memcpy(limits->fixed, milp.variables, milp.variable_count * sizeof *limits->fixed);
        for (int i = 0; i < acquirer->layout.count; i++) {
            struct milp_variable *x = &milp.variables[limits->variable_of[i]];
            x->lower = fmax(x->lower, fixed[i] && !acquirer->known[i]);
            x->upper = fmin(x->upper, fixed[i] || acquirer->known[i]);
        }
    }
    search->x = limits->x;
    if (!(search->costs ? milp_solve(limits->solver, search, err)
                        : milp_search(&milp, search, err)))
        return false;
    for (int i = 0; search->found && i < acquirer->layout.count; i++)
        limits->found[i] = limits->x[limits->variable_of[i]] > 0.5;
    return true;
}

static bool find_feasible(const struct acquirer *acquirer, const uint8_t *fixed, struct error *err)
{
    struct milp_search search = {.enough_nodes = 1, .most_nodes = FEASIBILITY_NODES};
    if (!search_for(acquirer, fixed, &search, err))
        return false;
    if (search.found)
        return true;
    if (search.status != QP_INFEASIBLE)
        return FAIL(err, "the constraints may be infeasible: no %s met them in %d subproblems",
                    acquirer->noun, FEASIBILITY_NODES);
    return FAIL(err,
                fixed ? "these %s break the limit"
                      : "the constraints are infeasible: no choice of %s meets them all",
                acquirer->noun);
}

bool limits_pose(struct acquirer *acquirer, struct error *err)
{
    const int sensors = acquirer->layout.count;
    struct limits *limits = acquirer->state;
    struct milp *milp = &limits->milp;
    for (int i = 0; i < sensors; i++) {
        int *variable = &limits->variable_of[i];
        if (*variable < 0 && (*variable = milp_add_variable(milp, NULL)) < 0)
            break;
        struct milp_variable *x = &milp->variables[*variable];
        x->binary = true;
        x->upper = fmin(x->upper, !acquirer->closed[i]);
    }
    limits->solver = milp_solver_new(milp, false, &milp->arena);
    limits->fixed = ARENA_ARRAY(&milp->arena, struct milp_variable, milp->variable_count);
    limits->costs = ARENA_ARRAY(&milp->arena, double, milp->variable_count);
    limits->x = ARENA_ARRAY(&milp->arena, double, milp->variable_count);
    limits->feasible = ARENA_ARRAY(&milp->arena, uint8_t, sensors);
    limits->found = ARENA_ARRAY(&milp->arena, uint8_t, sensors);
    if (!milp_finish(milp, err) || !find_feasible(acquirer, NULL, err))
        return false;
    memcpy(limits->feasible, limits->found, sensors);
    return true;
}

/* Makes the warm start the answer, if it is better and feasible. */
static bool prefer_warm(const struct acquirer *acquirer, const struct acquire_request *request,
                        struct error *err)
{
    const struct limits *limits = acquirer->state;
    double lead = 0;
    for (int i = 0; i < acquirer->layout.count; i++)
        lead -= (request->warm->seen[i] - limits->found[i]) * limits->costs[limits->variable_of[i]];
    struct milp_search search = {.enough_nodes = 1, .most_nodes = WARM_NODES};
    return lead <= 0 || search_for(acquirer, request->warm->seen, &search, err);
}

bool limits_solve(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err)
{
    const struct limits *limits = acquirer->state;
    const int sensors = acquirer->layout.count;
    for (int i = 0; i < sensors; i++)
        limits->costs[limits->variable_of[i]] = acquirer->known[i] ? 0 : -request->rewards[i];
    struct milp_search search = {
        .costs = limits->costs,
        .enough_nodes = (request->warm ? WARM_NODES : COLD_NODES) * acquirer->effort,
        .most_nodes = FEASIBILITY_NODES,
        .deadline = seconds > 0 ? clock_seconds() + seconds : 0,
        .cancel = request->cancel,
    };
    memcpy(limits->found, limits->feasible, sensors);
    if (!search_for(acquirer, NULL, &search, err) ||
        (search.status != QP_OPTIMAL && request->warm && !prefer_warm(acquirer, request, err)))
        return false;
    route_set(route, sensors, NULL, 0);
    memcpy(route->seen, limits->found, sensors);
    *proof = (struct acquire_proof){search.status == QP_OPTIMAL, -search.bound};
    return true;
}

bool limits_adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err)
{
    route_set(route, acquirer->layout.count, tiles, count);
    return find_feasible(acquirer, route->seen, err);
}

void limits_close(void *state)
{
    milp_done(&((struct limits *)state)->milp);
}
