#include "opo/study/job_runner.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/data/table.h"

void job_runner_done(struct job_runner *runner)
{
    trainer_delete(TAKE(runner->pretrained));
    dataset_close(TAKE(runner->data));
}

bool job_runner_open_data(struct job_runner *runner, const struct data_settings *settings,
                          struct error *err)
{
    if (runner->data && settings_equal(data_options, &runner->data_settings, settings))
        return true;
    job_runner_done(runner);
    runner->data_settings = *settings;
    runner->data = dataset_open(settings, (1U << SPLIT_COUNT) - 1, err);
    return runner->data != NULL;
}

int job_runner_lock(const struct job_runner *runner, const char *name, struct error *err)
{
    char path[PATH_SIZE];
    path_join(path, runner->folder, ".%s.lock", name);
    return file_lock(path, true, runner->callbacks->cancel, err);
}

static double job_work(const struct study_job *job, const struct dataset *data)
{
    const double own = *job->pretraining_name ? 0 : job->settings.pretrain_epochs;
    return (own + job->settings.learn_epochs + job->settings.tune_epochs) *
               dataset_count(data, SPLIT_TRAIN) +
           dataset_count(data, SPLIT_VAL);
}

/* Predicting a row is about a third of the work of learning from it. */
static double job_pretraining_work(const struct study_job *job, const struct dataset *data)
{
    return job->pretraining.pretrain_epochs * dataset_count(data, SPLIT_TRAIN) +
           (double)job->pretraining.search_trials * dataset_count(data, SPLIT_VAL) / 3;
}

void job_runner_expect(struct job_runner *runner, const struct study_job *job, bool pretraining)
{
    char folder[PATH_SIZE];
    SCOPED(saved_run_done) struct saved_run saved = {0};
    struct error not_yet;
    pretraining = pretraining && *job->pretraining_name;
    if (pretraining && runner->folder)
        saved_run_read(&saved, path_join(folder, runner->folder, "%s", job->pretraining_name),
                       &not_yet);
    runner->work_total += job_work(job, runner->data);
    if (pretraining && saved.phase < PHASE_LEARN)
        runner->work_total += job_pretraining_work(job, runner->data);
}

static void note(const struct job_runner *runner, const char *text)
{
    if (text && runner->callbacks->note)
        runner->callbacks->note(runner->callbacks->context, text);
}

/* One run's share of the runner's work. */
struct job_share {
    struct job_runner *runner;
    const char *name;
    enum phase goal;
    const struct trainer *source; /* to start from, or NULL */
    double work;
    int64_t maps_before; /* that the source learnt from */
};

static void watch(void *context, const struct trainer *trainer)
{
    const struct job_share *share = context;
    const struct job_runner *runner = share->runner;
    const struct train_status *status = trainer_status(trainer);
    double done = (double)(status->maps_done - share->maps_before);
    if (status->phase == PHASE_SEARCH)
        done += (double)(status->step - status->phase_start) *
                dataset_count(runner->data, SPLIT_VAL) / 3;
    const double fraction = (runner->work_done + CLAMP(done, 0, share->work)) / runner->work_total;
    if (runner->callbacks->progress)
        runner->callbacks->progress(runner->callbacks->context, MIN(fraction, 1), share->name);
}

static struct run *open_run(const struct job_share *share, struct trainer *trainer,
                            struct error *err)
{
    const struct job_runner *runner = share->runner;
    char folder[PATH_SIZE];
    if (!file_refuse_link(path_join(folder, runner->folder, "%s", share->name), err))
        return NULL;
    struct run *run = run_exists(folder) ? run_resume(folder, trainer, runner->data, err)
                                         : run_create(folder, trainer, runner->data, err);
    if (run) {
        run_keep_no_milestones(run);
        note(runner, run_notice(run));
    }
    return run;
}

/* Divergence is no failure, but leaves the trainer short of its goal. A run at step 0 has not taken
 * over its pretraining yet, whatever became of its first start. */
