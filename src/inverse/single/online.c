/* Implicit online learning (Algorithm 1 of Zeng and Dong):
 *
 *     θₜ₊₁ = argmin ½‖θ − θₜ‖² + ηₜ l(yₜ, uₜ, θ),  ηₜ = C/√t.
 *
 * online_update.c solves that update, and chooses C if the user does not; online_refit.c then
 * adds to it. */
#include "online_update.h"

const struct iop_stage online_stages[ONLINE_STAGE_COUNT] = {
    {"receive", "A new signal and the decision made under it arrive.", "(uₜ, yₜ)"},
    {"suffer", "The present estimate predicts the decision, and pays the squared distance.",
     "l = min ‖yₜ − x‖² over x ∈ S(uₜ, θₜ)"},
    {"update", "The estimate moves, trading the size of the move against this loss.",
     "θₜ₊₁ = argmin ½‖θ − θₜ‖² + ηₜ l(yₜ, uₜ, θ),  ηₜ = C/√t"},
};

size_t online_state_size(const struct problem *problem)
{
    const size_t kept = problem->objective_count == 1 ? ONLINE_WINDOW : 0;
    return sizeof(struct online_state) +
           sizeof(double) * (online_place(problem, ONLINE_PART_COUNT) +
                             kept * (problem->variable_count + problem->signal_count));
}

struct online_state *online_state_new(const struct problem *problem, struct error *err)
{
    struct online_state *state = checked(calloc(1, online_state_size(problem)), err);
    if (!state)
        return NULL;
    problem_start(problem, state->values);
    for (int k = 0; k < problem->unknown_count; k++)
        state->values[online_place(problem, ONLINE_UNITS) + k] = 1;
    return state;
}

static double suffer_loss(struct online_state *state, struct fit *fit,
                          const struct online_settings *settings, const struct fit_goal *row)
{
    fit_begin(fit, row);
    const double loss =
        fit_evaluate(fit, row, state->values, 0, settings->rate > 0 ? NULL : &fit->here,
                     state->values + fit->problem->unknown_count);
    if (isinf(loss))
        state->unsolved++;
    else
        state->loss_sum += loss;
    return loss;
}

/* Algorithm 1, with the numbers of its lines. */
bool online_advance(struct online_state *state, struct fit *fit,
                    const struct online_settings *settings, const struct fit_goal *row,
                    struct error *err)
{
    const struct fit_goal pair = online_row(settings, row);
    const long t = settings->memory > 0 ? MIN(state->round, settings->memory) : state->round;
    if (fit->integer && settings->rate > 0)
        return FAIL(err, "%s: whole numbers are learnt by refitting the latest rows, at no rate",
                    fit->problem->source);
    switch (state->next) {
    case ONLINE_RECEIVE: /* 4: receive (uₜ, yₜ) */
        state->round++;
        break;
    case ONLINE_SUFFER: /* 5: suffer the loss l(yₜ, uₜ, θₜ) */
        state->loss = suffer_loss(state, fit, settings, &pair);
        state->rate = fit->integer         ? NAN
                      : settings->rate > 0 ? settings->rate
                                           : online_automatic_rate(state, fit, settings);
        dense_copy(state->values + online_place(fit->problem, ONLINE_BEFORE), state->values,
                   fit->problem->unknown_count);
        break;
    default:
        if (state->loss == 0 || fit->integer) /* 6, 7: θₜ₊₁ ← θₜ */
            break;
        state->step = state->rate / sqrt((double)t);                /* 9: ηₜ ∝ 1/√t */
        if (!online_solve_update(state, fit, settings, &pair, err)) /* 10: solve (2) */
            return false;
    }
    if (state->next == ONLINE_UPDATE)
        online_refit(state, fit, settings, &pair);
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
