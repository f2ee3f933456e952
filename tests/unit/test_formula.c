/* Formulas: against a generator that knows their values, against finite differences, and damaged.
 */
#include "unit.h"

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/forward.h"
#include "opo/inverse/fit.h"
#include "opo/solve/dense.h"

enum { TEXT_SIZE = 4096, NAMES = 3 };

/* The names a, b and c are unknowns. */
static struct formula *parse(const char *text, struct arena *arena, struct error *err)
{
    struct formula *formula = formula_parse(text, arena, err);
    for (int i = 0; formula && i < formula->count; i++) {
        struct formula_step *step = &formula->steps[i];
        if (step->op == FORMULA_SIGNAL)
            *step = (struct formula_step){FORMULA_UNKNOWN,
                                          .index = ((unsigned char)*step->name + 2) % NAMES};
    }
    return formula;
}

static void reads_as_mathematics_does(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
        bool affine;
    } cases[] = {{"1 - a - b", -4, true},    {"-a^2", -4, false},   {"2^b^a", 512, false},
                 {"a**-1", 0.5, false},      {"12/2/3*a", 4, true}, {"1e1 + .5*(a+b)", 12.5, true},
                 {"a*b", 6, false},          {"c/a", 2.5, false},   {"exp(0)*'c c'", 5, true},
                 {"max(a, c, b)", 5, false}, {" a - -b ", 5, true}, {"min(1, 2)*a", 2, true}};
    SCOPED(arena_done) struct arena arena = {0};
    struct error err;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const struct formula *formula = parse(cases[i].text, &arena, &err);
        require_ok(formula, err);
        assert_near(formula_value(formula, (double[]){2, 3, 5}, NULL), cases[i].value, 1e-14);
        assert_int_equal(formula_is_affine(formula), cases[i].affine);
    }
}

static void places_faults_and_has_limits(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"1 - ", "at its end: expected a number"},
                                           {"2 a", "at character 3: expected one of"},
                                           {"(a + b", "')'"},
                                           {"β + sin(a)", "character 5: 'sin' is no function"},
                                           {"1 + 'a", "closing quote"},
                                           {"1e999*a", "too large"},
                                           {"a−b", "at character 2"},
                                           {"log(a, b)", "at character 6"}};
    SCOPED(arena_done) struct arena arena = {0};
    struct error err;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_null(formula_parse(cases[i][0], &arena, &err));
        assert_contains(err.message, cases[i][1]);
    }
    static const char *const repeats[][2] = {{"(", "nested"},  {"-", "nested"},
                                             {"a^", "nested"}, {"log(", "nested"},
                                             {"+", "nested"},  {"a+", "more than 4096"}};
    static char text[400001];
    for (int i = 0; i < COUNT_OF(repeats); i++) {
        for (size_t at = 0; at < sizeof text - 1; at++)
            text[at] = repeats[i][0][at % strlen(repeats[i][0])];
        assert_null(formula_parse(text, &arena, &err));
        assert_contains(err.message, repeats[i][1]);
    }
}

/* Writes a random formula that is smooth near the unknowns, and gives its value. */
static double generate(char *text, int depth, const double *unknowns, struct rng *rng)
{
    const int kind = rng_below(rng, depth ? 10 : 2), k = rng_below(rng, NAMES);
    if (kind < 2) {
        text_append(text, TEXT_SIZE, "%c", (kind ? 'a' : '1') + k);
        return kind ? unknowns[k] : 1 + k;
    }
    static const char *const forms[][3] = {{"(", " + ", ")"},
                                           {"(", "-", ")"},
                                           {"(", "*", ")"},
                                           {"(", "/(1 + (", ")^2))"},
                                           {"log(2 + exp(-abs(", ")/9) + (", ")**2)"},
                                           {"sqrt(1 + (", ")^2)^(1/(1 + abs(", ")))"},
                                           {"min(", ", 0.123 + ", ")"},
                                           {"max(", ", 0.123 + ", ")"}};
    text_append(text, TEXT_SIZE, "%s", forms[kind - 2][0]);
    const double a = generate(text, depth - 1, unknowns, rng);
    text_append(text, TEXT_SIZE, "%s", forms[kind - 2][1]);
    const double b = generate(text, depth - 1, unknowns, rng);
    text_append(text, TEXT_SIZE, "%s", forms[kind - 2][2]);
    return (double[]){a + b,
                      a - b,
                      a * b,
                      a / (1 + b * b),
                      log(2 + exp(-fabs(a) / 9) + b * b),
                      pow(sqrt(1 + a * a), 1 / (1 + fabs(b))),
                      fmin(a, 0.123 + b),
                      fmax(a, 0.123 + b)}[kind - 2];
}

