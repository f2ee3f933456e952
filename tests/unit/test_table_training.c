/* Training on tables that are made here, so that the right answer is known. */
#include "assign.h"
#include "scratch.h"

#include <lapacke.h>

#include "../../src/train/workspace.h"
#include "opo/data/table.h"
#include "opo/predict/regression.h"
#include "opo/train/refit.h"
#include "opo/train/trainer.h"

/* Columns x0 to x7 are sensors, and two of the items c0 to c5 are to be taken. */
enum { SENSORS = 8, ITEMS = 6, QUIET_A = 3, QUIET_B = 4 };

static struct error err;

/* In each, x0 to x2 raise all costs alike, which changes no decision; x3 and x4 tell items apart.
 */
enum law { LINEAR, MULTIPLICATIVE, CURVED };

static double cost_under(enum law law, const double *x, int item, double noise)
{
    const double level = x[0] + x[1] + x[2], a = cos(item), b = sin(item);
    if (law == MULTIPLICATIVE)
        return exp(0.2 * level + a * x[QUIET_A] + b * x[QUIET_B] + 0.1 * item + 0.2 * noise);
    if (law == CURVED)
        return 20 + level + 2 * a * x[QUIET_A] * x[QUIET_B] + 2 * b * fabs(x[QUIET_A]) +
               0.2 * noise;
    return 4 * level + a * x[QUIET_A] + b * x[QUIET_B] + 0.2 * noise;
}

/* With `poison`, the last fifth of the rows, which is the test, holds nonsense. */
static void write_table(enum law law, int rows, bool poison)
{
    FILE *file = fopen("table.csv", "w");
    require(file);
    fputs("x0,x1,x2,x3,x4,x5,x6,x7,c0,c1,c2,c3,c4,c5\n", file);
    struct rng rng = rng_from(5);
    for (int row = 0; row < rows; row++) {
        const double factor = poison && row >= rows - rows / 5 ? -1e5 : 1;
        double x[SENSORS];
        for (int i = 0; i < SENSORS; i++)
            fprintf(file, "%g,", factor * (x[i] = rng_normal(&rng)));
        for (int item = 0; item < ITEMS; item++)
            fprintf(file, "%g%c", factor * cost_under(law, x, item, rng_normal(&rng)),
                    item + 1 < ITEMS ? ',' : '\n');
    }
    require(fclose(file) == 0);
    scratch_text("pick.lp",
                 "Maximize\n c0 + c1 + c2 + c3 + c4 + c5\nSubject To\n"
                 " two: c0 + c1 + c2 + c3 + c4 + c5 = 2\nBinary\n c0 c1 c2 c3 c4 c5\nEnd\n");
}

struct rig {
    struct settings settings;
    struct dataset *data;
    struct pool *pool;
    struct trainer *trainer;
    struct predictor *predictor; /* once finished */
    const uint8_t *seen;
};

static struct rig *rig_new(const char *assignments, int threads)
{
    struct rig *rig = calloc(1, sizeof *rig);
    require(rig);
    settings_defaults(&rig->settings, RECIPE_DEFAULT);
    assign_settings(&rig->settings, "table=table.csv decision=pick.lp");
    settings_switch_recipe(&rig->settings,
                           strstr(assignments, "paper") ? RECIPE_PAPER : RECIPE_DEFAULT);
    assign_settings(&rig->settings, assignments);
    require_ok(rig->data = dataset_open(&rig->settings.data, 0, &err), err);
    require_ok(rig->pool = pool_new(threads, &err), err);
    require_ok(rig->trainer = trainer_new(&rig->settings, rig->data, rig->pool, &err), err);
    return rig;
}

static struct rig *finished(struct rig *rig)
{
    while (trainer_status(rig->trainer)->phase != PHASE_DONE)
        require_ok(trainer_advance(rig->trainer, NULL, &err) == ADVANCE_OK, err);
    require_ok(rig->predictor = predictor_for_data(&rig->settings, rig->data, NULL, &err), err);
    predictor_load(rig->predictor, trainer_best(rig->trainer).weights);
    rig->seen = trainer_best(rig->trainer).route->seen;
    return rig;
}

static void rig_delete(struct rig *rig)
{
    predictor_delete(rig->predictor);
    trainer_delete(rig->trainer);
    pool_delete(rig->pool);
    dataset_close(rig->data);
    free(rig);
}
OWNABLE(rig_delete, struct rig)

static double test_regret(const struct rig *rig)
{
    struct evaluation result;
    require_ok(predictor_evaluate(rig->predictor, rig->data, SPLIT_TEST, rig->seen, &result, NULL,
                                  NULL, &err),
               err);
    return result.regret;
}

