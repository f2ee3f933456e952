#include "solve_decision.h"

#include "../inverse/estimate.h"
#include "../output.h"
#include "opo/base/clock.h"
#include "opo/solve/dense.h"

void print_variables(const char *const *names, const double *x, int count)
{
    const int width = estimate_name_width(names, count);
    for (int i = 0; i < count; i++)
        output_line("  %s%*s %16.10g", names[i], estimate_padding(names[i], width), "", x[i] + 0.0);
}

/* The chosen arcs' names, from start to goal; each is printed too, unless JSON is wanted. */
static json_t *follow_path(const struct decision_problem *problem, const double *x, bool json)
{
    const struct drawing *map = &problem->drawing;
    SCOPED(arena_done) struct arena arena = {0};
    int *leaving = ARENA_ARRAY(&arena, int, map->nodes);
    json_t *path = leaving ? json_array() : NULL;
    for (int arc = 0; path && arc < map->count; arc++)
        if (x[arc] > 0)
            leaving[map->from[arc]] = arc;
    for (int node = map->start; path && node != map->goal; node = map->to[leaving[node]]) {
        const int arc = leaving[node];
        json_array_append_new(path, json_string(map->names[arc]));
        if (!json)
            output_line("  %s: %s → %s, %.10g", map->names[arc], map->node_names[node],
                        map->node_names[map->to[arc]], problem->coefficients[arc]);
    }
    return path;
}

static bool print_answer(const struct decision_problem *problem, bool optimal, const double *x,
                         bool json, struct error *err)
{
    const bool path = problem->drawing.kind == DRAWING_GRAPH;
    double objective =
        problem->constant + (problem->kind->nonlinear ? problem->kind->nonlinear(problem, x) : 0);
    for (int i = 0; i < problem->variables; i++)
        objective += x[i] != 0 ? problem->coefficients[i] * x[i] : 0; /* a closed arc is infinite */
    if (!json)
        output_line("%s, with objective %.10g", optimal ? "Optimal" : "Best so far",
                    objective + 0.0);
    json_auto_t *arcs = path ? follow_path(problem, x, json) : NULL;
    if (json)
        return output_json(json_pack("{ss so so sO*}", "status", optimal ? "optimal" : "stopped",
                                     "objective", output_number(objective + 0.0), "x",
                                     estimate_named_json(problem->names, x, problem->variables),
                                     "path", arcs),
                           err);
    if (!path)
        print_variables(problem->names, x, problem->variables);
    return true;
}

bool solve_decision(struct decision_problem *problem, struct solve_limits limits, double *x,
                    struct error *err)
{
    problem->once = true;
    problem->deadline = limits.seconds > 0 ? clock_seconds() + limits.seconds : 0;
    OWNED(decision_solver_delete)
    struct decision_solver *solver = decision_solver_new(problem, err);
    if (!solver)
        return false;
    if (decision_solve(solver, problem->coefficients, x, err))
        return true;
    const enum qp_status status = decision_verdict(solver);
    if (status == QP_STALLED && !isnan(x[0]))
        print_answer(problem, false, x, limits.json, err);
    else if (limits.json)
        output_json(json_pack("{ss}", "status", qp_status_name(status)), err);
    return false;
}

bool solve_and_print(struct decision_problem *problem, struct solve_limits limits,
                     struct error *err)
{
    OWNED(free) double *x = checked(calloc(problem->variables, sizeof *x), err);
    return x && solve_decision(problem, limits, x, err) &&
           print_answer(problem, true, x, limits.json, err);
}
