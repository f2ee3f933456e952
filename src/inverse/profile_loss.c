/* Profile likelihood intervals (Venzon and Moolgavkar 1988). The value v of unknown k is plausible
 * if, with the other unknowns fitted again,
 *
 *     Σ l(θ with θₖ = v) − Σ l(θ̂) ≤ t² σ²,
 *
 * where t is Student's 97.5% point, and σ² the variance of the residuals in the direction in which
 * the fitted decisions moved. That needs no slope, so it holds for flat and one-sided losses too.
 */
#include "profile_loss.h"

#include <lapacke.h>

#include "opo/base/macros.h"
#include "opo/base/mean.h"
#include "opo/solve/dense.h"

/* An unknown's scale is its range. In a linear programme, whose loss is always flat for some way,
 * it is at most this many times its size or the median size, so that a wide range hides nothing. */
static const double WIDEST = 4;

/* The variance pooled over all rows counts as this many of the rows that moved. */
static const double POOLED_ROWS = 20;

enum { MAX_TRIALS = 30, MOST_RETRIES = 8 };

bool profile_stopped(const struct profile *profile)
{
    return profile->failed || cancelled(profile->rows.cancel);
}

static double scale_of(const struct profile *profile, int variable)
{
    return profile->rows.scales ? profile->rows.scales[variable] : 1;
}

static double loss_at(const struct profile *profile, const double *unknowns, double *fitted)
{
    return profile->estimator->loss(profile->estimator->context, &profile->rows, unknowns, fitted);
}

void profile_refit(struct profile *profile, const struct fit_goal *rows, struct rng rng,
                   double *unknowns)
{
    const struct estimator *estimator = profile->estimator;
    if (!profile_stopped(profile) &&
        !estimator->refit(estimator->context, rows, rng, unknowns, profile->err))
        profile->failed = !cancelled(rows->cancel);
}

/* Whether decisions jump from vertex to vertex, so that the loss is a step function. */
static bool is_stepwise(const struct problem *problem)
{
    return problem_is_linear(problem) && !problem->integer;
}

bool profile_init(struct profile *profile, const double *best, struct arena *arena)
{
    const struct problem *problem = profile->estimator->problem;
    const size_t p = problem->unknown_count, n = problem->variable_count;
    profile->ranges = ARENA_ARRAY(arena, struct unknown, p);
    profile->moves_freely = ARENA_ARRAY(arena, bool, p);
    profile->best = ARENA_ARRAY(arena, double, p);
    profile->inside = ARENA_ARRAY(arena, double, p);
    profile->trial = ARENA_ARRAY(arena, double, p);
    profile->widths = ARENA_ARRAY(arena, double, p);
    profile->fitted = ARENA_ARRAY(arena, double, n * profile->rows.count);
    profile->moved = ARENA_ARRAY(arena, double, n * profile->rows.count);
    profile->covariance = profile->estimator->information ? ARENA_ARRAY(arena, double, p *p) : NULL;
    profile->variances = ARENA_ARRAY(arena, double, n);
    if (arena->failed)
        return FAIL_MEMORY(profile->err);
    memcpy(profile->ranges, problem->unknowns, p * sizeof *profile->ranges);
    dense_copy(profile->best, best, (int)p);
    for (size_t k = 0; k < p; k++)
        profile->trial[k] = fabs(best[k]);
    dense_sort(profile->trial, (int)p);
    for (size_t k = 0; k < p; k++) {
        const double width = problem->unknowns[k].max - problem->unknowns[k].min;
        const double size = MAX(fabs(best[k]), profile->trial[p / 2]);
        profile->widths[k] =
            is_stepwise(problem) && size > 1e-9 * width ? MIN(width, WIDEST * size) : width;
    }
    return true;
}

/* The variance of the residuals along the move from `fitted` to `moved`. The rows that moved give
 * it without assuming equal noise (White 1980); where they are few, all rows do. */
static double variance_along_move(const struct profile *profile)
{
    const size_t n = profile->estimator->problem->variable_count;
    double lengths = 0, squared_lengths = 0, own = 0, pooled = 0;
    for (size_t row = 0; row < (size_t)profile->rows.count; row++) {
        double length = 0, along = 0;
        for (size_t j = 0, i = row * n; j < n; j++, i++) {
            const double scale = scale_of(profile, (int)j);
            const double move = (profile->moved[i] - profile->fitted[i]) / scale;
            length += move * move;
            along += move * (profile->rows.points[i] - profile->fitted[i]) / scale;
            pooled += move * move * profile->variances[j];
        }
        lengths += length;
        squared_lengths += length * length;
        own += along * along;
    }
    if (!(squared_lengths > 0))
        return 0;
    const double rows = lengths * lengths / squared_lengths;
    return (rows * own + POOLED_ROWS * pooled) / (rows + POOLED_ROWS) / lengths;
}

