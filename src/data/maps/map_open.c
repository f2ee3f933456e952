#include <errno.h>
#include <math.h>
#include <string.h>

#include "map_set.h"
#include "opo/base/macros.h"

enum { FEWEST_GENERATED_HELD_OUT = 16, CACHE_BYTES = 16 << 20 };

static struct class_cache cache_for(struct map_set *set, int split)
{
    const int tiles = grid_size(set->shape.grid);
    const int maps = MIN(set->base.rows[split], CACHE_BYTES / tiles);
    return (struct class_cache){maps, ARENA_ARRAY(&set->base.arena, atomic_uchar, maps),
                                ARENA_ARRAY(&set->base.arena, uint8_t, maps * tiles)};
}

static bool open_generated(struct map_set *set, const struct data_settings *settings,
                           struct error *err)
{
    struct map_shape *shape = &set->shape;
    shape->grid.rows = settings->size;
    shape->grid.cols = settings->cols == OPTION_AUTO ? settings->size : settings->cols;
    shape->tile_size = settings->tile_size == OPTION_AUTO ? DEFAULT_TILE_SIZE : settings->tile_size;
    if (shape->tile_size > TERRAIN_MAX_TILE_SIZE)
        return FAIL_USAGE(err, "tile-size must be at most %d for generated terrain",
                          TERRAIN_MAX_TILE_SIZE);
    set->style = (enum terrain_style)settings->terrain;
    manifest_defaults(&set->manifest);
    set->manifest.class_count = GROUND_COUNT;
    for (int ground = 0; ground < GROUND_COUNT; ground++) {
        snprintf(set->manifest.class_names[ground], CLASS_NAME_SIZE, "%s", ground_names[ground]);
        set->class_costs[ground] = ground_costs[ground];
    }
    const int held_out = settings->held_out != OPTION_AUTO
                             ? settings->held_out
                             : MAX(held_out_count(settings->maps), FEWEST_GENERATED_HELD_OUT);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        struct split_view *view = &set->splits[split];
        set->base.rows[split] = split == SPLIT_TRAIN ? settings->maps : held_out;
        view->rng = rng_fork(rng_from((uint64_t)settings->terrain_seed), (uint64_t)split);
        view->generated = cache_for(set, split);
    }
    set->art = checked(terrain_art_new(shape->tile_size, &set->base.arena), err);
    return set->art != NULL;
}

static bool check_source(const char *source, unsigned needed, struct error *err)
{
    char inner[PATH_SIZE];
    if (!file_exists(source))
        return FAIL(err, "%s: %s", source, strerror(errno));
    if (file_exists(path_join(inner, source, UNFINISHED_MARK)) && !(needed & DATASET_UNFINISHED))
        return FAIL(err, "%s: the command that writes this set has not finished; run it again",
                    source);
    if (file_is_folder(path_join(inner, source, "12x12")) &&
        !file_exists(path_join(inner, source, "train_maps.npy")))
        return FAIL(err, "%s: holds a data set for each size; name one, such as its 12x12", source);
    return file_is_folder(source) || path_has_extension(source, ".npz") ||
           FAIL(err, "%s: --data takes a folder or a .npz file; see --table and `opo data import`",
                source);
}

/* Whether the split has what the caller needs of it. If not, `why` tells what is missing. */
static bool split_is_usable(const struct map_set *set, const struct split_files *files,
                            unsigned needed, struct error *why)
{
    if (!files->parts)
        return FAIL(why, "%s is missing", files->path);
    if (set->inferred)
        return set->inferred->classifier.from_photos || files->terrain.parts ||
               FAIL(why, "%s is missing, and the class costs need it", files->terrain.path);
    return files->costs.parts || needed & DATASET_FOR_TRIPS ||
           FAIL(why, "%s is missing", files->costs.path);
}

static bool borrow_validation(struct map_set *set, unsigned needed, struct error *err)
{
    struct split_view *train = &set->splits[SPLIT_TRAIN], *val = &set->splits[SPLIT_VAL];
    int *rows = set->base.rows;
    if (rows[SPLIT_TRAIN] < 2)
        return !(needed & 1U << SPLIT_VAL) ||
               FAIL(err, "%s is missing, and there are too few training maps to spare any",
                    set->files[SPLIT_VAL].path);
    val->files = train->files;
    rows[SPLIT_VAL] = held_out_count(rows[SPLIT_TRAIN]);
    val->first = rows[SPLIT_TRAIN] -= rows[SPLIT_VAL];
    return true;
}

static bool choose_splits(struct map_set *set, unsigned needed, struct error *err)
{
    const struct split_files *val = &set->files[SPLIT_VAL];
    /* With inferred costs, validation maps that cannot be classified are as good as none. */
    const bool may_borrow = set->inferred || (!val->parts && !val->costs.parts);
    bool any = false;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        const struct split_files *files = &set->files[split];
        if (split_is_usable(set, files, needed, err)) {
            set->splits[split].files = files;
            set->base.rows[split] = files->count;
            any = true;
        } else if (needed & 1U << split && !(split == SPLIT_VAL && may_borrow)) {
            return false;
        }
    }
    if (!any)
        return split_is_usable(set, &set->files[SPLIT_TRAIN], needed, err);
    if (set->base.rows[SPLIT_VAL] || !may_borrow || needed & DATASET_FOR_TRIPS)
        return true;
    return borrow_validation(set, needed, err);
}

