/* How far an estimate from whole-number decisions can be trusted. Its intervals are those of the
 * likelihood ratio (Wilks 1938), and its naive rule is the commonest decision that is feasible. */
#include "../single/fit_state.h"
#include "integer_search.h"

enum { MOST_CANDIDATES = 256 };

struct decision_tally {
    const double *decision;
    int count;
};

static int compare_decisions(const void *a, const void *b, void *context)
{
    const struct problem *problem = *(const struct problem **)context;
    const struct decision_tally *first = a, *second = b;
    int order = 0;
    for (int j = 0; order == 0 && j < problem->variable_count; j++)
        order = problem->integer[j] ? dense_compare(first->decision + j, second->decision + j) : 0;
    return order;
}

static int compare_counts(const void *a, const void *b, void *context)
{
    const struct decision_tally *first = a, *second = b;
    return first->count != second->count ? second->count - first->count
                                         : compare_decisions(a, b, context);
}

/* Lists the rows' distinct decisions, the commonest first, and gives their number. */
static int rank_decisions(const struct problem *problem, const struct fit_goal *rows,
                          struct decision_tally *ranked)
{
    int count = 0;
    for (int i = 0; i < rows->count; i++)
        ranked[i] = (struct decision_tally){rows->points + (size_t)i * problem->variable_count, 1};
    qsort_r(ranked, rows->count, sizeof *ranked, compare_decisions, &problem);
    for (int i = 0; i < rows->count; i++)
        if (count > 0 && integer_is_same(problem, ranked[count - 1].decision, ranked[i].decision))
            ranked[count - 1].count++;
        else
            ranked[count++] = ranked[i];
    qsort_r(ranked, count, sizeof *ranked, compare_counts, &problem);
    return MIN(count, MOST_CANDIDATES);
}

struct score {
    struct exact_shares exact;
    double loss, naive_loss;
};

static struct score score(struct fit *fit, const struct fit_goal *rows, const double *unknowns,
                          const struct decision_tally *ranked, int count)
{
    const struct problem *problem = fit->problem;
    const int n = problem->variable_count;
    struct score sums = {0};
    for (int i = 0; i < rows->count; i++) {
        const struct fit_goal row = fit_goal_row(problem, rows, i);
        double forecast[PROBLEM_MAX_VARIABLES];
        const double loss = fit_loss(fit, &row, unknowns, forecast);
        int first = 0;
        while (first < count && !choice_is_feasible(problem, &fit->forwards[0]->levels[0].qp,
                                                    ranked[first].decision))
            first++;
        const double *naive = ranked[first < count ? first : 0].decision;
        sums.exact.forecast += isfinite(loss) && integer_is_same(problem, forecast, row.points);
        sums.exact.naive += integer_is_same(problem, naive, row.points);
        sums.loss += loss;
        sums.naive_loss += scaled_distance(naive, row.points, row.scales, n);
    }
    const double total = MAX(rows->count, 1);
    return (struct score){{sums.exact.forecast / total, sums.exact.naive / total},
                          sums.loss / total,
                          sums.naive_loss / total};
}

/* The mean deviance, at the best precision. It has no residuals, and so has the variance 1. */
static double deviance(void *context, const struct fit_goal *rows, const double *unknowns,
                       double *fitted)
{
    struct integer_search *search = context;
    const struct problem *problem = search->sets.problem;
    struct logit_noise noise = search->noise;
    double held[PROBLEM_MAX_UNKNOWNS];
    dense_copy(held, unknowns, problem->unknown_count);
    if (fitted)
        memcpy(fitted, rows->points, sizeof *fitted * rows->count * problem->variable_count);
    const struct logit_sums sums =
        logit_maximise(&search->logit, rows, LOGIT_PRECISION, held, &noise);
    return sums.beaten > 0 || noise.lapses > 0 ? 2 * sums.value / rows->count : 0;
}

static bool refit(void *context, const struct fit_goal *rows, struct rng rng, double *unknowns,
                  struct error *err)
{
    struct integer_search *search = context;
    struct logit_noise noise = search->noise;
    (void)rng;
    (void)err;
    if (rows->ranges) { /* far from the estimate, its precision is too high a start */
        logit_maximise(&search->logit, rows, LOGIT_PRECISION, unknowns, &noise);
        noise.precision = MAX(noise.precision, logit_low_precision(&search->logit, unknowns));
    }
    logit_maximise(&search->logit, rows, LOGIT_UNKNOWNS, unknowns, &noise);
    return true;
}

static bool summarise(struct integer_search *search, const struct fit_goal *rows,
                      const double *unknowns, struct integer_summary *summary, struct error *err)
{
    const struct logit_sums sums = logit_evaluate(&search->logit, rows, unknowns, search->noise);
    summary->noise = sums.misfit < M_LN2 ? 0 : 1 / search->noise.precision;
    summary->lapses = search->noise.lapses;
    summary->free_scale = integer_scale_is_free(&search->sets);
    summary->infeasible = 0;
    for (int i = 0; i < search->sets.count; i++)
        summary->infeasible += !search->sets.rows[i].feasible;
    return summary->infeasible < rows->count ||
           FAIL(err, "%s: every observed decision breaks a bound or a constraint of %s",
                rows->source ? rows->source : "the rows", search->sets.problem->source);
}

bool integer_assess(struct fit *fit, const struct row_group *group,
                    const struct estimate_settings *settings, struct estimate *estimate,
                    struct integer_summary *summary, struct error *err)
{
    struct integer_search *search = fit->integer;
    const struct fit_goal *rows = &group->training;
    double least[PROBLEM_MAX_UNKNOWNS];
    dense_copy(least, estimate->least ? estimate->least : estimate->unknowns,
               fit->problem->unknown_count);
    if (estimate->rough)
        fit_descend(fit, rows, FIT_ITERATIONS, least);
    SCOPED(arena_done) struct arena arena = {0};
    struct decision_tally *ranked = ARENA_ARRAY(&arena, struct decision_tally, rows->count);
    if (!ranked || search->failed)
        return FAIL_MEMORY(err);
    struct estimate best = *estimate;
    best.least = least;
    best.rough = false;
    const struct estimator estimator = {fit->problem, search, deviance, refit, .variance = 1};
    if (!(cancelled(rows->cancel) || summarise(search, rows, least, summary, err)) ||
        !estimate_assess(&best, &estimator, &(struct row_group){.training = *rows}, settings, err))
        return false;
    const int count = rank_decisions(fit->problem, rows, ranked);
    const struct score fitted = score(fit, rows, estimate->unknowns, ranked, count),
                       tested = score(fit, &group->test, estimate->unknowns, ranked, count);
    summary->fitted = fitted.exact;
    summary->held_out = tested.exact;
    estimate->rows = rows->count;
    estimate->held_out = group->test.count;
    estimate->loss = fitted.loss;
    estimate->held_out_loss = tested.loss;
    estimate->naive_loss = tested.naive_loss;
    estimate->naive_rule = "commonest feasible decision";
    return true;
}
