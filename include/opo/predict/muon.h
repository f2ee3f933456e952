/* Muon (Jordan et al. 2024): a matrix moves along its momentum with all singular values made about
 * equal, so that rare directions are learnt as fast as common ones. */
#pragma once

#include "opo/predict/adam.h"

/* A row-major matrix with all that its update needs. */
struct muon_matrix {
    int rows, cols;
    const float *gradient;
    float *weights, *momentum;
    float *scratch; /* (muon_scratch_floats()) */
};

size_t muon_scratch_floats(int rows, int cols);

/* Scaled so that the rate and the weight decay mean what they do for Adam. */
void muon_update(const struct adam_step *step, const struct muon_matrix *matrix);
