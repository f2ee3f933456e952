/* opo solve: one optimum, a Pareto set, or a forecast for each row of signals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../inverse/estimate.h"
#include "../inverse/inverse_inputs.h"
#include "../output.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/forward.h"
#include "opo/decide/programme.h"
#include "opo/inverse/pareto.h"
#include "opo/io/json.h"
#include "solve_decision.h"

enum { MAX_POINTS = 100000 };

/* From this many variables on, GLPK solves a linear programme faster than the dense solver. */
enum { SPARSE_FROM = 100 };

struct solve_options {
    char weights[OPTION_TEXT_SIZE], signals[OPTION_TEXT_SIZE], out[OPTION_TEXT_SIZE];
    char start[OPTION_TEXT_SIZE], goal[OPTION_TEXT_SIZE], cost[OPTION_TEXT_SIZE];
    char group[OPTION_TEXT_SIZE];
    int trace;
    double time_limit;
};

#define AT(field) offsetof(struct solve_options, field)
static const struct option_row solve_options[] = {
    {"weights", OPTION_TEXT, AT(weights), "W,W", .help = "weights of the objectives (equal)"},
    {"set", OPTION_LIST, 0, "NAME=VALUE",
     .help = "give an unknown or a signal its value; repeat it"},
    {"group", OPTION_TEXT, AT(group), "NAME",
     .help = "use this group's values, of a fit with --by"},
    {"trace", OPTION_INT, AT(trace), "K", "trace the Pareto set at K evenly spread weights", 2,
     .max = MAX_POINTS},
    {"signals", OPTION_PATH, AT(signals), "FILE.csv",
     .help = "forecast the decision for each row of signals"},
    {"out", OPTION_PATH, AT(out), "FILE.csv", .help = "write the trace or the forecasts to a file"},
    {"start", OPTION_TEXT, AT(start), "NODE", .help = "where a path on a graph starts"},
    {"goal", OPTION_TEXT, AT(goal), "NODE", .help = "where it ends"},
    {"cost", OPTION_TEXT, AT(cost), "COLUMN", .help = "the graph's column of costs (cost)"},
    {"time-limit", OPTION_REAL, AT(time_limit), "SECONDS",
     "stop branch and bound, with the best so far", .max = 1e9},
    {0},
};

struct solve_job {
    const struct solve_options *options;
    const struct problem *problem;
    const struct invocation *call;
    bool json;
    struct forward *forward; /* NULL if GLPK solves it */
    struct forward_query query;
    double *unknowns, *signals, *weights, *objectives, *x;
    const char **objective_names;
    struct observation_reader reader; /* of --signals */
    struct file_writer file;
    struct arena arena;
};

static bool set_value(struct solve_job *job, const char *text, struct error *err)
{
    const char *equals = strrchr(text, '=');
    double value;
    if (!equals || !text_to_real(equals + 1, &value))
        return FAIL_USAGE(err, "--set takes NAME=NUMBER, not '%s'", text);
    if (fabs(value) > PROBLEM_LARGEST)
        return FAIL_USAGE(err, "--set %s is too large; the limit is %g", text, PROBLEM_LARGEST);
    char name[OPTION_TEXT_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
    const int unknown = problem_find_unknown(job->problem, name);
    const int signal = problem_find_signal(job->problem, name);
    if (unknown < 0 && signal < 0)
        return FAIL(err, "%s has no unknown or signal '%s' to set", job->problem->source, name);
    if (signal >= 0 && *job->options->signals)
        return FAIL_USAGE(err, "with --signals, the signal '%s' comes from its column", name);
    *(unknown >= 0 ? &job->unknowns[unknown] : &job->signals[signal]) = value;
    return true;
}

/* Those of the group, if one is named, and over them those of --set. */
static bool set_values(struct solve_job *job, const char *group, struct error *err)
{
    const struct invocation *call = job->call;
    if (group && !problem_group_values(job->problem, group, job->unknowns, err))
        return false;
    for (int i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].name, "set") == 0 &&
            !set_value(job, call->options[i].value, err))
            return false;
    return true;
}

/* Whether each row of signals names its own group. */
static bool groups_by_row(const struct solve_job *job)
{
    return job->problem->by && *job->options->signals && !*job->options->group;
}

