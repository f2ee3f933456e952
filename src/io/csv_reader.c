#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "csv_number.h"
#include "csv_rows.h"
#include "opo/base/macros.h"

enum { MISSING = -1, REPEATED = -2 };

struct csv_reader {
    struct csv_rows rows;
    struct csv_row header;
    bool has_header;
    char decimal_mark; /* 0 until a number has shown it */
};

static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \n");
        b += strspn(b, " \n");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

/* An exact match wins, so that x and X can both be columns. */
static int find_column(const struct csv_row *header, const char *name)
{
    int exact = MISSING, loose = MISSING;
    for (int column = 0; column < header->filled; column++) {
        const char *cell = csv_row_cell(header, column);
        if (!same_name(cell, name))
            continue;
        int *match = strcmp(cell, name) ? &loose : &exact;
        *match = *match == MISSING ? column : REPEATED;
    }
    return exact != MISSING ? exact : loose;
}

/* Returns how many of the names the row has. */
static int find_columns(const struct csv_row *row, const char *const *names, int count,
                        int *columns)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        columns[i] = find_column(row, names[i]);
    for (int i = 0; i < count; i++) {
        const bool loose = columns[i] >= 0 && strcmp(csv_row_cell(row, columns[i]), names[i]) != 0;
        for (int other = 0; loose && other < count; other++)
            if (other != i && columns[other] == columns[i])
                columns[i] = MISSING;
        found += columns[i] != MISSING;
    }
    return found;
}

/* What spreadsheets and statistics programs write where a number is missing. */
static bool is_missing_number(const char *cell)
{
    return !strcmp(cell, "NA") || !strcmp(cell, "N/A") ||
           (*cell == '#' && isupper((unsigned char)cell[1]) && !strchr(cell, ' '));
}

/* Numbers count for a row being data, and other text against. */
static int count_numbers(const struct csv_row *row, int *others)
{
    struct written_number number;
    int numbers = 0;
    *others = 0;
    for (int column = 0; column < row->filled; column++) {
        const char *cell = csv_row_cell(row, column);
        if (written_number_parse(cell, &number) || is_missing_number(cell))
            numbers++;
        else if (*cell)
            ++*others;
    }
    return numbers;
}

/* Reads the row with each separator, and at last with the one that fits best: the one that finds
 * the most names or, without `names`, only numbers; among equals, the one with the most cells. */
static enum csv_status read_best_way(struct csv_rows *rows, const char *const *names, int count,
                                     int *columns, struct error *err)
{
    char best = ';'; /* a single column may hold decimal commas */
    long best_fit = LONG_MIN;
    for (const char *separator = names ? ";,\t|" : ";,\t| "; *separator; separator++) {
        csv_rows_rewind(rows, *separator);
        const enum csv_status status = csv_rows_next(rows, err);
        if (status != CSV_ROW)
            return status;
        int others = 0;
        const int found = names ? find_columns(&rows->row, names, count, columns)
                                : count_numbers(&rows->row, &others);
        if (*separator == ' ' && others && found <= others)
            continue;
        const long rank = names ? found : found && !others ? CSV_MAX_ROW_BYTES : found;
        const long fit = rank * CSV_MAX_ROW_BYTES + rows->row.count;
        if (fit > best_fit) {
            best_fit = fit;
            best = *separator;
        }
    }
    csv_rows_rewind(rows, best);
    return csv_rows_next(rows, err);
}

static bool keep_header(struct csv_reader *reader, const char *const *names, int count,
                        const int *columns, struct error *err)
{
    for (int i = 0; i < count; i++)
        if (columns[i] == REPEATED) {
            error_set(err, "the header has more than one column '%s'", names[i]);
            return csv_locate(reader, err);
        }
    reader->header = reader->rows.row;
    reader->has_header = true;
    return csv_row_init(&reader->rows.row) || FAIL_MEMORY(err);
}

static bool find_header(struct csv_reader *reader, const char *const *names, int count,
                        int *columns, struct error *err)
{
    struct csv_rows *rows = &reader->rows;
    int most_found = -1, others;
    struct error nearest;
    error_set(&nearest, "%s: the file is empty", rows->name);
    for (int tried = 0; tried <= CSV_MAX_TITLE_ROWS; tried++) {
        const enum csv_status status = read_best_way(rows, names, count, columns, err);
        if (status == CSV_FAILED)
            return false;
        if (status == CSV_END || (most_found > 0 && count_numbers(&rows->row, &others) > others))
            break;
        const int found = find_columns(&rows->row, names, count, columns);
        if (rows->row.filled && found == count)
            return keep_header(reader, names, count, columns, err);
        for (int i = 0; rows->row.filled && found > most_found && i < count; i++)
            if (columns[i] == MISSING) {
                most_found = found;
                error_set(&nearest, "the header has no column '%s'", names[i]);
                csv_locate(reader, &nearest);
            }
        csv_rows_skip_line(rows);
    }
    *err = nearest;
    return false;
}

