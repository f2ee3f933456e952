/* A folder of pictures, each with a grid of costs named after it. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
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
    struct skipped_files skipped;
    bool needs_reals;
    struct arena arena;
};

static const char *const split_folders[][4] = {
    {"train", "training"}, {"val", "valid", "validation"}, {"test", "testing"}};

/* path (PATH_SIZE) = the costs for a file whose name has a stem of this length. */
static bool find_costs(const char *picture, int stem, char *path)
{
    static const char *const endings[] = {".csv", ".CSV",       ".asc",      ".npy",
                                          ".npz", "_costs.csv", "_costs.npy"};
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (file_exists(path_join(path, "", "%.*s%s", stem, picture, endings[i])))
            return true;
    return false;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Adds a file to the pictures, if it is one, and to the keys of `used` with its costs. */
static bool take_picture(const char *path, struct picture_list *list, json_t *used,
                         struct arena *arena, struct error *err)
{
    char costs[PATH_SIZE];
    if (!path_has_extension(path, ".png"))
        return true;
    if (!find_costs(path, (int)(strlen(path) - strlen(".png")), costs))
        return FAIL(err, "%s: has no costs beside it, in a .csv or .npy of the same name", path);
    list->paths[list->count++] = arena_copy_text(arena, path);
    json_object_set_new_nocheck(used, path, json_null());
    json_object_set_new_nocheck(used, costs, json_null());
    return !arena->failed || FAIL_MEMORY(err);
}

/* A file beside costs that no picture has is a map in another format. */
static bool skip_file(struct pictures *job, const char *path, const json_t *used, struct error *err)
{
    char costs[PATH_SIZE];
    const char *dot = strrchr(basename(path), '.');
    if (dot && find_costs(path, (int)(dot - path), costs) && strcmp(costs, path) != 0 &&
        !json_object_get(used, costs))
        return FAIL(err, "%s: opo reads pictures as PNG; convert it, or remove it and %s", path,
                    basename(costs));
    skipped_add(&job->skipped, basename(path));
    return true;
}

/* Without a `list`, the folder holds the splits' folders, which `used` names. */
static bool scan_folder(struct pictures *job, const char *folder, struct picture_list *list,
                        json_t *used, struct error *err)
{
    struct dirent **entries;
    char path[PATH_SIZE];
    const int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return FAIL(err, "%s: %s", folder, strerror(errno));
    bool good =
        !list || (list->paths = ARENA_ARRAY(&job->arena, char *, count + 1)) || FAIL_MEMORY(err);
    for (int i = 0; good && list && i < count; i++)
        good = take_picture(path_join(path, folder, "%s", entries[i]->d_name), list, used,
                            &job->arena, err);
    for (int i = 0; i < count; i++) {
        if (good && !json_object_get(used, path_join(path, folder, "%s", entries[i]->d_name))) {
            if (list)
                good = skip_file(job, path, used, err);
            else
                skipped_add(&job->skipped, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free(entries);
    return good &&
           (!list || list->count ||
            FAIL(err, "%s: holds no .png pictures, and no files such as train_maps.npy", folder));
}

static bool deal_pictures(struct pictures *job, const char *folder, json_t *used,
                          const struct import_settings *settings, struct error *err)
{
    struct picture_list all = {0};
    if (!scan_folder(job, folder, &all, used, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (!(job->splits[split].paths = ARENA_ARRAY(&job->arena, char *, all.count)))
            return FAIL_MEMORY(err);
    uint8_t *splits = deal_splits(all.count, "pictures", settings, err);
    if (!splits)
        return FAIL_AT(err, "%s", folder);
    for (int i = 0; i < all.count; i++) {
        struct picture_list *list = &job->splits[splits[i]];
        list->paths[list->count++] = all.paths[i];
    }
    free(splits);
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
static bool find_pictures(struct pictures *job, const char *folder, json_t *used,
                          const struct import_settings *settings, struct error *err)
{
    char inner[PATH_SIZE];
    if (!find_split(folder, SPLIT_TRAIN, inner))
        return deal_pictures(job, folder, used, settings, err);
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (find_split(folder, split, inner)) {
            json_object_set_new_nocheck(used, inner, json_null());
            if (!scan_folder(job, inner, &job->splits[split], used, err))
                return false;
        }
    return scan_folder(job, folder, NULL, used, err) && check_no_dealing(folder, settings, err);
}

static bool open_costs(const char *picture, struct grid_stack *costs, char *path, struct error *err)
{
    find_costs(picture, (int)(strlen(picture) - strlen(".png")), path);
    return grid_stack_open(costs, path, err);
}

static bool read_costs(struct pictures *job, enum split split, const char *picture, float *costs,
                       struct error *err)
{
    const struct grid grid = job->source.shape.grid;
    struct grid_stack stack;
    if (!open_costs(picture, &stack, job->costs_path, err))
        return false;
    const bool good =
        stack.count == 1 && grid_equal(stack.grid, grid)
            ? grids_check(&stack, GRID_COSTS, &job->tallies[split], err)
            : FAIL(err, "is not one grid of %d×%d, as the first is", grid.rows, grid.cols);
    for (int tile = 0; good && tile < grid_size(grid); tile++) {
        double value;
        npy_read(&stack.array, (size_t)tile, 1, &value);
        costs[tile] = isnan(value) ? INFINITY : (float)value;
    }
    grid_stack_done(&stack);
    return good || FAIL_AT(err, "%s", job->costs_path);
}

static bool make_map(void *context, enum split split, int map, const struct map_record *record,
                     struct error *err)
{
    struct pictures *job = context;
    struct map_shape *shape = &job->source.shape;
    const char *path = job->splits[split].paths[map];
    struct photo_array photos;
    if (!read_costs(job, split, path, record->costs, err))
        return false;
    if (map == job->splits[split].count - 1 && job->tallies[split].most == 0)
        return FAIL(err, "%s: its costs, and all others of the %s split, are zero", path,
                    split_names[split]);
    bool good = photo_array_open(&photos, path, err) &&
                (photo_array_scan(&photos, shape, NULL, err) || FAIL_AT(err, "%s", path));
    job->needs_reals = good && photos.array.type != NPY_U8 && !shape->white;
    if ((good = good && !job->needs_reals))
        record_put_pixels(record, shape, 0, &photos.array, 0, photos.array.count);
    photo_array_done(&photos);
    return good;
}

/* The first picture of 16 bits starts the set again, in real numbers. */
static bool write_set(struct pictures *job, const struct destination *to, struct error *err)
{
    if (set_write(&job->source, to, err))
        return true;
    job->source.shape.white = 1;
    return job->needs_reals && set_write(&job->source, to, err);
}

static bool find_shape(struct map_source *source, const char *picture,
                       const struct data_settings *given, struct error *err)
{
    struct map_shape *shape = &source->shape;
    struct grid_stack costs;
    struct photo_array photos;
    char path[PATH_SIZE];
    if (!open_costs(picture, &costs, path, err))
        return false;
    shape->grid = costs.grid;
    grid_stack_done(&costs);
    const bool good =
        photo_array_open(&photos, picture, err) &&
        (photo_array_tile_size(&photos, shape->grid, given->tile_size, &shape->tile_size, err) ||
         FAIL_AT(err, "%s and %s", picture, path));
    photo_array_done(&photos);
    return good && manifest_place_ends(&source->manifest, given->start, given->goal, shape, err);
}

static bool write_sources(const struct pictures *job, const struct destination *to,
                          struct error *err)
{
    struct file_writer file;
    if (!sources_begin(&file, "file", to, err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (int map = 0; map < job->splits[split].count; map++) {
            csv_put_text(&csv, split_names[split]);
            csv_put_int(&csv, map);
            csv_put_text(&csv, basename(job->splits[split].paths[map]));
            csv_end_row(&csv);
        }
    return file_writer_commit(&file, FILE_QUICK, err);
}

bool import_pictures(const char *source, const struct import_settings *settings,
                     const struct destination *to, struct error *err)
{
    struct pictures job = {.source = {.make = make_map, .context = &job, .file = job.costs_path}};
    json_t *used = json_object();
    manifest_defaults(&job.source.manifest);
    bool good = find_pictures(&job, source, used, settings, err) && job.splits[SPLIT_TRAIN].count &&
                find_shape(&job.source, job.splits[SPLIT_TRAIN].paths[0], &settings->data, err);
    for (int split = 0; split < SPLIT_COUNT; split++)
        job.source.counts[split] = job.splits[split].count;
    good = good && write_sources(&job, to, err) && write_set(&job, to, err);
    if (good)
        skipped_note(&job.skipped, source, &to->watch);
    json_decref(used);
    arena_done(&job.arena);
    return good;
}
