/* Mini-batch gradient descent. The batch is cut into a fixed number of shards whose gradients are
 * added in order, which is why the number of threads changes no bit. */
#include "descent.h"

#include <math.h>
#include <string.h>

#include "../tasks.h"
#include "../workspace.h"
#include "batch.h"
#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/predict/muon.h"

enum { SHARDS = 8, CHUNKS = 8 };

static size_t whole_vectors(size_t floats)
{
    return (floats + 15) / 16 * 16;
}

/* The last axis counts a layer's outputs, and all the others its inputs. */
static struct muon_matrix as_matrix(const struct tensor_place *place)
{
    struct muon_matrix matrix = {.rows = 1, .cols = place->shape[place->rank - 1]};
    for (int axis = 0; axis < place->rank - 1; axis++)
        matrix.rows *= place->shape[axis];
    return matrix;
}

static bool takes_muon(const struct settings *settings, const struct tensor_place *place)
{
    return settings->optimiser == OPTIMISER_MUON && place->hidden_matrix;
}

bool descent_init(struct descent *descent, const struct train_context *context,
                  struct predictor *predictor, struct arena *arena, struct error *err)
{
    int count;
    const struct tensor_place *places = model_weight_places(predictor->model, &count);
    size_t scratch = 0;
    for (int i = 0; i < count; i++) {
        const struct muon_matrix matrix = as_matrix(&places[i]);
        if (takes_muon(&context->settings, &places[i]))
            scratch = MAX(scratch, whole_vectors(muon_scratch_floats(matrix.rows, matrix.cols)));
    }
    const size_t weights = model_weight_count(predictor->model);
    const size_t stride = whole_vectors(weights + (size_t)context->sensors);
    *descent = (struct descent){predictor,
                                weights,
                                stride,
                                scratch,
                                arena_take(arena, SHARDS, stride * sizeof(float)),
                                ARENA_ARRAY(arena, float, pool_threads(context->pool) * scratch)};
    return !arena->failed || FAIL_MEMORY(err);
}

struct gradient_job {
    const struct descent *descent;
    const struct train_context *context;
    const struct batch *batch;
    bool counterfactual;
    float *gradient;
    double losses[SHARDS], output_squares[SHARDS], squares[CHUNKS];
};

/* Each row goes forward and back at once, while its activations are in cache. */
static bool run_shard(void *argument, int shard, int thread, struct error *err)
{
    struct gradient_job *job = argument;
    const struct descent *descent = job->descent;
    const struct train_context *context = job->context;
    struct workspace *workspace = &descent->predictor->workspaces[thread];
    float *gradient = descent->shards + shard * descent->shard_stride;
    memset(gradient, 0, descent->shard_stride * sizeof *gradient);
    for (int i = shard; i < context->settings.batch && !cancelled(context->cancel); i += SHARDS) {
        struct rng rng;
        const struct augmentation augmentation = batch_augmentation(context, i, &rng);
        const uint8_t *seen = job->batch->seen + (size_t)i * context->sensors;
        workspace_fetch(workspace, context->data, SPLIT_TRAIN, job->batch->rows[i],
                        job->counterfactual ? NULL : seen, augmentation, workspace->trial_costs);
        job->output_squares[shard] += workspace_forward(workspace, seen, true);
        struct loss_case loss;
        if (!workspace_loss(
                workspace, &context->settings, rng,
                statistics_decision(&context->statistics, context->data, job->batch->rows[i]),
                &loss, err))
            return false;
        job->losses[shard] += loss.value;
        model_backward(workspace->pass, workspace->inputs, seen, workspace->gradient, gradient,
                       job->counterfactual ? gradient + descent->weight_count : NULL);
    }
    return true;
}

