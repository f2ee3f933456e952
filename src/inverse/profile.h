#pragma once

#include "opo/inverse/estimate.h"

/* Fills the verdicts of an estimate that was fitted to `rows`. */
bool profile_unknowns(struct estimate *estimate, const struct estimator *estimator,
                      const struct fit_goal *rows, const struct estimate_settings *settings,
                      struct error *err);
