/* One large raster. It is first cut into blocks, which are dealt out to the splits, and every map
 * lies within one block. So training maps may overlap, and still no cell is in two splits. */
#include <math.h>
#include <string.h>

#include "../maps/photo_array.h"
#include "importers.h"
#include "legend.h"
#include "opo/base/macros.h"
#include "opo/decide/path.h"
#include "opo/io/png.h"

enum { BLOCK_MAX_MAPS = 4 /* along a side */, ENOUGH_BLOCKS = 30 };

struct cutter {
    const struct import_settings *settings;
    struct legend legend;
    struct raster raster;
    struct npy picture;                /* {0} paints the legend's colours */
    int zoom;                          /* pixels along a cell */
    struct grid tiles, block, blocks;  /* the first two in tiles */
    struct tile *corners[SPLIT_COUNT]; /* of the maps, in tiles */
    struct path_solver *solver;        /* with its `costs`, only if there are barriers */
    float *costs;
    int closed; /* maps that barriers leave no path across */
    struct map_source source;
    struct arena arena;
};

static bool read_picture(struct cutter *job, const char *path, struct error *err)
{
    if (!picture_read(&job->picture, path, err))
        return false;
    const int height = (int)job->picture.shape[0], width = (int)job->picture.shape[1];
    job->source.shape.white = job->picture.type != NPY_U8;
    job->zoom = width / job->raster.cols;
    if (width != job->zoom * job->raster.cols || height != (int64_t)job->zoom * job->raster.rows)
        return FAIL(err, "%s: %d×%d pixels are no whole multiple of the raster's %d×%d cells", path,
                    height, width, job->raster.rows, job->raster.cols);
    return true;
}

static bool choose_shape(struct cutter *job, struct error *err)
{
    const struct data_settings *given = &job->settings->data;
    const int cells = job->settings->cells;
    struct map_shape *shape = &job->source.shape;
    shape->grid.rows = given->size == OPTION_AUTO ? DEFAULT_MAP_SIZE : given->size;
    shape->grid.cols = given->cols == OPTION_AUTO ? shape->grid.rows : given->cols;
    if (!job->picture.data)
        job->zoom = MAX(
            (given->tile_size == OPTION_AUTO ? DEFAULT_TILE_SIZE : given->tile_size) / cells, 1);
    shape->tile_size = job->zoom * cells;
    if (shape->tile_size > MAX_TILE_SIZE)
        return FAIL(err, "tiles of %d pixels are past the limit of %d", shape->tile_size,
                    MAX_TILE_SIZE);
    if (given->tile_size != OPTION_AUTO && given->tile_size != shape->tile_size)
        return FAIL_USAGE(err, "--tile-size cannot be %d: a tile is %d cells of %d pixels each",
                          given->tile_size, cells, job->zoom);
    job->tiles = (struct grid){job->raster.rows / cells, job->raster.cols / cells};
    return manifest_place_ends(&job->source.manifest, given, shape, err);
}

/* A last block may be smaller, but holds at least one map. */
static int count_blocks(int tiles, int block, int map)
{
    return tiles / block + (tiles % block >= map);
}

static void choose_blocks(struct cutter *job)
{
    const struct grid map = job->source.shape.grid;
    for (int maps = BLOCK_MAX_MAPS; maps >= 1 && grid_size(job->blocks) < ENOUGH_BLOCKS; maps--) {
        job->block = (struct grid){maps * map.rows, maps * map.cols};
        job->blocks = (struct grid){count_blocks(job->tiles.rows, job->block.rows, map.rows),
                                    count_blocks(job->tiles.cols, job->block.cols, map.cols)};
    }
}

static const uint8_t *cells_at(const struct cutter *job, struct tile corner, int row)
{
    const size_t cells = (size_t)job->settings->cells;
    return job->raster.classes + (corner.row * cells + row) * job->raster.cols + corner.col * cells;
}

static bool has_skipped_class(const struct cutter *job, struct tile corner)
{
    const struct grid map = job->source.shape.grid;
    for (int row = 0; row < map.rows * job->settings->cells; row++) {
        const uint8_t *classes = cells_at(job, corner, row);
        for (int col = 0; col < map.cols * job->settings->cells; col++)
            if (job->legend.entries[classes[col]].skip)
                return true;
    }
    return false;
}

/* A tile has the mean cost of its cells, and their commonest class. */
static void make_tile(const struct cutter *job, struct tile at, float *cost, uint8_t *commonest)
{
    const int cells = job->settings->cells;
    uint16_t counts[CLASS_MAX] = {0};
    double sum = 0;
    *commonest = *cells_at(job, at, 0);
    for (int row = 0; row < cells; row++)
        for (int col = 0; col < cells; col++) {
            const uint8_t entry = cells_at(job, at, row)[col];
            sum += job->legend.entries[entry].cost;
            if (++counts[entry] > counts[*commonest])
                *commonest = entry;
        }
    *cost = (float)(sum / (cells * cells));
}

static void make_tiles(const struct cutter *job, struct tile corner, float *costs, uint8_t *classes)
{
    const struct grid grid = job->source.shape.grid;
    for (int row = 0; row < grid.rows; row++)
        for (int col = 0; col < grid.cols; col++)
            make_tile(job, (struct tile){corner.row + row, corner.col + col}, costs++, classes++);
}

static bool has_path(const struct cutter *job, struct tile corner)
{
    const struct map_shape *shape = &job->source.shape;
    uint8_t bytes[MAX_TILES];
    struct error unused;
    make_tiles(job, corner, job->costs, bytes);
    return path_solve_batch(job->solver, shape->start, shape->goal, job->costs, 1, bytes, &unused);
}

