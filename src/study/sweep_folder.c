/* A sweep on disk: sweep.json, a run for each job and pretraining, and each job's result.json. */
#include <math.h>
#include <string.h>

#include "opo/io/json.h"
#include "opo/study/comparison.h"
#include "opo/study/sweep.h"
#include "opo/train/settings_file.h"

#define SWEEP_FILE "sweep.json"
#define RESULT_FILE "result.json"

enum { VERSION_WRITTEN = 2 };

static const char sweep_format[] = "opo sweep", result_format[] = "opo sweep result";

const char *const score_names[] = {"regret", "cost", "mse", NULL};

bool sweep_exists(const char *folder)
{
    char path[PATH_SIZE];
    return file_exists(path_join(path, folder, SWEEP_FILE));
}

static bool is_list_of_text(const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!json_is_string(json_array_get(values, i)))
            return false;
    return json_array_size(values) > 0;
}

static bool check_names(json_t *object, bool lists, struct error *err)
{
    const char *name;
    const json_t *value;
    json_object_foreach(object, name, value)
    {
        if (lists ? !is_list_of_text(value) : !json_is_string(value))
            return FAIL(err, "the setting '%s' is written wrongly", name);
    }
    return settings_check_names(object, err);
}

static bool take_sweep(struct sweep *sweep, json_t *root, struct error *err)
{
    json_t *fixed, *varied;
    double budget;
    if (json_unpack(root, "{sF so so}", "budget", &budget, "fixed", &fixed, "varied", &varied) !=
            0 ||
        !json_is_object(fixed) || !json_is_object(varied) || budget <= 0 || budget > 100)
        return FAIL(err, "the sweep is described wrongly");
    if (!check_names(fixed, false, err) || !check_names(varied, true, err) ||
        !sweep_init(sweep, json_string_value(json_object_get(root, "preset")), budget, err))
        return false;
    json_decref(sweep->fixed);
    json_decref(sweep->varied);
    sweep->fixed = json_incref(fixed);
    sweep->varied = json_incref(varied);
    sweep->fingerprint = json_checksum_at(root, "fingerprint");
    return sweep_complete(sweep, err);
}

bool sweep_load(struct sweep *sweep, const char *folder, struct error *err)
{
    *sweep = (struct sweep){0};
    if (!sweep_exists(folder))
        return FAIL(err, "%s holds no sweep", folder);
    char path[PATH_SIZE];
    json_auto_t *root = json_file_load(path_join(path, folder, SWEEP_FILE), err);
    return root && json_check_format(root, path, sweep_format, VERSION_WRITTEN, err) &&
           (take_sweep(sweep, root, err) || FAIL(err, "%s: %s", path, err->message));
}

static bool same_entry(const json_t *a, const json_t *b, const struct option_row *row)
{
    if (!a || !b)
        return a == b;
    return row->type == OPTION_PATH ? json_array_size(a) == json_array_size(b) : json_equal(a, b);
}

static bool same_order(json_t *a, json_t *b)
{
    void *other = json_object_iter(b);
    for (void *at = json_object_iter(a); at && other; at = json_object_iter_next(a, at)) {
        if (strcmp(json_object_iter_key(at), json_object_iter_key(other)) != 0)
            return false;
        other = json_object_iter_next(b, other);
    }
    return true;
}

bool sweep_match(const struct sweep *stored, const struct sweep *given, struct error *err)
{
    if (stored->preset != given->preset)
        return FAIL(err, "its preset is %s", stored->preset ? stored->preset->name : "none");
    if (stored->budget != given->budget)
        return FAIL(err, "its --budget is %g, not %g", stored->budget, given->budget);
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++)
        if (!same_entry(json_object_get(stored->fixed, row.name),
                        json_object_get(given->fixed, row.name), &row) ||
            !same_entry(json_object_get(stored->varied, row.name),
                        json_object_get(given->varied, row.name), &row))
            return FAIL(err, "it differs in %s", row.name);
    if (!same_order(stored->varied, given->varied))
        return FAIL(err, "it varies its settings in another order");
    return stored->fingerprint == given->fingerprint ||
           FAIL(err, "its data, or a file that its settings name, had other contents");
}

