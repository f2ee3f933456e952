/* An interval is judged by how often it covers the truth. */
#include <stdbool.h>

#include "opo/base/random.h"
#include "opo/study/interval.h"
#include "unit.h"

enum { TRIALS = 600, ROWS = 400 };

/* Standard normal, with this correlation between neighbours. */
static void autoregression(struct rng *rng, double correlation, double *values, int count)
{
    double value = rng_normal(rng);
    for (int t = 0; t < count; t++)
        values[t] = value =
            correlation * value + sqrt(1 - correlation * correlation) * rng_normal(rng);
}

static bool covers(struct interval interval, double truth)
{
    return interval.low <= truth && truth <= interval.high;
}

/* Most rows have no regret, and the rest come in spells. The optimum is negative. */
static void intervals_cover_rows_in_time_order(void **state)
{
    (void)state;
    static const double correlations[] = {0, 0.7, 0.9};
    const double mean_regret = exp(-0.125) / sqrt(2 * M_PI) - 0.25 * erfc(0.5 / sqrt(2));
    struct rng rng = rng_from(1);
    for (int c = 0; c < 3; c++) {
        int regrets = 0, differences = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            double z[ROWS], optimal[ROWS], chosen[ROWS], other[ROWS];
            autoregression(&rng, correlations[c], z, ROWS);
            for (int t = 0; t < ROWS; t++) {
                optimal[t] = -rng_between(&rng, 5, 15);
                chosen[t] = optimal[t] + fmax(z[t] - 0.5, 0);
                other[t] = chosen[t] + 0.2 + z[t];
            }
            regrets += covers(interval_of_regret(chosen, optimal, ROWS), mean_regret / 10);
            differences += covers(interval_of_difference(other, chosen, optimal, ROWS), 0.02);
        }
        assert_in_range(regrets, 0.90 * TRIALS, 0.98 * TRIALS);
        assert_in_range(differences, 0.92 * TRIALS, 0.98 * TRIALS);
    }
}

/* With all n − 1 cosines, the estimate is the sample variance. */
static void a_few_rows_get_students_interval(void **state)
{
    (void)state;
    const double a[] = {1, 4, 2, 5, 3}, zeros[5] = {0};
    const struct interval five = interval_of_difference(a, zeros, NULL, 5);
    assert_near(five.value, 3, 1e-12);
    assert_near(five.high, 3 + 2.776 * sqrt(2.5 / 5), 1e-9);
    assert_near(interval_times(five, -2).low, -2 * five.high, 1e-12);
    assert_true(isnan(interval_of_difference(a, zeros, NULL, 1).low));
    assert_true(interval_of_regret(a, a, 5).high == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_rows_in_time_order),
        cmocka_unit_test(a_few_rows_get_students_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
