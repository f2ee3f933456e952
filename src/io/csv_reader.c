#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "csv_number.h"
#include "csv_rows.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

struct csv_reader {
    struct csv_rows rows;
    struct csv_row both[2], *header, *row; /* without a header, the first is the last title */
    bool has_header, held;                 /* `held`: csv_next() has yet to give the current row */
    char decimal_mark;                     /* 0 until a number has shown it */
    long empty_line;
    char titles[CSV_TITLES_SIZE];
};

static bool says_no_data(const char *text)
{
    return !strcasecmp(text, "NA") || !strcasecmp(text + (*text == '#'), "N/A");
}

static bool is_spreadsheet_error(const char *text)
{
    return *text == '#' && isupper((unsigned char)text[1]) && strpbrk(text, "!?") &&
           !strchr(text, ' ');
}

bool csv_is_missing(const char *text)
{
    return !*text || says_no_data(text) || is_spreadsheet_error(text) || !strcasecmp(text, "NaN") ||
           !strcasecmp(text, "null") || (!text[1] && strchr("-?.", *text));
}

bool csv_is_number(const char *text)
{
    struct written_number number;
    return written_number_parse(text, &number);
}

/* Numbers count for a row being data, and other text against. */
static int count_numbers(const struct csv_row *row, int *others)
{
    int numbers = 0;
    *others = 0;
    for (int column = 0; column < row->filled; column++) {
        const char *cell = csv_row_cell(row, column);
        if (csv_is_number(cell) || says_no_data(cell) || is_spreadsheet_error(cell))
            numbers++;
        else if (*cell)
            ++*others;
    }
    return numbers;
}

/* What to look for at the top of a file. Without a header there are no names. */
struct search {
    const char *const *names;
    int count, *columns;
    int needed;         /* how many of the names */
    int found;          /* ... the current row has */
    int numbers, words; /* its cells of each kind */
};

static bool split_and_count(struct csv_reader *reader, char separator, struct search *search,
                            struct error *err)
{
    if (!csv_rows_split(&reader->rows, separator, reader->row, err))
        return false;
    for (int column = 0; column < reader->row->filled; column++)
        reader->row->keys[column] = csv_name_key(csv_row_cell(reader->row, column));
    search->found = csv_find_columns(reader->row, search->names, search->count, search->columns);
    search->numbers = count_numbers(reader->row, &search->words);
    return true;
}

/* Splits the row at the separator that finds the most names, or else only numbers, or else the
 * most cells. Semicolons come first, as a single column may hold decimal commas. */
static bool split_best(struct csv_reader *reader, struct search *search, struct error *err)
{
    char best = ';';
    long best_fit = -1;
    for (const char *separator = ";,\t| "; *separator; separator++) {
        if (!split_and_count(reader, *separator, search, err))
            return false;
        if (*separator == ' ' && search->numbers <= search->words)
            continue;
        const long rank = 2 * search->found + (search->numbers && !search->words);
        const long fit = rank * CSV_MAX_ROW_BYTES + reader->row->count;
        if (fit > best_fit) {
            best_fit = fit;
            best = *separator;
        }
    }
    return split_and_count(reader, best, search, err);
}

static void keep_as_header(struct csv_reader *reader)
{
    struct csv_row *spare = reader->header;
    reader->header = reader->row;
    reader->row = spare;
}

static bool fail_without_header(const struct csv_reader *reader, struct error *err)
{
    if (reader->row->separator == ' ' && reader->header->filled)
        error_set(err, "cells are parted by spaces; save the file with commas or tabs");
    else
        error_set(err, "the file has no header; add a first row that names the columns");
    return csv_locate(reader, err);
}

static bool accept_names(struct csv_reader *reader, const struct search *search, struct error *err)
{
    for (int i = 0; i < search->count; i++)
        if (search->columns[i] == CSV_NAME_REPEATED)
            return FAIL(err, "the header has more than one column '%s'", search->names[i]) ||
                   csv_locate(reader, err);
    keep_as_header(reader);
    return true;
}

/* Without names, the header is the row of words above the first row of numbers. */
static bool accept_last_title(struct csv_reader *reader, struct error *err)
{
    if (!reader->header->filled || (reader->header->count == 1 && reader->row->filled > 1))
        return fail_without_header(reader, err);
    reader->held = true;
    return true;
}

/* Passes over titles to the header, or to the first row of numbers. A row with as many numbers as
 * words is data with a fault, which must not pass for a title. */
