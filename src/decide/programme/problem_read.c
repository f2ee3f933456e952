/* Problem files, checked strictly. */
#include <ctype.h>
#include <strings.h>

#include "opo/io/json.h"
#include "opo/solve/dense.h"
#include "problem_entries.h"

/* Reads each element of the document's list of that key. */
static bool read_list(struct reader *reader, const char *key,
                      bool (*read)(struct reader *, json_t *, int))
{
    const json_t *list = json_object_get(reader->problem->document, key);
    const size_t top = reader_enter_key(reader, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const size_t outer = reader_enter_index(reader, i);
        if (!read(reader, json_array_get(list, i), (int)i))
            return false;
        reader_leave(reader, outer);
    }
    return reader_leave(reader, top);
}

static bool read_variable(struct reader *reader, json_t *name, int index)
{
    reader->problem->variables[index] = json_string_value(name);
    return json_is_string(name)
               ? reader_add_name(reader, reader->variables, json_string_value(name))
               : FAIL(reader->err, "expected a name in quotes");
}

static bool read_field(struct reader *reader, const json_t *object, const char *key, double *number)
{
    const size_t outer = reader_enter_key(reader, key);
    return reader_number(reader, json_object_get(object, key), number) &&
           reader_leave(reader, outer);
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
    if (!reader_add_name(reader, reader->symbols, unknown->name) ||
        !reader_check_keys(reader, object, " min max start value ") ||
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
    const size_t top = reader_enter_key(reader, "unknowns");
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
        const size_t outer = reader_enter_key(reader, name);
        unknown->name = name;
        if (!read_unknown(reader, value, unknown))
            return false;
        reader_leave(reader, outer);
    }
    return reader_leave(reader, top);
}

