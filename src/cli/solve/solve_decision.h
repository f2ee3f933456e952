/* opo solve for a decision problem with costs of its own: a programme or a graph. */
#pragma once

#include "opo/decide/decision.h"

struct solve_limits {
    double seconds; /* 0 for none */
    bool json;
};

/* Into x (variables). A failure's status is printed if JSON is wanted; so is the best decision of a
 * search that was cut short. */
bool solve_decision(struct decision_problem *problem, struct solve_limits limits, double *x,
                    struct error *err);

/* Solves it and prints the answer. */
bool solve_and_print(struct decision_problem *problem, struct solve_limits limits,
                     struct error *err);

/* A line for each variable. */
void print_variables(const char *const *names, const double *x, int count);
