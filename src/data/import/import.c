#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../maps/map_set.h"
#include "importers.h"
#include "opo/base/macros.h"

#define AT(member) offsetof(struct import_settings, member)

const struct option_row import_options[] = {
    {"legend", OPTION_PATH, AT(legend), "FILE", .help = "for a raster: CSV with class and cost"},
    {"picture", OPTION_PATH, AT(picture), "FILE", .help = "for a raster: a picture of its area"},
    {"size", OPTION_INT, AT(data.size), "K", "tiles along a map cut from a raster or an archive",
     .min = 2, .max = GRID_MAX_SIDE, .automatic = true},
    {"cols", OPTION_INT, AT(data.cols), "K", "for a raster: columns, if maps are not square",
     .min = 2, .max = GRID_MAX_SIDE, .automatic = true},
    {"cells", OPTION_INT, AT(cells), "N", "for a raster: cells along a tile's side", .min = 1,
     .max = MAX_TILE_SIZE},
    {"stride", OPTION_INT, AT(stride), "TILES", "for a raster: step between training maps",
     .min = 1, .max = GRID_MAX_SIDE, .automatic = true},
    {"map shape", OPTION_TABLE, AT(data), .table = shape_options},
    {"val-share", OPTION_REAL, AT(val_share), "X", "share of the maps for validation", .min = 0.001,
     .max = 0.9},
    {"test-share", OPTION_REAL, AT(test_share), "X", "share of the maps for testing", .max = 0.9},
    {"seed", OPTION_INT, AT(seed), "N", "seed of the dealing into splits", .max = INT32_MAX},
    {0},
};

void import_defaults(struct import_settings *settings)
{
    *settings = (struct import_settings){
        .cells = 1, .stride = OPTION_AUTO, .val_share = 0.1, .test_share = 0.1};
    data_defaults(&settings->data);
    settings->data.size = OPTION_AUTO;
}

bool check_no_dealing(const char *source, const struct import_settings *settings, struct error *err)
{
    struct import_settings usual;
    import_defaults(&usual);
    return (settings->val_share == usual.val_share && settings->test_share == usual.test_share &&
            settings->seed == usual.seed) ||
           FAIL_USAGE(
               err, "%s has splits of its own, so it takes no --val-share, --test-share or --seed",
               source);
}

static int share_of(int count, double share)
{
    return share > 0 ? (int)MAX(lround(count * share), 1) : 0;
}

uint8_t *deal_splits(int count, const char *things, const struct import_settings *settings,
                     struct error *err)
{
    const int val = share_of(count, settings->val_share);
    const int test = share_of(count, settings->test_share);
    if (val + test >= count) {
        error_set(err,
                  "too few %s (%d) to leave any for training beside --val-share and "
                  "--test-share",
                  things, count);
        return NULL;
    }
    int *order = malloc((size_t)count * sizeof *order);
    uint8_t *splits = order ? malloc((size_t)count) : NULL;
    if (splits) {
        struct rng rng = rng_from((uint64_t)settings->seed);
        rng_permutation(&rng, order, count);
        for (int i = 0; i < count; i++)
            splits[i] = order[i] < val          ? SPLIT_VAL
                        : order[i] < val + test ? SPLIT_TEST
                                                : SPLIT_TRAIN;
    } else {
        error_set(err, "out of memory");
    }
    free(order);
    return splits;
}

bool sources_begin(struct file_writer *file, const char *more_columns, const struct destination *to,
                   struct error *err)
{
    char path[PATH_SIZE];
    if (!file_writer_open(file, path_join(path, to->folder, "sources.csv"), err))
        return false;
    fprintf(file->stream, "split,map,%s\n", more_columns);
    return true;
}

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
    dataset_photos(copy->data, split, map, NULL, record->photos);
    photos_join(shape, record->photos, record->picture,
                3 * (size_t)shape->grid.cols * shape->tile_size);
    dataset_costs(copy->data, split, map, record->costs);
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
    struct map_source source = {.shape = *copy->data->shape,
                                .manifest = map_set_of(copy->data)->manifest,
                                .make = copy_map,
                                .context = copy};
    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        source.counts[split] = dataset_count(copy->data, split);
        source.has_terrain[split] = dataset_has_terrain(copy->data, split);
    }
    return set_write(&source, to, err);
}

static bool write_population(const struct trip_population *population, struct grid grid,
                             const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    return trips_write(&population->trips, path_join(path, folder, "TRIPS.csv"), grid, err) &&
           population_save_truth(population, path_join(path, folder, "truth.json"), err);
}

bool dataset_save(const struct dataset *data, const struct trip_population *population,
                  int true_group, const struct destination *to, struct error *err)
{
    struct copy copy = {.data = data};
    bool created;
    if (population && true_group != OPTION_AUTO) {
        if (true_group >= population->truth.groups)
            return FAIL_USAGE(err, "no group %d; the groups are 0 to %d", true_group,
                              population->truth.groups - 1);
        copy.truth = &population->truth;
        class_costs_of_group(copy.truth, true_group, copy.class_costs);
    }
    if (!destination_prepare(to, &created, err))
        return false;
    if ((!population || write_population(population, data->shape->grid, to->folder, err)) &&
        write_copy(&copy, to, err))
        return true;
    destination_undo(to, created);
    return false;
}

/* Rewrites a set of any number type and axis order in the form that is quickest to read. */
static bool import_set(const char *source, const struct import_settings *settings,
                       const struct destination *to, struct error *err)
{
    struct data_settings from = settings->data;
    snprintf(from.folder, sizeof from.folder, "%s", source);
    struct dataset *data = dataset_open(&from, 0, err);
    bool good = data != NULL;
    for (int split = 0; good && split < SPLIT_COUNT; split++)
        if (map_set_of(data)->files[split].parts && !map_set_of(data)->files[split].costs.parts)
            good = FAIL(err, "%s is missing", map_set_of(data)->files[split].costs.path);
    good = good && write_copy(&(struct copy){.data = data}, to, err);
    dataset_close(data);
    return good;
}

static bool is_set_folder(const char *folder)
{
    static const char *const endings[] = {".npy", ".npz", "_part0.npy"};
    char path[PATH_SIZE];
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (int i = 0; i < COUNT_OF(endings); i++)
            if (file_exists(path_join(path, folder, "%s_maps%s", split_names[split], endings[i])))
                return true;
    return file_is_folder(path_join(path, folder, "12x12"));
}

static importer *choose_importer(const char *source, const struct import_settings *settings)
{
    if (file_is_folder(source))
        return is_set_folder(source) ? import_set : import_pictures;
    if (path_has_extension(source, ".npz") && !settings->legend[0])
        return import_set;
    const bool raster = settings->legend[0] || npy_is_path(source) ||
                        path_has_extension(source, ".png") || path_has_extension(source, ".csv");
    return raster ? import_raster : import_archive;
}

bool dataset_import(const char *source, const struct import_settings *settings,
                    const struct destination *to, struct error *err)
{
    importer *run = choose_importer(source, settings);
    bool created;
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
    if (!destination_prepare(to, &created, err))
        return false;
    if (run(source, settings, to, err))
        return true;
    destination_undo(to, created);
    return false;
}
