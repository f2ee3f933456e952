/* A batch's gradient, and the step along it.
 *
 * The batch is cut into a fixed number of shards whose gradients are added in order, which is why
 * the number of threads changes no bit. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/predict/muon.h"
#include "pi.h"

enum { CHUNKS = 8 };

struct descent {
    struct trainer *trainer;
    bool counterfactual;
    double losses[GRADIENT_SHARDS];
    double squares[CHUNKS];
    const struct tensor_place *places;
    struct adam_step adam;
};

static size_t shard_stride(const struct trainer *trainer)
{
    return (trainer->model_weights + (size_t)trainer->tiles + 15) / 16 * 16;
}

/* The last axis counts a layer's outputs, and all the others its inputs. */
static struct muon_matrix as_matrix(const struct tensor_place *place)
{
    struct muon_matrix matrix = {.rows = 1, .cols = place->shape[place->rank - 1]};
    for (int axis = 0; axis < place->rank - 1; axis++)
        matrix.rows *= place->shape[axis];
    return matrix;
}

/* Muon suits hidden layers' matrices, not tables such as the positions, nor the head. */
static bool takes_muon(const struct trainer *trainer, const struct tensor_place *place)
{
    return trainer->settings.optimiser == OPTIMISER_MUON && place->rank >= 2 &&
           strstr(place->name, ".weight") && strcmp(place->name, "head.weight") != 0;
}

bool descent_allocate(struct trainer *trainer, struct error *err)
{
    struct arena *arena = &trainer->arena;
    int count;
    const struct tensor_place *places = model_weight_places(trainer->predictor->model, &count);
    size_t scratch = 0;
    for (int i = 0; i < count; i++) {
        const struct muon_matrix matrix = as_matrix(&places[i]);
        if (takes_muon(trainer, &places[i]))
            scratch = MAX(scratch, muon_scratch_floats(matrix.rows, matrix.cols));
    }
    for (int thread = 0; thread < pool_threads(trainer->pool); thread++)
        trainer->predictor->lanes[thread].optimiser_scratch = ARENA_ARRAY(arena, float, scratch);
    trainer->shard_gradients = ARENA_ARRAY(arena, float, GRADIENT_SHARDS *shard_stride(trainer));
    return !arena->failed || FAIL_MEMORY(err);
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
    double seen_squares, loss = 0;
    add_shards(trainer->shard_gradients + trainer->model_weights, shard_stride(trainer),
               (size_t)trainer->tiles, 1.0F / (float)batch, state->seen_gradient, &seen_squares);
    /* The norm is the weights' alone, but a broken counterfactual gradient is divergence too. */
    double squares = isfinite(seen_squares) ? 0 : NAN;
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        squares += descent.squares[chunk];
    for (int shard = 0; shard < GRADIENT_SHARDS; shard++)
        loss += descent.losses[shard] / batch;
    state->status->record.loss = loss;
    state->status->record.gradient_norm = sqrt(squares);
    return true;
}

static void update_place(void *context, int index, int thread)
{
    const struct descent *descent = context;
    const struct trainer *trainer = descent->trainer;
    const struct state *state = &trainer->state;
    const struct tensor_place *place = &descent->places[index];
    const size_t first = place->offset;
    struct muon_matrix matrix = as_matrix(place);
    if (!takes_muon(trainer, place)) {
        adam_update(&descent->adam, (size_t)matrix.rows * matrix.cols, state->gradient + first,
                    state->weights + first, state->adam_mean + first, state->adam_square + first);
        return;
    }
    matrix.gradient = state->gradient + first;
    matrix.weights = state->weights + first;
    matrix.momentum = state->adam_mean + first;
    matrix.scratch = trainer->predictor->lanes[thread].optimiser_scratch;
    muon_update(&descent->adam, &matrix);
}

void descent_update(struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    int count;
    struct descent descent = {.trainer = trainer,
                              .places = model_weight_places(trainer->predictor->model, &count),
                              .adam = {plan_rate(trainer), trainer->settings.weight_decay,
                                       ++state->counters->weight_updates}};
    pool_run(trainer->pool, count, update_place, &descent);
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
