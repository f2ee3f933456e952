/* Maximum margin planning by stochastic subgradients (Ratliff, Bagnell and Zinkevich 2006), with
 * AdaGrad's rates (Duchi, Hazan and Singer 2011). An arc's log correction δ falls where trips take
 * it and rises where the paths that undercut them do:
 *
 *     δ ← δ + rate · (cost · (paths − trips on the arc) − ridge · δ) / √(Σ squares so far). */
#pragma once

#include "trip_update.h"

/* Measures the state's forecast on held-out trips, and sets corrections (arcs) if they help. */
bool trip_correct(struct trip_cuts *all, const struct trip_settings *settings,
                  struct trip_state *state, float *corrections, struct error *err);

/* Learns the costs too, from each trip in order, after forecasting it. */
bool trip_learn_online(struct trip_cuts *all, struct trip_state *state, float *corrections,
                       struct error *err);
