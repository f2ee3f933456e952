#include "flyer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/worker.h"

struct flyer {
    struct worker *worker;
    /* The rest is the worker's. */
    struct flight_log log;
    struct route *routes[TRIP_MAX_GROUPS];
    const struct flight_order *waiting[TRIP_MAX_GROUPS];
    size_t route_size;
    struct pool *pool;
    struct dataset *data;
    struct trainer *trainer;
    int group; /* the trainer's */
};

static void publish(struct flyer *flyer)
{
    struct flight_log *log = shared_block_new(sizeof *log);
    if (!log)
        return;
    *log = flyer->log;
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        if (log->flights[group].ordered && flyer->routes[group])
            log->flights[group].route =
                arena_copy(shared_block_arena(log), flyer->routes[group], flyer->route_size);
    worker_publish(flyer->worker, log);
}

static void end_training(struct flyer *flyer)
{
    trainer_delete(flyer->trainer);
    dataset_close(flyer->data);
    flyer->trainer = NULL;
    flyer->data = NULL;
}

static void forget(struct flyer *flyer, int group)
{
    if (flyer->group == group)
        end_training(flyer);
    shared_block_release(flyer->waiting[group]);
    free(flyer->routes[group]);
    flyer->waiting[group] = NULL;
    flyer->routes[group] = NULL;
    flyer->log.flights[group] = (struct flight){0};
}

static void take_order(struct worker *worker, void *context, const void *request)
{
    (void)worker;
    struct flyer *flyer = context;
    const struct flight_order *order = *(const struct flight_order *const *)request;
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        if (!order || order->subject != flyer->log.subject || order->group == group)
            forget(flyer, group);
    if (order) {
        flyer->log.subject = order->subject;
        flyer->waiting[order->group] = order;
        flyer->log.flights[order->group] =
            (struct flight){.ordered = true, .iteration = order->iteration, .regret = NAN};
    }
    publish(flyer);
}

static bool begin_training(struct flyer *flyer, const struct flight_order *order, struct error *err)
{
    struct settings settings = order->settings;
    settings.data.group = order->group;
    flyer->data = dataset_open_with_costs(&settings.data, &order->costs,
                                          1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err);
    if (!flyer->data || (!flyer->pool && !(flyer->pool = pool_new(0, err))))
        return false;
    settings_resolve_epochs(&settings, dataset_count(flyer->data, SPLIT_TRAIN));
    settings.pretrain_epochs *= order->budget;
    settings.learn_epochs *= order->budget;
    settings.tune_epochs *= order->budget;
    flyer->route_size = route_bytes(dataset_shape(flyer->data)->grid);
    if (!(flyer->trainer = trainer_new(&settings, flyer->data, flyer->pool, err)))
        return false;
    return (flyer->routes[order->group] = calloc(1, flyer->route_size)) || FAIL_MEMORY(err);
}

static bool train_on(struct flyer *flyer, struct error *err)
{
    struct flight *flight = &flyer->log.flights[flyer->group];
    if (trainer_advance(flyer->trainer, worker_cancel_flag(flyer->worker), err) > ADVANCE_CANCELLED)
        return false;
    const struct train_status *status = trainer_status(flyer->trainer);
    struct policy policy = trainer_current(flyer->trainer);
    flight->fraction = (double)status->step / (double)MAX(trainer_planned_steps(flyer->trainer), 1);
    flight->blind_regret = status->blind_regret;
    flight->finished = status->phase == PHASE_DONE;
    if (flight->finished && !trainer_result(flyer->trainer, &policy, &flight->regret, err))
        return false;
    memcpy(flyer->routes[flyer->group], policy.route, flyer->route_size);
    if (flight->finished)
        end_training(flyer);
    return true;
}

static double work(struct worker *worker, void *context)
{
    struct flyer *flyer = context;
    struct error err = {0};
    bool ok = true;
    for (int group = 0; ok && !flyer->trainer && group < TRIP_MAX_GROUPS; group++) {
        if (!flyer->waiting[group])
            continue;
        flyer->group = group;
        ok = begin_training(flyer, flyer->waiting[group], &err);
        shared_block_release(flyer->waiting[group]);
        flyer->waiting[group] = NULL;
    }
    if (ok && !flyer->trainer)
        return WORKER_IDLE;
    if (!ok || !train_on(flyer, &err)) {
        forget(flyer, flyer->group);
        flyer->log.failure = err;
        flyer->log.failures++;
    }
    if (!flyer->trainer || worker_frame_due(worker))
        publish(flyer);
    return 0;
}

struct flyer *flyer_new(int wakeup, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct flight_order *), take_order, work};
    struct flyer *flyer = calloc(1, sizeof *flyer);
    if (!flyer) {
        FAIL_MEMORY(err);
        return NULL;
    }
    if ((flyer->worker = worker_new(&ops, flyer, wakeup, err)))
        return flyer;
    free(flyer);
    return NULL;
}

void flyer_delete(struct flyer *flyer)
{
    if (!flyer)
        return;
    worker_delete(flyer->worker);
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        forget(flyer, group);
    pool_delete(flyer->pool);
    free(flyer);
}

bool flyer_order(struct flyer *flyer, const struct flight_order *order, struct error *err)
{
    if (worker_post(flyer->worker, (const void *)&order, WORKER_INTERRUPT))
        return true;
    shared_block_release(order);
    return FAIL_MEMORY(err);
}

bool flyer_busy(struct flyer *flyer)
{
    return worker_busy(flyer->worker);
}

const struct flight_log *flyer_log(struct flyer *flyer)
{
    static const struct flight_log empty;
    const struct flight_log *log = worker_frame(flyer->worker);
    return log ? log : &empty;
}

int flights_differing(const struct flight *a, const struct flight *b, struct grid grid)
{
    int count = 0;
    for (int tile = 0; a->route && b->route && tile < grid_size(grid); tile++)
        count += a->route->seen[tile] != b->route->seen[tile];
    return count;
}
