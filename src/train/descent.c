/* A batch's gradient, and Adam's step along it.
 *
 * The batch is cut into a fixed number of shards whose gradients are added in order, which is why
 * the number of threads changes no bit. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/nn/adam.h"
#include "pi.h"

enum { CHUNKS = 8 };

struct descent {
    struct trainer *trainer;
    bool counterfactual;
    double losses[GRADIENT_SHARDS];
    double squares[CHUNKS];
    struct adam_step adam;
};

static size_t shard_stride(const struct trainer *trainer)
{
    return (trainer->model_weights + (size_t)trainer->tiles + 15) / 16 * 16;
}

bool descent_allocate(struct trainer *trainer, struct error *err)
{
    trainer->shard_gradients =
        ARENA_ARRAY(&trainer->arena, float, GRADIENT_SHARDS *shard_stride(trainer));
    return trainer->shard_gradients || FAIL_MEMORY(err);
}

/* Each map goes forward and back at once, while its activations are in cache. */
static void run_shard(void *context, int shard, int thread)
{
    struct descent *descent = context;
    const struct trainer *trainer = descent->trainer;
    const struct state *state = &trainer->state;
    const int batch = trainer->settings.batch;
    const struct rng step_rng = trainer_rng(trainer, FOR_SAMPLES, state->status->step);
    struct lane *lane = &trainer->predictor->lanes[thread];
    float *gradient = trainer->shard_gradients + shard * shard_stride(trainer);
    memset(gradient, 0, shard_stride(trainer) * sizeof *gradient);
    double loss_sum = 0;
    for (int i = shard; i < batch && !cancelled(trainer->cancel); i += GRADIENT_SHARDS) {
        struct rng rng = rng_fork(step_rng, (uint64_t)i);
        const int turn = choose_turn(trainer, &rng);
        const struct showing showing = {state->batch_seen + (size_t)i * trainer->tiles,
                                        descent->counterfactual, turn, trainer->settings.jitter,
                                        rng_fork(rng, 0)};
        lane_fetch(lane, trainer->data, SPLIT_TRAIN, state->batch_maps[i], showing,
                   lane->trial_costs);
        model_forward(lane->pass, lane->inputs, showing.seen, true, lane->outputs);
        struct loss_case loss;
        if (!lane_loss(lane, &trainer->settings, rng, &loss, &lane->error)) {
            lane->failed = true;
            return;
        }
        loss_sum += loss.value;
        model_backward(lane->pass, lane->inputs, showing.seen, lane->gradient, gradient,
                       descent->counterfactual ? gradient + trainer->model_weights : NULL);
    }
    descent->losses[shard] = loss_sum;
}

ALWAYS_INLINE void add_shards_body(const float *restrict shards, size_t stride, size_t count,
                                   float scale, float *restrict sum, double *squares)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < count; i++) {
        float value = 0;
#pragma GCC unroll 8
        for (int shard = 0; shard < GRADIENT_SHARDS; shard++)
            value += shards[shard * stride + i];
        sum[i] = value * scale;
        total += (double)sum[i] * sum[i];
    }
    *squares = total;
}
static VECTOR_FUNCTION(add_shards,
                       (const float *shards, size_t stride, size_t count, float scale, float *sum,
                        double *squares),
                       (shards, stride, count, scale, sum, squares))

    static size_t chunk_start(const struct trainer *trainer, int chunk)
{
    return chunk == CHUNKS ? trainer->model_weights
                           : trainer->model_weights / CHUNKS / 16 * 16 * (size_t)chunk;
}

static void sum_chunk(void *context, int chunk, int thread)
{
    (void)thread;
    struct descent *descent = context;
    const struct trainer *trainer = descent->trainer;
    const size_t first = chunk_start(trainer, chunk);
    add_shards(trainer->shard_gradients + first, shard_stride(trainer),
               chunk_start(trainer, chunk + 1) - first, 1.0F / (float)trainer->settings.batch,
               trainer->state.gradient + first, &descent->squares[chunk]);
}

bool descent_gradient(struct trainer *trainer, struct error *err)
{
    const struct state *state = &trainer->state;
    const int batch = trainer->settings.batch;
    struct descent descent = {.trainer = trainer,
                              .counterfactual = trainer_has_stage(trainer, STAGE_COUNTERFACTUAL)};
    pool_run(trainer->pool, GRADIENT_SHARDS, run_shard, &descent);
    if (!lanes_succeeded(trainer->predictor, err))
        return false;
    if (cancelled(trainer->cancel))
        return false;
    pool_run(trainer->pool, CHUNKS, sum_chunk, &descent);
    double squares, loss = 0;
    add_shards(trainer->shard_gradients + trainer->model_weights, shard_stride(trainer),
               (size_t)trainer->tiles, 1.0F / (float)batch, state->seen_gradient, &squares);
    squares *= 0; /* keeps only a NaN */
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        squares += descent.squares[chunk];
    for (int shard = 0; shard < GRADIENT_SHARDS; shard++)
        loss += descent.losses[shard] / batch;
    state->status->record.loss = loss;
    state->status->record.gradient_norm = sqrt(squares);
    return true;
}

static void update_chunk(void *context, int chunk, int thread)
{
    (void)thread;
    const struct descent *descent = context;
    const struct state *state = &descent->trainer->state;
    const size_t first = chunk_start(descent->trainer, chunk);
    adam_update(&descent->adam, chunk_start(descent->trainer, chunk + 1) - first,
                state->gradient + first, state->weights + first, state->adam_mean + first,
                state->adam_square + first);
}

void descent_update(struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    struct descent descent = {.trainer = trainer,
                              .adam = {plan_rate(trainer), trainer->settings.weight_decay,
                                       ++state->counters->weight_updates}};
    pool_run(trainer->pool, CHUNKS, update_chunk, &descent);
    predictor_load(trainer->predictor, state->weights);
    state->status->record.rate = descent.adam.rate;
    state->status->maps_done += trainer->settings.batch;
}

void descent_restart(struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    const size_t count = trainer->model_weights;
    model_initialise(trainer->predictor->model, trainer_rng(trainer, FOR_WEIGHTS, 0),
                     trainer->survey.prior, state->weights);
    memcpy(state->weights + count, trainer->survey.calibration,
           (trainer->policy_weights - count) * sizeof(float));
    memset(state->adam_mean, 0, count * sizeof(float));
    memset(state->adam_square, 0, count * sizeof(float));
    state->counters->weight_updates = 0;
    predictor_load(trainer->predictor, state->weights);
}
