#include "problem_entries.h"

#include <math.h>
#include <string.h>

#include "opo/solve/milp.h"

size_t reader_enter_key(struct reader *reader, const char *key)
{
    const size_t length = strlen(reader->place);
    snprintf(reader->place + length, PLACE_SIZE - length, "%s%s", length ? "." : "", key);
    return length;
}

size_t reader_enter_index(struct reader *reader, size_t index)
{
    const size_t length = strlen(reader->place);
    snprintf(reader->place + length, PLACE_SIZE - length, "[%zu]", index);
    return length;
}

bool reader_leave(struct reader *reader, size_t length)
{
    reader->place[length] = '\0';
    return true;
}

static int index_in(const json_t *names, const char *name)
{
    const json_t *index = json_object_get(names, name);
    return index ? (int)json_integer_value(index) : -1;
}

bool reader_add_name(struct reader *reader, json_t *names, const char *name)
{
    if (!*name)
        return FAIL(reader->err, "a name cannot be empty");
    if (index_in(reader->variables, name) >= 0)
        return FAIL(reader->err, "'%s' is already the name of a variable", name);
    json_t *index = json_integer((json_int_t)json_object_size(names));
    return json_object_set_new(names, name, index) == 0 || FAIL_MEMORY(reader->err);
}

bool reader_check_keys(struct reader *reader, json_t *object, const char *known)
{
    if (!json_is_object(object))
        return FAIL(reader->err, "expected an object, {...}");
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        char word[PLACE_SIZE];
        snprintf(word, sizeof word, " %s ", key);
        if (strchr(key, ' ') || !strstr(known, word))
            return FAIL(reader->err, "unknown key '%s'; the keys here are:%.*s", key,
                        (int)strlen(known) - 1, known);
    }
    return true;
}

bool reader_number(struct reader *reader, const json_t *value, double *number)
{
    if (!json_is_number(value))
        return FAIL(reader->err, value ? "expected a number" : "missing");
    *number = json_number_value(value);
    return fabs(*number) <= PROBLEM_LARGEST ||
           FAIL(reader->err, "%g is too large; the limit is %g", *number, PROBLEM_LARGEST);
}

/* The name's number among the unknowns and then the signals, which it joins if new; or -1. */
static int find_symbol(struct reader *reader, const char *name, const char *fault)
{
    struct problem *problem = reader->problem;
    const int symbol = index_in(reader->symbols, name), s = problem->signal_count;
    if (symbol >= 0)
        return symbol;
    if (s == PROBLEM_MAX_SIGNALS) {
        error_set(reader->err, "more than %d signals", PROBLEM_MAX_SIGNALS);
        return -1;
    }
    problem->signals[problem->signal_count++] = name;
    problem->signal_places[s] = arena_copy_text(&problem->arena, reader->place);
    problem->signal_faults[s] = fault;
    return reader_add_name(reader, reader->symbols, name) ? problem->unknown_count + s : -1;
}

/* NULL if the text is a name. One that only looks like a formula may yet be a column's, so its
 * `fault` waits until no column has it. */
static struct formula *parse_entry(struct reader *reader, const char *text, const char **fault)
{
    if (index_in(reader->symbols, text) >= 0 || formula_is_plain_name(text) ||
        json_object_get(reader->names, text))
        return NULL;
    struct error why;
    struct formula *formula = formula_parse(text, &reader->problem->arena, &why);
    for (int i = 0; formula && i < formula->count; i++) {
        const struct formula_step *step = &formula->steps[i];
        if (step->op == FORMULA_SIGNAL && index_in(reader->variables, step->name) >= 0)
            formula = FAIL_NULL(
                &why, "'%s' is a variable, and only unknowns and signals can stand in one",
                step->name);
    }
    if (!formula) {
        const int shown = 60;
        *fault = arena_format(&reader->problem->arena,
                              "'%.*s%s' is neither an unknown nor a column, nor a formula: %s",
                              shown, text, strlen(text) > shown ? "..." : "", why.message);
    }
    return formula;
}

/* Binds the formula's names, and adds it to the problem's. */
static bool add_formula(struct reader *reader, struct formula *formula)
{
    struct problem *problem = reader->problem;
    for (struct formula_step *step = formula->steps; step < formula->steps + formula->count;
         step++) {
        if (step->op != FORMULA_SIGNAL)
            continue;
        const int symbol = find_symbol(reader, step->name, NULL), p = problem->unknown_count;
        if (symbol < 0)
            return false;
        step->op = symbol < p ? FORMULA_UNKNOWN : FORMULA_SIGNAL;
        step->index = symbol < p ? symbol : symbol - p;
    }
    const bool affine = formula_is_affine(formula);
    for (int i = 0; !affine && i < formula->count; i++)
        if (formula->steps[i].op == FORMULA_UNKNOWN)
            problem->unknowns[formula->steps[i].index].nonlinear = true;
    formula->place = arena_copy_text(&problem->arena, reader->place);
    problem->formulas = arena_grow(&problem->arena, problem->formulas,
                                   (size_t)problem->formula_count, sizeof(const struct formula *));
    if (problem->arena.failed || json_object_set_new(reader->formulas, formula->text,
                                                     json_integer(problem->formula_count)) != 0)
        return FAIL_MEMORY(reader->err);
    problem->formulas[problem->formula_count++] = formula;
    return true;
}

