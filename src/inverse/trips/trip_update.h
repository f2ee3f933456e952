/* Inverse shortest path: the costs under which the groups' trips have the least loss. */
#pragma once

#include "trip_cuts.h"

enum trip_unknowns { TRIP_OBJECTIVES, TRIP_WEIGHTS };

enum trip_effort {
    EFFORT_KNOWN_CUTS, /* by known cuts alone, so the true loss may rise */
    EFFORT_ROUGH,
    EFFORT_FULL,
};

/* Every group has an objective of its own, with equal costs. */
void trip_model_init(struct trip_model *model, const struct trip_evidence *evidence, int groups);

static inline bool trip_model_is_free(const struct trip_model *model)
{
    return model->objectives == model->groups;
}

/* Changes one of the model's two factors, and leaves the other. */
bool trip_update(struct trip_cuts *cuts, struct trip_model *model, enum trip_unknowns unknowns,
                 enum trip_effort effort, struct error *err);
