/* Tables of named values. One table drives flags, --help, `:set` and the saved settings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "opo/base/error.h"

enum { OPTION_TEXT_SIZE = 4096 };

enum option_type {
    OPTION_FLAG,   /* bool; --name, --name=yes or --name=no */
    OPTION_INT,    /* int in [min, max] */
    OPTION_REAL,   /* double in [min, max] */
    OPTION_CHOICE, /* int: an index into choices */
    OPTION_TEXT,   /* char[OPTION_TEXT_SIZE] */
    OPTION_PATH,   /* the same, naming a file or folder */
    OPTION_TILE,   /* struct tile, as ROW,COL */
    OPTION_LIST,   /* stored nowhere: the command reads each use itself */
    OPTION_TABLE,  /* the rows of `table`, for a struct embedded at `offset` */
};

/* An int, real or tile that holds this was not chosen. It reads and prints as "auto" in rows that
 * are marked `automatic`. */
enum { OPTION_AUTO = -1 };

/* A table ends with {0}. */
struct option_row {
    const char *name;
    enum option_type type;
    size_t offset;
    const char *value_name; /* for help, as in --range H */
    const char *help;
    double min, max;
    const char *const *choices; /* ends with NULL */
    const struct option_row *table;
    bool automatic;
    bool live; /* may change while training goes on */
};

/* These two see through embedded tables, and give offsets from the outermost struct. */
bool option_at(const struct option_row *table, int index, struct option_row *row);
bool option_find(const struct option_row *table, const char *name, struct option_row *row);

/* Text that does not fit the row is a usage error, and changes nothing. */
bool option_set(const struct option_row *row, void *values, const char *text, struct error *err);
bool option_set_named(const struct option_row *table, void *values, const char *name,
                      const char *text, struct error *err);

/* Writes text that option_set() reads back exactly. */
void option_format(const struct option_row *row, const void *values, char *text, size_t size);
