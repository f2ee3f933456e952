#include "opo/data/summary.h"

#include <math.h>
#include <string.h>

#include "maps/photo_array.h"
#include "opo/base/macros.h"
#include "opo/io/png.h"

enum { SHEET_WIDTH = 1000, SHEET_HEIGHT = 600, SHEET_GAP = 4, SOLVED_TABLE_ROWS = 200 };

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

static void add_neighbours(struct pair_sums *pairs, struct grid grid, const float *costs)
{
    for (int lag = 1; lag <= SUMMARY_LAGS; lag++) {
        if (lag < grid.rows)
            add_pairs(&pairs[lag - 1], costs, costs + lag * grid.cols,
                      (grid.rows - lag) * grid.cols);
        for (int row = 0; lag < grid.cols && row < grid.rows; row++)
            add_pairs(&pairs[lag - 1], costs + row * grid.cols, costs + row * grid.cols + lag,
                      grid.cols - lag);
    }
}

/* costs and decisions have room for a batch. */
static bool summarise_costs(const struct dataset *data, enum split split, float *costs,
                            float *decisions, struct split_summary *summary, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int rows = dataset_count(data, split), size = dataset_counts(data)->costs;
    const int stride = shape ? 1 : howmany(rows, SOLVED_TABLE_ROWS);
    struct pair_sums pairs[SUMMARY_LAGS] = {0};
    OWNED(decision_solver_delete)
    struct decision_solver *solver = decision_solver_new(dataset_problem(data), err);
    if (!solver)
        return false;
    double least = INFINITY, most = -INFINITY, total = 0, best_total = 0;
    for (int row = 0, held = 0; row < rows; row++) {
        float *own = costs + held * size;
        dataset_costs(data, split, row, own);
        for (int i = 0; i < size; i++) {
            least = MIN(least, own[i]);
            most = MAX(most, own[i]);
            total += own[i];
        }
        if (shape)
            add_neighbours(pairs, shape->grid, own);
        held += row % stride == 0;
        if (held < DECISION_BATCH && row < rows - 1)
            continue;
        if (!decision_solve_batch(solver, costs, held, decisions, err))
            return false;
        for (int i = 0; i < held; i++)
            best_total += decision_value(costs + i * size, decisions + i * size, size);
        held = 0;
    }
    summary->least_cost = least;
    summary->most_cost = most;
    summary->mean_cost = total / ((double)rows * size);
    const int solved = howmany(rows, stride);
    summary->mean_optimal_cost = best_total / solved + dataset_problem(data)->constant;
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
    const int room = DECISION_BATCH * dataset_counts(data)->costs;
    float *costs = ARENA_ARRAY(&arena, float, room), *decisions = ARENA_ARRAY(&arena, float, room);
    uint8_t *bytes = ARENA_ARRAY(&arena, uint8_t, room);
    *summary = (struct split_summary){NAN, NAN, NAN, NAN, .correlations = {NAN, NAN, NAN}};
    for (int i = 0; i < CLASS_MAX; i++)
        summary->class_shares[i] = summary->class_costs[i] = NAN;
    if (arena.failed)
        return FAIL_MEMORY(err);
    if (dataset_shape(data) && dataset_has_terrain(data, split))
        summarise_classes(data, split, costs, bytes, summary);
    const bool has_costs =
        dataset_shape(data) ? dataset_has_costs(data, split) : dataset_count(data, split);
    return !has_costs || summarise_costs(data, split, costs, decisions, summary, err);
}

double *dataset_empty_shares(const struct dataset *data, struct arena *arena, struct error *err)
{
    const struct data_counts *counts = dataset_counts(data);
    const int rows = dataset_count(data, SPLIT_TRAIN);
    double *shares = ARENA_ARRAY(arena, double, counts->sensors);
    float *readings = ARENA_ARRAY(arena, float, counts->sensors * counts->readings);
    if (arena->failed)
        return FAIL_NULL(err, "out of memory");
    for (int row = 0; row < rows; row++) {
        dataset_readings(data, SPLIT_TRAIN, row, NULL, readings);
        for (int i = 0; i < counts->sensors * counts->readings; i++)
            if (isnan(readings[i]))
                shares[i / counts->readings] +=
                    1.0 / rows / dataset_width(data, i / counts->readings);
    }
    return shares;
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
