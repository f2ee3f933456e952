/* Commands for breakpoints. The session keeps the list, and the driver gets a copy. */
#include <limits.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/text.h"

static bool share_breakpoints(struct session *session, struct error *err)
{
    struct breakpoints *copy = shared_block_new(sizeof *copy);
    if (!copy)
        return FAIL_MEMORY(err);
    *copy = session->breakpoints;
    bool clusters = false;
    for (int i = 0; i < copy->count; i++)
        clusters = clusters || copy->list[i].kind == BREAK_CLUSTER;
    inspector_break_on_change(session->inspector, clusters);
    return session_post(session, (struct request){.kind = REQUEST_BREAKPOINTS, .block = copy}, err);
}

bool session_add_breakpoint(struct session *session, const char *text, struct error *err)
{
    struct breakpoints *all = &session->breakpoints;
    if (all->count == MAX_BREAKPOINTS)
        return FAIL(err, "there are %d breakpoints already; :delete one", MAX_BREAKPOINTS);
    if (!breakpoint_parse(&all->list[all->count], text, err))
        return false;
    all->list[all->count++].number = ++session->breakpoints_made;
    return share_breakpoints(session, err);
}

static bool run_breaks(const struct verb_call *call, struct error *err)
{
    (void)err;
    const struct breakpoints *all = &call->session->breakpoints;
    char text[MAX_BREAKPOINTS * 2 * LABEL_SIZE] = "";
    for (int i = 0; i < all->count; i++)
        text_append(text, sizeof text, "%sbreakpoint %d: %s", i ? "\n" : "", all->list[i].number,
                    all->list[i].label);
    return session_say(call->session, MESSAGE_RESULT, "%s", all->count ? text : "no breakpoints");
}

static bool run_break(const struct verb_call *call, struct error *err)
{
    struct session *session = call->session;
    if (call->count == 0)
        return run_breaks(call, err);
    if (!session_add_breakpoint(session, call->rest, err))
        return false;
    const struct breakpoint *added = &session->breakpoints.list[session->breakpoints.count - 1];
    const bool holds = breakpoint_holds(added, &session->snapshot->progress);
    return session_say(session, MESSAGE_NOTE, "breakpoint %d: %s%s", added->number, added->label,
                       holds ? "; it holds now, and stops training when it next becomes true" : "");
}

static bool run_delete(const struct verb_call *call, struct error *err)
{
    struct breakpoints *all = &call->session->breakpoints;
    const char *word = call->words[0];
    const bool every = strcmp(word, "all") == 0;
    int number = 0, kept = 0;
    if (!every && !verb_read_int(word, "a breakpoint's number", 1, INT_MAX, &number, err))
        return false;
    for (int i = 0; i < all->count; i++)
        if (!every && all->list[i].number != number)
            all->list[kept++] = all->list[i];
    if (!every && kept == all->count)
        return FAIL(err, "there is no breakpoint %d; :breaks lists them", number);
    session_say(call->session, MESSAGE_NOTE, "%d deleted, %d left", all->count - kept, kept);
    all->count = kept;
    return share_breakpoints(call->session, err);
}

void complete_conditions(const struct verb_call *call, struct completions *completions)
{
    static const char *const kinds[] = {"stage", "step", "phase", "route", "nan", "cluster", NULL};
    if (call->count == 0) {
        completions_add_all(completions, kinds);
        completions_add_all(completions, measure_names);
    } else if (call->count == 1 && strcmp(call->words[0], "phase") == 0) {
        completions_add_all(completions, phase_words);
    } else if (call->count == 1 && strcmp(call->words[0], "stage") == 0) {
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            completions_add(completions, stage_table[stage].name);
    }
}

static void complete_numbers(const struct verb_call *call, struct completions *completions)
{
    const struct breakpoints *all = &call->session->breakpoints;
    for (int i = 0; i < all->count; i++) {
        char number[NAME_SIZE];
        snprintf(number, sizeof number, "%d", all->list[i].number);
        completions_add(completions, number);
    }
    completions_add(completions, "all");
}

const struct verb break_verbs[] = {
    {"break", "[CONDITION]",
     "stop at: stage NAME, step N, phase, route, nan, cluster, or as in regret < 0.05", 0,
     VERB_MAX_WORDS, run_break, complete_conditions},
    {"breaks", "", "list the breakpoints", 0, 0, run_breaks, NULL},
    {"delete", "N|all", "delete a breakpoint", 1, 1, run_delete, complete_numbers},
    {0},
};
