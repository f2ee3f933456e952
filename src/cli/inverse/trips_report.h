/* What `opo trips` prints. */
#pragma once

#include "opo/inverse/trip_fit.h"

enum { MAX_HELD_OUT_FITS = 9 };

struct trips_report {
    const struct trip_evidence *evidence;
    const struct trip_state *state;
    struct trip_score score, baseline, by_group[TRIP_MAX_GROUPS];
    struct cost_range ranges[TRIP_MAX_GROUPS * TRIP_MAX_CLASSES];
    bool online;
    int fit_count, chosen_fit;
    struct held_out_fit fits[MAX_HELD_OUT_FITS];
};

/* The class-costs file, with the rest of the report added; NULL if there is no memory. */
json_t *trips_report_json(const struct trips_report *report);

bool trips_report_print(const struct trips_report *report, struct error *err);
