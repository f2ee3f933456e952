/* The clustering method as an estimator, which estimate_assess() can resample and test. */
#include "imop_private.h"

/* A replicate starts at the estimate, and needs restarts only to leave it. */
enum { REPLICATE_RESTARTS = 12 };

static bool refit(void *context, const struct fit_goal *rows, struct rng rng, double *unknowns,
                  struct error *err)
{
    const struct imop *original = context;
    const int n = original->cloud.points.dims;
    double *points = calloc(rows->count, n * sizeof *points);
    for (size_t i = 0, row = 0; points && i < (size_t)rows->count; i++)
        for (int copy = 0; copy < rows->masses[i]; copy++)
            dense_copy(points + row++ * n, rows->points + i * n, n);
    const struct fit_goal resample = {rows->count, points, .scales = rows->scales};
    struct imop_settings settings = original->settings;
    settings.start = IMOP_FROM_GUESS;
    settings.restarts = settings.restarts > 0 ? REPLICATE_RESTARTS : 0;
    settings.exact = false;
    settings.rng = rng;
    const bool ok = points ? imop_fit(original->work.problem, &resample, settings, unknowns, err)
                           : FAIL_MEMORY(err);
    free(points);
    return ok;
}

bool imop_assess(struct imop *imop, const struct row_group *group,
                 const struct estimate_settings *settings, struct estimate *estimate,
                 struct error *err)
{
    const struct estimator estimator = {imop->work.problem, imop, .refit = refit};
    const struct fit_goal goal = kmeans_imop_goal(&imop->work, &imop->current, &imop->cloud);
    dense_copy(estimate->unknowns, imop->state.unknowns, estimator.problem->unknown_count);
    estimate->loss = imop->state.loss;
    return assess_unknowns(imop->work.fit, &goal, estimate->unknowns,
                           imop->cloud.points.count - imop->state.outliers, imop->current.loss,
                           estimate->verdicts, err) &&
           estimate_assess(estimate, &estimator, group, settings, err);
}
