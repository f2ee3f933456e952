#include "frame_export.h"

#include "opo/ui/figures.h"

static struct specimen specimen_of(const struct frame *frame)
{
    const struct outcome *outcome = &frame->outcome;
    const struct shown_map *map = &frame->map;
    return (struct specimen){.shape = frame->shape,
                             .pi = outcome->pi,
                             .route = outcome->route,
                             .seen = outcome->seen,
                             .closed = frame->closed,
                             .range = frame->standing.range,
                             .split = map->split,
                             .map = map->index,
                             .photos = map->photos,
                             .costs = outcome->costs,
                             .true_costs = map->costs,
                             .path = outcome->on_path,
                             .best_path = map->on_best_path,
                             .cost = outcome->cost,
                             .best_cost = map->best_cost};
}

static struct curve curve_of(const struct frame *frame, enum series_kind kind)
{
    const struct series *series = &frame->branch->series[kind];
    return (struct curve){series->count, series->steps, series->values};
}

static bool export_saved_weights(const char *run, const char *folder, struct error *err)
{
    struct saved_run saved;
    const bool ok = saved_run_read(&saved, run, err) &&
                    (!saved.policy.weights || export_weights(&saved, folder, err));
    saved_run_done(&saved);
    return ok;
}

bool frame_export(struct session *session, const char *folder, struct error *err)
{
    const struct frame *frame = session_frame(session);
    if (frame->standing.activity == ACTIVITY_PREPARING)
        return FAIL(err, "there is nothing to export yet");
    const struct specimen specimen = specimen_of(frame);
    const struct learning_curves curves = {curve_of(frame, SERIES_REGRET),
                                           curve_of(frame, SERIES_LOSS),
                                           frame->standing.status.blind_regret};
    const char *run = session_folder(session);
    return export_begin(folder, err) &&
           export_numbers(&specimen, &curves, frame->standing.status.step, folder, err) &&
           run_figures_write(&specimen, &curves, folder, err) &&
           (!run || export_saved_weights(run, folder, err));
}
