/* Each method for repeated solves against GLPK, and the formats against hand-made truths. */
#include "scratch.h"

#include "opo/base/random.h"
#include "opo/decide/decision.h"
#include "opo/solve/dense.h"
#include "opo/solve/milp.h"

#ifndef TRIALS
#define TRIALS 60
#endif

enum { MOST = 40, COSTS = 6 };

static struct error err;

static void add_variables(struct milp *milp, int count, double upper, bool integer)
{
    for (int j = 0; j < count; j++) {
        const int added = milp_add_variable(milp, NULL);
        require(added >= 0);
        milp->variables[added].upper = upper;
        milp->variables[added].integer = integer;
    }
    require(milp->variables);
}

static void make_selection(struct milp *milp, struct rng *rng)
{
    const int n = 2 + rng_below(rng, 20), groups = rng_below(rng, 4);
    add_variables(milp, n, 1, rng_below(rng, 2));
    milp->variables[0].lower = rng_below(rng, 2);
    for (int r = 0; r < groups; r++) {
        const double value = rng_below(rng, 2) ? 0.5 : -2, count = rng_below(rng, 8) / 2.0;
        milp_add_row(milp, NULL, rng_below(rng, 2) ? -INFINITY : value * count,
                     value * count + rng_below(rng, 3));
        for (int j = r; j < n - 1; j += groups)
            milp_add_term(milp, r, j, value);
    }
}

static void make_knapsack(struct milp *milp, struct rng *rng)
{
    const int n = 2 + rng_below(rng, 16), rows = 1 + rng_below(rng, 2) * rng_below(rng, 4);
    const double grain = (double[]){1, 0.1, 0.001, M_PI}[rng_below(rng, 4)];
    add_variables(milp, n, 1, true);
    milp->variables[0].lower = rng_below(rng, 4) == 0;
    for (int r = 0; r < rows; r++) {
        const double sign = rng_below(rng, 4) ? 1 : -1, capacity = grain * rng_below(rng, 4 * n);
        milp_add_row(milp, NULL, sign > 0 ? -INFINITY : -capacity, sign > 0 ? capacity : INFINITY);
        for (int j = 0; j < n; j++)
            milp_add_term(milp, r, j, sign * grain * rng_below(rng, 12));
    }
}

/* Rows have either sign, and the last node's may be missing. */
static void make_flow(struct milp *milp, struct rng *rng)
{
    const int nodes = 2 + rng_below(rng, 9), rows = nodes - rng_below(rng, 2);
    const bool acyclic = rng_below(rng, 2);
    double signs[MOST] = {0};
    add_variables(milp, 3 * nodes, rng_below(rng, 2) ? 1 : INFINITY, rng_below(rng, 2));
    for (int r = 0; r < rows; r++) {
        signs[r] = rng_below(rng, 2) ? 1 : -1;
        const double supply = signs[r] * ((r == 0) - (r == nodes - 1));
        milp_add_row(milp, NULL, supply, supply);
    }
    for (int j = 0; j < 3 * nodes; j++) {
        const int a = rng_below(rng, nodes), b = (a + 1 + rng_below(rng, nodes - 1)) % nodes;
        const int from = acyclic && a > b ? b : a, to = a + b - from;
        if (from < rows)
            milp_add_term(milp, from, j, signs[from]);
        if (to < rows)
            milp_add_term(milp, to, j, -signs[to]);
    }
}

/* Around a point, so that most are feasible; whole variables are bounded, so that GLPK ends. */
static void make_any(struct milp *milp, struct rng *rng)
{
    const int n = 2 + rng_below(rng, 12), rows = 1 + rng_below(rng, 8), whole = rng_below(rng, 3);
    double point[MOST] = {0};
    for (int j = 0; j < n; j++) {
        const bool integer = rng_below(rng, 2) < whole;
        point[j] = rng_below(rng, 3);
        add_variables(milp, 1,
                      integer || rng_below(rng, 3) ? point[j] + rng_below(rng, 3) : INFINITY,
                      integer);
        milp->variables[j].lower = !integer && rng_below(rng, 6) == 0 ? -INFINITY : 0;
    }
    for (int r = 0; r < rows; r++) {
        double at = rng_below(rng, 10) == 0;
        for (int j = 0; j < n; j++) {
            const double value = rng_below(rng, 2) * (rng_below(rng, 13) - 4) / 2.0;
            milp_add_term(milp, r, j, value);
            at += value * point[j];
        }
        milp_add_row(milp, NULL, rng_below(rng, 2) ? -INFINITY : at - rng_below(rng, 2),
                     rng_below(rng, 4) ? at + rng_below(rng, 3) : INFINITY);
    }
}

