/* The batch estimate (Zeng and Dong, Batch-IOP; Aswani, Shen and Siddiq 2018):
 *
 *     θ = argmin 1/N Σ l(yᵢ, uᵢ, θ). */
#include <math.h>

#include "opo/base/macros.h"
#include "opo/inverse/estimate.h"
#include "opo/inverse/stepper.h"
#include "opo/solve/dense.h"

/* Above this many variables in the exact search's program, splitting boxes is quicker. */
enum { QUICK_EXACT_SIZE = 120 };

/* Automatic limits: nodes times that size squared, and boxes times targets. */
static const double EXACT_EFFORT = 5e8, BOX_EFFORT = 4e6;

const struct iop_stage batch_stages[BATCH_STAGE_COUNT] = {
    {"descend", "With each decision's active constraints held, least squares gives a step.",
     "θ ← argmin Σ ‖yᵢ − xᵢ(θ) − Jᵢ·δθ‖²"},
    {"restart", "Another start looks for a lower loss, past flat pieces and local minima.",
     "keep θ′ if L(θ′) < L(θ)"},
    {"refine", "The estimate from a sample descends on every observation.",
     "L(θ) = 1/N Σ l(yᵢ, uᵢ, θ)"},
    {"prove", "Branching on complementarity finds the global minimum.",
     "slack = 0 or multiplier = 0"},
    {"centre", "Of the unknowns that give the same decisions, the central ones are taken.",
     "θₖ ← the middle of {θₖ : L(θ) stays}"},
    {"done", "No step lowers the loss.", "θ = argmin 1/N Σ l(yᵢ, uᵢ, θ)"},
};

struct batch_settings batch_settings_default(uint64_t seed)
{
    return (struct batch_settings){-1, .rng = estimate_rng(seed, ESTIMATE_RESTARTS)};
}

int batch_restarts(const struct batch_settings *settings, const struct fit *fit,
                   const struct fit_goal *goal)
{
    enum { USUAL = 12, FOR_COSTS = 3, MOST_EXTRA = 84, EXTRA_EFFORT = 8000 };
    const struct problem *problem = fit_problem(fit);
    const long size = (long)goal->count * (problem->variable_count + problem->unknown_count);
    if (problem->integer)
        return 0;
    if (settings->restarts >= 0)
        return settings->restarts;
    if (!goal->forecast || problem->term_count >= problem->variable_count)
        return USUAL;
    return fit_is_stepwise(fit) ? FOR_COSTS : USUAL + (int)MIN(EXTRA_EFFORT / size, MOST_EXTRA);
}

size_t batch_state_size(const struct problem *problem)
{
    return sizeof(struct batch_state) + 2 * (size_t)problem->unknown_count * sizeof(double);
}

struct batch_state *batch_state_new(const struct problem *problem, struct error *err)
{
    struct batch_state *state = checked(calloc(1, batch_state_size(problem)), err);
    if (!state)
        return NULL;
    state->result.loss = state->result.value = NAN;
    problem_start(problem, state->unknowns);
    return state;
}

static double exact_size(const struct problem *problem, int count)
{
    return (double)count * (problem->variable_count + problem->constraint_count);
}

static bool suits_boxes(const struct problem *problem, const struct fit_goal *goal)
{
    return fit_can_be_exact(problem, 1) && problem->unknown_count <= FIT_BOX_MAX_UNKNOWNS &&
           !goal->masses && exact_size(problem, goal->count) > QUICK_EXACT_SIZE;
}

static bool search_globally(struct fit *fit, const struct fit_goal *goal, long nodes,
                            double *unknowns, struct fit_result *result, struct error *err)
{
    const bool boxes = suits_boxes(fit_problem(fit), goal);
    const double affordable =
        boxes ? BOX_EFFORT / goal->count
              : EXACT_EFFORT / pow(exact_size(fit_problem(fit), goal->count), 2);
    return (boxes ? fit_split_boxes : fit_exact)(
        fit, goal, nodes > 0 ? nodes : lround(MIN(affordable, FIT_EXACT_NODES)), unknowns, result,
        err);
}

/* The exact search minimises the distance to the nearest optimum. That is a bound below the loss of
 * the forecast, which is proved least if it meets the bound. */
