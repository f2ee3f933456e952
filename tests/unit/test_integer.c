/* Estimates from whole-number decisions, which brute force makes and checks. */
#include "problems.h"

#include "opo/base/macros.h"
#include "opo/decide/forward.h"
#include "opo/inverse/iop.h"
#include "opo/solve/dense.h"

enum { MOST = 8 };

/* Tries every whole point from 0 to the upper bounds. With `rng`, it takes a feasible one at
 * random.
 */
static void best_of_all(const struct problem *problem, struct situation situation, struct rng *rng,
                        double *best)
{
    const int n = problem->variable_count, m = problem->constraint_count;
    SCOPED(arena_done) struct arena arena = {0};
    struct qp qp;
    qp_init(&qp, n, m, &arena);
    problem_build(problem, situation, &qp);
    double x[MOST] = {0}, least = INFINITY;
    for (int j = 0; j < n;) {
        bool feasible = true;
        for (int i = n; i < n + m; i++)
            feasible &=
                qp_activity(&qp, i, x) >= qp.lower[i] && qp_activity(&qp, i, x) <= qp.upper[i];
        const double value = !feasible ? INFINITY : rng ? rng_uniform(rng) : qp_objective(&qp, x);
        if (value < least) {
            least = value;
            dense_copy(best, x, n);
        }
        for (j = 0; j < n && ++x[j] > qp.upper[j]; j++)
            x[j] = 0;
    }
}

static struct iop_result *estimate(const struct problem *problem, const struct observations *data,
                                   int resamples, struct arena *arena)
{
    struct error err;
    const struct iop_settings settings = {{.resamples = resamples, .forecast = true},
                                          .batch = batch_settings_default(0)};
    SCOPED(row_split_done) struct row_split split = {0};
    struct iop_result *result = iop_results_new(problem, 1, arena);
    require_ok(row_split_init(&split, data, &settings.shared, false, &err) &&
                   iop_estimate(problem, &split, &settings, NULL, result, &err),
               err);
    return result;
}

/* The share of new rows that the estimate gets right, after a fit to rows with some lapses. */
static double check_recovery(const char *text, const double *truth, double lapses)
{
    enum { ROWS = 150, NEW_ROWS = 200 };
    struct error err;
    OWNED(problem_delete) struct problem *problem = problem_of(text);
    const int n = problem->variable_count, s = problem->signal_count;
    SCOPED(arena_done) struct arena arena = {0};
    SCOPED(observations_done) struct observations data = {0};
    require_ok(observations_init(&data, problem, ROWS + NEW_ROWS, &err), err);
    struct rng rng = rng_from(n);
    for (int i = 0; i < data.count; i++) {
        for (int k = 0; k < s; k++)
            data.signals[i * s + k] = rng_between(&rng, 1, 9);
        best_of_all(problem, (struct situation){truth, data.signals + i * s},
                    i < lapses * ROWS ? &rng : NULL, data.decisions + i * n);
    }
    data.count = ROWS;
    const struct iop_result *result = estimate(problem, &data, 0, &arena);
    OWNED(forward_delete) struct forward *forward = forward_new(problem, &err);
    int fitted = 0, fresh = 0;
    for (int i = 0; i < ROWS + NEW_ROWS; i++) {
        const struct forward_query query = {{result->estimate.unknowns, data.signals + i * s}};
        double best[MOST];
        best_of_all(problem, query.situation, NULL, best);
        assert_int_equal(forward_solve(forward, &query), QP_OPTIMAL);
        assert_true(integer_is_same(problem, best, forward_decision(forward)));
        *(i < ROWS ? &fitted : &fresh) += integer_is_same(problem, best, data.decisions + i * n);
    }
    assert_near(result->integer.fitted.forecast, (double)fitted / ROWS, 1e-12);
    assert_true(lapses > 0 || fitted == ROWS);
    assert_near(result->integer.lapses, lapses, 0.06);
    for (int k = 0; k < problem->unknown_count; k++)
        assert_false(truth[k] < result->estimate.verdicts[k].low ||
                     truth[k] > result->estimate.verdicts[k].high);
    return (double)fresh / NEW_ROWS;
}

