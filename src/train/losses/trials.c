/* What decision losses share. */
#include <string.h>

#include "loss.h"

bool trials_solve(struct loss_case *loss, int count, struct error *err)
{
    const size_t bytes = (size_t)loss->problem->variables * sizeof(float);
    const int first = loss->best_decision != NULL;
    memcpy(loss->trial_costs, loss->truth, bytes);
    if (loss->best_decision)
        memcpy(loss->trial_decisions, loss->best_decision, bytes);
    decision_clamp(loss->problem, loss->floor, trial_costs(loss, 1), count);
    loss->perturbed_count = count;
    const int rows = 1 + count - first;
    return decision_solve_guesses(loss->solver, trial_costs(loss, first), rows,
                                  (struct cost_guesses){rows, loss->truth},
                                  trial_decision(loss, first), err);
}

bool trials_suboptimality(struct loss_case *loss, int count, float slope, struct error *err)
{
    if (!trials_solve(loss, count, err))
        return false;
    const int costs = loss->problem->variables;
    const float sense = decision_sense(loss->problem), *best = trial_decision(loss, 0);
    memset(loss->gradient, 0, (size_t)costs * sizeof(float));
    for (int k = 1; k <= count; k++) {
        const float *trial = trial_costs(loss, k), *decision = trial_decision(loss, k);
        loss->value +=
            sense * (decision_value(trial, best, costs) - decision_value(trial, decision, costs)) /
            count;
        for (int i = 0; i < costs; i++)
            loss->gradient[i] += sense * slope * (best[i] - decision[i]) / (float)count;
    }
    return true;
}
