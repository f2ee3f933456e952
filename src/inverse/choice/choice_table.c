/* A long table has a row for each alternative of each case, and its column `cost` becomes cost_bus,
 * cost_car and so on. A wide one only needs its column of chosen names spread out. */
#include "choice_table.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { NAME_SIZE = 1024, MOST_CELLS = 200000000, MANY_CASES = 30 };

bool choice_rows_read(struct choice_rows *table, struct csv_reader *csv, const char *path,
                      struct error *err)
{
    *table = (struct choice_rows){csv, path, .columns = csv ? csv_columns(csv) : 0};
    struct arena *arena = &table->arena;
    enum csv_status status = CSV_FAILED;
    while (csv && (status = csv_next(csv, err)) == CSV_ROW) {
        size_t size = 0;
        for (int c = 0; c < table->columns; c++)
            size += strlen(csv_text(csv, c)) + 1;
        if ((long)table->rows * table->columns > MOST_CELLS)
            return FAIL(err, "%s: more than %d cells", path, MOST_CELLS);
        table->row = arena_grow(arena, table->row, table->rows, sizeof *table->row);
        char *text = ARENA_ARRAY(arena, char, size);
        const struct text_row row = {csv_line(csv),
                                     ARENA_ARRAY(arena, const char *, table->columns),
                                     ARENA_ARRAY(arena, double, table->columns)};
        if (arena->failed)
            return FAIL_MEMORY(err);
        for (int c = 0; c < table->columns; c++) {
            row.cells[c] = text;
            text = stpcpy(text, csv_text(csv, c)) + 1;
            if (!csv_is_number(row.cells[c]) || !csv_real(csv, c, &row.values[c], err))
                row.values[c] = NAN;
        }
        table->row[table->rows++] = row;
    }
    return status == CSV_END &&
           (table->rows > 0 || FAIL(err, "%s: no rows below the header", path));
}

void choice_rows_done(struct choice_rows *table)
{
    csv_close(table->csv);
    arena_done(&table->arena);
}

int choice_rows_truth(const struct choice_rows *table, int row, int column)
{
    static const char *const words[] = {"no", "yes", "false", "true", "n", "y", "f", "t"};
    const double value = table->row[row].values[column];
    for (int i = 0; isnan(value) && i < COUNT_OF(words); i++)
        if (strcasecmp(table->row[row].cells[column], words[i]) == 0)
            return i % 2;
    return value == 0 || value == 1 ? (int)value : -1;
}

int choice_rows_marked(const struct choice_rows *table, int row, int chosen, int named)
{
    const struct text_row *at = &table->row[row];
    return named < 0 ? choice_rows_truth(table, row, chosen)
                     : at->values[chosen] == at->values[named] ||
                           strcasecmp(at->cells[chosen], at->cells[named]) == 0;
}

int choice_rows_number(const struct choice_rows *table, const int *columns, int count, int *numbers)
{
    json_auto_t *seen = json_object();
    for (int r = 0; r < table->rows; r++) {
        char key[NAME_SIZE] = "";
        for (int i = 0; i < count; i++)
            text_append(key, sizeof key, "%s\n", table->row[r].cells[columns[i]]);
        const json_t *known = json_object_get(seen, key);
        numbers[r] = (int)(known ? (size_t)json_integer_value(known) : json_object_size(seen));
        if (!known && json_object_set_new_nocheck(seen, key, json_integer(numbers[r])) != 0)
            return -1;
    }
    return (int)json_object_size(seen);
}

bool choice_rows_is_binary(const struct choice_rows *table, int column)
{
    for (int r = 0; r < table->rows; r++)
        if (choice_rows_truth(table, r, column) < 0)
            return false;
    return true;
}

