/* The parts of `opo iop`. */
#pragma once

#include "../output.h"
#include "estimate.h"
#include "opo/inverse/iop.h"

struct iop_options {
    bool online, exact, regret;
    double rate;
    bool no_lapses;
    int memory, restarts, nodes;
    char by[OPTION_TEXT_SIZE], history[OPTION_TEXT_SIZE];
    struct estimate_options shared;
};

static inline bool iop_needs_all_rows(const struct iop_options *options)
{
    return !options->online || options->regret || *options->by || options->shared.holdout > 0 ||
           options->shared.bootstrap > 0 || options->shared.scale;
}

struct iop_run {
    const struct iop_options *options;
    struct problem *problem;
    struct iop_settings settings;
    struct progress progress;
    bool stream; /* the rows come from a pipe, so the loss is the one suffered */
    struct iop_result *results;
    int result_count;
    struct arena arena;
};

/* Learns online in constant memory, and writes --out. */
bool iop_fit_stream(struct iop_run *run, const char *path, struct error *err);

bool iop_report(const struct iop_run *run, bool json, struct error *err);
