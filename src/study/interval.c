/* The equal-weighted cosine estimator of the long-run variance, with Student's t (Müller 2007;
 * Lazarus, Lewis, Stock and Watson 2018), for a ratio R = Σy ÷ Σw by the delta method:
 *
 *     e_t = y_t − R w_t,   Λ_j = √2 Σ_t e_t cos(πj(t + ½)/n),   R ± t_ν √(Σ_{j≤ν} Λ_j² / ν) ÷ Σw
 *
 * The ν slowest cosines vary as the sum itself does, also if neighbouring rows are alike. */
#include "opo/study/interval.h"

#include <math.h>
#include <stdbool.h>

#include "opo/base/macros.h"
#include "opo/base/mean.h"

enum { FEWEST_COSINES = 2, USUAL_COSINES = 8, MOST_COSINES = 48 };

struct paired_rows {
    const double *a, *b, *base;
    int count;
    bool absolute;
};

static double weight(const struct paired_rows *rows, int t)
{
    return rows->base ? fabs(rows->base[t]) : 1;
}

static double residual(const struct paired_rows *rows, int t, double ratio)
{
    const double difference = rows->a[t] - rows->b[t];
    return (rows->absolute ? fabs(difference) : difference) - ratio * weight(rows, t);
}

/* Few enough that the spectrum of an autoregression with the rows' own correlation is flat. */
static int cosines_for(const struct paired_rows *rows, double ratio)
{
    double squares = 0, products = 0;
    for (int t = 0; t < rows->count; t++) {
        const double here = residual(rows, t, ratio);
        squares += here * here;
        products += t > 0 ? here * residual(rows, t - 1, ratio) : 0;
    }
    const double correlation = fmax(products / squares, 1e-6), n = rows->count;
    const double flat = 0.08 * n * (1 - correlation) / sqrt(correlation);
    const int cosines = (int)fmin(flat, CLAMP(0.4 * sqrt(n), USUAL_COSINES, MOST_COSINES));
    return MIN(MAX(cosines, FEWEST_COSINES), rows->count - 1);
}

static struct interval estimate_ratio(const struct paired_rows *rows)
{
    double sum = 0, total = 0, sums[MOST_COSINES] = {0}, squares = 0;
    for (int t = 0; t < rows->count; t++) {
        sum += residual(rows, t, 0);
        total += weight(rows, t);
    }
    const double ratio = sum == 0 ? 0 : sum / total;
    if (rows->count < 2)
        return (struct interval){ratio, NAN, NAN};
    const int cosines = cosines_for(rows, ratio);
    for (int t = 0; t < rows->count; t++) {
        const double e = residual(rows, t, ratio), first = cos(M_PI * (t + 0.5) / rows->count);
        double before = 1, cosine = first;
        for (int j = 0; j < cosines; j++) { /* Chebyshev's recurrence */
            const double next = 2 * first * cosine - before;
            sums[j] += e * cosine;
            before = cosine;
            cosine = next;
        }
    }
    for (int j = 0; j < cosines; j++)
        squares += 2 * sums[j] * sums[j];
    const double margin =
        squares > 0 ? student_quantile(cosines) * sqrt(squares / cosines) / total : 0;
    return (struct interval){ratio, ratio - margin, ratio + margin};
}

struct interval interval_of_difference(const double *a, const double *b, const double *base,
                                       int rows)
{
    return estimate_ratio(&(struct paired_rows){a, b, base, rows, false});
}

struct interval interval_of_saving(const double *a, const double *b, const double *optimal,
                                   int rows)
{
    double total = 0;
    for (int t = 0; t < rows; t++)
        total += fabs(optimal[t]);
    return total > 0 ? interval_times(interval_of_difference(a, b, optimal, rows), total / rows)
                     : interval_of_difference(a, b, NULL, rows);
}

/* Regrets are skewed, so the interval is symmetric in the logarithm. */
struct interval interval_of_regret(const double *chosen, const double *optimal, int rows)
{
    const struct interval plain =
        estimate_ratio(&(struct paired_rows){chosen, optimal, optimal, rows, true});
    if (plain.value == 0)
        return plain;
    const double factor = exp((plain.high - plain.value) / plain.value);
    return (struct interval){plain.value, plain.value / factor, plain.value * factor};
}

struct interval interval_times(struct interval interval, double factor)
{
    const double a = interval.low * factor, b = interval.high * factor;
    return (struct interval){interval.value * factor + 0.0, fmin(a, b) + 0.0, fmax(a, b) + 0.0};
}
