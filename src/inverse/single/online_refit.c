/* Follow the leader (Kalai and Vempala 2005) over a window of the latest rows:
 *
 *     θ = argmin Σ l(yᵢ, uᵢ, θ) over the window.
 *
 * With the automatic rate it runs now and then beside Algorithm 1, whose short steps are slow to
 * leave a far start, and end on ties in a linear program. */
#include "online_update.h"

#include "../integer/integer_search.h"

/* A refit is due once the rows have grown by a quarter, or by four windows; with a memory, by one.
 */
enum {
    GROWTH = 4,
    LONGEST_WAIT = 4 * ONLINE_WINDOW,
    FEW_ROWS = 32,
    MOST_HALVINGS = 6,
    MOST_PINNED = 64
};

/* It is also due after a loss this many times the last refit's, so often and once more a window. */
static const double SPIKE = 16;
enum { FIRST_SPIKES = 64 };

/* In rounds 1, 4, 16, ...; and after a spike in the loss that a descent does not explain. */
enum { MILESTONE_RESTARTS = 6, SPIKE_RESTARTS = 2 };

/* In every refit of few rows, where minima are many: rows times variables and unknowns. */
enum { CHEAP_RESTARTS = 4, CHEAP_SIZE = 600 };

static size_t window_start(const struct problem *problem)
{
    return (size_t)online_place(problem, ONLINE_PART_COUNT);
}

static long window_size(const struct online_settings *settings)
{
    return settings->memory > 0 ? MIN(settings->memory, ONLINE_WINDOW) : ONLINE_WINDOW;
}

struct fit_goal online_window(const struct online_state *state, const struct problem *problem,
                              const struct online_settings *settings)
{
    const double *points = state->values + window_start(problem);
    return (struct fit_goal){(int)MIN(state->round, window_size(settings)), points,
                             .signals = points + ONLINE_WINDOW * problem->variable_count};
}

/* The latest row's. Once the window is full, its first places hold the pinned rows. */
static size_t latest_place(const struct online_state *state, const struct online_settings *settings)
{
    const long size = window_size(settings),
               pinned = state->round > size ? MIN(state->pinned, MOST_PINNED) : 0;
    return (size_t)(pinned + (state->round - 1) % (size - pinned));
}

static void put_row(struct online_state *state, const struct problem *problem, size_t place,
                    const struct fit_goal *row)
{
    const size_t n = problem->variable_count, s = problem->signal_count;
    double *points = state->values + window_start(problem);
    memmove(points + place * n, row->points, n * sizeof *points);
    if (s > 0)
        memmove(points + ONLINE_WINDOW * n + place * s, row->signals, s * sizeof *points);
}

/* A row that moved a linear programme's costs bounds them, as a support vector does, and so stays.
 */
static void pin_row(struct online_state *state, const struct problem *problem,
                    const struct online_settings *settings, const struct fit_goal *row)
{
    const struct fit_goal window = online_window(state, problem, settings);
    const struct fit_goal displaced =
        fit_goal_row(problem, &window, (int)(state->pinned % MOST_PINNED));
    put_row(state, problem, latest_place(state, settings), &displaced);
    put_row(state, problem, (size_t)(state->pinned++ % MOST_PINNED), row);
}

/* Whether a gain over the window is more than fitting its noise can explain. */
static bool is_significant(const struct problem *problem, int rows, double before, double after)
{
    return before - after >
           (2.0 * problem->unknown_count + 12) * after / problem->variable_count / rows;
}

/* Whole numbers take no steps between refits, so the windows' fits are averaged instead (Zhang,
 * Duchi and Wainwright 2013): in β and βθ, where their errors are nearly normal. */
static void pool_windows(struct online_state *state, const struct fit *fit, int window,
                         double *leader)
{
    const double share =
        state->round <= window ? 1 : 1 - (double)state->pooled_rounds / (double)state->round;
    const double added = share * fit->integer->noise.precision;
    state->pooled_rounds = state->round;
    state->pooled_precision = (1 - share) * state->pooled_precision + added;
    for (int k = 0; added > 0 && k < fit->problem->unknown_count; k++)
        leader[k] =
            state->values[k] + added / state->pooled_precision * (leader[k] - state->values[k]);
}

/* The rows that have left the window bounded the costs too, so a refit goes no further from the
 * estimate than the window needs. */
