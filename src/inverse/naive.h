#pragma once

#include "opo/inverse/estimate.h"

/* Chooses the naive rule that fits the training rows best, and gives its loss on the test rows. It
 * stands in where the estimate has no forecast. */
bool naive_test(struct estimate *estimate, const struct estimator *estimator,
                const struct row_group *group, struct error *err);
