#include "best_route.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "validate.h"

void best_route_start(const struct train_context *context, const struct state *state)
{
    if (!state->first_weights)
        return;
    memcpy(state->first_weights, state->weights.values, state->policy_bytes);
    memcpy(state->first_pi, state->pi.values, (size_t)context->sensors * sizeof(double));
    memcpy(state->first_route, state->pi.route, route_size(context->sensors));
}

/* Later weights flatter the route that they last learnt on, so the pretrained ones judge, as they
 * did in the search. */
bool best_route_return(const struct train_context *context, struct predictor *predictor,
                       const struct state *state, struct error *err)
{
    if (!state->first_weights || !pi_update_of(&context->settings)->moves)
        return true;
    const struct policy policies[] = {{.pi = state->best_pi, .route = state->best_route},
                                      {.pi = state->pi.values, .route = state->pi.route},
                                      {.pi = state->first_pi, .route = state->first_route}};
    const struct policy *best = policies;
    double least = INFINITY;
    bool ok = true;
    predictor_load(predictor, state->first_weights);
    for (int i = 0; ok && i < COUNT_OF(policies); i++) {
        struct evaluation result = {0};
        ok = validate(context, predictor, policies[i].route, &result, err);
        if (result.regret < least) {
            least = result.regret;
            best = &policies[i];
        }
    }
    predictor_load(predictor, state->weights.values);
    memmove(state->pi.values, best->pi, (size_t)context->sensors * sizeof(double));
    memmove(state->pi.route, best->route, route_size(context->sensors));
    return ok;
}