static double regret_unseen(const struct rig *rig)
{
    double regret;
    require_ok(blind_regret(rig->data, SPLIT_TEST, NULL, &regret, &err), err);
    return regret;
}

static void assert_same_state(const struct rig *a, const struct rig *b)
{
    const size_t size = trainer_state_size(a->trainer);
    OWNED(free) char *states = malloc(2 * size);
    require(states && size == trainer_state_size(b->trainer));
    trainer_save(a->trainer, states);
    trainer_save(b->trainer, states + size);
    assert_true(memcmp(states, states + size, size) == 0);
}

static void the_sensors_that_decide_beat_those_that_predict(void **state)
{
    write_table(LINEAR, 500, false);
    OWNED(rig_delete) struct rig *rig = finished(rig_new("sensors=2 epochs=3", 1));
    assert_memory_equal(rig->seen, ((uint8_t[SENSORS]){[QUIET_A] = 1, [QUIET_B] = 1}), SENSORS);
    OWNED(refit_delete) struct refit *refit = refit_new(&rig->settings, rig->data, NULL, &err);
    OWNED(free) struct route *route = malloc(route_size(SENSORS));
    struct evaluation loud, same;
    require_ok(refit && route &&
                   refit_greedy(refit, &rig->settings.acquire, BY_SQUARED_ERROR, route, &err),
               err);
    assert_int_equal(route->seen[0] + route->seen[1] + route->seen[2], 2);
    require_ok(refit_score(refit, route->seen, SPLIT_TEST, &loud, NULL, NULL, &err), err);
    require_ok(refit_score(refit, rig->seen, SPLIT_TEST, &same, NULL, NULL, &err), err);
    assert_true(test_regret(rig) < loud.regret / 10);
    assert_near(same.regret, test_regret(rig), 1e-12);
}

static void prices_and_constraints_bind(void **state)
{
    write_table(LINEAR, 400, false);
    scratch_text("prices.csv", "sensor,price\nx0,1\nx1,1\nx2,0\nx3,9\nx4,4\nx5,1\nx6,1\nx7,1\n");
    OWNED(rig_delete)
    struct rig *poor = finished(rig_new("catalogue=prices.csv spend=4.5 epochs=0", 1));
    assert_memory_equal(poor->seen, ((uint8_t[SENSORS]){[2] = 1, [QUIET_B] = 1}), SENSORS);
    OWNED(rig_delete)
    struct rig *rich = finished(rig_new("catalogue=prices.csv spend=13 epochs=0", 1));
    assert_memory_equal(rich->seen, ((uint8_t[SENSORS]){[2] = 1, [QUIET_A] = 1, [QUIET_B] = 1}),
                        SENSORS);
    scratch_text("limit.lp", "Maximize\n x0\nSubject To\n needs: x3 - x7 <= 0\n"
                             " three: x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7 <= 3\nBinary\n x0 x1 "
                             "x2 x3 x4 x5 x6 x7\nEnd\n");
    OWNED(rig_delete) struct rig *bound = finished(rig_new("constraints=limit.lp epochs=0", 1));
    assert_memory_equal(bound->seen, ((uint8_t[SENSORS]){[QUIET_A] = 1, [QUIET_B] = 1, [7] = 1}),
                        SENSORS);
}

static void a_pi_file_names_its_sensors(void **state)
{
    write_table(LINEAR, 100, false);
    scratch_text("pi.csv", "sensor,pi\nX7,2\nx1,0.5\nx2,-3\n");
    OWNED(rig_delete)
    struct rig *rig = finished(rig_new("sensors=2 pi-file=pi.csv pi-update=fixed epochs=0", 1));
    assert_memory_equal(rig->seen, ((uint8_t[SENSORS]){[1] = 1, [7] = 1}), SENSORS);
    double pi[SENSORS];
    assert_fails(pi_read(scratch_text("pi.csv", "sensor,pi\nx9,1\n"), rig->data, pi, &err), err,
                 "pi.csv:2: 'x9' is no sensor");
}

static void test_rows_change_no_bit(void **state)
{
    static const char *const runs[] = {"sensors=2 epochs=2", "epochs=2 model=mlp loss=spo+"};
    for (int i = 0; i < 2; i++) {
        write_table(MULTIPLICATIVE, 300, false);
        OWNED(rig_delete) struct rig *clean = finished(rig_new(runs[i], 1));
        write_table(MULTIPLICATIVE, 300, true);
        OWNED(rig_delete) struct rig *poisoned = finished(rig_new(runs[i], 1));
        assert_same_state(clean, poisoned);
    }
}

