/* The shortest path across a grid, as a decision problem: a variable for each tile. */
#include <stdio.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/decide/decision.h"
#include "opo/decide/path.h"

struct grid_path {
    struct tile start, goal;
    enum path_method method;
};

struct grid_workspace {
    struct grid_path path;
    int tiles;
    struct path_solver *solver;
    uint8_t *on_path; /* (PATH_LANES, tiles) */
    int *steps;       /* (tiles) */
};

static void *open_grid(const struct decision_problem *problem, struct arena *arena,
                       struct error *err)
{
    struct grid_workspace *work = ARENA_ARRAY(arena, struct grid_workspace, 1);
    if (!work)
        return NULL;
    work->path = *(const struct grid_path *)problem->model;
    work->tiles = problem->variables;
    work->on_path = arena_take(arena, PATH_LANES, work->tiles);
    work->steps = ARENA_ARRAY(arena, int, work->tiles);
    work->solver = path_solver_new(problem->drawing.grid, work->path.method, err);
    return work->solver ? work : NULL;
}

static void close_grid(void *workspace)
{
    path_solver_delete(((struct grid_workspace *)workspace)->solver);
}

static bool solve_grid(void *workspace, const double *costs, double *decision, struct error *err)
{
    const struct grid_workspace *work = workspace;
    int length;
    if (!path_solve_precise(work->solver, work->path.start, work->path.goal, costs, work->steps,
                            &length, err))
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
    const uint8_t *on_path = work->on_path;
    for (; count > 0; count -= PATH_LANES) {
        const int maps = MIN(count, PATH_LANES), size = maps * work->tiles;
        if (!path_solve_batch(work->solver, work->path.start, work->path.goal, costs, maps,
                              work->on_path, err))
            return false;
#pragma omp simd
        for (int i = 0; i < size; i++)
            decisions[i] = on_path[i];
        costs += size;
        decisions += size;
    }
    return true;
}

const struct decision_kind grid_path_kind = {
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
    struct decision_problem *problem = decision_new(&grid_path_kind, "", err);
    if (!problem)
        return NULL;
    struct grid_path *path = problem->model = ARENA_ARRAY(&problem->arena, struct grid_path, 1);
    char(*names)[NAME_SIZE] = arena_take(&problem->arena, grid_size(grid), NAME_SIZE);
    if (!decision_allocate(problem, grid_size(grid), err)) {
        decision_delete(problem);
        return NULL;
    }
    *path = (struct grid_path){start, goal, as_lp ? PATH_LP : PATH_SWEEP};
    for (int i = 0; i < problem->variables; i++) {
        snprintf(names[i], NAME_SIZE, "%d,%d", i / grid.cols, i % grid.cols);
        problem->names[i] = names[i];
        problem->cost_signs[i] = 1;
    }
    problem->binary = true;
    problem->drawing.kind = DRAWING_GRID;
    problem->drawing.grid = grid;
    problem->drawing.start = grid_index(grid, start);
    problem->drawing.goal = grid_index(grid, goal);
    return problem;
}
