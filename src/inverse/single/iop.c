#include "opo/inverse/iop.h"

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

enum { BOOTSTRAP_RESTARTS = 3, ROUNDS_PER_PROGRESS = 64 };

/* One to a thread. */
struct group_fitter {
    struct fit *fit;
    struct iop_settings settings;
    int failed_group;
    struct error error;
};

struct grouped_fit {
    const struct row_split *split;
    const struct progress_callbacks *callbacks;
    struct iop_result *results;
    struct group_fitter *fitters;
};

struct iop_result *iop_results_new(const struct problem *problem, int count, struct arena *arena)
{
    const size_t p = problem->unknown_count;
    double *unknowns = ARENA_ARRAY(arena, double, count *p);
    struct verdict *verdicts = ARENA_ARRAY(arena, struct verdict, count * p);
    struct iop_result *results = ARENA_ARRAY(arena, struct iop_result, count);
    for (int g = 0; !arena->failed && g < count; g++)
        results[g].estimate = (struct estimate){unknowns + g * p, .verdicts = verdicts + g * p};
    return arena->failed ? NULL : results;
}

static void show(const struct progress_callbacks *callbacks, double fraction, const char *activity)
{
    if (callbacks->progress)
        callbacks->progress(callbacks->context, fraction, activity);
}

/* From the problem's start, or from `start`. free() the state. */
static struct batch_state *run_batch(struct fit *fit, const struct iop_settings *settings,
                                     const struct fit_goal *rows, const double *start,
                                     struct error *err)
{
    OWNED(free) struct batch_state *state = batch_state_new(fit_problem(fit), err);
    if (state && start)
        dense_copy(state->unknowns, start, fit_problem(fit)->unknown_count);
    while (state && state->next != BATCH_DONE) {
        show(&settings->shared.callbacks, (double)state->attempt / (settings->batch.restarts + 1),
             batch_stages[state->next].name);
        if (!batch_advance(state, fit, &settings->batch, rows, err))
            return NULL;
    }
    return TAKE(state);
}

/* With masses, which make it a resample, each row comes that many times. free() the state. */
static struct online_state *run_online(struct fit *fit, const struct iop_settings *settings,
                                       const struct fit_goal *rows, struct error *err)
{
    OWNED(free) struct online_state *state = online_state_new(fit_problem(fit), err);
    for (int i = 0; state && i < rows->count; i++) {
        const struct fit_goal row = fit_goal_row(fit_problem(fit), rows, i);
        for (int times = rows->masses ? (int)rows->masses[i] : 1; times > 0; times--) {
            if (!online_round(state, fit, &settings->rounds, &row, err))
                return NULL;
        }
        if (!rows->masses && settings->watcher)
            settings->watcher(settings->context, state);
        if (!rows->masses && i % ROUNDS_PER_PROGRESS == 0)
            show(&settings->shared.callbacks, (double)i / rows->count, "learn");
    }
    return TAKE(state);
}

static double loss_of(void *context, const struct fit_goal *rows, const double *unknowns,
                      double *fitted)
{
    return fit_loss(((struct group_fitter *)context)->fit, rows, unknowns, fitted);
}

static bool refit(void *context, const struct fit_goal *rows, struct rng rng, double *unknowns,
                  struct error *err)
{
    const struct group_fitter *fitter = context;
    const struct iop_settings *settings = &fitter->settings;
    if (!settings->online) {
        fit_local(fitter->fit, rows, MIN(settings->batch.restarts, BOOTSTRAP_RESTARTS), rng,
                  unknowns);
        return true;
    }
    OWNED(free) struct online_state *state = run_online(fitter->fit, settings, rows, err);
    if (state)
        dense_copy(unknowns, state->values, fit_problem(fitter->fit)->unknown_count);
    return state != NULL;
}

static bool judge(struct fit *fit, struct fit_goal rows, struct iop_result *result,
                  struct error *err)
{
    struct estimate *estimate = &result->estimate;
    rows.stride = rows.count / (10 * BATCH_SAMPLE);
    const double loss = fit_loss(fit, &rows, estimate->unknowns, NULL);
    result->tied_share = fit_tied_share(fit);
    return assess_unknowns(fit, &rows, estimate->unknowns, (int)MIN(estimate->rows, INT32_MAX),
                           loss, estimate->verdicts, err);
}

bool iop_conclude(struct fit *fit, const struct online_state *state, const struct fit_goal *sample,
                  const struct iop_settings *settings, struct iop_result *result, struct error *err)
{
    dense_copy(result->estimate.unknowns, state->values, fit_problem(fit)->unknown_count);
    result->estimate.rows = state->round;
    result->estimate.loss = fit_loss(fit, sample, state->values, NULL);
    result->unsolved = state->unsolved;
    result->suffered = state->loss_sum / (double)(state->round - state->unsolved);
    result->rate = state->rate;
    result->global = settings->rounds.exact && state->unproved == 0;
    return judge(fit, *sample, result, err);
}

