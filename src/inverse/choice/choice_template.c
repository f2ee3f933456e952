/* The template for one choice among several: the utility of alternative j is
 *
 *     constantⱼ + Σ valueₐ · attributeₐⱼ. */
#include "choice_layout.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { MOST_COLUMNS = 100000 };

/* An unknown's range lets it outweigh the fixed attribute this many times. */
static const double REACH = 50;

/* Up to this share of the rows, gaps are slips, and a fit names their place. */
static const double MOST_GAPS = 0.02;

struct attribute {
    const char *name;
    int *columns;  /* (alternatives), or -1 */
    double spread; /* between the alternatives of a row */
    double pull;   /* the z-score of its link with being chosen */
};

struct choice_draft {
    struct choice_rows source, converted;
    const struct choice_rows *wide;
    struct choice_layout layout;
    int count, *choices; /* the alternatives' columns */
    struct attribute *attributes, available;
    int attribute_count;
    bool whole_names; /* the alternatives are known by all of their names */
    bool *used;       /* (columns of the wide table) */
    struct arena arena;
    struct error *err;
};

/* The alternative's name, without a stem that all have, as in chose_bus and chose_car. */
static const char *short_name(const struct choice_draft *draft, int a)
{
    const char *first = choice_rows_name(draft->wide, draft->choices[0]);
    size_t shared = strcspn(first, "0123456789_-. ");
    shared += first[shared] && strchr(CHOICE_SEPARATORS, first[shared]);
    for (int other = 0; other < draft->count; other++) {
        const char *name = choice_rows_name(draft->wide, draft->choices[other]);
        if (draft->whole_names || strncmp(name, first, shared) != 0 || !name[shared])
            return choice_rows_name(draft->wide, draft->choices[a]);
    }
    return choice_rows_name(draft->wide, draft->choices[a]) + shared;
}

/* The length of the run of columns of 0 and 1 that ends here, and has a single 1 in nearly every
 * row; or 0. */
static int run_ending(const struct choice_rows *table, int last, bool *marked)
{
    int ones = 0, first = last;
    memset(marked, 0, table->rows * sizeof *marked);
    for (; first >= 0 && choice_rows_is_binary(table, first); first--) {
        int clashes = 0;
        for (int r = 0; r < table->rows; r++)
            clashes += marked[r] && choice_rows_truth(table, r, first);
        if (clashes > 0)
            break;
        for (int r = 0; r < table->rows; r++)
            ones += choice_rows_truth(table, r, first) && (marked[r] = true);
    }
    return last - first > 1 && ones > 0.95 * table->rows ? last - first : 0;
}

static void take_run(struct choice_draft *draft, int last, int count)
{
    draft->count = count;
    for (int a = 0; a < count; a++)
        draft->choices[a] = last - count + 1 + a;
}

/* Of several runs, as where people's groups are marked too, the one that has attributes. */
static bool find_choices(struct choice_draft *draft)
{
    const struct choice_rows *table = draft->wide;
    bool *marked = ARENA_ARRAY(&draft->arena, bool, table->rows);
    char stem[CHOICE_NAME_SIZE];
    for (int last = table->columns - 1; marked && last > 0; last--) {
        const int count = run_ending(table, last, marked);
        if (count == 0)
            continue;
        take_run(draft, last, count);
        for (int c = 0; c < table->columns; c++)
            if (c != last &&
                choice_find_stem(choice_rows_name(table, c), short_name(draft, count - 1), stem))
                return true;
        last -= count - 1;
    }
    return draft->count > 0 ||
           FAIL(draft->err,
                "%s: cannot tell what was chosen; name its column with --chosen, or the columns of "
                "0 and 1 with --variables",
                table->path);
}

static struct attribute *attribute_named(struct choice_draft *draft, const char *stem)
{
    struct attribute *found = choice_is_availability(stem) ? &draft->available : draft->attributes;
    while (found != &draft->available && found->name && strcasecmp(found->name, stem) != 0)
        found++;
    if (!found->name) {
        *found = (struct attribute){arena_format(&draft->arena, "%s", stem),
                                    ARENA_ARRAY(&draft->arena, int, draft->count)};
        for (int a = 0; found->columns && a < draft->count; a++)
            found->columns[a] = -1;
        draft->attribute_count += found != &draft->available;
    }
    return found;
}

/* A column of words is no attribute; but one like "12 min" was meant as one. */
static bool check_words(const struct choice_draft *draft, int column)
{
    const struct choice_rows *table = draft->wide;
    const char *cell = table->row->cells[column];
    return !isnan(table->row->values[column]) || isalpha((unsigned char)*cell) ||
           !strpbrk(cell, "0123456789") ||
           FAIL(draft->err, "%s:%ld: column '%s': '%.60s' is not a plain number", table->path,
                table->row->line, choice_rows_name(table, column), cell);
}

