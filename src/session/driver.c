/* Running, stepping and seeking. */
#include "driver.h"

#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

const char *const activity_names[] = {"preparing", "paused", "running",  "slow motion",
                                      "seeking",   "done",   "diverged", NULL};

/* A seek that is over sooner shows nothing but its end. */
static const double quiet_seek_seconds = 0.15;

static const struct train_status *status_of(const struct driver *driver)
{
    return trainer_status(driver->timeline.branch->trainer);
}

static bool is_training(const struct driver *driver)
{
    return driver->activity == ACTIVITY_RUNNING || driver->activity == ACTIVITY_SLOW;
}

static void restart_pace(struct driver *driver)
{
    driver->pace.at = clock_seconds();
    driver->pace.maps_done = status_of(driver)->maps_done;
}

static double measure_pace(struct driver *driver)
{
    const double seconds = clock_seconds() - driver->pace.at;
    const int64_t maps = status_of(driver)->maps_done - driver->pace.maps_done;
    if (driver->activity != ACTIVITY_RUNNING)
        return driver->pace.maps_per_second = 0;
    if (seconds >= 1 || (driver->pace.maps_per_second == 0 && seconds >= 0.1)) {
        driver->pace.maps_per_second = (double)MAX(maps, 0) / seconds;
        restart_pace(driver);
    }
    return driver->pace.maps_per_second;
}

static void name_culprit(struct driver *driver, const struct batch_report *batch)
{
    const struct batch_member *members = batch->members;
    int worst = batch->by_loss[0];
    for (int i = 0; driver->culprit_wanted == CULPRIT_BY_GRADIENT && i < batch->size; i++)
        worst = members[i].share > members[worst].share ? i : worst;
    driver->culprit = worst;
    driver->culprits++;
    char cause[LABEL_SIZE] = "";
    if (driver->activity == ACTIVITY_DIVERGED)
        text_append(cause, sizeof cause, " diverged, at rate %g",
                    trainer_settings(driver->timeline.branch->trainer)->rate);
    worker_say(
        driver->worker, MESSAGE_NOTE,
        "step %lld%s: the worst in the batch is member %d, training %s %d, with a loss of %.3g",
        (long long)batch->step, cause, worst, dataset_shape(driver->timeline.data) ? "map" : "row",
        members[worst].row, members[worst].loss);
}

/* Training at full speed never comes here. False if it was cut short. */
static bool find_batch(struct driver *driver)
{
    struct error err;
    const atomic_bool *cancel = worker_cancel_flag(driver->worker);
    if (!timeline_report_batch(&driver->timeline, cancel, &err) && !cancelled(cancel))
        worker_say(driver->worker, MESSAGE_FAILURE, "%s", err.message);
    return driver->timeline.batch || !cancelled(cancel);
}

static struct trainer_snapshot *take_snapshot(struct driver *driver)
{
    const bool sought = activity_is_stopped(driver->activity) &&
                        (driver->culprit_wanted || atomic_load(&driver->batch_watched)) &&
                        find_batch(driver);
    const struct batch_report *batch = sought ? driver->timeline.batch : NULL;
    if (batch && driver->culprit_wanted)
        name_culprit(driver, batch);
    driver->culprit_wanted = CULPRIT_NONE;
    const bool all = driver->activity != ACTIVITY_RUNNING || atomic_load(&driver->tensors_watched);
    struct trainer_snapshot *snapshot =
        trainer_snapshot_new(&driver->timeline, driver_compared(driver), all);
    if (!snapshot)
        return NULL;
    const bool ended = driver->activity == ACTIVITY_PAUSED && timeline_ended(&driver->timeline);
    snapshot->progress.activity = ended ? ACTIVITY_DONE : driver->activity;
    snapshot->progress.maps_per_second = measure_pace(driver);
    snapshot->requests_done = driver->requests_done;
    snapshot->awaited = driver->awaited;
    shared_block_keep(snapshot, batch);
    snapshot->batch = batch;
    snapshot->batch_sought = sought;
    snapshot->culprits = driver->culprits;
    snapshot->culprit = driver->culprit;
    if (batch && snapshot->progress.last_stage == STAGE_LOSS)
        snapshot->progress.loss = batch->loss;
    return snapshot;
}

static void publish(struct driver *driver)
{
    const struct trainer_snapshot *snapshot = take_snapshot(driver);
    if (snapshot)
        worker_publish(driver->worker, snapshot);
}

