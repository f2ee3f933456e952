/* The orienteering problem (Golden, Levy and Vohra 1987) on a grid: the closed walk within range
 * that gathers the most. */
#include <math.h>
#include <stdlib.h>

#include "acquire_method.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "orienteering/branch_and_bound.h"
#include "orienteering/heuristic.h"

struct drone {
    struct airspace space;
    struct prizes prizes;
    struct heuristic heuristic;
    struct closed_walk best;
};

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    const struct grid grid = acquirer->layout.grid;
    const struct tile base = settings->base;
    if (!grid_contains(grid, base))
        return FAIL(err, "the base %d,%d is outside the %d×%d grid", base.row, base.col, grid.rows,
                    grid.cols);
    if (acquirer->closed[grid_index(grid, base)])
        return FAIL(err, "the base %d,%d is a no-fly tile, or has no data", base.row, base.col);
    acquirer->range =
        MIN(ROUTE_MAX_RANGE, settings->range < 0 ? grid_size(grid) / 4 : settings->range);

    struct arena *arena = &acquirer->arena;
    struct drone *drone = acquirer->state;
    airspace_init(&drone->space, grid, acquirer->closed, base, acquirer->range, arena);
    if (arena->failed)
        return FAIL_MEMORY(err);
    drone->best.cells = ARENA_ARRAY(arena, int32_t, acquirer->range + 1);
    prizes_init(&drone->prizes, &drone->space, arena);
    heuristic_init(&drone->heuristic, &drone->prizes, arena);
    return !arena->failed || FAIL_MEMORY(err);
}

/* Checks tiles that start at the base, and closes them into a walk. */
static bool walk_from_tiles(const struct acquirer *acquirer, const int32_t *tiles, int count,
                            struct closed_walk *walk, struct error *err)
{
    const struct airspace *space = &((const struct drone *)acquirer->state)->space;
    const struct tile base = grid_tile(space->grid, airspace_tile(space, space->base));
    if (count < 1 || airspace_cell(space, tiles[0]) != space->base)
        return FAIL(err, "the route must start at the base, %d,%d", base.row, base.col);
    for (int i = 1; i < count; i++) {
        const struct tile from = grid_tile(space->grid, tiles[i - 1]);
        const struct tile to = grid_tile(space->grid, tiles[i]);
        if (abs(from.row - to.row) + abs(from.col - to.col) != 1)
            return FAIL(err, "%d,%d to %d,%d is not one move up, down, left or right", from.row,
                        from.col, to.row, to.col);
        const int cell = airspace_cell(space, tiles[i]);
        if (i + space->home[cell] > acquirer->range)
            return FAIL(err, "after move %d, to %d,%d, a range of %d cannot bring the drone home",
                        i, to.row, to.col, acquirer->range);
        walk->cells[i] = cell;
    }
    walk->cells[0] = space->base;
    walk->moves = count - 1;
    walk_go_home(walk, space);
    return true;
}

static void walk_to_route(const struct closed_walk *walk, const struct airspace *space,
                          struct route *route)
{
    route_set(route, grid_size(space->grid), NULL, 0);
    route->length = walk->moves + 1;
    for (int i = 0; i < route->length; i++) {
        route->walk[i] = airspace_tile(space, walk->cells[i]);
        route->seen[route->walk[i]] = 1;
    }
}

static bool start_warm(const struct acquirer *acquirer, const struct route *warm,
                       struct closed_walk *walk)
{
    const struct drone *drone = acquirer->state;
    struct error ignored;
    return warm && walk_from_tiles(acquirer, warm->walk, warm->length, walk, &ignored) &&
           walk->moves <= drone->space.range;
}

static bool find_walk(struct acquirer *acquirer, const struct acquire_request *request,
                      double seconds, double *bound, struct error *err)
{
    struct drone *drone = acquirer->state;
    struct closed_walk *best = &drone->best;
    const double deadline = seconds > 0 ? clock_seconds() + seconds : 0;
    prizes_load(&drone->prizes, request->rewards, seconds > 0 ? ROUND_FINELY : ROUND_COARSELY);
    const bool warm = drone->prizes.total > 0 && start_warm(acquirer, request->warm, best);
    if (!warm) {
        *best = (struct closed_walk){.cells = best->cells};
        best->cells[0] = drone->space.base;
    }
    *bound = 0;
    if (drone->prizes.total == 0)
        return true;

    const struct heuristic_plan plan = {acquirer->effort, warm, request->seed, request->cancel};
    *bound = heuristic_run(&drone->heuristic, plan, best);
    if (seconds > 0 && *bound >= prizes_to_beat(best->reward) &&
        !drone_prove(&drone->prizes, deadline, request->cancel, best, bound, err))
        return false;
    heuristic_shorten(&drone->heuristic, best);
    return true;
}

static bool solve(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err)
{
    const struct drone *drone = acquirer->state;
    const struct prizes *prizes = &drone->prizes;
    double bound;
    if (!find_walk(acquirer, request, seconds, &bound, err))
        return false;
    walk_to_route(&drone->best, &drone->space, route);
    const bool sure = prizes->lossless || drone->best.reward == prizes->total;
    const double rounding = sure ? 0 : drone->space.range;
    proof->optimal = sure && bound < prizes_to_beat(drone->best.reward);
    proof->bound =
        request->rewards[route->walk[0]] + (floor(bound * (1 + 1e-12)) + rounding) * prizes->unit;
    return true;
}

static bool adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err)
{
    struct drone *drone = acquirer->state;
    if (!walk_from_tiles(acquirer, tiles, count, &drone->best, err))
        return false;
    walk_to_route(&drone->best, &drone->space, route);
    return true;
}

const struct acquire_method drone_method = {
    .state_size = sizeof(struct drone), .setup = setup, .solve = solve, .adopt = adopt};
