/* Shortest paths by relaxing arcs, d(to) = min(d(to), d(from) + cost): once in topological order
 * if there is no cycle, nearest first (Dijkstra 1959) if no cost is negative, and otherwise in
 * passes until nothing changes (Bellman 1958, Ford 1956). */
#include "opo/solve/network.h"

#include <math.h>

#include "opo/solve/heap.h"

/* Kahn's method. `waiting` (nodes) is zero at first, and `ready` is (nodes). */
static bool sort_topologically(const struct network *network, int *waiting, int *ready)
{
    int ready_count = 0, sorted = 0;
    for (int arc = 0; arc < network->arcs; arc++)
        waiting[network->to[arc]]++;
    for (int node = 0; node < network->nodes; node++)
        if (waiting[node] == 0)
            ready[ready_count++] = node;
    for (int i = 0; i < ready_count; i++) {
        for (int k = network->first[ready[i]]; k < network->first[ready[i] + 1]; k++) {
            const int arc = network->topological[sorted++] = network->leaving[k];
            if (--waiting[network->to[arc]] == 0)
                ready[ready_count++] = network->to[arc];
        }
    }
    return sorted == network->arcs;
}

void network_init(struct network *network, int nodes, int arcs, const int *from, const int *to,
                  struct arena *arena)
{
    *network = (struct network){nodes, arcs, from, to};
    network->first = ARENA_ARRAY(arena, int, nodes + 1);
    network->leaving = ARENA_ARRAY(arena, int, arcs);
    network->topological = ARENA_ARRAY(arena, int, arcs);
    int *scratch = arena_take(arena, nodes, 2 * sizeof(int));
    if (arena->failed)
        return;
    for (int arc = 0; arc < arcs; arc++)
        network->first[from[arc]]++;
    for (int node = 0; node < nodes; node++)
        network->first[node + 1] += network->first[node];
    for (int arc = arcs - 1; arc >= 0; arc--)
        network->leaving[--network->first[from[arc]]] = arc;
    if (!sort_topologically(network, scratch, scratch + nodes))
        network->topological = NULL;
}

void network_search_init(struct network_search *search, const struct network *network,
                         struct arena *arena)
{
    search->network = network;
    search->distance = ARENA_ARRAY(arena, double, network->nodes);
    search->via = ARENA_ARRAY(arena, int, network->nodes);
    search->heap = ARENA_ARRAY(arena, struct heap_entry, network->arcs + 1);
}

static void begin(struct network_search *search, int start)
{
    for (int node = 0; node < search->network->nodes; node++)
        search->distance[node] = INFINITY;
    search->distance[start] = 0;
}

/* Without a branch, which would be mispredicted half the time. */
static inline bool relax(struct network_search *search, int arc, const double *costs)
{
    const int to = search->network->to[arc];
    const double offer = search->distance[search->network->from[arc]] + costs[arc];
    const bool better = offer < search->distance[to];
    search->distance[to] = offer < search->distance[to] ? offer : search->distance[to];
    search->via[to] += (arc - search->via[to]) & -(int)better;
    return better;
}

static int trace(const struct network_search *search, int start, int goal, int *path)
{
    const int *from = search->network->from;
    if (isinf(search->distance[goal]))
        return NETWORK_NO_PATH;
    int length = 0;
    for (int node = goal; node != start; node = from[search->via[node]])
        if (++length == search->network->nodes)
            return NETWORK_NEGATIVE_CYCLE;
    for (int node = goal, at = length; node != start; node = from[search->via[node]])
        path[--at] = search->via[node];
    return length;
}

int network_dijkstra(struct network_search *search, int start, int goal, const double *costs,
                     int *path)
{
    const struct network *network = search->network;
    int size = 0, arrivals = 0;
    begin(search, start);
    heap_push(search->heap, &size, (struct heap_entry){0, start});
    while (size > 0) {
        const struct heap_entry nearest = heap_pop(search->heap, &size);
        if (nearest.item == goal)
            break;
        if (nearest.key > search->distance[nearest.item])
            continue;
        for (int k = network->first[nearest.item]; k < network->first[nearest.item + 1]; k++) {
            const int arc = network->leaving[k], to = network->to[arc];
            if (relax(search, arc, costs))
                heap_push(search->heap, &size,
                          (struct heap_entry){search->distance[to], to, ++arrivals});
        }
    }
    return trace(search, start, goal, path);
}

int network_path(struct network_search *search, int start, int goal, const double *costs, int *path)
{
    const struct network *network = search->network;
    bool negative = false;
    for (int arc = 0; !network->topological && arc < network->arcs; arc++)
        negative |= costs[arc] < 0;
    if (!network->topological && !negative)
        return network_dijkstra(search, start, goal, costs, path);
    const int *order = network->topological ? network->topological : network->leaving;
    begin(search, start);
    for (int pass = 0; pass < network->nodes; pass++) {
        bool changed = false;
        for (int k = 0; k < network->arcs; k++)
            changed |= relax(search, order[k], costs);
        if (!changed || network->topological)
            return trace(search, start, goal, path);
    }
    return NETWORK_NEGATIVE_CYCLE;
}
