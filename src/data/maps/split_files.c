#include "split_files.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "barriers.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/data/classes.h"

enum { BLOCK = 1024 };

/* path (PATH_SIZE) = where the array is or, if this is false, where it would usually be. */
static bool find_array(const char *source, const char *name, char *path)
{
    if (file_is_folder(source))
        return file_exists(path_join(path, source, "%s.npy", name)) ||
               file_exists(path_join(path, source, "%s.npz", name)) ||
               file_exists(path_join(path, source, "%s.npy", name));
    struct error ignored; /* the caller has read this archive's names before */
    char *names = npz_names(source, &ignored), line[128];
    snprintf(line, sizeof line, "\n%s\n", name);
    snprintf(path, PATH_SIZE, "%s:%s", source, name);
    const bool found = names && strstr(names, line);
    free(names);
    return found;
}

static bool find_part(const char *source, enum split split, const char *kind, int part, char *path)
{
    char whole[64], numbered[96];
    snprintf(whole, sizeof whole, "%s_%s", split_names[split], kind);
    snprintf(numbered, sizeof numbered, "%s_part%d", whole, part);
    if (find_array(source, whole, path))
        return part == 0;
    return find_array(source, numbered, path) || find_array(source, whole, path);
}

static bool check_room(int parts, int count, const char *path, struct error *err)
{
    if (parts == MAX_PARTS || count > MAX_MAPS)
        return FAIL(err, "%s: past the limit of %d parts or %d maps", path, MAX_PARTS, MAX_MAPS);
    return true;
}

/* A gap in the numbering, or a second copy, would drop maps without a word. */
static bool check_no_gap(const char *source, enum split split, const char *kind, int parts,
                         struct error *err)
{
    char later[PATH_SIZE], whole[PATH_SIZE], name[64];
    snprintf(name, sizeof name, "%s_%s", split_names[split], kind);
    const bool has_whole = find_array(source, name, whole);
    text_append(name, sizeof name, "_part0");
    if (has_whole &&
        (find_array(source, name, later) ||
         (file_exists(path_join(later, source, "%s_%s.npz", split_names[split], kind)) &&
          strcmp(later, whole) != 0)))
        return FAIL(err, "%s: %s is there too; keep one of them", later, whole);
    for (int part = parts + 1; part < MAX_PARTS; part++)
        if (find_part(source, split, kind, part, later))
            return FAIL(err, "%s: part %d before it is missing", later, parts);
    return true;
}

static bool open_photos(struct split_files *files, const char *source, enum split split,
                        struct error *err)
{
    char path[PATH_SIZE];
    find_part(source, split, "maps", 0, files->path);
    while (find_part(source, split, "maps", files->parts, path)) {
        if (!check_room(files->parts, files->count, path, err))
            return false;
        struct photo_array *part = &files->photos[files->parts++];
        if (!photo_array_open(part, path, err))
            return false;
        if (part->height != files->photos->height || part->width != files->photos->width)
            return FAIL(err, "%s: its pictures differ in size from the first part's", path);
        files->count += part->count;
    }
    return check_no_gap(source, split, "maps", files->parts, err);
}

static bool fail_at_tile(const struct grid_stack *stack, size_t element, struct error *err)
{
    const size_t tiles = (size_t)grid_size(stack->grid);
    const struct tile tile = grid_tile(stack->grid, (int)(element % tiles));
    if (stack->stacked)
        return FAIL_AT(err, "map %zu, tile %d,%d", element / tiles, tile.row, tile.col);
    return FAIL_AT(err, "tile %d,%d", tile.row, tile.col);
}