/* Gives the slot its name or its formula, and notes its kind in each of their unknowns. */
static bool read_text(struct reader *reader, const char *text, struct slot *slot)
{
    struct problem *problem = reader->problem;
    char *end;
    strtod(text, &end);
    if (*text && !*end && index_in(reader->symbols, text) < 0)
        return FAIL(reader->err, "\"%s\" is text; write a number without quotes", text);
    if (index_in(reader->formulas, text) < 0) {
        const char *fault = NULL;
        struct formula *formula = parse_entry(reader, text, &fault);
        if (!formula) {
            slot->symbol = find_symbol(reader, text, fault);
            if (slot->symbol >= 0 && slot->symbol < problem->unknown_count)
                problem->unknowns[slot->symbol].kinds |= 1U << slot->kind;
            return slot->symbol >= 0;
        }
        if (!add_formula(reader, formula))
            return false;
    }
    slot->formula = problem->formulas[index_in(reader->formulas, text)];
    slot->symbol = -1;
    for (int i = slot->formula->count - 1; i >= 0; i--) {
        if (slot->formula->steps[i].op == FORMULA_UNKNOWN) {
            slot->symbol = slot->formula->steps[i].index;
            problem->unknowns[slot->symbol].kinds |= 1U << slot->kind;
        }
    }
    return true;
}

static bool add_slot(struct reader *reader, struct slot slot, const char *text)
{
    if (!read_text(reader, text, &slot))
        return false;
    if (reader->slot_count == reader->slot_capacity) {
        reader->slot_capacity = 2 * reader->slot_capacity + 64;
        struct slot *slots = reallocarray(reader->slots, reader->slot_capacity, sizeof *slots);
        if (!slots)
            return FAIL_MEMORY(reader->err);
        reader->slots = slots;
    }
    reader->slots[reader->slot_count++] = slot;
    return true;
}

bool reader_entry(struct reader *reader, const json_t *value, struct slot slot, double *entry)
{
    const bool bound = slot.kind == SLOT_LOWER || slot.kind == SLOT_UPPER;
    const double outwards = slot.kind == SLOT_LOWER ? -1 : 1;
    if (bound && (json_is_null(value) || outwards * json_number_value(value) >= MILP_NO_BOUND))
        return true;
    *entry = 0;
    if (json_is_string(value))
        return add_slot(reader, slot, json_string_value(value));
    if (!json_is_number(value))
        return FAIL(reader->err, "expected a number, a name or a formula");
    return reader_number(reader, value, entry);
}

typedef bool element_reader(struct reader *reader, json_t *value, int variable, struct slot slot,
                            double *entries);

/* Reads a list with an element for each variable, or an object with some, by name. */
static bool read_each(struct reader *reader, json_t *whole, element_reader *read, struct slot slot,
                      double *entries)
{
    const int n = reader->problem->variable_count;
    if (!json_is_array(whole) && !json_is_object(whole))
        return FAIL(reader->err, "expected a list, or an object by variable name");
    if (json_is_array(whole) && json_array_size(whole) != (size_t)n)
        return FAIL(reader->err, "%zu entries for %d variables", json_array_size(whole), n);
    for (size_t i = 0; i < json_array_size(whole); i++) {
        const size_t outer = reader_enter_index(reader, i);
        if (!read(reader, json_array_get(whole, i), (int)i, slot, entries))
            return false;
        reader_leave(reader, outer);
    }
    const char *name;
    json_t *value;
    json_object_foreach(whole, name, value)
    {
        const int variable = index_in(reader->variables, name);
        if (variable < 0)
            return FAIL(reader->err, "'%s' is not a variable", name);
        const size_t outer = reader_enter_key(reader, name);
        if (!read(reader, value, variable, slot, entries))
            return false;
        reader_leave(reader, outer);
    }
    return true;
}

static bool read_coefficient(struct reader *reader, json_t *value, int variable, struct slot slot,
                             double *entries)
{
    slot.column = variable;
    return reader_entry(reader, value, slot, &entries[variable]);
}

static bool read_bound(struct reader *reader, json_t *value, int variable, struct slot slot,
                       double *entries)
{
    slot.row = variable;
    return reader_entry(reader, value, slot, &entries[variable]);
}

static bool read_matrix_row(struct reader *reader, json_t *value, int variable, struct slot slot,
                            double *entries)
{
    slot.row = variable;
    return read_each(reader, value, read_coefficient, slot,
                     entries + variable * reader->problem->variable_count);
}

/* Equal, and never zero, for slots of the same text. */
static int identity_of(const struct reader *reader, const struct slot *slot)
{
    return slot->formula ? -1 - index_in(reader->formulas, slot->formula->text) : 1 + slot->symbol;
}

