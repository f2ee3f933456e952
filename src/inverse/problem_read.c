/* Problem files, checked strictly. A place is a path into the JSON, as in constraints[0].max. */
#include <ctype.h>
#include <stdlib.h>

#include "opo/base/macros.h"
#include "opo/inverse/problem.h"
#include "opo/io/json.h"
#include "opo/solve/dense.h"

enum { PLACE_SIZE = 512, NO_SYMBOL = -1 };

/* Larger numbers would overflow when multiplied. */
static const double LARGEST_ENTRY = 1e50;

/* Other solvers' files write "no bound" as a number from here up. */
static const double NO_BOUND = 1e20;

static const double SYMMETRY_TOLERANCE = 1e-9;

struct reader {
    struct problem *problem;
    json_t *variables, *symbols; /* name to index; signals are numbered after the unknowns */
    struct slot *slots;
    int slot_count, slot_capacity;
    char place[PLACE_SIZE];
    struct error *err;
};

/* Extends the place, and gives the length at which leave() restores it. */
static size_t enter_key(struct reader *reader, const char *key)
{
    const size_t length = strlen(reader->place);
    snprintf(reader->place + length, PLACE_SIZE - length, "%s%s", length ? "." : "", key);
    return length;
}

static size_t enter_index(struct reader *reader, size_t index)
{
    const size_t length = strlen(reader->place);
    snprintf(reader->place + length, PLACE_SIZE - length, "[%zu]", index);
    return length;
}

/* Is true, to end a chain of steps. A failure leaves the place standing, for its message. */
static bool leave(struct reader *reader, size_t length)
{
    reader->place[length] = '\0';
    return true;
}

static int index_in(const json_t *names, const char *name)
{
    const json_t *index = json_object_get(names, name);
    return index ? (int)json_integer_value(index) : NO_SYMBOL;
}

static bool add_name(struct reader *reader, json_t *names, const char *name)
{
    if (!*name)
        return FAIL(reader->err, "a name cannot be empty");
    if (index_in(reader->variables, name) >= 0)
        return FAIL(reader->err, "'%s' is already the name of a variable", name);
    json_t *index = json_integer((json_int_t)json_object_size(names));
    return json_object_set_new(names, name, index) == 0 || FAIL_MEMORY(reader->err);
}

/* `known` lists the keys, each between spaces. */
static bool check_keys(struct reader *reader, json_t *object, const char *known)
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

static bool check_list(struct reader *reader, const json_t *list, int least, int most)
{
    if (!json_is_array(list))
        return FAIL(reader->err, list ? "expected a list, [...]" : "missing");
    if (json_array_size(list) < (size_t)least)
        return FAIL(reader->err, "the list is empty");
    if (json_array_size(list) > (size_t)most)
        return FAIL(reader->err, "%zu entries; the limit is %d", json_array_size(list), most);
    return true;
}

static bool read_number(struct reader *reader, const json_t *value, double *number)
{
    if (!json_is_number(value))
        return FAIL(reader->err, value ? "expected a number" : "missing");
    *number = json_number_value(value);
    return fabs(*number) <= LARGEST_ENTRY ||
           FAIL(reader->err, "%g is too large; the limit is %g", *number, LARGEST_ENTRY);
}

static bool add_signal(struct reader *reader, const char *name)
{
    struct problem *problem = reader->problem;
    char *end;
    strtod(name, &end);
    if (*name && !*end)
        return FAIL(reader->err, "\"%s\" is text; write a number without quotes", name);
    if (problem->signal_count == PROBLEM_MAX_SIGNALS)
        return FAIL(reader->err, "more than %d signals", PROBLEM_MAX_SIGNALS);
    problem->signals[problem->signal_count] = name;
    problem->signal_places[problem->signal_count++] =
        arena_copy_text(&problem->arena, reader->place);
    return add_name(reader, reader->symbols, name);
}

static bool add_slot(struct reader *reader, struct slot slot, const char *name)
{
    if (index_in(reader->symbols, name) < 0 && !add_signal(reader, name))
        return false;
    if (reader->slot_count == reader->slot_capacity) {
        reader->slot_capacity = 2 * reader->slot_capacity + 64;
        struct slot *slots = reallocarray(reader->slots, reader->slot_capacity, sizeof *slots);
        if (!slots)
            return FAIL_MEMORY(reader->err);
        reader->slots = slots;
    }
    slot.symbol = index_in(reader->symbols, name);
    reader->slots[reader->slot_count++] = slot;
    return true;
}

