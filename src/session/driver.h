/* The training worker: it moves a timeline as requests say, and publishes snapshots. */
#pragma once

#include "opo/debug/breakpoint.h"
#include "opo/debug/timeline.h"
#include "trainer_snapshot.h"

enum unit { UNIT_STAGE, UNIT_BATCH, UNIT_EPOCH, UNIT_PHASE };

enum { GOTO_LAST = -1, GOTO_BEST = -2, PI_GREEDY = -1 };

enum request_kind {
    REQUEST_PAUSE,
    REQUEST_RESUME,   /* with `number` seconds between stages */
    REQUEST_CONTINUE, /* until `until`, if its number is not 0 */
    REQUEST_STEP,     /* `count` of `unit` */
    REQUEST_BACK,     /* the same */
    REQUEST_GOTO,     /* step `count`, GOTO_LAST or GOTO_BEST */
    REQUEST_BREAKPOINTS,
    REQUEST_SNAPSHOT, /* nothing more */
    REQUEST_SET,      /* `count` of struct assignment */
    REQUEST_PI, /* all of it, PI_GREEDY, or at sensor `count` as `number` and `relative` say */
    REQUEST_RECIPE,
    REQUEST_BRANCH, /* this and the next two: number `count` */
    REQUEST_COMPARE,
    REQUEST_REMOVE,
};

struct assignment {
    struct option_row row;
    char value[OPTION_TEXT_SIZE];
};

struct request {
    enum request_kind kind;
    int64_t count;
    enum unit unit;
    double number;
    bool relative;
    struct breakpoint until;
    const void *block; /* NULL, or one that the driver releases */
};

struct driver {
    struct timeline timeline;
    atomic_bool tensors_watched, batch_watched; /* another thread may write these alone */

    struct worker *worker;
    void (*before_setup)(struct driver *driver); /* of a new trainer, which takes a while */
    enum activity activity;
    bool awaited;
    double slow_seconds, next_stage_at;
    struct breakpoints breakpoints;
    struct breakpoint until;
    enum culprit culprit_wanted; /* for the stop that is about to be published */
    int64_t culprits;
    int culprit;
    int compared;     /* the chosen branch's number, or 0 */
    int gaps_to_fill; /* a bound on the work of preparing to go back */
    int64_t requests_done;

    struct {
        double at, maps_per_second;
        int64_t maps_done;
    } pace;
};

/* Makes or reopens the run, before there is a worker. */
bool driver_open(struct driver *driver, const struct session_options *options,
                 const struct settings *settings, struct error *err);

/* Starts the worker, with a first snapshot. */
bool driver_start(struct driver *driver, int wakeup, struct error *err);

/* driver_edit.c: the requests from REQUEST_SET on. The caller then owes archive_update(). */
bool driver_edit(struct driver *driver, const struct request *request, struct error *err);

/* The branch to compare with, or NULL. */
struct branch *driver_compared(const struct driver *driver);