static void publish_preparing(struct driver *driver)
{
    const enum activity activity = driver->activity;
    driver->activity = ACTIVITY_PREPARING;
    publish(driver);
    driver->activity = activity;
}

static void set_going(struct driver *driver, enum activity activity)
{
    if (driver->activity != activity)
        restart_pace(driver);
    driver->activity = activity;
    driver->awaited = false;
    driver->until.number = 0;
}

/* Every stop saves, and prepares for going back. */
static void halt(struct driver *driver)
{
    struct error err;
    struct timeline *timeline = &driver->timeline;
    set_going(driver, driver->activity == ACTIVITY_DIVERGED ? ACTIVITY_DIVERGED : ACTIVITY_PAUSED);
    /* Without milestones, the first gap would be the whole run. */
    driver->gaps_to_fill = timeline->read_only ? 0 : 8;
    const bool complete = timeline_ended(timeline) && timeline->branch->unfinished;
    if (complete ? !archive_finish(timeline, &err) : !archive_save(timeline, &err))
        worker_say(driver->worker, MESSAGE_FAILURE, "%s", err.message);
}

/* Training cannot pass a divergence. With a breakpoint on NaN that is a stop like any other. */
static void report_divergence(struct driver *driver, const char *message)
{
    driver->activity = ACTIVITY_DIVERGED;
    if (status_of(driver)->stage == STAGE_BACKWARD) /* else the update is to blame, not a member */
        driver->culprit_wanted = CULPRIT_BY_LOSS;
    for (int i = 0; i < driver->breakpoints.count; i++) {
        const struct breakpoint *breakpoint = &driver->breakpoints.list[i];
        if (breakpoint->kind == BREAK_NAN) {
            worker_say(driver->worker, MESSAGE_NOTE, "breakpoint %d (nan): %s", breakpoint->number,
                       message);
            return;
        }
    }
    worker_say(driver->worker, MESSAGE_FAILURE, "%s", message);
}

static bool tick(struct driver *driver)
{
    struct error err;
    const enum advance result =
        timeline_tick(&driver->timeline, worker_cancel_flag(driver->worker), &err);
    if (result == ADVANCE_DIVERGED)
        report_divergence(driver, err.message);
    if (result == ADVANCE_FAILED) {
        driver->activity = ACTIVITY_PAUSED;
        worker_say(driver->worker, MESSAGE_FAILURE, "%s", err.message);
    }
    return result == ADVANCE_OK;
}

static struct moment moment_of(const struct driver *driver)
{
    const struct timeline *timeline = &driver->timeline;
    const struct trainer *trainer = timeline->branch->trainer;
    const size_t sensors = (size_t)timeline_sensors(timeline);
    return (struct moment){timeline_progress(timeline),
                           checksum(trainer_current(trainer).route->seen, sensors, 0), trainer};
}

static bool breaks(struct driver *driver, const struct moment *before)
{
    const struct moment after = moment_of(driver);
    char reason[LABEL_SIZE];
    bool hit = driver->until.number && breakpoint_hit(&driver->until, before, &after, reason);
    if (hit)
        driver->culprit_wanted = breakpoint_culprit(&driver->until);
    for (int i = 0; i < driver->breakpoints.count; i++) {
        const struct breakpoint *breakpoint = &driver->breakpoints.list[i];
        if (!breakpoint_hit(breakpoint, before, &after, reason))
            continue;
        worker_say(driver->worker, MESSAGE_NOTE, "breakpoint %d (%s) at step %lld: %s",
                   breakpoint->number, breakpoint->label, (long long)after.progress.status.step,
                   reason);
        driver->culprit_wanted = MAX(driver->culprit_wanted, breakpoint_culprit(breakpoint));
        hit = true;
    }
    return hit;
}

/* One stage on. Returns false, with the activity changed, if training has to stop there. */
static bool go_on(struct driver *driver)
{
    const struct moment before = moment_of(driver);
    const bool ticked = !timeline_ended(&driver->timeline) && tick(driver);
    if (is_training(driver) &&
        ((ticked && breaks(driver, &before)) || timeline_ended(&driver->timeline)))
        driver->activity = ACTIVITY_PAUSED;
    return is_training(driver);
}

