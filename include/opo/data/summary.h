/* What a data set is like. */
#pragma once

#include "opo/data/classes.h"

enum { SUMMARY_LAGS = 3 };

/* Figures that the split's files cannot give are NaN. */
struct split_summary {
    double least_cost, mean_cost, most_cost;
    double mean_optimal_cost;          /* in a table, of up to 200 evenly spaced rows */
    double correlations[SUMMARY_LAGS]; /* of costs 1, 2 and 3 tiles apart in a row or a column */
    double class_shares[CLASS_MAX], class_costs[CLASS_MAX];
};

bool split_summarise(const struct dataset *data, enum split split, struct split_summary *summary,
                     struct error *err);

/* (sensors): the share of each one's training readings that are empty. */
double *dataset_empty_shares(const struct dataset *data, struct arena *arena, struct error *err);

/* A PNG picture of the split's first maps. */
bool split_save_picture(const struct dataset *data, enum split split, const char *path,
                        struct error *err);
