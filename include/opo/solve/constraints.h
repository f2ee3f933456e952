/* The constraints of a CPLEX LP file, as plain arrays from which any thread can build a problem. */
#pragma once

#include <stdint.h>

#include "opo/base/arena.h"
#include "opo/base/grid.h"
#include "opo/solve/lp.h"

struct constraint_bounds {
    int type; /* GLP_FR, GLP_LO, ... */
    double lower, upper;
    bool integer; /* of a column */
};

/* Rows, columns and entries count from 1, as in GLPK. */
struct constraints {
    int row_count, column_count, entry_count;
    struct constraint_bounds *rows, *columns;
    int *entry_rows, *entry_columns;
    double *entries;
    int *column_of; /* (tiles), each a binary column */
};

/* Tiles that the file does not name are free; closed tiles are fixed at 0. */
bool constraints_read(struct constraints *constraints, const char *path, struct grid grid,
                      const uint8_t *closed, struct arena *arena, struct error *err);

/* Within lp_run(): the problem, with no objective yet. */
glp_prob *constraints_build(const struct constraints *constraints);
