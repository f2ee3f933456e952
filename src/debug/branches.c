/* Making, changing and leaving branches. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/text.h"
#include "opo/base/worker.h"
#include "opo/debug/timeline.h"

struct branch *timeline_find(const struct timeline *timeline, int number)
{
    for (int i = 0; i < timeline->branch_count; i++)
        if (timeline->branches[i]->number == number)
            return timeline->branches[i];
    return NULL;
}

static void branch_delete(struct branch *branch)
{
    run_close(branch->run);
    if (!branch->parent)
        trainer_delete(branch->trainer);
    arena_done(&branch->arena);
    free(branch->edits);
    free(branch);
}

struct branch *branch_add(struct timeline *timeline, int number, struct branch *parent,
                          struct trainer *trainer, struct error *err)
{
    const int sensors = timeline_sensors(timeline);
    if (timeline->branch_count == MAX_BRANCHES)
        return FAIL_NULL(err, "there are %d branches already; make room with :branch delete N",
                         MAX_BRANCHES);
    struct branch *branch = checked(calloc(1, sizeof *branch), err);
    if (!branch)
        return NULL;
    struct arena *arena = &branch->arena;
    branch->number = number;
    branch->parent = parent;
    for (int phase = 0; phase <= PHASE_DONE; phase++)
        branch->phase_starts[phase] = -1;
    branch->policy = (struct kept_policy){
        arena_take(arena, tensor_bytes(trainer_tensor(trainer, "weights")), 1),
        ARENA_ARRAY(arena, double, sensors), arena_take(arena, route_size(sensors), 1)};
    if (arena->failed) {
        branch_delete(branch);
        return checked(NULL, err);
    }
    branch->trainer = trainer;
    return timeline->branches[timeline->branch_count++] = branch;
}

static bool share_edit(struct branch *branch, const struct edit *edit, struct error *err)
{
    const struct edit **edits =
        reallocarray(branch->edits, (size_t)branch->edit_count + 1, sizeof(const struct edit *));
    if (!edits)
        return FAIL_MEMORY(err);
    branch->edits = edits;
    edits[branch->edit_count++] = edit;
    return true;
}

bool branch_append(struct timeline *timeline, struct branch *branch, struct edit edit,
                   struct error *err)
{
    struct arena *arena = &timeline->arena;
    const size_t sensors = (size_t)timeline_sensors(timeline);
    if (edit.pi) {
        edit.pi = arena_copy(arena, edit.pi, sensors * sizeof(double));
        edit.settings = branch->edits[branch->edit_count - 1]->settings;
    } else {
        edit.settings = arena_copy(arena, edit.settings, sizeof *edit.settings);
    }
    const struct edit *kept = arena_copy(arena, &edit, sizeof edit);
    return arena->failed ? FAIL_MEMORY(err) : share_edit(branch, kept, err);
}

bool branch_inherit(struct branch *branch, struct position fork, struct error *err)
{
    const struct branch *parent = branch->parent;
    branch->fork = branch->tip = branch->parked = fork;
    for (int kind = 0; kind < SERIES_KINDS; kind++) {
        branch->curves[kind] = parent->curves[kind];
        curve_cut(&branch->curves[kind], position_step(fork));
    }
    for (int phase = 0; phase <= PHASE_DONE; phase++)
        if (parent->phase_starts[phase] <= position_step(fork))
            branch->phase_starts[phase] = parent->phase_starts[phase];
    for (int i = 0; i < fork.edits; i++)
        if (!share_edit(branch, parent->edits[i], err))
            return false;
    return true;
}

static void forget(struct timeline *timeline, struct branch *branch)
{
    int kept = 0;
    for (int i = 0; i < timeline->branch_count; i++)
        if (timeline->branches[i] != branch)
            timeline->branches[kept++] = timeline->branches[i];
    timeline->branch_count = kept;
    branch_delete(branch);
    history_prune(timeline);
}

/* Takes back a branch that could not be completed. Returns false. */
static bool abandon(struct timeline *timeline, struct branch *branch, struct branch *before)
{
    struct error ignored;
    if (branch != before)
        forget(timeline, branch);
    timeline->branch = before;
    if (before)
        timeline_restore(timeline, before, before->parked, &ignored);
    return false;
}