bool choice_rows_find(const struct choice_rows *table, const char *list, int *columns, int most,
                      int *count, struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    char *rest = *list ? arena_copy_text(&arena, list) : NULL;
    for (const char *name; (name = strsep(&rest, ",")); ++*count) {
        if (*count == most)
            return FAIL_USAGE(err, "too many columns in '%s'", list);
        if ((columns[*count] = csv_column(table->csv, name + strspn(name, " "))) < 0)
            return FAIL(err, "%s: the header has no column '%s'", table->path, name);
    }
    return true;
}

bool choice_is_availability(const char *name)
{
    return text_among(name, "available availability avail av");
}

struct widening {
    const struct choice_rows *table;
    const struct problem *problem;
    int chosen, alternative; /* columns, or -1 */
    int named;               /* the latter, if `chosen` has names and not marks */
    int cases, count;
    const char **names;  /* (count) of the alternatives */
    int *rows;           /* (cases, count): each alternative's row, or -1 */
    int *firsts, *picks; /* (cases): the first row, and the chosen alternative or -1 */
    bool *varies;        /* (columns) within some case */
    struct arena *arena;
    struct error *err;
};

static bool find_column(const struct widening *self, const char *name, int *column)
{
    return (*column = csv_column(self->table->csv, name)) >= 0 ||
           FAIL(self->err, "%s: the header has no column '%s'", self->table->path, name);
}

static bool fail_at(const struct widening *self, int row, int column, const char *fault)
{
    const struct choice_rows *table = self->table;
    return FAIL(self->err, "%s:%ld: column '%s': '%.60s' %s", table->path, table->row[row].line,
                csv_column_name(table->csv, column), table->row[row].cells[column], fault);
}

/* Gives each row the alternative that it names in the column. */
static bool read_alternatives(struct widening *self, int column, int *named)
{
    const struct problem *problem = self->problem;
    self->names = problem ? problem->variables
                          : ARENA_ARRAY(self->arena, const char *, PROBLEM_MAX_VARIABLES);
    self->count = problem ? problem->variable_count : 0;
    for (int r = 0; self->names && r < self->table->rows; r++) {
        const char *name = self->table->row[r].cells[column];
        const double value = self->table->row[r].values[column];
        if (value == floor(value) && strpbrk(name, ".,")) /* as pandas writes whole numbers */
            name = arena_format(self->arena, "%.0f", value);
        int a = 0;
        while (a < self->count && strcmp(self->names[a], name) != 0)
            a++;
        for (int other = 0; a == self->count && other < self->count; other++)
            a = strcasecmp(self->names[other], name) == 0 ? other : a;
        if (a == self->count && (problem || csv_is_missing(name)))
            return fail_at(self, r, column, "is not one of the alternatives");
        if (a == PROBLEM_MAX_VARIABLES)
            return fail_at(self, r, column, "is one alternative too many");
        if (a == self->count)
            self->names[self->count++] = name;
        named[r] = a;
    }
    return self->names || FAIL_MEMORY(self->err);
}

static bool place_row(struct widening *self, int r, int in_case, int a)
{
    const struct choice_rows *table = self->table;
    const int truth = self->chosen < 0 ? 0
                      : self->alternative < 0
                          ? 1
                          : choice_rows_marked(table, r, self->chosen, self->named);
    int *place = &self->rows[(size_t)in_case * self->count + a];
    if (truth < 0)
        return fail_at(self, r, self->chosen, "is neither 0 nor 1, no nor yes");
    if (*place >= 0)
        return fail_at(self, r, self->alternative, "comes twice in one case");
    if (truth && self->picks[in_case] >= 0)
        return fail_at(self, r, self->chosen, "marks a second choice in one case");
    *place = r;
    self->picks[in_case] = truth ? a : self->picks[in_case];
    self->firsts[in_case] = self->firsts[in_case] < 0 ? r : self->firsts[in_case];
    for (int c = 0; c < table->columns; c++)
        self->varies[c] |=
            strcmp(table->row[r].cells[c], table->row[self->firsts[in_case]].cells[c]) != 0;
    return true;
}

