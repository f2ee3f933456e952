#include "evaluator.h"

#include <math.h>
#include <stdlib.h>

#include "opo/base/clock.h"
#include "opo/base/macros.h"

enum { AGREEMENT_SENSORS = 144 };

/* While training runs, the evaluator rests this many times as long as it worked. */
static const double rest_factor = 9;

struct scored_row {
    int row;
    double chosen, optimal, regret;
};

static int worst_first(const void *first, const void *second)
{
    const struct scored_row *a = first, *b = second;
    return a->regret > b->regret ? -1 : a->regret < b->regret ? 1 : a->row - b->row;
}

static bool rank_rows(const struct evaluator *evaluator, const struct trainer_snapshot *snapshot,
                      struct ranking *ranking, struct arena *arena, struct error *err)
{
    const int count = dataset_count(evaluator->data, SPLIT_VAL);
    int *maps = ARENA_ARRAY(arena, int, count);
    double *chosen = ARENA_ARRAY(arena, double, count),
           *optimal = ARENA_ARRAY(arena, double, count);
    struct scored_row *scored = ARENA_ARRAY(arena, struct scored_row, count);
    struct evaluation result;
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!predictor_evaluate(evaluator->cache.predictor, evaluator->data, SPLIT_VAL,
                            snapshot->current.policy.route->seen, &result, chosen, optimal, err))
        return false;
    for (int i = 0; i < count; i++)
        scored[i] =
            (struct scored_row){i, chosen[i], optimal[i],
                                regret_of(dataset_problem(evaluator->data), chosen[i], optimal[i])};
    qsort(scored, (size_t)count, sizeof *scored, worst_first);
    for (int i = 0; i < count; i++) {
        maps[i] = scored[i].row;
        chosen[i] = scored[i].chosen;
        optimal[i] = scored[i].optimal;
    }
    *ranking = (struct ranking){snapshot->progress.status.step,
                                count,
                                maps,
                                chosen,
                                optimal,
                                result.regret,
                                sqrt(result.mse)};
    return true;
}

static void correlate(struct agreement *agreement, int sensors)
{
    double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0, alike = 0;
    for (int i = 0; i < sensors; i++) {
        const double promised = agreement->promised[i], real = agreement->real[i];
        if (isnan(real))
            continue;
        n++;
        x += promised;
        y += real;
        xx += promised * promised;
        yy += real * real;
        xy += promised * real;
        alike += (promised > 0) == (real > 0);
    }
    const double spread = sqrt((n * xx - x * x) * (n * yy - y * y));
    agreement->correlation = spread > 0 ? (n * xy - x * y) / spread : NAN;
    agreement->same_sign = spread > 0 ? alike / n : NAN;
}

/* Adds one row's share to the means. */
static bool try_flips(const struct evaluator *evaluator, const struct trainer_snapshot *snapshot,
                      int index, struct agreement *agreement, double *promised, double *real,
                      struct error *err)
{
    const struct policy_snapshot *policy = &snapshot->current;
    const int rows = agreement->maps;
    const struct data_counts counts = *dataset_counts(evaluator->data);
    struct predictor *predictor = evaluator->cache.predictor;
    SCOPED(arena_done) struct arena arena = {0};
    float *readings = ARENA_ARRAY(&arena, float, (size_t)counts.sensors *counts.readings);
    float *costs = ARENA_ARRAY(&arena, float, counts.costs);
    uint8_t *seen = arena_copy(&arena, policy->policy.route->seen, (size_t)counts.sensors);
    struct row_result row = {.readings = readings, .seen = seen, .true_costs = costs},
                      flipped = row;
    if (arena.failed)
        return FAIL_MEMORY(err);
    dataset_readings(evaluator->data, SPLIT_VAL, index, NULL, readings);
    dataset_costs(evaluator->data, SPLIT_VAL, index, costs);
    if (!predictor_trace(predictor, &policy->settings, (uint64_t)index, &row, &arena, err))
        return false;
    for (int i = 0; i < counts.sensors && !cancelled(worker_cancel_flag(evaluator->worker)); i++) {
        if (isnan(real[i]))
            continue;
        SCOPED(arena_done) struct arena scratch = {0};
        promised[i] += (seen[i] ? -1.0 : 1.0) * row.seen_gradient[i] / rows;
        seen[i] ^= 1;
        if (!predictor_trace(predictor, &policy->settings, (uint64_t)index, &flipped, &scratch,
                             err))
            return false;
        seen[i] ^= 1;
        real[i] += (flipped.loss - row.loss) / rows;
    }
    if (isnan(agreement->proposal.real))
        return true;
    flipped.seen = snapshot->perturbed[0]->seen;
    if (!predictor_trace(predictor, &policy->settings, (uint64_t)index, &flipped, &arena, err))
        return false;
    agreement->proposal.real += (flipped.loss - row.loss) / rows;
    for (int i = 0; i < counts.sensors; i++)
        agreement->proposal.promised +=
            (double)(flipped.seen[i] - seen[i]) * row.seen_gradient[i] / rows;
    return true;
}

