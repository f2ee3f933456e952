/* The debugger against a trainer that only ever runs forwards. */
#include "unit.h"

#include <cblas.h>
#include <stdio.h>

#include "assign.h"
#include "opo/base/macros.h"
#include "opo/debug/timeline.h"
#include "opo/session/details.h"
#include "opo/session/session.h"

enum { SIDE = 8, TILES = SIDE * SIDE, MAX_TICKS = 1024, EDIT_TICK = 75 };

static struct error err;

/* Small runs that pass through every phase. */
static const char *const common = "size=8 maps=32 held-out=8 range=12 batch=4 blocks=1 width=8 "
                                  "mixed=4 effort=0.1 pretrain-epochs=1 learn-epochs=2";
static const char *const recipes[] = {"tune-epochs=0.5 pi-every=2 pi-maps=4 pi-routes=2",
                                      "heads=2 hidden=8 search-trials=2 patience=0"};

static struct settings tiny_settings(enum recipe recipe)
{
    struct settings settings;
    settings_defaults(&settings, recipe);
    assign_settings(&settings, common);
    assign_settings(&settings, recipes[recipe]);
    return settings;
}

static struct session *start(enum recipe recipe)
{
    const struct settings settings = tiny_settings(recipe);
    struct session *session = session_new(
        &(struct session_options){
            .settings = &settings, .unsaved = true, .paused = true, .threads = 2},
        &err);
    require_ok(session, err);
    return session;
}

PRINTF_LIKE(2, 3) static void run(struct session *session, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct script *script = script_from_text(text, 1, text, &err);
    require_ok(script && script_run(script, session, NULL, NULL, NULL, &err), err);
    script_delete(script);
}

static double number(struct session *session, const char *name)
{
    char text[VALUE_SIZE];
    require_ok(session_value(session, name, text, &err), err);
    return strtod(text, NULL);
}

/* The states of a straight run, one for each stage or edit. */
struct truth {
    int count;
    uint64_t sums[MAX_TICKS];
    int64_t steps[MAX_TICKS];
};

static void record(struct truth *truth, const struct trainer *trainer)
{
    int count;
    const struct tensor *tensors = trainer_tensors(trainer, &count);
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum = checksum(tensors[i].values, tensor_bytes(&tensors[i]), sum);
    require(truth->count < MAX_TICKS);
    truth->steps[truth->count] = trainer_status(trainer)->step;
    truth->sums[truth->count++] = sum;
}

static void edit_as_the_session_will(struct truth *truth, struct trainer *trainer)
{
    struct settings settings = *trainer_settings(trainer);
    settings.acquire.range = 6;
    settings.pi_update = settings.pi_update == PI_SCORING ? PI_BLACKBOX : PI_SCORING;
    require_ok(trainer_configure(trainer, &settings, &err), err);
    record(truth, trainer);
    double pi[TILES];
    memcpy(pi, trainer_current(trainer).pi, sizeof pi);
    pi[2] = 9;
    require_ok(trainer_set_pi(trainer, pi, &err), err);
    record(truth, trainer);
}

static void run_straight(struct truth *truth, enum recipe recipe, bool edited)
{
    const struct settings settings = tiny_settings(recipe);
    struct dataset *data = dataset_open(&settings.data, 0, &err);
    struct trainer *trainer = data ? trainer_new(&settings, data, NULL, &err) : NULL;
    require_ok(trainer, err);
    truth->count = 0;
    record(truth, trainer);
    while (trainer_status(trainer)->phase != PHASE_DONE) {
        if (edited && truth->count == EDIT_TICK + 1)
            edit_as_the_session_will(truth, trainer);
        require_ok(trainer_advance(trainer, NULL, &err) == ADVANCE_OK, err);
        record(truth, trainer);
    }
    trainer_delete(trainer);
    dataset_close(data);
}

static void assert_at(struct session *session, const struct truth *truth, int tick)
{
    char text[VALUE_SIZE];
    require_ok(session_value(session, "state", text, &err), err);
    if (strtoull(text + 1, NULL, 16) != truth->sums[tick])
        fail_msg("at step %g, the state is not that of tick %d", number(session, "step"), tick);
}

static void wander(struct session *session, const struct truth *truth, struct rng rng)
{
    int tick = 0;
    run(session, "goto 0");
    for (int move = 0; move < 60; move++) {
        const int count = 1 + rng_below(&rng, 12), kind = rng_below(&rng, 4);
        if (kind == 0) {
            const int64_t step = truth->steps[rng_below(&rng, truth->count)];
            run(session, "goto %d", (int)step);
            for (tick = 0; truth->steps[tick] < step;)
                tick++;
        } else {
            run(session, "%s %d", kind == 1 ? "step" : "back", count);
            tick = CLAMP(tick + (kind == 1 ? count : -count), 0, truth->count - 1);
        }
        assert_at(session, truth, tick);
    }
}

