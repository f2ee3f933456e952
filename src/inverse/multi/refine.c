/* Takes the bias of K fixed weightings out of Algorithm 2's estimate. K-means cuts the observations
 * into ever more clusters, each with a weighting of its own that is free:
 *
 *     minimise over θ and the wₖ   Σₖ |Cₖ| ‖ȳₖ − x(wₖ, θ)‖².
 *
 * In the limit each observation is a cluster, and the loss is the distance to the Pareto set. */
#include "imop_private.h"

#include "search.h"

enum {
    GROWTH = 4,
    CENTRING_SWEEPS = 2,
    ADJACENT_FAILURES = 2,
    MOST_CENTROIDS = 1024,
    MOST_ROWS = 8192
};
enum {
    POINTS_PER_CENTROID = 8,
    LEAST_SAMPLE = 4096,
    LLOYD_ITERATIONS = 6,
    RESTARTS_PER_ATTEMPT = 8
};

/* Shares of the loss: a gain that is worth another level, and a restart's that is not noise. */
static const double WORTH_ANOTHER = 0.005, CLEARLY_BETTER = 0.05;

/* A Pareto set that merely grows fits the noise a little better. So a level pays the noise's
 * variance once for moving an unknown by this share of its range. */
static const double DRIFT = 0.1;

/* A gain in the summed loss, in variances of the noise, that chance does not give. */
static const double SIGNIFICANT = 16;

int imop_refined_capacity(int observations)
{
    return observations <= MOST_ROWS ? observations : MOST_CENTROIDS;
}

static int level_size(const struct imop *imop)
{
    const int rows = imop->cloud.points.count;
    int size = imop->work.problem->objective_count == 2 ? 32 : 64;
    for (int level = 0; level < imop->refinements; level++)
        size *= GROWTH;
    return 2 * size >= rows || size >= MOST_CENTROIDS ? imop_refined_capacity(rows) : size;
}

static struct point_set sample_inliers(const struct imop *imop, int limit, struct arena *arena)
{
    const struct point_set points = imop->cloud.points;
    const int count = MIN(limit, points.count);
    double *values = ARENA_ARRAY(arena, double, (size_t)count *points.dims);
    int taken = 0;
    for (int i = 0; values && i < count; i++) {
        const int row = (int)((int64_t)i * points.count / count);
        if (imop->current.partition.distances[row] <= imop->cloud.cap)
            dense_copy(values + (size_t)taken++ * points.dims, point_at(points, row), points.dims);
    }
    return (struct point_set){values, taken, points.dims};
}

/* Makes the targets the centroids of up to `size` clusters, without the outliers. */
static bool compress(struct imop *imop, int size, struct error *err)
{
    struct imop_workspace *work = &imop->work;
    const struct point_set points = imop->cloud.points;
    const double *distances = imop->current.partition.distances;
    work->targets = 0;
    if (size >= points.count) {
        for (int i = 0; i < points.count; i++)
            work_add_target(work, point_at(points, i), distances[i] <= imop->cloud.cap,
                            work->weights);
        return true;
    }
    const struct kmeans_settings settings = {size, .max_iterations = LLOYD_ITERATIONS,
                                             .rng = rng_fork(imop->settings.rng, STREAM_KMEANS),
                                             .pool = work->pool, .cancel = work->cancel};
    SCOPED(arena_done) struct arena arena = {0};
    SCOPED(partition_done) struct partition seeds = {0};
    struct partition *all = &imop->trial.partition;
    const struct point_set sample =
        sample_inliers(imop, MAX(POINTS_PER_CENTROID * size, LEAST_SAMPLE), &arena);
    if (!(arena.failed ? FAIL_MEMORY(err) : kmeans(&seeds, sample, &settings, err)))
        return false;
    all->clusters = size;
    partition_assign(all, points, seeds.centroids, work->pool);
    if (isfinite(imop->cloud.cap)) {
        dense_copy(all->distances, distances, points.count);
        partition_tally(all, points, imop->cloud.cap, work->pool);
    }
    for (int k = 0; k < size; k++)
        if (all->sizes[k] > 0)
            work_add_target(work, all->centroids + (size_t)k * points.dims, all->sizes[k],
                            work->weights);
    return true;
}

