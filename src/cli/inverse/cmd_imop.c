/* opo imop: estimates the unknowns of a problem with several objectives. */
#include <math.h>
#include <string.h>

#include "../output.h"
#include "imop_report.h"
#include "inverse_inputs.h"
#include "opo/base/macros.h"
#include "opo/inverse/imop_online.h"

struct imop_options {
    int clusters, start, restarts, memory;
    bool exact, robust, online;
    double rate;
    struct estimate_options estimate;
};

#define AT(member) offsetof(struct imop_options, member)

static const struct option_row imop_options[] = {
    {"clusters", OPTION_INT, AT(clusters), "K", "how many weightings to sample (default 21)", 1,
     .max = IMOP_MAX_CLUSTERS},
    {"init", OPTION_CHOICE, AT(start), NULL, "where the first clusters come from (default kmeans)",
     .choices = imop_start_names},
    {"restarts", OPTION_INT, AT(restarts), "N", "runs from other starts (default 128)", 0,
     .max = 100000},
    {"exact", OPTION_FLAG, AT(exact), .help = "search globally; for few clusters or observations"},
    {"robust", OPTION_FLAG, AT(robust), .help = "cap each loss, so that outliers do not pull"},
    {"online", OPTION_FLAG, AT(online), .help = "update after each row; rows may have signals"},
    {"rate", OPTION_REAL, AT(rate), "C", "the online rate is C/√t (default: chosen for you)", 1e-12,
     .max = 1e12},
    {"memory", OPTION_INT, AT(memory), "T", "stop t at T, to track drifting unknowns", 1,
     .max = INT32_MAX},
    {0},
};

static bool run_stages(struct imop *imop, struct error *err)
{
    const struct imop_state *state = imop_state(imop);
    struct progress progress = {0};
    while (state->next != IMOP_DONE) {
        progress_show(&progress, (double)state->iteration / (state->iteration + 20),
                      "iteration %d, loss %.6g", state->iteration, state->loss);
        if (!imop_advance(imop, err))
            return false;
    }
    return true;
}

static bool estimate_batch(const struct imop_options *options, struct imop_report *report,
                           struct error *err)
{
    const struct estimate_settings shared = {options->estimate.seed,
                                             .resamples = options->estimate.bootstrap};
    struct imop_settings settings = imop_settings_default(report->problem, shared.seed);
    SCOPED(row_split_done) struct row_split split = {0};
    OWNED(pool_delete) struct pool *pool = settings.pool = pool_new(options->estimate.threads, err);
    settings.clusters = options->clusters;
    settings.start = options->start;
    settings.restarts = options->restarts;
    settings.exact = options->exact;
    settings.robust = options->robust;
    if (!pool || !row_split_init(&split, report->data, &shared, true, err))
        return false;
    OWNED(imop_delete)
    struct imop *imop = imop_new(report->problem, &split.groups->training, &settings, err);
    if (!imop || !run_stages(imop, err) ||
        !imop_assess(imop, split.groups, &shared, &report->estimate, err))
        return false;
    report->state = imop_state(imop);
    report->unproved = options->exact && report->state->proof == IMOP_LOCAL;
    return imop_report(report, err);
}

/* A stream may never end, so an interrupt ends it with the estimate so far. */
static bool learn_from_stream(struct imop_online *online, const char *path, struct error *err)
{
    struct observation_reader reader = {0};
    enum csv_status status = CSV_FAILED;
    bool ok = observation_reader_init(&reader, online->problem, path, true, err);
    const atomic_bool *stop = catch_interrupts();
    while (ok && !cancelled(stop) && (status = observation_reader_next(&reader, err)) == CSV_ROW) {
        const struct fit_goal row = {1, reader.decision, .signals = reader.signals};
        ok = imop_online_round(online, &row, err) || csv_locate(reader.csv, err);
    }
    observation_reader_done(&reader);
    return ok && (status == CSV_END || cancelled(stop)) &&
           (online->state->round > 0 || FAIL(err, "standard input has no observations"));
}

static bool learn_from_rows(struct imop_online *online, const struct observations *data,
                            struct imop_state *result, struct error *err)
{
    const struct fit_goal rows = fit_goal_of(data);
    struct progress progress = {0};
    int *labels = ARENA_ARRAY(&online->arena, int, data->count);
    if (!labels)
        return FAIL_MEMORY(err);
    for (int i = 0; i < data->count; i++) {
        const struct fit_goal row = fit_goal_row(online->problem, &rows, i);
        progress_show(&progress, 0.6 * i / data->count, "row %d", i);
        if (!imop_online_round(online, &row, err))
            return false;
    }
    result->labels = labels;
    return imop_online_reassign(online, &rows, labels, &result->loss, err);
}

static bool estimate_online(const struct imop_options *options, const char *stream,
                            struct imop_report *report, struct error *err)
{
    SCOPED(imop_online_done)
    struct imop_online online = {
        .problem = report->problem,
        .settings = {options->rate, options->memory, options->exact,
                     .scales = report->data->scales},
        .robust = options->robust,
        .rng = rng_from(options->estimate.seed),
    };
    struct imop_state result = {.cap = INFINITY};
    if (!imop_online_init(&online, options->clusters, err) ||
        !(stream ? learn_from_stream(&online, stream, err)
                 : learn_from_rows(&online, report->data, &result, err)) ||
        !imop_online_assess(&online, report->estimate.verdicts, err))
        return false;
    const struct online_state *state = report->online = online.state;
    result.unknowns = state->values;
    result.population = online.population;
    result.outliers = (int)MIN(online.outliers, INT32_MAX);
    if (stream)
        result.loss = state->loss_sum / (double)(state->round - state->unsolved);
    struct imop_report whole = *report;
    whole.state = &result;
    whole.unproved = state->unproved > 0;
    return imop_report(&whole, err);
}

static bool check_options(const struct imop_options *options, const struct invocation *call,
                          bool stream, struct error *err)
{
    static const char *const online_only[] = {"rate", "memory"};
    static const char *const batch_only[] = {"init", "restarts", "bootstrap"};
    for (int i = 0; i < COUNT_OF(online_only); i++)
        if (!options->online && invocation_value(call, online_only[i]))
            return FAIL_USAGE(err, "--%s needs --online", online_only[i]);
    for (int i = 0; i < COUNT_OF(batch_only); i++)
        if (options->online && invocation_value(call, batch_only[i]))
            return FAIL_USAGE(err, "--%s does not go with online estimation", batch_only[i]);
    if (stream && (options->estimate.scale || *options->estimate.out))
        return FAIL_USAGE(err, "--scale and --out need a file, not a stream");
    return estimate_check_outputs(&options->estimate, call, err);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct imop_options options = {.restarts = IMOP_RESTARTS};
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
         !observations_load(&inputs.data, problem, inputs.path, NULL, err)) ||
        (options.estimate.scale && !observations_scale(&inputs.data, err)))
        return false;
    if (options.clusters == 0)
        options.clusters =
            inputs.example ? inputs.example->clusters : imop_settings_default(problem, 0).clusters;
    double unknowns[PROBLEM_MAX_UNKNOWNS];
    struct verdict verdicts[PROBLEM_MAX_UNKNOWNS];
    struct imop_report report = {problem,        &inputs.data, &options.estimate,
                                 options.robust, call->json,   .estimate = {unknowns, verdicts}};
    return options.online ? estimate_online(&options, stream ? "-" : NULL, &report, err)
                          : estimate_batch(&options, &report, err);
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
