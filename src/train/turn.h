/* The eight ways to mirror and turn a square; the first four suit any rectangle. */
#pragma once

#include "opo/base/grid.h"

enum { TURN_MIRROR_COLS = 1, TURN_MIRROR_ROWS = 2, TURN_TRANSPOSE = 4, TURN_COUNT = 8 };

/* The cell whose content the turn brings to `index`. */
static inline int turn_source(int turn, struct grid grid, int index)
{
    struct tile cell = grid_tile(grid, index);
    if (turn & TURN_MIRROR_COLS)
        cell.col = grid.cols - 1 - cell.col;
    if (turn & TURN_MIRROR_ROWS)
        cell.row = grid.rows - 1 - cell.row;
    return grid_index(grid, turn & TURN_TRANSPOSE ? (struct tile){cell.col, cell.row} : cell);
}