static void assert_feasible(const struct milp *milp, const double *x)
{
    for (int j = 0; j < milp->variable_count; j++) {
        const struct milp_variable *variable = &milp->variables[j];
        assert_true(x[j] >= variable->lower && x[j] <= variable->upper);
        assert_true(!variable->integer || x[j] == round(x[j]));
    }
    for (int r = 0; r < milp->row_count; r++)
        assert_true(milp_row_holds(milp, r, x, 0, 1e-8));
}

/* Gives whether there was an optimum. A solver with no history must give the same bits. */
static bool agrees_with_glpk(const struct milp *milp, struct milp_solver *solver,
                             const double *costs)
{
    const int n = milp->variable_count;
    SCOPED(arena_done) struct arena arena = {0};
    double x[MOST], fresh[MOST], truth[MOST];
    struct milp_search ours = {costs, x}, again = {costs, fresh}, glpk = {costs, truth};
    require_ok(milp_solve(solver, &ours, &err) && milp_search(milp, &glpk, &err), err);
    assert_int_equal(ours.status, glpk.status);
    assert_int_not_equal(ours.status, QP_STALLED);
    if (ours.status != QP_OPTIMAL)
        return false;
    assert_feasible(milp, x);
    assert_near(dense_dot(costs, x, n), dense_dot(costs, truth, n), 1e-7);
    require_ok(milp_solve(milp_solver_new(milp, true, &arena), &again, &err), err);
    assert_memory_equal(x, fresh, n * sizeof *x);
    return true;
}

static void every_form_matches_glpk(void **state)
{
    (void)state;
    static void (*const makers[])(struct milp *, struct rng *) = {make_selection, make_knapsack,
                                                                  make_flow, make_any};
    struct rng rng = rng_from(3);
    int optima = 0;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        SCOPED(milp_done) struct milp milp = {0};
        makers[trial % 4](&milp, &rng);
        int8_t signs[MOST];
        require_ok(milp_finish(&milp, &err) && milp_cost_signs(&milp, signs, &err), err);
        struct milp_solver *solver = milp_solver_new(&milp, true, &milp.arena);
        bool has_free = false;
        for (int k = 0; k < COSTS; k++) {
            double costs[MOST];
            for (int j = 0; j < milp.variable_count; j++) {
                costs[j] = k % 2 ? rng_normal(&rng) : rng_below(&rng, 5) - 2;
                costs[j] = k >= 4               ? fabs(costs[j])
                           : k >= 2 && signs[j] ? signs[j] * fabs(costs[j])
                                                : costs[j];
                has_free |= isinf(milp.variables[j].lower) && isinf(milp.variables[j].upper);
            }
            optima += agrees_with_glpk(&milp, solver, costs);
            struct milp_search safe = {costs, (double[MOST]){0}};
            if (k == 3 && !has_free && milp_solve(solver, &safe, &err))
                assert_int_not_equal(safe.status, QP_UNBOUNDED);
        }
    }
    assert_true(optima > 2 * TRIALS * COSTS);
}

