/* The bytes of a CSV file, cut into rows of cells by libcsv. */
#pragma once

#include <csv.h>

#include "opo/io/csv.h"
#include "opo/io/file.h"

struct csv_row {
    char *text;  /* the cells, each ended by a zero byte */
    int *starts; /* of the cells, in text */
    int used, count;
    int filled; /* cells up to the last that is not empty */
    long line;
};

struct csv_place {
    size_t offset;
    long line;
    bool after_return; /* so a line feed here ends no line */
};

struct csv_rows {
    char name[PATH_SIZE];
    int descriptor;
    char *buffer; /* holds the input from row_start on */
    size_t buffered;
    struct csv_place row_start, place;
    bool input_ended, row_ended;
    char separator;
    struct csv_parser parser;
    struct csv_row row;
};

/* Call csv_rows_done() also after a failure. */
bool csv_rows_init(struct csv_rows *rows, const char *path, struct error *err);
void csv_rows_done(struct csv_rows *rows);

/* Reads a row, which may be empty. */
enum csv_status csv_rows_next(struct csv_rows *rows, struct error *err);

/* Goes back to the start of the row just read, to read it with another separator. */
void csv_rows_rewind(struct csv_rows *rows, char separator);

/* Goes to the line after the first of the row just read. */
void csv_rows_skip_line(struct csv_rows *rows);

static inline const char *csv_row_cell(const struct csv_row *row, int column)
{
    return column >= 0 && column < row->count ? row->text + row->starts[column] : "";
}

bool csv_row_init(struct csv_row *row);
void csv_row_done(struct csv_row *row);
