/* Reading, running and completing a `:` line. */
#include <ctype.h>
#include <glob.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/csv.h"

static const char blanks[] = " \t";

struct line {
    char text[VERB_LINE_SIZE]; /* the words, each ended by a zero */
    const char *words[VERB_MAX_WORDS + 2];
    int starts[VERB_MAX_WORDS + 1]; /* in the line as typed */
    int count;
    bool quoting; /* it ends inside quotes */
};

static bool split(struct line *line, const char *typed, struct error *err)
{
    line->count = 0;
    line->quoting = false;
    if (strlen(typed) >= VERB_LINE_SIZE)
        return FAIL(err, "a command may have %d bytes at most", VERB_LINE_SIZE - 1);
    const char *at = typed + strspn(typed, blanks);
    char *out = line->text;
    for (at += *at == ':'; *(at += strspn(at, blanks)); *out++ = '\0') {
        if (line->count > VERB_MAX_WORDS)
            return FAIL(err, "a command may have %d words at most", VERB_MAX_WORDS);
        line->starts[line->count] = (int)(at - typed);
        line->words[line->count++] = out;
        for (; *at && (line->quoting || !strchr(blanks, *at)); at++) {
            if (*at == '"')
                line->quoting = !line->quoting;
            else
                *out++ = *at;
        }
    }
    return true;
}

static const struct verb *verb_at(const struct session *session, int index, void **context)
{
    for (int i = 0; i < session->part_count; i++) {
        *context = session->parts[i].context;
        for (const struct verb *verb = session->parts[i].verbs; verb && verb->name; verb++)
            if (index-- == 0)
                return verb;
    }
    return NULL;
}

const struct verb *session_verb(const struct session *session, int index)
{
    void *context;
    return verb_at(session, index, &context);
}

/* A name may be cut short while only one begins so. */
static const struct verb *find_verb(const struct session *session, const char *name, void **context,
                                    struct error *err)
{
    char candidates[256] = "";
    int found = -1, matches = 0;
    const struct verb *verb;
    for (int i = 0; (verb = verb_at(session, i, context)); i++) {
        if (strcmp(verb->name, name) == 0)
            return verb;
        if (*name && strncmp(verb->name, name, strlen(name)) == 0) {
            text_append(candidates, sizeof candidates, "%s%s", matches++ ? ", " : "", verb->name);
            found = i;
        }
    }
    if (matches == 1)
        return verb_at(session, found, context);
    if (matches)
        error_set(err, "'%s' could be %s", name, candidates);
    else
        error_set(err, "there is no command '%s'; :commands lists them", name);
    return NULL;
}

bool session_execute(struct session *session, const char *typed, struct error *err)
{
    struct line line;
    if (!split(&line, typed, err))
        return false;
    if (line.count == 0)
        return true;
    line.words[line.count] = NULL;
    char rest[VERB_LINE_SIZE];
    snprintf(rest, sizeof rest, "%s", line.count > 1 ? typed + line.starts[1] : "");
    for (size_t end = strlen(rest); end > 0 && strchr(blanks, rest[end - 1]); end--)
        rest[end - 1] = '\0';
    struct verb_call call = {session, NULL, line.count - 1, line.words + 1, .rest = rest};
    const struct verb *verb = find_verb(session, line.words[0], &call.context, err);
    if (!verb)
        return false;
    if (call.count < verb->min_words || call.count > verb->max_words)
        return FAIL(err, "usage: %s%s%s", verb->name, *verb->operands ? " " : "", verb->operands);
    call.name = verb->name;
    session->deferring = false;
    const bool ok = verb->run(&call, err) || session->deferring;
    if (session->deferring && strlen(session->deferred) + strlen(typed) + 1 < VERB_LINE_SIZE)
        text_append(session->deferred, VERB_LINE_SIZE, "%s\n", typed);
    session->deferring = false;
    session->stale = true;
    if (!ok)
        err->usage = false; /* that is for the program's own command line */
    return ok;
}

void completions_add(struct completions *completions, const char *word)
{
    if (strncmp(word, completions->prefix, strlen(completions->prefix)) != 0 ||
        completions->count == MAX_COMPLETIONS)
        return;
    for (int i = 0; i < completions->count; i++)
        if (strcmp(completions->words[i], word) == 0)
            return;
    const char *copy = arena_copy_text(&completions->arena, word);
    if (copy)
        completions->words[completions->count++] = copy;
}

void completions_add_all(struct completions *completions, const char *const *words)
{
    for (; words && *words; words++)
        completions_add(completions, *words);
}

