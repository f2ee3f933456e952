#include "split_files.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/data/classes.h"
#include "opo/decide/path.h"

enum { BLOCK = 1024 };

/* The files of one array. Without any, the first path is where it would usually be. */
struct part_list {
    int count;
    char paths[MAX_PARTS + 1][PATH_SIZE];
};

/* `members` are a .npz source's. In a folder, an array is a file with this extension. */
static bool find_array(const char *source, const char *members, const char *name,
                       const char *extension, char *path)
{
    char line[128];
    if (!members)
        return file_exists(path_join(path, source, "%s%s", name, extension));
    snprintf(line, sizeof line, "\n%s\n", name);
    snprintf(path, PATH_SIZE, "%s:%s", source, name);
    return !strcmp(extension, ".npy") && strstr(members, line);
}

/* A gap in the numbering, or a second copy, would drop maps without a word. */
static bool find_parts(struct part_list *list, const char *source, enum split split,
                       const char *kind, struct error *err)
{
    OWNED(free) char *members = NULL;
    if (!file_is_folder(source) && !(members = npz_names(source, err)))
        return false;
    char name[64];
    bool whole = false;
    list->count = 0;
    for (int part = -1; part <= MAX_PARTS; part++)
        for (int zipped = 0; zipped < 2; zipped++) {
            char *path = list->paths[list->count];
            snprintf(name, sizeof name, "%s_%s", split_names[split], kind);
            if (part >= 0)
                text_append(name, sizeof name, "_part%d", part);
            if (!find_array(source, members, name, zipped ? ".npz" : ".npy", path))
                continue;
            if (whole || list->count > MAX(part, 0))
                return FAIL(err, "%s: %s is there too; keep one of them", path,
                            list->paths[list->count - 1]);
            if (list->count < part)
                return FAIL(err, "%s: part %d before it is missing", path, list->count);
            if (list->count++ == MAX_PARTS)
                return FAIL(err, "%s: past the limit of %d parts", path, MAX_PARTS);
            whole = part < 0;
        }
    snprintf(name, sizeof name, "%s_%s", split_names[split], kind);
    if (!list->count)
        find_array(source, members, name, ".npy", list->paths[0]);
    return true;
}

static bool open_photos(struct split_files *files, const struct part_list *list, struct error *err)
{
    memcpy(files->path, list->paths[0], PATH_SIZE);
    while (files->parts < list->count) {
        const char *path = list->paths[files->parts];
        struct photo_array *part = &files->photos[files->parts++];
        if (!photo_array_open(part, path, err))
            return false;
        if (part->height != files->photos->height || part->width != files->photos->width)
            return FAIL(err, "%s: its pictures differ in size from the first part's", path);
        if ((files->count += part->count) > MAX_MAPS)
            return FAIL(err, "%s: past the limit of %d maps", path, MAX_MAPS);
    }
    return true;
}

/* Adds a value to the tally, unless it is out of range. */
static bool tally_value(struct grid_tally *tally, enum grid_content content, double value,
                        struct error *err)
{
    if (content == GRID_CLASSES && !(value >= 0 && value < CLASS_MAX && value == (int)value))
        return FAIL(err, "the class %g is not a whole number from 0 to %d", value, CLASS_MAX - 1);
    if (value >= 0 && value <= MAX_COST)
        tally->most = MAX(tally->most, value);
    else if (isnan(value) || value == INFINITY)
        tally->has_barriers = true;
    else
        return FAIL(err, "the cost %g is %s", value,
                    value < 0 ? "negative" : "past the limit of 1e12; a barrier is inf");
    return true;
}

bool grids_check(const struct grid_stack *stack, enum grid_content content,
                 struct grid_tally *tally, struct error *err)
{
    const size_t tiles = (size_t)grid_size(stack->grid), count = stack->array.count;
    double values[BLOCK];
    for (size_t i = 0; i < count; i++) {
        if (i % BLOCK == 0)
            npy_read(&stack->array, i, MIN(BLOCK, count - i), values);
        if (tally_value(tally, content, values[i % BLOCK], err))
            continue;
        const struct tile at = grid_tile(stack->grid, (int)(i % tiles));
        return stack->stacked ? FAIL_AT(err, "map %zu, tile %d,%d", i / tiles, at.row, at.col)
                              : FAIL_AT(err, "tile %d,%d", at.row, at.col);
    }
    return true;
}

static bool open_grids(struct grid_parts *grids, const struct part_list *list,
                       enum grid_content content, struct error *err)
{
    memcpy(grids->path, list->paths[0], PATH_SIZE);
    while (grids->parts < list->count) {
        const char *path = list->paths[grids->parts];
        struct grid_stack *part = &grids->part[grids->parts++];
        if (!grid_stack_open(part, path, err))
            return false;
        if (!grid_equal(part->grid, grids->part->grid))
            return FAIL(err, "%s: its grids differ in size from the first part's", path);
        if ((grids->count += part->count) > MAX_MAPS)
            return FAIL(err, "%s: past the limit of %d maps", path, MAX_MAPS);
        if (!grids_check(part, content, &grids->tally, err))
            return FAIL_AT(err, "%s", path);
    }
    return true;
}

