/* Two smooth random fields decide everything. Low land floods and high land is bare rock; of the
 * rest, the moist part is green, and the moistest of that is forest. The constants give the costs,
 * class shares and correlations of the Warcraft set of Vlastelica et al. (2020). */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "terrain.h"

const char *const ground_names[GROUND_COUNT] = {"grass", "dirt", "forest", "water", "rock"};
const float ground_costs[GROUND_COUNT] = {0.8F, 1.2F, 5.3F, 7.7F, 9.2F};

enum { WAVES = 12 };

/* In standard deviations of the fields. */
static const float water_level = -1.06F, rock_level = 1.15F;
static const float grass_moisture = -0.38F, forest_moisture = 0.59F;

/* A sum of plane waves, so that no direction and no place is special. Each is held as a phase per
 * column and one for the current row, which turns by a fixed angle from row to row. */
struct field {
    float col_cos[WAVES][GRID_MAX_SIDE], col_sin[WAVES][GRID_MAX_SIDE];
    struct phase {
        float cos, sin;
    } row[WAVES], row_step[WAVES];
};

static struct phase phase_of(float angle)
{
    return (struct phase){cosf(angle), sinf(angle)};
}

static struct phase phase_sum(struct phase a, struct phase b)
{
    return (struct phase){a.cos * b.cos - a.sin * b.sin, a.sin * b.cos + a.cos * b.sin};
}

/* Frequencies are in radians per tile, and are spread evenly in their logarithm. */
static void field_init(struct field *field, int cols, float slowest, float fastest, struct rng *rng)
{
    for (int wave = 0; wave < WAVES; wave++) {
        const float share = ((float)wave + (float)rng_uniform(rng)) / WAVES;
        const float frequency = slowest * powf(fastest / slowest, share);
        const struct phase heading = phase_of((float)rng_between(rng, 0, 2 * M_PI));
        const struct phase col_step = phase_of(frequency * heading.cos);
        field->row[wave] = phase_of((float)rng_between(rng, 0, 2 * M_PI));
        field->row_step[wave] = phase_of(frequency * heading.sin);
        struct phase phase = {sqrtf(2.0F / WAVES), 0};
        for (int col = 0; col < cols; col++, phase = phase_sum(phase, col_step)) {
            field->col_cos[wave][col] = phase.cos;
            field->col_sin[wave][col] = phase.sin;
        }
    }
}

static void field_next_row(struct field *field, int cols, float *values)
{
    memset(values, 0, (size_t)cols * sizeof *values);
    for (int wave = 0; wave < WAVES; wave++) {
        const struct phase row = field->row[wave];
#pragma omp simd
        for (int col = 0; col < cols; col++)
            values[col] +=
                row.cos * field->col_cos[wave][col] - row.sin * field->col_sin[wave][col];
        field->row[wave] = phase_sum(row, field->row_step[wave]);
    }
}

/* Relief grows from the middle outwards, so that obstacles lie mostly along the edges. */
static float steepness(struct grid grid, int row, int col)
{
    const float down = (float)abs(2 * row + 1 - grid.rows) / (float)grid.rows;
    const float across = (float)abs(2 * col + 1 - grid.cols) / (float)grid.cols;
    return 0.74F + 0.36F * MAX(down, across);
}

/* Sinks all but a band along the top and the right side. */
static float lake_depth(struct grid grid, int row, int col)
{
    const float down = ((float)row + 0.5F) / (float)grid.rows;
    const float from_right = 1 - ((float)col + 0.5F) / (float)grid.cols;
    return 5 * CLAMP((MIN(down, from_right) - 0.22F) / 0.22F, 0, 1);
}

/* Bit c is set if class c is on the tile or next to it. */
static unsigned classes_around(struct grid grid, const uint8_t *classes, int row, int col)
{
    unsigned found = 0;
    for (int r = MAX(row - 1, 0); r <= MIN(row + 1, grid.rows - 1); r++)
        for (int c = MAX(col - 1, 0); c <= MIN(col + 1, grid.cols - 1); c++)
            found |= 1U << classes[r * grid.cols + c];
    return found;
}

/* Tiles of the classes in `from` become `to` where they touch a class in `touching`. */
static void make_margin(struct grid grid, uint8_t *classes, unsigned from, unsigned touching,
                        enum ground to)
{
    for (int row = 0; row < grid.rows; row++)
        for (int col = 0; col < grid.cols; col++) {
            uint8_t *tile = &classes[row * grid.cols + col];
            if (from >> *tile & 1 && classes_around(grid, classes, row, col) & touching)
                *tile = (uint8_t)to;
        }
}

static enum ground ground_at(float height, float moisture)
{
    if (height < water_level || height > rock_level)
        return height < 0 ? WATER : ROCK;
    return moisture > forest_moisture ? FOREST : moisture > grass_moisture ? GRASS : DIRT;
}

void terrain_lay_out(struct grid grid, enum terrain_style style, struct rng rng, uint8_t *classes)
{
    struct field relief, rain;
    field_init(&relief, grid.cols, 0.05F, 1.05F, &rng);
    field_init(&rain, grid.cols, 0.12F, 0.9F, &rng);
    for (int row = 0; row < grid.rows; row++) {
        float heights[GRID_MAX_SIDE], moistures[GRID_MAX_SIDE];
        field_next_row(&relief, grid.cols, heights);
        field_next_row(&rain, grid.cols, moistures);
        for (int col = 0; col < grid.cols; col++) {
            const float height = style == TERRAIN_LAKE ? heights[col] - lake_depth(grid, row, col)
                                                       : heights[col] * steepness(grid, row, col);
            classes[row * grid.cols + col] = (uint8_t)ground_at(height, moistures[col]);
        }
    }
    make_margin(grid, classes, 1U << ROCK, 1U << WATER, DIRT);
    make_margin(grid, classes, 1U << GRASS | 1U << FOREST, 1U << WATER | 1U << ROCK, DIRT);
    make_margin(grid, classes, 1U << FOREST, 1U << DIRT, GRASS);
}
