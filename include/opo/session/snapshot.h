/* What the inspector shows of an inverse method after one stage. It is immutable. */
#pragma once

#include "opo/solve/kmeans.h"

enum { SNAPSHOT_MAX_CHARTS = 6, CHART_MAX_LAYERS = 8, SNAPSHOT_MAX_FACTS = 7 };

enum layer_role {
    LAYER_OBSERVED, /* a cloud of dots */
    LAYER_FITTED,   /* another */
    LAYER_TRUTH,    /* a line through the points; a row of NaN breaks it */
    LAYER_ESTIMATE, /* likewise */
    LAYER_SERIES,   /* likewise, in the colour of `series` */
    LAYER_LEVEL,    /* a dashed line at the height of its one point */
    LAYER_CENTROID, /* marks */
    LAYER_OPTIMUM,
    LAYER_EXTENT, /* not drawn: the axes make room for it */
    LAYER_BARS,   /* evenly spaced */
};

/* In `groups`, besides cluster numbers. */
enum { GROUP_NONE = -1, GROUP_OUTLIER = -2 };

struct layer {
    enum layer_role role;
    const char *name; /* for the legend; may be NULL */
    struct point_set points;
    const int16_t *groups;        /* NULL, or each point's cluster */
    const int16_t *former_groups; /* NULL, or those before the last assignment */
    int series;
};

struct chart {
    const char *name;    /* one word, for `inspector chart` */
    const char *title;   /* with shorter forms after '|' */
    const char *caption; /* one sentence on how to read it */
    int dims;
    const char *const *axis_names;
    const double *principal; /* in decision space: the two leading directions, 2 × dims */
    bool counts_steps;       /* the first coordinate is a round or an iteration */
    int last_step;           /* the least that its axis must then reach */
    bool logarithmic;        /* the second suits a logarithmic axis */
    int layer_count;
    struct layer layers[CHART_MAX_LAYERS];
};

struct unknown_row {
    const char *name;
    double low, high;
    double value, truth; /* NaN if the truth is not known */
    bool loose;          /* once finished: the data do not pin it down */
    double from, to;     /* what they allow a loose one, or NaN */
};

struct fact {
    const char *name, *text;
};

struct snapshot {
    const char *subject; /* the example's name, or the file's */
    const char *story;   /* what the subject is about */
    const char *method;
    const char *const *stages; /* the names of the method's stages; ends with NULL */

    int iteration;
    int stage; /* the one that has just run, or -1 */
    const char *explanation, *formula;
    const char *outcome; /* what it changed, with shorter forms after '|'; may be NULL */
    bool ends_iteration, finished;
    double dwell; /* the seconds for which playing shows it */

    double loss, true_loss; /* NaN where unknown */
    double error;           /* the distance to the truth, or NaN */
    int observations;
    int clusters; /* 0 if the method has none */
    int changed;  /* observations that this stage moved to another cluster */

    int unknown_count, loose_count, fact_count, chart_count;
    const struct unknown_row *unknowns;
    struct fact facts[SNAPSHOT_MAX_FACTS]; /* the settings, and other numbers worth a line */
    struct chart charts[SNAPSHOT_MAX_CHARTS];

    const struct inspected_kind *kind;
    const void *detail; /* for a view that knows the kind */
};

/* An index, or -1. */
int snapshot_find_chart(const struct snapshot *snapshot, const char *name);

/* Axes are two coordinates of a chart, or twice one of these. */
enum { AXES_DEFAULT = -1, AXES_PRINCIPAL = -2 };

/* Replaces a wish that the chart cannot meet, or AXES_DEFAULT, by what suits it. */
void chart_resolve_axes(const struct chart *chart, int axes[2]);
