/* Estimates from rows in memory: for all of them, or for each group on a thread of its own. */
#include <stdlib.h>

#include "../output.h"
#include "iop.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"

enum { STREAM_HOLDOUT, STREAM_RESTARTS, STREAM_BOOTSTRAP };
enum { BOOTSTRAP_RESTARTS = 3, ROUNDS_PER_PROGRESS = 64 };

struct worker {
    struct table *table;
    struct fit *fit;
    struct fit_goal goal; /* the rows being fitted */
    bool shows_progress;
    int failed_group, replicates;
    struct error error;
};

struct table {
    struct iop_run *run;
    const struct observations *data;
    struct observations sorted; /* by group, each with its held-out rows last */
    int *starts;                /* (groups + 1) in that order */
    bool *held_out;             /* (rows) in the order of `data` */
    struct worker *workers;
    struct progress progress;
};

static struct rng random_stream(const struct iop_run *run, int stream)
{
    return rng_fork(rng_from((uint64_t)run->options->shared.seed), (uint64_t)stream);
}

static int group_of(const struct observations *data, int row)
{
    return data->groups ? data->groups[row] : 0;
}

/* Counts each group's rows, and draws those to hold out by selection sampling. */
static bool hold_out(struct table *table, struct error *err)
{
    struct iop_run *run = table->run;
    const struct observations *data = table->data;
    int *unseen = ARENA_ARRAY(&run->arena, int, run->result_count);
    int *wanted = ARENA_ARRAY(&run->arena, int, run->result_count);
    if (run->arena.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < data->count; i++)
        unseen[group_of(data, i)]++;
    for (int g = 0; g < run->result_count; g++) {
        wanted[g] = MIN((int)ceil(run->options->holdout * unseen[g] - 1e-9), unseen[g] - 1);
        run->results[g].held_out = wanted[g];
        run->results[g].rows = unseen[g] - wanted[g];
        run->results[g].name = data->groups ? data->group_names[g] : NULL;
        table->starts[g + 1] = table->starts[g] + unseen[g];
    }
    struct rng rng = random_stream(run, STREAM_HOLDOUT);
    for (int i = 0; i < data->count; i++) {
        const int g = group_of(data, i);
        table->held_out[i] = rng_below(&rng, unseen[g]--) < wanted[g];
        wanted[g] -= table->held_out[i];
    }
    return true;
}

struct ranked_row {
    uint64_t rank;
    int index;
};

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked_row *first = a, *second = b;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return first->index - second->index;
}

/* A batch takes its rows in the order of their checksums, so that neither its samples nor its
 * rounding depend on their order in the file. */
static void rank_rows(const struct observations *data, bool online, struct ranked_row *rows)
{
    const size_t n = data->variable_count, s = data->signal_count;
    for (int i = 0; i < data->count; i++) {
        const uint64_t seed = checksum(data->signals + i * s, s * sizeof(double), 0);
        const uint64_t rank = checksum(data->decisions + i * n, n * sizeof(double), seed);
        rows[i] = (struct ranked_row){online ? 0 : rank, i};
    }
    qsort(rows, (size_t)data->count, sizeof *rows, compare_ranks);
}

static bool sort_rows(struct table *table, struct error *err)
{
    struct iop_run *run = table->run;
    const struct observations *data = table->data;
    struct observations *sorted = &table->sorted;
    const size_t n = data->variable_count, s = data->signal_count;
    if (!observations_init(sorted, run->problem, data->count, err))
        return false;
    int *placed = ARENA_ARRAY(&run->arena, int, 2 * run->result_count);
    sorted->lines = calloc((size_t)data->count, sizeof(int));
    struct ranked_row *order = ARENA_ARRAY(&run->arena, struct ranked_row, data->count);
    if (run->arena.failed || !sorted->lines)
        return FAIL_MEMORY(err);
    rank_rows(data, run->options->online, order);
    for (int r = 0; r < data->count; r++) {
        const int i = order[r].index, g = group_of(data, i), held = table->held_out[i];
        const size_t place =
            table->starts[g] + held * run->results[g].rows + placed[2 * g + held]++;
        dense_copy(sorted->decisions + place * n, data->decisions + i * n, (int)n);
        dense_copy(sorted->signals + place * s, data->signals + i * s, (int)s);
        sorted->lines[place] = data->lines ? data->lines[i] : i + 1;
    }
    return true;
}

