/* A programme, from any of its formats, as a decision problem. */
#include "opo/decide/programme.h"

#include <math.h>

#include "opo/solve/milp.h"
#include "problem_entries.h"

extern const struct decision_kind programme_kind;

struct programme_workspace {
    const struct decision_problem *problem;
    struct milp_solver *solver;
    double *costs; /* (variables), to minimise */
    enum qp_status status;
    const atomic_bool *cancel;
};

static void *open_programme(const struct decision_problem *problem, struct arena *arena,
                            struct error *err)
{
    struct programme_workspace *work =
        checked(ARENA_ARRAY(arena, struct programme_workspace, 1), err);
    /* The dense methods know no deadline, and pay only over many solves or subproblems. */
    const bool dense = !problem->once || (problem->deadline == 0 && milp_integers(problem->model));
    if (work)
        *work = (struct programme_workspace){problem, milp_solver_new(problem->model, dense, arena),
                                             ARENA_ARRAY(arena, double, problem->variables)};
    return work;
}

static bool solve_programme(void *workspace, const double *costs, double *decision,
                            struct error *err)
{
    struct programme_workspace *work = workspace;
    const struct decision_problem *problem = work->problem;
    const double sense = decision_sense(problem);
    work->status = QP_STALLED;
    if (cancelled(work->cancel))
        return FAIL(err, "cancelled");
#pragma omp simd
    for (int j = 0; j < problem->variables; j++)
        work->costs[j] = sense * costs[j];
    const double nodes = problem->deadline > 0;
    struct milp_search search = {work->costs, decision,          nodes,
                                 nodes,       problem->deadline, work->cancel};
    if (!milp_solve(work->solver, &search, err)) {
        search.status = QP_STALLED;
        search.found = false;
    } else if (search.status == QP_INFEASIBLE) {
        error_set(err, "infeasible: no decision meets all the constraints and bounds");
    } else if (search.status == QP_UNBOUNDED) {
        error_set(err, "unbounded: the objective improves without end");
    } else if (search.status != QP_OPTIMAL && isfinite(search.bound)) {
        error_set(err, "the search stopped short of a %s; the optimum is at %s %.10g",
                  search.found ? "proof" : "decision", problem->maximise ? "most" : "least",
                  sense * search.bound + problem->constant);
    } else if (search.status != QP_OPTIMAL) {
        error_set(err, "the solver stalled; the numbers may differ too much in size");
    }
    if (!search.found)
        decision[0] = NAN;
    work->status = search.status;
    return search.status == QP_OPTIMAL || FAIL_AT(err, "%s", problem->source);
}

static void set_cancel(void *workspace, const atomic_bool *cancel)
{
    ((struct programme_workspace *)workspace)->cancel = cancel;
}

static enum qp_status programme_verdict(const void *workspace)
{
    return ((const struct programme_workspace *)workspace)->status;
}

static double sum_squares(const struct decision_problem *problem, const double *x)
{
    const struct milp *milp = problem->model;
    double sum = 0;
    for (int s = 0; s < milp->square_count; s++)
        sum += milp->squares[s].value * x[milp->squares[s].row] * x[milp->squares[s].variable];
    return sum;
}

/* Fills in the problem from its model. */
static bool describe(struct decision_problem *problem, struct error *err)
{
    const struct milp *milp = problem->model;
    if (milp->variable_count == 0)
        return FAIL(err, "%s: there are no variables", problem->source);
    if (!decision_allocate(problem, milp->variable_count, err))
        return false;
    problem->maximise = milp->maximise;
    problem->constant = milp->constant;
    problem->binary = true;
    for (int j = 0; j < milp->variable_count; j++) {
        const struct milp_variable *x = &milp->variables[j];
        problem->names[j] = x->name;
        problem->coefficients[j] = x->priced || problem->once ? x->cost : NAN;
        problem->binary &= x->integer && x->lower >= 0 && x->upper <= 1;
    }
    return true;
}

/* Whether a cost is written, as a list writes all, and depends on nothing without a value. */
static bool is_priced(const struct problem *programme, int variable, double cost)
{
    const json_t *objective = json_array_get(json_object_get(programme->document, "objectives"), 0);
    const json_t *linear = json_object_get(objective, "linear");
    return !isnan(cost) && (cost != 0 || json_is_array(linear) ||
                            json_object_get(linear, programme->variables[variable]));
}

