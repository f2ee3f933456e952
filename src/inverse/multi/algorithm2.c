/* Algorithm 2 of Zeng and Dong, "Inverse Optimization with Online Data and Multiobjectives" (2020):
 * solving IMOP through clustering. With S(w, θ) the optima of the objectives weighted by w,
 *
 *     minimise over θ   1/N Σᵢ minₖ ‖yᵢ − xₖ‖²,   xₖ ∈ S(wₖ, θ).
 *
 * As in Lloyd's K-means, assignment and update alternate, and neither raises the loss. Line 2 is in
 * initialise.c, and the Kmeans-IMOP problem in kmeans_imop.c. */
#include "imop_private.h"

enum { CAP_SAMPLE = 4096 };

/* Enough for an estimate that is yet to be refined. */
static const double ROUGHLY_SETTLED = 1e-3;

static bool assign(struct imop *imop, struct error *err);
static bool update(struct imop *imop);
static bool stopping_criterion(const struct imop *imop);

static bool then(struct imop *imop, enum imop_stage next)
{
    imop->state.next = next;
    return true;
}

/* One line of the slide at each call, so that the inspector can stop between any two. */
bool imop_algorithm_2(struct imop *imop, struct error *err)
{
    switch (imop->state.next) {
    /* 2: Partition the yᵢ into K clusters using K-means, and calculate their centroids. */
    case IMOP_PARTITION:
        return imop_partition(imop, err) && then(imop, IMOP_START);
    /*    Solve Kmeans-IMOP for an initial estimate of θ and the xₖ. */
    case IMOP_START:
        return imop_initial_estimate(imop, err) && then(imop, IMOP_ASSIGN);
    /* 3: While the stopping criterion is not satisfied:
     * 4:     Assign each yᵢ to the closest xₖ, and calculate the new clusters' centroids. */
    case IMOP_ASSIGN:
        return assign(imop, err) && then(imop, stopping_criterion(imop) ? IMOP_DONE : IMOP_UPDATE);
    /* 5:     Update θ and the xₖ by solving Kmeans-IMOP. */
    default:
        return update(imop) && then(imop, IMOP_ASSIGN);
    }
}

/* Half of the iterations are saved for after the restarts. */
static bool stopping_criterion(const struct imop *imop)
{
    return imop->settled ||
           imop->state.iteration >= IMOP_MAX_ITERATIONS / (imop->restarted ? 1 : 2);
}

static bool update(struct imop *imop)
{
    const double gain = kmeans_imop_update(&imop->current, &imop->trial, &imop->work, &imop->cloud);
    imop->settled = gain < (imop->settings.refine ? ROUGHLY_SETTLED : IMOP_SETTLED);
    return true;
}

/* The cap only falls, so the capped loss never rises. Returns whether it fell by much. */
static bool tighten_cap(struct imop *imop)
{
    double distances[CAP_SAMPLE];
    const int total = imop->cloud.points.count, count = MIN(total, CAP_SAMPLE);
    for (int i = 0; i < count; i++)
        distances[i] = imop->current.partition.distances[(int64_t)i * total / count];
    const double cap = imop_outlier_cap(distances, count);
    if (cap >= 0.95 * imop->cloud.cap)
        return false;
    imop->cloud.cap = cap;
    partition_tally(&imop->current.partition, imop->cloud.points, cap, imop->work.pool);
    imop->current.loss = imop->current.partition.loss;
    return true;
}

/* The closest xₖ were found when the last θ was judged by its loss. */
static bool assign(struct imop *imop, struct error *err)
{
    struct imop_state *state = &imop->state;
    const struct partition *nearest = &imop->current.partition;
    struct partition *clusters = &imop->clusters;
    if (!isfinite(imop->current.loss))
        return candidate_explain(&imop->current, &imop->work, err);
    if (imop->settings.robust && tighten_cap(imop))
        imop->settled = false;
    state->changed = state->outliers = 0;
    for (int i = 0; i < imop->cloud.points.count; i++) {
        state->changed += clusters->labels[i] != nearest->labels[i];
        state->outliers += nearest->distances[i] > imop->cloud.cap;
        clusters->labels[i] = nearest->labels[i];
    }
    clusters->clusters = nearest->clusters;
    memcpy(clusters->sizes, nearest->sizes, clusters->clusters * sizeof *clusters->sizes);
    dense_copy(clusters->centroids, nearest->centroids,
               clusters->clusters * imop->cloud.points.dims);
    return true;
}
