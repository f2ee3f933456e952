#include "trainer_snapshot.h"

#include <math.h>
#include <string.h>

#include "opo/base/worker.h"
#include "opo/debug/timeline.h"

enum { SMALL_TENSOR_BYTES = 40000 };

struct standing standing_of(const struct timeline *timeline)
{
    const struct trainer *trainer = timeline->branch->trainer;
    return (struct standing){.status = *trainer_status(trainer),
                             .planned_steps = trainer_planned_steps(trainer),
                             .steps_per_epoch = trainer_steps_per_epoch(trainer),
                             .regret = timeline->recent.regret,
                             .previous_regret = timeline->recent.previous_regret,
                             .loss = timeline->recent.loss,
                             .range = trainer_range(trainer),
                             .history_bytes = timeline->history.bytes};
}

/* Between steps they are those of the step that has ended, as far as its record tells. */
static void tell_stages(struct standing *standing, const struct timeline *timeline)
{
    const unsigned for_pi = 1U << STAGE_COUNTERFACTUAL | 1U << STAGE_PERTURB;
    const struct trainer *trainer = timeline->branch->trainer;
    standing->last_stage = timeline_last_stage(timeline);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        standing->stages |= (unsigned)trainer_has_stage(trainer, (enum stage)stage) << stage;
    if (standing->last_stage != STAGE_UPDATE)
        return;
    standing->stages &= ~for_pi;
    if (!isnan(standing->status.record.pi_gradient_norm))
        standing->stages |=
            trainer_settings(trainer)->pi_update == PI_BLACKBOX ? for_pi : 1U << STAGE_PERTURB;
}

static void portray(struct portrait *portrait, const struct branch *branch, int edits,
                    struct policy policy, struct grid grid, struct arena *arena)
{
    const size_t weight_bytes = tensor_bytes(trainer_tensor(branch->trainer, "weights"));
    portrait->settings = *branch->edits[edits - 1]->settings;
    portrait->lineage = branch->edits[0];
    portrait->policy = (struct policy){
        arena_copy(arena, policy.weights, weight_bytes),
        arena_copy(arena, policy.pi, (size_t)grid_size(grid) * sizeof(double)),
        arena_copy(arena, policy.route, route_bytes(grid)),
    };
}

static void copy_tensors(struct bulletin *bulletin, const struct trainer *trainer, bool all,
                         struct arena *arena)
{
    int count;
    const struct tensor *tensors = trainer_tensors(trainer, &count);
    struct tensor *copies = ARENA_ARRAY(arena, struct tensor, count);
    bulletin->tensors = copies;
    for (int i = 0; copies && i < count; i++) {
        const size_t bytes = tensor_bytes(&tensors[i]);
        if (bytes > SMALL_TENSOR_BYTES && !all)
            continue;
        struct tensor *copy = &copies[bulletin->tensor_count++];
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
        summary.series[kind] = curves_series(&branch->curves, (enum series_kind)kind, arena);
    return summary;
}

static void tell_branches(struct bulletin *bulletin, const struct timeline *timeline,
                          const struct branch *rival, struct arena *arena)
{
    bulletin->branch_count = timeline->branch_count;
    for (int i = 0; i < timeline->branch_count; i++) {
        bulletin->branches[i] = summarise(timeline, timeline->branches[i], arena);
        if (timeline->branches[i] == timeline->branch)
            bulletin->branch = &bulletin->branches[i];
        if (timeline->branches[i] == rival)
            bulletin->rival = &bulletin->branches[i];
    }
    if (rival)
        portray(&bulletin->rival_portrait, rival, rival->parked.edits,
                (struct policy){rival->policy.weights, rival->policy.pi, rival->policy.route},
                dataset_shape(timeline->data)->grid, arena);
}

struct bulletin *bulletin_new(const struct timeline *timeline, const struct branch *rival,
                              bool all_tensors)
{
    struct bulletin *bulletin = shared_block_new(sizeof *bulletin);
    if (!bulletin)
        return NULL;
    struct arena *arena = shared_block_arena(bulletin);
    const struct branch *branch = timeline->branch;
    const struct trainer *trainer = branch->trainer;
    const struct grid grid = dataset_shape(timeline->data)->grid;
    const struct position here = timeline->position;

    bulletin->name = (struct state_name){branch->edits[here.edits - 1], here.key};
    bulletin->standing = standing_of(timeline);
    tell_stages(&bulletin->standing, timeline);
    portray(&bulletin->portrait, branch, here.edits, trainer_current(trainer), grid, arena);
    bulletin->closed = arena_copy(arena, trainer_closed(trainer), (size_t)grid_size(grid));
    copy_tensors(bulletin, trainer, all_tensors, arena);
    bulletin->perturbed_count = trainer_perturbed_count(trainer);
    for (int i = 0; i < bulletin->perturbed_count; i++)
        bulletin->perturbed[i] =
            arena_copy(arena, trainer_perturbed_route(trainer, i), route_bytes(grid));
    tell_branches(bulletin, timeline, rival, arena);
    if (!arena->failed)
        return bulletin;
    shared_block_release(bulletin);
    return NULL;
}