/* A name that comes once, and has no attributes where others do, is a slip of the pen. */
static bool check_named(const struct choice_draft *draft, int a)
{
    const struct choice_rows *table = draft->wide;
    int times = 0, row = 0;
    bool described = !draft->layout.chosen || draft->attribute_count == 0;
    for (const struct attribute *each = draft->attributes; each->name; each++)
        described |= each->columns[a] >= 0;
    for (int r = 0; !described && r < table->rows; r++)
        if (choice_rows_truth(table, r, draft->choices[a]) == 1) {
            times++;
            row = r;
        }
    return times != 1 ||
           FAIL(draft->err, "%s:%ld: '%.60s' is chosen only here, and no column is about it",
                table->path, table->row[row].line, choice_rows_name(table, draft->choices[a]));
}

static bool find_attributes(struct choice_draft *draft)
{
    const struct choice_rows *table = draft->wide;
    const char **names = ARENA_ARRAY(&draft->arena, const char *, draft->count);
    draft->attributes = ARENA_ARRAY(&draft->arena, struct attribute, table->columns + 1);
    draft->used = ARENA_ARRAY(&draft->arena, bool, table->columns);
    for (int a = 0; names && a < draft->count; a++)
        names[a] = short_name(draft, a);
    for (int c = 0; !draft->arena.failed && c < table->columns; c++) {
        char stem[CHOICE_NAME_SIZE];
        int owner = -1, numbers = 0, words = 0;
        bool is_choice = false;
        for (int a = 0; a < draft->count; a++) {
            is_choice |= draft->choices[a] == c;
            if (choice_find_stem(choice_rows_name(table, c), names[a], stem) &&
                (owner < 0 || strlen(names[a]) > strlen(names[owner])))
                owner = a;
        }
        for (int r = 0; owner >= 0 && r < table->rows; r++)
            if (!csv_is_missing(table->row[r].cells[c]))
                ++*(isnan(table->row[r].values[c]) ? &words : &numbers);
        if (!is_choice && words > numbers && !check_words(draft, c))
            return false;
        draft->used[c] = is_choice;
        if (is_choice || owner < 0 || numbers == 0 || words > numbers ||
            !choice_find_stem(choice_rows_name(table, c), names[owner], stem) ||
            csv_same_name(stem, "id") || csv_same_name(stem, "row"))
            continue;
        int *columns = attribute_named(draft, stem)->columns;
        if (columns)
            columns[owner] = c;
        draft->used[c] = true;
    }
    for (int a = 0; !draft->arena.failed && a < draft->count; a++)
        if (!check_named(draft, a))
            return false;
    return !draft->arena.failed || FAIL_MEMORY(draft->err);
}

/* Of an alternative that has the attribute; else `otherwise`. */
static double level(const struct choice_draft *draft, const struct attribute *attribute, int r,
                    int a, double otherwise)
{
    const int column = attribute->columns ? attribute->columns[a] : -1;
    return column < 0 || isnan(draft->wide->row[r].values[column])
               ? otherwise
               : draft->wide->row[r].values[column];
}

/* An alternative whose attributes are all missing from a row was not on offer there. */
static bool is_blank(const struct choice_draft *draft, int r, int a)
{
    int blanks = 0, known = 0;
    for (const struct attribute *each = draft->attributes; each->name; each++)
        if (each->columns[a] >= 0)
            ++*(isnan(draft->wide->row[r].values[each->columns[a]]) ? &blanks : &known);
    return blanks > 0 && known == 0;
}

static bool is_offered(const struct choice_draft *draft, int r, int a)
{
    return level(draft, &draft->available, r, a, 1) != 0 && !is_blank(draft, r, a);
}

/* A column that often lacks a number for an alternative on offer is about something else. */
static void drop_gappy_columns(struct choice_draft *draft)
{
    const struct choice_rows *table = draft->wide;
    for (struct attribute *each = draft->attributes; each->name; each++)
        for (int a = 0; a < draft->count; a++) {
            int gaps = 0;
            for (int r = 0; each->columns[a] >= 0 && r < table->rows; r++)
                gaps += isnan(table->row[r].values[each->columns[a]]) && is_offered(draft, r, a);
            if (gaps <= MOST_GAPS * table->rows + 1)
                continue;
            draft->used[each->columns[a]] = false;
            each->columns[a] = -1;
        }
}

/* The pull is Rao's score test beside the constants. It is NaN if they say all that the attribute
 * does. */
