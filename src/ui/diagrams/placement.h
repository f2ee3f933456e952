/* Where a table's sensors and costs lie in the plane, and which sensor reads which cost. */
#pragma once

#include "../terminal/strokes.h"
#include "opo/data/table.h"

/* An arc, or with equal ends a point; y is upwards. NaN for an item that has no place. */
struct segment {
    struct place from, to;
    bool two_way; /* another arc runs back along it */
};

struct placement {
    const struct segment *segments; /* (items); NULL if there are no coordinates */
    bool graph;                     /* they lie over the decision's graph */
    bool invented;                  /* its nodes were placed by graph_layout() */
    struct place low, high;
    const int
        *counterparts; /* (items): the cost that a sensor reads, or the reverse; -1 for none */

    /* Of the graph. */
    int arc_count;
    const struct segment *arcs;
    struct place start, goal;
};

/* A graph alone. Without coordinates, its arcs have no places. */
struct placement graph_place(const struct drawing *graph, struct arena *arena);

/* Starts as {0}. */
struct table_placement {
    struct placement sensors, costs;
    struct arena arena;
};

/* A sensor with no coordinates lies on the cost that it reads, and a cost on its sensor. */
bool table_place(struct table_placement *placed, const struct table_schema *table,
                 struct error *err);

static inline void table_placement_done(struct table_placement *placed)
{
    arena_done(&placed->arena);
}
