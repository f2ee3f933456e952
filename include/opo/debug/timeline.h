/* Training that can go backwards and sideways.
 *
 * A branch is a recipe and a list of edits. Any position on it is reached by restoring an earlier
 * keyframe and replaying stages and edits, which gives the same bits every time. */
#pragma once

#include <jansson.h>

#include "opo/debug/curves.h"
#include "opo/debug/progress.h"
#include "opo/io/file.h"
#include "opo/train/batch_report.h"
#include "opo/train/run.h"

/* Between two stages or edits. */
struct position {
    int64_t key; /* step * STAGE_COUNT + the stage that runs next */
    int edits;   /* how many of the branch's have been made */
};

static inline bool position_before(struct position a, struct position b)
{
    return a.key < b.key || (a.key == b.key && a.edits < b.edits);
}

static inline int64_t position_step(struct position position)
{
    return position.key / STAGE_COUNT;
}

/* A branch's first edit is its recipe. Branches share the edits of their common past. */
struct edit {
    int64_t key, key_after;
    const struct settings *settings; /* in force afterwards */
    const double *pi;                /* the new π, or NULL if the settings changed */
};

/* The last measurements, which the trainer's state does not keep. */
struct recent {
    double regret, previous_regret, loss;
};

/* A policy in memory of its own. */
struct kept_policy {
    float *weights;
    double *pi;
    struct route *route;
};

struct branch {
    int number;
    char label[LABEL_SIZE];
    struct branch *parent; /* NULL if it starts from step 0, and then it owns the trainer */
    struct trainer *trainer;
    const struct edit **edits;
    int edit_count;
    struct position fork, tip;
    int64_t phase_starts[PHASE_DONE + 1]; /* -1 for a phase that it has not entered */
    struct curve curves[SERIES_KINDS];

    /* As it stood when it was last left, or before a seek. */
    struct position parked;
    struct kept_policy policy;
    double regret, best_regret;
    int64_t visit; /* greater for a later one */

    struct run *run;          /* follows the tip; NULL if nothing is saved */
    bool unsaved, unfinished; /* run_save() and run_finish() are owed */
    struct arena arena;
};

/* A copy of the whole state. */
struct keyframe {
    const struct edit *edit; /* the last one made */
    struct position position;
    struct recent recent;
    size_t size;
    void *state;
};

enum { MAX_KEYFRAMES = 160 };

/* The manual promises 256 MB; the rest is for curves and edits. */
#define HISTORY_BYTES ((size_t)232 * 1000 * 1000)

/* Keyframes of all branches, in order of position: dense near the present, sparse far from it. */
struct history {
    struct keyframe keyframes[MAX_KEYFRAMES];
    int count;
    size_t bytes;
};

struct timeline {
    const struct dataset *data;
    struct pool *pool;
    struct branch *branches[MAX_BRANCHES], *branch;
    int branch_count;
    int64_t visits;
    struct position position;
    struct recent recent;
    struct history history;
    const struct batch_report *batch; /* NULL, or a shared block: the last that was made */
    const struct edit *batch_edit;    /* the last one made then */
    double unkept_seconds;            /* of work since the last keyframe */
    double step_seconds;              /* a running mean */
    char folder[PATH_SIZE];           /* of the first branch's run; empty if nothing is saved */
    bool no_milestones;               /* in the runs that are made */
    bool read_only;                   /* a run is reopened without its lock or its milestones */
    struct error notice;              /* an empty message, or what reopening left out */
    json_t *left_out;   /* NULL, or those branches as the index lists them, to stay in it */
    struct arena arena; /* edits */
};

static inline int timeline_sensors(const struct timeline *timeline)
{
    return dataset_counts(timeline->data)->sensors;
}

/* history.c */
bool history_keep(struct timeline *timeline, struct error *err);

/* The last keyframe of a branch that is not after `position`; failing that, its first. */
const struct keyframe *history_find(const struct history *history, const struct branch *branch,
                                    struct position position);

