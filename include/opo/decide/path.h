/* Shortest paths. A move goes to any of 8 neighbours; a path costs the sum of its tiles, both
 * ends included. No cost may be negative or NaN; an infinite one is a barrier. */
#pragma once

#include <stdint.h>

#include "opo/base/error.h"
#include "opo/base/grid.h"

enum path_method { PATH_SWEEP, PATH_LP };

/* Maps that are solved together; batches of a multiple of this waste nothing. */
enum { PATH_LANES = 16 };

/* Scratch memory for one grid size and one thread at a time. */
struct path_solver;

struct path_solver *path_solver_new(struct grid grid, enum path_method method, struct error *err);
void path_solver_delete(struct path_solver *solver);
OWNABLE(path_solver_delete, struct path_solver)

/* costs (count, tiles) gives on_path (count, tiles), 1 on the path. A map's answer does not depend
 * on the other maps of the batch. */
bool path_solve_batch(struct path_solver *solver, struct tile start, struct tile goal,
                      const float *costs, int count, uint8_t *on_path, struct error *err);

/* The same path for one map, as tile indices from start to goal; `steps` has room for every tile.
 */
bool path_solve(struct path_solver *solver, struct tile start, struct tile goal, const float *costs,
                int *steps, int *length, struct error *err);

struct path_ends {
    struct tile start, goal;
};

/* Up to PATH_LANES maps, each with its own ends: costs (count, tiles) gives steps (count, tiles)
 * and lengths (count). It always sweeps, and checks neither ends nor costs. */
void path_solve_each(struct path_solver *solver, const struct path_ends *ends, const float *costs,
                     int count, int *steps, int *lengths);

/* As path_solve(), with sums in double precision. */
bool path_solve_precise(struct path_solver *solver, struct tile start, struct tile goal,
                        const double *costs, int *steps, int *length, struct error *err);

/* These name the first tile that the solvers would refuse. */
bool path_check_ends(struct grid grid, struct tile start, struct tile goal, struct error *err);
bool path_check_costs(struct grid grid, const double *costs, struct error *err);
