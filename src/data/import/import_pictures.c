/* A folder of pictures, each with a grid of costs named after it. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "../maps/split_files.h"
#include "importers.h"
#include "opo/base/macros.h"

struct picture_list {
    int count;
    char **paths;
};

struct pictures {
    struct picture_list splits[SPLIT_COUNT];
    struct map_source source;
    struct grid_tally tallies[SPLIT_COUNT];
    char costs_path[PATH_SIZE];
    struct name_list skipped;
    bool needs_reals;
    json_t *used; /* its keys are the files and folders that are read */
    struct arena *arena;
};

static const char *const split_folders[][4] = {
    {"train", "training"}, {"val", "valid", "validation"}, {"test", "testing"}};

/* path (PATH_SIZE) = the costs that are named after a file. */
static bool find_costs(const char *picture, char *path)
{
    static const char *const endings[] = {".csv", ".CSV",       ".asc",      ".npy",
                                          ".npz", "_costs.csv", "_costs.npy"};
    const char *dot = strrchr(basename(picture), '.');
    for (int i = 0; dot && i < COUNT_OF(endings); i++)
        if (file_exists(path_join(path, "", "%.*s%s", (int)(dot - picture), picture, endings[i])))
            return true;
    return false;
}

/* Adds a folder's pictures to the list, and marks them and their costs as used. */
static bool take_pictures(struct pictures *job, const struct picture_list *files,
                          struct picture_list *list, struct error *err)
{
    char costs[PATH_SIZE];
    if (!(list->paths = ARENA_ARRAY(job->arena, char *, files->count)))
        return FAIL_MEMORY(err);
    for (int i = 0; i < files->count; i++) {
        char *path = files->paths[i];
        if (!path_has_extension(path, ".png"))
            continue;
        if (!find_costs(path, costs))
            return FAIL(err, "%s: has no costs beside it, in a .csv or .npy of the same name",
                        path);
        list->paths[list->count++] = path;
        json_object_set_new_nocheck(job->used, path, json_null());
        json_object_set_new_nocheck(job->used, costs, json_null());
    }
    return true;
}

