#include "manifest.h"
#include "opo/base/macros.h"
#include "photo_array.h"

static const char *const style_names[] = {"open", "lake", NULL};

#define AT(member) offsetof(struct data_settings, member)

const struct option_row terrain_options[] = {
    {"size", OPTION_INT, AT(size), "K", "rows of generated maps, and their columns", .min = 2,
     .max = GRID_MAX_SIDE},
    {"cols", OPTION_INT, AT(cols), "K", "columns of generated maps, if they are not square",
     .min = 2, .max = GRID_MAX_SIDE, .automatic = true},
    {"maps", OPTION_INT, AT(maps), "N", "generated training maps", .min = 1, .max = MAX_MAPS},
    {"held-out", OPTION_INT, AT(held_out), "N", "generated validation maps, and test maps",
     .min = 1, .max = MAX_MAPS, .automatic = true},
    {"terrain", OPTION_CHOICE, AT(terrain), "STYLE", "generated land: open, or round a lake",
     .choices = style_names},
    {"terrain-seed", OPTION_INT, AT(terrain_seed), "N", "seed of generated terrain",
     .max = INT32_MAX},
    {0},
};

const struct option_row shape_options[] = {
    {"tile-size", OPTION_INT, AT(tile_size), "PIXELS", "side of a tile, where no file gives it",
     .min = 1, .max = MAX_TILE_SIZE, .automatic = true},
    {"start", OPTION_TILE, AT(start), "ROW,COL", "where paths start", .automatic = true},
    {"goal", OPTION_TILE, AT(goal), "ROW,COL", "where paths end", .automatic = true},
    {0},
};

const struct option_row data_options[] = {
    {"data", OPTION_PATH, AT(folder), "DIR", .help = "a data set, in place of generated terrain"},
    {"generated terrain", OPTION_TABLE, .table = terrain_options},
    {"map shape", OPTION_TABLE, .table = shape_options},
    {"costs", OPTION_PATH, AT(costs), "FILE",
     .help = "class costs from `opo trips`, in place of true costs"},
    {"group", OPTION_INT, AT(group), "G", "whose class costs; auto is the whole population",
     .max = CLASS_MAX_GROUPS - 1, .automatic = true},
    {0},
};

void data_defaults(struct data_settings *settings)
{
    const struct tile unset = {OPTION_AUTO, OPTION_AUTO};
    *settings = (struct data_settings){.size = 12,
                                       .cols = OPTION_AUTO,
                                       .maps = 10000,
                                       .held_out = OPTION_AUTO,
                                       .tile_size = OPTION_AUTO,
                                       .start = unset,
                                       .goal = unset,
                                       .group = OPTION_AUTO};
}

bool data_check_given(const struct data_settings *settings, const char *name, struct error *err)
{
    struct option_row row;
    return !settings->folder[0] || !option_find(terrain_options, name, &row) ||
           FAIL_USAGE(err, "--%s is for generated terrain, and cannot change the data set %s", name,
                      settings->folder);
}

int held_out_count(int maps)
{
    return CLAMP(maps / 10, 1, 1000);
}
