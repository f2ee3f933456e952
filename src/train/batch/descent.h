/* A batch's gradient, and the step along it. */
#pragma once

#include "../state/state.h"

struct descent {
    struct predictor *predictor;
    size_t weight_count, shard_stride, scratch_stride;
    float *shards;  /* each a gradient by the weights, then by the mask */
    float *scratch; /* Muon's, for each thread */
};

bool descent_init(struct descent *descent, const struct train_context *context,
                  struct predictor *predictor, struct arena *arena, struct error *err);

struct batch_result {
    double loss, gradient_norm;
    double output_size; /* as in struct evaluation */
};

/* Sets the weights' gradient, and seen_gradient (sensors): to zero unless `counterfactual`. Also
 * false, with no error and no change, if it is cancelled. */
bool descent_gradient(const struct descent *descent, const struct train_context *context,
                      const struct batch *batch, bool counterfactual, float *gradient,
                      float *seen_gradient, struct batch_result *result, struct error *err);

/* Returns the rate that it used. */
double descent_update(const struct descent *descent, const struct train_context *context,
                      const struct weight_state *weights);

/* Untrained weights, and no moments. */
void descent_restart(const struct descent *descent, const struct train_context *context,
                     const struct weight_state *weights);
