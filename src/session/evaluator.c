#include "evaluator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/clock.h"
#include "opo/base/macros.h"

enum { AGREEMENT_TILES = 144 };

/* While training runs, the evaluator rests this many times as long as it worked. */
static const double rest_factor = 9;

struct scored_map {
    int map;
    double chosen, optimal;
};

static int worst_first(const void *first, const void *second)
{
    const struct scored_map *a = first, *b = second;
    const double difference = b->chosen * a->optimal - a->chosen * b->optimal;
    return difference < 0 ? -1 : difference > 0 ? 1 : a->map - b->map;
}

static bool rank_maps(const struct evaluator *evaluator, const struct trainer_snapshot *snapshot,
                      struct ranking *ranking, struct arena *arena, struct error *err)
{
    const int count = dataset_count(evaluator->data, SPLIT_VAL);
    int *maps = ARENA_ARRAY(arena, int, count);
    double *chosen = ARENA_ARRAY(arena, double, count),
           *optimal = ARENA_ARRAY(arena, double, count);
    struct scored_map *scored = ARENA_ARRAY(arena, struct scored_map, count);
    struct evaluation result;
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!predictor_evaluate(evaluator->cache.predictor, evaluator->data, SPLIT_VAL,
                            snapshot->current.policy.route->seen, &result, chosen, optimal, err))
        return false;
    for (int i = 0; i < count; i++)
        scored[i] = (struct scored_map){i, chosen[i], optimal[i]};
    qsort(scored, (size_t)count, sizeof *scored, worst_first);
    for (int i = 0; i < count; i++) {
        maps[i] = scored[i].map;
        chosen[i] = scored[i].chosen;
        optimal[i] = scored[i].optimal;
    }
    *ranking = (struct ranking){
        snapshot->progress.status.step, count, maps, chosen, optimal, result.regret};
    return true;
}

