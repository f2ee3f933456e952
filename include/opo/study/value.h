/* What more range is worth: a run for each range, from one pretraining. */
#pragma once

#include <stdio.h>

#include "opo/base/arena.h"
#include "opo/study/job_runner.h"

#define VALUE_PRETRAINING "pretraining" /* its run folder; the others are range-H */

enum { VALUE_MAX_RANGES = 32 };

/* With its 95% confidence interval over the test maps. */
struct estimate {
    double value, low, high;
};

struct range_point {
    int range;
    const struct route *route; /* NULL for no drone */
    struct estimate regret;
    struct estimate saving; /* path cost saved per move since the point before; NaN at first */
    double mean_cost, val_mean_cost;
};

/* The first point is range 0: no drone. */
struct range_curve {
    struct grid grid;
    int maps; /* in the test split */
    double mean_optimal_cost;
    int count, done; /* points planned, and of those the ones measured */
    struct range_point points[VALUE_MAX_RANGES + 1];
};

struct value_request {
    struct settings settings; /* of a run, whose length is the unit of `budget` */
    double budget;
    int range_count; /* 0 for eight that suit the grid */
    int ranges[VALUE_MAX_RANGES];
};

/* Reads a list such as "8,16,24". */
bool value_parse_ranges(struct value_request *request, const char *list, struct error *err);

/* Refuses settings that have no drone. */
bool value_check(const struct value_request *request, struct error *err);

/* Fills in the curve point by point, so the runner's callbacks may read it as it grows. Routes are
 * taken from `arena`. */
bool value_measure(const struct value_request *request, struct job_runner *runner,
                   struct range_curve *curve, struct arena *arena, struct error *err);

/* The measured point with the lowest validation cost plus price × range. */
int value_best_point(const struct range_curve *curve, double price);

/* The measured points, a row each. */
void value_print_csv(const struct range_curve *curve, FILE *stream);
