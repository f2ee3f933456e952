/* The `inspector` command of the `:` line, and the inspector's named values. */
#include "inspector_private.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

#include "opo/session/session.h"

static bool post(const struct verb_call *call, enum request_type type, int count, struct error *err)
{
    return inspector_post(call->context, &(struct inspector_request){type, .count = count}, err);
}

static bool post_words(const struct verb_call *call, enum request_type type, int count,
                       struct error *err)
{
    struct inspector_request request = {type, .count = count};
    for (int i = 0; i < call->count; i++)
        if (snprintf(request.texts[i], OPTION_TEXT_SIZE, "%s", call->words[i]) >= OPTION_TEXT_SIZE)
            return FAIL(err, "'%.40s...' is too long", call->words[i]);
    return inspector_post(call->context, &request, err);
}

static bool move(const struct verb_call *call, int direction, struct error *err)
{
    enum request_type unit = REQUEST_ITERATIONS;
    int count = 1;
    for (int i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        if (strcmp(word, "stage") == 0 || strcmp(word, "stages") == 0)
            unit = REQUEST_STAGES;
        else if (strcmp(word, "iteration") != 0 && strcmp(word, "iterations") != 0 &&
                 !(text_to_int(word, &count) && count > 0))
            return FAIL(err, "'%s' is not a count, 'stage' or 'iteration'", word);
    }
    return post(call, unit, direction * MIN(count, INSPECTOR_FAR), err);
}

static bool run_step(const struct verb_call *call, struct error *err)
{
    return move(call, 1, err);
}

static bool run_back(const struct verb_call *call, struct error *err)
{
    return move(call, -1, err);
}

static bool run_go(const struct verb_call *call, struct error *err)
{
    int iteration;
    if (!text_to_int(call->words[0], &iteration) || iteration < 0)
        return FAIL(err, "'%s' is not an iteration", call->words[0]);
    return post(call, REQUEST_GO, MIN(iteration, INSPECTOR_FAR), err);
}

static bool run_play(const struct verb_call *call, struct error *err)
{
    return post(call, REQUEST_PLAY, 0, err);
}

static bool run_pause(const struct verb_call *call, struct error *err)
{
    return post(call, REQUEST_PAUSE, 0, err);
}

static bool run_rewind(const struct verb_call *call, struct error *err)
{
    return post(call, REQUEST_GO, 0, err);
}

static bool run_finish(const struct verb_call *call, struct error *err)
{
    return post(call, REQUEST_ITERATIONS, INSPECTOR_FAR, err);
}

static bool run_example(const struct verb_call *call, struct error *err)
{
    const char *name = call->words[0];
    if (strcmp(name, "next") == 0 || strcmp(name, "previous") == 0)
        return post(call, REQUEST_EXAMPLE, *name == 'n' ? 1 : -1, err);
    if (inspector_find_example(name) >= 0)
        return post_words(call, REQUEST_EXAMPLE, 0, err);
    char names[512] = "";
    for (int i = 0; inspector_example(i, NULL); i++)
        text_append(names, sizeof names, " %s", inspector_example(i, NULL));
    return FAIL(err, "there is no example '%.40s'; try%s", name, names);
}

static bool run_open(const struct verb_call *call, struct error *err)
{
    return post_words(call, REQUEST_FILES, 0, err);
}

static bool run_save(const struct verb_call *call, struct error *err)
{
    return session_may_write(call->session, call->words[0], err) &&
           post_words(call, REQUEST_SAVE, 0, err);
}

static bool run_set(const struct verb_call *call, struct error *err)
{
    const int nudge = (strcmp(call->words[1], "up") == 0) - (strcmp(call->words[1], "down") == 0);
    struct subject trial;
    return (nudge ||
            option_set_named(subject_options, &trial, call->words[0], call->words[1], err)) &&
           post_words(call, REQUEST_SET, nudge, err);
}

