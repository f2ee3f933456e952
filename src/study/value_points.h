/* A value curve while it is measured: its points, and each one's objective on each test row. */
#pragma once

#include "opo/study/comparison.h"
#include "opo/study/value.h"

struct value_points {
    const struct dataset *data;
    struct value_curve *curve;
    struct arena *arena; /* for what the curve keeps */
    double *optimal;
    const double *objectives[VALUE_MAX_POINTS];
    struct arena scratch;
};

/* Keeps the request's amounts rising and distinct. */
void value_add_amount(struct value_request *request, double amount);

/* (test rows) */
double *value_new_objectives(struct value_points *points, struct error *err);

/* Each puts a point in its place. Of two at one amount it keeps the better on validation, unless
 * one is `valued`. The amount is the range, or else what the sensors cost. */
bool value_add_point(struct value_points *points, double amount, const struct route *route,
                     const double *objectives, double val_mean_cost, bool valued,
                     struct error *err);
bool value_score_point(struct value_points *points, const struct trained *trained, int range,
                       bool valued, struct error *err);
bool value_train_point(struct value_points *points, struct job_runner *runner,
                       const struct study_job *job, bool valued, struct error *err);

bool value_measure_table(const struct value_request *request, struct job_runner *runner,
                         struct value_points *points, struct error *err);