/* Starts each target at the weighting whose optimum is nearest, with its active set. */
static void nearest_weights(const struct imop *imop, const struct fit_goal *goal, double *weights,
                            int8_t *sides)
{
    const struct problem *problem = imop->work.problem;
    const struct population *population = &imop->state.population;
    const size_t n = problem->variable_count, width = n + problem->constraint_count;
    const int objectives = problem->objective_count;
    const struct point_set optima = {population->points, population->clusters, (int)n};
    for (size_t t = 0; t < (size_t)goal->count; t++) {
        const int k = point_set_nearest(optima, goal->points + t * n, goal->scales);
        dense_copy(weights + t * objectives, population->weights + k * objectives, objectives);
        memcpy(sides + t * width, imop->current.sides + k * width, width);
    }
}

/* The best unknowns of the first level; their weights are in imop->spare_weights. */
struct refined_search {
    struct imop *imop;
    struct fit_goal goal;
    double *unknowns, loss;
    double trial[PROBLEM_MAX_UNKNOWNS];
};

static void begin_attempt(struct refined_search *search)
{
    const struct problem *problem = search->imop->work.problem;
    dense_copy(search->trial, search->unknowns, problem->unknown_count);
    dense_copy(search->goal.free_weights, search->imop->spare_weights,
               search->goal.count * problem->objective_count);
}

static void keep_attempt(struct refined_search *search)
{
    struct imop *imop = search->imop;
    dense_copy(search->unknowns, search->trial, imop->work.problem->unknown_count);
    search->loss =
        imop_project(imop->work.fit, &search->goal, search->unknowns, imop->trial.points);
    dense_copy(imop->spare_weights, search->goal.free_weights,
               search->goal.count * imop->work.problem->objective_count);
}

/* The target that adds most to the loss, of those that add less than *below, which it replaces. */
static int next_worst(const struct refined_search *search, double *below)
{
    const struct fit_goal *goal = &search->goal;
    const int n = search->imop->cloud.points.dims;
    const double limit = *below;
    int worst = -1;
    *below = 0;
    for (int t = 0; t < goal->count; t++) {
        const double added =
            goal->masses[t] * scaled_distance(goal->points + t * n,
                                              search->imop->trial.points + t * n, goal->scales, n);
        if (added > *below && added < limit) {
            *below = added;
            worst = t;
        }
    }
    return worst;
}

/* Tries the adjacent active sets of the worst targets, which give no slope, and then restarts. A
 * centroid lies inside a bend, so a gain counts only if it is clear beside the clusters' spread. */
static void search_further(struct refined_search *search, const double *widths)
{
    struct imop *imop = search->imop;
    struct fit *fit = imop->work.fit;
    const struct fit_goal *goal = &search->goal;
    const int rows = imop->cloud.points.count;
    const double spread = goal->count < rows ? imop->trial.partition.loss : 0;
    dense_copy(search->trial, search->unknowns, imop->work.problem->unknown_count);
    keep_attempt(search);
    double below = INFINITY;
    for (int failures = 0, tries = 0;
         failures < ADJACENT_FAILURES &&
         tries < ADJACENT_FAILURES + 2 * imop->work.problem->unknown_count &&
         !cancelled(goal->cancel);
         tries++) {
        const int worst = next_worst(search, &below);
        begin_attempt(search);
        const double significant =
            SIGNIFICANT * MAX(spread, search->loss) / imop->cloud.points.dims / rows;
        if (worst < 0 || !imop_change_active_set(fit, goal, worst, widths, search->trial) ||
            !(imop_descend(fit, goal, search->trial, imop->trial.partition.centroids) <
              search->loss - significant)) {
            failures++;
            continue;
        }
        keep_attempt(search);
        below = INFINITY;
        failures = 0;
    }
    for (int attempt = 0;
         attempt < imop->settings.restarts / RESTARTS_PER_ATTEMPT && !cancelled(goal->cancel);
         attempt++) {
        const struct rng rng = rng_fork(rng_fork(imop->settings.rng, STREAM_REFINE), attempt);
        begin_attempt(search);
        const double reached = fit_restart(fit, goal, attempt, rng, search->trial).loss;
        if (search->loss - reached > CLEARLY_BETTER * MAX(search->loss, spread / 5))
            keep_attempt(search);
    }
    begin_attempt(search);
}

