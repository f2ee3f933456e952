#include "unit.h"

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/inverse/examples.h"
#include "opo/inverse/imop_online.h"
#include "opo/inverse/manifold.h"
#include "opo/inverse/pareto.h"

enum { MAX_VARIABLES = 10 };

/* Two separable quadratic objectives over the box [0, top], whose optima have a closed form. The
 * unknowns are the linear terms of the first, and then those of the second. */
struct boxed {
    int n;
    double curvatures[2][MAX_VARIABLES], truth[2 * MAX_VARIABLES];
    struct problem *problem;
    struct observations data;
};

static void boxed_optimum(const struct boxed *boxed, const double *unknowns, double weight,
                          double top, double *x)
{
    for (int j = 0; j < boxed->n; j++) {
        const double slope = weight * unknowns[j] + (1 - weight) * unknowns[boxed->n + j];
        const double bend =
            weight * boxed->curvatures[0][j] + (1 - weight) * boxed->curvatures[1][j];
        x[j] = CLAMP(-slope / bend, 0, top);
    }
}

static double boxed_loss(const struct boxed *boxed, const double *unknowns, int clusters)
{
    const struct observations *data = &boxed->data;
    double loss = 0, x[MAX_VARIABLES];
    for (int i = 0; i < data->count; i++) {
        double least = INFINITY;
        for (int k = 0; k < clusters; k++) {
            boxed_optimum(boxed, unknowns, k / (clusters - 1.0),
                          data->signal_count ? data->signals[i] : 3, x);
            least = fmin(least, squared_distance(x, data->decisions + i * boxed->n, boxed->n));
        }
        loss += least / data->count;
    }
    return loss;
}

static struct problem *boxed_problem(const struct boxed *boxed, bool signal)
{
    char text[8192] = "{\"variables\": [";
    struct error err;
    for (int j = 0; j < boxed->n; j++)
        text_append(text, sizeof text, "%s\"x%d\"", j ? "," : "", j);
    text_append(text, sizeof text, "], \"lower\": 0, \"upper\": %s, \"unknowns\": {",
                signal ? "\"top\"" : "3");
    for (int u = 0; u < 2 * boxed->n; u++)
        text_append(text, sizeof text, "%s\"c%d\": {\"min\": -8, \"max\": 8}", u ? "," : "", u);
    for (int o = 0; o < 2; o++) {
        text_append(text, sizeof text, "%s{\"sense\": \"min\", \"linear\": [",
                    o ? "}}," : "}, \"objectives\": [");
        for (int j = 0; j < boxed->n; j++)
            text_append(text, sizeof text, "%s\"c%d\"", j ? "," : "", o * boxed->n + j);
        text_append(text, sizeof text, "], \"quadratic\": {");
        for (int j = 0; j < boxed->n; j++)
            text_append(text, sizeof text, "%s\"x%d\": {\"x%d\": %.17g}", j ? "," : "", j, j,
                        boxed->curvatures[o][j]);
    }
    text_append(text, sizeof text, "}}]}");
    struct problem *problem = problem_parse(text, strlen(text), "boxed", &err);
    require_ok(problem, err);
    return problem;
}

static struct boxed boxed_new(int n, int count, bool signal, uint64_t seed)
{
    struct rng rng = rng_from(seed);
    struct boxed boxed = {.n = n};
    struct error err;
    for (int j = 0; j < n; j++) {
        boxed.curvatures[0][j] = rng_between(&rng, 0.5, 3);
        boxed.curvatures[1][j] = rng_between(&rng, 0.5, 3);
        boxed.truth[j] = rng_between(&rng, -3, 3);
        boxed.truth[n + j] = rng_between(&rng, -7, 0);
    }
    boxed.problem = boxed_problem(&boxed, signal);
    require_ok(observations_init(&boxed.data, boxed.problem, count, &err), err);
    for (int i = 0; i < count; i++) {
        const double top = signal ? (boxed.data.signals[i] = rng_between(&rng, 1, 4)) : 3;
        boxed_optimum(&boxed, boxed.truth, rng_uniform(&rng), top, boxed.data.decisions + i * n);
        for (int j = 0; j < n; j++)
            boxed.data.decisions[i * n + j] += 0.1 * rng_normal(&rng);
    }
    return boxed;
}

static void boxed_done(struct boxed *boxed)
{
    observations_done(&boxed->data);
    problem_delete(boxed->problem);
}