/* Without a `list`, it only notes the files that are not used. */
static bool scan_folder(struct pictures *job, const char *folder, struct picture_list *list,
                        struct error *err)
{
    struct dirent **entries;
    char path[PATH_SIZE];
    const int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return FAIL(err, "%s: %s", folder, strerror(errno));
    struct picture_list files = {0, ARENA_ARRAY(job->arena, char *, count)};
    for (int i = 0; i < count; i++) {
        if (files.paths && *entries[i]->d_name != '.')
            files.paths[files.count++] =
                arena_copy_text(job->arena, path_join(path, folder, "%s", entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    if (job->arena->failed)
        return FAIL_MEMORY(err);
    if (list && !take_pictures(job, &files, list, err))
        return false;
    for (int i = 0; i < files.count; i++) {
        const char *file = files.paths[i];
        if (json_object_get(job->used, file))
            continue;
        /* A file beside costs that no picture has is a map in another format. */
        if (list && find_costs(file, path) && strcmp(path, file) != 0 &&
            !json_object_get(job->used, path))
            return FAIL(err, "%s: opo reads pictures as PNG; convert it, or remove it and %s", file,
                        basename(path));
        name_list_add(&job->skipped, basename(file));
    }
    return !list || list->count ||
           FAIL(err, "%s: holds no .png pictures, and no files such as train_maps.npy", folder);
}

static bool deal_pictures(struct pictures *job, const char *folder,
                          const struct import_settings *settings, struct error *err)
{
    struct picture_list all = {0};
    if (!scan_folder(job, folder, &all, err))
        return false;
    const int *splits = deal_splits(all.count, "pictures", settings, job->arena, err);
    if (!splits)
        return FAIL_AT(err, "%s", folder);
    for (int i = 0; i < all.count; i++) {
        struct picture_list *list = &job->splits[splits[i]];
        if (!list->paths && !(list->paths = ARENA_ARRAY(job->arena, char *, all.count)))
            return FAIL_MEMORY(err);
        list->paths[list->count++] = all.paths[i];
    }
    return true;
}

static bool find_split(const char *folder, enum split split, char *path)
{
    for (const char *const *name = split_folders[split]; *name; name++)
        if (file_is_folder(path_join(path, folder, "%s", *name)))
            return true;
    return false;
}

/* Subfolders are the splits, if there is one for training. */
static bool find_pictures(struct pictures *job, const char *folder,
                          const struct import_settings *settings, struct error *err)
{
    char inner[PATH_SIZE];
    if (!find_split(folder, SPLIT_TRAIN, inner))
        return deal_pictures(job, folder, settings, err);
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (find_split(folder, split, inner)) {
            json_object_set_new_nocheck(job->used, inner, json_null());
            if (!scan_folder(job, inner, &job->splits[split], err))
                return false;
        }
    return scan_folder(job, folder, NULL, err) && check_no_dealing(folder, settings, err);
}

static bool open_map(struct pictures *job, const char *picture, struct grid_stack *costs,
                     struct photo_array *photos, struct error *err)
{
    find_costs(picture, job->costs_path);
    return grid_stack_open(costs, job->costs_path, err) && photo_array_open(photos, picture, err);
}

static bool make_map(void *context, enum split split, int map, const struct map_record *record,
                     struct error *err)
{
    struct pictures *job = context;
    struct map_shape *shape = &job->source.shape;
    const char *path = job->splits[split].paths[map];
    SCOPED(grid_stack_done) struct grid_stack costs = {0};
    SCOPED(photo_array_done) struct photo_array photos = {0};
    if (!open_map(job, path, &costs, &photos, err))
        return false;
    if (costs.count != 1 || !grid_equal(costs.grid, shape->grid))
        return FAIL(err, "%s: is not one grid of %d×%d, as the first is", job->costs_path,
                    shape->grid.rows, shape->grid.cols);
    if (!grids_check(&costs, GRID_COSTS, &job->tallies[split], err))
        return FAIL_AT(err, "%s", job->costs_path);
    if (map == job->splits[split].count - 1 && job->tallies[split].most == 0)
        return FAIL(err, "%s: its costs, and all others of the %s split, are zero", path,
                    split_names[split]);
    job->needs_reals = photos.array.type != NPY_U8 && !shape->white;
    if (job->needs_reals || !photo_arrays_check(&photos, 1, path, shape, NULL, err))
        return false;
    for (int tile = 0; tile < grid_size(shape->grid); tile++) {
        double value;
        npy_read(&costs.array, (size_t)tile, 1, &value);
        record->costs[tile] = isnan(value) ? INFINITY : (float)value;
    }
    record_put_pixels(record, shape, 0, &photos.array, 0, photos.array.count);
    csv_put_text(record->origin, basename(path));
    csv_end_row(record->origin);
    return true;
}

static bool find_shape(struct pictures *job, const struct data_settings *given, struct error *err)
{
    struct map_shape *shape = &job->source.shape;
    const char *picture = job->splits[SPLIT_TRAIN].paths[0];
    SCOPED(grid_stack_done) struct grid_stack costs = {0};
    SCOPED(photo_array_done) struct photo_array photos = {0};
    if (!open_map(job, picture, &costs, &photos, err))
        return false;
    shape->grid = costs.grid;
    if (!photo_array_tile_size(&photos, shape->grid, given->tile_size, &shape->tile_size, err))
        return FAIL_AT(err, "%s and %s", picture, job->costs_path);
    return manifest_place_ends(&job->source.manifest, given, shape, err);
}

bool import_pictures(const char *source, const struct import_settings *settings,
                     const struct destination *to, struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    json_auto_t *used = json_object();
    struct pictures job = {.source = {.make = make_map,
                                      .context = &job,
                                      .origin_columns = "file",
                                      .file = job.costs_path},
                           .used = used,
                           .arena = &arena};
    manifest_defaults(&job.source.manifest);
    if (!find_pictures(&job, source, settings, err) || !job.splits[SPLIT_TRAIN].count ||
        !find_shape(&job, &settings->data, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        job.source.counts[split] = job.splits[split].count;
    while (!set_write(&job.source, to, err)) {
        if (!job.needs_reals || job.source.shape.white)
            return false;
        job.source.shape.white = 1; /* the first picture of 16 bits starts the set again */
    }
    note_unread(&job.skipped, source, &to->watch);
    return true;
}
