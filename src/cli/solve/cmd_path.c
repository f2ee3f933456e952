#include <math.h>

#include "../each_grid.h"
#include "../train/training_flags.h"
#include "opo/base/macros.h"
#include "opo/decide/path.h"

struct path_job {
    struct tile start, goal;
    bool lp, draw, json;
    struct grid grid;
};

#define AT(field) offsetof(struct path_job, field)

static const struct option_row path_options[] = {
    {"start", OPTION_TILE, AT(start), "ROW,COL", .help = "the first tile; top left by default"},
    {"goal", OPTION_TILE, AT(goal), "ROW,COL", .help = "the last tile; bottom right by default",
     .automatic = true},
    {"lp", OPTION_FLAG, AT(lp), .help = "solve the paper's linear programme with GLPK"},
    {"draw", OPTION_FLAG, AT(draw), .help = "draw each path; the default for a single grid"},
    {0},
};

/* A tile with no data is a barrier. */
static void close_gaps(double *costs, struct grid grid)
{
    for (int tile = 0; tile < grid_size(grid); tile++)
        costs[tile] = isnan(costs[tile]) ? INFINITY : costs[tile];
}

static bool solve(const void *context, void **solver, double *costs, struct grid_answer *answer,
                  struct error *err)
{
    static const char *const arrows[3][3] = {
        {"↖ ", "↑ ", "↗ "}, {"← ", "G ", "→ "}, {"↙ ", "↓ ", "↘ "}};
    const struct path_job *job = context;
    const struct grid grid = job->grid;
    int steps[GRID_MAX_SIDE * GRID_MAX_SIDE], length;
    close_gaps(costs, grid);
    if (!*solver)
        *solver = path_solver_new(grid, job->lp ? PATH_LP : PATH_SWEEP, err);
    if (!*solver || !path_solve_precise(*solver, job->start, job->goal, costs, steps, &length, err))
        return false;
    json_auto_t *path = json_array();
    double cost = 0;
    for (int i = 0; i < length; i++) {
        const struct tile from = grid_tile(grid, steps[i]);
        const struct tile to = grid_tile(grid, steps[MIN(i + 1, length - 1)]);
        answer->glyphs[steps[i]] = arrows[1 + to.row - from.row][1 + to.col - from.col];
        cost += costs[steps[i]];
        if (job->json)
            json_array_append_new(path, tile_json(grid, steps[i]));
    }
    if (job->json)
        answer->json = json_pack("{sf sO}", "cost", cost, "path", path);
    else
        snprintf(answer->summary, sizeof answer->summary, "cost %.12g, %d tile%s", cost, length,
                 length == 1 ? "" : "s");
    return isfinite(cost) || FAIL(err, "the costs are too large to add up");
}

static void delete_solver(void *solver)
{
    path_solver_delete(solver);
}

/* All grids first, so that a bad one leaves no partial result. */
static bool check_stack(const struct grid_stack *stack, struct error *err)
{
    OWNED(free) double *costs = checked(calloc(grid_size(stack->grid), sizeof *costs), err);
    for (int index = 0; costs && index < stack->count; index++) {
        grid_stack_get(stack, index, costs);
        close_gaps(costs, stack->grid);
        if (!path_check_costs(stack->grid, costs, err))
            return stack->stacked ? FAIL_AT(err, "grid %d", index) : false;
    }
    return costs;
}

static bool run(const struct invocation *call, struct error *err)
{
    struct path_job job = {.goal = {OPTION_AUTO, OPTION_AUTO}, .json = call->json};
    SCOPED(grid_stack_done) struct grid_stack stack = {0};
    if (!invocation_apply(call, path_options, &job, err) ||
        !grid_stack_open(&stack, call->operands[0], err))
        return false;
    if (!check_stack(&stack, err))
        return FAIL_AT(err, "%s", call->operands[0]);
    const int tiles = grid_size(job.grid = stack.grid);
    if (job.goal.row == OPTION_AUTO)
        job.goal = grid_tile(stack.grid, tiles - 1);
    const struct grid_job each = {
        &stack,           &job,           .run_length = 1 + (1 << 16) / MAX(64, tiles),
        .draw = job.draw, .solve = solve, .delete_solver = delete_solver};
    return each_grid(call, &each, err);
}

const struct command path_command = {
    .name = "path",
    .operands = "COSTS",
    .summary = "Find the cheapest path across each grid of costs",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {path_options, thread_options},
    .run = run,
};
