#include "opo/inverse/iop.h"

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

enum { BOOTSTRAP_RESTARTS = 3 };

/* Keeps the last report, to repeat it during a long stage. */
struct progress_relay {
    const struct progress_callbacks *callbacks;
    double fraction;
    const char *activity;
};

static void relay_report(void *context, double fraction, const char *activity)
{
    struct progress_relay *relay = context;
    relay->fraction = fraction;
    relay->activity = activity;
    progress_report(relay->callbacks, fraction, activity);
}

static void relay_repeat(void *context, double share)
{
    const struct progress_relay *relay = context;
    const bool proving = relay->activity == batch_stages[BATCH_PROVE].name && !isnan(share);
    relay_report(context, proving ? share : relay->fraction, relay->activity);
}

/* One to a thread. */
struct group_fitter {
    struct fit *fit;
    struct iop_settings settings;
    int failed_group;
    struct error error;
};

struct grouped_fit {
    const struct row_split *split;
    struct progress_relay *relay;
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

/* From the problem's start, or from `start`. free() the state. */
static struct batch_state *run_batch(struct fit *fit, const struct iop_settings *settings,
                                     const struct fit_goal *rows, const double *start,
                                     struct error *err)
{
    OWNED(free) struct batch_state *state = batch_state_new(fit_problem(fit), err);
    if (state && start)
        dense_copy(state->unknowns, start, fit_problem(fit)->unknown_count);
    while (state && state->next != BATCH_DONE &&
           !(state->iteration > 0 && cancelled(rows->cancel))) {
        progress_report(
            &settings->shared.callbacks,
            MIN(1, (double)state->attempt / (batch_restarts(&settings->batch, fit, rows) + 1)),
            batch_stages[state->next].name);
        if (!batch_advance(state, fit, &settings->batch, rows, err))
            return NULL;
    }
    return TAKE(state);
}

/* free() the state. */
static struct online_state *run_online(struct fit *fit, const struct iop_settings *settings,
                                       const struct fit_goal *rows, struct error *err)
{
    OWNED(free) struct online_state *state = online_state_new(fit_problem(fit), err);
    for (int i = 0; state && i < rows->count && !(i > 0 && cancelled(rows->cancel)); i++) {
        const struct fit_goal row = fit_goal_row(fit_problem(fit), rows, i);
        if (!online_round(state, fit, &settings->rounds, &row, err))
            return NULL;
        if (settings->watcher)
            settings->watcher(settings->context, state);
        progress_report(&settings->shared.callbacks, (double)i / rows->count, "learn");
    }
    return TAKE(state);
}

static double loss_of(void *context, const struct fit_goal *rows, const double *unknowns,
                      double *fitted)
{
    return fit_loss(((struct group_fitter *)context)->fit, rows, unknowns, fitted);
}

static void information_of(void *context, const struct fit_goal *rows, const double *unknowns,
                           double *gram)
{
    fit_information(((struct group_fitter *)context)->fit, rows, unknowns, gram);
}

static bool refit(void *context, const struct fit_goal *rows, struct rng rng, double *unknowns,
                  struct error *err)
{
    const struct group_fitter *fitter = context;
    const bool restarting = rows->masses && !(rows->forecast && fit_is_stepwise(fitter->fit));
    const int restarts =
        restarting
            ? MIN(batch_restarts(&fitter->settings.batch, fitter->fit, rows), BOOTSTRAP_RESTARTS)
            : 0;
    (void)err;
    fit_local(fitter->fit, rows, restarts, rng, unknowns);
    return true;
}

/* Adds the losses at the result's unknowns, and the verdicts. */
static bool assess(struct group_fitter *fitter, const struct row_group *group,
                   struct iop_result *result, struct error *err)
{
    struct estimate *estimate = &result->estimate;
    const struct estimator estimator = {fit_problem(fitter->fit), fitter, loss_of, refit,
                                        .information = information_of};
    if (estimator.problem->integer)
        return integer_assess(fitter->fit, group, &fitter->settings.shared, estimate,
                              &result->integer, err);
    struct fit_goal nearest = group->training;
    nearest.forecast = false;
    estimate->loss = result->nearest_loss =
        fit_loss(fitter->fit, &group->training, estimate->unknowns, NULL);
    result->tied_share = fit_tied_share(fitter->fit);
    if (result->tied_share > 0)
        result->nearest_loss = fit_loss(fitter->fit, &nearest, estimate->unknowns, NULL);
    return estimate_assess(estimate, &estimator, group, &fitter->settings.shared, err);
}

/* An online estimate is not the least loss, so for the regret or intervals a batch goes on from it.
 */
static bool conclude_online(struct group_fitter *fitter, const struct online_state *state,
                            const struct row_group *group, struct iop_result *result,
                            struct error *err)
{
    const struct iop_settings settings = fitter->settings;
    dense_copy(result->estimate.unknowns, state->values, fit_problem(fitter->fit)->unknown_count);
    result->unsolved = state->unsolved;
    result->suffered = state->loss_sum / (double)(state->round - state->unsolved);
    result->rate = state->rate;
    result->global = settings.rounds.exact && state->unproved == 0;
    const bool batch = settings.regret || settings.shared.resamples > 0;
    OWNED(free)
    struct batch_state *best =
        batch ? run_batch(fitter->fit, &settings, &group->training, state->values, err) : NULL;
    if (!best && settings.regret)
        return false;
    result->regret =
        best ? (result->suffered - best->result.loss) * (double)(state->round - state->unsolved)
             : NAN;
    result->estimate.least = best ? best->unknowns : NULL;
    result->estimate.rough = !best;
    const bool ok = assess(fitter, group, result, err);
    if (result->integer.noise > 0 && state->pooled_rounds > group->training.count)
        result->integer.noise = 1 / state->pooled_precision;
    result->estimate.least = NULL;
    result->estimate.rows = state->round;
    return ok;
}

bool iop_conclude(struct fit *fit, const struct online_state *state,
                  const struct iop_settings *settings, struct iop_result *result, struct error *err)
{
    struct row_group group = {.training =
                                  online_window(state, fit_problem(fit), &settings->rounds)};
    group.training.forecast = settings->shared.forecast;
    group.training.no_lapses = settings->shared.no_lapses;
    group.training.cancel = settings->shared.callbacks.cancel;
    return conclude_online(&(struct group_fitter){fit, .settings = *settings}, state, &group,
                           result, err);
}

bool iop_assess(struct fit *fit, const struct row_group *group, const struct iop_settings *settings,
                struct iop_result *result, struct error *err)
{
    return assess(&(struct group_fitter){fit, .settings = *settings}, group, result, err);
}

static bool estimate_online(struct group_fitter *fitter, const struct row_group *group,
                            struct iop_result *result, struct error *err)
{
    OWNED(free)
    struct online_state *state = run_online(fitter->fit, &fitter->settings, &group->training, err);
    return state && conclude_online(fitter, state, group, result, err);
}

static bool estimate_batch(struct group_fitter *fitter, const struct row_group *group,
                           struct iop_result *result, struct error *err)
{
    OWNED(free)
    struct batch_state *state =
        run_batch(fitter->fit, &fitter->settings, &group->training, NULL, err);
    if (!state)
        return false;
    dense_copy(result->estimate.unknowns, state->unknowns, fit_problem(fitter->fit)->unknown_count);
    result->global = state->result.global;
    return assess(fitter, group, result, err);
}

static void fit_group(void *context, int index, int thread)
{
    const struct grouped_fit *job = context;
    struct group_fitter *fitter = &job->fitters[thread];
    struct row_group group = job->split->groups[index];
    group.training.cancel = job->relay->callbacks->cancel;
    job->results[index].name = group.name;
    if (fitter->failed_group < index || (index > 0 && cancelled(group.training.cancel)))
        return;
    if (thread == 0 && job->split->group_count > 1)
        relay_report(job->relay, (double)index / job->split->group_count, "groups");
    if (!(fitter->settings.online ? estimate_online : estimate_batch)(
            fitter, &group, &job->results[index], &fitter->error))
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
    struct progress_relay relay = {&settings->shared.callbacks, .activity = ""};
    bool ok = true;
    for (int t = 0; ok && t < threads; t++) {
        fitters[t] =
            (struct group_fitter){fit_new(problem, split->largest, outer ? NULL : pool, err),
                                  *settings, .failed_group = split->group_count};
        fitters[t].settings.shared.callbacks.progress =
            split->group_count > 1 ? NULL : relay_report;
        fitters[t].settings.shared.callbacks.context = &relay;
        ok = fitters[t].fit != NULL;
    }
    if (ok) {
        fit_watch(fitters->fit, relay_repeat, &relay);
        pool_run(outer, split->group_count, fit_group,
                 &(struct grouped_fit){split, &relay, results, fitters});
    }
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
        all->unsolved += results[g].estimate.unsolved;
    }
    for (const struct iop_result *group = results; group < results + count; group++) {
        const double share = (double)group->estimate.rows / (double)all->rows;
        all->loss += share * group->estimate.loss;
        total.nearest_loss += share * group->nearest_loss;
        total.suffered += share * group->suffered;
        total.tied_share += share * group->tied_share;
        total.integer.fitted.forecast += share * group->integer.fitted.forecast;
        total.integer.fitted.naive += share * group->integer.fitted.naive;
        total.integer.infeasible += group->integer.infeasible;
        total.regret += group->regret;
        total.unsolved += group->unsolved;
        total.global &= group->global;
        if (group->estimate.held_out > 0) {
            const double tested = (double)group->estimate.held_out / (double)all->held_out;
            all->held_out_loss += tested * group->estimate.held_out_loss;
            all->naive_loss += tested * group->estimate.naive_loss;
            total.integer.held_out.forecast += tested * group->integer.held_out.forecast;
            total.integer.held_out.naive += tested * group->integer.held_out.naive;
            const bool same = !all->naive_rule || all->naive_rule == group->estimate.naive_rule;
            all->naive_rule = same ? group->estimate.naive_rule : "the better for each group";
        }
    }
    return total;
}
