/* The MPS format, free or in fixed columns, with the sections that solvers have added for the sense
 * and for squares (QPS). GLPK's own reader takes neither. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats.h"
#include "opo/base/macros.h"

enum { MAX_FIELDS = 6, LINE_SIZE = 4096, OBJECTIVE = -1 };

struct mps_parser {
    struct milp *milp;
    json_t *rows;              /* name to number, or to OBJECTIVE */
    char objective[LINE_SIZE]; /* its row's name, once that is known */
    char set[LINE_SIZE];       /* of this section's right-hand sides, ranges or bounds */
    bool whole;                /* between the markers INTORG and INTEND */
    char *fields[MAX_FIELDS + 1];
    int count;
    struct error *err;
};

static bool is(const char *word, const char *other)
{
    return strcasecmp(word, other) == 0;
}

static bool has_fields(const struct mps_parser *parser, bool right, const char *form)
{
    return right || FAIL(parser->err, "expected %s", form);
}

static bool read_number(const struct mps_parser *parser, int field, double most, double *value)
{
    char *end;
    *value = strtod(parser->fields[field], &end);
    if (*end || isnan(*value))
        return FAIL(parser->err, "'%.40s' is not a number", parser->fields[field]);
    return fabs(*value) <= most ||
           FAIL(parser->err, "%g is too large; the limit is %g", *value, most);
}

static bool find_row(const struct mps_parser *parser, int field, int *row)
{
    const json_t *number = json_object_get(parser->rows, parser->fields[field]);
    *row = (int)json_integer_value(number);
    return number || FAIL(parser->err, "'%s' is not under ROWS", parser->fields[field]);
}

static bool find_column(const struct mps_parser *parser, int field, int *column)
{
    *column = milp_find(parser->milp, parser->fields[field]);
    return *column >= 0 || FAIL(parser->err, "'%s' is not under COLUMNS", parser->fields[field]);
}

static bool check_set(struct mps_parser *parser, const char *name)
{
    if (!*parser->set)
        snprintf(parser->set, LINE_SIZE, "%s", name);
    return !strcmp(parser->set, name) ||
           FAIL(parser->err, "'%s' is a second set after '%s'; keep one", name, parser->set);
}

static bool read_sense(struct mps_parser *parser)
{
    const char *word = parser->fields[parser->count - 1];
    parser->milp->maximise = strncasecmp(word, "MAX", 3) == 0;
    return has_fields(parser, parser->milp->maximise || !strncasecmp(word, "MIN", 3), "MIN or MAX");
}

static bool read_objective_name(struct mps_parser *parser)
{
    snprintf(parser->objective, LINE_SIZE, "%s", parser->fields[parser->count - 1]);
    return true;
}

static bool read_row(struct mps_parser *parser)
{
    const char *type = parser->fields[0], *name = parser->fields[1];
    if (!has_fields(parser, parser->count == 2 && !type[1] && strchr("NELGnelg", *type),
                    "N, E, L or G, and a row's name"))
        return false;
    if (json_object_get(parser->rows, name))
        return FAIL(parser->err, "two rows are named '%s'", name);
    if (is(type, "N") && !*parser->objective)
        read_objective_name(parser);
    const int row =
        is(type, "N") && !strcmp(name, parser->objective)
            ? OBJECTIVE
            : milp_add_row(parser->milp, name, is(type, "E") || is(type, "G") ? 0 : -INFINITY,
                           is(type, "E") || is(type, "L") ? 0 : INFINITY);
    return (!parser->milp->arena.failed &&
            json_object_set_new_nocheck(parser->rows, name, json_integer(row)) == 0) ||
           FAIL_MEMORY(parser->err);
}

static bool read_column(struct mps_parser *parser)
{
    struct milp *milp = parser->milp;
    if (parser->count == 3 && is(parser->fields[1], "'MARKER'")) {
        parser->whole = is(parser->fields[2], "'INTORG'");
        return has_fields(parser, parser->whole || is(parser->fields[2], "'INTEND'"),
                          "'INTORG' or 'INTEND'");
    }
    if (!has_fields(parser, parser->count == 3 || parser->count == 5,
                    "a column, and one or two rows with values"))
        return false;
    int column = milp_find(milp, parser->fields[0]);
    if (column < 0 && (column = milp_add_variable(milp, parser->fields[0])) < 0)
        return FAIL_MEMORY(parser->err);
    struct milp_variable *x = &milp->variables[column];
    x->integer = x->binary = parser->whole; /* binary until a bound says otherwise */
    for (int field = 1; field < parser->count; field += 2) {
        int row;
        double value;
        if (!find_row(parser, field, &row) || !read_number(parser, field + 1, MILP_LARGEST, &value))
            return false;
        x->priced |= row == OBJECTIVE;
        if (row == OBJECTIVE)
            x->cost += value;
        else
            milp_add_term(milp, row, column, value);
    }
    return true;
}

