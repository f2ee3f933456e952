/* Run folders: a trainer's settings, metrics and checkpoints on disk.
 *
 * A struct run is the one writer of a folder and holds its lock; one thread at a time may use it.
 * Reading takes no lock and writes nothing, so it works beside training and on read-only media. */
#pragma once

#include "opo/io/file.h"
#include "opo/train/predictor.h"
#include "opo/train/trainer.h"

/* A line of metrics.csv. */
struct metric_row {
    int64_t step;  /* steps completed, this one included */
    int64_t phase; /* that the step belonged to */
    struct step_record record;
};

/* Where a debugger keeps the other branches of a run. */
#define BRANCHES_FOLDER "branches"
#define BRANCHES_FILE "branches.json"

bool run_exists(const char *folder);

/* folder (PATH_SIZE) = the run at this path, or else the one that opo gave this name. */
bool run_locate(char *folder, const char *name, struct error *err);

/* Writing */

struct run;

/* Starts a run from the trainer's state, and refuses a folder that holds one. With a NULL folder it
 * makes one under XDG_STATE_HOME. */
struct run *run_create(const char *folder, const struct trainer *trainer,
                       const struct dataset *data, struct error *err);

/* Puts the run's newest sound checkpoint into a trainer that was made from saved_run.settings.
 * Other data or settings are refused by name. */
struct run *run_resume(const char *folder, struct trainer *trainer, const struct dataset *data,
                       struct error *err);

/* Releases the lock. It saves nothing: call run_finish() first. */
void run_close(struct run *run);
OWNABLE(run_close, struct run)

const char *run_folder(const struct run *run);

/* What the user must be told about resuming, such as a damaged checkpoint; or NULL. */
const char *run_notice(const struct run *run);

/* The loop's body: trainer_advance(), run_record() if that ended a step, run_save_if_due(). */
enum advance run_advance(struct run *run, struct trainer *trainer, const atomic_bool *cancel,
                         struct error *err);

/* Called after every step of run_train(). */
typedef void run_watcher(void *context, const struct trainer *trainer);

struct run_goal {
    int64_t step;     /* stop when this many are done; negative for no limit */
    enum phase phase; /* stop on reaching this one */
    const atomic_bool *cancel;
    run_watcher *watcher; /* may be NULL */
    void *context;
};

/* run_advance() until the goal, a cancellation or divergence, then run_finish(). With a NULL run,
 * both train and store nothing. */
enum advance run_train(struct run *run, struct trainer *trainer, const struct run_goal *goal,
                       double *val_regret, struct error *err);

/* Adds a row, in place of any at or after its step: so a caller that went back records its new
 * steps as usual, and changes branch by recording that branch's rows from where the two part. */
bool run_record(struct run *run, const struct metric_row *row, struct error *err);

/* Saves the trainer's state and the settings in force, between any two stages, and drops the rows
 * after its step. It returns once the state is copied, and a thread writes the copy: an error in
 * that is reported by the next save. run_save_if_due() saves once a second. */
bool run_save(struct run *run, const struct trainer *trainer, struct error *err);
bool run_save_if_due(struct run *run, const struct trainer *trainer, struct error *err);

/* Waits until the last save is on disk. */
bool run_await(struct run *run, struct error *err);

/* Saves with trainer_result() as what the run predicts with, and waits until all is on disk.
 * Training may go on afterwards. */
bool run_finish(struct run *run, struct trainer *trainer, double *val_regret, struct error *err);

/* A run keeps some of its old checkpoints, evenly spread, unless it is told not to. These give the
 * ones that run_resume() found, oldest first; one that is damaged, or was since dropped, fails. */
void run_keep_no_milestones(struct run *run);
int run_milestone_count(const struct run *run);
bool run_restore_milestone(const struct run *run, int index, struct trainer *trainer,
                           struct error *err);

/* Reading */

/* A run as of its newest sound checkpoint. */
struct saved_run {
    char folder[PATH_SIZE];
    struct settings settings; /* in force; files other than the data are the run's own copies */
    struct map_shape shape;   /* of maps */
    int sensors;
    uint64_t data_identity, test_identity; /* the second is 0 if it is not known */
    int64_t step, phase;
    int64_t result_step;
    struct policy policy; /* the result; NULL members if the run died before its first save */
    size_t weight_count;
    double val_regret, blind_regret; /* on the validation split */
    struct error notice;             /* an empty message, or as run_notice() */
    bool is_previous;                /* the newest checkpoint was damaged or missing */
    struct saved_parts *parts;
};

/* Call saved_run_done() afterwards, also on failure. */
bool saved_run_read(struct saved_run *saved, const char *folder, struct error *err);
void saved_run_done(struct saved_run *saved);

/* Puts the state into a trainer that was made from saved->settings. */
bool saved_run_restore(const struct saved_run *saved, struct trainer *trainer, struct error *err);

/* A predictor that is loaded with the result. `saved` must outlive it. */
struct predictor *saved_run_predictor(const struct saved_run *saved, struct pool *pool,
                                      struct error *err);

/* The table or the maps' folder, of which a run keeps no copy; empty for generated terrain. */
const char *run_data_path(const struct data_settings *settings);

/* Refuses a run's data set that has moved, with advice. */
bool run_data_exist(const struct data_settings *settings, struct error *err);

/* Opens data to try the run on: maps of its shape, which get its start and goal, or its own table.
 */
struct dataset *saved_run_open_data(const struct saved_run *saved,
                                    const struct data_settings *settings, enum split split,
                                    struct error *err);

/* Refuses a table that differs from the run's in anything but its test rows. */
bool saved_run_check_table(const struct saved_run *saved, const struct dataset *data,
                           struct error *err);

/* dataset_open_rows() under the run's schema and decision problem. */
struct dataset *saved_run_open_rows(const struct saved_run *saved, const char *path,
                                    const uint8_t *wanted, bool with_costs, struct error *err);

/* A table's schema, which lasts as long as `saved`. */
const struct table_schema *saved_run_table(const struct saved_run *saved, struct error *err);

/* Whether this split is known to differ from what it was when the run began. */
bool saved_run_split_changed(const struct saved_run *saved, const struct dataset *data,
                             enum split split);

/* The rows up to `last_step`, in order, to be freed. */
bool run_read_metrics(const char *folder, int64_t last_step, struct metric_row **rows,
                      size_t *count, struct error *err);
