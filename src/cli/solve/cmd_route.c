#include <math.h>

#include "../each_grid.h"
#include "../train/training_flags.h"
#include "opo/acquire/acquire.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/data/dataset.h"

struct route_job {
    struct acquire_settings acquire;
    bool exact;
    double time_limit;
    int seed;
    bool draw, json;

    struct grid grid;
    const uint8_t *closed; /* (tiles) */
    const atomic_bool *cancel;
};

#define AT(field) offsetof(struct route_job, field)

static const struct option_row route_options[] = {
    {"acquire", OPTION_TABLE, AT(acquire), .table = acquire_options},
    {"exact", OPTION_FLAG, AT(exact), .help = "search until the answer is proved the best"},
    {"time-limit", OPTION_REAL, AT(time_limit), "SECONDS",
     "stop --exact on a grid after this long; 60 by default", .min = 0, .max = 1e9},
    {"seed", OPTION_INT, AT(seed), "N", "the same seed gives the same route", .max = INT32_MAX},
    {"draw", OPTION_FLAG, AT(draw), .help = "draw each answer; the default for a single grid"},
    {0},
};

enum side { RIGHT = 1, DOWN = 2, LEFT = 4, UP = 8 };

static enum side side_towards(struct grid grid, int from, int to)
{
    return to == from + grid.cols ? DOWN : to == from - grid.cols ? UP : to > from ? RIGHT : LEFT;
}

static void draw(const struct route_job *job, const struct route *route, const char **glyphs)
{
    static const char *const lines[] = {"o ", "o─", "o ", "┌─", "o ", "──", "┐ ", "┬─",
                                        "o ", "└─", "│ ", "├─", "┘ ", "┴─", "┤ ", "┼─"};
    uint8_t links[GRID_MAX_SIDE * GRID_MAX_SIDE] = {0}; /* the sides that the walk crosses */
    for (int i = 1; i < route->length; i++) {
        const int from = route->walk[i - 1], to = route->walk[i];
        links[from] |= side_towards(job->grid, from, to);
        links[to] |= side_towards(job->grid, to, from);
    }
    for (int tile = 0; tile < grid_size(job->grid); tile++)
        if (route->seen[tile] || job->closed[tile])
            glyphs[tile] = route->seen[tile] ? lines[links[tile]] : "# ";
    if (route->length > 0)
        glyphs[route->walk[0]] = links[route->walk[0]] & RIGHT ? "B─" : "B ";
}

static void describe(const struct route_job *job, const struct route *route, double reward,
                     struct acquire_proof proof, int range, struct grid_answer *answer)
{
    json_auto_t *tiles = json_array();
    int seen = 0;
    for (int i = 0; i < route->length; i++)
        json_array_append_new(tiles, tile_json(job->grid, route->walk[i]));
    for (int tile = 0; tile < grid_size(job->grid); tile++) {
        seen += route->seen[tile];
        if (route->seen[tile] && route->length == 0)
            json_array_append_new(tiles, tile_json(job->grid, tile));
    }
    if (job->json)
        answer->json =
            json_pack("{sf sO sb so}", "reward", reward, route->length ? "walk" : "tiles", tiles,
                      "optimal", proof.optimal, "bound", output_number(proof.bound));
    char *line = answer->summary;
    const size_t size = sizeof answer->summary;
    snprintf(line, size, "reward %.12g, %d tile%s", reward, seen, seen == 1 ? "" : "s");
    if (route->length > 0)
        text_append(line, size, ", %d of %d moves", route->length - 1, range);
    text_append(line, size, proof.optimal ? ", optimal" : ", not proved optimal");
    if (!proof.optimal && isfinite(proof.bound))
        text_append(line, size, " (at most %.12g)", proof.bound);
    draw(job, route, answer->glyphs);
}

/* A tile with no data, or an infinite value, is closed: such a grid has an acquirer of its own. */
static bool solve(const void *context, void **solver, double *rewards, struct grid_answer *answer,
                  struct error *err)
{
    const struct route_job *job = context;
    const int tiles = grid_size(job->grid);
    uint8_t closed[GRID_MAX_SIDE * GRID_MAX_SIDE];
    bool barriers = false;
    for (int tile = 0; tile < tiles; tile++) {
        const bool barrier = !isfinite(rewards[tile]);
        closed[tile] = job->closed[tile] || barrier;
        rewards[tile] = barrier ? 0 : rewards[tile];
        barriers |= barrier;
    }
    const struct candidates candidates = {{DRAWING_GRID, tiles, .grid = job->grid}, closed};
    OWNED(acquirer_delete) struct acquirer *own = NULL;
    if (barriers)
        own = acquirer_open(&job->acquire, &candidates, err);
    else if (!*solver)
        *solver = acquirer_open(&job->acquire, &candidates, err);
    struct acquirer *acquirer = barriers ? own : *solver;
    OWNED(free) struct route *route = checked(malloc(route_size(tiles)), err);
    const struct acquire_request request = {rewards, NULL, job->seed, job->cancel};
    struct acquire_proof proof;
    if (!acquirer || !route ||
        !acquirer_prove(acquirer, &request, job->exact ? job->time_limit : 0, route, &proof, err))
        return false;
    const double reward = route_total(route, rewards, tiles);
    describe(job, route, reward, proof, acquirer_range(acquirer), answer);
    return isfinite(reward) || FAIL(err, "the rewards are too large to add up");
}

static void delete_solver(void *solver)
{
    acquirer_delete(solver);
}

static bool run(const struct invocation *call, struct error *err)
{
    uint8_t closed[GRID_MAX_SIDE * GRID_MAX_SIDE] = {0};
    struct route_job job = {.time_limit = 60, .json = call->json, .closed = closed};
    acquire_defaults(&job.acquire);
    if (!invocation_apply(call, route_options, &job, err))
        return false;
    if (!job.exact && invocation_value(call, "time-limit"))
        return FAIL_USAGE(err, "--time-limit needs --exact; the usual search has --effort");
    SCOPED(grid_stack_done) struct grid_stack stack = {0};
    if (!acquire_check(&job.acquire, err) || !grid_stack_open(&stack, call->operands[0], err) ||
        !mask_read(job.acquire.no_fly, stack.grid, closed, err))
        return false;
    job.grid = stack.grid;
    job.cancel = job.exact ? catch_interrupts() : NULL;
    const struct grid_job each = {
        &stack, &job,         CLAMP(4096 / grid_size(stack.grid), 2, 32), job.cancel, job.draw,
        solve,  delete_solver};
    return each_grid(call, &each, err);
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
