#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "../output.h"
#include "choice.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "training_flags.h"

struct eval_flags {
    struct data_settings data;
    int split;
    bool baselines;
    char out[OPTION_TEXT_SIZE];
};

#define AT(field) offsetof(struct eval_flags, field)

static const struct option_row eval_options[] = {
    {"data", OPTION_PATH, AT(data.folder), "DIR", .help = "the maps; by default the run's own"},
    {"table", OPTION_PATH, AT(data.table), "FILE", .help = "where the run's table now lies"},
    {"split", OPTION_CHOICE, AT(split), .choices = split_names,
     .help = "which rows; test by default"},
    {"rows", OPTION_LIST, 0, "FILE", .help = "score all rows of this other table instead"},
    {"baselines", OPTION_FLAG, AT(baselines),
     .help = "train a fixed route for maps; =no skips a table's baselines"},
    {"out", OPTION_PATH, AT(out), "FILE.csv", .help = "write each row's result"},
    {0},
};

struct eval_job {
    struct saved_run saved;
    struct eval_flags flags;
    const char *rows_file; /* or NULL */
    struct dataset *own, *other;
    bool changed, unrecorded, every_column, held_out, regression;
    struct comparison comparison;
};

static void eval_job_done(struct eval_job *job)
{
    comparison_done(&job->comparison);
    dataset_close(job->other);
    dataset_close(job->own);
    saved_run_done(&job->saved);
}

/* Other rows need the run's own table only for the baselines, and other sensors likewise. */
static bool open_other_rows(struct eval_job *job, struct error *err)
{
    job->other = saved_run_open_rows(&job->saved, job->rows_file, NULL, true, err);
    job->every_column = job->other != NULL;
    if (!job->other &&
        !(job->other = saved_run_open_rows(&job->saved, job->rows_file,
                                           job->saved.policy.route->seen, true, err)))
        return false;
    if (job->flags.baselines &&
        !(job->own = saved_run_open_data(&job->saved, &job->flags.data, SPLIT_TRAIN, err)))
        output_note("the baselines are left out: %s", err->message);
    return true;
}

static bool open_rows(struct eval_job *job, struct error *err)
{
    const struct data_settings *own = &job->saved.settings.data, *given = &job->flags.data;
    const enum split split = job->flags.split;
    if (job->rows_file)
        return open_other_rows(job, err);
    if (!run_data_exist(given, err) ||
        !(job->own = saved_run_open_data(&job->saved, given, split, err)))
        return false;
    job->every_column = true;
    job->changed =
        (strcmp(own->folder, given->folder) == 0 || file_same(own->folder, given->folder)) &&
        saved_run_split_changed(&job->saved, job->own, split);
    job->unrecorded = split == SPLIT_TEST && !job->saved.test_identity;
    if (job->changed)
        output_note("the %s has changed since the run began",
                    split == SPLIT_TEST ? "test split" : "training or validation split");
    return true;
}

/* Whether the other rows hold a stretch of the run's own, as a copy that has grown does. Where
 * the table has other splits' rows between two, any rows may come between them. */
static bool repeats_training_rows(const struct eval_job *job)
{
    enum { STRETCH = 20 };
    const int costs = dataset_counts(job->own)->costs;
    SCOPED(arena_done) struct arena scratch = {0};
    float *ours = arena_take(&scratch, 2, (size_t)costs * sizeof *ours);
    const int rows = dataset_count(job->own, SPLIT_TRAIN);
    for (int first = 0; ours && first + STRETCH <= rows; first += MAX(rows / 8, STRETCH)) {
        for (int row = 0, matched = 0; row < dataset_count(job->other, SPLIT_TEST); row++) {
            dataset_costs(job->own, SPLIT_TRAIN, first + matched, ours);
            dataset_costs(job->other, SPLIT_TEST, row, ours + costs);
            const bool same = !memcmp(ours, ours + costs, (size_t)costs * sizeof *ours);
            const bool adjacent =
                matched && table_row_line(job->own, SPLIT_TRAIN, first + matched) ==
                               table_row_line(job->own, SPLIT_TRAIN, first + matched - 1) + 1;
            matched = same ? matched + 1 : adjacent ? 0 : matched;
            if (matched == STRETCH)
                return true;
        }
    }
    return false;
}

