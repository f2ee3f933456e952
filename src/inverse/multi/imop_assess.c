/* Several objectives as an estimator for estimate_assess(), which asks for hundreds of losses and
 * refits near the estimate. So that those are cheap, neighbouring rows move together: with x̂ₖ a
 * point of the estimated Pareto set among the rows Cₖ, and r̄ₖ the mean of their residuals rᵢ,
 *
 *     N · loss(θ) ≈ Σₖ |Cₖ| l(x̂ₖ + r̄ₖ, θ) + Σᵢ ‖rᵢ − r̄ₖ‖². */
#include "opo/inverse/imop.h"

#include "opo/inverse/manifold.h"
#include "search.h"

/* How many rows and clusters judge the unknowns, without intervals and with them. */
enum {
    FEW_ROWS = 2048,
    MANY_ROWS = 16384,
    UNCLUSTERED_ROWS = 512,
    FEW_CLUSTERS = 16,
    MANY_CLUSTERS = 96
};

enum { STARTING_WEIGHTINGS = 512, LINEAR_RESTARTS = 4, LLOYD_ITERATIONS = 6 };

struct imop_estimator {
    const struct problem *problem;
    const struct imop_settings *settings;
    struct fit *fit;
    struct forward *forward;
    struct population starts; /* with their optima, unless there are signals */
    int8_t *start_sides;
    bool free; /* the weights, while the unknowns are judged */
    double *test_weights;

    struct fit_goal rows; /* a sample of the training rows */
    double *residuals;    /* (rows, variables) */
    int *labels;

    /* For each cluster: at the estimate; and for the rows that were last asked about. */
    struct fit_goal clusters;
    double *anchors, *anchor_weights;
    double *targets, *masses, *weights, *nearest, scatter;
    double refitted[PROBLEM_MAX_UNKNOWNS], *refitted_weights; /* where the last refit ended */
    double variance;                                          /* of the noise */
    int gathered; /* how many rows those were, if they had no masses */
    struct arena arena;
};

static void estimator_done(struct imop_estimator *self)
{
    fit_delete(self->fit);
    forward_delete(self->forward);
    arena_done(&self->arena);
}

static size_t side_count(const struct problem *problem)
{
    return (size_t)problem->variable_count + problem->constraint_count;
}

static void solve_starts(struct imop_estimator *self, const struct population *population,
                         const double *unknowns)
{
    const size_t n = self->problem->variable_count, objectives = self->problem->objective_count;
    const size_t width = side_count(self->problem);
    for (size_t k = 0; k < (size_t)self->starts.clusters; k++) {
        double *weights = self->starts.weights + k * objectives;
        dense_copy(weights,
                   population->weights +
                       k * population->clusters / self->starts.clusters * objectives,
                   (int)objectives);
        if (self->problem->signal_count > 0)
            continue;
        const struct forward_query query = {{unknowns, NULL, weights},
                                            .sides = self->start_sides + k * width,
                                            .fresh = k == 0,
                                            .forecast = true};
        if (k > 0)
            memcpy(query.sides, query.sides - width, width);
        const bool solved = forward_solve(self->forward, &query) == QP_OPTIMAL;
        for (size_t j = 0; j < n; j++)
            self->starts.points[k * n + j] = solved ? forward_decision(self->forward)[j] : INFINITY;
    }
}

/* Gives the goal the weights that suit each target best, which are then free if `free`. */
static bool match(struct imop_estimator *self, struct fit_goal *goal, const double *unknowns,
                  double *weights, bool free)
{
    const struct problem *problem = self->problem;
    const struct point_set optima = {self->starts.points, self->starts.clusters,
                                     problem->variable_count};
    const size_t width = side_count(problem), objectives = problem->objective_count;
    int8_t *sides = arena_take(&self->arena, goal->count, width);
    for (int i = 0; sides && weights && i < goal->count; i++) {
        const struct fit_goal row = fit_goal_row(problem, goal, i);
        const int k = problem->signal_count == 0 && goal->forecast
                          ? point_set_nearest(optima, row.points, row.scales)
                          : MAX(pareto_match(self->forward, problem, &self->starts, &row, unknowns,
                                             self->start_sides),
                                0);
        dense_copy(weights + i * objectives, self->starts.weights + k * objectives,
                   (int)objectives);
        memcpy(sides + i * width, self->start_sides + k * width, width);
    }
    goal->weights = weights;
    goal->free_weights = free ? weights : NULL;
    goal->sides = sides;
    return !self->arena.failed;
}