/* Also checks that the loss never rises. */
static struct imop *estimate(const struct problem *problem, const struct observations *data,
                             struct imop_settings settings)
{
    struct error err;
    const struct fit_goal rows = fit_goal_of(data);
    struct imop *imop = imop_new(problem, &rows, &settings, &err);
    require_ok(imop, err);
    while (imop_state(imop)->next != IMOP_DONE)
        require_ok(imop_advance(imop, &err), err);
    const struct imop_state *state = imop_state(imop);
    for (int i = 1; i < state->iteration; i++)
        require(state->losses[i] <= state->losses[i - 1]);
    assert_near(state->losses[state->iteration - 1], state->capped_loss, 0);
    return imop;
}

static struct problem *open_example(const char *name, struct observations *data)
{
    struct error err;
    const struct example *example = example_find(name, &err);
    struct problem *problem = example ? example_problem(example, &err) : NULL;
    require_ok(problem && example_observe(example, problem, EXAMPLE_AS_GIVEN, data, &err), err);
    return problem;
}

static void weights_are_distinct_and_on_the_simplex(void **state)
{
    (void)state;
    double weights[40 * 5];
    for (int objectives = 2; objectives <= 5; objectives++)
        for (int count = 1; count <= 40; count++) {
            pareto_weights(objectives, count, weights);
            const struct point_set set = {weights, count, objectives};
            for (int k = 0; k < count; k++) {
                double total = 0;
                for (int j = 0; j < objectives; j++) {
                    require(point_at(set, k)[j] >= 0);
                    total += point_at(set, k)[j];
                }
                assert_near(total, 1, 1e-12);
                for (int other = 0; other < k; other++)
                    require(squared_distance(point_at(set, k), point_at(set, other), objectives) >
                            1e-4);
                if (objectives == 2 && count > 1)
                    assert_near(weights[2 * k], k / (count - 1.0), 1e-15);
            }
        }
}

static void sampling_error_falls_at_least_as_one_over_k(void **state)
{
    (void)state;
    struct boxed boxed = boxed_new(3, 200, false, 5);
    struct error err;
    const double limit = boxed_loss(&boxed, boxed.truth, 1281);
    const struct fit_goal rows = fit_goal_of(&boxed.data);
    double bound = INFINITY;
    for (int steps = 5; steps <= 160; steps *= 2) {
        struct imop *imop =
            imop_new(boxed.problem, &rows, &(struct imop_settings){.clusters = steps + 1}, &err);
        require_ok(imop, err);
        const double error = imop_loss_at(imop, boxed.truth) - limit;
        require(error > 0 && error * steps <= bound);
        bound = error * steps;
        imop_delete(imop);
    }
    boxed_done(&boxed);
}

/* From the nearest of a few weightings, which often lies beyond a fold or at a vertex. */
static void free_weights_match_a_fine_grid(void **state)
{
    (void)state;
    for (int n = 2; n <= 6; n++) {
        struct boxed boxed = boxed_new(n, 100, n % 2, 40 + n);
        struct imop_online matcher = {boxed.problem,
                                      .batch = {11, .refine = true, .forecast = true}};
        const struct fit_goal rows = fit_goal_of(&boxed.data);
        struct error err;
        double loss = 0, x[MAX_VARIABLES];
        require_ok(imop_online_init(&matcher, &err), err);
        for (int i = 0; i < rows.count; i++) {
            const struct fit_goal row = fit_goal_row(boxed.problem, &rows, i);
            loss += imop_online_match(&matcher, &row, boxed.truth) / rows.count;
            boxed_optimum(&boxed, boxed.truth, matcher.weights[0], n % 2 ? *row.signals : 3, x);
            assert_near(squared_distance(x, matcher.optimum, n), 0, 1e-12);
        }
        const double finest = boxed_loss(&boxed, boxed.truth, 4001);
        assert_near(loss, finest, 0.005 * finest);
        imop_online_done(&matcher);
        boxed_done(&boxed);
    }
}

