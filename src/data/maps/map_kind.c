/* Maps as a kind of data set. */
#include "map_set.h"
#include "opo/base/macros.h"

static void read_readings(const struct dataset *data, enum split split, int map,
                          const uint8_t *wanted, float *readings)
{
    const struct map_set *set = map_set_of(data);
    const struct split_view *view = &set->splits[split];
    const int tiles = data->counts.sensors, bytes = data->counts.readings;
    if (view->files) {
        map += view->first;
        const struct photo_array *part = split_files_part(view->files, &map);
        photo_array_readings(part, &set->shape, map, wanted, readings);
        return;
    }
    uint8_t photos[RUN_BYTES];
    for (struct tile_run run = {.wanted = wanted}; run.first < tiles; run.first += run.count) {
        run.count = MIN(RUN_BYTES / bytes, tiles - run.first);
        map_set_photos(set, split, map, run, photos);
        for (int i = 0; i < run.count; i++)
            if (!wanted || wanted[run.first + i])
                widen_bytes(photos + i * bytes, bytes, readings + (size_t)(run.first + i) * bytes);
    }
}

static void classify(const struct map_set *set, enum split split, int map, uint8_t *classes)
{
    classifier_apply(&set->inferred->classifier, &set->base, split, map, classes);
}

static void read_costs(const struct dataset *data, enum split split, int map, float *costs)
{
    const struct map_set *set = map_set_of(data);
    const struct split_view *view = &set->splits[split];
    uint8_t classes[MAX_TILES];
    if (view->files && !set->inferred) {
        split_files_costs(view->files, view->first + map, costs);
        return;
    }
    if (set->inferred)
        map_set_classes(set, &view->classified, classify, split, map, classes);
    else
        dataset_terrain(data, split, map, classes);
    for (int tile = 0; tile < grid_size(set->shape.grid); tile++)
        costs[tile] = set->class_costs[classes[tile]];
}

static uint64_t add_array(const struct npy *array, uint64_t sum)
{
    return checksum(array->data, array->count * npy_type_size(array->type), sum);
}

static uint64_t add_grids(const struct grid_parts *grids, uint64_t sum)
{
    for (int part = 0; part < grids->parts; part++)
        sum = add_array(&grids->part[part].array, sum);
    return sum;
}

/* The photos take long to read, so their checksum is kept. */
static uint64_t add_files(const struct map_set *set, const struct split_files *files, uint64_t sum)
{
    _Atomic uint64_t *kept = &set->photo_checksums[files - set->files];
    uint64_t photos = *kept;
    if (!photos) {
        for (int part = 0; part < files->parts; part++)
            photos = add_array(&files->photos[part].array, photos);
        *kept = photos;
    }
    if (!set->inferred)
        sum = add_grids(&files->costs, sum);
    else if (!set->inferred->classifier.from_photos)
        sum = add_grids(&files->terrain, sum);
    return checksum(&photos, sizeof photos, sum);
}

static uint64_t add_split(const struct dataset *data, enum split split, uint64_t identity)
{
    const struct map_set *set = map_set_of(data);
    const struct split_view *view = &set->splits[split];
    const uint64_t facts[] = {(uint64_t)dataset_count(data, split), view->rng.state, set->style,
                              set->art ? TERRAIN_VERSION : 0};
    identity = checksum(facts, sizeof facts, identity);
    return view->files ? add_files(set, view->files, identity) : identity;
}

static uint64_t shared_identity(const struct dataset *data)
{
    const struct map_set *set = map_set_of(data);
    uint64_t sum = checksum(&set->shape, offsetof(struct map_shape, white), 0);
    sum = checksum(set->class_costs, sizeof set->class_costs, sum);
    if (set->inferred) {
        const struct classifier *classifier = &set->inferred->classifier;
        sum = checksum(classifier->centroids, sizeof classifier->centroids, sum);
    }
    return sum;
}

static void close_set(struct dataset *data)
{
    for (int split = 0; split < SPLIT_COUNT; split++)
        split_files_done(&((struct map_set *)data)->files[split]);
}

const struct dataset_kind map_kind = {read_readings, read_costs, shared_identity, add_split,
                                      close_set};
