/* Online estimation with several objectives. Each observation is given the weights whose optimum is
 * nearest, and Algorithm 1's round is then run with those. Rows may have signals. */
#pragma once

#include "opo/inverse/imop.h"

enum { IMOP_RECENT_LOSSES = 128, IMOP_KEPT_ROWS = 512 };

struct imop_online {
    const struct problem *problem;
    struct online_settings settings;
    struct imop_settings batch; /* of the refits; if robust, an outlier brings no update */

    struct online_state *state;
    struct population population; /* of the rows so far; `points` are means of their optima */
    int cluster;                  /* of the last row */
    double weights[PROBLEM_MAX_OBJECTIVES]; /* likewise: the cluster's, unless refined */
    bool outlier;                           /* likewise */
    bool refitted; /* the last update also fitted the first rows together */
    long outliers;

    double *kept_decisions, *kept_signals, *kept_weights, *kept_masses; /* of the first rows */
    struct forward *forward;
    struct fit *fit;
    int8_t *sides;
    double *optimum, *before, *trial;
    struct population refined; /* the weightings of the last refit; none at first */
    struct population spare;   /* for the next of those */
    int replayed;              /* of the kept rows, from the first */
    double replay_loss;        /* theirs at the last refit */
    double recent[IMOP_RECENT_LOSSES];
    struct arena arena;
};

/* The first three fields are the caller's. Call imop_online_done() also on failure. */
bool imop_online_init(struct imop_online *online, struct error *err);
void imop_online_done(struct imop_online *online);

/* Runs the next of online_stages. `row` is a goal of one target, without weights. */
bool imop_online_advance(struct imop_online *online, const struct fit_goal *row, struct error *err);

/* Sets `cluster`, `weights` and `optimum` for the row, and returns its loss: infinite if no
 * weighting has an optimum. */
double imop_online_match(struct imop_online *online, const struct fit_goal *row,
                         const double *unknowns);

/* The weightings from which imop_assess() should start. */
const struct population *imop_online_weightings(const struct imop_online *online);

/* The first rows, which it keeps. */
struct fit_goal imop_online_rows(const struct imop_online *online);

/* Runs stages to the end of the round. */
bool imop_online_round(struct imop_online *online, const struct fit_goal *row, struct error *err);

/* Counts the population afresh, at the present unknowns. `weights` (rows, objectives) get each
 * row's. */
bool imop_online_reassign(struct imop_online *online, const struct fit_goal *rows, double *weights,
                          double *loss, struct error *err);
