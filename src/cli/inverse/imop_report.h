/* What `opo imop` prints and writes. */
#pragma once

#include "estimate.h"
#include "opo/inverse/imop.h"

struct imop_report {
    const struct problem *problem;
    const struct observations *data;
    const struct row_split *split; /* NULL for a stream */
    const struct estimate_options *options;
    const struct imop_settings *settings;
    bool json;

    const struct imop_state *state;
    struct iop_result *result;
    const struct online_state *online; /* NULL after a batch run */
    const double *row_weights;         /* online: of each training row */
    const double *test_weights;
    bool unproved; /* the exact search reached its limit */
    bool interrupted;
};

bool imop_report(const struct imop_report *report, struct error *err);
