/* Any mixed-integer constraints on the sensors, from an LP file, by GLPK's branch and bound. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "acquire_method.h"
#include "opo/base/clock.h"
#include "opo/solve/milp.h"

/* The usual search stops after this many subproblems, once it has an answer. */
enum { COLD_NODES = 2000, WARM_NODES = 200 };
/* Whether the constraints can be met at all must be clear after this many. */
enum { FEASIBILITY_NODES = 200000 };

struct limits {
    struct milp milp;
    struct milp_variable *fixed; /* (variables), for a trial of one set of sensors */
    double *costs, *x;           /* (variables) */
    int *variable_of;            /* (sensors) */
    uint8_t *feasible;           /* (sensors), some answer, for a search that is cut short */
    uint8_t *found;              /* (sensors) */
};

/* s_2, s3_4, s(3,4) and S_1_2_ are slips rather than auxiliary variables; s1 is not. */
static bool resembles_tile_name(const char *name)
{
    int end = 0;
    if (tolower((unsigned char)name[0]) == 's')
        sscanf(name + 1 + strspn(name + 1, "0123456789"), "%*[_([.,]%*[0-9]%n", &end);
    return end > 0;
}

static bool match_tiles(struct limits *limits, struct grid grid, struct error *err)
{
    bool any = false;
    for (int j = 0; j < limits->milp.variable_count; j++) {
        const char *name = limits->milp.variables[j].name;
        char row[10], col[10];
        int end = 0;
        if (!resembles_tile_name(name))
            continue;
        if (sscanf(name + 1, "_%9[0-9]_%9[0-9]%n", row, col, &end) != 2 || name[1 + end])
            return FAIL(err, "unknown variable %s: a tile is named s_ROW_COL", name);
        const struct tile tile = {(int)strtol(row, NULL, 10), (int)strtol(col, NULL, 10)};
        if (!grid_contains(grid, tile))
            return FAIL(err, "unknown variable %s: the %d×%d grid has s_0_0 to s_%d_%d", name,
                        grid.rows, grid.cols, grid.rows - 1, grid.cols - 1);
        int *variable = &limits->variable_of[grid_index(grid, tile)];
        if (*variable >= 0)
            return FAIL(err, "%s and %s name the same tile", limits->milp.variables[*variable].name,
                        name);
        *variable = j;
        any = true;
    }
    return any || FAIL(err, "no constraint has a variable s_ROW_COL, so none limits a tile");
}

/* The sensor's own name, or else with _ for each character that the format cannot hold. */
static int find_sensor(const struct milp *milp, const char *name)
{
    char spelt[OPTION_TEXT_SIZE];
    snprintf(spelt, sizeof spelt, "%s%s", strchr("0123456789.", *name) ? "_" : "", name);
    for (char *at = spelt; (at = strpbrk(at, " +-*^<>=:\\"));)
        *at = '_';
    const int variable = milp_find(milp, name);
    return variable >= 0 ? variable : milp_find(milp, spelt);
}

/* Any other variable is taken for a slip, unless the file declares it and a constraint uses it. */
static bool match_names(struct acquirer *acquirer, struct error *err)
{
    struct limits *limits = acquirer->state;
    const struct milp *milp = &limits->milp;
    bool *known = ARENA_ARRAY(&acquirer->arena, bool, milp->variable_count);
    bool any = false;
    if (!known)
        return FAIL_MEMORY(err);
    for (int t = 0; t < milp->term_count; t++) {
        const struct milp_variable *x = &milp->variables[milp->terms[t].variable];
        known[milp->terms[t].variable] = !x->binary && (x->bounded || x->integer);
    }
    for (int i = 0; i < acquirer->layout.count; i++)
        if ((limits->variable_of[i] = find_sensor(milp, acquirer->layout.names[i])) >= 0)
            any = known[limits->variable_of[i]] = true;
    for (int j = 0; j < milp->variable_count; j++)
        if (!known[j])
            return FAIL(err,
                        "there is no sensor '%s'; a variable of the file's own is declared "
                        "under Bounds or General",
                        milp->variables[j].name);
    return any || FAIL(err, "no constraint names a sensor");
}

/* Sensors that the file does not name are free. */
static bool pose(struct acquirer *acquirer, struct error *err)
{
    struct limits *limits = acquirer->state;
    struct milp *milp = &limits->milp;
    memset(limits->variable_of, -1, acquirer->layout.count * sizeof(int));
    if (!(acquirer->layout.kind == DRAWING_GRID ? match_tiles(limits, acquirer->layout.grid, err)
                                                : match_names(acquirer, err)))
        return false;
    for (int i = 0; i < acquirer->layout.count; i++) {
        int *variable = &limits->variable_of[i];
        if (*variable < 0 && (*variable = milp_add_variable(milp, NULL)) < 0)
            break;
        milp->variables[*variable].binary = true;
        milp->variables[*variable].upper =
            fmin(milp->variables[*variable].upper, !acquirer->closed[i]);
    }
    limits->fixed = ARENA_ARRAY(&milp->arena, struct milp_variable, milp->variable_count);
    limits->costs = ARENA_ARRAY(&milp->arena, double, milp->variable_count);
    limits->x = ARENA_ARRAY(&milp->arena, double, milp->variable_count);
    return milp_finish(milp, err);
}

