#include "photos.h"

#include <math.h>

#include "../sample.h"
#include "opo/base/macros.h"
#include "opo/base/vector.h"

struct photo_encoder *photo_encoder_new(const struct map_shape *shape, struct arena *arena)
{
    const struct grid photo = {shape->tile_size, shape->tile_size};
    const int tiles = grid_size(shape->grid), values = 3 * grid_size(photo);
    struct photo_encoder *encoder = ARENA_ARRAY(arena, struct photo_encoder, 1);
    int *tile_source = arena_take(arena, SYMMETRY_COUNT, (size_t)tiles * sizeof(int));
    int *value_source = arena_take(arena, SYMMETRY_COUNT, (size_t)values * sizeof(int));
    if (arena->failed)
        return NULL;
    *encoder = (struct photo_encoder){*shape, tile_source, value_source};
    for (int symmetry = 0; symmetry < SYMMETRY_COUNT; symmetry++) {
        for (int i = 0; i < tiles; i++)
            *tile_source++ = symmetry_source(symmetry, shape->grid, i);
        for (int i = 0; i < values; i++)
            *value_source++ = 3 * symmetry_source(symmetry, photo, i / 3) + i % 3;
    }
    return encoder;
}

/* A whole number of both RGB pixels and vectors. */
enum { RUN = 48 };

/* How one map's photos become inputs: a change of grain, then value × gain + shift. */
struct jitter {
    float gain[RUN], shift[RUN]; /* the channels', repeated */
    float sharpness;             /* 0 blurs each 2×2 block of pixels flat, and 1 leaves it */
    float shading; /* how much those blocks' brightness varies; 0 means no change of grain */
    struct rng rng;
};

/* Three maps in four are shown as they are, so that fine shades are still learnt. */
static bool draws_jitter(double strength, struct rng *rng)
{
    return strength > 0 && rng_uniform(rng) <= 0.25;
}

bool photos_jittered(struct augmentation augmentation)
{
    return draws_jitter(augmentation.jitter, &augmentation.rng);
}

/* Colour jitter, so that the model copes with photos from elsewhere. */
static void draw_jitter(struct jitter *jitter, const struct calibration *calibration,
                        double strength, struct rng rng)
{
    float gain[3] = {1, 1, 1}, haze[3] = {0};
    jitter->shading = 0;
    if (draws_jitter(strength, &rng)) {
        const double light = 1 + 0.18 * strength * rng_between(&rng, -1, 1);
        for (int channel = 0; channel < 3; channel++) {
            gain[channel] = (float)(light * (1 + 0.09 * strength * rng_between(&rng, -1, 1)));
            haze[channel] = (float)(0.22 * strength * rng_between(&rng, -1, 1));
        }
        jitter->sharpness = (float)(1 + MIN(strength, 1) * rng_between(&rng, -1, 0.5));
        jitter->shading = (float)(0.75 * strength * rng_uniform(&rng));
        jitter->rng = rng;
    }
    for (int i = 0; i < RUN; i++) {
        jitter->gain[i] = gain[i % 3] * calibration->pixel_scale;
        jitter->shift[i] = haze[i % 3] - calibration->pixel_mean[i % 3] * calibration->pixel_scale;
    }
}

static void change_block(float *const pixels[4], float sharpness, float light, bool is_8_bit)
{
    for (int channel = 0; channel < 3; channel++) {
        float values[4], mean = 0;
        for (int i = 0; i < 4; i++) {
            values[i] = pixels[i][channel];
            mean += values[i] / 4;
        }
        for (int i = 0; i < 4; i++) {
            const float value = light * (mean + sharpness * (values[i] - mean));
            pixels[i][channel] = is_8_bit ? (float)(uint8_t)CLAMP(value + 0.5F, 0, 255) : value;
        }
    }
}