bool split_files_init(struct split_files *files, const char *source, enum split split,
                      struct error *err)
{
    OWNED(free) struct part_list *list = checked(malloc(sizeof *list), err);
    *files = (struct split_files){.barrier_cost = INFINITY};
    return list && find_parts(list, source, split, "maps", err) && open_photos(files, list, err) &&
           find_parts(list, source, split, "vertex_weights", err) &&
           open_grids(&files->costs, list, GRID_COSTS, err) &&
           find_parts(list, source, split, "terrain", err) &&
           open_grids(&files->terrain, list, GRID_CLASSES, err) &&
           (!files->costs.parts || files->costs.tally.most > 0 ||
            FAIL(err, "%s: every cost is zero, so regret has no meaning", files->costs.path));
}

void split_files_done(struct split_files *files)
{
    for (int part = 0; part < MAX_PARTS; part++) {
        photo_array_done(&files->photos[part]);
        grid_stack_done(&files->costs.part[part]);
        grid_stack_done(&files->terrain.part[part]);
    }
}

const struct grid *split_files_grid(const struct split_files *files)
{
    if (files->costs.parts)
        return &files->costs.part->grid;
    return files->terrain.parts ? &files->terrain.part->grid : NULL;
}

static bool check_grids(const struct split_files *files, const struct grid_parts *grids,
                        struct grid grid, struct error *err)
{
    const struct grid own = grids->part->grid;
    if (grids->parts && !grid_equal(own, grid))
        return FAIL(err, "%s: the grids are %d×%d, but the set's are %d×%d", grids->path, own.rows,
                    own.cols, grid.rows, grid.cols);
    if (grids->parts && grids->count != files->count)
        return FAIL(err, "%s: %d grids, but %s has %d maps", grids->path, grids->count, files->path,
                    files->count);
    return true;
}

bool split_files_check(struct split_files *files, struct map_shape *shape, struct error *err)
{
    return check_grids(files, &files->costs, shape->grid, err) &&
           check_grids(files, &files->terrain, shape->grid, err) &&
           photo_arrays_check(files->photos, files->parts, files->path, shape, NULL, err);
}

const struct photo_array *split_files_part(const struct split_files *files, int *map)
{
    const struct photo_array *part = files->photos;
    for (; *map >= part->count; part++)
        *map -= part->count;
    return part;
}

/* Reads up to a block of a map's tiles, from `first` on, and returns how many. */
static int read_block(const struct grid_parts *grids, int map, int first, double *values)
{
    const struct grid_stack *part = grids->part;
    for (; map >= part->count; part++)
        map -= part->count;
    const int tiles = grid_size(part->grid), count = MIN(BLOCK, tiles - first);
    npy_read(&part->array, (size_t)map * tiles + first, (size_t)count, values);
    return count;
}

void split_files_costs(const struct split_files *files, int map, float *costs)
{
    double values[BLOCK];
    for (int first = 0; first < grid_size(files->costs.part->grid); first += BLOCK)
        for (int i = read_block(&files->costs, map, first, values); i-- > 0;)
            costs[first + i] = isfinite(values[i]) ? (float)values[i] : files->barrier_cost;
}

void split_files_terrain(const struct split_files *files, int map, uint8_t *classes)
{
    double values[BLOCK];
    for (int first = 0; first < grid_size(files->terrain.part->grid); first += BLOCK)
        for (int i = read_block(&files->terrain, map, first, values); i-- > 0;)
            classes[first + i] = (uint8_t)values[i];
}

bool split_files_price_barriers(struct split_files *files, const struct map_shape *shape,
                                double least, struct error *err)
{
    if (!files->costs.tally.has_barriers)
        return true;
    OWNED(path_solver_delete)
    struct path_solver *solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    SCOPED(arena_done) struct arena arena = {0};
    float *costs = ARENA_ARRAY(&arena, float, grid_size(shape->grid));
    int *steps = ARENA_ARRAY(&arena, int, grid_size(shape->grid));
    if (!solver || arena.failed)
        return FAIL_MEMORY(err);
    least = MAX(least, 2 * files->costs.tally.most);
    for (int map = 0, length; map < files->count; map++) {
        split_files_costs(files, map, costs);
        if (!path_solve(solver, shape->start, shape->goal, costs, steps, &length, err))
            return FAIL_AT(err, "%s: map %d", files->costs.path, map);
        double cost = 0;
        for (int step = 0; step < length; step++)
            cost += costs[steps[step]];
        least = MAX(least, 2 * cost);
    }
    files->barrier_cost = (float)least;
    return true;
}

bool is_set_array_name(const char *name)
{
    static const char pattern[] = "@(train|val|test)_@(maps|vertex_weights|shortest_paths|terrain)"
                                  "?(_part[0-9]?([0-9])).np[yz]";
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool is_set_file_name(const char *name)
{
    static const char others[] = "@(dataset.json|sources.csv|TRIPS.csv|truth.json|.opo-*.tmp)";
    return is_set_array_name(name) || fnmatch(others, name, FNM_EXTMATCH) == 0;
}
