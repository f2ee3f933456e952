/* A worker for what takes many rows to find out, so that neither training nor the screen waits. */
#pragma once

#include "opo/session/details.h"
#include "trainer_snapshot.h"

/* Beside DETAIL_MAPS and DETAIL_AGREEMENT: the validation regret of the route, and of what-if. */
enum { DETAIL_REGRETS = 1 << 15 };

struct analysis_key {
    unsigned details;
    int64_t what_if; /* counts the changes to `seen` */
    struct state_name state;
};

struct analysis_request {
    struct analysis_key key;
    const struct trainer_snapshot *snapshot; /* a block, which the evaluator releases */
    const uint8_t *seen;                     /* the same: (sensors), after what-if */
};

struct analysis {
    struct analysis_key key;
    const void *model_id;
    struct ranking ranking;
    struct agreement agreement;
    double what_if_regret;
    bool failed;
};

struct evaluator {
    const struct dataset *data;
    struct worker *worker; /* takes requests, and publishes analyses */
    struct predictor_cache cache;
    double rest_seconds;
    int trend_branch;
    struct curve trend;
};

/* Their context starts as {data, .rest_seconds = WORKER_IDLE}. */
extern const struct worker_ops evaluator_ops;
