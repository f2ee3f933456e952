/* Branch and bound with Lagrangian bounds (Fisher 1981): proves a walk the best, or finds the best.
 * Where a depth-first search does not finish, it branches on the next move, fits the multipliers
 * anew to the cells that are left, and searches again. */
#pragma once

#include "opo/base/cancel.h"
#include "opo/base/error.h"
#include "prizes.h"

/* Improves `best` until the deadline, by clock_seconds(), and lowers `bound` to what is proved by
 * then: to the walk's own reward if nothing can beat it. A problem too large for the bound's
 * table is left as it is. */
bool drone_prove(const struct prizes *prizes, double deadline, const atomic_bool *cancel,
                 struct closed_walk *best, double *bound, struct error *err);