static void correlate(struct agreement *agreement, int tiles)
{
    double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0, alike = 0;
    for (int i = 0; i < tiles; i++) {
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

struct trial {
    const struct settings *settings;
    int tiles;
    uint8_t *photos, *seen;
    float *costs;
    double *promised, *real; /* means over the maps */
    int maps;
};

static bool try_flips(const struct evaluator *evaluator, const struct trial *trial, int map,
                      struct error *err)
{
    struct predictor *predictor = evaluator->cache.predictor;
    struct probe probe;
    dataset_photos(evaluator->data, SPLIT_VAL, map, NULL, trial->photos);
    dataset_costs(evaluator->data, SPLIT_VAL, map, trial->costs);
    if (!predictor_probe(predictor, trial->settings, trial->photos, trial->seen, trial->costs,
                         (uint64_t)map, &probe, err))
        return false;
    const double loss = probe.loss;
    for (int i = 0; i < trial->tiles; i++)
        trial->promised[i] += (trial->seen[i] ? -1.0 : 1.0) * probe.seen_gradient[i] / trial->maps;
    for (int i = 0; i < trial->tiles && !cancelled(worker_cancel_flag(evaluator->worker)); i++) {
        if (isnan(trial->real[i]))
            continue;
        trial->seen[i] ^= 1;
        if (!predictor_probe(predictor, trial->settings, trial->photos, trial->seen, trial->costs,
                             (uint64_t)map, &probe, err))
            return false;
        trial->seen[i] ^= 1;
        trial->real[i] += (probe.loss - loss) / trial->maps;
    }
    return true;
}

static struct series extend_trend(struct evaluator *evaluator,
                                  const struct trainer_snapshot *snapshot, double correlation,
                                  struct arena *arena)
{
    const double step = (double)snapshot->progress.status.step;
    double *steps = evaluator->trend_steps, *values = evaluator->trend_values;
    int count = evaluator->trend_branch == snapshot->branch->number ? evaluator->trend_count : 0;
    while (count > 0 && steps[count - 1] >= step)
        count--;
    if (count == TREND_POINTS) {
        count /= 2;
        for (size_t i = 0; i < (size_t)count; i++) {
            steps[i] = steps[2 * i];
            values[i] = values[2 * i];
        }
    }
    steps[count] = step;
    values[count++] = correlation;
    evaluator->trend_branch = snapshot->branch->number;
    evaluator->trend_count = count;
    return (struct series){count, arena_copy(arena, steps, sizeof evaluator->trend_steps),
                           arena_copy(arena, values, sizeof evaluator->trend_values)};
}

static bool measure_agreement(struct evaluator *evaluator, const struct trainer_snapshot *snapshot,
                              struct agreement *agreement, struct arena *arena, struct error *err)
{
    const struct map_shape *shape = dataset_shape(evaluator->data);
    const struct policy_snapshot *policy = &snapshot->current;
    const int tiles = grid_size(shape->grid);
    const int maps = policy->settings.model.kind == MODEL_VIT ? 4 : 16;
    const struct trial trial = {&policy->settings,
                                tiles,
                                arena_take(arena, (size_t)tiles, (size_t)map_tile_bytes(shape)),
                                arena_copy(arena, policy->policy.route->seen, (size_t)tiles),
                                ARENA_ARRAY(arena, float, tiles),
                                ARENA_ARRAY(arena, double, tiles),
                                ARENA_ARRAY(arena, double, tiles),
                                MIN(maps, dataset_count(evaluator->data, SPLIT_VAL))};
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct rng rng = rng_from(0);
    for (int i = 0; i < tiles; i++)
        if (rng_below(&rng, tiles) >= AGREEMENT_TILES)
            trial.promised[i] = trial.real[i] = NAN;
    for (int map = 0; map < trial.maps; map++)
        if (!try_flips(evaluator, &trial, map, err))
            return false;
    *agreement = (struct agreement){.step = snapshot->progress.status.step,
                                    .maps = trial.maps,
                                    .promised = trial.promised,
                                    .real = trial.real};
    correlate(agreement, tiles);
    if (!cancelled(worker_cancel_flag(evaluator->worker)))
        agreement->trend = extend_trend(evaluator, snapshot, agreement->correlation, arena);
    return !arena->failed || FAIL_MEMORY(err);
}

static bool analyse(struct evaluator *evaluator, const struct analysis_request *request,
                    struct analysis *analysis, struct error *err)
{
    const struct trainer_snapshot *snapshot = request->snapshot;
    const unsigned details = request->key.details;
    struct arena *arena = shared_block_arena(analysis);
    struct evaluation what_if = {.regret = NAN};
    const bool ok = predictor_cache_load(&evaluator->cache, &snapshot->current,
                                         dataset_shape(evaluator->data), err) &&
                    (!(details & (DETAIL_MAPS | DETAIL_REGRETS)) ||
                     rank_maps(evaluator, snapshot, &analysis->ranking, arena, err)) &&
                    (!request->seen ||
                     predictor_evaluate(evaluator->cache.predictor, evaluator->data, SPLIT_VAL,
                                        request->seen, &what_if, NULL, NULL, err)) &&
                    (!(details & DETAIL_AGREEMENT) ||
                     measure_agreement(evaluator, snapshot, &analysis->agreement, arena, err));
    analysis->what_if_regret = request->seen ? what_if.regret : analysis->ranking.regret;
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

bool evaluator_init(struct evaluator *evaluator, const struct dataset *data, int wakeup,
                    struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct analysis_request), handle, take_rest};
    *evaluator = (struct evaluator){.data = data, .rest_seconds = WORKER_IDLE};
    evaluator->worker = worker_new(&ops, evaluator, wakeup, err);
    return evaluator->worker;
}

void evaluator_done(struct evaluator *evaluator)
{
    worker_delete(evaluator->worker);
    evaluator->worker = NULL;
    predictor_cache_done(&evaluator->cache);
}
