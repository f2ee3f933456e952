/* What observing more is worth: a run for each range of a drone, or for each sum to spend on a
 * table's sensors. */
#pragma once

#include <stdio.h>

#include "opo/base/arena.h"
#include "opo/study/interval.h"
#include "opo/study/job_runner.h"

#define VALUE_PRETRAINING "pretraining" /* the run folder that ranges share */

enum { VALUE_MAX_AMOUNTS = 32, VALUE_MAX_POINTS = VALUE_MAX_AMOUNTS + 2 };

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
    struct value_point points[VALUE_MAX_POINTS];
    int valued; /* the point whose sensors follow, the most needed first */
    int worth_count;
    struct sensor_worth *worth;
};

struct value_request {
    struct settings settings; /* of a run, whose length is the unit of `budget` */
    double budget;
    int count; /* 0 for amounts that suit the data */
    double amounts[VALUE_MAX_AMOUNTS];

    /* For a table. */
    const struct saved_run *run; /* NULL, or the result that stands for the settings' own limit */
    double price; /* 0, or if there is no such limit, picks the point whose sensors are valued */
};

/* Reads ranges, or for a table sums, such as "8,16,24". Set the settings first. */
bool value_parse_ranges(struct value_request *request, const char *list, struct error *err);

/* Refuses maps without a drone, and sums beside constraints. */
bool value_check(const struct value_request *request, struct error *err);

/* Fills in the curve point by point, so the runner's callbacks may read it as it grows. It points
 * into `arena` and the runner's data. */
bool value_measure(const struct value_request *request, struct job_runner *runner,
                   struct value_curve *curve, struct arena *arena, struct error *err);

/* Copies all that the curve points to into the arena. */
void value_curve_move(struct value_curve *curve, struct arena *arena);

/* The measured point that does best on validation, at this price for a unit of amount. */
int value_best_point(const struct value_curve *curve, double price);

/* The measured points, a row each. */
void value_print_csv(const struct value_curve *curve, FILE *stream);
bool value_write_worth(const struct value_curve *curve, const char *path, struct error *err);
