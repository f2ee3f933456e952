#include "placement.h"

#include <math.h>
#include <stdlib.h>

#include "graph_layout.h"
#include "opo/decide/decision.h"

static int compare_keys(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static struct place node_place(const double *x, const double *y, int node)
{
    return node < 0 ? (struct place){NAN, NAN} : (struct place){x[node], y[node]};
}

static bool place_arcs(struct placement *placement, const struct drawing *graph,
                       struct segment *arcs, struct arena *arena)
{
    double *own = ARENA_ARRAY(arena, double, 2 * graph->nodes);
    int64_t *keys = ARENA_ARRAY(arena, int64_t, graph->count);
    if (arena->failed || (!graph->x && !graph_layout(graph, own, own + graph->nodes)))
        return false;
    const double *x = graph->x ? graph->x : own, *y = graph->x ? graph->y : own + graph->nodes;
    for (int a = 0; a < graph->count; a++)
        keys[a] = (int64_t)graph->from[a] * graph->nodes + graph->to[a];
    qsort(keys, (size_t)graph->count, sizeof *keys, compare_keys);
    for (int a = 0; a < graph->count; a++) {
        const int from = graph->from[a], to = graph->to[a];
        const int64_t back = (int64_t)to * graph->nodes + from;
        arcs[a] = (struct segment){
            {x[from], y[from]},
            {x[to], y[to]},
            bsearch(&back, keys, (size_t)graph->count, sizeof *keys, compare_keys) != NULL};
    }
    *placement = (struct placement){.graph = true,
                                    .invented = !graph->x,
                                    .arc_count = graph->count,
                                    .arcs = arcs,
                                    .start = node_place(x, y, graph->start),
                                    .goal = node_place(x, y, graph->goal)};
    return true;
}

static struct segment point_of(const struct drawing *drawing, int item)
{
    const bool placed = drawing->kind == DRAWING_POINTS;
    const struct place place = {placed ? drawing->x[item] : NAN, placed ? drawing->y[item] : NAN};
    return (struct segment){place, place, false};
}

static void span(struct placement *placement, const struct segment *segments, int count)
{
    for (int i = 0; i < 2 * count; i++) {
        const struct place end = i % 2 ? segments[i / 2].to : segments[i / 2].from;
        placement->low =
            (struct place){fmin(placement->low.x, end.x), fmin(placement->low.y, end.y)};
        placement->high =
            (struct place){fmax(placement->high.x, end.x), fmax(placement->high.y, end.y)};
    }
}

/* A picture that left out most of the items would mislead. Free context needs no place. */
static void finish(struct placement *placement, const struct segment *segments, int count,
                   const double *prices, const int *counterparts)
{
    int placed = 0, wanted = 0;
    for (int i = 0; i < count; i++) {
        const bool counts = !prices || prices[i] > 0;
        wanted += counts;
        placed += counts && !isnan(segments[i].from.x + segments[i].from.y);
    }
    placement->counterparts = counterparts;
    placement->segments = 4 * placed > 3 * wanted ? segments : NULL;
    placement->low = placement->high = (struct place){NAN, NAN};
    span(placement, segments, count);
    span(placement, placement->arcs, placement->arc_count);
}

struct placement graph_place(const struct drawing *graph, struct arena *arena)
{
    struct placement placement = {0};
    struct segment *arcs = ARENA_ARRAY(arena, struct segment, graph->count);
    if (graph->x && place_arcs(&placement, graph, arcs, arena))
        finish(&placement, arcs, graph->count, NULL, NULL);
    return placement;
}

bool table_place(struct table_placement *placed, const struct table_schema *table,
                 struct error *err)
{
    const struct drawing *drawing = &table->problem->drawing;
    const int sensors = table->counts.sensors, costs = table->counts.costs;
    struct arena *arena = &placed->arena;
    struct segment *at_sensor = ARENA_ARRAY(arena, struct segment, sensors);
    struct segment *at_cost = ARENA_ARRAY(arena, struct segment, costs);
    int *cost_of = ARENA_ARRAY(arena, int, sensors), *sensor_of = ARENA_ARRAY(arena, int, costs);
    const bool graph = drawing->kind == DRAWING_GRAPH;
    if (arena->failed || (graph && !place_arcs(&placed->costs, drawing, at_cost, arena)))
        return FAIL_MEMORY(err);
    for (int s = 0; s < sensors; s++) {
        at_sensor[s] = point_of(&table->sensors, s);
        cost_of[s] = -1;
    }
    for (int c = 0; c < costs; c++) {
        const int s =
            table->cost_reading[c] < 0 ? -1 : table->cost_reading[c] / table->counts.readings;
        sensor_of[c] = s;
        if (!graph)
            at_cost[c] =
                s >= 0 && drawing->kind != DRAWING_POINTS ? at_sensor[s] : point_of(drawing, c);
        if (s >= 0 && cost_of[s] < 0)
            cost_of[s] = c;
    }
    /* The sensors' own coordinates say nothing of where an invented graph lies. */
    const bool apart = placed->costs.invented && table->sensors.kind == DRAWING_POINTS;
    for (int s = 0; s < sensors && !apart; s++)
        if (cost_of[s] >= 0 && (graph || isnan(at_sensor[s].from.x)))
            at_sensor[s] = at_cost[cost_of[s]];
    placed->sensors = apart ? (struct placement){0} : placed->costs;
    finish(&placed->sensors, at_sensor, sensors, table->prices, cost_of);
    finish(&placed->costs, at_cost, costs, NULL, sensor_of);
    return true;
}
