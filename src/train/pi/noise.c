#include "noise.h"

#include <math.h>

static const double wave_share = 0.3;

/* Noise on single tiles only makes a route wiggle; broad waves move it somewhere else. */
void noise_perturb(const struct train_context *context, const struct pi_state *pi, double noise,
                   struct rng *rng)
{
    enum { WAVES = 4 };
    const struct grid grid = context->grid;
    const int sensors = context->sensors;
    for (int route = 0; route < context->settings.pi_routes; route++) {
        double *perturbed = pi->perturbed + (size_t)route * sensors;
        if (route % 2) {
            for (int i = 0; i < sensors; i++)
                perturbed[i] = 2 * pi->values[i] - perturbed[i - sensors];
            continue;
        }
        for (int i = 0; i < sensors; i++)
            perturbed[i] = rng_normal(rng) * M_SQRT1_2;
        for (int wave = 0; wave < WAVES && dataset_shape(context->data); wave++) {
            const double down = 6 * rng_normal(rng) / grid.rows;
            const double across = 6 * rng_normal(rng) / grid.cols;
            const double phase = rng_between(rng, 0, 2 * M_PI);
            for (int i = 0; i < sensors; i++) {
                const struct tile tile = grid_tile(grid, i);
                perturbed[i] +=
                    wave_share * cos(down * tile.row + across * tile.col + phase) / sqrt(WAVES);
            }
        }
        for (int i = 0; i < sensors; i++)
            perturbed[i] = pi->values[i] + noise * perturbed[i];
    }
}
