/* All that the screen shows of training: a shared block. NaN marks what has not been measured. */
#pragma once

#include "opo/debug/curves.h"
#include "opo/debug/progress.h"
#include "opo/study/prediction.h"
#include "opo/train/batch_report.h"

/* One line of history: a recipe, and the edits made to it. */
struct branch_summary {
    int number;                         /* from 1 */
    int parent;                         /* its number, or 0 */
    char label[LABEL_SIZE];             /* the recipe, or what was changed */
    int64_t fork_step, step, last_step; /* where it began, stands, and has been */
    double regret, best_regret;
    struct series series[SERIES_KINDS]; /* to last_step */
};

/* Changes that are only looked at; training does not see them. */
struct what_if {
    bool active;
    bool drawing; /* moving the cursor extends the drawn route */
    bool drawn;   /* the prediction's route is drawn by hand */
    int moves;    /* drawn so far, without the way home */
    int revealed, hidden, painted;
    double regret, learnt_regret; /* on the validation split, with these sensors and the route's */
};

/* Costly parts of a frame, made only for the view that asks. */
enum detail {
    DETAIL_PROBE = 1 << 0, /* this and the next give the row by predictor_trace() */
    DETAIL_TENSORS = 1 << 1,
    DETAIL_MAPS = 1 << 2,
    DETAIL_AGREEMENT = 1 << 3,
    DETAIL_BRANCHES = 1 << 4,
};

struct frame {
    const struct settings *settings;
    struct train_progress progress;
    struct prediction prediction; /* after what-if */
    int rows;                     /* of its split */
    int selected;                 /* the sensor under the cursor */
    int selected_cost;            /* the variable under it */
    struct what_if what_if;

    /* Only while training is stopped, and only with DETAIL_PROBE, DETAIL_TENSORS or `:map batch`.
     */
    const struct batch_report *batch; /* else NULL */
    int member;                       /* that the prediction shows, or -1 */

    const struct branch_summary *branches, *branch; /* all, and the one being trained */
    int branch_count;
    const struct branch_summary *compared; /* the one it is compared with, or NULL */

    const struct frame_details *details; /* see details.h */
};
