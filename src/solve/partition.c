/* The assignment step of K-means and of the inverse multiobjective methods. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/solve/kmeans.h"

/* A block of points is transposed, SLAB coordinates at a time, so that a vector holds one
 * coordinate of several points. */
enum { WIDTH = 4, VECTORS = 4, BLOCK = WIDTH * VECTORS, SLAB = 256 };
enum { SHARD_POINTS = 4096, MAX_SHARDS = 32 };

typedef double reals __attribute__((vector_size(WIDTH * sizeof(double))));
typedef int64_t wholes __attribute__((vector_size(WIDTH * sizeof(int64_t))));

struct assignment_job {
    struct partition *partition;
    struct point_set points;
    const double *centres; /* NULL keeps the labels */
    double cap;
};

static int shard_count(int points)
{
    return CLAMP(points / SHARD_POINTS, 1, MAX_SHARDS);
}

/* A shard's sums: for each cluster its coordinates and then its size; last, the loss. */
static size_t sums_size(int clusters, int dims)
{
    return (size_t)clusters * (dims + 1) + 1;
}

void partition_init(struct partition *partition, struct point_set points, int clusters,
                    struct arena *arena)
{
    *partition = (struct partition){.clusters = clusters};
    partition->labels = ARENA_ARRAY(arena, int, points.count);
    partition->distances = ARENA_ARRAY(arena, double, points.count);
    partition->sizes = ARENA_ARRAY(arena, int, clusters);
    partition->centroids = ARENA_ARRAY(arena, double, (size_t)clusters *points.dims);
    partition->shard_sums =
        ARENA_ARRAY(arena, double, shard_count(points.count) * sums_size(clusters, points.dims));
    for (int i = 0; !arena->failed && i < points.count; i++)
        partition->labels[i] = -1;
}

void partition_done(struct partition *partition)
{
    arena_done(&partition->arena);
}

ALWAYS_INLINE void transpose_slab(struct point_set block, int first, int width,
                                  reals columns[SLAB][VECTORS])
{
    for (int i = 0; i < BLOCK; i++) {
        const double *point = point_at(block, MIN(i, block.count - 1)) + first;
        for (int j = 0; j < width; j++)
            columns[j][i / WIDTH][i % WIDTH] = point[j];
    }
}

ALWAYS_INLINE void find_nearest_body(struct point_set block, const double *centres, int clusters,
                                     int64_t *nearest, double *least)
{
    reals columns[SLAB][VECTORS], shortest[VECTORS];
    wholes labels[VECTORS] = {{0}};
    for (int v = 0; v < VECTORS; v++)
        shortest[v] = (reals){0} + INFINITY;
    for (int64_t k = 0; k < clusters; k++) {
        reals sums[VECTORS] = {{0}};
        for (int first = 0; first < block.dims; first += SLAB) {
            const int width = MIN(SLAB, block.dims - first);
            if (k == 0 || block.dims > SLAB)
                transpose_slab(block, first, width, columns);
            const double *centre = centres + k * block.dims + first;
            for (int j = 0; j < width; j++)
#pragma GCC unroll 4
                for (int v = 0; v < VECTORS; v++)
                    sums[v] += (columns[j][v] - centre[j]) * (columns[j][v] - centre[j]);
        }
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            const wholes nearer = sums[v] < shortest[v];
            labels[v] = (nearer & k) | (~nearer & labels[v]);
            shortest[v] = (reals)((nearer & (wholes)sums[v]) | (~nearer & (wholes)shortest[v]));
        }
    }
    memcpy(nearest, labels, sizeof labels);
    memcpy(least, shortest, sizeof shortest);
}

static VECTOR_FUNCTION(find_nearest,
                       (struct point_set block, const double *centres, int clusters,
                        int64_t *nearest, double *least),
                       (block, centres, clusters, nearest, least))

static void label_points(const struct assignment_job *job, int begin, int end)
{
    struct partition *partition = job->partition;
    for (int first = begin; first < end; first += BLOCK) {
        const struct point_set block = {point_at(job->points, first), MIN(BLOCK, end - first),
                                        job->points.dims};
        int64_t nearest[BLOCK];
        double least[BLOCK];
        find_nearest(block, job->centres, partition->clusters, nearest, least);
        for (int i = 0; i < block.count; i++) {
            partition->labels[first + i] = (int)nearest[i];
            partition->distances[first + i] = least[i];
        }
    }
}

static void run_shard(void *context, int shard, int thread)
{
    (void)thread;
    struct assignment_job *job = context;
    const struct partition *partition = job->partition;
    const int dims = job->points.dims, shards = shard_count(job->points.count);
    const int begin = (int)((int64_t)job->points.count * shard / shards);
    const int end = (int)((int64_t)job->points.count * (shard + 1) / shards);
    if (job->centres)
        label_points(job, begin, end);

    const size_t size = sums_size(partition->clusters, dims);
    double *sums = partition->shard_sums + shard * size, loss = 0;
    memset(sums, 0, size * sizeof *sums);
    for (int i = begin; i < end; i++) {
        loss += MIN(partition->distances[i], job->cap);
        if (partition->distances[i] > job->cap)
            continue;
        const double *point = point_at(job->points, i);
        double *sum = sums + (size_t)partition->labels[i] * (dims + 1);
        for (int j = 0; j < dims; j++)
            sum[j] += point[j];
        sum[dims] += 1;
    }
    sums[size - 1] = loss;
}

static void run_job(struct assignment_job *job, struct pool *pool)
{
    struct partition *partition = job->partition;
    const int dims = job->points.dims, shards = shard_count(job->points.count);
    pool_run(pool, shards, run_shard, job);

    const size_t size = sums_size(partition->clusters, dims);
    double *total = partition->shard_sums;
    for (int shard = 1; shard < shards; shard++)
        for (size_t i = 0; i < size; i++)
            total[i] += total[shard * size + i];
    partition->loss = total[size - 1] / MAX(job->points.count, 1);
    for (int k = 0; k < partition->clusters; k++) {
        const double *sum = total + (size_t)k * (dims + 1);
        double *centroid = partition->centroids + (size_t)k * dims;
        partition->sizes[k] = (int)sum[dims];
        if (partition->sizes[k] > 0)
            for (int j = 0; j < dims; j++)
                centroid[j] = sum[j] / sum[dims];
        else if (job->centres)
            memmove(centroid, job->centres + (size_t)k * dims, dims * sizeof *centroid);
    }
}

void partition_assign(struct partition *partition, struct point_set points, const double *centres,
                      struct pool *pool)
{
    run_job(&(struct assignment_job){partition, points, centres, INFINITY}, pool);
}

void partition_tally(struct partition *partition, struct point_set points, double cap,
                     struct pool *pool)
{
    run_job(&(struct assignment_job){partition, points, NULL, cap}, pool);
}
