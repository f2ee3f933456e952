#include "unit.h"

#include <lapacke.h>

#include "opo/base/random.h"
#include "opo/predict/muon.h"

enum { LONG = 40, SHORT = 6, COUNT = LONG * SHORT };

/* The step must be the gradient's polar factor, give or take the rounds' known ripple. */
static void check_step(int rows, int cols, uint64_t seed)
{
    struct rng rng = rng_from(seed);
    float gradient[COUNT], weights[COUNT] = {0}, momentum[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        const int axis = rows > cols ? i % cols : i / cols;
        gradient[i] = (float)(rng_normal(&rng) * 1e-3 * pow(0.45, axis));
    }
    float *scratch = calloc(muon_scratch_floats(rows, cols), sizeof *scratch);
    require(scratch);
    const struct adam_step step = {.rate = 1 / (0.2 * sqrt(LONG)), .number = 1};
    muon_update(&step, &(struct muon_matrix){rows, cols, gradient, weights, momentum, scratch});
    free(scratch);

    float values[SHORT], left[COUNT], right[COUNT], work[SHORT];
    require(LAPACKE_sgesvd(LAPACK_ROW_MAJOR, 'S', 'S', rows, cols, gradient, cols, values, left,
                           SHORT, right, cols, work) == 0);
    assert_true(values[0] > 30 * values[SHORT - 1]);
    for (int a = 0; a < SHORT; a++)
        for (int b = 0; b < SHORT; b++) {
            double along = 0;
            for (int i = 0; i < COUNT; i++)
                along -= left[i / cols * SHORT + a] * weights[i] * right[b * cols + i % cols];
            assert_near(along, a == b ? 0.95 : 0, a == b ? 0.3 : 0.02);
        }
}

static void a_step_evens_out_the_singular_values(void **state)
{
    for (uint64_t seed = 0; seed < 5; seed++) {
        check_step(LONG, SHORT, seed);
        check_step(SHORT, LONG, seed);
    }
}

static void without_a_gradient_only_the_decay_acts(void **state)
{
    float gradient[4] = {0}, weights[4] = {1, 2, 3, 4}, momentum[4] = {0}, scratch[64];
    const struct adam_step step = {.rate = 0.5, .weight_decay = 0.5, .number = 1};
    muon_update(&step, &(struct muon_matrix){2, 2, gradient, weights, momentum, scratch});
    for (int i = 0; i < 4; i++)
        assert_near(weights[i], 0.75 * (i + 1), 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_evens_out_the_singular_values),
        cmocka_unit_test(without_a_gradient_only_the_decay_acts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