static bool train(struct job_share *share, struct trainer *trainer, struct error *err)
{
    struct job_runner *runner = share->runner;
    OWNED(run_close) struct run *run = runner->folder ? open_run(share, trainer, err) : NULL;
    if (runner->folder && !run)
        return false;
    if (share->source) {
        share->maps_before = trainer_status(share->source)->maps_done;
        if (trainer_status(trainer)->step == 0 && !trainer_adopt(trainer, share->source, err))
            return false;
    }
    const struct run_goal goal = {-1, share->goal, runner->callbacks->cancel, watch, share};
    const bool expected = share->source || trainer_status(trainer)->phase < share->goal;
    double val_regret;
    const enum advance outcome = run_train(run, trainer, &goal, &val_regret, err);
    runner->work_done += expected ? share->work : 0;
    if (outcome == ADVANCE_CANCELLED && run)
        return FAIL(err, "interrupted; %s is saved, and the same command goes on", runner->folder);
    if (outcome == ADVANCE_CANCELLED)
        return FAIL(err, "interrupted");
    if (outcome == ADVANCE_DIVERGED) {
        error_locate(err, "%s", share->name);
        note(runner, err->message);
    }
    return outcome != ADVANCE_FAILED;
}

static bool pretrain(struct job_runner *runner, const struct study_job *job, struct error *err)
{
    if (runner->pretrained && strcmp(runner->pretrained_name, job->pretraining_name) == 0)
        return true;
    trainer_delete(TAKE(runner->pretrained));
    SCOPED(descriptor_done)
    int lock = runner->folder ? job_runner_lock(runner, job->pretraining_name, err) : -1;
    if (runner->folder && lock < 0)
        return false;
    struct job_share share = {runner, job->pretraining_name, PHASE_LEARN,
                              .work = job_pretraining_work(job, runner->data)};
    OWNED(trainer_delete)
    struct trainer *trainer = trainer_new(&job->pretraining, runner->data, runner->pool, err);
    if (!trainer || !train(&share, trainer, err))
        return false;
    runner->pretrained = TAKE(trainer);
    memcpy(runner->pretrained_name, job->pretraining_name, JOB_NAME_SIZE);
    return true;
}

bool job_runner_train(struct job_runner *runner, const struct study_job *job,
                      struct trained *trained, struct error *err)
{
    if (!job_runner_open_data(runner, &job->settings.data, err))
        return false;
    trained->trainer = trainer_new(&job->settings, runner->data, runner->pool, err);
    if (!trained->trainer || (*job->pretraining_name && !pretrain(runner, job, err)))
        return false;
    struct job_share share = {runner, job->name, PHASE_DONE,
                              *job->pretraining_name ? runner->pretrained : NULL,
                              .work = job_work(job, runner->data)};
    /* After a pretraining that diverged, the job stays at its start, where it observes nothing. */
    const bool spoilt = share.source && trainer_status(share.source)->phase < PHASE_LEARN;
    if ((!spoilt && !train(&share, trained->trainer, err)) ||
        !trainer_result(trained->trainer, &trained->policy, &trained->val_regret, err))
        return false;
    trained->diverged = trainer_status(trained->trainer)->phase < PHASE_DONE;
    trained->predictor =
        predictor_for_data(trainer_settings(trained->trainer), runner->data, runner->pool, err);
    if (trained->predictor)
        predictor_load(trained->predictor, trained->policy.weights);
    return trained->predictor != NULL;
}

void trained_done(struct trained *trained)
{
    predictor_delete(trained->predictor);
    trainer_delete(trained->trainer);
}

bool trained_score(const struct trained *trained, const struct dataset *data,
                   struct evaluation *val, struct evaluation *test, double *objectives,
                   struct error *err)
{
    const uint8_t *seen = trained->policy.route->seen;
    const int rows = dataset_count(data, SPLIT_VAL);
    OWNED(free) double *optimal = checked(calloc(rows, sizeof *optimal), err);
    if (!optimal ||
        !predictor_evaluate(trained->predictor, data, SPLIT_VAL, seen, val, NULL, optimal, err) ||
        !predictor_evaluate(trained->predictor, data, SPLIT_TEST, seen, test, objectives, NULL,
                            err))
        return false;
    if (!dataset_table(data))
        return true;
    /* A finished regression has learnt from the validation rows, so its score from before counts.
     */
    val->regret = trained->val_regret;
    val->mean_cost = val->mean_optimal_cost;
    for (int row = 0; row < rows; row++)
        val->mean_cost +=
            decision_sense(dataset_problem(data)) * val->regret * fabs(optimal[row]) / rows;
    return true;
}
