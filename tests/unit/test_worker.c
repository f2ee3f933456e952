#include "unit.h"

#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include "opo/base/worker.h"

enum { SPIN = -1 };

struct tally {
    int sum, count;
    atomic_int spins;
};

static struct error err;

/* A number is added up and published; SPIN works until it is cancelled. */
static void handle(struct worker *worker, void *context, const void *request)
{
    struct tally *tally = context;
    const int number = *(const int *)request;
    if (number == SPIN) {
        tally->spins++;
        while (!cancelled(worker_cancel_flag(worker)))
            sched_yield();
        return;
    }
    tally->sum = tally->sum * 3 % 1000003 + number;
    worker_say(worker, MESSAGE_NOTE, "%d", ++tally->count);
    int *frame = shared_block_new(sizeof *frame);
    if (frame) {
        *frame = tally->sum;
        worker_publish(worker, frame);
    }
}

static const struct worker_ops ops = {sizeof(int), handle, NULL};

static bool signalled(int wakeup)
{
    return poll(&(struct pollfd){.fd = wakeup, .events = POLLIN}, 1, 0) == 1;
}

static void requests_keep_their_order_and_the_newest_frame_wins(void **state)
{
    (void)state;
    struct tally tally = {0};
    const int wakeup = wakeup_open(&err);
    struct worker *worker = worker_new(&ops, &tally, wakeup, &err);
    require_ok(worker, err);
    assert_null(worker_frame(worker));
    int expected = 0;
    for (int i = 1; i <= 500; i++) {
        require(worker_post(worker, &i, WORKER_IN_TURN));
        expected = expected * 3 % 1000003 + i;
        worker_latch(worker);
    }
    worker_wait(worker);
    assert_false(worker_busy(worker));
    const int *frame = shared_block_hold(worker_frame(worker));
    int heard = 0;
    for (struct message message; worker_take_message(worker, &message);)
        assert_int_equal(strtol(message.text, NULL, 10), ++heard);
    assert_int_equal(heard, 500);
    assert_true(signalled(wakeup));
    wakeup_clear(wakeup);
    assert_false(signalled(wakeup));
    worker_delete(worker);
    require(frame);
    assert_int_equal(*frame, expected);
    shared_block_release(frame);
    close(wakeup);
}

static void an_interrupt_cancels_all_that_came_before_and_nothing_after(void **state)
{
    (void)state;
    struct tally tally = {0};
    struct worker *worker = worker_new(&ops, &tally, -1, &err);
    require_ok(worker, err);
    for (int i = 0; i < 3; i++)
        require(worker_post(worker, &(int){SPIN}, WORKER_IN_TURN));
    assert_true(worker_busy(worker));
    require(worker_post(worker, &(int){7}, WORKER_INTERRUPT));
    worker_wait(worker);
    assert_int_equal(tally.spins, 3);
    assert_false(cancelled(worker_cancel_flag(worker)));

    /* Ending cancels too, and still handles what waits. */
    require(worker_post(worker, &(int){SPIN}, WORKER_IN_TURN));
    require(worker_post(worker, &(int){1}, WORKER_IN_TURN));
    worker_delete(worker);
    assert_int_equal(tally.count, 2);
}

static void only_a_latch_changes_what_the_client_sees(void **state)
{
    (void)state;
    struct tally tally = {0};
    struct message message;
    struct worker *worker = worker_new(&ops, &tally, -1, &err);
    require_ok(worker, err);
    require(worker_post(worker, &(int){5}, WORKER_IN_TURN));
    require(worker_post(worker, &(int){SPIN}, WORKER_IN_TURN));
    while (tally.spins == 0)
        sched_yield();
    assert_null(worker_frame(worker));
    assert_false(worker_take_message(worker, &message));
    require(worker_latch(worker) && worker_take_message(worker, &message));
    assert_int_equal(*(const int *)worker_frame(worker), 5);
    worker_delete(worker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_keep_their_order_and_the_newest_frame_wins),
        cmocka_unit_test(an_interrupt_cancels_all_that_came_before_and_nothing_after),
        cmocka_unit_test(only_a_latch_changes_what_the_client_sees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
