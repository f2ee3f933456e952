#include "flight_trainer.h"

#include <math.h>

#include "opo/base/macros.h"

/* `sensors` is 0 if there is no route. */
static void publish(struct worker *worker, struct flight flight, int sensors)
{
    struct flight *frame = shared_block_new(sizeof *frame);
    if (!frame)
        return;
    *frame = flight;
    if (sensors)
        frame->route = arena_copy(shared_block_arena(frame), flight.route, route_size(sensors));
    worker_publish(worker, frame);
}

static bool train(struct worker *worker, const struct flight_order *order, struct flight flight,
                  struct error *err)
{
    const atomic_bool *cancel = worker_cancel_flag(worker);
    struct settings settings = order->settings;
    OWNED(dataset_close)
    struct dataset *data = dataset_open_with_costs(&settings.data, &order->costs,
                                                   1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err);
    OWNED(pool_delete) struct pool *pool = data ? pool_new(0, err) : NULL;
    if (!pool)
        return false;
    settings_scale_epochs(&settings, dataset_count(data, SPLIT_TRAIN),
                          (struct epoch_shares){order->budget, order->budget, order->budget});
    OWNED(trainer_delete) struct trainer *trainer = trainer_new(&settings, data, pool, err);
    while (trainer && !flight.finished && !cancelled(cancel)) {
        if (trainer_advance(trainer, cancel, err) > ADVANCE_CANCELLED)
            return false;
        const struct train_status *status = trainer_status(trainer);
        struct policy policy = trainer_current(trainer);
        flight.fraction = (double)status->step / (double)MAX(trainer_planned_steps(trainer), 1);
        flight.blind_regret = status->blind_regret;
        flight.finished = status->phase == PHASE_DONE;
        if (flight.finished && !trainer_result(trainer, &policy, &flight.regret, err))
            return false;
        flight.route = policy.route;
        if (flight.finished || worker_frame_due(worker))
            publish(worker, flight, dataset_counts(data)->sensors);
    }
    return trainer;
}

static void take_order(struct worker *worker, void *turn, const void *request)
{
    const struct flight_order *order = request;
    const struct flight flight = {.subject = order->subject,
                                  .ordered = order->budget > 0,
                                  .iteration = order->iteration,
                                  .regret = NAN};
    struct error err;
    publish(worker, flight, 0);
    pthread_mutex_lock(turn);
    if (flight.ordered && !cancelled(worker_cancel_flag(worker)) &&
        !train(worker, order, flight, &err)) {
        worker_say(worker, MESSAGE_FAILURE, "%s", err.message);
        publish(worker, (struct flight){0}, 0);
    }
    pthread_mutex_unlock(turn);
}

const struct worker_ops flight_trainer_ops = {sizeof(struct flight_order), take_order, NULL};

int flights_differing(const struct flight *a, const struct flight *b, struct grid grid)
{
    int count = 0;
    for (int tile = 0; a->route && b->route && tile < grid_size(grid); tile++)
        count += a->route->seen[tile] != b->route->seen[tile];
    return count;
}
