/* Placing a tilemap and painting its picture. A cell is 2 by 2 half cells, and shows two colours.
 */
#include "tilemap.h"

#include "../terminal/strokes.h"
#include "opo/base/macros.h"

/* The mean of two colours, or exactly the one if they are the same. */
static uint32_t blend(uint32_t a, uint32_t b)
{
    return a == b ? a : colour_mix(a, b, 0.5);
}

/* A half cell is twice as high as wide, so a square tile is twice as many across as down. */
static bool tile_shape_allowed(int width, int height)
{
    const bool splits_both_ways = width % 2 && height % 2;
    return !splits_both_ways && 2 * width >= 3 * height && 2 * width <= 5 * height;
}

static int scroll_to(int cursor, int shown, int total)
{
    return CLAMP(cursor - shown / 2, 0, total - shown);
}

struct tilemap tilemap_place(struct area area, struct grid grid, struct tile cursor)
{
    enum { TALLEST_TILE = 16 };
    struct tilemap map = {.grid = grid, .tile_width = 2, .tile_height = 1};
    const int widest = 2 * area.width / MAX(grid.cols, 1);
    const int tallest = MIN(2 * area.height / MAX(grid.rows, 1), TALLEST_TILE);
    for (int height = 2; height <= tallest; height++) {
        int width = MIN(widest, 2 * height);
        width -= width % 2 && height % 2;
        /* Beyond the smallest sizes there is choice enough to keep tiles square. */
        if (tile_shape_allowed(width, height) && (height == 2 || width >= 2 * height - 1)) {
            map.tile_width = width;
            map.tile_height = height;
        }
    }
    map.shown.cols = MIN(grid.cols, 2 * area.width / map.tile_width);
    map.shown.rows = MIN(grid.rows, 2 * area.height / map.tile_height);
    map.first.col = scroll_to(cursor.col, map.shown.cols, grid.cols);
    map.first.row = scroll_to(cursor.row, map.shown.rows, grid.rows);
    map.area = area_centre(area, (map.shown.cols * map.tile_width + 1) / 2,
                           (map.shown.rows * map.tile_height + 1) / 2);
    return map;
}

int tilemap_tile_at(const struct tilemap *map, int half_x, int half_y)
{
    const struct tile tile = {
        map->first.row + MIN(half_y / map->tile_height, map->shown.rows - 1),
        map->first.col + MIN(half_x / map->tile_width, map->shown.cols - 1),
    };
    return grid_index(map->grid, tile);
}

void tilemap_paint(const struct tilemap *map, tile_colour *colour, const void *context)
{
    for (int y = 0; y < map->area.height; y++) {
        for (int x = 0; x < map->area.width; x++) {
            uint32_t quarters[4];
            int tiles[4];
            for (int q = 0; q < 4; q++) {
                const int half_x = 2 * x + q % 2, half_y = 2 * y + q / 2;
                tiles[q] = tilemap_tile_at(map, half_x, half_y);
                quarters[q] =
                    colour(context, (struct half_cell){map, tiles[q], half_x % map->tile_width,
                                                       half_y % map->tile_height});
            }
            /* The second quarter is beside the first, and the third below it. */
            const int other = tiles[0] != tiles[1] ? 1 : 2;
            draw_halves(map->area, x, y, other == 1 ? U'▌' : U'▀',
                        blend(quarters[0], quarters[3 - other]),
                        blend(quarters[other], quarters[3]));
        }
    }
}

uint32_t tilemap_fog(struct grid grid, int tile)
{
    const struct tile place = grid_tile(grid, tile);
    return (place.row + place.col) % 2 ? COLOUR_FOG : COLOUR_FOG - 0x0a0a0a;
}

struct photos {
    const uint8_t *pixels, *seen;
    int size;
};

/* The mean of the photo's pixels under the half cell. */
static uint32_t sample_photo(const void *context, struct half_cell at)
{
    const struct tilemap *map = at.map;
    const int tile = at.tile, x = at.x, y = at.y;
    const struct photos *photos = context;
    if (photos->seen && !photos->seen[tile])
        return tilemap_fog(map->grid, tile);
    const int size = photos->size;
    const int left = x * size / map->tile_width, top = y * size / map->tile_height;
    const int right = MAX((x + 1) * size / map->tile_width, left + 1);
    const int bottom = MAX((y + 1) * size / map->tile_height, top + 1);
    const uint8_t *photo = photos->pixels + (size_t)tile * size * size * 3;
    int sum[3] = {0};
    for (int row = top; row < bottom; row++)
        for (int col = left; col < right; col++)
            for (int c = 0; c < 3; c++)
                sum[c] += photo[(row * size + col) * 3 + c];
    const int count = (bottom - top) * (right - left);
    return colour_from(sum[0] / count, sum[1] / count, sum[2] / count);
}

/* A figure has room for every pixel of a map that is not huge. */
static void stroke_photos(const struct tilemap *map, const struct photos *photos)
{
    enum { MOST_PIXELS = 1 << 18 };
    const int size = photos->size, rows = map->shown.rows * size, cols = map->shown.cols * size;
    const double width = map->tile_width / 2.0 / size, height = map->tile_height / 2.0 / size;
    for (int i = 0; (int64_t)rows * cols <= MOST_PIXELS && i < rows * cols; i++) {
        const int row = i / cols, col = i % cols;
        const int tile = grid_index(
            map->grid, (struct tile){map->first.row + row / size, map->first.col + col / size});
        if (photos->seen && !photos->seen[tile])
            continue;
        const uint8_t *rgb =
            photos->pixels + (((size_t)tile * size + row % size) * size + col % size) * 3;
        stroke_box(map->area, (struct place){col * width, row * height},
                   (struct place){(col + 1) * width, (row + 1) * height},
                   colour_from(rgb[0], rgb[1], rgb[2]));
    }
}

void tilemap_photos(const struct tilemap *map, const uint8_t *photos, int tile_size,
                    const uint8_t *seen)
{
    const struct photos picture = {photos, seen, tile_size};
    tilemap_paint(map, sample_photo, &picture);
    if (area_takes_strokes(map->area))
        stroke_photos(map, &picture);
}
