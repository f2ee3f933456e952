/* Files of commands. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "../session_state.h"

enum { SCRIPT_MAX_BYTES = 16 << 20 };

struct script {
    struct arena arena;
    const char *name;
    char *next;      /* the lines that have not run */
    int line_number; /* of the last that has */
    int64_t failures_before;
    bool waiting;
};

struct script *script_from_text(const char *name, int first_line, const char *text,
                                struct error *err)
{
    struct arena arena = {0};
    struct script *script = ARENA_ARRAY(&arena, struct script, 1);
    const char *name_copy = arena_copy_text(&arena, name);
    char *text_copy = arena_copy_text(&arena, text);
    if (arena.failed) {
        arena_done(&arena);
        FAIL_MEMORY(err);
        return NULL;
    }
    *script = (struct script){
        .arena = arena, .name = name_copy, .next = text_copy, .line_number = first_line - 1};
    return script;
}

char *script_read_text(const char *path, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size;
    char *text = file_read(path, SCRIPT_MAX_BYTES, &size, err);
    if (text && strlen(text) != size) {
        error_set(err, "%s: not UTF-8 text; save it as UTF-8", path);
        free(text);
        return NULL;
    }
    if (text && strncmp(text, byte_order_mark, 3) == 0)
        memmove(text, text + 3, size - 2);
    return text;
}

struct script *script_open(const char *path, struct error *err)
{
    char *text = script_read_text(path, err);
    struct script *script = text ? script_from_text(path, 1, text, err) : NULL;
    free(text);
    return script;
}

void script_delete(struct script *script)
{
    if (script)
        arena_done(&script->arena);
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
