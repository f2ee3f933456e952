/* Algorithm 1 of Zeng and Dong with several objectives: a row takes the weighting whose optimum is
 * nearest, and the implicit update follows. That update is local, and cannot undo a wrong match of
 * weightings with decisions, so the first rows are kept and a few times fitted together. */
#include "opo/inverse/imop_online.h"

#include "../single/fit_state.h"
#include "search.h"

enum { FEWEST_LOSSES = 8 }; /* from which to judge an outlier */
enum { FIRST_REFIT = 32, REPLAYED_ROWS = 32, ALTERNATIONS = 12, ROWS_TIMES_STARTS = 1024 };
enum { SPIKE = 25, MOST_SPIKES = 4 };

bool imop_online_init(struct imop_online *online, struct error *err)
{
    const int clusters = online->batch.clusters;
    const struct problem *problem = online->problem;
    const int n = problem->variable_count;
    struct arena *arena = &online->arena;
    online->population = pareto_population(problem, clusters, clusters, arena);
    online->refined = pareto_population(problem, 0, MAX(clusters, IMOP_KEPT_ROWS), arena);
    online->spare = pareto_population(problem, 0, MAX(clusters, IMOP_KEPT_ROWS), arena);
    online->sides = ARENA_ARRAY(arena, int8_t, clusters * (n + problem->constraint_count));
    online->optimum = ARENA_ARRAY(arena, double, n);
    online->before = ARENA_ARRAY(arena, double, problem->unknown_count);
    online->trial = ARENA_ARRAY(arena, double, problem->unknown_count);
    online->kept_decisions = ARENA_ARRAY(arena, double, IMOP_KEPT_ROWS *n);
    online->kept_signals = ARENA_ARRAY(arena, double, IMOP_KEPT_ROWS * problem->signal_count);
    online->kept_masses = ARENA_ARRAY(arena, double, IMOP_KEPT_ROWS);
    online->kept_weights = ARENA_ARRAY(arena, double, IMOP_KEPT_ROWS * problem->objective_count);
    if (arena->failed)
        return FAIL_MEMORY(err);

    return (online->state = online_state_new(problem, err)) &&
           (online->forward = forward_new(problem, err)) &&
           (online->fit = fit_new(problem, IMOP_KEPT_ROWS, NULL, err));
}

void imop_online_done(struct imop_online *online)
{
    free(online->state);
    forward_delete(online->forward);
    fit_delete(online->fit);
    arena_done(&online->arena);
}

static struct fit_goal weighted_row(const struct imop_online *online, const struct fit_goal *row)
{
    struct fit_goal goal = *row;
    goal.weights = online->weights;
    goal.scales = online->settings.scales;
    goal.forecast = online->batch.forecast;
    return goal;
}

static double match_on_grid(struct imop_online *online, struct fit_goal goal,
                            const double *unknowns, double *optimum)
{
    const struct problem *problem = online->problem;
    const struct population *grid = &online->population;
    const int nearest =
        pareto_match(online->forward, problem, grid, &goal, unknowns, online->sides);
    online->cluster = nearest < 0 ? grid->clusters / 2 : nearest;
    dense_copy(online->weights, grid->weights + online->cluster * problem->objective_count,
               problem->objective_count);
    goal.sides =
        online->sides + online->cluster * (problem->variable_count + problem->constraint_count);
    return fit_loss(online->fit, &goal, unknowns, optimum);
}

/* The last refit's weightings reach optima that lie between those of the grid, and need no solves.
 * The grid is tried where they fit badly. */
double imop_online_match(struct imop_online *online, const struct fit_goal *row,
                         const double *unknowns)
{
    const int n = online->problem->variable_count, objectives = online->problem->objective_count;
    const struct population *refined = &online->refined;
    double weights[PROBLEM_MAX_OBJECTIVES], optimum[PROBLEM_MAX_VARIABLES], loss = INFINITY;
    struct fit_goal goal = weighted_row(online, row);
    if (!online->batch.refine)
        return match_on_grid(online, goal, unknowns, online->optimum);
    goal.free_weights = online->weights;
    if (refined->clusters > 0) {
        const int nearest = point_set_nearest(
            (struct point_set){refined->points, refined->clusters, n}, row->points, goal.scales);
        dense_copy(online->weights, refined->weights + nearest * objectives, objectives);
        loss = fit_loss(online->fit, &goal, unknowns, online->optimum);
    }
    dense_copy(weights, online->weights, objectives);
    const double other =
        loss <= 4 * online->replay_loss ? INFINITY : match_on_grid(online, goal, unknowns, optimum);
    if (other < loss)
        dense_copy(online->optimum, optimum, n);
    else if (isfinite(loss))
        dense_copy(online->weights, weights, objectives);
    online->cluster = pareto_nearest_cluster(&online->population, objectives, online->weights);
    return fmin(loss, other);
}

const struct population *imop_online_weightings(const struct imop_online *online)
{
    return online->refined.clusters > 0 ? &online->refined : &online->population;
}

