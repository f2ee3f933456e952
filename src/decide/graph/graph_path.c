/* The shortest path on a graph, as a decision problem: a variable for each arc. A batch is solved
 * by Bellman-Ford (Yen 1970), with a set of costs in each vector lane. It passes over the arcs
 * forwards and backwards in turn, in the order in which a search from the start meets them. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/base/vector.h"
#include "opo/decide/decision.h"
#include "opo/decide/graph.h"
#include "opo/io/csv.h"

/* Beyond this, a heap for each unsettled set of costs is cheaper than passing on. */
enum { LANES = DECISION_BATCH, MAX_PASSES = 100 };

struct graph_path {
    struct graph graph;
    int *order, count; /* the arcs that the start can reach */
};

struct graph_workspace {
    const struct decision_problem *problem;
    struct network_search search;
    double *wide_costs;        /* (arcs) */
    int *path;                 /* (nodes) */
    float (*costs)[LANES];     /* (arcs), in `order` */
    float (*distances)[LANES]; /* (nodes) */
    int32_t (*via)[LANES];     /* (nodes) */
    int32_t unsettled[LANES];
    enum qp_status status;
};

static bool find_end(const struct graph *graph, const char *option, const char *name, int *node,
                     struct error *err)
{
    if (!name || !*name)
        return FAIL_USAGE(err, "a path on a graph needs --start NODE and --goal NODE");
    *node = graph_find_node(graph, name);
    return *node >= 0 || FAIL(err, "--%s %s is no node; the first is %s", option, name,
                              graph->drawing.node_names[0]);
}

/* The named column, or else `cost`. If these costs are the only ones, any lone column of numbers
 * will do, and with none each arc costs 1. */
static bool read_costs(struct decision_problem *problem, const struct graph *graph,
                       const struct decision_request *request, struct error *err)
{
    const bool named = request->cost && *request->cost;
    const struct arc_attribute *chosen = NULL, *other = NULL;
    char names[256] = "";
    int count = 0;
    for (const struct arc_attribute *at = graph->attributes;
         at < graph->attributes + graph->attribute_count; at++) {
        if (csv_same_name(at->name, named ? request->cost : "cost"))
            chosen = at;
        if (at->numeric || (*at->why.message && !isnan(at->numbers[0]))) {
            other = at;
            text_append(names, sizeof names, "%s%s", count++ ? ", " : "", at->name);
        }
    }
    if (!chosen && (named || (request->once && count > 1)))
        return FAIL(err, "%s: --cost names the column of costs, of: %s", problem->source,
                    count ? names : "none");
    chosen = chosen || !request->once ? chosen : other;
    if (chosen && *chosen->why.message) {
        *err = chosen->why;
        return false;
    }
    for (int arc = 0; arc < problem->variables; arc++) {
        problem->coefficients[arc] = chosen ? chosen->numbers[arc] : request->once ? 1 : NAN;
        if (request->once && !(problem->coefficients[arc] > -INFINITY))
            return FAIL(err, "%s: the arc '%s' has no cost", problem->source, problem->names[arc]);
    }
    return true;
}

/* Breadth first, unless there is a topological order, which needs one pass. */
static bool order_arcs(struct graph_path *model, int start, int goal, struct arena *arena)
{
    const struct network *network = &model->graph.network;
    bool *reached = ARENA_ARRAY(arena, bool, network->nodes);
    model->order = ARENA_ARRAY(arena, int, network->arcs);
    for (int k = -1; !arena->failed && k < model->count; k++) {
        const int node = k < 0 ? start : network->to[model->order[k]];
        for (int at = network->first[node]; !reached[node] && at < network->first[node + 1]; at++)
            model->order[model->count++] = network->leaving[at];
        reached[node] = true;
    }
    if (network->topological) {
        model->order = network->topological;
        model->count = network->arcs;
    }
    return arena->failed || reached[goal];
}

static bool load_graph(struct decision_problem *problem, const struct decision_request *request,
                       struct error *err)
{
    struct graph_path *model = problem->model =
        checked(ARENA_ARRAY(&problem->arena, struct graph_path, 1), err);
    if (!model || !graph_read(&model->graph, request->path, request->nodes, err))
        return false;
    const struct graph *graph = &model->graph;
    struct drawing *drawing = &problem->drawing;
    if (!decision_allocate(problem, graph->network.arcs, err))
        return false;
    *drawing = graph->drawing;
    memcpy(problem->names, drawing->names, problem->variables * sizeof *problem->names);
    memset(problem->cost_signs, !graph->network.topological, problem->variables);
    problem->binary = true;
    problem->solve_microseconds =
        0.1 + 0.005 * problem->variables *
                  (graph->network.topological ? 1 : 1 + sqrt(problem->variables) / 50);
    if (!find_end(graph, "start", request->start, &drawing->start, err) ||
        !find_end(graph, "goal", request->goal, &drawing->goal, err))
        return FAIL_AT(err, "%s", problem->source);
    if (!request->once && drawing->start == drawing->goal)
        return FAIL(err, "%s: the start is the goal, so there is nothing to decide",
                    problem->source);
    if (!order_arcs(model, drawing->start, drawing->goal, &problem->arena) && !request->once)
        return FAIL(err, "%s: infeasible: no path leads from %s to %s", problem->source,
                    request->start, request->goal);
    return (!problem->arena.failed || FAIL_MEMORY(err)) && read_costs(problem, graph, request, err);
}

static void unload_graph(struct decision_problem *problem)
{
    if (problem->model)
        graph_done(&((struct graph_path *)problem->model)->graph);
}

