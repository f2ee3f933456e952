/* Where --pi-share stops π early, its steps were a trial: the weights return to where it began, and
 * are tuned on the first route unless another is clearly better. */
#pragma once

#include "../state/state.h"

void best_route_start(const struct train_context *context, const struct predictor *predictor,
                      const struct state *state);

/* After an edit, the present route counts as the first. */
void best_route_replace(const struct train_context *context, const struct state *state);

/* Ends the trial. */
bool best_route_return(const struct train_context *context, struct predictor *predictor,
                       const struct state *state, struct error *err);
