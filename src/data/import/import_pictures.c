/* A folder of pictures, each with a grid of costs named after it. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../maps/split_files.h"
#include "importers.h"
#include "opo/base/macros.h"
#include "opo/io/png.h"

struct picture_list {
    int count;
    char **paths;
};

struct pictures {
    struct picture_list splits[SPLIT_COUNT];
    struct map_source source;
    double cost_sums[SPLIT_COUNT];
    struct arena arena;
};

static int is_picture(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && path_has_extension(entry->d_name, ".png");
}

static bool list_pictures(const char *folder, struct picture_list *list, struct arena *arena,
                          struct error *err)
{
    struct dirent **entries;
    char path[PATH_SIZE];
    list->count = scandir(folder, &entries, is_picture, versionsort);
    if (list->count < 0)
        return FAIL(err, "%s: %s", folder, strerror(errno));
    list->paths = ARENA_ARRAY(arena, char *, list->count + 1);
    for (int i = 0; i < list->count; i++) {
        if (list->paths)
            list->paths[i] =
                arena_copy_text(arena, path_join(path, folder, "%s", entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    if (!list->count)
        return FAIL(err, "%s: holds no .png pictures, and no files such as train_maps.npy", folder);
    return !arena->failed || FAIL_MEMORY(err);
}

static bool deal_pictures(struct pictures *job, const char *folder,
                          const struct import_settings *settings, struct error *err)
{
    struct picture_list all;
    if (!list_pictures(folder, &all, &job->arena, err))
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
    static const char *const names[][4] = {
        {"train", "training"}, {"val", "valid", "validation"}, {"test", "testing"}};
    for (const char *const *name = names[split]; *name; name++)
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
        if (find_split(folder, split, inner) &&
            !list_pictures(inner, &job->splits[split], &job->arena, err))
            return false;
    return check_no_dealing(folder, settings, err);
}

static bool open_costs(const char *picture, struct grid_stack *costs, char *path, struct error *err)
{
    static const char *const endings[] = {".csv", ".CSV",       ".npy",
                                          ".npz", "_costs.csv", "_costs.npy"};
    const int stem = (int)(strlen(picture) - strlen(".png"));
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (file_exists(path_join(path, "", "%.*s%s", stem, picture, endings[i])))
            return grid_stack_open(costs, path, err);
    return FAIL(err, "%s: has no costs beside it, in a .csv or .npy of the same name", picture);
}

static bool read_costs(struct pictures *job, enum split split, const char *picture, float *costs,
                       struct error *err)
{
    const struct grid grid = job->source.shape.grid;
    struct grid_stack stack;
    char path[PATH_SIZE];
    if (!open_costs(picture, &stack, path, err))
        return false;
    const bool good =
        stack.count == 1 && grid_equal(stack.grid, grid)
            ? costs_check(&stack, &job->cost_sums[split], err)
            : FAIL(err, "is not one grid of %d×%d, as the first is", grid.rows, grid.cols);
    for (int row = 0; good && row < grid.rows; row++) {
        double values[GRID_MAX_SIDE];
        npy_read(&stack.array, (size_t)row * grid.cols, (size_t)grid.cols, values);
        for (int col = 0; col < grid.cols; col++)
            *costs++ = (float)values[col];
    }
    grid_stack_done(&stack);
    return good || FAIL_AT(err, "%s", path);
}

static bool make_map(void *context, enum split split, int map, const struct map_record *record,
                     struct error *err)
{
    struct pictures *job = context;
    const char *path = job->splits[split].paths[map];
    struct photo_array photos;
    if (!read_costs(job, split, path, record->costs, err))
        return false;
    if (map == job->splits[split].count - 1 && job->cost_sums[split] == 0)
        return FAIL(err, "%s: its costs, and all others of the %s split, are zero", path,
                    split_names[split]);
    const bool good =
        photo_array_open(&photos, path, err) &&
        (photo_array_scan(&photos, &job->source.shape, NULL, err) || FAIL_AT(err, "%s", path));
    if (good)
        memcpy(record->picture, photos.array.data, photos.array.count);
    photo_array_done(&photos);
    return good;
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
    struct pictures job = {.source = {.make = make_map, .context = &job}};
    manifest_defaults(&job.source.manifest);
    bool good = find_pictures(&job, source, settings, err) && job.splits[SPLIT_TRAIN].count &&
                find_shape(&job.source, job.splits[SPLIT_TRAIN].paths[0], &settings->data, err);
    for (int split = 0; split < SPLIT_COUNT; split++)
        job.source.counts[split] = job.splits[split].count;
    good = good && write_sources(&job, to, err) && set_write(&job.source, to, err);
    arena_done(&job.arena);
    return good;
}
