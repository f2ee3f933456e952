/* Times the solvers as training calls them, in processor time on one thread, and prints JSON.
 *
 *     solver_speed paths COSTS.npy
 *     solver_speed routes REWARDS.npy RANGE NOISE
 *
 * With NOISE above 0, each search starts from the route for the same rewards plus normal noise of
 * that many standard deviations. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "opo/acquire/acquire.h"
#include "opo/base/arena.h"
#include "opo/base/random.h"
#include "opo/base/text.h"
#include "opo/decide/path.h"
#include "opo/io/grids.h"

enum { PATH_REPEATS = 20 };

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool time_paths(const struct grid_stack *stack, struct arena *arena, struct error *err)
{
    const int tiles = grid_size(stack->grid), count = stack->count;
    double *values = ARENA_ARRAY(arena, double, tiles);
    float *costs = arena_take(arena, count, tiles * sizeof *costs);
    uint8_t *on_path = arena_take(arena, count, tiles);
    int *steps = ARENA_ARRAY(arena, int, tiles), length;
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct path_solver *solver = path_solver_new(stack->grid, PATH_SWEEP, err);
    const struct tile start = {0, 0}, goal = grid_tile(stack->grid, tiles - 1);
    bool ok = solver;
    double heap = 0;
    for (int map = 0; ok && map < count; map++) {
        grid_stack_get(stack, map, values);
        for (int tile = 0; tile < tiles; tile++)
            costs[(size_t)map * tiles + tile] = (float)values[tile];
        const double began = thread_seconds();
        ok = path_solve_precise(solver, start, goal, values, steps, &length, err);
        heap += thread_seconds() - began;
    }
    const double began = thread_seconds();
    for (int repeat = 0; ok && repeat < PATH_REPEATS; repeat++)
        ok = path_solve_batch(solver, start, goal, costs, count, on_path, err);
    printf("{\"batch\": %g, \"heap\": %g}\n", (thread_seconds() - began) / PATH_REPEATS / count,
           heap / count);
    path_solver_delete(solver);
    return ok;
}

static void add_noise(double *values, int count, double noise, struct rng rng)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    const double deviation = sqrt(squares / count - sum * sum / count / count);
    for (int i = 0; i < count; i++)
        values[i] += noise * deviation * rng_normal(&rng);
}

static bool time_routes(const struct grid_stack *stack, int range, double noise,
                        struct arena *arena, struct error *err)
{
    double *rewards = ARENA_ARRAY(arena, double, grid_size(stack->grid));
    struct route *route = arena_take(arena, 1, route_size(grid_size(stack->grid)));
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct acquire_settings settings;
    acquire_defaults(&settings);
    settings.range = range;
    const struct candidates candidates = {
        {DRAWING_GRID, grid_size(stack->grid), .grid = stack->grid}, NULL};
    struct acquirer *acquirer = acquirer_open(&settings, &candidates, err);
    bool ok = acquirer;
    for (int index = 0; ok && index < stack->count; index++) {
        struct acquire_request request = {.rewards = rewards};
        if (noise > 0) {
            grid_stack_get(stack, index, rewards);
            add_noise(rewards, grid_size(stack->grid), noise, rng_from(index));
            ok = acquirer_solve(acquirer, &request, route, err);
            request.warm = route;
        }
        grid_stack_get(stack, index, rewards);
        const double began = thread_seconds();
        ok = ok && acquirer_solve(acquirer, &request, route, err);
        printf("{\"seconds\": %g, \"reward\": %.17g}\n", thread_seconds() - began,
               route_total(route, rewards, grid_size(stack->grid)));
    }
    acquirer_delete(acquirer);
    return ok;
}

static bool run(int argc, char **argv, struct error *err)
{
    int range = 0;
    double noise = 0;
    const bool paths = argc == 3 && strcmp(argv[1], "paths") == 0;
    if (!paths && !(argc == 5 && text_to_int(argv[3], &range) && text_to_real(argv[4], &noise)))
        return FAIL(err, "usage: solver_speed paths COSTS | routes REWARDS RANGE NOISE");
    struct grid_stack stack;
    if (!grid_stack_open(&stack, argv[2], err))
        return false;
    struct arena arena = {0};
    const bool ok =
        paths ? time_paths(&stack, &arena, err) : time_routes(&stack, range, noise, &arena, err);
    arena_done(&arena);
    grid_stack_done(&stack);
    return ok;
}

int main(int argc, char **argv)
{
    struct error err;
    if (run(argc, argv, &err))
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