/* The goal that stands for these rows, which are the sample or its beginning. */
static struct fit_goal gather(struct imop_estimator *self, const struct fit_goal *rows)
{
    const int n = self->problem->variable_count, count = self->clusters.count;
    if (rows->masses || rows->count != self->gathered) {
        double total = 0;
        dense_zero(self->targets, count * n);
        dense_zero(self->masses, count);
        for (int i = 0; i < rows->count; i++) {
            const double mass = rows->masses ? rows->masses[i] : 1;
            dense_add(self->targets + self->labels[i] * n, mass, self->residuals + (size_t)i * n,
                      n);
            self->masses[self->labels[i]] += mass;
            total += mass;
        }
        for (int i = 0; i < count * n; i++)
            self->targets[i] /= MAX(self->masses[i / n], 1);
        self->scatter = 0;
        for (int i = 0; !rows->masses && i < rows->count; i++)
            self->scatter += scaled_distance(self->residuals + (size_t)i * n,
                                             self->targets + self->labels[i] * n, rows->scales, n) /
                             total;
        dense_add(self->targets, 1, self->anchors, count * n);
        self->gathered = rows->masses ? -1 : rows->count;
    }
    dense_copy(self->weights, self->anchor_weights, count * self->problem->objective_count);
    struct fit_goal goal = self->clusters;
    goal.ranges = rows->ranges;
    goal.cancel = rows->cancel;
    goal.ceiling = rows->ceiling > self->scatter ? rows->ceiling - self->scatter : 0;
    goal.enough = MAX(rows->enough - self->scatter, 0);
    return goal;
}

static double loss_of(void *context, const struct fit_goal *rows, const double *unknowns,
                      double *fitted)
{
    struct imop_estimator *self = context;
    const int n = self->problem->variable_count;
    if (rows->points != self->rows.points) {
        struct fit_goal test = *rows;
        return match(self, &test, unknowns, self->test_weights, self->settings->refine)
                   ? fit_loss(self->fit, &test, unknowns, fitted)
                   : NAN;
    }
    const struct fit_goal goal = gather(self, rows);
    if (memcmp(unknowns, self->refitted, self->problem->unknown_count * sizeof *unknowns) == 0)
        dense_copy(self->weights, self->refitted_weights,
                   goal.count * self->problem->objective_count);
    const double loss = imop_project(self->fit, &goal, unknowns, self->nearest);
    for (size_t i = 0; fitted && i < (size_t)rows->count; i++) {
        const size_t k = self->labels[i];
        for (int j = 0; j < n; j++)
            fitted[i * n + j] = rows->points[i * n + j] - self->residuals[i * n + j] +
                                (self->nearest[k * n + j] - self->anchors[k * n + j]);
    }
    return loss + self->scatter;
}

/* The ridge, a hundredth of the noise across each range, is for directions that the weights undo.
 */
static void information_of(void *context, const struct fit_goal *rows, const double *unknowns,
                           double *gram)
{
    struct imop_estimator *self = context;
    const struct fit_goal goal = gather(self, rows);
    const int p = self->problem->unknown_count;
    fit_information(self->fit, &goal, unknowns, gram);
    for (int k = 0; k < p; k++) {
        const double width = self->problem->unknowns[k].max - self->problem->unknowns[k].min;
        gram[k * p + k] += width > 0 ? self->variance / rows->count / 100 / (width * width) : 1e100;
    }
}

