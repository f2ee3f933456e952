#include "opo/decide/decision.h"

#include <math.h>

extern const struct decision_kind grid_path_kind;

const struct decision_kind *const decision_kinds[] = {&grid_path_kind, NULL};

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

bool decision_solve_batch(struct decision_solver *solver, const float *costs, int count,
                          float *decisions, struct error *err)
{
    const struct decision_problem *problem = solver->problem;
    if (problem->kind->solve_batch)
        return problem->kind->solve_batch(solver->workspace, costs, count, decisions, err);
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < problem->variables; i++)
            solver->costs[i] = *costs++;
        if (!decision_solve(solver, solver->costs, solver->decision, err))
            return false;
        for (int i = 0; i < problem->variables; i++)
            *decisions++ = (float)solver->decision[i];
    }
    return true;
}
