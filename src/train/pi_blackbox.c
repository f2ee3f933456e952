/* The paper's gradient for π (Vlastelica et al. 2020): with g the counterfactual gradient, solve
 * for π' = π − λg, and take (s − s') / λ. */
#include <math.h>

#include "opo/predict/adam.h"
#include "pi.h"

static bool every_step(const struct trainer *trainer)
{
    (void)trainer;
    return true;
}

static void shift_pi(struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    for (int i = 0; i < trainer->tiles; i++)
        state->perturbed_pi[i] =
            state->pi[i] - trainer->settings.pi_lambda * state->seen_gradient[i];
}

static bool compare_routes(struct trainer *trainer, struct error *err)
{
    const struct state *state = &trainer->state;
    shift_pi(trainer); /* again, in case π or λ was edited since the last stage */
    if (!pi_solve_perturbed(trainer, 1, err))
        return false;
    const uint8_t *seen = state->route->seen, *other = state->perturbed_routes[0]->seen;
    double promised = 0;
    for (int i = 0; i < trainer->tiles; i++) {
        state->pi_gradient[i] = (float)((seen[i] - other[i]) / trainer->settings.pi_lambda);
        promised += (other[i] - seen[i]) * (double)state->seen_gradient[i];
    }
    state->perturbed_scores[0] = promised;
    return true;
}

static double adam_step(struct trainer *trainer, double rate)
{
    const struct state *state = &trainer->state;
    const struct adam_step step = {.rate = rate, .number = ++state->counters->pi_updates};
    for (int i = 0; i < trainer->tiles; i++) {
        float change = 0; /* π itself is double, so that a loaded one keeps all its digits */
        adam_update(&step, 1, &state->pi_gradient[i], &change, &state->pi_mean[i],
                    &state->pi_square[i]);
        state->pi[i] += change;
    }
    return rate;
}

const struct pi_estimator pi_blackbox = {
    .default_rate = 1e-3,
    .due = every_step,
    .counterfactual = shift_pi,
    .perturb = compare_routes,
    .step = adam_step,
};
