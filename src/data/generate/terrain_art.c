/* Tiles are cut from one seamless sheet of texture per class, and laid over each other from dirt
 * upwards. A layer covers the pixels where enough of the tiles around belong to it, so borders are
 * round and reach a little into the next tile. That is quick enough to need no cache. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "terrain.h"

enum {
    SHEET_TILES = 16,  /* along a side */
    PATTERNS = 1 << 9, /* of which tiles in a 3×3 block belong to a layer */
    FULL_COVER = 160,
    RAGGEDNESS = 56, /* added to the cover, at most */
    RIM_LEVEL = 92,
    INNER_LEVEL = 112,
};

/* Every array holds whole tiles of RGB bytes, so that painting treats all bytes alike. */
struct terrain_art {
    int tile_size, tile_bytes;
    uint8_t *inner[GROUND_COUNT], *rim[GROUND_COUNT], *ragged; /* sheets */
    uint8_t *cover;                                            /* a tile for each pattern */
};

/* Value noise in [-1, 1] that repeats with the sheet. */
struct noise {
    int cells;
    float values[64][64];
};

struct noises {
    struct noise broad, medium, fine;
};

struct colour {
    float red, green, blue;
};

static void noise_init(struct noise *noise, int cells, struct rng *rng)
{
    noise->cells = cells;
    for (int y = 0; y < cells; y++)
        for (int x = 0; x < cells; x++)
            noise->values[y][x] = (float)rng_between(rng, -1, 1);
}

static float ease(float t)
{
    return t * t * (3 - 2 * t);
}

/* y and x are in tiles, and not negative. */
static float noise_at(const struct noise *noise, float y, float x)
{
    const float scale = (float)noise->cells / SHEET_TILES;
    const int wrap = noise->cells - 1, top = (int)(y * scale), left = (int)(x * scale);
    const float down = ease(y * scale - (float)top), right = ease(x * scale - (float)left);
    const float *above = noise->values[top & wrap], *below = noise->values[(top + 1) & wrap];
    const float upper = above[left & wrap] * (1 - right) + above[(left + 1) & wrap] * right;
    const float lower = below[left & wrap] * (1 - right) + below[(left + 1) & wrap] * right;
    return upper * (1 - down) + lower * down;
}

/* Round crowns, two to a tile's side, lit from the top left; -1 in the gaps between them. */
static float canopy_light(const struct noise *jitter, float y, float x)
{
    const int row = (int)(2 * y);
    const float shifted = 2 * x + 0.5F * (float)(row % 2);
    const int col = (int)shifted;
    const float *random = &jitter->values[row][2 * (col % (2 * SHEET_TILES))];
    const float dy = 2 * y - (float)row - 0.5F - 0.15F * random[0];
    const float dx = shifted - (float)col - 0.5F - 0.15F * random[1];
    return dy * dy + dx * dx > 0.3F ? -1 : 0.25F - 1.3F * (dy + dx) + 0.3F * random[1];
}

static void put_colour(uint8_t *pixel, struct colour base, struct colour swing, float light)
{
    pixel[0] = (uint8_t)CLAMP(base.red + swing.red * light, 0, 255);
    pixel[1] = (uint8_t)CLAMP(base.green + swing.green * light, 0, 255);
    pixel[2] = (uint8_t)CLAMP(base.blue + swing.blue * light, 0, 255);
}

