/* The first clusters and the first estimate: line 2 of Algorithm 2, and Algorithm 3. */
#include "imop_private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imop_search.h"
#include "opo/base/macros.h"
#include "opo/inverse/manifold.h"

enum { LLOYD_ITERATIONS = 20 };

/* The Pareto set of p objectives has p - 1 dimensions. */
static int manifold_dims(const struct problem *problem)
{
    return MIN(problem->objective_count - 1, problem->variable_count);
}

bool imop_embed(struct imop *imop, struct error *err)
{
    const struct point_set points = imop->cloud.points;
    const int dims = MAX(2, manifold_dims(imop->kit.problem));
    double *coordinates = ARENA_ARRAY(&imop->kit.arena, double, (size_t)points.count *dims);
    if (!coordinates)
        return FAIL_MEMORY(err);
    if (!isomap(points, dims, rng_fork(imop->settings.rng, STREAM_EMBED), imop->kit.pool,
                coordinates, err))
        return false;
    imop->state.embedding = (struct point_set){coordinates, points.count, dims};
    return true;
}

static struct point_set leading_coordinates(struct point_set points, int dims, struct arena *arena)
{
    if (dims == points.dims)
        return points;
    double *values = ARENA_ARRAY(arena, double, (size_t)points.count *dims);
    for (int i = 0; values && i < points.count; i++)
        memcpy(values + (size_t)i * dims, point_at(points, i), dims * sizeof *values);
    return (struct point_set){values, points.count, dims};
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
    const int clusters = imop->kit.clusters;
    const struct kmeans_settings settings = {
        .clusters = clusters,
        .max_iterations = LLOYD_ITERATIONS,
        .rng = rng_fork(imop->settings.rng, STREAM_KMEANS),
        .pool = imop->kit.pool,
        .cancel = imop->kit.cancel,
    };
    struct arena arena = {0};
    struct partition found = {0};
    struct point_set points = imop->cloud.points;
    if (imop->state.embedding.values)
        points =
            leading_coordinates(imop->state.embedding, manifold_dims(imop->kit.problem), &arena);
    int *ranks = ARENA_ARRAY(&arena, int, clusters);
    const bool ok = (!arena.failed || FAIL_MEMORY(err)) && kmeans(&found, points, &settings, err) &&
                    imop_carry_on(imop, err) &&
                    rank_centroids((struct point_set){found.centroids, clusters, points.dims},
                                   ranks, &arena, err);
    if (ok) {
        for (int i = 0; i < points.count; i++)
            imop->clusters.labels[i] = ranks[found.labels[i]];
        partition_tally(&imop->clusters, imop->cloud.points, INFINITY, imop->kit.pool);
    }
    partition_done(&found);
    arena_done(&arena);
    return ok;
}

struct cloud imop_centroids(const struct imop *imop)
{
    return (struct cloud){
        .points = {imop->clusters.centroids, imop->kit.clusters, imop->cloud.points.dims},
        .sizes = imop->clusters.sizes,
        .reach = INFINITY,
    };
}

/* Also renames each cluster after the weighting that it was matched with. */
bool imop_start(struct imop *imop, struct error *err)
{
    struct imop_kit *kit = &imop->kit;
    const struct cloud centroids = imop_centroids(imop);
    struct hypothesis match;
    bool ok = hypothesis_init(&match, kit, centroids.points, err);
    if (ok)
        hypothesis_copy(&match, &imop->current, kit);
    ok = ok &&
         imop_search_start(kit, &centroids, rng_fork(imop->settings.rng, STREAM_START), &match,
                           err) &&
         imop_carry_on(imop, err);
    if (ok) {
        hypothesis_evaluate(&match, kit, &centroids);
        ok = isfinite(match.loss) || hypothesis_explain(&match, kit, err);
    }
    if (ok) {
        hypothesis_copy(&imop->trial, &match, kit);
        hypothesis_challenge(&imop->current, &imop->trial, kit, &imop->cloud);
        for (int i = 0; i < imop->cloud.points.count; i++)
            imop->clusters.labels[i] = match.partition.labels[imop->clusters.labels[i]];
    }
    hypothesis_done(&match);
    return ok;
}