static bool is_held_out(const struct eval_job *job)
{
    if (!job->rows_file)
        return job->flags.split == SPLIT_TEST;
    return !file_same(job->rows_file, job->flags.data.table) &&
           !(job->own && repeats_training_rows(job));
}

static bool add_baselines(struct eval_job *job, struct pool *pool, struct error *err)
{
    const struct settings *settings = &job->saved.settings;
    const bool chooses = settings_limit_sensors(settings);
    OWNED(refit_delete) struct refit *refit = refit_new(settings, job->own, pool, err);
    struct progress progress = {0};
    const int first = job->regression || !chooses ? COMPARED_NONE : COMPARED_REGRESSION;
    for (int kind = first; refit && kind <= COMPARED_ALL; kind++) {
        progress_show(&progress, (double)kind / (COMPARED_ALL + 1), "baseline: %s",
                      compared_names[kind]);
        if ((kind <= COMPARED_NONE || (chooses && job->every_column)) &&
            !comparison_add_baseline(&job->comparison, kind, refit, settings, err))
            return false;
    }
    return refit != NULL;
}

static void show_training(void *progress, const struct trainer *trainer)
{
    progress_show(progress,
                  (double)trainer_status(trainer)->step / (double)trainer_planned_steps(trainer),
                  "baseline: %s", compared_names[COMPARED_CONTESTED]);
}

static bool add_contested(struct eval_job *job, struct pool *pool, struct error *err)
{
    const struct saved_run *saved = &job->saved;
    struct progress progress = {0};
    const struct run_goal goal = {saved->phase == PHASE_DONE ? -1 : saved->step, PHASE_DONE,
                                  .watcher = show_training, .context = &progress};
    return comparison_add_contested(&job->comparison, &saved->settings, &goal, pool, err);
}

static json_t *baselines_json(const struct comparison *comparison)
{
    json_t *baselines = json_object();
    for (int kind = COMPARED_NONE; kind < COMPARED_COUNT; kind++) {
        const struct compared_method *c = &comparison->methods[kind];
        if (c->objectives)
            json_object_set_new(
                baselines, compared_names[kind],
                json_pack("{so so so so so so so so* so*}", "regret",
                          output_number(c->regret.value), "interval", interval_json(c->regret),
                          "difference", output_number(c->difference.value), "difference_interval",
                          interval_json(c->difference), "excess", output_number(c->excess.value),
                          "excess_interval", interval_json(c->excess), "mean_cost",
                          output_number(c->evaluation.mean_cost), "chosen",
                          kind == COMPARED_GREEDY || kind == COMPARED_CONTESTED
                              ? chosen_json(comparison->data, c->seen)
                              : NULL,
                          "draws",
                          kind == COMPARED_RANDOM ? json_integer(comparison->draws) : NULL));
    }
    return baselines;
}

static bool print_json(const struct eval_job *job, struct error *err)
{
    const struct comparison *comparison = &job->comparison;
    const struct compared_method *result = comparison->methods;
    const struct table_schema *table = dataset_table(comparison->data);
    double blind;
    if (!blind_regret(comparison->data, comparison->split, NULL, &blind, err))
        return false;
    json_t *root = json_pack(
        "{so so so so so ss si si sI sb so so so}", "regret",
        output_number(result->evaluation.regret), "blind_regret", output_number(blind), "mean_cost",
        output_number(result->evaluation.mean_cost), "mean_optimal_cost",
        output_number(result->evaluation.mean_optimal_cost), "mse",
        output_number(result->evaluation.mse), "split", split_names[comparison->split], "maps",
        comparison->rows, "rows", comparison->rows, "step", (json_int_t)job->saved.result_step,
        "data_changed", job->changed, "chosen", chosen_json(comparison->data, result->seen),
        "interval", interval_json(result->regret), "baselines", baselines_json(comparison));
    if (job->unrecorded)
        json_object_set_new(root, "data_changed", json_null());
    json_object_set_new(root, "held_out", json_boolean(job->held_out));
    if (result[COMPARED_REGRESSION].objectives)
        json_object_set_new(root, "regression_regret",
                            output_number(result[COMPARED_REGRESSION].regret.value));
    json_t *known = json_array();
    for (int i = 0; table && i < table->counts.sensors; i++)
        if (result->seen[i] && table->prices[i] == 0)
            json_array_append_new(known, output_text(table->sensors.names[i]));
    json_object_set_new(root, "free", known);
    json_object_set_new(root, "spent",
                        output_number(table ? purchase_of(table, result->seen).spent : NAN));
    return output_json(root, err);
}

