#include "opo/study/workshop.h"

#include <string.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/io/file.h"
#include "turn.h"

static void drop_pretrained(struct workshop *workshop)
{
    trainer_delete(workshop->pretrained);
    workshop->pretrained = NULL;
}

void workshop_done(struct workshop *workshop)
{
    drop_pretrained(workshop);
    dataset_close(workshop->data);
    workshop->data = NULL;
}

bool workshop_open_data(struct workshop *workshop, const struct data_settings *settings,
                        struct error *err)
{
    if (workshop->data && settings_equal(data_options, &workshop->data_settings, settings))
        return true;
    workshop_done(workshop);
    workshop->data_settings = *settings;
    workshop->data = dataset_open(settings, (1U << SPLIT_COUNT) - 1, err);
    return workshop->data != NULL;
}

static double job_work(const struct job *job, const struct dataset *data)
{
    const int maps = dataset_count(data, SPLIT_TRAIN);
    struct settings settings = job->settings;
    settings_resolve_epochs(&settings, maps);
    return (settings.learn_epochs + settings.tune_epochs) * maps + dataset_count(data, SPLIT_VAL);
}

/* Predicting a map is about a third of the work of learning from it. */
static double job_pretraining_work(const struct job *job, const struct dataset *data)
{
    const int maps = dataset_count(data, SPLIT_TRAIN);
    struct settings settings = job->pretraining;
    settings_resolve_epochs(&settings, maps);
    return settings.pretrain_epochs * maps +
           (double)settings.search_trials * dataset_count(data, SPLIT_VAL) / 3;
}

static bool is_pretrained(const struct workshop *workshop, const struct job *job)
{
    if (!workshop->folder)
        return false;
    char folder[PATH_SIZE];
    struct saved_run saved;
    struct error not_yet;
    path_join(folder, workshop->folder, "%s", job->pretraining_name);
    const bool done = saved_run_read(&saved, folder, &not_yet) && saved.phase >= PHASE_LEARN;
    saved_run_done(&saved);
    return done;
}

void workshop_expect(struct workshop *workshop, const struct job *job, bool pretraining)
{
    workshop->work_total += job_work(job, workshop->data);
    if (pretraining && !is_pretrained(workshop, job))
        workshop->work_total += job_pretraining_work(job, workshop->data);
}

static void note(const struct workshop *workshop, const char *text)
{
    if (text && workshop->audience->note)
        workshop->audience->note(workshop->audience->context, text);
}

/* One run's share of the workshop's work. */
struct stint {
    struct workshop *workshop;
    const char *name;
    enum phase goal;
    const struct trainer *source; /* to start from, or NULL */
    double work;
    int64_t maps_before; /* that the source learnt from */
};

static void watch(void *context, const struct trainer *trainer)
{
    const struct stint *stint = context;
    const struct workshop *workshop = stint->workshop;
    const struct train_status *status = trainer_status(trainer);
    double done = (double)(status->maps_done - stint->maps_before);
    if (status->phase == PHASE_SEARCH)
        done += (double)(status->step - status->phase_start) *
                dataset_count(workshop->data, SPLIT_VAL) / 3;
    const double fraction =
        (workshop->work_done + CLAMP(done, 0, stint->work)) / workshop->work_total;
    if (workshop->audience->progress)
        workshop->audience->progress(workshop->audience->context, MIN(fraction, 1), stint->name);
}

