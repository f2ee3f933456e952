/* Which rows a batch holds, and which of their sensors it shows. */
#pragma once

#include "state.h"

/* `range` is the drone's, or -1. */
void batch_choose(const struct train_context *context, const struct pi_state *pi, int range,
                  const struct batch *batch);

/* A mask for pretraining: about as many sensors as the route has. */
void mask_random(const struct train_context *context, const struct route *route, int range,
                 struct rng *rng, uint8_t *seen);