static const char *verdict(struct interval difference)
{
    return difference.low > 0                  ? "worse"
           : difference.high < 0               ? "better"
           : isnan(difference.low)             ? ""
           : difference.low == difference.high ? "the same"
                                               : "unclear";
}

static void print_contested(const struct compared_method *fixed)
{
    char line[128] = "--baselines trains one over the contested tiles";
    if (fixed->objectives)
        snprintf(line, sizeof line, "%.4f over the contested tiles", fixed->regret.value);
    if (fixed->objectives && !isnan(fixed->difference.low))
        text_append(line, sizeof line, ": %s (%+.4f to %+.4f)", verdict(fixed->difference),
                    fixed->difference.low, fixed->difference.high);
    output_line("with a fixed route %s", line);
}

static void print_maps_result(const struct eval_job *job)
{
    const struct comparison *comparison = &job->comparison;
    const struct compared_method *result = comparison->methods;
    output_line("%d %s map%s, with the result from step %" PRId64 " of %" PRId64, comparison->rows,
                split_names[comparison->split], comparison->rows == 1 ? "" : "s",
                job->saved.result_step, job->saved.step);
    output_line("regret             %.4f", result->evaluation.regret);
    if (comparison->rows > 1)
        output_line("its 95%% interval   %.4f to %.4f", result->regret.low, result->regret.high);
    output_line("with no drone      %.4f", comparison->methods[COMPARED_NONE].evaluation.regret);
    print_contested(&comparison->methods[COMPARED_CONTESTED]);
    output_line("mean path cost     %.5g", result->evaluation.mean_cost);
    output_line("mean optimal cost  %.5g", result->evaluation.mean_optimal_cost);
    output_line("squared error      %.5g", result->evaluation.mse);
}

static bool print_methods(const struct comparison *comparison, struct error *err)
{
    static const char *const titles[] = {"these",  "these, by regression", "none",
                                         "random", "by squared error",     "all"};
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "sensors", "regret", "");
    if (comparison->methods[COMPARED_NONE].objectives)
        SHEET_TITLES(&sheet, "excess");
    for (int kind = 0; kind <= COMPARED_ALL; kind++) {
        const struct compared_method *method = &comparison->methods[kind];
        if (!method->objectives)
            continue;
        sheet_row(&sheet);
        sheet_text(&sheet, titles[kind]);
        sheet_interval(&sheet, interval_times(method->regret, 100), 2, "%");
        if (kind < COMPARED_NONE)
            continue;
        sheet_interval(&sheet, interval_times(method->excess, 100), 2, "");
        sheet_text(&sheet, verdict(method->excess));
    }
    return sheet_print(&sheet, SHEET_TEXT, stdout, err);
}

static void print_saving(const struct comparison *comparison)
{
    const struct compared_method *result = comparison->methods;
    const struct compared_method *none = &result[COMPARED_NONE], *all = &result[COMPARED_ALL];
    const struct decision_problem *problem = dataset_problem(comparison->data);
    const struct interval saved =
        interval_times(interval_of_saving(none->objectives, result->objectives, comparison->optimal,
                                          comparison->rows),
                       decision_sense(problem));
    const int decimals = decimals_for(fmax(fabs(saved.value), saved.high));
    char line[256] = "";
    text_append(line, sizeof line, "Against none, these %s %.*f a row",
                problem->maximise ? "gain" : "save", decimals, saved.value);
    if (comparison->rows > 1)
        text_append(line, sizeof line, " (%.*f to %.*f)", decimals, saved.low, decimals,
                    saved.high);
    if (all->objectives && saved.value > 0 && all->regret.value < result->regret.value)
        text_append(line, sizeof line, ": %.0f%% of what all would",
                    100 * none->difference.value / (none->regret.value - all->regret.value));
    output_line("%s.", line);
}

