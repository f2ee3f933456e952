#include "unit.h"

#include "opo/solve/kmeans.h"

/* Blobs of unit spread, 20 apart along the first axis. Point i belongs to blob i % blobs. */
static struct point_set make_blobs(int count, int dims, int blobs, struct arena *arena)
{
    struct rng rng = rng_from(count + dims);
    double *values = ARENA_ARRAY(arena, double, count *dims);
    require(values);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < dims; j++)
            values[i * dims + j] = rng_normal(&rng) + (j == 0 ? 20 * (i % blobs) : 0);
    return (struct point_set){values, count, dims};
}

static void assignment_matches_a_plain_search(void **state)
{
    (void)state;
    const int widths[] = {1, 3, 256, 257, 600};
    for (int w = 0; w < 5; w++) {
        struct arena arena = {0};
        struct partition partition;
        const struct point_set points = make_blobs(77, widths[w], 1, &arena);
        const struct point_set centres = make_blobs(5, widths[w], 1, &arena);
        partition_init(&partition, points, centres.count, &arena);
        partition_assign(&partition, points, centres.values, NULL);
        double loss = 0;
        for (int i = 0; i < points.count; i++) {
            double least = INFINITY;
            for (int k = 0; k < centres.count; k++)
                least = fmin(
                    least, squared_distance(point_at(points, i), point_at(centres, k), widths[w]));
            const double *chosen = point_at(centres, partition.labels[i]);
            assert_near(squared_distance(point_at(points, i), chosen, widths[w]), least, 1e-9);
            loss += least / points.count;
        }
        assert_near(partition.loss, loss, 1e-9);
        arena_done(&arena);
    }
}

static void finds_blobs_alike_on_any_pool(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct error err;
    struct partition alone, shared;
    const struct point_set points = make_blobs(20000, 2, 7, &arena);
    struct kmeans_settings settings = {.clusters = 7, .restarts = 2, .rng = rng_from(1)};
    require_ok(kmeans(&alone, points, &settings, &err), err);
    require_ok(settings.pool = pool_new(3, &err), err);
    require_ok(kmeans(&shared, points, &settings, &err), err);
    assert_memory_equal(alone.centroids, shared.centroids, sizeof(double) * 7 * 2);
    assert_near(alone.loss, 2, 0.1);
    for (int i = 0; i < points.count; i++)
        assert_int_equal(alone.labels[i], alone.labels[i % 7]);
    pool_delete(settings.pool);
    partition_done(&alone);
    partition_done(&shared);
    arena_done(&arena);
}

static void spare_clusters_stay_empty(void **state)
{
    (void)state;
    struct error err;
    struct partition result;
    const struct point_set points = {(const double[]){1, 1, 5, 5}, 4, 1};
    require_ok(kmeans(&result, points, &(struct kmeans_settings){.clusters = 3}, &err), err);
    assert_near(result.loss, 0, 0);
    assert_int_equal(result.sizes[0], 2);
    assert_int_equal(result.sizes[2], 0);
    partition_done(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assignment_matches_a_plain_search),
        cmocka_unit_test(finds_blobs_alike_on_any_pool),
        cmocka_unit_test(spare_clusters_stay_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
