/* Solving one programme for many costs, by the first method that suits it. */
#include <math.h>

#include "methods.h"

extern const struct milp_method quadratic_method, selection_method, unit_flow_method,
    small_knapsack_method, knapsack_search_method, large_knapsack_method, tableau_method;

/* The tableau is last, so that it can be left out. GLPK takes what is left. */
static const struct milp_method *const methods[] = {
    &quadratic_method,       &selection_method,      &unit_flow_method, &small_knapsack_method,
    &knapsack_search_method, &large_knapsack_method, &tableau_method,
};

enum { METHOD_COUNT = sizeof methods / sizeof(void *) };

struct milp_solver {
    const struct milp *milp;
    struct arena *arena;
    int usable, opened; /* methods are opened as they are first needed */
    void *workspaces[METHOD_COUNT];
    double microseconds;
};

static void *workspace_of(struct milp_solver *solver, int method)
{
    if (method == solver->opened) {
        double microseconds = 0;
        void *workspace = methods[method]->open(solver->milp, solver->arena, &microseconds);
        solver->workspaces[solver->opened++] = solver->arena->failed ? NULL : workspace;
        if (workspace && solver->microseconds == 0)
            solver->microseconds = microseconds;
    }
    return solver->workspaces[method];
}

struct milp_solver *milp_solver_new(const struct milp *milp, bool dense, struct arena *arena)
{
    struct milp_solver *solver = ARENA_ARRAY(arena, struct milp_solver, 1);
    if (solver)
        *solver = (struct milp_solver){milp, arena, milp->square_count ? 1 : METHOD_COUNT - !dense};
    return solver;
}

/* As a big-M penalty does. The tableau then passes most rows' costs on to GLPK. */
static bool costs_spread_widely(const struct milp *milp)
{
    double least = INFINITY, most = 0;
    for (int j = 0; j < milp->variable_count; j++) {
        const double size = fabs(milp->variables[j].cost);
        least = size > 0 ? fmin(least, size) : least;
        most = fmax(most, size);
    }
    return most >= 1e5 * least;
}

double milp_solver_microseconds(struct milp_solver *solver)
{
    const struct milp *milp = solver->milp;
    for (int method = 0; method < solver->usable; method++)
        if (workspace_of(solver, method) &&
            !(methods[method] == &tableau_method && costs_spread_widely(milp)))
            return solver->microseconds;
    return (100 + milp->term_count * (1 + milp->row_count / 100.0)) *
           (1 + milp_integers(milp) / 20.0);
}

bool milp_solve(struct milp_solver *solver, struct milp_search *search, struct error *err)
{
    const struct milp *milp = solver->milp;
    search->status = QP_STALLED;
    for (int method = 0; method < solver->usable && search->status == QP_STALLED; method++)
        if (workspace_of(solver, method))
            search->status =
                methods[method]->solve(solver->workspaces[method], search->costs, search->x);
    if (solver->arena->failed)
        return FAIL_MEMORY(err);
    if (search->status == QP_STALLED && !milp->square_count)
        return milp_search(milp, search, err);
    search->found = search->status == QP_OPTIMAL;
    search->bound = -INFINITY;
    return true;
}