static bool read_bounds(struct reader *reader, const char *key, enum slot_kind kind, double *bounds)
{
    json_t *value = json_object_get(reader->problem->document, key);
    const size_t top = reader_enter_key(reader, key);
    return (!value || reader_bounds(reader, value, (struct slot){.kind = kind}, bounds)) &&
           reader_leave(reader, top);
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

static bool read_quadratic(struct reader *reader, json_t *value, int index)
{
    struct problem *problem = reader->problem;
    const int n = problem->variable_count;
    double *matrix = ARENA_ARRAY(&problem->arena, double, n *n);
    if (!matrix)
        return FAIL_MEMORY(reader->err);
    const size_t outer = reader_enter_key(reader, "quadratic");
    const struct slot slot = {SLOT_QUADRATIC, .objective = index};
    const int slots = reader->slot_count;
    if (!reader_matrix(reader, value, slot, matrix))
        return false;
    /* A matrix of zeros is none, so that the searches for linear programs apply. */
    if (reader->slot_count == slots && dense_largest(matrix, n * n) == 0)
        return reader_leave(reader, outer);
    problem->objectives[index].quadratic = matrix;
    return rounding_settle(&problem->objectives[index], n, reader->slot_count == slots,
                           reader->err) &&
           reader_leave(reader, outer);
}

static bool read_linear(struct reader *reader, json_t *value, struct slot slot, double *entries)
{
    const size_t outer = reader_enter_key(reader, "linear");
    return reader_vector(reader, value, slot, entries) && reader_leave(reader, outer);
}

static bool read_terms(struct reader *reader, const json_t *object, int index)
{
    static const char *const keys[] = {
        [TERM_LOG] = "log", [TERM_POWER] = "power", [TERM_ISOELASTIC] = "isoelastic"};
    for (enum term_kind kind = TERM_LOG; kind <= TERM_ISOELASTIC; kind++) {
        json_t *value = json_object_get(object, keys[kind]);
        const size_t outer = reader_enter_key(reader, keys[kind]);
        if (value && json_array_size(json_object_get(reader->problem->document, "integer")) > 0)
            return FAIL(reader->err, "logarithms and powers do not go with whole-number variables");
        if (value && !reader_terms(reader, value, index, kind))
            return false;
        reader_leave(reader, outer);
    }
    return true;
}

static bool read_objective(struct reader *reader, json_t *object, int index)
{
    struct problem *problem = reader->problem;
    struct objective *objective = &problem->objectives[index];
    if (!reader_check_keys(reader, object,
                           " name sense linear quadratic log power isoelastic description ") ||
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
           (!linear || read_linear(reader, linear, slot, objective->linear)) &&
           read_terms(reader, object, index);
}

static bool read_end(struct reader *reader, const json_t *object, const char *key,
                     enum slot_kind kind, int row)
{
    const json_t *value = json_object_get(object, key);
    double *ends = kind == SLOT_LOWER ? reader->problem->lower : reader->problem->upper;
    const size_t outer = reader_enter_key(reader, key);
    return (!value || reader_entry(reader, value, (struct slot){kind, .row = row}, &ends[row])) &&
           reader_leave(reader, outer);
}

static bool read_constraint(struct reader *reader, json_t *object, int index)
{
    struct problem *problem = reader->problem;
    const int n = problem->variable_count, row = n + index;
    if (!reader_check_keys(reader, object, " name linear min max equals description ") ||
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
    if (equation && problem->lower[row] != problem->upper[row])
        return FAIL(reader->err, "equals needs a name, or a number below 1e20 in size");
    return reader->slot_count > slots ||
           check_order(reader, problem->lower[row], problem->upper[row]);
}

static bool count_list(struct reader *reader, const char *key, int least, int most, int *count)
{
    const json_t *list = json_object_get(reader->problem->document, key);
    const size_t top = reader_enter_key(reader, key);
    *count = (int)json_array_size(list);
    if (!json_is_array(list) && (list || least > 0))
        return FAIL(reader->err, list ? "expected a list, [...]" : "missing");
    if (*count < least)
        return FAIL(reader->err, "the list is empty");
    if (*count > most)
        return FAIL(reader->err, "%d entries; the limit is %d", *count, most);
    return reader_leave(reader, top);
}

static bool allocate(struct reader *reader)
{
    struct problem *problem = reader->problem;
    struct arena *arena = &problem->arena;
    if (!count_list(reader, "variables", 1, PROBLEM_MAX_VARIABLES, &problem->variable_count) ||
        !count_list(reader, "objectives", 1, PROBLEM_MAX_OBJECTIVES, &problem->objective_count) ||
        !count_list(reader, "constraints", 0, PROBLEM_MAX_CONSTRAINTS, &problem->constraint_count))
        return false;
    const int n = problem->variable_count, m = problem->constraint_count;
    problem->variables = ARENA_ARRAY(arena, const char *, n);
    problem->objectives = ARENA_ARRAY(arena, struct objective, problem->objective_count);
    problem->constraints = ARENA_ARRAY(arena, const char *, m);
    problem->signals = ARENA_ARRAY(arena, const char *, PROBLEM_MAX_SIGNALS);
    problem->signal_places = ARENA_ARRAY(arena, const char *, PROBLEM_MAX_SIGNALS);
    problem->signal_faults = ARENA_ARRAY(arena, const char *, PROBLEM_MAX_SIGNALS);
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
        if (problem->signal_faults[s] && strstr(problem->signals[s], name))
            return FAIL(reader->err, "%s: %s", problem->signal_places[s],
                        problem->signal_faults[s]);
        size_t shared = 0;
        while (name[shared] && tolower((unsigned char)name[shared]) ==
                                   tolower((unsigned char)problem->signals[s][shared]))
            shared++;
        if (shared > most) {
            most = shared;
            likeliest = s;
        }
    }
    reader_enter_key(reader, "unknowns");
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
    if (problem->arena.failed)
        return FAIL_MEMORY(reader->err);
    for (int s = 0; s < reader->slot_count; s++) {
        struct slot slot = reader->slots[s];
        if (slot.symbol >= 0 && slot.symbol < problem->unknown_count) {
            problem->unknown_slots[problem->unknown_slot_count++] = slot;
        } else {
            slot.symbol -= slot.formula ? 0 : problem->unknown_count;
            problem->signal_slots[problem->signal_slot_count++] = slot;
        }
    }
    for (int k = 0; k < problem->unknown_count; k++)
        if (!problem->unknowns[k].kinds)
            return explain_unused(reader, problem->unknowns[k].name);
    return true;
}

static bool read_integer(struct reader *reader, json_t *name, int index)
{
    (void)index;
    struct problem *problem = reader->problem;
    const json_t *variable = json_object_get(reader->variables, json_string_value(name));
    if (!variable)
        return FAIL(reader->err, "expected the name of a variable");
    if (!problem->integer &&
        !(problem->integer = ARENA_ARRAY(&problem->arena, bool, problem->variable_count)))
        return FAIL_MEMORY(reader->err);
    return problem->integer[json_integer_value(variable)] = true;
}

/* The values that `opo iop --by` saved. */
static bool read_groups(struct reader *reader, json_t *by, json_t *groups)
{
    struct problem *problem = reader->problem;
    if ((by || groups) && (!json_is_string(by) || !json_is_object(groups)))
        return FAIL(reader->err, "by, a column's name, and groups, an object, go together");
    problem->by = json_string_value(by);
    const size_t top = reader_enter_key(reader, "groups");
    const char *name;
    json_t *values;
    json_object_foreach(groups, name, values)
    {
        const size_t outer = reader_enter_key(reader, name);
        double value;
        for (int k = 0; k < problem->unknown_count; k++)
            if (!read_field(reader, values, problem->unknowns[k].name, &value))
                return false;
        reader_leave(reader, outer);
    }
    return reader_leave(reader, top);
}

static bool read_layout(struct reader *reader, json_t *table)
{
    struct choice_layout *layout = &reader->problem->layout;
    json_t *keys = NULL;
    const size_t outer = reader_enter_key(reader, "table");
    bool ok = !table || json_unpack(table, "{ss s?s s?o !}", "chosen", &layout->chosen,
                                    "alternative", &layout->alternative, "case", &keys) == 0;
    layout->key_count = json_is_string(keys) ? 1 : (int)json_array_size(keys);
    ok &= layout->key_count <= CHOICE_MAX_KEYS && !layout->alternative == !layout->key_count;
    for (int i = 0; ok && i < layout->key_count; i++)
        ok = (layout->keys[i] =
                  json_string_value(json_is_string(keys) ? keys : json_array_get(keys, i)));
    return ok ? reader_leave(reader, outer)
              : FAIL(reader->err,
                     "expected the column chosen, and for a long table alternative and case, a "
                     "list of up to %d",
                     CHOICE_MAX_KEYS);
}

static bool read_problem(struct reader *reader)
{
    struct problem *problem = reader->problem;
    json_t *root = problem->document;
    int integers;
    return reader_check_keys(
               reader, root,
               " variables integer lower upper unknowns objectives constraints by groups"
               " table name description format version ") &&
           allocate(reader) && read_list(reader, "variables", read_variable) &&
           read_unknowns(reader, json_object_get(root, "unknowns")) &&
           read_bounds(reader, "lower", SLOT_LOWER, problem->lower) &&
           read_bounds(reader, "upper", SLOT_UPPER, problem->upper) &&
           read_list(reader, "objectives", read_objective) &&
           read_list(reader, "constraints", read_constraint) &&
           count_list(reader, "integer", 0, PROBLEM_MAX_VARIABLES, &integers) &&
           read_list(reader, "integer", read_integer) &&
           read_groups(reader, json_object_get(root, "by"), json_object_get(root, "groups")) &&
           read_layout(reader, json_object_get(root, "table")) && sort_slots(reader);
}

/* Fills in a problem that has only its document, its source and its arena. */
static bool read_document(struct problem *problem, const json_t *names, struct error *err)
{
    json_auto_t *variables = json_object(), *symbols = json_object(), *formulas = json_object();
    struct reader reader = {problem, variables, symbols, formulas, names, .err = err};
    const bool ok = read_problem(&reader) || FAIL_AT(err, "%s%s%s", problem->source,
                                                     *reader.place ? ": " : "", reader.place);
    free(reader.slots);
    return ok;
}

bool problem_prefer_names(struct problem *problem, const char *const *names, int count,
                          struct error *err)
{
    json_auto_t *texts = json_object();
    for (int f = 0; f < problem->formula_count; f++)
        for (int i = 0; i < count; i++)
            if (strcasecmp(problem->formulas[f]->text, names[i]) == 0)
                json_object_set_new(texts, problem->formulas[f]->text, json_true());
    if (json_object_size(texts) == 0)
        return true;
    *problem =
        (struct problem){problem->source, .document = problem->document, .arena = problem->arena};
    return read_document(problem, texts, err);
}

/* Takes over the document, which is NULL if it could not be read. */
static struct problem *problem_from_json(json_t *document, const char *name, struct error *err)
{
    json_auto_t *root = document;
    /* A file written by hand may leave out its format, its version or both. */
    json_auto_t *stamp = json_pack("{ss si}", "format", PROBLEM_FORMAT, "version", 1);
    json_object_update_existing(stamp, root);
    if (!root || !json_check_format(stamp, name, PROBLEM_FORMAT, PROBLEM_VERSION, err))
        return NULL;
    OWNED(problem_delete) struct problem *problem = checked(calloc(1, sizeof *problem), err);
    if (!problem)
        return NULL;
    problem->document = TAKE(root);
    problem->source = arena_copy_text(&problem->arena, name);
    return read_document(problem, NULL, err) ? TAKE(problem) : NULL;
}

struct problem *problem_load(const char *path, struct error *err)
{
    return problem_from_json(json_file_load(path, err), path, err);
}

struct problem *problem_parse(const char *text, size_t size, const char *name, struct error *err)
{
    return problem_from_json(json_text_load(text, size, name, err), name, err);
}
