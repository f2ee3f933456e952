/* Scoring on the validation split, and keeping the best state. */
#pragma once

#include "state/state.h"

/* Whether predictions of this size, as in struct evaluation, mean that training has diverged. */
bool output_exploded(const struct train_context *context, double output_size);

/* Scores the loaded weights under a route. Also false, with no error, if it is cancelled. */
bool validate(const struct train_context *context, struct predictor *predictor,
              const struct route *route, struct evaluation *result, struct error *err);

/* For the result of the last validate(). */
bool beats_kept(const struct train_context *context, const struct state *state,
                const struct evaluation *result);

/* Scores the state as the result of the step under way, and keeps it if it is the best so far. */
bool keep_if_best(const struct train_context *context, struct predictor *predictor,
                  const struct state *state, struct evaluation *result, struct error *err);

/* These keep the state whatever its score; the second as the plan that sees nothing. */
bool keep_afresh(const struct train_context *context, struct predictor *predictor,
                 const struct state *state, struct error *err);
bool keep_untrained(const struct train_context *context, struct predictor *predictor,
                    const struct state *state, struct error *err);

/* Notes whether the phase's score has improved. */
bool check_early_stopping(const struct train_context *context, struct predictor *predictor,
                          const struct state *state, struct error *err);
