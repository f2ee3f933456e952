/* Reopening a run, with its branches. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/text.h"
#include "opo/debug/breakpoint.h"
#include "opo/debug/timeline.h"
#include "opo/io/json.h"

struct metrics {
    struct metric_row *rows;
    size_t count;
};

static void learn_metrics(struct branch *branch, const struct metrics *metrics)
{
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric_row *row = &metrics->rows[i];
        curves_add(branch->curves, row->step, &row->record);
        if (row->phase >= 0 && row->phase < PHASE_DONE && branch->phase_starts[row->phase] < 0)
            branch->phase_starts[row->phase] = row->step - 1;
    }
}

/* An edit of π may have been listed, and not yet saved, when opo was killed. */
static bool lacks_edit(const struct timeline *timeline, const struct edit *edit, int64_t key)
{
    const size_t bytes = (size_t)timeline_sensors(timeline) * sizeof(double);
    return edit->pi && edit->key == key &&
           memcmp(edit->pi, trainer_current(timeline->branch->trainer).pi, bytes) != 0;
}

/* Takes the trainer's state, fresh from a checkpoint, as the present. */
static void stand_at_checkpoint(struct timeline *timeline, const struct metrics *metrics)
{
    const struct branch *branch = timeline->branch;
    const struct train_status *status = trainer_status(branch->trainer);
    struct position *here = &timeline->position;
    *here = timeline_locate(timeline, 1);
    while (here->edits < branch->edit_count && branch->edits[here->edits]->key <= here->key)
        here->edits++;
    while (lacks_edit(timeline, branch->edits[here->edits - 1], here->key))
        here->edits--;
    timeline->recent = (struct recent){status->best_val_regret, NAN, NAN};
    for (size_t i = 0; i < metrics->count && metrics->rows[i].step <= status->step; i++)
        recent_add(&timeline->recent, &metrics->rows[i].record);
}

/* A milestone that is damaged only makes going back slower. */
static bool load_milestones(struct timeline *timeline, const struct metrics *metrics,
                            struct error *err)
{
    struct branch *branch = timeline->branch;
    for (int i = 0; branch->run && i < run_milestone_count(branch->run); i++) {
        struct error ignored;
        if (!run_restore_milestone(branch->run, i, branch->trainer, &ignored))
            continue;
        stand_at_checkpoint(timeline, metrics);
        const bool usable = position_before(timeline->position, branch->tip) &&
                            !timeline_just_edited(timeline); /* it may precede that edit */
        if (usable && !history_keep(timeline, err))
            return false;
    }
    return timeline_restore(timeline, branch, branch->tip, err);
}

/* A run that took over another's state, or is a branch opened without its edits, cannot be
 * replayed. */
static bool began_midway(const struct timeline *timeline, const struct metrics *metrics)
{
    char index[PATH_SIZE];
    const struct branch *branch = timeline->branch;
    if (branch != timeline->branches[0] || position_step(branch->tip) == 0)
        return false;
    return metrics->count == 0 || metrics->rows[0].step > 1 ||
           file_exists(path_join(index, timeline->folder, "../../" BRANCHES_FILE));
}

static bool load_checkpoint(const struct timeline *timeline, struct branch *branch,
                            const char *folder, struct error *err)
{
    if (!timeline->read_only)
        return (branch->run = run_resume(folder, branch->trainer, timeline->data, err)) != NULL;
    SCOPED(saved_run_done) struct saved_run saved;
    return saved_run_read(&saved, folder, err) &&
           (saved.data_identity == dataset_identity(timeline->data) ||
            FAIL(err, "%s was trained on other data", folder)) &&
           saved_run_restore(&saved, branch->trainer, err);
}

/* The index may list edits that the checkpoint does not hold, if opo was killed between the two. */
static bool load_as_saved(const struct timeline *timeline, struct branch *branch,
                          const char *folder, struct error *err)
{
    struct error later;
    const int listed = branch->edit_count;
    for (; branch->edit_count > branch->fork.edits - !branch->parent; branch->edit_count--) {
        struct error *failure = branch->edit_count == listed ? err : &later;
        const struct settings *settings = branch->edits[branch->edit_count - 1]->settings;
        if (trainer_use_settings(branch->trainer, settings, failure) &&
            load_checkpoint(timeline, branch, folder, failure))
            return true;
    }
    branch->edit_count = listed;
    return false;
}

static bool resume_branch(struct timeline *timeline, struct branch *branch, const char *folder,
                          struct error *err)
{
    struct metrics metrics = {0};
    const struct train_status *status = trainer_status(branch->trainer);
    timeline->branch = branch;
    if (!load_as_saved(timeline, branch, folder, err) ||
        !run_read_metrics(folder, status->step, &metrics.rows, &metrics.count, err))
        return false;
    learn_metrics(branch, &metrics);
    stand_at_checkpoint(timeline, &metrics);
    branch->phase_starts[status->phase] = status->phase_start;
    branch->tip = timeline->position;
    branch->edit_count = branch->tip.edits;
    const bool replayable = !began_midway(timeline, &metrics);
    if (!replayable)
        history_drop(&timeline->history, 0);
    const bool ok = (!branch->parent || branch->edit_count > branch->fork.edits ||
                     FAIL(err, "it ends before it begins")) &&
                    timeline_park(timeline, err) &&
                    (!replayable || load_milestones(timeline, &metrics, err));
    free(metrics.rows);
    return ok;
}

