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
    problem->sign_broken = ARENA_ARRAY(&problem->arena, uint8_t, variables);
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
    const uint8_t *broken = problem->sign_broken;
    for (int k = 0; k < count; k++, costs += problem->variables) {
#pragma omp simd
        for (int i = 0; i < problem->variables; i++) {
            const int sign = signs[i] * (1 - broken[i]);
            const float low = sign > 0 ? floor : -ceiling;
            const float high = sign < 0 ? -floor : ceiling;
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

void decision_solver_set_cancel(struct decision_solver *solver, const atomic_bool *cancel)
{
    if (solver->problem->kind->set_cancel)
        solver->problem->kind->set_cancel(solver->workspace, cancel);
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

/* Ways to give costs an optimum, the mildest first: a surcharge on the guessed costs of variables
 * that can move without end; the same on all their costs; and a move towards the bounded costs. */
enum remedy { SURCHARGE_GUESSED, SURCHARGE_ALL, MOVE_TO_BOUNDED };

/* Leaves the changed costs in the solver. */
static bool stays_unbounded(struct decision_solver *solver, const float *costs,
                            struct cost_guesses guess, enum remedy remedy, double share)
{
    const struct decision_problem *problem = solver->problem;
    struct error why;
    for (int i = 0; i < problem->variables; i++) {
        const bool held = remedy == SURCHARGE_GUESSED && guess.certain && guess.certain[i];
        const double size = fabsf(costs[i]) + fabsf(guess.bounded[i]);
        solver->costs[i] = (float)(remedy == MOVE_TO_BOUNDED
                                       ? (1 - share) * costs[i] + share * guess.bounded[i]
                                       : costs[i] + share * !held * problem->cost_signs[i] * size);
    }
    return !decision_solve(solver, solver->costs, solver->decision, &why) &&
           decision_verdict(solver) == QP_UNBOUNDED;
}

/* The costs with an optimum are a convex cone, so bisection finds the least change, as a power
 * of 2. */
static void make_bounded(struct decision_solver *solver, float *costs, struct cost_guesses guess)
{
    enum { LEAST_POWER = -20, HALVINGS = 7 };
    if (!stays_unbounded(solver, costs, guess, SURCHARGE_ALL, 0))
        return;
    int remedy = 0;
    while (remedy < MOVE_TO_BOUNDED && stays_unbounded(solver, costs, guess, remedy, 1))
        remedy++;
    double too_little = LEAST_POWER, enough = 0;
    for (int k = 0; k < HALVINGS; k++) {
        const double power = (too_little + enough) / 2;
        *(stays_unbounded(solver, costs, guess, remedy, exp2(power)) ? &too_little : &enough) =
            power;
    }
    stays_unbounded(solver, costs, guess, remedy, exp2(enough));
    for (int i = 0; i < solver->problem->variables; i++)
        costs[i] = (float)solver->costs[i];
}

bool decision_solve_guesses(struct decision_solver *solver, float *costs, int count,
                            struct cost_guesses guesses, float *decisions, struct error *err)
{
    const size_t n = (size_t)solver->problem->variables;
    struct error why;
    if (guesses.bounded && decision_solve_batch(solver, costs, count, decisions, &why))
        return true;
    for (int k = 0; guesses.bounded && k < guesses.count; k++)
        make_bounded(solver, costs + k * n,
                     (struct cost_guesses){1, guesses.bounded,
                                           guesses.certain ? guesses.certain + k * n : NULL});
    return decision_solve_batch(solver, costs, count, decisions, err);
}
