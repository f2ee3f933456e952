/* What Algorithm 1 leaves open: its rate, and how its update is solved. */
#pragma once

#include "fit_state.h"
#include "opo/inverse/stepper.h"

/* The vectors that follow the unknowns and the predicted decision in a state's values. */
enum online_part {
    ONLINE_BEFORE,
    ONLINE_CURVATURES,
    ONLINE_UNITS,
    ONLINE_LEADER,
    ONLINE_PART_COUNT
};

static inline int online_place(const struct problem *problem, enum online_part part)
{
    return problem->variable_count + (1 + (int)part) * problem->unknown_count;
}

/* Whether the latest rows are fitted together now and then. That lags behind a drift, so with a
 * memory it only makes the start, unless the program is linear and has no slope to follow. */
static inline bool online_refits(const struct online_state *state, const struct problem *problem,
                                 const struct online_settings *settings)
{
    const bool tracking = settings->memory > 0 && state->round > settings->memory;
    return settings->rate <= 0 && problem->objective_count == 1 &&
           (!tracking || problem_is_linear(problem) || problem->integer);
}

/* The row, with the settings' scales and cancellation. A given rate takes the talk's loss. */
struct fit_goal online_row(const struct online_settings *settings, const struct fit_goal *row);

/* After this round's loss was evaluated into fit->here: gives C, and sets each unknown's unit. */
double online_automatic_rate(struct online_state *state, const struct fit *fit,
                             const struct online_settings *settings);

bool online_solve_update(struct online_state *state, struct fit *fit,
                         const struct online_settings *settings, const struct fit_goal *row,
                         struct error *err);

/* Keeps the row, and at the end of some rounds fits the kept ones together. */
void online_refit(struct online_state *state, struct fit *fit,
                  const struct online_settings *settings, const struct fit_goal *row);
