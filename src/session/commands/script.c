/* Files of commands. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "../session_state.h"

enum { SCRIPT_MAX_BYTES = 16 << 20 };

struct script {
    char name[PATH_SIZE];
    char *next;      /* the lines that have not run */
    int line_number; /* of the last that has */
    int64_t failures_before;
    bool waiting;
    char text[];
};

struct script *script_from_text(const char *name, int first_line, const char *text,
                                struct error *err)
{
    struct script *script = checked(calloc(1, sizeof *script + strlen(text) + 1), err);
    if (!script)
        return NULL;
    snprintf(script->name, sizeof script->name, "%s", name);
    script->next = memcpy(script->text, text, strlen(text) + 1);
    script->line_number = first_line - 1;
    return script;
}

char *script_read_text(const char *path, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size;
    OWNED(free) char *text = file_read(path, SCRIPT_MAX_BYTES, &size, err);
    if (text && strlen(text) != size)
        return FAIL_NULL(err, "%s: not UTF-8 text; save it as UTF-8", path);
    if (text && strncmp(text, byte_order_mark, 3) == 0)
        memmove(text, text + 3, size - 2);
    return TAKE(text);
}

struct script *script_open(const char *path, struct error *err)
{
    OWNED(free) char *text = script_read_text(path, err);
    return text ? script_from_text(path, 1, text, err) : NULL;
}

void script_delete(struct script *script)
{
    free(script);
}

char *script_cut_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\r\n");
    *text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    return line;
}

/* A comment begins at a # that starts a word, outside quotes. */
static char *take_line(struct script *script)
{
    char *line = script_cut_line(&script->next), *end = line + strlen(line);
    script->line_number++;
    bool quoting = false;
    for (char *at = line; at < end; at++) {
        quoting ^= *at == '"';
        if (*at == '#' && !quoting && (at == line || strchr(" \t", at[-1])))
            end = at;
    }
    *end = '\0';
    return line;
}

static enum script_state step_through(struct script *script, struct session *session,
                                      struct error *err)
{
    for (;;) {
        const bool busy = session_busy(session);
        if (script->waiting && session->failures > script->failures_before) {
            *err = session->last_failure;
            return SCRIPT_FAILED;
        }
        if (busy && !session->quitting)
            return SCRIPT_WAITING;
        if (!*script->next || session->quitting)
            return SCRIPT_DONE;
        script->waiting = session->script_waits = true;
        script->failures_before = session->failures;
        if (!session_execute(session, take_line(script), err))
            return SCRIPT_FAILED;
    }
}

enum script_state script_advance(struct script *script, struct session *session, struct error *err)
{
    const enum script_state state = step_through(script, session, err);
    if (state == SCRIPT_WAITING)
        return state;
    script->waiting = session->script_waits = false;
    if (state == SCRIPT_FAILED)
        error_locate(err, "%s:%d", script->name, script->line_number);
    return state;
}

bool script_run(struct script *script, struct session *session, const atomic_bool *interrupt,
                script_watcher *watcher, void *context, struct error *err)
{
    /* A signal that comes just before poll() is seen at its timeout. */
    enum { SIGNAL_MILLISECONDS = 200 };
    for (;;) {
        session_update(session);
        if (cancelled(interrupt))
            return FAIL(err, "%s:%d: interrupted", script->name, script->line_number);
        const enum script_state state = script_advance(script, session, err);
        if (state != SCRIPT_WAITING)
            return state == SCRIPT_DONE;
        if (watcher)
            watcher(context, session_frame(session));
        poll(&(struct pollfd){.fd = session->wakeup, .events = POLLIN}, 1, SIGNAL_MILLISECONDS);
    }
}
