/* Estimation with several objectives, a stage at a time: Algorithms 2 and 3 of Zeng and Dong.
 *
 * The loss is the mean squared distance from an observation to the nearest of the optima of K
 * weightings, which are at first fixed and then refined. It never rises. */
#pragma once

#include "opo/inverse/iop.h"
#include "opo/inverse/pareto.h"

#include "opo/solve/kmeans.h"

enum {
    IMOP_MAX_CLUSTERS = 1000,
    IMOP_RESTARTS = 128,
    IMOP_MAX_ITERATIONS = 200, /* of Algorithm 2 */
    IMOP_MAX_LOSSES = IMOP_MAX_ITERATIONS + 8,
    IMOP_EXACT_OBSERVATIONS = 14, /* up to this many, the exact search assigns each by itself */
};

enum imop_start { IMOP_FROM_KMEANS, IMOP_FROM_MANIFOLD, IMOP_FROM_GUESS };
extern const char *const imop_start_names[]; /* ends with NULL */

struct imop_settings {
    int clusters;
    enum imop_start start;
    int restarts;
    bool exact;          /* ends with a global search over assignments and active sets */
    bool robust;         /* caps each observation's loss */
    bool refine;         /* ends by freeing the weights of ever more clusters */
    bool forecast;       /* as in struct fit_goal */
    const double *guess; /* of the unknowns; NULL for the problem's start */
    struct rng rng;
    struct pool *pool;         /* may be NULL */
    const atomic_bool *cancel; /* may be NULL */
    bool stops_early;          /* a cancelled run ends with its best so far, and does not fail */
    fit_watcher *watcher;      /* may be NULL */
    void *watcher_context;
};

/* Every iteration ends with IMOP_ASSIGN. */
enum imop_stage {
    IMOP_EMBED,
    IMOP_PARTITION,
    IMOP_START,
    IMOP_UPDATE,
    IMOP_RESTART,
    IMOP_PROVE,
    IMOP_REFINE,
    IMOP_ASSIGN,
    IMOP_DONE,
};
extern const struct iop_stage imop_stages[IMOP_DONE];

enum imop_proof {
    IMOP_LOCAL,
    IMOP_BEST_FOR_CLUSTERS, /* no update of the final clusters does better */
    IMOP_BEST,              /* no unknowns have a lower loss */
};

struct imop_state {
    enum imop_stage next;
    int iteration;
    const double *unknowns;
    double loss;        /* at the unknowns; infinite if some weighting has no optimum there */
    double capped_loss; /* what is minimised: the same, unless robust */
    double losses[IMOP_MAX_LOSSES]; /* the capped loss after each finished iteration */
    double cap;                     /* the cap: observations farther off (squared) are outliers */
    enum imop_proof proof;          /* once done */

    struct population population;
    const bool *faces;       /* per cluster: its optimum is not unique */
    const int *labels;       /* per observation; -1 before the first clusters */
    const double *distances; /* per observation, squared, at the unknowns */
    int changed, outliers;   /* by the last assignment */
};

struct imop;

/* Those of `opo imop` and of the inspector. A large problem starts with fewer clusters and
 * restarts. */
struct imop_settings imop_settings_default(const struct problem *problem, uint64_t seed);

/* Whether row_split_init() should leave so many rows in their order: sorting would take longer than
 * the fit. */
static inline bool imop_keeps_order(int rows)
{
    return rows > 100000;
}

/* The problem, which has several objectives and no signals, and the data must outlast the stepper.
 */
struct imop *imop_new(const struct problem *problem, const struct fit_goal *data,
                      const struct imop_settings *settings, struct error *err);
void imop_delete(struct imop *imop);
OWNABLE(imop_delete, struct imop)
const struct imop_state *imop_state(const struct imop *imop);

/* Runs the next stage. A cancelled stage fails and leaves the state as it was. */
bool imop_advance(struct imop *imop, struct error *err);

/* A whole run, whose guess is `unknowns` and whose result replaces them. `found` is NULL, or has
 * room for the final weightings and their optima. */
bool imop_fit(const struct problem *problem, const struct fit_goal *data,
              struct imop_settings settings, double *unknowns, struct population *found,
              struct error *err);

/* The loss that other unknowns would have. */
double imop_loss_at(struct imop *imop, const double *unknowns);

/* Completes a result whose unknowns and loss came, with this population and these settings, from
 * group->training. `test_weights` (test rows, objectives) gets those of the held-out rows. */
bool imop_assess(const struct problem *problem, const struct imop_settings *settings,
                 const struct population *population, const struct row_group *group,
                 const struct estimate_settings *shared, struct iop_result *result,
                 double *test_weights, struct error *err);
