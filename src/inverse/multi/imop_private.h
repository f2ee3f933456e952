/* The clustering stepper's insides, for the files that hold its stages. */
#pragma once

#include "kmeans_imop.h"
#include "opo/inverse/imop.h"

struct imop {
    struct imop_state state;
    struct imop_settings settings;
    struct imop_workspace work;
    struct cloud cloud;
    struct candidate current, trial;
    struct partition clusters;  /* as the last partition or assignment left them */
    struct point_set embedding; /* of the observations, once IMOP_EMBED has run */
    double *spare_weights;
    int restart_stages, refinements;   /* so far */
    bool settled;                      /* updates gain no more */
    bool restarted, searched, refined; /* these stages are done */
};

enum imop_stream { STREAM_EMBED, STREAM_KMEANS, STREAM_START, STREAM_RESTART, STREAM_REFINE };

/* Updates have settled when one removes less than this share of the loss. */
#define IMOP_SETTLED 1e-6

/* Runs the stage `next`, and sets the one after it: IMOP_DONE where the algorithm stops. */
bool imop_algorithm_2(struct imop *imop, struct error *err);

/* The stages that come before the first assignment. */
bool imop_embed(struct imop *imop, struct error *err);
bool imop_partition(struct imop *imop, struct error *err);
bool imop_initial_estimate(struct imop *imop, struct error *err);

/* One level of refinement, and the most weightings that any has. */
bool imop_refine(struct imop *imop, struct error *err);
int imop_refined_capacity(int observations);

/* A cloud of the clusters' centroids. */
struct cloud imop_centroids(const struct imop *imop);

/* Takes the unknowns that a search found if they lower the loss, and returns by what share. */
double imop_try(struct imop *imop, const struct candidate *found);

static inline bool imop_not_cancelled(const struct imop *imop, struct error *err)
{
    return !cancelled(imop->work.cancel) || imop->settings.stops_early || FAIL(err, "interrupted");
}
