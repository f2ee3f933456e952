#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../command.h"
#include "../each_grid.h"
#include "../output.h"
#include "../train/training_flags.h"
#include "opo/acquire/acquire.h"
#include "opo/base/arena.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/data/dataset.h"

struct route_flags {
    struct acquire_settings acquire;
    bool exact;
    double time_limit;
    int seed;
    bool draw;
};

#define AT(field) offsetof(struct route_flags, field)

static const struct option_row route_options[] = {
    {"acquire", OPTION_TABLE, AT(acquire), .table = acquire_options},
    {"exact", OPTION_FLAG, AT(exact), .help = "search until the answer is proved the best"},
    {"time-limit", OPTION_REAL, AT(time_limit), "SECONDS",
     "stop --exact on a grid after this long; 60 by default", .min = 0, .max = 1e9},
    {"seed", OPTION_INT, AT(seed), "N", "the same seed gives the same route", .max = INT32_MAX},
    {"draw", OPTION_FLAG, AT(draw), .help = "draw each answer; the default for a single grid"},
    {0},
};

/* A struct route follows it. */
struct route_answer {
    double reward;
    struct acquire_proof proof;
};

struct routes {
    struct route_flags flags;
    struct grid grid;
    const atomic_bool *cancel;
    struct acquirer *acquirers[POOL_MAX_THREADS];
    uint8_t *closed;     /* (tiles) */
    uint8_t *links;      /* (tiles), the sides that the walk crosses */
    const char **glyphs; /* (tiles) */
};

static const struct route *route_of(const struct route_answer *answer)
{
    return (const struct route *)(answer + 1);
}

/* A tile with no data, or an infinite value, is closed on this grid alone. Gives the thread's usual
 * acquirer if there is none. */
static struct acquirer *acquirer_for(const struct routes *routes, int thread, double *rewards,
                                     struct error *err)
{
    uint8_t closed[GRID_MAX_SIDE * GRID_MAX_SIDE];
    bool barriers = false;
    for (int tile = 0; tile < grid_size(routes->grid); tile++) {
        const bool barrier = !isfinite(rewards[tile]);
        closed[tile] = routes->closed[tile] || barrier;
        rewards[tile] = barrier ? 0 : rewards[tile];
        barriers |= barrier;
    }
    return barriers ? acquirer_new(&routes->flags.acquire, routes->grid, closed, err)
                    : routes->acquirers[thread];
}

static bool solve(void *context, int thread, double *rewards, void *result, struct error *err)
{
    const struct routes *routes = context;
    const struct route_flags *flags = &routes->flags;
    struct route_answer *answer = result;
    struct route *route = (struct route *)(answer + 1);
    const struct acquire_request request = {rewards, NULL, flags->seed, routes->cancel};
    struct acquirer *acquirer = acquirer_for(routes, thread, rewards, err);
    const bool ok =
        acquirer && acquirer_prove(acquirer, &request, flags->exact ? flags->time_limit : 0, route,
                                   &answer->proof, err);
    if (acquirer != routes->acquirers[thread])
        acquirer_delete(acquirer);
    if (!ok)
        return false;
    answer->reward = route_reward(route, rewards, routes->grid);
    return isfinite(answer->reward) || FAIL(err, "the rewards are too large to add up");
}

static json_t *to_json(void *context, const void *result)
{
    const struct routes *routes = context;
    const struct route_answer *answer = result;
    const struct route *route = route_of(answer);
    json_t *tiles = json_array();
    for (int i = 0; i < route->length; i++)
        json_array_append_new(tiles, tile_json(routes->grid, route->walk[i]));
    for (int tile = 0; route->length == 0 && tile < grid_size(routes->grid); tile++)
        if (route->seen[tile])
            json_array_append_new(tiles, tile_json(routes->grid, tile));
    return json_pack("{sf so sb so}", "reward", answer->reward, route->length ? "walk" : "tiles",
                     tiles, "optimal", answer->proof.optimal, "bound",
                     output_number(answer->proof.bound));
}

enum side { RIGHT = 1, DOWN = 2, LEFT = 4, UP = 8 };

static enum side side_towards(struct grid grid, int from, int to)
{
    return to == from + grid.cols ? DOWN : to == from - grid.cols ? UP : to > from ? RIGHT : LEFT;
}

