/* The clustering stepper's insides, for the files that hold its stages. */
#pragma once

#include "hypothesis.h"
#include "opo/inverse/imop.h"

struct imop {
    struct imop_state state;
    struct imop_settings settings;
    struct imop_kit kit;
    struct cloud cloud;
    struct hypothesis current, trial;
    struct partition clusters; /* as the last partition or assignment left them */
    double *losses;
    int restart_stages;                /* so far */
    bool settled, restarted, searched; /* updates gain no more; restarts, and proof, are done */
};

enum imop_stream {
    STREAM_EMBED,
    STREAM_KMEANS,
    STREAM_START,
    STREAM_RESTART,
    STREAM_BOOTSTRAP,
    STREAM_COUNT
};

/* The stages that come before the first assignment. */
bool imop_embed(struct imop *imop, struct error *err);
bool imop_partition(struct imop *imop, struct error *err);
bool imop_start(struct imop *imop, struct error *err);

/* A cloud of the clusters' centroids. */
struct cloud imop_centroids(const struct imop *imop);

/* The squared distance beyond which an observation is an outlier. Sorts `distances`. */
double imop_reach(double *distances, int count);

struct imop_online;

/* After an online update: keeps the row if it is among the first, and at times refits those. */
bool imop_online_review(struct imop_online *online, const struct fit_goal *row, struct error *err);

/* Fails if the stage was cancelled. */
bool imop_carry_on(const struct imop *imop, struct error *err);
