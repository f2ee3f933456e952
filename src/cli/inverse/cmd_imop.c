/* opo imop: estimates the unknowns of a problem with several objectives. */

#include "../output.h"
#include "imop_report.h"
#include "inverse_inputs.h"
#include "opo/base/macros.h"
#include "opo/inverse/imop_online.h"
#include "opo/solve/dense.h"

struct imop_options {
    int clusters, start, restarts, memory;
    bool exact, robust, online;
    double rate;
    struct estimate_options estimate;
};

#define AT(member) offsetof(struct imop_options, member)

static const struct option_row imop_options[] = {
    {"clusters", OPTION_INT, AT(clusters), "K",
     "keep K fixed weightings, as the talk does (default: refine them)", 1,
     .max = IMOP_MAX_CLUSTERS},
    {"init", OPTION_CHOICE, AT(start), NULL, "where the first clusters come from (default kmeans)",
     .choices = imop_start_names},
    {"restarts", OPTION_INT, AT(restarts), "N",
     "runs from other starts (default 128; fewer if large)", 0, .max = 100000},
    {"exact", OPTION_FLAG, AT(exact), .help = "search globally; for few clusters or observations"},
    {"robust", OPTION_FLAG, AT(robust), .help = "cap each loss, so that outliers do not pull"},
    {"online", OPTION_FLAG, AT(online), .help = "update after each row; rows may have signals"},
    {"rate", OPTION_REAL, AT(rate), "C", "the online rate is C/√t (default: chosen for you)", 1e-12,
     .max = 1e12},
    {"memory", OPTION_INT, AT(memory), "T", "stop t at T, to track drifting unknowns", 1,
     .max = INT32_MAX},
    {0},
};

/* One command's work, and what it has found. */
struct imop_run {
    struct imop_report report;
    struct imop_settings settings;
    struct estimate_settings shared;
    struct row_split split;
    struct progress progress;
    struct arena arena;
};

static void imop_run_done(struct imop_run *run)
{
    pool_delete(run->settings.pool);
    row_split_done(&run->split);
    arena_done(&run->arena);
}

static void show_stage(void *context, double share)
{
    struct imop_run *run = context;
    const struct imop_state *state = run->report.state;
    (void)share;
    progress_show(&run->progress, (double)state->iteration / (state->iteration + 10),
                  "%s, loss %.6g",
                  state->next == IMOP_DONE ? "centre" : imop_stages[state->next].name, state->loss);
}

static bool conclude(struct imop_run *run, const struct population *weightings,
                     const struct row_group *group, struct error *err)
{
    struct imop_report *report = &run->report;
    const struct problem *problem = report->problem;
    double *test_weights =
        ARENA_ARRAY(&run->arena, double, (size_t)group->test.count * problem->objective_count);
    report->test_weights = test_weights;
    report->result = iop_results_new(problem, 1, &run->arena);
    if (run->arena.failed)
        return FAIL_MEMORY(err);
    dense_copy(report->result->estimate.unknowns, report->state->unknowns, problem->unknown_count);
    report->result->estimate.loss = report->state->loss;
    run->progress = (struct progress){0};
    if (!imop_assess(problem, &run->settings, weightings, group, &run->shared, report->result,
                     test_weights, err))
        return false;
    report->interrupted = report->split && cancelled(run->settings.cancel);
    return imop_report(report, err);
}

static bool estimate_batch(struct imop_run *run, struct error *err)
{
    run->settings.watcher = show_stage;
    run->settings.watcher_context = run;
    OWNED(imop_delete)
    struct imop *imop =
        imop_new(run->report.problem, &run->split.groups->training, &run->settings, err);
    if (!imop)
        return false;
    const struct imop_state *state = run->report.state = imop_state(imop);
    while (state->next != IMOP_DONE) {
        show_stage(run, NAN);
        if (!imop_advance(imop, err))
            return false;
    }
    run->report.unproved = run->settings.exact && state->proof == IMOP_LOCAL;
    return conclude(run, &state->population, run->split.groups, err);
}

/* A stream may never end, so an interrupt ends it with the estimate so far. */
static bool learn_from_stream(struct imop_online *online, struct observation_reader *reader,
                              struct error *err)
{
    enum csv_status status = CSV_FAILED;
    bool ok = true;
    const atomic_bool *stop = online->batch.cancel;
    while (ok && !cancelled(stop) && (status = observation_reader_next(reader, err)) == CSV_ROW) {
        const struct fit_goal row = {1, reader->decision, .signals = reader->signals};
        ok = imop_online_round(online, &row, err) || csv_locate(reader->csv, err);
    }
    return ok && (status == CSV_END || cancelled(stop)) &&
           (online->state->round > 0 || FAIL(err, "standard input has no observations"));
}

/* After an interrupt, the rows that were not learnt from still get their weights. */
static bool learn_from_rows(struct imop_run *run, struct imop_online *online, double *loss,
                            struct error *err)
{
    const struct fit_goal *rows = &run->split.groups->training;
    double *weights = checked(
        ARENA_ARRAY(&run->arena, double, (size_t)rows->count * online->problem->objective_count),
        err);
    for (int i = 0; weights && i < rows->count && !(i > 0 && cancelled(online->batch.cancel));
         i++) {
        const struct fit_goal row = fit_goal_row(online->problem, rows, i);
        progress_show(&run->progress, 0.6 * i / rows->count, "row %d", i);
        if (!imop_online_round(online, &row, err))
            return false;
    }
    run->report.row_weights = weights;
    return weights && imop_online_reassign(online, rows, weights, loss, err);
}

