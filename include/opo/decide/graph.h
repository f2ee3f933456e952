/* A directed graph from a CSV file with the columns name, from and to. Any other column is an
 * attribute of the arcs. A second file, with the columns node, x and y, may place the nodes. */
#pragma once

#include <jansson.h>

#include "opo/base/drawing.h"
#include "opo/base/error.h"
#include "opo/solve/network.h"

struct arc_attribute {
    const char *name;
    bool numeric;          /* every cell is a number or missing, and some cell is a number */
    struct error why;      /* about the first cell that is neither; empty if there is none */
    double *numbers;       /* (arcs) if numeric; NaN where missing */
    int *labels;           /* (arcs): which of the distinct texts, counted in the file's order */
    json_t *label_numbers; /* those texts, each with its number */
};

/* Read only, so threads may share it. Starts as {0}. */
struct graph {
    struct network network;
    struct drawing drawing; /* has the names, and coordinates if every node has some */
    int attribute_count;
    struct arc_attribute *attributes;
    json_t *arc_numbers, *node_numbers;
    struct arena arena;
};

/* With `nodes` NULL or "", the default file places the nodes, if there is one. */
bool graph_read(struct graph *graph, const char *arcs, const char *nodes, struct error *err);
void graph_done(struct graph *graph);

/* path (PATH_SIZE) = nodes.csv beside the arcs. False unless that file places all their nodes. */
bool graph_default_nodes(const char *arcs, char *path);

/* A number, or -1. */
int graph_find_arc(const struct graph *graph, const char *name);
int graph_find_node(const struct graph *graph, const char *name);
