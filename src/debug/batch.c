/* The batch to show where training has stopped. */
#include "opo/debug/timeline.h"

#include "opo/base/worker.h"

/* The batch that has just trained is found by replay, unless that takes longer than this. */
static const double replay_seconds = 0.5;
enum { UNTIMED_REPLAY_STEPS = 16 };

static bool can_replay_update(const struct timeline *timeline)
{
    if (timeline_last_stage(timeline) != STAGE_UPDATE || timeline_just_edited(timeline))
        return false;
    const struct position before = timeline_one_back(timeline);
    const struct position kept =
        history_find(&timeline->history, timeline->branch, before)->position;
    const int64_t steps = position_step(before) - position_step(kept);
    return !position_before(before, kept) &&
           (timeline->step_seconds > 0 ? (double)steps * timeline->step_seconds <= replay_seconds
                                       : steps <= UNTIMED_REPLAY_STEPS);
}

static bool report_here(struct timeline *timeline, const atomic_bool *cancel, struct error *err)
{
    struct trainer *trainer = timeline->branch->trainer;
    if (!trainer_has_batch(trainer))
        return true;
    OWNED(shared_block_release)
    struct batch_report *report = checked(shared_block_new(sizeof *report), err);
    return report &&
           trainer_report_batch(trainer, report, shared_block_arena(report), cancel, err) &&
           (timeline->batch = TAKE(report));
}

/* The weights that it trained with are gone, so this goes back to just before the update. */
static bool report_before_update(struct timeline *timeline, const atomic_bool *cancel,
                                 struct error *err)
{
    const struct position before = timeline_one_back(timeline);
    if (!timeline_approach(timeline, before, err))
        return false;
    bool ok = true;
    while (ok && !timeline_reached(timeline, before))
        ok = timeline_tick(timeline, cancel, err) == ADVANCE_OK;
    ok = ok && report_here(timeline, cancel, err);
    return timeline_restore(timeline, timeline->branch, timeline->branch->parked, err) && ok;
}

bool timeline_report_batch(struct timeline *timeline, const atomic_bool *cancel, struct error *err)
{
    const struct edit *edit = timeline->branch->edits[timeline->position.edits - 1];
    const bool updated =
        timeline_last_stage(timeline) == STAGE_UPDATE && !timeline_just_edited(timeline);
    const int64_t step = position_step(timeline->position);
    const struct batch_report *old = timeline->batch_edit == edit ? timeline->batch : NULL;
    const bool replays = can_replay_update(timeline);
    if (old && (old->step == step - updated || (old->step == step && !replays)))
        return true;
    shared_block_release(timeline->batch);
    timeline->batch = NULL;
    timeline->batch_edit = edit;
    return (!replays || report_before_update(timeline, cancel, err)) &&
           (timeline->batch || report_here(timeline, cancel, err));
}
