/* The forward problem with whole-number variables. Its solver is kept while only costs change. */
#include "opo/decide/forward_state.h"
#include "opo/decide/programme.h"
#include "opo/solve/dense.h"

static bool is_same(const double *a, const double *b, int count)
{
    return memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

static bool pose(struct forward *forward)
{
    struct integer_forward *self = &forward->integer;
    const struct qp *now = &forward->levels[0].qp;
    struct qp *posed = &forward->levels[1].qp; /* no ties are broken, so this level is free */
    const int n = now->variables, m = now->rows;
    if (self->solver && is_same(now->matrix, posed->matrix, m * n) &&
        is_same(now->lower, posed->lower, n + m) && is_same(now->upper, posed->upper, n + m) &&
        (problem_is_linear(forward->problem) || is_same(now->quadratic, posed->quadratic, n * n)))
        return true;
    dense_copy(posed->matrix, now->matrix, m * n);
    dense_copy(posed->lower, now->lower, n + m);
    dense_copy(posed->upper, now->upper, n + m);
    dense_copy(posed->quadratic, now->quadratic, n * n);
    forward_integer_done(self);
    self->problem = decision_from_programme(forward->problem, forward->query.situation, &self->why);
    self->solver = self->problem ? decision_solver_new(self->problem, &self->why) : NULL;
    return self->solver != NULL;
}

enum qp_status forward_solve_integer(struct forward *forward, double noise, struct rng *rng)
{
    struct integer_forward *self = &forward->integer;
    struct level *first = &forward->levels[0];
    double *costs = forward->levels[1].qp.linear;
    forward->ties = TIES_NONE;
    if (!rng && !pose(forward))
        return QP_STALLED;
    for (int j = 0; j < first->qp.variables; j++)
        costs[j] = decision_sense(self->problem) *
                   (first->qp.linear[j] + (rng ? noise * rng_normal(rng) : 0));
    return decision_solve(self->solver, costs, first->solver.x, &self->why)
               ? QP_OPTIMAL
               : decision_verdict(self->solver);
}

void forward_integer_done(struct integer_forward *self)
{
    decision_solver_delete(TAKE(self->solver));
    decision_delete(TAKE(self->problem));
}
