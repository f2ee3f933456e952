#include "frame_export.h"

#include <stdlib.h>

#include "opo/base/worker.h"
#include "opo/io/file.h"
#include "opo/ui/figures.h"
#include "opo/ui/inspector_export.h"

enum { MAX_EXPORTS = 10000 };

/* It holds its shared blocks, and copies of what the next frame may overwrite. */
struct order {
    struct prediction prediction;
    struct arena copies;
    const struct frame *frame;
    const struct valuation *valuation;
    const struct inspector_frame *inspected; /* NULL if it has no snapshot yet */
    struct inspector_display display;
    double price;
    char folder[PATH_SIZE], run[PATH_SIZE];
};

struct exporter {
    struct session *session;
    struct worker *worker;
};

static struct prediction prediction_of(const struct frame *frame, struct arena *copies)
{
    const size_t tiles = (size_t)grid_size(frame->shape->grid);
    const struct outcome *outcome = &frame->outcome;
    const struct shown_map *map = &frame->map;
    return (struct prediction){
        .shape = frame->shape,
        .pi = outcome->pi,
        .route = arena_copy(copies, outcome->route, route_bytes(frame->shape->grid)),
        .seen = outcome->seen,
        .closed = frame->closed,
        .range = frame->progress.range,
        .split = map->split,
        .map = map->index,
        .photos = arena_copy(copies, map->photos, tiles * map_tile_bytes(frame->shape)),
        .costs = outcome->costs,
        .true_costs = arena_copy(copies, map->costs, tiles * sizeof *map->costs),
        .path = outcome->on_path,
        .best_path = map->on_best_path,
        .cost = outcome->cost,
        .best_cost = map->best_cost};
}

static bool export_saved_weights(const char *run, const char *folder, struct error *err)
{
    struct saved_run saved;
    const bool ok = saved_run_read(&saved, run, err) &&
                    (!saved.policy.weights || export_weights(&saved, folder, err));
    saved_run_done(&saved);
    return ok;
}

static bool write_all(const struct order *order, struct error *err)
{
    const struct frame *frame = order->frame;
    const struct train_status *status = &frame->progress.status;

    const struct learning_curves curves = {frame->branch->series[SERIES_REGRET],
                                           frame->branch->series[SERIES_LOSS],
                                           status->blind_regret};
    const bool valued = order->valuation && order->valuation->curve.done > 1;
    return export_numbers(&order->prediction, &curves, status->step, order->folder, err) &&
           run_figures_write(&order->prediction, &curves, order->folder, err) &&
           (!valued || value_export(&order->valuation->curve, order->price, order->folder, err)) &&
           (!order->inspected ||
            inspector_export(order->inspected->snapshot, &order->display, order->folder, err)) &&
           (!*order->run || export_saved_weights(order->run, order->folder, err));
}

static void release_order(const struct order *order)
{
    struct arena copies = order->copies;
    arena_done(&copies);
    shared_block_release(order->frame);
    shared_block_release(order->valuation);
    shared_block_release(order->inspected);
}

static void take_order(struct worker *worker, void *context, const void *request)
{
    (void)context;
    const struct order *order = request;
    struct error err;
    if (write_all(order, &err))
        worker_say(worker, MESSAGE_NOTE, "exported to %s", order->folder);
    else
        worker_say(worker, MESSAGE_FAILURE, "%s", err.message);
    release_order(order);
}

struct exporter *exporter_new(struct session *session, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct order), take_order, NULL};
    struct exporter *exporter = calloc(1, sizeof *exporter);
    if (!exporter) {
        FAIL_MEMORY(err);
        return NULL;
    }
    exporter->session = session;
    exporter->worker = worker_new(&ops, NULL, session_wakeup(session), err);
    session_attach(session, &(struct session_part){.worker = exporter->worker});
    if (exporter->worker)
        return exporter;
    free(exporter);
    return NULL;
}

void exporter_delete(struct exporter *exporter)
{
    if (exporter)
        worker_delete(exporter->worker);
    free(exporter);
}

bool exporter_start(struct exporter *exporter, const char *folder,
                    const struct valuation *valuation, double price, struct error *err)
{
    const struct frame *frame = session_frame(exporter->session);
    if (frame->progress.activity == ACTIVITY_PREPARING)
        return FAIL(err, "there is nothing to export yet");
    if (worker_busy(exporter->worker))
        return session_defer(exporter->session, err);
    struct order order = {.price = price};
    const char *run = session_folder(exporter->session);
    snprintf(order.run, sizeof order.run, "%s", run ? run : "");
    snprintf(order.folder, sizeof order.folder, "%s", folder ? folder : "");
    for (int i = 1; !folder && i <= MAX_EXPORTS && (i == 1 || file_exists(order.folder)); i++)
        snprintf(order.folder, sizeof order.folder, "opo-export-%d", i);
    if (!export_begin(order.folder, err))
        return false;
    struct inspector *inspector = session_inspector(exporter->session);
    order.display = *inspector_display(inspector);
    const struct inspector_frame *inspected = inspector_frame(inspector);
    order.inspected = inspected->snapshot ? shared_block_hold(inspected) : NULL;
    order.frame = shared_block_hold(frame);
    order.valuation = valuation ? shared_block_hold(valuation) : NULL;
    order.prediction = prediction_of(frame, &order.copies);
    if (!order.copies.failed && worker_post(exporter->worker, &order, WORKER_IN_TURN))
        return true;
    release_order(&order);
    return FAIL_MEMORY(err);
}
