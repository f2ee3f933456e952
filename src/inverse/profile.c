/* Profile likelihood intervals (Venzon and Moolgavkar 1988). The value v of unknown k is plausible
 * if, with the other unknowns fitted again,
 *
 *     Σ l(θ with θₖ = v) − Σ l(θ̂) ≤ t² σ²,
 *
 * where t is Student's 97.5% point, and σ² the variance of the residuals in the direction in which
 * the fitted decisions moved. That needs no slope, so it holds for flat and one-sided losses too.
 * The percentile bootstrap (Efron 1979) widens an interval that its refits contradict. */
#include "profile.h"

#include <lapacke.h>

#include "opo/base/macros.h"
#include "opo/base/mean.h"
#include "opo/solve/dense.h"

/* An unknown's scale is its range. In a linear programme, whose loss is always flat for some way,
 * it is at most this many times its size or the median size, so that a wide range hides nothing. */
static const double WIDEST = 4;

/* Shares of its scale by which an unknown that is not pinned down can move: without changing the
 * loss; within the noise; and within the noise if that takes it to its min or max. */
static const double FLAT_MOVE = 0.025, NOISY_MOVE = 0.25, OPEN_MOVE = 0.1;

/* An excess at FLAT_MOVE that would stay plausible up to NOISY_MOVE. */
static const double AS_FLAT = 0.01;

/* The variance pooled over all rows counts as this many of the rows that moved. */
static const double POOLED_ROWS = 20;

/* A sample of the rows clears an unknown only at this multiple of the threshold. */
static const double SCREENING = 4;

static const double TAIL = 0.025, PRECISION = 2e-3;

enum { SCREENED_ROWS = 128, MAX_TRIALS = 30, MOST_RETRIES = 8, FEW_UNKNOWNS = 32 };

struct profile {
    const struct estimator *estimator;
    struct fit_goal rows;
    struct rng rng;
    struct unknown *ranges;
    double *best, *inside, *trial, *widths; /* (unknowns); the last are their scales */
    double *fitted, *moved;                 /* (rows, variables) at `best` and at `trial` */
    double *variances;                      /* (variables) of the scaled residuals */
    double loss, rounding;                  /* means over the rows */
    double critical;                        /* t², and the allowance for the unknowns fitted */
    double *covariance; /* (unknowns, unknowns): the inverse of the information, or NULL */
    double rise;        /* of the loss at `trial` */
    bool scale_free;    /* a multiple of `best` fits as well */
    bool *moves_freely; /* (unknowns): it has, in the probe of another */
    bool failed;
    struct error *err;
};

static bool has_stopped(const struct profile *profile)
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

static void refit(struct profile *profile, const struct fit_goal *rows, struct rng rng,
                  double *unknowns)
{
    const struct estimator *estimator = profile->estimator;
    if (!has_stopped(profile) &&
        !estimator->refit(estimator->context, rows, rng, unknowns, profile->err))
        profile->failed = !cancelled(rows->cancel);
}

static bool is_stepwise(const struct problem *problem)
{
    return problem_is_linear(problem) && !problem->integer;
}

static bool profile_init(struct profile *profile, const double *best, struct arena *arena)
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

/* The rise of the loss at `trial`, over the most that is plausible. Zero if the loss is flat. */
static double excess(struct profile *profile)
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

/* Measures the noise at `best`, after a refit if that is `rough`. False if some row has no optimum.
 */
static bool measure(struct profile *profile, bool rough)
{
    const struct problem *problem = profile->estimator->problem;
    const size_t n = problem->variable_count, count = profile->rows.count;
    if (rough)
        refit(profile, &profile->rows, profile->rng, profile->best);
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
    profile->scale_free = problem->unknown_count > 1 && excess(profile) == 0;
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
    return excess(profile) == 0;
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
    refit(profile, &rows, profile->rng, profile->trial);
    return true;
}

/* The excess with unknown k held at `value`. The others start from `inside`, the last point that
 * was plausible, and need no refit if the loss is flat. */
static double excess_at(struct profile *profile, int k, double value)
{
    const struct problem *problem = profile->estimator->problem;
    const int p = problem->unknown_count;
    if (is_flat_on_ray(profile, k, value)) {
        dense_copy(profile->inside, profile->trial, p);
        return 0;
    }
    dense_copy(profile->trial, profile->inside, p);
    profile->trial[k] = value;
    double result = has_stopped(profile) ? INFINITY : excess(profile);
    if (result != 0 && p > 1 && !has_stopped(profile)) {
        /* The search for a linear programme's costs takes its steps in shares of their ranges. */
        if (!is_stepwise(problem) || !refit_others(profile, k, true) ||
            (result = excess(profile)) > 1) {
            refit_others(profile, k, false);
            result = excess(profile);
        }
    }
    if (result <= 1)
        dense_copy(profile->inside, profile->trial, p);
    return result;
}

static void return_to_best(struct profile *profile)
{
    dense_copy(profile->inside, profile->best, profile->estimator->problem->unknown_count);
}

