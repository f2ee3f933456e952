#include "selection.h"

#include <math.h>
#include <string.h>

#include "opo/decide/path.h"

bool selection_init(struct selection *selection, const struct dataset *data, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int tiles = grid_size(shape->grid);
    *selection = (struct selection){.data = data,
                                    .shape = shape,
                                    .tiles = tiles,
                                    .cursor = {shape->grid.rows / 2, shape->grid.cols / 2}};
    struct arena *arena = &selection->arena;
    selection->photos = arena_take(arena, (size_t)tiles, (size_t)map_tile_bytes(shape));
    selection->costs = ARENA_ARRAY(arena, float, tiles);
    selection->painted = ARENA_ARRAY(arena, uint8_t, tiles);
    selection->overrides = ARENA_ARRAY(arena, uint8_t, tiles);
    selection->strokes = ARENA_ARRAY(arena, int32_t, ROUTE_MAX_RANGE + 1);
    selection->drawn = arena_take(arena, route_bytes(shape->grid), 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    selection_show_map(selection, SPLIT_VAL, 0);
    selection->solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    return selection->solver;
}

void selection_done(struct selection *selection)
{
    path_solver_delete(selection->solver);
    predictor_cache_done(&selection->cache);
    predictor_cache_done(&selection->compared_cache);
    arena_done(&selection->arena);
}

void selection_show_map(struct selection *selection, enum split split, int map)
{
    selection->split = split;
    selection->map = map;
    dataset_photos(selection->data, split, map, NULL, selection->photos);
    dataset_costs(selection->data, split, map, selection->costs);
    memset(selection->painted, 0, (size_t)selection->tiles);
}

void selection_seen(const struct selection *selection, const struct route *learnt, uint8_t *seen)
{
    const struct route *route = selection->stroke_count ? selection->drawn : learnt;
    for (int i = 0; i < selection->tiles; i++)
        seen[i] = selection->overrides[i] == AS_FLOWN ? route->seen[i]
                                                      : selection->overrides[i] == REVEALED;
}

/* Also gives the path's cost under the true costs. */
static bool find_path(const struct selection *selection, const float *costs, struct walk *walk,
                      const uint8_t **on_path, double *true_cost, struct arena *arena,
                      struct error *err)
{
    int *steps = ARENA_ARRAY(arena, int, selection->tiles);
    uint8_t *mask = ARENA_ARRAY(arena, uint8_t, selection->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!path_solve(selection->solver, selection->shape->start, selection->shape->goal, costs,
                    steps, &walk->length, err))
        return false;
    for (int i = 0; i < walk->length; i++)
        mask[steps[i]] = 1;
    walk->tiles = steps;
    *on_path = mask;
    *true_cost = path_cost(selection->costs, mask, selection->tiles);
    return true;
}

/* Completes an outcome that has its route and its seen tiles. */
static bool predict(const struct selection *selection, struct predictor_cache *cache,
                    const struct policy_snapshot *policy, double best_cost, struct outcome *outcome,
                    struct arena *arena, struct error *err)
{
    float *costs = ARENA_ARRAY(arena, float, selection->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!predictor_cache_load(cache, policy, selection->shape, err))
        return false;
    predictor_costs(cache->predictor, selection->photos, outcome->seen, costs);
    outcome->pi = policy->policy.pi;
    outcome->costs = costs;
    if (!find_path(selection, costs, &outcome->path, &outcome->on_path, &outcome->cost, arena, err))
        return false;
    outcome->regret = outcome->cost > best_cost ? outcome->cost / best_cost - 1 : 0;
    return true;
}

static struct what_if describe_what_if(const struct selection *selection)
{
    struct what_if what_if = {.drawing = selection->drawing,
                              .drawn = selection->stroke_count > 0,
                              .moves = selection->stroke_count ? selection->stroke_count - 1 : 0,
                              .regret = NAN,
                              .learnt_regret = NAN};
    for (int i = 0; i < selection->tiles; i++) {
        what_if.revealed += selection->overrides[i] == REVEALED;
        what_if.hidden += selection->overrides[i] == HIDDEN;
        what_if.painted += selection->painted[i];
    }
    what_if.active = what_if.drawn || what_if.revealed || what_if.hidden || what_if.painted;
    return what_if;
}

bool selection_changes_tiles(const struct selection *selection)
{
    const struct what_if what_if = describe_what_if(selection);
    return what_if.drawn || what_if.revealed || what_if.hidden;
}

static void add_analysis(struct frame *frame, struct frame_details *details,
                         const struct selection *selection, const struct trainer_snapshot *snapshot,
                         const struct analysis *analysis)
{
    if (!analysis || analysis->failed || analysis->model_id != snapshot->current.model_id)
        return;
    const struct analysis_key *key = &analysis->key;
    if (key->details & DETAIL_MAPS)
        details->ranking = &analysis->ranking;
    if (key->details & DETAIL_AGREEMENT)
        details->agreement = &analysis->agreement;
    if (!(key->details & DETAIL_REGRETS))
        return;
    frame->what_if.learnt_regret = analysis->ranking.regret;
    if (key->what_if == selection->changes)
        frame->what_if.regret = analysis->what_if_regret;
}

static bool run_probe(const struct selection *selection, const struct frame *frame,
                      const struct settings *settings, struct probe *probe, struct error *err)
{
    return predictor_probe(selection->cache.predictor, settings, selection->photos,
                           frame->outcome.seen, selection->costs, (uint64_t)selection->map, probe,
                           err);
}

static bool add_probe(const struct selection *selection, const struct frame *frame,
                      struct frame_details *details, bool with_paths, struct arena *arena,
                      struct error *err)
{
    struct probe *probe = ARENA_ARRAY(arena, struct probe, 1);
    double *shares = ARENA_ARRAY(arena, double, selection->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    details->probe = probe;
    details->sizes = model_sizes(predictor_model(selection->cache.predictor));
    if (!run_probe(selection, frame, frame->settings, probe, err))
        return false;
    if (!with_paths)
        return true;
    const bool borrowed = probe->perturbed_count == 0;
    struct settings noisy = *frame->settings;
    noisy.loss = LOSS_FENCHEL_YOUNG;
    if (borrowed && !run_probe(selection, frame, &noisy, probe, err))
        return false;
    details->path_shares = shares;
    details->path_count = probe->perturbed_count;
    for (int i = 0; i < probe->perturbed_count * selection->tiles; i++)
        shares[i % selection->tiles] += (double)probe->perturbed_paths[i] / probe->perturbed_count;
    return !borrowed || run_probe(selection, frame, frame->settings, probe, err);
}

static bool add_details(struct selection *selection, const struct frame *frame,
                        struct frame_details *details, const struct trainer_snapshot *snapshot,
                        unsigned wanted, struct arena *arena, struct error *err)
{
    struct outcome *compared = ARENA_ARRAY(arena, struct outcome, 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if ((wanted & DETAIL_BRANCHES) && snapshot->compared) {
        compared->route = snapshot->compared_policy.policy.route;
        compared->seen = compared->route->seen;
        if (!predict(selection, &selection->compared_cache, &snapshot->compared_policy,
                     frame->map.best_cost, compared, arena, err))
            return false;
        details->compared = compared;
    }
    if ((wanted & (DETAIL_PROBE | DETAIL_TENSORS)) &&
        !add_probe(selection, frame, details, wanted & DETAIL_PROBE, arena, err))
        return false;
    details->perturbed_count = snapshot->perturbed_count;
    details->perturbed = snapshot->perturbed;
    list_tensors(details, frame, snapshot,
                 wanted & DETAIL_TENSORS ? predictor_model(selection->cache.predictor) : NULL,
                 arena);
    return !arena->failed || FAIL_MEMORY(err);
}

static bool compose(struct selection *selection, struct frame *frame,
                    const struct trainer_snapshot *snapshot, const struct analysis *analysis,
                    unsigned wanted, struct error *err)
{
    struct arena *arena = shared_block_arena(frame);
    struct frame_details *details = ARENA_ARRAY(arena, struct frame_details, 1);
    uint8_t *seen = ARENA_ARRAY(arena, uint8_t, selection->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    const struct route *learnt = snapshot->current.policy.route;
    selection_seen(selection, learnt, seen);
    *frame = (struct frame){
        .settings = &snapshot->current.settings,
        .shape = selection->shape,
        .closed = snapshot->closed,
        .progress = snapshot->progress,
        .cursor = selection->cursor,
        .map = {.split = selection->split,
                .index = selection->map,
                .count = dataset_count(selection->data, selection->split),
                .photos = selection->photos,
                .costs = selection->costs},
        .outcome = {.route = selection->stroke_count ? selection->drawn : learnt, .seen = seen},
        .what_if = describe_what_if(selection),
        .branches = snapshot->branches,
        .branch = snapshot->branch,
        .branch_count = snapshot->branch_count,
        .compared = snapshot->compared,
        .details = details,
    };
    add_analysis(frame, details, selection, snapshot, analysis);
    struct shown_map *map = &frame->map;
    return find_path(selection, selection->costs, &map->best_path, &map->on_best_path,
                     &map->best_cost, arena, err) &&
           predict(selection, &selection->cache, &snapshot->current, map->best_cost,
                   &frame->outcome, arena, err) &&
           add_details(selection, frame, details, snapshot, wanted, arena, err);
}

struct frame *selection_frame(struct selection *selection, const struct trainer_snapshot *snapshot,
                              const struct analysis *analysis, unsigned wanted, struct error *err)
{
    struct frame *frame = shared_block_new(sizeof *frame);
    if (frame ? !compose(selection, frame, snapshot, analysis, wanted, err) : !FAIL_MEMORY(err)) {
        shared_block_release(frame);
        return NULL;
    }
    shared_block_keep(frame, snapshot);
    return frame;
}
