/* From a graph's columns to the lengths, classes and attributes whose costs are to be found. */
#pragma once

#include "opo/inverse/trip_evidence.h"

bool trip_attributes_read(struct trip_evidence *evidence, const struct graph *graph,
                          struct arena *arena, struct error *err);

/* Sets to 0 the `values` of each attribute whose cost no trips could tell, and names them in the
 * evidence. False if memory runs out. */
bool trip_drop_collinear(struct trip_evidence *evidence, float *values, struct arena *arena);