static bool estimate_online(struct fit *fit, const struct iop_settings *settings,
                            const struct fit_goal *rows, struct iop_result *result,
                            struct error *err)
{
    OWNED(free) struct online_state *state = run_online(fit, settings, rows, err);
    OWNED(free) struct batch_state *best = NULL;
    const bool ok =
        state && iop_conclude(fit, state, rows, settings, result, err) &&
        (!settings->regret || (best = run_batch(fit, settings, rows, state->values, err)));
    if (best)
        result->regret =
            (result->suffered - best->result.loss) * (double)(state->round - state->unsolved);
    return ok;
}

static bool estimate_batch(struct fit *fit, const struct iop_settings *settings,
                           const struct fit_goal *rows, struct iop_result *result,
                           struct error *err)
{
    OWNED(free) struct batch_state *state = run_batch(fit, settings, rows, NULL, err);
    if (!state)
        return false;
    dense_copy(result->estimate.unknowns, state->unknowns, fit_problem(fit)->unknown_count);
    result->estimate.rows = rows->count;
    result->estimate.loss = state->result.loss;
    result->global = state->result.global;
    return judge(fit, *rows, result, err);
}

static void fit_group(void *context, int index, int thread)
{
    const struct grouped_fit *job = context;
    struct group_fitter *fitter = &job->fitters[thread];
    const struct iop_settings *settings = &fitter->settings;
    const struct row_group *group = &job->split->groups[index];
    const struct estimator estimator = {fit_problem(fitter->fit), fitter, loss_of, refit};
    struct iop_result *result = &job->results[index];
    if (thread == 0 && job->split->group_count > 1)
        show(job->callbacks, (double)index / job->split->group_count, "groups");
    result->name = group->name;
    if (fitter->failed_group > index &&
        !((settings->online ? estimate_online : estimate_batch)(
              fitter->fit, settings, &group->training, result, &fitter->error) &&
          estimate_assess(&result->estimate, &estimator, group, &settings->shared, &fitter->error)))
        fitter->failed_group = index;
}

bool iop_estimate(const struct problem *problem, const struct row_split *split,
                  const struct iop_settings *settings, struct pool *pool,
                  struct iop_result *results, struct error *err)
{
    struct pool *outer = split->group_count > 1 ? pool : NULL;
    const int threads = pool_threads(outer);
    OWNED(free)
    struct group_fitter *fitters = checked(calloc((size_t)threads, sizeof *fitters), err);
    if (!fitters)
        return false;
    bool ok = true;
    for (int t = 0; ok && t < threads; t++) {
        fitters[t] =
            (struct group_fitter){fit_new(problem, split->largest, outer ? NULL : pool, err),
                                  *settings, .failed_group = split->group_count};
        if (split->group_count > 1)
            fitters[t].settings.shared.callbacks.progress = NULL;
        ok = fitters[t].fit != NULL;
    }
    if (ok)
        pool_run(outer, split->group_count, fit_group,
                 &(struct grouped_fit){split, &settings->shared.callbacks, results, fitters});
    const struct group_fitter *first = fitters;
    for (int t = 0; t < threads; t++) {
        first = fitters[t].failed_group < first->failed_group ? &fitters[t] : first;
        fit_delete(fitters[t].fit);
    }
    const bool failed = ok && first->failed_group < split->group_count;
    if (failed)
        *err = first->error;
    return ok && !failed;
}

struct iop_result iop_total(const struct iop_result *results, int count)
{
    struct iop_result total = {.global = true, .rate = NAN};
    struct estimate *all = &total.estimate;
    for (int g = 0; g < count; g++) {
        all->rows += results[g].estimate.rows;
        all->held_out += results[g].estimate.held_out;
    }
    for (const struct iop_result *group = results; group < results + count; group++) {
        const double share = (double)group->estimate.rows / (double)all->rows;
        all->loss += share * group->estimate.loss;
        total.suffered += share * group->suffered;
        total.tied_share += share * group->tied_share;
        total.regret += group->regret;
        total.unsolved += group->unsolved;
        total.global &= group->global;
        if (group->estimate.held_out > 0) {
            const double tested = (double)group->estimate.held_out / (double)all->held_out;
            all->held_out_loss += tested * group->estimate.held_out_loss;
            all->naive_loss += tested * group->estimate.naive_loss;
        }
    }
    return total;
}
