/* Weights on the simplex: the lattice of Das and Dennis (1998), w = (n₁, ..., nₚ) / Σ nⱼ. */
#include "opo/inverse/pareto.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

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

struct population pareto_population(const struct problem *problem, int clusters,
                                    struct arena *arena)
{
    const size_t size = (size_t)clusters * problem->variable_count;
    double *weights = ARENA_ARRAY(arena, double, clusters * problem->objective_count);
    if (weights)
        pareto_weights(problem->objective_count, clusters, weights);
    return (struct population){clusters, weights, ARENA_ARRAY(arena, double, size),
                               ARENA_ARRAY(arena, double, size), ARENA_ARRAY(arena, int, clusters)};
}
