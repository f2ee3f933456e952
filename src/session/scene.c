#include "scene.h"

#include <math.h>
#include <string.h>

#include "opo/decide/path.h"

bool scene_init(struct scene *scene, const struct dataset *data, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const int tiles = grid_size(shape->grid);
    *scene = (struct scene){.data = data,
                            .shape = shape,
                            .tiles = tiles,
                            .cursor = {shape->grid.rows / 2, shape->grid.cols / 2}};
    struct arena *arena = &scene->arena;
    scene->photos = arena_take(arena, (size_t)tiles, (size_t)map_tile_bytes(shape));
    scene->costs = ARENA_ARRAY(arena, float, tiles);
    scene->painted = ARENA_ARRAY(arena, uint8_t, tiles);
    scene->overrides = ARENA_ARRAY(arena, uint8_t, tiles);
    scene->strokes = ARENA_ARRAY(arena, int32_t, ROUTE_MAX_RANGE + 1);
    scene->drawn = arena_take(arena, route_bytes(shape->grid), 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    scene_show_map(scene, SPLIT_VAL, 0);
    scene->solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    return scene->solver;
}

void scene_done(struct scene *scene)
{
    path_solver_delete(scene->solver);
    lens_done(&scene->lens);
    lens_done(&scene->rival_lens);
    arena_done(&scene->arena);
}

void scene_show_map(struct scene *scene, enum split split, int map)
{
    scene->split = split;
    scene->map = map;
    dataset_photos(scene->data, split, map, NULL, scene->photos);
    dataset_costs(scene->data, split, map, scene->costs);
    memset(scene->painted, 0, (size_t)scene->tiles);
}

void scene_seen(const struct scene *scene, const struct route *learnt, uint8_t *seen)
{
    const struct route *route = scene->stroke_count ? scene->drawn : learnt;
    for (int i = 0; i < scene->tiles; i++)
        seen[i] =
            scene->overrides[i] == AS_FLOWN ? route->seen[i] : scene->overrides[i] == REVEALED;
}

/* Also gives the path's cost under the true costs. */
static bool find_path(const struct scene *scene, const float *costs, struct walk *walk,
                      const uint8_t **on_path, double *true_cost, struct arena *arena,
                      struct error *err)
{
    int *steps = ARENA_ARRAY(arena, int, scene->tiles);
    uint8_t *mask = ARENA_ARRAY(arena, uint8_t, scene->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!path_solve(scene->solver, scene->shape->start, scene->shape->goal, costs, steps,
                    &walk->length, err))
        return false;
    for (int i = 0; i < walk->length; i++)
        mask[steps[i]] = 1;
    walk->tiles = steps;
    *on_path = mask;
    *true_cost = path_cost(scene->costs, mask, scene->tiles);
    return true;
}

/* Completes an outcome that has its route and its seen tiles. */
static bool predict(const struct scene *scene, struct lens *lens, const struct portrait *portrait,
                    double best_cost, struct outcome *outcome, struct arena *arena,
                    struct error *err)
{
    float *costs = ARENA_ARRAY(arena, float, scene->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if (!lens_focus(lens, portrait, scene->shape, err))
        return false;
    predictor_costs(lens->predictor, scene->photos, outcome->seen, costs);
    outcome->pi = portrait->policy.pi;
    outcome->costs = costs;
    if (!find_path(scene, costs, &outcome->path, &outcome->on_path, &outcome->cost, arena, err))
        return false;
    outcome->regret = outcome->cost > best_cost ? outcome->cost / best_cost - 1 : 0;
    return true;
}

static struct what_if describe_what_if(const struct scene *scene)
{
    struct what_if what_if = {.drawing = scene->drawing,
                              .drawn = scene->stroke_count > 0,
                              .moves = scene->stroke_count ? scene->stroke_count - 1 : 0,
                              .regret = NAN,
                              .learnt_regret = NAN};
    for (int i = 0; i < scene->tiles; i++) {
        what_if.revealed += scene->overrides[i] == REVEALED;
        what_if.hidden += scene->overrides[i] == HIDDEN;
        what_if.painted += scene->painted[i];
    }
    what_if.active = what_if.drawn || what_if.revealed || what_if.hidden || what_if.painted;
    return what_if;
}

bool scene_changes_tiles(const struct scene *scene)
{
    const struct what_if what_if = describe_what_if(scene);
    return what_if.drawn || what_if.revealed || what_if.hidden;
}

static void add_analysis(struct frame *frame, struct insight *insight, const struct scene *scene,
                         const struct bulletin *bulletin, const struct analysis *analysis)
{
    if (!analysis || *analysis->failure.message || analysis->lineage != bulletin->portrait.lineage)
        return;
    const struct question *question = &analysis->question;
    if (question->details & DETAIL_MAPS)
        insight->ranking = &analysis->ranking;
    if (question->details & DETAIL_AGREEMENT)
        insight->agreement = &analysis->agreement;
    if (!(question->details & DETAIL_REGRETS))
        return;
    frame->what_if.learnt_regret = analysis->ranking.regret;
    if (question->what_if == scene->changes)
        frame->what_if.regret = analysis->what_if_regret;
}

static bool run_probe(const struct scene *scene, const struct frame *frame,
                      const struct settings *settings, struct probe *probe, struct error *err)
{
    return predictor_probe(scene->lens.predictor, settings, scene->photos, frame->outcome.seen,
                           scene->costs, (uint64_t)scene->map, probe, err);
}

static bool add_probe(const struct scene *scene, const struct frame *frame, struct insight *insight,
                      bool with_paths, struct arena *arena, struct error *err)
{
    struct probe *probe = ARENA_ARRAY(arena, struct probe, 1);
    double *shares = ARENA_ARRAY(arena, double, scene->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    insight->probe = probe;
    insight->sizes = model_sizes(predictor_model(scene->lens.predictor));
    if (!run_probe(scene, frame, frame->settings, probe, err))
        return false;
    if (!with_paths)
        return true;
    const bool borrowed = probe->perturbed_count == 0;
    struct settings noisy = *frame->settings;
    noisy.loss = LOSS_FENCHEL_YOUNG;
    if (borrowed && !run_probe(scene, frame, &noisy, probe, err))
        return false;
    insight->path_shares = shares;
    insight->path_count = probe->perturbed_count;
    for (int i = 0; i < probe->perturbed_count * scene->tiles; i++)
        shares[i % scene->tiles] += (double)probe->perturbed_paths[i] / probe->perturbed_count;
    return !borrowed || run_probe(scene, frame, frame->settings, probe, err);
}

static bool add_details(struct scene *scene, const struct frame *frame, struct insight *insight,
                        const struct bulletin *bulletin, unsigned details, struct arena *arena,
                        struct error *err)
{
    struct outcome *rival = ARENA_ARRAY(arena, struct outcome, 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    if ((details & DETAIL_BRANCHES) && bulletin->rival) {
        rival->route = bulletin->rival_portrait.policy.route;
        rival->seen = rival->route->seen;
        if (!predict(scene, &scene->rival_lens, &bulletin->rival_portrait, frame->map.best_cost,
                     rival, arena, err))
            return false;
        insight->rival = rival;
    }
    if ((details & (DETAIL_PROBE | DETAIL_TENSORS)) &&
        !add_probe(scene, frame, insight, details & DETAIL_PROBE, arena, err))
        return false;
    insight->perturbed_count = bulletin->perturbed_count;
    insight->perturbed = bulletin->perturbed;
    catalogue_tensors(insight, frame, bulletin,
                      details & DETAIL_TENSORS ? predictor_model(scene->lens.predictor) : NULL,
                      arena);
    return !arena->failed || FAIL_MEMORY(err);
}

static bool compose(struct scene *scene, struct frame *frame, const struct bulletin *bulletin,
                    const struct analysis *analysis, unsigned details, struct error *err)
{
    struct arena *arena = shared_block_arena(frame);
    struct insight *insight = ARENA_ARRAY(arena, struct insight, 1);
    uint8_t *seen = ARENA_ARRAY(arena, uint8_t, scene->tiles);
    if (arena->failed)
        return FAIL_MEMORY(err);
    const struct route *learnt = bulletin->portrait.policy.route;
    scene_seen(scene, learnt, seen);
    *frame = (struct frame){
        .settings = &bulletin->portrait.settings,
        .shape = scene->shape,
        .closed = bulletin->closed,
        .standing = bulletin->standing,
        .cursor = scene->cursor,
        .map = {.split = scene->split,
                .index = scene->map,
                .count = dataset_count(scene->data, scene->split),
                .photos = scene->photos,
                .costs = scene->costs},
        .outcome = {.route = scene->stroke_count ? scene->drawn : learnt, .seen = seen},
        .what_if = describe_what_if(scene),
        .branches = bulletin->branches,
        .branch = bulletin->branch,
        .branch_count = bulletin->branch_count,
        .rival = bulletin->rival,
        .insight = insight,
    };
    add_analysis(frame, insight, scene, bulletin, analysis);
    struct shown_map *map = &frame->map;
    return find_path(scene, scene->costs, &map->best_path, &map->on_best_path, &map->best_cost,
                     arena, err) &&
           predict(scene, &scene->lens, &bulletin->portrait, map->best_cost, &frame->outcome, arena,
                   err) &&
           add_details(scene, frame, insight, bulletin, details, arena, err);
}

struct frame *scene_frame(struct scene *scene, const struct bulletin *bulletin,
                          const struct analysis *analysis, unsigned details, struct error *err)
{
    struct frame *frame = shared_block_new(sizeof *frame);
    if (frame ? !compose(scene, frame, bulletin, analysis, details, err) : !FAIL_MEMORY(err)) {
        shared_block_release(frame);
        return NULL;
    }
    shared_block_keep(frame, bulletin);
    return frame;
}
