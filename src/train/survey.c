#include "survey.h"

#include <math.h>

#include "opo/base/macros.h"
#include "opo/decide/path.h"

size_t calibration_floats(struct grid grid)
{
    return sizeof(struct calibration) / sizeof(float) + (size_t)grid_size(grid);
}

static void weigh_tiles(const float *path_share, int tiles, float *weights)
{
    /* Tiles that no path uses keep a little weight, or paths would stray into wild guesses. */
    double total = 0;
    for (int i = 0; i < tiles; i++)
        total += weights[i] = sqrtf(path_share[i] + 0.002F);
    for (int i = 0; i < tiles; i++)
        weights[i] *= (float)(tiles / total);
}

static bool survey_costs(struct survey *survey, const struct dataset *data,
                         struct path_solver *solver, struct arena *scratch, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int tiles = grid_size(shape->grid), maps = dataset_count(data, SPLIT_TRAIN);
    const int samples = MIN(maps, SURVEY_MAPS);
    float *costs = ARENA_ARRAY(scratch, float, PATH_LANES *tiles);
    uint8_t *paths = ARENA_ARRAY(scratch, uint8_t, PATH_LANES * tiles);
    double *sums = ARENA_ARRAY(scratch, double, tiles);
    if (scratch->failed)
        return FAIL_MEMORY(err);
    double mean = 0, mean_square = 0, lowest = INFINITY;
    for (int first = 0; first < samples; first += PATH_LANES) {
        const int count = MIN(PATH_LANES, samples - first);
        for (int i = 0; i < count; i++)
            dataset_costs(data, SPLIT_TRAIN, survey_map(first + i, samples, maps),
                          costs + i * tiles);
        if (!path_solve_batch(solver, shape->start, shape->goal, costs, count, paths, err))
            return false;
        for (int i = 0; i < count * tiles; i++) {
            sums[i % tiles] += costs[i];
            survey->path_share[i % tiles] += paths[i];
            mean += costs[i];
            mean_square += (double)costs[i] * costs[i];
            lowest = MIN(lowest, costs[i]);
        }
    }
    mean /= (double)samples * tiles;
    mean_square /= (double)samples * tiles;
    const double spread = sqrt(MAX(mean_square - mean * mean, 1e-4 * mean_square));
    const double unit = spread > 0 ? spread : 1;
    survey->calibration->cost_unit = (float)unit;
    survey->calibration->cost_floor = (float)MAX(lowest / unit, 1e-3);
    for (int i = 0; i < tiles; i++) {
        survey->prior[i] = (float)(sums[i] / samples / unit);
        const float share = survey->path_share[i] /= (float)samples;
        /* A tile that is always on the best path, or never, settles nothing. */
        survey->stakes[i] = powf(4 * share * (1 - share), 1.5F);
    }
    weigh_tiles(survey->path_share, tiles, survey->calibration->tile_weights);
    return true;
}

static bool survey_photos(struct calibration *calibration, const struct dataset *data,
                          struct arena *scratch, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const size_t bytes = (size_t)grid_size(shape->grid) * map_tile_bytes(shape);
    const int maps = dataset_count(data, SPLIT_TRAIN), samples = MIN(maps, SURVEY_PHOTO_MAPS);
    uint8_t *photos = ARENA_ARRAY(scratch, uint8_t, bytes);
    if (!photos)
        return FAIL_MEMORY(err);
    uint64_t sums[3] = {0}, squares = 0;
    for (int sample = 0; sample < samples; sample++) {
        dataset_photos(data, SPLIT_TRAIN, survey_map(sample, samples, maps), NULL, photos);
        for (const uint8_t *pixel = photos; pixel < photos + bytes; pixel += 3)
            for (int channel = 0; channel < 3; channel++) {
                sums[channel] += pixel[channel];
                squares += (uint64_t)pixel[channel] * pixel[channel];
            }
    }
    const double pixels = (double)bytes / 3 * samples;
    double variance = (double)squares / pixels / 3;
    for (int channel = 0; channel < 3; channel++) {
        const double mean = (double)sums[channel] / pixels;
        calibration->pixel_mean[channel] = (float)mean;
        variance -= mean * mean / 3;
    }
    calibration->pixel_scale = (float)(1 / sqrt(MAX(variance, 1)));
    return true;
}

bool survey_take(struct survey *survey, const struct dataset *data, struct arena *arena,
                 struct error *err)
{
    const struct grid grid = dataset_shape(data)->grid;
    survey->calibration = arena_take(arena, calibration_floats(grid), sizeof(float));
    survey->prior = ARENA_ARRAY(arena, float, grid_size(grid));
    survey->path_share = ARENA_ARRAY(arena, float, grid_size(grid));
    survey->stakes = ARENA_ARRAY(arena, float, grid_size(grid));
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct arena scratch = {0};
    struct path_solver *solver = path_solver_new(grid, PATH_SWEEP, err);
    const bool ok = solver && survey_costs(survey, data, solver, &scratch, err) &&
                    survey_photos(survey->calibration, data, &scratch, err) &&
                    survey_symmetries(survey, data, err);
    path_solver_delete(solver);
    arena_done(&scratch);
    return ok;
}
