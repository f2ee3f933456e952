/* A dense active-set method (Nocedal and Wright, chapter 16) for convex quadratic programs, linear
 * and degenerate ones included:
 *
 *     minimise x'Qx/2 + c'x  subject to  lower <= (x, Ax) <= upper.
 *
 * Constraint i is the bound of variable i for i < variables, and row i - variables of A after. */
#pragma once

#include <stdint.h>

#include "opo/base/arena.h"

struct qp {
    int variables, rows;
    double *quadratic;     /* Q (variables, variables), symmetric */
    double *linear;        /* c */
    double *matrix;        /* A (rows, variables) */
    double *lower, *upper; /* (variables + rows); infinite for none */
};

/* All zero and unbounded. The sizes may be lowered afterwards. Test arena->failed. */
void qp_init(struct qp *qp, int variables, int rows, struct arena *arena);
void qp_clear(struct qp *qp);

double qp_objective(const struct qp *qp, const double *x);

/* The left side of a constraint at x. */
double qp_activity(const struct qp *qp, int constraint, const double *x);

/* The last is for callers, whose data gave no program. */
enum qp_status { QP_OPTIMAL, QP_INFEASIBLE, QP_UNBOUNDED, QP_NONCONVEX, QP_STALLED, QP_UNDEFINED };
const char *qp_status_name(enum qp_status status);

/* The end at which a constraint is held. Its multiplier has this sign, unless it is an equation. */
enum { QP_AT_UPPER = -1, QP_INACTIVE = 0, QP_AT_LOWER = 1 };

struct qp_solver {
    double *x;
    double *multipliers; /* (variables + rows): Qx + c is their sum of the constraints' normals */
    int8_t *sides;       /* (variables + rows): the active set, as a guess and then as the answer */
    int culprit;         /* a constraint that the others rule out, or a variable without limit */
    struct qp_work *work;
};

/* For programs up to this size. No later call allocates. Test arena->failed. */
void qp_solver_init(struct qp_solver *solver, int variables, int rows, struct arena *arena);

/* The answer depends on the program and on `sides` alone; any guess is safe, and a good one is
 * fast. Each verdict is checked in the program's own units, and QP_STALLED says that none passed.
 * The program must outlast the calls below. Q is trusted to be convex wherever the solver
 * meets no negative curvature: qp_is_convex() is the full test. */
enum qp_status qp_solve(struct qp_solver *solver, const struct qp *qp);

/* Goes on from the last factorisation, after a change to c, lower or upper alone. */
enum qp_status qp_resolve(struct qp_solver *solver);

/* Guesses that the bounds which `point` reaches or passes are active; NULL is the origin. */
void qp_guess(struct qp_solver *solver, const struct qp *qp, const double *point);

/* Both spoil the last factorisation. */
bool qp_is_convex(struct qp_solver *solver, const struct qp *qp);
double qp_least_eigenvalue(struct qp_solver *solver, const struct qp *qp);

/* After an optimal solve. */

/* How x moves, within its active set, when c moves by `tilt` and each active end by its `shift`
 * (variables + rows). `motion` holds a first guess, which stays wherever the objective is flat. */
void qp_sensitivity(struct qp_solver *solver, const double *tilt, const double *shift,
                    double *motion);

/* The way off an active constraint: the direction that raises its left side by one, keeps the other
 * active ones, and stays optimal otherwise. The multiplier is the slope along it. */
const double *qp_edge(const struct qp_solver *solver, int constraint);

/* False if x is the only optimum. Otherwise gives `face` constraints whose solutions are all the
 * optima: those of the program, some now equations, and then up to `variables` more rows. */
bool qp_optimal_face(struct qp_solver *solver, struct qp *face);
