/* opo iop: estimates the unknowns of a problem with one objective. */
#include <limits.h>
#include <string.h>

#include "inverse_inputs.h"
#include "iop.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"

enum { DEFAULT_RESTARTS = 12 };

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
    {"restarts", OPTION_INT, AT(restarts), "R", "batch: further starts of the local search (12)",
     .max = 1000000},
    {"by", OPTION_TEXT, AT(by), "COLUMN", .help = "fit each value of this column separately"},
    {"holdout", OPTION_REAL, AT(holdout), "SHARE",
     "keep this share of the rows to test the fit against a naive rule", .max = 0.9},
    {0},
};

bool iop_add_results(struct iop_run *run, int count, struct error *err)
{
    const size_t p = run->problem->unknown_count;
    double *unknowns = ARENA_ARRAY(&run->arena, double, count *p);
    struct verdict *verdicts = ARENA_ARRAY(&run->arena, struct verdict, count * p);
    run->results = ARENA_ARRAY(&run->arena, struct iop_result, count);
    if (run->arena.failed)
        return FAIL_MEMORY(err);
    run->result_count = count;
    for (int g = 0; g < count; g++)
        run->results[g] =
            (struct iop_result){.unknowns = unknowns + g * p, .verdicts = verdicts + g * p};
    return true;
}

struct online_settings iop_online_settings(const struct iop_run *run)
{
    const struct iop_options *options = run->options;
    return (struct online_settings){options->rate, options->memory,
                                    .exact = options->exact && fit_can_be_exact(run->problem, 1)};
}

void iop_record_round(struct iop_run *run, const struct online_state *state)
{
    if (!run->history.stream)
        return;
    csv_put_int(&run->history, state->round);
    csv_put_real(&run->history, isinf(state->loss) ? NAN : state->loss);
    estimate_put_reals(&run->history, state->values, run->problem->unknown_count);
    csv_end_row(&run->history);
    if (run->stream)
        fflush(run->history.stream);
}

void iop_take_online(const struct iop_run *run, const struct online_state *state,
                     struct iop_result *result)
{
    dense_copy(result->unknowns, state->values, run->problem->unknown_count);
    result->rows = state->round;
    result->unsolved = state->unsolved;
    result->suffered = state->loss_sum / (double)(state->round - state->unsolved);
    result->rate = state->rate;
    result->global = iop_online_settings(run).exact && state->unproved == 0;
}

bool iop_assess(struct fit *fit, const struct fit_goal *goal, struct iop_result *result,
                struct error *err)
{
    struct fit_goal sample = *goal;
    sample.stride = goal->count / (10 * BATCH_SAMPLE);
    const double loss = fit_loss(fit, &sample, result->unknowns, NULL);
    result->tied_share = fit_tied_share(fit);
    return assess_unknowns(fit, &sample, result->unknowns, (int)MIN(result->rows, INT_MAX), loss,
                           result->verdicts, err);
}

static bool open_history(struct iop_run *run, struct error *err)
{
    if (!*run->options->history)
        return true;
    if (!file_writer_open(&run->history_file, run->options->history, err))
        return false;
    run->history.stream = run->history_file.stream;
    csv_put_text(&run->history, "round");
    csv_put_text(&run->history, "loss");
    for (int k = 0; k < run->problem->unknown_count; k++)
        csv_put_text(&run->history, run->problem->unknowns[k].name);
    csv_end_row(&run->history);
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
    if (*options->by && (*options->shared.save || *options->history))
        return FAIL_USAGE(err, "--by gives many estimates; --save and --history take one");
    if (*options->by && call->operand_count < 2)
        return FAIL_USAGE(err, "--by needs a CSV file of observations");
    return estimate_check_outputs(&options->shared, call, err) &&
           estimate_check_output("history", options->history, call, err);
}

static bool check_problem(const struct problem *problem, struct error *err)
{
    if (problem->objective_count > 1)
        return FAIL(err, "%s has %d objectives; opo imop estimates such problems", problem->source,
                    problem->objective_count);
    return problem->unknown_count > 0 ||
           FAIL(err, "%s has no unknowns to estimate", problem->source);
}

static bool needs_all_rows(const struct iop_options *options)
{
    return !options->online || options->regret || *options->by || options->holdout > 0 ||
           options->shared.bootstrap > 0 || options->shared.scale;
}

static bool fit_inputs(struct iop_run *run, struct inverse_inputs *inputs, struct error *err)
{
    const struct iop_options *options = run->options;
    run->stream = options->online && inputs->path && !estimate_can_reread(inputs->path);
    if (inputs->path && !needs_all_rows(options))
        return iop_fit_stream(run, inputs->path, err);
    if (inputs->path && !observations_load(&inputs->data, run->problem, inputs->path,
                                           *options->by ? options->by : NULL, err))
        return false;
    return (!options->shared.scale || observations_scale(&inputs->data, err)) &&
           iop_fit_table(run, &inputs->data, err);
}

static bool estimate(struct iop_options *options, struct inverse_inputs *inputs,
                     const struct invocation *call, struct error *err)
{
    if (inputs->example && !options->memory && !invocation_value(call, "rate")) {
        options->memory = inputs->example->memory;
        options->rate = inputs->example->rate;
    }
    struct iop_run run = {options, .problem = inputs->problem};
    const char *save = options->shared.save;
    const bool ok =
        open_history(&run, err) && fit_inputs(&run, inputs, err) &&
        (!run.history.stream || file_writer_commit(&run.history_file, FILE_DURABLE, err)) &&
        (!*save || problem_save_fitted(run.problem, run.results->unknowns, save, err)) &&
        iop_report(&run, call->json, err);
    file_writer_abandon(&run.history_file);
    arena_done(&run.arena);
    return ok;
}

static bool run(const struct invocation *call, struct error *err)
{
    struct iop_options options = {
        .rate = OPTION_AUTO, .restarts = DEFAULT_RESTARTS, .nodes = OPTION_AUTO};
    if (!invocation_apply(call, iop_options, &options, err) ||
        !invocation_apply(call, estimate_option_table, &options.shared, err))
        return false;
    options.online |= call->operand_count > 1 && strcmp(call->operands[1], "-") == 0;
    if (!check_options(&options, call, err))
        return false;
    struct inverse_inputs inputs;
    const bool ok = inverse_inputs_init(&inputs, call, err) && check_problem(inputs.problem, err) &&
                    estimate(&options, &inputs, call, err);
    inverse_inputs_done(&inputs);
    return ok;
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