static bool unit_ended(const struct driver *driver, enum unit unit, int64_t step_before)
{
    const struct train_status *status = status_of(driver);
    const int64_t into_phase = status->step - status->phase_start;
    if (unit == UNIT_STAGE || status->step == step_before)
        return unit == UNIT_STAGE;
    return unit == UNIT_BATCH || into_phase == 0 ||
           (unit == UNIT_EPOCH &&
            into_phase % trainer_steps_per_epoch(driver->timeline.branch->trainer) == 0);
}

static void step_on(struct driver *driver, enum unit unit, int64_t count)
{
    const double started = clock_seconds();
    set_going(driver, ACTIVITY_RUNNING);
    while (count > 0 && !cancelled(worker_cancel_flag(driver->worker))) {
        const int64_t step = status_of(driver)->step;
        if (!go_on(driver))
            return;
        count -= unit_ended(driver, unit, step);
        if (count > 0 && clock_seconds() - started > 0.03 && worker_frame_due(driver->worker))
            publish(driver);
    }
}

/* Passes breakpoints by. A way back that is cut short ends where it began. */
static bool seek(struct driver *driver, struct position target, struct error *err)
{
    struct timeline *timeline = &driver->timeline;
    const double started = clock_seconds();
    if (!archive_save(timeline, err) || !timeline_approach(timeline, target, err))
        return false;
    set_going(driver, ACTIVITY_SEEKING);
    if (position_step(timeline->position) > position_step(target))
        worker_say(driver->worker, MESSAGE_NOTE, "this run keeps no earlier state than step %lld",
                   (long long)position_step(timeline->position));
    while (!timeline_reached(timeline, target)) {
        if (cancelled(worker_cancel_flag(driver->worker)) || !tick(driver))
            return !position_before(timeline->position, timeline->branch->parked) ||
                   timeline_restore(timeline, timeline->branch, timeline->branch->parked, err);
        if (clock_seconds() - started > quiet_seek_seconds && worker_frame_due(driver->worker))
            publish(driver);
    }
    return true;
}

/* The last step, not after this one, at which a batch, an epoch or a phase began. */
static int64_t unit_start(const struct branch *branch, enum unit unit, int64_t step)
{
    int64_t phase_start = 0;
    for (int phase = 0; phase <= PHASE_DONE; phase++)
        if (branch->phase_starts[phase] <= step)
            phase_start = MAX(phase_start, branch->phase_starts[phase]);
    if (unit == UNIT_EPOCH)
        return step - (step - phase_start) % trainer_steps_per_epoch(branch->trainer);
    return unit == UNIT_PHASE ? phase_start : step;
}

static bool step_back(struct driver *driver, enum unit unit, int64_t count, struct error *err)
{
    const struct timeline *timeline = &driver->timeline;
    if (unit == UNIT_STAGE) {
        for (bool moved = true; moved && count > 0; count--) {
            const struct position from = timeline->position;
            if (!seek(driver, timeline_one_back(timeline), err))
                return false;
            moved = position_before(timeline->position, from);
        }
        return true;
    }
    int64_t step = status_of(driver)->step + !trainer_between_steps(timeline->branch->trainer);
    for (; count > 0 && step > 0; count--)
        step = unit_start(timeline->branch, unit, step - 1);
    return seek(driver, position_of_step(step), err);
}

static void continue_until(struct driver *driver, const struct breakpoint *until)
{
    const struct train_progress progress = timeline_progress(&driver->timeline);
    if (until->number && breakpoint_holds(until, &progress)) {
        halt(driver);
        return;
    }
    set_going(driver, ACTIVITY_RUNNING);
    driver->awaited = true;
    driver->until = *until;
}

/* Only the state at the tip knows the best step of the whole branch. */
static bool go_to(struct driver *driver, int64_t step, struct error *err)
{
    if (step < 0 && !seek(driver, driver->timeline.branch->tip, err))
        return false;
    return step == GOTO_LAST ||
           seek(driver, position_of_step(step < 0 ? status_of(driver)->best_step : step), err);
}

