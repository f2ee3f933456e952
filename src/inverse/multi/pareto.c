/* Weights on the simplex: the lattice of Das and Dennis (1998), w = (n₁, ..., nₚ) / Σ nⱼ. */
#include "opo/inverse/pareto.h"

#include "opo/base/macros.h"

#include "opo/solve/dense.h"
#include "opo/solve/kmeans.h"

enum { GAP_CANDIDATES = 64 };

void pareto_random_weights(int objectives, struct rng *rng, double *weights)
{
    double total = 0;
    for (int j = 0; j < objectives; j++)
        total += weights[j] = 1e-300 - log1p(-rng_uniform(rng));
    for (int j = 0; j < objectives; j++)
        weights[j] /= total;
}

/* The number of ways to share `units` among the objectives. */
static double lattice_size(int objectives, int units)
{
    double size = 1;
    for (int j = 1; j < objectives; j++)
        size = size * (units + j) / j;
    return size;
}

static int fill_lattice(int objectives, int units, double *weights)
{
    const int size = (int)lattice_size(objectives, units), last = objectives - 1;
    int shares[PROBLEM_MAX_OBJECTIVES] = {0};
    shares[last] = units;
    for (int k = 0; k < size; k++) {
        for (int j = 0; j < objectives; j++)
            weights[k * objectives + j] = (double)shares[j] / units;
        int giver = last;
        while (giver > 1 && shares[giver] == 0)
            giver--;
        const int rest = shares[giver] - 1;
        shares[giver] = 0;
        shares[giver - 1]++;
        shares[last] = rest;
    }
    return size;
}

static void fill_gap(struct point_set taken, struct rng rng, double *weights)
{
    double widest = -1, candidate[PROBLEM_MAX_OBJECTIVES];
    for (int c = 0; c < GAP_CANDIDATES; c++) {
        pareto_random_weights(taken.dims, &rng, candidate);
        double gap = INFINITY;
        for (int k = 0; k < taken.count; k++)
            gap = fmin(gap, squared_distance(candidate, point_at(taken, k), taken.dims));
        if (gap > widest) {
            widest = gap;
            memcpy(weights, candidate, taken.dims * sizeof *weights);
        }
    }
}

void pareto_weights(int objectives, int count, double *weights)
{
    int units = 0;
    while (objectives > 1 && lattice_size(objectives, units + 1) <= count)
        units++;
    int filled = units > 0 ? fill_lattice(objectives, units, weights) : 0;
    if (filled < count && (units == 0 || units % objectives != 0)) {
        for (int j = 0; j < objectives; j++)
            weights[filled * objectives + j] = 1.0 / objectives;
        filled++;
    }
    for (int k = filled; k < count; k++)
        fill_gap((struct point_set){weights, k, objectives}, rng_from(k), weights + k * objectives);
}

struct population pareto_population(const struct problem *problem, int clusters, int capacity,
                                    struct arena *arena)
{
    const size_t size = (size_t)capacity * problem->variable_count;
    double *weights = ARENA_ARRAY(arena, double, capacity * problem->objective_count);
    if (weights)
        pareto_weights(problem->objective_count, clusters, weights);
    return (struct population){clusters, weights, ARENA_ARRAY(arena, double, size),
                               ARENA_ARRAY(arena, double, size), ARENA_ARRAY(arena, int, capacity)};
}

int pareto_nearest_cluster(const struct population *population, int objectives,
                           const double *weights)
{
    return point_set_nearest(
        (struct point_set){population->weights, population->clusters, objectives}, weights, NULL);
}

int pareto_match(struct forward *forward, const struct problem *problem,
                 const struct population *population, const struct fit_goal *row,
                 const double *unknowns, int8_t *sides)
{
    const int n = problem->variable_count;
    double least = INFINITY;
    int nearest = -1;
    for (int k = 0; k < population->clusters; k++) {
        struct forward_query query = {
            {unknowns, row->signals, population->weights + k * problem->objective_count},
            row->points,
            row->scales,
            .forecast = row->forecast};
        query.sides = sides + (size_t)k * (n + problem->constraint_count);
        if (forward_solve(forward, &query) != QP_OPTIMAL)
            continue;
        const double distance =
            scaled_distance(row->points, forward_decision(forward), row->scales, n);
        if (distance < least) {
            least = distance;
            nearest = k;
        }
    }
    return nearest;
}

static void add_to_mean(double *mean, double share, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        mean[i] += share * (values[i] - mean[i]);
}

struct population pareto_histogram(const struct problem *problem, const struct population *fine,
                                   int count, int *bins, struct arena *arena)
{
    const size_t n = problem->variable_count, objectives = problem->objective_count;
    const struct population grid = pareto_population(problem, count, count, arena);
    struct population means = pareto_population(problem, count, count, arena);
    double least[PROBLEM_MAX_OBJECTIVES] = {0}, place[PROBLEM_MAX_OBJECTIVES], span = 1;
    if (arena->failed || !grid.weights || !means.weights)
        return (struct population){0};
    for (size_t o = 0; o < objectives; o++) {
        least[o] = 1;
        for (int k = 0; k < fine->clusters; k++)
            least[o] = MIN(least[o], fine->sizes[k] > 0 ? fine->weights[k * objectives + o] : 1);
        span -= least[o];
    }
    for (size_t i = 0; i < count * objectives; i++)
        means.weights[i] = least[i % objectives] + span * grid.weights[i];
    for (int k = 0; k < fine->clusters; k++) {
        for (size_t o = 0; o < objectives; o++)
            place[o] = (fine->weights[k * objectives + o] - least[o]) / MAX(span, 1e-12);
        const int bin = pareto_nearest_cluster(&grid, (int)objectives, place);
        if (bins)
            bins[k] = bin;
        if (fine->sizes[k] == 0)
            continue;
        const double share = (double)fine->sizes[k] / (means.sizes[bin] += fine->sizes[k]);
        add_to_mean(means.points + bin * n, share, fine->points + k * n, (int)n);
        add_to_mean(means.centroids + bin * n, share, fine->centroids + k * n, (int)n);
    }
    return means;
}
