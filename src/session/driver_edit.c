/* The requests that change history or choose a branch. */
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "opo/base/text.h"
#include "opo/train/refit.h"

enum { ANY_RECIPE = -1 };

/* The other branch that was visited last. */
static struct branch *last_visited(const struct timeline *timeline, int recipe)
{
    struct branch *last = NULL;
    for (int i = 0; i < timeline->branch_count; i++) {
        struct branch *branch = timeline->branches[i];
        if (branch != timeline->branch && (!last || branch->visit > last->visit) &&
            (recipe == ANY_RECIPE || branch->edits[0]->settings->recipe == recipe))
            last = branch;
    }
    return last;
}

struct branch *driver_compared(const struct driver *driver)
{
    const struct timeline *timeline = &driver->timeline;
    struct branch *chosen = timeline_find(timeline, driver->compared);
    return chosen && chosen != timeline->branch ? chosen : last_visited(timeline, ANY_RECIPE);
}

static bool start_afresh(struct driver *driver, const struct settings *settings, const char *label,
                         struct error *err)
{
    struct timeline *timeline = &driver->timeline;
    driver->before_setup(driver);
    if (!timeline_plant(timeline, archive_free_number(timeline), settings, err))
        return false;
    if (label) {
        snprintf(timeline->branch->label, LABEL_SIZE, "%s", label);
        text_make_printable(timeline->branch->label);
    }
    return true;
}

static bool assign(struct driver *driver, const struct assignment *assignments, int64_t count,
                   struct error *err)
{
    const struct settings *old = trainer_settings(driver->timeline.branch->trainer);
    struct settings settings = *old;
    char label[LABEL_SIZE] = "", is[OPTION_TEXT_SIZE];
    bool live = true;
    for (int64_t i = 0; i < count; i++) {
        const struct option_row *row = &assignments[i].row;
        if (!option_set(row, &settings, assignments[i].value, err))
            return false;
        if (!setting_differs(row, old, &settings))
            continue;
        option_format(row, &settings, is, sizeof is);
        text_append(label, sizeof label, "%s%s %s", *label ? ", " : "", row->name, is);
        live = live && row->live;
    }
    if (!*label) {
        worker_say(driver->worker, MESSAGE_NOTE, "that is the setting already");
        return true;
    }
    if (settings.pi_update != old->pi_update && settings.pi_share < 1 &&
        pi_update_of(&settings)->moves)
        worker_say(driver->worker, MESSAGE_NOTE,
                   "π moves only for a short trial; `set pi-share 1` starts afresh without one");
    return live ? timeline_edit(&driver->timeline, &settings, NULL, label, err)
                : start_afresh(driver, &settings, label, err);
}

/* 1 for the sensors that forward selection by squared error chooses, and 0 for the others. */
static bool choose_greedily(const struct timeline *timeline, double *pi, struct error *err)
{
    const struct settings *settings = trainer_settings(timeline->branch->trainer);
    OWNED(free) struct route *route = checked(malloc(route_size(timeline_sensors(timeline))), err);
    OWNED(refit_delete)
    struct refit *refit = refit_new(settings, timeline->data, timeline->pool, err);
    if (!route || !refit || !refit_greedy(refit, &settings->acquire, BY_SQUARED_ERROR, route, err))
        return false;
    for (int i = 0; i < timeline_sensors(timeline); i++)
        pi[i] = route->seen[i];
    return true;
}

static bool change_pi(struct timeline *timeline, const struct request *request, struct error *err)
{
    if (request->block)
        return timeline_edit(timeline, NULL, request->block, "π replaced", err);
    const size_t bytes = (size_t)timeline_sensors(timeline) * sizeof(double);
    OWNED(free) double *pi = checked(malloc(bytes), err);
    if (!pi)
        return false;
    if (request->count == PI_GREEDY)
        return choose_greedily(timeline, pi, err) &&
               timeline_edit(timeline, NULL, pi, "greedy by squared error", err);
    memcpy(pi, trainer_current(timeline->branch->trainer).pi, bytes);
    pi[request->count] = request->number + (request->relative ? pi[request->count] : 0);
    return timeline_edit(timeline, NULL, pi, "π edited", err);
}

/* `recipe` is below 0 for the other one. */
static bool switch_recipe(struct driver *driver, int64_t recipe, struct error *err)
{
    struct timeline *timeline = &driver->timeline;
    struct settings settings = *trainer_settings(timeline->branch->trainer);
    if (recipe == settings.recipe)
        return true;
    const enum recipe other = settings.recipe == RECIPE_PAPER ? RECIPE_DEFAULT : RECIPE_PAPER;
    struct branch *branch = last_visited(timeline, other);
    if (branch)
        return timeline_switch(timeline, branch, err);
    settings_switch_recipe(&settings, other);
    return start_afresh(driver, &settings, NULL, err);
}

static bool choose_branch(struct driver *driver, const struct request *request, struct error *err)
{
    struct timeline *timeline = &driver->timeline;
    struct branch *branch = timeline_find(timeline, (int)request->count);
    if (!branch)
        return FAIL(err, "there is no branch %d", (int)request->count);
    if (request->kind == REQUEST_BRANCH)
        return timeline_switch(timeline, branch, err);
    if (request->kind == REQUEST_REMOVE)
        return archive_finish(timeline, err) && timeline_remove(timeline, branch, err);
    if (branch == timeline->branch)
        return FAIL(err, "branch %d is the present one", branch->number);
    driver->compared = branch->number;
    return true;
}

static bool apply(struct driver *driver, const struct request *request, struct error *err)
{
    switch (request->kind) {
    case REQUEST_SET:
        return assign(driver, request->block, request->count, err);
    case REQUEST_PI:
        return change_pi(&driver->timeline, request, err);
    case REQUEST_RECIPE:
        return switch_recipe(driver, request->count, err);
    default:
        return choose_branch(driver, request, err);
    }
}

static bool search_is_ahead(const struct trainer *trainer)
{
    const struct settings *settings = trainer_settings(trainer);
    return settings->search_trials > 0 && !*settings->pi_file &&
           trainer_status(trainer)->phase <= PHASE_SEARCH;
}

bool driver_edit(struct driver *driver, const struct request *request, struct error *err)
{
    struct timeline *timeline = &driver->timeline;
    const int left = timeline->branch->number, branches = timeline->branch_count;
    if (!archive_save(timeline, err) || !apply(driver, request, err))
        return false;
    const struct branch *branch = timeline->branch;
    if (driver->activity == ACTIVITY_DIVERGED)
        driver->activity = ACTIVITY_PAUSED;
    if (!archive_update(timeline, err)) /* what the screen announces must outlast a kill */
        return false;
    if (timeline->branch_count > branches)
        worker_say(driver->worker, MESSAGE_NOTE,
                   "branch %d (%s) starts at step %lld; branch %d is kept", branch->number,
                   branch->label, (long long)position_step(branch->fork), left);
    else if (branch->number != left)
        worker_say(driver->worker, MESSAGE_NOTE, "on branch %d (%s)", branch->number,
                   branch->label);
    if (request->kind == REQUEST_PI && search_is_ahead(branch->trainer))
        worker_say(driver->worker, MESSAGE_NOTE,
                   "the search will replace this π; :set pi-file FILE starts from one instead");
    return true;
}
