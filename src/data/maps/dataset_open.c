#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dataset_state.h"
#include "opo/base/macros.h"

enum { FEWEST_GENERATED_HELD_OUT = 16 };

static bool open_generated(struct dataset *data, const struct data_settings *settings,
                           struct error *err)
{
    struct map_shape *shape = &data->shape;
    shape->grid.rows = settings->size;
    shape->grid.cols = settings->cols == OPTION_AUTO ? settings->size : settings->cols;
    shape->tile_size = settings->tile_size == OPTION_AUTO ? DEFAULT_TILE_SIZE : settings->tile_size;
    if (shape->tile_size > TERRAIN_MAX_TILE_SIZE)
        return FAIL_USAGE(err, "tile-size must be at most %d for generated terrain",
                          TERRAIN_MAX_TILE_SIZE);
    data->style = (enum terrain_style)settings->terrain;
    manifest_defaults(&data->manifest);
    data->manifest.class_count = GROUND_COUNT;
    for (int ground = 0; ground < GROUND_COUNT; ground++) {
        snprintf(data->manifest.class_names[ground], CLASS_NAME_SIZE, "%s", ground_names[ground]);
        data->class_costs[ground] = ground_costs[ground];
    }
    const int held_out = settings->held_out != OPTION_AUTO
                             ? settings->held_out
                             : MAX(held_out_count(settings->maps), FEWEST_GENERATED_HELD_OUT);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        struct split_view *view = &data->splits[split];
        view->count = split == SPLIT_TRAIN ? settings->maps : held_out;
        view->rng = rng_fork(rng_from((uint64_t)settings->terrain_seed), (uint64_t)split);
        if (!class_cache_init(&view->generated, view->count, grid_size(shape->grid), err))
            return false;
    }
    data->art = terrain_art_new(shape->tile_size, err);
    return data->art != NULL;
}

static bool check_source(const char *source, struct error *err)
{
    char inner[PATH_SIZE];
    if (!file_exists(source))
        return FAIL(err, "%s: %s", source, strerror(errno));
    if (file_is_folder(path_join(inner, source, "12x12")) &&
        !file_exists(path_join(inner, source, "train_maps.npy")))
        return FAIL(err, "%s: holds a data set for each size; name one, such as its 12x12", source);
    if (file_is_folder(source))
        return true;
    if (!path_has_extension(source, ".npz"))
        return FAIL(err, "%s: a data set is a folder or a .npz file; see `opo data import`",
                    source);
    char *names = npz_names(source, err);
    const bool readable = names != NULL;
    free(names);
    return readable;
}

/* Whether the split has what the caller needs of it. If not, `why` tells what is missing. */
static bool split_is_usable(const struct dataset *data, const struct split_files *files,
                            unsigned needed, struct error *why)
{
    if (!files->parts)
        return FAIL(why, "%s is missing", files->path);
    if (data->inferred)
        return data->inferred->classifier.from_photos || files->terrain.parts ||
               FAIL(why, "%s is missing, and the class costs need it", files->terrain.path);
    return files->costs.parts || needed & DATASET_FOR_TRIPS ||
           FAIL(why, "%s is missing", files->costs.path);
}

static bool borrow_validation(struct dataset *data, unsigned needed, struct error *err)
{
    struct split_view *train = &data->splits[SPLIT_TRAIN], *val = &data->splits[SPLIT_VAL];
    if (train->count < 2)
        return !(needed & 1U << SPLIT_VAL) ||
               FAIL(err, "%s is missing, and there are too few training maps to spare any",
                    data->files[SPLIT_VAL].path);
    val->files = train->files;
    val->count = held_out_count(train->count);
    val->first = train->count -= val->count;
    return true;
}

static bool choose_splits(struct dataset *data, unsigned needed, struct error *err)
{
    const struct split_files *val = &data->files[SPLIT_VAL];
    /* With inferred costs, validation maps that cannot be classified are as good as none. */
    const bool may_borrow = data->inferred || (!val->parts && !val->costs.parts);
    bool any = false;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        const struct split_files *files = &data->files[split];
        if (split_is_usable(data, files, needed, err))
            data->splits[split] = (struct split_view){.count = files->count, .files = files};
        else if (needed & 1U << split && !(split == SPLIT_VAL && may_borrow))
            return false;
        any |= data->splits[split].count > 0;
    }
    if (!any)
        return split_is_usable(data, &data->files[SPLIT_TRAIN], needed, err);
    if (data->splits[SPLIT_VAL].count || !may_borrow || needed & DATASET_FOR_TRIPS)
        return true;
    return borrow_validation(data, needed, err);
}