/* The costs of a linear programme have no slope, and move only by restarts. */
static bool refit(void *context, const struct fit_goal *rows, struct rng rng, double *unknowns,
                  struct error *err)
{
    struct imop_estimator *self = context;
    const struct fit_goal goal = gather(self, rows);
    double loss = imop_descend(self->fit, &goal, unknowns, self->nearest);
    (void)err;
    for (int attempt = 0; attempt < LINEAR_RESTARTS && goal.ceiling > 0 && loss > goal.ceiling &&
                          self->free && problem_is_linear(self->problem);
         attempt++) {
        gather(self, rows);
        loss = fit_restart(self->fit, &goal, attempt, rng_fork(rng, attempt), unknowns).loss;
    }
    dense_copy(self->refitted, unknowns, self->problem->unknown_count);
    dense_copy(self->refitted_weights, self->weights, goal.count * self->problem->objective_count);
    return true;
}

/* Evenly spaced rows, in arrays of their own. */
static struct fit_goal sample_rows(struct imop_estimator *self, const struct fit_goal *all,
                                   int limit, double **points, double **signals)
{
    const size_t n = self->problem->variable_count, s = self->problem->signal_count;
    const int count = MIN(all->count, limit);
    *points = ARENA_ARRAY(&self->arena, double, count *n);
    *signals = ARENA_ARRAY(&self->arena, double, count *s);
    for (int i = 0; !self->arena.failed && i < count; i++) {
        const struct fit_goal row =
            fit_goal_row(self->problem, all, (int)((int64_t)i * all->count / count));
        dense_copy(*points + i * n, row.points, (int)n);
        if (s > 0)
            dense_copy(*signals + i * s, row.signals, (int)s);
    }
    return (struct fit_goal){count, *points, .signals = *signals, .scales = all->scales,
                             .forecast = self->settings->forecast};
}

/* Fills in the sample without its outliers, its residuals, and what the result says of ties. */
static bool find_residuals(struct imop_estimator *self, const struct fit_goal *all, int limit,
                           struct iop_result *result)
{
    const size_t n = self->problem->variable_count, s = self->problem->signal_count;
    const double *unknowns = result->estimate.unknowns;
    double *points, *signals;
    struct fit_goal rows = self->rows = sample_rows(self, all, limit, &points, &signals);
    double *weights =
        ARENA_ARRAY(&self->arena, double, rows.count * self->problem->objective_count);
    double *distances = ARENA_ARRAY(&self->arena, double, 2 * rows.count),
           *sorted = distances + rows.count;
    double *fitted = self->residuals = ARENA_ARRAY(&self->arena, double, rows.count *n);
    if (self->arena.failed || !match(self, &rows, unknowns, weights, self->settings->refine))
        return false;
    const double loss = imop_project(self->fit, &rows, unknowns, fitted);
    result->tied_share = fit_tied_share(self->fit);
    result->nearest_loss = result->estimate.loss;
    if (rows.forecast && result->tied_share > 0) {
        const struct fit_goal nearest = {rows.count, points,  NULL,
                                         signals,    weights, .scales = rows.scales};
        result->nearest_loss *= loss > 0 ? fit_loss(self->fit, &nearest, unknowns, NULL) / loss : 1;
    }
    self->free &= rows.forecast || result->tied_share == 0;
    if (self->free && !rows.free_weights) {
        rows.free_weights = weights;
        imop_project(self->fit, &rows, unknowns, fitted);
    }
    for (int i = 0; i < rows.count; i++)
        distances[i] = sorted[i] =
            scaled_distance(points + i * n, fitted + i * n, rows.scales, (int)n);
    const double cap = self->settings->robust ? imop_outlier_cap(sorted, rows.count) : INFINITY;
    size_t kept = 0;
    for (size_t i = 0; i < (size_t)rows.count; i++) {
        for (size_t j = 0; j < n; j++) {
            self->residuals[kept * n + j] = points[i * n + j] - fitted[i * n + j];
            points[kept * n + j] = points[i * n + j];
        }
        memmove(signals + kept * s, signals + i * s, s * sizeof *signals);
        kept += distances[i] <= cap;
    }
    self->rows.count = (int)MAX(kept, 1);
    return true;
}

