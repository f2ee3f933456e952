/* CSV files as people and spreadsheets save them, a row at a time in constant memory.
 *
 * The reader finds the separator (comma, semicolon, tab or bar), skips a byte-order mark, title
 * rows and empty rows, and reads decimal commas. From a pipe, a row arrives when its line ends. */
#pragma once

#include <stdio.h>

#include "opo/base/error.h"

enum { CSV_MAX_ROW_BYTES = 1 << 20, CSV_MAX_TITLE_ROWS = 100, CSV_TITLES_SIZE = 1024 };

struct csv_reader;

enum csv_status { CSV_ROW, CSV_END, CSV_FAILED };

/* Names match whatever their letter case, spaces and punctuation: "Price Tea" is price_tea. A gap
 * between digits counts, so x_1_12 is not x_11_2. */
bool csv_same_name(const char *a, const char *b);

/* The index of an exact match, or else of the first such match, or -1. */
int csv_find_name(const char *const *names, int count, const char *name);

/* The header is the first row that has all of `names`, where an exact match wins; columns (count)
 * receives their places. Without names it is the last row above the numbers. The path "-" is
 * standard input. */
struct csv_reader *csv_open(const char *path, const char *const *names, int count, int *columns,
                            struct error *err);

/* As csv_open(), but one of the names is enough. The others' columns are -1. */
struct csv_reader *csv_open_some(const char *path, const char *const *names, int count,
                                 int *columns, struct error *err);

/* Reads back a file that was just written, whose header has `column`. Messages call it `name`. */
struct csv_reader *csv_open_written(FILE *file, const char *name, const char *column,
                                    struct error *err);

/* For a table without a header: starts at the first row of numbers. The last row of words
 * above it serves as the header. */
struct csv_reader *csv_open_numbers(const char *path, struct error *err);
void csv_close(struct csv_reader *reader);
OWNABLE(csv_close, struct csv_reader)

/* The header. csv_column() finds an optional column, or gives -1. */
int csv_columns(const struct csv_reader *reader);
const char *csv_column_name(const struct csv_reader *reader, int column);
int csv_column(const struct csv_reader *reader, const char *name);

/* Whether the column is one that pandas or R adds to number the rows. */
bool csv_is_index(const struct csv_reader *reader, int column);

/* The first lines that were passed over at the top. */
const char *csv_titles(const struct csv_reader *reader);

/* Moves to the next row that is not empty. A row with more cells than the header fails. */
enum csv_status csv_next(struct csv_reader *reader, struct error *err);

/* The current row: its first line, its cells up to the last that is not empty, and a cell's text
 * without quotes and outer spaces ("" past the end), which lasts until csv_next(). */
long csv_line(const struct csv_reader *reader);
int csv_cells(const struct csv_reader *reader);
const char *csv_text(const struct csv_reader *reader, int column);

/* The line of an empty row just before the current one, or 0. */
long csv_empty_line(const struct csv_reader *reader);

/* A finite number. Errors read FILE:LINE: column 'NAME': ... */
bool csv_real(struct csv_reader *reader, int column, double *value, struct error *err);
bool csv_int(struct csv_reader *reader, int column, int *value, struct error *err);

/* The quick way to most numbers of a large file. If it is false, csv_real() settles the cell. */
bool csv_float(struct csv_reader *reader, int column, float *value);

/* The second is true for a cell that is empty or says that it is, as NA, - and #DIV/0! do. */
bool csv_is_number(const char *text);
bool csv_is_missing(const char *text);

/* As csv_real(), but NA and NaN give NaN, and an infinite number is taken. */
bool csv_reading(struct csv_reader *reader, int column, double *value, struct error *err);

/* Puts "FILE:LINE: " before the message, and is false. */
bool csv_locate(const struct csv_reader *reader, struct error *err);

/* Start from {.stream = ...} for commas and decimal points. */
struct csv_writer {
    FILE *stream;
    char separator;
    bool decimal_comma, in_row;
};

/* Writes in the manner of the file being read, so that copied cells and new numbers agree. */
struct csv_writer csv_writer_like(FILE *stream, const struct csv_reader *reader);

/* Quotes where needed, and puts ' before text that a spreadsheet would run as a formula. */
void csv_put_text(struct csv_writer *writer, const char *text);

/* The shortest form that reads back exactly; NaN is an empty cell. */
void csv_put_real(struct csv_writer *writer, double value);
void csv_put_int(struct csv_writer *writer, long value);
void csv_end_row(struct csv_writer *writer);

/* Copy the reader's header, or its current row, and leave the row open for more cells. */
void csv_put_header(struct csv_writer *writer, const struct csv_reader *reader);
void csv_put_row(struct csv_writer *writer, const struct csv_reader *reader);
