/* opo iop: estimates the unknowns of a problem with one objective. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "inverse_inputs.h"
#include "iop.h"

#define AT(field) offsetof(struct iop_options, field)
static const struct option_row iop_options[] = {
    {"online", OPTION_FLAG, AT(online), .help = "learn a row at a time, in constant memory"},
    {"rate", OPTION_REAL, AT(rate), "C", "online: learn at the rate C/√t (auto)", 1e-30, 1e30,
     .automatic = true},
    {"memory", OPTION_INT, AT(memory), "T",
     "online: stop lowering the rate at round T, to track drift", 1, .max = INT_MAX},
    {"regret", OPTION_FLAG, AT(regret),
     .help = "online: give the regret against the batch estimate"},
    {"history", OPTION_PATH, AT(history), "FILE.csv",
     .help = "online: write each round's loss and estimate"},
    {"exact", OPTION_FLAG, AT(exact), .help = "search globally, where that is possible"},
    {"nodes", OPTION_INT, AT(nodes), "N", "batch: end the exact search after N nodes (auto)", 1,
     .automatic = true, .max = INT_MAX},
    {"restarts", OPTION_INT, AT(restarts), "R", "batch: further starts of the local search (auto)",
     .automatic = true, .max = 1000000},
    {"no-lapses", OPTION_FLAG, AT(no_lapses), .help = "whole numbers: fit a plain logit"},
    {"by", OPTION_TEXT, AT(by), "COLUMN", .help = "fit each value of this column separately"},
    {0},
};

struct round_log {
    const struct iop_run *run;
    struct file_writer file;
    struct csv_writer rows;
};

static void log_round(void *context, const struct online_state *state)
{
    struct round_log *log = context;
    csv_put_int(&log->rows, state->round);
    csv_put_real(&log->rows, isinf(state->loss) ? NAN : state->loss);
    estimate_put_reals(&log->rows, state->values, log->run->problem->unknown_count);
    csv_end_row(&log->rows);
    if (log->run->stream)
        fflush(log->rows.stream);
}

static bool open_log(struct round_log *log, struct iop_run *run, struct error *err)
{
    if (!file_writer_open(&log->file, FOLLOWED(run->options->history), err))
        return false;
    log->rows.stream = log->file.stream;
    csv_put_text(&log->rows, "round");
    csv_put_text(&log->rows, "loss");
    for (int k = 0; k < run->problem->unknown_count; k++)
        csv_put_text(&log->rows, run->problem->unknowns[k].name);
    csv_end_row(&log->rows);
    run->settings.watcher = log_round;
    run->settings.context = log;
    return true;
}

static bool check_options(const struct iop_options *options, const struct invocation *call,
                          struct error *err)
{
    static const char *const online_only[] = {"rate", "memory", "regret", "history", NULL};
    for (const char *const *name = online_only; *name; name++)
        if (!options->online && invocation_value(call, *name))
            return FAIL_USAGE(err, "--%s needs --online", *name);
    if (invocation_value(call, "nodes") && (options->online || !options->exact))
        return FAIL_USAGE(err, "--nodes needs --exact, and does not go with --online");
    if (invocation_value(call, "restarts") && options->online && !options->regret)
        return FAIL_USAGE(err, "--restarts is for the batch estimate, not for --online");
    if (*options->by && *options->history)
        return FAIL_USAGE(err, "--by gives many estimates; --history takes one");
    if (*options->by && call->operand_count < 2)
        return FAIL_USAGE(err, "--by needs a CSV file of observations");
    return estimate_check_outputs(&options->shared, call, err) &&
           estimate_check_output("history", options->history, call, err);
}

static bool check_problem(const struct problem *problem, const struct iop_options *options,
                          struct error *err)
{
    if (problem->integer &&
        (options->exact || options->restarts > 0 || options->shared.loss == LOSS_NEAREST))
        return FAIL(err, "%s: --exact, --restarts and --loss nearest are not for whole numbers",
                    problem->source);
    if (!problem->integer && options->no_lapses)
        return FAIL(err, "%s: --no-lapses is for whole numbers", problem->source);
    if (problem->objective_count > 1)
        return FAIL(err, "%s has %d objectives; opo imop estimates such problems", problem->source,
                    problem->objective_count);
    return problem->unknown_count > 0 ||
           FAIL(err, "%s has no unknowns to estimate", problem->source);
}

struct fitted_rows {
    const struct iop_run *run;
    const struct observations *data;
    const bool *held_out;
    struct fit *fit;
};

static bool fit_row(void *context, int index, double *fitted, double *extras, struct error *err)
{
    (void)err;
    const struct fitted_rows *rows = context;
    const struct problem *problem = rows->run->problem;
    const struct fit_goal all = fit_goal_of(rows->data);
    struct fit_goal row = fit_goal_row(problem, &all, index);
    row.forecast = rows->run->settings.shared.forecast;
    const int group = rows->data->groups ? rows->data->groups[index] : 0;
    for (int i = 0; i < problem->variable_count; i++)
        fitted[i] = NAN;
    if (rows->run->results[group].estimate.rows > 0)
        fit_loss(rows->fit, &row, rows->run->results[group].estimate.unknowns, fitted);
    if (rows->run->options->shared.holdout > 0)
        extras[0] = rows->held_out[index];
    return true;
}

static bool fit_table(struct iop_run *run, const struct observations *data, struct error *err)
{
    const struct iop_options *options = run->options;
    SCOPED(row_split_done) struct row_split split = {0};
    OWNED(pool_delete) struct pool *pool = pool_new(options->shared.threads, err);
    if (!pool || !row_split_init(&split, data, &run->settings.shared, options->online, err) ||
        !iop_estimate(run->problem, &split, &run->settings, pool, run->results, err))
        return false;
    if (!*options->shared.out)
        return true;
    static const char *const extra_names[] = {"held_out"};
    OWNED(fit_delete) struct fit *fit = fit_new(run->problem, 1, NULL, err);
    struct fitted_rows rows = {run, data, split.held_out, fit};
    const struct row_results results = {extra_names, options->shared.holdout > 0, fit_row, &rows};
    return fit && estimate_write_rows(run->problem, data, &results, options->shared.out, err);
}

static bool fit_inputs(struct iop_run *run, struct inverse_inputs *inputs, struct error *err)
{
    const struct iop_options *options = run->options;
    const bool whole = !inputs->path || iop_needs_all_rows(options);
    if (inputs->path && whole &&
        !observations_load(&inputs->data, run->problem, inputs->path,
                           *options->by ? options->by : NULL, err))
        return false;
    run->result_count = inputs->data.groups ? inputs->data.group_count : 1;
    if (!(run->results = iop_results_new(run->problem, run->result_count, &run->arena)))
        return FAIL_MEMORY(err);
    run->settings.shared.callbacks = terminal_progress(&run->progress);
    run->settings.rounds.cancel = run->settings.shared.callbacks.cancel;
    if (!whole)
        return iop_fit_stream(run, inputs->path, err);
    if ((options->shared.scale && !observations_scale(&inputs->data, err)) ||
        !fit_table(run, &inputs->data, err))
        return false;
    int kept = 0; /* an interrupt leaves groups without an estimate */
    for (int g = 0; g < run->result_count; g++) {
        if (run->stream)
            run->results[g].estimate.loss = run->results[g].suffered;
        if (run->results[g].estimate.rows > 0)
            run->results[kept++] = run->results[g];
    }
    if (kept < run->result_count)
        output_note("only %d of the %d groups were fitted", kept, run->result_count);
    run->result_count = kept;
    return true;
}

