#include "figure.h"

#include "opo/io/file.h"
#include "opo/session/value_worker.h"
#include "opo/ui/figures.h"
#include "opo/ui/inspector_export.h"

enum { MAX_EXPORTS = 10000 };

/* It holds its shared blocks. */
struct export_job {
    const struct frame *frame;
    const struct valuation *valuation;
    const struct inspector_frame *inspected; /* NULL if it has no snapshot yet */
    struct inspector_display display;
    double price;
    char folder[PATH_SIZE], run[PATH_SIZE];
};

static bool export_saved_weights(const char *run, const char *folder, struct error *err)
{
    SCOPED(saved_run_done) struct saved_run saved = {0};
    return saved_run_read(&saved, run, err) &&
           (!saved.policy.weights || export_weights(&saved, folder, err));
}

static bool write_all(const struct export_job *job, struct error *err)
{
    const struct frame *frame = job->frame;
    const struct train_status *status = &frame->progress.status;

    const struct learning_curves curves = {frame->branch->series[SERIES_REGRET],
                                           frame->branch->series[SERIES_LOSS],
                                           status->blind_regret};
    const bool valued = job->valuation && job->valuation->curve.done > 1;
    return export_numbers(&frame->prediction, &curves, status->step, job->folder, err) &&
           run_figures_write(&frame->prediction, &curves, job->folder, err) &&
           (!valued || value_export(&job->valuation->curve, job->price, job->folder, err)) &&
           (!job->inspected ||
            inspector_export(job->inspected->snapshot, &job->display, job->folder, err)) &&
           (!*job->run || export_saved_weights(job->run, job->folder, err));
}

static void release_job(const struct export_job *job)
{
    shared_block_release(job->frame);
    shared_block_release(job->valuation);
    shared_block_release(job->inspected);
}

static void take_job(struct worker *worker, void *context, const void *request)
{
    (void)context;
    const struct export_job *job = request;
    struct error err;
    if (write_all(job, &err))
        worker_say(worker, MESSAGE_NOTE, "exported to %s", job->folder);
    else
        worker_say(worker, MESSAGE_FAILURE, "%s", err.message);
    release_job(job);
}

struct worker *exporter_new(struct session *session, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct export_job), take_job, NULL};
    struct worker *worker = worker_new(&ops, NULL, session_wakeup(session), err);
    if (worker)
        session_attach(session, &(struct session_part){.worker = worker});
    return worker;
}

bool exporter_start(struct worker *exporter, struct session *session, const char *folder,
                    double price, struct error *err)
{
    const struct frame *frame = session_frame(session);
    if (frame->progress.activity == ACTIVITY_PREPARING)
        return FAIL(err, "there is nothing to export yet");
    if (worker_busy(exporter))
        return session_defer(session, err);
    struct export_job job = {.price = price};
    const char *run = session_folder(session);
    snprintf(job.run, sizeof job.run, "%s", run ? run : "");
    snprintf(job.folder, sizeof job.folder, "%s", folder ? folder : "");
    for (int i = 1; !folder && i <= MAX_EXPORTS && (i == 1 || file_exists(job.folder)); i++)
        snprintf(job.folder, sizeof job.folder, "opo-export-%d", i);
    if (!session_may_write(session, job.folder, err) || !export_begin(job.folder, err))
        return false;
    struct inspector *inspector = session_inspector(session);
    job.display = *inspector_display(inspector);
    const struct inspector_frame *inspected = inspector_frame(inspector);
    job.inspected = inspected->snapshot ? shared_block_hold(inspected) : NULL;
    const struct valuation *valuation = session_valuation(session);
    job.frame = shared_block_hold(frame);
    job.valuation = valuation ? shared_block_hold(valuation) : NULL;
    if (worker_post(exporter, &job, WORKER_IN_TURN))
        return true;
    release_job(&job);
    return FAIL_MEMORY(err);
}
