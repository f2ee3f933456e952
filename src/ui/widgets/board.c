/* Placing a board and painting its picture. A cell is 2 by 2 half cells, and shows two colours. */
#include "board.h"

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

struct board board_place(struct area area, struct grid grid, struct tile cursor)
{
    enum { TALLEST_TILE = 16 };
    struct board board = {.grid = grid, .tile_width = 2, .tile_height = 1};
    const int widest = 2 * area.width / MAX(grid.cols, 1);
    const int tallest = MIN(2 * area.height / MAX(grid.rows, 1), TALLEST_TILE);
    for (int height = 2; height <= tallest; height++) {
        int width = MIN(widest, 2 * height);
        width -= width % 2 && height % 2;
        /* Beyond the smallest sizes there is choice enough to keep tiles square. */
        if (tile_shape_allowed(width, height) && (height == 2 || width >= 2 * height - 1)) {
            board.tile_width = width;
            board.tile_height = height;
        }
    }
    board.shown.cols = MIN(grid.cols, 2 * area.width / board.tile_width);
    board.shown.rows = MIN(grid.rows, 2 * area.height / board.tile_height);
    board.first.col = scroll_to(cursor.col, board.shown.cols, grid.cols);
    board.first.row = scroll_to(cursor.row, board.shown.rows, grid.rows);
    board.area = area_centre(area, (board.shown.cols * board.tile_width + 1) / 2,
                             (board.shown.rows * board.tile_height + 1) / 2);
    return board;
}

int board_tile_at(const struct board *board, int half_x, int half_y)
{
    const struct tile tile = {
        board->first.row + MIN(half_y / board->tile_height, board->shown.rows - 1),
        board->first.col + MIN(half_x / board->tile_width, board->shown.cols - 1),
    };
    return grid_index(board->grid, tile);
}

/* The colour of a tile's half cell (x, y). */
typedef uint32_t sampler(const struct board *board, const void *context, int tile, int x, int y);

static void paint(const struct board *board, sampler *sample, const void *context)
{
    for (int y = 0; y < board->area.height; y++) {
        for (int x = 0; x < board->area.width; x++) {
            uint32_t quarters[4];
            int tiles[4];
            for (int q = 0; q < 4; q++) {
                const int half_x = 2 * x + q % 2, half_y = 2 * y + q / 2;
                tiles[q] = board_tile_at(board, half_x, half_y);
                quarters[q] = sample(board, context, tiles[q], half_x % board->tile_width,
                                     half_y % board->tile_height);
            }
            /* The second quarter is beside the first, and the third below it. */
            const int other = tiles[0] != tiles[1] ? 1 : 2;
            draw_halves(board->area, x, y, other == 1 ? U'▌' : U'▀',
                        blend(quarters[0], quarters[3 - other]),
                        blend(quarters[other], quarters[3]));
        }
    }
}

struct flat_tiles {
    tile_colour *colour;
    const void *context;
};

static uint32_t sample_flat(const struct board *board, const void *context, int tile, int x, int y)
{
    (void)board, (void)x, (void)y;
    const struct flat_tiles *flat = context;
    return flat->colour(flat->context, tile);
}

void board_paint(const struct board *board, tile_colour *colour, const void *context)
{
    paint(board, sample_flat, &(struct flat_tiles){colour, context});
}

struct heat {
    const double *doubles;
    const float *floats;
    struct scale scale;
};

static uint32_t heat_colour(const void *context, int tile)
{
    const struct heat *heat = context;
    return scale_colour(heat->scale, heat->doubles ? heat->doubles[tile] : heat->floats[tile]);
}

void board_heat(const struct board *board, const double *values, struct scale scale)
{
    board_paint(board, heat_colour, &(struct heat){.doubles = values, .scale = scale});
}

void board_heat_floats(const struct board *board, const float *values, struct scale scale)
{
    board_paint(board, heat_colour, &(struct heat){.floats = values, .scale = scale});
}

uint32_t board_fog(struct grid grid, int tile)
{
    const struct tile place = grid_tile(grid, tile);
    return (place.row + place.col) % 2 ? COLOUR_FOG : COLOUR_FOG - 0x0a0a0a;
}

struct coverage {
    struct grid grid;
    const uint8_t *seen;
};

static uint32_t coverage_colour(const void *context, int tile)
{
    const struct coverage *coverage = context;
    return coverage->seen && coverage->seen[tile] ? COLOUR_SEEN : board_fog(coverage->grid, tile);
}

void board_coverage(const struct board *board, const uint8_t *seen)
{
    board_paint(board, coverage_colour, &(struct coverage){board->grid, seen});
}

struct photos {
    const uint8_t *pixels, *seen;
    int size;
};

/* The mean of the photo's pixels under the half cell. */
static uint32_t sample_photo(const struct board *board, const void *context, int tile, int x, int y)
{
    const struct photos *photos = context;
    if (photos->seen && !photos->seen[tile])
        return board_fog(board->grid, tile);
    const int size = photos->size;
    const int left = x * size / board->tile_width, top = y * size / board->tile_height;
    const int right = MAX((x + 1) * size / board->tile_width, left + 1);
    const int bottom = MAX((y + 1) * size / board->tile_height, top + 1);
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
static void stroke_photos(const struct board *board, const struct photos *photos)
{
    enum { MOST_PIXELS = 1 << 18 };
    const int size = photos->size, rows = board->shown.rows * size, cols = board->shown.cols * size;
    const double width = board->tile_width / 2.0 / size, height = board->tile_height / 2.0 / size;
    for (int i = 0; (int64_t)rows * cols <= MOST_PIXELS && i < rows * cols; i++) {
        const int row = i / cols, col = i % cols;
        const int tile = grid_index(board->grid, (struct tile){board->first.row + row / size,
                                                               board->first.col + col / size});
        if (photos->seen && !photos->seen[tile])
            continue;
        const uint8_t *rgb =
            photos->pixels + (((size_t)tile * size + row % size) * size + col % size) * 3;
        stroke_box(board->area, (struct place){col * width, row * height},
                   (struct place){(col + 1) * width, (row + 1) * height},
                   colour_from(rgb[0], rgb[1], rgb[2]));
    }
}

void board_photos(const struct board *board, const uint8_t *photos, int tile_size,
                  const uint8_t *seen)
{
    const struct photos picture = {photos, seen, tile_size};
    paint(board, sample_photo, &picture);
    if (area_takes_strokes(board->area))
        stroke_photos(board, &picture);
}

void board_dim(const struct board *board, double share)
{
    for (int y = 0; y < board->area.height; y++) {
        for (int x = 0; x < board->area.width; x++) {
            struct cell *cell = area_cell(board->area, x, y);
            if (cell->flags & CELL_PICTURE) {
                cell->ink = colour_mix(cell->ink, 0, share);
                cell->paper = colour_mix(cell->paper, 0, share);
            }
        }
    }
}