/* A line of right-hand sides or of ranges, whose set need not be named. */
static bool read_row_values(struct mps_parser *parser, bool range)
{
    if (!has_fields(parser, parser->count >= 2 && parser->count <= 5,
                    "one or two rows with values") ||
        (parser->count % 2 && !check_set(parser, parser->fields[0])))
        return false;
    for (int field = parser->count % 2; field < parser->count; field += 2) {
        int number;
        double value;
        if (!find_row(parser, field, &number) || !read_number(parser, field + 1, INFINITY, &value))
            return false;
        if (number == OBJECTIVE && !read_number(parser, field + 1, MILP_LARGEST, &value))
            return false;
        if (number == OBJECTIVE) {
            parser->milp->constant = range ? parser->milp->constant : -value;
            continue;
        }
        struct milp_row *row = &parser->milp->rows[number];
        if (!range) {
            row->lower = isinf(row->lower) ? row->lower : value;
            row->upper = isinf(row->upper) ? row->upper : value;
        } else if (isfinite(row->lower) && (isinf(row->upper) || value > 0)) {
            row->upper = row->lower + fabs(value);
        } else if (isfinite(row->upper)) {
            row->lower = row->upper - fabs(value);
        }
        if (!ends_are_reachable(row->lower, row->upper, parser->err))
            return false;
    }
    return true;
}

static bool read_right_side(struct mps_parser *parser)
{
    return read_row_values(parser, false);
}

static bool read_range(struct mps_parser *parser)
{
    return read_row_values(parser, true);
}

static bool read_bound(struct mps_parser *parser)
{
    const char *type = parser->fields[0];
    const bool lower = is(type, "LO") || is(type, "LI"), upper = is(type, "UP") || is(type, "UI");
    const bool valued = lower || upper || is(type, "FX");
    if (!valued && !is(type, "FR") && !is(type, "MI") && !is(type, "PL") && !is(type, "BV"))
        return FAIL(parser->err, "a bound of type %.40s is not supported", type);
    const int field = parser->count > 2 + valued ? 2 : 1;
    int column;
    double value = 0;
    if (!has_fields(parser, parser->count >= 2 + valued && parser->count <= 4,
                    "a type, a set, a column and a value") ||
        (field == 2 && !check_set(parser, parser->fields[1])) ||
        !find_column(parser, field, &column) ||
        (valued && !read_number(parser, field + 1, INFINITY, &value)))
        return false;
    struct milp_variable *x = &parser->milp->variables[column];
    if (upper && value < 0 && !x->bounded) /* as the format has it */
        x->lower = -INFINITY;
    x->bounded |= !upper;
    x->binary = is(type, "BV");
    x->integer |= is(type, "LI") || is(type, "UI");
    x->lower = valued && !upper ? value : is(type, "FR") || is(type, "MI") ? -INFINITY : x->lower;
    x->upper = valued && !lower ? value : is(type, "FR") || is(type, "PL") ? INFINITY : x->upper;
    return ends_are_reachable(x->lower, x->upper, parser->err);
}

/* An entry of Q in x'Qx/2, which stands for its mirror image too if `triangle`. */
static bool read_square(struct mps_parser *parser, bool triangle)
{
    if (!has_fields(parser, parser->count == 3 || parser->count == 5, "two columns and a value"))
        return false;
    for (int field = 1; field < parser->count; field += 2) {
        int first, second;
        double value;
        if (!find_column(parser, 0, &first) || !find_column(parser, field, &second) ||
            !read_number(parser, field + 1, MILP_LARGEST, &value))
            return false;
        milp_add_square(parser->milp, first, second,
                        triangle && first != second ? value : value / 2);
    }
    return true;
}

static bool read_triangle(struct mps_parser *parser)
{
    return read_square(parser, true);
}

static bool read_matrix(struct mps_parser *parser)
{
    return read_square(parser, false);
}

static bool read_nothing(struct mps_parser *parser)
{
    return FAIL(parser->err, "expected a section such as ROWS, as in an MPS file, not '%.40s'",
                parser->fields[0]);
}

