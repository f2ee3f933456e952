/* Logarithmic and power terms: against closed-form demands, optimality conditions and finite
 * differences. */
#include "problems.h"

#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/decide/forward.h"
#include "opo/solve/dense.h"

enum { MOST = 8 };

/* A consumer with a CES utility above subsistence amounts, whose demand is
 * xⱼ = gⱼ + surplus (aⱼ/pⱼ)^σ / Σ pₖ (aₖ/pₖ)^σ. A loose second constraint hides the budget's form.
 */
static void check_demand(int trial, struct rng *rng)
{
    static const double exponents[] = {0, 0.5, -1, 0.9, -6, 0.99, -20, 1e-9};
    const int n = 2 + rng_below(rng, MOST - 1);
    const double exponent = exponents[trial / 2 % COUNT_OF(exponents)],
                 unit = pow(10, rng_between(rng, -4, 5));
    double logs[MOST], prices[MOST], origins[MOST], top = -INFINITY, budget = unit, total = 0;
    json_t *names = json_array(), *terms = json_array(), *costs = json_array();
    for (int j = 0; j < n; j++) {
        const double weight = exp(rng_normal(rng));
        prices[j] = exp(rng_normal(rng));
        origins[j] = trial % 3 ? 0 : unit * rng_normal(rng);
        budget += prices[j] * origins[j];
        logs[j] = log(weight / prices[j]) / (1 - exponent);
        top = MAX(top, logs[j]);
        json_array_append_new(names, json_sprintf("x%d", j));
        json_array_append_new(costs, json_real(prices[j]));
        json_array_append_new(terms, json_pack("{sf sf sf}", "weight", weight, "exponent", exponent,
                                               "origin", origins[j]));
    }
    json_t *constraints =
        json_pack("[{so sf}]", "linear", costs, trial % 5 ? "max" : "equals", budget);
    if (trial % 2)
        json_array_append_new(constraints,
                              json_pack("{s{si} sf}", "linear", "x0", 1, "max", 1e3 * unit));
    json_auto_t *document =
        json_pack("{so s[{ss so}] so}", "variables", names, "objectives", "sense", "max",
                  "isoelastic", terms, "constraints", constraints);
    OWNED(free) char *text = json_dumps(document, 0);
    require(text);
    OWNED(problem_delete) struct problem *problem = problem_of(text);
    struct error err;
    OWNED(forward_delete) struct forward *forward = forward_new(problem, &err);
    require_ok(forward, err);
    const enum qp_status status = forward_solve(forward, &(struct forward_query){.forecast = true});
    if (status != QP_OPTIMAL)
        fail_msg("%s: %s", qp_status_name(status), text);
    for (int j = 0; j < n; j++)
        total += prices[j] * exp(logs[j] - top);
    for (int j = 0; j < n; j++)
        assert_near((forward_decision(forward)[j] - origins[j]) / unit, exp(logs[j] - top) / total,
                    1e-7);
}

static void demands_are_the_closed_forms(void **state)
{
    (void)state;
    struct rng rng = rng_from(1);
    for (int trial = 0; trial < 4000; trial++)
        check_demand(trial, &rng);
}

/* Every kind of term and of entry, with rows and bounds that bind now and then. */
static const char mixed[] = JSON({
    "variables" : [ "x", "y", "z", "w" ],
    "lower" : [ 0, 0, null, "c/4" ],
    "upper" : [ 2, null, null, null ],
    "unknowns" :
        {"a" : {"min" : 0, "max" : 1}, "b" : {"min" : 0, "max" : 1}, "c" : {"min" : 0, "max" : 1}},
    "objectives" : [ {
        "sense" : "max",
        "linear" : {"w" : "b"},
        "quadratic" : {"x" : {"x" : -0.1, "y" : 0.05}, "y" : {"x" : 0.05, "y" : -0.1}},
        "log" : {"x" : {"weight" : "a", "origin" : "-c"}, "y" : "1 - a"},
        "power" : {
            "z" : {"weight" : "b*s", "exponent" : "a", "origin" : "c - 0.5"},
            "w" : {"weight" : -1, "exponent" : "1 + 2*b", "origin" : "a/2"}
        },
        "isoelastic" : {"y" : {"weight" : "c", "exponent" : "1 - 4*b"}}
    } ],
    "constraints" : [
        {"linear" : [ 1, "s", 2, 1 ], "max" : "3 + b"},
        {"linear" : {"x" : 1, "y" : -1}, "min" : "-a"}
    ]
});

