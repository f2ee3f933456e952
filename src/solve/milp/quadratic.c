/* A programme with squares in its objective: the dense QP solver, under depth-first branch and
 * bound (Dakin 1965) if some variables are whole. */
#include "methods.h"
#include "opo/solve/dense.h"

enum { MAX_DEPTH = 10000 };

static const double WHOLE = 1e-9, GAP = 1e-10;

struct quadratic_search {
    const struct milp *milp;
    struct qp qp;
    struct qp_solver solver;
    double *best_x, best;
};

static void *open_quadratic(const struct milp *milp, struct arena *arena, double *microseconds)
{
    const int n = milp->variable_count, m = milp->row_count;
    struct quadratic_search *work =
        milp->square_count ? ARENA_ARRAY(arena, struct quadratic_search, 1) : NULL;
    if (!work || !milp_to_dense(milp, &work->qp, &work->solver, arena))
        return NULL;
    work->milp = milp;
    *microseconds = 1 + 1e-3 * n * n * (n + m) * (1 + milp_integers(milp));
    return work;
}

/* QP_OPTIMAL once the subproblem is settled, whether or not it held a better point. */
static enum qp_status explore(struct quadratic_search *work, enum qp_status status, int depth)
{
    struct qp *qp = &work->qp;
    const double *x = work->solver.x;
    if (status != QP_OPTIMAL || depth > MAX_DEPTH)
        return status == QP_INFEASIBLE ? QP_OPTIMAL : status == QP_OPTIMAL ? QP_STALLED : status;
    const double bound = qp_objective(qp, x);
    if (bound + GAP * fabs(bound) >= work->best)
        return QP_OPTIMAL;
    int chosen = -1;
    double furthest = WHOLE;
    for (int j = 0; j < qp->variables; j++) {
        if (work->milp->variables[j].integer && fabs(x[j] - round(x[j])) > furthest) {
            furthest = fabs(x[j] - round(x[j]));
            chosen = j;
        }
    }
    if (chosen < 0) {
        work->best = bound;
        for (int j = 0; j < qp->variables; j++)
            work->best_x[j] = work->milp->variables[j].integer ? round(x[j]) + 0.0 : x[j];
        return QP_OPTIMAL;
    }
    const double below = floor(x[chosen]);
    bool up = x[chosen] - below > 0.5;
    for (int side = 0; side < 2 && status == QP_OPTIMAL; side++, up = !up) {
        double *end = (up ? qp->lower : qp->upper) + chosen;
        const double before = *end;
        *end = below + up;
        status = explore(work, qp_resolve(&work->solver), depth + 1);
        *end = before;
    }
    return status;
}

static enum qp_status solve_quadratic(void *workspace, const double *costs, double *x)
{
    struct quadratic_search *work = workspace;
    dense_copy(work->qp.linear, costs, work->qp.variables);
    work->best = INFINITY;
    work->best_x = x;
    qp_guess(&work->solver, &work->qp, NULL);
    const enum qp_status status = explore(work, qp_solve(&work->solver, &work->qp), 0);
    return status == QP_OPTIMAL && isinf(work->best) ? QP_INFEASIBLE : status;
}

const struct milp_method quadratic_method = {open_quadratic, solve_quadratic};
