#include "opo/predict/muon.h"

#include <cblas.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "opo/base/macros.h"

#include "denormals.h"

enum { ROUNDS = 5, SQUARES = 4 };

static const float MOMENTUM = 0.9F;
static const double ADAM_STEP_SIZE = 0.2; /* Adam's usual root mean square step, at rate 1 */

size_t muon_scratch_floats(int rows, int cols)
{
    const size_t side = (size_t)MIN(rows, cols);
    return (size_t)rows * cols + SQUARES * side * side;
}

static void product(int side, float scale, const float *a, const float *b, float kept, float *out)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, side, side, scale, a, side, b,
                side, kept, out, side);
}

/* A Newton-Schulz round multiplies X by P = a + bG + cG², where G is X's Gram matrix; the next G is
 * then PGP. So the rounds need only small square matrices, and `factor` gathers their product. */
static void whitening_factor(int side, float *gram, float *factor, float *round, float *spare)
{
    const float a = 3.4445F, b = -4.775F, c = 2.0315F;
    const int count = side * side;
    memset(factor, 0, (size_t)count * sizeof *factor);
    for (int i = 0; i < count; i += side + 1)
        factor[i] = 1;
    for (int done = 0; done < ROUNDS; done++) {
        memcpy(round, gram, (size_t)count * sizeof *round);
        product(side, c, gram, gram, b, round);
        for (int i = 0; i < count; i += side + 1)
            round[i] += a;
        product(side, 1, factor, round, 0, spare);
        memcpy(factor, spare, (size_t)count * sizeof *factor);
        product(side, 1, gram, round, 0, spare);
        product(side, 1, round, spare, 0, gram);
    }
}

void muon_update(const struct adam_step *step, const struct muon_matrix *matrix)
{
    const int rows = matrix->rows, cols = matrix->cols, side = MIN(rows, cols), count = rows * cols;
    const bool tall = rows >= cols;
    float *direction = matrix->scratch, *gram = direction + count, *factor = gram + side * side;
    const unsigned mode = denormals_flush();
#pragma omp simd
    for (int i = 0; i < count; i++) {
        matrix->momentum[i] += (1 - MOMENTUM) * (matrix->gradient[i] - matrix->momentum[i]);
        direction[i] = MOMENTUM * matrix->momentum[i] + (1 - MOMENTUM) * matrix->gradient[i];
    }
    /* With norm 1 no singular value is above 1, as the rounds require. */
    const float norm = sqrtf(cblas_sdot(count, direction, 1, direction, 1)) + 1e-12F;
    cblas_sscal(count, 1 / norm, direction, 1);
    cblas_sgemm(CblasRowMajor, tall ? CblasTrans : CblasNoTrans, tall ? CblasNoTrans : CblasTrans,
                side, side, MAX(rows, cols), 1, direction, cols, direction, cols, 0, gram, side);
    whitening_factor(side, gram, factor, factor + side * side, factor + 2 * side * side);

    const float length = (float)(step->rate * ADAM_STEP_SIZE * sqrt(MAX(rows, cols)));
    const float kept = (float)(1 - step->rate * step->weight_decay);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, cols, side, -length,
                tall ? direction : factor, side, tall ? factor : direction, cols, kept,
                matrix->weights, cols);
    denormals_restore(mode);
}