static void cut_block(struct cutter *job, int block, enum split split)
{
    const struct grid map = job->source.shape.grid;
    const struct tile at = grid_tile(job->blocks, block);
    const int top = at.row * job->block.rows, left = at.col * job->block.cols;
    const int bottom = MIN(top + job->block.rows, job->tiles.rows);
    const int right = MIN(left + job->block.cols, job->tiles.cols);
    const int stride = job->settings->stride;
    int *count = &job->source.counts[split];
    struct grid step = map; /* held-out maps do not overlap, so each counts once */
    if (split == SPLIT_TRAIN)
        step = stride == OPTION_AUTO ? (struct grid){map.rows / 2, map.cols / 2}
                                     : (struct grid){stride, stride};
    job->source.has_terrain[split] = true;
    for (int row = top; row + map.rows <= bottom; row += step.rows)
        for (int col = left; col + map.cols <= right && *count <= MAX_MAPS; col += step.cols) {
            const struct tile corner = {row, col};
            if (has_skipped_class(job, corner))
                continue;
            if (!job->solver || has_path(job, corner))
                job->corners[split][(*count)++] = corner;
            else
                job->closed++;
        }
}

static bool cut(struct cutter *job, struct error *err)
{
    const struct grid grid = job->source.shape.grid;
    for (int i = 0; i < job->legend.count && !job->solver; i++)
        if (isinf(job->legend.entries[i].cost) &&
            !(job->solver = path_solver_new(grid, PATH_SWEEP, err)))
            return false;
    job->costs = ARENA_ARRAY(&job->arena, float, grid_size(grid));
    for (int split = 0; split < SPLIT_COUNT; split++)
        job->corners[split] =
            ARENA_ARRAY(&job->arena, struct tile, MIN(grid_size(job->tiles), MAX_MAPS) + 1);
    choose_blocks(job);
    const int *splits =
        deal_splits(grid_size(job->blocks), "whole maps", job->settings, &job->arena, err);
    if (!splits || job->arena.failed)
        return splits && FAIL_MEMORY(err);
    for (int block = 0; block < grid_size(job->blocks); block++)
        cut_block(job, block, (enum split)splits[block]);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        if (job->source.counts[split] > MAX_MAPS)
            return FAIL(err, "makes more than the limit of %d maps; raise --stride", MAX_MAPS);
        if (job->source.has_terrain[split] && !job->source.counts[split])
            return FAIL(err,
                        "every %s map has a skipped class or no path; try another --size or --seed",
                        split_names[split]);
    }
    return true;
}

static void make_picture(const struct cutter *job, struct tile corner,
                         const struct map_record *record)
{
    const struct map_shape *shape = &job->source.shape;
    const size_t side = (size_t)shape->tile_size, width = shape->grid.cols * side;
    const size_t zoom = (size_t)job->zoom;
    for (size_t y = 0; y < shape->grid.rows * side; y++) {
        uint8_t *picture = (uint8_t *)record->picture + 3 * width * y;
        const size_t from = (corner.row * side + y) * job->raster.cols * zoom + corner.col * side;
        const uint8_t *classes = cells_at(job, corner, (int)(y / zoom));
        if (job->picture.data)
            record_put_pixels(record, shape, 3 * width * y, &job->picture, 3 * from, 3 * width);
        else if (y % zoom)
            memcpy(picture, picture - 3 * width, 3 * width);
        else
            for (size_t x = 0; x < width; x++)
                memcpy(picture + 3 * x, job->legend.entries[classes[x / zoom]].colour, 3);
    }
}

static bool make_map(void *context, enum split split, int map, const struct map_record *record,
                     struct error *err)
{
    const struct cutter *job = context;
    const struct tile corner = job->corners[split][map];
    (void)err;
    make_tiles(job, corner, record->costs, record->classes);
    make_picture(job, corner, record);
    fprintf(record->origin->stream, "%d,%d\n", corner.row * job->settings->cells,
            corner.col * job->settings->cells);
    return true;
}

static void cutter_done(struct cutter *job)
{
    path_solver_delete(job->solver);
    npy_done(&job->picture);
    arena_done(&job->arena);
}

bool import_raster(const char *source, const struct import_settings *settings,
                   const struct destination *to, struct error *err)
{
    SCOPED(cutter_done)
    struct cutter job = {
        .settings = settings,
        .source = {.make = make_map, .context = &job, .origin_columns = "row,col"}};
    struct manifest *manifest = &job.source.manifest;
    if (!settings->legend[0])
        return FAIL_USAGE(err,
                          "a raster needs --legend, a CSV file with the columns class and cost");
    if (!legend_read(&job.legend, settings->legend, err) ||
        !raster_read(&job.raster, source, &job.legend, &job.arena, err))
        return false;
    manifest_defaults(manifest);
    manifest->class_count = job.legend.count;
    for (int i = 0; i < job.legend.count; i++)
        memcpy(manifest->class_names[i], job.legend.entries[i].name, CLASS_NAME_SIZE);
    if ((settings->picture[0] && !read_picture(&job, settings->picture, err)) ||
        !choose_shape(&job, err))
        return false;
    if (!cut(&job, err))
        return FAIL_AT(err, "%s", source);
    char note[64];
    snprintf(note, sizeof note, "maps left out, as barriers close them: %d", job.closed);
    if (job.closed && to->watch.note)
        to->watch.note(to->watch.context, note);
    return set_write(&job.source, to, err);
}
