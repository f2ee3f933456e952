#include <math.h>

#include "../command.h"
#include "../each_grid.h"
#include "../output.h"
#include "../train/training_flags.h"
#include "opo/base/arena.h"
#include "opo/base/macros.h"
#include "opo/decide/path.h"

struct path_flags {
    struct tile start, goal;
    bool lp, draw;
};

#define AT(field) offsetof(struct path_flags, field)

static const struct option_row path_options[] = {
    {"start", OPTION_TILE, AT(start), "ROW,COL", .help = "the first tile; top left by default"},
    {"goal", OPTION_TILE, AT(goal), "ROW,COL", .help = "the last tile; bottom right by default",
     .automatic = true},
    {"lp", OPTION_FLAG, AT(lp), .help = "solve the paper's linear programme with GLPK"},
    {"draw", OPTION_FLAG, AT(draw), .help = "draw each path; the default for a single grid"},
    {0},
};

struct path_answer {
    double cost;
    int length;
    int steps[]; /* (tiles) */
};

struct paths {
    struct path_flags flags;
    struct grid grid;
    struct path_solver *solvers[POOL_MAX_THREADS];
    const char **glyphs; /* (tiles) */
};

/* A tile with no data is a barrier. */
static void close_gaps(double *costs, struct grid grid)
{
    for (int tile = 0; tile < grid_size(grid); tile++)
        costs[tile] = isnan(costs[tile]) ? INFINITY : costs[tile];
}

static bool solve(void *context, int thread, double *costs, void *result, struct error *err)
{
    struct paths *paths = context;
    struct path_answer *answer = result;
    struct path_solver **solver = &paths->solvers[thread];
    close_gaps(costs, paths->grid);
    if (!*solver)
        *solver = path_solver_new(paths->grid, paths->flags.lp ? PATH_LP : PATH_SWEEP, err);
    if (!*solver || !path_solve_precise(*solver, paths->flags.start, paths->flags.goal, costs,
                                        answer->steps, &answer->length, err))
        return false;
    answer->cost = 0;
    for (int i = 0; i < answer->length; i++)
        answer->cost += costs[answer->steps[i]];
    return isfinite(answer->cost) || FAIL(err, "the costs are too large to add up");
}

static json_t *to_json(void *context, const void *result)
{
    const struct paths *paths = context;
    const struct path_answer *answer = result;
    json_t *steps = json_array();
    for (int i = 0; i < answer->length; i++)
        json_array_append_new(steps, tile_json(paths->grid, answer->steps[i]));
    return json_pack("{sf so}", "cost", answer->cost, "path", steps);
}

static void print(void *context, const char *label, const double *costs, const void *result)
{
    static const char *const arrows[3][3] = {
        {"↖ ", "↑ ", "↗ "}, {"← ", "G ", "→ "}, {"↙ ", "↓ ", "↘ "}};
    const struct paths *paths = context;
    const struct path_answer *answer = result;
    output_line("%scost %.12g, %d tile%s", label, answer->cost, answer->length,
                answer->length == 1 ? "" : "s");
    if (!paths->flags.draw)
        return;
    for (int tile = 0; tile < grid_size(paths->grid); tile++)
        paths->glyphs[tile] = isfinite(costs[tile]) ? "· " : "# ";
    for (int i = 0; i < answer->length; i++) {
        const struct tile from = grid_tile(paths->grid, answer->steps[i]);
        const struct tile to =
            grid_tile(paths->grid, answer->steps[MIN(i + 1, answer->length - 1)]);
        paths->glyphs[answer->steps[i]] = arrows[1 + to.row - from.row][1 + to.col - from.col];
    }
    print_map(paths->grid, paths->glyphs);
}

/* All grids first, so that a bad one leaves no partial result. */
static bool check_stack(const struct grid_stack *stack, double *costs, struct error *err)
{
    for (int index = 0; index < stack->count; index++) {
        grid_stack_get(stack, index, costs);
        close_gaps(costs, stack->grid);
        if (!path_check_costs(stack->grid, costs, err))
            return stack->stacked ? FAIL_AT(err, "grid %d", index) : false;
    }
    return true;
}

static bool solve_stack(const struct invocation *call, const struct grid_stack *stack,
                        struct pool *pool, struct error *err)
{
    const struct grid grid = stack->grid;
    struct paths paths = {{.goal = {OPTION_AUTO, OPTION_AUTO}, .draw = stack->count == 1},
                          .grid = grid};
    if (!invocation_apply(call, path_options, &paths.flags, err))
        return false;
    if (paths.flags.goal.row == OPTION_AUTO)
        paths.flags.goal = grid_tile(grid, grid_size(grid) - 1);

    struct arena arena = {0};
    double *costs = ARENA_ARRAY(&arena, double, grid_size(grid));
    paths.glyphs = ARENA_ARRAY(&arena, const char *, grid_size(grid));
    const struct grid_job job = {
        .stack = stack,
        .context = &paths,
        .answer_bytes = sizeof(struct path_answer) + grid_size(grid) * sizeof(int),
        .run_length = 1 + (1 << 16) / MAX(64, grid_size(grid)),
        .json = call->json,
        .solve = solve,
        .to_json = to_json,
        .print = print,
    };
    const bool ok = (!arena.failed || FAIL_MEMORY(err)) &&
                    (check_stack(stack, costs, err) || FAIL_AT(err, "%s", call->operands[0])) &&
                    each_grid(&job, pool, err);
    for (int thread = 0; thread < pool_threads(pool); thread++)
        path_solver_delete(paths.solvers[thread]);
    arena_done(&arena);
    return ok;
}

static bool run(const struct invocation *call, struct error *err)
{
    return invocation_apply(call, path_options, &(struct path_flags){0}, err) &&
           with_grid_stack(call, solve_stack, err);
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
