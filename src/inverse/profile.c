/* Which unknowns the rows leave loose, and their 95% intervals, by profile likelihood
 * (profile_loss.c). The percentile bootstrap (Efron 1979) widens an interval that its refits
 * contradict. */
#include "profile.h"

#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "profile_loss.h"

/* Shares of its scale by which an unknown that is not pinned down can move: without changing the
 * loss; within the noise; and within the noise if that takes it to its min or max. */
static const double FLAT_MOVE = 0.025, NOISY_MOVE = 0.25, OPEN_MOVE = 0.1;

/* An excess at FLAT_MOVE that would stay plausible up to NOISY_MOVE. */
static const double AS_FLAT = 0.01;

/* A sample of the rows clears an unknown only at this multiple of the threshold. */
static const double SCREENING = 4;

static const double TAIL = 0.025;

enum { SCREENED_ROWS = 128, FEW_UNKNOWNS = 32 };

/* Whether a plausible move of this length, towards a bound that is `room` away, is a long one. */
static bool is_far(double width, double length, double room)
{
    return width > 0 && length >= (length >= room ? OPEN_MOVE : NOISY_MOVE) * width;
}

/* As profile_excess_at(), but without a refit if the linearised fit foresees the rise of the loss.
 * If that leaves doubt, a `first` look calls the value plausible. */
static double quick_excess_at(struct profile *profile, int k, double value, bool first)
{
    const struct problem *problem = profile->estimator->problem;
    const int p = problem->unknown_count;
    const double *covariance = profile->covariance, move = value - profile->best[k];
    if (!covariance || p == 1 || profile_stopped(profile))
        return profile_excess_at(profile, k, value);
    for (int l = 0; l < p; l++) {
        const double along = covariance[MAX(k, l) * p + MIN(k, l)] / covariance[k * p + k];
        profile->trial[l] = CLAMP(profile->best[l] + move * along, problem->unknowns[l].min,
                                  problem->unknowns[l].max);
    }
    const double result = profile_excess(profile),
                 ratio = profile->rise * covariance[k * p + k] / (move * move);
    const bool foreseen = ratio > 0.1 && ratio < 10;
    const bool doubtful = result > 1 && result < 2 * MAX(ratio, 1);
    if (result <= AS_FLAT || (foreseen && !doubtful))
        return result;
    return foreseen && first ? 1 : profile_excess_at(profile, k, value);
}

static bool is_loose_towards(struct profile *profile, int k, double bound)
{
    const double best = profile->best[k], width = profile->widths[k], room = fabs(bound - best);
    profile_return_to_best(profile);
    if (room <=
        FLAT_MOVE * width) { /* if it is flat to there, the range ends it and not the data */
        dense_copy(profile->trial, profile->best, profile->estimator->problem->unknown_count);
        profile->trial[k] = bound;
        return room > PROFILE_PRECISION * FLAT_MOVE * width && !profile_stopped(profile) &&
               profile_excess(profile) == 0;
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

/* Fills draws (resamples, unknowns) with refits to rows drawn with replacement. */
static void resample(struct profile *profile, const struct estimate_settings *settings,
                     double *masses, double *draws)
{
    const size_t p = profile->estimator->problem->unknown_count;
    struct fit_goal rows = profile->rows;
    rows.masses = masses;
    for (int r = 0; r < settings->resamples && !profile_stopped(profile); r++) {
        progress_report(&settings->callbacks, (double)r / settings->resamples, "bootstrap");
        struct rng rng = rng_fork(profile->rng, (uint64_t)r);
        dense_zero(masses, rows.count);
        for (int i = 0; i < rows.count; i++)
            masses[rng_below(&rng, rows.count)]++;
        dense_copy(draws + r * p, profile->best, (int)p);
        profile_refit(profile, &rows, rng, draws + r * p);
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
    const double end = profile_find_end(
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
    if (profile_stopped(profile))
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
        screens = profile_measure(&sample, true);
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
        profile_stopped(&profile) ? 0 : screen(profile, best, estimate->verdicts, &arena);
    if (doubtful < 0 || (doubtful == 0 && (count == 0 || profile_stopped(&profile))))
        return doubtful == 0;
    if (!profile_init(&profile, best, &arena))
        return false;
    if (!profile_measure(&profile, estimate->rough)) {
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
