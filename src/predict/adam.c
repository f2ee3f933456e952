#include "opo/predict/adam.h"

#include <math.h>

#include "opo/base/vector.h"

#include "denormals.h"

static const double MEAN_DECAY = 0.9, SQUARE_DECAY = 0.999;
static const float EPSILON = 1e-8F;

ALWAYS_INLINE void update_body(const struct adam_step *step, size_t count, const float *gradient,
                               float *weights, float *mean, float *mean_square)
{
    /* The two averages start at 0, so early on they are scaled up. */
    const float rate = (float)(step->rate / (1 - pow(MEAN_DECAY, (double)step->number)));
    const float square_scale = (float)(1 / (1 - pow(SQUARE_DECAY, (double)step->number)));
    const float kept = (float)(1 - step->rate * step->weight_decay);
    const float mean_share = (float)(1 - MEAN_DECAY), square_share = (float)(1 - SQUARE_DECAY);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] += mean_share * (gradient[i] - mean[i]);
        mean_square[i] += square_share * (gradient[i] * gradient[i] - mean_square[i]);
        const float change = rate * mean[i] / (sqrtf(square_scale * mean_square[i]) + EPSILON);
        weights[i] = kept * weights[i] - change;
    }
}

static VECTOR_FUNCTION(update,
                       (const struct adam_step *step, size_t count, const float *gradient,
                        float *weights, float *mean, float *mean_square),
                       (step, count, gradient, weights, mean, mean_square))

void adam_update(const struct adam_step *step, size_t count, const float *gradient, float *weights,
                 float *mean, float *mean_square)
{
    const unsigned mode = denormals_flush();
    update(step, count, gradient, weights, mean, mean_square);
    denormals_restore(mode);
}
