/* Times repeated solves with log-normal costs, in processor time on one thread, and prints JSON.
 * For a programme's file it also solves some with GLPK, and gives the largest relative gap.
 *
 *     decision_speed PROBLEM [START GOAL] */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "opo/base/random.h"
#include "opo/decide/decision.h"
#include "opo/solve/dense.h"
#include "opo/solve/milp.h"

enum { BATCHES = 16, ROWS = BATCHES * DECISION_BATCH };

static const double ENOUGH_SECONDS = 0.1;

static double seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool compare_with_glpk(const struct decision_problem *problem, const float *costs,
                              const float *decisions, struct error *err)
{
    const int n = problem->variables;
    SCOPED(milp_done) struct milp milp = {0};
    double *wide = ARENA_ARRAY(&milp.arena, double, n), *x = ARENA_ARRAY(&milp.arena, double, n);
    if (!milp_read(&milp, problem->source, true, err))
        return false;
    const double began = seconds();
    double gap = 0;
    int done = 0;
    for (; done < DECISION_BATCH && seconds() - began < ENOUGH_SECONDS; done++) {
        for (int j = 0; j < n; j++)
            wide[j] = decision_sense(problem) * costs[done * n + j];
        if (!milp_search(&milp, &(struct milp_search){wide, x}, err))
            return false;
        const double ours = decision_value(costs + done * n, decisions + done * n, n);
        gap = fmax(gap, fabs(decision_sense(problem) * ours / dense_dot(wide, x, n) - 1));
    }
    printf(", \"glpk\": %g, \"gap\": %g", 1e6 * (seconds() - began) / done, gap);
    return true;
}

static bool run(const struct decision_request *request, struct error *err)
{
    OWNED(decision_delete) struct decision_problem *problem = decision_load(request, err);
    OWNED(decision_solver_delete)
    struct decision_solver *solver = problem ? decision_solver_new(problem, err) : NULL;
    if (!solver)
        return false;
    const int n = problem->variables;
    float *costs = ARENA_ARRAY(&problem->arena, float, ROWS *n);
    float *decisions = ARENA_ARRAY(&problem->arena, float, ROWS *n);
    if (problem->arena.failed)
        return FAIL_MEMORY(err);
    struct rng rng = rng_from(1);
    for (int i = 0; i < ROWS * n; i++)
        costs[i] =
            (float)(exp(rng_normal(&rng) / 2) *
                    (isnan(problem->coefficients[i % n]) ? 1 : problem->coefficients[i % n]));
    const double began = seconds();
    int done = 0;
    for (; seconds() - began < ENOUGH_SECONDS; done += DECISION_BATCH)
        if (!decision_solve_batch(solver, costs + done % ROWS * n, DECISION_BATCH,
                                  decisions + done % ROWS * n, err))
            return false;
    printf("{\"microseconds\": %g, \"guess\": %g", 1e6 * (seconds() - began) / done,
           problem->solve_microseconds);
    const bool ok =
        !milp_is_path(request->path) || compare_with_glpk(problem, costs, decisions, err);
    puts("}");
    return ok;
}

int main(int argc, char **argv)
{
    struct error err = {"usage: decision_speed PROBLEM [START GOAL]"};
    if ((argc == 2 || argc == 4) &&
        run(&(struct decision_request){argv[1], argv[2], argc == 4 ? argv[3] : NULL}, &err))
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
