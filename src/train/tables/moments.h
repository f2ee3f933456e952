#pragma once

#include "opo/data/dataset.h"
#include "opo/predict/regression.h"

struct moment_request {
    const struct dataset *data;
    bool with_validation; /* those rows too, beside the training rows */
    bool reads_costs;     /* if not, a reading that is a cost gets no feature */
    float cost_unit;
};

/* Fills in all of a regression but its link and its ridge, which it is given. */
bool moments_measure(const struct regression *regression, const struct moment_request *request,
                     struct error *err);
