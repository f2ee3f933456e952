/* The bytes of a CSV file, cut into rows and then into cells. */
#pragma once

#include <csv.h>

#include <string.h>

#include "opo/io/csv.h"
#include "opo/io/file.h"

/* The arrays suit the longest row; only the pages that a row reaches are ever touched. */
enum { READ_SIZE = 1 << 16, BUFFER_SIZE = CSV_MAX_ROW_BYTES + READ_SIZE + 2 };

struct csv_row {
    char text[BUFFER_SIZE];     /* the cells, each ended by a zero byte */
    int starts[BUFFER_SIZE];    /* of the cells, in text */
    uint32_t keys[BUFFER_SIZE]; /* of a header's names */
    int used, count;
    int filled; /* cells up to the last that is not empty */
    char separator;
};

struct csv_rows {
    char name[PATH_SIZE];
    int descriptor;
    char buffer[BUFFER_SIZE];          /* ended by a zero byte */
    size_t start, end, next, buffered; /* the first two are the current row's */
    long line, next_line;
    bool after_return, input_ended;
    char separators[5]; /* those that the file may have: a quote opens only after one */
    struct csv_parser parser;
};

/* For zeroed memory. Call csv_rows_done() also after a failure. */
bool csv_rows_init(struct csv_rows *rows, const char *path, struct error *err);
void csv_rows_done(struct csv_rows *rows);

/* Moves to the next row, which may be empty. It may then be split any number of times. */
enum csv_status csv_rows_next(struct csv_rows *rows, struct error *err);
bool csv_rows_split(struct csv_rows *rows, char separator, struct csv_row *row, struct error *err);

static inline const char *csv_row_cell(const struct csv_row *row, int column)
{
    const char *text = column >= 0 && column < row->count ? row->text + row->starts[column] : "";
    return text + (*text == '\'' && text[1] && strchr("=+-@", text[1])); /* see csv_put_text() */
}

/* Equal for names that are the same, so that a wide header is searched quickly. */
uint32_t csv_name_key(const char *name);

enum { CSV_NAME_MISSING = -1, CSV_NAME_REPEATED = -2 };

/* In a row that has its keys. An exact match wins, so that x and X can both be columns. */
int csv_find_column(const struct csv_row *header, const char *name);

/* Returns how many of the names the row has. */
int csv_find_columns(const struct csv_row *row, const char *const *names, int count, int *columns);
