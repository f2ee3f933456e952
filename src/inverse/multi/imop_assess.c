/* How far the clustering stepper's answer can be trusted. */
#include "imop_private.h"

#include <math.h>
#include <string.h>

/* A replicate starts at the estimate, and needs restarts only to leave it. */
enum { REPLICATE_RESTARTS = 12 };

struct resampling {
    const struct imop *original;
    struct observations data;
};

static bool refit(void *context, const double *masses, struct rng rng, double *unknowns,
                  struct error *err)
{
    struct resampling *resampling = context;
    const struct imop *original = resampling->original;
    const struct point_set points = original->cloud.points;
    for (size_t i = 0, row = 0; i < (size_t)points.count; i++)
        for (int copy = 0; copy < masses[i] && row < (size_t)points.count; copy++)
            kit_unscale(&original->kit, point_at(points, (int)i),
                        resampling->data.decisions + row++ * points.dims);
    struct imop_settings settings = original->settings;
    settings.start = IMOP_FROM_GUESS;
    settings.guess = unknowns;
    settings.restarts = settings.restarts > 0 ? REPLICATE_RESTARTS : 0;
    settings.exact = false;
    settings.rng = rng;
    struct imop *imop = imop_new(original->kit.problem, &resampling->data, &settings, err);
    const bool ok = imop && imop_finish(imop, err);
    if (ok)
        memcpy(unknowns, imop->state.unknowns, imop->kit.problem->unknown_count * sizeof *unknowns);
    imop_delete(imop);
    return ok;
}

static bool add_intervals(const struct imop *imop, int replicates, struct verdict *verdicts,
                          struct error *err)
{
    const struct problem *problem = imop->kit.problem;
    const int count = imop->cloud.points.count, n = problem->variable_count;
    struct arena arena = {0};
    struct resampling resampling = {
        imop,
        {.count = count,
         .variable_count = n,
         .decisions = ARENA_ARRAY(&arena, double, (size_t)count *n),
         .scales = imop->kit.scales ? ARENA_ARRAY(&arena, double, n) : NULL},
    };
    const struct bootstrap bootstrap = {replicates,
                                        count,
                                        problem->unknown_count,
                                        rng_fork(imop->settings.rng, STREAM_BOOTSTRAP),
                                        refit,
                                        &resampling};
    if (imop->kit.scales && resampling.data.scales)
        memcpy(resampling.data.scales, imop->kit.scales, n * sizeof(double));
    const bool ok = (!arena.failed || FAIL_MEMORY(err)) &&
                    assess_bootstrap(&bootstrap, imop->state.unknowns, verdicts, err);
    arena_done(&arena);
    return ok;
}

bool imop_assess(struct imop *imop, int replicates, struct verdict *verdicts, struct error *err)
{
    const struct fit_goal goal = kit_aim(&imop->kit, &imop->current, &imop->cloud);
    return assess_unknowns(imop->kit.fit, &goal, imop->state.unknowns,
                           imop->cloud.points.count - imop->state.outliers, imop->current.loss,
                           verdicts, err) &&
           (replicates == 0 || add_intervals(imop, replicates, verdicts, err));
}
