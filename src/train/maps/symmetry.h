/* The eight symmetries of a square, as bits; the first four suit any rectangle. */
#pragma once

#include "opo/base/arena.h"
#include "opo/data/dataset.h"

enum { MIRROR_COLS = 1, MIRROR_ROWS = 2, TRANSPOSE = 4, SYMMETRY_COUNT = 8 };

/* The cell whose content the symmetry brings to `index`. */
static inline int symmetry_source(int symmetry, struct grid grid, int index)
{
    struct tile cell = grid_tile(grid, index);
    if (symmetry & MIRROR_COLS)
        cell.col = grid.cols - 1 - cell.col;
    if (symmetry & MIRROR_ROWS)
        cell.row = grid.rows - 1 - cell.row;
    return grid_index(grid, symmetry & TRANSPOSE ? (struct tile){cell.col, cell.row} : cell);
}

/* Those that leave a data set's statistics as they are. The first is 0, the identity. */
struct symmetries {
    int count, members[SYMMETRY_COUNT];
};

bool symmetries_find(struct symmetries *symmetries, const struct dataset *data,
                     struct arena *scratch, struct error *err);
