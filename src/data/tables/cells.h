/* The cells of a CSV file's chosen columns, in four bytes each: a number, NaN for an empty cell,
 * or a NaN whose spare bits number the cell's text among those of its column. */
#pragma once

#include <string.h>

#include "../name_list.h"
#include "opo/data/table.h"
#include "opo/io/csv.h"

enum { NO_SLOT = -1, NO_TEXT = -1, TEXT_BITS = 22 };

/* A column that is kept. */
struct kept_column {
    int column;
    const char *name;
    bool numbers_only; /* text is refused at once */
    json_t *numbers;   /* of its texts, by the text in lower case */
    json_t *texts;     /* the same, in order */
};

/* Starts as {0}. */
struct cells {
    const char *path;
    struct csv_reader *csv; /* stays open for its header */
    int *slot_of;           /* (columns) */
    struct kept_column *slots;
    int slot_count, rows, capacity;
    float *values; /* (rows, slots) */
    struct row_origin {
        long line;
        size_t label; /* in `labels` */
    } * origins;
    struct name_list empty_lines; /* between rows */
    int label_column;             /* or -1 */
    char *labels;
    size_t labels_size;
    struct arena arena;
};

/* Takes over an open file, which may be NULL after a failure. */
bool cells_init(struct cells *cells, struct csv_reader *csv, const char *path, struct error *err);
void cells_done(struct cells *cells);

/* Before cells_read(). Returns the column's slot. */
int cells_keep(struct cells *cells, int column, bool numbers_only);
bool cells_read(struct cells *cells, struct error *err);

/* Makes text of a slot's numbers and empty cells too. */
bool cells_make_text(struct cells *cells, int slot, struct error *err);

/* Puts "FILE:LINE: column 'NAME': " before the message, and is false. */
bool cells_locate(const struct cells *cells, int row, int slot, struct error *err);

/* Whether a column's name says that it tells rows apart, as id and date do. */
bool is_label_name(const struct cells *cells, int column);

static inline float *cells_row(const struct cells *cells, int row)
{
    return cells->values + (size_t)row * (size_t)cells->slot_count;
}

/* The number of a cell's text, or NO_TEXT. */
static inline int cell_text_number(float cell)
{
    uint32_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return cell == cell ? NO_TEXT : (int)(bits & ((1U << TEXT_BITS) - 1)) - 1;
}

static inline const char *slot_text(const struct kept_column *slot, int number)
{
    return json_string_value(json_array_get(slot->texts, (size_t)number));
}