static struct fit_goal rows_from(const struct table *table, long first, long count)
{
    struct fit_goal all = fit_goal_of(&table->sorted);
    all.source = table->data->source;
    all.scales = table->data->scales;
    struct fit_goal rows = fit_goal_row(table->run->problem, &all, (int)first);
    rows.count = (int)count;
    return rows;
}

static void show(struct worker *worker, double fraction, const char *what)
{
    if (worker->shows_progress)
        progress_show(&worker->table->progress, fraction, "%s", what);
}

static bool run_batch(struct worker *worker, bool exact, double *unknowns,
                      struct fit_result *result, struct error *err)
{
    const struct iop_run *run = worker->table->run;
    const struct batch_settings settings = {run->options->restarts, exact ? run->options->nodes : 0,
                                            random_stream(run, STREAM_RESTARTS)};
    struct batch_state *state = batch_state_new(run->problem, err);
    if (!state)
        return false;
    dense_copy(state->unknowns, unknowns, run->problem->unknown_count);
    bool ok = true;
    while (ok && state->next != BATCH_DONE) {
        show(worker, (double)state->attempt / (settings.restarts + 1),
             batch_stages[state->next].name);
        ok = batch_advance(state, worker->fit, &settings, &worker->goal, err);
    }
    dense_copy(unknowns, state->unknowns, run->problem->unknown_count);
    *result = state->result;
    free(state);
    return ok;
}

/* Without `masses` this is the estimate itself; with them, each row comes that many times. */
static bool run_online(struct worker *worker, const double *masses, struct iop_result *result,
                       struct error *err)
{
    struct iop_run *run = worker->table->run;
    const struct online_settings settings = iop_online_settings(run);
    struct online_state *state = online_state_new(run->problem, err);
    if (!state)
        return false;
    bool ok = true;
    for (int i = 0; ok && i < worker->goal.count; i++) {
        const struct fit_goal row = fit_goal_row(run->problem, &worker->goal, i);
        for (int times = masses ? (int)masses[i] : 1; ok && times > 0; times--)
            ok = online_round(state, worker->fit, &settings, &row, err);
        if (!masses)
            iop_record_round(run, state);
        if (!masses && i % ROUNDS_PER_PROGRESS == 0)
            show(worker, (double)i / worker->goal.count, "learn");
    }
    iop_take_online(run, state, result);
    free(state);
    return ok;
}

static bool refit(void *context, const double *masses, struct rng rng, double *unknowns,
                  struct error *err)
{
    struct worker *worker = context;
    const struct iop_options *options = worker->table->run->options;
    show(worker, (double)worker->replicates++ / options->shared.bootstrap, "bootstrap");
    if (options->online)
        return run_online(worker, masses, &(struct iop_result){.unknowns = unknowns}, err);
    struct fit_goal goal = worker->goal;
    goal.masses = masses;
    fit_local(worker->fit, &goal, MIN(options->restarts, BOOTSTRAP_RESTARTS), rng, unknowns);
    return true;
}

static bool find_regret(struct worker *worker, struct iop_result *result, struct error *err)
{
    const int p = worker->table->run->problem->unknown_count;
    double *unknowns = calloc((size_t)p, sizeof *unknowns);
    if (!unknowns)
        return FAIL_MEMORY(err);
    dense_copy(unknowns, result->unknowns, p);
    struct fit_result best = {0};
    const bool ok = run_batch(worker, false, unknowns, &best, err);
    result->regret = (result->suffered - best.loss) * (double)(result->rows - result->unsolved);
    free(unknowns);
    return ok;
}

static bool estimate(struct worker *worker, struct iop_result *result, struct error *err)
{
    const struct iop_run *run = worker->table->run;
    if (!run->options->online) {
        struct fit_result best = {0};
        problem_start(run->problem, result->unknowns);
        const bool ok = run_batch(worker, run->options->exact, result->unknowns, &best, err);
        result->loss = best.loss;
        result->global = best.global;
        return ok;
    }
    if (!run_online(worker, NULL, result, err))
        return false;
    result->loss = run->stream ? result->suffered
                               : fit_loss(worker->fit, &worker->goal, result->unknowns, NULL);
    return !run->options->regret || find_regret(worker, result, err);
}