void completions_add_files(struct completions *completions)
{
    char pattern[VERB_LINE_SIZE + 1];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s*", completions->prefix);
    if (glob(pattern, GLOB_MARK, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            completions_add(completions, found.gl_pathv[i]);
    globfree(&found);
}

static void complete_verb(const struct verb *verb, const struct verb_call *call,
                          struct completions *completions)
{
    char operands[VALUE_SIZE], *rest = operands;
    snprintf(operands, sizeof operands, "%s", verb->operands);
    if (call->count >= verb->max_words)
        return;
    if (verb->complete)
        verb->complete(call, completions);
    for (const char *word; !verb->complete && (word = strsep(&rest, " []|."));)
        if (islower((unsigned char)*word))
            completions_add(completions, word);
}

void session_complete(struct session *session, const char *typed, struct completions *completions)
{
    struct line line;
    struct error ignored;
    const size_t length = strlen(typed);
    completions->start = (int)length;
    completions->prefix = "";
    if (!split(&line, typed, &ignored))
        return;
    if (line.count > 0 && (line.quoting || !strchr(blanks, typed[length - 1]))) {
        const char *prefix = arena_copy_text(&completions->arena, line.words[--line.count]);
        if (!prefix)
            return;
        completions->start = line.starts[line.count];
        completions->prefix = prefix;
    }
    struct verb_call call = {session, NULL, line.count - 1, line.words + 1, .rest = ""};
    const struct verb *verb;
    if (line.count == 0)
        for (int i = 0; (verb = session_verb(session, i)); i++)
            completions_add(completions, verb->name);
    else if ((verb = find_verb(session, line.words[0], &call.context, &ignored)))
        complete_verb(verb, &call, completions);
}

bool verb_read_int(const char *word, const char *what, int low, int high, int *value,
                   struct error *err)
{
    const struct option_row row = {.name = what, .type = OPTION_INT, .min = low, .max = high};
    return option_set(&row, value, word, err);
}

bool verb_read_choice(const char *word, const char *what, const char *const *choices, int *choice,
                      struct error *err)
{
    const struct option_row row = {.name = what, .type = OPTION_CHOICE, .choices = choices};
    return option_set(&row, choice, word, err);
}

int verb_direction(const char *word)
{
    return (strcmp(word, "next") == 0) -
           (strcmp(word, "prev") == 0 || strcmp(word, "previous") == 0);
}

bool verb_read_index(const char *word, const char *what, int count, int *index, struct error *err)
{
    if (!verb_direction(word))
        return verb_read_int(word, what, 0, count - 1, index, err);
    *index = (MAX(*index + verb_direction(word), -1) + count) % count;
    return true;
}

static bool read_tile(struct grid grid, const char *word, int *item, struct error *err)
{
    const struct option_row row = {.name = "a tile", .type = OPTION_TILE};
    struct tile tile;
    if (!option_set(&row, &tile, word, err))
        return false;
    *item = grid_index(grid, tile);
    return grid_contains(grid, tile) ||
           FAIL(err, "tile %s is outside the grid of %d×%d", word, grid.rows, grid.cols);
}

bool verb_read_item(const struct drawing *items, const char *what, const char *word, int *item,
                    struct error *err)
{
    if (!word || items->kind == DRAWING_GRID)
        return !word || read_tile(items->grid, word, item, err);
    int found = csv_find_name(items->names, items->count, word);
    if (found >= 0 && *word == '@' && strcmp(items->names[found], word) != 0)
        found = -1; /* @3 is a number, although a name may be 3 */
    if ((found < 0 && !text_to_int(word + (*word == '@'), &found)) || found < 0 ||
        found >= items->count)
        return FAIL(err, "there is no %s '%s'; the first of %d is %s", what, word, items->count,
                    items->names[0]);
    *item = found;
    return true;
}

bool verb_read_sensor(const struct session *session, const char *word, int *sensor,
                      struct error *err)
{
    *sensor = session->selection.cursor;
    return verb_read_item(session->selection.sensors, "sensor", word, sensor, err);
}

void completions_add_items(struct completions *completions, const struct drawing *items)
{
    for (int i = 0; items->kind != DRAWING_GRID && i < items->count; i++)
        completions_add(completions, items->names[i]);
}

void complete_sensors(const struct verb_call *call, struct completions *completions)
{
    completions_add_items(completions, call->session->selection.sensors);
    if (call->count == 0)
        completions_add(completions, "all");
}

/* Also makes `inner` the call without its first word. */
static const struct verb *find_action(const struct verb *actions, const struct verb_call *call,
                                      struct verb_call *inner)
{
    *inner = (struct verb_call){call->session, call->context, call->count - 1, call->words + 1,
                                .rest = ""};
    for (const struct verb *action = actions; action->name; action++)
        if (strcmp(action->name, call->words[0]) == 0)
            return action;
    return NULL;
}

bool verb_run_action(const char *verb, const struct verb *actions, const struct verb_call *call,
                     struct error *err)
{
    struct verb_call inner;
    char text[2048] = "";
    if (call->count == 0) {
        for (const struct verb *action = actions; action->name; action++)
            text_append(text, sizeof text, "%s%s %-11s %-21s %s", *text ? "\n" : "", verb,
                        action->name, action->operands, action->help);
        return session_say(call->session, MESSAGE_RESULT, "%s", text);
    }
    const struct verb *action = find_action(actions, call, &inner);
    if (!action)
        return FAIL(err, "`%s` cannot '%s'; alone, it lists what it can", verb, call->words[0]);
    if (inner.count < action->min_words || inner.count > action->max_words)
        return FAIL(err, "usage: %s %s %s", verb, action->name, action->operands);
    return action->run(&inner, err);
}

void verb_complete_action(const struct verb *actions, const struct verb_call *call,
                          struct completions *completions)
{
    struct verb_call inner;
    const struct verb *action = call->count > 0 ? find_action(actions, call, &inner) : NULL;
    if (action)
        complete_verb(action, &inner, completions);
    for (action = actions; call->count == 0 && action->name; action++)
        completions_add(completions, action->name);
}

void verb_complete_file(const struct verb_call *call, struct completions *completions)
{
    (void)call;
    completions_add_files(completions);
}
