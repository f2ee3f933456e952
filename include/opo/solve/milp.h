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
    bool binary, bounded; /* as a file declares it; milp_finish() turns `binary` into bounds */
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

/* Reads a file in CPLEX LP format, gzipped or not, and finishes. Without `with_objective`, the
 * file needs none, and any that it has is passed over. */
bool milp_read(struct milp *milp, const char *path, bool with_objective, struct error *err);

/* GLPK's simplex method, and branch and bound. */
struct milp_search {
    const double *costs; /* (variables), to minimise; NULL asks only for a feasible point */
    double *x;           /* (variables) */

    /* The search stops after this many subproblems, with an answer and without; 0 is no limit. It
     * goes on past them until a deadline of clock_seconds(), if that is above 0. */
    double enough_nodes, most_nodes, deadline;
    const atomic_bool *cancel;

    enum qp_status status; /* QP_STALLED if it stopped early */
    bool found;            /* x is feasible, as checked in the programme's own units */
    double bound;          /* no feasible point costs less */
};

bool milp_search(const struct milp *milp, struct milp_search *search, struct error *err);