/* What the grid's text does not show: the contents of the data and of the files that it names. */
static bool take_fingerprint(struct sweep *sweep, struct job_runner *runner, struct error *err)
{
    sweep->fingerprint = 0;
    struct study_job job;
    for (int index = 0; index < sweep_grid_size(sweep); index++) {
        if (!sweep_job(sweep, index, runner, &job, err) || !settings_pack(&job.settings, NULL, err))
            return false;
        const uint64_t identity =
            dataset_add_split(runner->data, SPLIT_TEST, dataset_identity(runner->data));
        sweep->fingerprint = checksum(&identity, sizeof identity, sweep->fingerprint);
        job.settings.data.folder[0] = job.settings.data.table[0] = '\0';
        struct option_row row;
        for (int i = 0; option_at(settings_table, i, &row); i++) {
            const char *copy = (const char *)&job.settings + row.offset;
            if (row.type == OPTION_PATH && *copy)
                sweep->fingerprint = checksum(copy, strlen(copy), sweep->fingerprint);
        }
    }
    return true;
}

static bool check_job(const struct settings *settings, const struct job_runner *runner,
                      struct error *err)
{
    const struct map_shape *shape = dataset_shape(runner->data);
    if (!shape) {
        OWNED(trainer_delete)
        struct trainer *trainer = trainer_new(settings, runner->data, runner->pool, err);
        return trainer != NULL;
    }
    uint8_t closed[GRID_MAX_SIDE * GRID_MAX_SIDE] = {0};
    if (!mask_read(settings->acquire.no_fly, shape->grid, closed, err))
        return false;
    const struct candidates tiles = {{DRAWING_GRID, grid_size(shape->grid), .grid = shape->grid},
                                     closed};
    OWNED(acquirer_delete)
    struct acquirer *acquirer = acquirer_open(&settings->acquire, &tiles, err);
    OWNED(predictor_delete)
    struct predictor *predictor = acquirer ? predictor_for_maps(settings, shape, NULL, err) : NULL;
    return predictor != NULL;
}

/* An impossible job must not come to light hours in, when the folder takes no other sweep. */
static bool check_jobs(const struct sweep *sweep, struct job_runner *runner, struct error *err)
{
    struct study_job job;
    for (int index = 0; index < sweep_grid_size(sweep); index++)
        if (!sweep_job(sweep, index, runner, &job, err) ||
            (job.leader == index && !check_job(&job.settings, runner, err)))
            return FAIL_AT(err, "job %d", index + 1);
    return true;
}

bool sweep_store(struct sweep *sweep, struct job_runner *runner, struct error *err)
{
    const char *folder = runner->folder;
    if (!take_fingerprint(sweep, runner, err) ||
        (!sweep_exists(folder) && !check_jobs(sweep, runner, err)) || !folder_make(folder, err))
        return false;
    SCOPED(descriptor_done) int lock = job_runner_lock(runner, "sweep", err);
    if (lock < 0)
        return false;
    SCOPED(sweep_done) struct sweep stored = {0};
    if (sweep_exists(folder))
        return sweep_load(&stored, folder, err) &&
               (sweep_match(&stored, sweep, err) || FAIL_AT(err, "%s holds another sweep", folder));
    char path[PATH_SIZE];
    json_auto_t *root = json_pack(
        "{ss si ss? sf sO sO so}", "format", sweep_format, "version", VERSION_WRITTEN, "preset",
        sweep->preset ? sweep->preset->name : NULL, "budget", sweep->budget, "fixed", sweep->fixed,
        "varied", sweep->varied, "fingerprint", json_checksum(sweep->fingerprint));
    return json_file_save(path_join(path, folder, SWEEP_FILE), root, FILE_DURABLE, err);
}

