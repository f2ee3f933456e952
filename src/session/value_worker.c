#include "opo/session/value_worker.h"

#include <sys/resource.h>
#include <unistd.h>

#include "session_state.h"

enum { NICENESS = 10 };

struct value_order {
    bool wanted;
    struct value_request request;
};

struct value_job {
    struct worker *worker;
    struct valuation valuation;
};

static void publish(const struct value_job *job)
{
    struct valuation *frame = shared_block_new(sizeof *frame);
    if (!frame)
        return;
    *frame = job->valuation;
    value_curve_move(&frame->curve, shared_block_arena(frame));
    worker_publish(job->worker, frame);
}

static void show_progress(void *context, double fraction, const char *activity)
{
    (void)activity;
    struct value_job *job = context;
    job->valuation.fraction = fraction;
    if (worker_frame_due(job->worker))
        publish(job);
}

static void measure(struct worker *worker, void *context, const void *posted)
{
    (void)context;
    const struct value_order *order = posted;
    if (!order->wanted || cancelled(worker_cancel_flag(worker)))
        return;
    /* On Linux this is one thread's, and the pool inherits it: training and keys come first. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    const struct value_request *request = &order->request;
    struct value_job job = {
        worker, {.recipe = request->settings.recipe, .budget = request->budget, .running = true}};
    publish(&job);

    struct error err;
    struct arena arena = {0};
    const struct progress_callbacks callbacks = {worker_cancel_flag(worker), show_progress, NULL,
                                                 &job};
    struct job_runner runner = {.pool = pool_new(0, &err), .callbacks = &callbacks};
    if (!(runner.pool && value_measure(request, &runner, &job.valuation.curve, &arena, &err)) &&
        !cancelled(callbacks.cancel)) {
        job.valuation.failure = err;
        worker_say(worker, MESSAGE_FAILURE, "value: %s", err.message);
    }
    job.valuation.running = false;
    publish(&job);
    job_runner_done(&runner);
    pool_delete(runner.pool);
    arena_done(&arena);
}

bool session_measure_value(struct session *session, const struct value_request *request,
                           struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct value_order), measure, NULL};
    struct value_order order = {.wanted = request != NULL};
    if (request && !value_check(request, err))
        return false;
    if (request)
        order.request = *request;
    if (!session->value_worker) {
        if (!(session->value_worker = worker_new(&ops, NULL, session->wakeup, err)))
            return false;
        session_attach(session, &(struct session_part){.worker = session->value_worker});
    }
    return worker_post(session->value_worker, &order, WORKER_INTERRUPT) || FAIL_MEMORY(err);
}

const struct valuation *session_valuation(const struct session *session)
{
    return session->value_worker ? worker_frame(session->value_worker) : NULL;
}
