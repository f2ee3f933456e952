/* Travellers' trips together with the arcs that they could take. It is immutable once gathered.
 *
 * With a cost for each class of arc and for each further attribute, an arc costs
 *
 *     length × its class's cost + Σ attribute × that attribute's cost.
 *
 * A grid is a graph with many maps, whose tiles stand for the arcs that enter them: each has length
 * 1, and its terrain as its class. */
#pragma once

#include "opo/data/trips.h"

enum { TRIP_MAX_CLASSES = 64 };

/* A class, or a further attribute. */
struct trip_class {
    int number; /* the classifier's */
    const char *name;
    uint32_t colour; /* the mean of some of its photos, as 0xRRGGBB */
    double share;    /* how much of it was walked, over the whole length walked */
    double unit;     /* times this, its cost is in lengths for one of the file's own unit */
};

struct trip_evidence {
    struct drawing drawing;
    struct network network; /* of a graph */
    struct map_shape shape; /* of a grid, as is the next */
    struct classifier classifier;

    int classes; /* costs to find: those of the classes that occur, and then of the attributes */
    int attributes;
    struct trip_class legend[TRIP_MAX_CLASSES];
    const char *length_name, *left_out, *filled, *collinear; /* a graph's columns */
    double length_unit;
    const float *lengths; /* (arcs), in that unit, with a mean of 1 */
    const float *values;  /* (arcs, attributes), scaled likewise */

    int maps;
    const uint8_t *const *terrain; /* per map: (arcs) classes, or NULL if no trip crosses it */

    int travellers, count;
    bool anonymous; /* a graph's trips, of which each is a traveller's only one */
    const char **ids;
    int *first_trip;   /* (travellers + 1) */
    struct trip *list; /* by traveller, and then in the order given */
    const int *steps;
    int straightened; /* trips that lost a loop or a corner, which no costs could explain */
};

static inline bool trips_on_graph(const struct trip_evidence *evidence)
{
    return evidence->drawing.kind == DRAWING_GRAPH;
}

/* The result lies in `arena`, and needs none of the other arguments afterwards. `clusters` is as
 * for classifier_init(). */
const struct trip_evidence *trip_evidence_gather(const struct trips *trips,
                                                 const struct dataset *data, int clusters,
                                                 struct arena *arena, struct error *err);

/* The same from files: the data set, the arcs or TOWN_EXAMPLE that `settings` names, and the trips.
 */
const struct trip_evidence *trip_evidence_load(const struct data_settings *settings,
                                               const char *path, int clusters, struct arena *arena,
                                               struct error *err);

/* Adds `factor` times the arc's length and attributes to sums (classes). */
static inline void trip_add_arc(const struct trip_evidence *evidence, int map, int arc,
                                double factor, double *sums)
{
    const int count = evidence->attributes;
    sums[evidence->terrain[map][arc]] += factor * evidence->lengths[arc];
    for (int k = 0; k < count; k++)
        sums[evidence->classes - count + k] += factor * evidence->values[(size_t)arc * count + k];
}
