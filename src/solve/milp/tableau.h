/* The simplex method with bounded variables on a dense tableau, for small programmes. Variable
 * n + r is the activity of row r, and the m basic variables are T times the n others. */
#pragma once

#include "opo/solve/milp.h"

/* A variable is kept in a slot, so that loops over the columns need no look-ups: column k's in slot
 * k, and row r's in slot width + r. What a search must save is one block, from `entries` on. */
struct tableau {
    int n, m, width; /* rows are padded to `width`, with columns that cannot move */
    size_t bytes;
    double *entries;           /* (m + 1, width): T, and then the reduced costs */
    double *x, *lower, *upper; /* (slots) */
    int *variables;            /* (slots) */
    double *rises, *falls;     /* (width): how far a column can move for a unit of cost */
};

/* In scaled units, with costs of at most 1. */
#define TABLEAU_TOLERANCE 1e-9

/* With the rows' activities basic, and T zero. Test arena->failed. */
void tableau_init(struct tableau *tableau, int n, int m, struct arena *arena);

static inline double *tableau_row(const struct tableau *tableau, int row)
{
    return tableau->entries + (size_t)row * tableau->width;
}

/* Sets the reduced costs from costs (n). */
void tableau_price(struct tableau *tableau, const double *costs);

/* From a feasible point to an optimal one. */
enum qp_status tableau_primal(struct tableau *tableau);

/* From optimal reduced costs to a feasible point. *objective rises on the way, and once it reaches
 * `cutoff` the answer is QP_INFEASIBLE. */
enum qp_status tableau_dual(struct tableau *tableau, double *objective, double cutoff);

/* What it costs at least to move a row's variable by one, from an optimal tableau. */
struct tableau_penalty {
    int row;
    double down, up;
};

/* Fills them in for the rows that they name. */
void tableau_penalties(struct tableau *tableau, struct tableau_penalty *penalties, int count);
