/* How far the mustered groups' trips let each cost move. */
#pragma once

#include "trip_update.h"

/* Moves each cost that the trips only bound into the middle of what fits equally well. */
bool trip_centre(struct rivals *rivals, struct trip_model *model, struct error *err);

/* ranges (groups, classes) */
bool trip_ranges(struct rivals *rivals, const struct trip_model *model, struct cost_range *ranges,
                 struct error *err);
