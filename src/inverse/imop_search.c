#include "imop_search.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

/* Attempts run LANES at a time, each from the best of the rounds before. */
enum { LANES = 4, START_ATTEMPTS = 8, MAX_UPDATES = 40, UPSET_STEPS = 4 };

/* An attempt ends when an update removes less than this share of the loss. */
static const double SETTLED = 1e-4;

struct lane {
    struct imop_kit kit;
    struct hypothesis hypothesis, trial;
};

struct search;
typedef void attempt_start(const struct search *search, struct lane *lane, int attempt,
                           struct rng *rng);

struct search {
    const struct cloud *cloud;
    attempt_start *start;
    struct rng rng;
    int first_attempt;
    struct hypothesis best;
    struct lane lanes[LANES];
};

static void draw_unknowns(struct lane *lane, double chance, struct rng *rng)
{
    const struct problem *problem = lane->kit.problem;
    const int certain = rng_below(rng, problem->unknown_count);
    for (int u = 0; u < problem->unknown_count; u++)
        if (rng_uniform(rng) < chance || u == certain)
            lane->hypothesis.unknowns[u] =
                rng_between(rng, problem->unknowns[u].min, problem->unknowns[u].max);
}

/* Gives the targets, in their order, the weights that an even spread of people would have. */
static void spread_weights(struct imop_kit *kit, bool reversed)
{
    double total = 0, passed = 0;
    for (int t = 0; t < kit->targets; t++)
        total += kit->target_masses[t];
    for (int t = 0; t < kit->targets; t++) {
        const double share = (passed + kit->target_masses[t] / 2) / total;
        kit->target_weights[2 * t + reversed] = share;
        kit->target_weights[2 * t + !reversed] = 1 - share;
        passed += kit->target_masses[t];
    }
}

/* Moves each corner of the simplex by about a cluster or two, and the targets' weights with it. */
static void warp_weights(struct imop_kit *kit, struct rng *rng)
{
    const int objectives = kit->problem->objective_count;
    const double spacing = pow(kit->clusters, -1.0 / MAX(objectives - 1, 1));
    const double size = spacing * exp(rng_between(rng, -1, 1.2));
    double shift[PROBLEM_MAX_OBJECTIVES], stretch[PROBLEM_MAX_OBJECTIVES];
    for (int j = 0; j < objectives; j++) {
        shift[j] = size * rng_normal(rng);
        stretch[j] = exp(2 * size * rng_normal(rng));
    }
    for (int t = 0; t < kit->targets; t++) {
        double *weights = kit->target_weights + t * objectives, total = 0;
        for (int j = 0; j < objectives; j++)
            total += weights[j] = fmax(weights[j] * stretch[j] + shift[j], 1e-3);
        for (int j = 0; j < objectives; j++)
            weights[j] /= total;
    }
}

static void swap_objectives(struct imop_kit *kit, struct rng *rng)
{
    const int objectives = kit->problem->objective_count;
    const int a = rng_below(rng, objectives);
    const int b = (a + 1 + rng_below(rng, objectives - 1)) % objectives;
    for (int t = 0; t < kit->targets; t++) {
        double *weights = kit->target_weights + t * objectives;
        const double held = weights[a];
        weights[a] = weights[b];
        weights[b] = held;
    }
}

/* The smoothed loss that comes first also moves unknowns on which the loss is flat. */
static void fit_targets(struct lane *lane, bool smoothly, struct rng rng)
{
    const struct fit_goal goal = kit_goal(&lane->kit);
    if (goal.count > 0 && smoothly)
        fit_restart(lane->kit.fit, &goal, 0, rng, lane->hypothesis.unknowns);
    if (goal.count > 0)
        fit_descend(lane->kit.fit, &goal, UPSET_STEPS, lane->hypothesis.unknowns);
}

static void start_on_centroids(const struct search *search, struct lane *lane, int attempt,
                               struct rng *rng)
{
    struct imop_kit *kit = &lane->kit;
    const struct cloud *cloud = search->cloud;
    if (attempt == 0)
        return;
    if (attempt > 2 || kit->problem->objective_count != 2) {
        draw_unknowns(lane, 1, rng);
        return;
    }
    kit->targets = 0;
    for (int k = 0; k < cloud->points.count; k++)
        if (cloud->sizes[k] > 0)
            kit_add_target(kit, point_at(cloud->points, k), cloud->sizes[k], kit->weights);
    spread_weights(kit, attempt == 2);
    fit_targets(lane, true, *rng);
}

enum upset { UPSET_SPREAD, UPSET_SWAP, UPSET_WARP, UPSET_SMOOTH, UPSET_SOME, UPSET_ALL };

