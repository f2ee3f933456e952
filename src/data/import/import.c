/* Chooses the importer, and copies sets that are open. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "../maps/map_set.h"
#include "importers.h"
#include "opo/base/macros.h"

struct copy {
    const struct dataset *data;
    const struct class_costs *truth; /* if one group's costs replace the set's own */
    float class_costs[CLASS_MAX];
};

static bool copy_map(void *context, enum split split, int map, const struct map_record *record,
                     struct error *err)
{
    const struct copy *copy = context;
    const struct map_shape *shape = dataset_shape(copy->data);
    (void)err;
    const size_t pixel_bytes = 3 * (shape->white ? sizeof(float) : 1);
    if (shape->white) {
        float *readings = record->photos;
        dataset_readings(copy->data, split, map, NULL, readings);
        for (size_t i = 0; i < (size_t)grid_size(shape->grid) * map_tile_bytes(shape); i++)
            readings[i] /= 255;
    } else {
        dataset_photos(copy->data, split, map, NULL, record->photos);
    }
    photos_join(shape, pixel_bytes, record->photos, record->picture,
                pixel_bytes * shape->grid.cols * shape->tile_size);
    dataset_costs(copy->data, split, map, record->costs);
    for (int tile = 0; tile < grid_size(shape->grid); tile++)
        if (record->costs[tile] == dataset_barrier_cost(copy->data, split))
            record->costs[tile] = INFINITY;
    if (copy->truth) {
        classifier_apply(&copy->truth->classifier, copy->data, split, map, record->classes);
        for (int tile = 0; tile < grid_size(shape->grid); tile++)
            record->costs[tile] = copy->class_costs[record->classes[tile]];
    }
    if (dataset_has_terrain(copy->data, split))
        dataset_terrain(copy->data, split, map, record->classes);
    return true;
}

static bool write_copy(struct copy *copy, const struct destination *to, struct error *err)
{
    const struct map_set *set = map_set_of(copy->data);
    struct map_source source = {
        .shape = set->shape, .manifest = set->manifest, .make = copy_map, .context = copy};
    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        source.counts[split] = dataset_count(copy->data, split);
        source.has_terrain[split] = dataset_has_terrain(copy->data, split);
    }
    return set_write(&source, to, err);
}

bool dataset_save(const struct dataset *data, const struct trip_population *population,
                  int true_group, const struct destination *to, struct error *err)
{
    struct copy copy = {.data = data};
    if (population && true_group != OPTION_AUTO) {
        if (true_group >= population->truth.groups)
            return FAIL_USAGE(err, "no group %d; the groups are 0 to %d", true_group,
                              population->truth.groups - 1);
        copy.truth = &population->truth;
        class_costs_of_group(copy.truth, true_group, copy.class_costs);
    }
    bool created;
    const int lock = destination_begin(to, &created, err);
    return lock >= 0 &&
           destination_end(
               to, lock, created,
               (!population || population_save(population, data->shape->grid, to->folder, err)) &&
                   write_copy(&copy, to, err));
}

/* Rewrites a set of any number type and axis order in the form that is quickest to read. */
static bool import_set(const char *source, const struct import_settings *settings,
                       const struct destination *to, struct error *err)
{
    struct data_settings from = settings->data;
    snprintf(from.folder, sizeof from.folder, "%s", source);
    OWNED(dataset_close) struct dataset *data = dataset_open(&from, 0, err);
    if (!data)
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        const struct split_files *files = &map_set_of(data)->files[split];
        if (files->parts && !files->costs.parts)
            return FAIL(err, "%s is missing", files->costs.path);
    }
    dataset_note_strays(source, &to->watch);
    return write_copy(&(struct copy){.data = data}, to, err);
}

static bool is_set_folder(const char *folder)
{
    static const char *const endings[] = {".npy", ".npz", "_part0.npy"};
    char path[PATH_SIZE];
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (int i = 0; i < COUNT_OF(endings); i++)
            if (file_exists(path_join(path, folder, "%s_maps%s", split_names[split], endings[i])))
                return true;
    return file_is_folder(path_join(path, folder, "12x12")) ||
           file_exists(path_join(path, folder, UNFINISHED_MARK));
}

static importer *choose_importer(const char *source, const struct import_settings *settings)
{
    if (file_is_folder(source))
        return is_set_folder(source) ? import_set : import_pictures;
    if (path_has_extension(source, ".npz") && !settings->legend[0])
        return import_set;
    const bool raster = settings->legend[0] || npy_is_path(source) ||
                        path_has_extension(source, ".png") || path_has_extension(source, ".csv") ||
                        path_has_extension(source, ".asc");
    return raster ? import_raster : import_archive;
}

bool dataset_import(const char *source, const struct import_settings *settings,
                    const struct destination *to, struct error *err)
{
    importer *run = choose_importer(source, settings);
    if (!npy_is_path(source) && !file_exists(source))
        return FAIL(err, "%s: %s", source, strerror(errno));
    if (run != import_raster &&
        (settings->legend[0] || settings->picture[0] || settings->cells != 1 ||
         settings->stride != OPTION_AUTO || settings->data.cols != OPTION_AUTO))
        return FAIL_USAGE(err,
                          "--legend, --picture, --cols, --cells and --stride are for a "
                          "raster, and %s is none",
                          source);
    if (run != import_raster && run != import_archive && settings->data.size != OPTION_AUTO)
        return FAIL_USAGE(err, "--size is for a raster or an archive, and %s is neither", source);
    if ((run == import_set || run == import_archive) && !check_no_dealing(source, settings, err))
        return false;
    if (file_same(source, to->folder))
        return FAIL(err, "%s: is the source itself; name a new folder", to->folder);
    bool created;
    const int lock = destination_begin(to, &created, err);
    return lock >= 0 && destination_end(to, lock, created, run(source, settings, to, err));
}