/* Cuts the fitted decisions, and not the rows, so that no cluster is chosen for its noise. */
static bool find_clusters(struct imop_estimator *self, int count, const double *unknowns,
                          struct error *err)
{
    const int n = self->problem->variable_count, rows = self->rows.count,
              objectives = self->problem->objective_count;
    struct arena *arena = &self->arena;
    const bool alone = 2 * count >= rows;
    count = alone ? rows : count;
    double *fitted = ARENA_ARRAY(arena, double, (size_t)rows *n);
    double **per_cluster[] = {&self->anchors, &self->targets, &self->nearest};
    for (int i = 0; i < COUNT_OF(per_cluster); i++)
        *per_cluster[i] = ARENA_ARRAY(arena, double, (size_t)count *n);
    self->anchor_weights = ARENA_ARRAY(arena, double, count *objectives);
    self->weights = ARENA_ARRAY(arena, double, count *objectives);
    self->refitted_weights = ARENA_ARRAY(arena, double, count *objectives);
    self->masses = ARENA_ARRAY(arena, double, count);
    self->labels = ARENA_ARRAY(arena, int, rows);
    if (arena->failed)
        return FAIL_MEMORY(err);
    SCOPED(partition_done) struct partition found = {0};
    dense_copy(fitted, self->rows.points, rows * n);
    dense_add(fitted, -1, self->residuals, rows * n);
    if (!alone &&
        !kmeans(&found, (struct point_set){fitted, rows, n},
                &(struct kmeans_settings){count, .max_iterations = LLOYD_ITERATIONS}, err))
        return false;
    for (int i = 0; i < rows; i++)
        self->labels[i] = alone ? i : found.labels[i];

    struct fit_goal *goal = &self->clusters;
    *goal = self->rows;
    goal->count = count;
    goal->points = alone ? self->rows.points : found.centroids;
    if (!match(self, goal, unknowns, self->anchor_weights, self->free))
        return FAIL_MEMORY(err);
    imop_project(self->fit, goal, unknowns, self->anchors);
    goal->points = self->targets;
    goal->masses = self->masses;
    goal->weights = self->weights;
    goal->free_weights = self->free ? self->weights : NULL;
    return true;
}

static double noise_variance(const struct imop_estimator *self)
{
    const struct problem *problem = self->problem;
    const int n = problem->variable_count, rows = self->rows.count;
    double squares = 0;
    for (size_t i = 0; i < (size_t)rows * n; i++)
        squares += pow(self->residuals[i] / (self->rows.scales ? self->rows.scales[i % n] : 1), 2);
    const int tangents =
        self->free && !problem_is_linear(problem) ? problem->objective_count - 1 : 0;
    return squares / rows / MAX(n - tangents, 1);
}

/* A naive rule with as much freedom for each row as the weights give: the nearest point of the
 * line, or plane, that fits the training rows best (Pearson 1901). */
static bool try_principal_plane(struct imop_estimator *self, const struct fit_goal *test,
                                struct estimate *estimate, struct error *err)
{
    const int n = self->problem->variable_count, dims = self->problem->objective_count - 1,
              rows = self->rows.count;
    double *scaled = ARENA_ARRAY(&self->arena, double, (size_t)rows *n),
           *directions = ARENA_ARRAY(&self->arena, double, dims *n);
    double mean[PROBLEM_MAX_VARIABLES] = {0}, offset[PROBLEM_MAX_VARIABLES], loss = 0;
    if (self->arena.failed)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < (size_t)rows * n; i++)
        mean[i % n] +=
            (scaled[i] = self->rows.points[i] / (test->scales ? test->scales[i % n] : 1)) / rows;
    if (!principal_directions((struct point_set){scaled, rows, n}, dims, directions, err))
        return false;
    for (size_t i = 0; i < (size_t)test->count; i++) {
        for (int j = 0; j < n; j++)
            offset[j] = test->points[i * n + j] / (test->scales ? test->scales[j] : 1) - mean[j];
        for (int d = 0; d < dims; d++)
            dense_add(offset, -dense_dot(offset, directions + d * n, n), directions + d * n, n);
        loss += dense_dot(offset, offset, n) / test->count;
    }
    if (!(loss >= estimate->naive_loss)) {
        estimate->naive_loss = loss;
        estimate->naive_rule = dims == 1 ? "the best straight line" : "the best plane";
    }
    return true;
}

