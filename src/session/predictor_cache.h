/* A predictor that follows whichever policy is to be looked at. */
#pragma once

#include "trainer_snapshot.h"

/* Starts as {0}. */
struct predictor_cache {
    const void *model_id;
    struct predictor *predictor;
};

/* The policy must last while the predictor is used. */
bool predictor_cache_load(struct predictor_cache *cache, const struct policy_snapshot *policy,
                          const struct dataset *data, struct error *err);
void predictor_cache_done(struct predictor_cache *cache);