static void every_way_to_a_place_gives_the_same_bits(void **state)
{
    (void)state;
    static struct truth plain, edited;
    for (enum recipe recipe = RECIPE_DEFAULT; recipe <= RECIPE_PAPER; recipe++) {
        run_straight(&plain, recipe, false);
        run_straight(&edited, recipe, true);
        struct session *session = start(recipe);
        run(session, "continue\ngoto 0\nstep %d\nassert phase == learn", EDIT_TICK);
        assert_true(session_frame(session)->progress.last_stage != STAGE_UPDATE);
        run(session, "set range 6 pi-update %s\npi 9 0,2\nassert branches == 2",
            recipe == RECIPE_PAPER ? "scoring" : "blackbox");
        for (int tick = EDIT_TICK + 2; tick >= EDIT_TICK - 1; tick--) {
            assert_at(session, &edited, tick);
            run(session, "back");
        }
        wander(session, &edited, rng_from(recipe));
        run(session, "branch 1");
        assert_at(session, &plain, plain.count - 1);
        wander(session, &plain, rng_from(2 + recipe));
        session_delete(session);
    }
}

/* Commands that arrive while training runs cancel stages, which must leave no trace. */
static void interruptions_change_nothing(void **state)
{
    (void)state;
    static const char *const lines[] = {"resume",     "toggle", "step 3 batch", "back 2",  "pause",
                                        "back epoch", "goto 9", "slow 0.01",    "map next"};
    static struct truth truth;
    run_straight(&truth, RECIPE_DEFAULT, false);
    struct session *session = start(RECIPE_DEFAULT);
    struct rng rng = rng_from(5);
    for (int i = 0; i < 200; i++) {
        require_ok(session_execute(session, lines[rng_below(&rng, COUNT_OF(lines))], &err), err);
        session_want(session, (unsigned)rng_below(&rng, 2 * DETAIL_BRANCHES));
        session_update(session);
        assert_non_null(session_frame(session)->prediction.row.costs);
    }
    run(session, "pause\ncontinue");
    assert_at(session, &truth, truth.count - 1);
    session_delete(session);
}

static void slow_numbers_agree_with_what_if_on_each_map(void **state)
{
    (void)state;
    struct session *session = start(RECIPE_DEFAULT);
    run(session, "continue\nanalyse maps\nanalyse gradient");
    const struct frame_details *details = session_frame(session)->details;
    require(details->ranking && details->agreement && details->agreement->maps == 8);
    int maps[8];
    memcpy(maps, details->ranking->maps, sizeof maps);
    const int tile = TILES - 1;
    const double real = details->agreement->real[tile];

    double previous = INFINITY, chosen = 0, optimal = 0, change = 0;
    for (int rank = 0; rank < COUNT_OF(maps); rank++) {
        run(session, "reset\nmap %d", maps[rank]);
        assert_true(number(session, "map.regret") <= previous + 1e-6);
        previous = number(session, "map.regret");
        change -= session_frame_with(session, DETAIL_PROBE)->prediction.row.loss / COUNT_OF(maps);
        run(session, "flip %d,%d", tile / SIDE, tile % SIDE);
        change += session_frame_with(session, DETAIL_PROBE)->prediction.row.loss / COUNT_OF(maps);
        chosen += number(session, "map.cost");
        optimal += number(session, "map.optimum");
    }
    assert_true(real != 0 && chosen > optimal);
    assert_near(real, change, 1e-9);
    assert_near(number(session, "drawn.regret"), chosen / optimal - 1, 1e-6);
    assert_near(number(session, "learnt.regret"), number(session, "regret"), 1e-6);
    session_delete(session);
}

