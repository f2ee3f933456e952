/* Algorithm 1: implicit online learning. */
#include <stdlib.h>

#include "fit_state.h"
#include "opo/base/macros.h"
#include "opo/inverse/stepper.h"
#include "opo/solve/dense.h"

enum { UPDATE_ITERATIONS = 12 };

/* The automatic C is this over the mean curvature of the loss, so that early rounds correct about
 * half of an error. Where the loss is flat, a curvature stands in that would change it by its own
 * size over FLAT_SPAN of the ranges. */
static const double RATE_TIMES_CURVATURE = 0.5, FLAT_SPAN = 0.3;

const struct iop_stage online_stages[ONLINE_STAGE_COUNT] = {
    {"receive", "A new signal and the decision made under it arrive.", "(uₜ, yₜ)"},
    {"suffer", "The present estimate predicts the decision, and pays the squared distance.",
     "l = min ‖yₜ − x‖² over x ∈ S(uₜ, θₜ)"},
    {"update", "The estimate moves, trading the size of the move against this loss.",
     "θₜ₊₁ = argmin ½‖θ − θₜ‖² + ηₜ l(yₜ, uₜ, θ),  ηₜ = C/√t"},
};

size_t online_state_size(const struct problem *problem)
{
    return sizeof(struct online_state) +
           (2 * (size_t)problem->unknown_count + problem->variable_count) * sizeof(double);
}

struct online_state *online_state_new(const struct problem *problem, struct error *err)
{
    struct online_state *state = calloc(1, online_state_size(problem));
    if (state)
        problem_start(problem, state->values);
    else
        error_set(err, "out of memory");
    return state;
}

static double mean_curvature(const struct fit *fit)
{
    const int p = fit->problem->unknown_count;
    double trace = 0, span = 0;
    for (int k = 0; k < p; k++) {
        const struct unknown *range = &fit->problem->unknowns[k];
        trace += fit->here.gram[k * p + k];
        span += pow(FLAT_SPAN * (range->max - range->min), 2);
    }
    return span > 0 ? trace / p + fit->here.loss * p / span : 0;
}

static void suffer(struct online_state *state, struct fit *fit,
                   const struct online_settings *settings, const struct fit_goal *row)
{
    const bool automatic = settings->rate <= 0;
    fit_begin(fit, row);
    state->loss = fit_evaluate(fit, row, state->values, 0, automatic ? &fit->here : NULL,
                               state->values + fit->problem->unknown_count);
    if (isinf(state->loss)) {
        state->unsolved++;
    } else {
        state->loss_sum += state->loss;
        state->curvature += automatic ? mean_curvature(fit) : 0;
    }
    const double rounds = (double)state->round;
    if (automatic)
        state->rate = state->curvature > 0 ? RATE_TIMES_CURVATURE * rounds / state->curvature : 1;
    else
        state->rate = settings->rate;
    state->step = state->rate / sqrt(settings->memory > 0 ? MIN(rounds, settings->memory) : rounds);
}

static bool update(struct online_state *state, struct fit *fit,
                   const struct online_settings *settings, struct fit_goal goal, struct error *err)
{
    const int p = fit->problem->unknown_count;
    double *unknowns = state->values, *before = unknowns + p + fit->problem->variable_count;
    dense_copy(before, unknowns, p);
    if (state->loss == 0)
        return true;
    goal.centre = before;
    goal.proximal = 1 / state->step;
    struct fit_result result =
        isinf(state->loss)
            ? fit_local(fit, &goal, FIT_RESTARTS, rng_from((uint64_t)state->round), unknowns)
            : fit_descend(fit, &goal, UPDATE_ITERATIONS, unknowns);
    if (settings->exact) {
        if (!fit_exact(fit, &goal, FIT_EXACT_NODES, unknowns, &result, err))
            return false;
        state->unproved += !result.global;
    }
    return isfinite(result.loss) || fit_explain(fit, &goal, unknowns, err);
}

bool online_advance(struct online_state *state, struct fit *fit,
                    const struct online_settings *settings, const struct fit_goal *row,
                    struct error *err)
{
    struct fit_goal goal = *row;
    goal.scales = settings->scales ? settings->scales : row->scales;
    goal.cancel = settings->cancel;
    if (state->next == ONLINE_RECEIVE)
        state->round++;
    else if (state->next == ONLINE_SUFFER)
        suffer(state, fit, settings, &goal);
    else if (!update(state, fit, settings, goal, err))
        return false;
    state->next = (state->next + 1) % ONLINE_STAGE_COUNT;
    return true;
}

bool online_round(struct online_state *state, struct fit *fit,
                  const struct online_settings *settings, const struct fit_goal *row,
                  struct error *err)
{
    do {
        if (!online_advance(state, fit, settings, row, err))
            return false;
    } while (state->next != ONLINE_RECEIVE);
    return true;
}