/* Sensor "both" reads x4 and the cost c1. */
static void only_bought_columns_reach_a_decision(void **state)
{
    enum { WIDTH = 2, LISTED = 4, BOTH = 1, COST = 2 };
    write_table(LINEAR, 300, false);
    scratch_text("some.csv", "sensor,columns\nx3,x3\nboth,x4 c1\nc2,c2\nx0,x0\n");
    for (int limited = 0; limited < 2; limited++) {
        OWNED(rig_delete)
        struct rig *rig =
            finished(rig_new(limited ? "catalogue=some.csv model=mlp epochs=3 sensors=2"
                                     : "catalogue=some.csv model=mlp epochs=3",
                             1));
        SCOPED(arena_done) struct arena arena = {0};
        float readings[LISTED][WIDTH], truth[ITEMS];
        dataset_readings(rig->data, SPLIT_TEST, 0, NULL, *readings);
        dataset_costs(rig->data, SPLIT_TEST, 0, truth);
        struct row_result clean = {.readings = *readings, .seen = rig->seen}, poisoned = clean;
        require_ok(predictor_run(rig->predictor, &clean, &arena, &err), err);
        assert_true(rig->seen[BOTH] && !rig->seen[COST]);
        assert_int_equal(clean.costs[1] == truth[1], limited);
        for (int i = 0; i < LISTED; i++)
            if (!rig->seen[i])
                readings[i][0] = readings[i][1] = 1e9F;
        readings[BOTH][1] = limited ? readings[BOTH][1] : 1e9F;
        require_ok(predictor_run(rig->predictor, &poisoned, &arena, &err), err);
        assert_memory_equal(clean.costs, poisoned.costs, sizeof truth);
    }
}

/* x3 acts through its distance from 0, and so is not correlated with any cost. */
static void a_sensor_of_curved_effect_is_found(void **state)
{
    write_table(CURVED, 600, false);
    OWNED(rig_delete) struct rig *rig = finished(rig_new("sensors=1 epochs=0", 1));
    assert_true(rig->seen[QUIET_A]);
}

static void validation_picks_the_predictor(void **state)
{
    static const char *const expected[] = {
        [LINEAR] = "a linear regression", [MULTIPLICATIVE] = "a regression of log costs"};
    for (int law = LINEAR; law <= CURVED; law++) {
        write_table(law, 1500, false);
        OWNED(rig_delete) struct rig *rig = finished(rig_new("epochs=25", 1));
        if (law == CURVED)
            assert_contains(predictor_description(rig->predictor), "network");
        else
            assert_string_equal(predictor_description(rig->predictor), expected[law]);
        assert_true(test_regret(rig) < regret_unseen(rig) / 10);
    }
}

/* The second trainer has more threads, and is put back to a copy at every stage. */
static void every_method_learns_and_replays(void **state)
{
    write_table(LINEAR, 200, false);
    for (int loss = 0; loss_names[loss]; loss++) {
        static const char *const others[] = {
            "pi-update=swaps", "pi-update=scoring model=linear", "pi-update=fixed model=log-linear",
            "pi-update=blackbox optimiser=muon",
            "recipe=paper pretrain-epochs=1 learn-epochs=1 search-trials=40"};
        char text[200];
        snprintf(text, sizeof text,
                 "sensors=3 epochs=3 width=8 loss-samples=2 pi-every=2 loss=%s %s",
                 loss_names[loss], others[loss]);
        OWNED(rig_delete) struct rig *ahead = rig_new(text, 1);
        OWNED(rig_delete) struct rig *behind = rig_new(text, 3);
        OWNED(free) void *copy = checked(malloc(trainer_state_size(ahead->trainer)), &err);
        require(copy);
        while (trainer_status(ahead->trainer)->phase != PHASE_DONE) {
            trainer_save(ahead->trainer, copy);
            trainer_restore(behind->trainer, copy);
            require_ok(trainer_advance(ahead->trainer, NULL, &err) == ADVANCE_OK, err);
            require_ok(trainer_advance(behind->trainer, NULL, &err) == ADVANCE_OK, err);
            assert_same_state(ahead, behind);
        }
        assert_true(test_regret(finished(ahead)) < regret_unseen(ahead) / 4);
    }
}

