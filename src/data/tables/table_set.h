/* The inside of a table, shared by the code that opens one and the code that reads it. */
#pragma once

#include <stdatomic.h>

#include "../dataset_kind.h"
#include "encoding.h"

struct table_set {
    struct dataset base;
    struct table_schema schema;
    struct cells cells;
    int *rows[SPLIT_COUNT];        /* of `cells` */
    int *cost_slots;               /* (costs) */
    float *usual_costs;            /* (costs): for a variable with no slot, or an empty cell */
    struct column_reader *readers; /* one for each column of the schema */
    int *plain_slots;              /* (sensors), if each is one column of numbers; else NULL */
    _Atomic uint64_t *checksums;   /* (SPLIT_COUNT); 0 until asked for */
    json_t *notes;
};

extern const struct dataset_kind table_kind;

void table_note(struct table_set *set, const char *format, ...) PRINTF_LIKE(2, 3);

/* As dataset_open(). */
struct dataset *table_open(const struct data_settings *settings, unsigned needed,
                           struct error *err);
