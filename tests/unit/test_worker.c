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
    tally->count++;
    int *frame = shared_block_new(sizeof *frame);
    if (frame) {
        *frame = tally->sum;
        worker_publish(worker, frame);
    }
}

static const struct worker_ops ops = {sizeof(int), handle, NULL};

static bool rings(int wakeup)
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
        worker_frame(worker);
    }
    worker_wait(worker);
    assert_false(worker_busy(worker));
    const int *frame = shared_block_hold(worker_frame(worker));
    assert_true(rings(wakeup));
    wakeup_clear(wakeup);
    assert_false(rings(wakeup));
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_keep_their_order_and_the_newest_frame_wins),
        cmocka_unit_test(an_interrupt_cancels_all_that_came_before_and_nothing_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