/* The start of the nearest stretch behind the present that would be slow to step back through, and
 * its end; or NULL. */
const struct keyframe *history_gap(const struct timeline *timeline, struct position *end);

/* Drops the keyframes that are on no branch. */
void history_prune(struct timeline *timeline);
void history_drop(struct history *history, int index);

/* timeline.c */
struct position timeline_locate(const struct timeline *timeline, int edits);
bool timeline_at_tip(const struct timeline *timeline);
bool timeline_ended(const struct timeline *timeline);

/* Whether the last thing that happened here was an edit. */
bool timeline_just_edited(const struct timeline *timeline);

/* The stage that led here, or -1. */
int timeline_last_stage(const struct timeline *timeline);

/* Changes the trainer as an edit says, and records nothing. */
bool timeline_apply(struct timeline *timeline, const struct edit *edit, struct error *err);

/* One stage, or one edit that the history holds. */
enum advance timeline_tick(struct timeline *timeline, const atomic_bool *cancel, struct error *err);

void recent_add(struct recent *recent, const struct step_record *record);

/* Remembers the present, as the branch's `parked`. Call it before any restoring. */
bool timeline_park(struct timeline *timeline, struct error *err);

/* Goes to a branch's last keyframe that is not after `position`. */
bool timeline_restore(struct timeline *timeline, struct branch *branch, struct position position,
                      struct error *err);

/* Gets as near to a target as keyframes allow. Then tick until it is reached. */
bool timeline_approach(struct timeline *timeline, struct position target, struct error *err);
bool timeline_reached(const struct timeline *timeline, struct position target);

/* Targets. */
struct position timeline_one_back(const struct timeline *timeline);
struct position position_of_step(int64_t step);

/* batch.c: sets `batch` to that of the step under way. Between steps it is the one that has just
 * trained, if that is quick to replay, and else the next. It is NULL where no batch trains. */
bool timeline_report_batch(struct timeline *timeline, const atomic_bool *cancel, struct error *err);

/* branches.c */
struct branch *timeline_find(const struct timeline *timeline, int number);

/* A branch with no run and no keyframe. A NULL parent takes over `trainer`. */
struct branch *branch_add(struct timeline *timeline, int number, struct branch *parent,
                          struct trainer *trainer, struct error *err);
bool branch_inherit(struct branch *branch, struct position fork, struct error *err);
bool branch_append(struct timeline *timeline, struct branch *branch, struct edit edit,
                   struct error *err);

/* Makes a branch that starts from step 0, with no run, and goes to it. */
bool timeline_plant(struct timeline *timeline, int number, const struct settings *settings,
                    struct error *err);
bool timeline_switch(struct timeline *timeline, struct branch *branch, struct error *err);
bool timeline_remove(struct timeline *timeline, struct branch *branch, struct error *err);

/* Changes the live settings, or else π, at the present; on a new branch unless that would only
 * prolong the last edit. */
bool timeline_edit(struct timeline *timeline, const struct settings *settings, const double *pi,
                   const char *label, struct error *err);
void timeline_done(struct timeline *timeline);

/* archive.c and archive_read.c: each branch is a run folder of its own, and BRANCHES_FILE ties them
 * together. */
#define BRANCHES_FORMAT "opo-branches"
enum { BRANCHES_VERSION = 1 };

char *archive_branch_folder(const struct timeline *timeline, int number, char *path);
int archive_free_number(const struct timeline *timeline);
bool archive_create(struct timeline *timeline, const char *folder, struct error *err);
bool archive_reopen(struct timeline *timeline, const char *folder, struct error *err);

/* After the branches, their edits or the present one have changed. */
bool archive_update(struct timeline *timeline, struct error *err);

/* Saves the present branch if it stands at its tip. */
bool archive_save(struct timeline *timeline, struct error *err);
bool archive_finish(struct timeline *timeline, struct error *err);
