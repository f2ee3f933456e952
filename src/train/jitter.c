#include "jitter.h"

#include "opo/base/macros.h"

/* The other maps are shown as they are, so that fine shades are still learnt. */
static const double share_of_maps = 0.25;

struct jitter jitter_draw(double strength, struct rng rng)
{
    struct jitter jitter = {.gain = {1, 1, 1}};
    if (strength == 0 || rng_uniform(&rng) > share_of_maps)
        return jitter;
    const double light = 1 + 0.18 * strength * rng_between(&rng, -1, 1);
    for (int channel = 0; channel < 3; channel++) {
        jitter.gain[channel] = (float)(light * (1 + 0.09 * strength * rng_between(&rng, -1, 1)));
        jitter.haze[channel] = (float)(0.22 * strength * rng_between(&rng, -1, 1));
    }
    jitter.sharpness = (float)(1 + MIN(strength, 1) * rng_between(&rng, -1, 0.5));
    jitter.shading = (float)(0.75 * strength * rng_uniform(&rng));
    jitter.rng = rng;
    return jitter;
}

static void change_block(uint8_t *const pixels[4], float sharpness, float light)
{
    for (int channel = 0; channel < 3; channel++) {
        float values[4], mean = 0;
        for (int i = 0; i < 4; i++) {
            values[i] = pixels[i][channel];
            mean += values[i] / 4;
        }
        for (int i = 0; i < 4; i++) {
            const float value = light * (mean + sharpness * (values[i] - mean));
            pixels[i][channel] = (uint8_t)CLAMP(value + 0.5F, 0, 255);
        }
    }
}

void jitter_grain(struct jitter *jitter, uint8_t *photo, int side)
{
    const int first_row = -rng_below(&jitter->rng, 2), first_col = -rng_below(&jitter->rng, 2);
    for (int row = first_row; row < side; row += 2)
        for (int col = first_col; col < side; col += 2) {
            uint8_t *pixels[4]; /* a block that hangs over the edge repeats a pixel */
            for (int i = 0; i < 4; i++)
                pixels[i] = photo + 3 * (CLAMP(row + i / 2, 0, side - 1) * side +
                                         CLAMP(col + i % 2, 0, side - 1));
            const double up = rng_uniform(&jitter->rng), down = rng_uniform(&jitter->rng);
            change_block(pixels, jitter->sharpness, 1 + jitter->shading * (float)(up - down));
        }
}