/* The matrix was just read, and its slots start at `first`. */
static bool check_symmetry(struct reader *reader, const double *matrix, int first)
{
    const int n = reader->problem->variable_count;
    OWNED(free) int *symbols = checked(calloc((size_t)n * n, sizeof *symbols), reader->err);
    if (!symbols)
        return false;
    for (int s = first; s < reader->slot_count; s++)
        symbols[reader->slots[s].row * n + reader->slots[s].column] =
            identity_of(reader, &reader->slots[s]);
    int row, col;
    bool ok = rounding_is_symmetric(matrix, n, &row, &col);
    for (int s = first; ok && s < reader->slot_count; s++) {
        row = reader->slots[s].row;
        col = reader->slots[s].column;
        ok = symbols[row * n + col] == symbols[col * n + row];
    }
    const char **names = reader->problem->variables;
    return ok || FAIL(reader->err, "not symmetric: the entries for %s, %s and for %s, %s differ",
                      names[col], names[row], names[row], names[col]);
}

bool reader_vector(struct reader *reader, json_t *value, struct slot slot, double *entries)
{
    return read_each(reader, value, read_coefficient, slot, entries);
}

bool reader_matrix(struct reader *reader, json_t *value, struct slot slot, double *entries)
{
    const int first = reader->slot_count;
    return read_each(reader, value, read_matrix_row, slot, entries) &&
           check_symmetry(reader, entries, first);
}

bool reader_bounds(struct reader *reader, json_t *value, struct slot slot, double *entries)
{
    if (json_is_array(value) || json_is_object(value))
        return read_each(reader, value, read_bound, slot, entries);
    for (int i = 0; i < reader->problem->variable_count; i++)
        if (!read_bound(reader, value, i, slot, entries))
            return false;
    return true;
}

/* An entry of a term, which is zero if `value` is NULL. */
static bool read_formula(struct reader *reader, const json_t *value, enum slot_kind kind,
                         const struct formula **formula)
{
    struct formula_step step = {FORMULA_NUMBER, .number = 0};
    struct slot slot = {.kind = kind};
    const int p = reader->problem->unknown_count;
    if (json_is_string(value)) {
        if (!read_text(reader, json_string_value(value), &slot))
            return false;
        step = (struct formula_step){slot.symbol < p ? FORMULA_UNKNOWN : FORMULA_SIGNAL,
                                     slot.symbol < p ? slot.symbol : slot.symbol - p,
                                     .name = json_string_value(value)};
    } else if (value && !reader_entry(reader, value, slot, &step.number)) {
        return false;
    }
    *formula = slot.formula ? slot.formula : formula_of(step, &reader->problem->arena);
    return *formula || FAIL_MEMORY(reader->err);
}

static bool read_part(struct reader *reader, const json_t *object, const char *key,
                      const struct formula **formula)
{
    const size_t outer = reader_enter_key(reader, key);
    const enum slot_kind kind = strcmp(key, "exponent") == 0 ? SLOT_EXPONENT : SLOT_TERM;
    return read_formula(reader, json_object_get(object, key), kind, formula) &&
           reader_leave(reader, outer);
}

/* The slot's row is the kind of term. */
static bool read_term(struct reader *reader, json_t *value, int variable, struct slot slot,
                      double *entries) /* NOLINT(readability-non-const-parameter) */
{
    (void)entries;
    struct problem *problem = reader->problem;
    struct term term = {slot.row, slot.objective, variable,
                        .place = arena_copy_text(&problem->arena, reader->place)};
    const bool logarithm = term.kind == TERM_LOG;
    if (json_is_null(value) || (json_is_number(value) && json_number_value(value) == 0))
        return true;
    if (!logarithm && !json_object_get(value, "exponent"))
        return FAIL(reader->err,
                    "expected an object with an exponent, and optionally a weight and an origin");
    if (json_is_object(value) &&
        !reader_check_keys(reader, value,
                           logarithm ? " weight origin " : " weight exponent origin "))
        return false;
    json_auto_t *one = json_integer(1);
    const bool weighed =
        json_object_get(value, "weight")
            ? read_part(reader, value, "weight", &term.weight)
            : read_formula(reader, json_is_object(value) ? one : value, SLOT_TERM, &term.weight);
    if (!weighed || !read_part(reader, value, "exponent", &term.exponent) ||
        !read_part(reader, value, "origin", &term.origin))
        return false;
    problem->terms =
        arena_grow(&problem->arena, problem->terms, (size_t)problem->term_count, sizeof term);
    if (problem->arena.failed)
        return FAIL_MEMORY(reader->err);
    problem->terms[problem->term_count++] = term;
    return true;
}

bool reader_terms(struct reader *reader, json_t *value, int objective, enum term_kind kind)
{
    return read_each(reader, value, read_term,
                     (struct slot){SLOT_TERM, .objective = objective, .row = kind}, NULL);
}
