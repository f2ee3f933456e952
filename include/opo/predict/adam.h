/* Adam (Kingma and Ba 2015), with decoupled weight decay. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct adam_step {
    double rate, weight_decay;
    int64_t number; /* of this update, from 1 */
};

/* Works value by value, so threads may each take a range. */
void adam_update(const struct adam_step *step, size_t count, const float *gradient, float *weights,
                 float *mean, float *mean_square);
