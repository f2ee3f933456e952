/* Each loss against its definition, with paths found by trying them all. */
#include "unit.h"

#include "../../src/train/losses/loss.h"

enum { ROWS = 3, COLS = 4, TILES = ROWS * COLS, CASES = 40 };

struct search {
    const double *costs;
    double best;
    unsigned best_tiles;
};

static void extend(struct search *search, int at, unsigned tiles, double cost)
{
    tiles |= 1U << at;
    cost += search->costs[at];
    if (cost >= search->best)
        return;
    if (at == TILES - 1) {
        search->best = cost;
        search->best_tiles = tiles;
    }
    for (int next = 0; next < TILES; next++)
        if (!(tiles >> next & 1) && abs(next / COLS - at / COLS) <= 1 &&
            abs(next % COLS - at % COLS) <= 1)
            extend(search, next, tiles, cost);
}

/* The shortest path under a·first + b·second. */
static struct search shortest(double a, const float *first, double b, const float *second)
{
    double costs[TILES];
    for (int i = 0; i < TILES; i++)
        costs[i] = a * first[i] + b * second[i];
    struct search search = {costs, INFINITY, 0};
    extend(&search, 0, 0, 0);
    search.costs = NULL;
    return search;
}

static double cost_of(unsigned tiles, const float *costs)
{
    double sum = 0;
    for (int i = 0; i < TILES; i++)
        sum += (tiles >> i & 1) * (double)costs[i];
    return sum;
}

struct example {
    struct settings settings;
    float predicted[TILES], truth[TILES], gradient[TILES];
};

/* Costs stay well above the floor, where the published definitions hold as they are. */
static void draw(struct example *example, int seed, enum loss_kind kind)
{
    struct rng rng = rng_from(seed);
    settings_defaults(&example->settings, RECIPE_PAPER);
    example->settings.loss = kind;
    for (int i = 0; i < TILES; i++) {
        example->truth[i] = (float)rng_between(&rng, 1, 7);
        example->predicted[i] = (float)rng_between(&rng, 4, 12);
    }
}

static double evaluate_on(const struct decision_problem *problem, struct example *example)
{
    static float costs[(1 + MAX_LOSS_SAMPLES) * TILES], decisions[(1 + MAX_LOSS_SAMPLES) * TILES];
    static const float weights[TILES] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    struct error err;
    struct decision_solver *solver = decision_solver_new(problem, &err);
    require_ok(solver, err);
    struct loss_case loss = {&example->settings,
                             problem,
                             example->predicted,
                             example->truth,
                             NULL,
                             weights,
                             0.01F,
                             rng_from(1),
                             solver,
                             costs,
                             decisions,
                             .gradient = example->gradient};
    require_ok(loss_of(&example->settings)->evaluate(&loss, &err), err);
    decision_solver_delete(solver);
    return loss.value;
}

static double evaluate(struct example *example)
{
    struct error err;
    struct decision_problem *problem =
        decision_grid_path((struct grid){ROWS, COLS}, (struct tile){0, 0},
                           (struct tile){ROWS - 1, COLS - 1}, false, &err);
    require_ok(problem, err);
    const double value = evaluate_on(problem, example);
    decision_delete(problem);
    return value;
}

static void squared_errors_are_means_over_tiles(void **state)
{
    struct example example;
    draw(&example, 0, LOSS_SQUARED);
    double plain = 0, weighted = 0;
    for (int i = 0; i < TILES; i++) {
        plain += pow(example.predicted[i] - example.truth[i], 2) / TILES;
        weighted += (i + 1) * pow(example.predicted[i] - example.truth[i], 2) / TILES;
    }
    assert_near(evaluate(&example), plain, 1e-4);
    example.settings.loss = LOSS_WEIGHTED;
    assert_near(evaluate(&example), weighted, 1e-3);
}

static void spo_plus_is_its_definition_and_bounds_the_regret(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        struct example e;
        draw(&e, seed, LOSS_SPO_PLUS);
        const struct search best = shortest(1, e.truth, 0, e.truth);
        const double defined = -shortest(2, e.predicted, -1, e.truth).best +
                               2 * cost_of(best.best_tiles, e.predicted) - best.best;
        const double regret =
            cost_of(shortest(1, e.predicted, 0, e.truth).best_tiles, e.truth) - best.best;
        assert_near(evaluate(&e), defined, 1e-4);
        assert_true(defined >= regret - 1e-9);
    }
}

static void blackbox_is_the_slope_between_two_paths(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        struct example e;
        draw(&e, seed, LOSS_BLACKBOX);
        const double lambda = e.settings.loss_lambda = 0.5 + seed % 4;
        const unsigned chosen = shortest(1, e.predicted, 0, e.truth).best_tiles;
        const unsigned nudged = shortest(1, e.predicted, lambda, e.truth).best_tiles;
        assert_near(evaluate(&e), cost_of(chosen, e.truth) - shortest(1, e.truth, 0, e.truth).best,
                    1e-4);
        for (int i = 0; i < TILES; i++)
            assert_near(e.gradient[i], ((double)(nudged >> i & 1) - (chosen >> i & 1)) / lambda,
                        1e-6);
    }
}

