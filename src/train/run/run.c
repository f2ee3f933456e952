/* Writing a run. */
#include <string.h>
#include <unistd.h>

#include "checkpoint.h"
#include "metrics.h"
#include "milestones.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "run_folder.h"

/* With the time to write, and a stage under way, a crash then loses under two seconds. */
static const double save_interval = 1.0;

/* One save, which a thread of its own carries to the disk. */
struct pending_save {
    const char *folder;
    struct checkpoint_image image;
    struct metric_row *rows;
    size_t row_count;
    int64_t step;
    int64_t cut_step; /* negative if the rows on disk are right */
    struct milestones *milestones;
    int64_t milestone_step; /* of the checkpoint before this one; 0 if it is not to be kept */
    bool ok;
    struct error error;
};

struct run {
    char folder[PATH_SIZE];
    const struct dataset *data;
    struct settings given, packed; /* as the trainer had them last, and as they are stored */
    json_t *description;
    uint64_t test_identity;
    struct error notice;

    struct metric_row *rows; /* not yet known to be on disk */
    size_t row_count, row_room;
    int64_t written_step; /* the rows on disk are right up to here */

    struct milestones milestones; /* the writer's while it runs */
    struct milestones opening_milestones;
    int64_t saved_step;
    double saved_at;
    pthread_t writer;
    struct pending_save save;

    int lock;
    bool needs_cut; /* other rows may follow those that are right */
    bool no_milestones, saving;
};

/* A crash between any two of these writes may leave rows missing or in excess, but never a row of
 * another branch at or before the checkpoint's step. */
static void *write_save(void *context)
{
    struct pending_save *save = context;
    struct error *err = &save->error;
    milestones_add(save->milestones, save->folder, save->milestone_step, save->image.size);
    milestones_cut(save->milestones, save->folder,
                   save->cut_step < 0 ? save->step : save->cut_step);
    if (save->cut_step < 0)
        save->ok = metrics_append(save->folder, save->rows, save->row_count, err) &&
                   checkpoint_store(&save->image, save->folder, err);
    else
        save->ok = metrics_cut(save->folder, save->cut_step, err) &&
                   checkpoint_store(&save->image, save->folder, err) &&
                   metrics_append(save->folder, save->rows, save->row_count, err);
    return NULL;
}

static void release_save(struct pending_save *save)
{
    free(save->image.bytes);
    free(save->rows);
    *save = (struct pending_save){0};
}

/* After a failure the rows are kept, so that a later save can make up for it. */
bool run_await(struct run *run, struct error *err)
{
    if (!run->saving)
        return true;
    pthread_join(run->writer, NULL);
    run->saving = false;
    struct pending_save *save = &run->save;
    const bool ok = save->ok;
    run->needs_cut = !ok;
    run->saved_step = ok ? save->step : 0;
    if (!ok) {
        *err = save->error;
    } else if (save->row_count > 0) {
        run->written_step = save->rows[save->row_count - 1].step;
        run->row_count -= save->row_count;
        memmove(run->rows, run->rows + save->row_count, run->row_count * sizeof *run->rows);
    }
    release_save(save);
    return ok;
}

static bool drop_rows_after(struct run *run, int64_t step, struct error *err)
{
    const int64_t last = run->row_count ? run->rows[run->row_count - 1].step : run->written_step;
    if (last <= step)
        return true;
    const bool ok = run_await(run, err);
    while (run->row_count > 0 && run->rows[run->row_count - 1].step > step)
        run->row_count--;
    if (run->written_step > step) {
        run->written_step = step;
        run->needs_cut = true;
    }
    return ok;
}

bool run_record(struct run *run, const struct metric_row *row, struct error *err)
{
    const bool ok = drop_rows_after(run, row->step - 1, err);
    if (run->row_count == run->row_room) {
        const size_t room = MAX(2 * run->row_room, 256);
        struct metric_row *rows = reallocarray(run->rows, room, sizeof *rows);
        if (!rows)
            return FAIL_MEMORY(err);
        run->rows = rows;
        run->row_room = room;
    }
    run->rows[run->row_count++] = *row;
    return ok;
}

static bool describe(struct run *run, struct error *err)
{
    json_decref(run->description);
    run->description = run_describe(&run->packed, run->data, err);
    return run->description &&
           run_write_description(run->folder, run->description, run->test_identity, err);
}

