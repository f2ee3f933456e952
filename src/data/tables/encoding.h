/* How a column's cells become readings. A number is itself; where many are empty, a second reading
 * says which. A category is one reading if it has two levels, and otherwise one-hot. A date gives
 * its weekday one-hot, and its place in the year and in the day as a sine and a cosine each. */
#pragma once

#include "cells.h"

/* The training rows, and what a slot holds in them. */
struct column_sample {
    const int *rows;
    int count, numbers, texts;
    float code; /* for no data, or 0 */
};

enum column_verdict { COLUMN_USABLE, COLUMN_EMPTY, COLUMN_LABEL, COLUMN_FAULTY };

/* Adds the kind of a slot's column to its stored form. Dates are labels unless `listed` in a
 * catalogue. Only the last verdict sets the error. */
enum column_verdict column_fit(struct cells *cells, int slot, struct column_sample sample,
                               bool listed, json_t *stored, struct error *err);

bool column_load(struct table_column *column, const json_t *stored, struct arena *arena);

/* A column of the schema, and where this file has it. */
struct column_reader {
    int slot, width;
    const float *by_text; /* (texts, width); NULL for numbers */
    bool has_new_levels;
};

/* Refuses cells that do not suit the column. */
bool column_reader_init(struct column_reader *reader, const struct table_column *column,
                        struct cells *cells, int slot, struct error *err);

static inline void column_read(const struct column_reader *reader, const float *row,
                               float *readings)
{
    if (reader->by_text)
        memcpy(readings,
               reader->by_text + (size_t)cell_text_number(row[reader->slot]) * reader->width,
               (size_t)reader->width * sizeof *readings);
    else if (reader->slot != NO_SLOT)
        for (int i = 0; i < reader->width; i++)
            readings[i] =
                i == 0 ? row[reader->slot] : (float)(row[reader->slot] != row[reader->slot]);
    else
        for (int i = 0; i < reader->width; i++)
            readings[i] = __builtin_nanf("");
}