/* Whether a plausible move of this length, towards a bound that is `room` away, is a long one. */
static bool is_far(double width, double length, double room)
{
    return width > 0 && length >= (length >= room ? OPEN_MOVE : NOISY_MOVE) * width;
}

/* As excess_at(), but without a refit if the linearised fit foresees the rise of the loss. If
 * that leaves doubt, a `first` look calls the value plausible. */
static double quick_excess_at(struct profile *profile, int k, double value, bool first)
{
    const struct problem *problem = profile->estimator->problem;
    const int p = problem->unknown_count;
    const double *covariance = profile->covariance, move = value - profile->best[k];
    if (!covariance || p == 1 || has_stopped(profile))
        return excess_at(profile, k, value);
    for (int l = 0; l < p; l++) {
        const double along = covariance[MAX(k, l) * p + MIN(k, l)] / covariance[k * p + k];
        profile->trial[l] = CLAMP(profile->best[l] + move * along, problem->unknowns[l].min,
                                  problem->unknowns[l].max);
    }
    const double result = excess(profile),
                 ratio = profile->rise * covariance[k * p + k] / (move * move);
    const bool foreseen = ratio > 0.1 && ratio < 10;
    const bool doubtful = result > 1 && result < 2 * MAX(ratio, 1);
    if (result <= AS_FLAT || (foreseen && !doubtful))
        return result;
    return foreseen && first ? 1 : excess_at(profile, k, value);
}

static bool is_loose_towards(struct profile *profile, int k, double bound)
{
    const double best = profile->best[k], width = profile->widths[k], room = fabs(bound - best);
    return_to_best(profile);
    if (room <=
        FLAT_MOVE * width) { /* if it is flat to there, the range ends it and not the data */
        dense_copy(profile->trial, profile->best, profile->estimator->problem->unknown_count);
        profile->trial[k] = bound;
        return room > PRECISION * FLAT_MOVE * width && !has_stopped(profile) &&
               excess(profile) == 0;
    }
    const double near =
        quick_excess_at(profile, k, best + copysign(FLAT_MOVE * width, bound - best), true);
    for (int l = 0; near <= AS_FLAT && l < profile->estimator->problem->unknown_count; l++)
        profile->moves_freely[l] |=
            fabs(profile->trial[l] - profile->best[l]) > FLAT_MOVE * profile->widths[l];
    if (near <= AS_FLAT || near > 1 || !is_far(width, room, room))
        return near <= AS_FLAT;
    const double far =
        room > NOISY_MOVE * width ? best + copysign(NOISY_MOVE * width, bound - best) : bound;
    return quick_excess_at(profile, k, far, false) <= 1;
}

static bool is_loose(struct profile *profile, int k)
{
    const struct unknown *range = &profile->estimator->problem->unknowns[k];
    return profile->moves_freely[k] || is_loose_towards(profile, k, range->min) ||
           is_loose_towards(profile, k, range->max);
}

/* A value of an unknown, and the square root of its excess, which is linear in a regular fit. */
struct profile_point {
    double value, root;
};

static struct profile_point point_at_value(struct profile *profile, int k, double value)
{
    const double result = excess_at(profile, k, value);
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
        if (fabs(out->value - in.value) <= PRECISION * fabs(out->value - profile->best[k]))
            break;
        const bool secant = smooth && isfinite(out->root) && trial % 3 != 2;
        const double share = secant ? (1 - in.root) / (out->root - in.root) : 0.5;
        const struct profile_point point =
            point_at_value(profile, k, in.value + share * (out->value - in.value));
        if (fabs(point.root - 1) <= 2 * PRECISION)
            return point.value;
        smooth &= point.root != in.root;
        *(point.root <= 1 ? &in : out) = point;
    }
    return roundest_between(in.value, out->value);
}

/* The last plausible value towards `bound`, after a scan of the whole way. `seed` is a refit that
 * went far that way, or NULL. */
static double find_end(struct profile *profile, int k, double bound, const double *seed)
{
    static const double shares[] = {1.0 / 64, 1.0 / 16, 0.25, 0.5, 0.75, 1};
    const int p = profile->estimator->problem->unknown_count;
    const double best = profile->best[k];
    struct profile_point in = {best, 0}, out = {bound, INFINITY};
    return_to_best(profile);
    if (excess_at(profile, k, bound) <= 1)
        return bound;
    if (seed) {
        dense_copy(profile->inside, seed, p);
        in = point_at_value(profile, k, seed[k]);
    }
    if (in.root > 1) {
        return_to_best(profile);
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
        if (fabs(out.value - bound) <= 2 * PRECISION * fabs(bound - best))
            return bound;
        if ((in = point_at_value(profile, k, out.value)).root > 1)
            break;
        if (excess_at(profile, k, bound) <= 1)
            return bound;
        out = (struct profile_point){bound, INFINITY};
        end = close_in(profile, k, in, &out);
    }
    return end;
}

