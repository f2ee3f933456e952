/* The first rows of a CSV file whose columns are not known beforehand. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/error.h"

enum { PREVIEW_MAX_ROWS = 5000, PREVIEW_MAX_COLUMNS = 4000 };

struct preview_column {
    const char *name;
    double *values;  /* (rows) */
    const char *why; /* it is not all numbers; NULL if it is */
    bool broken;     /* though it starts with one */
    bool index;      /* pandas or R added it */
    double min, max, mean;
};

struct preview {
    const char *path;
    int rows, column_count;
    struct preview_column *columns;
};

/* The preview lives in the arena. */
bool preview_load(struct preview *preview, const char *path, struct arena *arena,
                  struct error *err);

/* A column of numbers, by csv_column()'s rule for names. */
const struct preview_column *preview_find(const struct preview *preview, const char *name,
                                          struct error *err);
