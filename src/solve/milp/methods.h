/* Ways to solve programmes of a certain form. A new one is a file and a row in milp_solver.c. */
#pragma once

#include "opo/solve/milp.h"

struct milp_method {
    /* Its workspace, from the arena, and a rough guess of one solve's time; NULL if the programme
     * has another form. */
    void *(*open)(const struct milp *milp, struct arena *arena, double *microseconds);

    /* QP_STALLED passes these costs on to the next method. */
    enum qp_status (*solve)(void *workspace, const double *costs, double *x);
};

static inline bool is_zero_or_one(const struct milp_variable *x)
{
    return x->integer && x->lower >= 0 && x->lower <= x->upper && x->upper <= 1;
}
