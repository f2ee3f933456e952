/* Which rows a batch holds, and which of their sensors it shows. */
#pragma once

#include "../maps/photos.h"
#include "../state/state.h"

void batch_choose(const struct train_context *context, const struct pi_state *pi,
                  const struct batch *batch);

/* How a member of this step's batch is varied. `rng` gets the stream for its loss. */
struct augmentation batch_augmentation(const struct train_context *context, int member,
                                       struct rng *rng);

/* A mask for pretraining: about as many sensors as the route has. */
void mask_random(const struct train_context *context, const struct route *route, struct rng *rng,
                 uint8_t *seen);
