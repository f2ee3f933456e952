#include "assign.h"

#include "opo/train/predictor.h"
#include "opo/train/trainer.h"

enum { SIDE = 6, TILES = SIDE * SIDE };

static struct error err;

/* Small runs that pass through every phase. */
static const char *const scoring = "batch=8 width=16 mixed=8 blocks=1 pretrain-epochs=0.2 "
                                   "learn-epochs=0.5 tune-epochs=0.2 pi-every=3 pi-maps=8";
static const char *const paper = "recipe=paper batch=8 width=8 heads=2 hidden=8 mixed=4 blocks=1 "
                                 "pretrain-epochs=0.3 search-trials=3 learn-epochs=0.4 patience=1";

struct rig {
    struct settings settings;
    struct dataset *data;
    struct pool *pool;
    struct trainer *trainer;
};

static struct rig *rig_new(const char *base, const char *more, int threads)
{
    struct rig *rig = calloc(1, sizeof *rig);
    require(rig);
    settings_defaults(&rig->settings, strstr(base, "paper") ? RECIPE_PAPER : RECIPE_DEFAULT);
    assign_settings(&rig->settings, "size=6 maps=120 range=12 effort=0.1");
    assign_settings(&rig->settings, base);
    assign_settings(&rig->settings, more);
    require_ok(rig->data = dataset_open(&rig->settings.data, 0, &err), err);
    require_ok(rig->pool = pool_new(threads, &err), err);
    require_ok(rig->trainer = trainer_new(&rig->settings, rig->data, rig->pool, &err), err);
    return rig;
}

static void rig_delete(struct rig *rig)
{
    trainer_delete(rig->trainer);
    pool_delete(rig->pool);
    dataset_close(rig->data);
    free(rig);
}

static const struct train_status *status(const struct rig *rig)
{
    return trainer_status(rig->trainer);
}

static void advance(struct rig *rig)
{
    require_ok(trainer_advance(rig->trainer, NULL, &err) == ADVANCE_OK, err);
}

static void run_to(struct rig *rig, enum phase phase)
{
    while (status(rig)->phase < phase)
        advance(rig);
}

static void *saved(const struct rig *rig)
{
    void *state = malloc(trainer_state_size(rig->trainer));
    require(state);
    trainer_save(rig->trainer, state);
    return state;
}

static void assert_state(const struct rig *rig, const void *expected)
{
    void *state = saved(rig);
    assert_true(memcmp(state, expected, trainer_state_size(rig->trainer)) == 0);
    free(state);
}

static double reward(const double *pi, const struct route *route)
{
    double sum = 0;
    for (int i = 0; i < TILES; i++)
        sum += pi[i] * route->seen[i];
    return sum;
}

static void thread_count_changes_no_bit(void **state)
{
    const char *const runs[][2] = {{scoring, ""},
                                   {scoring, "pi-update=smoothed"},
                                   {paper, "loss=fenchel-young"},
                                   {paper, "weights-start=joint loss=spo+"}};
    for (int i = 0; i < 4; i++) {
        struct rig *one = rig_new(runs[i][0], runs[i][1], 1);
        struct rig *three = rig_new(runs[i][0], runs[i][1], 3);
        run_to(one, PHASE_DONE);
        run_to(three, PHASE_DONE);
        assert_int_equal(status(one)->step, trainer_planned_steps(three->trainer));
        void *expected = saved(one);
        assert_state(three, expected);
        free(expected);
        rig_delete(one);
        rig_delete(three);
    }
}

/* The second trainer has other scratch memory behind it, and is told to stop at every stage. */
static void any_stage_replays_from_its_copy_and_survives_cancelling(void **state)
{
    const atomic_bool stop = true;
    for (int i = 0; i < 2; i++) {
        struct rig *ahead = rig_new(i ? paper : scoring, "", 1);
        struct rig *behind = rig_new(i ? paper : scoring, "", 2);
        int cancellations = 0;
        while (status(ahead)->phase != PHASE_DONE) {
            void *before = saved(ahead);
            advance(ahead);
            void *after = saved(ahead);
            trainer_restore(behind->trainer, before);
            require_ok(trainer_reload(behind->trainer, &err), err);
            if (trainer_advance(behind->trainer, &stop, &err) == ADVANCE_CANCELLED) {
                cancellations++;
                assert_state(behind, before);
                advance(behind);
            }
            assert_state(behind, after);
            free(before);
            free(after);
        }
        assert_true(cancellations > 10);
        rig_delete(ahead);
        rig_delete(behind);
    }
}

