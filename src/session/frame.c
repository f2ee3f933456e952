/* Making a frame from a snapshot of the trainer and the user's selection. */

#include "opo/base/macros.h"
#include "selection.h"

/* For solves that only illustrate, as the screen waits for them. */
enum { BORROWED_MICROSECONDS = 20000 };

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
    if (seen)
        selection_seen(selection, policy->route, seen);
    return (struct prediction){
        .problem = dataset_problem(selection->data),
        .sensors = selection->sensors,
        .table = selection->table,
        .shape = selection->shape,
        .pi = policy->pi,
        .route = selection->stroke_count
                     ? arena_copy(arena, selection->drawn, route_size(counts.sensors))
                     : policy->route,
        .closed = snapshot->closed,
        .range = snapshot->progress.range,
        .split = selection->split,
        .index = selection->row,
        .row = {arena_copy(arena, selection->readings, readings * sizeof(float)), seen,
                arena_copy(arena, selection->costs, (size_t)counts.costs * sizeof(float))}};
}

static const uint8_t *photos_of(const float *readings, size_t count, struct arena *arena)
{
    uint8_t *photos = ARENA_ARRAY(arena, uint8_t, count);
    for (size_t i = 0; photos && i < count; i++)
        photos[i] = (uint8_t)CLAMP(readings[i] + 0.5F, 0, 255);
    return photos;
}

static bool trace(const struct selection *selection, struct frame *frame,
                  const struct settings *settings, struct row_result *row, struct error *err)
{
    struct predictor *predictor = selection->cache.predictor;
    struct arena *arena = shared_block_arena(frame);
    if (frame->member < 0)
        return predictor_trace(predictor, settings, (uint64_t)selection->row, row, arena, err);
    predictor_load(predictor, frame->batch->weights);
    return predictor_trace_member(predictor, settings, selection->data, frame->batch, frame->member,
                                  row, arena, err);
}

/* A loss that perturbs no decision borrows Fenchel-Young's. The row is left traced by its own. */
static bool add_shares(const struct selection *selection, struct frame *frame,
                       struct frame_details *details, struct error *err)
{
    const int variables = frame->prediction.problem->variables;
    struct row_result *own = &frame->prediction.row, row = *own;
    struct settings noisy = *frame->settings;
    noisy.loss = LOSS_FENCHEL_YOUNG;
    const double affordable = BORROWED_MICROSECONDS / frame->prediction.problem->solve_microseconds;
    noisy.loss_samples = (int)CLAMP(affordable, 1, noisy.loss_samples);
    if (own->perturbed_count == 0 && !(trace(selection, frame, &noisy, &row, err) &&
                                       trace(selection, frame, frame->settings, own, err)))
        return false;
    double *shares = ARENA_ARRAY(shared_block_arena(frame), double, variables);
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
    if (frame->member < 0 ||
        frame->progress.status.phase != PHASE_PRETRAIN) /* else it has a mask */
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
        .selected_cost = selection->cost_cursor,
        .what_if = selection_what_if(selection),
        .batch = snapshot->batch,
        .member = -1,
        .branches = snapshot->branches,
        .branch = snapshot->branch,
        .branch_count = snapshot->branch_count,
        .compared = snapshot->compared,
        .details = details,
    };
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (frame->batch && selection->member_choice > MEMBER_NONE && !frame->what_if.active &&
        !selection->drawing) {
        frame->member = MIN(selection->member, frame->batch->size - 1);
        frame->prediction.split = SPLIT_TRAIN;
        frame->prediction.index = frame->batch->members[frame->member].row;
        frame->rows = dataset_count(selection->data, SPLIT_TRAIN);
    }
    if (selection->table)
        frame->prediction.label =
            table_row_label(selection->data, frame->prediction.split, frame->prediction.index);
    if (!predictor_cache_load(&selection->cache, &snapshot->current, selection->data, err))
        return false;
    struct predictor *predictor = selection->cache.predictor;
    struct row_result *row = &frame->prediction.row;
    const bool traced = frame->member >= 0 || (wanted & (DETAIL_PROBE | DETAIL_TENSORS));
    if (!(traced ? trace(selection, frame, frame->settings, row, err)
                 : predictor_run(predictor, row, arena, err)) ||
        ((wanted & DETAIL_PROBE) && !add_shares(selection, frame, details, err)))
        return false;
    const struct data_counts counts = selection->counts;
    if (selection->shape)
        frame->prediction.photos =
            photos_of(row->readings, (size_t)counts.sensors * counts.readings, arena);
    if ((wanted & DETAIL_BRANCHES) && snapshot->compared &&
        !add_other(selection, frame, &snapshot->compared_policy, details, err))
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
