/* How far the groups' trips let each cost move. */
#pragma once

#include "trip_update.h"

/* Moves each cost that the trips only bound into the middle of what fits equally well. */
bool trip_centre(struct trip_cuts *cuts, struct trip_model *model, struct error *err);

/* ranges (groups, classes) */
bool trip_ranges(struct trip_cuts *cuts, const struct trip_model *model, struct cost_range *ranges,
                 struct error *err);
