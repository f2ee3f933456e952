/* Photos as a model's inputs, and the augmentation that only maps allow. */
#pragma once

#include "../statistics.h"
#include "opo/base/random.h"

/* How a training row is varied. Zero leaves it as it is. */
struct augmentation {
    int symmetry;
    double jitter;
    struct rng rng;
};

struct photo_encoder {
    struct map_shape shape;
    int *tile_sources;  /* (SYMMETRY_COUNT, tiles) */
    int *value_sources; /* (SYMMETRY_COUNT, values of a photo) */
};

/* NULL if the arena has failed. */
struct photo_encoder *photo_encoder_new(const struct map_shape *shape, struct arena *arena);

/* Sets the inputs of the wanted tiles, or of all with NULL. */
void photos_encode(const struct photo_encoder *encoder, const struct calibration *calibration,
                   const float *photos, const uint8_t *wanted, struct augmentation augmentation,
                   float *inputs);

/* Whether the augmentation changes the colours. */
bool photos_jittered(struct augmentation augmentation);

/* The photos that `count` inputs stand for. */
void photos_decode(const struct calibration *calibration, const float *inputs, size_t count,
                   float *photos);

/* Sets pixel_mean and pixel_scale. */
bool photos_measure(struct calibration *calibration, const struct dataset *data,
                    struct arena *scratch, struct error *err);