static bool fit_group(struct worker *worker, int group, struct error *err)
{
    const struct table *table = worker->table;
    const struct iop_run *run = table->run;
    struct iop_result *result = &run->results[group];
    worker->goal = rows_from(table, table->starts[group], result->rows);
    if (!estimate(worker, result, err) || !iop_assess(worker->fit, &worker->goal, result, err))
        return false;
    if (result->held_out > 0) {
        const struct fit_goal test =
            rows_from(table, table->starts[group] + result->rows, result->held_out);
        result->held_out_loss = fit_loss(worker->fit, &test, result->unknowns, NULL);
        if (!assess_naive_loss(run->problem, &worker->goal, &test, result->unknowns,
                               &result->naive_loss, err))
            return false;
    }
    const struct bootstrap bootstrap = {run->options->shared.bootstrap,
                                        worker->goal.count,
                                        run->problem->unknown_count,
                                        random_stream(run, STREAM_BOOTSTRAP),
                                        refit,
                                        worker};
    return assess_bootstrap(&bootstrap, result->unknowns, result->verdicts, err);
}

static void fit_group_task(void *context, int group, int thread)
{
    struct table *table = context;
    struct worker *worker = &table->workers[thread];
    if (thread == 0 && table->run->result_count > 1)
        progress_show(&table->progress, (double)group / table->run->result_count, "groups");
    if (worker->failed_group > group && !fit_group(worker, group, &worker->error))
        worker->failed_group = group;
}

static bool fit_groups(struct table *table, struct pool *pool, struct error *err)
{
    const int groups = table->run->result_count;
    struct pool *outer = groups > 1 ? pool : NULL;
    int largest = 0;
    for (int g = 0; g < groups; g++)
        largest = MAX(largest, table->starts[g + 1] - table->starts[g]);
    for (int t = 0; t < pool_threads(outer); t++) {
        struct fit *fit = fit_new(table->run->problem, largest, outer ? NULL : pool, err);
        table->workers[t] =
            (struct worker){table, fit, .shows_progress = !outer, .failed_group = groups};
        if (!fit)
            return false;
    }
    pool_run(outer, groups, fit_group_task, table);
    const struct worker *first = table->workers;
    for (int t = 1; t < pool_threads(outer); t++)
        first = table->workers[t].failed_group < first->failed_group ? &table->workers[t] : first;
    if (first->failed_group < groups)
        *err = first->error;
    return first->failed_group == groups;
}

static bool row_fit(void *context, int index, double *fitted, double *extras, struct error *err)
{
    (void)err;
    const struct table *table = context;
    const struct problem *problem = table->run->problem;
    const struct fit_goal all = fit_goal_of(table->data), row = fit_goal_row(problem, &all, index);
    for (int i = 0; i < problem->variable_count; i++)
        fitted[i] = NAN;
    fit_loss(table->workers->fit, &row, table->run->results[group_of(table->data, index)].unknowns,
             fitted);
    if (table->run->options->holdout > 0)
        extras[0] = table->held_out[index];
    return true;
}

bool iop_fit_table(struct iop_run *run, const struct observations *data, struct error *err)
{
    const struct iop_options *options = run->options;
    const int groups = MAX(data->group_count, 1);
    struct pool *pool = pool_new(options->shared.threads, err);
    if (!pool)
        return false;
    struct table table = {run, .data = data};
    table.starts = ARENA_ARRAY(&run->arena, int, groups + 1);
    table.held_out = ARENA_ARRAY(&run->arena, bool, data->count);
    table.workers = ARENA_ARRAY(&run->arena, struct worker, pool_threads(pool));
    static const char *const extra_names[] = {"held_out"};
    const struct row_results results = {extra_names, options->holdout > 0, row_fit, &table};
    const bool ok = iop_add_results(run, groups, err) && hold_out(&table, err) &&
                    sort_rows(&table, err) && fit_groups(&table, pool, err) &&
                    (!*options->shared.out ||
                     estimate_write_rows(run->problem, data, &results, options->shared.out, err));
    for (int t = 0; table.workers && t < pool_threads(pool); t++)
        fit_delete(table.workers[t].fit);
    observations_done(&table.sorted);
    pool_delete(pool);
    return ok;
}
