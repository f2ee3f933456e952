/* A quadratic program with separable convex terms added to its objective: powers and logarithms. */
#pragma once

#include "opo/solve/qp.h"

/* The function of z = x[variable] - origin whose derivative is scale * z^(exponent - 1). It is
 * convex unless scale * (exponent - 1) < 0. */
struct power_term {
    int variable;
    double scale, exponent, origin;

    /* At the optimum: z, kept just above zero; z^(exponent - 1); and the second derivative. */
    double distance, power, curvature;
};

struct power_solver {
    int count;
    struct power_term *terms;
    double *point, *step;                      /* (variables) */
    double *linear, *diagonal, *lower, *upper; /* (variables): of the program as it was given */
    double reach;                              /* the largest entry of any point so far */
};

/* Test arena->failed. */
void power_solver_init(struct power_solver *power, int variables, int terms, struct arena *arena);

/* The terms are convex, and the program's bounds keep each variable at or above its origins. The
 * program is left as the quadratic model at the optimum, and `solver` as having solved that, so
 * that its sensitivities and its ties are those of the whole. No allocation. */
enum qp_status power_solve(struct power_solver *power, struct qp_solver *solver, struct qp *qp);
