#include "flight_trainer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/worker.h"

static void publish(struct flight_trainer *flights)
{
    struct flight_log *log = shared_block_new(sizeof *log);
    if (!log)
        return;
    *log = flights->log;
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        if (log->flights[group].ordered && flights->routes[group])
            log->flights[group].route =
                arena_copy(shared_block_arena(log), flights->routes[group], flights->route_size);
    worker_publish(flights->worker, log);
}

static void end_training(struct flight_trainer *flights)
{
    trainer_delete(flights->trainer);
    dataset_close(flights->data);
    flights->trainer = NULL;
    flights->data = NULL;
}

static void forget(struct flight_trainer *flights, int group)
{
    if (flights->group == group)
        end_training(flights);
    shared_block_release(flights->waiting[group]);
    free(flights->routes[group]);
    flights->waiting[group] = NULL;
    flights->routes[group] = NULL;
    flights->log.flights[group] = (struct flight){0};
}

static void take_order(struct worker *worker, void *context, const void *request)
{
    (void)worker;
    struct flight_trainer *flights = context;
    const struct flight_order *order = *(const struct flight_order *const *)request;
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        if (!order || order->subject != flights->log.subject || order->group == group)
            forget(flights, group);
    if (order) {
        flights->log.subject = order->subject;
        flights->waiting[order->group] = order;
        flights->log.flights[order->group] =
            (struct flight){.ordered = true, .iteration = order->iteration, .regret = NAN};
    }
    publish(flights);
}

static bool begin_training(struct flight_trainer *flights, const struct flight_order *order,
                           struct error *err)
{
    struct settings settings = order->settings;
    settings.data.group = order->group;
    flights->data = dataset_open_with_costs(&settings.data, &order->costs,
                                            1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err);
    if (!flights->data || (!flights->pool && !(flights->pool = pool_new(0, err))))
        return false;
    settings_scale_epochs(&settings, dataset_count(flights->data, SPLIT_TRAIN),
                          (struct epoch_shares){order->budget, order->budget, order->budget});
    flights->route_size = route_size(dataset_counts(flights->data)->sensors);
    if (!(flights->trainer = trainer_new(&settings, flights->data, flights->pool, err)))
        return false;
    return (flights->routes[order->group] = calloc(1, flights->route_size)) || FAIL_MEMORY(err);
}

static bool train_on(struct flight_trainer *flights, struct error *err)
{
    struct flight *flight = &flights->log.flights[flights->group];
    if (trainer_advance(flights->trainer, worker_cancel_flag(flights->worker), err) >
        ADVANCE_CANCELLED)
        return false;
    const struct train_status *status = trainer_status(flights->trainer);
    struct policy policy = trainer_current(flights->trainer);
    flight->fraction =
        (double)status->step / (double)MAX(trainer_planned_steps(flights->trainer), 1);
    flight->blind_regret = status->blind_regret;
    flight->finished = status->phase == PHASE_DONE;
    if (flight->finished && !trainer_result(flights->trainer, &policy, &flight->regret, err))
        return false;
    memcpy(flights->routes[flights->group], policy.route, flights->route_size);
    if (flight->finished)
        end_training(flights);
    return true;
}

static double work(struct worker *worker, void *context)
{
    struct flight_trainer *flights = context;
    struct error err = {0};
    bool ok = true;
    for (int group = 0; ok && !flights->trainer && group < TRIP_MAX_GROUPS; group++) {
        if (!flights->waiting[group])
            continue;
        flights->group = group;
        ok = begin_training(flights, flights->waiting[group], &err);
        shared_block_release(flights->waiting[group]);
        flights->waiting[group] = NULL;
    }
    if (ok && !flights->trainer)
        return WORKER_IDLE;
    if (!ok || !train_on(flights, &err)) {
        forget(flights, flights->group);
        worker_say(worker, MESSAGE_FAILURE, "%s", err.message);
    }
    if (!flights->trainer || worker_frame_due(worker))
        publish(flights);
    return 0;
}

bool flight_trainer_init(struct flight_trainer *flights, int wakeup, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct flight_order *), take_order, work};
    return (flights->worker = worker_new(&ops, flights, wakeup, err));
}

void flight_trainer_done(struct flight_trainer *flights)
{
    worker_delete(flights->worker);
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        forget(flights, group);
    pool_delete(flights->pool);
}

bool flight_trainer_order(const struct flight_trainer *flights, const struct flight_order *order,
                          struct error *err)
{
    if (worker_post(flights->worker, (const void *)&order, WORKER_INTERRUPT))
        return true;
    shared_block_release(order);
    return FAIL_MEMORY(err);
}

int flights_differing(const struct flight *a, const struct flight *b, struct grid grid)
{
    int count = 0;
    for (int tile = 0; a->route && b->route && tile < grid_size(grid); tile++)
        count += a->route->seen[tile] != b->route->seen[tile];
    return count;
}
