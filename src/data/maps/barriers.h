/* A tile whose cost is infinite or missing is a barrier. Training needs finite costs, so there a
 * barrier costs twice the dearest best path: no best path crosses one, and any other pays dearly.
 */
#pragma once

#include "opo/data/dataset.h"
#include "opo/decide/path.h"

/* The best path that crosses no barrier, and its cost, which is infinite if there is none. It
 * changes the barriers in costs (tiles). */
bool path_round_barriers(struct path_solver *solver, const struct map_shape *shape, float *costs,
                         uint8_t *on_path, double *cost, struct error *err);

/* False, with a message, for an infinite cost from the function above. */
bool check_path_exists(const struct map_shape *shape, double cost, struct error *err);
