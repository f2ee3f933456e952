/* The loss of a fit and its local model. */

#include "fit_state.h"
#include "opo/inverse/projection.h"

enum { TARGETS_PER_SHARD = 32 };

struct loss_job {
    struct fit *fit;
    const struct fit_goal *goal;
    const double *unknowns;
    double pull, *nearest;
    bool modelled;
    int visits, shards;
};

struct fit_goal fit_goal_of(const struct observations *data)
{
    return (struct fit_goal){.count = data->count,
                             .points = data->decisions,
                             .signals = data->signals,
                             .scales = data->scales,
                             .source = data->source,
                             .lines = data->lines};
}

int fit_shard_count(int targets)
{
    return CLAMP(targets / TARGETS_PER_SHARD, 1, FIT_MAX_SHARDS);
}

const struct problem *fit_problem(const struct fit *fit)
{
    return fit->problem;
}

bool fit_is_stepwise(const struct fit *fit)
{
    return problem_is_linear(fit->problem) &&
           !memchr(fit->stepwise, false, (size_t)fit->problem->unknown_count);
}

void fit_watch(struct fit *fit, fit_watcher *watcher, void *context)
{
    fit->watcher = watcher;
    fit->watcher_context = context;
}

void fit_begin(struct fit *fit, const struct fit_goal *goal)
{
    const size_t width = (size_t)fit->problem->variable_count + fit->problem->constraint_count;
    fit->ranges = goal->ranges ? goal->ranges : fit->problem->unknowns;
    if (goal->warm && !goal->sides)
        return;
    memset(fit->solved, goal->sides != NULL, (size_t)goal->count);
    if (goal->sides)
        memcpy(fit->sides, goal->sides, goal->count * width);
}

void fit_clamp(const struct fit *fit, double *unknowns)
{
    for (int k = 0; k < fit->problem->unknown_count; k++)
        unknowns[k] = CLAMP(unknowns[k], fit->ranges[k].min, fit->ranges[k].max);
}

double fit_rounding_loss(const struct fit *fit, const struct fit_goal *goal)
{
    enum { ROWS = 16 };
    const int n = fit->problem->variable_count, rows = MIN(goal->count, ROWS);
    double squares = 0;
    for (int i = 0; i < rows * n; i++)
        squares += pow(goal->points[i] / (goal->scales ? goal->scales[i % n] : 1), 2);
    return 1e-15 * squares / MAX(rows, 1);
}

static const double *row_of(const double *table, int row, int width)
{
    return table ? table + (size_t)row * width : NULL;
}

struct fit_goal fit_goal_row(const struct problem *problem, const struct fit_goal *goal, int index)
{
    struct fit_goal row = *goal;
    row.count = row.stride = 1;
    row.points = row_of(goal->points, index, problem->variable_count);
    row.masses = NULL;
    row.sides = NULL;
    row.signals = row_of(goal->signals, index, problem->signal_count);
    row.weights = row_of(goal->weights, index, problem->objective_count);
    row.free_weights =
        goal->free_weights ? goal->free_weights + (size_t)index * problem->objective_count : NULL;
    row.lines = goal->lines ? goal->lines + index : NULL;
    return row;
}

struct forward_query fit_query(const struct problem *problem, const struct fit_goal *goal,
                               int target, const double *unknowns)
{
    const struct fit_goal row = fit_goal_row(problem, goal, target);
    return (struct forward_query){
        {unknowns, row.signals, row.weights}, row.points, row.scales, .forecast = row.forecast};
}

/* Adds one target to the slope and to the lower triangle of the Gram matrix. Of many unknowns, most
 * do not move its decision. */
static void add_to_model(const struct fit *fit, int thread, const struct forward_query *query,
                         const struct projection *projection, double mass, struct loss_model *sums)
{
    const int n = fit->problem->variable_count, p = fit->problem->unknown_count;
    double *jacobian = forward_jacobian(fit->forwards[thread]), *weighted = fit->weighted[thread];
    const double *x = forward_decision(fit->forwards[thread]), *scales = query->scales;
    int nonzero[PROBLEM_MAX_UNKNOWNS], count = 0;
    for (int k = 0; k < p; k++) {
        if (dense_largest(jacobian + k * n, n) == 0)
            continue;
        if (projection)
            projection_remove_tangents(projection, jacobian + k * n);
        double slope = 0;
        for (int i = 0; i < n; i++) {
            weighted[i] = jacobian[k * n + i] * (scales ? mass / (scales[i] * scales[i]) : mass);
            slope += weighted[i] * (x[i] - query->target[i]);
        }
        sums->slope[k] += slope;
        nonzero[count++] = k;
        for (const int *l = nonzero; l < nonzero + count; l++)
            sums->gram[k * p + *l] += dense_dot(weighted, jacobian + *l * n, n);
    }
}

