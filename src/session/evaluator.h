/* A worker for what takes many rows to find out, so that neither training nor the screen waits. */
#pragma once

#include "opo/base/worker.h"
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
    const uint8_t *seen;                     /* the same; NULL if what-if changes no tile */
};

struct analysis {
    struct analysis_key key;
    const void *model_id;
    struct ranking ranking;
    struct agreement agreement;
    double what_if_regret;
    bool failed;
};

enum { TREND_POINTS = 256 };

struct evaluator {
    const struct dataset *data;
    struct worker *worker; /* takes requests, and publishes analyses */
    struct predictor_cache cache;
    double rest_seconds;
    int trend_branch, trend_count;
    double trend_steps[TREND_POINTS], trend_values[TREND_POINTS];
};

bool evaluator_init(struct evaluator *evaluator, const struct dataset *data, int wakeup,
                    struct error *err);
void evaluator_done(struct evaluator *evaluator);