static bool read_entry(struct reader *reader, const json_t *value, struct slot slot, double *entry)
{
    const bool bound = slot.kind == SLOT_LOWER || slot.kind == SLOT_UPPER;
    const double outwards = slot.kind == SLOT_LOWER ? -1 : 1;
    if (bound && (json_is_null(value) || outwards * json_number_value(value) >= NO_BOUND))
        return true;
    *entry = 0;
    if (json_is_string(value))
        return add_slot(reader, slot, json_string_value(value));
    if (!json_is_number(value))
        return FAIL(reader->err, "expected a number or a name");
    return read_number(reader, value, entry);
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
        const size_t outer = enter_index(reader, i);
        if (!read(reader, json_array_get(whole, i), (int)i, slot, entries))
            return false;
        leave(reader, outer);
    }
    const char *name;
    json_t *value;
    json_object_foreach(whole, name, value)
    {
        const int variable = index_in(reader->variables, name);
        if (variable < 0)
            return FAIL(reader->err, "'%s' is not a variable", name);
        const size_t outer = enter_key(reader, name);
        if (!read(reader, value, variable, slot, entries))
            return false;
        leave(reader, outer);
    }
    return true;
}

static bool read_coefficient(struct reader *reader, json_t *value, int variable, struct slot slot,
                             double *entries)
{
    slot.column = variable;
    return read_entry(reader, value, slot, &entries[variable]);
}

static bool read_bound(struct reader *reader, json_t *value, int variable, struct slot slot,
                       double *entries)
{
    slot.row = variable;
    return read_entry(reader, value, slot, &entries[variable]);
}

static bool read_matrix_row(struct reader *reader, json_t *value, int variable, struct slot slot,
                            double *entries)
{
    slot.row = variable;
    return read_each(reader, value, read_coefficient, slot,
                     entries + variable * reader->problem->variable_count);
}

static bool read_variables(struct reader *reader, const json_t *list)
{
    struct problem *problem = reader->problem;
    const size_t top = enter_key(reader, "variables");
    if (!check_list(reader, list, 1, PROBLEM_MAX_VARIABLES))
        return false;
    problem->variable_count = (int)json_array_size(list);
    problem->variables = ARENA_ARRAY(&problem->arena, const char *, problem->variable_count);
    if (!problem->variables)
        return FAIL_MEMORY(reader->err);
    for (int i = 0; i < problem->variable_count; i++) {
        const size_t outer = enter_index(reader, i);
        problem->variables[i] = json_string_value(json_array_get(list, i));
        if (!problem->variables[i])
            return FAIL(reader->err, "expected a name in quotes");
        if (!add_name(reader, reader->variables, problem->variables[i]))
            return false;
        leave(reader, outer);
    }
    return leave(reader, top);
}

static bool read_field(struct reader *reader, const json_t *object, const char *key, double *number)
{
    const size_t outer = enter_key(reader, key);
    return read_number(reader, json_object_get(object, key), number) && leave(reader, outer);
}

/* An optional field that lies within the unknown's range. */
static bool read_within(struct reader *reader, const json_t *object, const char *key,
                        const struct unknown *unknown, double *number)
{
    if (!json_object_get(object, key))
        return true;
    if (!read_field(reader, object, key, number))
        return false;
    return (*number >= unknown->min && *number <= unknown->max) ||
           FAIL(reader->err, "%s %g is outside min %g and max %g", key, *number, unknown->min,
                unknown->max);
}

static bool check_order(struct reader *reader, double min, double max)
{
    return min <= max || FAIL(reader->err, "min %g is above max %g", min, max);
}

static bool read_unknown(struct reader *reader, json_t *object, struct unknown *unknown)
{
    unknown->value = NAN;
    if (!add_name(reader, reader->symbols, unknown->name) ||
        !check_keys(reader, object, " min max start value ") ||
        !read_field(reader, object, "min", &unknown->min) ||
        !read_field(reader, object, "max", &unknown->max) ||
        !check_order(reader, unknown->min, unknown->max) ||
        !read_within(reader, object, "value", unknown, &unknown->value))
        return false;
    unknown->start = isnan(unknown->value) ? (unknown->min + unknown->max) / 2 : unknown->value;
    return read_within(reader, object, "start", unknown, &unknown->start);
}

