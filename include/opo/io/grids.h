/* A grid of numbers, or a stack of them, from .csv, Esri .asc, .npy or .npz. */
#pragma once

#include <math.h>

#include "opo/base/grid.h"
#include "opo/io/npy.h"

struct grid_stack {
    struct grid grid;
    int count;
    bool stacked; /* the file has three axes, even if for one grid */
    struct npy array;
};

/* A cell without data is NaN, and a value may be infinite. A side longer than GRID_MAX_SIDE is
 * refused. */
bool grid_stack_open(struct grid_stack *stack, const char *path, struct error *err);
void grid_stack_done(struct grid_stack *stack);

/* values (tiles). Any number of threads may read. */
void grid_stack_get(const struct grid_stack *stack, int index, double *values);

/* For one grid of a known size. The first refuses what is not finite; the second puts `no_data`. */
bool grid_read(const char *path, struct grid grid, double *values, struct error *err);
bool grid_read_filled(const char *path, struct grid grid, double no_data, double *values,
                      struct error *err);

/* A text file's grid as a two-axis array, and the value that marks its cells without data. A grid
 * of the `known` size, if any, is not suspected of having an index. */
bool grid_text_read(struct npy *array, const char *path, int max_side, const struct grid *known,
                    double *no_data, struct error *err);

/* Cells often have the least float with fewer digits than the header has. */
static inline bool grid_is_no_data(double value, double no_data)
{
    return value == no_data || (fabs(no_data) > 1e30 && fabs(value / no_data - 1) < 1e-5);
}