static bool run_chart(const struct verb_call *call, struct error *err)
{
    const struct snapshot *snapshot = inspector_frame(call->context)->snapshot;
    if (!snapshot)
        return FAIL(err, "the inspector has nothing open yet");
    struct inspector_display *display = inspector_display(call->context);
    const char *name = call->words[0];
    const int shift = (strcmp(name, "next") == 0) - (strcmp(name, "previous") == 0);
    const int count = snapshot->chart_count;
    const int index =
        shift ? (MAX(snapshot_find_chart(snapshot, display->chart), 0) + shift + count) % count
              : snapshot_find_chart(snapshot, name);
    if (index < 0) {
        char names[256] = "";
        for (int i = 0; i < count; i++)
            text_append(names, sizeof names, " %s", snapshot->charts[i].name);
        return FAIL(err, "there is no chart '%.40s'; try%s", name, names);
    }
    snprintf(display->chart, sizeof display->chart, "%s", snapshot->charts[index].name);
    return true;
}

static const struct chart *decision_chart(const struct snapshot *snapshot)
{
    for (int i = 0; snapshot && i < snapshot->chart_count; i++)
        if (snapshot->charts[i].principal)
            return &snapshot->charts[i];
    return NULL;
}

/* From the principal components through every pair of variables, and round again. */
static void next_axes(int axes[2], int dims)
{
    if (axes[0] < 0 || axes[1] >= dims) {
        axes[0] = 0;
        axes[1] = MIN(1, dims - 1);
    } else if (++axes[1] == dims) {
        axes[1] = ++axes[0] + 1;
        if (axes[1] >= dims)
            axes[0] = axes[1] = AXES_PRINCIPAL;
    }
}

static bool run_axes(const struct verb_call *call, struct error *err)
{
    const struct chart *chart = decision_chart(inspector_frame(call->context)->snapshot);
    struct inspector_display display = *inspector_display(call->context);
    if (!chart)
        return FAIL(err, "there is no decision space to show");
    chart_resolve_axes(chart, display.axes);
    if (call->count == 1 && strcmp(call->words[0], "next") == 0)
        next_axes(display.axes, chart->dims);
    else if (call->count == 1 && strcmp(call->words[0], "principal") == 0)
        display.axes[0] = display.axes[1] = AXES_PRINCIPAL;
    else if (call->count == 1)
        return FAIL(err, "name two variables, or say 'principal' or 'next'");
    for (int a = 0; call->count == 2 && a < 2; a++) {
        int j = 0;
        while (j < chart->dims && strcasecmp(chart->axis_names[j], call->words[a]) != 0)
            j++;
        if (j == chart->dims)
            return FAIL(err, "there is no variable '%s'", call->words[a]);
        display.axes[a] = j;
    }
    snprintf(display.chart, sizeof display.chart, "%s", chart->name);
    *inspector_display(call->context) = display;
    return true;
}

static bool run_glyphs(const struct verb_call *call, struct error *err)
{
    (void)err;
    inspector_display(call->context)->glyphs ^= true;
    return true;
}

static void complete_unit(const struct verb_call *call, struct completions *completions)
{
    (void)call;
    completions_add_all(completions, (const char *const[]){"stage", "iteration", NULL});
}

static void complete_example(const struct verb_call *call, struct completions *completions)
{
    (void)call;
    for (int i = 0; inspector_example(i, NULL); i++)
        completions_add(completions, inspector_example(i, NULL));
}

static void complete_setting(const struct verb_call *call, struct completions *completions)
{
    for (const struct option_row *row = subject_options; row->name; row++)
        if (call->count == 0)
            completions_add(completions, row->name);
        else if (row->choices && strcmp(row->name, call->words[0]) == 0)
            completions_add_all(completions, row->choices);
}

static void complete_chart(const struct verb_call *call, struct completions *completions)
{
    const struct snapshot *snapshot = inspector_frame(call->context)->snapshot;
    for (int i = 0; snapshot && i < snapshot->chart_count; i++)
        completions_add(completions, snapshot->charts[i].name);
}