bool timeline_plant(struct timeline *timeline, int number, const struct settings *settings,
                    struct error *err)
{
    struct branch *before = timeline->branch;
    if (before && !timeline_park(timeline, err))
        return false;
    struct trainer *trainer = trainer_new(settings, timeline->data, timeline->pool, err);
    struct branch *branch = trainer ? branch_add(timeline, number, NULL, trainer, err) : NULL;
    if (!branch) {
        trainer_delete(trainer);
        return false;
    }
    const struct train_status *status = trainer_status(trainer);
    snprintf(branch->label, sizeof branch->label, "%s recipe", recipe_names[settings->recipe]);
    branch->phase_starts[status->phase] = 0;
    timeline->branch = branch;
    timeline->recent = (struct recent){status->best_val_regret, NAN, NAN};
    timeline->position = branch->fork = branch->tip = timeline_locate(timeline, 1);
    return (branch_append(timeline, branch, (struct edit){.settings = settings}, err) &&
            timeline_park(timeline, err)) ||
           abandon(timeline, branch, before);
}

bool timeline_switch(struct timeline *timeline, struct branch *branch, struct error *err)
{
    return timeline_park(timeline, err) && timeline_restore(timeline, branch, branch->parked, err);
}

bool timeline_remove(struct timeline *timeline, struct branch *branch, struct error *err)
{
    if (branch == timeline->branches[0])
        return FAIL(err, "branch %d is the run itself, and stays", branch->number);
    for (int i = 0; i < timeline->branch_count; i++)
        if (timeline->branches[i]->parent == branch)
            return FAIL(err, "branch %d grows from branch %d: delete that first",
                        timeline->branches[i]->number, branch->number);
    struct branch *heir = branch->parent ? branch->parent : timeline->branches[0];
    if (branch == timeline->branch && !timeline_restore(timeline, heir, heir->parked, err))
        return false;
    forget(timeline, branch);
    return true;
}

/* A branch from step 0 is never edited, so that its settings alone reproduce it. */
static bool prolongs_last_edit(const struct timeline *timeline, bool changes_pi)
{
    const struct branch *branch = timeline->branch;
    return branch->parent && timeline_at_tip(timeline) &&
           (changes_pi || timeline->position.key == branch->edits[branch->fork.edits]->key_after);
}

bool timeline_edit(struct timeline *timeline, const struct settings *settings, const double *pi,
                   const char *label, struct error *err)
{
    struct branch *before = timeline->branch, *branch = before;
    struct trainer *trainer = before->trainer;
    const struct position here = timeline->position;
    if (!timeline_park(timeline, err))
        return false;
    if (!prolongs_last_edit(timeline, pi)) {
        branch = branch_add(timeline, archive_free_number(timeline), before, trainer, err);
        if (!branch)
            return false;
        if (!branch_inherit(branch, here, err))
            return abandon(timeline, branch, before);
    }
    struct edit edit = {.key = here.key, .settings = settings, .pi = pi};
    if (!timeline_apply(timeline, &edit, err))
        return abandon(timeline, branch, before);
    const struct position after = timeline_locate(timeline, here.edits + 1);
    edit.key_after = after.key;
    if (!branch_append(timeline, branch, edit, err))
        return abandon(timeline, branch, before);

    if (!strstr(branch->label, label))
        text_append(branch->label, sizeof branch->label, "%s%s", *branch->label ? ", " : "", label);
    text_make_printable(branch->label);
    branch->unsaved = branch->unfinished = true;
    timeline->branch = branch;
    timeline->position = branch->tip = after;
    /* The branch that is left stands at its tip, to be compared at its best. */
    return timeline_park(timeline, err) &&
           (branch == before || (timeline_restore(timeline, before, before->tip, err) &&
                                 timeline_switch(timeline, branch, err)));
}

void timeline_done(struct timeline *timeline)
{
    while (timeline->branch_count > 0)
        branch_delete(timeline->branches[--timeline->branch_count]);
    history_prune(timeline);
    json_decref(timeline->left_out);
    shared_block_release(timeline->batch);
    arena_done(&timeline->arena);
}
