#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "session_state.h"

static bool choose_settings(const struct session_options *options, struct settings *settings,
                            struct error *err)
{
    if (options->settings) {
        *settings = *options->settings;
        return true;
    }
    struct saved_run saved;
    const bool ok = saved_run_read(&saved, options->folder, err);
    if (ok)
        *settings = saved.settings;
    saved_run_done(&saved);
    return ok &&
           (!options->data ||
            option_set_named(settings_table, settings, "data", options->data, err)) &&
           run_data_exist(&settings->data, err);
}

static void attach_own_parts(struct session *session)
{
    const struct session_part parts[] = {{.verbs = run_verbs},
                                         {.verbs = break_verbs},
                                         {.verbs = edit_verbs},
                                         {.verbs = look_verbs},
                                         {.verbs = what_if_verbs},
                                         {.verbs = script_verbs},
                                         inspector_part(session->inspector)};
    for (int i = 0; i < COUNT_OF(parts); i++)
        session_attach(session, &parts[i]);
}

static bool set_up(struct session *session, const struct session_options *options,
                   struct error *err)
{
    struct settings settings;
    struct driver *driver = &session->driver;
    if (!choose_settings(options, &settings, err) || (session->wakeup = wakeup_open(err)) < 0 ||
        !(session->data = dataset_open(&settings.data, 1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err)) ||
        !(session->pool = pool_new(options->threads, err)))
        return false;
    driver->timeline.data = session->data;
    driver->timeline.pool = session->pool;
    if (!driver_open(driver, options, &settings, err) ||
        !selection_init(&session->selection, session->data, err) ||
        !evaluator_init(&session->evaluator, session->data, session->wakeup, err) ||
        !(session->inspector = inspector_new(session->wakeup, NULL, err)) ||
        !driver_start(driver, session->wakeup, err))
        return false;
    attach_own_parts(session);
    session->snapshot = shared_block_hold(worker_frame(driver->worker));
    session->frame = selection_frame(&session->selection, session->snapshot, NULL, 0, err);
    return session->frame && session_add_breakpoint(session, "nan", err) &&
           session_post(session,
                        (struct request){.kind = options->paused ? REQUEST_PAUSE : REQUEST_RESUME},
                        err);
}

struct session *session_new(const struct session_options *options, struct error *err)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session) {
        FAIL_MEMORY(err);
        return NULL;
    }
    session->wakeup = -1;
    if (set_up(session, options, err))
        return session;
    session_delete(session);
    return NULL;
}

static void stop_workers(struct session *session)
{
    worker_delete(session->driver.worker);
    session->driver.worker = NULL;
    evaluator_done(&session->evaluator);
}

bool session_finish(struct session *session, struct error *err)
{
    stop_workers(session);
    return !*session->driver.timeline.folder || archive_finish(&session->driver.timeline, err);
}

