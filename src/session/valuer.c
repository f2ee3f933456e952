#include "opo/session/valuer.h"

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

struct valuer {
    struct worker *worker;
    /* The rest is the worker's. */
    struct order order;
    struct valuation valuation;
    double published_at;
};

static void publish(struct valuer *valuer, struct worker *worker)
{
    valuer->published_at = clock_seconds();
    struct valuation *frame = shared_block_new(sizeof *frame);
    if (!frame)
        return;
    *frame = valuer->valuation;
    struct range_curve *curve = &frame->curve;
    for (int i = 1; i < curve->done; i++)
        curve->points[i].route =
            arena_copy(shared_block_arena(frame), curve->points[i].route, route_bytes(curve->grid));
    worker_publish(worker, frame);
}

static void show_progress(void *context, double fraction, const char *activity)
{
    (void)activity;
    struct valuer *valuer = context;
    valuer->valuation.fraction = fraction;
    if (clock_seconds() - valuer->published_at >= frame_interval)
        publish(valuer, valuer->worker);
}

static void take_order(struct worker *worker, void *context, const void *request)
{
    (void)worker;
    struct valuer *valuer = context;
    valuer->order = *(const struct order *)request;
}

static double measure(struct worker *worker, void *context)
{
    struct valuer *valuer = context;
    if (!valuer->order.wanted)
        return WORKER_IDLE;
    valuer->order.wanted = false;
    /* On Linux this is one thread's, and the pool inherits it: training and keys come first. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    const struct value_request *request = &valuer->order.request;
    struct valuation *valuation = &valuer->valuation;
    *valuation = (struct valuation){
        .recipe = request->settings.recipe, .budget = request->budget, .running = true};
    publish(valuer, worker);

    struct error err;
    struct arena arena = {0};
    const struct progress_callbacks callbacks = {worker_cancel_flag(worker), show_progress, NULL,
                                                 valuer};
    struct job_runner runner = {.pool = pool_new(0, &err), .callbacks = &callbacks};
    if (!(runner.pool && value_measure(request, &runner, &valuation->curve, &arena, &err)) &&
        !cancelled(callbacks.cancel))
        valuation->failure = err;
    valuation->running = false;
    publish(valuer, worker);
    job_runner_done(&runner);
    pool_delete(runner.pool);
    arena_done(&arena);
    return WORKER_IDLE;
}

struct valuer *valuer_new(int wakeup, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct order), take_order, measure};
    struct valuer *valuer = calloc(1, sizeof *valuer);
    if (!valuer) {
        FAIL_MEMORY(err);
        return NULL;
    }
    valuer->worker = worker_new(&ops, valuer, wakeup, err);
    if (valuer->worker)
        return valuer;
    free(valuer);
    return NULL;
}

void valuer_delete(struct valuer *valuer)
{
    if (valuer)
        worker_delete(valuer->worker);
    free(valuer);
}

bool valuer_start(struct valuer *valuer, const struct value_request *request, struct error *err)
{
    struct order order = {.wanted = request != NULL};
    if (request)
        order.request = *request;
    return (!request || value_check(request, err)) &&
           (worker_post(valuer->worker, &order, WORKER_INTERRUPT) || FAIL_MEMORY(err));
}

bool valuer_busy(struct valuer *valuer)
{
    return worker_busy(valuer->worker);
}

const struct valuation *valuer_valuation(struct valuer *valuer)
{
    return worker_frame(valuer->worker);
}
