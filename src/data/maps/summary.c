#include "opo/data/summary.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/decide/path.h"
#include "opo/io/png.h"
#include "photo_array.h"

enum { SHEET_WIDTH = 1000, SHEET_HEIGHT = 600, SHEET_GAP = 4 };

struct pair_sums {
    double count, first, second, first_squares, second_squares, products;
};

static void add_pairs(struct pair_sums *sums, const float *first, const float *second, int count)
{
    double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
#pragma omp simd reduction(+ : a, b, aa, bb, ab)
    for (int i = 0; i < count; i++) {
        const double x = first[i], y = second[i];
        a += x;
        b += y;
        aa += x * x;
        bb += y * y;
        ab += x * y;
    }
    *sums = (struct pair_sums){
        sums->count + MAX(count, 0), sums->first + a,           sums->second + b,
        sums->first_squares + aa,    sums->second_squares + bb, sums->products + ab};
}

static double correlation(const struct pair_sums *sums)
{
    const double n = sums->count;
    const double spread = (n * sums->first_squares - sums->first * sums->first) *
                          (n * sums->second_squares - sums->second * sums->second);
    return spread > 0 ? (n * sums->products - sums->first * sums->second) / sqrt(spread) : NAN;
}

static void add_costs(struct split_summary *summary, struct pair_sums *pairs, struct grid grid,
                      const float *costs)
{
    for (int tile = 0; tile < grid_size(grid); tile++) {
        summary->least_cost = MIN(summary->least_cost, costs[tile]);
        summary->most_cost = MAX(summary->most_cost, costs[tile]);
        summary->mean_cost += costs[tile];
    }
    for (int lag = 1; lag <= SUMMARY_LAGS; lag++) {
        if (lag < grid.rows)
            add_pairs(&pairs[lag - 1], costs, costs + lag * grid.cols,
                      (grid.rows - lag) * grid.cols);
        for (int row = 0; lag < grid.cols && row < grid.rows; row++)
            add_pairs(&pairs[lag - 1], costs + row * grid.cols, costs + row * grid.cols + lag,
                      grid.cols - lag);
    }
}

/* costs and on_path have room for PATH_LANES maps. */
static bool summarise_costs(const struct dataset *data, enum split split, float *costs,
                            uint8_t *on_path, struct split_summary *summary, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int maps = dataset_count(data, split), tiles = grid_size(shape->grid);
    struct pair_sums pairs[SUMMARY_LAGS] = {0};
    OWNED(path_solver_delete)
    struct path_solver *solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    if (!solver)
        return false;
    summary->least_cost = INFINITY;
    summary->mean_cost = summary->most_cost = summary->mean_optimal_cost = 0;
    for (int first = 0; first < maps; first += PATH_LANES) {
        const int count = MIN(PATH_LANES, maps - first);
        for (int i = 0; i < count; i++) {
            dataset_costs(data, split, first + i, costs + i * tiles);
            add_costs(summary, pairs, shape->grid, costs + i * tiles);
        }
        if (!path_solve_batch(solver, shape->start, shape->goal, costs, count, on_path, err))
            return false;
        for (int i = 0; i < count; i++)
            summary->mean_optimal_cost += path_cost(costs + i * tiles, on_path + i * tiles, tiles);
    }
    summary->mean_cost /= (double)maps * tiles;
    summary->mean_optimal_cost /= maps;
    for (int lag = 0; lag < SUMMARY_LAGS; lag++)
        summary->correlations[lag] = correlation(&pairs[lag]);
    return true;
}

static void summarise_classes(const struct dataset *data, enum split split, float *costs,
                              uint8_t *classes, struct split_summary *summary)
{
    const int maps = dataset_count(data, split), tiles = grid_size(dataset_shape(data)->grid);
    const bool has_costs = dataset_has_costs(data, split);
    double counts[CLASS_MAX] = {0}, sums[CLASS_MAX] = {0};
    for (int map = 0; map < maps; map++) {
        dataset_terrain(data, split, map, classes);
        if (has_costs)
            dataset_costs(data, split, map, costs);
        for (int tile = 0; tile < tiles; tile++) {
            counts[classes[tile]]++;
            sums[classes[tile]] += costs[tile];
        }
    }
    for (int i = 0; i < CLASS_MAX; i++) {
        summary->class_shares[i] = counts[i] / maps / tiles;
        summary->class_costs[i] = has_costs && counts[i] > 0 ? sums[i] / counts[i] : NAN;
    }
}

bool split_summarise(const struct dataset *data, enum split split, struct split_summary *summary,
                     struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    const int room = PATH_LANES * grid_size(dataset_shape(data)->grid);
    float *costs = ARENA_ARRAY(&arena, float, room);
    uint8_t *bytes = ARENA_ARRAY(&arena, uint8_t, room);
    *summary = (struct split_summary){NAN, NAN, NAN, NAN, .correlations = {NAN, NAN, NAN}};
    for (int i = 0; i < CLASS_MAX; i++)
        summary->class_shares[i] = summary->class_costs[i] = NAN;
    if (arena.failed)
        return FAIL_MEMORY(err);
    if (dataset_has_terrain(data, split))
        summarise_classes(data, split, costs, bytes, summary);
    return !dataset_has_costs(data, split) ||
           summarise_costs(data, split, costs, bytes, summary, err);
}

bool split_save_picture(const struct dataset *data, enum split split, const char *path,
                        struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int pitch_x = shape->grid.cols * shape->tile_size + SHEET_GAP;
    const int pitch_y = shape->grid.rows * shape->tile_size + SHEET_GAP;
    const int across = CLAMP(SHEET_WIDTH / pitch_x, 1, dataset_count(data, split));
    const int down = CLAMP(SHEET_HEIGHT / pitch_y, 1, dataset_count(data, split) / across);
    const int width = across * pitch_x - SHEET_GAP, height = down * pitch_y - SHEET_GAP;
    SCOPED(arena_done) struct arena arena = {0};
    uint8_t *sheet = arena_take(&arena, (size_t)width * height, 3);
    uint8_t *photos = arena_take(&arena, grid_size(shape->grid), map_tile_bytes(shape));
    for (int map = 0; !arena.failed && map < across * down; map++) {
        const size_t corner = (size_t)(map / across * pitch_y) * width + map % across * pitch_x;
        dataset_photos(data, split, map, NULL, photos);
        photos_join(shape, 3, photos, sheet + 3 * corner, 3 * (size_t)width);
    }
    return arena.failed ? FAIL_MEMORY(err) : picture_write(path, sheet, width, height, err);
}