static bool obey(struct driver *driver, const struct request *request, struct error *err)
{
    bool ok = true;
    switch (request->kind) {
    case REQUEST_PAUSE:
        break;
    case REQUEST_RESUME:
        set_going(driver, request->number > 0 ? ACTIVITY_SLOW : ACTIVITY_RUNNING);
        driver->slow_seconds = request->number;
        driver->next_stage_at = 0;
        return true;
    case REQUEST_CONTINUE:
        continue_until(driver, &request->until);
        return true;
    case REQUEST_STEP:
        step_on(driver, request->unit, request->count);
        break;
    case REQUEST_BACK:
        ok = step_back(driver, request->unit, request->count, err);
        break;
    case REQUEST_GOTO:
        ok = go_to(driver, request->count, err);
        break;
    case REQUEST_BREAKPOINTS:
        driver->breakpoints = *(const struct breakpoints *)request->block;
        return true;
    case REQUEST_SNAPSHOT:
        return true;
    default:
        if (!driver_edit(driver, request, err))
            return false;
        restart_pace(driver);
        return true;
    }
    halt(driver);
    return ok;
}

static void handle(struct worker *worker, void *context, const void *posted)
{
    (void)worker;
    struct driver *driver = context;
    const struct request *request = posted;
    struct error err;
    if (!obey(driver, request, &err))
        worker_say(driver->worker, MESSAGE_FAILURE, "%s", err.message);
    shared_block_release(request->block);
    driver->requests_done++;
    publish(driver);
}

/* While paused, replays a stretch behind the present for the keyframes that this leaves, so that
 * holding a key that steps back never meets a long replay. */
static double fill_gap(struct driver *driver)
{
    struct timeline *timeline = &driver->timeline;
    struct position end;
    struct error err;
    if (driver->gaps_to_fill == 0 || !history_gap(timeline, &end) || !timeline_park(timeline, &err))
        return WORKER_IDLE;
    driver->gaps_to_fill--;
    const struct keyframe *start = history_gap(timeline, &end);
    bool ok = start && timeline_restore(timeline, timeline->branch, start->position, &err);
    while (ok && !timeline_reached(timeline, end) && !worker_has_request(driver->worker))
        ok = timeline_tick(timeline, worker_cancel_flag(driver->worker), &err) == ADVANCE_OK;
    if (ok)
        history_keep(timeline, &err);
    if (!timeline_restore(timeline, timeline->branch, timeline->branch->parked, &err)) {
        worker_say(driver->worker, MESSAGE_FAILURE, "%s", err.message);
        publish(driver);
    }
    return 0;
}

static double work(struct worker *worker, void *context)
{
    struct driver *driver = context;
    if (!is_training(driver))
        return fill_gap(driver);
    const bool slow = driver->activity == ACTIVITY_SLOW;
    const double wait = driver->next_stage_at - clock_seconds();
    if (slow && wait > 0)
        return wait;
    if (!go_on(driver))
        halt(driver);
    driver->next_stage_at = clock_seconds() + driver->slow_seconds;
    if (driver->activity != ACTIVITY_RUNNING ||
        (trainer_between_steps(driver->timeline.branch->trainer) && worker_frame_due(worker)))
        publish(driver);
    return 0;
}

bool driver_open(struct driver *driver, const struct session_options *options,
                 const struct settings *settings, struct error *err)
{
    struct timeline *timeline = &driver->timeline;
    const bool reopening =
        !options->settings || (options->resume && options->folder && run_exists(options->folder));
    driver->activity = ACTIVITY_PAUSED;
    driver->before_setup = publish_preparing;
    timeline->no_milestones = options->no_milestones;
    if (!timeline_plant(timeline, 1, settings, err))
        return false;
    if (!reopening)
        return options->unsaved || archive_create(timeline, options->folder, err);
    timeline->read_only = options->unsaved;
    if (!archive_reopen(timeline, options->folder, err))
        return false;
    if (timeline->read_only)
        *timeline->folder = '\0';
    return true;
}

bool driver_start(struct driver *driver, int wakeup, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct request), handle, work};
    const struct timeline *timeline = &driver->timeline;
    /* The worker stays asleep, and reads none of this, until its first request. */
    if (!(driver->worker = worker_new(&ops, driver, wakeup, err)))
        return false;
    if (*timeline->notice.message && !timeline->read_only)
        worker_say(driver->worker, MESSAGE_NOTE, "%s", timeline->notice.message);
    for (int i = 0; i < timeline->branch_count; i++)
        if (timeline->branches[i]->run && run_notice(timeline->branches[i]->run))
            worker_say(driver->worker, MESSAGE_NOTE, "%s", run_notice(timeline->branches[i]->run));
    publish(driver);
    return worker_latch(driver->worker) || FAIL_MEMORY(err);
}
