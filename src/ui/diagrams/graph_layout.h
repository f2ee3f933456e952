#pragma once

#include "opo/base/drawing.h"

/* Places the nodes of a graph that has no coordinates, with its long axis across and its start on
 * the left. x and y are (nodes). False if there is no memory. */
bool graph_layout(const struct drawing *graph, double *x, double *y);
