/* The first clusters and the first estimate: line 2 of Zeng and Dong's Algorithm 2. Their Algorithm
 * 3 differs in one thing: K-means cuts an embedding of the observations in p − 1 dimensions. */
#include "imop_private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/inverse/manifold.h"
#include "search.h"

enum { LLOYD_ITERATIONS = 20 };

bool imop_embed(struct imop *imop, struct error *err)
{
    const struct point_set points = imop->cloud.points;
    const int dims = MIN(imop->work.problem->objective_count - 1, points.dims);
    double *coordinates = ARENA_ARRAY(&imop->work.arena, double, (size_t)points.count *dims);
    if (!coordinates)
        return FAIL_MEMORY(err);
    if (!isomap(points, dims, rng_fork(imop->settings.rng, STREAM_EMBED), imop->work.pool,
                coordinates, err))
        return false;
    imop->embedding = (struct point_set){coordinates, points.count, dims};
    return true;
}

/* Gives each centroid its rank along the direction in which they spread most. */
static bool rank_centroids(struct point_set centroids, int *ranks, struct arena *arena,
                           struct error *err)
{
    double *direction = ARENA_ARRAY(arena, double, centroids.dims);
    double *places = ARENA_ARRAY(arena, double, centroids.count);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!principal_directions(centroids, 1, direction, err))
        return false;
    for (int k = 0; k < centroids.count; k++)
        for (int j = 0; j < centroids.dims; j++)
            places[k] += direction[j] * point_at(centroids, k)[j];
    for (int k = 0; k < centroids.count; k++)
        for (int other = 0; other < centroids.count; other++)
            ranks[k] += places[other] < places[k] || (places[other] == places[k] && other < k);
    return true;
}

bool imop_partition(struct imop *imop, struct error *err)
{
    const int clusters = imop->work.clusters;
    const struct kmeans_settings settings = {
        .clusters = clusters,
        .max_iterations = LLOYD_ITERATIONS,
        .rng = rng_fork(imop->settings.rng, STREAM_KMEANS),
        .pool = imop->work.pool,
        .cancel = imop->work.cancel,
    };
    struct arena arena = {0};
    struct partition found = {0};
    const struct point_set points = imop->embedding.values ? imop->embedding : imop->cloud.points;
    int *ranks = ARENA_ARRAY(&arena, int, clusters);
    const bool ok = (!arena.failed || FAIL_MEMORY(err)) && kmeans(&found, points, &settings, err) &&
                    imop_not_cancelled(imop, err) &&
                    rank_centroids((struct point_set){found.centroids, clusters, points.dims},
                                   ranks, &arena, err);
    if (ok) {
        for (int i = 0; i < points.count; i++)
            imop->clusters.labels[i] = ranks[found.labels[i]];
        partition_tally(&imop->clusters, imop->cloud.points, INFINITY, imop->work.pool);
    }
    partition_done(&found);
    arena_done(&arena);
    return ok;
}

struct cloud imop_centroids(const struct imop *imop)
{
    return (struct cloud){
        .points = {imop->clusters.centroids, imop->work.clusters, imop->cloud.points.dims},
        .sizes = imop->clusters.sizes,
        .cap = INFINITY,
    };
}

/* Also renames each cluster after the weighting that it was matched with. */
bool imop_initial_estimate(struct imop *imop, struct error *err)
{
    struct imop_workspace *work = &imop->work;
    const struct cloud centroids = imop_centroids(imop);
    struct candidate match;
    bool ok = candidate_init(&match, work, centroids.points, err);
    if (ok)
        candidate_copy(&match, &imop->current, work);
    ok = ok &&
         imop_search_restarts(work, &centroids, 0, rng_fork(imop->settings.rng, STREAM_START),
                              &match, err) &&
         imop_not_cancelled(imop, err);
    if (ok) {
        candidate_evaluate(&match, work, &centroids);
        ok = isfinite(match.loss) || candidate_explain(&match, work, err);
    }
    if (ok) {
        candidate_copy(&imop->trial, &match, work);
        candidate_try(&imop->current, &imop->trial, work, &imop->cloud);
        for (int i = 0; i < imop->cloud.points.count; i++)
            imop->clusters.labels[i] = match.partition.labels[imop->clusters.labels[i]];
    }
    candidate_done(&match);
    return ok;
}