static void the_linear_model_is_ridge_regression(void **state)
{
    enum { ROWS = 140, USED = 3 };
    write_table(LINEAR, 200, false);
    OWNED(rig_delete) struct rig *rig = rig_new("model=linear", 1);
    require(dataset_count(rig->data, SPLIT_TRAIN) == ROWS);
    require_ok(rig->predictor = predictor_for_data(&rig->settings, rig->data, NULL, &err), err);
    predictor_load(rig->predictor, trainer_current(rig->trainer).weights);
    const struct regression *regression = model_regression(predictor_model(rig->predictor));
    const uint8_t seen[SENSORS] = {[2] = 1, [3] = 1, [4] = 1};
    float x[SENSORS], costs[ITEMS];
    /* Least squares, with a further row for each coefficient's penalty. */
    double a[ROWS + USED][USED + 1] = {{0}}, b[ROWS + USED] = {0};
    for (int row = 0; row < ROWS; row++) {
        dataset_readings(rig->data, SPLIT_TRAIN, row, NULL, x);
        dataset_costs(rig->data, SPLIT_TRAIN, row, costs);
        for (int k = 0; k <= USED; k++)
            a[row][k] = k < USED ? x[2 + k] : 1;
        b[row] = costs[1];
    }
    for (int k = 0; k < USED; k++)
        a[ROWS + k][k] = sqrtf(ROWS * regression->choice->ridge) / regression->features[2 + k].gain;
    require(LAPACKE_dgels(LAPACK_ROW_MAJOR, 'N', ROWS + USED, USED + 1, 1, *a, USED + 1, b, 1) ==
            0);
    SCOPED(arena_done) struct arena arena = {0};
    struct row_result result = {.readings = x, .seen = seen};
    require_ok(predictor_run(rig->predictor, &result, &arena, &err), err);
    assert_near(result.costs[1], b[0] * x[2] + b[1] * x[3] + b[2] * x[4] + b[3], 1e-4);

    /* Without a correction, a sensor's counterfactual gradient is exact for a linear loss. */
    result.true_costs = costs;
    require_ok(predictor_trace(rig->predictor, &rig->settings, 0, &result, &arena, &err), err);
    for (int i = 0; i < SENSORS; i++) {
        uint8_t flipped[SENSORS];
        memcpy(flipped, seen, SENSORS);
        flipped[i] = !seen[i];
        struct row_result other = {.readings = x, .seen = flipped};
        require_ok(predictor_run(rig->predictor, &other, &arena, &err), err);
        const double change = decision_value(result.cost_gradient, other.costs, ITEMS) -
                              decision_value(result.cost_gradient, result.costs, ITEMS);
        assert_near(result.seen_gradient[i], seen[i] ? -change : change, 1e-3 * (1 + fabs(change)));
    }
}

static void gradients_match_finite_differences(void **state)
{
    static const char *const models[] = {"model=linear", "model=log-linear", "model=mlp width=5",
                                         "model=auto width=19 blocks=1"};
    write_table(MULTIPLICATIVE, 200, false);
    for (int m = 0; m < 4; m++) {
        OWNED(rig_delete) struct rig *rig = rig_new(models[m], 1);
        require_ok(rig->predictor = predictor_for_data(&rig->settings, rig->data, NULL, &err), err);
        SCOPED(arena_done) struct arena arena = {0};
        float *weights = trainer_tensor(rig->trainer, "weights")->values, x[SENSORS], costs[ITEMS];
        const size_t count = model_weight_count(predictor_model(rig->predictor));
        struct rng rng = rng_from(3);
        for (size_t i = 0; i < count; i++)
            weights[i] += (float)(0.1 * rng_normal(&rng));
        dataset_readings(rig->data, SPLIT_TRAIN, 0, NULL, x);
        dataset_costs(rig->data, SPLIT_TRAIN, 0, costs);
        struct row_result result = {x, (uint8_t[SENSORS]){1, 0, 1, 1, 0, 1}, .true_costs = costs};
        predictor_load(rig->predictor, weights);
        require_ok(predictor_trace(rig->predictor, &rig->settings, 0, &result, &arena, &err), err);
        float *gradient = ARENA_ARRAY(&arena, float, count);
        require(gradient);
        memcpy(gradient, rig->predictor->unused_gradient, count * sizeof *gradient);
        const double unit = rig->predictor->calibration->cost_unit;
        for (size_t i = 0; i < count; i++) {
            const float here = weights[i], step = 1e-3F;
            double losses[2];
            for (int side = 0; side < 2; side++) {
                weights[i] = here + (side ? step : -step);
                require_ok(
                    predictor_trace(rig->predictor, &rig->settings, 0, &result, &arena, &err), err);
                losses[side] = result.loss / (unit * unit);
            }
            weights[i] = here;
            assert_near(gradient[i], (losses[1] - losses[0]) / (2 * step),
                        1e-3 * losses[0] + 0.01 * fabsf(gradient[i]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sensors_that_decide_beat_those_that_predict),
        cmocka_unit_test(prices_and_constraints_bind),
        cmocka_unit_test(a_pi_file_names_its_sensors),
        cmocka_unit_test(test_rows_change_no_bit),
        cmocka_unit_test(only_bought_columns_reach_a_decision),
        cmocka_unit_test(a_sensor_of_curved_effect_is_found),
        cmocka_unit_test(validation_picks_the_predictor),
        cmocka_unit_test(every_method_learns_and_replays),
        cmocka_unit_test(the_linear_model_is_ridge_regression),
        cmocka_unit_test(gradients_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
