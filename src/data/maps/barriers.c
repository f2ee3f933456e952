#include "barriers.h"

#include <math.h>

/* More than MAX_TILES tiles of MAX_COST each. */
static const float wall = 1e20F;

bool path_round_barriers(struct path_solver *solver, const struct map_shape *shape, float *costs,
                         uint8_t *on_path, double *cost, struct error *err)
{
    const int tiles = grid_size(shape->grid);
    for (int tile = 0; tile < tiles; tile++)
        costs[tile] = isfinite(costs[tile]) ? costs[tile] : wall;
    if (!path_solve_batch(solver, shape->start, shape->goal, costs, 1, on_path, err))
        return false;
    *cost = path_cost(costs, on_path, tiles);
    if (*cost >= wall)
        *cost = INFINITY;
    return true;
}

bool check_path_exists(const struct map_shape *shape, double cost, struct error *err)
{
    return isfinite(cost) ||
           FAIL(err, "barriers leave no path from %d,%d to %d,%d", shape->start.row,
                shape->start.col, shape->goal.row, shape->goal.col);
}
