#include "opo/acquire/acquire.h"

#include <math.h>
#include <string.h>

#include "acquire_method.h"
#include "opo/base/macros.h"

#define AT(field) offsetof(struct acquire_settings, field)

const struct option_row acquire_options[] = {
    {"range", OPTION_INT, AT(range), "H", "most moves of the drone; auto is a quarter of the tiles",
     .max = ROUTE_MAX_RANGE, .automatic = true, .live = true},
    {"base", OPTION_TILE, AT(base), "ROW,COL", .help = "where the drone starts and lands"},
    {"no-fly", OPTION_PATH, AT(no_fly), "MASK", .help = "a grid with 1 on each closed tile"},
    {"sensors", OPTION_INT, AT(sensors), "K", "choose any K sensors or tiles, with no drone",
     .min = 1, .max = GRID_MAX_SIDE * GRID_MAX_SIDE, .automatic = true},
    {"spend", OPTION_REAL, AT(spend), "AMOUNT",
     "buy any sensors whose prices add up to this; a tile costs 1", .max = 1e15, .automatic = true},
    {"constraints", OPTION_PATH, AT(constraints), "FILE.lp",
     .help = "choose what an LP file over sensors' names or s_ROW_COL allows"},
    {"effort", OPTION_REAL, AT(effort), "X", "how long to search for a route; 1 is usual",
     .min = 0.01, .max = 1000, .live = true},
    {0},
};

extern const struct acquire_method sensors_method, spend_method, constraints_method, drone_method;

static const struct acquire_method *const methods[] = {&sensors_method, &spend_method,
                                                       &constraints_method, NULL};

/* The first from `from` on that the settings ask for; if none is, the end of the table. */
static const struct acquire_method *const *next_chosen(const struct acquire_method *const *from,
                                                       const struct acquire_settings *settings)
{
    while (*from && !(*from)->is_chosen(settings))
        from++;
    return from;
}

void acquire_defaults(struct acquire_settings *settings)
{
    *settings = (struct acquire_settings){
        .range = OPTION_AUTO, .sensors = OPTION_AUTO, .spend = OPTION_AUTO, .effort = 1};
}

bool acquire_has_drone(const struct acquire_settings *settings)
{
    return !*next_chosen(methods, settings);
}

bool acquire_check(const struct acquire_settings *settings, struct error *err)
{
    const struct acquire_method *const *chosen = next_chosen(methods, settings);
    if (!*chosen)
        return true;
    const char *option = (*chosen)->option;
    const struct acquire_method *other = *next_chosen(chosen + 1, settings);
    if (other)
        return FAIL_USAGE(err, "--%s and --%s exclude each other", option, other->option);
    if (settings->range != OPTION_AUTO)
        return FAIL_USAGE(err, "--%s takes no --range, as it has no drone", option);
    if (!tile_equal(settings->base, (struct tile){0, 0}))
        return FAIL_USAGE(err, "--%s takes no --base, as it has no drone", option);
    return true;
}

size_t route_size(int sensors)
{
    return roundup(sizeof(struct route) + sensors, _Alignof(struct route));
}

void route_set(struct route *route, int sensors, const int32_t *seen, int count)
{
    memset(route, 0, route_size(sensors));
    for (int i = 0; i < count; i++)
        route->seen[seen[i]] = 1;
}

double route_total(const struct route *route, const double *rewards, int sensors)
{
    double sum = 0;
    for (int i = 0; i < sensors; i++)
        if (route->seen[i])
            sum += rewards[i];
    return sum;
}

struct acquirer *acquirer_open(const struct acquire_settings *settings,
                               const struct candidates *candidates, struct error *err)
{
    OWNED(acquirer_delete) struct acquirer *acquirer = checked(calloc(1, sizeof *acquirer), err);
    if (!acquirer || !acquire_check(settings, err))
        return NULL;
    const struct acquire_method *chosen = *next_chosen(methods, settings);
    const bool grid = candidates->layout.kind == DRAWING_GRID;
    const int count = candidates->layout.count;
    *acquirer = (struct acquirer){
        .method = chosen ? chosen
                  : grid ? &drone_method
                         : &sensors_method,
        .layout = candidates->layout,
        .noun = grid ? "tiles" : "sensors",
        .range = -1,
        .effort = settings->effort,
    };
    acquirer->closed = ARENA_ARRAY(&acquirer->arena, uint8_t, count);
    acquirer->known = ARENA_ARRAY(&acquirer->arena, uint8_t, count);
    acquirer->prices = ARENA_ARRAY(&acquirer->arena, double, count);
    acquirer->state = arena_take(&acquirer->arena, 1, acquirer->method->state_size);
    if (acquirer->arena.failed)
        return checked(NULL, err);
    for (int i = 0; i < count; i++) {
        acquirer->closed[i] = candidates->closed && candidates->closed[i];
        acquirer->prices[i] = candidates->prices ? candidates->prices[i] : 1;
        acquirer->known[i] = acquirer->prices[i] == 0 && !acquirer->closed[i];
    }
    return acquirer->method->setup(acquirer, settings, err) ? TAKE(acquirer) : NULL;
}

void acquirer_delete(struct acquirer *acquirer)
{
    if (!acquirer)
        return;
    if (acquirer->state && acquirer->method->close)
        acquirer->method->close(acquirer->state);
    arena_done(&acquirer->arena);
    free(acquirer);
}

int acquirer_range(const struct acquirer *acquirer)
{
    return acquirer->range;
}

/* Puts a sensor's name before the message, and is false. */
static bool blame(const struct acquirer *acquirer, int sensor, struct error *err)
{
    const struct error what = *err;
    if (acquirer->layout.kind != DRAWING_GRID)
        return FAIL(err, "sensor '%s' %s", acquirer->layout.names[sensor], what.message);
    const struct tile tile = grid_tile(acquirer->layout.grid, sensor);
    return FAIL(err, "tile %d,%d %s", tile.row, tile.col, what.message);
}

static void add_known(const struct acquirer *acquirer, struct route *route)
{
    for (int i = 0; i < acquirer->layout.count; i++)
        route->seen[i] |= acquirer->known[i];
}

bool acquirer_prove(struct acquirer *acquirer, const struct acquire_request *request,
                    double seconds, struct route *route, struct acquire_proof *proof,
                    struct error *err)
{
    *proof = (struct acquire_proof){.bound = INFINITY};
    for (int i = 0; i < acquirer->layout.count; i++) {
        if (!isfinite(request->rewards[i])) {
            error_set(err, "has the reward %g; a reward must be finite", request->rewards[i]);
            return blame(acquirer, i, err);
        }
    }
    if (!acquirer->method->solve(acquirer, request, seconds, route, proof, err))
        return false;
    add_known(acquirer, route);
    const double reward = route_total(route, request->rewards, acquirer->layout.count);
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
    const bool grid = acquirer->layout.kind == DRAWING_GRID;
    for (int i = 0; i < count; i++) {
        if (tiles[i] < 0 || tiles[i] >= acquirer->layout.count)
            return FAIL(err, grid ? "the route leaves the grid" : "there is no such sensor");
        if (acquirer->closed[tiles[i]]) {
            error_set(err, grid ? "is a no-fly tile" : "cannot be observed");
            return blame(acquirer, tiles[i], err);
        }
    }
    if (!acquirer->method->adopt(acquirer, tiles, count, route, err))
        return false;
    add_known(acquirer, route);
    return true;
}
