/* The loss of trips whose travellers are in groups, each with its own costs. */
#pragma once

#include "trip_cuts.h"

/* Fills in `groups`. */
void cuts_partition(struct trip_cuts *cuts, const int *group_of, int groups);

/* The sum of a traveller's `results`. */
double cuts_traveller_total(const struct trip_cuts *cuts, int traveller);

/* The total loss of the groups, by shortest paths. */
double cuts_model_loss(struct trip_cuts *cuts, const struct trip_model *model);

/* The same for scores. `by_group` may be NULL. */
struct trip_score cuts_model_score(struct trip_cuts *cuts, const struct trip_model *model,
                                   struct trip_score *by_group);

/* Moves each traveller to the group with the least loss, by shortest paths if `exact` and else by
 * known cuts, and fills in `groups`. Returns how many moved. */
int cuts_assign(struct trip_cuts *cuts, const struct trip_model *model, bool exact, int *group_of);
