/* Shortest paths on a directed graph whose nodes and arcs count from 0. */
#pragma once

#include "opo/base/arena.h"

/* Read only, so threads may share it. */
struct network {
    int nodes, arcs;
    const int *from, *to; /* (arcs) */
    int *first;           /* (nodes + 1): where each node's arcs start in `leaving` */
    int *leaving;         /* (arcs) */
    int *topological;     /* (arcs), each after all that can lead to it; NULL if there is a cycle */
};

/* `from` and `to` must outlast it. Test arena->failed. */
void network_init(struct network *network, int nodes, int arcs, const int *from, const int *to,
                  struct arena *arena);

/* For one thread at a time. */
struct network_search {
    const struct network *network;
    double *distance; /* (nodes), from the start */
    int *via;         /* (nodes), the arc by which each was reached */
    struct heap_entry *heap;
};

/* Test arena->failed. */
void network_search_init(struct network_search *search, const struct network *network,
                         struct arena *arena);

enum { NETWORK_NO_PATH = -1, NETWORK_NEGATIVE_CYCLE = -2 };

/* Both write the arcs from start to goal into `path` (nodes), and give their count or one of the
 * above. An arc of infinite cost is closed. The first takes costs of either sign; the second
 * trusts that none is negative, and stops at the goal. */
int network_path(struct network_search *search, int start, int goal, const double *costs,
                 int *path);
int network_dijkstra(struct network_search *search, int start, int goal, const double *costs,
                     int *path);
