/* The whole estimate with one objective, in a batch or online, for each group of rows. */
#pragma once

#include "opo/inverse/integer.h"
#include "opo/inverse/stepper.h"

struct iop_settings {
    struct estimate_settings shared;
    bool online;
    bool regret; /* online: also finds the batch estimate, to compare */
    struct batch_settings batch;
    struct online_settings rounds;

    /* Sees the end of each online round; may be NULL. Not for grouped rows. */
    void (*watcher)(void *context, const struct online_state *state);
    void *context;
};

struct iop_result {
    const char *name; /* of the group, or NULL */
    struct estimate estimate;
    double nearest_loss; /* the talk's loss, to the nearest optimum */
    double tied_share;
    bool global;
    struct integer_summary integer; /* if some variable is whole */

    /* Online only. */
    double suffered, rate, regret;
    long unsolved;
};

/* With room for the unknowns and verdicts; NULL if the arena fails. */
struct iop_result *iop_results_new(const struct problem *problem, int count, struct arena *arena);

/* Fills a result for each group. Several groups are fitted on a thread each. If it is cancelled it
 * succeeds with the best so far, and groups that were not begun have no rows. */
bool iop_estimate(const struct problem *problem, const struct row_split *split,
                  const struct iop_settings *settings, struct pool *pool,
                  struct iop_result *results, struct error *err);

/* The result of online rounds that the caller ran. Its losses and verdicts are those on the rows
 * that the state keeps. */
bool iop_conclude(struct fit *fit, const struct online_state *state,
                  const struct iop_settings *settings, struct iop_result *result,
                  struct error *err);

/* Adds the losses and the verdicts to a result whose unknowns the caller found. */
bool iop_assess(struct fit *fit, const struct row_group *group, const struct iop_settings *settings,
                struct iop_result *result, struct error *err);

/* The groups as one result, without unknowns. */
struct iop_result iop_total(const struct iop_result *results, int count);
