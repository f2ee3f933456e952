/* The parts of `opo iop`. */
#pragma once

#include "estimate.h"
#include "opo/inverse/stepper.h"

struct iop_options {
    bool online, exact, regret;
    double rate, holdout;
    int memory, restarts, nodes;
    char by[OPTION_TEXT_SIZE], history[OPTION_TEXT_SIZE];
    struct estimate_options shared;
};

/* The estimate for one group of rows, or for all. */
struct iop_result {
    const char *name; /* NULL without --by */
    long rows, held_out;
    double *unknowns;
    struct verdict *verdicts;
    double loss, tied_share;
    double held_out_loss, naive_loss;
    bool global;

    /* Online only. */
    double suffered, rate, regret;
    long unsolved;
};

struct iop_run {
    const struct iop_options *options;
    const struct problem *problem;
    bool stream; /* the rows come from a pipe, so the loss is the one suffered */
    struct iop_result *results;
    int result_count;
    struct file_writer history_file;
    struct csv_writer history; /* without a stream if there is no --history */
    struct arena arena;
};

bool iop_add_results(struct iop_run *run, int count, struct error *err);
struct online_settings iop_online_settings(const struct iop_run *run);

/* Adds a finished round to the history. */
void iop_record_round(struct iop_run *run, const struct online_state *state);

/* Copies what an online run ended with. */
void iop_take_online(const struct iop_run *run, const struct online_state *state,
                     struct iop_result *result);

/* Fills in the verdicts and the tied share, from the rows or a sample of them. */
bool iop_assess(struct fit *fit, const struct fit_goal *goal, struct iop_result *result,
                struct error *err);

/* Estimates from rows in memory, and writes --out. */
bool iop_fit_table(struct iop_run *run, const struct observations *data, struct error *err);

/* The same online, in constant memory. */
bool iop_fit_stream(struct iop_run *run, const char *path, struct error *err);

bool iop_report(const struct iop_run *run, bool json, struct error *err);
