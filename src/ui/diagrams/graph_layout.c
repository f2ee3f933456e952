/* Stress minimisation by stochastic gradient descent (Zheng, Pawley and Goodman, "Graph Drawing by
 * Stochastic Gradient Descent", 2018): minimise Σ (‖pᵢ − pⱼ‖ − dᵢⱼ)² / dᵢⱼ², where dᵢⱼ counts the
 * arcs between two nodes. The sum is over the arcs, and from each node to a few far-apart pivots.
 */
#include "graph_layout.h"

#include <math.h>

#include "opo/base/arena.h"
#include "opo/base/macros.h"

enum { MOST_PIVOTS = 48, PASSES = 40 };

/* Node n has the neighbours from list[first[n]] to before list[first[n + 1]]. */
struct neighbours {
    int *first, *list;
};

static void link_nodes(const struct drawing *graph, struct neighbours *links)
{
    for (int a = 0; a < graph->count; a++) {
        links->first[graph->from[a]]++;
        links->first[graph->to[a]]++;
    }
    for (int n = 0; n < graph->nodes; n++)
        links->first[n + 1] += links->first[n];
    for (int a = 0; a < graph->count; a++) {
        links->list[--links->first[graph->from[a]]] = graph->to[a];
        links->list[--links->first[graph->to[a]]] = graph->from[a];
    }
}

/* Breadth-first search. What cannot be reached lies a little beyond the farthest. */
static void count_hops(const struct neighbours *links, int nodes, int source, int *queue, int *hops)
{
    for (int n = 0; n < nodes; n++)
        hops[n] = -1;
    int length = 1;
    hops[queue[0] = source] = 0;
    for (int at = 0; at < length; at++)
        for (int k = links->first[queue[at]]; k < links->first[queue[at] + 1]; k++)
            if (hops[links->list[k]] < 0)
                hops[queue[length++] = links->list[k]] = hops[queue[at]] + 1;
    for (int n = 0; n < nodes; n++)
        hops[n] = hops[n] < 0 ? hops[queue[length - 1]] + 2 : hops[n];
}

/* Each pivot is the node farthest from those before it. hops is (count, nodes). */
static void choose_pivots(const struct neighbours *links, int nodes, int count, int *pivots,
                          int *hops, int *queue, int *nearest)
{
    for (int p = 0; p < count; p++) {
        int *row = hops + (size_t)p * nodes, farthest = 0;
        count_hops(links, nodes, pivots[p], queue, row);
        for (int n = 0; n < nodes; n++) {
            nearest[n] = p ? MIN(nearest[n], row[n]) : row[n];
            farthest = nearest[n] > nearest[farthest] ? n : farthest;
        }
        pivots[p + 1] = farthest;
    }
}

/* Moves node i, and half as far node j if `both`, towards their ideal distance. */
static void relax(double *x, double *y, int i, int j, double distance, double share, bool both)
{
    const double dx = x[i] - x[j], dy = y[i] - y[j], length = sqrt(dx * dx + dy * dy) + 1e-9;
    const double pull = fmin(share, 1) * (length - distance) / length / (both ? 2 : 1);
    x[i] -= pull * dx;
    y[i] -= pull * dy;
    x[j] += both ? pull * dx : 0;
    y[j] += both ? pull * dy : 0;
}

/* Turns the first principal axis across. */
static void orient(const struct drawing *graph, double *x, double *y)
{
    double mean_x = 0, mean_y = 0, difference = 0, product = 0;
    for (int n = 0; n < graph->nodes; n++) {
        mean_x += x[n] / graph->nodes;
        mean_y += y[n] / graph->nodes;
    }
    for (int n = 0; n < graph->nodes; n++) {
        const double dx = x[n] - mean_x, dy = y[n] - mean_y;
        difference += dx * dx - dy * dy;
        product += 2 * dx * dy;
    }
    const double angle = atan2(product, difference) / 2, c = cos(angle), s = sin(angle);
    const int from = graph->start, to = graph->goal;
    const double flip = c * (x[to] - x[from]) + s * (y[to] - y[from]) < 0 ? -1 : 1;
    for (int n = 0; n < graph->nodes; n++) {
        const double across = flip * (c * x[n] + s * y[n]);
        y[n] = c * y[n] - s * x[n];
        x[n] = across;
    }
}

bool graph_layout(const struct drawing *graph, double *x, double *y)
{
    const int nodes = graph->nodes, count = MIN(nodes, MOST_PIVOTS);
    SCOPED(arena_done) struct arena arena = {0};
    struct neighbours links = {ARENA_ARRAY(&arena, int, nodes + 1),
                               ARENA_ARRAY(&arena, int, 2 * graph->count)};
    int *hops = ARENA_ARRAY(&arena, int, (size_t)count *nodes),
        *queue = ARENA_ARRAY(&arena, int, 2 * nodes);
    int pivots[MOST_PIVOTS + 1] = {graph->start};
    if (arena.failed)
        return false;
    link_nodes(graph, &links);
    choose_pivots(&links, nodes, count, pivots, hops, queue, queue + nodes);
    /* Differences of distances are nearly coordinates; the rest parts nodes that tie. */
    for (int n = 0; n < nodes; n++) {
        x[n] = hops[n] - hops[1 % count * nodes + n] + 0.1 * sin(n);
        y[n] = hops[2 % count * nodes + n] - hops[3 % count * nodes + n] + 0.1 * cos(n);
    }
    const double diameter = MAX(hops[pivots[1]], 1), stands_for = (double)nodes / count;
    for (int pass = 0; pass < PASSES; pass++) {
        const double first = diameter * diameter / stands_for;
        const double rate = first * pow(0.02 / first, pass / (PASSES - 1.0));
        for (int k = 0; k < count; k++) {
            const int p = (k + 7 * pass) % count;
            for (int n = 0; n < nodes; n++) {
                const double d = hops[(size_t)p * nodes + n];
                if (d > 1)
                    relax(x, y, n, pivots[p], d, rate * fmin(stands_for, d * d / 4 + 1) / (d * d),
                          nodes == count);
            }
        }
        for (int a = 0; a < graph->count; a++)
            relax(x, y, graph->from[a], graph->to[a], 1, rate, true);
    }
    orient(graph, x, y);
    return true;
}