static void complete_axis(const struct verb_call *call, struct completions *completions)
{
    const struct chart *chart = decision_chart(inspector_frame(call->context)->snapshot);
    if (call->count == 0)
        completions_add(completions, "principal");
    for (int j = 0; chart && j < chart->dims; j++)
        completions_add(completions, chart->axis_names[j]);
}

static const struct verb actions[] = {
    {"step", "[N] [stage]", "go on by iterations, or stages", 0, 2, run_step, complete_unit},
    {"back", "[N] [stage]", "go back", 0, 2, run_back, complete_unit},
    {"go", "N", "go to that iteration", 1, 1, run_go, NULL},
    {"play", "", "play, or pause if playing", 0, 0, run_play, NULL},
    {"pause", "", "stop playing or computing", 0, 0, run_pause, NULL},
    {"rewind", "", "go to iteration 0", 0, 0, run_rewind, NULL},
    {"finish", "", "run to the end", 0, 0, run_finish, NULL},
    {"example", "NAME|next|previous", "open an example", 1, 1, run_example, complete_example},
    {"open", "PROBLEM OBSERVATIONS", "open your own files", 2, 2, run_open, verb_complete_file},
    {"save", "FILE.json", "write the problem with the estimate shown", 1, 1, run_save,
     verb_complete_file},
    {"set", "NAME VALUE|up|down", "change a setting", 2, 2, run_set, complete_setting},
    {"chart", "NAME|next|previous", "choose the large chart", 1, 1, run_chart, complete_chart},
    {"axes", "X Y|principal|next", "of decision space", 1, 2, run_axes, complete_axis},
    {"glyphs", "", "mark observations by glyph, or by dot", 0, 0, run_glyphs, NULL},
    {0},
};

static bool run(const struct verb_call *call, struct error *err)
{
    return verb_run_action("inspector", actions, call, err);
}

static void complete(const struct verb_call *call, struct completions *completions)
{
    verb_complete_action(actions, call, completions);
}

static const char *const value_names[] = {
    "inspector.iteration",    "inspector.loss",     "inspector.true_loss",
    "inspector.error",        "inspector.changed",  "inspector.clusters",
    "inspector.observations", "inspector.finished", "inspector.not_pinned_down",
    "inspector.stage",        "inspector.subject",  NULL,
};

/* Besides the names above, inspector.NAME is an unknown. */
static bool value(void *context, const char *name, char text[VALUE_SIZE])
{
    static const char prefix[] = "inspector.";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    const struct snapshot *shown = inspector_frame(context)->snapshot;
    if (!shown)
        return false;
    const double numbers[] = {shown->iteration,    shown->loss,     shown->true_loss,
                              shown->error,        shown->changed,  shown->clusters,
                              shown->observations, shown->finished, shown->loose_count};
    const char *const words[] = {shown->stage < 0 ? "none" : shown->stages[shown->stage],
                                 shown->subject};
    for (int i = 0; value_names[i]; i++) {
        if (strcmp(name, value_names[i]) != 0)
            continue;
        if (i < COUNT_OF(numbers))
            text_from_real(text, VALUE_SIZE, numbers[i]);
        else
            snprintf(text, VALUE_SIZE, "%s", words[i - COUNT_OF(numbers)]);
        return true;
    }
    for (int u = 0; u < shown->unknown_count; u++)
        if (strcmp(name + strlen(prefix), shown->unknowns[u].name) == 0) {
            text_from_real(text, VALUE_SIZE, shown->unknowns[u].value);
            return true;
        }
    return false;
}

struct session_part inspector_part(struct inspector *inspector)
{
    static const struct verb verbs[] = {
        {"inspector", "[step|back|play|example|open|save|set|chart|axes|...]",
         "drive the inspector; alone, list how", 0, 3, run, complete},
        {0},
    };
    return (struct session_part){verbs, inspector,   NULL,
                                 value, value_names, inspector_worker(inspector)};
}
