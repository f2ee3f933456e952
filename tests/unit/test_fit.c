/* The fit of unknowns on random problems whose truth is known. */
#include "unit.h"

#include "opo/base/macros.h"
#include "opo/decide/forward.h"
#include "opo/inverse/iop.h"
#include "opo/solve/dense.h"

enum { MOST = 32 };

/* Where the unknowns stand. The first four suit the exact search. */
enum family { COSTS, ENDS, COSTS_AND_ENDS, LP_COSTS, CURVATURES, COEFFICIENTS, FAMILIES };

struct study {
    struct problem *problem;
    struct observations data;
    struct fit *fit;
    struct fit_goal goal;
    double truth[MOST];
    int p;
};

/* The number, or a new unknown with that truth. */
static json_t *entry(struct study *study, json_t *unknowns, bool hidden, double min, double max,
                     double value)
{
    if (!hidden)
        return json_real(value);
    json_t *name = json_sprintf("u%d", study->p);
    json_object_set_new(unknowns, json_string_value(name),
                        json_pack("{sf sf sf}", "min", min, "max", max, "start", min));
    study->truth[study->p++] = value;
    return name;
}

/* A buyer of n goods, within a budget at changing prices and a fixed limit. */
static json_t *random_problem(struct study *study, enum family family, int n, struct rng *rng)
{
    json_t *unknowns = json_object(), *names = json_array(), *prices = json_array();
    json_t *linear = json_array(), *quadratic = json_array(), *uses = json_array();
    const bool costs = family == COSTS || family == COSTS_AND_ENDS || family == LP_COSTS;
    const bool ends = family == ENDS || family == COSTS_AND_ENDS;
    double coupling[MOST];
    for (int i = 0; i < n; i++)
        coupling[i] = 0.5 * rng_normal(rng);
    for (int i = 0; i < n; i++) {
        json_array_append_new(names, json_sprintf("x%d", i));
        json_array_append_new(prices, json_sprintf("p%d", i));
        json_array_append_new(linear, entry(study, unknowns, costs && (i || family != LP_COSTS), 0,
                                            6, rng_between(rng, 1, 5)));
        json_array_append_new(
            uses, entry(study, unknowns, family == COEFFICIENTS, 0, 2, rng_between(rng, 0.5, 1.5)));
        json_t *row = json_array();
        for (int j = 0; j < n; j++) {
            const double shared = -coupling[i] * coupling[j];
            json_array_append_new(row, entry(study, unknowns, family == CURVATURES && i == j, -8,
                                             shared - 0.1,
                                             shared - (i == j) * rng_between(rng, 0.5, 3)));
        }
        json_array_append_new(quadratic, row);
    }
    json_t *objective =
        json_pack("{ss so so}", "sense", "max", "linear", linear, "quadratic", quadratic);
    if (family == LP_COSTS)
        json_object_del(objective, "quadratic");
    json_t *budget = entry(study, unknowns, ends, 0, 5 * n, rng_between(rng, 0.6, 1.2) * n);
    json_t *upper = entry(study, unknowns, ends, 0, 5, rng_between(rng, 1, 2));
    return json_pack("{so si so so s[o] s[{so so} {so sf}]}", "variables", names, "lower", 0,
                     "upper", upper, "unknowns", unknowns, "objectives", objective, "constraints",
                     "linear", prices, "max", budget, "linear", uses, "max", 0.8 * n);
}

static void study_init(struct study *study, enum family family, int n, int rows, double noise,
                       int seed)
{
    struct error err;
    struct rng rng = rng_from((uint64_t)seed);
    *study = (struct study){0};
    json_t *document = random_problem(study, family, n, &rng);
    char *text = json_dumps(document, 0);
    require(text);
    require_ok(study->problem = problem_parse(text, strlen(text), "random", &err), err);
    free(text);
    json_decref(document);
    require_ok(observations_init(&study->data, study->problem, rows, &err), err);
    struct forward *forward = forward_new(study->problem, &err);
    require(forward);
    for (int r = 0; r < rows; r++) {
        double *signals = study->data.signals + r * n;
        for (int i = 0; i < n; i++)
            signals[i] = rng_between(&rng, 0.3, 3);
        const struct forward_query query = {.situation = {study->truth, signals, NULL}};
        assert_int_equal(forward_solve(forward, &query), QP_OPTIMAL);
        for (int i = 0; i < n; i++)
            study->data.decisions[r * n + i] =
                forward_decision(forward)[i] + noise * rng_normal(&rng);
    }
    forward_delete(forward);
    study->goal = fit_goal_of(&study->data);
    require_ok(study->fit = fit_new(study->problem, MAX(rows, ONLINE_WINDOW), NULL, &err), err);
}

