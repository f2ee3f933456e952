/* Losses that look at paths. Below, θ' is predicted, θ is true, x(c) is the shortest path under c,
 * and x* = x(θ). Gradients pass the cost floor as if it were not there. */
#include <string.h>

#include "loss.h"

static float *trial(const struct loss_case *loss, int index)
{
    return loss->trial_costs + (size_t)index * grid_size(loss->shape->grid);
}

static const uint8_t *trial_path(const struct loss_case *loss, int index)
{
    return loss->trial_paths + (size_t)index * grid_size(loss->shape->grid);
}

/* Solves for the true costs, and for trials 1 .. count once they are raised to the floor. */
static bool solve_trials(struct loss_case *loss, int count, struct error *err)
{
    const int tiles = grid_size(loss->shape->grid);
    memcpy(trial(loss, 0), loss->truth, (size_t)tiles * sizeof(float));
    for (float *cost = trial(loss, 1); cost < trial(loss, 1 + count); cost++)
        *cost = cost_floored(loss->calibration, *cost);
    loss->perturbed_count = count;
    return path_solve_batch(loss->solver, loss->shape->start, loss->shape->goal, loss->trial_costs,
                            1 + count, loss->trial_paths, err);
}

/* The mean over trials c of ⟨c, x* − x(c)⟩, and its gradient if c moves `slope` times as θ' does.
 */
static void mean_shortfall(struct loss_case *loss, float slope)
{
    const int tiles = grid_size(loss->shape->grid), count = loss->perturbed_count;
    const uint8_t *best = trial_path(loss, 0);
    memset(loss->gradient, 0, (size_t)tiles * sizeof(float));
    loss->value = 0;
    for (int k = 1; k <= count; k++) {
        const uint8_t *path = trial_path(loss, k);
        const float *costs = trial(loss, k);
        loss->value += (path_cost(costs, best, tiles) - path_cost(costs, path, tiles)) / count;
        for (int i = 0; i < tiles; i++)
            loss->gradient[i] += slope * (float)(best[i] - path[i]) / (float)count;
    }
}

/* Berthet et al. 2020: the trials are θ' + noise. */
bool loss_fenchel_young(struct loss_case *loss, struct error *err)
{
    const int tiles = grid_size(loss->shape->grid), count = loss->settings->loss_samples;
    for (int k = 1; k <= count; k++)
        for (int i = 0; i < tiles; i++)
            trial(loss, k)[i] =
                loss->predicted[i] + (float)(loss->settings->loss_noise * rng_normal(&loss->rng));
    if (!solve_trials(loss, count, err))
        return false;
    mean_shortfall(loss, 1);
    return true;
}

/* Elmachtoub and Grigas 2022: the one trial is 2θ' − θ. */
bool loss_spo_plus(struct loss_case *loss, struct error *err)
{
    for (int i = 0; i < grid_size(loss->shape->grid); i++)
        trial(loss, 1)[i] = 2 * loss->predicted[i] - loss->truth[i];
    if (!solve_trials(loss, 1, err))
        return false;
    mean_shortfall(loss, 2);
    return true;
}

/* Vlastelica et al. 2020: the loss is the regret ⟨θ, x(θ') − x*⟩, and its gradient is taken to be
 * (x(θ' + λθ) − x(θ')) / λ. */
bool loss_blackbox(struct loss_case *loss, struct error *err)
{
    const int tiles = grid_size(loss->shape->grid);
    const float lambda = (float)loss->settings->loss_lambda;
    for (int i = 0; i < tiles; i++) {
        trial(loss, 1)[i] = cost_floored(loss->calibration, loss->predicted[i]);
        trial(loss, 2)[i] = trial(loss, 1)[i] + lambda * loss->truth[i];
    }
    if (!solve_trials(loss, 2, err))
        return false;
    const uint8_t *chosen = trial_path(loss, 1), *nudged = trial_path(loss, 2);
    loss->value =
        path_cost(loss->truth, chosen, tiles) - path_cost(loss->truth, trial_path(loss, 0), tiles);
    for (int i = 0; i < tiles; i++)
        loss->gradient[i] = (float)(nudged[i] - chosen[i]) / lambda;
    return true;
}