static bool print_table_result(const struct eval_job *job, const struct predictor *predictor,
                               struct error *err)
{
    const struct comparison *comparison = &job->comparison;
    const struct compared_method *result = comparison->methods;
    print_choice(dataset_table(comparison->data), result->seen);
    output_line("Costs come from %s.", predictor_description(predictor));
    output_line("%s", "");
    output_line("%d %s row%s%s, with the result from step %" PRId64 " of %" PRId64 ":",
                comparison->rows, job->rows_file ? "other" : split_names[comparison->split],
                comparison->rows == 1 ? "" : "s", job->held_out ? "" : " (not held out)",
                job->saved.result_step, job->saved.step);
    output_line("%s", "");
    if (!print_methods(comparison, err))
        return false;
    output_line("%s", "");
    const int decimals = decimals_for(result->evaluation.mean_optimal_cost / 100);
    output_line("The objective's mean is %.*f; with the true costs known it would be %.*f.",
                decimals, result->evaluation.mean_cost, decimals,
                result->evaluation.mean_optimal_cost);
    if (result[COMPARED_NONE].objectives)
        print_saving(comparison);
    if (result[COMPARED_RANDOM].objectives)
        output_line("Excess is regret above these%s. Random is the mean of %d choices.",
                    result[COMPARED_REGRESSION].objectives ? " by regression" : "",
                    comparison->draws);
    if (comparison->rows > 1)
        output_line("In brackets are 95%% intervals, which allow for rows in time order.");
    return true;
}

static bool check_flags(const struct invocation *call, const struct eval_job *job,
                        struct error *err)
{
    if (!check_data_kind(call, &job->saved, err))
        return false;
    if (job->rows_file && invocation_value(call, "split"))
        return FAIL_USAGE(err, "--rows are all scored, so --split has no meaning beside them");
    return comparison_may_replace(job->flags.out) ||
           FAIL(err, "--out would overwrite %s, which eval did not write", job->flags.out);
}

static bool write_rows(const struct comparison *comparison, const char *path, struct error *err)
{
    struct file_writer file;
    if (!file_writer_open(&file, FOLLOWED(path), err))
        return false;
    comparison_print_csv(comparison, file.stream);
    return file_writer_commit(&file, FILE_QUICK, err);
}

static bool run_command(const struct invocation *call, struct error *err)
{
    SCOPED(eval_job_done) struct eval_job job = {.rows_file = invocation_value(call, "rows")};
    if (!read_run(&job.saved, call->operands[0], err))
        return false;
    /* A run that learnt from inferred costs is judged by the true ones. */
    job.flags = (struct eval_flags){job.saved.settings.data, SPLIT_TEST,
                                    .baselines = *job.saved.settings.data.table != 0};
    job.flags.data.costs[0] = '\0';
    job.flags.data.group = OPTION_AUTO;
    if (!invocation_apply(call, eval_options, &job.flags, err) || !check_flags(call, &job, err))
        return false;
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    OWNED(predictor_delete)
    struct predictor *predictor = pool ? saved_run_predictor(&job.saved, pool, err) : NULL;
    if (!predictor || !open_rows(&job, err))
        return false;
    job.comparison = (struct comparison){job.other ? job.other : job.own, job.flags.split};
    const bool table = dataset_table(job.comparison.data);
    if (job.other)
        print_data_notes(job.other);
    job.held_out = is_held_out(&job);
    job.regression = predictor_is_regression(predictor);
    job.comparison.in_sample = table && job.saved.phase == PHASE_DONE;
    if (job.comparison.in_sample && job.flags.split == SPLIT_VAL)
        output_note("the run's last fit took in these rows; before it, their regret was %.2f%%",
                    100 * job.saved.val_regret);
    else if (table && !job.held_out)
        output_note("the run has learnt from rows among these, so they flatter it");
    if (!comparison_add_result(&job.comparison, predictor, job.saved.policy.route->seen, err) ||
        (job.own && job.flags.baselines &&
         !(table ? add_baselines : add_contested)(&job, pool, err)) ||
        (*job.flags.out && !write_rows(&job.comparison, job.flags.out, err)))
        return false;
    if (call->json)
        return print_json(&job, err);
    if (table)
        return print_table_result(&job, predictor, err);
    print_maps_result(&job);
    return true;
}

const struct command eval_command = {
    .name = "eval",
    .operands = "RUN",
    .summary = "Measure a run's regret, beside simpler choices of sensors",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {eval_options, thread_options},
    .run = run_command,
};
