/* K-means clustering. The same seed gives the same bits at any thread count. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/cancel.h"
#include "opo/base/error.h"
#include "opo/base/pool.h"
#include "opo/base/random.h"

struct point_set {
    const double *values; /* count × dims, all finite */
    int count, dims;
};

/* Points shared out among centres. */
struct partition {
    int clusters;
    int *labels;       /* per point: its cluster, or -1 before the first assignment */
    double *distances; /* per point: the squared distance to its centre */
    int *sizes;        /* per cluster */
    double *centroids; /* clusters × dims: the means; an empty cluster has its centre */
    double loss;       /* the mean of `distances` */
    double *shard_sums;
    struct arena arena; /* of the result of kmeans() */
};

/* Test arena->failed. */
void partition_init(struct partition *partition, struct point_set points, int clusters,
                    struct arena *arena);
void partition_done(struct partition *partition);

/* Gives each point to the nearest of `centres` (clusters × dims; ties go to the first), and fills
 * in everything above. `centres` may be the partition's own centroids. */
void partition_assign(struct partition *partition, struct point_set points, const double *centres,
                      struct pool *pool);

/* Recomputes sizes, centroids and loss from labels and distances that the caller wrote. A point
 * farther than `cap` (squared; may be INFINITY) joins no centroid, and adds `cap` to the loss.
 */
void partition_tally(struct partition *partition, struct point_set points, double cap,
                     struct pool *pool);

struct kmeans_settings {
    int clusters;
    int restarts;       /* of greedy k-means++, the best of which is kept; 0 means 1 */
    int max_iterations; /* of Lloyd's method; 0 means 100 */
    struct rng rng;
    struct pool *pool;         /* may be NULL */
    const atomic_bool *cancel; /* may be NULL; a cancelled call returns a rougher answer */
};

/* Initialises `result`: call partition_done() afterwards, also on failure. With fewer distinct
 * points than clusters, some clusters stay empty. Restarts on a large set work on a sample. */
bool kmeans(struct partition *result, struct point_set points,
            const struct kmeans_settings *settings, struct error *err);

static inline double squared_distance(const double *a, const double *b, int dims)
{
    double sum = 0;
    for (int j = 0; j < dims; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

static inline const double *point_at(struct point_set points, int index)
{
    return points.values + (size_t)index * points.dims;
}

/* The first of the points nearest to one. Distance is in `scales` (dims; NULL for ones). */
int point_set_nearest(struct point_set points, const double *point, const double *scales);

/* Up to `limit` of the points, one from each of as many equal stretches; the set itself if it is
 * no larger. `values` is NULL if the arena failed. */
struct point_set point_set_sample(struct point_set points, int limit, struct rng rng,
                                  struct arena *arena);
