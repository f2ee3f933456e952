/* Confidence intervals over the rows of a split. */
#pragma once

/* An estimate, and the ends of its 95% interval: NaN if there is only one row. */
struct interval {
    double value, low, high;
};