/* A slip in a name would become an alternative with a constant of its own. */
static bool check_repeated(const struct widening *self)
{
    for (int a = 0; self->cases >= MANY_CASES && a < self->count; a++) {
        int times = 0, row = -1;
        for (size_t i = 0; i < (size_t)self->cases; i++) {
            times += self->rows[i * self->count + a] >= 0;
            row = MAX(row, self->rows[i * self->count + a]);
        }
        if (times == 1)
            return fail_at(
                self, row, self->alternative,
                "is offered only here; correct it, or number each case's alternatives 1, 2, 3");
    }
    return true;
}

/* Marks differ within every case, and the chosen one's name does not. */
static bool names_choices(const struct widening *self, const int *cases)
{
    const struct choice_rows *table = self->table;
    int differing = 0;
    for (int r = 0; self->chosen >= 0 && r < table->rows; r++) {
        int *first = &self->firsts[cases[r]];
        *first = *first < 0 ? r : *first;
        differing += strcasecmp(table->row[r].cells[self->chosen],
                                table->row[*first].cells[self->chosen]) != 0;
    }
    memset(self->firsts, -1, (size_t)self->cases * sizeof *self->firsts);
    return table->rows > self->cases && 2 * differing < self->cases;
}

static bool arrange(struct widening *self, const struct choice_layout *layout, bool decisions)
{
    const struct choice_rows *table = self->table;
    int *named = ARENA_ARRAY(self->arena, int, table->rows),
        *cases = ARENA_ARRAY(self->arena, int, table->rows), keys[CHOICE_MAX_KEYS];
    if (self->arena->failed)
        return FAIL_MEMORY(self->err);
    if ((decisions && !find_column(self, layout->chosen, &self->chosen)) ||
        (layout->alternative && !find_column(self, layout->alternative, &self->alternative)) ||
        !read_alternatives(self, layout->alternative ? self->alternative : self->chosen, named))
        return false;
    for (int i = 0; i < layout->key_count; i++)
        if (!find_column(self, layout->keys[i], &keys[i]))
            return false;
    for (int r = 0; r < table->rows; r++)
        cases[r] = r;
    self->cases = layout->alternative ? choice_rows_number(table, keys, layout->key_count, cases)
                                      : table->rows;
    const size_t size = (size_t)self->cases * (self->count + 2);
    if (size > MOST_CELLS)
        return FAIL(self->err, "%s: too many cases and alternatives", table->path);
    self->varies = ARENA_ARRAY(self->arena, bool, table->columns);
    self->firsts = ARENA_ARRAY(self->arena, int, size);
    if (self->arena->failed)
        return FAIL_MEMORY(self->err);
    memset(self->firsts, -1, size * sizeof(int));
    self->picks = self->firsts + self->cases;
    self->rows = self->picks + self->cases;
    self->named = names_choices(self, cases) ? self->alternative : -1;
    for (int r = 0; r < table->rows; r++)
        if (!place_row(self, r, cases[r], named[r]))
            return false;
    for (int i = 0; decisions && i < self->cases; i++)
        if (self->picks[i] < 0)
            return fail_at(self, self->firsts[i], keys[0], "has no chosen alternative");
    return self->problem || self->alternative < 0 || check_repeated(self);
}

static bool is_signal(const struct widening *self, const char *stem, int a)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s_%s", stem, self->names[a]);
    for (int s = 0; self->problem && s < self->problem->signal_count; s++)
        if (csv_same_name(self->problem->signals[s], name))
            return true;
    return false;
}

/* A column of the wide table. Without a source it says what was chosen, or what was available. */
struct wide_column {
    const char *name;
    int source, alternative;
};
enum { SOURCE_CHOSEN = -1, SOURCE_PRESENT = -2 };

