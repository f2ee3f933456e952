/* The conditional logit (McFadden 1974), by maximum likelihood with constraint generation. A round
 * adds to each row's choice set the optimum at the present unknowns and fits the logit again, until
 * no optimum is new. Decisions that some unknowns explain are then all best, however many
 * alternatives there are. */
#include "integer_search.h"

#include "opo/base/macros.h"

enum { SAMPLED_ROUNDS = 3, DRAWS = 16, MAX_ROUNDS = 40 };

/* Lapses are admitted if they gain this much log likelihood, which chance does once in 1,000. */
static const double FIRST_LAPSES = 0.1, SIGNIFICANT = 4.8;

/* The log likelihood that a move to the middle may lose. */
static const double FLAT = 0.01;

bool integer_check_problem(const struct problem *problem, struct error *err)
{
    if (problem->integer && problem->objective_count > 1)
        return FAIL(err,
                    "%s: integer: whole-number decisions can be fitted with one objective only",
                    problem->source);
    for (int k = 0; problem->integer && k < problem->unknown_count; k++) {
        const struct unknown *unknown = &problem->unknowns[k];
        if (unknown->kinds & (1 << SLOT_COEFFICIENT | 1 << SLOT_LOWER | 1 << SLOT_UPPER))
            return FAIL(err,
                        "%s: unknowns.%s: with whole-number variables, only the objective can have "
                        "unknowns; make this limit a number or a signal",
                        problem->source, unknown->name);
        if (unknown->nonlinear)
            return FAIL(err,
                        "%s: unknowns.%s: with whole-number variables, a formula must be linear in "
                        "the unknowns",
                        problem->source, unknown->name);
    }
    return true;
}

struct integer_search *integer_search_new(const struct problem *problem, struct arena *arena)
{
    struct integer_search *search = ARENA_ARRAY(arena, struct integer_search, 1);
    if (search) {
        search->sets.problem = problem;
        logit_init(&search->logit, &search->sets, arena);
    }
    return search;
}

bool integer_scale_is_free(const struct choice_sets *sets)
{
    const int p = sets->problem->unknown_count;
    for (const struct unknown *range = sets->problem->unknowns; range < sets->problem->unknowns + p;
         range++)
        if (range->min == range->max && range->min != 0)
            return false;
    for (const struct choice_set *set = sets->rows; set < sets->rows + sets->count; set++)
        for (int a = 0; a < set->count; a++)
            if (choice_terms(set, a, p)[0] != 0)
                return false;
    return true;
}

/* Takes the middle one of the multiples that the ranges allow. */
static void centre_scale(struct integer_search *search, double *unknowns)
{
    const struct problem *problem = search->sets.problem;
    double low = 0, high = INFINITY;
    for (int k = 0; k < problem->unknown_count; k++)
        if (unknowns[k] != 0) {
            const double a = problem->unknowns[k].min / unknowns[k],
                         b = problem->unknowns[k].max / unknowns[k];
            low = MAX(low, MIN(a, b));
            high = MIN(high, MAX(a, b));
        }
    const double factor = isfinite(high) ? (low + high) / 2 : 1;
    for (int k = 0; k < problem->unknown_count; k++)
        unknowns[k] *= factor;
    search->noise.precision /= factor;
}

/* The middle of the values of unknown k at which no decision that was worse than the observed one
 * becomes better. */
static double middle_of(const struct choice_sets *sets, const double *unknowns, int k)
{
    const int p = sets->problem->unknown_count;
    double low = sets->problem->unknowns[k].min, high = sets->problem->unknowns[k].max;
    for (const struct choice_set *set = sets->rows; set < sets->rows + sets->count; set++)
        for (int a = 0; a < set->count; a++) {
            const double *terms = choice_terms(set, a, p), slope = terms[1 + k];
            const double gap = slope != 0 ? choice_gap(terms, unknowns, p) : 0;
            if (gap > 0 && slope > 0)
                low = MAX(low, unknowns[k] - gap / slope);
            else if (gap > 0)
                high = MIN(high, unknowns[k] - gap / slope);
        }
    return (low + high) / 2;
}

/* Newton's method leaves an unknown that is bounded on one side only just clear of that bound. */
static void centre(struct integer_search *search, const struct fit_goal *goal, double *unknowns)
{
    const double least = logit_evaluate(&search->logit, goal, unknowns, search->noise).value;
    for (int k = 0; k < search->sets.problem->unknown_count; k++) {
        const double before = unknowns[k], middle = middle_of(&search->sets, unknowns, k);
        if (fabs(middle - before) * search->noise.precision < 1)
            continue;
        unknowns[k] = middle;
        if (logit_evaluate(&search->logit, goal, unknowns, search->noise).value > least + FLAT)
            unknowns[k] = before;
    }
}

static bool try_lapses(struct integer_search *search, const struct fit_goal *goal, double *unknowns)
{
    const int p = search->sets.problem->unknown_count;
    const struct logit_sums plain = logit_evaluate(&search->logit, goal, unknowns, search->noise);
    struct logit_noise noise = {2 * search->noise.precision, FIRST_LAPSES};
    double trial[PROBLEM_MAX_UNKNOWNS];
    dense_copy(trial, unknowns, p);
    search->tried_lapses = true;
    if (plain.value < SIGNIFICANT ||
        logit_maximise(&search->logit, goal, LOGIT_LAPSES, trial, &noise).value >
            plain.value - SIGNIFICANT)
        return false;
    dense_copy(unknowns, trial, p);
    search->noise = noise;
    search->sampled_until = search->round + 1;
    return true;
}

static bool run_round(struct integer_search *search, const struct fit_goal *goal,
                      struct forward *forward, double *unknowns)
{
    const int round = search->round++;
    const bool sampled = round < search->sampled_until;
    const struct choice_sampling sampling = {
        sampled ? DRAWS : 0, round > 0 ? 1 / search->noise.precision : 0, rng_from(round)};
    const int cuts = choice_sets_extend(&search->sets, goal, forward, unknowns, sampling);
    bool complete = true;
    for (int i = 0; i < search->sets.count; i++)
        complete &= !search->sets.rows[i].keys;
    if (round > 0 && cuts == 0 && (complete || !sampled))
        return search->tried_lapses || goal->no_lapses || !try_lapses(search, goal, unknowns);
    /* A precision that new decisions contradict is a poor start. */
    const double low = logit_low_precision(&search->logit, unknowns);
    if (round > 0 && search->noise.lapses == 0)
        logit_maximise(&search->logit, goal, LOGIT_PRECISION, unknowns, &search->noise);
    search->noise.precision = MAX(search->noise.precision, low);
    logit_maximise(&search->logit, goal, search->noise.lapses > 0 ? LOGIT_LAPSES : LOGIT_UNKNOWNS,
                   unknowns, &search->noise);
    if (integer_scale_is_free(&search->sets))
        centre_scale(search, unknowns);
    centre(search, goal, unknowns);
    return search->round >= MAX_ROUNDS;
}

bool integer_search_run(struct integer_search *search, const struct fit_goal *goal,
                        struct forward *forward, int rounds, double *unknowns)
{
    if (!goal->warm) {
        *search =
            (struct integer_search){search->sets, search->logit, .sampled_until = SAMPLED_ROUNDS};
        search->failed = !choice_sets_list(&search->sets, goal);
    }
    bool converged = search->failed;
    while (!converged && rounds-- > 0 && !cancelled(goal->cancel))
        converged = run_round(search, goal, forward, unknowns);
    return converged;
}