static void measure(const struct choice_draft *draft, struct attribute *attribute)
{
    const struct choice_rows *table = draft->wide;
    double means[PROBLEM_MAX_VARIABLES] = {0}, counts[PROBLEM_MAX_VARIABLES] = {0};
    double score = 0, squares = 0, spread = 0;
    for (int r = 0; r < table->rows; r++)
        for (int a = 0; a < draft->count; a++)
            if (is_offered(draft, r, a))
                means[a] += (level(draft, attribute, r, a, 0) - means[a]) / ++counts[a];
    for (int r = 0; r < table->rows; r++) {
        double mean = 0, shift = 0, present = 0;
        for (int a = 0; a < draft->count; a++)
            if (is_offered(draft, r, a)) {
                mean += (level(draft, attribute, r, a, 0) - mean) / ++present;
                shift += (means[a] - shift) / present;
            }
        for (int a = 0; a < draft->count; a++)
            if (is_offered(draft, r, a)) {
                const double gap = level(draft, attribute, r, a, 0) - mean,
                             own = gap - (means[a] - shift);
                score += own * (choice_rows_truth(table, r, draft->choices[a]) == 1);
                squares += own * own / present;
                spread += gap * gap / present;
            }
    }
    attribute->spread = sqrt(spread / table->rows);
    attribute->pull = squares > 1e-18 * spread ? score / sqrt(squares) : NAN;
}

/* Gives the unknown's name, as a formula has it. */
static const char *declare(struct choice_draft *draft, json_t *root, const char *prefix,
                           const char *name, double unit)
{
    const char *full = arena_format(&draft->arena, "%s_%s", prefix, name);
    const double reach = strtod(arena_format(&draft->arena, "%.1g", REACH * unit), NULL);
    json_object_set_new(json_object_get(root, "unknowns"), full,
                        json_pack("{sf sf}", "min", -reach, "max", reach));
    return formula_quoted(&draft->arena, full);
}

static json_t *utility_of(struct choice_draft *draft, json_t *root, const struct attribute *fixed,
                          int a)
{
    OWNED(free) char *text = NULL;
    size_t size;
    FILE *formula = open_memstream(&text, &size);
    if (!formula)
        return NULL;
    if (a > 0)
        fputs(declare(draft, root, "constant", short_name(draft, a), fixed ? fixed->spread : 1),
              formula);
    for (const struct attribute *each = draft->attributes; fixed && each->name; each++) {
        if (each->columns[a] < 0 || isnan(each->pull))
            continue;
        const bool first = ftell(formula) == 0;
        const char *sign = each == fixed && each->pull < 0 ? (first ? "-1*" : " - ")
                           : first                         ? ""
                                                           : " + ";
        if (each != fixed)
            fprintf(formula, "%s%s", sign,
                    declare(draft, root, "value", each->name, fixed->spread / each->spread));
        fprintf(formula, "%s%s", each == fixed ? sign : "*",
                formula_quoted(&draft->arena, choice_rows_name(draft->wide, each->columns[a])));
    }
    fclose(formula);
    return size > 0 ? json_string(text) : json_integer(0);
}

/* So that a slip in a name does not pass for a model without that attribute. */
static void describe_omissions(const struct choice_draft *draft, char *text, size_t size)
{
    enum { MOST_NAMED = 8 };
    for (int a = 0, named = 0; draft->attribute_count > 0 && a < draft->count && named < MOST_NAMED;
         a++) {
        const struct attribute *each = draft->attributes;
        while (each->name && each->columns[a] < 0)
            each++;
        if (!each->name && ++named)
            text_append(text, size, " No column is about %.60s.", short_name(draft, a));
    }
    int unused = 0;
    for (int c = 0; c < draft->wide->columns && unused < MOST_NAMED; c++) {
        const char *name = choice_rows_name(draft->wide, c);
        bool used = draft->used[c] || csv_is_index(draft->wide->csv, c) ||
                    (draft->layout.chosen && csv_same_name(name, draft->layout.chosen));
        for (int i = 0; i < draft->layout.key_count; i++)
            used |= csv_same_name(name, draft->layout.keys[i]);
        if (!used)
            text_append(text, size, "%s%.60s", unused++ ? ", " : " Columns left out: ", name);
    }
    if (unused)
        text_append(text, size, "%s", unused < MOST_NAMED ? "." : ", ...");
}