static void add_to_cluster(struct imop_online *online, const double *decision)
{
    struct population *population = &online->population;
    const int n = online->problem->variable_count, k = online->cluster;
    if (population->sizes[k] == INT32_MAX)
        return;
    const double share = 1.0 / ++population->sizes[k];
    for (int j = 0; j < n; j++) {
        population->centroids[k * n + j] +=
            share * (decision[j] - population->centroids[k * n + j]);
        population->points[k * n + j] +=
            share * (online->optimum[j] - population->points[k * n + j]);
    }
}

static bool is_outlier(struct imop_online *online, double loss)
{
    const long round = online->state->round;
    const int count = (int)MIN(round, IMOP_RECENT_LOSSES);
    double sorted[IMOP_RECENT_LOSSES];
    online->recent[(round - 1) % IMOP_RECENT_LOSSES] = loss;
    dense_copy(sorted, online->recent, count);
    return count >= FEWEST_LOSSES && loss > imop_outlier_cap(sorted, count);
}

/* The exact update is the best over all weightings, not only the nearest. */
static bool try_other_weightings(struct imop_online *online, const struct fit_goal *row,
                                 struct error *err)
{
    double *unknowns = online->state->values;
    const int count = online->problem->unknown_count;
    const struct fit_goal update = online_goal(online->state, online->problem, *row);
    struct fit_goal goal = weighted_row(online, &update);
    double least = fit_loss(online->fit, &goal, unknowns, NULL) +
                   fit_proximal_term(online->fit, &goal, unknowns);
    for (int k = 0; k < online->population.clusters && least > 0; k++) {
        struct fit_result result;
        goal.weights = online->population.weights + k * online->problem->objective_count;
        goal.ceiling = least;
        dense_copy(online->trial, online->before, count);
        if (!fit_exact(online->fit, &goal, FIT_EXACT_NODES, online->trial, &result, err))
            return false;
        if (result.value < least) {
            least = result.value;
            dense_copy(unknowns, online->trial, count);
        }
    }
    return true;
}

struct fit_goal imop_online_rows(const struct imop_online *online)
{
    return (struct fit_goal){(int)MIN(online->state->round, IMOP_KEPT_ROWS), online->kept_decisions,
                             .signals = online->kept_signals, .scales = online->settings.scales,
                             .forecast = online->batch.forecast};
}

/* Gives each kept row its nearest weighting, and an outlier no mass. Returns the capped loss. */
static double match_kept_rows(struct imop_online *online, const double *unknowns)
{
    const struct fit_goal rows = imop_online_rows(online);
    const int objectives = online->problem->objective_count;
    double losses[IMOP_KEPT_ROWS], sorted[IMOP_KEPT_ROWS], loss = 0;
    for (int i = 0; i < rows.count; i++) {
        const struct fit_goal row = fit_goal_row(online->problem, &rows, i);
        sorted[i] = losses[i] = imop_online_match(online, &row, unknowns);
        dense_copy(online->kept_weights + i * objectives, online->weights, objectives);
    }
    const double cap = online->batch.robust ? imop_outlier_cap(sorted, rows.count) : INFINITY;
    for (int i = 0; i < rows.count; i++) {
        online->kept_masses[i] = losses[i] <= cap;
        loss += fmin(losses[i], cap);
    }
    return loss;
}

/* A fit can explain a linear programme's rows by ties that no row will find again. It must then do
 * no worse than the estimate that it would replace. */
static bool refit_by_clusters(struct imop_online *online, struct error *err)
{
    const struct problem *problem = online->problem;
    const struct fit_goal rows = imop_online_rows(online);
    const bool linear = problem_is_linear(problem);
    struct imop_settings settings = online->batch;
    settings.restarts /= linear ? 1 : 4;
    settings.exact = false;
    settings.stops_early = true;
    settings.rng = rng_fork(settings.rng, rows.count);
    const double before = linear ? match_kept_rows(online, online->state->values) : INFINITY;
    const struct population previous = online->refined;
    dense_copy(online->trial, online->state->values, problem->unknown_count);
    if (!imop_fit(problem, &rows, settings, online->trial, settings.refine ? &online->spare : NULL,
                  err))
        return false;
    online->refined = online->spare;
    if (linear && match_kept_rows(online, online->trial) > 1.1 * before) {
        online->refined = previous;
        return true;
    }
    online->spare = previous;
    dense_copy(online->state->values, online->trial, problem->unknown_count);
    return true;
}

/* Rows with signals have no centroids, so each is a target of its own. */
static void refit_row_by_row(struct imop_online *online)
{
    const struct problem *problem = online->problem;
    struct fit_goal rows = imop_online_rows(online);
    rows.masses = online->kept_masses;
    rows.weights = online->kept_weights;
    rows.free_weights = online->batch.refine ? online->kept_weights : NULL;
    struct rng rng = rng_fork(online->batch.rng, rows.count);
    double least = INFINITY;
    for (int start = 0; start < ROWS_TIMES_STARTS / rows.count; start++) {
        for (int u = 0; u < problem->unknown_count; u++)
            online->trial[u] =
                start == 0 ? online->state->values[u]
                           : rng_between(&rng, problem->unknowns[u].min, problem->unknowns[u].max);
        double loss = match_kept_rows(online, online->trial), before = INFINITY;
        for (int i = 0; i < ALTERNATIONS && loss < before * 0.99; i++) {
            fit_descend(online->fit, &rows, rows.free_weights ? 6 : 2, online->trial);
            before = loss;
            loss = match_kept_rows(online, online->trial);
        }
        if (loss < least) {
            least = loss;
            dense_copy(online->state->values, online->trial, problem->unknown_count);
        }
    }
}

