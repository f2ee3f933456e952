/* Training on a worker, the inspector beside it, and the `:` commands that drive them. One thread,
 * the screen's, calls all of this. */
#pragma once

#include "opo/session/frame.h"
#include "opo/session/verb.h"

/* The names that a lesson has written to, as an argz vector. Starts as {0}; free() the names. */
struct new_files {
    char *names;
    size_t size;
};

struct session_options {
    const struct settings *settings; /* NULL reopens `folder` with its own */
    const char *folder;              /* of the run; NULL for one that opo looks after */
    const char *data;                /* on reopening: NULL, or where the data set now lies */
    bool resume;                     /* with settings: continue the folder's run if it has one */
    bool unsaved;                    /* write nothing: make no folder, and only read one */
    bool no_milestones;              /* save only each branch's end */
    bool paused;
    int threads;
    double epoch_share;          /* of the settings' epochs to train; 0 leaves them alone */
    struct new_files *new_files; /* if not NULL, scripts replace no file but these */
};

struct session *session_new(const struct session_options *options, struct error *err);

/* Stops training and saves. Only the folders and session_delete() may be asked for afterwards. */
bool session_finish(struct session *session, struct error *err);
void session_delete(struct session *session);
OWNABLE(session_delete, struct session)

/* The run folder, for `opo open`; NULL if there is none. */
const char *session_folder(const struct session *session);

/* After session_finish(): if training stood on another branch than the run's first, writes that
 * branch's own run folder to path (PATH_SIZE). */
bool session_branch_folder(const struct session *session, char *path);

/* Poll this for reading, then call session_update() and draw. That latches the frames of all
 * workers and passes their messages on: nothing else changes what they show. */
int session_wakeup(const struct session *session);
void session_update(struct session *session);

/* Never NULL, and all of its arrays can be read. It lasts until the next session_update(),
 * session_execute() or session_want(), or for as long as shared_block_hold() keeps it. */
const struct frame *session_frame(struct session *session);

/* The same, with more of the details that need no worker. */
const struct frame *session_frame_with(struct session *session, unsigned details);

/* The details, of enum detail, that frames should have from now on. */
void session_want(struct session *session, unsigned details);

struct inspector *session_inspector(const struct session *session);

/* Adds a part's commands and values. The part is copied. */
void session_attach(struct session *session, const struct session_part *part);

/* A new worker, attached as a part. The caller deletes it, after the last session_update(). */
struct worker *session_add_worker(struct session *session, const struct worker_ops *ops,
                                  void *context, struct error *err);

/* All commands, by number; NULL past the last. */
const struct verb *session_verb(const struct session *session, int index);

/* Runs one line, with or without its colon. Work for a worker is only begun: see session_busy(). */
bool session_execute(struct session *session, const char *typed, struct error *err);
void session_complete(struct session *session, const char *typed, struct completions *completions);

/* Call it before writing to a file or folder that a command names. */
bool session_may_write(struct session *session, const char *path, struct error *err);

/* For a command that needs a frame which is still being made: its result is dropped, and its line
 * is run again once no part is busy. Returns false. */
bool session_defer(struct session *session, struct error *err);

/* Whether a command is still at work. Training that was set going by `resume` does not count. */
bool session_busy(struct session *session);

/* Whether `quit` was given. */
bool session_quitting(const struct session *session);

bool session_value(struct session *session, const char *name, char text[VALUE_SIZE],
                   struct error *err);

/* Tests a comparison as `assert` takes them. If it does not hold, `err` says why. */
bool session_compare(struct session *session, const char *text, bool *holds, struct error *err);

/* Copies text with each {name} replaced by that value, rounded for reading. {name%} gives it as a
 * percentage. */
bool session_expand(struct session *session, const char *pattern, char *text, size_t size,
                    struct error *err);

/* The listener gets every message, from within session_execute() and session_update(). */
typedef void session_listener(void *context, enum message_kind kind, const char *text);
void session_listen(struct session *session, session_listener *listener, void *context);

/* Returns true, for a command to end with. */
bool session_say(struct session *session, enum message_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A script is a file of commands, one a line; # starts a comment. Each line waits for the work of
 * the one before. Errors name the file and line. */
struct script;

enum script_state { SCRIPT_WAITING, SCRIPT_DONE, SCRIPT_FAILED };

/* A text file of at most 16 MB, without its byte order mark; free() it. */
char *script_read_text(const char *path, struct error *err);

/* Ends the line at *text, however it was ended, and moves on to the next. */
char *script_cut_line(char **text);

struct script *script_open(const char *path, struct error *err);
struct script *script_from_text(const char *name, int first_line, const char *text,
                                struct error *err);
void script_delete(struct script *script);
OWNABLE(script_delete, struct script)

/* Runs lines until one has to wait. Call it again after session_update(). */
enum script_state script_advance(struct script *script, struct session *session, struct error *err);

/* Runs to the end, or to `quit`, where there is no screen. It fails if `interrupt` (may be NULL) is
 * set by a signal. `watcher` (may be NULL) is called while a line is at work. */
typedef void script_watcher(void *context, const struct frame *frame);
bool script_run(struct script *script, struct session *session, const atomic_bool *interrupt,
                script_watcher *watcher, void *context, struct error *err);
