/* The shortest path across a grid, as a decision problem: a variable for each tile. */
#include <stdio.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/decide/decision.h"
#include "opo/decide/path.h"

struct grid_workspace {
    struct tile start, goal;
    int tiles;
    struct path_solver *solver;
    uint8_t *on_path; /* (PATH_LANES, tiles) */
    int *steps;       /* (tiles) */
};

static void *open_grid(const struct decision_problem *problem, struct arena *arena,
                       struct error *err)
{
    const struct drawing *map = &problem->drawing;
    struct grid_workspace *work = ARENA_ARRAY(arena, struct grid_workspace, 1);
    if (work)
        *work = (struct grid_workspace){
            grid_tile(map->grid, map->start),
            grid_tile(map->grid, map->goal),
            map->count,
            path_solver_new(map->grid, *(enum path_method *)problem->model, err),
            arena_take(arena, PATH_LANES, map->count),
            ARENA_ARRAY(arena, int, map->count)};
    return work && work->solver ? work : NULL;
}

static void close_grid(void *workspace)
{
    path_solver_delete(((struct grid_workspace *)workspace)->solver);
}

static bool solve_grid(void *workspace, const double *costs, double *decision, struct error *err)
{
    const struct grid_workspace *work = workspace;
    int length;
    if (!path_solve_precise(work->solver, work->start, work->goal, costs, work->steps, &length,
                            err))
        return false;
    memset(decision, 0, work->tiles * sizeof *decision);
    for (int i = 0; i < length; i++)
        decision[work->steps[i]] = 1;
    return true;
}

static bool solve_grids(void *workspace, const float *costs, int count, float *decisions,
                        struct error *err)
{
    const struct grid_workspace *work = workspace;
    for (; count > 0; count -= PATH_LANES) {
        const int maps = MIN(count, PATH_LANES), size = maps * work->tiles;
        if (!path_solve_batch(work->solver, work->start, work->goal, costs, maps, work->on_path,
                              err))
            return false;
#pragma omp simd
        for (int i = 0; i < size; i++)
            decisions[i] = work->on_path[i];
        costs += size;
        decisions += size;
    }
    return true;
}

static const struct decision_kind grid_path_kind = {
    .name = "grid path",
    .formula = "min Σ θᵢxᵢ over paths x from start to goal",
    .explanation = "A move goes to any of 8 neighbours, and a path costs the sum of its tiles.",
    .noun = "path",
    .open = open_grid,
    .close = close_grid,
    .solve = solve_grid,
    .solve_batch = solve_grids,
};

struct decision_problem *decision_grid_path(struct grid grid, struct tile start, struct tile goal,
                                            bool as_lp, struct error *err)
{
    enum { NAME_SIZE = 28 };
    OWNED(decision_delete)
    struct decision_problem *problem = decision_new(&grid_path_kind, "", err);
    if (!problem || !path_check_ends(grid, start, goal, err))
        return NULL;
    enum path_method *method = problem->model = ARENA_ARRAY(&problem->arena, enum path_method, 1);
    char(*names)[NAME_SIZE] = arena_take(&problem->arena, grid_size(grid), NAME_SIZE);
    if (!decision_allocate(problem, grid_size(grid), err))
        return NULL;
    *method = as_lp ? PATH_LP : PATH_SWEEP;
    for (int i = 0; i < problem->variables; i++) {
        snprintf(names[i], NAME_SIZE, "%d,%d", i / grid.cols, i % grid.cols);
        problem->names[i] = names[i];
        problem->cost_signs[i] = 1;
    }
    problem->binary = true;
    problem->solve_microseconds = (as_lp ? 50 : 0.004) * problem->variables;
    problem->drawing.kind = DRAWING_GRID;
    problem->drawing.grid = grid;
    problem->drawing.start = grid_index(grid, start);
    problem->drawing.goal = grid_index(grid, goal);
    return TAKE(problem);
}