static bool choose_values(struct solve_job *job, const struct example *example, struct error *err)
{
    const struct problem *problem = job->problem;
    if (!example || !example_truth(example, problem, 0, job->unknowns))
        for (int k = 0; k < problem->unknown_count; k++)
            job->unknowns[k] = problem->unknowns[k].value;
    for (int s = 0; s < problem->signal_count; s++)
        job->signals[s] = problem_available_variable(problem, s) < 0 ? NAN : 1;
    if (*job->options->group && !problem->by)
        return FAIL(err, "%s has no groups; it was not saved by a fit with --by", problem->source);
    if (!set_values(job, *job->options->group ? job->options->group : NULL, err))
        return false;
    for (int k = 0; !groups_by_row(job) && k < problem->unknown_count; k++)
        if (isnan(job->unknowns[k]) && problem->by)
            return FAIL(err, "%s has values for each %s; choose one with --group", problem->source,
                        problem->by);
        else if (isnan(job->unknowns[k]))
            return FAIL(err, "%s: unknowns.%s: no value; give it with --set, or fit and --save it",
                        problem->source, problem->unknowns[k].name);
    for (int s = 0; !*job->options->signals && s < problem->signal_count; s++)
        if (isnan(job->signals[s]))
            return problem_check_signal(problem, s, err) &&
                   FAIL(err, "%s: %s: '%s' has no value; give it with --set or --signals",
                        problem->source, problem->signal_places[s], problem->signals[s]);
    return true;
}

static bool choose_weights(struct solve_job *job, struct error *err)
{
    const int count = job->problem->objective_count;
    for (int k = 0; k < count; k++)
        job->weights[k] = 1.0 / count;
    if (!*job->options->weights)
        return true;
    char list[OPTION_TEXT_SIZE], *rest = list;
    memcpy(list, job->options->weights, sizeof list);
    int given = 0;
    double sum = 0, weight;
    for (const char *word; (word = strsep(&rest, ",")); given++) {
        if (!text_to_real(word, &weight) || weight < 0 || weight > PROBLEM_LARGEST)
            return FAIL_USAGE(err, "--weights takes numbers from 0 to %g, not '%s'",
                              PROBLEM_LARGEST, word);
        job->weights[MIN(given, count - 1)] = weight;
        sum += weight;
    }
    if (given != count)
        return FAIL(err, "--weights gives %d, and %s has %d objective%s", given,
                    job->problem->source, count, count == 1 ? "" : "s");
    return sum > 0 || FAIL_USAGE(err, "--weights cannot all be zero");
}

static bool solve_densely(struct solve_job *job, struct error *err)
{
    const enum qp_status status = forward_solve(job->forward, &job->query);
    job->query.fresh = false;
    memcpy(job->x, forward_decision(job->forward), job->problem->variable_count * sizeof *job->x);
    if (status != QP_OPTIMAL && job->json)
        output_json(json_pack("{ss}", "status", qp_status_name(status)), err);
    return status == QP_OPTIMAL || forward_explain(job->forward, status, err);
}

static bool solve_sparsely(struct solve_job *job, struct error *err)
{
    OWNED(decision_delete)
    struct decision_problem *decision =
        decision_from_programme(job->problem, job->query.situation, err);
    const struct solve_limits limits = {job->options->time_limit, job->json};
    return decision && solve_decision(decision, limits, job->x, err);
}

static bool solve(struct solve_job *job, struct error *err)
{
    if (!(job->forward ? solve_densely(job, err) : solve_sparsely(job, err)))
        return false;
    for (int k = 0; k < job->problem->objective_count; k++)
        job->objectives[k] = problem_objective(job->problem, k, job->query.situation, job->x);
    return true;
}

/* The weighted sum: as maximised if all objectives are, and otherwise as minimised. */
static double weighted_objective(const struct solve_job *job)
{
    double sum = 0;
    bool maximised = true;
    for (int k = 0; k < job->problem->objective_count; k++) {
        sum += problem_factor(job->problem, k, job->query.situation.weights) * job->objectives[k];
        maximised &= job->problem->objectives[k].maximise;
    }
    return (maximised ? -sum : sum) + 0.0;
}

