/* A lesson: steps of `:` commands and captions, over training that is prepared once and cached.
 *
 * Every step starts in a new session, from the prepared run and the setup commands. So it shows the
 * same whichever step came before, and whatever the viewer did there. */
#pragma once

#include "opo/io/file.h"
#include "opo/session/session.h"

enum { LESSON_VERSION = 1, LESSON_MAX_STEPS = 200, CAPTION_SIZE = 2048 };

/* The commands of a section, with its other lines left blank. */
struct lesson_script {
    int first_line;
    char *text;
};

enum passage_role { PASSAGE_ALWAYS, PASSAGE_IF, PASSAGE_ELSE, PASSAGE_CONTINUED };

/* One line of a caption. */
struct passage {
    struct passage *next;
    enum passage_role role;
    const char *condition; /* may be NULL */
    const char *text;
    int line;
};

struct lesson_step {
    const char *title;
    int line;
    struct lesson_script commands;
    struct passage *caption, *task; /* the task is what the viewer may try */
};

struct lesson {
    struct arena arena;
    const char *name;   /* a built-in lesson's word, or the path */
    const char *source; /* for messages */
    int number;         /* of a built-in lesson, from 1; else 0 */
    const char *text;   /* of a built-in lesson; else NULL */
    const char *title;
    struct settings settings;
    struct lesson_script preparation, setup; /* `text` is NULL without such a section */
    int step_count;
    struct lesson_step steps[LESSON_MAX_STEPS];
    struct new_files *new_files;
    double share;             /* of its training to do; commands can read it as `training` */
    char prepared[PATH_SIZE]; /* the cached run, after lesson_prepare() */
};

int lesson_builtin_count(void);

/* `which` is a built-in lesson's name or number, or else a file. */
struct lesson *lesson_open(const char *which, struct error *err);
void lesson_delete(struct lesson *lesson);
OWNABLE(lesson_delete, struct lesson)

/* Joins the passages whose conditions hold, with their values filled in. A wrong name is an error
 * in the others too. */
bool lesson_words(const struct lesson *lesson, const struct passage *passages,
                  struct session *session, char text[CAPTION_SIZE], struct error *err);

struct preparation {
    int threads;
    const atomic_bool *interrupt;
    script_watcher *watcher; /* these two and `interrupt` as for script_run() */
    void *context;
    bool trained; /* set if the cache could not be used */
};

/* Finds the lesson's training in the cache, or else runs it and puts it there. */
bool lesson_prepare(struct lesson *lesson, struct preparation *preparation, struct error *err);

/* A paused session at the end of the preparation. It writes nothing. */
struct session *lesson_session(const struct lesson *lesson, int threads, struct error *err);
