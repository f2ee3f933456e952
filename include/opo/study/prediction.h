/* A policy, and what it makes of one row: what the screen draws and an export writes. */
#pragma once

#include "opo/train/predictor.h"

struct prediction {
    const struct map_shape *shape; /* NULL unless the rows are maps */
    const double *pi;              /* (sensors) */
    const struct route *route;
    const uint8_t *closed; /* (sensors): 1 where the drone may not fly */
    int range;             /* -1 if there is no drone */
    const struct decision_problem *problem;
    const struct drawing *sensors;
    const struct table_schema *table; /* NULL for maps */

    enum split split;
    int index;
    const char *label;     /* a table's date or name for the row; or NULL */
    const uint8_t *photos; /* of a map, as dataset_photos() gives them; or NULL */
    struct row_result row; /* without true costs if there is no row */
};
