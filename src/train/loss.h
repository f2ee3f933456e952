/* Losses for one map. A new one is a function, a row of loss_table and a name in loss_names. */
#pragma once

#include "opo/decide/path.h"
#include "opo/train/settings.h"
#include "survey.h"

/* Arrays are (tiles) unless noted; costs are in the calibration's unit. */
struct loss_case {
    const struct settings *settings;
    const struct map_shape *shape;
    const struct calibration *calibration;
    const float *predicted; /* not yet raised to the floor */
    const float *truth;
    struct rng rng;

    struct path_solver *solver;
    float *trial_costs;   /* (1 + MAX_LOSS_SAMPLES, tiles) */
    uint8_t *trial_paths; /* the same; the first is the best path, the others are perturbed */

    double value;
    float *gradient; /* by the predicted costs */
    int perturbed_count;
};

struct loss_row {
    bool (*evaluate)(struct loss_case *loss, struct error *err);
    int degree;      /* the loss scales with this power of the cost unit */
    bool uses_paths; /* a decision loss, not a prediction loss */
};

extern const struct loss_row loss_table[];

bool loss_fenchel_young(struct loss_case *loss, struct error *err);
bool loss_spo_plus(struct loss_case *loss, struct error *err);
bool loss_blackbox(struct loss_case *loss, struct error *err);

/* Also makes NaN and infinity fit for a path solver; the loss is what reports those. */
static inline float cost_floored(const struct calibration *calibration, float cost)
{
    const float ceiling = 1e20F;
    return cost > calibration->cost_floor ? (cost < ceiling ? cost : ceiling)
                                          : calibration->cost_floor;
}