static void study_done(struct study *study)
{
    fit_delete(study->fit);
    observations_done(&study->data);
    problem_delete(study->problem);
}

static double estimate_batch(struct study *study, int restarts, double *unknowns)
{
    struct error err;
    struct batch_state *state = batch_state_new(study->problem, &err);
    const struct batch_settings settings = {.restarts = restarts};
    require(state);
    while (state->next != BATCH_DONE)
        require_ok(batch_advance(state, study->fit, &settings, &study->goal, &err), err);
    dense_copy(unknowns, state->unknowns, study->p);
    free(state);
    return fit_loss(study->fit, &study->goal, unknowns, NULL);
}

static void learn(struct study *study, struct online_state *state, struct online_settings settings,
                  long until)
{
    struct error err;
    while (state->round < until) {
        const struct fit_goal row = fit_goal_row(study->problem, &study->goal, (int)state->round);
        require_ok(online_round(state, study->fit, &settings, &row, &err), err);
    }
}

static double online_loss(struct study *study, struct online_settings settings)
{
    struct error err;
    struct online_state *state = online_state_new(study->problem, &err);
    require(state);
    learn(study, state, settings, study->goal.count);
    assert_int_equal(state->unproved, 0);
    const double loss = fit_loss(study->fit, &study->goal, state->values, NULL);
    free(state);
    return loss;
}

static void jacobians_match_finite_differences(void **state)
{
    (void)state;
    for (int trial = 0; trial < 10 * FAMILIES; trial++) {
        struct study study;
        struct error err;
        const int n = 2 + trial % 5;
        study_init(&study, trial % FAMILIES, n, 1, 0.2, trial);
        struct forward *forward = forward_new(study.problem, &err);
        require(forward);
        const struct forward_query query = {.situation = {study.truth, study.data.signals, NULL}};
        double jacobian[MOST * MOST], x[MOST];
        assert_int_equal(forward_solve(forward, &query), QP_OPTIMAL);
        dense_copy(jacobian, forward_jacobian(forward), study.p * n);
        dense_copy(x, forward_decision(forward), n);
        for (int k = 0; k < study.p; k++) {
            study.truth[k] += 1e-7;
            assert_int_equal(forward_solve(forward, &query), QP_OPTIMAL);
            for (int i = 0; i < n; i++)
                assert_near(jacobian[k * n + i], (forward_decision(forward)[i] - x[i]) / 1e-7,
                            1e-4);
            study.truth[k] -= 1e-7;
        }
        forward_delete(forward);
        study_done(&study);
    }
}

static void the_batch_estimate_is_no_worse_than_the_truth(void **state)
{
    (void)state;
    for (int trial = 0; trial < 3 * FAMILIES; trial++) {
        struct study study;
        double unknowns[MOST];
        study_init(&study, trial % FAMILIES, 2 + trial / 4, 60, 0.2, 1000 + trial);
        const double at_truth = fit_loss(study.fit, &study.goal, study.truth, NULL);
        assert_true(estimate_batch(&study, 12, unknowns) <= at_truth * (1 + 1e-9));
        study_done(&study);
    }
}

static void clean_data_give_back_the_truth(void **state)
{
    (void)state;
    struct study study;
    double unknowns[MOST];
    study_init(&study, COSTS, 4, 80, 0, 5);
    assert_near(estimate_batch(&study, 4, unknowns), 0, 1e-16);
    for (int k = 0; k < study.p; k++)
        assert_near(unknowns[k], study.truth[k], 1e-6);
    study_done(&study);
}

/* For two unknowns. */
static double best_on_grid(struct study *study, const struct fit_goal *goal)
{
    enum { STEPS = 30 };
    const struct unknown *ranges = study->problem->unknowns;
    double best = INFINITY;
    for (int i = 0; i < (STEPS + 1) * (STEPS + 1); i++) {
        const int places[] = {i % (STEPS + 1), i / (STEPS + 1)};
        double point[2];
        for (int k = 0; k < 2; k++)
            point[k] = ranges[k].min + (ranges[k].max - ranges[k].min) * places[k] / STEPS;
        best = fmin(best, fit_loss(study->fit, goal, point, NULL) +
                              goal->proximal / 2 * scaled_distance(point, goal->centre, NULL, 2));
    }
    return best;
}

