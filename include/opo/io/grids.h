/* A grid of numbers, or a stack of them, from .csv, .npy or .npz. */
#pragma once

#include "opo/base/grid.h"
#include "opo/io/npy.h"

struct grid_stack {
    struct grid grid;
    int count;
    bool stacked; /* the file has three axes, even if for one grid */
    struct npy array;
};

/* Every value is finite. A side longer than GRID_MAX_SIDE is refused. */
bool grid_stack_open(struct grid_stack *stack, const char *path, struct error *err);
void grid_stack_done(struct grid_stack *stack);

/* values (tiles). Any number of threads may read. */
void grid_stack_get(const struct grid_stack *stack, int index, double *values);

/* For a file that must hold one grid of a known size. */
bool grid_read(const char *path, struct grid grid, double *values, struct error *err);

/* A CSV table of numbers as a two-axis array, with up to `max_side` rows and columns. */
bool table_read(struct npy *array, const char *path, int max_side, struct error *err);
