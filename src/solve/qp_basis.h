/* The factorisation behind the QP solver: n directions that span the space of x.
 *
 * An active direction raises one active constraint by one and leaves the others. The rest leave
 * all of them, and are either flat (Qd = 0) or curved (d'Qd = 1, and conjugate to every other
 * direction). Together they invert the KKT matrix, so that a Newton step, the multipliers and
 * the sensitivities are each one product, and a change of active set is one rank-one update.
 *
 * The program is never rescaled. Instead every length and tolerance is measured in a unit for each
 * variable, which comes to the same. */
#pragma once

#include "opo/solve/qp.h"

/* The role of a direction that belongs to no constraint. */
enum { ROLE_CURVED = -1, ROLE_FLAT = -2 };

struct qp_work {
    const struct qp *qp;
    int n;
    int8_t *sides;
    double *directions; /* (n, n), one to a column */
    int *roles;         /* (n): a constraint or one of the above */
    double *lengths;    /* (n), see basis_lengths() */
    bool lengths_known;
    bool concave;     /* negative curvature has been met */
    int updates;      /* since the last rebuild */
    double *norms;    /* (constraints): of the normals, so the first n are the units */
    double *weights;  /* (n): one over the units */
    double stiffness; /* the largest diagonal entry of Q */
    double *natural;  /* (n), see qp_natural_units() */
    bool natural_known;
    bool scaled;       /* the units are the natural ones, not all 1 */
    double feasible;   /* the tolerance for constraints */
    double slope_size; /* the largest of the magnitudes */

    double *gradient, *slopes;             /* (n): at x, along the axes and along the directions */
    double *magnitudes;                    /* (n): of the terms behind the gradient */
    double *rates;                         /* (n): of one constraint along the directions */
    double *duals;                         /* (n): shifted multipliers, while x is infeasible */
    double *step, *column, *product, *mix; /* (n) */
    double *terms;                         /* (n): the sizes behind `product` */
    double *values, *speeds;               /* (constraints): at x, and along `step` */
    bool *excused;                         /* (constraints): redundant, and off by rounding */
};

/* Below this, relative to both lengths, a constraint counts as constant along a direction. */
#define QP_PIVOT_TOLERANCE 1e-9

/* Rounding in the largest entry of a vector spills into the others by about this share. */
#define QP_SPILL 1e-3

/* A relative error that no verdict is refused for. */
#define QP_EXACT 1e-9

static inline bool qp_is_equation(const struct qp *qp, int constraint)
{
    return qp->lower[constraint] == qp->upper[constraint];
}

static inline double qp_end(const struct qp *qp, int constraint, int side)
{
    return side == QP_AT_LOWER ? qp->lower[constraint] : qp->upper[constraint];
}

/* Starts afresh from `sides`, and strikes from them what is redundant or has no end. */
void basis_rebuild(struct qp_work *work);

const double *basis_lengths(struct qp_work *work);

/* Copies a direction to work->column. */
const double *basis_column(struct qp_work *work, int direction);

/* along (n) = the product of `vector` with each direction. */
void basis_project(const struct qp_work *work, const double *vector, double *along);

/* sum (n) += the directions, each times its factor. */
void basis_combine(const struct qp_work *work, const double *factors, double *sum);

/* Fills work->rates for a constraint. */
void basis_rates(struct qp_work *work, int constraint);

/* The direction in this role along which the constraint of work->rates changes most, or -1. */
int basis_steepest(struct qp_work *work, int constraint, int role);

/* Makes the constraint of work->rates active. Gives its direction, or -1 if it is redundant. */
int basis_add(struct qp_work *work, int constraint, int side);

/* Frees a direction from its constraint; it becomes curved or flat. */
void basis_release(struct qp_work *work, int direction);

/* The size of the terms that sum to a direction's slope, which bounds its rounding error. */
double basis_slope_size(const struct qp_work *work, int direction);
const double *basis_slope_sizes(struct qp_work *work); /* of all, in work->product */

/* From the factorisation and x to a verdict, which is not yet checked. */
enum qp_status qp_iterate(struct qp_solver *solver);

/* (n): found once for each program. It spoils work->product. */
const double *qp_natural_units(struct qp_work *work);

/* The relative error in the proof of what the iterations just found. `units` may be NULL. */
double qp_verdict_error(struct qp_solver *solver, enum qp_status status, const double *units);
