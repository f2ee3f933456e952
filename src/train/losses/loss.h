/* A loss for one row. θ' is predicted, θ is true, x(c) is the best decision under c, and
 * x* = x(θ). The formulas minimise; to maximise, value and gradient change sign. */
#pragma once

#include "opo/decide/decision.h"
#include "opo/train/settings.h"

/* Arrays are (costs) unless noted, and costs are in the calibration's unit. */
struct loss_case {
    const struct settings *settings;
    const struct decision_problem *problem;
    const float *predicted, *truth;
    const float *best_decision; /* x*, or NULL if it is yet to be found */
    const float *weights;       /* of the weighted loss */
    float floor; /* for decision_clamp(); gradients pass it as if it were not there */
    struct rng rng;

    struct decision_solver *solver;
    float *trial_costs, *trial_decisions; /* (1 + MAX_LOSS_SAMPLES, costs); the first is θ, x* */

    double value;
    float *gradient; /* by θ' */
    int perturbed_count;
};

static inline float *trial_costs(const struct loss_case *loss, int trial)
{
    return loss->trial_costs + (size_t)trial * loss->problem->variables;
}

static inline float *trial_decision(const struct loss_case *loss, int trial)
{
    return loss->trial_decisions + (size_t)trial * loss->problem->variables;
}

/* Solves for θ, and for trials 1 .. count once they are clamped. */
bool trials_solve(struct loss_case *loss, int count, struct error *err);

/* The same, and then the mean over trials c of ⟨c, x* − x(c)⟩, with its gradient if c moves `slope`
 * times as θ' does. */
bool trials_suboptimality(struct loss_case *loss, int count, float slope, struct error *err);