/* Only what changed is packed anew: the user's files may be gone by now. */
static bool follow_settings(struct run *run, const struct settings *settings, struct error *err)
{
    bool changed = false;
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        if (!setting_differs(&row, &run->given, settings))
            continue;
        changed = true;
        char now[OPTION_TEXT_SIZE];
        option_format(&row, settings, now, sizeof now);
        struct settings alone = {0};
        if (!option_set(&row, &alone, now, err) || !settings_pack(&alone, run->folder, err))
            return false;
        option_format(&row, &alone, now, sizeof now);
        if (!option_set(&row, &run->packed, now, err))
            return false;
    }
    if (changed && !describe(run, err))
        return false;
    run->given = *settings;
    return true;
}

static bool fill_save(struct run *run, const struct trainer *trainer, bool result_is_current,
                      double val_regret, struct error *err)
{
    struct pending_save *save = &run->save;
    const int64_t step = trainer_status(trainer)->step;
    const bool keeps = !run->no_milestones && run->saved_step < step;
    *save = (struct pending_save){.folder = run->folder,
                                  .step = step,
                                  .milestones = &run->milestones,
                                  .milestone_step = keeps ? run->saved_step : 0,
                                  .rows = calloc(run->row_count + 1, sizeof *run->rows),
                                  .row_count = run->row_count,
                                  .cut_step = run->needs_cut ? run->written_step : -1};
    json_auto_t *facts = json_pack("{sb so?}", "result_is_current", result_is_current, "val_regret",
                                   json_real(val_regret));
    if (!save->rows || json_object_update(facts, run->description) != 0)
        return FAIL_MEMORY(err);
    if (run->row_count > 0)
        memcpy(save->rows, run->rows, run->row_count * sizeof *run->rows);
    return checkpoint_encode(&save->image, facts, trainer, err);
}

static bool start_save(struct run *run, const struct trainer *trainer, bool result_is_current,
                       double val_regret, struct error *err)
{
    run->saved_at = clock_seconds();
    if (!run_await(run, err) || !file_maps_intact(err) ||
        !drop_rows_after(run, trainer_status(trainer)->step, err) ||
        !follow_settings(run, trainer_settings(trainer), err))
        return false;
    run->saving = fill_save(run, trainer, result_is_current, val_regret, err) &&
                  (thread_start(&run->writer, write_save, &run->save) == 0 ||
                   FAIL(err, "cannot start a thread to save %s", run->folder));
    if (!run->saving)
        release_save(&run->save);
    return run->saving;
}

bool run_save(struct run *run, const struct trainer *trainer, struct error *err)
{
    return start_save(run, trainer, false, trainer_status(trainer)->best_val_regret, err);
}

bool run_save_if_due(struct run *run, const struct trainer *trainer, struct error *err)
{
    return clock_seconds() - run->saved_at < save_interval || run_save(run, trainer, err);
}

bool run_finish(struct run *run, struct trainer *trainer, double *val_regret, struct error *err)
{
    struct error superseded;
    run_await(run, &superseded);
    struct policy result;
    return trainer_result(trainer, &result, val_regret, err) &&
           start_save(run, trainer, result.weights != trainer_best(trainer).weights, *val_regret,
                      err) &&
           run_await(run, err);
}

enum advance run_advance(struct run *run, struct trainer *trainer, const atomic_bool *cancel,
                         struct error *err)
{
    const struct train_status *status = trainer_status(trainer);
    const int64_t step = status->step, phase = status->phase;
    const enum advance outcome = trainer_advance(trainer, cancel, err);
    if (outcome != ADVANCE_OK || !run)
        return outcome;
    const struct metric_row row = {status->step, phase, status->record};
    const bool ok =
        (status->step == step || run_record(run, &row, err)) && run_save_if_due(run, trainer, err);
    return ok ? ADVANCE_OK : ADVANCE_FAILED;
}

enum advance run_train(struct run *run, struct trainer *trainer, const struct run_goal *goal,
                       double *val_regret, struct error *err)
{
    const struct train_status *status = trainer_status(trainer);
    enum advance outcome = ADVANCE_OK;
    while (outcome == ADVANCE_OK && status->phase < goal->phase &&
           (goal->step < 0 || status->step < goal->step)) {
        const int64_t step = status->step;
        outcome = cancelled(goal->cancel) ? ADVANCE_CANCELLED
                                          : run_advance(run, trainer, goal->cancel, err);
        if (goal->watcher && status->step != step)
            goal->watcher(goal->context, trainer);
    }
    *val_regret = status->best_val_regret;
    struct error later;
    struct error *save_err = outcome == ADVANCE_FAILED ? &later : err;
    return !run || run_finish(run, trainer, val_regret, save_err) ? outcome : ADVANCE_FAILED;
}