double profile_excess(struct profile *profile)
{
    const double rise = profile->rise =
        loss_at(profile, profile->trial, profile->moved) - profile->loss;
    if (!isfinite(rise))
        return INFINITY;
    if (fabs(rise) <= 1e-7 * profile->loss + profile->rounding)
        return 0;
    return rise * profile->rows.count /
           (profile->critical * fmax(variance_along_move(profile), profile->estimator->variance) +
            profile->rounding);
}

static void invert_information(struct profile *profile)
{
    const int p = profile->estimator->problem->unknown_count;
    double *matrix = profile->covariance;
    profile->estimator->information(profile->estimator->context, &profile->rows, profile->best,
                                    matrix);
    for (int k = 0; k < p; k++)
        matrix[k * p + k] = matrix[k * p + k] > 0 ? matrix[k * p + k] * (1 + 1e-10) : 1;
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', p, matrix, p) != 0 ||
        LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', p, matrix, p) != 0)
        profile->covariance = NULL;
}

bool profile_measure(struct profile *profile, bool rough)
{
    const struct problem *problem = profile->estimator->problem;
    const size_t n = problem->variable_count, count = profile->rows.count;
    if (rough)
        profile_refit(profile, &profile->rows, profile->rng, profile->best);
    profile->loss = loss_at(profile, profile->best, profile->fitted);
    profile->rows.warm = profile->estimator->information != NULL;
    for (size_t i = 0; i < count * n; i++) {
        const double scale = scale_of(profile, (int)(i % n)), point = profile->rows.points[i];
        profile->variances[i % n] += pow((point - profile->fitted[i]) / scale, 2) / (double)count;
        profile->rounding += 1e-18 * pow(point / scale, 2) / (double)count;
    }
    const double freedom = MAX(1, (double)count - (double)problem->unknown_count / (double)n);
    profile->critical = pow(student_quantile(freedom), 2) * (double)count / freedom;
    if (!isfinite(profile->loss))
        return false;
    for (int k = 0; k < problem->unknown_count; k++)
        profile->trial[k] =
            CLAMP(0.97 * profile->best[k], problem->unknowns[k].min, problem->unknowns[k].max);
    profile->scale_free = problem->unknown_count > 1 && profile_excess(profile) == 0;
    if (profile->estimator->information)
        invert_information(profile);
    return true;
}

/* Whether the loss is flat with all of `inside` in proportion, as where no cost is fixed. */
static bool is_flat_on_ray(struct profile *profile, int k, double value)
{
    const struct problem *problem = profile->estimator->problem;
    if (!profile->scale_free || !(value / profile->inside[k] > 0))
        return false;
    for (int l = 0; l < problem->unknown_count; l++)
        profile->trial[l] = CLAMP(profile->inside[l] * value / profile->inside[k],
                                  problem->unknowns[l].min, problem->unknowns[l].max);
    profile->trial[k] = value;
    return profile_excess(profile) == 0;
}

/* Fits the others again from `trial`; with `near`, only within their scales of it. False if that
 * would be no narrower than their ranges. */
static bool refit_others(struct profile *profile, int k, bool near)
{
    const struct problem *problem = profile->estimator->problem;
    bool narrower = false;
    for (int l = 0; l < problem->unknown_count; l++) {
        const struct unknown *whole = &problem->unknowns[l];
        const double reach = l == k ? 0 : near ? profile->widths[l] / 2 : INFINITY;
        profile->ranges[l].min = MAX(whole->min, profile->trial[l] - reach);
        profile->ranges[l].max = MIN(whole->max, profile->trial[l] + reach);
        narrower |= l != k && 2 * profile->widths[l] < whole->max - whole->min;
    }
    if (near && !narrower)
        return false;
    struct fit_goal rows = profile->rows;
    rows.ranges = profile->ranges;
    rows.enough = profile->loss * (1 + 1e-9);
    rows.ceiling = profile->loss * (1 + 2 * profile->critical / rows.count) + profile->rounding;
    profile_refit(profile, &rows, profile->rng, profile->trial);
    return true;
}

