/* What the training rows tell, before any training. */
#pragma once

#include "maps/symmetry.h"

/* It follows the model's weights in a policy, so that a policy predicts without its data. */
struct calibration {
    float cost_unit;  /* the costs' standard deviation: the model works in this unit */
    float cost_floor; /* in that unit, for decision_clamp() */
    float pixel_mean[3], pixel_scale; /* of photos */
    float loss_weights[];             /* (costs), with mean 1 */
};

static inline size_t calibration_floats(int costs)
{
    return sizeof(struct calibration) / sizeof(float) + (size_t)costs;
}

struct statistics {
    struct calibration *calibration;
    double largest_cost; /* in size, in the costs' own unit */
    float *prior;        /* (costs): their means, in the cost unit */
    float *relevance;    /* (costs), 0 to 1: how much the best decision varies there */
    struct symmetries symmetries;
};

bool statistics_take(struct statistics *statistics, const struct dataset *data, struct arena *arena,
                     struct error *err);

/* A first guess at π. */
static inline double statistics_pi(const struct statistics *statistics, int sensor)
{
    return 1 + 0.5 * statistics->relevance[sensor];
}