static bool assess(const struct problem *problem, const struct imop_settings *settings,
                   const struct population *population, const struct row_group *group,
                   const struct estimate_settings *shared, struct iop_result *result,
                   double *test_weights, struct error *err)
{
    struct estimate *estimate = &result->estimate;
    SCOPED(estimator_done)
    struct imop_estimator self = {problem, settings,
                                  .free = problem->objective_count <= problem->variable_count};
    const int starts =
        settings->refine ? MIN(population->clusters, STARTING_WEIGHTINGS) : population->clusters;
    const bool clustered = self.free && problem->signal_count == 0 && settings->forecast;
    const int rows = !clustered ? UNCLUSTERED_ROWS : shared->resamples ? MANY_ROWS : FEW_ROWS;
    const int clusters =
        (shared->resamples ? MANY_CLUSTERS : FEW_CLUSTERS) * (problem->objective_count > 2 ? 2 : 1);
    self.test_weights = test_weights;
    self.starts = pareto_population(problem, 0, starts, &self.arena);
    self.starts.clusters = starts;
    self.start_sides = arena_take(&self.arena, starts, side_count(problem));
    if (!checked(self.arena.failed ? NULL : &self, err) ||
        !(self.forward = forward_new(problem, err)) ||
        !(self.fit = fit_new(problem, MAX(MIN(rows, group->training.count), group->test.count),
                             settings->pool, err)))
        return false;
    solve_starts(&self, population, estimate->unknowns);
    if (!find_residuals(&self, &group->training, rows, result))
        return FAIL_MEMORY(err);
    if (!find_clusters(&self, clustered ? clusters : rows, estimate->unknowns, err))
        return false;
    /* Noise carries rows past the true edges of the Pareto set, where a larger set would fit them
     * better. So the farthest that it would carry a cluster costs nothing. */
    const double variance = self.variance = noise_variance(&self);
    self.clusters.allowance =
        sqrt(variance * log(self.rows.count + 1.0) * self.clusters.count / self.rows.count);

    /* The profile starts from this loss's own minimum. */
    double least[PROBLEM_MAX_UNKNOWNS];
    struct row_group sample = {.training = self.rows, .test = group->test};
    sample.training.cancel = shared->callbacks.cancel;
    sample.test.forecast = settings->forecast;
    dense_copy(least, estimate->unknowns, problem->unknown_count);
    refit(&self, &sample.training, settings->rng, least, err);
    dense_copy(self.anchor_weights, self.weights, self.clusters.count * problem->objective_count);
    estimate->least = least;
    const bool ok = estimate_assess(
        estimate, &(struct estimator){problem, &self, loss_of, refit, variance, information_of},
        &sample, shared, err);
    estimate->least = NULL;
    estimate->rows = group->training.count;
    return ok &&
           (group->test.count == 0 || try_principal_plane(&self, &group->test, estimate, err));
}

/* Many small clusters make the loss too rough to be seen as flat, so intervals add to the verdicts
 * of a few large ones. */
bool imop_assess(const struct problem *problem, const struct imop_settings *settings,
                 const struct population *population, const struct row_group *group,
                 const struct estimate_settings *shared, struct iop_result *result,
                 double *test_weights, struct error *err)
{
    struct verdict *verdicts = result->estimate.verdicts;
    struct estimate_settings rough = *shared;
    bool loose[PROBLEM_MAX_UNKNOWNS];
    rough.resamples = 0;
    if (!assess(problem, settings, population, group, &rough, result, test_weights, err))
        return false;
    if (shared->resamples == 0 || cancelled(shared->callbacks.cancel))
        return true;
    for (int u = 0; u < problem->unknown_count; u++)
        loose[u] = verdicts[u].loose;
    if (!assess(problem, settings, population, group, shared, result, test_weights, err))
        return false;
    for (int u = 0; u < problem->unknown_count; u++)
        verdicts[u].loose |= loose[u];
    return true;
}