static void the_route_is_the_best_for_the_learnt_pi(void **state)
{
    struct rig *rig = rig_new(scoring, "effort=1 pretrain-epochs=10 learn-epochs=2 pi-maps=32", 1);
    run_to(rig, PHASE_DONE);
    const struct policy policy = trainer_current(rig->trainer);
    const struct candidates tiles = {.layout = dataset_problem(rig->data)->drawing};
    struct acquirer *acquirer = acquirer_open(&rig->settings.acquire, &tiles, &err);
    struct route *route = malloc(route_size(TILES));
    require(acquirer && route);
    const struct acquire_request request = {.rewards = policy.pi, .seed = 77};
    require_ok(acquirer_solve(acquirer, &request, route, &err), err);
    assert_true(policy.pi[SIDE + 1] != policy.pi[SIDE + 2]);
    assert_near(reward(policy.pi, policy.route), reward(policy.pi, route), 1e-9);
    free(route);
    acquirer_delete(acquirer);
    rig_delete(rig);
}

static void predictions_depend_on_photographed_tiles_alone(void **state)
{
    for (int i = 0; i < 2; i++) {
        struct rig *rig = rig_new(i ? paper : scoring, "", 1);
        run_to(rig, PHASE_DONE);
        const struct policy policy = trainer_current(rig->trainer);
        struct predictor *predictor = predictor_for_data(&rig->settings, rig->data, NULL, &err);
        require_ok(predictor, err);
        predictor_load(predictor, policy.weights);
        float photos[TILES][192];
        const float *costs[3];
        struct arena arena = {0};
        dataset_readings(rig->data, SPLIT_TEST, 0, NULL, *photos);
        for (int round = 0; round < 3; round++) {
            struct row_result result = {.readings = *photos, .seen = policy.route->seen};
            require_ok(predictor_run(predictor, &result, &arena, &err), err);
            costs[round] = result.costs;
            for (int tile = 0; tile < TILES; tile++)
                if (policy.route->seen[tile] == round)
                    memset(photos[tile], 0, sizeof photos[tile]);
        }
        assert_memory_equal(costs[0], costs[1], TILES * sizeof(float));
        assert_memory_not_equal(costs[1], costs[2], TILES * sizeof(float));
        arena_done(&arena);
        predictor_delete(predictor);
        rig_delete(rig);
    }
}

static void training_beats_no_drone_on_unseen_maps(void **state)
{
    struct rig *rig = rig_new(scoring,
                              "size=12 range=36 maps=2000 held-out=300 batch=16 blocks=2 "
                              "pretrain-epochs=1 learn-epochs=2 tune-epochs=1 pi-every=8",
                              2);
    run_to(rig, PHASE_DONE);
    struct policy policy;
    double val_regret, blind;
    require_ok(trainer_result(rig->trainer, &policy, &val_regret, &err), err);
    struct predictor *predictor = predictor_for_data(&rig->settings, rig->data, NULL, &err);
    require_ok(predictor, err);
    predictor_load(predictor, policy.weights);
    struct evaluation val, test;
    const uint8_t *seen = policy.route->seen;
    require(predictor_evaluate(predictor, rig->data, SPLIT_VAL, seen, &val, NULL, NULL, &err));
    require(predictor_evaluate(predictor, rig->data, SPLIT_TEST, seen, &test, NULL, NULL, &err));
    require(blind_regret(rig->data, SPLIT_TEST, NULL, &blind, &err));
    assert_true(val.regret == val_regret);
    assert_true(test.regret < blind / 2);
    predictor_delete(predictor);
    rig_delete(rig);
}

static void the_blackbox_gradient_is_the_difference_of_two_routes(void **state)
{
    struct rig *rig = rig_new(paper, "pi-lambda=4 pi-share=1", 1);
    while (status(rig)->phase != PHASE_LEARN || status(rig)->stage != STAGE_UPDATE)
        advance(rig);
    const struct policy before = trainer_current(rig->trainer);
    const uint8_t *other = trainer_perturbed_route(rig->trainer, 0)->seen;
    const struct tensor *gradient = trainer_tensor(rig->trainer, "pi.gradient");
    double expected[TILES];
    for (int i = 0; i < TILES; i++) {
        const double worth = tensor_value(trainer_tensor(rig->trainer, "seen.gradient"), i);
        assert_true(worth != 0);
        assert_near(tensor_value(trainer_tensor(rig->trainer, "perturbed.pi"), i),
                    before.pi[i] - 4 * worth, 1e-12);
        assert_near(tensor_value(gradient, i), (before.route->seen[i] - other[i]) / 4.0, 0);
        /* Adam's first step is the rate, against the gradient's sign. */
        expected[i] = before.pi[i] - 1e-3 * (before.route->seen[i] - other[i]);
    }
    advance(rig);
    for (int i = 0; i < TILES; i++)
        assert_near(trainer_current(rig->trainer).pi[i], expected[i], 1e-7);
    rig_delete(rig);
}

