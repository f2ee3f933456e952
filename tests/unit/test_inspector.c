#include "unit.h"

#include <sched.h>
#include <stdio.h>

#include "opo/session/inspector.h"

/* Gives the `inspector` command these words, and does not wait. */
static void post(struct inspector *inspector, const char *line)
{
    char text[128], *rest;
    const char *words[4];
    struct error err;
    struct verb_call call = {.context = inspector, .words = words};
    snprintf(text, sizeof text, "%s", line);
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[call.count++] = word;
    require_ok(inspector_part(inspector).verbs[0].run(&call, &err), err);
}

static const struct snapshot *run(struct inspector *inspector, const char *line)
{
    post(inspector, line);
    worker_wait(inspector_worker(inspector));
    const struct snapshot *snapshot = inspector_frame(inspector)->snapshot;
    require(snapshot);
    return snapshot;
}

static int set_up(void **state)
{
    struct error err;
    *state = inspector_new(-1, NULL, &err);
    return !*state;
}

static int tear_down(void **state)
{
    inspector_delete(*state);
    return 0;
}

static void steps_on_and_back(void **state)
{
    const struct snapshot *first = run(*state, "pause");
    assert_int_equal(first->iteration, 0);
    assert_string_equal(first->subject, "biobjective");
    assert_string_equal(first->stages[run(*state, "step stage")->stage], "k-means");
    const struct snapshot *second = run(*state, "step 2");
    assert_int_equal(second->iteration, 2);
    assert_string_equal(second->stages[second->stage], "assign");
    require(second->loss < first->loss);
    assert_string_equal(first->stages[run(*state, "back stage")->stage], "update");
    assert_int_equal(run(*state, "back")->iteration, 1);
    assert_ptr_equal(run(*state, "go 2"), second);
    assert_ptr_equal(run(*state, "back 99"), first);
    post(*state, "step 3");
    assert_ptr_equal(run(*state, "back 2 stages"), second);
}

static void interruptions_change_no_bit(void **state)
{
    run(*state, "set observations 100");
    const struct snapshot *calm = run(*state, "finish");
    const double loss = calm->loss, unknown = calm->unknowns[0].value;
    const int iterations = calm->iteration;
    run(*state, "rewind");
    run(*state, "set seed 1");
    for (int i = 0; i < 60; i++) {
        post(*state, "finish");
        while (worker_busy(inspector_worker(*state)) && !inspector_frame(*state)->working) {
            sched_yield();
            worker_latch(inspector_worker(*state));
        }
        post(*state, i % 2 ? "pause" : "back stage");
    }
    const struct snapshot *stormy = run(*state, "finish");
    assert_int_equal(stormy->iteration, iterations);
    assert_near(stormy->loss, loss, 0);
    assert_near(stormy->unknowns[0].value, unknown, 0);
}

static void breaks_where_observations_change_cluster(void **state)
{
    struct message message;
    inspector_break_on_change(*state, true);
    const struct snapshot *stopped = run(*state, "finish");
    require(!stopped->finished && worker_take_message(inspector_worker(*state), &message) &&
            message.kind == MESSAGE_NOTE);
    assert_contains(message.text, "changed cluster");
    const struct layer *observed = stopped->charts[0].layers;
    while (observed->role != LAYER_OBSERVED)
        observed++;
    int moved = 0;
    for (int i = 0; i < observed->points.count; i++)
        moved += observed->groups[i] != observed->former_groups[i];
    require(moved > 0);
    assert_int_equal(stopped->changed, moved);
}

static void a_setting_replays_and_a_failure_keeps_the_subject(void **state)
{
    struct message message;
    const double loss = run(*state, "step 2")->loss;
    const struct snapshot *finer = run(*state, "set clusters 21");
    assert_int_equal(finer->iteration, 2);
    assert_int_equal(finer->clusters, 21);
    require(finer->loss < loss);
    assert_ptr_equal(run(*state, "open missing.json missing.csv"), finer);
    require(worker_take_message(inspector_worker(*state), &message) &&
            message.kind == MESSAGE_FAILURE);
    assert_contains(message.text, "missing.json");
}

static void online_examples_approach_their_truth(void **state)
{
    const char *const lines[] = {"example utility", "example budget", "example transshipment",
                                 "example drift"};
    for (int i = 0; i < 4; i++) {
        const double error = run(*state, lines[i])->error;
        const struct snapshot *later = run(*state, "go 400");
        assert_int_equal(later->iteration, 400);
        require(later->error < 0.7 * error && later->loss < 2 * later->true_loss);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(steps_on_and_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(interruptions_change_no_bit, set_up, tear_down),
        cmocka_unit_test_setup_teardown(breaks_where_observations_change_cluster, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_setting_replays_and_a_failure_keeps_the_subject, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(online_examples_approach_their_truth, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
