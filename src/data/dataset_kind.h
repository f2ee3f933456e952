/* A kind of data set is a row of operations, and a struct that begins with struct dataset. */
#pragma once

#include "opo/data/dataset.h"

struct dataset {
    const struct dataset_kind *kind;
    struct data_counts counts;
    int rows[SPLIT_COUNT];
    struct decision_problem *problem;
    const struct map_shape *shape; /* of maps only */
    const int *widths;             /* (sensors), or NULL if all are alike */
    struct arena arena;
};

struct dataset_kind {
    void (*readings)(const struct dataset *data, enum split split, int row, const uint8_t *wanted,
                     float *readings);
    void (*costs)(const struct dataset *data, enum split split, int row, float *costs);
    uint64_t (*shared_identity)(const struct dataset *data); /* of what belongs to no split */
    uint64_t (*add_split)(const struct dataset *data, enum split split, uint64_t identity);
    void (*close)(struct dataset *data); /* frees what is not in the arena */
};
