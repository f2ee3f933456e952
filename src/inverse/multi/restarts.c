/* Iterated local search (Lourenço, Martin and Stützle, 2003) round Algorithm 2: perturb the best
 * unknowns, alternate until the loss settles, and keep the result if it is better. */
#include "search.h"

/* Attempts run CHAINS at a time. Each chain keeps its own best, so that one early success does not
 * draw all the search to itself. */
enum { CHAINS = 4, START_ATTEMPTS = 8, MAX_UPDATES = 40, FACE_TARGETS = 48 };

/* Shares of the loss: a gain that ends an attempt, one that is worth more, and one that is none. */
static const double SETTLED = 3e-4, WORTHWHILE = 0.005, ROUNDING = 1e-9;

struct restart_chain {
    struct imop_workspace work;
    struct candidate best, attempt, trial;
};

struct restart_search {
    const struct imop_workspace *model;
    const struct cloud *cloud;
    struct rng rng;
    void (*kick)(struct perturbation *kick, int attempt);
    int attempts;                 /* so far */
    const struct candidate *base; /* of this round; NULL for each chain's own best */
    struct candidate incumbent;
    struct restart_chain chains[CHAINS];
};

static void run_attempt(void *context, int shard, int thread)
{
    struct restart_search *search = context;
    struct restart_chain *chain = &search->chains[shard];
    struct candidate *attempt = &chain->attempt;
    const struct candidate *base = search->base ? search->base : &chain->best;
    const double to_beat = search->kick == perturb_nearby ? base->loss : chain->best.loss;
    const int number = search->attempts + shard;
    struct perturbation kick = {&chain->work,
                                search->cloud,
                                base,
                                attempt,
                                rng_fork(search->rng, number),
                                chain->work.problem->objective_count};
    fit_watch(chain->work.fit, thread == 0 ? search->model->watcher : NULL,
              search->model->watcher_context);
    candidate_copy(attempt, base, &chain->work);
    search->kick(&kick, number);
    dense_copy(attempt->earlier, attempt->unknowns, chain->work.problem->unknown_count);
    candidate_evaluate(attempt, &chain->work, search->cloud);
    for (int left = MAX_UPDATES; left > 0 && !cancelled(chain->work.cancel); left--) {
        const double gain = kmeans_imop_update(attempt, &chain->trial, &chain->work, search->cloud);
        const bool hopeless = attempt->loss * pow(1 - gain, MIN(left, 12)) > to_beat;
        if (gain < SETTLED || hopeless)
            break;
    }
    if (attempt->loss < chain->best.loss)
        candidate_swap(attempt, &chain->best);
}

/* Runs at least that many attempts. Returns the share of the incumbent's loss that they removed. */
static double run_attempts(struct restart_search *search, int count)
{
    const double before = search->incumbent.loss;
    struct imop_workspace *work = &search->chains[0].work;
    for (; count > 0 && !cancelled(work->cancel); count -= CHAINS) {
        pool_run(search->model->pool, CHAINS, run_attempt, search);
        search->attempts += CHAINS;
        const struct candidate *best = &search->incumbent;
        for (const struct restart_chain *chain = search->chains; chain < search->chains + CHAINS;
             chain++)
            best = chain->best.loss < best->loss * (1 - ROUNDING) ? &chain->best : best;
        if (best != &search->incumbent) {
            candidate_copy(&search->incumbent, best, work);
            candidate_evaluate(&search->incumbent, work, search->cloud);
        }
    }
    return 1 - search->incumbent.loss / before;
}

/* A quarter of the restarts give the chains fresh starts, and half improve those. The last quarter
 * improves the incumbent, and is repeated for as long as that pays. */
static void run_restarts(struct restart_search *search, int restarts)
{
    run_attempts(search, MAX(restarts / 4, 1));
    search->kick = perturb_nearby;
    search->base = NULL;
    run_attempts(search, restarts * 3 / 4 - search->attempts);
    search->base = &search->incumbent;
    while (run_attempts(search, restarts / 4) > WORTHWHILE && search->attempts < 3 * restarts)
        continue;
}

static void search_done(struct restart_search *search)
{
    for (int c = 0; c < CHAINS; c++)
        imop_work_done(&search->chains[c].work);
}

bool imop_search_restarts(const struct imop_workspace *model, const struct cloud *cloud,
                          int restarts, struct rng rng, struct candidate *best, struct error *err)
{
    SCOPED(search_done)
    struct restart_search search = {model, cloud, rng,
                                    restarts ? perturb_widely : perturb_for_start,
                                    .base = &search.incumbent};
    if (model->problem->unknown_count == 0)
        return true;
    for (struct restart_chain *chain = search.chains; chain < search.chains + CHAINS; chain++) {
        struct imop_workspace *work = &chain->work;
        *work = (struct imop_workspace){model->problem,
                                        model->clusters,
                                        model->weights,
                                        model->scales,
                                        .cancel = model->cancel,
                                        .face_targets = FACE_TARGETS,
                                        .capacity = model->clusters,
                                        .forecast = model->forecast};
        chain->best = candidate_new(work, cloud->points);
        chain->attempt = candidate_new(work, cloud->points);
        chain->trial = candidate_new(work, cloud->points);
        if (chain == search.chains)
            search.incumbent = candidate_new(work, cloud->points);
        if (!imop_work_init(work, err))
            return false;
        candidate_copy(&chain->best, best, model);
    }
    candidate_copy(&search.incumbent, best, model);
    candidate_evaluate(&search.incumbent, &search.chains[0].work, cloud);
    if (restarts)
        run_restarts(&search, restarts);
    else
        run_attempts(&search, START_ATTEMPTS);
    candidate_copy(best, &search.incumbent, model);
    return true;
}