/* As a young model predicts them. GLPK would take minutes, so the truth is by brute force. */
static void nearly_equal_costs_give_the_best_packing(void **state)
{
    (void)state;
    enum { ITEMS = 16, ROWS = 8 };
    struct rng rng = rng_from(5);
    for (int trial = 0; trial < TRIALS / 4; trial++) {
        SCOPED(milp_done) struct milp milp = {0};
        double costs[ITEMS], x[ITEMS], least = 0;
        add_variables(&milp, ITEMS, 1, true);
        for (int r = 0; r < ROWS; r++) {
            milp_add_row(&milp, NULL, -INFINITY, 200 + rng_below(&rng, 200));
            for (int j = 0; j < ITEMS; j++)
                milp_add_term(&milp, r, j, 1 + rng_below(&rng, 99));
        }
        require_ok(milp_finish(&milp, &err), err);
        for (int j = 0; j < ITEMS; j++)
            costs[j] = -1 - pow(10, -(trial % 5)) * rng_uniform(&rng);
        for (int set = 0; set < 1 << ITEMS; set++) {
            for (int j = 0; j < ITEMS; j++)
                x[j] = set >> j & 1;
            bool better = dense_dot(costs, x, ITEMS) < least;
            for (int r = 0; better && r < ROWS; r++)
                better = milp_row_holds(&milp, r, x, 0, 0);
            least = better ? dense_dot(costs, x, ITEMS) : least;
        }
        struct milp_search search = {costs, x};
        require_ok(milp_solve(milp_solver_new(&milp, true, &milp.arena), &search, &err), err);
        assert_int_equal(search.status, QP_OPTIMAL);
        assert_feasible(&milp, x);
        assert_near(dense_dot(costs, x, ITEMS), least, 1e-8);
    }
}

static void units_change_no_verdict(void **state)
{
    (void)state;
    struct rng rng = rng_from(9);
    for (int trial = 0; trial < 20 * TRIALS; trial++) {
        SCOPED(milp_done) struct milp milp = {0};
        double costs[MOST] = {0}, units[MOST] = {0}, x[MOST] = {0};
        make_any(&milp, &rng);
        const int n = milp.variable_count;
        for (int j = 0; j < n; j++)
            costs[j] = rng_below(&rng, 7) - 3;
        struct milp_search plain = {costs, x}, wild = plain;
        require_ok(milp_finish(&milp, &err) && milp_search(&milp, &plain, &err), err);
        const double value = dense_dot(costs, x, n);
        for (int j = 0; j < n; j++) {
            units[j] = milp.variables[j].integer ? 1 : pow(10, rng_between(&rng, -6, 6));
            costs[j] *= units[j];
            milp.variables[j].upper /= units[j];
        }
        for (int t = 0; t < milp.term_count; t++)
            milp.terms[t].value *= units[milp.terms[t].variable];
        require_ok(milp_solve(milp_solver_new(&milp, trial % 2, &milp.arena), &wild, &err), err);
        assert_int_equal(wild.status, plain.status);
        if (wild.status == QP_OPTIMAL)
            assert_near(dense_dot(costs, x, n), value, 1e-6 * (1 + fabs(value)));
    }
}

static struct decision_problem *load(const char *name, const char *text, const char *start,
                                     const char *goal)
{
    return decision_load(&(struct decision_request){scratch_text(name, text), start, goal}, &err);
}

static void a_batch_of_paths_is_as_short_as_each_alone(void **state)
{
    (void)state;
    enum { ARCS = 60, NODES = 20, ROWS = 21 };
    struct rng rng = rng_from(4);
    for (int trial = 0; trial < 10; trial++) {
        char text[ARCS * 16] = "name,from,to\n";
        for (int arc = 0; arc < ARCS; arc++) {
            const int from = arc % (NODES - 1);
            const int to = arc < NODES ? from + 1
                           : trial % 2 ? rng_below(&rng, NODES)
                                       : from + 1 + rng_below(&rng, NODES - 1 - from);
            sprintf(text + strlen(text), "a%d,%d,%d\n", arc, from, to);
        }
        OWNED(decision_delete) struct decision_problem *problem = load("arcs.csv", text, "0", "19");
        require_ok(problem, err);
        assert_int_equal(problem->cost_signs[0], trial % 2);
        OWNED(decision_solver_delete)
        struct decision_solver *solver = decision_solver_new(problem, &err);
        float costs[ROWS][ARCS], paths[ROWS][ARCS], alone[ARCS];
        for (int i = 0; i < ROWS * ARCS; i++)
            costs[i / ARCS][i % ARCS] = (float)(rng_below(&rng, 6) - 1);
        decision_clamp(problem, 0, (float *)costs, ROWS);
        require_ok(decision_solve_batch(solver, (float *)costs, ROWS, (float *)paths, &err), err);
        for (int row = 0; row < ROWS; row++) {
            SCOPED(milp_done) struct milp flow = {0};
            double wide[ARCS], x[ARCS], truth[ARCS], chosen[ARCS];
            add_variables(&flow, ARCS, INFINITY, false);
            for (int node = 0; node < NODES; node++) {
                const int supply =
                    (node == problem->drawing.start) - (node == problem->drawing.goal);
                milp_add_row(&flow, NULL, supply, supply);
            }
            for (int arc = 0; arc < ARCS; arc++) {
                wide[arc] = costs[row][arc];
                chosen[arc] = paths[row][arc];
                milp_add_term(&flow, problem->drawing.from[arc], arc, 1);
                milp_add_term(&flow, problem->drawing.to[arc], arc, -1);
            }
            require_ok(milp_finish(&flow, &err) &&
                           milp_search(&flow, &(struct milp_search){wide, truth}, &err) &&
                           decision_solve(solver, wide, x, &err) &&
                           decision_solve_batch(solver, costs[row], 1, alone, &err),
                       err);
            assert_feasible(&flow, chosen);
            assert_near(dense_dot(wide, chosen, ARCS), dense_dot(wide, truth, ARCS), 1e-9);
            assert_near(dense_dot(wide, x, ARCS), dense_dot(wide, truth, ARCS), 1e-9);
            assert_memory_equal(alone, paths[row], sizeof alone);
        }
    }
}

