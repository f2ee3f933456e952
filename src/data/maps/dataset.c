#include <stdlib.h>

#include "dataset_state.h"
#include "opo/base/macros.h"

enum { MAX_TILES = GRID_MAX_SIDE * GRID_MAX_SIDE };
enum { STREAM_LAYOUT, STREAM_ART };

const struct map_shape *dataset_shape(const struct dataset *data)
{
    return &data->shape;
}

int dataset_count(const struct dataset *data, enum split split)
{
    return data->splits[split].count;
}

bool dataset_has_costs(const struct dataset *data, enum split split)
{
    const struct split_view *view = &data->splits[split];
    return view->count && (data->art || data->inferred || view->files->costs.parts);
}

bool dataset_has_terrain(const struct dataset *data, enum split split)
{
    const struct split_view *view = &data->splits[split];
    return view->count && (data->art || view->files->terrain.parts);
}

int dataset_terrain_count(const struct dataset *data)
{
    int count = data->manifest.class_count;
    for (int split = 0; split < SPLIT_COUNT; split++)
        count = MAX(count, data->files[split].terrain_count);
    return count;
}

const char *dataset_terrain_name(const struct dataset *data, int terrain)
{
    return terrain < data->manifest.class_count ? data->manifest.class_names[terrain] : NULL;
}

static struct rng map_rng(const struct split_view *view, int map, int stream)
{
    return rng_fork(rng_fork(view->rng, (uint64_t)map), (uint64_t)stream);
}

void dataset_terrain(const struct dataset *data, enum split split, int map, uint8_t *classes)
{
    const struct split_view *view = &data->splits[split];
    if (view->files) {
        split_files_terrain(view->files, view->first + map, classes);
    } else if (!class_cache_get(&view->generated, map, classes)) {
        terrain_lay_out(data->shape.grid, data->style, map_rng(view, map, STREAM_LAYOUT), classes);
        class_cache_put(&view->generated, map, classes);
    }
}

void dataset_photo_run(const struct dataset *data, enum split split, int map, struct tile_run run,
                       uint8_t *photos)
{
    const struct split_view *view = &data->splits[split];
    uint8_t classes[MAX_TILES];
    if (view->files) {
        split_files_photos(view->files, &data->shape, view->first + map, run, photos);
        return;
    }
    dataset_terrain(data, split, map, classes);
    terrain_art_paint(data->art, data->shape.grid, classes, map_rng(view, map, STREAM_ART), run,
                      photos);
}

void dataset_photos(const struct dataset *data, enum split split, int map, const uint8_t *wanted,
                    uint8_t *photos)
{
    const struct tile_run run = {0, grid_size(data->shape.grid), wanted};
    dataset_photo_run(data, split, map, run, photos);
}

void dataset_costs(const struct dataset *data, enum split split, int map, float *costs)
{
    const struct split_view *view = &data->splits[split];
    uint8_t classes[MAX_TILES];
    if (view->files && !data->inferred) {
        split_files_costs(view->files, view->first + map, costs);
        return;
    }
    if (!data->inferred) {
        dataset_terrain(data, split, map, classes);
    } else if (!class_cache_get(&view->classified, map, classes)) {
        classifier_apply(&data->inferred->classifier, data, split, map, classes);
        class_cache_put(&view->classified, map, classes);
    }
    for (int tile = 0; tile < grid_size(data->shape.grid); tile++)
        costs[tile] = data->class_costs[classes[tile]];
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
static uint64_t add_files(const struct dataset *data, const struct split_files *files, uint64_t sum)
{
    _Atomic uint64_t *kept = &data->photo_checksums[files - data->files];
    uint64_t photos = *kept;
    if (!photos) {
        for (int part = 0; part < files->parts; part++)
            photos = add_array(&files->photos[part].array, photos);
        *kept = photos;
    }
    if (!data->inferred)
        sum = add_grids(&files->costs, sum);
    else if (!data->inferred->classifier.from_photos)
        sum = add_grids(&files->terrain, sum);
    return checksum(&photos, sizeof photos, sum);
}

uint64_t dataset_add_split(const struct dataset *data, enum split split, uint64_t identity)
{
    const struct split_view *view = &data->splits[split];
    const uint64_t facts[] = {(uint64_t)view->count, view->rng.state, data->style,
                              data->art ? TERRAIN_VERSION : 0};
    identity = checksum(facts, sizeof facts, identity);
    return view->files ? add_files(data, view->files, identity) : identity;
}

uint64_t dataset_identity(const struct dataset *data)
{
    uint64_t sum = checksum(&data->shape, sizeof data->shape, 0);
    sum = checksum(data->class_costs, sizeof data->class_costs, sum);
    if (data->inferred) {
        const struct classifier *classifier = &data->inferred->classifier;
        sum = checksum(classifier->centroids, sizeof classifier->centroids, sum);
    }
    return dataset_add_split(data, SPLIT_VAL, dataset_add_split(data, SPLIT_TRAIN, sum));
}

bool mask_read(const char *path, struct grid grid, uint8_t *closed, struct error *err)
{
    if (!path[0])
        return true;
    double *values = malloc((size_t)grid_size(grid) * sizeof *values);
    bool valid = values ? grid_read(path, grid, values, err) : FAIL_MEMORY(err);
    for (int tile = 0; valid && tile < grid_size(grid); tile++) {
        closed[tile] = values[tile] == 1;
        if (values[tile] != 0 && values[tile] != 1)
            valid = FAIL(err, "%s: tile %d,%d is %g, but a mask holds 0 (open) or 1 (closed)", path,
                         tile / grid.cols, tile % grid.cols, values[tile]);
    }
    free(values);
    return valid;
}
