/* Candidate unknowns, the K optimal sets that follow from them, and how well those fit a cloud of
 * points. Clouds and points are in scaled units, where distance is Euclidean. */
#pragma once

#include "opo/base/macros.h"
#include "opo/decide/forward.h"
#include "opo/inverse/fit.h"
#include "opo/solve/dense.h"
#include "opo/solve/kmeans.h"

struct cloud {
    struct point_set points;
    const int *sizes; /* for centroids: how many observations each stands for; else NULL */
    double cap;       /* the cap on a point's squared distance; may be INFINITY */
};

struct candidate {
    double *unknowns;
    double *earlier; /* the unknowns one update ago */
    double *points;  /* (clusters, variables) */
    bool *faces;     /* (clusters): the optimal set is more than that point */
    int8_t *sides;   /* each weighting's active set */
    struct partition partition;
    double loss, uncapped_loss;
};

/* One thread's solvers and scratch memory. */
struct imop_workspace {
    const struct problem *problem;
    int clusters;
    const double *weights, *scales;
    struct pool *pool;
    const atomic_bool *cancel;
    int face_targets; /* how many members of faces a goal takes, about */
    int capacity;     /* the most that `clusters` will be */
    bool forecast;    /* of a face, only the point that `opo solve` gives counts */
    fit_watcher *watcher;
    void *watcher_context;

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

/* The fields above `forward` are the caller's. Call imop_work_done() also on failure. */
bool imop_work_init(struct imop_workspace *work, struct error *err);
void imop_work_done(struct imop_workspace *work);

/* Adds a target to the goal, whose `targets` the caller has set to zero. */
void work_add_target(struct imop_workspace *work, const double *point, double mass,
                     const double *weights);
struct fit_goal work_goal(const struct imop_workspace *work);

/* Makes the goal of Kmeans-IMOP: each cluster's centroid, with its weighting. Distance to a face
 * does not split about a centroid, so such a cluster gives some of its members instead. */
struct fit_goal kmeans_imop_goal(struct imop_workspace *work, const struct candidate *candidate,
                                 const struct cloud *cloud);

/* Converts between the variables' units and the scaled ones. */
void work_scale(const struct imop_workspace *work, const double *decision, double *point);
void work_unscale(const struct imop_workspace *work, const double *point, double *decision);

/* For a cloud of these points, in the workspace's arena. Test its `failed`. */
struct candidate candidate_new(struct imop_workspace *work, struct point_set points);

/* Takes over the unknowns and active sets, to be evaluated. */
void candidate_copy(struct candidate *to, const struct candidate *from,
                    const struct imop_workspace *work);

/* Solves every weighting and assigns the cloud. The loss is infinite if one has no optimum, or if
 * unknown linear objectives cancel in it, which would make every decision optimal. */
void candidate_evaluate(struct candidate *candidate, struct imop_workspace *work,
                        const struct cloud *cloud);

/* After an infinite loss: says which weighting has no optimum, and why. Is false. */
bool candidate_explain(struct candidate *candidate, struct imop_workspace *work, struct error *err);

void candidate_swap(struct candidate *a, struct candidate *b);

/* Evaluates the trial, and swaps the two if its loss is lower. */
bool candidate_try(struct candidate *best, struct candidate *trial, struct imop_workspace *work,
                   const struct cloud *cloud);

/* The same, but a loss that differs by rounding alone counts as lower. */
bool candidate_try_equal(struct candidate *best, struct candidate *trial,
                         struct imop_workspace *work, const struct cloud *cloud);

/* One Kmeans-IMOP update. Returns the share of the loss that it removed, which is never negative.
 */
double kmeans_imop_update(struct candidate *candidate, struct candidate *trial,
                          struct imop_workspace *work, const struct cloud *cloud);

/* The squared distance beyond which an observation is an outlier. Sorts `distances`. */
double imop_outlier_cap(double *distances, int count);
