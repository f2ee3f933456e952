/* SPO+ (Elmachtoub and Grigas 2022): L = ⟨c, x* − x(c)⟩ with c = 2θ' − θ. */
#include "loss.h"

static bool evaluate(struct loss_case *loss, struct error *err)
{
    for (int i = 0; i < loss->problem->variables; i++)
        trial_costs(loss, 1)[i] = 2 * loss->predicted[i] - loss->truth[i];
    return trials_suboptimality(loss, 1, 2, err);
}

const struct loss_row loss_spo_plus = {"L = ⟨c, x* − x(c)⟩ with c = 2θ' − θ (SPO+)",
                                       "A convex upper bound on the regret.", evaluate, .degree = 1,
                                       .uses_decisions = true};
