/* Landmark Isomap (de Silva and Tenenbaum, 2003): classical scaling of the geodesic distances D in
 * a graph of nearest neighbours. The coordinates are the leading eigenvectors of −H D² H / 2. */
#include "opo/inverse/manifold.h"

#include <lapacke.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

enum { MAX_NODES = 1024, LANDMARKS = 64, NEIGHBOURS = 10 };

struct neighbour_edge {
    int from, to;
    double length;
};

struct neighbour_graph {
    struct point_set nodes;
    struct neighbour_edge *edges;
    int edge_count;
};

/* Replaces the symmetric matrix by its eigenvectors, one in each row, by rising value. Each
 * vector's largest entry is made positive. */
static bool eigenvectors(double *matrix, int size, double *values, struct error *err)
{
    if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', size, matrix, size, values) != 0)
        return FAIL(err, "the observations are too large or too small to embed");
    for (double *vector = matrix; vector < matrix + (size_t)size * size; vector += size) {
        double largest = 0;
        for (int j = 0; j < size; j++)
            largest = fabs(vector[j]) > fabs(largest) ? vector[j] : largest;
        for (int j = 0; j < size; j++)
            vector[j] *= copysign(1, largest);
    }
    return true;
}

bool principal_directions(struct point_set points, int count, double *directions, struct error *err)
{
    const int dims = points.dims;
    SCOPED(arena_done) struct arena arena = {0};
    double *mean = ARENA_ARRAY(&arena, double, dims), *values = ARENA_ARRAY(&arena, double, dims);
    double *scatter = ARENA_ARRAY(&arena, double, (size_t)dims *dims);
    if (arena.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < points.count; i++)
        for (int a = 0; a < dims; a++)
            mean[a] += point_at(points, i)[a] / points.count;
    for (int i = 0; i < points.count; i++) {
        const double *point = point_at(points, i);
        for (int a = 0; a < dims; a++)
            for (int b = 0; b <= a; b++)
                scatter[a * dims + b] += (point[a] - mean[a]) * (point[b] - mean[b]);
    }
    if (!eigenvectors(scatter, dims, values, err))
        return false;
    for (int c = 0; c < count; c++)
        for (int a = 0; a < dims; a++)
            directions[c * dims + a] = c < dims ? scatter[(dims - 1 - c) * dims + a] : 0;
    return true;
}

static double node_distance(const struct neighbour_graph *graph, int from, int to)
{
    return squared_distance(point_at(graph->nodes, from), point_at(graph->nodes, to),
                            graph->nodes.dims);
}

static void add_edge(struct neighbour_graph *graph, struct neighbour_edge squared)
{
    graph->edges[graph->edge_count++] =
        (struct neighbour_edge){squared.from, squared.to, sqrt(squared.length)};
}