double profile_excess_at(struct profile *profile, int k, double value)
{
    const struct problem *problem = profile->estimator->problem;
    const int p = problem->unknown_count;
    if (is_flat_on_ray(profile, k, value)) {
        dense_copy(profile->inside, profile->trial, p);
        return 0;
    }
    dense_copy(profile->trial, profile->inside, p);
    profile->trial[k] = value;
    double result = profile_stopped(profile) ? INFINITY : profile_excess(profile);
    if (result != 0 && p > 1 && !profile_stopped(profile)) {
        /* The search for a linear programme's costs takes its steps in shares of their ranges. */
        if (!is_stepwise(problem) || !refit_others(profile, k, true) ||
            (result = profile_excess(profile)) > 1) {
            refit_others(profile, k, false);
            result = profile_excess(profile);
        }
    }
    if (result <= 1)
        dense_copy(profile->inside, profile->trial, p);
    return result;
}

void profile_return_to_best(struct profile *profile)
{
    dense_copy(profile->inside, profile->best, profile->estimator->problem->unknown_count);
}

/* A value of an unknown, and the square root of its excess, which is linear in a regular fit. */
struct profile_point {
    double value, root;
};

static struct profile_point point_at_value(struct profile *profile, int k, double value)
{
    const double result = profile_excess_at(profile, k, value);
    return (struct profile_point){value, sqrt(MAX(result, 0))};
}

/* The number of fewest digits between two, where the loss jumps. */
static double roundest_between(double a, double b)
{
    const double low = MIN(a, b), high = MAX(a, b);
    if (low <= 0 && high >= 0)
        return 0;
    for (int digits = 1; digits < 15; digits++) {
        const double scale = pow(10, digits - 1 - floor(log10(fabs(b))));
        const double value = round((low + high) / 2 * scale) / scale;
        if (value >= low && value <= high)
            return value;
    }
    return b;
}

/* The end between a plausible value and one that is not, by false position in turn with bisection.
 */
static double close_in(struct profile *profile, int k, struct profile_point in,
                       struct profile_point *out)
{
    bool smooth = true;
    for (int trial = 0; trial < MAX_TRIALS; trial++) {
        if (fabs(out->value - in.value) <= PROFILE_PRECISION * fabs(out->value - profile->best[k]))
            break;
        const bool secant = smooth && isfinite(out->root) && trial % 3 != 2;
        const double share = secant ? (1 - in.root) / (out->root - in.root) : 0.5;
        const struct profile_point point =
            point_at_value(profile, k, in.value + share * (out->value - in.value));
        if (fabs(point.root - 1) <= 2 * PROFILE_PRECISION)
            return point.value;
        smooth &= point.root != in.root;
        *(point.root <= 1 ? &in : out) = point;
    }
    return roundest_between(in.value, out->value);
}

double profile_find_end(struct profile *profile, int k, double bound, const double *seed)
{
    static const double shares[] = {1.0 / 64, 1.0 / 16, 0.25, 0.5, 0.75, 1};
    const int p = profile->estimator->problem->unknown_count;
    const double best = profile->best[k];
    struct profile_point in = {best, 0}, out = {bound, INFINITY};
    profile_return_to_best(profile);
    if (profile_excess_at(profile, k, bound) <= 1)
        return bound;
    if (seed) {
        dense_copy(profile->inside, seed, p);
        in = point_at_value(profile, k, seed[k]);
    }
    if (in.root > 1) {
        profile_return_to_best(profile);
        in = (struct profile_point){best, 0};
    }
    const double start = in.value;
    /* Costs that give every decision exactly are a convex set, so that no scan finds more. */
    const bool scans =
        !is_stepwise(profile->estimator->problem) || profile->loss > profile->rounding;
    bool bracketed = !scans;
    for (int i = 0; scans && i < COUNT_OF(shares); i++) {
        const struct profile_point point =
            point_at_value(profile, k, bound - (1 - shares[i]) * (bound - start));
        if (point.root <= 1)
            in = point;
        else if (!bracketed)
            out = point;
        bracketed = point.root > 1;
    }
    if (!bracketed)
        return bound;
    double end = close_in(profile, k, in, &out);
    /* A refit from afar may have failed where one from nearby does not. At the bound itself,
     * another cost may lack the room to pass this one. */
    for (int retry = 0; retry < MOST_RETRIES && is_stepwise(profile->estimator->problem); retry++) {
        if (fabs(out.value - bound) <= 2 * PROFILE_PRECISION * fabs(bound - best))
            return bound;
        if ((in = point_at_value(profile, k, out.value)).root > 1)
            break;
        if (profile_excess_at(profile, k, bound) <= 1)
            return bound;
        out = (struct profile_point){bound, INFINITY};
        end = close_in(profile, k, in, &out);
    }
    return end;
}
