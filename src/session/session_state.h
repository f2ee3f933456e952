/* Inside a session, for its commands. */
#pragma once

#include "driver.h"
#include "opo/session/inspector.h"
#include "selection.h"

enum { MAX_PARTS = 64, MAX_VARIABLES = 64, NAME_SIZE = 48 };

struct variable {
    char name[NAME_SIZE], text[VALUE_SIZE];
};

struct session {
    struct dataset *data;
    struct pool *pool;
    int wakeup;
    struct inspector *inspector;
    struct worker *value_worker;

    struct driver driver;
    const struct trainer_snapshot *snapshot; /* the latched one */
    int64_t requests_posted;
    enum activity intended; /* once the requests are done: paused, running or slow */
    bool pausing;           /* the last request was to pause */
    struct breakpoints breakpoints;
    int breakpoints_made;
    bool batch_pinned; /* a command has needed it */

    struct evaluator evaluator;
    struct analysis_key asked;
    unsigned details, pinned_details; /* for the view, and by `analyse` */

    struct selection selection;
    struct frame *frame;
    unsigned framed_details;
    bool stale; /* the frame is */

    struct session_part parts[MAX_PARTS];
    int part_count;
    struct variable variables[MAX_VARIABLES];
    int variable_count;
    session_listener *listener;
    void *listener_context;
    int64_t failures;
    struct error last_failure;
    bool script_waits; /* and will itself report a failure, with its line */
    bool quitting;
    struct new_files *new_files;
    bool deferring;                /* the command under way */
    char deferred[VERB_LINE_SIZE]; /* lines, each ended by a newline */
};

/* Takes over the request's block. */
bool session_post(struct session *session, struct request request, struct error *err);

/* What training will be doing once the posted requests are done. */
enum activity session_intent(const struct session *session);

/* For a command that reads the batch: it is deferred until training, if stopped, has reported it.
 */
bool session_need_batch(struct session *session, struct error *err);

/* Whether the driver or a part has a request unfinished. */
bool session_workers_busy(const struct session *session);

/* Asks the evaluator for what the frame lacks, unless it has been asked. */
void session_request_analysis(struct session *session);

/* For the tables of verbs. */
extern const struct verb run_verbs[], break_verbs[], edit_verbs[], look_verbs[], what_if_verbs[],
    script_verbs[];

bool session_add_breakpoint(struct session *session, const char *text, struct error *err);

/* verb.c: a tile is ROW,COL. Any other item goes by its name, or its number from 0, which @ marks
 * if it could be a name. A NULL word leaves *item alone. */
bool verb_read_item(const struct drawing *items, const char *what, const char *word, int *item,
                    struct error *err);
void completions_add_items(struct completions *completions, const struct drawing *items);

/* The same for a sensor, by default that under the cursor. */
bool verb_read_sensor(const struct session *session, const char *word, int *sensor,
                      struct error *err);
void complete_sensors(const struct verb_call *call, struct completions *completions);

/* verbs_break.c */
void complete_conditions(const struct verb_call *call, struct completions *completions);

/* verbs_what_if.c: moves the cursor, and the drawn route's end with it. */
bool what_if_move_cursor(struct session *session, int to, struct error *err);

/* values.c */
void complete_values(const struct verb_call *call, struct completions *completions);
const struct listed_tensor *session_tensor(struct session *session, const char *name,
                                           struct error *err);