static bool convert(struct milp *milp, const struct problem *programme, struct situation situation,
                    struct error *err)
{
    const int n = programme->variable_count, m = programme->constraint_count;
    SCOPED(arena_done) struct arena scratch = {0};
    struct qp qp;
    qp_init(&qp, n, m, &scratch);
    if (scratch.failed)
        return FAIL_MEMORY(err);
    problem_build(programme, situation, &qp);
    milp->maximise = programme->objective_count == 1 && programme->objectives->maximise;
    const double sense = milp->maximise ? -1 : 1;
    for (int j = 0; j < n && milp_add_variable(milp, programme->variables[j]) >= 0; j++) {
        struct milp_variable *x = &milp->variables[j];
        *x = (struct milp_variable){x->name,
                                    qp.lower[j],
                                    qp.upper[j],
                                    sense * qp.linear[j],
                                    programme->integer && programme->integer[j],
                                    .priced = is_priced(programme, j, qp.linear[j])};
        for (int k = 0; k < n; k++)
            if (qp.quadratic[j * n + k] != 0)
                milp_add_square(milp, j, k, sense * qp.quadratic[j * n + k] / 2);
    }
    for (int r = 0; r < m; r++) {
        milp_add_row(milp, NULL, qp.lower[n + r], qp.upper[n + r]);
        for (int j = 0; j < n; j++)
            if (qp.matrix[r * n + j] != 0)
                milp_add_term(milp, r, j, qp.matrix[r * n + j]);
    }
    return milp_finish(milp, err);
}

static bool check_convex(struct milp *milp, const char *source, struct error *err)
{
    const int n = milp->variable_count;
    if (milp->square_count == 0)
        return true;
    if (n > PROBLEM_MAX_VARIABLES || milp->row_count > PROBLEM_MAX_CONSTRAINTS)
        return FAIL(
            err, "%s: with a quadratic objective, the limits are %d variables and %d constraints",
            source, PROBLEM_MAX_VARIABLES, PROBLEM_MAX_CONSTRAINTS);
    SCOPED(arena_done) struct arena scratch = {0};
    struct qp qp;
    struct qp_solver solver;
    if (!milp_to_dense(milp, &qp, &solver, &scratch))
        return FAIL_MEMORY(err);
    struct objective objective = {.quadratic = qp.quadratic};
    if (!rounding_settle(&objective, n, true, err))
        return false;
    milp->ridge = objective.ridge;
    return qp_is_convex(&solver, &qp) ||
           FAIL(err, "%s: non-convex: the objective's matrix has the eigenvalue %.3g", source,
                qp_least_eigenvalue(&solver, &qp) * (milp->maximise ? -1 : 1));
}

struct decision_problem *decision_from_programme(const struct problem *programme,
                                                 struct situation situation, struct error *err)
{
    if (!problem_check_formulas(programme, situation, err)) {
        error_locate(err, "%s", programme->source);
        return NULL;
    }
    OWNED(decision_delete)
    struct decision_problem *problem = decision_new(&programme_kind, programme->source, err);
    if (!problem ||
        !(problem->model = checked(ARENA_ARRAY(&problem->arena, struct milp, 1), err)) ||
        !convert(problem->model, programme, situation, err) || !describe(problem, err) ||
        !check_convex(problem->model, problem->source, err))
        return NULL;
    for (int j = 0; j < problem->variables; j++)
        problem->coefficients[j] = ((struct milp *)problem->model)->variables[j].cost;
    return TAKE(problem);
}