static bool save(const struct iop_run *run, struct error *err)
{
    const struct iop_options *options = run->options;
    const char *path = FOLLOWED(options->shared.save);
    if (!*options->by)
        return problem_save_fitted(run->problem, run->results->estimate.unknowns, path, err);
    json_t *groups = json_object();
    for (int g = 0; g < run->result_count; g++)
        json_object_set_new(groups, run->results[g].name,
                            problem_values_json(run->problem, run->results[g].estimate.unknowns));
    return problem_save_groups(run->problem, options->by, groups, path, err);
}

static bool estimate(struct iop_options *options, struct inverse_inputs *inputs,
                     const struct invocation *call, struct error *err)
{
    if (inputs->example && !options->memory && !invocation_value(call, "rate")) {
        options->memory = inputs->example->memory;
        options->rate = inputs->example->rate;
    }
    if (inputs->example && inputs->example->nearest && !invocation_value(call, "loss"))
        options->shared.loss = LOSS_NEAREST;
    struct iop_run run = {options, inputs->problem,
                          .stream = options->online && inputs->path &&
                                    !estimate_can_reread(inputs->path)};
    run.settings = (struct iop_settings){
        {options->shared.seed, options->shared.holdout, options->shared.bootstrap,
         .forecast = options->shared.loss == LOSS_FORECAST, .no_lapses = options->no_lapses},
        options->online,
        options->regret,
        batch_settings_default(options->shared.seed),
        .rounds = {options->rate, options->memory,
                   .exact = options->exact && fit_can_be_exact(run.problem, 1)},
    };
    run.settings.batch.restarts = options->restarts;
    run.settings.batch.nodes = options->exact && !options->online ? options->nodes : 0;
    struct round_log log = {.run = &run};
    const bool ok =
        (!*options->history || open_log(&log, &run, err)) && fit_inputs(&run, inputs, err) &&
        (!*options->history || file_writer_commit(&log.file, FILE_DURABLE, err)) &&
        (!*options->shared.save || save(&run, err)) && iop_report(&run, call->json, err);
    file_writer_abandon(&log.file);
    arena_done(&run.arena);
    return ok;
}

static bool run(const struct invocation *call, struct error *err)
{
    struct iop_options options = {
        .rate = OPTION_AUTO, .restarts = OPTION_AUTO, .nodes = OPTION_AUTO};
    if (!invocation_apply(call, iop_options, &options, err) ||
        !invocation_apply(call, estimate_option_table, &options.shared, err))
        return false;
    options.online |= call->operand_count > 1 && strcmp(call->operands[1], "-") == 0;
    if (!check_options(&options, call, err))
        return false;
    SCOPED(inverse_inputs_done) struct inverse_inputs inputs = {0};
    return inverse_inputs_init(&inputs, call, err) &&
           check_problem(inputs.problem, &options, err) && estimate(&options, &inputs, call, err);
}

const struct command iop_command = {
    .name = "iop",
    .operands = "PROBLEM [OBSERVATIONS]",
    .summary = "Estimate a problem's unknowns from observed decisions",
    .min_operands = 1,
    .max_operands = 2,
    .tables = {iop_options, estimate_option_table},
    .run = run,
};
