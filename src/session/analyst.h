/* A worker for what takes many maps to find out, so that neither training nor the screen waits. */
#pragma once

#include "lens.h"
#include "opo/base/worker.h"
#include "opo/session/insight.h"

/* Beside DETAIL_MAPS and DETAIL_AGREEMENT: the validation regret of the route, and of what-if. */
enum { DETAIL_REGRETS = 1 << 15 };

struct question {
    unsigned details;
    int64_t what_if; /* counts the changes to `seen` */
    struct state_name state;
};

struct inquiry {
    struct question question;
    const struct bulletin *bulletin; /* a parcel, which the analyst releases */
    const uint8_t *seen;             /* the same; NULL if what-if changes no tile */
};

struct analysis {
    struct question question;
    const void *lineage;
    struct ranking ranking;
    struct agreement agreement;
    double what_if_regret;
    struct error failure; /* an empty message if all went well */
};

enum { TREND_POINTS = 256 };

struct analyst {
    const struct dataset *data;
    struct worker *worker; /* takes inquiries, and publishes analyses */
    struct lens lens;
    double rest_seconds;
    int trend_branch, trend_count;
    double trend_steps[TREND_POINTS], trend_values[TREND_POINTS];
};

bool analyst_init(struct analyst *analyst, const struct dataset *data, int wakeup,
                  struct error *err);
void analyst_done(struct analyst *analyst);
