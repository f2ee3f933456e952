/* A result beside the simple ways to choose sensors, row by row on one split. */
#pragma once

#include <stdio.h>

#include "opo/data/table.h"
#include "opo/study/interval.h"
#include "opo/train/refit.h"
#include "opo/train/run.h"

/* What a set of sensors comes to. Free ones do not count. */
struct purchase {
    int sensors;
    double spent;
};

/* With a NULL set, all that is for sale. */
struct purchase purchase_of(const struct table_schema *table, const uint8_t *seen);

/* (sensors): 1 for those that are free. */
uint8_t *free_sensors(const struct table_schema *table, struct arena *arena);

enum compared_kind {
    COMPARED_RESULT,
    COMPARED_REGRESSION, /* its sensors with a baseline's predictor, if it has another */
    COMPARED_NONE,
    COMPARED_RANDOM, /* the mean of several draws */
    COMPARED_GREEDY, /* forward selection by the costs' squared error */
    COMPARED_ALL,
    COMPARED_CONTESTED, /* on maps: a fixed route over the tiles where best paths vary */
    COMPARED_COUNT,
};

extern const char *const compared_names[COMPARED_COUNT];

struct compared_method {
    const double *objectives; /* (rows), true; NULL if it was not scored */
    const uint8_t *seen;      /* NULL for random ones, and for none on maps */
    struct evaluation evaluation;
    struct interval regret;
    struct interval difference; /* its regret less the result's, paired by row */
    struct interval excess;     /* the same, but less COMPARED_REGRESSION's if that was scored */
};

/* Start from {.data, .split}. */
struct comparison {
    const struct dataset *data;
    enum split split;
    bool in_sample; /* the result has learnt from the validation rows, so baselines do too */
    int rows, draws;
    double *optimal; /* (rows) */
    struct compared_method methods[COMPARED_COUNT];
    struct arena arena;
};

void comparison_done(struct comparison *comparison);

/* The result comes first. On maps this also scores none: the split's best single path. */
bool comparison_add_result(struct comparison *comparison, struct predictor *predictor,
                           const uint8_t *seen, struct error *err);

/* For a table, in the order of the kinds. `refit` has its training rows, and `settings` the
 * result's limit. */
bool comparison_add_baseline(struct comparison *comparison, enum compared_kind kind,
                             struct refit *refit, const struct settings *settings,
                             struct error *err);

/* For maps. A model suits only the route that it learnt on, so this trains another: as `settings`
 * say and up to `goal`, but on the contested route. */
bool comparison_add_contested(struct comparison *comparison, const struct settings *settings,
                              const struct run_goal *goal, struct pool *pool, struct error *err);

/* Whether a file is absent, empty, or what the next function wrote. */
bool comparison_may_replace(const char *path);

/* A line for each row: where it came from, its optimum, and each method's objective. */
void comparison_print_csv(const struct comparison *comparison, FILE *stream);
