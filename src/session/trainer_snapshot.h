/* What the training worker publishes: a shared block that does not point into the trainer. */
#pragma once

#include "opo/session/session.h"

/* Tells states apart: the last edit made, and the stage. */
struct state_name {
    const void *edit;
    int64_t key;
};

static inline bool same_state(struct state_name a, struct state_name b)
{
    return a.edit == b.edit && a.key == b.key;
}

/* A policy, and what is needed to predict with it. */
struct policy_snapshot {
    struct settings settings;
    struct policy policy;
    const void *model_id; /* the same for policies that one predictor can load */
};

/* A predictor that follows whichever policy is looked at. Starts as {0}. */
struct predictor_cache {
    const void *model_id;
    struct predictor *predictor; /* to be deleted */
};

/* The policy must last while the predictor is used. */
bool predictor_cache_load(struct predictor_cache *cache, const struct policy_snapshot *policy,
                          const struct dataset *data, struct error *err);

struct trainer_snapshot {
    struct state_name name;
    struct train_progress progress;
    struct policy_snapshot current;
    const uint8_t *closed;

    const struct tensor *tensors; /* while training runs unwatched, without the largest */
    int tensor_count;
    const struct route *perturbed[MAX_PERTURBED_ROUTES];
    int perturbed_count;

    struct branch_summary branches[MAX_BRANCHES];
    int branch_count;
    const struct branch_summary *branch, *compared;
    struct policy_snapshot compared_policy;

    const struct batch_report *batch; /* NULL, unless it was asked for and training has stopped */
    bool batch_sought;                /* then NULL means that there is none */
    int64_t culprits;                 /* counts the stops that were due to a member */
    int culprit;                      /* of the last */

    int64_t requests_done;
    bool awaited; /* training runs for a command that has not finished */
};

struct timeline;
struct branch;

/* The part of a progress that is quick to find. */
struct train_progress timeline_progress(const struct timeline *timeline);

/* All that a timeline can tell; NULL if there is no memory. `compared` may be NULL. */
struct trainer_snapshot *trainer_snapshot_new(const struct timeline *timeline,
                                              const struct branch *compared, bool all_tensors);
