#include <math.h>
#include <string.h>

#include "map_set.h"
#include "opo/base/macros.h"

enum { STREAM_LAYOUT, STREAM_ART };
enum { EMPTY, FILLING, KEPT };

bool dataset_has_costs(const struct dataset *data, enum split split)
{
    const struct map_set *set = map_set_of(data);
    return data->rows[split] &&
           (set->art || set->inferred || set->splits[split].files->costs.parts);
}

bool dataset_has_terrain(const struct dataset *data, enum split split)
{
    const struct map_set *set = map_set_of(data);
    return data->rows[split] && (set->art || set->splits[split].files->terrain.parts);
}

int dataset_terrain_count(const struct dataset *data)
{
    const struct map_set *set = map_set_of(data);
    int count = set->manifest.class_count;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (set->files[split].terrain.parts)
            count = MAX(count, (int)set->files[split].terrain.tally.most + 1);
    return count;
}

double dataset_barrier_cost(const struct dataset *data, enum split split)
{
    const struct map_set *set = map_set_of(data);
    const struct split_files *files = set->splits[split].files;
    return files && !set->inferred ? files->barrier_cost : INFINITY;
}

const char *dataset_terrain_name(const struct dataset *data, int terrain)
{
    const struct map_set *set = map_set_of(data);
    return terrain < set->manifest.class_count ? set->manifest.class_names[terrain] : NULL;
}

static struct rng map_rng(const struct split_view *view, int map, int stream)
{
    return rng_fork(rng_fork(view->rng, (uint64_t)map), (uint64_t)stream);
}

void map_set_classes(const struct map_set *set, const struct class_cache *cache, class_finder *find,
                     enum split split, int map, uint8_t *classes)
{
    const size_t tiles = (size_t)grid_size(set->shape.grid);
    unsigned char state = map < cache->capacity ? cache->states[map] : FILLING;
    if (state == KEPT) {
        memcpy(classes, cache->classes + map * tiles, tiles);
        return;
    }
    find(set, split, map, classes);
    if (state == EMPTY && atomic_compare_exchange_strong(&cache->states[map], &state, FILLING)) {
        memcpy(cache->classes + map * tiles, classes, tiles);
        cache->states[map] = KEPT;
    }
}

static void lay_out(const struct map_set *set, enum split split, int map, uint8_t *classes)
{
    terrain_lay_out(set->shape.grid, set->style, map_rng(&set->splits[split], map, STREAM_LAYOUT),
                    classes);
}

void dataset_terrain(const struct dataset *data, enum split split, int map, uint8_t *classes)
{
    const struct split_view *view = &map_set_of(data)->splits[split];
    if (view->files)
        split_files_terrain(view->files, view->first + map, classes);
    else
        map_set_classes(map_set_of(data), &view->generated, lay_out, split, map, classes);
}

void map_set_photos(const struct map_set *set, enum split split, int map, struct tile_run run,
                    uint8_t *photos)
{
    const struct split_view *view = &set->splits[split];
    uint8_t classes[MAX_TILES];
    if (view->files) {
        map += view->first;
        const struct photo_array *part = split_files_part(view->files, &map);
        photo_array_get(part, &set->shape, map, run, photos);
        return;
    }
    dataset_terrain(&set->base, split, map, classes);
    terrain_art_paint(set->art, set->shape.grid, classes, map_rng(view, map, STREAM_ART), run,
                      photos);
    if (set->style == TERRAIN_CLOUD)
        terrain_art_cloud(set->art, set->shape.grid, run, photos);
}

void dataset_photos(const struct dataset *data, enum split split, int map, const uint8_t *wanted,
                    uint8_t *photos)
{
    const struct tile_run run = {0, grid_size(dataset_shape(data)->grid), wanted};
    map_set_photos(map_set_of(data), split, map, run, photos);
}

bool mask_read(const char *path, struct grid grid, uint8_t *closed, struct error *err)
{
    if (!path[0])
        return true;
    OWNED(free) double *values = checked(calloc((size_t)grid_size(grid), sizeof *values), err);
    if (!values || !grid_read_filled(path, grid, 1, values, err))
        return false;
    for (int tile = 0; tile < grid_size(grid); tile++) {
        if (values[tile] != 0 && values[tile] != 1)
            return FAIL(err, "%s: tile %d,%d is %g, but a mask holds 0 (open) or 1 (closed)", path,
                        tile / grid.cols, tile % grid.cols, values[tile]);
        closed[tile] = values[tile] == 1;
    }
    return true;
}
