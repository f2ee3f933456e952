/* Trains many runs that start from shared pretraining. */
#pragma once

#include "opo/base/progress.h"
#include "opo/train/run.h"

enum { JOB_NAME_SIZE = 64 };

struct study_job {
    char name[JOB_NAME_SIZE],
        pretraining_name[JOB_NAME_SIZE];   /* of their run folders; without the second, the job does
                                              its own pretraining */
    struct settings settings, pretraining; /* with no automatic epochs */
    int leader; /* the number of the first job with this pretraining, from 0 */
};

/* Start from {.pool, .callbacks, .folder}. With a NULL folder nothing is stored. */
struct job_runner {
    struct pool *pool;
    const struct progress_callbacks *callbacks;
    const char *folder;
    double work_done, work_total; /* in maps learnt from */

    struct dataset *data; /* of the last job */
    struct data_settings data_settings;
    struct trainer *pretrained;
    char pretrained_name[JOB_NAME_SIZE];
};

void job_runner_done(struct job_runner *runner);

/* Makes runner->data the set of these settings, with all three splits. */
bool job_runner_open_data(struct job_runner *runner, const struct data_settings *settings,
                          struct error *err);

/* Waits for the lock of this name in the runner's folder, as file_lock(). */
int job_runner_lock(const struct job_runner *runner, const char *name, struct error *err);

/* Adds a job whose data are open to the work that progress is measured against; and with
 * `pretraining` that too, unless it is done. */
void job_runner_expect(struct job_runner *runner, const struct study_job *job, bool pretraining);

/* A job's result. Start from {0}, and call trained_done() afterwards, also on failure. */
struct trained {
    struct trainer *trainer;
    struct predictor *predictor; /* loaded with the policy */
    struct policy policy;
    double val_regret;
    bool diverged; /* the policy is then the last good one */
};

/* Trains the job, and before it its pretraining, from wherever they stand. It waits while another
 * process does that pretraining. A cancellation saves, and is a failure. */
bool job_runner_train(struct job_runner *runner, const struct study_job *job,
                      struct trained *trained, struct error *err);
void trained_done(struct trained *trained);

/* Scores a result. `objectives` is NULL or gets those of the test rows. */
bool trained_score(const struct trained *trained, const struct dataset *data,
                   struct evaluation *val, struct evaluation *test, double *objectives,
                   struct error *err);