static void draw_pixel(struct terrain_art *art, const struct noises *noises, float y, float x,
                       float grain, size_t at)
{
    /* The inner colours lie near five entries of the 256-colour palette. */
    static const struct {
        struct colour inner, rim, swing;
    } palette[GROUND_COUNT] = {
        [GRASS] = {{135, 178, 88}, {168, 180, 104}, {13, 11, 9}},
        [DIRT] = {{214, 180, 130}, {214, 180, 130}, {11, 11, 12}},
        [FOREST] = {{28, 98, 44}, {74, 128, 62}, {20, 32, 14}},
        [WATER] = {{30, 104, 176}, {128, 196, 214}, {11, 12, 10}},
        [ROCK] = {{130, 130, 136}, {132, 114, 98}, {30, 30, 29}},
    };
    const float broad = noise_at(&noises->broad, y, x), medium = noise_at(&noises->medium, y, x);
    const float fine = noise_at(&noises->fine, y, x);
    const float slope = medium - noise_at(&noises->medium, y + 0.15F, x + 0.15F);
    const float ripple = noise_at(&noises->medium, 2 * y, x);
    const float light[GROUND_COUNT] = {
        [GRASS] = 0.7F * broad + 0.4F * fine + 0.4F * grain,
        [DIRT] = 0.6F * medium - 0.4F * broad + (grain < -0.94F ? -1.8F : 0.3F * grain),
        [FOREST] = canopy_light(&noises->fine, y, x) + 0.2F * broad,
        [WATER] = 0.6F * broad + (ripple > 0.62F ? 2 : 0.4F * ripple),
        [ROCK] = -1.9F * slope + 0.3F * medium + 0.2F * grain,
    };
    for (int ground = 0; ground < GROUND_COUNT; ground++) {
        const struct colour swing = palette[ground].swing;
        put_colour(art->inner[ground] + at, palette[ground].inner, swing, light[ground]);
        put_colour(art->rim[ground] + at, palette[ground].rim, swing, 0.5F * fine);
    }
    memset(art->ragged + at, (int)(RAGGEDNESS * (0.5F + 0.3F * medium + 0.2F * fine)), 3);
}

static void draw_sheets(struct terrain_art *art)
{
    struct noises noises;
    struct rng rng = rng_from(TERRAIN_VERSION);
    noise_init(&noises.broad, 8, &rng);
    noise_init(&noises.medium, 32, &rng);
    noise_init(&noises.fine, 64, &rng);
    const float pixel = 1 / (float)art->tile_size;
    size_t at = 0;
    for (int row = 0; row < SHEET_TILES; row++)
        for (int col = 0; col < SHEET_TILES; col++)
            for (int y = 0; y < art->tile_size; y++)
                for (int x = 0; x < art->tile_size; x++, at += 3)
                    draw_pixel(art, &noises, (float)row + pixel * ((float)y + 0.5F),
                               (float)col + pixel * ((float)x + 0.5F),
                               (float)rng_between(&rng, -1, 1), at);
}

/* How much the tile at `offset` (-1, 0 or 1) counts for a pixel, along one axis. */
static float influence(int offset, int pixel, int tile_size)
{
    const float along = ((float)pixel + 0.5F) / (float)tile_size;
    const float before = ease(MAX(0.5F - 0.8F * along, 0));
    const float after = ease(MAX(0.5F - 0.8F * (1 - along), 0));
    return offset < 0 ? before : offset > 0 ? after : 1 - before - after;
}

static void draw_covers(struct terrain_art *art)
{
    const size_t bytes = (size_t)art->tile_bytes;
    for (int neighbour = 0; neighbour < 9; neighbour++) {
        const size_t alone = (size_t)1 << neighbour;
        uint8_t *own = art->cover + alone * bytes;
        for (int y = 0; y < art->tile_size; y++)
            for (int x = 0; x < art->tile_size; x++) {
                const float weight = influence(neighbour / 3 - 1, y, art->tile_size) *
                                     influence(neighbour % 3 - 1, x, art->tile_size);
                memset(own + 3 * (y * art->tile_size + x), (int)lroundf(FULL_COVER * weight), 3);
            }
        for (size_t others = 1; others < alone; others++)
            for (size_t i = 0; i < bytes; i++)
                own[others * bytes + i] = own[i] + art->cover[others * bytes + i];
    }
}

struct terrain_art *terrain_art_new(int tile_size, struct arena *arena)
{
    struct terrain_art *art = ARENA_ARRAY(arena, struct terrain_art, 1);
    if (!art)
        return NULL;
    *art = (struct terrain_art){.tile_size = tile_size, .tile_bytes = 3 * tile_size * tile_size};
    const int sheet_bytes = SHEET_TILES * SHEET_TILES * art->tile_bytes;
    for (int ground = 0; ground < GROUND_COUNT; ground++) {
        art->inner[ground] = ARENA_ARRAY(arena, uint8_t, sheet_bytes);
        art->rim[ground] = ARENA_ARRAY(arena, uint8_t, sheet_bytes);
    }
    art->ragged = ARENA_ARRAY(arena, uint8_t, sheet_bytes);
    art->cover = ARENA_ARRAY(arena, uint8_t, PATTERNS * art->tile_bytes);
    if (arena->failed)
        return NULL;
    draw_sheets(art);
    draw_covers(art);
    return art;
}