/* Costs or terrain give the grid, and so the size of a tile. Without them it is the other way. */
static bool find_shape(struct map_set *set, int given_tile_size, struct error *err)
{
    struct map_shape *shape = &set->shape;
    const struct split_files *files = NULL;
    for (int split = 0; split < SPLIT_COUNT && !(files && split_files_grid(files)); split++)
        if (set->files[split].parts && (!files || split_files_grid(&set->files[split])))
            files = &set->files[split];
    if (!files)
        return FAIL(err, "the data set has no maps");
    if (split_files_grid(files)) {
        shape->grid = *split_files_grid(files);
        return photo_array_tile_size(files->photos, shape->grid, given_tile_size, &shape->tile_size,
                                     err) ||
               FAIL_AT(err, "%s and %s", files->path,
                       files->costs.parts ? files->costs.path : files->terrain.path);
    }
    int side = given_tile_size != OPTION_AUTO ? given_tile_size : set->manifest.tile_size;
    if (side == OPTION_AUTO)
        side = set->inferred ? set->inferred->tile_size : DEFAULT_TILE_SIZE;
    const int height = files->photos->height, width = files->photos->width;
    if (height % side || width % side || MAX(height, width) / side > GRID_MAX_SIDE)
        return FAIL(err, "%s: %d×%d pixels make no grid of up to %d tiles of %d; set --tile-size",
                    files->path, height, width, GRID_MAX_SIDE, side);
    shape->grid = (struct grid){height / side, width / side};
    shape->tile_size = side;
    return true;
}

static bool open_files(struct map_set *set, const struct data_settings *settings, unsigned needed,
                       struct error *err)
{
    if (!check_source(settings->folder, needed, err) ||
        !manifest_load(&set->manifest, settings->folder, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (!split_files_init(&set->files[split], settings->folder, (enum split)split, err))
            return false;
    if (!choose_splits(set, needed, err) || !find_shape(set, settings->tile_size, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (set->files[split].parts && !split_files_check(&set->files[split], &set->shape, err))
            return false;
    return true;
}

/* Held-out maps never change what a barrier costs in training. */
static bool price_barriers(struct map_set *set, struct error *err)
{
    for (int split = 0; split < SPLIT_COUNT; split++) {
        const double training = set->files[SPLIT_TRAIN].barrier_cost;
        if (!split_files_price_barriers(&set->files[split], &set->shape,
                                        isfinite(training) ? training : 0, err))
            return false;
    }
    return true;
}

static bool load_inferred(struct map_set *set, const struct data_settings *settings,
                          const struct class_costs *table, struct error *err)
{
    if (!table && !settings->costs[0])
        return settings->group == OPTION_AUTO || FAIL_USAGE(err, "--group needs --costs");
    if (!(set->inferred = ARENA_ARRAY(&set->base.arena, struct class_costs, 1)))
        return FAIL_MEMORY(err);
    if (table)
        *set->inferred = *table;
    else if (!class_costs_load(set->inferred, settings->costs, err))
        return false;
    return settings->group < set->inferred->groups ||
           FAIL(err, "%s: no group %d; its groups are 0 to %d", settings->costs, settings->group,
                set->inferred->groups - 1);
}

static bool apply_inferred(struct map_set *set, const struct data_settings *settings,
                           struct error *err)
{
    const struct classifier *classifier = &set->inferred->classifier;
    if (!classifier->from_photos && classifier->count < dataset_terrain_count(&set->base))
        return FAIL(err, "%s: has costs for %d classes, but the terrain has %d", settings->costs,
                    classifier->count, dataset_terrain_count(&set->base));
    class_costs_of_group(set->inferred, settings->group, set->class_costs);
    for (int split = 0; classifier->from_photos && split < SPLIT_COUNT; split++)
        set->splits[split].classified = cache_for(set, split);
    return true;
}

struct dataset *dataset_open_with_costs(const struct data_settings *settings,
                                        const struct class_costs *table, unsigned needed,
                                        struct error *err)
{
    struct map_set *set = checked(calloc(1, sizeof *set), err);
    if (!set)
        return NULL;
    struct map_shape *shape = &set->shape;
    OWNED(dataset_close) struct dataset *data = &set->base;
    *data = (struct dataset){.kind = &map_kind, .shape = shape};
    shape->as_bytes = settings->as_bytes;
    set->photo_checksums = arena_take(&data->arena, SPLIT_COUNT, sizeof *set->photo_checksums);
    if (!load_inferred(set, settings, table, err) ||
        !(*settings->folder ? open_files(set, settings, needed, err)
                            : open_generated(set, settings, err)) ||
        !manifest_place_ends(&set->manifest, settings, shape, err) ||
        !(set->inferred ? apply_inferred(set, settings, err) : price_barriers(set, err)))
        return NULL;
    data->counts =
        (struct data_counts){grid_size(shape->grid), map_tile_bytes(shape), grid_size(shape->grid)};
    data->problem = decision_grid_path(shape->grid, shape->start, shape->goal, false, err);
    return data->problem && (!data->arena.failed || FAIL_MEMORY(err)) ? TAKE(data) : NULL;
}