/* x = taste − price w₁/w₃ − waste w₂/w₃. Clean rows leave only the weightings' error. */
static void refined_weights_remove_the_bias_of_three_objectives(void **state)
{
    (void)state;
    static const char text[] =
        "{\"variables\": [\"w\", \"x\", \"y\", \"z\"], \"lower\": 0, \"upper\": 9,"
        " \"unknowns\": {\"a\": {\"min\": 0, \"max\": 6}, \"b\": {\"min\": 0, \"max\": 6}},"
        " \"objectives\": [{\"linear\": [1, 0.2, 0.5, 0]}, {\"linear\": [0, 0.9, 0.3, 0.6]},"
        " {\"sense\": \"max\", \"linear\": [\"a\", \"b\", 4, 3],"
        " \"quadratic\": [[-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0], [0, 0, 0, -1]]}]}";
    const double taste[] = {2.5, 3.5, 4, 3}, price[] = {1, 0.2, 0.5, 0},
                 waste[] = {0, 0.9, 0.3, 0.6};
    struct error err;
    struct observations data;
    struct rng rng = rng_from(3);
    struct problem *problem = problem_parse(text, strlen(text), "three", &err);
    require_ok(problem && observations_init(&data, problem, 200, &err), err);
    for (int i = 0; i < data.count; i++) {
        const double first = rng_between(&rng, 0.1, 2), second = rng_between(&rng, 0.1, 2);
        for (int j = 0; j < 4; j++)
            data.decisions[4 * i + j] = taste[j] - first * price[j] - second * waste[j];
    }
    for (int refine = 0; refine < 2; refine++) {
        struct imop *imop = estimate(
            problem, &data,
            (struct imop_settings){21, .restarts = 16, .refine = refine, .forecast = true});
        const double error = sqrt(squared_distance(imop_state(imop)->unknowns, taste, 2));
        require(refine ? error < 1e-4 && imop_state(imop)->loss < 1e-9 : error > 1e-3);
        imop_delete(imop);
    }
    observations_done(&data);
    problem_delete(problem);
}

static void fits_random_problems_as_well_as_the_truth(void **state)
{
    (void)state;
    for (int n = 2; n <= MAX_VARIABLES; n += 2) {
        struct boxed boxed = boxed_new(n, 250, false, n);
        const enum imop_start start = n % 4 ? IMOP_FROM_KMEANS : IMOP_FROM_MANIFOLD;
        struct imop *imop =
            estimate(boxed.problem, &boxed.data, (struct imop_settings){21, start, .restarts = 48});
        const struct imop_state *found = imop_state(imop);
        assert_near(found->loss, boxed_loss(&boxed, found->unknowns, 21), 1e-10);
        require(found->loss <= 1.01 * boxed_loss(&boxed, boxed.truth, 21));
        imop_delete(imop);
        boxed_done(&boxed);
    }
}

/* From a poor guess and without restarts, so that the search itself must find the answer. */
static void exact_search_beats_every_point_of_a_grid(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct boxed boxed = boxed_new(1, 7, false, seed);
        struct imop *imop = estimate(boxed.problem, &boxed.data,
                                     (struct imop_settings){4, IMOP_FROM_GUESS, .exact = true,
                                                            .guess = (const double[]){8, 8}});
        double least = INFINITY;
        for (int a = -80; a <= 80; a++)
            for (int b = -80; b <= 80; b++)
                least = fmin(least, boxed_loss(&boxed, (const double[]){a / 10.0, b / 10.0}, 4));
        assert_int_equal(imop_state(imop)->proof, IMOP_BEST);
        require(imop_state(imop)->loss <= least + 1e-9);
        assert_near(imop_state(imop)->loss, boxed_loss(&boxed, imop_state(imop)->unknowns, 4),
                    1e-12);
        imop_delete(imop);
        boxed_done(&boxed);
    }
}

static void robust_fit_holds_with_a_tenth_of_outliers(void **state)
{
    (void)state;
    struct boxed clean = boxed_new(3, 400, false, 11), dirty = boxed_new(3, 400, false, 11);
    for (int i = 0; i < dirty.data.count; i += 10)
        dirty.data.decisions[3 * i + i % 3] += 5 + i % 7;
    for (int robust = 0; robust < 2; robust++) {
        struct imop *imop = estimate(dirty.problem, &dirty.data,
                                     (struct imop_settings){21, .restarts = 32, .robust = robust});
        const double ratio = boxed_loss(&clean, imop_state(imop)->unknowns, 21) /
                             boxed_loss(&clean, clean.truth, 21);
        require(robust ? ratio < 1.03 : ratio > 1.5);
        assert_in_range(imop_state(imop)->outliers, robust * 40, robust * 44);
        imop_delete(imop);
    }
    boxed_done(&clean);
    boxed_done(&dirty);
}