static bool estimate_online(struct imop_run *run, const struct imop_options *options,
                            struct problem *problem, struct error *err)
{
    struct imop_report *report = &run->report;
    SCOPED(observation_reader_done) struct observation_reader reader = {0};
    if (!report->split && !observation_reader_init(&reader, problem, "-", true, err))
        return false;
    SCOPED(imop_online_done)
    struct imop_online online = {
        report->problem,
        {options->rate, options->memory, options->exact, .scales = report->data->scales},
        .batch = run->settings};
    struct imop_state *result = checked(ARENA_ARRAY(&run->arena, struct imop_state, 1), err);
    if (!result || !imop_online_init(&online, err) ||
        !(report->split ? learn_from_rows(run, &online, &result->loss, err)
                        : learn_from_stream(&online, &reader, err)))
        return false;
    const struct online_state *state = report->online = online.state;
    result->unknowns = state->values;
    result->population = online.population;
    result->cap = INFINITY;
    result->outliers = (int)MIN(online.outliers, INT32_MAX);
    if (!report->split)
        result->loss = state->loss_sum / (double)(state->round - state->unsolved);
    report->state = result;
    report->unproved = state->unproved > 0;
    return conclude(run, imop_online_weightings(&online),
                    report->split ? run->split.groups
                                  : &(struct row_group){.training = imop_online_rows(&online)},
                    err);
}

static bool check_options(const struct imop_options *options, const struct invocation *call,
                          bool stream, struct error *err)
{
    static const char *const online_only[] = {"rate", "memory"};
    static const char *const batch_only[] = {"init", "restarts"};
    for (int i = 0; i < COUNT_OF(online_only); i++)
        if (!options->online && invocation_value(call, online_only[i]))
            return FAIL_USAGE(err, "--%s needs --online", online_only[i]);
    for (int i = 0; i < COUNT_OF(batch_only); i++)
        if (options->online && invocation_value(call, batch_only[i]))
            return FAIL_USAGE(err, "--%s does not go with online estimation", batch_only[i]);
    if (stream &&
        (options->estimate.scale || *options->estimate.out || options->estimate.holdout > 0))
        return FAIL_USAGE(err, "--scale, --out and --holdout need a file, not a stream");
    return estimate_check_outputs(&options->estimate, call, err);
}

/* The weights are refined unless something asks for the talk's fixed K. */
static struct imop_settings settings_of(const struct imop_options *options,
                                        const struct inverse_inputs *inputs,
                                        const struct invocation *call)
{
    const struct example *example = inputs->example;
    struct imop_settings settings = imop_settings_default(inputs->problem, options->estimate.seed);
    settings.forecast = invocation_value(call, "loss") ? options->estimate.loss == LOSS_FORECAST
                                                       : !(example && example->nearest);
    settings.refine = !options->clusters && !options->exact && settings.forecast &&
                      !(example && example->only_clusters);
    if (options->clusters || example)
        settings.clusters = options->clusters ? options->clusters : example->clusters;
    if (invocation_value(call, "restarts"))
        settings.restarts = options->restarts;
    settings.start = options->start;
    settings.exact = options->exact;
    settings.robust = options->robust;
    settings.stops_early = true;
    return settings;
}

static bool run(const struct invocation *call, struct error *err)
{
    struct imop_options options = {0};
    if (!invocation_apply(call, imop_options, &options, err) ||
        !invocation_apply(call, estimate_option_table, &options.estimate, err))
        return false;
    const bool stream = call->operand_count > 1 && strcmp(call->operands[1], "-") == 0;
    options.online |= stream;
    if (!check_options(&options, call, stream, err))
        return false;

    SCOPED(inverse_inputs_done) struct inverse_inputs inputs;
    if (!inverse_inputs_init(&inputs, call, err))
        return false;
    const struct problem *problem = inputs.problem;
    if (problem->objective_count < 2)
        return FAIL(err, "%s: has one objective, so use `opo iop`", problem->source);
    if ((inputs.path && !stream &&
         !observations_load(&inputs.data, inputs.problem, inputs.path, NULL, err)) ||
        (options.estimate.scale && !observations_scale(&inputs.data, err)))
        return false;
    SCOPED(imop_run_done) struct imop_run job = {.settings = settings_of(&options, &inputs, call)};
    job.report = (struct imop_report){problem,           &inputs.data,  stream ? NULL : &job.split,
                                      &options.estimate, &job.settings, .json = call->json};
    job.shared = (struct estimate_settings){
        options.estimate.seed, options.estimate.holdout, options.estimate.bootstrap,
        terminal_progress(&job.progress), job.settings.forecast};
    job.settings.cancel = job.shared.callbacks.cancel;
    const bool keep_order = options.online || imop_keeps_order(inputs.data.count);
    return (job.settings.pool = pool_new(options.estimate.threads, err)) &&
           (stream || row_split_init(&job.split, &inputs.data, &job.shared, keep_order, err)) &&
           (options.online ? estimate_online(&job, &options, inputs.problem, err)
                           : estimate_batch(&job, err));
}

const struct command imop_command = {
    .name = "imop",
    .operands = "PROBLEM OBSERVATIONS",
    .summary = "Estimate several objectives, and who weighs them how",
    .min_operands = 1,
    .max_operands = 2,
    .tables = {imop_options, estimate_option_table},
    .run = run,
};
