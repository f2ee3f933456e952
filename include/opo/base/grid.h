/* Tiles and grids. Arrays over a grid are row-major. */
#pragma once

#include <stdbool.h>

enum { GRID_MAX_SIDE = 256 };

struct tile {
    int row, col;
};

struct grid {
    int rows, cols;
};

static inline int grid_size(struct grid grid)
{
    return grid.rows * grid.cols;
}

static inline int grid_index(struct grid grid, struct tile tile)
{
    return tile.row * grid.cols + tile.col;
}

static inline struct tile grid_tile(struct grid grid, int index)
{
    return (struct tile){index / grid.cols, index % grid.cols};
}

static inline bool grid_contains(struct grid grid, struct tile tile)
{
    return tile.row >= 0 && tile.row < grid.rows && tile.col >= 0 && tile.col < grid.cols;
}

static inline bool grid_equal(struct grid a, struct grid b)
{
    return a.rows == b.rows && a.cols == b.cols;
}

static inline bool tile_equal(struct tile a, struct tile b)
{
    return a.row == b.row && a.col == b.col;
}