/* One run's result turns on its last bits, so several are added up. */
static void the_smoothed_gradient_leaves_the_cloud_and_settles(void **state)
{
#ifdef __SANITIZE_THREAD__
    skip(); /* it starts no thread, and would take minutes */
#endif
    double regrets[2] = {0}, changes[10] = {0}; /* the latter in each tenth of the phase */
    for (int run = 0; run < 6; run++) {
        char cloud[256];
        snprintf(cloud, sizeof cloud,
                 "terrain=cloud size=8 range=24 maps=1600 held-out=300 batch=16 blocks=2 "
                 "pi-start=paths pretrain-epochs=1 learn-epochs=2 tune-epochs=0.5 "
                 "pi-maps=32 seed=%d pi-update=%s",
                 run / 2, run % 2 ? "smoothed" : "fixed");
        struct rig *rig = rig_new(scoring, cloud, 1);
        run_to(rig, PHASE_LEARN);
        for (int step = 0; run % 2 && status(rig)->phase == PHASE_LEARN; step++) {
            do
                advance(rig);
            while (!trainer_between_steps(rig->trainer));
            changes[step / 20] += status(rig)->record.route_changes;
        }
        run_to(rig, PHASE_DONE);
        regrets[run % 2] += status(rig)->best_val_regret;
        rig_delete(rig);
    }
    assert_true(regrets[1] < 0.8 * regrets[0]);
    assert_true(changes[9] < changes[0] / 4);
}

static void a_trial_that_finds_no_better_route_leaves_the_run_of_a_fixed_pi(void **state)
{
    const char *const common = "maps=300 held-out=100 rate=0.01 pretrain-epochs=3 "
                               "search-trials=12 learn-epochs=2 pi-rate=0.1";
    char fixed_settings[256];
    snprintf(fixed_settings, sizeof fixed_settings, "%s pi-update=fixed", common);
    struct rig *rig = rig_new(paper, common, 1), *fixed = rig_new(paper, fixed_settings, 1);
    run_to(rig, PHASE_LEARN);
    double changes = 0;
    while (status(rig)->phase == PHASE_LEARN) {
        do
            advance(rig);
        while (!trainer_between_steps(rig->trainer));
        changes += status(rig)->record.route_changes;
    }
    assert_true(changes > 0);
    run_to(rig, PHASE_DONE);
    run_to(fixed, PHASE_DONE);
    assert_int_equal(status(rig)->step - status(fixed)->step, 8);
    const struct tensor *weights = trainer_tensor(rig->trainer, "weights");
    assert_memory_equal(weights->values, trainer_current(fixed->trainer).weights,
                        tensor_bytes(weights));
    assert_true(status(rig)->best_val_regret <= status(fixed)->best_val_regret);
    rig_delete(rig);
    rig_delete(fixed);
}

static void pretraining_stops_early_without_gain(void **state)
{
    struct rig *rig = rig_new(paper, "rate=0 batch=40 pretrain-epochs=50 patience=2", 1);
    run_to(rig, PHASE_SEARCH);
    assert_int_equal(status(rig)->step, 3 * trainer_steps_per_epoch(rig->trainer));
    rig_delete(rig);
}

static void the_search_hands_on_the_start_of_the_given_rank(void **state)
{
    struct rig *source = rig_new(scoring, "maps=600 pretrain-epochs=3 search-trials=4", 1);
    run_to(source, PHASE_LEARN);
    const struct tensor *scores = trainer_tensor(source->trainer, "search.scores");
    double worst = 0;
    for (int i = 0; i < 4; i++)
        worst = fmax(worst, tensor_value(scores, i));
    struct rig *last = rig_new(scoring, "maps=600 search-trials=4 search-rank=4", 1);
    require_ok(trainer_adopt(last->trainer, source->trainer, &err), err);
    assert_int_equal(status(last)->phase, PHASE_LEARN);
    assert_true(status(last)->best_val_regret == worst);
    assert_true(status(source)->best_val_regret < worst);
    rig_delete(source);
    rig_delete(last);
}

static void joint_training_starts_afresh_whichever_phase_follows(void **state)
{
    static const char *const plans[] = {"weights-start=joint learn-epochs=1",
                                        "weights-start=joint learn-epochs=0 tune-epochs=1"};
    for (int i = 0; i < 2; i++) {
        struct rig *rig = rig_new(scoring, plans[i], 1), *fresh = rig_new(scoring, plans[i], 1);
        run_to(rig, i ? PHASE_TUNE : PHASE_LEARN);
        assert_true(status(rig)->step > 0);
        assert_memory_equal(trainer_current(rig->trainer).weights,
                            trainer_current(fresh->trainer).weights,
                            tensor_bytes(trainer_tensor(rig->trainer, "weights")));
        rig_delete(rig);
        rig_delete(fresh);
    }
}

