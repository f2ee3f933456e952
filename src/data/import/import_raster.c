/* One large raster. It is first cut into blocks, which are dealt out to the splits, and every map
 * lies within one block. So training maps may overlap, and still no cell is in two splits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../maps/barriers.h"
#include "../maps/photo_array.h"
#include "importers.h"
#include "legend.h"
#include "opo/base/macros.h"
#include "opo/io/png.h"

enum { BLOCK_MAX_MAPS = 4 /* along a side */, ENOUGH_BLOCKS = 30 };

struct cutter {
    const struct import_settings *settings;
    struct legend legend;
    struct raster raster;
    struct npy picture;               /* {0} paints the legend's colours */
    int zoom;                         /* pixels along a cell */
    struct grid tiles, block, blocks; /* the first two in tiles */
    uint8_t *block_splits;
    struct tile *corners[SPLIT_COUNT]; /* of the maps, in tiles */
    struct path_solver *solver;        /* with its `costs`, only if there are barriers */
    float *costs;
    int closed; /* maps that barriers leave no path across */
    struct map_source source;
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
    return manifest_place_ends(&job->source.manifest, given->start, given->goal, shape, err);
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

static bool is_closed(const struct cutter *job, struct tile corner)
{
    uint8_t bytes[MAX_TILES];
    struct error unused; /* the legend's costs have been checked */
    double cost;
    make_tiles(job, corner, job->costs, bytes);
    return !path_round_barriers(job->solver, &job->source.shape, job->costs, bytes, &cost,
                                &unused) ||
           isinf(cost);
}

/* Adds the block's maps to `count` and, if it is not NULL, to `corners`. */
static int cut_block(struct cutter *job, int block, struct tile *corners, int count)
{
    const struct grid map = job->source.shape.grid;
    const struct tile at = grid_tile(job->blocks, block);
    const int top = at.row * job->block.rows, left = at.col * job->block.cols;
    const int bottom = MIN(top + job->block.rows, job->tiles.rows);
    const int right = MIN(left + job->block.cols, job->tiles.cols);
    const int stride = job->settings->stride;
    struct grid step = map; /* held-out maps do not overlap, so each counts once */
    if (job->block_splits[block] == SPLIT_TRAIN)
        step = stride == OPTION_AUTO ? (struct grid){map.rows / 2, map.cols / 2}
                                     : (struct grid){stride, stride};
    for (int row = top; row + map.rows <= bottom; row += step.rows)
        for (int col = left; col + map.cols <= right; col += step.cols) {
            if (has_skipped_class(job, (struct tile){row, col}))
                continue;
            if (job->solver && is_closed(job, (struct tile){row, col})) {
                job->closed += corners != NULL;
                continue;
            }
            if (corners)
                corners[count] = (struct tile){row, col};
            count++;
        }
    return count;
}

static int cut_split(struct cutter *job, enum split split, struct tile *corners)
{
    int count = 0;
    for (int block = 0; block < grid_size(job->blocks) && count <= MAX_MAPS; block++)
        if (job->block_splits[block] == split)
            count = cut_block(job, block, corners, count);
    return count;
}

static bool cut(struct cutter *job, struct error *err)
{
    const struct grid grid = job->source.shape.grid;
    for (int i = 0; i < job->legend.count && !job->solver; i++)
        if (isinf(job->legend.entries[i].cost) &&
            !((job->solver = path_solver_new(grid, PATH_SWEEP, err)) &&
              (job->costs = calloc((size_t)grid_size(grid), sizeof *job->costs))))
            return FAIL_MEMORY(err);
    choose_blocks(job);
    job->block_splits = deal_splits(grid_size(job->blocks), "whole maps", job->settings, err);
    if (!job->block_splits)
        return false;
    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        const int count = job->source.counts[split] = cut_split(job, split, NULL);
        if (count > MAX_MAPS)
            return FAIL(err, "makes more than the limit of %d maps; raise --stride", MAX_MAPS);
        if (!count && memchr(job->block_splits, (int)split, (size_t)grid_size(job->blocks)))
            return FAIL(
                err,
                "every %s map has a skipped class or no path; try a smaller --size or another "
                "--seed",
                split_names[split]);
        if (!(job->corners[split] = calloc((size_t)count + 1, sizeof(struct tile))))
            return FAIL_MEMORY(err);
        cut_split(job, split, job->corners[split]);
        job->source.has_terrain[split] = true;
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
    return true;
}

static bool write_sources(const struct cutter *job, const struct destination *to, struct error *err)
{
    struct file_writer file;
    const int cells = job->settings->cells;
    if (!sources_begin(&file, "row,col", to, err))
        return false;
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (int map = 0; map < job->source.counts[split]; map++)
            fprintf(file.stream, "%s,%d,%d,%d\n", split_names[split], map,
                    job->corners[split][map].row * cells, job->corners[split][map].col * cells);
    return file_writer_commit(&file, FILE_QUICK, err);
}

bool import_raster(const char *source, const struct import_settings *settings,
                   const struct destination *to, struct error *err)
{
    struct cutter job = {.settings = settings, .source = {.make = make_map, .context = &job}};
    struct manifest *manifest = &job.source.manifest;
    if (!settings->legend[0])
        return FAIL_USAGE(err,
                          "a raster needs --legend, a CSV file with the columns class and cost");
    bool good = legend_read(&job.legend, settings->legend, err) &&
                raster_read(&job.raster, source, &job.legend, err);
    manifest_defaults(manifest);
    manifest->class_count = job.legend.count;
    for (int i = 0; i < job.legend.count; i++)
        memcpy(manifest->class_names[i], job.legend.entries[i].name, CLASS_NAME_SIZE);
    good = good && (!settings->picture[0] || read_picture(&job, settings->picture, err)) &&
           choose_shape(&job, err) && (cut(&job, err) || FAIL_AT(err, "%s", source)) &&
           write_sources(&job, to, err) && set_write(&job.source, to, err);
    if (good && job.closed)
        watch_note(&to->watch, "%s: left out %d maps that barriers leave no path across", source,
                   job.closed);
    path_solver_delete(job.solver);
    free(job.costs);
    for (int split = 0; split < SPLIT_COUNT; split++)
        free(job.corners[split]);
    free(job.block_splits);
    npy_done(&job.picture);
    free(job.raster.classes);
    return good;
}