static double replay_loss(struct imop_online *online)
{
    struct fit_goal rows = imop_online_rows(online);
    double weights[REPLAYED_ROWS * PROBLEM_MAX_OBJECTIVES];
    rows.count = online->replayed;
    rows.masses = online->kept_masses;
    rows.weights = weights;
    rows.free_weights = online->batch.refine ? weights : NULL;
    dense_copy(weights, online->kept_weights, rows.count * online->problem->objective_count);
    return fit_loss(online->fit, &rows, online->state->values, NULL);
}

/* Where the loss is flat, one row's noise can move an unknown far. So with the automatic rate, an
 * update is taken back if it spoils the fit of the first rows. */
static void check_by_replay(struct imop_online *online)
{
    if (online->replayed > 0 && !(replay_loss(online) <= 1.1 * online->replay_loss + 1e-12))
        dense_copy(online->state->values, online->before, online->problem->unknown_count);
}

static bool keep_and_refit(struct imop_online *online, const struct fit_goal *row,
                           struct error *err)
{
    const int n = online->problem->variable_count, s = online->problem->signal_count;
    const long round = online->state->round;
    const int memory = online->settings.memory, cluster = online->cluster;
    online->refitted = false;
    if (round > IMOP_KEPT_ROWS || online->problem->objective_count == 1)
        return true;
    dense_copy(online->kept_decisions + (round - 1) * n, row->points, n);
    if (s > 0)
        dense_copy(online->kept_signals + (round - 1) * s, row->signals, s);
    for (long due = FIRST_REFIT; due <= round; due *= 2)
        online->refitted = due == round && (memory <= 0 || round <= MAX(memory, FIRST_REFIT));
    /* A vertex that first shows between those rounds is beyond any update. */
    const bool spiked = problem_is_linear(online->problem) && online->replayed > 0 &&
                        !online->outlier &&
                        online->state->loss > SPIKE * online->replay_loss + 1e-12 &&
                        online->state->spikes < MOST_SPIKES;
    online->state->spikes += spiked;
    online->refitted |= spiked;
    if (!online->refitted)
        return true;
    if (s > 0)
        refit_row_by_row(online);
    else if (!refit_by_clusters(online, err))
        return false;
    if (online->settings.rate <= 0 && memory <= 0) {
        match_kept_rows(online, online->state->values);
        online->replayed = REPLAYED_ROWS;
        online->replay_loss = replay_loss(online);
    }
    online->cluster = cluster;
    return true;
}

bool imop_online_advance(struct imop_online *online, const struct fit_goal *row, struct error *err)
{
    struct online_state *state = online->state;
    const enum online_stage stage = state->next;
    if (stage == ONLINE_SUFFER) {
        const double loss = imop_online_match(online, row, state->values);
        online->outlier = online->batch.robust && is_outlier(online, loss);
        online->outliers += online->outlier;
        if (isfinite(loss) && !online->outlier)
            add_to_cluster(online, row->points);
    }
    const struct fit_goal goal = weighted_row(online, row);
    dense_copy(online->before, state->values, online->problem->unknown_count);
    if (stage == ONLINE_UPDATE && online->outlier)
        state->next = ONLINE_RECEIVE;
    else if (!online_advance(state, online->fit, &online->settings, &goal, err))
        return false;
    if (stage != ONLINE_UPDATE)
        return true;
    if (online->settings.exact && !online->outlier && !try_other_weightings(online, row, err))
        return false;
    check_by_replay(online);
    return keep_and_refit(online, row, err);
}

bool imop_online_round(struct imop_online *online, const struct fit_goal *row, struct error *err)
{
    do {
        if (!imop_online_advance(online, row, err))
            return false;
    } while (online->state->next != ONLINE_RECEIVE);
    return true;
}

bool imop_online_reassign(struct imop_online *online, const struct fit_goal *rows, double *weights,
                          double *loss, struct error *err)
{
    const double *unknowns = online->state->values;
    memset(online->population.sizes, 0, online->population.clusters * sizeof(int));
    *loss = 0;
    for (int i = 0; i < rows->count; i++) {
        const struct fit_goal row = fit_goal_row(online->problem, rows, i);
        const double distance = imop_online_match(online, &row, unknowns);
        if (!isfinite(distance)) {
            const struct fit_goal goal = weighted_row(online, &row);
            return fit_explain(online->fit, &goal, unknowns, err);
        }
        add_to_cluster(online, row.points);
        *loss += distance / rows->count;
        dense_copy(weights + (size_t)i * online->problem->objective_count, online->weights,
                   online->problem->objective_count);
    }
    return true;
}
