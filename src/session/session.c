/* Opening and closing a session, and its tick. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "session_state.h"

static bool choose_settings(const struct session_options *options, struct settings *settings,
                            struct error *err)
{
    if (options->settings) {
        *settings = *options->settings;
        return true;
    }
    SCOPED(saved_run_done) struct saved_run saved;
    if (!saved_run_read(&saved, options->folder, err))
        return false;
    *settings = saved.settings;
    return (!options->data ||
            option_set_named(settings_table, settings, "data", options->data, err)) &&
           run_data_exist(&settings->data, err);
}

struct session *session_new(const struct session_options *options, struct error *err)
{
    OWNED(session_delete) struct session *session = checked(calloc(1, sizeof *session), err);
    if (!session)
        return NULL;
    session->new_files = options->new_files;
    struct settings settings;
    struct driver *driver = &session->driver;
    if ((session->wakeup = wakeup_open(err)) < 0 || !choose_settings(options, &settings, err) ||
        !(session->data = dataset_open(&settings.data, 1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err)) ||
        !(session->pool = pool_new(options->threads, err)))
        return NULL;
    const double share = options->epoch_share;
    if (share > 0)
        settings_scale_epochs(&settings, dataset_count(session->data, SPLIT_TRAIN),
                              (struct epoch_shares){share, share, share});
    struct evaluator *evaluator = &session->evaluator;
    evaluator->rest_seconds = WORKER_IDLE;
    evaluator->data = driver->timeline.data = session->data;
    driver->timeline.pool = session->pool;
    if (!driver_open(driver, options, &settings, err) ||
        !selection_init(&session->selection, session->data, err) ||
        !(evaluator->worker = worker_new(&evaluator_ops, evaluator, session->wakeup, err)) ||
        !(session->inspector = inspector_new(session->wakeup, NULL, err)) ||
        !driver_start(driver, session->wakeup, err))
        return NULL;
    const struct verb *const verbs[] = {run_verbs,     break_verbs,  edit_verbs, look_verbs,
                                        what_if_verbs, script_verbs, NULL};
    for (int i = 0; verbs[i]; i++)
        session->parts[session->part_count++].verbs = verbs[i];
    session->parts[session->part_count++] = inspector_part(session->inspector);
    for (int i = 0; dataset_note(session->data, i); i++)
        worker_say(driver->worker, MESSAGE_NOTE, "%s", dataset_note(session->data, i));
    session->snapshot = shared_block_hold(worker_frame(driver->worker));
    session->frame = frame_new(&session->selection, session->snapshot, NULL, 0, err);
    const struct request first = {.kind = options->paused ? REQUEST_PAUSE : REQUEST_RESUME};
    return session->frame && session_add_breakpoint(session, "nan", err) &&
                   session_post(session, first, err)
               ? TAKE(session)
               : NULL;
}

bool session_finish(struct session *session, struct error *err)
{
    worker_delete(session->driver.worker);
    session->driver.worker = NULL;
    return !*session->driver.timeline.folder || archive_finish(&session->driver.timeline, err);
}

void session_delete(struct session *session)
{
    if (!session)
        return;
    worker_delete(session->driver.worker);
    worker_delete(session->evaluator.worker);
    predictor_delete(session->evaluator.cache.predictor);
    inspector_delete(session->inspector);
    worker_delete(session->value_worker);
    shared_block_release(session->frame);
    shared_block_release(session->snapshot);
    selection_done(&session->selection);
    timeline_done(&session->driver.timeline);
    pool_delete(session->pool);
    dataset_close(session->data);
    if (session->wakeup >= 0)
        close(session->wakeup);
    free(session);
}

const char *session_folder(const struct session *session)
{
    return *session->driver.timeline.folder ? session->driver.timeline.folder : NULL;
}

bool session_branch_folder(const struct session *session, char *path)
{
    const struct timeline *timeline = &session->driver.timeline;
    return session_folder(session) && timeline->branch != timeline->branches[0] &&
           archive_branch_folder(timeline, timeline->branch->number, path);
}

static bool latch(struct session *session, struct worker *worker)
{
    const bool changed = worker_latch(worker);
    for (struct message message; worker_take_message(worker, &message);)
        session_say(session, message.kind, "%s", message.text);
    return changed;
}

static void run_deferred(struct session *session)
{
    char lines[sizeof session->deferred];
    struct error err;
    memcpy(lines, session->deferred, sizeof lines);
    *session->deferred = '\0';
    for (char *next = lines; next;)
        if (!session_execute(session, strsep(&next, "\n"), &err))
            session_say(session, MESSAGE_FAILURE, "%s", err.message);
}

void session_update(struct session *session)
{
    wakeup_clear(session->wakeup);
    session->deferring = false;
    session->stale |= latch(session, session->evaluator.worker);
    if (latch(session, session->driver.worker)) {
        const struct trainer_snapshot *snapshot = worker_frame(session->driver.worker);
        if (snapshot->culprits > session->snapshot->culprits) {
            session->selection.member = snapshot->culprit;
            session->selection.member_choice =
                MAX(session->selection.member_choice, MEMBER_AUTOMATIC);
        }
        shared_block_release(session->snapshot);
        session->snapshot = shared_block_hold(snapshot);
        session->stale = true;
    }
    for (int i = 0; i < session->part_count; i++)
        if (session->parts[i].worker)
            latch(session, session->parts[i].worker);
    if (session->selection.stroke_count &&
        session->selection.drawn->length - 1 > session->snapshot->progress.range)
        selection_reset_seen(&session->selection); /* the range has shrunk under the drawn route */
    if (*session->deferred && !session_workers_busy(session))
        run_deferred(session);
    session_request_analysis(session);
}
