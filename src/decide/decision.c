#include "opo/decide/decision.h"

#include <math.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/file.h"

extern const struct decision_kind programme_kind, graph_path_kind;

/* The kinds that files hold. The grid's path comes with its maps. */
static const struct decision_kind *const kinds[] = {&programme_kind, &graph_path_kind, NULL};

struct decision_problem *decision_load(const struct decision_request *request, struct error *err)
{
    const struct decision_kind *kind = NULL;
    char formats[256] = "";
    for (int k = 0; kinds[k]; k++) {
        for (const char *const *extension = kinds[k]->extensions; *extension; extension++) {
            kind = path_has_extension(request->path, *extension) ? kinds[k] : kind;
            text_append(formats, sizeof formats, " %s", *extension);
        }
    }
    OWNED(decision_delete)
    struct decision_problem *problem = decision_new(kind ? kind : kinds[0], request->path, err);
    if (!problem)
        return NULL;
    problem->once = request->once;
    const char *const path_options[] = {request->start, request->goal, request->nodes,
                                        request->cost};
    for (int i = 0; i < COUNT_OF(path_options); i++)
        if (!problem->kind->has_ends && path_options[i] && *path_options[i])
            return FAIL_NULL(err,
                             "%s is no graph, so it has no start, goal, nodes or column of costs",
                             request->path);
    if (problem->kind->load(problem, request, err))
        return TAKE(problem);
    if (!kind && file_exists(request->path))
        text_append(err->message, sizeof err->message, " (read as JSON; the formats are%s)",
                    formats);
    return NULL;
}

struct decision_problem *decision_new(const struct decision_kind *kind, const char *source,
                                      struct error *err)
{
    struct decision_problem *problem = checked(calloc(1, sizeof *problem), err);
    if (problem) {
        problem->kind = kind;
        problem->source = arena_copy_text(&problem->arena, source);
    }
    return problem;
}

bool decision_allocate(struct decision_problem *problem, int variables, struct error *err)
{
    problem->variables = variables;
    problem->names = ARENA_ARRAY(&problem->arena, const char *, variables);
    problem->coefficients = ARENA_ARRAY(&problem->arena, double, variables);
    problem->cost_signs = ARENA_ARRAY(&problem->arena, int8_t, variables);
    problem->auxiliary = ARENA_ARRAY(&problem->arena, bool, variables);
    problem->drawing = (struct drawing){DRAWING_LIST, variables, .names = problem->names};
    if (problem->arena.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < variables; i++)
        problem->coefficients[i] = NAN;
    return true;
}

void decision_delete(struct decision_problem *problem)
{
    if (!problem)
        return;
    if (problem->kind->unload)
        problem->kind->unload(problem);
    arena_done(&problem->arena);
    free(problem);
}

void decision_clamp(const struct decision_problem *problem, float floor, float *costs, int count)
{
    const float ceiling = 1e20F;
    const int8_t *signs = problem->cost_signs;
    for (int k = 0; k < count; k++, costs += problem->variables) {
#pragma omp simd
        for (int i = 0; i < problem->variables; i++) {
            const float low = signs[i] > 0 ? floor : -ceiling;
            const float high = signs[i] < 0 ? -floor : ceiling;
            const float raised = costs[i] > low ? costs[i] : low;
            costs[i] = raised < high ? raised : high;
        }
    }
}

double decision_value(const float *costs, const float *decision, int variables)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < variables; i++)
        sum += (double)costs[i] * decision[i];
    return sum;
}

struct decision_solver {
    const struct decision_problem *problem;
    void *workspace;
    double *costs, *decision; /* (variables) */
    struct arena arena;
};

struct decision_solver *decision_solver_new(const struct decision_problem *problem,
                                            struct error *err)
{
    OWNED(decision_solver_delete)
    struct decision_solver *solver = checked(calloc(1, sizeof *solver), err);
    if (!solver)
        return NULL;
    solver->problem = problem;
    solver->costs = ARENA_ARRAY(&solver->arena, double, problem->variables);
    solver->decision = ARENA_ARRAY(&solver->arena, double, problem->variables);
    solver->workspace = problem->kind->open(problem, &solver->arena, err);
    if (solver->arena.failed)
        return checked(NULL, err);
    return solver->workspace ? TAKE(solver) : NULL;
}

void decision_solver_delete(struct decision_solver *solver)
{
    if (!solver)
        return;
    if (solver->workspace && solver->problem->kind->close)
        solver->problem->kind->close(solver->workspace);
    arena_done(&solver->arena);
    free(solver);
}

bool decision_solve(struct decision_solver *solver, const double *costs, double *decision,
                    struct error *err)
{
    return solver->problem->kind->solve(solver->workspace, costs, decision, err);
}

enum qp_status decision_verdict(const struct decision_solver *solver)
{
    const struct decision_kind *kind = solver->problem->kind;
    return kind->verdict ? kind->verdict(solver->workspace) : QP_INFEASIBLE;
}

bool decision_solve_batch(struct decision_solver *solver, const float *costs, int count,
                          float *decisions, struct error *err)
{
    const struct decision_problem *problem = solver->problem;
    if (problem->kind->solve_batch)
        return problem->kind->solve_batch(solver->workspace, costs, count, decisions, err);
    const int n = problem->variables;
    for (int k = 0; k < count; k++, costs += n, decisions += n) {
#pragma omp simd
        for (int i = 0; i < n; i++)
            solver->costs[i] = costs[i];
        if (!decision_solve(solver, solver->costs, solver->decision, err))
            return false;
#pragma omp simd
        for (int i = 0; i < n; i++)
            decisions[i] = (float)solver->decision[i];
    }
    return true;
}

const double *decision_last(const struct decision_solver *solver)
{
    return solver->problem->kind->solve_batch ? NULL : solver->decision;
}

static bool mixture_is_unbounded(struct decision_solver *solver, const float *costs,
                                 const float *bounded, double share)
{
    struct error why;
    for (int i = 0; i < solver->problem->variables; i++)
        solver->costs[i] = (float)(share * costs[i] + (1 - share) * bounded[i]);
    return !decision_solve(solver, solver->costs, solver->decision, &why) &&
           decision_verdict(solver) == QP_UNBOUNDED;
}

/* The costs with an optimum are a convex cone, so bisection finds its edge. */
static void make_bounded(struct decision_solver *solver, float *costs, const float *bounded)
{
    enum { HALVINGS = 6 };
    if (!mixture_is_unbounded(solver, costs, bounded, 1))
        return;
    double share = 0;
    for (int k = 1; k <= HALVINGS; k++)
        if (!mixture_is_unbounded(solver, costs, bounded, share + ldexp(1, -k)))
            share += ldexp(1, -k);
    for (int i = 0; i < solver->problem->variables; i++)
        costs[i] = (float)(share * costs[i] + (1 - share) * bounded[i]);
}

bool decision_solve_guesses(struct decision_solver *solver, float *costs, int count, int guesses,
                            const float *bounded, float *decisions, struct error *err)
{
    struct error why;
    if (bounded && decision_solve_batch(solver, costs, count, decisions, &why))
        return true;
    for (int k = 0; bounded && k < guesses; k++)
        make_bounded(solver, costs + (size_t)k * solver->problem->variables, bounded);
    return decision_solve_batch(solver, costs, count, decisions, err);
}