static bool print_json(const struct solve_job *job, struct error *err)
{
    const struct problem *problem = job->problem;
    const int count = problem->objective_count;
    json_t *x = estimate_named_json(problem->variables, job->x, problem->variable_count);
    return output_json(json_pack("{ss so so so so}", "status", "optimal", "objective",
                                 output_number(weighted_objective(job)), "x", x, "objectives",
                                 estimate_named_json(job->objective_names, job->objectives, count),
                                 "weights", json_reals(job->query.situation.weights, count)),
                       err);
}

static bool solve_once(struct solve_job *job, struct error *err)
{
    const struct problem *problem = job->problem;
    if (!solve(job, err))
        return false;
    if (job->json)
        return print_json(job, err);
    output_line("Optimal, with objective %.10g", weighted_objective(job));
    for (int k = 0; problem->objective_count > 1 && k < problem->objective_count; k++)
        output_line("%s = %.10g, at weight %g", job->objective_names[k], job->objectives[k] + 0.0,
                    job->weights[k]);
    print_variables(problem->variables, job->x, problem->variable_count);
    return true;
}

/* Where the table goes: the file, else standard output unless that takes JSON, else nowhere. */
static FILE *table_stream(const struct solve_job *job)
{
    return job->file.stream ? job->file.stream : job->json ? NULL : output_stream();
}

static bool trace(struct solve_job *job, struct error *err)
{
    const struct problem *problem = job->problem;
    const int count = problem->objective_count, points = job->options->trace;
    if (count < 2)
        return FAIL(err, "%s has one objective, so there is no Pareto set to trace",
                    problem->source);
    double *weights = ARENA_ARRAY(&job->arena, double, points *count);
    if (!weights)
        return FAIL_MEMORY(err);
    pareto_weights(count, points, weights);
    struct csv_writer table = {.stream = table_stream(job)};
    for (int i = 0; i < points; i++) {
        job->query.situation.weights = weights + i * count;
        if (!solve(job, err) || (job->json && !print_json(job, err)))
            return false;
        if (!table.stream)
            continue;
        if (i == 0) {
            estimate_put_names(&table, "weight_", job->objective_names, count);
            estimate_put_names(&table, "", job->objective_names, count);
            estimate_put_names(&table, "", problem->variables, problem->variable_count);
            csv_end_row(&table);
        }
        estimate_put_reals(&table, weights + i * count, count);
        estimate_put_reals(&table, job->objectives, count);
        estimate_put_reals(&table, job->x, problem->variable_count);
        csv_end_row(&table);
    }
    return true;
}

static bool forecast(struct solve_job *job, struct error *err)
{
    const struct problem *problem = job->problem;
    struct observation_reader *reader = &job->reader;
    const int by = groups_by_row(job) ? csv_column(reader->csv, problem->by) : -1;
    if (groups_by_row(job) && by < 0)
        return FAIL(err, "%s has no column '%s'; add it, or choose a group with --group",
                    job->options->signals, problem->by);
    struct csv_writer table = csv_writer_like(table_stream(job), reader->csv);
    if (table.stream) {
        csv_put_header(&table, reader->csv);
        estimate_put_names(&table, "forecast_", problem->variables, problem->variable_count);
        csv_end_row(&table);
    }
    const bool live = !estimate_can_reread(job->options->signals);
    job->query.situation.signals = reader->signals;
    enum csv_status status;
    while ((status = observation_reader_next(reader, err)) == CSV_ROW) {
        if ((by >= 0 && !set_values(job, csv_text(reader->csv, by), err)) || !solve(job, err))
            return csv_locate(reader->csv, err);
        if (job->json && !print_json(job, err))
            return false;
        if (table.stream) {
            csv_put_row(&table, reader->csv);
            estimate_put_reals(&table, job->x, problem->variable_count);
            csv_end_row(&table);
        }
        if (live)
            fflush(output_stream());
    }
    return status == CSV_END;
}