static void change_grain(const struct photo_encoder *encoder, struct jitter *jitter, float *photo)
{
    const int side = encoder->shape.tile_size;
    const int first_row = -rng_below(&jitter->rng, 2), first_col = -rng_below(&jitter->rng, 2);
    for (int row = first_row; row < side; row += 2)
        for (int col = first_col; col < side; col += 2) {
            float *pixels[4]; /* a block that hangs over the edge repeats a pixel */
            for (int i = 0; i < 4; i++)
                pixels[i] = photo + 3 * (CLAMP(row + i / 2, 0, side - 1) * side +
                                         CLAMP(col + i % 2, 0, side - 1));
            const double up = rng_uniform(&jitter->rng), down = rng_uniform(&jitter->rng);
            change_block(pixels, jitter->sharpness, 1 + jitter->shading * (float)(up - down),
                         !encoder->shape.white);
        }
}

ALWAYS_INLINE void recolour_body(const struct jitter *jitter, const float *photo, int count,
                                 float *inputs)
{
    int done = 0;
    for (; done + RUN <= count; done += RUN) {
#pragma omp simd
        for (int i = 0; i < RUN; i++)
            inputs[done + i] = photo[done + i] * jitter->gain[i] + jitter->shift[i];
    }
    for (int i = 0; done + i < count; i++)
        inputs[done + i] = photo[done + i] * jitter->gain[i] + jitter->shift[i];
}
static VECTOR_FUNCTION(recolour,
                       (const struct jitter *jitter, const float *photo, int count, float *inputs),
                       (jitter, photo, count, inputs))

void photos_encode(const struct photo_encoder *encoder, const struct calibration *calibration,
                   const float *photos, const uint8_t *wanted, struct augmentation augmentation,
                   float *inputs)
{
    const int tiles = grid_size(encoder->shape.grid), count = map_tile_bytes(&encoder->shape);
    const int *tile_sources = encoder->tile_sources + augmentation.symmetry * tiles;
    const int *value_sources = encoder->value_sources + augmentation.symmetry * count;
    struct jitter jitter;
    draw_jitter(&jitter, calibration, augmentation.jitter, augmentation.rng);
    for (int tile = 0; tile < tiles; tile++, inputs += count) {
        if (wanted && !wanted[tile])
            continue;
        const float *photo = photos + (size_t)tile_sources[tile] * count;
        if (augmentation.symmetry || jitter.shading > 0) {
            for (int i = 0; i < count; i++)
                inputs[i] = photo[value_sources[i]];
            if (jitter.shading > 0)
                change_grain(encoder, &jitter, inputs);
            photo = inputs;
        }
        recolour(&jitter, photo, count, inputs);
    }
}

void photos_decode(const struct calibration *calibration, const float *inputs, size_t count,
                   float *photos)
{
    for (size_t i = 0; i < count; i++)
        photos[i] = inputs[i] / calibration->pixel_scale + calibration->pixel_mean[i % 3];
}

bool photos_measure(struct calibration *calibration, const struct dataset *data,
                    struct arena *scratch, struct error *err)
{
    const size_t count = (size_t)dataset_counts(data)->sensors * dataset_counts(data)->readings;
    const int maps = dataset_count(data, SPLIT_TRAIN), samples = MIN(maps, PHOTO_SAMPLES);
    float *photos = ARENA_ARRAY(scratch, float, count);
    if (!photos)
        return FAIL_MEMORY(err);
    double sums[3] = {0}, squares[3] = {0};
    for (int sample = 0; sample < samples; sample++) {
        dataset_readings(data, SPLIT_TRAIN, sampled_row(sample, samples, maps), NULL, photos);
        for (const float *pixel = photos; pixel < photos + count; pixel += 3)
#pragma GCC unroll 3
            for (int channel = 0; channel < 3; channel++) {
                sums[channel] += pixel[channel];
                squares[channel] += (double)pixel[channel] * pixel[channel];
            }
    }
    const double pixels = (double)count / 3 * samples;
    const double mean_square = (squares[0] + squares[1] + squares[2]) / pixels / 3;
    double variance = mean_square;
    for (int channel = 0; channel < 3; channel++) {
        const double mean = sums[channel] / pixels;
        calibration->pixel_mean[channel] = (float)mean;
        variance -= mean * mean / 3;
    }
    const double least = dataset_is_8_bit(data) ? 1 : 1e-10 * mean_square + 1e-30;
    calibration->pixel_scale = (float)(1 / sqrt(MAX(variance, least)));
    return true;
}
