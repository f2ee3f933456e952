/* Losses, and ways to learn π. A new one is a file that defines its row, and a line here. */
#pragma once

#include "opo/base/error.h"
#include "opo/base/rows.h"

#define LOSSES(ROW)                                                                                \
    ROW(LOSS_SQUARED, "squared", loss_squared)                                                     \
    ROW(LOSS_WEIGHTED, "weighted", loss_weighted)                                                  \
    ROW(LOSS_FENCHEL_YOUNG, "fenchel-young", loss_fenchel_young)                                   \
    ROW(LOSS_SPO_PLUS, "spo+", loss_spo_plus)                                                      \
    ROW(LOSS_BLACKBOX, "blackbox", loss_blackbox)

#define PI_UPDATES(ROW)                                                                            \
    ROW(PI_FIXED, "fixed", pi_fixed)                                                               \
    ROW(PI_BLACKBOX, "blackbox", pi_blackbox)                                                      \
    ROW(PI_SCORING, "scoring", pi_scoring)                                                         \
    ROW(PI_SWAPS, "swaps", pi_swaps)                                                               \
    ROW(PI_SMOOTHED, "smoothed", pi_smoothed)

enum loss_kind { LOSSES(ROW_CONSTANT) };
enum pi_update { PI_UPDATES(ROW_CONSTANT) };

/* Each ends with NULL. */
extern const char *const loss_names[], *const pi_update_names[];

struct loss_case;
struct pi_state;
struct predictor;
struct router;
struct settings;
struct train_context;

struct loss_row {
    const char *formula, *explanation;
    bool (*evaluate)(struct loss_case *loss, struct error *err);
    int degree;          /* the loss scales with this power of the cost unit */
    bool uses_decisions; /* a decision loss, not a prediction loss */
};

struct pi_update_row {
    const char *formula, *step_formula, *explanation;
    bool moves; /* if not, the rest is unset */
    double default_rate;
    bool every_step;          /* or else once in --pi-every */
    bool trains_on_perturbed; /* batches are also masked by the perturbed routes */
    /* It compares routes by a table's regression, on the validation rows too. The weights wait
     * meanwhile, and each new route is kept. */
    bool searches;
    bool probes;
    /* NULL, or STAGE_COUNTERFACTUAL's work. The backward stage then makes seen_gradient, unless
     * this `probes` rows of its own for it. */
    bool (*counterfactual)(const struct train_context *context, const struct pi_state *pi,
                           struct predictor *predictor, struct error *err);
    /* STAGE_PERTURB's work: sets π's gradient. */
    bool (*perturb)(const struct train_context *context, const struct pi_state *pi,
                    struct router *router, struct predictor *predictor, struct error *err);
    /* Moves π, and returns the rate that it used. */
    double (*step)(const struct train_context *context, const struct pi_state *pi, double rate);
};

const struct loss_row *loss_of(const struct settings *settings);
const struct pi_update_row *pi_update_of(const struct settings *settings);
