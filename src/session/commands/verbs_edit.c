/* Commands that change what is trained, and choose among the branches that this makes. */
#include <limits.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

static bool run_recipe(const struct verb_call *call, struct error *err)
{
    int recipe = -1;
    return (call->count == 0 ||
            verb_read_choice(call->words[0], "the recipe", recipe_names, &recipe, err)) &&
           session_post(call->session, (struct request){.kind = REQUEST_RECIPE, .count = recipe},
                        err);
}

static bool is_settable(const char *name)
{
    struct option_row row;
    return !option_find(data_options, name, &row) && strcmp(name, "recipe") != 0;
}

static bool find_setting(const char *name, struct option_row *row, struct error *err)
{
    return option_find(settings_table, name + strspn(name, "-"), row) ||
           FAIL(err, "there is no setting '%s'; :set lists them", name);
}

static bool list_settings(const struct verb_call *call, struct error *err)
{
    const struct settings *settings = &call->session->snapshot->current.settings;
    char text[2 * VERB_LINE_SIZE] = "", value[OPTION_TEXT_SIZE];
    struct option_row row;
    if (call->count == 1) {
        if (!find_setting(call->words[0], &row, err))
            return false;
        option_format(&row, settings, value, sizeof value);
        return session_say(call->session, MESSAGE_RESULT, "%s %s: %s", row.name, value, row.help);
    }
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        option_format(&row, settings, value, sizeof value);
        if (is_settable(row.name))
            text_append(text, sizeof text, "%-16s %-10s%s\n", row.name, value,
                        row.live ? "" : " (starts again from step 0)");
    }
    return session_say(call->session, MESSAGE_RESULT, "%s:set NAME VALUE goes on as a new branch",
                       text);
}

/* `trial` only tests the value: the driver applies it to the settings of its own moment. */
static bool read_assignment(const char *name, const char *value, struct assignment *assignment,
                            struct error *err)
{
    struct settings trial;
    if (!find_setting(name, &assignment->row, err))
        return false;
    if (strcmp(assignment->row.name, "recipe") == 0)
        return FAIL(err, "use :recipe to change the recipe");
    if (!is_settable(assignment->row.name))
        return FAIL(err, "%s chooses the data: start opo again with --%s", name,
                    assignment->row.name);
    snprintf(assignment->value, sizeof assignment->value, "%s", value);
    return option_set(&assignment->row, &trial, value, err);
}

static bool run_set(const struct verb_call *call, struct error *err)
{
    if (call->count <= 1)
        return list_settings(call, err);
    if (call->count % 2)
        return FAIL(err, "usage: set NAME VALUE [NAME VALUE]...");
    const size_t count = (size_t)call->count / 2;
    OWNED(shared_block_release)
    struct assignment *assignments = checked(shared_block_new(count * sizeof *assignments), err);
    for (size_t i = 0; i < count; i++)
        if (!assignments ||
            !read_assignment(call->words[2 * i], call->words[2 * i + 1], &assignments[i], err))
            return false;
    return session_post(call->session,
                        (struct request){REQUEST_SET, (int64_t)count, .block = TAKE(assignments)},
                        err);
}

/* `path` is NULL for the tiles on the screen. */
static bool replace_pi(struct session *session, const char *path, struct error *err)
{
    const struct selection *selection = &session->selection;
    if (!path && !selection_changes_seen(selection))
        return FAIL(err, "nothing is drawn: try :draw or :flip");
    OWNED(shared_block_release)
    double *pi = checked(shared_block_new((size_t)selection->counts.sensors * sizeof *pi), err);

    if (!pi || (path && !pi_read(path, selection->data, pi, err)))
        return false;
    if (!path) {
        const uint8_t *seen = session_frame(session)->prediction.row.seen;
        for (int i = 0; i < selection->counts.sensors; i++)
            pi[i] = seen[i];
        selection_reset_seen(&session->selection);
    }
    return session_post(session, (struct request){.kind = REQUEST_PI, .block = TAKE(pi)}, err);
}

/* A key's nudge is a quarter of π's spread, so that it shows under either recipe's scale. */
static double nudge_size(const struct session *session)
{
    const double *pi = session->snapshot->current.policy.pi;
    const int here = session->selection.cursor;
    double low = 0, high = 0;
    for (int i = 0; i < session->selection.counts.sensors; i++) {
        low = i == here ? low : MIN(low, pi[i]);
        high = i == here ? high : MAX(high, pi[i]);
    }
    return high > low ? (high - low) / 4 : 0.25;
}

static bool run_pi(const struct verb_call *call, struct error *err)
{
    struct session *session = call->session;
    const char *word = call->words[0];
    if (strcmp(word, "load") == 0)
        return call->count == 2 ? replace_pi(session, call->words[1], err)
                                : FAIL(err, "usage: pi load FILE");
    if (strcmp(word, "drawn") == 0)
        return replace_pi(session, NULL, err);
    if (strcmp(word, "greedy") == 0)
        return session->selection.table
                   ? session_post(session, (struct request){.kind = REQUEST_PI, .count = PI_GREEDY},
                                  err)
                   : FAIL(err, "the greedy choice by squared error is for tables");
    int sensor;
    if (!verb_read_sensor(session, call->words[1], &sensor, err))
        return false;
    const int direction = (strcmp(word, "up") == 0) - (strcmp(word, "down") == 0);
    struct request request = {.kind = REQUEST_PI,
                              .count = sensor,
                              .number = direction * nudge_size(session),
                              .relative = direction != 0};
    if (!direction && !text_to_real(word, &request.number))
        return FAIL(err, "π takes a number, up, down, drawn, greedy or load FILE, not '%s'", word);
    return session_post(session, request, err);
}