static void knapsacks_are_recovered_despite_lapses(void **state)
{
    (void)state;
    static const char text[] = JSON({
        "variables" : [ "a", "b", "c", "d", "e", "f", "g", "h" ],
        "integer" : [ "a", "b", "c", "d", "e", "f", "g", "h" ],
        "lower" : 0,
        "upper" : 1,
        "unknowns" : {
            "u" : {"min" : 0, "max" : 30},
            "v" : {"min" : 0, "max" : 30},
            "w" : {"min" : 0, "max" : 30}
        },
        "objectives" : [ {
            "sense" : "max",
            "linear" : [ 2.03, "u", "v", "w", 4.11, "u + v - 3", "0.7*w", "bonus" ]
        } ],
        "constraints" :
            [ {"linear" : [ "k1", "k2", "k3", "k4", "k5", "k6", "k7", "k8" ], "max" : 21} ]
    });
    const double truth[] = {3.37, 1.59, 7.21};
    assert_true(check_recovery(text, truth, 0) >= 0.95);
    assert_true(check_recovery(text, truth, 0.15) >= 0.95);
}

static void counts_with_a_curved_objective_are_recovered(void **state)
{
    (void)state;
    static const char text[] = JSON({
        "variables" : [ "a", "b", "c" ],
        "integer" : [ "a", "b", "c" ],
        "lower" : 0,
        "upper" : 4,
        "unknowns" : {"q" : {"min" : 0.1, "max" : 9}, "v" : {"min" : -20, "max" : 0}},
        "objectives" : [ {
            "linear" : [ "p1 - 9", "p2 + v", "-p3" ],
            "quadratic" : [ [ "q", 0, 0 ], [ 0, 2, 0 ], [ 0, 0, 1 ] ]
        } ],
        "constraints" : [ {"linear" : [ 1, 1, 1 ], "min" : 1, "max" : 7} ]
    });
    assert_true(check_recovery(text, (const double[]){1.7, -8.3}, 0) >= 0.95);
}

/* With x ∈ {−1, 1} as the signal and two alternatives, the logit has a closed form: the log odds
 * are β(c − 1) and β(c + 1). */
static void a_choice_is_the_logit(void **state)
{
    (void)state;
    struct error err;
    OWNED(problem_delete)
    struct problem *problem = problem_of(JSON({
        "variables" : ["go"],
        "integer" : ["go"],
        "lower" : 0,
        "upper" : 1,
        "unknowns" : {"c" : {"min" : -9, "max" : 9}},
        "objectives" : [ {"sense" : "max", "linear" : ["c + x"]} ]
    }));
    SCOPED(arena_done) struct arena arena = {0};
    SCOPED(observations_done) struct observations data = {0};
    require_ok(observations_init(&data, problem, 2000, &err), err);
    for (int i = 0; i < data.count; i++) {
        data.signals[i] = i < 1000 ? -1 : 1;
        data.decisions[i] = i % 1000 < (i < 1000 ? 400 : 850);
    }
    const struct iop_result *result = estimate(problem, &data, 1, &arena);
    const double low = log(0.4 / 0.6), high = log(0.85 / 0.15), gap = high - low;
    assert_near(result->estimate.unknowns[0], (high + low) / gap, 1e-3);
    assert_near(result->integer.noise, 2 / gap, 1e-3);
    /* By the delta method. */
    const double error =
        2 / (gap * gap) * sqrt(high * high / (1000 * 0.4 * 0.6) + low * low / (1000 * 0.85 * 0.15));
    assert_near(result->estimate.verdicts->high - result->estimate.verdicts->low, 2 * 1.96 * error,
                0.1 * error);
    assert_near(result->integer.fitted.forecast, (0.6 + 0.85) / 2, 1e-12);
    assert_near(result->integer.fitted.naive, (0.4 + 0.85) / 2, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knapsacks_are_recovered_despite_lapses),
        cmocka_unit_test(counts_with_a_curved_objective_are_recovered),
        cmocka_unit_test(a_choice_is_the_logit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