void session_delete(struct session *session)
{
    if (!session)
        return;
    stop_workers(session);
    inspector_delete(session->inspector);
    worker_delete(session->value_worker);
    shared_block_release(session->frame);
    shared_block_release(session->snapshot);
    shared_block_release(session->framed_analysis);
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

int session_wakeup(const struct session *session)
{
    return session->wakeup;
}

struct inspector *session_inspector(const struct session *session)
{
    return session->inspector;
}

bool session_quitting(const struct session *session)
{
    return session->quitting;
}

void session_attach(struct session *session, const struct session_part *part)
{
    if (session->part_count < MAX_PARTS)
        session->parts[session->part_count++] = *part;
}

void session_listen(struct session *session, session_listener *listener, void *context)
{
    session->listener = listener;
    session->listener_context = context;
}

void session_say(struct session *session, enum message_kind kind, const char *format, ...)
{
    char text[4 * VERB_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *line = text, *end; line; line = end ? end + 1 : NULL) {
        if ((end = strchr(line, '\n')))
            *end = '\0';
        text_make_printable(line);
        if (end)
            *end = '\n';
    }
    if (session->deferring)
        return;
    if (kind == MESSAGE_FAILURE) {
        session->failures++;
        error_set(&session->last_failure, "%s", text);
    }
    if (session->listener && !(kind == MESSAGE_FAILURE && session->script_waits))
        session->listener(session->listener_context, kind, text);
}

static bool requests_pending(const struct session *session)
{
    return session->snapshot->requests_done < session->requests_posted;
}

enum activity session_intent(const struct session *session)
{
    const enum activity activity =
        requests_pending(session) ? session->intended : session->snapshot->progress.activity;
    return activity == ACTIVITY_RUNNING || activity == ACTIVITY_SLOW ? activity : ACTIVITY_PAUSED;
}

bool session_post(struct session *session, struct request request, struct error *err)
{
    /* A request cuts a long stage of free training short, but only a pause undoes other requests.
     */
    const bool urgent = request.kind == REQUEST_PAUSE ||
                        (!requests_pending(session) && session_intent(session) != ACTIVITY_PAUSED);
    if (!worker_post(session->driver.worker, &request,
                     urgent ? WORKER_INTERRUPT : WORKER_IN_TURN)) {
        shared_block_release(request.block);
        return FAIL_MEMORY(err);
    }
    if (request.kind == REQUEST_RESUME || request.kind == REQUEST_CONTINUE)
        session->intended = request.number > 0 ? ACTIVITY_SLOW : ACTIVITY_RUNNING;
    else
        session->intended = request.kind > REQUEST_GOTO ? session_intent(session) : ACTIVITY_PAUSED;
    session->pausing = request.kind == REQUEST_PAUSE;
    session->requests_posted++;
    return true;
}

static struct analysis_key wanted_analysis(const struct session *session)
{
    const struct selection *selection = &session->selection;
    const struct trainer_snapshot *snapshot = session->snapshot;
    unsigned details =
        (session->details | session->pinned_details) & (DETAIL_MAPS | DETAIL_AGREEMENT);
    if (selection_changes_tiles(selection))
        details |= DETAIL_REGRETS;
    return (struct analysis_key){details, selection->changes, snapshot->name};
}

static bool same_subject(struct analysis_key a, struct analysis_key b)
{
    return a.details == b.details && a.what_if == b.what_if;
}

/* While training runs, any recent state will do. */
static bool answers(const struct session *session, struct analysis_key given,
                    struct analysis_key wanted)
{
    return same_subject(given, wanted) &&
           (same_state(given.state, wanted.state) || session_intent(session) != ACTIVITY_PAUSED);
}

static void request_analysis(struct session *session)
{
    const struct analysis_key key = wanted_analysis(session);
    struct worker *worker = session->evaluator.worker;
    const bool asked =
        same_subject(session->asked, key) && same_state(session->asked.state, key.state);
    if (!key.details || asked || requests_pending(session) ||
        (answers(session, session->asked, key) && worker_busy(worker)))
        return;
    const bool altered = selection_changes_tiles(&session->selection);
    uint8_t *seen = altered ? shared_block_new((size_t)session->selection.tiles) : NULL;
    if (seen)
        selection_seen(&session->selection, session->snapshot->current.policy.route, seen);
    const struct analysis_request request = {key, shared_block_hold(session->snapshot), seen};
    if ((seen || !altered) && worker_post(worker, &request, WORKER_INTERRUPT)) {
        session->asked = key;
        return;
    }
    shared_block_release(request.snapshot);
    shared_block_release(seen);
}

static bool latch(struct session *session, struct worker *worker)
{
    const bool changed = worker_latch(worker);
    for (struct message message; worker_take_message(worker, &message);)
        session_say(session, message.kind, "%s", message.text);
    return changed;
}

static bool parts_busy(const struct session *session)
{
    for (int i = 0; i < session->part_count; i++) {
        const struct session_part *part = &session->parts[i];
        if ((part->worker && worker_busy(part->worker)) ||
            (part->busy && part->busy(part->context)))
            return true;
    }
    return false;
}

bool session_defer(struct session *session, struct error *err)
{
    session->deferring = true;
    return FAIL(err, "that is still being opened");
}

static void run_deferred(struct session *session)
{
    char lines[sizeof session->deferred];
    struct error err;
    memcpy(lines, session->deferred, sizeof lines);
    *session->deferred = '\0';
    for (char *next = lines; *next;)
        if (!session_execute(session, script_cut_line(&next), &err))
            session_say(session, MESSAGE_FAILURE, "%s", err.message);
}

void session_update(struct session *session)
{
    wakeup_clear(session->wakeup);
    session->deferring = false;
    session->stale |= latch(session, session->evaluator.worker);
    if (latch(session, session->driver.worker)) {
        shared_block_release(session->snapshot);
        session->snapshot = shared_block_hold(worker_frame(session->driver.worker));
        session->stale = true;
    }
    for (int i = 0; i < session->part_count; i++)
        if (session->parts[i].worker)
            latch(session, session->parts[i].worker);
    if (session->selection.stroke_count &&
        session->selection.drawn->length - 1 > session->snapshot->progress.range)
        what_if_reset_tiles(&session->selection); /* the range has shrunk under the drawn route */
    if (*session->deferred && !parts_busy(session))
        run_deferred(session);
    request_analysis(session);
}

bool session_busy(struct session *session)
{
    request_analysis(session);
    const struct analysis_key key = wanted_analysis(session);
    const struct analysis *analysis = worker_frame(session->evaluator.worker);
    return requests_pending(session) || session->snapshot->awaited || *session->deferred ||
           (key.details && !(analysis && answers(session, analysis->key, key))) ||
           parts_busy(session);
}

void session_want(struct session *session, unsigned details)
{
    session->details = details;
    atomic_store(&session->driver.tensors_watched,
                 (details & (DETAIL_TENSORS | DETAIL_PROBE)) != 0);
    request_analysis(session);
}

const struct frame *session_frame_with(struct session *session, unsigned details)
{
    details |= session->details;
    if (!session->stale && !(details & ~session->framed_details))
        return session->frame;
    struct error err;
    const struct analysis *analysis =
        session->evaluator.worker ? worker_frame(session->evaluator.worker) : NULL;
    struct frame *frame =
        selection_frame(&session->selection, session->snapshot, analysis, details, &err);
    session->stale = false;
    session->framed_details = details;
    if (!frame) {
        session_say(session, MESSAGE_FAILURE, "%s", err.message);
        return session->frame;
    }
    shared_block_release(session->frame);
    shared_block_release(session->framed_analysis);
    session->framed_analysis = shared_block_hold(analysis);
    return session->frame = frame;
}

const struct frame *session_frame(struct session *session)
{
    request_analysis(session);
    return session_frame_with(session, 0);
}