static int64_t key_of(json_int_t step, const char *stage_name)
{
    const int stage = stage_find(stage_name);
    return stage >= 0 && step >= 0 && step < INT64_MAX / 16 ? step * STAGE_COUNT + stage : -1;
}

static bool read_settings(json_t *changes, struct settings *settings, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach(changes, name, value)
    {
        const char *text = json_is_string(value) ? json_string_value(value) : "";
        if (!option_set_named(settings_table, settings, name, text, err))
            return false;
    }
    return true;
}

static bool read_edit(struct timeline *timeline, struct branch *branch, json_t *entry,
                      struct error *err)
{
    const size_t sensors = (size_t)timeline_sensors(timeline);
    const struct edit *previous = branch->edits[branch->edit_count - 1];
    json_int_t step;
    const char *stage, *next;
    json_t *values = NULL, *changes = NULL;
    if (json_unpack(entry, "{sI ss ss s?o s?o}", "step", &step, "stage", &stage, "next", &next,
                    "pi", &values, "settings", &changes) != 0 ||
        (values && json_array_size(values) != sensors))
        return FAIL(err, "an edit of branch %d is malformed", branch->number);
    OWNED(free) double *pi = values ? checked(calloc(sensors, sizeof *pi), err) : NULL;
    struct settings settings = *previous->settings;
    const struct edit edit = {key_of(step, stage), key_of(step, next), &settings, pi};
    if (edit.key < previous->key_after || edit.key_after < edit.key)
        return FAIL(err, "the edits of branch %d are out of order", branch->number);
    for (size_t i = 0; pi && i < sensors; i++)
        pi[i] = json_number_value(json_array_get(values, i));
    return (pi || !values) && read_settings(changes, &settings, err) &&
           branch_append(timeline, branch, edit, err);
}

static bool read_edits(struct timeline *timeline, struct branch *branch, int inherited,
                       json_t *edits, struct error *err)
{
    json_int_t step;
    const char *stage;
    if (inherited < 0 || inherited >= branch->parent->edit_count ||
        json_unpack(edits, "[{sI ss}]", "step", &step, "stage", &stage) != 0 ||
        key_of(step, stage) < 0)
        return FAIL(err, "branch %d does not say where it leaves its parent", branch->number);
    bool ok = branch_inherit(branch, (struct position){key_of(step, stage), inherited + 1}, err);
    for (size_t i = 0; ok && i < json_array_size(edits); i++)
        ok = read_edit(timeline, branch, json_array_get(edits, i), err);
    return ok;
}

static bool plant_saved(struct timeline *timeline, int number, const char *folder,
                        struct error *err)
{
    SCOPED(saved_run_done) struct saved_run saved;
    if (!saved_run_read(&saved, folder, err))
        return false;
    saved.settings.data = timeline->branches[0]->edits[0]->settings->data;
    return timeline_plant(timeline, number, &saved.settings, err);
}

static bool read_branch(struct timeline *timeline, json_t *entry, int number, const char *folder,
                        struct error *err)
{
    int parent_number, inherited;
    const char *label;
    json_t *edits;
    if (json_unpack(entry, "{si ss si so}", "parent", &parent_number, "label", &label, "inherited",
                    &inherited, "edits", &edits) != 0)
        return FAIL(err, "it is malformed");
    struct branch *parent = timeline_find(timeline, parent_number);
    if (parent_number && !parent)
        return FAIL(err, "it grows from branch %d", parent_number);
    if (parent ? !branch_add(timeline, number, parent, parent->trainer, err)
               : !plant_saved(timeline, number, folder, err))
        return false;
    struct branch *branch = timeline_find(timeline, number);
    snprintf(branch->label, sizeof branch->label, "%s", label);
    text_make_printable(branch->label);
    return (!parent || read_edits(timeline, branch, inherited, edits, err)) &&
           resume_branch(timeline, branch, folder, err);
}

/* One damaged branch must not lock the user out of the others, nor be lost from the index. */
static bool read_index(struct timeline *timeline, const char *path, struct error *err)
{
    json_auto_t *root = json_file_load(path, err);
    if (!root || !json_check_format(root, path, BRANCHES_FORMAT, BRANCHES_VERSION, err))
        return false;
    const json_t *list = json_object_get(root, "branches");
    timeline->left_out = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        char folder[PATH_SIZE];
        json_t *entry = json_array_get(list, i);
        const json_int_t number = json_integer_value(json_object_get(entry, "number"));
        if (number <= timeline->branches[timeline->branch_count - 1]->number || number > 1000000)
            return FAIL(err, "%s: a branch is malformed", path);
        /* The user may have removed its folder. */
        if (!run_exists(archive_branch_folder(timeline, (int)number, folder)) ||
            read_branch(timeline, entry, (int)number, folder, err))
            continue;
        if (!*timeline->notice.message)
            error_set(&timeline->notice, "branch %d is left out: %s", (int)number, err->message);
        json_array_append(timeline->left_out, entry);
        struct branch *half_read = timeline_find(timeline, (int)number);
        if (half_read && !timeline_remove(timeline, half_read, err))
            return false;
    }
    struct branch *current =
        timeline_find(timeline, (int)json_integer_value(json_object_get(root, "current")));
    err->usage = false;
    return timeline_switch(timeline, current ? current : timeline->branches[0], err);
}

bool archive_reopen(struct timeline *timeline, const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    snprintf(timeline->folder, sizeof timeline->folder, "%s", folder);
    return resume_branch(timeline, timeline->branch, folder, err) &&
           (!file_exists(path_join(path, folder, BRANCHES_FILE)) ||
            read_index(timeline, path, err));
}
