/* Numbers and marks on sensors or costs. This folder alone knows how each kind of
 * struct drawing looks: tiles, points and arcs in the plane, or ranked bars. Arrays have a number
 * for each item. */
#pragma once

#include "../widgets/panel.h"
#include "../widgets/widgets.h"
#include "placement.h"

/* The sensors, or the costs. */
struct items {
    struct drawing drawing;
    int cursor;        /* -1 for none */
    enum hit_kind hit; /* HIT_SENSOR or HIT_COST */

    /* Of a map. */
    bool walked;           /* a decision is a path through the tiles */
    const uint8_t *photos; /* as dataset_photos() gives them */
    int tile_size;

    /* Of a table. */
    const struct table_schema *table;
    const struct placement *placement;
    bool bars;             /* even where there are coordinates */
    const float *readings; /* the row's readings, or its true costs */
};

/* All is optional. Without values, the picture shows which items are `seen`. */
struct diagram {
    const double *values;
    const float *floats; /* in place of `values` */
    struct scale scale;  /* it is fitted to the values if it has no range */

    bool readings; /* shows what the sensors read; then a NULL `seen` sees all */
    const uint8_t *seen;

    const struct route *route; /* values are darker under it */
    const uint8_t *closed;
    const float *chosen, *best; /* decisions */
    bool signs;          /* marks values below, at and above 0 with + · −, without a scale */
    const int *numbered; /* items to mark 1, 2, … */
    int numbered_count;
};

/* NaN if the diagram has no values. */
double diagram_value(const struct diagram *diagram, int item);

/* With its scale on the panel's foot, and the cursor. */
void diagram_draw(const struct panel *panel, const struct items *items, struct diagram diagram);

/* A small one without frame or cursor, under a label. */
void diagram_thumbnail(struct area area, const struct items *items, struct diagram diagram,
                       uint32_t style, const char *label);

/* The least room in which a thumbnail is whole. */
struct grid thumbnail_size(const struct items *items);

/* The height of a panel of this width that a diagram fills, at most `limit`. */
int diagram_height(const struct items *items, int width, int limit);

/* A tile's row and column, or a name that is safe in titles, of which one wider than `width`
 * keeps its start and what tells it from its neighbours. */
struct item_name {
    char text[256];
};

struct item_name item_name(const struct items *items, int item, int width);

#define ITEM_NAME(items, item) (item_name(items, item, 24).text)

/* What a table's sensor read, as the file has it. */
struct item_name sensor_reading(const struct items *sensors, int sensor);
