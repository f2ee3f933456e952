/* Commands that run, stop and step training. */
#include <limits.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/text.h"

static const char *const unit_names[] = {"stage", "batch", "epoch", "phase", NULL};
static const double usual_slow_seconds = 0.7;

static bool post_kind(const struct verb_call *call, enum request_kind kind, struct error *err)
{
    return session_post(call->session, (struct request){.kind = kind}, err);
}

static bool run_pause(const struct verb_call *call, struct error *err)
{
    return post_kind(call, REQUEST_PAUSE, err);
}

static bool run_resume_training(const struct verb_call *call, struct error *err)
{
    return post_kind(call, REQUEST_RESUME, err);
}

static bool run_toggle(const struct verb_call *call, struct error *err)
{
    const enum activity shown = call->session->snapshot->progress.activity;
    const bool moving =
        session_intent(call->session) != ACTIVITY_PAUSED ||
        (!call->session->pausing && (shown == ACTIVITY_SEEKING || shown == ACTIVITY_RUNNING));
    return post_kind(call, moving ? REQUEST_PAUSE : REQUEST_RESUME, err);
}

/* Also `continue`, which has no condition. */
static bool run_until(const struct verb_call *call, struct error *err)
{
    struct request request = {.kind = REQUEST_CONTINUE};
    if (call->count > 0 && !breakpoint_parse(&request.until, call->rest, err))
        return false;
    if (request.until.kind == BREAK_CLUSTER)
        return FAIL(err, "that is the inspector's: use :break cluster and :inspector play");
    request.until.number = call->count > 0;
    return session_post(call->session, request, err);
}

static bool run_slow(const struct verb_call *call, struct error *err)
{
    const struct option_row row = {"the seconds of a stage", OPTION_REAL, .min = 0.01, .max = 600};
    struct request request = {.kind = REQUEST_RESUME, .number = usual_slow_seconds};
    if (call->count == 0 && session_intent(call->session) == ACTIVITY_SLOW)
        return run_pause(call, err);
    if (call->count > 0 && strcmp(call->words[0], "off") == 0)
        return run_resume_training(call, err);
    return (call->count == 0 || option_set(&row, &request.number, call->words[0], err)) &&
           session_post(call->session, request, err);
}

/* A unit may be plural, as in "3 batches". */
static bool read_unit(const char *word, int *unit, struct error *err)
{
    static const char *const plurals[] = {"stages", "batches", "epochs", "phases", NULL};
    struct error ignored;
    return verb_read_choice(word, "", plurals, unit, &ignored) ||
           verb_read_choice(word, "the unit", unit_names, unit, err);
}

static bool move_by(const struct verb_call *call, struct error *err)
{
    const enum request_kind kind = strcmp(call->name, "back") == 0 ? REQUEST_BACK : REQUEST_STEP;
    int count = 1, unit = UNIT_STAGE;
    for (int i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        if (strchr("+-.0123456789", *word)
                ? !verb_read_int(word, "the count", 1, INT_MAX, &count, err)
                : !read_unit(word, &unit, err))
            return false;
    }
    return session_post(call->session, (struct request){kind, count, .unit = (enum unit)unit}, err);
}

static bool run_goto(const struct verb_call *call, struct error *err)
{
    const char *word = call->words[0];
    int step = GOTO_LAST;
    if (strcmp(word, "best") == 0)
        step = GOTO_BEST;
    else if (strcmp(word, "last") != 0 && !verb_read_int(word, "the step", 0, INT_MAX, &step, err))
        return false;
    return session_post(call->session, (struct request){.kind = REQUEST_GOTO, .count = step}, err);
}

const struct verb run_verbs[] = {
    {"pause", "", "stop training, and any step or jump under way", 0, 0, run_pause, NULL},
    {"resume", "", "set training going; a script does not wait", 0, 0, run_resume_training, NULL},
    {"toggle", "", "pause or resume", 0, 0, run_toggle, NULL},
    {"continue", "", "train to the next breakpoint or the end", 0, 0, run_until, NULL},
    {"until", "CONDITION", "train until a condition, as break takes them", 1, VERB_MAX_WORDS,
     run_until, complete_conditions},
    {"slow", "[SECONDS|off]", "slow motion, a stage at a time", 0, 1, run_slow, NULL},
    {"step", "[N] [stage|batch|epoch|phase]", "go on, by one stage unless told", 0, 2, move_by,
     NULL},
    {"back", "[N] [stage|batch|epoch|phase]", "go back, exactly; also undoes an edit", 0, 2,
     move_by, NULL},
    {"goto", "STEP|best|last", "jump to a step, past or future", 1, 1, run_goto, NULL},
    {0},
};
