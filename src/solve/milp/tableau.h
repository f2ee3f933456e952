/* The simplex method with bounded variables on a dense tableau, for small programmes. Variable
 * n + r is the activity of row r, and the m basic variables are T times the n others. */
#pragma once

#include "opo/solve/milp.h"

/* The arrays lie in one block, so that a copy is one memcpy(). */
struct tableau {
    int n, m, width; /* rows are padded to `width` */
    size_t bytes;
    double *entries; /* (m + 1, width): T, and then the reduced costs; the block's start */
    double *x, *lower, *upper; /* (n + m) */
    int *basic, *nonbasic;     /* (m), (n) */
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
