/* Values of the unknowns, the K optimal sets that follow from them, and how well those fit a cloud
 * of points. Clouds and points are in scaled units, where distance is Euclidean. */
#pragma once

#include "opo/decide/forward.h"
#include "opo/inverse/fit.h"
#include "opo/solve/kmeans.h"

struct cloud {
    struct point_set points;
    const int *sizes; /* for centroids: how many observations each stands for; else NULL */
    double reach;     /* the cap on a point's squared distance; may be INFINITY */
};

struct hypothesis {
    double *unknowns;
    double *earlier; /* the unknowns one update ago */
    double *points;  /* (clusters, variables) */
    bool *faces;     /* (clusters): the optimal set is more than that point */
    int8_t *sides;   /* each weighting's active set */
    struct partition partition;
    double loss, uncapped_loss;
};

/* One thread's solvers and scratch memory. */
struct imop_kit {
    const struct problem *problem;
    int clusters;
    const double *weights, *scales;
    struct pool *pool;
    const atomic_bool *cancel;
    int face_targets; /* how many members of faces a goal takes, about */

    struct forward *forward;
    struct fit *fit;
    int targets; /* of the goal that is being put together */
    double *target_points, *target_masses, *target_weights;
    int8_t *target_sides;
    double *decision, *direction;
    double negligible; /* a weighted cost below this is zero; negative if none can be */
    struct qp costs;
    struct arena arena;
};

/* The first seven fields are the caller's. Call kit_done() also on failure. */
bool kit_init(struct imop_kit *kit, struct error *err);
void kit_done(struct imop_kit *kit);

/* Adds a target to the goal, whose `targets` the caller has set to zero. */
void kit_add_target(struct imop_kit *kit, const double *point, double mass, const double *weights);
struct fit_goal kit_goal(const struct imop_kit *kit);

/* Makes the goal of Kmeans-IMOP: each cluster's centroid, with its weighting. Distance to a face
 * does not split about a centroid, so such a cluster gives some of its members instead. */
struct fit_goal kit_aim(struct imop_kit *kit, const struct hypothesis *hypothesis,
                        const struct cloud *cloud);

/* Converts between the variables' units and the scaled ones. */
void kit_scale(const struct imop_kit *kit, const double *decision, double *point);
void kit_unscale(const struct imop_kit *kit, const double *point, double *decision);

/* The arrays come from the kit's arena; the partition is freed by hypothesis_done(). */
bool hypothesis_init(struct hypothesis *hypothesis, struct imop_kit *kit, struct point_set points,
                     struct error *err);
void hypothesis_done(struct hypothesis *hypothesis);

/* Takes over the unknowns and active sets, to be evaluated. */
void hypothesis_copy(struct hypothesis *to, const struct hypothesis *from,
                     const struct imop_kit *kit);

/* Solves every weighting and assigns the cloud. The loss is infinite if one has no optimum, or if
 * unknown linear objectives cancel in it, which would make every decision optimal. */
void hypothesis_evaluate(struct hypothesis *hypothesis, struct imop_kit *kit,
                         const struct cloud *cloud);

/* After an infinite loss: says which weighting has no optimum, and why. Is false. */
bool hypothesis_explain(struct hypothesis *hypothesis, struct imop_kit *kit, struct error *err);

void hypothesis_swap(struct hypothesis *a, struct hypothesis *b);

/* Evaluates the trial, and swaps the two if its loss is lower. */
bool hypothesis_challenge(struct hypothesis *best, struct hypothesis *trial, struct imop_kit *kit,
                          const struct cloud *cloud);

/* One Kmeans-IMOP update. Returns the share of the loss that it removed, which is never negative.
 */
double hypothesis_update(struct hypothesis *hypothesis, struct hypothesis *trial,
                         struct imop_kit *kit, const struct cloud *cloud);
