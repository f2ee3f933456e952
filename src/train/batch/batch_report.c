#include "opo/train/batch_report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../parts.h"
#include "../tasks.h"
#include "../workspace.h"
#include "batch.h"
#include "opo/base/worker.h"

/* By the bits of maps/symmetry.h. */
const char *const symmetry_names[SYMMETRY_COUNT] = {
    "as it is",   "mirrored",     "upside down", "turned 180°",
    "transposed", "turned right", "turned left", "transposed and turned 180°"};

struct report_job {
    const struct trainer *trainer;
    struct batch_member *members;
    bool counterfactual;
    const atomic_bool *cancel;
    float *gradients; /* (threads, model weights) */
};

static struct augmentation augmentation_of(const struct batch_member *member,
                                           const struct settings *settings)
{
    return (struct augmentation){member->symmetry, settings->jitter, member->jitter_rng};
}

/* Leaves the gradient's norm as the share. */
static bool measure_member(void *argument, int index, int thread, struct error *err)
{
    const struct report_job *job = argument;
    const struct train_context *context = &job->trainer->context;
    const struct predictor *predictor = job->trainer->predictor;
    struct workspace *workspace = &predictor->workspaces[thread];
    struct batch_member *member = &job->members[index];
    if (cancelled(job->cancel))
        return FAIL(err, "interrupted");
    SCOPED(arena_done) struct arena arena = {0};
    float *true_costs = ARENA_ARRAY(&arena, float, predictor->counts.costs);
    if (!true_costs)
        return FAIL_MEMORY(err);
    const size_t weights = model_weight_count(predictor->model);
    float *gradient = memset(job->gradients + thread * weights, 0, weights * sizeof *gradient);
    workspace_fetch(workspace, context->data, SPLIT_TRAIN, member->row,
                    job->counterfactual ? NULL : member->seen,
                    augmentation_of(member, &context->settings), true_costs);
    struct row_result result = {.seen = member->seen, .true_costs = true_costs};
    const bool ok = workspace_trace(workspace, &context->settings, member->loss_rng, gradient,
                                    &result, &arena, err);
    double squares = 0;
    for (size_t i = 0; i < weights; i++)
        squares += (double)gradient[i] * gradient[i];
    member->loss = result.loss;
    member->regret = result.regret;
    member->share = sqrt(squares);
    return ok;
}

static int worst_first(const void *first, const void *second, void *context)
{
    const struct batch_member *members = context;
    const int32_t i = *(const int32_t *)first, j = *(const int32_t *)second;
    const double a = isnan(members[i].loss) ? INFINITY : members[i].loss;
    const double b = isnan(members[j].loss) ? INFINITY : members[j].loss;
    return a > b ? -1 : a < b ? 1 : i - j;
}

bool trainer_has_batch(const struct trainer *trainer)
{
    return trainer->state.status->phase != PHASE_DONE && trainer_has_stage(trainer, STAGE_BACKWARD);
}

bool trainer_report_batch(struct trainer *trainer, struct batch_report *report, struct arena *arena,
                          const atomic_bool *cancel, struct error *err)
{
    const struct train_context *context = &trainer->context;
    const struct state *state = &trainer->state;
    const int size = context->settings.batch;
    const size_t masks = (size_t)size * context->sensors;
    const struct batch batch = {arena_copy(arena, state->batch.rows, size * sizeof(int32_t)),
                                arena_copy(arena, state->batch.seen, masks)};
    struct batch_member *members = ARENA_ARRAY(arena, struct batch_member, size);
    int32_t *by_loss = ARENA_ARRAY(arena, int32_t, size);
    *report = (struct batch_report){
        state->status->step,
        size,
        members,
        by_loss,
        .weights = arena_copy(arena, state->weights.values,
                              predictor_weight_count(trainer->predictor) * sizeof(float)),
        .counterfactual = plan_batch_reads_all(context)};
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (state->status->stage <= STAGE_MASK)
        batch_choose(context, &state->pi, &batch);
    for (int i = 0; i < size; i++) {
        struct rng rng;
        const struct augmentation drawn = batch_augmentation(context, i, &rng);
        members[i] = (struct batch_member){
            batch.rows[i],   batch.seen + (size_t)i * context->sensors,
            drawn.symmetry,  trainer->predictor->photos && photos_jittered(drawn),
            .loss_rng = rng, .jitter_rng = drawn.rng};
        by_loss[i] = i;
    }
    struct report_job job = {trainer, members, report->counterfactual, cancel,
                             calloc((size_t)pool_threads(context->pool),
                                    model_weight_count(trainer->predictor->model) * sizeof(float))};
    const bool ok = job.gradients ? tasks_run(context->pool, size, measure_member, &job, err)
                                  : FAIL_MEMORY(err);
    free(job.gradients);
    double norms = 0;
    for (int i = 0; i < size; i++) {
        report->loss += members[i].loss / size;
        norms += members[i].share;
    }
    for (int i = 0; i < size; i++)
        members[i].share = norms == 0 ? 0 : members[i].share / norms;
    qsort_r(by_loss, (size_t)size, sizeof *by_loss, worst_first, members);
    return ok;
}

bool predictor_trace_member(struct predictor *predictor, const struct settings *settings,
                            const struct dataset *data, const struct batch_report *report,
                            int member, struct row_result *result, struct arena *arena,
                            struct error *err)
{
    struct workspace *workspace = predictor->workspaces;
    const struct batch_member *own = &report->members[member];
    const size_t count = (size_t)predictor->counts.sensors * predictor->counts.readings;
    float *readings = ARENA_ARRAY(arena, float, count);
    float *true_costs = ARENA_ARRAY(arena, float, predictor->counts.costs);
    if (arena->failed)
        return FAIL_MEMORY(err);
    /* A photo's grain depends on which others are read, so the seen ones are read as training did.
     */
    const struct augmentation augmentation = augmentation_of(own, settings);
    workspace_fetch(workspace, data, SPLIT_TRAIN, own->row, NULL, augmentation, true_costs);
    if (predictor->photos && !report->counterfactual)
        workspace_fetch(workspace, data, SPLIT_TRAIN, own->row, own->seen, augmentation,
                        true_costs);
    if (predictor->photos)
        photos_decode(predictor->calibration, workspace->inputs, count, readings);
    else
        memcpy(readings, workspace->inputs, count * sizeof *readings);
    *result = (struct row_result){readings, own->seen, .true_costs = true_costs};
    return workspace_trace(workspace, settings, own->loss_rng, predictor->unused_gradient, result,
                           arena, err);
}