/* With `fixed`, tries that set alone. Any answer goes to limits->found. */
static bool search_for(const struct acquirer *acquirer, const uint8_t *fixed,
                       struct milp_search *search, struct error *err)
{
    const struct limits *limits = acquirer->state;
    struct milp milp = limits->milp;
    if (fixed) {
        milp.variables =
            memcpy(limits->fixed, milp.variables, milp.variable_count * sizeof *limits->fixed);
        for (int i = 0; i < acquirer->layout.count; i++) {
            struct milp_variable *x = &milp.variables[limits->variable_of[i]];
            x->lower = fmax(x->lower, fixed[i]);
            x->upper = fmin(x->upper, fixed[i]);
        }
    }
    search->x = limits->x;
    if (!milp_search(&milp, search, err))
        return false;
    for (int i = 0; search->found && i < acquirer->layout.count; i++)
        limits->found[i] = limits->x[limits->variable_of[i]] > 0.5;
    return true;
}

static bool find_feasible(const struct acquirer *acquirer, const uint8_t *fixed, struct error *err)
{
    struct milp_search search = {.enough_nodes = 1, .most_nodes = FEASIBILITY_NODES};
    if (!search_for(acquirer, fixed, &search, err))
        return false;
    if (search.found)
        return true;
    if (search.status != QP_INFEASIBLE)
        return FAIL(err, "the constraints may be infeasible: no %s met them in %d subproblems",
                    acquirer->noun, FEASIBILITY_NODES);
    return FAIL(err,
                fixed ? "these %s break the constraints"
                      : "the constraints are infeasible: no choice of %s meets them all",
                acquirer->noun);
}

static bool is_chosen(const struct acquire_settings *settings)
{
    return settings->constraints[0];
}

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    const int sensors = acquirer->layout.count;
    struct limits *limits = acquirer->state;
    limits->variable_of = ARENA_ARRAY(&acquirer->arena, int, sensors);
    limits->feasible = ARENA_ARRAY(&acquirer->arena, uint8_t, sensors);
    limits->found = ARENA_ARRAY(&acquirer->arena, uint8_t, sensors);
    if (acquirer->arena.failed)
        return FAIL_MEMORY(err);
    if (!milp_read(&limits->milp, settings->constraints, false, err))
        return false;
    if (!pose(acquirer, err) || !find_feasible(acquirer, NULL, err))
        return FAIL_AT(err, "%s", settings->constraints);
    memcpy(limits->feasible, limits->found, sensors);
    return true;
}

/* Makes the warm start the answer, if it is better and feasible. */
static bool prefer_warm(const struct acquirer *acquirer, const struct acquire_request *request,
                        struct error *err)
{
    const struct limits *limits = acquirer->state;
    double lead = 0;
    for (int i = 0; i < acquirer->layout.count; i++)
        lead += (request->warm->seen[i] - limits->found[i]) * request->rewards[i];
    struct milp_search search = {.enough_nodes = 1, .most_nodes = WARM_NODES};
    return lead <= 0 || search_for(acquirer, request->warm->seen, &search, err);
}

static bool solve(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err)
{
    const struct limits *limits = acquirer->state;
    const int sensors = acquirer->layout.count;
    for (int i = 0; i < sensors; i++)
        limits->costs[limits->variable_of[i]] = -request->rewards[i];
    struct milp_search search = {
        .costs = limits->costs,
        .enough_nodes = (request->warm ? WARM_NODES : COLD_NODES) * acquirer->effort,
        .most_nodes = FEASIBILITY_NODES,
        .deadline = seconds > 0 ? clock_seconds() + seconds : 0,
        .cancel = request->cancel,
    };
    memcpy(limits->found, limits->feasible, sensors);
    if (!search_for(acquirer, NULL, &search, err) ||
        (search.status != QP_OPTIMAL && request->warm && !prefer_warm(acquirer, request, err)))
        return false;
    route_set(route, sensors, NULL, 0);
    memcpy(route->seen, limits->found, sensors);
    *proof = (struct acquire_proof){search.status == QP_OPTIMAL, -search.bound};
    return true;
}

static bool adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err)
{
    route_set(route, acquirer->layout.count, tiles, count);
    return find_feasible(acquirer, route->seen, err);
}

static void close_limits(void *state)
{
    milp_done(&((struct limits *)state)->milp);
}

const struct acquire_method constraints_method = {
    "constraints", sizeof(struct limits), is_chosen, setup, solve, adopt, close_limits};