static bool prove(struct batch_state *state, struct fit *fit, const struct fit_goal *goal,
                  long nodes, struct error *err)
{
    const int p = fit_problem(fit)->unknown_count;
    state->result.global = state->result.loss <= fit_rounding_loss(fit, goal);
    if (state->result.global)
        return true;
    struct fit_goal nearest = *goal;
    nearest.forecast = false;
    struct fit_result bound = {0};
    double *found = state->unknowns + p;
    dense_copy(found, state->unknowns, p);
    if (!search_globally(fit, &nearest, nodes, found, &bound, err))
        return false;
    const struct fit_result result =
        goal->forecast ? fit_descend(fit, goal, FIT_ITERATIONS, found) : bound;
    if (result.loss <= state->result.loss) {
        dense_copy(state->unknowns, found, p);
        state->result = result;
    }
    state->result.global = bound.global && state->result.loss <= bound.loss * (1 + 1e-6) +
                                                                     fit_rounding_loss(fit, goal);
    return true;
}

static enum batch_stage next_stage(const struct batch_state *state, const struct fit *fit,
                                   const struct batch_settings *settings,
                                   const struct fit_goal *goal)
{
    const enum batch_stage last = state->next;
    /* A gain after the first attempts shows a rugged loss, which earns more of the quick ones. */
    int restarts = batch_restarts(settings, fit, goal);
    if (settings->restarts < 0 && restarts > FIT_THOROUGH_ATTEMPTS && state->last_gain > 1)
        restarts += state->last_gain + 3 * (restarts - FIT_THOROUGH_ATTEMPTS);
    if (last == BATCH_DESCEND && !state->result.converged && state->iteration < FIT_ITERATIONS)
        return BATCH_DESCEND;
    if (last <= BATCH_RESTART && state->attempt < restarts &&
        state->result.value > fit_rounding_loss(fit, goal))
        return BATCH_RESTART;
    if (last < BATCH_REFINE && goal->count > BATCH_SAMPLE)
        return BATCH_REFINE;
    if (last < BATCH_PROVE && settings->nodes != 0 &&
        (suits_boxes(fit_problem(fit), goal) || fit_can_be_exact(fit_problem(fit), goal->count)))
        return BATCH_PROVE;
    return last < BATCH_CENTRE && goal->forecast && !fit_problem(fit)->integer ? BATCH_CENTRE
                                                                               : BATCH_DONE;
}

bool batch_advance(struct batch_state *state, struct fit *fit,
                   const struct batch_settings *settings, const struct fit_goal *goal,
                   struct error *err)
{
    struct fit_goal sample = *goal;
    sample.stride = (goal->count + BATCH_SAMPLE - 1) / BATCH_SAMPLE;
    sample.warm = fit_problem(fit)->integer && state->iteration > 0;
    const double before = state->result.value;
    switch (state->next) {
    case BATCH_DESCEND:
        state->result = fit_descend(fit, &sample, 1, state->unknowns);
        break;
    case BATCH_RESTART:
        state->result = fit_restart(fit, &sample, state->attempt,
                                    rng_fork(settings->rng, state->attempt), state->unknowns);
        if (state->result.value < 0.999 * before)
            state->last_gain = state->attempt;
        state->attempt++;
        break;
    case BATCH_REFINE:
        state->result = fit_descend(fit, goal, FIT_ITERATIONS, state->unknowns);
        if (isinf(state->result.loss))
            state->result = fit_local(fit, goal, FIT_RESTARTS, settings->rng, state->unknowns);
        break;
    case BATCH_PROVE:
        if (!prove(state, fit, goal, settings->nodes, err))
            return false;
        break;
    case BATCH_CENTRE:
        sample.thorough = true;
        if (fit_is_stepwise(fit) && sample.stride == 1 && !goal->masses)
            fit_descend(fit, &sample, FIT_ITERATIONS, state->unknowns);
        state->result.loss = state->result.value = fit_centre(fit, goal, state->unknowns);
        break;
    default:
        return true;
    }
    state->iteration++;
    state->next = next_stage(state, fit, settings, goal);
    return state->next != BATCH_DONE || isfinite(state->result.loss) ||
           fit_explain(fit, goal, state->unknowns, err);
}
