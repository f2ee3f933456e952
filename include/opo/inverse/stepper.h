/* Estimation with one objective, a stage at a time: Algorithm 1 of Zeng and Dong (online), and the
 * batch estimate. A state is one flat block, so memcpy() of its size saves or restores it. */
#pragma once

#include "opo/inverse/fit.h"

struct iop_stage {
    const char *name, *explanation, *formula;
};

enum online_stage { ONLINE_RECEIVE, ONLINE_SUFFER, ONLINE_UPDATE, ONLINE_STAGE_COUNT };
extern const struct iop_stage online_stages[ONLINE_STAGE_COUNT];

struct online_settings {
    double rate; /* C of the rate C/√t; zero or less chooses one for each unknown */
    int memory;  /* above zero, t stops growing here, so that drifting unknowns are tracked */
    bool exact;
    const double *scales;
    const atomic_bool *cancel;
};

struct online_state {
    enum online_stage next;
    long round;              /* observations received */
    long unproved;           /* exact updates that reached their limit of nodes */
    long unsolved;           /* rounds in which the estimate gave no decision, and so no loss */
    double loss, loss_sum;   /* suffered in this round, and in all */
    long next_refit, spikes; /* see online_refit() */
    long pinned;             /* rows that were made to stay in the window */
    double window_loss;
    long pooled_rounds;      /* with whole numbers: up to the last refit, */
    double pooled_precision; /* and the mean over those rounds of the logit's β */
    bool refits_only;        /* the updates between refits did harm, and have stopped */
    bool refitted;           /* this round ended by fitting the latest rows together */
    double rate, step;       /* C, and this round's C/√t */

    /* The unknowns; this round's predicted decision; the unknowns before its update; and for the
     * automatic rate, the summed curvature of the loss along each unknown, and each one's unit.
     * With one objective the latest rows follow. */
    double values[];
};

/* With one objective, a state keeps this many rows, and its fit needs room for them. */
enum { ONLINE_WINDOW = 512 };

size_t online_state_size(const struct problem *problem);

/* At the problem's start. free() it. */
struct online_state *online_state_new(const struct problem *problem, struct error *err);

/* Runs the next stage. `row` is a goal of one target, the same for all stages of a round. */
bool online_advance(struct online_state *state, struct fit *fit,
                    const struct online_settings *settings, const struct fit_goal *row,
                    struct error *err);

/* What this round's update minimises, once it has begun. */
struct fit_goal online_goal(const struct online_state *state, const struct problem *problem,
                            struct fit_goal row);

/* The rows that the state keeps. */
struct fit_goal online_window(const struct online_state *state, const struct problem *problem,
                              const struct online_settings *settings);

/* Runs stages to the end of the round. */
bool online_round(struct online_state *state, struct fit *fit,
                  const struct online_settings *settings, const struct fit_goal *row,
                  struct error *err);

enum batch_stage {
    BATCH_DESCEND,
    BATCH_RESTART,
    BATCH_REFINE,
    BATCH_PROVE,
    BATCH_CENTRE,
    BATCH_DONE,
    BATCH_STAGE_COUNT
};
extern const struct iop_stage batch_stages[BATCH_STAGE_COUNT];

struct batch_settings {
    int restarts; /* below zero, see batch_restarts() */
    long nodes;   /* of a last, global search where one is possible: 0 for none, -1 automatic */
    struct rng rng;
};

/* As given; or else 12, and more where rows are so few that minima are many and restarts cheap. The
 * search for the costs of a linear program needs fewer. */
int batch_restarts(const struct batch_settings *settings, const struct fit *fit,
                   const struct fit_goal *goal);

/* What `opo iop --seed` and the inspector both use. */
struct batch_settings batch_settings_default(uint64_t seed);

struct batch_state {
    enum batch_stage next;
    int iteration, attempt; /* stages run, and restarts among them */
    int last_gain;          /* the last restart that found a clearly lower minimum */
    struct fit_result result;
    double unknowns[]; /* and as many again, for the exact search */
};

size_t batch_state_size(const struct problem *problem);

/* At the problem's start, with a loss of NaN. free() it. */
struct batch_state *batch_state_new(const struct problem *problem, struct error *err);

enum { BATCH_SAMPLE = 4000 };

/* One Gauss-Newton step, one restart or the exact search, until `next` is BATCH_DONE. Of more than
 * BATCH_SAMPLE targets, only a sample counts before BATCH_REFINE. */
bool batch_advance(struct batch_state *state, struct fit *fit,
                   const struct batch_settings *settings, const struct fit_goal *goal,
                   struct error *err);