static bool list_branches(const struct verb_call *call)
{
    const struct trainer_snapshot *snapshot = call->session->snapshot;
    char text[MAX_BRANCHES * 3 * LABEL_SIZE] = "";
    for (int i = 0; i < snapshot->branch_count; i++) {
        const struct branch_summary *branch = &snapshot->branches[i];
        text_append(text, sizeof text, "%s%c %d  %s: steps %lld to %lld, at %lld, regret %.4f",
                    i ? "\n" : "", branch == snapshot->branch ? '*' : ' ', branch->number,
                    branch->label, (long long)branch->fork_step, (long long)branch->last_step,
                    (long long)branch->step, branch->regret);
    }
    return session_say(call->session, MESSAGE_RESULT, "%s", text);
}

/* "next" and "prev" count from `from`, and pass over `skipped`. */
static bool post_branch(struct session *session, enum request_kind kind, const char *word,
                        const struct branch_summary *from, const struct branch_summary *skipped,
                        struct error *err)
{
    const struct trainer_snapshot *snapshot = session->snapshot;
    const int direction = verb_direction(word);
    const int count = snapshot->branch_count;
    int number;
    if (direction && count == 1)
        return FAIL(err, "there is only one branch; :set NAME VALUE makes another");
    if (direction) {
        int index = (int)(from - snapshot->branches);
        do
            index = (index + direction + count) % count;
        while (&snapshot->branches[index] == skipped);
        number = snapshot->branches[index].number;
    } else if (!verb_read_int(word, "a branch's number", 1, INT_MAX, &number, err)) {
        return false;
    }
    return session_post(session, (struct request){.kind = kind, .count = number}, err);
}

static bool run_branch(const struct verb_call *call, struct error *err)
{
    if (call->count == 0)
        return list_branches(call);
    if ((strcmp(call->words[0], "delete") == 0) != (call->count == 2))
        return FAIL(err, "usage: branch [N|next|prev|delete N]");
    return post_branch(call->session, call->count == 2 ? REQUEST_REMOVE : REQUEST_BRANCH,
                       call->words[call->count - 1], call->session->snapshot->branch, NULL, err);
}

static bool run_compare(const struct verb_call *call, struct error *err)
{
    const struct trainer_snapshot *snapshot = call->session->snapshot;
    return post_branch(call->session, REQUEST_COMPARE, call->words[0], snapshot->compared,
                       snapshot->branch, err);
}

static void complete_settings(const struct verb_call *call, struct completions *completions)
{
    struct option_row row;
    if (call->count % 2 == 0) {
        for (int i = 0; option_at(settings_table, i, &row); i++)
            if (is_settable(row.name))
                completions_add(completions, row.name);
    } else if (option_find(settings_table, call->words[call->count - 1], &row)) {
        completions_add_all(completions, row.choices);
        if (row.type == OPTION_FLAG)
            completions_add_all(completions, (const char *const[]){"yes", "no", NULL});
        if (row.type == OPTION_PATH)
            completions_add_files(completions);
    }
}

static void complete_pi(const struct verb_call *call, struct completions *completions)
{
    if (call->count == 0)
        completions_add_all(completions,
                            (const char *const[]){"up", "down", "drawn", "greedy", "load", NULL});
    else if (strcmp(call->words[0], "load") == 0)
        completions_add_files(completions);
    else
        completions_add_items(completions, call->session->selection.sensors);
}

static void complete_branches(const struct verb_call *call, struct completions *completions)
{
    const struct trainer_snapshot *snapshot = call->session->snapshot;
    for (int i = 0; i < snapshot->branch_count; i++) {
        char number[NAME_SIZE];
        snprintf(number, sizeof number, "%d", snapshot->branches[i].number);
        completions_add(completions, number);
    }
    completions_add_all(completions, (const char *const[]){"next", "prev", NULL});
}

const struct verb edit_verbs[] = {
    {"set", "[NAME [VALUE]]...", "show settings, or change them and go on as a new branch", 0,
     VERB_MAX_WORDS, run_set, complete_settings},
    {"pi", "up|down|VALUE [SENSOR] | drawn | greedy | load FILE",
     "edit π at a tile or sensor, or replace it; the route follows", 1, 2, run_pi, complete_pi},
    {"recipe", "[default|paper]", "switch recipe, keeping both runs", 0, 1, run_recipe, NULL},
    {"branch", "[N|next|prev|delete N]", "list the branches, or go to one", 0, 2, run_branch,
     complete_branches},
    {"compare", "N|next|prev", "choose the branch to compare with", 1, 1, run_compare,
     complete_branches},
    {0},
};