static bool add_target(const struct loss_job *job, int target, int thread, struct shard *sums)
{
    struct fit *fit = job->fit;
    const int n = fit->problem->variable_count;
    const double mass = fit_mass(job->goal, target);
    struct forward *forward = fit->forwards[thread];
    struct forward_query query = fit_query(fit->problem, job->goal, target, job->unknowns);
    query.pull = job->pull;
    query.anchor = fit->anchor ? fit->anchor : query.target;
    query.sides = fit->sides + (size_t)target * (n + fit->problem->constraint_count);
    query.fresh = !fit->solved[target];
    fit->solved[target] = true;
    double *weights =
        job->pull > 0 ? NULL : fit_goal_row(fit->problem, job->goal, target).free_weights;
    struct projection *projection = weights ? fit->projections[thread] : NULL;
    if ((projection ? projection_solve(projection, forward, &query, weights, job->goal->allowance)
                    : forward_solve(forward, &query)) != QP_OPTIMAL)
        return false;
    sums->mass += mass;
    sums->tied_mass += mass * forward_has_ties(forward);
    sums->sums.loss +=
        mass * scaled_distance(forward_decision(forward), query.target, query.scales, n);
    if (job->nearest)
        dense_copy(job->nearest + (size_t)target * n, forward_decision(forward), n);
    if (job->modelled)
        add_to_model(fit, thread, &query, projection, mass, &sums->sums);
    return true;
}

static void clear_model(struct loss_model *model, int p)
{
    dense_zero(model->slope, p);
    dense_zero(model->gram, p * p);
}

static void evaluate_shard(void *context, int index, int thread)
{
    const struct loss_job *job = context;
    struct shard shard = {job->fit->shards[index].sums, .failed = -1};
    shard.sums.loss = 0;
    if (job->modelled)
        clear_model(&shard.sums, job->fit->problem->unknown_count);
    const int end = (int)((long)job->visits * (index + 1) / job->shards);
    for (int v = (int)((long)job->visits * index / job->shards); v < end && shard.failed < 0; v++) {
        const int target = v * fit_stride(job->goal);
        if (fit_mass(job->goal, target) > 0 && !add_target(job, target, thread, &shard))
            shard.failed = target;
    }
    job->fit->shards[index] = shard;
}

static void gather_model(const struct loss_job *job, double share, struct loss_model *model)
{
    const int p = job->fit->problem->unknown_count;
    clear_model(model, p);
    for (int s = 0; s < job->shards; s++) {
        dense_add(model->slope, share, job->fit->shards[s].sums.slope, p);
        dense_add(model->gram, share, job->fit->shards[s].sums.gram, p * p);
    }
    for (int k = 0; k < p; k++)
        for (int l = 0; l < k; l++)
            model->gram[l * p + k] = model->gram[k * p + l];
}

double fit_evaluate(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                    double pull, struct loss_model *model, double *nearest)
{
    struct loss_job job = {fit, goal, unknowns, pull, .modelled = model != NULL};
    job.nearest = nearest;
    job.visits = (goal->count + fit_stride(goal) - 1) / fit_stride(goal);
    job.shards = fit_shard_count(job.visits);
    pool_run(job.shards > 1 ? fit->pool : NULL, job.shards, evaluate_shard, &job);
    fit_report(fit, NAN);
    double loss = 0, mass = 0, tied = 0;
    fit->failed = -1;
    for (const struct shard *shard = fit->shards; shard < fit->shards + job.shards; shard++) {
        loss += shard->sums.loss;
        mass += shard->mass;
        tied += shard->tied_mass;
        fit->failed = fit->failed < 0 ? shard->failed : fit->failed;
    }
    const double share = mass > 0 ? 1 / mass : 0;
    fit->tied_share = tied * share;
    loss = fit->failed < 0 ? loss * share : INFINITY;
    if (model) {
        model->loss = loss;
        gather_model(&job, share, model);
    }
    return loss;
}

double fit_proximal_term(const struct fit *fit, const struct fit_goal *goal, const double *unknowns)
{
    if (!goal->centre)
        return 0;
    return goal->proximal / 2 *
           scaled_distance(unknowns, goal->centre, goal->units, fit->problem->unknown_count);
}

double fit_loss(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                double *nearest)
{
    fit_begin(fit, goal);
    return fit_evaluate(fit, goal, unknowns, 0, NULL, nearest);
}

void fit_information(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                     double *gram)
{
    fit_begin(fit, goal);
    fit_evaluate(fit, goal, unknowns, 0, &fit->here, NULL);
    dense_copy(gram, fit->here.gram, fit->problem->unknown_count * fit->problem->unknown_count);
}

double fit_tied_share(const struct fit *fit)
{
    return fit->tied_share;
}

bool fit_explain(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                 struct error *err)
{
    fit_loss(fit, goal, unknowns, NULL);
    int target = MAX(fit->failed, 0);
    for (int t = target + 1; goal->lines && t < goal->count; t++) {
        const struct forward_query other = fit_query(fit->problem, goal, t, unknowns);
        if (goal->lines[t] < goal->lines[target] && fit_mass(goal, t) > 0 &&
            forward_solve(fit->forwards[0], &other) != QP_OPTIMAL)
            target = t;
    }
    const struct forward_query query = fit_query(fit->problem, goal, target, unknowns);
    forward_explain(fit->forwards[0], forward_solve(fit->forwards[0], &query), err);
    if (!goal->source || fit->problem->signal_count == 0)
        return false;
    return goal->lines ? FAIL_AT(err, "%s:%d", goal->source, goal->lines[target])
                       : FAIL_AT(err, "%s: row %d", goal->source, target + 1);
}