ALWAYS_INLINE void paint_layer(const struct terrain_art *art, int ground, unsigned pattern,
                               size_t place, uint8_t *restrict photo)
{
    const int bytes = art->tile_bytes;
    const uint8_t *inner = art->inner[ground] + place, *rim = art->rim[ground] + place;
    const uint8_t *ragged = art->ragged + place, *cover = art->cover + pattern * (size_t)bytes;
#pragma omp simd
    for (int i = 0; i < bytes; i++) {
        const uint8_t level = cover[i] + ragged[i];
        const uint8_t inside = level > INNER_LEVEL ? 0xff : 0, near = level > RIM_LEVEL ? 0xff : 0;
        photo[i] = (inner[i] & inside) | (rim[i] & near & ~inside) | (photo[i] & ~near);
    }
}

ALWAYS_INLINE void paint_tile_body(const struct terrain_art *art, const unsigned *patterns,
                                   size_t place, uint8_t *photo)
{
    int lowest = DIRT;
    for (int ground = 0; ground < GROUND_COUNT; ground++)
        if (patterns[ground] == PATTERNS - 1)
            lowest = ground;
    memcpy(photo, art->inner[lowest] + place, (size_t)art->tile_bytes);
    for (int ground = 0; ground < GROUND_COUNT; ground++)
        if (patterns[ground] && patterns[ground] != PATTERNS - 1 && ground != DIRT)
            paint_layer(art, ground, patterns[ground], place, photo);
}

static VECTOR_FUNCTION(paint_tile,
                       (const struct terrain_art *art, const unsigned *patterns, size_t place,
                        uint8_t *photo),
                       (art, patterns, place, photo))

/* Past the map's edge, the edge goes on. */
static void find_patterns(struct grid grid, const uint8_t *classes, int row, int col,
                          unsigned *patterns)
{
    const int rows[] = {MAX(row - 1, 0), row, MIN(row + 1, grid.rows - 1)};
    const int cols[] = {MAX(col - 1, 0), col, MIN(col + 1, grid.cols - 1)};
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 3; c++)
            patterns[classes[rows[r] * grid.cols + cols[c]]] |= 1U << (3 * r + c);
    patterns[GRASS] |= patterns[FOREST]; /* trees stand on grass */
}

void terrain_art_paint(const struct terrain_art *art, struct grid grid, const uint8_t *classes,
                       struct rng rng, struct tile_run run, uint8_t *photos)
{
    const int top = rng_below(&rng, SHEET_TILES), left = rng_below(&rng, SHEET_TILES);
    const size_t bytes = (size_t)art->tile_bytes;
    for (int i = 0; i < run.count; i++) {
        if (run.wanted && !run.wanted[run.first + i])
            continue;
        const int row = (run.first + i) / grid.cols, col = (run.first + i) % grid.cols;
        unsigned patterns[GROUND_COUNT] = {0};
        find_patterns(grid, classes, row, col, patterns);
        const int cut = (top + row) % SHEET_TILES * SHEET_TILES + (left + col) % SHEET_TILES;
        paint_tile(art, patterns, (size_t)cut * bytes, photos + (size_t)i * bytes);
    }
}

void terrain_art_cloud(const struct terrain_art *art, struct grid grid, struct tile_run run,
                       uint8_t *photos)
{
    const size_t bytes = (size_t)art->tile_bytes;
    for (int i = 0; i < run.count; i++) {
        const struct tile tile = grid_tile(grid, run.first + i);
        const double across = (tile.row + 0.5) / grid.rows - (tile.col + 0.5) / grid.cols;
        if (fabs(across) > 0.21 || (run.wanted && !run.wanted[run.first + i]))
            continue;
        const int cut = tile.row % SHEET_TILES * SHEET_TILES + tile.col % SHEET_TILES;
        for (size_t k = 0; k < bytes; k++)
            photos[i * bytes + k] = (uint8_t)(200 + art->ragged[cut * bytes + k] / 2);
    }
}
