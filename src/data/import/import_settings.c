/* The settings of an import, and the dealing into splits that they describe. */
#include <math.h>

#include "../maps/photo_array.h"
#include "importers.h"
#include "opo/base/macros.h"
#include "opo/base/random.h"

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

int *deal_splits(int count, const char *things, const struct import_settings *settings,
                 struct arena *arena, struct error *err)
{
    const int val = share_of(count, settings->val_share),
              test = share_of(count, settings->test_share);
    if (val + test >= count)
        return FAIL_NULL(
            err, "too few %s (%d) to leave any for training beside --val-share and --test-share",
            things, count);
    int *splits = checked(ARENA_ARRAY(arena, int, count), err);
    if (!splits)
        return NULL;
    struct rng rng = rng_from((uint64_t)settings->seed);
    rng_permutation(&rng, splits, count);
    for (int i = 0; i < count; i++)
        splits[i] = splits[i] < val ? SPLIT_VAL : splits[i] < val + test ? SPLIT_TEST : SPLIT_TRAIN;
    return splits;
}
