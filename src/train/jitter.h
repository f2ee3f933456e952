/* Random changes to training photos, so that the model copes with photos from elsewhere. */
#pragma once

#include "opo/base/random.h"

/* How one map's photos change. */
struct jitter {
    float gain[3], haze[3]; /* by channel; haze is in standard deviations of the pixels */
    float sharpness;        /* 0 blurs each 2×2 block of pixels flat, and 1 leaves it */
    float shading; /* how much those blocks' brightness varies; 0 means no change of grain */
    struct rng rng;
};

/* Strength 0 changes nothing. */
struct jitter jitter_draw(double strength, struct rng rng);

/* photo (side, side, RGB) */
void jitter_grain(struct jitter *jitter, uint8_t *photo, int side);
