/* K-means: minimise Σᵢ minₖ ‖yᵢ − cₖ‖², by Lloyd's method (1982) from the greedy k-means++ start
 * of Arthur and Vassilvitskii (2007). */
#include "opo/solve/kmeans.h"

#include "opo/base/macros.h"
#include "opo/base/scoped.h"
#include "opo/solve/dense.h"

enum { DEFAULT_ITERATIONS = 100, SAMPLE_PER_CLUSTER = 200, MIN_SAMPLE = 4096 };

/* Lloyd's method stops when an iteration gains less than this share of the loss. */
static const double SETTLED = 1e-4;

struct point_set point_set_sample(struct point_set points, int limit, struct rng rng,
                                  struct arena *arena)
{
    if (points.count <= limit)
        return points;
    double *values = ARENA_ARRAY(arena, double, (size_t)limit *points.dims);
    for (int i = 0; values && i < limit; i++) {
        const int begin = (int)((int64_t)points.count * i / limit);
        const int end = (int)((int64_t)points.count * (i + 1) / limit);
        dense_copy(values + (size_t)i * points.dims,
                   point_at(points, begin + rng_below(&rng, end - begin)), points.dims);
    }
    return (struct point_set){values, limit, points.dims};
}

int point_set_nearest(struct point_set points, const double *point, const double *scales)
{
    int nearest = 0;
    double least = INFINITY;
    for (int k = 0; k < points.count; k++) {
        double distance = 0;
        for (int j = 0; j < points.dims && distance < least; j++) {
            const double gap = (point[j] - point_at(points, k)[j]) / (scales ? scales[j] : 1);
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            nearest = k;
        }
    }
    return nearest;
}

static int draw_in_proportion(const double *masses, int count, double total, struct rng *rng)
{
    double left = rng_uniform(rng) * total;
    int index = 0;
    while (index < count - 1 && (left -= masses[index]) >= 0)
        index++;
    return index;
}

/* The summed distances if `centre` were added; `keep` makes it so. */
static double add_centre(struct point_set points, const double *centre, double *distances,
                         bool keep)
{
    double total = 0;
    for (int i = 0; i < points.count; i++) {
        const double distance = squared_distance(point_at(points, i), centre, points.dims);
        const double least = MIN(distances[i], distance);
        total += least;
        if (keep)
            distances[i] = least;
    }
    return total;
}

/* Greedy k-means++: each centre is the best of a few points drawn by their squared distance from
 * the centres so far. */
static void seed_centroids(struct partition *partition, struct point_set points, struct rng rng)
{
    const int draws = 2 + (int)log(partition->clusters);
    double *distances = partition->distances, total = 0;
    for (int i = 0; i < points.count; i++)
        distances[i] = INFINITY;
    for (int k = 0; k < partition->clusters; k++) {
        int chosen = rng_below(&rng, points.count);
        double least = INFINITY;
        for (int draw = 0; k > 0 && draw < draws; draw++) {
            const int index = draw_in_proportion(distances, points.count, total, &rng);
            const double left = add_centre(points, point_at(points, index), distances, false);
            if (left < least) {
                least = left;
                chosen = index;
            }
        }
        total = add_centre(points, point_at(points, chosen), distances, true);
        dense_copy(partition->centroids + (size_t)k * points.dims, point_at(points, chosen),
                   points.dims);
    }
}

static void iterate(struct partition *partition, struct point_set points,
                    const struct kmeans_settings *settings)
{
    const int limit = settings->max_iterations > 0 ? settings->max_iterations : DEFAULT_ITERATIONS;
    double before = INFINITY;
    for (int i = 0; i < limit; i++) {
        partition_assign(partition, points, partition->centroids, settings->pool);
        if (partition->loss >= before * (1 - SETTLED) || cancelled(settings->cancel))
            break;
        before = partition->loss;
    }
}

bool kmeans(struct partition *result, struct point_set points,
            const struct kmeans_settings *settings, struct error *err)
{
    *result = (struct partition){0};
    if (points.count < 1 || points.dims < 1 || settings->clusters < 1)
        return FAIL(err, "K-means needs at least one point and one cluster");
    SCOPED(arena_done) struct arena arena = {0};
    struct partition trial;
    const int limit = MAX(MIN_SAMPLE, SAMPLE_PER_CLUSTER * settings->clusters);
    const struct point_set sample = point_set_sample(points, limit, settings->rng, &arena);
    partition_init(result, points, settings->clusters, &result->arena);
    partition_init(&trial, sample, settings->clusters, &arena);
    if (arena.failed || result->arena.failed)
        return FAIL_MEMORY(err);
    double least = INFINITY;
    for (int restart = 0; restart < MAX(settings->restarts, 1); restart++) {
        seed_centroids(&trial, sample, rng_fork(settings->rng, restart));
        iterate(&trial, sample, settings);
        if (restart == 0 || trial.loss < least) {
            least = trial.loss;
            dense_copy(result->centroids, trial.centroids, settings->clusters * points.dims);
        }
        if (cancelled(settings->cancel))
            break;
    }
    iterate(result, points, settings);
    return true;
}
