/* Saving branches. */

#include "opo/base/macros.h"
#include "opo/debug/timeline.h"
#include "opo/io/json.h"

char *archive_branch_folder(const struct timeline *timeline, int number, char *path)
{
    return path_join(path, timeline->folder, BRANCHES_FOLDER "/%d", number);
}

/* 0 past the end. */
static int number_at(const json_t *list, size_t index)
{
    return (int)json_integer_value(json_object_get(json_array_get(list, index), "number"));
}

int archive_free_number(const struct timeline *timeline)
{
    char path[PATH_SIZE];
    int number = 1 + MAX(timeline->branches[timeline->branch_count - 1]->number,
                         number_at(timeline->left_out, json_array_size(timeline->left_out) - 1));
    while (*timeline->folder && file_exists(archive_branch_folder(timeline, number, path)))
        number++;
    return number;
}

static json_t *changed_settings(const struct settings *before, const struct settings *after)
{
    json_t *changes = json_object();
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        char text[OPTION_TEXT_SIZE];
        option_format(&row, after, text, sizeof text);
        if (setting_differs(&row, before, after))
            json_object_set_new(changes, row.name, json_string(text));
    }
    return changes;
}

static json_t *edit_json(const struct edit *edit, const struct edit *previous, int sensors)
{
    json_t *change = edit->pi ? json_array() : changed_settings(previous->settings, edit->settings);
    for (int i = 0; edit->pi && i < sensors; i++)
        json_array_append_new(change, json_real(edit->pi[i]));
    return json_pack("{sI ss ss so}", "step", (json_int_t)(edit->key / STAGE_COUNT), "stage",
                     stage_table[edit->key % STAGE_COUNT].name, "next",
                     stage_table[edit->key_after % STAGE_COUNT].name, edit->pi ? "pi" : "settings",
                     change);
}

static json_t *branch_json(const struct branch *branch, int sensors)
{
    json_t *edits = json_array();
    for (int i = branch->fork.edits; i < branch->edit_count; i++)
        json_array_append_new(edits, edit_json(branch->edits[i], branch->edits[i - 1], sensors));
    return json_pack("{si si ss si so}", "number", branch->number, "parent",
                     branch->parent ? branch->parent->number : 0, "label", branch->label,
                     "inherited", branch->fork.edits - 1, "edits", edits);
}

static bool write_index(const struct timeline *timeline, struct error *err)
{
    char path[PATH_SIZE];
    const int sensors = timeline_sensors(timeline);
    json_t *list = json_array();
    json_array_extend(list, timeline->left_out);
    size_t at = 0;
    for (int i = 1; i < timeline->branch_count; i++) {
        while (at < json_array_size(list) && number_at(list, at) < timeline->branches[i]->number)
            at++;
        json_array_insert_new(list, at, branch_json(timeline->branches[i], sensors));
    }
    json_auto_t *root =
        json_pack("{ss si si so}", "format", BRANCHES_FORMAT, "version", BRANCHES_VERSION,
                  "current", timeline->branch->number, "branches", list);
    return json_file_save(path_join(path, timeline->folder, BRANCHES_FILE), root, FILE_DURABLE,
                          err);
}

bool archive_create(struct timeline *timeline, const char *folder, struct error *err)
{
    struct branch *branch = timeline->branch;
    branch->run = run_create(folder, branch->trainer, timeline->data, err);
    if (!branch->run)
        return false;
    if (timeline->no_milestones)
        run_keep_no_milestones(branch->run);
    branch->unsaved = false;
    branch->unfinished = true;
    if (!*timeline->folder)
        snprintf(timeline->folder, sizeof timeline->folder, "%s", run_folder(branch->run));
    return true;
}

bool archive_save(struct timeline *timeline, struct error *err)
{
    struct branch *branch = timeline->branch;
    if (!branch->run || !branch->unsaved || !timeline_at_tip(timeline))
        return true;
    branch->unsaved = false;
    return run_save(branch->run, branch->trainer, err);
}

/* Whenever it is killed, the index names only folders that have a checkpoint, and holds every edit
 * that is in one. */
bool archive_update(struct timeline *timeline, struct error *err)
{
    char path[PATH_SIZE];
    const struct branch *branch = timeline->branch;
    if (!*timeline->folder)
        return true;
    archive_branch_folder(timeline, branch->number, path);
    return (branch->run || archive_create(timeline, path, err)) && run_await(branch->run, err) &&
           write_index(timeline, err) && archive_save(timeline, err) && run_await(branch->run, err);
}

static bool finish_run(struct branch *branch, struct error *err)
{
    double regret;
    if (branch->run && branch->unfinished &&
        !run_finish(branch->run, branch->trainer, &regret, err))
        return false;
    branch->unsaved = branch->unfinished = false;
    return true;
}

bool archive_finish(struct timeline *timeline, struct error *err)
{
    struct branch *present = timeline->branch;
    bool ok = !timeline_at_tip(timeline) || finish_run(present, err);
    if (!timeline_park(timeline, err))
        return false;
    for (int i = 0; i < timeline->branch_count; i++) {
        struct branch *branch = timeline->branches[i];
        if (branch->run && branch->unfinished)
            ok = timeline_restore(timeline, branch, branch->tip, err) && finish_run(branch, err) &&
                 ok;
    }
    return timeline_restore(timeline, present, present->parked, err) && ok;
}
