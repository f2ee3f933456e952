/* Tables of choices as people keep them, turned into the form that observations have: a row for
 * each choice, with a column of 0 and 1 for each alternative. */
#pragma once

#include "opo/decide/problem.h"
#include "opo/io/csv.h"

/* A whole CSV file in memory. */
struct choice_rows {
    struct csv_reader *csv; /* for its header */
    const char *path;
    int rows, columns;
    struct text_row *row;
    struct arena arena;
};

struct text_row {
    long line;
    const char **cells; /* (columns) */
    double *values;     /* (columns): NaN for what is not a number */
};

/* Takes over the reader, which may be NULL after a failure. Call choice_rows_done() in any case. */
bool choice_rows_read(struct choice_rows *table, struct csv_reader *csv, const char *path,
                      struct error *err);
void choice_rows_done(struct choice_rows *table);

static inline const char *choice_rows_name(const struct choice_rows *table, int column)
{
    return csv_column_name(table->csv, column);
}

/* Appends to `columns`, up to `most` in all, those named between commas. */
bool choice_rows_find(const struct choice_rows *table, const char *list, int *columns, int most,
                      int *count, struct error *err);

/* 1 for 1, yes and true; 0 for their opposites; otherwise -1. */
int choice_rows_truth(const struct choice_rows *table, int row, int column);

/* The same for a long table's column of choices. If that names them, `named` is the column of the
 * rows' own names; otherwise it is -1. */
int choice_rows_marked(const struct choice_rows *table, int row, int chosen, int named);

bool choice_rows_is_binary(const struct choice_rows *table, int column);

/* Gives each row the number of its values in these columns, in the order of first appearance, and
 * returns how many there are, or -1 for want of memory. */
int choice_rows_number(const struct choice_rows *table, const int *columns, int count,
                       int *numbers);

bool choice_is_availability(const char *name);

/* Converts a table, with each choice on the line where it began. The alternatives are the problem's
 * variables, or without a problem those in the table. Without `decisions`, none need be chosen.
 * Their columns come last. */
struct csv_reader *choice_table_widen(const struct choice_rows *table,
                                      const struct choice_layout *layout,
                                      const struct problem *problem, bool decisions,
                                      int *alternatives, struct error *err);

/* Reads and converts a file in the problem's layout. */
struct csv_reader *choice_table_open(const struct problem *problem, const char *path,
                                     bool decisions, struct error *err);
