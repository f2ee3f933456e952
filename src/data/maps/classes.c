#include "opo/data/classes.h"

#include <math.h>
#include <string.h>

#include "map_set.h"
#include "opo/base/macros.h"
#include "opo/solve/kmeans.h"

enum { SAMPLE_MAPS = 500, SAMPLE_TILES = 32, RESTARTS = 4 };

/* Roughness is the mean step in green from a pixel to the next. Unlike a deviation, it hardly
 * grows when a border crosses the tile. */
static void describe_tile(const uint8_t *photo, int side, double *features)
{
    int sums[3] = {0}, steps = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++, photo += 3) {
            sums[0] += photo[0];
            sums[1] += photo[1];
            sums[2] += photo[2];
            steps += x ? abs(photo[1] - photo[-2]) : 0;
        }
    for (int channel = 0; channel < 3; channel++)
        features[channel] = (double)sums[channel] / (side * side);
    features[3] = (double)steps / MAX(side * (side - 1), 1);
}

static void describe_sample(const struct dataset *data, int maps, struct rng rng, double *features)
{
    uint8_t photo[MAX_TILE_SIZE * MAX_TILE_SIZE * 3];
    for (int i = 0; i < maps; i++) {
        const int map = (int)((int64_t)i * dataset_count(data, SPLIT_TRAIN) / maps);
        for (int j = 0; j < SAMPLE_TILES; j++, features += CLASS_FEATURES) {
            const struct tile_run one = {rng_below(&rng, grid_size(data->shape->grid)), 1, NULL};
            map_set_photos(map_set_of(data), SPLIT_TRAIN, map, one, photo);
            describe_tile(photo, data->shape->tile_size, features);
        }
    }
}

/* Classes are numbered from the commonest down, and empty ones are dropped. */
static void keep_centroids(struct classifier *classifier, struct partition *partition)
{
    for (classifier->count = 0;; classifier->count++) {
        int largest = 0;
        for (int cluster = 1; cluster < partition->clusters; cluster++)
            if (partition->sizes[cluster] > partition->sizes[largest])
                largest = cluster;
        if (!partition->sizes[largest])
            return;
        partition->sizes[largest] = 0;
        memcpy(classifier->centroids[classifier->count],
               partition->centroids + largest * CLASS_FEATURES, sizeof *classifier->centroids);
    }
}

bool classifier_init(struct classifier *classifier, const struct dataset *data, int clusters,
                     struct error *err)
{
    *classifier = (struct classifier){0};
    if (clusters == OPTION_AUTO && dataset_has_terrain(data, SPLIT_TRAIN)) {
        classifier->count = dataset_terrain_count(data);
        return true;
    }
    OWNED(free)
    double *features = calloc((size_t)SAMPLE_MAPS * SAMPLE_TILES, sizeof *classifier->centroids);
    if (!features)
        return FAIL_MEMORY(err);
    describe_sample(data, SAMPLE_MAPS, rng_from(0), features);
    const struct point_set points = {features, SAMPLE_MAPS * SAMPLE_TILES, CLASS_FEATURES};
    const struct kmeans_settings settings = {
        .clusters = clusters == OPTION_AUTO ? CLASS_DEFAULT_CLUSTERS : MIN(clusters, CLASS_MAX),
        .restarts = RESTARTS,
        .rng = rng_from(1)};
    struct partition partition;
    classifier->from_photos = kmeans(&partition, points, &settings, err);
    if (classifier->from_photos)
        keep_centroids(classifier, &partition);
    partition_done(&partition);
    return classifier->from_photos;
}

static uint8_t nearest_class(const struct classifier *classifier, const uint8_t *photo, int side)
{
    double features[CLASS_FEATURES], least = INFINITY;
    int nearest = 0;
    describe_tile(photo, side, features);
    for (int i = 0; i < classifier->count; i++) {
        const double distance =
            squared_distance(features, classifier->centroids[i], CLASS_FEATURES);
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return (uint8_t)nearest;
}

void classifier_apply(const struct classifier *classifier, const struct dataset *data,
                      enum split split, int map, uint8_t *classes)
{
    if (!classifier->from_photos) {
        dataset_terrain(data, split, map, classes);
        return;
    }
    uint8_t photos[RUN_BYTES];
    const int tiles = grid_size(data->shape->grid), bytes = map_tile_bytes(data->shape);
    for (struct tile_run run = {0}; run.first < tiles; run.first += run.count) {
        run.count = MIN(RUN_BYTES / bytes, tiles - run.first);
        map_set_photos(map_set_of(data), split, map, run, photos);
        for (int i = 0; i < run.count; i++)
            classes[run.first + i] =
                nearest_class(classifier, photos + i * bytes, data->shape->tile_size);
    }
}