static bool read_unknowns(struct reader *reader, json_t *object)
{
    struct problem *problem = reader->problem;
    const size_t top = enter_key(reader, "unknowns");
    if (object && !json_is_object(object))
        return FAIL(reader->err, "expected an object that gives each name its min and max");
    if (json_object_size(object) > PROBLEM_MAX_UNKNOWNS)
        return FAIL(reader->err, "more than %d unknowns", PROBLEM_MAX_UNKNOWNS);
    problem->unknowns = ARENA_ARRAY(&problem->arena, struct unknown, json_object_size(object));
    if (problem->arena.failed)
        return FAIL_MEMORY(reader->err);
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        struct unknown *unknown = &problem->unknowns[problem->unknown_count++];
        const size_t outer = enter_key(reader, name);
        unknown->name = name;
        if (!read_unknown(reader, value, unknown))
            return false;
        leave(reader, outer);
    }
    return leave(reader, top);
}

static bool read_bounds(struct reader *reader, const char *key, enum slot_kind kind, double *bounds)
{
    json_t *value = json_object_get(reader->problem->document, key);
    const struct slot slot = {.kind = kind};
    const size_t top = enter_key(reader, key);
    if (json_is_array(value) || json_is_object(value))
        return read_each(reader, value, read_bound, slot, bounds) && leave(reader, top);
    for (int i = 0; value && i < reader->problem->variable_count; i++)
        if (!read_bound(reader, value, i, slot, bounds))
            return false;
    return leave(reader, top);
}

/* An optional "name"; without one, PREFIX and the number. */
static bool read_name(struct reader *reader, const json_t *object, const char *prefix, int index,
                      const char **name)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s%d", prefix, index + 1);
    const json_t *given = json_object_get(object, "name");
    if (given && !json_is_string(given))
        return FAIL(reader->err, "the name must be in quotes");
    *name = given ? json_string_value(given) : arena_copy_text(&reader->problem->arena, numbered);
    return *name || FAIL_MEMORY(reader->err);
}

/* The matrix was just read, and its slots start at `first`. */
static bool check_symmetry(struct reader *reader, double *matrix, int first)
{
    const int n = reader->problem->variable_count;
    int *symbols = calloc((size_t)n * n, sizeof *symbols);
    if (!symbols)
        return FAIL_MEMORY(reader->err);
    for (int s = first; s < reader->slot_count; s++)
        symbols[reader->slots[s].row * n + reader->slots[s].column] = reader->slots[s].symbol + 1;
    bool ok = true;
    for (int i = 0; ok && i < n; i++) {
        for (int j = 0; ok && j < i; j++) {
            const double below = matrix[i * n + j], above = matrix[j * n + i];
            const char *row = reader->problem->variables[i], *col = reader->problem->variables[j];
            if (symbols[i * n + j] != symbols[j * n + i] ||
                fabs(below - above) > SYMMETRY_TOLERANCE * fabs(below))
                ok =
                    FAIL(reader->err, "not symmetric: the entries for %s, %s and for %s, %s differ",
                         col, row, row, col);
            matrix[j * n + i] = below;
        }
    }
    free(symbols);
    return ok;
}

static bool read_quadratic(struct reader *reader, json_t *value, int index)
{
    struct problem *problem = reader->problem;
    const int n = problem->variable_count, first = reader->slot_count;
    double *matrix = ARENA_ARRAY(&problem->arena, double, n *n);
    if (!matrix)
        return FAIL_MEMORY(reader->err);
    problem->objectives[index].quadratic = matrix;
    const size_t outer = enter_key(reader, "quadratic");
    const struct slot slot = {SLOT_QUADRATIC, .objective = index};
    return read_each(reader, value, read_matrix_row, slot, matrix) &&
           check_symmetry(reader, matrix, first) && leave(reader, outer);
}

static bool read_linear(struct reader *reader, json_t *value, struct slot slot, double *entries)
{
    const size_t outer = enter_key(reader, "linear");
    return read_each(reader, value, read_coefficient, slot, entries) && leave(reader, outer);
}

