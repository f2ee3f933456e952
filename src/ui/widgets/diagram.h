/* Numbers and marks on sensors or costs. This is the one place that knows how each kind of
 * struct drawing looks. Arrays have a number for each item. */
#pragma once

#include "opo/base/drawing.h"
#include "panel.h"
#include "widgets.h"

/* The sensors, or the costs. */
struct items {
    struct drawing drawing;
    int cursor;            /* -1 for none */
    bool walked;           /* a decision is a path through them */
    const uint8_t *photos; /* of a map, as dataset_photos() gives them */
    int tile_size;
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

struct label item_label(const struct items *items, int item);