static char *result_path(char *path, const char *folder, int index)
{
    char name[JOB_NAME_SIZE];
    sweep_job_name(index, name);
    return path_join(path, folder, "%s/" RESULT_FILE, name);
}

static json_t *measures_to_json(const struct evaluation *evaluation)
{
    return json_pack("{so? so? so?}", "regret", json_real(evaluation->regret), "cost",
                     json_real(evaluation->mean_cost), "mse", json_real(evaluation->mse));
}

/* How each random route did is in the metrics of the pretraining that tried them. */
static bool add_search(json_t *root, const struct job_runner *runner, const struct study_job *job,
                       double optimal_cost, struct error *err)
{
    char folder[PATH_SIZE];
    OWNED(free) struct metric_row *rows = NULL;
    size_t count;
    if (!run_read_metrics(path_join(folder, runner->folder, "%s", job->pretraining_name),
                          trainer_status(runner->pretrained)->step, &rows, &count, err))
        return false;
    json_t *lists[SCORE_COUNT] = {json_array(), json_array(), json_array()};
    for (size_t i = 0; i < count; i++) {
        const struct step_record *record = &rows[i].record;
        const double values[] = {record->val_regret, (1 + record->val_regret) * optimal_cost,
                                 record->val_mse};
        for (int m = 0; rows[i].phase == PHASE_SEARCH && m < SCORE_COUNT; m++)
            json_array_append_new(lists[m], json_real(values[m]));
    }
    json_t *search = json_pack("{so so so}", "regret", lists[SCORE_REGRET], "cost",
                               lists[SCORE_COST], "mse", lists[SCORE_MSE]);
    return json_object_set_new(root, "search", search) == 0 || FAIL_MEMORY(err);
}

struct job_scores {
    struct evaluation val, test;
    struct evaluation blind; /* on the test split; of a table, only its baselines know it */
    bool diverged;
};

static bool score_table_baseline(struct job_runner *runner, const struct study_job *job,
                                 enum baseline baseline, struct job_scores *scores,
                                 struct error *err)
{
    static const enum compared_kind kinds[] = {COMPARED_RANDOM, COMPARED_GREEDY, COMPARED_ALL};
    struct settings settings = job->settings;
    settings_resolve(&settings, dataset_count(runner->data, SPLIT_TRAIN));
    OWNED(refit_delete) struct refit *refit = refit_new(&settings, runner->data, runner->pool, err);
    for (enum split split = SPLIT_VAL; refit && split <= SPLIT_TEST; split++) {
        SCOPED(comparison_done) struct comparison comparison = {runner->data, split};
        const uint8_t *none =
            checked(free_sensors(dataset_table(runner->data), &comparison.arena), err);
        struct predictor *predictor =
            none ? refit_predictor(refit, none, split == SPLIT_VAL, err) : NULL;
        if (!predictor || !comparison_add_result(&comparison, predictor, none, err) ||
            !comparison_add_baseline(&comparison, kinds[baseline], refit, &settings, err))
            return false;
        *(split == SPLIT_VAL ? &scores->val : &scores->test) =
            comparison.methods[kinds[baseline]].evaluation;
        scores->blind = comparison.methods[COMPARED_RESULT].evaluation;
    }
    return refit != NULL;
}

static bool score_job(const struct sweep *sweep, int index, struct job_runner *runner,
                      const struct study_job *job, struct job_scores *scores, struct error *err)
{
    const bool table = sweep_on_table(sweep);
    *scores = (struct job_scores){.blind = {NAN, NAN}};
    if (table && index >= sweep_grid_size(sweep))
        return score_table_baseline(runner, job, index - sweep_grid_size(sweep), scores, err);
    SCOPED(trained_done) struct trained trained = {0};
    const bool ok =
        job_runner_train(runner, job, &trained, err) &&
        trained_score(&trained, runner->data, &scores->val, &scores->test, NULL, err) &&
        (table || blind_evaluate(runner->data, SPLIT_TEST, NULL, &scores->blind, NULL, NULL, err));
    scores->diverged = trained.diverged;
    return ok;
}