/* Opens the file of signals; or else the names of --set stand for its columns. */
static bool name_signals(struct solve_job *job, struct problem *problem, struct error *err)
{
    const struct invocation *call = job->call;
    if (*job->options->signals) {
        const bool opened =
            observation_reader_init(&job->reader, problem, job->options->signals, false, err);
        if (problem->signal_count == 0 && !problem->by)
            return FAIL(err, "%s has no signals, so every forecast is the same", problem->source);
        return opened;
    }
    const char **names = ARENA_ARRAY(&job->arena, const char *, call->option_count);
    int count = 0;
    for (int i = 0; names && i < call->option_count; i++) {
        const char *text = call->options[i].value;
        if (strcmp(call->options[i].name, "set") == 0 && strchr(text, '='))
            names[count++] =
                arena_format(&job->arena, "%.*s", (int)(strrchr(text, '=') - text), text);
    }
    return job->arena.failed ? FAIL_MEMORY(err) : problem_prefer_names(problem, names, count, err);
}

static bool prepare(struct solve_job *job, struct error *err)
{
    const struct problem *problem = job->problem;
    struct arena *arena = &job->arena;
    job->unknowns = ARENA_ARRAY(arena, double, problem->unknown_count);
    job->signals = ARENA_ARRAY(arena, double, problem->signal_count);
    job->weights = ARENA_ARRAY(arena, double, problem->objective_count);
    job->objectives = ARENA_ARRAY(arena, double, problem->objective_count);
    job->objective_names = ARENA_ARRAY(arena, const char *, problem->objective_count);
    job->x = ARENA_ARRAY(arena, double, problem->variable_count);
    job->query = (struct forward_query){
        {job->unknowns, job->signals, job->weights},
        .sides = ARENA_ARRAY(arena, int8_t, problem->variable_count + problem->constraint_count),
        .fresh = true,
        .forecast = !job->options->trace,
    };
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int k = 0; k < problem->objective_count; k++)
        job->objective_names[k] = problem->objectives[k].name;
    const bool plain =
        problem->objective_count == 1 && problem->unknown_count + problem->signal_count == 0;
    if (problem->integer
            ? plain || job->options->time_limit > 0
            : (plain && problem_is_linear(problem) && problem->variable_count >= SPARSE_FROM))
        return true;
    job->forward = forward_new(problem, err);
    return job->forward != NULL;
}

static void job_done(struct solve_job *job)
{
    file_writer_abandon(&job->file);
    observation_reader_done(&job->reader);
    forward_delete(job->forward);
    arena_done(&job->arena);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct solve_options options = {0};
    if (!invocation_apply(call, solve_options, &options, err))
        return false;
    if (options.trace && (*options.weights || *options.signals))
        return FAIL_USAGE(err, "--trace goes with neither --weights nor --signals");
    if (*options.out && !options.trace && !*options.signals)
        return FAIL_USAGE(err, "--out needs --trace or --signals");
    if (!estimate_check_output("out", options.out, call, err))
        return false;
    const struct decision_request request = {call->operands[0], options.start, options.goal,
                                             .cost = options.cost, .once = true};
    const struct example *example = NULL;
    OWNED(problem_delete) struct problem *built_in = NULL;
    OWNED(decision_delete) struct decision_problem *file = NULL;
    if (strncmp(request.path, "example:", strlen("example:")) == 0)
        built_in = inverse_problem_load(request.path, &example, err);
    else
        file = decision_load(&request, err);
    if (file && !file->programme) {
        if (options.trace || *options.signals || *options.weights || *options.group ||
            invocation_value(call, "set"))
            return FAIL_USAGE(
                err, "--set, --group, --signals, --weights and --trace need a JSON problem");
        return solve_and_print(file, (struct solve_limits){options.time_limit, call->json}, err);
    }
    struct problem *problem = file ? file->programme : built_in;
    SCOPED(job_done) struct solve_job job = {&options, problem, call, .json = call->json};
    if (!problem || !name_signals(&job, problem, err) || !prepare(&job, err) ||
        !choose_weights(&job, err) || !choose_values(&job, example, err))
        return false;
    if (!options.trace && !*options.signals)
        return solve_once(&job, err);
    return (!*options.out || file_writer_open(&job.file, FOLLOWED(options.out), err)) &&
           (options.trace ? trace(&job, err) : forecast(&job, err)) &&
           (!*options.out || file_writer_commit(&job.file, FILE_DURABLE, err));
}

const struct command solve_command = {
    .name = "solve",
    .operands = "PROBLEM",
    .summary = "Solve a programme or a path on a graph, or trace a Pareto set",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {solve_options},
    .run = run,
};
