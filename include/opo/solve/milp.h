/* Sparse mixed-integer linear programmes, as plain arrays that threads may share:
 *
 *     minimise c'x  subject to  lower <= (x, Ax) <= upper,  some x whole. */
#pragma once

#include <jansson.h>

#include "opo/base/arena.h"
#include "opo/base/cancel.h"
#include "opo/base/error.h"
#include "opo/solve/qp.h"

/* Files write "no bound" as a number from here up. */
#define MILP_NO_BOUND 1e20

struct milp_variable {
    const char *name;
    double lower, upper, cost;
    bool integer;
    bool binary, bounded, priced; /* what a file says of it; milp_finish() bounds the binary */
};

struct milp_row {
    const char *name;
    double lower, upper;
    int first, end; /* its terms, after milp_finish() */
};

struct milp_term {
    int row, variable;
    double value;
};

/* Starts as {0}. */
struct milp {
    int variable_count, row_count, term_count, square_count;
    struct milp_variable *variables;
    struct milp_row *rows;
    struct milp_term *terms;

    /* The rest of a file's objective. A square is value × x[row] × x[variable]. */
    bool maximise;
    double constant;
    struct milp_term *squares;
    double ridge; /* the share by which to raise their diagonal, to undo the file's rounding */

    json_t *numbers; /* of the variables, by name */
    struct arena arena;
};

void milp_done(struct milp *milp);

/* Each gives the new one's number, or -1 for want of memory, which milp_finish() reports. A
 * variable starts at 0 to infinity. Names are copied, and may be NULL. */
int milp_add_variable(struct milp *milp, const char *name);
int milp_add_row(struct milp *milp, const char *name, double lower, double upper);
int milp_add_term(struct milp *milp, int row, int variable, double value);
int milp_add_square(struct milp *milp, int first, int second, double value);

/* A variable's number, or -1. */
int milp_find(const struct milp *milp, const char *name);

/* After any change: sorts and merges the terms, drops huge bounds, and makes whole variables'
 * bounds whole. */
bool milp_finish(struct milp *milp, struct error *err);

int milp_integers(const struct milp *milp);

/* To within a share of the sizes of its terms, and `slack` more. */
bool milp_row_holds(const struct milp *milp, int number, const double *x, double share,
                    double slack);

/* The programme to minimise, with zero costs and nothing whole, and a solver for it. False for want
 * of memory. */
bool milp_to_dense(const struct milp *milp, struct qp *qp, struct qp_solver *solver,
                   struct arena *arena);

/* Whether the name ends in .lp, .mps or .qps, with or without .gz. */
bool milp_is_path(const char *path);

/* Reads an .mps or .qps file, or else CPLEX LP format, gzipped or not, and finishes. Without
 * `with_objective`, an LP file needs none, and any that it has is passed over. */
bool milp_read(struct milp *milp, const char *path, bool with_objective, struct error *err);

struct milp_search {
    const double *costs; /* (variables), to minimise; NULL asks only for a feasible point */
    double *x;           /* (variables) */

    /* The search stops after this many subproblems, with an answer and without; 0 is no limit. It
     * goes on past them until a deadline of clock_seconds(), if that is above 0. */
    double enough_nodes, most_nodes, deadline;
    const atomic_bool *cancel;

    enum qp_status status; /* QP_STALLED if it stopped early */
    bool found;            /* x is feasible, as checked in the programme's own units */
    double bound;          /* no feasible point costs less; it may be -INFINITY */
};

/* By GLPK's simplex method and branch and bound, which know nothing of squares. */
bool milp_search(const struct milp *milp, struct milp_search *search, struct error *err);

/* For one thread at a time. It has faster methods for programmes of several forms, and with `dense`
 * for any small one. An answer depends on its costs alone. Both arguments must outlast it. */
struct milp_solver *milp_solver_new(const struct milp *milp, bool dense, struct arena *arena);

/* As milp_search(), but it needs costs. The limits apply only to what is left to GLPK. */
bool milp_solve(struct milp_solver *solver, struct milp_search *search, struct error *err);

/* A rough guess of one solve's time, from the programme alone. */
double milp_solver_microseconds(struct milp_solver *solver);

/* signs (variables) = the sign that each cost needs, in the programme's own sense, for there to be
 * an optimum whatever the others are. It is 0 where any will do, or none. */
bool milp_cost_signs(const struct milp *milp, int8_t *signs, struct error *err);
