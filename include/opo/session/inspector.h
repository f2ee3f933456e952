/* The inspector steps an inverse method on a worker of its own, and records a snapshot after every
 * stage, so that going back is a move along the recording. One thread, the screen's, calls all of
 * this.
 */
#pragma once

#include "opo/session/snapshot.h"
#include "opo/session/verb.h"

struct inspector_frame {
    const struct snapshot *snapshot; /* NULL until the first subject is ready */
    bool playing;
    bool working; /* a later stage is being computed */
    int loads;    /* counts the subjects opened and the settings changed */
};

/* What the screen shows of a snapshot. */
struct inspector_display {
    int axes[2];    /* of decision space: see chart_resolve_axes() */
    char chart[32]; /* the name of the large chart; "" for the first */
    bool glyphs;    /* observations wear their cluster's glyph */
};

/* Opens an example (NULL for the first) in the background, and waits at iteration 0. `wakeup` may
 * be -1. */
struct inspector *inspector_new(int wakeup, const char *example, struct error *err);
void inspector_delete(struct inspector *inspector);
OWNABLE(inspector_delete, struct inspector)

/* The examples of all kinds, by number; NULL past the last. `kind` may be NULL. */
const char *inspector_example(int index, const struct inspected_kind **kind);

/* The `inspector` command, and values such as inspector.iteration and inspector.loss. */
struct session_part inspector_part(struct inspector *inspector);

/* To latch, wait for, and take messages from: a breakpoint was hit, or work failed. */
struct worker *inspector_worker(const struct inspector *inspector);

/* As latched; never NULL. One that has a snapshot is a shared block. */
const struct inspector_frame *inspector_frame(const struct inspector *inspector);
struct inspector_display *inspector_display(struct inspector *inspector);

/* Stops playing, or a step of several iterations, when an observation changes cluster. */
void inspector_break_on_change(struct inspector *inspector, bool enabled);

/* Opens an example (with NULL `observations`) or two files, and runs to the end. */
bool inspector_run_subject(struct inspector *inspector, const char *example_or_problem,
                           const char *observations, struct error *err);