static bool read_objective(struct reader *reader, json_t *object, int index)
{
    struct problem *problem = reader->problem;
    struct objective *objective = &problem->objectives[index];
    if (!check_keys(reader, object, " name sense linear quadratic description ") ||
        !read_name(reader, object, "f", index, &objective->name))
        return false;
    for (int k = 0; k < index; k++)
        if (strcmp(problem->objectives[k].name, objective->name) == 0)
            return FAIL(reader->err, "two objectives are named '%s'", objective->name);
    const json_t *given = json_object_get(object, "sense");
    const char *sense = given ? json_string_value(given) : "min";
    if (!sense || (strcmp(sense, "min") != 0 && strcmp(sense, "max") != 0))
        return FAIL(reader->err, "sense must be \"min\" or \"max\"");
    objective->maximise = strcmp(sense, "max") == 0;
    objective->linear = ARENA_ARRAY(&problem->arena, double, problem->variable_count);
    if (!objective->linear)
        return FAIL_MEMORY(reader->err);
    json_t *quadratic = json_object_get(object, "quadratic");
    json_t *linear = json_object_get(object, "linear");
    const struct slot slot = {SLOT_LINEAR, .objective = index};
    return (!quadratic || read_quadratic(reader, quadratic, index)) &&
           (!linear || read_linear(reader, linear, slot, objective->linear));
}

static bool read_end(struct reader *reader, const json_t *object, const char *key,
                     enum slot_kind kind, int row)
{
    const json_t *value = json_object_get(object, key);
    double *ends = kind == SLOT_LOWER ? reader->problem->lower : reader->problem->upper;
    const size_t outer = enter_key(reader, key);
    return (!value || read_entry(reader, value, (struct slot){kind, .row = row}, &ends[row])) &&
           leave(reader, outer);
}

static bool read_constraint(struct reader *reader, json_t *object, int index)
{
    struct problem *problem = reader->problem;
    const int n = problem->variable_count, row = n + index;
    if (!check_keys(reader, object, " name linear min max equals description ") ||
        !read_name(reader, object, "c", index, &problem->constraints[index]))
        return false;
    const bool equation = json_object_get(object, "equals") != NULL;
    const bool range = json_object_get(object, "min") || json_object_get(object, "max");
    if (equation == range)
        return FAIL(reader->err, "a constraint needs either equals, or min, max or both");
    const struct slot slot = {SLOT_COEFFICIENT, .row = row};
    if (!read_linear(reader, json_object_get(object, "linear"), slot, problem->matrix + index * n))
        return false;
    const int slots = reader->slot_count;
    if (!read_end(reader, object, equation ? "equals" : "min", SLOT_LOWER, row) ||
        !read_end(reader, object, equation ? "equals" : "max", SLOT_UPPER, row))
        return false;
    return reader->slot_count > slots ||
           check_order(reader, problem->lower[row], problem->upper[row]);
}

static bool read_list(struct reader *reader, const char *key,
                      bool (*read)(struct reader *, json_t *, int))
{
    const json_t *list = json_object_get(reader->problem->document, key);
    const size_t top = enter_key(reader, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const size_t outer = enter_index(reader, i);
        if (!read(reader, json_array_get(list, i), (int)i))
            return false;
        leave(reader, outer);
    }
    return leave(reader, top);
}

static bool count_list(struct reader *reader, const char *key, int least, int most, int *count)
{
    const json_t *list = json_object_get(reader->problem->document, key);
    const size_t top = enter_key(reader, key);
    *count = (int)json_array_size(list);
    return ((!list && least == 0) || check_list(reader, list, least, most)) && leave(reader, top);
}

static bool allocate(struct reader *reader)
{
    struct problem *problem = reader->problem;
    struct arena *arena = &problem->arena;
    if (!count_list(reader, "objectives", 1, PROBLEM_MAX_OBJECTIVES, &problem->objective_count) ||
        !count_list(reader, "constraints", 0, PROBLEM_MAX_CONSTRAINTS, &problem->constraint_count))
        return false;
    const int n = problem->variable_count, m = problem->constraint_count;
    problem->objectives = ARENA_ARRAY(arena, struct objective, problem->objective_count);
    problem->constraints = ARENA_ARRAY(arena, const char *, m);
    problem->signals = ARENA_ARRAY(arena, const char *, PROBLEM_MAX_SIGNALS);
    problem->signal_places = ARENA_ARRAY(arena, const char *, PROBLEM_MAX_SIGNALS);
    problem->matrix = ARENA_ARRAY(arena, double, m *n);
    problem->lower = ARENA_ARRAY(arena, double, n + m);
    problem->upper = ARENA_ARRAY(arena, double, n + m);
    if (arena->failed)
        return FAIL_MEMORY(reader->err);
    for (int i = 0; i < n + m; i++) {
        problem->lower[i] = -INFINITY;
        problem->upper[i] = INFINITY;
    }
    return true;
}

