/* Between problem files, with their unknowns and signals, and decision problems. */
#pragma once

#include "opo/decide/decision.h"
#include "opo/decide/problem.h"

/* The problem in one situation, as a decision problem whose costs may then change. It maximises if
 * the only objective does, and minimises the weighted sum of several. Its cost_signs are all 0. */
struct decision_problem *decision_from_programme(const struct problem *programme,
                                                 struct situation situation, struct error *err);
