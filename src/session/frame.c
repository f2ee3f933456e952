/* Making a frame from a snapshot of the trainer and the user's selection. */

#include "opo/base/macros.h"
#include "selection.h"

static void add_analysis(struct frame *frame, struct frame_details *details,
                         const struct selection *selection, const struct analysis *analysis)
{
    const struct analysis_key *key = &analysis->key;
    if (key->details & DETAIL_MAPS)
        details->ranking = &analysis->ranking;
    if (key->details & DETAIL_AGREEMENT)
        details->agreement = &analysis->agreement;
    if (key->details & DETAIL_REGRETS)
        frame->what_if.learnt_regret = analysis->ranking.regret;
    if ((key->details & DETAIL_REGRETS) && key->what_if == selection->changes)
        frame->what_if.regret = analysis->what_if_regret;
}

/* The policy and the row, with nothing predicted yet. */
static struct prediction prediction_of(const struct selection *selection,
                                       const struct trainer_snapshot *snapshot, struct arena *arena)
{
    const struct data_counts counts = selection->counts;
    const struct policy *policy = &snapshot->current.policy;
    const size_t readings = (size_t)counts.sensors * counts.readings;
    uint8_t *seen = ARENA_ARRAY(arena, uint8_t, counts.sensors);
    uint8_t *photos = selection->shape ? ARENA_ARRAY(arena, uint8_t, readings) : NULL;
    if (seen)
        selection_seen(selection, policy->route, seen);
    for (size_t i = 0; photos && i < readings; i++)
        photos[i] = (uint8_t)CLAMP(selection->readings[i] + 0.5F, 0, 255);
    return (struct prediction){
        .problem = dataset_problem(selection->data),
        .sensors = &dataset_problem(selection->data)->drawing,
        .shape = selection->shape,
        .pi = policy->pi,
        .route = selection->stroke_count
                     ? arena_copy(arena, selection->drawn, route_size(counts.sensors))
                     : policy->route,
        .closed = snapshot->closed,
        .range = snapshot->progress.range,
        .split = selection->split,
        .index = selection->row,
        .photos = photos,
        .row = {arena_copy(arena, selection->readings, readings * sizeof(float)), seen,
                arena_copy(arena, selection->costs, (size_t)counts.costs * sizeof(float))}};
}

/* A loss that perturbs no decision borrows Fenchel-Young's. The row is left traced by its own. */
static bool add_shares(struct predictor *predictor, struct frame *frame,
                       struct frame_details *details, struct error *err)
{
    struct arena *arena = shared_block_arena(frame);
    const int variables = frame->prediction.problem->variables;
    const uint64_t seed = (uint64_t)frame->prediction.index;
    struct row_result *own = &frame->prediction.row, row = *own;
    struct settings noisy = *frame->settings;
    noisy.loss = LOSS_FENCHEL_YOUNG;
    if (own->perturbed_count == 0 &&
        !(predictor_trace(predictor, &noisy, seed, &row, arena, err) &&
          predictor_trace(predictor, frame->settings, seed, own, arena, err)))
        return false;
    double *shares = ARENA_ARRAY(arena, double, variables);
    for (int i = 0; shares && i < row.perturbed_count * variables; i++)
        shares[i % variables] += (double)row.perturbed_decisions[i] / row.perturbed_count;
    details->path_shares = shares;
    details->path_count = row.perturbed_count;
    return true;
}

static bool add_other(struct selection *selection, struct frame *frame,
                      const struct policy_snapshot *compared, struct frame_details *details,
                      struct error *err)
{
    struct arena *arena = shared_block_arena(frame);
    struct prediction *other = arena_copy(arena, &frame->prediction, sizeof *other);
    if (!other)
        return FAIL_MEMORY(err);
    other->pi = compared->policy.pi;
    other->route = compared->policy.route;
    other->row.seen = other->route->seen;
    details->other = other;
    return predictor_cache_load(&selection->compared_cache, compared, selection->data, err) &&
           predictor_run(selection->compared_cache.predictor, &other->row, arena, err);
}

static bool compose(struct selection *selection, struct frame *frame,
                    const struct trainer_snapshot *snapshot, const struct analysis *analysis,
                    unsigned wanted, struct error *err)
{
    struct arena *arena = shared_block_arena(frame);
    struct frame_details *details = ARENA_ARRAY(arena, struct frame_details, 1);
    *frame = (struct frame){
        .settings = &snapshot->current.settings,
        .progress = snapshot->progress,
        .prediction = prediction_of(selection, snapshot, arena),
        .rows = dataset_count(selection->data, selection->split),
        .selected = selection->cursor,
        .what_if = selection_what_if(selection),
        .branches = snapshot->branches,
        .branch = snapshot->branch,
        .branch_count = snapshot->branch_count,
        .compared = snapshot->compared,
        .details = details,
    };
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!predictor_cache_load(&selection->cache, &snapshot->current, selection->data, err))
        return false;
    struct predictor *predictor = selection->cache.predictor;
    struct row_result *row = &frame->prediction.row;
    const bool traced = wanted & (DETAIL_PROBE | DETAIL_TENSORS);
    if (!(traced ? predictor_trace(predictor, frame->settings, (uint64_t)selection->row, row, arena,
                                   err)
                 : predictor_run(predictor, row, arena, err)) ||
        ((wanted & DETAIL_PROBE) && !add_shares(predictor, frame, details, err)) ||
        ((wanted & DETAIL_BRANCHES) && snapshot->compared &&
         !add_other(selection, frame, &snapshot->compared_policy, details, err)))
        return false;
    if (analysis && !analysis->failed && analysis->model_id == snapshot->current.model_id)
        add_analysis(frame, details, selection, analysis);
    details->sizes = traced ? model_sizes(predictor_model(predictor)) : NULL;
    details->perturbed_count = snapshot->perturbed_count;
    details->perturbed = snapshot->perturbed;
    list_tensors(details, &frame->prediction, snapshot,
                 wanted & DETAIL_TENSORS ? predictor_model(predictor) : NULL, arena);
    return !arena->failed || FAIL_MEMORY(err);
}

struct frame *frame_new(struct selection *selection, const struct trainer_snapshot *snapshot,
                        const struct analysis *analysis, unsigned wanted, struct error *err)
{
    OWNED(shared_block_release) struct frame *frame = checked(shared_block_new(sizeof *frame), err);
    if (!frame || !compose(selection, frame, snapshot, analysis, wanted, err))
        return NULL;
    shared_block_keep(frame, snapshot);
    shared_block_keep(frame, analysis);
    return TAKE(frame);
}