/* A run at step 0 has not taken over its pretraining yet, whatever became of its first start. */
static enum advance train_in(struct stint *stint, struct run *run, struct trainer *trainer,
                             struct error *err)
{
    struct workshop *workshop = stint->workshop;
    if (stint->source) {
        stint->maps_before = trainer_status(stint->source)->maps_done;
        if (trainer_status(trainer)->step == 0 && !trainer_adopt(trainer, stint->source, err))
            return ADVANCE_FAILED;
    }
    const struct run_goal goal = {-1, stint->goal, workshop->audience->cancel, watch, stint};
    const bool expected = stint->source || trainer_status(trainer)->phase < stint->goal;
    double val_regret;
    const enum advance outcome = run_train(run, trainer, &goal, &val_regret, err);
    workshop->work_done += expected ? stint->work : 0;
    if (outcome == ADVANCE_CANCELLED)
        error_set(err, "interrupted");
    if (outcome == ADVANCE_DIVERGED) {
        error_locate(err, "%s", stint->name);
        note(workshop, err->message);
    }
    return outcome;
}

static enum advance train(struct stint *stint, struct trainer *trainer, struct error *err)
{
    const struct workshop *workshop = stint->workshop;
    if (!workshop->folder)
        return train_in(stint, NULL, trainer, err);
    char folder[PATH_SIZE];
    path_join(folder, workshop->folder, "%s", stint->name);
    struct run *run = run_exists(folder) ? run_resume(folder, trainer, workshop->data, err)
                                         : run_create(folder, trainer, workshop->data, err);
    if (!run)
        return ADVANCE_FAILED;
    run_keep_no_milestones(run);
    note(workshop, run_notice(run));
    const enum advance outcome = train_in(stint, run, trainer, err);
    run_close(run);
    return outcome;
}

static bool has_result(enum advance outcome)
{
    return outcome == ADVANCE_OK || outcome == ADVANCE_DIVERGED;
}

static bool pretrain(struct workshop *workshop, const struct job *job, struct error *err)
{
    if (workshop->pretrained && strcmp(workshop->pretrained_name, job->pretraining_name) == 0)
        return true;
    drop_pretrained(workshop);
    int turn = -1;
    if (workshop->folder) {
        turn = turn_take(workshop->folder, job->pretraining_name, workshop->audience->cancel, err);
        if (turn < 0)
            return false;
    }
    struct stint stint = {workshop, job->pretraining_name, PHASE_LEARN,
                          .work = job_pretraining_work(job, workshop->data)};
    workshop->pretrained = trainer_new(&job->pretraining, workshop->data, workshop->pool, err);
    const bool ok = workshop->pretrained && has_result(train(&stint, workshop->pretrained, err));
    if (turn >= 0)
        close(turn);
    if (!ok)
        drop_pretrained(workshop);
    memcpy(workshop->pretrained_name, job->pretraining_name, JOB_NAME_SIZE);
    return ok;
}

bool workshop_train(struct workshop *workshop, const struct job *job, struct trained *trained,
                    struct error *err)
{
    *trained = (struct trained){0};
    if (!workshop_open_data(workshop, &job->settings.data, err))
        return false;
    trained->trainer = trainer_new(&job->settings, workshop->data, workshop->pool, err);
    if (!trained->trainer || !pretrain(workshop, job, err))
        return false;
    struct stint stint = {workshop, job->name, PHASE_DONE, workshop->pretrained,
                          .work = job_work(job, workshop->data)};
    /* After a pretraining that diverged, the job stays at its start: the plan with no drone. */
    const bool spoilt = trainer_status(workshop->pretrained)->phase < PHASE_LEARN;
    const enum advance outcome = spoilt ? ADVANCE_DIVERGED : train(&stint, trained->trainer, err);
    trained->diverged = outcome == ADVANCE_DIVERGED;
    double val_regret;
    if (!has_result(outcome) ||
        !trainer_result(trained->trainer, &trained->policy, &val_regret, err))
        return false;
    trained->predictor =
        predictor_new(&job->settings, dataset_shape(workshop->data), workshop->pool, err);
    if (trained->predictor)
        predictor_load(trained->predictor, trained->policy.weights);
    return trained->predictor != NULL;
}

void trained_done(struct trained *trained)
{
    predictor_delete(trained->predictor);
    trainer_delete(trained->trainer);
    *trained = (struct trained){0};
}
