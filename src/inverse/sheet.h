/* The first rows of a CSV file whose columns are not known beforehand. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/error.h"

enum { SHEET_MAX_ROWS = 5000, SHEET_MAX_COLUMNS = 4000 };

struct sheet_column {
    const char *name;
    double *values;  /* (rows) */
    const char *why; /* it is not all numbers; NULL if it is */
    bool broken;     /* though it starts with one */
    double min, max, mean;
};

struct sheet {
    const char *path;
    int rows, column_count;
    struct sheet_column *columns;
};

/* The sheet lives in the arena. */
bool sheet_load(struct sheet *sheet, const char *path, struct arena *arena, struct error *err);

/* A column of numbers, whatever the letter case of its name. */
const struct sheet_column *sheet_find(const struct sheet *sheet, const char *name,
                                      struct error *err);
