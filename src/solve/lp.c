#include "opo/solve/lp.h"

#include <setjmp.h>
#include <string.h>

enum { LINE_SIZE = 512, KEPT_LINES = 2 };

/* GLPK keeps its own state for each thread too. */
static _Thread_local struct {
    bool running;
    jmp_buf escape;
    char lines[1 + KEPT_LINES][LINE_SIZE]; /* the unfinished one, then the newest first */
} guard;

static int keep_text(void *unused, const char *text)
{
    (void)unused;
    size_t length = strlen(guard.lines[0]);
    for (; *text; text++) {
        if (*text == '\n') {
            memmove(guard.lines[1], guard.lines[0], sizeof guard.lines - LINE_SIZE);
            length = 0;
        } else if (length + 1 < LINE_SIZE) {
            guard.lines[0][length++] = *text;
        }
        guard.lines[0][length] = '\0';
    }
    return 1;
}

static void escape(void *unused)
{
    (void)unused;
    longjmp(guard.escape, 1);
}

static bool run_guarded(lp_job *job, void *context, struct error *err)
{
    /* A fatal error prints its cause, and then its place in GLPK's source. */
    if (setjmp(guard.escape))
        return FAIL(err, "GLPK failed: %s", guard.lines[2]);
    glp_term_hook(keep_text, NULL);
    glp_error_hook(escape, NULL);
    return job(context, err);
}

bool lp_run(lp_job *job, void *context, struct error *err)
{
    if (guard.running)
        return job(context, err);
    if (glp_init_env() > 1)
        return FAIL_MEMORY(err);
    memset(guard.lines, 0, sizeof guard.lines);
    guard.running = true;
    const bool ok = run_guarded(job, context, err);
    guard.running = false;
    glp_free_env();
    return ok;
}