static void shorten_move(struct fit *fit, const struct fit_goal *window, const double *from,
                         double loss, double *to)
{
    const int p = fit->problem->unknown_count;
    double trial[PROBLEM_MAX_UNKNOWNS];
    for (int halvings = MOST_HALVINGS; halvings > 0; halvings--) {
        for (int k = 0; k < p; k++)
            trial[k] = from[k] + ldexp(to[k] - from[k], -halvings);
        if (!is_significant(fit->problem, window->count, fit_loss(fit, window, trial, NULL),
                            loss + fit_rounding_loss(fit, window))) {
            dense_copy(to, trial, p);
            return;
        }
    }
}

void online_refit(struct online_state *state, struct fit *fit,
                  const struct online_settings *settings, const struct fit_goal *row)
{
    const struct problem *problem = fit->problem;
    const int p = problem->unknown_count;
    if (problem->objective_count > 1)
        return;
    put_row(state, problem, latest_place(state, settings), row);
    state->refitted = false;
    const bool milestone = (state->round & (state->round - 1)) == 0 && state->round % 3 == 1;
    const bool spiked =
        state->loss > SPIKE * state->window_loss + 1e3 * fit_rounding_loss(fit, row) &&
        state->spikes < FIRST_SPIKES + state->round / ONLINE_WINDOW;
    if (!online_refits(state, problem, settings) ||
        !(milestone || spiked || state->round >= state->next_refit))
        return;
    state->spikes += spiked;
    const bool pools = fit->integer && settings->memory == 0;
    state->next_refit =
        state->round + CLAMP(state->round / GROWTH, 1,
                             settings->memory > 0 || pools ? window_size(settings) : LONGEST_WAIT);

    struct fit_goal window = online_window(state, problem, settings);
    window.scales = row->scales;
    window.forecast = row->forecast;
    window.no_lapses = row->no_lapses;
    window.cancel = row->cancel;
    double *leader = state->values + online_place(problem, ONLINE_LEADER);
    const double before = fit_loss(fit, &window, state->values, NULL);
    /* Steps that see one row each can wander over the jumps in other rows' losses. */
    if (!state->refits_only && settings->memory == 0 && state->round > FEW_ROWS)
        state->refits_only = is_significant(problem, window.count, before,
                                            1.05 * fit_loss(fit, &window, leader, NULL) +
                                                fit_rounding_loss(fit, &window));
    dense_copy(leader, state->values, p);
    const struct rng rng = rng_from((uint64_t)state->round);
    double after = fit_local(fit, &window, milestone ? MILESTONE_RESTARTS : 0, rng, leader).loss;
    if (spiked && !milestone && after > 1.1 * state->window_loss)
        after = fit_local(fit, &window, SPIKE_RESTARTS, rng, leader).loss;
    const bool cheap = window.count * (problem->variable_count + p) <= CHEAP_SIZE;
    for (int i = 0; cheap && i < CHEAP_RESTARTS && after > fit_rounding_loss(fit, &window); i++)
        after = fit_restart(fit, &window, FIT_THOROUGH_ATTEMPTS + i, rng_fork(rng, ~(uint64_t)i),
                            leader)
                    .loss;
    /* Once rows have left the window, the estimate knows more than the window does. */
    state->refitted = isfinite(after) && (state->round <= window.count || pools ||
                                          is_significant(problem, window.count, before, after));
    state->window_loss = state->refitted ? after : before;
    if (!state->refitted) {
        dense_copy(leader, state->values, p);
        return;
    }
    fit_centre(fit, &window, leader);
    if (pools)
        pool_windows(state, fit, window.count, leader);
    const bool bounded = !pools && settings->memory == 0 && problem_is_linear(problem);
    if (bounded && state->round > window.count)
        shorten_move(fit, &window, state->values, after, leader);
    if (bounded && spiked && is_significant(problem, window.count, before, after))
        pin_row(state, problem, settings, row);
    dense_copy(state->values, leader, p);

    /* The automatic rate forgets what it measured at the old estimate. */
    double *curvatures = state->values + online_place(problem, ONLINE_CURVATURES);
    fit_evaluate(fit, &window, leader, 0, &fit->here, NULL);
    for (int k = 0; k < p; k++)
        curvatures[k] = fit->here.gram[k * p + k] * (double)state->round;
}
