/* The first clusters and the first estimate: line 2 of Zeng and Dong's Algorithm 2. Their Algorithm
 * 3 differs in one thing: K-means cuts an embedding of the observations in p − 1 dimensions. */
#include "imop_private.h"

#include "opo/inverse/manifold.h"
#include "search.h"

enum { LLOYD_ITERATIONS = 20 };

bool imop_embed(struct imop *imop, struct error *err)
{
    const struct point_set points = imop->cloud.points;
    const int dims = MIN(imop->work.problem->objective_count - 1, points.dims);
    double *coordinates = ARENA_ARRAY(&imop->work.arena, double, (size_t)points.count *dims);
    imop->embedding = (struct point_set){coordinates, points.count, dims};
    const struct rng rng = rng_fork(imop->settings.rng, STREAM_EMBED);
    return checked(coordinates, err) &&
           isomap(points, dims, rng, imop->work.pool, coordinates, err);
}

/* Gives each centroid its rank along the direction in which they spread most. */
static bool rank_centroids(struct point_set centroids, int *ranks, struct error *err)
{
    double direction[PROBLEM_MAX_VARIABLES], places[IMOP_MAX_CLUSTERS] = {0};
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
    SCOPED(partition_done) struct partition found = {0};
    const struct point_set points = imop->embedding.values ? imop->embedding : imop->cloud.points;
    int ranks[IMOP_MAX_CLUSTERS] = {0};
    if (!kmeans(&found, points, &settings, err) || !imop_not_cancelled(imop, err) ||
        !rank_centroids((struct point_set){found.centroids, clusters, points.dims}, ranks, err))
        return false;
    for (int i = 0; i < points.count; i++)
        imop->clusters.labels[i] = ranks[found.labels[i]];
    partition_tally(&imop->clusters, imop->cloud.points, INFINITY, imop->work.pool);
    return true;
}

struct cloud imop_centroids(const struct imop *imop)
{
    return (struct cloud){
        .points = {imop->clusters.centroids, imop->work.clusters, imop->cloud.points.dims},
        .sizes = imop->clusters.sizes,
        .cap = INFINITY,
    };
}

double imop_try(struct imop *imop, const struct candidate *found)
{
    const double before = imop->current.loss;
    candidate_copy(&imop->trial, found, &imop->work);
    return candidate_try(&imop->current, &imop->trial, &imop->work, &imop->cloud)
               ? 1 - imop->current.loss / before
               : 0;
}

/* Also renames each cluster after the weighting that it was matched with. */
bool imop_initial_estimate(struct imop *imop, struct error *err)
{
    struct imop_workspace *work = &imop->work;
    const struct cloud centroids = imop_centroids(imop);
    struct candidate match = candidate_new(work, centroids.points);
    if (work->arena.failed)
        return FAIL_MEMORY(err);
    candidate_copy(&match, &imop->current, work);
    const struct rng rng = rng_fork(imop->settings.rng, STREAM_START);
    if (!imop_search_restarts(work, &centroids, 0, rng, &match, err) ||
        !imop_not_cancelled(imop, err))
        return false;
    candidate_evaluate(&match, work, &centroids);
    if (!isfinite(match.loss))
        return candidate_explain(&match, work, err);
    imop_try(imop, &match);
    for (int i = 0; i < imop->cloud.points.count; i++)
        imop->clusters.labels[i] = match.partition.labels[imop->clusters.labels[i]];
    return true;
}