static void start_upset(const struct search *search, struct lane *lane, int attempt,
                        struct rng *rng)
{
    static const enum upset cycle[] = {
        UPSET_SPREAD, UPSET_SWAP, UPSET_SMOOTH, UPSET_ALL,  UPSET_WARP, UPSET_WARP,
        UPSET_SOME,   UPSET_ALL,  UPSET_WARP,   UPSET_WARP, UPSET_SOME, UPSET_WARP,
    };
    struct imop_kit *kit = &lane->kit;
    const enum upset upset = cycle[attempt % COUNT_OF(cycle)];
    if (upset == UPSET_SOME || upset == UPSET_ALL || !isfinite(search->best.loss)) {
        draw_unknowns(lane, upset == UPSET_SOME ? 0.15 : 1, rng);
        return;
    }
    kit_aim(kit, &search->best, search->cloud);
    if (upset == UPSET_SWAP)
        swap_objectives(kit, rng);
    else if (upset == UPSET_SPREAD && kit->problem->objective_count == 2)
        spread_weights(kit, false);
    else if (upset != UPSET_SMOOTH || attempt >= COUNT_OF(cycle))
        warp_weights(kit, rng);
    fit_targets(lane, upset == UPSET_SMOOTH, *rng);
}

static void run_attempt(void *context, int shard, int thread)
{
    (void)thread;
    struct search *search = context;
    struct lane *lane = &search->lanes[shard];
    struct hypothesis *hypothesis = &lane->hypothesis;
    const int attempt = search->first_attempt + shard;
    struct rng rng = rng_fork(search->rng, attempt);
    hypothesis_copy(hypothesis, &search->best, &lane->kit);
    search->start(search, lane, attempt, &rng);
    memcpy(hypothesis->earlier, hypothesis->unknowns,
           lane->kit.problem->unknown_count * sizeof *hypothesis->earlier);
    hypothesis_evaluate(hypothesis, &lane->kit, search->cloud);
    for (int left = MAX_UPDATES; left > 0 && !cancelled(lane->kit.cancel); left--) {
        const double gain = hypothesis_update(hypothesis, &lane->trial, &lane->kit, search->cloud);
        const bool hopeless = hypothesis->loss * pow(1 - gain, left) > search->best.loss;
        if (gain < SETTLED || hopeless)
            break;
    }
}

static bool search_init(struct search *search, const struct imop_kit *model, struct error *err)
{
    const struct point_set points = search->cloud->points;
    for (struct lane *lane = search->lanes; lane < search->lanes + LANES; lane++) {
        lane->kit = (struct imop_kit){model->problem, model->clusters, model->weights,
                                      model->scales, .cancel = model->cancel};
        if (!kit_init(&lane->kit, err) ||
            !hypothesis_init(&lane->hypothesis, &lane->kit, points, err) ||
            !hypothesis_init(&lane->trial, &lane->kit, points, err))
            return false;
    }
    return hypothesis_init(&search->best, &search->lanes[0].kit, points, err);
}

static void search_done(struct search *search)
{
    hypothesis_done(&search->best);
    for (struct lane *lane = search->lanes; lane < search->lanes + LANES; lane++) {
        hypothesis_done(&lane->hypothesis);
        hypothesis_done(&lane->trial);
        kit_done(&lane->kit);
    }
}

static void run_rounds(struct search *search, const struct imop_kit *model, int attempts)
{
    for (int first = 0; first < attempts && !cancelled(model->cancel); first += LANES) {
        const int lanes = MIN(LANES, attempts - first);
        search->first_attempt = first;
        pool_run(model->pool, lanes, run_attempt, search);
        for (struct lane *lane = search->lanes; lane < search->lanes + lanes; lane++)
            if (lane->hypothesis.loss < search->best.loss) {
                const struct hypothesis beaten = search->best;
                search->best = lane->hypothesis;
                lane->hypothesis = beaten;
            }
    }
}

static bool run_search(struct search *search, const struct imop_kit *model, int attempts,
                       struct hypothesis *best, struct error *err)
{
    if (model->problem->unknown_count == 0)
        return true;
    const bool ok = search_init(search, model, err);
    if (ok) {
        hypothesis_copy(&search->best, best, model);
        hypothesis_evaluate(&search->best, &search->lanes[0].kit, search->cloud);
        run_rounds(search, model, attempts);
        hypothesis_copy(best, &search->best, model);
    }
    search_done(search);
    return ok;
}

bool imop_search_start(const struct imop_kit *model, const struct cloud *centroids, struct rng rng,
                       struct hypothesis *best, struct error *err)
{
    struct search search = {centroids, start_on_centroids, .rng = rng};
    return run_search(&search, model, START_ATTEMPTS, best, err);
}

bool imop_search_restarts(const struct imop_kit *model, const struct cloud *cloud, int restarts,
                          struct rng rng, struct hypothesis *best, struct error *err)
{
    struct search search = {cloud, start_upset, .rng = rng};
    return run_search(&search, model, restarts, best, err);
}
