/* Blackbox differentiation (Vlastelica et al. 2020): L is the regret ⟨θ, x(θ') − x*⟩, and its
 * gradient is taken to be (x(θ' + λθ) − x(θ')) / λ. */
#include <string.h>

#include "loss.h"

static bool evaluate(struct loss_case *loss, struct error *err)
{
    const int costs = loss->problem->variables;
    const float lambda = (float)loss->settings->loss_lambda, sense = decision_sense(loss->problem);
    float *predicted = memcpy(trial_costs(loss, 1), loss->predicted, (size_t)costs * sizeof(float));
    decision_clamp(loss->problem, loss->floor, predicted, 1);
    for (int i = 0; i < costs; i++)
        trial_costs(loss, 2)[i] = predicted[i] + lambda * loss->truth[i];
    if (!trials_solve(loss, 2, err))
        return false;
    const float *chosen = trial_decision(loss, 1), *shifted = trial_decision(loss, 2);
    loss->value = sense * (decision_value(loss->truth, chosen, costs) -
                           decision_value(loss->truth, trial_decision(loss, 0), costs));
    for (int i = 0; i < costs; i++)
        loss->gradient[i] = sense * (shifted[i] - chosen[i]) / lambda;
    return true;
}

const struct loss_row loss_blackbox = {
    "L = ⟨θ, x − x*⟩, and ∂L/∂θ' = (x(θ' + λθ) − x) / λ",
    "The regret itself, with the slope between two decisions as its gradient.", evaluate,
    .degree = 1, .uses_decisions = true};