static bool run_job(const struct sweep *sweep, int index, struct job_runner *runner,
                    struct error *err)
{
    struct study_job job;
    struct job_scores scores;
    char path[PATH_SIZE];
    if (!sweep_job(sweep, index, runner, &job, err) ||
        !score_job(sweep, index, runner, &job, &scores, err) ||
        !subfolder_make(path_join(path, runner->folder, "%s", job.name), err))
        return false;
    json_auto_t *root = json_pack(
        "{ss si so si sb sb so so so? so? so?}", "format", result_format, "version",
        VERSION_WRITTEN, "fingerprint", json_checksum(sweep->fingerprint), "job", index + 1,
        "diverged", scores.diverged, "maximise", dataset_problem(runner->data)->maximise, "val",
        measures_to_json(&scores.val), "test", measures_to_json(&scores.test), "blind_regret",
        json_real(scores.blind.regret), "blind_cost", json_real(scores.blind.mean_cost),
        "mean_optimal_cost", json_real(scores.test.mean_optimal_cost));
    const bool only_searches = *job.pretraining_name && job.settings.search_trials > 0 &&
                               job.settings.learn_epochs + job.settings.tune_epochs == 0;
    return (!only_searches || add_search(root, runner, &job, scores.val.mean_optimal_cost, err)) &&
           json_file_save(result_path(path, runner->folder, index), root, FILE_DURABLE, err);
}

static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool sweep_read_result(const struct sweep *sweep, const char *folder, int index,
                       struct job_result *result, struct error *err)
{
    *result = (struct job_result){0};
    char path[PATH_SIZE];
    if (!file_exists(result_path(path, folder, index)))
        return true;
    json_auto_t *root = json_file_load(path, err);
    if (!root || !json_check_format(root, path, result_format, VERSION_WRITTEN, err))
        return false;
    if (json_checksum_at(root, "fingerprint") != sweep->fingerprint ||
        number_in(root, "job") != index + 1)
        return FAIL(err, "%s belongs to another sweep or job", path);
    result->present = true;
    result->diverged = json_is_true(json_object_get(root, "diverged"));
    for (int m = 0; m < SCORE_COUNT; m++) {
        result->val[m] = number_in(json_object_get(root, "val"), score_names[m]);
        result->test[m] = number_in(json_object_get(root, "test"), score_names[m]);
    }
    result->blind_regret = number_in(root, "blind_regret");
    result->maximise = json_is_true(json_object_get(root, "maximise"));
    result->blind_cost = json_object_get(root, "blind_cost")
                             ? number_in(root, "blind_cost")
                             : (1 + result->blind_regret) * number_in(root, "mean_optimal_cost");
    result->search = json_incref(json_object_get(root, "search"));
    return true;
}

static bool is_finished(const struct job_runner *runner, int index)
{
    char path[PATH_SIZE];
    return file_exists(result_path(path, runner->folder, index));
}

static bool plan_work(const struct sweep *sweep, struct job_runner *runner, struct job_range jobs,
                      struct error *err)
{
    bool counted[SWEEP_MAX_JOBS] = {0};
    struct study_job job;
    for (int index = jobs.first; index < jobs.end; index++) {
        if (is_finished(runner, index))
            continue;
        if (!sweep_job(sweep, index, runner, &job, err))
            return false;
        job_runner_expect(runner, &job, !counted[job.leader]);
        counted[job.leader] = true;
    }
    return true;
}

bool sweep_run(const struct sweep *sweep, struct job_runner *runner, struct job_range jobs,
               int *trained_count, struct error *err)
{
    *trained_count = 0;
    if (!plan_work(sweep, runner, jobs, err))
        return false;
    for (int index = jobs.first; index < jobs.end; index++) {
        if (is_finished(runner, index))
            continue;
        if (!run_job(sweep, index, runner, err))
            return FAIL_AT(err, "job %d", index + 1);
        ++*trained_count;
    }
    return true;
}
