/* Commands that print, remember and check values. */
#include <math.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/text.h"

static bool print_all(const struct verb_call *call, const char *const *names, int count,
                      struct error *err)
{
    char text[3 * VERB_LINE_SIZE] = "", value[VALUE_SIZE];
    for (int i = 0; i < count; i++) {
        if (!session_value(call->session, names[i], value, err))
            return false;
        text_append(text, sizeof text, "%s%s = %s", i ? "\n" : "", names[i], value);
    }
    return session_say(call->session, MESSAGE_RESULT, "%s", text);
}

static bool run_print(const struct verb_call *call, struct error *err)
{
    if (call->count > 0)
        return print_all(call, call->words, call->count, err);
    struct completions all = {.prefix = ""};
    complete_values(call, &all);
    int known = 0;
    char value[VALUE_SIZE];
    for (int i = 0; i < all.count; i++)
        if (session_value(call->session, all.words[i], value, err))
            all.words[known++] = all.words[i];
    const bool ok = print_all(call, all.words, known, err);
    arena_done(&all.arena);
    return ok;
}

static bool run_echo(const struct verb_call *call, struct error *err)
{
    char text[VERB_LINE_SIZE];
    return session_expand(call->session, call->rest, text, sizeof text, err) &&
           session_say(call->session, MESSAGE_RESULT, "%s", text);
}

/* A number, or a value's name. */
static bool evaluate(struct session *session, const char *operand, char text[VALUE_SIZE],
                     struct error *err)
{
    double number;
    if (!text_to_real(operand, &number))
        return session_value(session, operand, text, err);
    snprintf(text, VALUE_SIZE, "%s", operand);
    return true;
}

/* `words` are a value, or two with a sign between them. */
static bool calculate(struct session *session, int count, const char *const *words,
                      char text[VALUE_SIZE], struct error *err)
{
    static const char *const signs[] = {"+", "-", "*", "/", NULL};
    char other[VALUE_SIZE];
    double a, b;
    int sign = 0;
    if (count == 1)
        return evaluate(session, words[0], text, err);
    if (!verb_read_choice(words[1], "the sign", signs, &sign, err) ||
        !evaluate(session, words[0], text, err) || !evaluate(session, words[2], other, err))
        return false;
    if (!text_to_real(text, &a) || !text_to_real(other, &b))
        return FAIL(err, "%s and %s are not both numbers", text, other);
    const double results[] = {a + b, a - b, a * b, a / b};
    if (!isfinite(results[sign]))
        return FAIL(err, "%s %s %s is not finite", text, signs[sign], other);
    text_from_real(text, VALUE_SIZE, results[sign]);
    return true;
}

static bool run_let(const struct verb_call *call, struct error *err)
{
    struct session *session = call->session;
    const char *name = call->words[0];
    struct variable variable = {0};
    const int first = call->count == 2 ? 1 : 2;
    if (call->count == 4 || (first == 2 && strcmp(call->words[1], "=") != 0))
        return FAIL(err, "usage: let NAME = VALUE [+|-|*|/ VALUE]");
    int slot = 0;
    while (slot < session->variable_count && strcmp(session->variables[slot].name, name) != 0)
        slot++;
    if (!*name || strlen(name) >= NAME_SIZE || strchr("0123456789.+-", *name) ||
        strpbrk(name, "<>=![]{} "))
        return FAIL(err, "'%s' cannot be a name", name);
    if (slot == session->variable_count && session_value(session, name, variable.text, err))
        return FAIL(err, "%s is a value of opo's own; choose another name", name);
    if (slot == MAX_VARIABLES)
        return FAIL(err, "there are %d names already", MAX_VARIABLES);
    if (!calculate(session, call->count - first, call->words + first, variable.text, err))
        return false;
    snprintf(variable.name, sizeof variable.name, "%s", name);
    session->variables[slot] = variable;
    session->variable_count += slot == session->variable_count;
    return true;
}

static bool is_word(const char *text)
{
    double number;
    return !text_to_real(text, &number) && *text != '#';
}

bool session_compare(struct session *session, const char *text, bool *holds, struct error *err)
{
    struct text_comparison comparison;
    char left[VALUE_SIZE], right[VALUE_SIZE];
    if (!comparison_parse(&comparison, text, err) || !evaluate(session, comparison.left, left, err))
        return false;
    /* Against a word, such as a stage's name, the right side is a word too unless `let` made it. */
    bool literal = is_word(left) && comparison.relation >= EQUAL;
    for (int i = 0; i < session->variable_count; i++)
        literal = literal && strcmp(session->variables[i].name, comparison.right) != 0;
    if (literal || strcmp(comparison.right, "nan") == 0)
        snprintf(right, sizeof right, "%s", comparison.right);
    else if (!evaluate(session, comparison.right, right, err))
        return false;
    double a, b;
    *holds = text_to_real(left, &a) && text_to_real(right, &b)
                 ? relation_holds(comparison.relation, a, b)
                 : comparison.relation == (strcmp(left, right) == 0 ? EQUAL : UNEQUAL);
    if (!*holds)
        error_set(err, "%s is false: %s against %s", text, left, right);
    return true;
}

static bool run_assert(const struct verb_call *call, struct error *err)
{
    bool holds;
    return session_compare(call->session, call->rest, &holds, err) && holds;
}

static bool run_commands(const struct verb_call *call, struct error *err)
{
    (void)err;
    char text[3 * VERB_LINE_SIZE] = "";
    const struct verb *verb;
    for (int i = 0; (verb = session_verb(call->session, i)); i++)
        text_append(text, sizeof text, "%s%s%s%s\n    %s", i ? "\n" : "", verb->name,
                    *verb->operands ? " " : "", verb->operands, verb->help);
    return session_say(call->session, MESSAGE_RESULT, "%s", text);
}

static bool run_quit(const struct verb_call *call, struct error *err)
{
    (void)err;
    call->session->quitting = true;
    return true;
}

const struct verb script_verbs[] = {
    {"print", "[NAME]...", "show values, such as regret, map.cost or pi[3,4]", 0, VERB_MAX_WORDS,
     run_print, complete_values},
    {"echo", "[TEXT]", "show text, with each {NAME} filled in", 0, VERB_MAX_WORDS, run_echo, NULL},
    {"let", "NAME = VALUE [+|-|*|/ VALUE]", "remember a value", 2, 5, run_let, complete_values},
    {"assert", "VALUE < VALUE", "fail unless a comparison holds", 1, VERB_MAX_WORDS, run_assert,
     complete_values},
    {"commands", "", "list all commands", 0, 0, run_commands, NULL},
    {"quit", "", "save and leave", 0, 0, run_quit, NULL},
    {0},
};
