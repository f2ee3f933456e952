/* What `route` and `path` share: solving a stack of grids on threads, and printing in order. */
#pragma once

#include "command.h"
#include "opo/base/cancel.h"
#include "opo/io/grids.h"
#include "output.h"

struct grid_answer {
    json_t *json; /* if that was asked for */
    char summary[256];
    const char **glyphs; /* (tiles), two columns wide; they start as open tiles and barriers */
};

struct grid_job {
    const struct grid_stack *stack;
    const void *context;
    int run_length;            /* grids that a thread solves between two printings */
    const atomic_bool *cancel; /* stops the job after the grids that have been started */
    bool draw;                 /* as --draw says, if it was given */

    /* On any thread, which keeps *solver, at first NULL. It may change `values` (tiles). */
    bool (*solve)(const void *context, void **solver, double *values, struct grid_answer *answer,
                  struct error *err);
    void (*delete_solver)(void *solver);
};

bool each_grid(const struct invocation *call, const struct grid_job *job, struct error *err);

/* [row, col] */
json_t *tile_json(struct grid grid, int tile);
