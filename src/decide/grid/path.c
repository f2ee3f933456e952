#include "opo/decide/path.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "path_methods.h"

struct path_solver {
    struct arena arena;
    struct grid grid;
    enum path_method method;
    struct sweeper sweeper;
    struct dijkstra dijkstra;
    double *wide_costs; /* (tiles) */
    int *steps;         /* (tiles) */
};

struct path_solver *path_solver_new(struct grid grid, enum path_method method, struct error *err)
{
    OWNED(path_solver_delete) struct path_solver *solver = checked(calloc(1, sizeof *solver), err);
    if (!solver)
        return NULL;
    *solver = (struct path_solver){.grid = grid, .method = method};
    sweeper_init(&solver->sweeper, grid, &solver->arena);
    dijkstra_init(&solver->dijkstra, grid, &solver->arena);
    solver->wide_costs = ARENA_ARRAY(&solver->arena, double, grid_size(grid));
    solver->steps = ARENA_ARRAY(&solver->arena, int, grid_size(grid));
    return checked(solver->arena.failed ? NULL : TAKE(solver), err);
}

void path_solver_delete(struct path_solver *solver)
{
    if (solver)
        arena_done(&solver->arena);
    free(solver);
}

static bool check_end(struct grid grid, const char *name, struct tile tile, struct error *err)
{
    return grid_contains(grid, tile) || FAIL(err, "the %s %d,%d is outside the %d×%d grid", name,
                                             tile.row, tile.col, grid.rows, grid.cols);
}

bool path_check_ends(struct grid grid, struct tile start, struct tile goal, struct error *err)
{
    return check_end(grid, "start", start, err) && check_end(grid, "goal", goal, err);
}

bool path_check_costs(struct grid grid, const double *costs, struct error *err)
{
    for (int i = 0; i < grid_size(grid); i++)
        if (!(costs[i] >= 0))
            return FAIL(err, "tile %d,%d costs %g; a cost must not be negative", i / grid.cols,
                        i % grid.cols, costs[i]);
    return true;
}

bool path_solve_precise(struct path_solver *solver, struct tile start, struct tile goal,
                        const double *costs, int *steps, int *length, struct error *err)
{
    if (!path_check_ends(solver->grid, start, goal, err) ||
        !path_check_costs(solver->grid, costs, err))
        return false;
    const bool open_start = isfinite(costs[grid_index(solver->grid, start)]);
    if (!open_start || isinf(costs[grid_index(solver->grid, goal)])) {
        const struct tile end = open_start ? goal : start;
        return FAIL(err, "the %s %d,%d is a barrier", open_start ? "goal" : "start", end.row,
                    end.col);
    }
    *length = dijkstra_solve(&solver->dijkstra, costs, start, goal, steps);
    if (*length == 0)
        return FAIL(err, "barriers leave no path from %d,%d to %d,%d", start.row, start.col,
                    goal.row, goal.col);
    return solver->method != PATH_LP ||
           path_lp_solve(solver->grid, costs, start, goal, steps, length, err);
}

ALWAYS_INLINE void find_bad_cost_body(const float *costs, int count, bool *found)
{
    int bad = 0;
#pragma omp simd reduction(| : bad)
    for (int i = 0; i < count; i++)
        bad |= !(costs[i] >= 0) | !(costs[i] <= FLT_MAX);
    *found = bad;
}
static VECTOR_FUNCTION(find_bad_cost, (const float *costs, int count, bool *found),
                       (costs, count, found))

/* Sweeps up to PATH_LANES maps, unless the method is another, or a cost is a barrier or bad. */
static bool try_sweeps(struct path_solver *solver, const float *costs, int count, struct tile goal)
{
    bool bad;
    find_bad_cost(costs, count * grid_size(solver->grid), &bad);
    if (bad || solver->method != PATH_SWEEP)
        return false;
    struct tile goals[PATH_LANES];
    for (int lane = 0; lane < PATH_LANES; lane++)
        goals[lane] = goal;
    sweeper_run(&solver->sweeper, costs, count, goals);
    return true;
}

static bool solve_alone(struct path_solver *solver, struct tile start, struct tile goal,
                        const float *costs, int *steps, int *length, struct error *err)
{
    for (int tile = 0; tile < grid_size(solver->grid); tile++)
        solver->wide_costs[tile] = costs[tile];
    return path_solve_precise(solver, start, goal, solver->wide_costs, steps, length, err);
}

bool path_solve(struct path_solver *solver, struct tile start, struct tile goal, const float *costs,
                int *steps, int *length, struct error *err)
{
    if (!path_check_ends(solver->grid, start, goal, err))
        return false;
    const bool swept = try_sweeps(solver, costs, 1, goal);
    *length = swept ? sweeper_trace(&solver->sweeper, 0, start, goal, steps) : 0;
    return *length > 0 || solve_alone(solver, start, goal, costs, steps, length, err);
}

bool path_solve_batch(struct path_solver *solver, struct tile start, struct tile goal,
                      const float *costs, int count, uint8_t *on_path, struct error *err)
{
    if (!path_check_ends(solver->grid, start, goal, err))
        return false;
    const size_t tiles = grid_size(solver->grid);
    int *steps = solver->steps;
    bool swept = false;
    memset(on_path, 0, count * tiles);
    for (int map = 0; map < count; map++, costs += tiles, on_path += tiles) {
        const int lane = map % PATH_LANES;
        if (lane == 0)
            swept = try_sweeps(solver, costs, MIN(PATH_LANES, count - map), goal);
        int length = swept ? sweeper_trace(&solver->sweeper, lane, start, goal, steps) : 0;
        if (length == 0 && !solve_alone(solver, start, goal, costs, steps, &length, err))
            return false;
        for (int i = 0; i < length; i++)
            on_path[steps[i]] = 1;
    }
    return true;
}

void path_solve_each(struct path_solver *solver, const struct path_ends *ends, const float *costs,
                     int count, int *steps, int *lengths)
{
    const int tiles = grid_size(solver->grid);
    struct tile goals[PATH_LANES] = {0};
    for (int lane = 0; lane < count; lane++)
        goals[lane] = ends[lane].goal;
    sweeper_run(&solver->sweeper, costs, count, goals);
    for (int lane = 0; lane < count; lane++, costs += tiles, steps += tiles) {
        struct error never;
        lengths[lane] = sweeper_trace(&solver->sweeper, lane, ends[lane].start, goals[lane], steps);
        if (lengths[lane] == 0)
            solve_alone(solver, ends[lane].start, goals[lane], costs, steps, &lengths[lane],
                        &never);
    }
}
