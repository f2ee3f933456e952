/* What every estimate shares, with one objective or several, in a command or in the inspector: the
 * rows that it is fitted to and tested on, and how far it can be trusted. */
#pragma once

#include "opo/base/progress.h"
#include "opo/inverse/fit.h"

struct estimate_settings {
    uint64_t seed;
    double holdout; /* the share of each group's rows that only test the fit */
    int resamples;  /* above zero, gives intervals */
    struct progress_callbacks callbacks;
    bool forecast, no_lapses; /* as in struct fit_goal */
};

static inline void progress_report(const struct progress_callbacks *callbacks, double fraction,
                                   const char *activity)
{
    if (callbacks->progress)
        callbacks->progress(callbacks->context, fraction, activity);
}

enum estimate_stream { ESTIMATE_HOLDOUT, ESTIMATE_RESTARTS, ESTIMATE_BOOTSTRAP };

static inline struct rng estimate_rng(uint64_t seed, enum estimate_stream stream)
{
    return rng_fork(rng_from(seed), stream);
}

/* The rows of one group, or of all. */
struct row_group {
    const char *name; /* NULL if the rows are not grouped */
    struct fit_goal training, test;
};

struct row_split {
    int group_count, largest; /* the most rows in a group */
    struct row_group *groups;
    int *places;    /* (rows): where each row of the data is in its group's training or test rows */
    bool *held_out; /* (rows) in the order of the data */
    struct arena arena;
};

/* Unless `keep_order`, rows are sorted by checksum, so that neither a search's samples nor its
 * rounding depend on their order in the file. Call row_split_done() also on failure. */
bool row_split_init(struct row_split *split, const struct observations *data,
                    const struct estimate_settings *settings, bool keep_order, struct error *err);
void row_split_done(struct row_split *split);

/* A way to fit rows, which have no weights of objectives. */
struct estimator {
    const struct problem *problem;
    void *context;

    /* The mean loss, and in `fitted` (count, variables; may be NULL) the decisions that it is
     * measured from. */
    double (*loss)(void *context, const struct fit_goal *rows, const double *unknowns,
                   double *fitted);

    /* Improves `unknowns`, which are near the answer. For a resample, row i counts rows->masses[i]
     * times. For a profile there are no masses, rows->ranges may hold one unknown still, and the
     * refit may give up on a loss that will stay above rows->ceiling. */
    bool (*refit)(void *context, const struct fit_goal *rows, struct rng rng, double *unknowns,
                  struct error *err);

    /* Above zero, the least variance of the noise: residuals that have lost some directions to
     * free weights understate it. */
    double variance;

    /* As fit_information(). It may be NULL, and only saves refits. */
    void (*information)(void *context, const struct fit_goal *rows, const double *unknowns,
                        double *gram);
};

struct verdict {
    bool loose;       /* the data do not pin it down */
    int bound;        /* -1 on its min, 1 on its max, else 0 */
    double low, high; /* its 95% interval, or NaN */
};

struct estimate {
    double *unknowns;
    struct verdict *verdicts; /* (unknowns) */
    long rows, held_out;
    long unsolved; /* held-out rows with no forecast, which get the naive rule's loss */
    double loss, held_out_loss, naive_loss;
    const char *naive_rule;
    const double *least; /* the unknowns of least loss; NULL if those above are */
    bool rough;          /* or they are only near it, and need a refit first */
};

/* Given the unknowns, counts the rows and adds the verdicts and the losses on the test rows. If it
 * is cancelled it succeeds, with the verdicts so far. */
bool estimate_assess(struct estimate *estimate, const struct estimator *estimator,
                     const struct row_group *group, const struct estimate_settings *settings,
                     struct error *err);