static void random_formulas_have_their_values_and_slopes(void **state)
{
    (void)state;
    struct rng rng = rng_from(1);
    struct error err;
    int refused = 0;
    for (int trial = 0; trial < 3000; trial++) {
        SCOPED(arena_done) struct arena arena = {0};
        char text[TEXT_SIZE] = "";
        double at[NAMES], slopes[NAMES] = {0};
        for (int k = 0; k < NAMES; k++)
            at[k] = rng_normal(&rng);
        const double value = generate(text, trial % 5, at, &rng), size = 1 + fabs(value);
        const struct formula *formula = parse(text, &arena, &err);
        require_ok(formula, err);
        assert_near(formula_value(formula, at, NULL), value, 1e-12 * size);
        formula_add_slopes(formula, at, NULL, 2, slopes, 1);
        for (int k = 0; k < NAMES; k++) {
            at[k] += 1e-7;
            const double above = formula_value(formula, at, NULL);
            at[k] -= 2e-7;
            assert_near(slopes[k], (above - formula_value(formula, at, NULL)) / 1e-7, 1e-5 * size);
            at[k] += 1e-7;
        }
        if (formula_is_affine(formula))
            assert_near(formula_value(formula, (double[NAMES]){0}, NULL) +
                            dense_dot(slopes, at, NAMES) / 2,
                        value, 1e-9 * size);

        text[rng_below(&rng, (int)strlen(text))] = (char)rng_below(&rng, 256);
        if ((formula = parse(text, &arena, &err)))
            formula_add_slopes(formula, at, NULL, 1, slopes, 1);
        assert_true(formula ? isfinite(slopes[0]) : strncmp(err.message, "at ", 3) == 0);
        refused += !formula;
    }
    assert_in_range(refused, 1000, 2900);
}

static struct problem *problem_of(const char *text)
{
    struct error err;
    struct problem *problem = problem_parse(text, strlen(text), "test", &err);
    require_ok(problem, err);
    return problem;
}

#define JSON(...) #__VA_ARGS__

static void jacobians_pass_through_formulas_in_every_place(void **state)
{
    (void)state;
    OWNED(problem_delete)
    struct problem *problem = problem_of(JSON({
        "variables" : [ "x", "y", "z" ],
        "lower" : [ 0, 0, "a*b/4" ],
        "unknowns" : {"a" : {"min" : 0, "max" : 2}, "b" : {"min" : 0, "max" : 2}},
        "objectives" : [ {
            "linear" : [ "-3 - a*s", "-exp(b) - 2", "1/3" ],
            "quadratic" : [ [ "1 + a^2", "b/9", 0 ], [ "b/9", "2*s", 0 ], [ 0, 0, 1 ] ]
        } ],
        "constraints" : [ {"linear" : [ "sqrt(a + b)", 1, "s - a" ], "max" : "1 + log(1 + b)"} ]
    }));
    struct error err;
    OWNED(forward_delete) struct forward *forward = forward_new(problem, &err);
    double at[] = {0.7, 0.4}, jacobian[6], x[3];
    const struct forward_query query = {.situation = {at, (double[]){1.1}, NULL}};
    require(forward && forward_solve(forward, &query) == QP_OPTIMAL);
    dense_copy(x, forward_decision(forward), 3);
    dense_copy(jacobian, forward_jacobian(forward), 6);
    for (int k = 0; k < 2; k++) {
        at[k] += 1e-7;
        require(forward_solve(forward, &query) == QP_OPTIMAL);
        at[k] -= 1e-7;
        for (int i = 0; i < 3; i++) {
            assert_near(jacobian[3 * k + i], (forward_decision(forward)[i] - x[i]) / 1e-7, 1e-5);
            assert_true(jacobian[3 * k + i] != 0);
        }
    }
    at[0] = -1;
    assert_int_equal(forward_solve(forward, &query), QP_UNDEFINED);
    forward_explain(forward, QP_UNDEFINED, &err);
    assert_contains(err.message, "constraints[0].linear[0]: \"sqrt(a + b)\" is undefined");
}

static void the_exact_search_meets_a_grid_with_affine_formulas(void **state)
{
    (void)state;
    OWNED(problem_delete)
    struct problem *problem = problem_of(JSON({
        "variables" : [ "x", "y" ],
        "lower" : 0,
        "upper" : [ "(1 + b)/s", 2 ],
        "unknowns" : {"a" : {"min" : 0, "max" : 2}, "b" : {"min" : 0, "max" : 2}},
        "objectives" :
            [ {"linear" : [ "1 - 2*a*s", "a - b - s" ], "quadratic" : [ [ 1, 0 ], [ 0, 1 ] ]} ],
        "constraints" : [ {"linear" : [ 1, 1 ], "max" : "a + 2*b*s - 0.5*s + 1"} ]
    }));
    enum { ROWS = 4, GRID = 60 };
    struct rng rng = rng_from(2);
    struct error err;
    OWNED(fit_delete) struct fit *fit = fit_new(problem, ROWS, NULL, &err);
    for (int trial = 0; trial < 5; trial++) {
        double points[2 * ROWS], signals[ROWS], found[] = {0, 0}, least = INFINITY;
        for (int i = 0; i < 2 * ROWS; i++)
            points[i] = rng_between(&rng, 0, 2);
        for (int i = 0; i < ROWS; i++)
            signals[i] = rng_between(&rng, 0.5, 2);
        const struct fit_goal goal = {ROWS, points, .signals = signals};
        struct fit_result result;
        require_ok(fit && fit_exact(fit, &goal, FIT_EXACT_NODES, found, &result, &err), err);
        for (int i = 0; i <= GRID; i++)
            for (int j = 0; j <= GRID; j++)
                least = fmin(
                    least, fit_loss(fit, &goal, (double[]){2.0 * i / GRID, 2.0 * j / GRID}, NULL));
        assert_true(result.global && result.loss <= least + 1e-9);
        assert_near(fit_loss(fit, &goal, found, NULL), least, 0.02);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_as_mathematics_does),
        cmocka_unit_test(places_faults_and_has_limits),
        cmocka_unit_test(random_formulas_have_their_values_and_slopes),
        cmocka_unit_test(jacobians_pass_through_formulas_in_every_place),
        cmocka_unit_test(the_exact_search_meets_a_grid_with_affine_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