/* The report is made apart from training, which must then arrive at the same loss. */
static void the_batch_shown_is_the_one_that_trains(void **state)
{
    (void)state;
    for (enum recipe recipe = RECIPE_DEFAULT; recipe <= RECIPE_PAPER; recipe++) {
        struct session *session = start(recipe);
        int turned = 0, jittered = 0;
        session_want(session, DETAIL_PROBE);
        for (int step = 0; step < 14; step++) {
            run(session, "until stage loss\nlet before = state");
            const double promised = number(session, "loss");
            double mean = 0, previous = INFINITY;
            for (int rank = 0; rank < 4; rank++) {
                run(session, rank ? "map better" : "map batch worst");
                const struct frame *frame = session_frame(session);
                const struct batch_member *member = &frame->batch->members[frame->member];
                const uint8_t *masks = details_values(frame->details, "batch.seen");
                assert_memory_equal(frame->prediction.row.seen, masks + frame->member * TILES,
                                    TILES);
                assert_true(frame->prediction.row.loss == member->loss && member->loss <= previous);
                mean += (previous = member->loss) / 4;
                turned += member->symmetry != 0;
                jittered += member->jittered;
            }
            run(session, "assert state == before\nstep");
            const double trained = session_frame(session)->progress.status.record.loss;
            assert_near(promised, trained, 1e-12 * fabs(trained));
            assert_near(mean, trained, 1e-12 * fabs(trained));
        }
        assert_true(recipe == RECIPE_PAPER || (turned > 0 && jittered > 0));
        run(session, "goto 5");
        assert_near(number(session, "batch.loss[mean]"), number(session, "loss"), 1e-9);
        session_delete(session);
    }
}

static void assert_completes(struct session *session, const char *line, int start, const char *word)
{
    struct completions completions = {0};
    session_complete(session, line, &completions);
    assert_int_equal(completions.count, 1);
    assert_int_equal(completions.start, start);
    assert_string_equal(completions.words[0], word);
    arena_done(&completions.arena);
}

static void lines_are_completed(void **state)
{
    (void)state;
    struct session *session = start(RECIPE_DEFAULT);
    assert_completes(session, "back 3 ep", 7, "epoch");
    assert_completes(session, "unt", 0, "until");
    assert_completes(session, "break reg", 6, "regret");
    assert_completes(session, "break stage  cou", 13, "counterfactual");
    assert_completes(session, "set range 4 loss f", 17, "fenchel-young");
    assert_completes(session, "save weights.mask", 5, "weights.mask_token");
    session_delete(session);
}

static void history_is_bounded_and_even(void **state)
{
    (void)state;
    enum { STEPS = 3000 };
    struct settings settings = tiny_settings(RECIPE_DEFAULT);
    settings.batch = 1;
    settings.pretrain_epochs = 1000;
    struct timeline *timeline = calloc(1, sizeof *timeline);
    struct dataset *data = dataset_open(&settings.data, 0, &err);
    require_ok(timeline && data, err);
    timeline->data = data;
    require_ok(timeline_plant(timeline, 1, &settings, &err), err);
    while (position_step(timeline->position) < STEPS) {
        require_ok(timeline_tick(timeline, NULL, &err) == ADVANCE_OK, err);
        if (trainer_between_steps(timeline->branch->trainer) &&
            position_step(timeline->position) % 4 == 0)
            require_ok(history_keep(timeline, &err), err);
    }
    assert_int_equal(timeline->history.count, MAX_KEYFRAMES);
    assert_true(timeline->history.bytes <= HISTORY_BYTES);
    for (int step = 1; step <= STEPS; step++) {
        const struct keyframe *keyframe =
            history_find(&timeline->history, timeline->branch, position_of_step(step));
        assert_true(step - position_step(keyframe->position) <=
                    MIN(STEPS / 60, 4 + (STEPS - step) / 2));
    }
    timeline_done(timeline);
    free(timeline);
    dataset_close(data);
}

static void curves_keep_their_shape_however_long(void **state)
{
    (void)state;
    static struct curve curves[SERIES_KINDS];
    struct arena arena = {0};
    for (int step = 1; step <= 100000; step++)
        curves_add(curves, step,
                   &(struct step_record){.loss = 2 * step, .val_regret = step == 777 ? 0.5 : NAN});
    curve_cut(&curves[SERIES_LOSS], 90000);
    const struct series loss = curve_series(&curves[SERIES_LOSS], &arena);
    const struct series regret = curve_series(&curves[SERIES_REGRET], &arena);
    require(loss.count > CURVE_BUCKETS / 2 && regret.count == 1);
    for (int i = 0; i < loss.count; i++)
        assert_near(loss.values[i], 2 * loss.steps[i], 1e-6);
    assert_in_range((int)loss.steps[loss.count - 1], 89700, 90000);
    assert_near(regret.steps[0], 777, 0);
    arena_done(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_a_place_gives_the_same_bits),
        cmocka_unit_test(interruptions_change_nothing),
        cmocka_unit_test(slow_numbers_agree_with_what_if_on_each_map),
        cmocka_unit_test(the_batch_shown_is_the_one_that_trains),
        cmocka_unit_test(lines_are_completed),
        cmocka_unit_test(history_is_bounded_and_even),
        cmocka_unit_test(curves_keep_their_shape_however_long),
    };
    openblas_set_num_threads(1); /* as the program does, for the inspector */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
