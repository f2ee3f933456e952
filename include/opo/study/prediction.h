/* A policy, and what it makes of one row: what the screen draws and an export writes. */
#pragma once

#include "opo/train/predictor.h"

struct prediction {
    const struct map_shape *shape; /* NULL unless the rows are maps */
    const double *pi;              /* (sensors) */
    const struct route *route;
    const uint8_t *seen;   /* superseded by row.seen */
    const uint8_t *closed; /* (sensors): 1 where the drone may not fly */
    int range;             /* -1 if there is no drone */
    const struct decision_problem *problem;
    const struct drawing *sensors;

    enum split split;
    int index;
    const uint8_t *photos; /* of a map, as dataset_photos() gives them; or NULL */
    struct row_result row; /* without true costs if there is no row */

    /* Superseded by the above. */
    int map;
    const float *costs, *true_costs;
    const uint8_t *path, *best_path;
    double cost, best_cost;
};
