/* Which rows a batch holds, and which of their sensors it shows. */
#pragma once

#include "state.h"

void batch_choose(const struct train_context *context, const struct pi_state *pi,
                  const struct batch *batch);

/* A mask for pretraining: about as many sensors as the route has. */
void mask_random(const struct train_context *context, const struct route *route, struct rng *rng,
                 uint8_t *seen);
