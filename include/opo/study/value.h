/* What more range is worth: a run for each range, from one pretraining. */
#pragma once

#include <stdio.h>

#include "opo/base/arena.h"
#include "opo/study/interval.h"
#include "opo/study/job_runner.h"

#define VALUE_PRETRAINING "pretraining" /* its run folder; the others are range-H */

enum { VALUE_MAX_RANGES = 32 };

struct value_point {
    double amount;             /* the range, or the money spent */
    int range;                 /* of a drone */
    const struct route *route; /* NULL at the first point */
    struct interval regret;
    struct interval saving; /* objective gained per unit since the point before; NaN at first */
    double mean_cost, val_mean_cost;
};

/* In units of the objective, per test row. */
struct sensor_worth {
    int sensor;
    const char *name;
    double price;
    struct interval lost;  /* without it, beside the others */
    struct interval alone; /* gained with it alone */
};

/* At the first point nothing is bought. */
struct value_curve {
    const struct drawing *sensors; /* NULL for maps, which have a grid */
    struct grid grid;
    const char *unit; /* of an amount */
    bool maximise;
    int rows; /* in the test split */
    double mean_optimal_cost;
    int count, done; /* points planned, and of those the ones measured */
    struct value_point points[VALUE_MAX_RANGES + 1];
    int valued; /* the point whose sensors follow, the most needed first */
    int worth_count;
    struct sensor_worth *worth;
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
                   struct value_curve *curve, struct arena *arena, struct error *err);

/* The measured point with the lowest validation cost plus price × range. */
int value_best_point(const struct value_curve *curve, double price);

/* The measured points, a row each. */
void value_print_csv(const struct value_curve *curve, FILE *stream);
