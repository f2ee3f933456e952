/* What `opo imop` prints and writes. */
#pragma once

#include "estimate.h"
#include "opo/inverse/imop.h"

struct imop_report {
    const struct problem *problem;
    const struct observations *data;
    const struct estimate_options *options;
    bool robust, json;

    const struct imop_state *state;
    struct estimate estimate;
    const struct online_state *online; /* NULL after a batch run */
    bool unproved;                     /* the exact search reached its limit */
};

bool imop_report(const struct imop_report *report, struct error *err);