ALWAYS_INLINE void add_shards_body(const float *restrict shards, size_t stride, size_t count,
                                   float scale, float *restrict sum, double *squares)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < count; i++) {
        float value = 0;
#pragma GCC unroll 8
        for (int shard = 0; shard < SHARDS; shard++)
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

static void sum_chunk(void *argument, int chunk, int thread)
{
    (void)thread;
    struct gradient_job *job = argument;
    const struct descent *descent = job->descent;
    const size_t length = descent->weight_count / CHUNKS / 16 * 16, first = length * chunk;
    add_shards(descent->shards + first, descent->shard_stride,
               chunk + 1 < CHUNKS ? length : descent->weight_count - first,
               1.0F / (float)job->context->settings.batch, job->gradient + first,
               &job->squares[chunk]);
}

bool descent_gradient(const struct descent *descent, const struct train_context *context,
                      const struct batch *batch, bool counterfactual, float *gradient,
                      float *seen_gradient, struct batch_result *result, struct error *err)
{
    const int size = context->settings.batch;
    struct gradient_job job = {descent, context, batch, .counterfactual = counterfactual};
    job.gradient = gradient;
    if (!tasks_run(context->pool, SHARDS, run_shard, &job, err) || cancelled(context->cancel))
        return false;
    pool_run(context->pool, CHUNKS, sum_chunk, &job);
    double seen_squares, loss = 0, output_square = 0;
    add_shards(descent->shards + descent->weight_count, descent->shard_stride,
               (size_t)context->sensors, 1.0F / (float)size, seen_gradient, &seen_squares);
    /* The norm is the weights' alone, but a broken counterfactual gradient is divergence too. */
    double squares = isfinite(seen_squares) ? 0 : NAN;
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        squares += job.squares[chunk];
    for (int shard = 0; shard < SHARDS; shard++) {
        loss += job.losses[shard] / size;
        output_square += job.output_squares[shard] / size;
    }
    *result = (struct batch_result){loss, sqrt(squares), sqrt(output_square)};
    return true;
}

struct update_job {
    const struct descent *descent;
    const struct settings *settings;
    const struct weight_state *weights;
    const struct tensor_place *places;
    struct adam_step step;
};

static void update_place(void *argument, int index, int thread)
{
    const struct update_job *job = argument;
    const struct weight_state *weights = job->weights;
    const size_t first = job->places[index].offset;
    struct muon_matrix matrix = as_matrix(&job->places[index]);
    matrix.gradient = weights->gradient + first;
    matrix.weights = weights->values + first;
    matrix.momentum = weights->mean + first;
    matrix.scratch = job->descent->scratch + thread * job->descent->scratch_stride;
    if (takes_muon(job->settings, &job->places[index]))
        muon_update(&job->step, &matrix);
    else
        adam_update(&job->step, (size_t)matrix.rows * matrix.cols, matrix.gradient, matrix.weights,
                    matrix.momentum, weights->square + first);
}

double descent_update(const struct descent *descent, const struct train_context *context,
                      const struct weight_state *weights)
{
    int count;
    const double rate = plan_rate(context, *weights->updates);
    struct update_job job = {descent,
                             &context->settings,
                             weights,
                             model_weight_places(descent->predictor->model, &count),
                             {rate, context->settings.weight_decay, ++*weights->updates}};
    pool_run(context->pool, count, update_place, &job);
    predictor_load(descent->predictor, weights->values);
    return rate;
}

void descent_restart(const struct descent *descent, const struct train_context *context,
                     const struct weight_state *weights)
{
    const size_t count = descent->weight_count;
    model_initialise(descent->predictor->model, plan_rng(context, FOR_WEIGHTS, 0),
                     context->statistics.prior, weights->values);
    memcpy(weights->values + count, context->statistics.weights + count,
           (predictor_weight_count(descent->predictor) - count) * sizeof(float));
    memset(weights->mean, 0, count * sizeof(float));
    memset(weights->square, 0, count * sizeof(float));
    *weights->updates = 0;
    predictor_load(descent->predictor, weights->values);
}