bool grids_check(const struct grid_stack *stack, enum grid_content content,
                 struct grid_tally *tally, struct error *err)
{
    double values[BLOCK];
    for (size_t first = 0; first < stack->array.count; first += BLOCK) {
        const size_t count = MIN(BLOCK, stack->array.count - first);
        npy_read(&stack->array, first, count, values);
        for (size_t i = 0; i < count; i++) {
            const double value = values[i];
            if (content == GRID_COSTS ? value >= 0 && value <= MAX_COST
                                      : value >= 0 && value < CLASS_MAX && value == (int)value) {
                tally->most = MAX(tally->most, value);
                continue;
            }
            if (content == GRID_COSTS && (isnan(value) || value == INFINITY)) {
                tally->has_barriers = true;
                continue;
            }
            if (content == GRID_COSTS)
                error_set(err, "the cost %g is %s", value,
                          value < 0 ? "negative" : "past the limit of 1e12; a barrier is inf");
            else
                error_set(err, "the class %g is not a whole number from 0 to %d", value,
                          CLASS_MAX - 1);
            return fail_at_tile(stack, first + i, err);
        }
    }
    return true;
}

static bool open_grids(struct grid_parts *grids, const char *source, enum split split,
                       enum grid_content content, struct error *err)
{
    const char *kind = content == GRID_COSTS ? "vertex_weights" : "terrain";
    char path[PATH_SIZE];
    find_part(source, split, kind, 0, grids->path);
    while (find_part(source, split, kind, grids->parts, path)) {
        if (!check_room(grids->parts, grids->count, path, err))
            return false;
        struct grid_stack *part = &grids->part[grids->parts++];
        if (!grid_stack_open(part, path, err))
            return false;
        if (!grid_equal(part->grid, grids->part->grid))
            return FAIL(err, "%s: its grids differ in size from the first part's", path);
        if (!grids_check(part, content, &grids->tally, err))
            return FAIL_AT(err, "%s", path);
        grids->count += part->count;
    }
    return check_no_gap(source, split, kind, grids->parts, err);
}

bool split_files_init(struct split_files *files, const char *source, enum split split,
                      struct error *err)
{
    *files = (struct split_files){.barrier_cost = INFINITY};
    return open_photos(files, source, split, err) &&
           open_grids(&files->costs, source, split, GRID_COSTS, err) &&
           open_grids(&files->terrain, source, split, GRID_CLASSES, err) &&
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

static bool fail_at_part(const struct split_files *files, int part, struct error *err)
{
    return part ? FAIL_AT(err, "%s, part %d", files->path, part) : FAIL_AT(err, "%s", files->path);
}

bool split_files_check(struct split_files *files, struct map_shape *shape, struct error *err)
{
    struct pixel_tally all = {0};
    if (!check_grids(files, &files->costs, shape->grid, err) ||
        !check_grids(files, &files->terrain, shape->grid, err))
        return false;
    for (int part = 0; part < files->parts; part++) {
        if (!photo_array_scan(&files->photos[part], shape, NULL, err))
            return fail_at_part(files, part, err);
        pixel_tally_add(&all, &files->photos[part].tally);
    }
    if (!shape->white)
        shape->white = pixel_tally_white(&all);
    for (int part = 0; part < files->parts; part++)
        if (!photo_array_set_white(&files->photos[part], shape->white, err))
            return fail_at_part(files, part, err);
    return true;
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
    struct path_solver *solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    float *costs = malloc((size_t)grid_size(shape->grid) * (sizeof *costs + 1));
    bool good = solver && (costs || FAIL_MEMORY(err));
    least = MAX(least, 2 * files->costs.tally.most);
    for (int map = 0; good && map < files->count; map++) {
        double cost = 0;
        split_files_costs(files, map, costs);
        good = path_round_barriers(solver, shape, costs,
                                   (uint8_t *)(costs + grid_size(shape->grid)), &cost, err) &&
               (check_path_exists(shape, cost, err) ||
                FAIL_AT(err, "%s: map %d", files->costs.path, map));
        least = MAX(least, 2 * cost);
    }
    files->barrier_cost = (float)least;
    path_solver_delete(solver);
    free(costs);
    return good;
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
