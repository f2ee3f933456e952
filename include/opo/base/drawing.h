/* Where sensors, or the variables of a decision, lie on a picture. Plain data, read only. */
#pragma once

#include "opo/base/grid.h"

/* The items are ranked bars, the tiles of a grid, points, or the arcs of a graph. */
enum drawing_kind { DRAWING_LIST, DRAWING_GRID, DRAWING_POINTS, DRAWING_GRAPH };

struct drawing {
    enum drawing_kind kind;
    int count;
    const char *const *names; /* (count); may be NULL on a grid */
    struct grid grid;
    const double *x, *y; /* y is upwards: (count) of points, or (nodes) of a graph or else NULL */
    int nodes;
    const char *const *node_names; /* (nodes) */
    const int *from, *to;          /* (count), nodes */
    int start, goal;               /* a path's ends, as tile indices or nodes */
};
