/* What the inspector needs of a stepper. A new kind is one file, and one row in inspector.c. */
#pragma once

#include "opo/base/option.h"
#include "opo/session/snapshot.h"

enum subject_method { METHOD_BATCH, METHOD_ONLINE };

/* What to step through. `open` replaces each OPTION_AUTO that it has a use for. */
struct subject {
    char example[64];                /* "" for files */
    char files[2][OPTION_TEXT_SIZE]; /* the model and the observations */
    int clusters, observations, seed;
    int method; /* enum subject_method */
    int start;  /* enum imop_start */
    int loss;   /* 0 for the forecast, 1 for the nearest optimum */
    int refine; /* 0 or 1 */
    double noise, outliers, rate;
    bool robust;
};

/* The rows of `inspector set`. */
extern const struct option_row subject_options[];

/* All but the examples run on the inspector's thread. What a snapshot points to lies in `arena`,
 * which outlives the stepper, and never changes; an array may grow beyond the part in use. */
struct inspected_kind {
    /* The names of its built-in subjects, by number; NULL past the last. */
    const char *(*example)(int index);
    /* Whether the user's files are of this kind. */
    bool (*takes)(const struct subject *subject);

    void *(*open)(struct subject *subject, struct arena *arena, const atomic_bool *cancel,
                  struct error *err);
    void (*close)(void *stepper);

    /* Runs one stage. If it heeds `cancel` it fails, and can be run again. */
    bool (*advance)(void *stepper, struct error *err);

    /* Fills in a zeroed snapshot. Lack of memory shows in the arena's `failed`. */
    void (*describe)(void *stepper, struct snapshot *snapshot);

    /* Writes a snapshot's estimate; may be NULL. */
    bool (*save)(void *stepper, const struct snapshot *snapshot, const char *path,
                 struct error *err);
};

extern const struct inspected_kind inspected_inverse, inspected_trips;

void snapshot_add_fact(struct snapshot *snapshot, const char *name, const char *text);
struct chart *snapshot_add_chart(struct snapshot *snapshot, struct chart chart);

/* Leaves out a layer without points. */
void chart_add_layer(struct chart *chart, struct layer layer);
