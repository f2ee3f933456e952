/* The perturbed Fenchel-Young loss (Berthet et al. 2020): L = mean ⟨c, x* − x(c)⟩ over c = θ' + σZ,
 * with Z normal. */
#include "loss.h"

static bool evaluate(struct loss_case *loss, struct error *err)
{
    const struct settings *settings = loss->settings;
    for (int k = 1; k <= settings->loss_samples; k++)
        for (int i = 0; i < loss->problem->variables; i++)
            trial_costs(loss, k)[i] =
                loss->predicted[i] + (float)(settings->loss_noise * rng_normal(&loss->rng));
    return trials_suboptimality(loss, settings->loss_samples, 1, err);
}

const struct loss_row loss_fenchel_young = {
    "L = mean ⟨c, x* − x(c)⟩ over c = θ' + noise (Fenchel-Young)",
    "Decisions under noisy predictions are drawn towards the best one.", evaluate, .degree = 1,
    .uses_decisions = true};