static void draw(const struct routes *routes, const double *rewards, const struct route *route)
{
    static const char *const lines[] = {"o ", "o─", "o ", "┌─", "o ", "──", "┐ ", "┬─",
                                        "o ", "└─", "│ ", "├─", "┘ ", "┴─", "┤ ", "┼─"};
    const struct grid grid = routes->grid;
    memset(routes->links, 0, grid_size(grid));
    for (int i = 1; i < route->length; i++) {
        const int from = route->walk[i - 1], to = route->walk[i];
        routes->links[from] |= side_towards(grid, from, to);
        routes->links[to] |= side_towards(grid, to, from);
    }
    for (int tile = 0; tile < grid_size(grid); tile++)
        routes->glyphs[tile] = route->seen[tile] ? lines[routes->links[tile]]
                               : routes->closed[tile] || !isfinite(rewards[tile]) ? "# "
                                                                                  : "· ";
    if (route->length > 0)
        routes->glyphs[route->walk[0]] = routes->links[route->walk[0]] & RIGHT ? "B─" : "B ";
    print_map(grid, routes->glyphs);
}

static void print(void *context, const char *label, const double *rewards, const void *result)
{
    const struct routes *routes = context;
    const struct route_answer *answer = result;
    const struct route *route = route_of(answer);
    int seen = 0;
    for (int tile = 0; tile < grid_size(routes->grid); tile++)
        seen += route->seen[tile];

    char line[256];
    snprintf(line, sizeof line, "reward %.12g, %d tile%s", answer->reward, seen,
             seen == 1 ? "" : "s");
    if (route->length > 0)
        text_append(line, sizeof line, ", %d of %d moves", route->length - 1,
                    acquirer_range(routes->acquirers[0]));
    text_append(line, sizeof line, answer->proof.optimal ? ", optimal" : ", not proved optimal");
    if (!answer->proof.optimal && isfinite(answer->proof.bound))
        text_append(line, sizeof line, " (at most %.12g)", answer->proof.bound);
    output_line("%s%s", label, line);
    if (routes->flags.draw)
        draw(routes, rewards, route);
}

static bool read_flags(const struct invocation *call, struct route_flags *flags, struct error *err)
{
    acquire_defaults(&flags->acquire);
    flags->time_limit = 60;
    if (!invocation_apply(call, route_options, flags, err))
        return false;
    if (!flags->exact && invocation_value(call, "time-limit"))
        return FAIL_USAGE(err, "--time-limit needs --exact; the usual search has --effort");
    return acquire_check(&flags->acquire, err);
}

static bool make_acquirers(struct routes *routes, int count, struct error *err)
{
    const struct acquire_settings *settings = &routes->flags.acquire;
    if (!mask_read(settings->no_fly, routes->grid, routes->closed, err))
        return false;
    for (int thread = 0; thread < count; thread++)
        if (!(routes->acquirers[thread] =
                  acquirer_new(settings, routes->grid, routes->closed, err)))
            return false;
    return true;
}

static bool solve_stack(const struct invocation *call, const struct grid_stack *stack,
                        struct pool *pool, struct error *err)
{
    const int tiles = grid_size(stack->grid);
    struct arena arena = {0};
    struct routes routes = {
        .flags.draw = stack->count == 1,
        .grid = stack->grid,
        .closed = ARENA_ARRAY(&arena, uint8_t, tiles),
        .links = ARENA_ARRAY(&arena, uint8_t, tiles),
        .glyphs = ARENA_ARRAY(&arena, const char *, tiles),
    };
    bool ok = (!arena.failed || FAIL_MEMORY(err)) && read_flags(call, &routes.flags, err) &&
              make_acquirers(&routes, pool_threads(pool), err);
    routes.cancel = ok && routes.flags.exact ? catch_interrupts() : NULL;
    const struct grid_job job = {
        .stack = stack,
        .context = &routes,
        .answer_bytes = sizeof(struct route_answer) + route_bytes(stack->grid),
        .run_length = CLAMP(4096 / tiles, 2, 32),
        .cancel = routes.cancel,
        .json = call->json,
        .solve = solve,
        .to_json = to_json,
        .print = print,
    };
    ok = ok && each_grid(&job, pool, err);
    for (int thread = 0; thread < pool_threads(pool); thread++)
        acquirer_delete(routes.acquirers[thread]);
    arena_done(&arena);
    return ok;
}

static bool run(const struct invocation *call, struct error *err)
{
    return read_flags(call, &(struct route_flags){0}, err) &&
           with_grid_stack(call, solve_stack, err);
}

const struct command route_command = {
    .name = "route",
    .operands = "REWARDS",
    .summary = "Find the best drone route over each grid of rewards",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {route_options, thread_options},
    .run = run,
};
