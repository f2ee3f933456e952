#include "imop_search.h"

#include <math.h>
#include <string.h>

#include "imop_upset.h"
#include "opo/base/macros.h"

/* Attempts run LANES at a time. Each lane keeps its own best, so that one early success does not
 * draw all the search to itself. */
enum { LANES = 4, START_ATTEMPTS = 8, MAX_UPDATES = 40, FACE_TARGETS = 48 };

/* Shares of the loss: a gain that ends an attempt, one that is worth more, and one that is none. */
static const double SETTLED = 3e-4, WORTHWHILE = 0.005, ROUNDING = 1e-9;

struct lane {
    struct imop_kit kit;
    struct hypothesis best, attempt, trial;
};

struct search {
    const struct imop_kit *model;
    const struct cloud *cloud;
    struct rng rng;
    void (*upset)(struct upset *upset, int attempt);
    int attempts;                  /* so far */
    const struct hypothesis *base; /* of this round; NULL for each lane's own best */
    struct hypothesis leader;
    struct lane lanes[LANES];
};

static void run_attempt(void *context, int shard, int thread)
{
    (void)thread;
    struct search *search = context;
    struct lane *lane = &search->lanes[shard];
    struct hypothesis *attempt = &lane->attempt;
    const struct hypothesis *base = search->base ? search->base : &lane->best;
    const double rival = search->upset == upset_nearby ? base->loss : lane->best.loss;
    const int number = search->attempts + shard;
    struct upset upset = {&lane->kit, search->cloud, base, attempt, rng_fork(search->rng, number)};
    hypothesis_copy(attempt, base, &lane->kit);
    search->upset(&upset, number);
    memcpy(attempt->earlier, attempt->unknowns, lane->kit.problem->unknown_count * sizeof(double));
    hypothesis_evaluate(attempt, &lane->kit, search->cloud);
    for (int left = MAX_UPDATES; left > 0 && !cancelled(lane->kit.cancel); left--) {
        const double gain = hypothesis_update(attempt, &lane->trial, &lane->kit, search->cloud);
        const bool hopeless = attempt->loss * pow(1 - gain, MIN(left, 12)) > rival;
        if (gain < SETTLED || hopeless)
            break;
    }
    if (attempt->loss < lane->best.loss)
        hypothesis_swap(attempt, &lane->best);
}

/* Runs at least that many attempts. Returns the share of the leader's loss that they removed. */
static double run_attempts(struct search *search, int count)
{
    const double before = search->leader.loss;
    struct imop_kit *kit = &search->lanes[0].kit;
    for (; count > 0 && !cancelled(kit->cancel); count -= LANES) {
        pool_run(search->model->pool, LANES, run_attempt, search);
        search->attempts += LANES;
        const struct hypothesis *best = &search->leader;
        for (const struct lane *lane = search->lanes; lane < search->lanes + LANES; lane++)
            best = lane->best.loss < best->loss * (1 - ROUNDING) ? &lane->best : best;
        if (best != &search->leader) {
            hypothesis_copy(&search->leader, best, kit);
            hypothesis_evaluate(&search->leader, kit, search->cloud);
        }
    }
    return 1 - search->leader.loss / before;
}

static bool search_init(struct search *search, const struct hypothesis *start, struct error *err)
{
    const struct imop_kit *model = search->model;
    const struct point_set points = search->cloud->points;
    for (struct lane *lane = search->lanes; lane < search->lanes + LANES; lane++) {
        lane->kit = (struct imop_kit){model->problem,          model->clusters,
                                      model->weights,          model->scales,
                                      .cancel = model->cancel, .face_targets = FACE_TARGETS};
        if (!kit_init(&lane->kit, err) || !hypothesis_init(&lane->best, &lane->kit, points, err) ||
            !hypothesis_init(&lane->attempt, &lane->kit, points, err) ||
            !hypothesis_init(&lane->trial, &lane->kit, points, err))
            return false;
        hypothesis_copy(&lane->best, start, model);
    }
    if (!hypothesis_init(&search->leader, &search->lanes[0].kit, points, err))
        return false;
    hypothesis_copy(&search->leader, start, model);
    hypothesis_evaluate(&search->leader, &search->lanes[0].kit, search->cloud);
    search->base = &search->leader;
    return true;
}

static void search_done(struct search *search)
{
    hypothesis_done(&search->leader);
    for (struct lane *lane = search->lanes; lane < search->lanes + LANES; lane++) {
        hypothesis_done(&lane->best);
        hypothesis_done(&lane->attempt);
        hypothesis_done(&lane->trial);
        kit_done(&lane->kit);
    }
}

bool imop_search_start(const struct imop_kit *model, const struct cloud *centroids, struct rng rng,
                       struct hypothesis *best, struct error *err)
{
    struct search search = {model, centroids, rng, .upset = upset_for_start};
    if (model->problem->unknown_count == 0)
        return true;
    const bool ok = search_init(&search, best, err);
    if (ok) {
        run_attempts(&search, START_ATTEMPTS);
        hypothesis_copy(best, &search.leader, model);
    }
    search_done(&search);
    return ok;
}

/* A quarter of the restarts give the lanes fresh starts, and half improve those. The last quarter
 * improves the leader, and is repeated for as long as that pays. */
bool imop_search_restarts(const struct imop_kit *model, const struct cloud *cloud, int restarts,
                          struct rng rng, struct hypothesis *best, struct error *err)
{
    struct search search = {model, cloud, rng, .upset = upset_widely};
    if (model->problem->unknown_count == 0)
        return true;
    const bool ok = search_init(&search, best, err);
    if (ok) {
        run_attempts(&search, MAX(restarts / 4, 1));
        search.upset = upset_nearby;
        search.base = NULL;
        run_attempts(&search, restarts * 3 / 4 - search.attempts);
        search.base = &search.leader;
        while (run_attempts(&search, restarts / 4) > WORTHWHILE && search.attempts < 3 * restarts)
            continue;
        hypothesis_copy(best, &search.leader, model);
    }
    search_done(&search);
    return ok;
}
