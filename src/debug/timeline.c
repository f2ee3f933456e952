/* Moving along a branch. */
#include "opo/debug/timeline.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "opo/base/clock.h"
#include "opo/base/macros.h"

/* Going one stage back replays at most this much work; more for a state that is slow to copy. */
static const double keyframe_seconds = 0.045, seconds_per_byte = 1e-8;

struct position timeline_locate(const struct timeline *timeline, int edits)
{
    const struct train_status *status = trainer_status(timeline->branch->trainer);
    return (struct position){status->step * STAGE_COUNT + status->stage, edits};
}

struct position position_of_step(int64_t step)
{
    return (struct position){step * STAGE_COUNT, INT_MAX};
}

static const struct edit *last_edit(const struct timeline *timeline)
{
    return timeline->branch->edits[timeline->position.edits - 1];
}

static const struct edit *edit_due(const struct timeline *timeline)
{
    const struct branch *branch = timeline->branch;
    const struct position here = timeline->position;
    const bool due = here.edits < branch->edit_count && branch->edits[here.edits]->key <= here.key;
    return due ? branch->edits[here.edits] : NULL;
}

bool timeline_at_tip(const struct timeline *timeline)
{
    return !position_before(timeline->position, timeline->branch->tip);
}

bool timeline_ended(const struct timeline *timeline)
{
    return trainer_status(timeline->branch->trainer)->phase == PHASE_DONE && !edit_due(timeline);
}

bool timeline_just_edited(const struct timeline *timeline)
{
    return timeline->position.edits > 1 && last_edit(timeline)->key_after == timeline->position.key;
}

int timeline_last_stage(const struct timeline *timeline)
{
    const struct trainer *trainer = timeline->branch->trainer;
    const struct train_status *status = trainer_status(trainer);
    for (int stage = (int)status->stage - 1; stage >= 0; stage--)
        if (trainer_has_stage(trainer, (enum stage)stage))
            return stage;
    return status->step > 0 ? STAGE_UPDATE : -1;
}

struct position timeline_one_back(const struct timeline *timeline)
{
    const struct position here = timeline->position;
    if (timeline_just_edited(timeline))
        return (struct position){last_edit(timeline)->key, here.edits - 1};
    const int stage = timeline_last_stage(timeline);
    const int64_t step = position_step(here) - (stage == STAGE_UPDATE);
    return stage < 0 ? here : (struct position){step * STAGE_COUNT + stage, here.edits};
}

void recent_add(struct recent *recent, const struct step_record *record)
{
    if (!isnan(record->loss))
        recent->loss = record->loss;
    if (!isnan(record->val_regret)) {
        recent->previous_regret = recent->regret;
        recent->regret = record->val_regret;
    }
}

bool timeline_apply(struct timeline *timeline, const struct edit *edit, struct error *err)
{
    struct trainer *trainer = timeline->branch->trainer;
    const struct train_status *status = trainer_status(trainer);
    const double kept_regret = status->best_val_regret;
    if (edit->pi ? !trainer_set_pi(trainer, edit->pi, err)
                 : !trainer_configure(trainer, edit->settings, err))
        return false;
    if (status->best_val_regret != kept_regret) /* a new route was validated afresh */
        recent_add(&timeline->recent,
                   &(struct step_record){.loss = NAN, .val_regret = status->best_val_regret});
    return true;
}

/* `row` is NULL unless a step has ended. */
static bool extend_tip(struct timeline *timeline, const struct metric_row *row, struct error *err)
{
    struct branch *branch = timeline->branch;
    const struct train_status *status = trainer_status(branch->trainer);
    branch->tip = timeline->position;
    branch->phase_starts[status->phase] = status->phase_start;
    branch->unsaved = branch->unfinished = true;
    if (!row)
        return true;
    curves_add(branch->curves, row->step, &row->record);
    return !branch->run || (run_record(branch->run, row, err) &&
                            run_save_if_due(branch->run, branch->trainer, err));
}

static void count_time(struct timeline *timeline, double seconds, bool step_ended)
{
    enum { STEPS_REMEMBERED = 16 };
    timeline->unkept_seconds += seconds;
    timeline->step_seconds += seconds / STEPS_REMEMBERED;
    if (step_ended)
        timeline->step_seconds *= 1 - 1.0 / STEPS_REMEMBERED;
}

enum advance timeline_tick(struct timeline *timeline, const atomic_bool *cancel, struct error *err)
{
    struct trainer *trainer = timeline->branch->trainer;
    const struct train_status *status = trainer_status(trainer);
    const struct edit *edit = edit_due(timeline);
    const int64_t step = status->step, phase = status->phase;
    const double started = clock_seconds();
    if (edit && !timeline_apply(timeline, edit, err))
        return ADVANCE_FAILED;
    const enum advance result = edit ? ADVANCE_OK : trainer_advance(trainer, cancel, err);
    if (result != ADVANCE_OK)
        return result;

    const struct metric_row row = {status->step, phase, status->record};
    const bool step_ended = status->step > step;
    timeline->position = timeline_locate(timeline, timeline->position.edits + (edit != NULL));
    count_time(timeline, clock_seconds() - started, step_ended);
    if (step_ended)
        recent_add(&timeline->recent, &row.record);
    if (position_before(timeline->branch->tip, timeline->position) &&
        !extend_tip(timeline, step_ended ? &row : NULL, err))
        return ADVANCE_FAILED;
    const double interval =
        MAX(keyframe_seconds, seconds_per_byte * (double)trainer_state_size(trainer));
    return timeline->unkept_seconds < interval || history_keep(timeline, err) ? ADVANCE_OK
                                                                              : ADVANCE_FAILED;
}

bool timeline_park(struct timeline *timeline, struct error *err)
{
    struct branch *branch = timeline->branch;
    const struct policy policy = trainer_current(branch->trainer);
    const int sensors = timeline_sensors(timeline);
    if (!history_keep(timeline, err))
        return false;
    branch->parked = timeline->position;
    branch->regret = timeline->recent.regret;
    branch->best_regret = trainer_status(branch->trainer)->best_val_regret;
    branch->visit = ++timeline->visits;
    memcpy(branch->policy.weights, policy.weights,
           tensor_bytes(trainer_tensor(branch->trainer, "weights")));
    memcpy(branch->policy.pi, policy.pi, (size_t)sensors * sizeof(double));
    memcpy(branch->policy.route, policy.route, route_size(sensors));
    return true;
}

bool timeline_restore(struct timeline *timeline, struct branch *branch, struct position position,
                      struct error *err)
{
    const struct keyframe *keyframe = history_find(&timeline->history, branch, position);
    if (!trainer_use_settings(branch->trainer, keyframe->edit->settings, err))
        return false;
    trainer_restore(branch->trainer, keyframe->state);
    timeline->branch = branch;
    timeline->position = keyframe->position;
    timeline->recent = keyframe->recent;
    timeline->unkept_seconds = 0;
    return true;
}

bool timeline_approach(struct timeline *timeline, struct position target, struct error *err)
{
    return timeline_park(timeline, err) &&
           timeline_restore(timeline, timeline->branch, target, err);
}

bool timeline_reached(const struct timeline *timeline, struct position target)
{
    const struct position here = timeline->position;
    return timeline_ended(timeline) ||
           (here.key >= target.key && (here.edits >= target.edits || !edit_due(timeline)));
}
