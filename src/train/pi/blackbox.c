/* Blackbox differentiation (Vlastelica et al. 2020), the paper's gradient for π: with g the
 * counterfactual gradient, solve for π' = π − λg, and take ∂L/∂π = (s − s') / λ. */
#include "blackbox.h"

#include "opo/predict/adam.h"

static bool shift_pi(const struct train_context *context, const struct pi_state *pi,
                     struct predictor *predictor, struct error *err)
{
    (void)predictor, (void)err;
    for (int i = 0; i < context->sensors; i++)
        pi->perturbed[i] = pi->values[i] - context->settings.pi_lambda * pi->seen_gradient[i];
    return true;
}

bool blackbox_gradient(const struct train_context *context, const struct pi_state *pi,
                       struct router *router, struct error *err)
{
    if (!router_solve_perturbed(router, context, pi, 1, err))
        return false;
    const uint8_t *seen = pi->route->seen, *other = pi->perturbed_routes[0]->seen;
    double promised = 0;
    for (int i = 0; i < context->sensors; i++) {
        pi->gradient[i] = (float)((seen[i] - other[i]) / context->settings.pi_lambda);
        promised += (other[i] - seen[i]) * (double)pi->seen_gradient[i];
    }
    pi->scores[0] = promised;
    return true;
}

/* It shifts π again, in case that or λ was edited since the last stage. */
static bool compare_routes(const struct train_context *context, const struct pi_state *pi,
                           struct router *router, struct predictor *predictor, struct error *err)
{
    return shift_pi(context, pi, predictor, err) && blackbox_gradient(context, pi, router, err);
}

static double adam_step(const struct train_context *context, const struct pi_state *pi, double rate)
{
    const struct adam_step step = {.rate = rate, .number = ++*pi->updates};
    for (int i = 0; i < context->sensors; i++) {
        float change = 0; /* π itself is double, so that a loaded one keeps all its digits */
        adam_update(&step, 1, &pi->gradient[i], &change, &pi->mean[i], &pi->square[i]);
        pi->values[i] += change;
    }
    return rate;
}

const struct pi_update_row pi_blackbox = {
    .formula = "s' = argmax ⟨π − λg, s⟩, and ∂L/∂π = (s − s') / λ",
    .step_formula = "π ← π − α·Adam(∂L/∂π)",
    .explanation = "The counterfactual gradient shifts π, and the solver shows what that changes.",
    .moves = true,
    .default_rate = 1e-3,
    .every_step = true,
    .counterfactual = shift_pi,
    .perturb = compare_routes,
    .step = adam_step,
};