static void learns_online_with_a_signal_in_each_row(void **state)
{
    (void)state;
    struct boxed boxed = boxed_new(3, 400, true, 2);
    struct imop_online online = {boxed.problem, .batch = {11}};
    struct error err;
    const struct fit_goal rows = fit_goal_of(&boxed.data);
    require_ok(imop_online_init(&online, &err), err);
    for (int stage = 0; stage < ONLINE_STAGE_COUNT * rows.count; stage++) {
        const struct fit_goal row = fit_goal_row(boxed.problem, &rows, stage / ONLINE_STAGE_COUNT);
        require_ok(imop_online_advance(&online, &row, &err), err);
    }
    double weights[2 * 400], loss;
    require_ok(imop_online_reassign(&online, &rows, weights, &loss, &err), err);
    assert_near(loss, boxed_loss(&boxed, online.state->values, 11), 1e-10);
    require(loss <= 1.05 * boxed_loss(&boxed, boxed.truth, 11));
    imop_online_done(&online);
    boxed_done(&boxed);
}

static void k_means_is_a_special_case(void **state)
{
    (void)state;
    struct observations data;
    struct partition lloyd;
    struct error err;
    struct problem *problem = open_example("kmeans", &data);
    struct imop *imop =
        estimate(problem, &data, (struct imop_settings){4, .start = IMOP_FROM_GUESS});
    require_ok(kmeans(&lloyd, (struct point_set){data.decisions, data.count, 2},
                      &(struct kmeans_settings){4, .restarts = 4}, &err),
               err);
    assert_near(imop_state(imop)->loss, lloyd.loss, 1e-4 * lloyd.loss);
    partition_done(&lloyd);
    imop_delete(imop);
    observations_done(&data);
    problem_delete(problem);
}

static double distance_to_segment(const double *y, const double *a, const double *b)
{
    const double along = ((y[0] - a[0]) * (b[0] - a[0]) + (y[1] - a[1]) * (b[1] - a[1])) /
                         fmax(squared_distance(a, b, 2), 1e-300);
    const double t = CLAMP(along, 0, 1);
    return squared_distance(y, (const double[]){a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])},
                            2);
}

/* The optimal set of any one objective but zero lies within an edge, so the edges bound them all.
 */
static void two_objectives_explain_the_triangle_and_one_reverses_it(void **state)
{
    (void)state;
    const double corners[3][2] = {{0, 0}, {-0.2, 1.2}, {1.2, -0.2}};
    struct observations data;
    struct problem *problem = open_example("triangle", &data);
    double oa = 0, ob = 0, ab = 0, both = 0;
    for (const double *y = data.decisions; y < data.decisions + 2 * data.count; y += 2) {
        const double to_oa = distance_to_segment(y, corners[0], corners[1]);
        const double to_ob = distance_to_segment(y, corners[0], corners[2]);
        oa += to_oa;
        ob += to_ob;
        ab += distance_to_segment(y, corners[1], corners[2]);
        both += fmin(to_oa, to_ob);
    }
    require(ab < oa && ab < ob);
    struct imop *imop = estimate(problem, &data, (struct imop_settings){8, .restarts = 64});
    assert_near(imop_state(imop)->loss, both / data.count, 1e-9);
    imop_delete(imop);
    observations_done(&data);
    problem_delete(problem);
}

static void isomap_unrolls_a_spiral(void **state)
{
    (void)state;
    enum { COUNT = 1500 };
    static double spiral[2 * COUNT], places[COUNT], lengths[COUNT];
    struct error err;
    for (int i = 0; i < COUNT; i++) {
        const double angle = 3 + 10.0 * i / COUNT;
        spiral[2 * i] = angle * cos(angle);
        spiral[2 * i + 1] = angle * sin(angle);
        lengths[i] = (angle * hypot(1, angle) + asinh(angle)) / 2;
    }
    require_ok(isomap((struct point_set){spiral, COUNT, 2}, 1, rng_from(1), NULL, places, &err),
               err);
    for (int i = 0; i < COUNT; i++)
        assert_near(fabs(places[i] - places[0]), lengths[i] - lengths[0], 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_distinct_and_on_the_simplex),
        cmocka_unit_test(sampling_error_falls_at_least_as_one_over_k),
        cmocka_unit_test(free_weights_match_a_fine_grid),
        cmocka_unit_test(refined_weights_remove_the_bias_of_three_objectives),
        cmocka_unit_test(fits_random_problems_as_well_as_the_truth),
        cmocka_unit_test(exact_search_beats_every_point_of_a_grid),
        cmocka_unit_test(robust_fit_holds_with_a_tenth_of_outliers),
        cmocka_unit_test(learns_online_with_a_signal_in_each_row),
        cmocka_unit_test(k_means_is_a_special_case),
        cmocka_unit_test(two_objectives_explain_the_triangle_and_one_reverses_it),
        cmocka_unit_test(isomap_unrolls_a_spiral),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
