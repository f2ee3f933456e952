/* Algorithm 1: implicit online learning. */
#include <stdlib.h>

#include "fit_state.h"
#include "opo/base/macros.h"
#include "opo/inverse/stepper.h"
#include "opo/solve/dense.h"

/* Tried in rounds 1, 2, 4, 8, ..., to leave a start at which several unknowns must move at once. */
enum { MILESTONE_RESTARTS = 2 };

enum { SHORT_SEARCH_NODES = 64, SHORT_SEARCH_SIZE = 40 };

/* Along an unknown where the loss is flat, a curvature stands in: this many times the loss over the
 * square of its range. A linear program stays flat, and needs short steps; elsewhere a long one
 * finds the slope. */
static const double FLAT_FOR_GOOD = 5, FLAT_FOR_NOW = 0.15;

/* Early rounds then correct about half of an error. */
static const double RATE_TIMES_CURVATURE = 0.75;

const struct iop_stage online_stages[ONLINE_STAGE_COUNT] = {
    {"receive", "A new signal and the decision made under it arrive.", "(uₜ, yₜ)"},
    {"suffer", "The present estimate predicts the decision, and pays the squared distance.",
     "l = min ‖yₜ − x‖² over x ∈ S(uₜ, θₜ)"},
    {"update", "The estimate moves, trading the size of the move against this loss.",
     "θₜ₊₁ = argmin ½‖θ − θₜ‖² + ηₜ l(yₜ, uₜ, θ),  ηₜ = C/√t"},
};

/* The vectors that follow the unknowns and the predicted decision in a state's values. */
enum part { BEFORE, CURVATURES, PACES, PART_COUNT };

static int place_of(const struct problem *problem, enum part part)
{
    return problem->variable_count + (1 + (int)part) * problem->unknown_count;
}

size_t online_state_size(const struct problem *problem)
{
    return sizeof(struct online_state) + place_of(problem, PART_COUNT) * sizeof(double);
}

struct online_state *online_state_new(const struct problem *problem, struct error *err)
{
    struct online_state *state = calloc(1, online_state_size(problem));
    if (!state) {
        FAIL_MEMORY(err);
        return NULL;
    }
    problem_start(problem, state->values);
    for (int k = 0; k < problem->unknown_count; k++)
        state->values[place_of(problem, PACES) + k] = 1;
    return state;
}

/* Adds this round's curvatures, from fit->here. Each unknown's rate follows its own, so
 * that its unit does not matter: it is its pace squared times their geometric mean, C. */
static double automatic_rate(struct online_state *state, const struct fit *fit)
{
    const int p = fit->problem->unknown_count;
    double *curvatures = state->values + place_of(fit->problem, CURVATURES);
    double *paces = state->values + place_of(fit->problem, PACES), logs = 0;
    const double stand_in = problem_is_linear(fit->problem) ? FLAT_FOR_GOOD : FLAT_FOR_NOW;
    int counted = 0;
    for (int k = 0; k < p; k++) {
        const struct unknown *range = &fit->problem->unknowns[k];
        const double width = range->max - range->min;
        if (isfinite(state->loss))
            curvatures[k] += fit->here.gram[k * p + k];
        const double flat = state->loss_sum / (width * width);
        const bool felt = curvatures[k] * fit->problem->variable_count > flat;
        const double curvature = felt ? curvatures[k] : flat * stand_in;
        paces[k] = sqrt(RATE_TIMES_CURVATURE * (double)state->round / curvature);
        if (isnormal(paces[k])) {
            logs += log(paces[k]);
            counted++;
        }
    }
    const double mean = counted ? exp(logs / counted) : 1;
    for (int k = 0; k < p; k++)
        paces[k] = isnormal(paces[k]) ? paces[k] / mean : 1;
    return mean * mean;
}

static void suffer(struct online_state *state, struct fit *fit,
                   const struct online_settings *settings, const struct fit_goal *row)
{
    const bool automatic = settings->rate <= 0;
    fit_begin(fit, row);
    state->loss = fit_evaluate(fit, row, state->values, 0, automatic ? &fit->here : NULL,
                               state->values + fit->problem->unknown_count);
    if (isinf(state->loss))
        state->unsolved++;
    else
        state->loss_sum += state->loss;
    const long age = settings->memory > 0 ? MIN(state->round, settings->memory) : state->round;
    state->rate = automatic ? automatic_rate(state, fit) : settings->rate;
    state->step = state->rate / sqrt((double)age);
}

struct fit_goal online_goal(const struct online_state *state, const struct problem *problem,
                            struct fit_goal row)
{
    row.centre = state->values + place_of(problem, BEFORE);
    row.paces = state->values + place_of(problem, PACES);
    row.proximal = 1 / state->step;
    return row;
}

/* An update often passes several active sets if the program is linear, or if costs and constraints
 * must move together. A small one then gets a short exact search in any case. */
static bool needs_search(const struct problem *problem)
{
    int costs = 0;
    for (int s = 0; s < problem->unknown_slot_count; s++)
        costs += problem->unknown_slots[s].kind == SLOT_LINEAR;
    const bool mixed = costs > 0 && costs < problem->unknown_slot_count;
    return (mixed || problem_is_linear(problem)) && fit_can_be_exact(problem, 1) &&
           problem->variable_count + problem->constraint_count <= SHORT_SEARCH_SIZE;
}

static bool update(struct online_state *state, struct fit *fit,
                   const struct online_settings *settings, struct fit_goal goal, struct error *err)
{
    const struct problem *problem = fit->problem;
    double *unknowns = state->values;
    dense_copy(unknowns + place_of(problem, BEFORE), unknowns, problem->unknown_count);
    if (state->loss == 0)
        return true;
    goal = online_goal(state, problem, goal);
    const bool milestone = (state->round & (state->round - 1)) == 0;
    const int restarts = isinf(state->loss) ? FIT_RESTARTS : milestone ? MILESTONE_RESTARTS : 0;
    struct fit_result result =
        fit_local(fit, &goal, restarts, rng_from((uint64_t)state->round), unknowns);
    const long nodes = settings->exact         ? FIT_EXACT_NODES
                       : needs_search(problem) ? SHORT_SEARCH_NODES
                                               : 0;
    if (nodes > 0 && !fit_exact(fit, &goal, nodes, unknowns, &result, err))
        return false;
    state->unproved += settings->exact && !result.global;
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
