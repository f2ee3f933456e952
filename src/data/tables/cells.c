#include "cells.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { TEXT_SIZE = 128, MAX_TEXTS = (1 << TEXT_BITS) - 2 };

/* Squares of larger numbers, and their sums, could overflow single precision. */
static const float largest = 1e15F;

bool cells_init(struct cells *cells, struct csv_reader *csv, const char *path, struct error *err)
{
    *cells = (struct cells){.csv = csv, .label_column = -1};
    if (!csv)
        return false;
    const int columns = csv_columns(csv);
    if (columns > TABLE_MAX_COLUMNS)
        return FAIL(err, "%s: more than the limit of %d columns", path, TABLE_MAX_COLUMNS);
    cells->path = arena_copy_text(&cells->arena, path);
    cells->slot_of = ARENA_ARRAY(&cells->arena, int, columns);
    cells->slots = ARENA_ARRAY(&cells->arena, struct kept_column, columns);
    for (int column = 0; cells->slot_of && column < columns; column++)
        cells->slot_of[column] = NO_SLOT;
    return !cells->arena.failed || FAIL_MEMORY(err);
}

void cells_done(struct cells *cells)
{
    for (int slot = 0; slot < cells->slot_count; slot++) {
        json_decref(cells->slots[slot].numbers);
        json_decref(cells->slots[slot].texts);
    }
    csv_close(cells->csv);
    free(cells->values);
    free(cells->origins);
    free(cells->labels);
    arena_done(&cells->arena);
}

int cells_keep(struct cells *cells, int column, bool numbers_only)
{
    if (cells->slot_of[column] == NO_SLOT) {
        cells->slot_of[column] = cells->slot_count;
        cells->slots[cells->slot_count++] =
            (struct kept_column){.column = column, .name = csv_column_name(cells->csv, column)};
    }
    cells->slots[cells->slot_of[column]].numbers_only |= numbers_only;
    return cells->slot_of[column];
}

bool cells_locate(const struct cells *cells, int row, int slot, struct error *err)
{
    return FAIL_AT(err, "%s:%ld: column '%s'", cells->path, cells->origins[row].line,
                   cells->slots[slot].name);
}

