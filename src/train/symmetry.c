/* Turned maps are free training data only if they could have come from the same source. Each map
 * is summed up in small grids of numbers that turn with it; a turn is refused if it shifts the mean
 * of any of them. */
#include <math.h>

#include "opo/base/macros.h"
#include "survey.h"

enum { REGION_SIDE = 6, MAX_CELLS = REGION_SIDE * REGION_SIDE };

/* In standard errors: by chance one of several hundred cells passes this in one set of 1,000. */
static const double shift_limit = 4.8;

/* A summary's values, and how each turn changes them over the maps. */
struct summary {
    struct grid grid;
    double values[MAX_CELLS];
    double shifts[TURN_COUNT][MAX_CELLS], squared_shifts[TURN_COUNT][MAX_CELLS];
    double magnitude;
    int maps;
};

static void tally(struct summary *summary, int turn_count)
{
    for (int cell = 0; cell < grid_size(summary->grid); cell++) {
        summary->magnitude = MAX(summary->magnitude, fabs(summary->values[cell]));
        for (int turn = 1; turn < turn_count; turn++) {
            const double shift =
                summary->values[cell] - summary->values[turn_source(turn, summary->grid, cell)];
            summary->shifts[turn][cell] += shift;
            summary->squared_shifts[turn][cell] += shift * shift;
        }
    }
    summary->maps++;
}

static bool is_shifted(const struct summary *summary, int turn)
{
    for (int cell = 0; cell < grid_size(summary->grid); cell++) {
        const double mean = summary->shifts[turn][cell] / summary->maps;
        const double variance = summary->squared_shifts[turn][cell] / summary->maps - mean * mean;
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
static void sum_regions(struct summary *summary, struct grid grid, const float *values)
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
static void sum_neighbours(struct summary *summary, struct grid grid, const float *costs)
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
static void average_photo(const uint8_t *photos, int tiles, int pixels, float *brightness)
{
    for (int pixel = 0; pixel < pixels; pixel++)
        brightness[pixel] = 0;
    for (int tile = 0; tile < tiles; tile++)
        for (int pixel = 0; pixel < pixels; pixel++, photos += 3)
            brightness[pixel] += (float)(photos[0] + photos[1] + photos[2]);
}

bool survey_symmetries(struct survey *survey, const struct dataset *data, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const struct grid grid = shape->grid, photo = {shape->tile_size, shape->tile_size};
    const int tiles = grid_size(grid), maps = dataset_count(data, SPLIT_TRAIN);
    const int turn_count = grid.rows == grid.cols ? TURN_COUNT : TURN_TRANSPOSE;
    struct arena scratch = {0};
    struct summary *summaries = ARENA_ARRAY(&scratch, struct summary, 3);
    float *costs = ARENA_ARRAY(&scratch, float, tiles);
    float *brightness = ARENA_ARRAY(&scratch, float, grid_size(photo));
    uint8_t *photos = arena_take(&scratch, (size_t)tiles, (size_t)map_tile_bytes(shape));
    if (scratch.failed) {
        arena_done(&scratch);
        return FAIL_MEMORY(err);
    }
    struct summary *regions = summaries, *neighbours = summaries + 1, *light = summaries + 2;
    regions->grid = (struct grid){REGION_SIDE, REGION_SIDE};
    neighbours->grid = (struct grid){3, 3};
    light->grid = (struct grid){2, 2};
    for (int i = 0, samples = MIN(maps, SURVEY_MAPS); i < samples; i++) {
        dataset_costs(data, SPLIT_TRAIN, survey_map(i, samples, maps), costs);
        sum_regions(regions, grid, costs);
        sum_neighbours(neighbours, grid, costs);
        tally(regions, turn_count);
        tally(neighbours, turn_count);
    }
    for (int i = 0, samples = MIN(maps, SURVEY_PHOTO_MAPS); i < samples; i++) {
        dataset_photos(data, SPLIT_TRAIN, survey_map(i, samples, maps), NULL, photos);
        average_photo(photos, tiles, grid_size(photo), brightness);
        sum_regions(light, photo, brightness);
        tally(light, turn_count);
    }
    survey->turn_count = 0;
    for (int turn = 0; turn < turn_count; turn++)
        if (!is_shifted(regions, turn) && !is_shifted(neighbours, turn) && !is_shifted(light, turn))
            survey->turns[survey->turn_count++] = turn;
    arena_done(&scratch);
    return true;
}