static bool find_top(struct csv_reader *reader, struct search *search, struct error *err)
{
    struct csv_rows *rows = &reader->rows;
    int most_found = -1;
    struct error nearest;
    error_set(&nearest, "%s: %s", rows->name,
              search->count ? "the file is empty" : "found no row of numbers");
    for (int titles = 0; titles <= CSV_MAX_TITLE_ROWS; titles++) {
        const enum csv_status status = csv_rows_next(rows, err);
        if (status == CSV_END)
            break;
        if (status == CSV_FAILED || !split_best(reader, search, err))
            return false;
        if (search->count && search->found >= search->needed)
            return accept_names(reader, search, err);
        const bool is_data = reader->has_header ? search->numbers > (search->words > 0)
                                                : search->numbers >= MAX(search->words, 1);
        if (is_data && !reader->has_header)
            return reader->held = true;
        if (is_data && !search->count)
            return accept_last_title(reader, err);
        if (is_data && search->numbers > search->words && !search->found) {
            if (most_found < 0 || (most_found == 0 && reader->row->separator == ' '))
                fail_without_header(reader, &nearest);
            if (most_found > 0 || reader->row->filled > 1)
                break;
        }
        if (!reader->row->filled)
            continue;
        for (int i = 0; i < search->count && search->found > most_found; i++)
            if (search->columns[i] == CSV_NAME_MISSING) {
                most_found = search->found;
                error_set(&nearest, "the header has no column '%s'%s", search->names[i],
                          most_found == 0 && search->needed == search->count
                              ? ", or the file has no header"
                              : "");
                csv_locate(reader, &nearest);
            }
        text_append(reader->titles, CSV_TITLES_SIZE, "%.*s\n", (int)(rows->end - rows->start),
                    rows->buffer + rows->start);
        keep_as_header(reader);
    }
    *err = nearest;
    return false;
}

static struct csv_reader *reader_open(const char *path, struct search *search, bool has_header,
                                      struct error *err)
{
    OWNED(csv_close) struct csv_reader *reader = checked(calloc(1, sizeof *reader), err);
    if (!reader)
        return NULL;
    reader->header = &reader->both[0];
    reader->row = &reader->both[1];
    reader->has_header = has_header;
    if (!csv_rows_init(&reader->rows, path, err) || !find_top(reader, search, err))
        return NULL;
    snprintf(reader->rows.separators, sizeof reader->rows.separators, "%c",
             (has_header ? reader->header : reader->row)->separator);
    return TAKE(reader);
}

struct csv_reader *csv_open(const char *path, const char *const *names, int count, int *columns,
                            struct error *err)
{
    return reader_open(path, &(struct search){names, count, columns, .needed = count}, true, err);
}

struct csv_reader *csv_open_some(const char *path, const char *const *names, int count,
                                 int *columns, struct error *err)
{
    return reader_open(path, &(struct search){names, count, columns, .needed = 1}, true, err);
}

struct csv_reader *csv_open_written(FILE *file, const char *name, const char *column,
                                    struct error *err)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    if (fflush(file) != 0 || ferror(file))
        return checked(NULL, err);
    struct csv_reader *reader = csv_open(path, &column, 1, &(int){0}, err);
    if (reader)
        snprintf(reader->rows.name, sizeof reader->rows.name, "%s", name);
    return reader;
}

struct csv_reader *csv_open_numbers(const char *path, struct error *err)
{
    return reader_open(path, &(struct search){0}, false, err);
}

void csv_close(struct csv_reader *reader)
{
    if (reader)
        csv_rows_done(&reader->rows);
    free(reader);
}

int csv_columns(const struct csv_reader *reader)
{
    return reader->header->count;
}

const char *csv_column_name(const struct csv_reader *reader, int column)
{
    return csv_row_cell(reader->header, column);
}

int csv_column(const struct csv_reader *reader, const char *name)
{
    const int column = csv_find_column(reader->header, name);
    return MAX(column, CSV_NAME_MISSING);
}

bool csv_is_index(const struct csv_reader *reader, int column)
{
    static const char *const names[] = {"rownames", "row.names", "index", "level_0", "...1"};
    const char *name = csv_column_name(reader, column);
    for (int i = 0; i < COUNT_OF(names); i++)
        if (column == 0 && !strcmp(name, names[i]))
            return true;
    return !*name || !strncmp(name, "Unnamed: ", strlen("Unnamed: "));
}

const char *csv_titles(const struct csv_reader *reader)
{
    return reader->titles;
}