static void mixed_terms_are_optimal_and_have_their_jacobians(void **state)
{
    (void)state;
    OWNED(problem_delete) struct problem *problem = problem_of(mixed);
    struct error err;
    struct rng rng = rng_from(2);
    SCOPED(arena_done) struct arena arena = {0};
    struct qp qp;
    qp_init(&qp, 4, 2, &arena);
    OWNED(forward_delete) struct forward *forward = forward_new(problem, &err);
    require(forward && !arena.failed);
    for (int trial = 0; trial < 300; trial++) {
        double at[3], signal = rng_between(&rng, 0.3, 3), x[4], above[4], jacobian[12];
        for (int k = 0; k < 3; k++)
            at[k] = rng_between(&rng, 0.05, 0.95);
        const struct forward_query query = {.situation = {at, &signal, NULL}};
        assert_int_equal(forward_solve(forward, &query), QP_OPTIMAL);
        dense_copy(x, forward_decision(forward), 4);
        dense_copy(jacobian, forward_jacobian(forward), 12);
        problem_build(problem, query.situation, &qp);
        const double best = problem_objective(problem, 0, query.situation, x);
        for (int probe = 0; probe < 200; probe++) {
            for (int j = 0; j < 4; j++)
                above[j] = x[j] + 1e-3 * rng_normal(&rng);
            bool feasible = above[2] >= at[2] - 0.5 && above[3] >= at[0] / 2;
            for (int i = 0; i < 6; i++)
                feasible &= qp_activity(&qp, i, above) >= qp.lower[i] &&
                            qp_activity(&qp, i, above) <= qp.upper[i];
            assert_true(!feasible || problem_objective(problem, 0, query.situation, above) <= best);
        }
        for (int k = 0; k < 3; k++) {
            at[k] += 1e-5;
            require(forward_solve(forward, &query) == QP_OPTIMAL);
            dense_copy(above, forward_decision(forward), 4);
            at[k] -= 2e-5;
            require(forward_solve(forward, &query) == QP_OPTIMAL);
            at[k] += 1e-5;
            for (int j = 0; j < 4; j++)
                assert_near(jacobian[4 * k + j], (above[j] - forward_decision(forward)[j]) / 2e-5,
                            1e-4);
        }
    }
}

static void verdicts_have_their_places(void **state)
{
    (void)state;
    static const struct {
        const char *objective, *rest, *message;
        double x;
    } cases[] = {
        {JSON("log"
              : [ 1, -2 ]),
         "", "objectives[0].log[1]: not concave"},
        {JSON("power"
              : {"y" : {"exponent" : 2}}),
         "", "objectives[0].power.y: not concave"},
        {JSON("power"
              : {"y" : {"exponent" : -1}}),
         "", "exponent -1"},
        {JSON("log"
              : [ 1, 1 ]),
         JSON(, "upper"
              : [ 1, null ]),
         "unbounded: moving 'y'"},
        {JSON("isoelastic"
              : {"x" : {"exponent" : -9}}),
         "", "unbounded: moving 'x'"},
        {JSON("log"
              : {"x" : {"origin" : 2}}),
         JSON(, "upper" : 1), "objectives[0].log.x: infeasible"},
        {JSON("log"
              : [ 1, 1 ]),
         JSON(, "constraints"
              : [ {"linear" : [ 1, 1 ], "max" : -1} ]),
         "infeasible"},
        {JSON("power"
              : [ {"exponent" : 0.5}, {"exponent" : 0.5} ]),
         JSON(, "constraints"
              : [ {"linear" : [ 1, 1 ], "max" : 0} ]),
         NULL, 0},
        {JSON("log"
              : [ 3, 0 ], "linear"
              : [ -2, 0 ]),
         "", NULL, 1.5},
        {JSON("log"
              : [ 3e9, 0 ], "linear"
              : [ -2, 0 ]),
         "", NULL, 1.5e9},
        {JSON("power"
              : {"x" : {"weight" : -1, "exponent" : 3}}),
         "", NULL, 0},
        {JSON("power"
              : {"x" : {"weight" : -1, "exponent" : 3}}, "linear"
              : [ 12, 0 ]),
         "", NULL, 2},
        {JSON("power"
              : [ {"exponent" : 1}, {"weight" : 2, "exponent" : 1} ]),
         JSON(, "constraints"
              : [ {"linear" : [ 1, 3 ], "max" : 6} ]),
         NULL, 6},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 JSON({"variables" : [ "x", "y" ], "objectives" : [ {"sense" : "max", % s} ] % s}),
                 cases[i].objective, cases[i].rest);
        OWNED(problem_delete) struct problem *problem = problem_of(text);
        struct error err = {0};
        OWNED(forward_delete) struct forward *forward = forward_new(problem, &err);
        require(forward);
        const enum qp_status status = forward_solve(forward, &(struct forward_query){0});
        if (status != QP_OPTIMAL)
            forward_explain(forward, status, &err);
        if (cases[i].message) {
            assert_contains(err.message, cases[i].message);
        } else {
            assert_string_equal(err.message, "");
            assert_near(forward_decision(forward)[0], cases[i].x, 1e-9 * (1 + cases[i].x));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demands_are_the_closed_forms),
        cmocka_unit_test(mixed_terms_are_optimal_and_have_their_jacobians),
        cmocka_unit_test(verdicts_have_their_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
