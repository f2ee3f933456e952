/* What commands and views ask of a session: messages, requests and frames. */
#include "session_state.h"

#include <argz.h>
#include <stdarg.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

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

struct worker *session_add_worker(struct session *session, const struct worker_ops *ops,
                                  void *context, struct error *err)
{
    struct worker *worker = worker_new(ops, context, session->wakeup, err);
    session_attach(session, &(struct session_part){.worker = worker});
    return worker;
}

void session_listen(struct session *session, session_listener *listener, void *context)
{
    session->listener = listener;
    session->listener_context = context;
}

bool session_say(struct session *session, enum message_kind kind, const char *format, ...)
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
        return true;
    if (kind == MESSAGE_FAILURE) {
        session->failures++;
        error_set(&session->last_failure, "%s", text);
    }
    if (session->listener && !(kind == MESSAGE_FAILURE && session->script_waits))
        session->listener(session->listener_context, kind, text);
    return true;
}

bool session_may_write(struct session *session, const char *path, struct error *err)
{
    struct new_files *files = session->script_waits ? session->new_files : NULL;
    if (!files)
        return true;
    for (char *name = NULL; (name = argz_next(files->names, files->size, name));)
        if (strcmp(name, path) == 0)
            return true;
    if (file_exists(path))
        return FAIL(err, "%s exists, and a lesson writes only new files", path);
    return argz_add(&files->names, &files->size, path) == 0 || FAIL_MEMORY(err);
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
    if (selection_changes_seen(selection))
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

void session_request_analysis(struct session *session)
{
    const struct analysis_key key = wanted_analysis(session);
    struct worker *worker = session->evaluator.worker;
    const bool asked =
        same_subject(session->asked, key) && same_state(session->asked.state, key.state);
    if (!key.details || asked || requests_pending(session) ||
        (answers(session, session->asked, key) && worker_busy(worker)))
        return;
    uint8_t *seen = shared_block_new((size_t)session->selection.counts.sensors);
    if (seen)
        selection_seen(&session->selection, session->snapshot->current.policy.route, seen);
    const struct analysis_request request = {key, shared_block_hold(session->snapshot), seen};
    if (seen && worker_post(worker, &request, WORKER_INTERRUPT)) {
        session->asked = key;
        return;
    }
    shared_block_release(request.snapshot);
    shared_block_release(seen);
}

bool session_workers_busy(const struct session *session)
{
    for (int i = 0; i < session->part_count; i++) {
        const struct session_part *part = &session->parts[i];
        if ((part->worker && worker_busy(part->worker)) ||
            (part->busy && part->busy(part->context)))
            return true;
    }
    return requests_pending(session);
}

bool session_defer(struct session *session, struct error *err)
{
    session->deferring = true;
    return FAIL(err, "that is still being opened");
}

bool session_busy(struct session *session)
{
    session_request_analysis(session);
    const struct analysis_key key = wanted_analysis(session);
    const struct analysis *analysis = worker_frame(session->evaluator.worker);
    return session->snapshot->awaited || *session->deferred ||
           (key.details && !(analysis && answers(session, analysis->key, key))) ||
           session_workers_busy(session);
}

static bool looks_inside(unsigned details)
{
    return details & (DETAIL_TENSORS | DETAIL_PROBE);
}

static bool lacks_batch(const struct session *session)
{
    return !session->snapshot->batch_sought &&
           activity_is_stopped(session->snapshot->progress.activity);
}

bool session_need_batch(struct session *session, struct error *err)
{
    atomic_store(&session->driver.batch_watched, session->batch_pinned = true);
    return !lacks_batch(session) ||
           (session_post(session, (struct request){.kind = REQUEST_SNAPSHOT}, err) &&
            session_defer(session, err));
}

void session_want(struct session *session, unsigned details)
{
    enum member_choice *choice = &session->selection.member_choice;
    const bool inside = looks_inside(details), moved = inside != looks_inside(session->details);
    if (details & DETAIL_MAPS)
        *choice = MIN(*choice, MEMBER_NONE);
    else if (moved && *choice != MEMBER_ASKED_FOR && *choice != ROW_ASKED_FOR)
        *choice = inside ? MEMBER_AUTOMATIC : MEMBER_NONE;
    session->stale |= details != session->details;
    session->details = details;
    atomic_store(&session->driver.tensors_watched, inside);
    atomic_store(&session->driver.batch_watched, inside || session->batch_pinned);
    struct error ignored;
    if (moved && inside && (lacks_batch(session) || requests_pending(session)))
        session_post(session, (struct request){.kind = REQUEST_SNAPSHOT}, &ignored);
    session_request_analysis(session);
}

const struct frame *session_frame_with(struct session *session, unsigned details)
{
    details |= session->details;
    if (!session->stale && !(details & ~session->framed_details))
        return session->frame;
    struct error err;
    const struct analysis *analysis = worker_frame(session->evaluator.worker);
    struct frame *frame =
        frame_new(&session->selection, session->snapshot, analysis, details, &err);
    session->stale = false;
    session->framed_details = details;
    if (!frame) {
        session_say(session, MESSAGE_FAILURE, "%s", err.message);
        return session->frame;
    }
    shared_block_release(session->frame);
    return session->frame = frame;
}

const struct frame *session_frame(struct session *session)
{
    session_request_analysis(session);
    return session_frame_with(session, 0);
}
