/* Ways to learn π. A new one is a file, a row of pi_estimators and a name in pi_update_names. */
#pragma once

#include "state.h"

struct pi_estimator {
    double default_rate;
    bool (*due)(const struct trainer *trainer);
    /* NULL, or STAGE_COUNTERFACTUAL's work; the backward stage then makes seen_gradient. */
    void (*counterfactual)(struct trainer *trainer);
    /* STAGE_PERTURB's work: sets pi_gradient. */
    bool (*perturb)(struct trainer *trainer, struct error *err);
    /* Moves π, and returns the rate that it used. */
    double (*step)(struct trainer *trainer, double rate);
    bool trains_on_perturbed; /* batches are also flown along the perturbed routes */
};

extern const struct pi_estimator pi_blackbox, pi_scoring;

/* The estimator at work in this phase, or NULL while π stands still. */
const struct pi_estimator *pi_estimator(const struct trainer *trainer);

/* Solves for the first `count` rows of perturbed_pi. */
bool pi_solve_perturbed(struct trainer *trainer, int count, struct error *err);

/* A first guess: higher on the tiles that the training maps' best paths contest. */
double pi_from_paths(const struct trainer *trainer, int tile);

/* Sets π as --pi-start or --pi-file says; `draw` numbers the random ones. */
void pi_initialise(struct trainer *trainer, int64_t draw);
