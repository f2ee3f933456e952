/* Confidence intervals over the rows of a split, which may be in time order. */
#pragma once

/* An estimate, and the ends of its 95% interval: NaN if there is only one row. */
struct interval {
    double value, low, high;
};

/* Σ(a − b) ÷ Σ|base|, for results that are paired by row. With a NULL base, the mean of a − b. */
struct interval interval_of_difference(const double *a, const double *b, const double *base,
                                       int rows);

/* Σ|chosen − optimal| ÷ Σ|optimal|. */
struct interval interval_of_regret(const double *chosen, const double *optimal, int rows);

/* The mean of a − b, where the optimum is as large as on these rows. Its interval is that of the
 * difference in regret, so the two never disagree about its sign. */
struct interval interval_of_saving(const double *a, const double *b, const double *optimal,
                                   int rows);

/* Keeps low below high. */
struct interval interval_times(struct interval interval, double factor);