bool is_label_name(const struct cells *cells, int column)
{
    static const char pattern[] =
        "@(?(*[_ .])id|row|case|no|nr|index|?(*[_ .])date|?(date)time?(stamp))";
    return csv_is_index(cells->csv, column) ||
           fnmatch(pattern, csv_column_name(cells->csv, column), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Texts past the limit share the last number. */
static bool store_text(struct kept_column *slot, const char *text, float *cell, struct error *err)
{
    char key[TEXT_SIZE];
    size_t length = 0;
    for (; text[length] && length < sizeof key - 1; length++)
        key[length] = (char)(isascii(text[length]) ? tolower(text[length]) : text[length]);
    key[length] = '\0';
    text_make_printable(key);
    if (!slot->texts && !((slot->texts = json_array()) && (slot->numbers = json_object())))
        return FAIL_MEMORY(err);
    const json_t *known = json_object_get(slot->numbers, key);
    const json_int_t count = (json_int_t)json_array_size(slot->texts);
    if (!known && count < MAX_TEXTS &&
        (json_object_set_new(slot->numbers, key, json_integer(count)) != 0 ||
         json_array_append_new(slot->texts, json_string(key)) != 0))
        return FAIL_MEMORY(err);
    const json_int_t number = known ? json_integer_value(known) : MIN(count, MAX_TEXTS - 1);
    const uint32_t bits = UINT32_C(0x7fc00000) | (uint32_t)(number + 1);
    memcpy(cell, &bits, sizeof bits);
    return true;
}

bool cells_make_text(struct cells *cells, int slot, struct error *err)
{
    for (int row = 0; row < cells->rows; row++) {
        float *cell = cells_row(cells, row) + slot;
        char text[32] = "";
        if (!isnan(*cell))
            snprintf(text, sizeof text, "%.7g", *cell);
        if (cell_text_number(*cell) == NO_TEXT && !store_text(&cells->slots[slot], text, cell, err))
            return false;
    }
    return true;
}

/* A cell that csv_float() did not take. */
static bool read_other(struct cells *cells, int index, float *cell, struct error *err)
{
    struct kept_column *slot = &cells->slots[index];
    const char *text = csv_text(cells->csv, slot->column);
    double value;
    *cell = NAN;
    if (csv_is_missing(text))
        return true;
    if (!slot->numbers_only && !csv_is_number(text))
        return store_text(slot, text, cell, err);
    if (!csv_real(cells->csv, slot->column, &value, err))
        return false;
    *cell = (float)value;
    if (fabs(value) <= largest)
        return true;
    if (!slot->numbers_only) /* it may be a long serial number */
        return store_text(slot, text, cell, err);
    error_set(err, "%g is past the limit of %g", value, largest);
    return cells_locate(cells, cells->rows, index, err);
}

/* The first column that is named like a label or else, in the first row, the first with a date,
 * or else with other text. */
static void choose_label(struct cells *cells)
{
    int best = 0;
    for (int column = 0; column < csv_columns(cells->csv); column++) {
        const char *name = csv_column_name(cells->csv, column),
                   *text = csv_text(cells->csv, column);
        const bool is_text = !csv_is_missing(text) && !csv_is_number(text);
        int rank = is_text ? 2 + (isdigit((unsigned char)*text) != 0) : 0;
        if (*text && is_label_name(cells, column))
            rank = csv_is_index(cells->csv, column) && !is_text ? 1 : 4;
        const int slot = cells->slot_of[column];
        if (rank > best && !csv_same_name(name, "split") &&
            (slot == NO_SLOT || !cells->slots[slot].numbers_only)) {
            best = rank;
            cells->label_column = column;
        }
    }
}

static bool make_room(struct cells *cells, struct error *err)
{
    if (cells->rows == TABLE_MAX_ROWS)
        return FAIL(err, "%s: more than the limit of %d rows", cells->path, TABLE_MAX_ROWS);
    if (cells->rows < cells->capacity)
        return true;
    cells->capacity += cells->capacity / 4 + 64;
    const size_t rows = (size_t)cells->capacity;
    float *values = reallocarray(cells->values, rows, sizeof *values * MAX(cells->slot_count, 1));
    cells->values = values ? values : cells->values;
    struct row_origin *origins = reallocarray(cells->origins, rows, sizeof *origins);
    cells->origins = origins ? origins : cells->origins;
    return (values && origins) ||
           FAIL(err, "%s: out of memory at row %d", cells->path, cells->rows);
}

static bool add_row(struct cells *cells, FILE *labels, struct error *err)
{
    if (!make_room(cells, err))
        return false;
    if (!cells->rows)
        choose_label(cells);
    if (csv_empty_line(cells->csv)) {
        char line[24];
        snprintf(line, sizeof line, "%ld", csv_empty_line(cells->csv));
        name_list_add(&cells->empty_lines, line);
    }
    cells->origins[cells->rows] = (struct row_origin){csv_line(cells->csv), (size_t)ftell(labels)};
    fprintf(labels, "%s%c", csv_text(cells->csv, cells->label_column), '\0');
    float *row = cells_row(cells, cells->rows);
    for (int slot = 0; slot < cells->slot_count; slot++)
        if (!(csv_float(cells->csv, cells->slots[slot].column, &row[slot]) &&
              fabsf(row[slot]) <= largest) &&
            !read_other(cells, slot, &row[slot], err))
            return false;
    cells->rows++;
    return true;
}

static const char *label_at(const struct cells *cells, int row)
{
    return cells->labels + cells->origins[row].label;
}

/* A spreadsheet's sums stand below the rows, and would be taken for test rows. */
static bool check_no_total(const struct cells *cells, struct error *err)
{
    static const char pattern[] = "@(?(grand )total?(s)|sum|mean|average)?(:)";
    const int last = cells->rows - 1;
    if (fnmatch(pattern, label_at(cells, last), FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return true;
    for (int row = 0; row < last; row++)
        if (!strcmp(label_at(cells, row), label_at(cells, last)))
            return true;
    return FAIL(err, "%s:%ld: the row '%s' sums up those above; remove it", cells->path,
                cells->origins[last].line, label_at(cells, last));
}

bool cells_read(struct cells *cells, struct error *err)
{
    FILE *labels = open_memstream(&cells->labels, &cells->labels_size);
    if (!labels)
        return FAIL_MEMORY(err);
    enum csv_status status;
    do
        status = csv_next(cells->csv, err);
    while (status == CSV_ROW && add_row(cells, labels, err));
    const bool whole = !ferror(labels);
    if (fclose(labels) != 0 || !whole)
        return FAIL_MEMORY(err);
    return status == CSV_END &&
           (cells->rows || FAIL(err, "%s: no rows below the header", cells->path)) &&
           check_no_total(cells, err);
}
