/* A table as a data set: a row for each past case, with columns that sensors read and columns that
 * are the true costs of a decision problem's variables.
 *
 * Readings are raw, and NaN where a cell is empty. A category gives readings of 0 and 1. */
#pragma once

#include <jansson.h>

#include "opo/data/dataset.h"

enum { TABLE_MAX_COLUMNS = 20000, TABLE_MAX_ROWS = 10000000, TABLE_MAX_LEVELS = 64 };

enum column_kind { COLUMN_NUMBER, COLUMN_CATEGORY, COLUMN_DATE };

struct table_column {
    const char *name;
    enum column_kind kind;
    int width;  /* its readings */
    float code; /* a number that stands for an empty cell, or 0 */
    int level_count;
    const char **levels; /* of a category, commonest first */
};

/* All that was settled by the catalogue and the training rows. */
struct table_schema {
    struct data_counts counts;
    const struct decision_problem *problem;
    struct drawing sensors; /* named: a list, or points, of which some may be at NaN */
    const double *prices;   /* (sensors); 0 is free context */
    const int *widths;      /* (sensors) */

    /* Sensor s has the columns from first_column[s] to before first_column[s + 1]. */
    const struct table_column *columns;
    const int *first_column;

    const uint8_t *reads_cost; /* (sensors): 1 if one of its columns is a cost */
    const int *cost_reading;   /* (costs): where it is in (sensors, readings), or -1 */
    const int *cost_places;    /* all such places, since several sensors may read one cost */
    int cost_place_count;
    const char *const *cost_columns; /* (costs): NULL if it keeps the file's coefficient */
    const float *cost_means;         /* (costs): over the training rows, or that coefficient */
    json_t *stored;                  /* all the above but `problem`, for dataset_open_rows() */
};

/* NULL unless the set is a table. */
const struct table_schema *dataset_table(const struct dataset *data);

/* Which of the costs' columns other rows must have. */
enum row_costs { ROW_COSTS_NONE, ROW_COSTS_SENSED, ROW_COSTS_ALL };

/* Other rows under a stored schema, all as the test split; with a NULL path there are none. Of the
 * settings, only the decision problem's count. Only the `wanted` sensors (NULL for all) need
 * columns, and the others read NaN. Short of ROW_COSTS_ALL, so do the costs that have a column. */
struct dataset *dataset_open_rows(const struct data_settings *settings, json_t *stored,
                                  const char *path, const uint8_t *wanted, enum row_costs costs,
                                  struct error *err);

/* Where a row came from: its line in the file, and its cell in the first column of dates or
 * labels. The last two are NULL if there is no such column. */
long table_row_line(const struct dataset *data, enum split split, int row);
const char *table_row_label(const struct dataset *data, enum split split, int row);
const char *table_label_column(const struct dataset *data);

/* After a solver has failed: names the split's first row whose true costs have no optimum, if the
 * set is a table and there is one. It always gives false. */
bool table_locate_unsolved(const struct dataset *data, enum split split, struct error *err);

/* What the user should know of how the file was read, from 0 on until NULL. Any set may be asked.
 */
const char *dataset_note(const struct dataset *data, int index);

/* A generated table, which brings its own decision problem and catalogue. */
struct table_example {
    const char *name, *summary; /* the name is what --table takes, such as "example:roads" */
    int sensors;                /* how many to choose, if the user sets no limit */
    const char *decision, *start, *goal;
    const struct example_file *files; /* table.csv, sensors.csv and the decision's */
};

extern const struct table_example *const table_examples[]; /* ends with NULL */

/* NULL if `table` names none. */
const struct table_example *table_example_find(const char *table);

bool table_example_write(const struct table_example *example, const char *folder,
                         struct error *err);
