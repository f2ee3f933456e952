/* How far estimated unknowns can be trusted. */
#pragma once

#include "opo/inverse/fit.h"

struct verdict {
    bool loose;       /* the data do not pin it down */
    int bound;        /* -1 on its min, 1 on its max, else 0 */
    double low, high; /* its 95% bootstrap interval, or NaN */
};

/* Fills verdicts (unknowns), without intervals. `observations` is how many the targets stand for,
 * and `loss` is the mean over those; if it is infinite, only the bounds are judged. */
bool assess_unknowns(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                     int observations, double loss, struct verdict *verdicts, struct error *err);