static bool measure_agreement(struct evaluator *evaluator, const struct trainer_snapshot *snapshot,
                              struct agreement *agreement, struct arena *arena, struct error *err)
{
    const int sensors = dataset_counts(evaluator->data)->sensors;
    const bool slow = model_kind_of(snapshot->current.settings.model.kind)->has_attention;
    const int rows = MIN(slow ? 4 : 16, dataset_count(evaluator->data, SPLIT_VAL));
    double *promised = ARENA_ARRAY(arena, double, sensors),
           *real = ARENA_ARRAY(arena, double, sensors);
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct rng rng = rng_from(0);
    for (int i = 0; i < sensors; i++)
        if (rng_below(&rng, sensors) >= AGREEMENT_SENSORS)
            promised[i] = real[i] = NAN;
    *agreement = (struct agreement){snapshot->progress.status.step, rows, promised, .real = real};
    const bool proposed =
        snapshot->perturbed_count > 0 && pi_update_of(&snapshot->current.settings)->counterfactual;
    for (int i = 0; proposed && i < sensors; i++)
        agreement->proposal.changed +=
            snapshot->perturbed[0]->seen[i] != snapshot->current.policy.route->seen[i];
    if (!proposed)
        agreement->proposal.promised = agreement->proposal.real = NAN;
    for (int row = 0; row < rows; row++)
        if (!try_flips(evaluator, snapshot, row, agreement, promised, real, err))
            return false;
    correlate(agreement, sensors);
    if (cancelled(worker_cancel_flag(evaluator->worker)))
        return true;
    curve_cut(&evaluator->trend, evaluator->trend_branch == snapshot->branch->number
                                     ? MAX(agreement->step - 1, 0)
                                     : 0);
    curve_add(&evaluator->trend, MAX(agreement->step, 1), agreement->correlation);
    evaluator->trend_branch = snapshot->branch->number;
    agreement->trend = curve_series(&evaluator->trend, arena);
    return !arena->failed || FAIL_MEMORY(err);
}

static bool analyse(struct evaluator *evaluator, const struct analysis_request *request,
                    struct analysis *analysis, struct error *err)
{
    const struct trainer_snapshot *snapshot = request->snapshot;
    const unsigned details = request->key.details;
    struct arena *arena = shared_block_arena(analysis);
    struct evaluation what_if = {.regret = NAN};
    const bool ok =
        predictor_cache_load(&evaluator->cache, &snapshot->current, evaluator->data, err) &&
        (!(details & (DETAIL_MAPS | DETAIL_REGRETS)) ||
         rank_rows(evaluator, snapshot, &analysis->ranking, arena, err)) &&
        (!(details & DETAIL_REGRETS) ||
         predictor_evaluate(evaluator->cache.predictor, evaluator->data, SPLIT_VAL, request->seen,
                            &what_if, NULL, NULL, err)) &&
        (!(details & DETAIL_AGREEMENT) ||
         measure_agreement(evaluator, snapshot, &analysis->agreement, arena, err));
    analysis->what_if_regret = what_if.regret;
    return ok;
}

static void handle(struct worker *worker, void *context, const void *posted)
{
    struct evaluator *evaluator = context;
    const struct analysis_request *request = posted;
    const atomic_bool *superseded = worker_cancel_flag(worker);
    const double started = clock_seconds();
    struct analysis *analysis = cancelled(superseded) ? NULL : shared_block_new(sizeof *analysis);
    if (analysis) {
        analysis->key = request->key;
        analysis->model_id = request->snapshot->current.model_id;
        struct error err;
        analysis->failed = !analyse(evaluator, request, analysis, &err);
        if (analysis->failed && !cancelled(superseded))
            worker_say(worker, MESSAGE_FAILURE, "%s", err.message);
        if (cancelled(superseded))
            shared_block_release(analysis);
        else
            worker_publish(worker, analysis);
    }
    const bool training = request->snapshot->progress.activity == ACTIVITY_RUNNING;
    evaluator->rest_seconds = training ? rest_factor * (clock_seconds() - started) : WORKER_IDLE;
    shared_block_release(request->snapshot);
    shared_block_release(request->seen);
}

static double take_rest(struct worker *worker, void *context)
{
    (void)worker;
    struct evaluator *evaluator = context;
    const double seconds = evaluator->rest_seconds;
    evaluator->rest_seconds = WORKER_IDLE;
    return seconds;
}

const struct worker_ops evaluator_ops = {sizeof(struct analysis_request), handle, take_rest};