enum csv_status csv_next(struct csv_reader *reader, struct error *err)
{
    const struct csv_row *row = reader->row;
    reader->empty_line = 0;
    do {
        const enum csv_status status = reader->held ? CSV_ROW : csv_rows_next(&reader->rows, err);
        reader->held = false;
        if (status != CSV_ROW)
            return status;
        if (!csv_rows_split(&reader->rows, *reader->rows.separators, reader->row, err))
            return CSV_FAILED;
        if (!row->filled)
            reader->empty_line = csv_line(reader);
    } while (!row->filled);
    if (!reader->has_header || row->filled <= reader->header->count)
        return CSV_ROW;
    error_set(err, "%d cells, but the header has %d; %sa column of row names needs a heading",
              row->filled, reader->header->count,
              row->separator == ',' ? "a cell with a comma needs quotes, and " : "");
    csv_locate(reader, err);
    return CSV_FAILED;
}

long csv_line(const struct csv_reader *reader)
{
    return reader->rows.line;
}

long csv_empty_line(const struct csv_reader *reader)
{
    return reader->empty_line;
}

int csv_cells(const struct csv_reader *reader)
{
    return reader->row->filled;
}

const char *csv_text(const struct csv_reader *reader, int column)
{
    return csv_row_cell(reader->row, column);
}

bool csv_locate(const struct csv_reader *reader, struct error *err)
{
    return FAIL_AT(err, "%s:%ld", reader->rows.name, csv_line(reader));
}

static bool locate_cell(const struct csv_reader *reader, int column, struct error *err)
{
    if (reader->has_header)
        error_locate(err, "column '%s'", csv_column_name(reader, column));
    else
        error_locate(err, "column %d", column + 1);
    return csv_locate(reader, err);
}

/* Looks through the input at hand for a number that shows the decimal mark. Failing that,
 * semicolons go with decimal commas, and other separators with points. */
static char decimal_mark(const struct csv_reader *reader)
{
    const struct csv_rows *rows = &reader->rows;
    char cell[32];
    size_t length = 0;
    bool quoted = false;
    if (reader->decimal_mark)
        return reader->decimal_mark;
    for (size_t at = rows->start; at < rows->buffered; at++) {
        const char c = rows->buffer[at];
        struct written_number number;
        if (c == '"') {
            quoted = !quoted;
        } else if (quoted || (c != *rows->separators && c != '\n' && c != '\r')) {
            if (c != ' ' && length < sizeof cell - 1)
                cell[length++] = c;
        } else {
            cell[length] = '\0';
            length = 0;
            if (written_number_parse(cell, &number) && number.mark && !number.ambiguous)
                return number.mark;
        }
    }
    return *rows->separators == ';' && MAX(reader->header->count, reader->row->count) > 1 ? ','
                                                                                          : '.';
}

bool csv_real(struct csv_reader *reader, int column, double *value, struct error *err)
{
    const char *text = csv_text(reader, column);
    struct written_number number;
    if (!*text) {
        error_set(err, "the cell is empty");
    } else if (!written_number_parse(text, &number) || !isfinite(number.value)) {
        error_set(err, "'%.60s' is not a finite number", text);
    } else if (number.ambiguous && number.mark != decimal_mark(reader)) {
        error_set(err, "'%s' could be %g or %.0f; leave out thousands separators, or write '%s0'",
                  text, number.value, 1000 * number.value, text);
    } else {
        if (number.mark)
            reader->decimal_mark = number.mark;
        *value = number.value;
        return true;
    }
    return locate_cell(reader, column, err);
}

bool csv_float(struct csv_reader *reader, int column, float *value)
{
    struct written_number number;
    if (!written_number_parse_rough(csv_row_cell(reader->row, column), &number) ||
        (number.mark && number.mark != reader->decimal_mark))
        return false;
    *value = (float)number.value;
    return isfinite(*value);
}

bool csv_reading(struct csv_reader *reader, int column, double *value, struct error *err)
{
    const char *text = csv_text(reader, column);
    struct written_number number = {.value = NAN};
    if (isdigit((unsigned char)*text) ||
        !(says_no_data(text) || (written_number_parse(text, &number) && !isfinite(number.value))))
        return csv_real(reader, column, value, err);
    *value = number.value;
    return true;
}

bool csv_int(struct csv_reader *reader, int column, int *value, struct error *err)
{
    double number;
    if (!csv_real(reader, column, &number, err))
        return false;
    if (fabs(number) <= INT_MAX && number == (int)number) {
        *value = (int)number;
        return true;
    }
    error_set(err, "'%.60s' is %s", csv_text(reader, column),
              fabs(number) > INT_MAX ? "too large" : "not a whole number");
    return locate_cell(reader, column, err);
}

struct csv_writer csv_writer_like(FILE *stream, const struct csv_reader *reader)
{
    const bool comma = decimal_mark(reader) == ',';
    const bool has_separator = reader->header->count > 1 || comma;
    return (struct csv_writer){.stream = stream,
                               .separator = has_separator ? *reader->rows.separators : ',',
                               .decimal_comma = comma};
}
