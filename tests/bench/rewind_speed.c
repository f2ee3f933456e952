/* Times going back in a whole default run, also after reopening it: rewind_speed RUN [DATA] */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "opo/base/blas.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "opo/session/session.h"
#include "opo/train/run.h"

enum { JUMPS = 12, PRESSES = 100 };

static const double key_repeat_seconds = 1.0 / 30;

static struct error err;

static void check(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "%s\n", err.message);
    exit(1);
}

/* Seconds from a command to the frame that shows its result. */
static double timed(struct session *session, const char *line)
{
    const double started = clock_seconds();
    struct script *script = script_from_text(line, 1, line, &err);
    check(script && script_run(script, session, NULL, NULL, NULL, &err));
    script_delete(script);
    session_frame(session);
    return clock_seconds() - started;
}

static double worst_of_held(struct session *session, const char *line)
{
    double worst = 0;
    for (int i = 0; i < PRESSES; i++) {
        const double seconds = timed(session, line);
        worst = MAX(worst, seconds);
        poll(NULL, 0, (int)(1000 * MAX(key_repeat_seconds - seconds, 0)));
    }
    return worst;
}

static void measure(struct session *session, const char *name)
{
    const int steps = (int)session_frame(session)->progress.status.step;
    struct rng rng = rng_from(1);
    double jump = 0;
    char line[64];
    for (int i = 0; i <= JUMPS; i++) {
        /* The last lands where π is learnt, since those steps are the slowest. */
        snprintf(line, sizeof line, "goto %d", i < JUMPS ? rng_below(&rng, steps) : steps / 4);
        const double seconds = timed(session, line);
        jump = MAX(jump, seconds);
    }
    const double stage = worst_of_held(session, "back"),
                 batch = worst_of_held(session, "back batch");
    printf("{\"run\": \"%s\", \"steps\": %d, \"jump\": %g, \"stage\": %g, \"batch\": %g, "
           "\"history_bytes\": %zu}\n",
           name, steps, jump, stage, batch, session_frame(session)->progress.history_bytes);
    check(session_finish(session, &err));
    session_delete(session);
}

int main(int argc, char **argv)
{
    check(blas_start(&err));
    struct settings settings;
    settings_defaults(&settings, RECIPE_DEFAULT);
    check((argc > 1 || FAIL(&err, "usage: rewind_speed RUN [DATA]")) &&
          (argc < 3 || option_set_named(settings_table, &settings, "data", argv[2], &err)));
    struct session_options options = {.settings = &settings, .folder = argv[1], .paused = true};
    struct session *session;
    if (!run_exists(argv[1])) {
        check((session = session_new(&options, &err)));
        timed(session, "continue");
        measure(session, "fresh");
    }
    options.settings = NULL;
    check((session = session_new(&options, &err)));
    measure(session, "reopened");
    return 0;
}