static void link_neighbours(struct neighbour_graph *graph, int from)
{
    struct neighbour_edge nearest[NEIGHBOURS + 1];
    int found = 0;
    for (int to = 0; to < graph->nodes.count; to++) {
        if (to == from)
            continue;
        const double distance = node_distance(graph, from, to);
        int place = found;
        for (; place > 0 && nearest[place - 1].length > distance; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = (struct neighbour_edge){from, to, distance};
        found = MIN(found + 1, NEIGHBOURS);
    }
    for (int i = 0; i < found; i++)
        add_edge(graph, nearest[i]);
}

/* Prim's spanning tree bridges the gaps between clumps, so that every distance is finite. */
static void link_spanning_tree(struct neighbour_graph *graph)
{
    struct neighbour_edge waiting[MAX_NODES];
    int count = graph->nodes.count - 1, joined = 0;
    for (int i = 0; i < count; i++)
        waiting[i] = (struct neighbour_edge){0, i + 1, INFINITY};
    while (count > 0) {
        int shortest = 0;
        for (int i = 0; i < count; i++) {
            const double distance = node_distance(graph, joined, waiting[i].to);
            if (distance < waiting[i].length)
                waiting[i] = (struct neighbour_edge){joined, waiting[i].to, distance};
            if (waiting[i].length < waiting[shortest].length)
                shortest = i;
        }
        add_edge(graph, waiting[shortest]);
        joined = waiting[shortest].to;
        waiting[shortest] = waiting[--count];
    }
}

static int landmark_node(const struct neighbour_graph *graph, int landmark)
{
    return landmark * graph->nodes.count / MIN(graph->nodes.count, LANDMARKS);
}

/* Returns how much the distances fell in all. */
static double relax(double *restrict a, double *restrict b, double length)
{
    double gain = 0;
#pragma omp simd reduction(+ : gain)
    for (int l = 0; l < LANDMARKS; l++) {
        const double new_a = MIN(a[l], b[l] + length), new_b = MIN(b[l], a[l] + length);
        gain += (a[l] - new_a) + (b[l] - new_b);
        a[l] = new_a;
        b[l] = new_b;
    }
    return gain;
}

/* Squared lengths of shortest paths, nodes × LANDMARKS: Bellman-Ford from all landmarks at once. */
static void find_geodesics(const struct neighbour_graph *graph, int landmarks, double *distances)
{
    const int size = graph->nodes.count * LANDMARKS;
    double longest = 0, gain = 1;
    for (int e = 0; e < graph->edge_count; e++)
        longest += graph->edges[e].length;
    for (int i = 0; i < size; i++)
        distances[i] = longest;
    for (int l = 0; l < landmarks; l++)
        distances[landmark_node(graph, l) * LANDMARKS + l] = 0;
    for (int sweep = 0; gain > 0; sweep++) {
        gain = 0;
        for (int e = 0; e < graph->edge_count; e++) {
            const struct neighbour_edge edge =
                graph->edges[sweep % 2 ? graph->edge_count - 1 - e : e];
            gain += relax(distances + edge.from * LANDMARKS, distances + edge.to * LANDMARKS,
                          edge.length);
        }
    }
    for (int i = 0; i < size; i++)
        distances[i] *= distances[i];
}

/* Classical scaling places the landmarks, and each node's distances to them then place it. */
static bool scale_landmarks(const struct neighbour_graph *graph, int landmarks,
                            const double *distances, int dims, double *places, struct error *err)
{
    double gram[LANDMARKS * LANDMARKS], values[LANDMARKS], means[LANDMARKS] = {0}, overall = 0;
    for (int a = 0; a < landmarks; a++) {
        for (int b = 0; b < landmarks; b++)
            means[a] += distances[landmark_node(graph, a) * LANDMARKS + b] / landmarks;
        overall += means[a] / landmarks;
    }
    for (int a = 0; a < landmarks; a++)
        for (int b = 0; b < landmarks; b++)
            gram[a * landmarks + b] = (means[a] + means[b] - overall -
                                       distances[landmark_node(graph, a) * LANDMARKS + b]) /
                                      2;
    if (!eigenvectors(gram, landmarks, values, err))
        return false;
    for (int d = 0; d < MIN(dims, landmarks); d++) {
        const int rank = landmarks - 1 - d;
        if (values[rank] <= 1e-12 * values[landmarks - 1])
            break;
        for (int node = 0; node < graph->nodes.count; node++) {
            double sum = 0;
            for (int l = 0; l < landmarks; l++)
                sum += gram[rank * landmarks + l] * (means[l] - distances[node * LANDMARKS + l]);
            places[node * dims + d] = sum / (2 * sqrt(values[rank]));
        }
    }
    return true;
}

bool isomap(struct point_set points, int dims, struct rng rng, struct pool *pool,
            double *coordinates, struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    struct neighbour_graph graph = {.nodes = point_set_sample(points, MAX_NODES, rng, &arena)};
    const int nodes = graph.nodes.count, landmarks = MIN(nodes, LANDMARKS);
    graph.edges = ARENA_ARRAY(&arena, struct neighbour_edge, nodes * (NEIGHBOURS + 1));
    double *distances = ARENA_ARRAY(&arena, double, nodes *LANDMARKS);
    double *places = ARENA_ARRAY(&arena, double, nodes *dims);
    struct partition nearest;
    partition_init(&nearest, points, nodes, &arena);
    if (arena.failed)
        return FAIL_MEMORY(err);
    link_spanning_tree(&graph);
    for (int node = 0; node < nodes; node++)
        link_neighbours(&graph, node);
    find_geodesics(&graph, landmarks, distances);
    if (!scale_landmarks(&graph, landmarks, distances, dims, places, err))
        return false;
    partition_assign(&nearest, points, graph.nodes.values, pool);
    for (int i = 0; i < points.count; i++)
        dense_copy(coordinates + (size_t)i * dims, places + nearest.labels[i] * dims, dims);
    return true;
}
