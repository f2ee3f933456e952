#include "opo/acquire/acquire.h"

#include <math.h>
#include <string.h>

#include "acquire_method.h"

#define AT(field) offsetof(struct acquire_settings, field)

const struct option_row acquire_options[] = {
    {"range", OPTION_INT, AT(range), "H", "most moves of the drone; auto is a quarter of the tiles",
     .max = ROUTE_MAX_RANGE, .automatic = true, .live = true},
    {"base", OPTION_TILE, AT(base), "ROW,COL", .help = "where the drone starts and lands"},
    {"no-fly", OPTION_PATH, AT(no_fly), "MASK", .help = "a grid with 1 on each closed tile"},
    {"sensors", OPTION_INT, AT(sensors), "K", "photograph any K tiles, with no drone", .min = 1,
     .max = GRID_MAX_SIDE * GRID_MAX_SIDE, .automatic = true},
    {"constraints", OPTION_PATH, AT(constraints), "FILE.lp",
     .help = "photograph what a CPLEX LP file over s_ROW_COL allows, with no drone"},
    {"effort", OPTION_REAL, AT(effort), "X", "how long to search for a route; 1 is usual",
     .min = 0.01, .max = 1000, .live = true},
    {0},
};

static const struct acquire_method *const methods[] = {&sensors_method, &constraints_method,
                                                       &drone_method, NULL};

void acquire_defaults(struct acquire_settings *settings)
{
    *settings =
        (struct acquire_settings){.range = OPTION_AUTO, .sensors = OPTION_AUTO, .effort = 1};
}

bool acquire_has_drone(const struct acquire_settings *settings)
{
    return settings->sensors <= 0 && !settings->constraints[0];
}

bool acquire_check(const struct acquire_settings *settings, struct error *err)
{
    if (acquire_has_drone(settings))
        return true;
    if (settings->sensors > 0 && settings->constraints[0])
        return FAIL_USAGE(err, "--sensors and --constraints exclude each other");
    const char *other = settings->sensors > 0 ? "--sensors" : "--constraints";
    if (settings->range != OPTION_AUTO)
        return FAIL_USAGE(err, "%s takes no --range, as it has no drone", other);
    if (!tile_equal(settings->base, (struct tile){0, 0}))
        return FAIL_USAGE(err, "%s takes no --base, as it has no drone", other);
    return true;
}

size_t route_bytes(struct grid grid)
{
    const size_t unit = _Alignof(struct route);
    return (sizeof(struct route) + grid_size(grid) + unit - 1) / unit * unit;
}

void route_set_tiles(struct route *route, struct grid grid, const int32_t *tiles, int count)
{
    memset(route, 0, route_bytes(grid));
    for (int i = 0; i < count; i++)
        route->seen[tiles[i]] = 1;
}

double route_reward(const struct route *route, const double *rewards, struct grid grid)
{
    double sum = 0;
    for (int tile = 0; tile < grid_size(grid); tile++)
        if (route->seen[tile])
            sum += rewards[tile];
    return sum;
}

static bool set_up(struct acquirer *acquirer, const struct acquire_settings *settings,
                   const uint8_t *closed, struct error *err)
{
    acquirer->closed = ARENA_ARRAY(&acquirer->arena, uint8_t, grid_size(acquirer->grid));
    if (!acquirer->closed)
        return FAIL_MEMORY(err);
    if (closed)
        memcpy(acquirer->closed, closed, grid_size(acquirer->grid));
    acquirer->method = &drone_method;
    for (const struct acquire_method *const *method = methods; *method; method++)
        if ((*method)->is_chosen(settings))
            acquirer->method = *method;
    return acquire_check(settings, err) && acquirer->method->setup(acquirer, settings, err);
}

struct acquirer *acquirer_new(const struct acquire_settings *settings, struct grid grid,
                              const uint8_t *closed, struct error *err)
{
    struct arena arena = {0};
    struct acquirer *acquirer = ARENA_ARRAY(&arena, struct acquirer, 1);
    if (!acquirer) {
        (void)FAIL_MEMORY(err);
        return NULL;
    }
    *acquirer = (struct acquirer){arena, .grid = grid, .range = -1, .effort = settings->effort};
    if (set_up(acquirer, settings, closed, err))
        return acquirer;
    acquirer_delete(acquirer);
    return NULL;
}

void acquirer_delete(struct acquirer *acquirer)
{
    if (acquirer)
        arena_done(&acquirer->arena);
}

int acquirer_range(const struct acquirer *acquirer)
{
    return acquirer->range;
}

static bool check_rewards(struct grid grid, const double *rewards, struct error *err)
{
    for (int index = 0; index < grid_size(grid); index++) {
        if (isfinite(rewards[index]))
            continue;
        const struct tile tile = grid_tile(grid, index);
        return FAIL(err, "tile %d,%d has the reward %g; a reward must be finite", tile.row,
                    tile.col, rewards[index]);
    }
    return true;
}

bool acquirer_prove(struct acquirer *acquirer, const struct acquire_request *request,
                    double seconds, struct route *route, struct acquire_proof *proof,
                    struct error *err)
{
    *proof = (struct acquire_proof){.bound = INFINITY};
    if (!check_rewards(acquirer->grid, request->rewards, err) ||
        !acquirer->method->solve(acquirer, request, seconds, route, proof, err))
        return false;
    const double reward = route_reward(route, request->rewards, acquirer->grid);
    proof->bound = proof->optimal ? reward : fmax(reward, proof->bound);
    return true;
}

bool acquirer_solve(struct acquirer *acquirer, const struct acquire_request *request,
                    struct route *route, struct error *err)
{
    struct acquire_proof proof;
    return acquirer_prove(acquirer, request, 0, route, &proof, err);
}

bool acquirer_adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                    struct error *err)
{
    for (int i = 0; i < count; i++) {
        if (tiles[i] < 0 || tiles[i] >= grid_size(acquirer->grid))
            return FAIL(err, "the route leaves the grid");
        const struct tile tile = grid_tile(acquirer->grid, tiles[i]);
        if (acquirer->closed[tiles[i]])
            return FAIL(err, "tile %d,%d is a no-fly tile", tile.row, tile.col);
    }
    return acquirer->method->adopt(acquirer, tiles, count, route, err);
}
