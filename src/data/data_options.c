#include <string.h>

#include "maps/manifest.h"
#include "maps/photo_array.h"
#include "name_list.h"
#include "opo/base/macros.h"
#include "opo/data/table.h"

static const char *const style_names[] = {"open", "lake", "cloud", NULL};

#define AT(member) offsetof(struct data_settings, member)

const struct option_row terrain_options[] = {
    {"size", OPTION_INT, AT(size), "K", "rows of generated maps, and their columns", .min = 2,
     .max = GRID_MAX_SIDE},
    {"cols", OPTION_INT, AT(cols), "K", "columns of generated maps, if they are not square",
     .min = 2, .max = GRID_MAX_SIDE, .automatic = true},
    {"maps", OPTION_INT, AT(maps), "N", "generated training maps", .min = 1, .max = MAX_MAPS},
    {"held-out", OPTION_INT, AT(held_out), "N", "generated validation maps, and test maps",
     .min = 1, .max = MAX_MAPS, .automatic = true},
    {"terrain", OPTION_CHOICE, AT(terrain), "STYLE",
     "generated land: open, round a lake, or under cloud", .choices = style_names},
    {"terrain-seed", OPTION_INT, AT(terrain_seed), "N", "seed of generated terrain",
     .max = INT32_MAX},
    {0},
};

const struct option_row shape_options[] = {
    {"tile-size", OPTION_INT, AT(tile_size), "PIXELS", "side of a tile, where no file gives it",
     .min = 1, .max = MAX_TILE_SIZE, .automatic = true},
    {"start", OPTION_TEXT, AT(start_name), "PLACE",
     .help = "where paths start: ROW,COL, or a node"},
    {"goal", OPTION_TEXT, AT(goal_name), "PLACE", .help = "where paths end"},
    {0},
};

static const struct option_row table_options[] = {
    {"table", OPTION_PATH, AT(table), "FILE",
     .help = "past cases as CSV, or example:roads or example:knapsack"},
    {"decision", OPTION_PATH, AT(decision), "FILE",
     .help = "the table's problem: .lp, .mps, .json, or a graph as .csv"},
    {"catalogue", OPTION_PATH, AT(catalogue), "FILE",
     .help = "the table's sensors, with their columns and prices"},
    {"nodes", OPTION_PATH, AT(nodes), "FILE", .help = "where a graph's nodes lie, for drawing"},
    {0},
};

const struct option_row data_options[] = {
    {"table", OPTION_TABLE, .table = table_options},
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
    *settings = (struct data_settings){.size = 12,
                                       .cols = OPTION_AUTO,
                                       .maps = 10000,
                                       .held_out = OPTION_AUTO,
                                       .tile_size = OPTION_AUTO,
                                       .start_name = "auto",
                                       .start = {OPTION_AUTO, OPTION_AUTO},
                                       .goal_name = "auto",
                                       .goal = {OPTION_AUTO, OPTION_AUTO},
                                       .group = OPTION_AUTO};
}

bool data_check(const struct data_settings *settings, struct error *err)
{
    const char *table = settings->table;
    if (!*table)
        return !(*settings->decision || *settings->catalogue || *settings->nodes) ||
               FAIL_USAGE(err, "--decision, --catalogue and --nodes need --table");
    if (*settings->folder || *settings->costs)
        return FAIL_USAGE(err, "--data and --costs are for maps, and do not go with --table");
    if (table_example_find(table))
        return true;
    if (!strncasecmp(table, "example:", strlen("example:"))) {
        struct name_list names = {0};
        for (int i = 0; table_examples[i]; i++)
            name_list_add(&names, table_examples[i]->name);
        return FAIL_USAGE(err, "there is no %s; the examples are %s", table, names.text);
    }
    return *settings->decision ||
           FAIL_USAGE(err,
                      "a table needs --decision: an .lp, .mps or .json file, or a graph as .csv");
}

bool data_check_given(const struct data_settings *settings, const char *name, struct error *err)
{
    struct option_row row;
    const bool of_terrain = option_find(terrain_options, name, &row);
    if (*settings->table && (of_terrain || !strcmp(name, "tile-size") || !strcmp(name, "group")))
        return FAIL_USAGE(err, "--%s is for maps, and does not go with --table", name);
    return !*settings->folder || !of_terrain ||
           FAIL_USAGE(err, "--%s is for generated terrain, and cannot change the data set %s", name,
                      settings->folder);
}

int held_out_count(int maps)
{
    return CLAMP(maps / 10, 1, 1000);
}
