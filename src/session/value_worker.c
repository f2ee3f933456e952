#include "opo/session/value_worker.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "opo/base/clock.h"
#include "opo/base/worker.h"

enum { NICENESS = 10 };

static const double frame_interval = 0.2;

struct order {
    bool wanted;
    struct value_request request;
};

struct value_worker {
    struct worker *worker;
    /* The rest is the worker's. */
    struct order order;
    struct valuation valuation;
    double published_at;
};

static void publish(struct value_worker *values, struct worker *worker)
{
    values->published_at = clock_seconds();
    struct valuation *frame = shared_block_new(sizeof *frame);
    if (!frame)
        return;
    *frame = values->valuation;
    struct range_curve *curve = &frame->curve;
    for (int i = 1; i < curve->done; i++)
        curve->points[i].route =
            arena_copy(shared_block_arena(frame), curve->points[i].route, route_bytes(curve->grid));
    worker_publish(worker, frame);
}

static void show_progress(void *context, double fraction, const char *activity)
{
    (void)activity;
    struct value_worker *values = context;
    values->valuation.fraction = fraction;
    if (clock_seconds() - values->published_at >= frame_interval)
        publish(values, values->worker);
}

static void take_order(struct worker *worker, void *context, const void *request)
{
    (void)worker;
    struct value_worker *values = context;
    values->order = *(const struct order *)request;
}

static double measure(struct worker *worker, void *context)
{
    struct value_worker *values = context;
    if (!values->order.wanted)
        return WORKER_IDLE;
    values->order.wanted = false;
    /* On Linux this is one thread's, and the pool inherits it: training and keys come first. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    const struct value_request *request = &values->order.request;
    struct valuation *valuation = &values->valuation;
    *valuation = (struct valuation){
        .recipe = request->settings.recipe, .budget = request->budget, .running = true};
    publish(values, worker);

    struct error err;
    struct arena arena = {0};
    const struct progress_callbacks callbacks = {worker_cancel_flag(worker), show_progress, NULL,
                                                 values};
    struct job_runner runner = {.pool = pool_new(0, &err), .callbacks = &callbacks};
    if (!(runner.pool && value_measure(request, &runner, &valuation->curve, &arena, &err)) &&
        !cancelled(callbacks.cancel))
        valuation->failure = err;
    valuation->running = false;
    publish(values, worker);
    job_runner_done(&runner);
    pool_delete(runner.pool);
    arena_done(&arena);
    return WORKER_IDLE;
}

struct value_worker *value_worker_new(int wakeup, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct order), take_order, measure};
    struct value_worker *values = calloc(1, sizeof *values);
    if (!values) {
        FAIL_MEMORY(err);
        return NULL;
    }
    values->worker = worker_new(&ops, values, wakeup, err);
    if (values->worker)
        return values;
    free(values);
    return NULL;
}

void value_worker_delete(struct value_worker *values)
{
    if (values)
        worker_delete(values->worker);
    free(values);
}

bool value_worker_start(struct value_worker *values, const struct value_request *request, struct error *err)
{
    struct order order = {.wanted = request != NULL};
    if (request)
        order.request = *request;
    return (!request || value_check(request, err)) &&
           (worker_post(values->worker, &order, WORKER_INTERRUPT) || FAIL_MEMORY(err));
}

bool value_worker_busy(struct value_worker *values)
{
    return worker_busy(values->worker);
}

const struct valuation *value_worker_frame(struct value_worker *values)
{
    return worker_frame(values->worker);
}
