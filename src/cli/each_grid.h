/* What `route` and `path` share: solving a stack of grids on threads, and printing in order. */
#pragma once

#include <jansson.h>

#include "command.h"
#include "opo/base/cancel.h"
#include "opo/base/pool.h"
#include "opo/io/grids.h"

struct grid_job {
    const struct grid_stack *stack;
    void *context;
    size_t answer_bytes;
    int run_length;            /* grids that a thread solves between two printings */
    const atomic_bool *cancel; /* stops the job after the grids that have been started */
    bool json;

    /* On any thread. `values` is (tiles), a copy that it may change. */
    bool (*solve)(void *context, int thread, double *values, void *answer, struct error *err);
    json_t *(*to_json)(void *context, const void *answer);

    /* `label` names the grid, if there are several. */
    void (*print)(void *context, const char *label, const double *values, const void *answer);
};

/* Opens the file that the operand names, and for a stack of several grids starts the threads. */
typedef bool stack_user(const struct invocation *call, const struct grid_stack *stack,
                        struct pool *pool, struct error *err);
bool with_grid_stack(const struct invocation *call, stack_user *use, struct error *err);

bool each_grid(const struct grid_job *job, struct pool *pool, struct error *err);

/* [row, col] */
json_t *tile_json(struct grid grid, int tile);

/* Prints glyphs (tiles), each two columns wide, with row and column numbers. */
void print_map(struct grid grid, const char *const *glyphs);
