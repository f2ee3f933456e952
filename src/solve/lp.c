#include "opo/solve/lp.h"

#include <setjmp.h>
#include <string.h>

#include "opo/base/text.h"

/* GLPK keeps its own state for each thread too. */
static _Thread_local struct {
    bool running;
    jmp_buf escape;
    char said[512]; /* about a fatal error: its cause, and then its place in GLPK's source */
} guard;

static int keep_text(void *unused, const char *text)
{
    (void)unused;
    if (glp_at_error())
        text_append(guard.said, sizeof guard.said, "%s", text);
    return 1;
}

static void escape(void *unused)
{
    (void)unused;
    longjmp(guard.escape, 1);
}

static bool run_guarded(lp_job *job, void *context, struct error *err)
{
    if (setjmp(guard.escape))
        return FAIL(err, "GLPK failed: %.*s", (int)strcspn(guard.said, "\n"), guard.said);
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
    *guard.said = '\0';
    guard.running = true;
    const bool ok = run_guarded(job, context, err);
    guard.running = false;
    glp_free_env();
    return ok;
}