/* Fills draws (resamples, unknowns) with refits to rows drawn with replacement. */
static void resample(struct profile *profile, const struct estimate_settings *settings,
                     double *masses, double *draws)
{
    const size_t p = profile->estimator->problem->unknown_count;
    struct fit_goal rows = profile->rows;
    rows.masses = masses;
    for (int r = 0; r < settings->resamples && !has_stopped(profile); r++) {
        progress_report(&settings->callbacks, (double)r / settings->resamples, "bootstrap");
        struct rng rng = rng_fork(profile->rng, (uint64_t)r);
        dense_zero(masses, rows.count);
        for (int i = 0; i < rows.count; i++)
            masses[rng_below(&rng, rows.count)]++;
        dense_copy(draws + r * p, profile->best, (int)p);
        refit(profile, &rows, rng, draws + r * p);
    }
}

/* The end of an interval on one side, -1 or 1. If more refits pass it than chance allows, it is
 * their percentile. `sorted` (count) is scratch. */
static double interval_end(struct profile *profile, int k, int side, const double *draws, int count,
                           double *sorted)
{
    const struct problem *problem = profile->estimator->problem;
    const size_t p = problem->unknown_count;
    const double *farthest = NULL;
    for (int r = 0; r < count; r++) {
        sorted[r] = -side * draws[r * p + k];
        if (side * draws[r * p + k] > side * (farthest ? farthest : profile->best)[k])
            farthest = draws + r * p;
    }
    const double end = find_end(
        profile, k, side < 0 ? problem->unknowns[k].min : problem->unknowns[k].max, farthest);
    const int allowed = (int)(TAIL * count + 2 * sqrt(TAIL * count) + 0.5);
    if (allowed >= count)
        return end;
    dense_sort(sorted, count);
    return -sorted[allowed] > side * end ? -side * sorted[(int)(TAIL * count)] : end;
}

static void find_interval(struct profile *profile, int k, const double *draws, int count,
                          double *sorted, double value, struct verdict *verdict)
{
    const struct unknown *range = &profile->estimator->problem->unknowns[k];
    const double low = interval_end(profile, k, -1, draws, count, sorted);
    const double high = interval_end(profile, k, 1, draws, count, sorted), best = profile->best[k];
    if (has_stopped(profile))
        return;
    verdict->low = MIN(low, value);
    verdict->high = MAX(high, value);
    verdict->loose |= is_far(profile->widths[k], best - low, best - range->min) ||
                      is_far(profile->widths[k], high - best, range->max - best);
}

/* Flags the unknowns that the first rows leave loose; or all, if the rows are few. Gives their
 * number, or -1 on failure. */
static int screen(struct profile sample, const double *best, struct verdict *verdicts,
                  struct arena *arena)
{
    const int p = sample.estimator->problem->unknown_count, size = MAX(SCREENED_ROWS, 8 * p);
    bool screens = sample.rows.count > 3 * size;
    if (screens) {
        sample.rows.count = size;
        if (!profile_init(&sample, best, arena))
            return -1;
        sample.rows.ceiling = INFINITY;
        screens = measure(&sample, true);
        sample.critical *= SCREENING;
    }
    int count = 0;
    for (int k = 0; k < p; k++)
        count += verdicts[k].loose = !screens || is_loose(&sample, k);
    return sample.failed ? -1 : count;
}

bool profile_unknowns(struct estimate *estimate, const struct estimator *estimator,
                      const struct fit_goal *rows, const struct estimate_settings *settings,
                      struct error *err)
{
    const int p = estimator->problem->unknown_count, count = settings->resamples;
    SCOPED(arena_done) struct arena arena = {0};
    struct profile profile = {estimator, *rows, estimate_rng(settings->seed, ESTIMATE_BOOTSTRAP),
                              .err = err};
    profile.rows.cancel = settings->callbacks.cancel;
    double *masses = ARENA_ARRAY(&arena, double, count ? rows->count : 0);
    double *draws = ARENA_ARRAY(&arena, double, (size_t)count *p),
           *sorted = ARENA_ARRAY(&arena, double, count);
    const double *best = estimate->least ? estimate->least : estimate->unknowns;
    const int doubtful =
        has_stopped(&profile) ? 0 : screen(profile, best, estimate->verdicts, &arena);
    if (doubtful < 0 || (doubtful == 0 && (count == 0 || has_stopped(&profile))))
        return doubtful == 0;
    if (!profile_init(&profile, best, &arena))
        return false;
    if (!measure(&profile, estimate->rough)) {
        for (int k = 0; k < p; k++)
            estimate->verdicts[k].loose = false;
        return true;
    }
    resample(&profile, settings, masses, draws);
    for (int k = 0; k < p; k++) {
        struct verdict *verdict = &estimate->verdicts[k];
        progress_report(&settings->callbacks, (double)k / p, "profile");
        verdict->loose = verdict->loose && is_loose(&profile, k);
        if (count > 0 || (verdict->loose && p <= FEW_UNKNOWNS))
            find_interval(&profile, k, draws, count, sorted, estimate->unknowns[k], verdict);
    }
    return !profile.failed;
}
