#include "best_route.h"

#include <string.h>

#include "../tables/table_fit.h"
#include "opo/base/macros.h"

/* Standard errors by which another route must beat the first, which the search already favours. */
static const double least_advantage = 2;

void best_route_start(const struct train_context *context, const struct predictor *predictor,
                      const struct state *state)
{
    if (!state->first_pi)
        return;
    weights_copy(&state->first_weights, &state->weights, predictor);
    best_route_replace(context, state);
}

void best_route_replace(const struct train_context *context, const struct state *state)
{
    if (!state->first_pi)
        return;
    memcpy(state->first_pi, state->pi.values, (size_t)context->sensors * sizeof(double));
    memcpy(state->first_route, state->pi.route, route_size(context->sensors));
}

/* Later weights flatter the route that they last learnt on, so the pretrained ones judge, as they
 * did in the search. */
bool best_route_return(const struct train_context *context, struct predictor *predictor,
                       const struct state *state, struct error *err)
{
    if (!state->first_pi || !pi_update_of(&context->settings)->moves)
        return true;
    const struct policy policies[] = {{.pi = state->first_pi, .route = state->first_route},
                                      {.pi = state->best_pi, .route = state->best_route},
                                      {.pi = state->pi.values, .route = state->pi.route}};
    const int rows = dataset_count(context->data, SPLIT_VAL);
    OWNED(free) double *objectives = checked(calloc(rows, sizeof(double[COUNT_OF(policies)])), err);
    if (!objectives)
        return false;
    weights_copy(&state->weights, &state->first_weights, predictor);
    predictor_load(predictor, state->weights.values);
    state->status->undone_steps = plan_steps_into_phase(context);
    const struct policy *best = policies;
    double most = least_advantage;
    for (int i = 0; i < COUNT_OF(policies); i++) {
        double *own = objectives + (size_t)i * rows;
        struct evaluation result;
        if (!predictor_evaluate(predictor, context->data, SPLIT_VAL, policies[i].route->seen,
                                &result, own, NULL, err))
            return false;
        const double advantage = decision_sense(dataset_problem(context->data)) *
                                 paired_advantage(own, objectives, rows);
        if (advantage > most) {
            most = advantage;
            best = &policies[i];
        }
    }
    memmove(state->pi.values, best->pi, (size_t)context->sensors * sizeof(double));
    memmove(state->pi.route, best->route, route_size(context->sensors));
    return true;
}