/* For a problem file whose costs will come from elsewhere. */
static bool convert_with_open_costs(struct decision_problem *problem, struct error *err)
{
    const struct problem *programme = problem->programme;
    double *unknowns = ARENA_ARRAY(&problem->arena, double, programme->unknown_count);
    double *signals = ARENA_ARRAY(&problem->arena, double, programme->signal_count);
    if (problem->arena.failed)
        return FAIL_MEMORY(err);
    if (programme->objective_count > 1 || !problem_is_linear(programme))
        return FAIL(err, "%s: a decision needs one objective, and a linear one", problem->source);
    for (int k = 0; k < programme->unknown_count; k++)
        unknowns[k] = programme->unknowns[k].value;
    for (int s = 0; s < programme->signal_count; s++)
        signals[s] = NAN;
    const struct milp *milp = problem->model;
    if (!convert(problem->model, programme, (struct situation){unknowns, signals}, err))
        return false;
    bool known = true;
    for (int j = 0; j < milp->variable_count; j++)
        known &= !isunordered(milp->variables[j].lower, milp->variables[j].upper);
    for (int r = 0; r < milp->row_count; r++)
        known &= !isunordered(milp->rows[r].lower, milp->rows[r].upper);
    for (int t = 0; t < milp->term_count; t++)
        known &= !isnan(milp->terms[t].value);
    return known || FAIL(err,
                         "%s: a bound or a constraint has a name with no value; only costs may "
                         "change from row to row",
                         problem->source);
}

/* A variable that constraints hold back on one side only could rest at its other bound, so that
 * without a cost there would be no reason to have it. */
static bool find_auxiliary(struct decision_problem *problem, struct error *err)
{
    enum { UP = 1, DOWN = 2 };
    const struct milp *milp = problem->model;
    OWNED(free) uint8_t *locks = checked(calloc(problem->variables, 1), err);
    if (!locks)
        return false;
    for (int k = 0; k < milp->term_count; k++) {
        const struct milp_term *t = &milp->terms[k];
        if (isfinite(milp->rows[t->row].upper))
            locks[t->variable] |= t->value > 0 ? UP : DOWN;
        if (isfinite(milp->rows[t->row].lower))
            locks[t->variable] |= t->value > 0 ? DOWN : UP;
    }
    for (int j = 0; j < problem->variables; j++) {
        const struct milp_variable *x = &milp->variables[j];
        problem->auxiliary[j] =
            !x->priced && x->cost == 0 && (locks[j] == (UP | DOWN) || x->lower == x->upper);
    }
    return true;
}

/* What many solves rest on: a feasible point, the costs that are safe, and how long one takes. */
static bool survey(struct decision_problem *problem, struct error *err)
{
    if (((const struct milp *)problem->model)->square_count)
        return FAIL(err, "%s: a decision needs a linear objective", problem->source);
    SCOPED(arena_done) struct arena scratch = {0};
    struct programme_workspace *work = open_programme(problem, &scratch, err);
    const double *zeros = ARENA_ARRAY(&scratch, double, problem->variables);
    double *decision = ARENA_ARRAY(&scratch, double, problem->variables);
    if (!work || scratch.failed)
        return FAIL_MEMORY(err);
    problem->solve_microseconds = milp_solver_microseconds(work->solver);
    return solve_programme(work, zeros, decision, err) && find_auxiliary(problem, err) &&
           milp_cost_signs(problem->model, problem->cost_signs, err);
}

static bool load_programme(struct decision_problem *problem, const struct decision_request *request,
                           struct error *err)
{
    if (!(problem->model = checked(ARENA_ARRAY(&problem->arena, struct milp, 1), err)))
        return false;
    const bool json = !milp_is_path(request->path);
    if (json && !(problem->programme = problem_load(request->path, err)))
        return false;
    if (json && request->once)
        return true;
    if (!(json ? convert_with_open_costs(problem, err)
               : milp_read(problem->model, request->path, true, err)))
        return false;
    return describe(problem, err) &&
           (request->once ? check_convex(problem->model, problem->source, err)
                          : survey(problem, err));
}

static void unload_programme(struct decision_problem *problem)
{
    if (problem->model)
        milp_done(problem->model);
    problem_delete(problem->programme);
}

const struct decision_kind programme_kind = {
    .name = "programme",
    .formula = "best Σ θᵢxᵢ subject to l ≤ (x, Ax) ≤ u",
    .explanation = "Any decision within the file's bounds and constraints, whole where it says so.",
    .noun = "decision",
    .extensions =
        (const char *const[]){".json", ".lp", ".mps", ".qps", ".lp.gz", ".mps.gz", ".qps.gz", NULL},
    .load = load_programme,
    .unload = unload_programme,
    .open = open_programme,
    .solve = solve_programme,
    .set_cancel = set_cancel,
    .verdict = programme_verdict,
    .nonlinear = sum_squares,
};