static void describe(const struct choice_draft *draft, const struct attribute *fixed, json_t *root)
{
    char text[2048] = "One choice among several.";
    if (fixed)
        text_append(text, sizeof text,
                    " Utility is measured in %.100s, whose value is fixed at %d, as only ratios "
                    "show in choices.",
                    fixed->name, fixed->pull < 0 ? -1 : 1);
    else
        text_append(text, sizeof text, " No attributes, named like cost_%.100s, were found.",
                    short_name(draft, 0));
    describe_omissions(draft, text, sizeof text);
    text_append(text, sizeof text,
                " Constants are relative to %.100s. Add a column about the chooser by hand, as in "
                "b*income.",
                short_name(draft, 0));
    json_object_set_new(root, "description", json_string(text));
    const struct choice_layout *layout = &draft->layout;
    json_t *keys = layout->key_count ? json_array() : NULL;
    for (int i = 0; i < layout->key_count; i++)
        json_array_append_new(keys, json_string(layout->keys[i]));
    json_t *table = json_pack("{ss* ss* so*}", "chosen", layout->chosen, "alternative",
                              layout->alternative, "case", keys);
    json_object_set(root, "table", layout->chosen ? table : NULL);
    json_decref(table);
}

static bool write_problem(struct choice_draft *draft, json_t *root)
{
    const struct attribute *fixed = NULL;
    drop_gappy_columns(draft);
    for (struct attribute *each = draft->attributes; each->name; each++) {
        measure(draft, each);
        fixed = fabs(each->pull) > (fixed ? fabs(fixed->pull) : -1) ? each : fixed;
    }
    describe(draft, fixed, root);
    json_t *variables = json_object_get(root, "variables"), *upper = json_object(),
           *utilities = json_object(), *ones = json_object();
    json_object_update_new(root, json_pack("{sO si so s{} s[{ss ss so}] s[{ss so si}]}", "integer",
                                           variables, "lower", 0, "upper", upper, "unknowns",
                                           "objectives", "name", "utility", "sense", "max",
                                           "linear", utilities, "constraints", "name", "one",
                                           "linear", ones, "equals", 1));
    for (int a = 0; a < draft->count; a++) {
        const char *name = choice_rows_name(draft->wide, draft->choices[a]);
        const int available = draft->available.columns ? draft->available.columns[a] : -1;
        if (json_array_append_new(variables, json_string(name)) != 0 ||
            json_object_set_new(utilities, name, utility_of(draft, root, fixed, a)) != 0)
            return FAIL(draft->err, "%s: the names are not UTF-8 text", draft->wide->path);
        bool lacking = false;
        for (int r = 0; r < draft->wide->rows; r++)
            lacking |= is_blank(draft, r, a);
        json_object_set_new(upper, name,
                            available >= 0 ? json_string(choice_rows_name(draft->wide, available))
                            : lacking      ? json_sprintf(CHOICE_AVAILABLE "%s", name)
                                           : json_integer(1));
        json_object_set_new(ones, name, json_integer(1));
    }
    return true;
}

static void draft_done(struct choice_draft *draft)
{
    choice_rows_done(&draft->source);
    choice_rows_done(&draft->converted);
    arena_done(&draft->arena);
}

bool choice_template(const struct template_request *request, json_t *root, struct error *err)
{
    SCOPED(draft_done) struct choice_draft draft = {.err = err};
    const char *path = request->path;
    if (!choice_rows_read(&draft.source, choice_layout_open(request, err), path, err) ||
        !(*request->variables || choice_layout_find(&draft.source, request, &draft.layout, err)))
        return false;
    draft.wide = draft.layout.chosen ? &draft.converted : &draft.source;
    if (draft.layout.chosen && !choice_rows_read(&draft.converted,
                                                 choice_table_widen(&draft.source, &draft.layout,
                                                                    NULL, true, &draft.count, err),
                                                 path, err))
        return false;
    if (draft.wide->columns > MOST_COLUMNS)
        return FAIL(err, "%s: more than %d columns", path, MOST_COLUMNS);
    if (!(draft.choices = checked(ARENA_ARRAY(&draft.arena, int, draft.wide->columns), err)))
        return false;
    take_run(&draft, draft.wide->columns - 1, draft.count);
    if (!choice_rows_find(draft.wide, request->variables, draft.choices, draft.wide->columns,
                          &draft.count, err) ||
        (draft.count == 0 && !find_choices(&draft)))
        return false;
    if (draft.count < 2 || draft.count > PROBLEM_MAX_VARIABLES)
        return FAIL(err, "%s: a choice needs 2 to %d alternatives", path, PROBLEM_MAX_VARIABLES);
    draft.whole_names = draft.layout.chosen;
    if (!find_attributes(&draft))
        return false;
    const bool retry = draft.whole_names && draft.attribute_count == 0; /* choice1 has price1 */
    draft.whole_names &= !retry;
    return (!retry || find_attributes(&draft)) && write_problem(&draft, root);
}
