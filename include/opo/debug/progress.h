/* Where training stands, as breakpoints and the screen see it. */
#pragma once

#include "opo/train/trainer.h"

enum { MAX_BRANCHES = 16, MAX_BREAKPOINTS = 16, LABEL_SIZE = 96 };

enum activity {
    ACTIVITY_PREPARING,
    ACTIVITY_PAUSED,
    ACTIVITY_RUNNING,
    ACTIVITY_SLOW,
    ACTIVITY_SEEKING,
    ACTIVITY_DONE,
    ACTIVITY_DIVERGED,
};

extern const char *const activity_names[];

/* Whether a state stays long enough to be looked into. */
static inline bool activity_is_stopped(enum activity activity)
{
    return activity != ACTIVITY_RUNNING && activity != ACTIVITY_SEEKING &&
           activity != ACTIVITY_PREPARING;
}

struct train_progress {
    struct train_status status;
    enum activity activity;
    int last_stage;  /* the one that has just run, or -1 */
    unsigned stages; /* the bit 1 << stage for each stage of that step */
    int64_t planned_steps;
    int steps_per_epoch;
    double maps_per_second;         /* 0 unless running */
    double regret, previous_regret; /* of the last two validations */
    double loss;                    /* of the last batch whose loss is known */
    int range;                      /* -1 if there is no drone */
    size_t history_bytes;
};
