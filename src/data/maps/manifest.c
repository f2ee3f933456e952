#include "manifest.h"

#include "opo/base/text.h"
#include "opo/io/json.h"
#include "photo_array.h"

enum { MANIFEST_VERSION = 1 };
static const char manifest_format[] = "opo data set", manifest_name[] = "dataset.json";

void manifest_defaults(struct manifest *manifest)
{
    const struct tile unset = {OPTION_AUTO, OPTION_AUTO};
    *manifest = (struct manifest){.tile_size = OPTION_AUTO, .start = unset, .goal = unset};
}

static bool read_number(const json_t *value, int least, int most, int *number)
{
    const double real = json_number_value(value);
    if (!json_is_number(value) || real < least || real > most || real != (int)real)
        return false;
    *number = (int)real;
    return true;
}

static bool read_tile(const json_t *root, const char *key, struct tile *tile, struct error *err)
{
    const json_t *pair = json_object_get(root, key);
    if (!pair || (json_array_size(pair) == 2 &&
                  read_number(json_array_get(pair, 0), 0, GRID_MAX_SIDE - 1, &tile->row) &&
                  read_number(json_array_get(pair, 1), 0, GRID_MAX_SIDE - 1, &tile->col)))
        return true;
    return FAIL(err, "'%s' must be [row, col], counted from 0", key);
}

static bool read_members(struct manifest *manifest, const json_t *root, struct error *err)
{
    const json_t *size = json_object_get(root, "tile_size");
    const json_t *names = json_object_get(root, "classes");
    if (size && !read_number(size, 1, MAX_TILE_SIZE, &manifest->tile_size))
        return FAIL(err, "'tile_size' must be a whole number from 1 to %d", MAX_TILE_SIZE);
    if (names && (!json_is_array(names) || json_array_size(names) > CLASS_MAX))
        return FAIL(err, "'classes' must be a list of up to %d names", CLASS_MAX);
    manifest->class_count = (int)json_array_size(names);
    for (int i = 0; i < manifest->class_count; i++) {
        const char *name = json_string_value(json_array_get(names, (size_t)i));
        if (!name)
            return FAIL(err, "'classes' must be a list of names");
        snprintf(manifest->class_names[i], CLASS_NAME_SIZE, "%s", name);
        text_make_printable(manifest->class_names[i]);
    }
    return read_tile(root, "start", &manifest->start, err) &&
           read_tile(root, "goal", &manifest->goal, err);
}

bool manifest_load(struct manifest *manifest, const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    manifest_defaults(manifest);
    if (!file_exists(path_join(path, folder, "%s", manifest_name)))
        return true;
    json_auto_t *root = json_file_load(path, err);
    return root && json_check_format(root, path, manifest_format, MANIFEST_VERSION, err) &&
           (read_members(manifest, root, err) || FAIL_AT(err, "%s", path));
}

bool manifest_save(const struct manifest *manifest, const struct map_shape *shape,
                   const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    json_t *names = json_array();
    for (int i = 0; i < manifest->class_count; i++)
        json_array_append_new(names, json_string(manifest->class_names[i]));
    json_auto_t *root =
        json_pack("{ss si si s[ii] s[ii] so}", "format", manifest_format, "version",
                  MANIFEST_VERSION, "tile_size", shape->tile_size, "start", shape->start.row,
                  shape->start.col, "goal", shape->goal.row, shape->goal.col, "classes", names);
    return json_file_save(path_join(path, folder, "%s", manifest_name), root, FILE_QUICK, err);
}

static bool place_end(const char *name, const char *setting, struct tile given, struct tile stored,
                      struct grid grid, struct tile *end, struct error *err)
{
    if (given.row == OPTION_AUTO &&
        !option_set(&(struct option_row){name, OPTION_TILE, .automatic = true}, &given, setting,
                    err))
        return FAIL_USAGE(err, "--%s", err->message);
    const bool is_given = given.row != OPTION_AUTO;
    if (is_given || stored.row != OPTION_AUTO)
        *end = is_given ? given : stored;
    if (grid_contains(grid, *end))
        return true;
    return FAIL(err, "the %s %d,%d%s is outside the %d×%d grid", name, end->row, end->col,
                is_given ? "" : " in dataset.json", grid.rows, grid.cols);
}

bool manifest_place_ends(const struct manifest *manifest, const struct data_settings *given,
                         struct map_shape *shape, struct error *err)
{
    shape->start = (struct tile){0, 0};
    shape->goal = (struct tile){shape->grid.rows - 1, shape->grid.cols - 1};
    if (!place_end("start", given->start_name, given->start, manifest->start, shape->grid,
                   &shape->start, err) ||
        !place_end("goal", given->goal_name, given->goal, manifest->goal, shape->grid, &shape->goal,
                   err))
        return false;
    return !tile_equal(shape->start, shape->goal) ||
           FAIL(err, "start and goal are both %d,%d, so there is no path to choose",
                shape->start.row, shape->start.col);
}