/* Whether the loss overflows or merely explodes, and whatever the loss. */
static void divergence_is_named_and_leaves_a_sound_result(void **state)
{
    static const char *const runs[] = {"rate=1e25", "rate=3", "rate=3 validate-every=1",
                                       "rate=30 loss=spo+"};
    for (int i = 0; i < 4; i++) {
        struct rig *rig = rig_new("batch=8 width=16 mixed=8 pretrain-epochs=40", runs[i], 1);
        enum advance outcome;
        while ((outcome = trainer_advance(rig->trainer, NULL, &err)) == ADVANCE_OK)
            require(status(rig)->phase == PHASE_PRETRAIN);
        assert_int_equal(outcome, ADVANCE_DIVERGED);
        assert_contains(err.message, "diverged at step");
        struct policy policy;
        struct evaluation val;
        double regret;
        require_ok(trainer_result(rig->trainer, &policy, &regret, &err), err);
        struct predictor *predictor = predictor_for_data(&rig->settings, rig->data, NULL, &err);
        require_ok(predictor, err);
        predictor_load(predictor, policy.weights);
        require(predictor_evaluate(predictor, rig->data, SPLIT_VAL, policy.route->seen, &val, NULL,
                                   NULL, &err));
        assert_true(val.output_size < 20 || val.regret < status(rig)->blind_regret - 1e-6);
        predictor_delete(predictor);
        rig_delete(rig);
    }
}

static void an_edit_outlasts_the_trial_of_pi(void **state)
{
    struct rig *rig = rig_new(paper, "learn-epochs=2", 1);
    run_to(rig, PHASE_LEARN);
    assign_settings(&rig->settings, "range=4");
    require_ok(trainer_configure(rig->trainer, &rig->settings, &err), err);
    run_to(rig, PHASE_TUNE);
    assert_true(trainer_current(rig->trainer).route->length <= 5);
    rig_delete(rig);
}

static void edits_keep_the_route_feasible_or_change_nothing(void **state)
{
    struct rig *rig = rig_new(scoring, "", 1);
    run_to(rig, PHASE_TUNE);
    assign_settings(&rig->settings, "range=4");
    require_ok(trainer_configure(rig->trainer, &rig->settings, &err), err);
    assert_true(trainer_current(rig->trainer).route->length <= 5);
    assert_true(trainer_best(rig->trainer).route->length <= 5);
    double pi[TILES] = {[2] = 1};
    require_ok(trainer_set_pi(rig->trainer, pi, &err), err);
    assert_true(trainer_current(rig->trainer).route->seen[2]);
    pi[2] = 0;
    pi[12] = 1;
    require_ok(trainer_set_pi(rig->trainer, pi, &err), err);
    assert_true(trainer_best(rig->trainer).route->seen[12]);
    assert_memory_equal(trainer_best(rig->trainer).pi, pi, sizeof pi);

    void *before = saved(rig);
    pi[7] = NAN;
    assert_false(trainer_set_pi(rig->trainer, pi, &err));
    assert_contains(err.message, "tile 1,1");
    assign_settings(&rig->settings, "batch=9");
    assert_false(trainer_configure(rig->trainer, &rig->settings, &err));
    assert_contains(err.message, "batch cannot change");
    assert_state(rig, before);
    free(before);
    rig_delete(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thread_count_changes_no_bit),
        cmocka_unit_test(any_stage_replays_from_its_copy_and_survives_cancelling),
        cmocka_unit_test(the_route_is_the_best_for_the_learnt_pi),
        cmocka_unit_test(predictions_depend_on_photographed_tiles_alone),
        cmocka_unit_test(training_beats_no_drone_on_unseen_maps),
        cmocka_unit_test(the_blackbox_gradient_is_the_difference_of_two_routes),
        cmocka_unit_test(the_smoothed_gradient_leaves_the_cloud_and_settles),
        cmocka_unit_test(a_trial_that_finds_no_better_route_leaves_the_run_of_a_fixed_pi),
        cmocka_unit_test(pretraining_stops_early_without_gain),
        cmocka_unit_test(the_search_hands_on_the_start_of_the_given_rank),
        cmocka_unit_test(joint_training_starts_afresh_whichever_phase_follows),
        cmocka_unit_test(divergence_is_named_and_leaves_a_sound_result),
        cmocka_unit_test(an_edit_outlasts_the_trial_of_pi),
        cmocka_unit_test(edits_keep_the_route_feasible_or_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
