/* Data augmentation by symmetry, after a paired z-test. A mirrored map is free training data only
 * if it could have come from the same source. Each map is summed up in small grids of numbers that
 * move with it, and a symmetry is refused if it shifts the mean of any of them. */
#include "symmetry.h"

#include <math.h>

#include "../sample.h"
#include "opo/base/macros.h"

enum { REGION_SIDE = 6, MAX_CELLS = REGION_SIDE * REGION_SIDE };

/* In standard errors: by chance one of several hundred cells passes this in one set of 1,000. */
static const double shift_limit = 4.8;

/* A summary's values, and how each symmetry changes them over the maps. */
struct map_summary {
    struct grid grid;
    double values[MAX_CELLS];
    double shifts[SYMMETRY_COUNT][MAX_CELLS], squared_shifts[SYMMETRY_COUNT][MAX_CELLS];
    double magnitude;
    int maps;
};

static void tally(struct map_summary *summary, int candidates)
{
    for (int cell = 0; cell < grid_size(summary->grid); cell++) {
        summary->magnitude = MAX(summary->magnitude, fabs(summary->values[cell]));
        for (int symmetry = 1; symmetry < candidates; symmetry++) {
            const double shift = summary->values[cell] -
                                 summary->values[symmetry_source(symmetry, summary->grid, cell)];
            summary->shifts[symmetry][cell] += shift;
            summary->squared_shifts[symmetry][cell] += shift * shift;
        }
    }
    summary->maps++;
}

static bool is_shifted(const struct map_summary *summary, int symmetry)
{
    for (int cell = 0; cell < grid_size(summary->grid); cell++) {
        const double mean = summary->shifts[symmetry][cell] / summary->maps;
        const double variance =
            summary->squared_shifts[symmetry][cell] / summary->maps - mean * mean;
        const double rounding = 1e-9 * summary->magnitude;
        if (fabs(mean) > shift_limit * sqrt(MAX(variance, 0) / summary->maps) + rounding)
            return true;
    }
    return false;
}

/* The cells of a side that overlap one of its `parts` equal parts. */
static void part_span(int side, int parts, int part, int *first, int *end)
{
    *first = part * side / parts;
    *end = ((part + 1) * side + parts - 1) / parts;
}

/* Where costs are high. */
static void sum_regions(struct map_summary *summary, struct grid grid, const float *values)
{
    for (int cell = 0; cell < grid_size(summary->grid); cell++) {
        const struct tile region = grid_tile(summary->grid, cell);
        struct tile first, end;
        part_span(grid.rows, summary->grid.rows, region.row, &first.row, &end.row);
        part_span(grid.cols, summary->grid.cols, region.col, &first.col, &end.col);
        double sum = 0;
        for (int row = first.row; row < end.row; row++)
            for (int col = first.col; col < end.col; col++)
                sum += values[row * grid.cols + col];
        summary->values[cell] = sum;
    }
}

/* Which way features run, and what lies on which side of what: a skewed measure of the change in
 * cost towards each neighbour. */
static void sum_neighbours(struct map_summary *summary, struct grid grid, const float *costs)
{
    for (int cell = 0; cell < grid_size(summary->grid); cell++) {
        const int down = cell / 3 - 1, right = cell % 3 - 1;
        double sum = 0;
        for (int row = MAX(0, -down); row < grid.rows - MAX(0, down); row++)
            for (int col = MAX(0, -right); col < grid.cols - MAX(0, right); col++) {
                const double here = costs[row * grid.cols + col];
                const double change = costs[(row + down) * grid.cols + col + right] - here;
                sum += change * change * here;
            }
        summary->values[cell] = sum;
    }
}

/* From which side the light falls. */
static void average_photo(const float *photos, int tiles, int pixels, float *brightness)
{
    for (int pixel = 0; pixel < pixels; pixel++)
        brightness[pixel] = 0;
    for (int tile = 0; tile < tiles; tile++)
        for (int pixel = 0; pixel < pixels; pixel++, photos += 3)
            brightness[pixel] += photos[0] + photos[1] + photos[2];
}

bool symmetries_find(struct symmetries *symmetries, const struct dataset *data,
                     struct arena *scratch, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const struct grid grid = shape->grid, photo = {shape->tile_size, shape->tile_size};
    const int tiles = grid_size(grid), maps = dataset_count(data, SPLIT_TRAIN);
    const int candidates = grid.rows == grid.cols ? SYMMETRY_COUNT : TRANSPOSE;
    struct map_summary *summaries = ARENA_ARRAY(scratch, struct map_summary, 3);
    float *costs = ARENA_ARRAY(scratch, float, tiles);
    float *brightness = ARENA_ARRAY(scratch, float, grid_size(photo));
    float *photos = ARENA_ARRAY(scratch, float, (size_t)tiles *map_tile_bytes(shape));
    if (scratch->failed)
        return FAIL_MEMORY(err);
    struct map_summary *regions = summaries, *neighbours = summaries + 1, *light = summaries + 2;
    regions->grid = (struct grid){REGION_SIDE, REGION_SIDE};
    neighbours->grid = (struct grid){3, 3};
    light->grid = (struct grid){2, 2};
    for (int i = 0, samples = MIN(maps, COST_SAMPLES); i < samples; i++) {
        dataset_costs(data, SPLIT_TRAIN, sampled_row(i, samples, maps), costs);
        sum_regions(regions, grid, costs);
        sum_neighbours(neighbours, grid, costs);
        tally(regions, candidates);
        tally(neighbours, candidates);
    }
    for (int i = 0, samples = MIN(maps, PHOTO_SAMPLES); i < samples; i++) {
        dataset_readings(data, SPLIT_TRAIN, sampled_row(i, samples, maps), NULL, photos);
        average_photo(photos, tiles, grid_size(photo), brightness);
        sum_regions(light, photo, brightness);
        tally(light, candidates);
    }
    symmetries->count = 0;
    for (int symmetry = 0; symmetry < candidates; symmetry++)
        if (!is_shifted(regions, symmetry) && !is_shifted(neighbours, symmetry) &&
            !is_shifted(light, symmetry))
            symmetries->members[symmetries->count++] = symmetry;
    return true;
}