/* The likely cause is a misspelling, which made a signal: name the one that shares most. */
static bool explain_unused(struct reader *reader, const char *name)
{
    const struct problem *problem = reader->problem;
    int likeliest = -1;
    size_t most = 0;
    for (int s = 0; s < problem->signal_count; s++) {
        size_t shared = 0;
        while (name[shared] && tolower((unsigned char)name[shared]) ==
                                   tolower((unsigned char)problem->signals[s][shared]))
            shared++;
        if (shared > most) {
            most = shared;
            likeliest = s;
        }
    }
    enter_key(reader, "unknowns");
    if (likeliest < 0)
        return FAIL(reader->err, "'%s' is used nowhere", name);
    return FAIL(reader->err, "'%s' is used nowhere; is '%s' at %s misspelt?", name,
                problem->signals[likeliest], problem->signal_places[likeliest]);
}

/* Parts the slots of unknowns from those of signals, and sees that every unknown has one. */
static bool sort_slots(struct reader *reader)
{
    struct problem *problem = reader->problem;
    problem->unknown_slots = ARENA_ARRAY(&problem->arena, struct slot, reader->slot_count);
    problem->signal_slots = ARENA_ARRAY(&problem->arena, struct slot, reader->slot_count);
    bool *used = ARENA_ARRAY(&problem->arena, bool, problem->unknown_count);
    if (problem->arena.failed)
        return FAIL_MEMORY(reader->err);
    for (int s = 0; s < reader->slot_count; s++) {
        struct slot slot = reader->slots[s];
        if (slot.symbol < problem->unknown_count) {
            used[slot.symbol] = true;
            problem->unknown_slots[problem->unknown_slot_count++] = slot;
        } else {
            slot.symbol -= problem->unknown_count;
            problem->signal_slots[problem->signal_slot_count++] = slot;
        }
    }
    for (int k = 0; k < problem->unknown_count; k++)
        if (!used[k])
            return explain_unused(reader, problem->unknowns[k].name);
    return true;
}

static bool read_problem(struct reader *reader)
{
    struct problem *problem = reader->problem;
    json_t *root = problem->document;
    return check_keys(reader, root,
                      " variables lower upper unknowns objectives constraints"
                      " name description format version ") &&
           read_variables(reader, json_object_get(root, "variables")) &&
           read_unknowns(reader, json_object_get(root, "unknowns")) && allocate(reader) &&
           read_bounds(reader, "lower", SLOT_LOWER, problem->lower) &&
           read_bounds(reader, "upper", SLOT_UPPER, problem->upper) &&
           read_list(reader, "objectives", read_objective) &&
           read_list(reader, "constraints", read_constraint) && sort_slots(reader);
}

/* A file written by hand may leave out its format, its version or both. */
static bool check_version(const json_t *root, const char *name, struct error *err)
{
    json_t *format = json_object_get(root, "format"), *version = json_object_get(root, "version");
    json_t *stamp =
        json_pack("{so so}", "format", format ? json_incref(format) : json_string(PROBLEM_FORMAT),
                  "version", version ? json_incref(version) : json_integer(1));
    const bool ok = json_check_format(stamp, name, PROBLEM_FORMAT, PROBLEM_VERSION, err);
    json_decref(stamp);
    return ok;
}

/* Takes over the document. */
static struct problem *problem_from_json(json_t *document, const char *name, struct error *err)
{
    struct problem *problem = calloc(1, sizeof *problem);
    if (!problem) {
        json_decref(document);
        error_set(err, "out of memory");
        return NULL;
    }
    problem->document = document;
    problem->source = arena_copy_text(&problem->arena, name);
    struct reader reader = {problem, json_object(), json_object(), .err = err};
    const bool ok = check_version(document, name, err) &&
                    (read_problem(&reader) ||
                     FAIL_AT(err, "%s%s%s", name, *reader.place ? ": " : "", reader.place));
    json_decref(reader.variables);
    json_decref(reader.symbols);
    free(reader.slots);
    if (ok)
        return problem;
    problem_delete(problem);
    return NULL;
}

struct problem *problem_load(const char *path, struct error *err)
{
    json_t *document = json_file_load(path, err);
    return document ? problem_from_json(document, path, err) : NULL;
}

struct problem *problem_parse(const char *text, size_t size, const char *name, struct error *err)
{
    json_t *document = json_text_load(text, size, name, err);
    return document ? problem_from_json(document, name, err) : NULL;
}