static struct run *run_new(const char *folder, const struct trainer *trainer,
                           const struct dataset *data, struct error *err)
{
    OWNED(run_close) struct run *run = checked(calloc(1, sizeof *run), err);
    if (!run)
        return NULL;
    run->lock = folder ? run_folder_lock(path_join(run->folder, "", "%s", folder), err)
                       : run_folder_automatic(run->folder, err);
    run->data = data;
    run->given = run->packed = *trainer_settings(trainer);
    run->saved_at = clock_seconds();
    return run->lock >= 0 ? TAKE(run) : NULL;
}

struct run *run_create(const char *folder, const struct trainer *trainer,
                       const struct dataset *data, struct error *err)
{
    if (folder && (!run_folder_is_free(folder, err) || !folder_make(folder, err)))
        return NULL;
    OWNED(run_close) struct run *run = run_new(folder, trainer, data, err);
    if (!run || !run_folder_is_free(run->folder, err)) /* again, now that it is locked */
        return NULL;
    if (dataset_count(data, SPLIT_TEST) > 0)
        run->test_identity = dataset_add_split(data, SPLIT_TEST, 0);
    const bool ok = settings_pack(&run->packed, run->folder, err) && describe(run, err) &&
                    run_save(run, trainer, err);
    return ok ? TAKE(run) : NULL;
}

static bool check_same_run(const struct run *run, struct saved_run *saved, struct error *err)
{
    /* Naming the range that "auto" stands for is no difference. */
    if (saved->settings.acquire.range == OPTION_AUTO && run->packed.acquire.range != OPTION_AUTO)
        saved->settings.acquire.range = grid_size(saved->shape.grid) / 4;
    const char *stored = run_data_path(&saved->settings.data),
               *given = run_data_path(&run->packed.data);
    if (!settings_match(&saved->settings, &run->packed, "it", err))
        return false;
    if (saved->data_identity == dataset_identity(run->data))
        return true;
    if (*stored && strcmp(stored, given) == 0)
        return FAIL(err, "the data in %s have changed since it started", given);
    return FAIL(err, "it was trained on other data (%s, not %s)",
                *stored ? stored : "generated terrain", *given ? given : "this generated terrain");
}

static bool take_over(struct run *run, struct saved_run *saved, struct trainer *trainer,
                      struct error *err)
{
    if (!settings_pack(&run->packed, NULL, err) || !check_same_run(run, saved, err) ||
        !saved_run_restore(saved, trainer, err))
        return FAIL_AT(err, "cannot resume %s", run->folder);
    run->notice = saved->notice;
    run->test_identity = saved->test_identity;
    char damaged[PATH_SIZE];
    if (saved->is_previous) /* or the next save would move it over the sound one */
        unlink(path_join(damaged, run->folder, CHECKPOINT_FILE));
    run->written_step = saved->step;
    run->saved_step = saved->is_previous ? 0 : saved->step;
    milestones_find(&run->milestones, run->folder);
    milestones_cut(&run->milestones, run->folder, saved->step);
    run->opening_milestones = run->milestones;
    return metrics_cut(run->folder, run->written_step, err) && describe(run, err);
}

struct run *run_resume(const char *folder, struct trainer *trainer, const struct dataset *data,
                       struct error *err)
{
    if (!run_exists(folder))
        return FAIL_NULL(err, "%s holds no run", folder);
    OWNED(run_close) struct run *run = run_new(folder, trainer, data, err);
    SCOPED(saved_run_done) struct saved_run saved = {0};
    const bool ok =
        run && saved_run_read_packed(&saved, folder, err) && take_over(run, &saved, trainer, err);
    return ok ? TAKE(run) : NULL;
}

void run_close(struct run *run)
{
    if (!run)
        return;
    struct error unreported;
    run_await(run, &unreported);
    descriptor_done(&run->lock);
    json_decref(run->description);
    free(run->rows);
    free(run);
}

void run_keep_no_milestones(struct run *run)
{
    run->no_milestones = true;
}

int run_milestone_count(const struct run *run)
{
    return run->opening_milestones.count;
}

bool run_restore_milestone(const struct run *run, int index, struct trainer *trainer,
                           struct error *err)
{
    char path[PATH_SIZE];
    SCOPED(checkpoint_done) struct checkpoint checkpoint;
    milestone_path(path, run->folder, run->opening_milestones.steps[index]);
    return checkpoint_read(&checkpoint, path, err) == CHECKPOINT_SOUND &&
           checkpoint_restore(&checkpoint, trainer, err);
}

const char *run_folder(const struct run *run)
{
    return run->folder;
}

const char *run_notice(const struct run *run)
{
    return *run->notice.message ? run->notice.message : NULL;
}