static void no_point_of_a_grid_beats_the_exact_search(void **state)
{
    (void)state;
    static const enum family families[] = {COSTS, ENDS, LP_COSTS};
    for (int trial = 0; trial < 36; trial++) {
        struct study study;
        struct error err;
        const enum family family = families[trial % 3];
        study_init(&study, family, family == COSTS ? 2 : 3, 1 + trial / 3 % 4, 0.4, trial);
        const double centre[] = {trial % 5, trial % 4};
        study.goal.centre = centre;
        study.goal.proximal = trial % 2 * 0.1;
        double unknowns[] = {centre[0], centre[1]};
        struct fit_result result;
        require_ok(fit_exact(study.fit, &study.goal, FIT_EXACT_NODES, unknowns, &result, &err),
                   err);
        assert_true(result.global);
        assert_near(result.loss, fit_loss(study.fit, &study.goal, unknowns, NULL), 1e-9);
        assert_true(result.value <= best_on_grid(&study, &study.goal) + 1e-7);
        study_done(&study);
    }
}

/* From a bad start without restarts, on a flat piece for the ends. */
static void splitting_boxes_agrees_with_the_exact_search(void **state)
{
    (void)state;
    int proved = 0;
    for (int trial = 0; trial < 6; trial++) {
        struct study study;
        struct error err;
        study_init(&study, trial % 2 ? ENDS : COSTS, 2, 6, 0.4, 50 + trial);
        double one[] = {5, 5}, other[] = {5, 5};
        struct fit_result boxes, exact;
        require_ok(fit_split_boxes(study.fit, &study.goal, 4000, one, &boxes, &err), err);
        require_ok(fit_exact(study.fit, &study.goal, FIT_EXACT_NODES, other, &exact, &err), err);
        assert_true(exact.global);
        assert_true(!boxes.global || boxes.loss <= exact.loss * (1 + 2e-6));
        proved += boxes.global;
        study_done(&study);
    }
    assert_true(proved >= 3);
}

static void fast_updates_end_within_a_percent_of_exact_ones(void **state)
{
    (void)state;
    for (int trial = 0; trial < 6; trial++) {
        struct study study;
        study_init(&study, trial % 2 ? ENDS : COSTS, 3 + trial, 300, 0.2, 2000 + trial);
        const double exact = online_loss(&study, (struct online_settings){5, .exact = true});
        assert_true(online_loss(&study, (struct online_settings){.rate = 5}) <= 1.01 * exact);
        study_done(&study);
    }
}

static void regret_grows_no_faster_than_the_root_of_the_rounds(void **state)
{
    (void)state;
    struct study study;
    struct error err;
    study_init(&study, COSTS, 3, 6400, 0.2, 3);
    struct online_state *online = online_state_new(study.problem, &err);
    require(online);
    double first = 0, unknowns[MOST];
    for (int rounds = 100; rounds <= 6400; rounds *= 4) {
        study.goal.count = rounds;
        learn(&study, online, (struct online_settings){.rate = 5}, rounds);
        const double regret = online->loss_sum - rounds * estimate_batch(&study, 0, unknowns);
        first = rounds == 100 ? regret / sqrt(rounds) : first;
        assert_true(regret > 0 && regret / sqrt(rounds) <= first);
    }
    free(online);
    study_done(&study);
}

static void a_copied_state_replays_to_the_same_bits(void **state)
{
    (void)state;
    struct study study;
    struct error err;
    study_init(&study, COSTS_AND_ENDS, 4, 60, 0.2, 9);
    struct online_state *online = online_state_new(study.problem, &err);
    struct online_state *copy = online_state_new(study.problem, &err);
    require(online && copy);
    learn(&study, online, (struct online_settings){0}, 20);
    memcpy(copy, online, online_state_size(study.problem));
    learn(&study, online, (struct online_settings){0}, 60);
    learn(&study, copy, (struct online_settings){0}, 60);
    assert_memory_equal(online, copy, online_state_size(study.problem));
    free(copy);
    free(online);
    study_done(&study);
}