static void fenchel_young_gradient_is_best_minus_mean_perturbed_path(void **state)
{
    enum { DRAWS = 2000 };
    struct example e;
    draw(&e, 3, LOSS_FENCHEL_YOUNG);
    e.settings.loss_samples = MAX_LOSS_SAMPLES;
    e.settings.loss_noise = 1;
    evaluate(&e);
    const unsigned best = shortest(1, e.truth, 0, e.truth).best_tiles;
    double share[TILES] = {0};
    struct rng rng = rng_from(99);
    for (int k = 0; k < DRAWS; k++) {
        float noise[TILES];
        for (int i = 0; i < TILES; i++)
            noise[i] = (float)rng_normal(&rng);
        const unsigned path = shortest(1, e.predicted, 1, noise).best_tiles;
        for (int i = 0; i < TILES; i++)
            share[i] += (double)(path >> i & 1) / DRAWS;
    }
    for (int i = 0; i < TILES; i++) {
        const double spread = sqrt(share[i] * (1 - share[i]) / MAX_LOSS_SAMPLES);
        assert_near(e.gradient[i], (best >> i & 1) - share[i], 4 * spread + 0.02);
    }
}

/* The path losses are piecewise linear, so the gradient lies between the one-sided slopes. */
static void gradients_match_finite_differences(void **state)
{
    const enum loss_kind kinds[] = {LOSS_SQUARED, LOSS_WEIGHTED, LOSS_FENCHEL_YOUNG, LOSS_SPO_PLUS};
    for (int seed = 0; seed < CASES; seed++) {
        struct example e;
        draw(&e, seed, kinds[seed % 4]);
        for (int i = 0; i < TILES; i++) {
            const float step = 1.0F / 64, here = e.predicted[i];
            const double middle = evaluate(&e), gradient = e.gradient[i];
            e.predicted[i] = here + step;
            const double right = (evaluate(&e) - middle) / step;
            e.predicted[i] = here - step;
            const double left = (middle - evaluate(&e)) / step;
            e.predicted[i] = here;
            assert_true(left - 2e-3 <= gradient && gradient <= right + 2e-3);
            assert_near(gradient, (left + right) / 2, (right - left) / 2 + 2e-3);
        }
    }
}

static void negative_predictions_are_raised_to_the_floor(void **state)
{
    struct example e;
    draw(&e, 5, LOSS_SPO_PLUS);
    for (int i = 0; i < TILES; i++)
        e.predicted[i] = -3;
    const unsigned best = shortest(1, e.truth, 0, e.truth).best_tiles;
    assert_near(evaluate(&e), 0.01 * (__builtin_popcount(best) - COLS), 1e-6);
}

/* A problem with costs of either sign: take each item that pays. */
static void *open_items(const struct decision_problem *problem, struct arena *arena,
                        struct error *err)
{
    bool *maximise = ARENA_ARRAY(arena, bool, 1);
    *maximise = problem->maximise;
    return maximise;
}

static bool take_items(void *maximise, const double *costs, double *decision, struct error *err)
{
    for (int i = 0; i < TILES; i++)
        decision[i] = *(bool *)maximise ? costs[i] > 0 : costs[i] < 0;
    return true;
}

static void maximising_is_minimising_the_negated_costs(void **state)
{
    static const struct decision_kind items = {.open = open_items, .solve = take_items};
    struct error err;
    struct decision_problem *problem = decision_new(&items, "items", &err);
    require_ok(problem && decision_allocate(problem, TILES, &err), err);
    for (int kind = 0; loss_names[kind]; kind++) {
        struct example e[2];
        double values[2];
        for (int side = 0; side < 2; side++) {
            draw(&e[side], 7, kind);
            e[side].settings.loss_noise = 0;
            for (int i = 0; i < TILES; i++) {
                e[side].truth[i] = (side ? -1.0F : 1.0F) * (e[side].truth[i] - 4);
                e[side].predicted[i] = (side ? -1.0F : 1.0F) * (e[side].predicted[i] - 8);
            }
            problem->maximise = side;
            values[side] = evaluate_on(problem, &e[side]);
        }
        assert_true(values[0] > 0);
        assert_near(values[1], values[0], 1e-6);
        for (int i = 0; i < TILES; i++)
            assert_near(e[1].gradient[i], -e[0].gradient[i], 1e-6);
    }
    decision_delete(problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squared_errors_are_means_over_tiles),
        cmocka_unit_test(spo_plus_is_its_definition_and_bounds_the_regret),
        cmocka_unit_test(blackbox_is_the_slope_between_two_paths),
        cmocka_unit_test(fenchel_young_gradient_is_best_minus_mean_perturbed_path),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(negative_predictions_are_raised_to_the_floor),
        cmocka_unit_test(maximising_is_minimising_the_negated_costs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