/* Costs or terrain give the grid, and so the size of a tile. Without them it is the other way. */
static bool find_shape(struct dataset *data, int given_tile_size, struct error *err)
{
    struct map_shape *shape = &data->shape;
    const struct split_files *files = NULL;
    for (int split = 0; split < SPLIT_COUNT && !(files && split_files_grid(files)); split++)
        if (data->files[split].parts && (!files || split_files_grid(&data->files[split])))
            files = &data->files[split];
    if (!files)
        return FAIL(err, "the data set has no maps");
    if (split_files_grid(files)) {
        shape->grid = *split_files_grid(files);
        return photo_array_tile_size(files->photos, shape->grid, given_tile_size, &shape->tile_size,
                                     err) ||
               FAIL_AT(err, "%s and %s", files->path,
                       files->costs.parts ? files->costs.path : files->terrain.path);
    }
    int side = given_tile_size != OPTION_AUTO ? given_tile_size : data->manifest.tile_size;
    if (side == OPTION_AUTO)
        side = data->inferred ? data->inferred->tile_size : DEFAULT_TILE_SIZE;
    const int height = files->photos->height, width = files->photos->width;
    if (height % side || width % side || MAX(height, width) / side > GRID_MAX_SIDE)
        return FAIL(err, "%s: %d×%d pixels make no grid of up to %d tiles of %d; set --tile-size",
                    files->path, height, width, GRID_MAX_SIDE, side);
    shape->grid = (struct grid){height / side, width / side};
    shape->tile_size = side;
    return true;
}

static bool open_files(struct dataset *data, const struct data_settings *settings, unsigned needed,
                       struct error *err)
{
    data->photo_checksums = calloc(SPLIT_COUNT, sizeof *data->photo_checksums);
    if (!data->photo_checksums)
        return FAIL_MEMORY(err);
    if (!check_source(settings->folder, err) ||
        !manifest_load(&data->manifest, settings->folder, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (!split_files_init(&data->files[split], settings->folder, (enum split)split, err))
            return false;
    if (!choose_splits(data, needed, err) || !find_shape(data, settings->tile_size, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (data->files[split].parts && !split_files_check(&data->files[split], &data->shape, err))
            return false;
    return true;
}

static bool load_inferred(struct dataset *data, const struct data_settings *settings,
                          const struct class_costs *table, struct error *err)
{
    if (!table && !settings->costs[0])
        return settings->group == OPTION_AUTO || FAIL_USAGE(err, "--group needs --costs");
    data->inferred = malloc(sizeof *data->inferred);
    if (!data->inferred)
        return FAIL_MEMORY(err);
    if (table)
        *data->inferred = *table;
    else if (!class_costs_load(data->inferred, settings->costs, err))
        return false;
    return settings->group < data->inferred->groups ||
           FAIL(err, "%s: no group %d; its groups are 0 to %d", settings->costs, settings->group,
                data->inferred->groups - 1);
}

static bool apply_inferred(struct dataset *data, const struct data_settings *settings,
                           struct error *err)
{
    const struct classifier *classifier = &data->inferred->classifier;
    if (!classifier->from_photos && classifier->count < dataset_terrain_count(data))
        return FAIL(err, "%s: has costs for %d classes, but the terrain has %d", settings->costs,
                    classifier->count, dataset_terrain_count(data));
    class_costs_of_group(data->inferred, settings->group, data->class_costs);
    for (int split = 0; classifier->from_photos && split < SPLIT_COUNT; split++) {
        struct split_view *view = &data->splits[split];
        if (!class_cache_init(&view->classified, view->count, grid_size(data->shape.grid), err))
            return false;
    }
    return true;
}

struct dataset *dataset_open_with_costs(const struct data_settings *settings,
                                        const struct class_costs *table, unsigned needed,
                                        struct error *err)
{
    struct dataset *data = calloc(1, sizeof *data);
    if (!data) {
        error_set(err, "out of memory");
        return NULL;
    }
    if (load_inferred(data, settings, table, err) &&
        (settings->folder[0] ? open_files(data, settings, needed, err)
                             : open_generated(data, settings, err)) &&
        manifest_place_ends(&data->manifest, settings->start, settings->goal, &data->shape, err) &&
        (!data->inferred || apply_inferred(data, settings, err)))
        return data;
    dataset_close(data);
    return NULL;
}

struct dataset *dataset_open(const struct data_settings *settings, unsigned needed,
                             struct error *err)
{
    return dataset_open_with_costs(settings, NULL, needed, err);
}

void dataset_close(struct dataset *data)
{
    if (!data)
        return;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        split_files_done(&data->files[split]);
        class_cache_done(&data->splits[split].generated);
        class_cache_done(&data->splits[split].classified);
    }
    terrain_art_delete(data->art);
    free(data->photo_checksums);
    free(data->inferred);
    free(data);
}