static void a_loaded_programme_says_which_costs_it_has_and_allows(void **state)
{
    (void)state;
    const char *const files[][2] = {
        {"diet.lp", "Maximize\n -2 oats + 0 milk - 3 eggs\nSubject To\n oats + milk + eggs - waste "
                    "= 4\n eggs <= 1\nEnd\n"},
        {"diet.json",
         "{\"variables\": [\"oats\", \"milk\", \"eggs\", \"waste\"], \"lower\": 0, \"objectives\": "
         "[{\"sense\": \"max\","
         "\"linear\": {\"oats\": -2, \"milk\": 0, \"eggs\": -3, \"waste\": \"fee\"}}], "
         "\"constraints\": "
         "[{\"linear\": [1, 1, 1, -1], \"equals\": 4}, {\"linear\": {\"eggs\": 1}, \"max\": 1}]}"},
    };
    for (int i = 0; i < 2; i++) {
        OWNED(decision_delete)
        struct decision_problem *problem = load(files[i][0], files[i][1], NULL, NULL);
        require_ok(problem, err);
        assert_true(problem->maximise && !problem->binary && problem->solve_microseconds > 0);
        assert_string_equal(problem->names[3], "waste");
        assert_memory_equal(problem->cost_signs, ((int8_t[]){-1, -1, 0, -1}), 4);
        assert_true(problem->coefficients[0] == -2 && problem->coefficients[1] == 0 &&
                    isnan(problem->coefficients[3]));
        OWNED(decision_solver_delete)
        struct decision_solver *solver = decision_solver_new(problem, &err);
        float x[4];
        require_ok(decision_solve_batch(solver, (float[]){-2, -1, 5, -1}, 1, x, &err), err);
        assert_memory_equal(x, ((float[]){0, 3, 1, 0}), sizeof x);
        assert_fails(decision_solve_batch(solver, (float[]){2, -1, 5, -1}, 1, x, &err), err,
                     "unbounded");
        static atomic_bool cancel = true;
        decision_solver_set_cancel(solver, &cancel);
        assert_fails(decision_solve_batch(solver, (float[]){-2, -1, 5, -1}, 1, x, &err), err,
                     "cancelled");
    }
    assert_fails(
        load("odd.lp", "Minimize\n x\nSubject To\n 2 x + 2 y = 1\nBinary\n x y\nEnd\n", NULL, NULL),
        err, "odd.lp: infeasible");
    assert_fails(load("square.lp", "Minimize\n [ x^2 ] / 2\nEnd\n", NULL, NULL), err,
                 "a linear objective");
    assert_fails(load("arcs.csv", "name,from,to\na,1,2\n", "2", "1"), err,
                 "no path leads from 2 to 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_matches_glpk),
        cmocka_unit_test(nearly_equal_costs_give_the_best_packing),
        cmocka_unit_test(units_change_no_verdict),
        cmocka_unit_test(a_batch_of_paths_is_as_short_as_each_alone),
        cmocka_unit_test(a_loaded_programme_says_which_costs_it_has_and_allows),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