/* For unknown columns: the header is the last row of words above the first row of numbers. */
static bool find_any_header(struct csv_reader *reader, struct error *err)
{
    static const char *const no_names[] = {NULL};
    struct csv_rows *rows = &reader->rows;
    enum csv_status status = CSV_ROW;
    for (int tried = 0; tried <= CSV_MAX_TITLE_ROWS && status == CSV_ROW; tried++) {
        int others;
        status = csv_rows_next(rows, err);
        const int numbers = count_numbers(&rows->row, &others);
        csv_rows_rewind(rows, rows->separator);
        if (status == CSV_ROW && reader->has_header && numbers > (others > 0))
            return true;
        const char separator = rows->separator;
        if (status == CSV_ROW)
            status = read_best_way(rows, no_names, 0, NULL, err);
        if (status == CSV_ROW && !rows->row.filled) {
            csv_rows_rewind(rows, separator);
            csv_rows_skip_line(rows);
        } else if (status == CSV_ROW) {
            csv_row_done(&reader->header);
            if (!keep_header(reader, no_names, 0, NULL, err))
                return false;
        }
    }
    return status != CSV_FAILED &&
           FAIL(err, "%s: found no header above rows of numbers", rows->name);
}

/* A row with as many numbers as words is data with a fault, which must not pass for a title. */
static bool find_numbers(struct csv_rows *rows, struct error *err)
{
    for (int tried = 0; tried <= CSV_MAX_TITLE_ROWS; tried++) {
        const enum csv_status status = read_best_way(rows, NULL, 0, NULL, err);
        if (status == CSV_FAILED)
            return false;
        if (status == CSV_END)
            break;
        int others;
        const int numbers = count_numbers(&rows->row, &others);
        if (numbers && numbers >= others) {
            csv_rows_rewind(rows, rows->separator);
            return true;
        }
        csv_rows_skip_line(rows);
    }
    return FAIL(err, "%s: found no row of numbers", rows->name);
}

static struct csv_reader *reader_new(const char *path, struct error *err)
{
    struct csv_reader *reader = calloc(1, sizeof *reader);
    if (reader ? csv_rows_init(&reader->rows, path, err) : FAIL_MEMORY(err))
        return reader;
    csv_close(reader);
    return NULL;
}

struct csv_reader *csv_open(const char *path, const char *const *names, int count, int *columns,
                            struct error *err)
{
    struct csv_reader *reader = reader_new(path, err);
    if (reader &&
        (count ? find_header(reader, names, count, columns, err) : find_any_header(reader, err)))
        return reader;
    csv_close(reader);
    return NULL;
}

struct csv_reader *csv_open_numbers(const char *path, struct error *err)
{
    struct csv_reader *reader = reader_new(path, err);
    if (reader && find_numbers(&reader->rows, err))
        return reader;
    csv_close(reader);
    return NULL;
}

void csv_close(struct csv_reader *reader)
{
    if (!reader)
        return;
    csv_rows_done(&reader->rows);
    csv_row_done(&reader->header);
    free(reader);
}

int csv_columns(const struct csv_reader *reader)
{
    return reader->header.count;
}

const char *csv_column_name(const struct csv_reader *reader, int column)
{
    return csv_row_cell(&reader->header, column);
}

int csv_column(const struct csv_reader *reader, const char *name)
{
    const int column = find_column(&reader->header, name);
    return MAX(column, MISSING);
}

enum csv_status csv_next(struct csv_reader *reader, struct error *err)
{
    const struct csv_row *row = &reader->rows.row;
    enum csv_status status;
    do
        status = csv_rows_next(&reader->rows, err);
    while (status == CSV_ROW && !row->filled);
    if (status != CSV_ROW || !reader->has_header || row->filled <= reader->header.count)
        return status;
    error_set(err, "%d cells, but the header has %d%s", row->filled, reader->header.count,
              reader->rows.separator == ',' ? "; a cell with a comma needs quotes" : "");
    csv_locate(reader, err);
    return CSV_FAILED;
}

long csv_line(const struct csv_reader *reader)
{
    return reader->rows.row.line;
}

int csv_cells(const struct csv_reader *reader)
{
    return reader->rows.row.filled;
}

const char *csv_text(const struct csv_reader *reader, int column)
{
    return csv_row_cell(&reader->rows.row, column);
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
    for (size_t at = rows->row_start.offset; at < rows->buffered; at++) {
        const char c = rows->buffer[at];
        struct written_number number;
        if (c == '"') {
            quoted = !quoted;
        } else if (quoted || (c != rows->separator && c != '\n' && c != '\r')) {
            if (c != ' ' && length < sizeof cell - 1)
                cell[length++] = c;
        } else {
            cell[length] = '\0';
            length = 0;
            if (written_number_parse(cell, &number) && number.mark && !number.ambiguous)
                return number.mark;
        }
    }
    return rows->separator == ';' && MAX(reader->header.count, rows->row.count) > 1 ? ',' : '.';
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
    const bool has_separator = reader->header.count > 1 || comma;
    return (struct csv_writer){.stream = stream,
                               .separator = has_separator ? reader->rows.separator : ',',
                               .decimal_comma = comma};
}