static int list_columns(const struct widening *self, const char *chosen,
                        struct wide_column *columns)
{
    const bool is_long = self->alternative >= 0;
    bool has_availability = false;
    int count = 0;
    for (int c = 0; c < self->table->columns; c++) {
        const char *name = csv_column_name(self->table->csv, c);
        bool whole = !self->varies[c];
        for (int a = 0; a < self->count; a++)
            whole &= !csv_same_name(name, self->names[a]);
        if (whole)
            columns[count++] = (struct wide_column){name, c, -1};
        if (!is_long || csv_same_name(name, chosen) || c == self->alternative ||
            csv_is_index(self->table->csv, c))
            continue;
        has_availability |= choice_is_availability(name);
        for (int a = 0; a < self->count; a++)
            if (self->varies[c] || choice_is_availability(name) || is_signal(self, name, a))
                columns[count++] = (struct wide_column){
                    arena_format(self->arena, "%s_%s", name, self->names[a]), c, a};
    }
    for (int a = 0; is_long && !has_availability && a < self->count; a++)
        columns[count++] = (struct wide_column){
            arena_format(self->arena, CHOICE_AVAILABLE "%s", self->names[a]), SOURCE_PRESENT, a};
    for (int a = 0; self->chosen >= 0 && a < self->count; a++)
        columns[count++] = (struct wide_column){self->names[a], SOURCE_CHOSEN, a};
    return count;
}

static const char *cell_of(const struct widening *self, int in_case, struct wide_column column)
{
    const int row = column.alternative < 0
                        ? self->firsts[in_case]
                        : self->rows[(size_t)in_case * self->count + column.alternative];
    if (column.source == SOURCE_CHOSEN)
        return self->picks[in_case] == column.alternative ? "1" : "0";
    if (row < 0 || column.source == SOURCE_PRESENT)
        return row < 0 ? "0" : "1";
    const int truth =
        column.alternative < 0 ? -1 : choice_rows_truth(self->table, row, column.source);
    return truth < 0 ? self->table->row[row].cells[column.source] : truth ? "1" : "0";
}

struct csv_reader *choice_table_widen(const struct choice_rows *table,
                                      const struct choice_layout *layout,
                                      const struct problem *problem, bool decisions,
                                      int *alternatives, struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    struct widening self = {table, problem, -1, -1, -1, .arena = &arena, .err = err};
    if (!arrange(&self, layout, decisions))
        return NULL;
    *alternatives = self.count;
    struct wide_column *columns =
        ARENA_ARRAY(&arena, struct wide_column, (size_t)(table->columns + 2) * (self.count + 1));
    const int count = columns ? list_columns(&self, layout->chosen, columns) : 0;
    FILE *stream =
        count == 0 || arena.failed ? NULL : fdopen(memfd_create("choices", MFD_CLOEXEC), "w+");
    if (!stream)
        return checked(NULL, err);
    struct csv_writer writer = csv_writer_like(stream, table->csv);
    for (int c = 0; c < count; c++)
        csv_put_text(&writer, columns[c].name);
    long line = 1;
    for (int i = 0; i < self.cases; i++) {
        for (; line < table->row[self.firsts[i]].line; line++)
            csv_end_row(&writer);
        for (int c = 0; c < count; c++)
            csv_put_text(&writer, cell_of(&self, i, columns[c]));
    }
    csv_end_row(&writer);
    struct csv_reader *csv = csv_open_written(stream, table->path, columns[count - 1].name, err);
    fclose(stream);
    return csv;
}

struct csv_reader *choice_table_open(const struct problem *problem, const char *path,
                                     bool decisions, struct error *err)
{
    const struct choice_layout *layout = &problem->layout;
    SCOPED(choice_rows_done) struct choice_rows table = {0};
    int column;
    struct csv_reader *csv = csv_open(
        path, layout->alternative ? &layout->alternative : &layout->chosen, 1, &column, err);
    return choice_rows_read(&table, csv, path, err)
               ? choice_table_widen(&table, layout, problem, decisions, &(int){0}, err)
               : NULL;
}