static void forecasts_do_not_depend_on_the_guess(void **state)
{
    (void)state;
    static const char text[] = "{\"variables\": [\"a\", \"b\", \"c\"], \"lower\": 0, "
                               "\"objectives\": [{\"linear\": [1, 1, 1]}],"
                               "\"constraints\": [{\"linear\": [1, 1, 1], \"equals\": 1}]}";
    struct error err;
    OWNED(problem_delete) struct problem *problem = problem_parse(text, strlen(text), "tie", &err);
    require(problem);
    OWNED(forward_delete) struct forward *forward = forward_new(problem, &err);
    require(forward);
    double cold[3];
    assert_int_equal(forward_solve(forward, &(struct forward_query){0}), QP_OPTIMAL);
    dense_copy(cold, forward_decision(forward), 3);
    for (int i = 0; i < 3; i++) {
        const double target[] = {i == 0, i == 1, i == 2};
        assert_int_equal(
            forward_solve(forward, &(struct forward_query){.target = target, .forecast = true}),
            QP_OPTIMAL);
        assert_memory_equal(cold, forward_decision(forward), sizeof cold);
    }
}

static void clean_rows_of_a_linear_program_are_forecast_exactly(void **state)
{
    (void)state;
    for (int trial = 0; trial < 6; trial++) {
        struct study study;
        double unknowns[MOST];
        study_init(&study, LP_COSTS, 3 + trial, trial % 3 ? 1000 : 5000, 0, 4000 + trial);
        study.goal.forecast = true;
        assert_near(estimate_batch(&study, -1, unknowns), 0, 1e-16);
        assert_near(fit_tied_share(study.fit), 0, 0);
        study_done(&study);
    }
}

static void online_ends_near_the_truths_loss_from_a_far_start(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2 * FAMILIES; trial++) {
        struct study study;
        study_init(&study, trial % FAMILIES, 3 + trial / FAMILIES, 300, 0.2, 5000 + trial);
        for (struct unknown *range = study.problem->unknowns;
             range < study.problem->unknowns + study.p; range++)
            range->start = range->max > 0 ? (range->max *= 20) / 2 : (range->min *= 20) / 2;
        study.goal.forecast = true;
        assert_true(online_loss(&study, (struct online_settings){0}) <=
                    1.2 * fit_loss(study.fit, &study.goal, study.truth, NULL));
        study_done(&study);
    }
}

static void intervals_mostly_hold_the_truth(void **state)
{
    (void)state;
    static const enum family families[] = {COSTS, ENDS, LP_COSTS, CURVATURES};
    for (int f = 0; f < COUNT_OF(families); f++) {
        int held = 0, intervals = 0, narrow = 0;
        for (int trial = 0; trial < 15; trial++) {
            struct study study;
            struct error err;
            SCOPED(row_split_done) struct row_split split = {0};
            study_init(&study, families[f], 3, 40, 0.1, 3000 + trial);
            const struct iop_settings settings = {{.resamples = 2, .forecast = true},
                                                  .batch.restarts = 4};
            require_ok(row_split_init(&split, &study.data, &settings.shared, false, &err), err);
            struct iop_result *result = iop_results_new(study.problem, 1, &split.arena);
            require_ok(iop_estimate(study.problem, &split, &settings, NULL, result, &err), err);
            for (int k = 0; k < study.p; k++, intervals++) {
                const struct verdict verdict = result->estimate.verdicts[k];
                held += verdict.low <= study.truth[k] && study.truth[k] <= verdict.high;
                narrow += verdict.high - verdict.low < 1;
            }
            study_done(&study);
        }
        assert_in_range(held, intervals * 85 / 100, intervals);
        assert_in_range(narrow, intervals / 2, intervals);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jacobians_match_finite_differences),
        cmocka_unit_test(the_batch_estimate_is_no_worse_than_the_truth),
        cmocka_unit_test(clean_data_give_back_the_truth),
        cmocka_unit_test(no_point_of_a_grid_beats_the_exact_search),
        cmocka_unit_test(splitting_boxes_agrees_with_the_exact_search),
        cmocka_unit_test(fast_updates_end_within_a_percent_of_exact_ones),
        cmocka_unit_test(regret_grows_no_faster_than_the_root_of_the_rounds),
        cmocka_unit_test(a_copied_state_replays_to_the_same_bits),
        cmocka_unit_test(forecasts_do_not_depend_on_the_guess),
        cmocka_unit_test(clean_rows_of_a_linear_program_are_forecast_exactly),
        cmocka_unit_test(online_ends_near_the_truths_loss_from_a_far_start),
        cmocka_unit_test(intervals_mostly_hold_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
