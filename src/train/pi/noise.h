/* What the updates share that learn π from noisy copies of it. */
#pragma once

#include "../state.h"
#include "opo/base/macros.h"

/* Sets --pi-routes perturbed π, in pairs with opposite noise. */
void noise_perturb(const struct train_context *context, const struct pi_state *pi, double noise,
                   struct rng *rng);

/* More readings never hurt, so no sensor becomes one to avoid. */
static inline double lowered_pi(double pi, double change)
{
    return MAX(pi - change, MIN(pi, 0.05));
}
