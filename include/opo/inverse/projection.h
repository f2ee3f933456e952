/* The point of the Pareto set that is nearest to a target, and the weights that make it optimal. */
#pragma once

#include "opo/decide/forward.h"

/* Scratch memory for one thread; NULL if the arena fails. */
struct projection *projection_new(const struct problem *problem, struct arena *arena);

/* As forward_solve(), after a local search for the `weights` (objectives), which it replaces.
 *
 * Where the target lies beyond an edge of the Pareto set, the query's target is moved towards that
 * edge by up to `allowance`. */
enum qp_status projection_solve(struct projection *self, struct forward *forward,
                                struct forward_query *query, double *weights, double allowance);

/* Takes from a motion of the last decision (variables) what other weights could undo. */
void projection_remove_tangents(const struct projection *self, double *motion);
