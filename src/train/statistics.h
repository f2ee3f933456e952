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
    float *weights; /* a policy's, of which only what follows the trained ones is set */
    struct calibration *calibration; /* within those */
    int samples;                     /* the rows that the rest is of */
    float *best_decisions; /* (samples, costs) for a table, whose solver may be slow; else NULL */
    double largest_cost;   /* in size, in the costs' own unit */
    float *prior;          /* (costs): their means, in the cost unit */
    double *pi;            /* (sensors): a first guess at π, which a table's fit sets */
    float *relevance;      /* (costs), 0 to 1: how much the best decision varies there */
    struct symmetries symmetries;
};

bool statistics_take(struct statistics *statistics, const struct dataset *data,
                     size_t policy_weights, struct arena *arena, struct error *err);

/* A training row's best decision, if it is kept; else NULL. */
static inline const float *statistics_decision(const struct statistics *statistics,
                                               const struct dataset *data, int row)
{
    const bool kept =
        statistics->best_decisions && statistics->samples == dataset_count(data, SPLIT_TRAIN);
    return kept ? statistics->best_decisions + (size_t)row * dataset_counts(data)->costs : NULL;
}