/* The targets' weightings replace the present ones, unless the loss then rises. */
static void adopt_weights(struct imop *imop)
{
    struct imop_workspace *work = &imop->work;
    const int objectives = work->problem->objective_count, former = work->clusters;
    double *weights = imop->state.population.weights;
    dense_copy(imop->spare_weights, weights, former * objectives);
    work->clusters = work->targets;
    dense_copy(weights, work->target_weights, work->targets * objectives);
    qsort(weights, work->clusters, objectives * sizeof *weights, dense_compare);
    const struct point_set formers = {imop->spare_weights, former, objectives};
    const size_t width = work->problem->variable_count + work->problem->constraint_count;
    for (int k = 0; k < work->clusters; k++)
        memcpy(imop->trial.sides + k * width,
               imop->current.sides +
                   point_set_nearest(formers, weights + k * objectives, NULL) * width,
               width);
    if (candidate_try_equal(&imop->current, &imop->trial, work, &imop->cloud))
        return;
    work->clusters = former;
    dense_copy(weights, imop->spare_weights, former * objectives);
}

bool imop_refine(struct imop *imop, struct error *err)
{
    struct imop_workspace *work = &imop->work;
    const int size = level_size(imop);
    const double before = imop->current.loss;
    double *unknowns = imop->trial.unknowns;
    if (!compress(imop, size, err))
        return false;
    candidate_copy(&imop->trial, &imop->current, work);
    struct fit_goal goal = work_goal(work);
    nearest_weights(imop, &goal, work->target_weights, work->target_sides);
    goal.free_weights = work->target_weights;
    goal.cancel = work->cancel;
    double widths[PROBLEM_MAX_UNKNOWNS];
    for (int u = 0; u < work->problem->unknown_count; u++)
        widths[u] = fmax(work->problem->unknowns[u].max - work->problem->unknowns[u].min, 1e-100);
    goal.centre = imop->current.unknowns;
    goal.units = widths;
    goal.proximal =
        2 * before / imop->cloud.points.dims / imop->cloud.points.count / (DRIFT * DRIFT);
    const double loss = imop_descend(work->fit, &goal, unknowns, imop->trial.points);
    goal.centre = NULL;
    if (size == imop->cloud.points.count &&
        loss < before / 100) /* the rows have next to no noise */
        imop_descend(work->fit, &goal, unknowns, imop->trial.points);
    if (imop->refinements == 0)
        search_further(&(struct refined_search){imop, goal, .unknowns = unknowns}, widths);
    for (int sweep = 0;
         sweep < CENTRING_SWEEPS && imop->refinements == 0 && problem_is_linear(work->problem);
         sweep++)
        fit_centre(work->fit, &goal, unknowns);
    if (!imop_not_cancelled(imop, err))
        return false;
    adopt_weights(imop);
    /* The clusters' spread falls as K^(−2/d) on a Pareto set of d dimensions. */
    const double next_gain =
        (before - imop->current.loss) * pow(GROWTH, -2.0 / (work->problem->objective_count - 1));
    imop->refined = size == imop_refined_capacity(imop->cloud.points.count) ||
                    (imop->refinements > 0 && next_gain <= WORTH_ANOTHER * imop->current.loss);
    imop->refinements++;
    return true;
}
