#include "trainer_snapshot.h"

#include <math.h>
#include <string.h>

#include "opo/debug/timeline.h"

enum { SMALL_TENSOR_BYTES = 40000 };

struct train_progress timeline_progress(const struct timeline *timeline)
{
    const struct trainer *trainer = timeline->branch->trainer;
    const double loss = trainer_status(trainer)->record.loss;
    return (struct train_progress){.status = *trainer_status(trainer),
                                   .planned_steps = trainer_planned_steps(trainer),
                                   .steps_per_epoch = trainer_steps_per_epoch(trainer),
                                   .regret = timeline->recent.regret,
                                   .previous_regret = timeline->recent.previous_regret,
                                   .loss = isnan(loss) ? timeline->recent.loss : loss,
                                   .range = trainer_range(trainer),
                                   .history_bytes = timeline->history.bytes};
}

/* Between steps they are those of the step that has ended, as far as its record tells. */
static void tell_stages(struct train_progress *progress, const struct timeline *timeline)
{
    const unsigned for_pi = 1U << STAGE_COUNTERFACTUAL | 1U << STAGE_PERTURB;
    const struct trainer *trainer = timeline->branch->trainer;
    progress->last_stage = timeline_last_stage(timeline);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        progress->stages |= (unsigned)trainer_has_stage(trainer, (enum stage)stage) << stage;
    if (progress->last_stage != STAGE_UPDATE)
        return;
    progress->stages &= ~for_pi;
    if (!isnan(progress->status.record.pi_gradient_norm))
        progress->stages |=
            pi_update_of(trainer_settings(trainer))->counterfactual ? for_pi : 1U << STAGE_PERTURB;
}

static void copy_policy(struct policy_snapshot *copy, const struct branch *branch, int edits,
                        struct policy policy, int sensors, struct arena *arena)
{
    const size_t weight_bytes = tensor_bytes(trainer_tensor(branch->trainer, "weights"));
    copy->settings = *branch->edits[edits - 1]->settings;
    copy->model_id = branch->edits[0];
    copy->policy = (struct policy){
        arena_copy(arena, policy.weights, weight_bytes),
        arena_copy(arena, policy.pi, (size_t)sensors * sizeof(double)),
        arena_copy(arena, policy.route, route_size(sensors)),
    };
}

static void copy_tensors(struct trainer_snapshot *snapshot, const struct trainer *trainer, bool all,
                         struct arena *arena)
{
    int count;
    const struct tensor *tensors = trainer_tensors(trainer, &count);
    struct tensor *copies = ARENA_ARRAY(arena, struct tensor, count);
    snapshot->tensors = copies;
    for (int i = 0; copies && i < count; i++) {
        const size_t bytes = tensor_bytes(&tensors[i]);
        if (bytes > SMALL_TENSOR_BYTES && !all)
            continue;
        struct tensor *copy = &copies[snapshot->tensor_count++];
        *copy = tensors[i];
        copy->name = arena_copy_text(arena, tensors[i].name);
        copy->values = arena_copy(arena, tensors[i].values, bytes);
    }
}

static struct branch_summary summarise(const struct timeline *timeline, const struct branch *branch,
                                       struct arena *arena)
{
    const bool present = branch == timeline->branch;
    struct branch_summary summary = {
        .number = branch->number,
        .parent = branch->parent ? branch->parent->number : 0,
        .fork_step = position_step(branch->fork),
        .step = position_step(present ? timeline->position : branch->parked),
        .last_step = position_step(branch->tip),
        .regret = present ? timeline->recent.regret : branch->regret,
        .best_regret =
            present ? trainer_status(branch->trainer)->best_val_regret : branch->best_regret,
    };
    memcpy(summary.label, branch->label, sizeof summary.label);
    for (int kind = 0; kind < SERIES_KINDS; kind++)
        summary.series[kind] = curve_series(&branch->curves[kind], arena);
    return summary;
}

static void tell_branches(struct trainer_snapshot *snapshot, const struct timeline *timeline,
                          const struct branch *compared, struct arena *arena)
{
    snapshot->branch_count = timeline->branch_count;
    for (int i = 0; i < timeline->branch_count; i++) {
        snapshot->branches[i] = summarise(timeline, timeline->branches[i], arena);
        if (timeline->branches[i] == timeline->branch)
            snapshot->branch = &snapshot->branches[i];
        if (timeline->branches[i] == compared)
            snapshot->compared = &snapshot->branches[i];
    }
    if (compared)
        copy_policy(
            &snapshot->compared_policy, compared, compared->parked.edits,
            (struct policy){compared->policy.weights, compared->policy.pi, compared->policy.route},
            timeline_sensors(timeline), arena);
}

struct trainer_snapshot *trainer_snapshot_new(const struct timeline *timeline,
                                              const struct branch *compared, bool all_tensors)
{
    OWNED(shared_block_release)
    struct trainer_snapshot *snapshot = shared_block_new(sizeof *snapshot);
    if (!snapshot)
        return NULL;
    struct arena *arena = shared_block_arena(snapshot);
    const struct branch *branch = timeline->branch;
    const struct trainer *trainer = branch->trainer;
    const int sensors = timeline_sensors(timeline);
    const struct position here = timeline->position;

    snapshot->name = (struct state_name){branch->edits[here.edits - 1], here.key};
    snapshot->progress = timeline_progress(timeline);
    tell_stages(&snapshot->progress, timeline);
    copy_policy(&snapshot->current, branch, here.edits, trainer_current(trainer), sensors, arena);
    snapshot->closed = arena_copy(arena, trainer_closed(trainer), (size_t)sensors);
    copy_tensors(snapshot, trainer, all_tensors, arena);
    snapshot->perturbed_count = trainer_perturbed_count(trainer);
    for (int i = 0; i < snapshot->perturbed_count; i++)
        snapshot->perturbed[i] =
            arena_copy(arena, trainer_perturbed_route(trainer, i), route_size(sensors));
    tell_branches(snapshot, timeline, compared, arena);
    return arena->failed ? NULL : TAKE(snapshot);
}

bool predictor_cache_load(struct predictor_cache *cache, const struct policy_snapshot *policy,
                          const struct dataset *data, struct error *err)
{
    if (cache->model_id != policy->model_id) {
        struct predictor *predictor = predictor_for_data(&policy->settings, data, NULL, err);
        if (!predictor)
            return false;
        predictor_delete(cache->predictor);
        *cache = (struct predictor_cache){policy->model_id, predictor};
    }
    predictor_load(cache->predictor, policy->policy.weights);
    return true;
}