static const struct mps_section {
    const char *name;
    bool (*read)(struct mps_parser *parser); /* NULL for one that is not supported */
} sections[] = {
    {"NAME", read_nothing},
    {"OBJSENSE", read_sense},
    {"OBJSENS", read_sense},
    {"OBJNAME", read_objective_name},
    {"ROWS", read_row},
    {"LAZYCONS", read_row},
    {"COLUMNS", read_column},
    {"RHS", read_right_side},
    {"RANGES", read_range},
    {"BOUNDS", read_bound},
    {"QUADOBJ", read_triangle},
    {"QSECTION", read_triangle},
    {"QMATRIX", read_matrix},
    {"QCMATRIX"},
    {"CSECTION"},
    {"ENDATA", read_nothing},
};

/* In fixed columns a name may hold spaces. */
static void split(struct mps_parser *parser, char *line, bool fixed)
{
    static const size_t starts[MAX_FIELDS] = {1, 4, 14, 24, 39, 49},
                        ends[MAX_FIELDS] = {3, 12, 22, 36, 47, 61};
    const size_t length = strlen(line);
    parser->count = 0;
    for (int k = 0; fixed && k < MAX_FIELDS && starts[k] < length; k++) {
        char *start = line + starts[k], *end = line + MIN(ends[k], length);
        if (start[-1] && start[-1] != ' ') {
            parser->count = 1;
            parser->fields[0] = line;
            return;
        }
        for (start += strspn(start, " "); end > start && end[-1] == ' ';)
            end--;
        if (start < end) {
            *end = '\0';
            parser->fields[parser->count++] = start;
        }
    }
    for (char *word; !fixed && parser->count <= MAX_FIELDS && (word = strsep(&line, " \t"));)
        if (*word)
            parser->fields[parser->count++] = word;
}

/* A title starts in the first column. In the free form so may data, which has more fields. */
static bool read_line(struct mps_parser *parser, char *line, bool fixed,
                      const struct mps_section **section)
{
    const bool margin = *line != ' ' && *line != '\t';
    parser->milp->maximise |= !strncasecmp(line, "*SENSE:MAX", 10); /* PuLP says it so */
    split(parser, line, fixed && !margin);
    if (*line == '*' || parser->count == 0)
        return true;
    const char *word = parser->fields[0];
    for (const struct mps_section *next = sections; margin && next < sections + COUNT_OF(sections);
         next++) {
        if (!is(word, next->name) || (parser->count > 2 && *section > sections))
            continue;
        *section = next;
        *parser->set = '\0';
        if (!next->read || (is(word, "QSECTION") && parser->count == 2 &&
                            strcmp(parser->fields[1], parser->objective) != 0))
            return FAIL(parser->err, "quadratic constraints are not supported");
        return parser->count == 1 || strncasecmp(word, "OBJ", 3) != 0 || next->read(parser);
    }
    if (margin && parser->count == 1 && (*section)->read != read_sense && *section > sections)
        return FAIL(parser->err, "a %.40s section is not supported", word);
    return (*section)->read(parser);
}

static bool read_lines(struct milp *milp, const char *text, bool fixed, int *line,
                       struct error *err)
{
    struct mps_parser parser = {milp, json_object(), .err = err};
    const struct mps_section *section = sections, *last = &sections[COUNT_OF(sections) - 1];
    bool ok = true;
    for (*line = 0; ok && *text && section != last; text += *text == '\n') {
        char copy[LINE_SIZE];
        const size_t length = strcspn(text, "\n");
        ++*line;
        snprintf(copy, LINE_SIZE, "%.*s", (int)MIN(length, LINE_SIZE), text);
        ok = length < LINE_SIZE || *text == '*'
                 ? read_line(&parser, copy, fixed, &section)
                 : FAIL(err, "the line is longer than %d bytes", LINE_SIZE - 1);
        text += length;
    }
    json_decref(parser.rows);
    *line = ok ? 0 : *line;
    return ok && (section == last || FAIL(err, "no line says ENDATA; the file may be cut off"));
}

bool mps_format_read(struct milp *milp, const char *text, int *line, struct error *err)
{
    if (read_lines(milp, text, false, line, err))
        return true;
    if (*line == 0)
        return false;
    struct error fixed_error;
    int fixed_line;
    milp_done(milp);
    const bool ok = read_lines(milp, text, true, &fixed_line, &fixed_error);
    if (fixed_line == 0 || fixed_line > *line) { /* it got further */
        *line = fixed_line;
        *err = ok ? *err : fixed_error;
    }
    return ok;
}