static void *open_graph(const struct decision_problem *problem, struct arena *arena,
                        struct error *err)
{
    const struct network *network = &((const struct graph_path *)problem->model)->graph.network;
    struct graph_workspace *work = checked(ARENA_ARRAY(arena, struct graph_workspace, 1), err);
    if (!work)
        return NULL;
    work->problem = problem;
    network_search_init(&work->search, network, arena);
    work->wide_costs = ARENA_ARRAY(arena, double, network->arcs);
    work->path = ARENA_ARRAY(arena, int, network->nodes);
    work->costs = arena_take(arena, network->arcs, sizeof *work->costs);
    work->distances = arena_take(arena, network->nodes, sizeof *work->distances);
    work->via = arena_take(arena, network->nodes, sizeof *work->via);
    return work;
}

/* Into work->path. Gives the length, or with `err` one of network_path()'s failures. */
static int find_path(struct graph_workspace *work, const double *costs, struct error *err)
{
    const struct decision_problem *problem = work->problem;
    const struct drawing *map = &problem->drawing;
    const int length = network_path(&work->search, map->start, map->goal, costs, work->path);
    int cheapest = 0;
    for (int arc = 0; length == NETWORK_NEGATIVE_CYCLE && arc < map->count; arc++)
        cheapest = costs[arc] < costs[cheapest] ? arc : cheapest;
    if (length == NETWORK_NEGATIVE_CYCLE)
        error_set(err,
                  "%s: unbounded: a cycle of arcs costs less than nothing; the cheapest arc is "
                  "'%s', at %g",
                  problem->source, map->names[cheapest], costs[cheapest]);
    if (length == NETWORK_NO_PATH)
        error_set(err, "%s: infeasible: no path leads from %s to %s", problem->source,
                  map->node_names[map->start], map->node_names[map->goal]);
    return length;
}

static bool solve_graph(void *workspace, const double *costs, double *decision, struct error *err)
{
    struct graph_workspace *work = workspace;
    const int length = find_path(work, costs, err);
    memset(decision, 0, work->problem->variables * sizeof *decision);
    for (int i = 0; i < length; i++)
        decision[work->path[i]] = 1;
    work->status = length == NETWORK_NO_PATH ? QP_INFEASIBLE : QP_UNBOUNDED;
    return length >= 0;
}

static enum qp_status graph_verdict(const void *workspace)
{
    return ((const struct graph_workspace *)workspace)->status;
}

/* Spare lanes repeat the first costs. */
ALWAYS_INLINE void settle_body(struct graph_workspace *work, const float *costs, int count)
{
    const struct graph_path *model = work->problem->model;
    const struct network *network = &model->graph.network;
    for (int lane = 0; lane < LANES; lane++) {
        const float *own = costs + (size_t)(lane < count ? lane : 0) * network->arcs;
        for (int k = 0; k < model->count; k++)
            work->costs[k][lane] = own[model->order[k]];
    }
    for (int node = 0; node < network->nodes; node++)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            work->distances[node][lane] = node == work->problem->drawing.start ? 0 : INFINITY;
    for (int pass = 0, any = 1; any && pass < MAX_PASSES; pass++) {
        int32_t changed[LANES] = {0};
        for (int i = 0; i < model->count; i++) {
            const int k = pass % 2 ? model->count - 1 - i : i, arc = model->order[k];
            const float *from = work->distances[network->from[arc]], *cost = work->costs[k];
            float *to = work->distances[network->to[arc]];
            int32_t *via = work->via[network->to[arc]];
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                const float offer = from[lane] + cost[lane];
                const int32_t better = -(offer < to[lane]);
                to[lane] = offer < to[lane] ? offer : to[lane];
                via[lane] += (arc - via[lane]) & better;
                changed[lane] |= better;
            }
        }
        any = 0;
        for (int lane = 0; lane < LANES; lane++)
            any |= work->unsettled[lane] = network->topological ? 0 : changed[lane];
    }
}
static VECTOR_FUNCTION(settle, (struct graph_workspace * work, const float *costs, int count),
                       (work, costs, count))

/* Into work->path, backwards. Gives the length, or -1 if the lane has no path to give. */
static int trace_lane(const struct graph_workspace *work, int lane)
{
    const struct drawing *map = &work->problem->drawing;
    if (work->unsettled[lane] || !isfinite(work->distances[map->goal][lane]))
        return -1;
    int length = 0;
    for (int node = map->goal; node != map->start; node = map->from[work->via[node][lane]]) {
        if (length == map->nodes)
            return -1;
        work->path[length++] = work->via[node][lane];
    }
    return length;
}

static bool solve_graphs(void *workspace, const float *costs, int count, float *decisions,
                         struct error *err)
{
    struct graph_workspace *work = workspace;
    const size_t arcs = work->problem->variables;
    memset(decisions, 0, count * arcs * sizeof *decisions);
    for (int k = 0; k < count; k++, costs += arcs, decisions += arcs) {
        if (k % LANES == 0)
            settle(work, costs, MIN(LANES, count - k));
        int length = trace_lane(work, k % LANES);
        for (size_t arc = 0; length < 0 && arc < arcs; arc++)
            work->wide_costs[arc] = costs[arc];
        if (length < 0 && (length = find_path(work, work->wide_costs, err)) < 0)
            return false;
        for (int i = 0; i < length; i++)
            decisions[work->path[i]] = 1;
    }
    return true;
}

const struct decision_kind graph_path_kind = {
    .name = "graph path",
    .formula = "min Σ θᵢxᵢ over paths x from start to goal",
    .explanation =
        "A path follows arcs in their direction, and costs the sum of those that it takes.",
    .noun = "path",
    .extensions = (const char *const[]){".csv", ".tsv", NULL},
    .has_ends = true,
    .load = load_graph,
    .unload = unload_graph,
    .open = open_graph,
    .solve = solve_graph,
    .solve_batch = solve_graphs,
    .verdict = graph_verdict,
};
