#include "opo/inverse/assess.h"

#include <lapacke.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* Eigenvalues of the Gram matrix, scaled to a unit diagonal, that count as zero; and the share of
 * such a direction that makes an unknown part of it. */
static const double NULL_EIGENVALUE = 1e-10, PART_OF_DIRECTION = 1e-4;

/* Shares of an unknown's range: a probing step, and a standard error that leaves it open. */
static const double PROBE = 1e-5, WIDE_ERROR = 0.25, ON_BOUND = 1e-9;

struct assessment {
    struct fit *fit;
    const struct fit_goal *goal;
    const struct unknown *ranges;
    int p;
    const double *unknowns;
    double loss;
    double *vectors, *values; /* the eigenvectors, one to a row, and eigenvalues */
    double *units, *probe;
};

static double width(const struct unknown *range)
{
    return range->max - range->min;
}

/* A direction without slope is not always free: a tie between vertices, for one, breaks at once. */
static bool is_free(const struct assessment *job, const double *direction)
{
    double longest = 0;
    for (int k = 0; k < job->p; k++)
        if (width(&job->ranges[k]) > 0)
            longest = MAX(longest, fabs(direction[k]) * job->units[k] / width(&job->ranges[k]));
    for (int sign = -1; longest > 0 && sign <= 1; sign += 2) {
        bool inside = true;
        for (int k = 0; k < job->p; k++) {
            const struct unknown *range = &job->ranges[k];
            const double moved =
                job->unknowns[k] + sign * PROBE / longest * direction[k] * job->units[k];
            job->probe[k] = CLAMP(moved, range->min, range->max);
            inside &= fabs(job->probe[k] - moved) <= ON_BOUND * width(range);
        }
        if (inside && fit_loss(job->fit, job->goal, job->probe, NULL) <=
                          job->loss * (1 + PROBE / 100) + 1e-20)
            return true;
    }
    return false;
}

static bool decompose(struct assessment *job, struct error *err)
{
    const int p = job->p;
    job->loss = fit_information(job->fit, job->goal, job->unknowns, job->vectors);
    double steepest = job->loss;
    for (int k = 0; k < p; k++)
        steepest = MAX(steepest, job->vectors[k * p + k] * pow(width(&job->ranges[k]), 2));
    for (int k = 0; k < p; k++) {
        const double span = width(&job->ranges[k]), curvature = job->vectors[k * p + k];
        const bool curved = curvature * span * span > 1e-20 * steepest;
        job->units[k] = curved ? 1 / sqrt(curvature) : span;
        for (int l = 0; !curved && l < p; l++)
            job->vectors[k * p + l] = job->vectors[l * p + k] = 0;
    }
    for (int k = 0; k < p; k++)
        for (int l = 0; l < p; l++)
            job->vectors[k * p + l] *= job->units[k] * job->units[l];
    return LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', p, job->vectors, p, job->values) == 0 ||
           FAIL(err, "cannot tell which unknowns the data pin down");
}

/* `variance` is that of the mean of one coordinate's noise. */
static void judge(const struct assessment *job, double variance, struct verdict *verdicts)
{
    const int p = job->p;
    for (int e = 0; e < p && job->values[e] <= NULL_EIGENVALUE; e++)
        if (is_free(job, job->vectors + e * p))
            for (int k = 0; k < p; k++)
                verdicts[k].loose |= fabs(job->vectors[e * p + k]) > PART_OF_DIRECTION;
    for (int k = 0; k < p; k++) {
        double spread = 0;
        for (int e = 0; e < p; e++)
            if (job->values[e] > NULL_EIGENVALUE)
                spread += pow(job->vectors[e * p + k] * job->units[k], 2) / job->values[e];
        verdicts[k].loose |= sqrt(variance * spread) > WIDE_ERROR * width(&job->ranges[k]);
        verdicts[k].loose &= width(&job->ranges[k]) > 0;
    }
}

static void assess_bounds(const struct problem *problem, const double *unknowns,
                          struct verdict *verdicts)
{
    for (int k = 0; k < problem->unknown_count; k++) {
        const struct unknown *range = &problem->unknowns[k];
        const double near = ON_BOUND * MIN(width(range), 1 + fabs(unknowns[k]));
        const int bound = (unknowns[k] >= range->max - near) - (unknowns[k] <= range->min + near);
        verdicts[k] = (struct verdict){false, bound, NAN, NAN};
    }
}

bool assess_unknowns(struct fit *fit, const struct fit_goal *goal, const double *unknowns,
                     int observations, double loss, struct verdict *verdicts, struct error *err)
{
    const struct problem *problem = fit_problem(fit);
    const int p = problem->unknown_count;
    assess_bounds(problem, unknowns, verdicts);
    if (p == 0 || isinf(loss))
        return true;
    SCOPED(arena_done) struct arena arena = {0};
    struct assessment job = {fit, goal, problem->unknowns, p, .unknowns = unknowns};
    job.vectors = ARENA_ARRAY(&arena, double, p *p);
    job.values = ARENA_ARRAY(&arena, double, p);
    job.units = ARENA_ARRAY(&arena, double, p);
    job.probe = ARENA_ARRAY(&arena, double, p);
    const bool ok = arena.failed ? FAIL_MEMORY(err) : decompose(&job, err);
    if (ok)
        judge(&job, loss / problem->variable_count / observations, verdicts);
    return ok;
}
