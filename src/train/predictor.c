#include <math.h>
#include <string.h>

#include "workspace.h"

struct predictor *predictor_for_maps(const struct settings *settings, const struct map_shape *maps,
                                     struct pool *pool, struct error *err)
{
    OWNED(predictor_delete)
    struct predictor *predictor = checked(calloc(1, sizeof *predictor), err);
    if (!predictor)
        return NULL;
    predictor->pool = pool;
    struct arena *arena = &predictor->arena;
    const int tiles = grid_size(maps->grid), threads = pool_threads(predictor->pool);
    const struct model_shape shape = {tiles, map_tile_bytes(maps), tiles, maps->grid};
    predictor->counts = (struct data_counts){shape.sensors, shape.readings, shape.costs};
    predictor->problem = predictor->own_problem = decision_grid_path(
        maps->grid, maps->start, maps->goal, settings->path_method == PATH_METHOD_LP, err);
    predictor->model = predictor->problem ? model_new(&settings->model, &shape, err) : NULL;
    if (!predictor->model)
        return NULL;
    predictor->photos = photo_encoder_new(maps, arena);
    predictor->workspaces = ARENA_ARRAY(arena, struct workspace, threads);
    predictor->unused_gradient = ARENA_ARRAY(arena, float, model_weight_count(predictor->model));
    if (arena->failed)
        return checked(NULL, err);
    for (int i = 0; i < threads; i++)
        if (!workspace_init(&predictor->workspaces[i], predictor, err))
            return NULL;
    return TAKE(predictor);
}

struct predictor *predictor_for_data(const struct settings *settings, const struct dataset *data,
                                     struct pool *pool, struct error *err)
{
    return predictor_for_maps(settings, dataset_shape(data), pool, err);
}

void predictor_delete(struct predictor *predictor)
{
    if (!predictor)
        return;
    for (int i = 0; predictor->workspaces && i < pool_threads(predictor->pool); i++)
        workspace_done(&predictor->workspaces[i]);
    model_delete(predictor->model);
    decision_delete(predictor->own_problem);
    arena_done(&predictor->arena);

    free(predictor);
}

size_t predictor_weight_count(const struct predictor *predictor)
{
    return model_weight_count(predictor->model) + calibration_floats(predictor->counts.costs);
}

const struct model *predictor_model(const struct predictor *predictor)
{
    return predictor->model;
}

const struct decision_problem *predictor_problem(const struct predictor *predictor)
{
    return predictor->problem;
}

void predictor_load(struct predictor *predictor, const float *weights)
{
    model_load(predictor->model, weights);
    predictor->calibration = (const void *)(weights + model_weight_count(predictor->model));
}

static bool run_forward(struct predictor *predictor, bool training, struct row_result *result,
                        struct arena *arena, struct error *err)
{
    struct workspace *workspace = predictor->workspaces;
    const int count = predictor->counts.costs;
    const float *truth = result->true_costs;
    float *raw = ARENA_ARRAY(arena, float, count);
    float *costs = ARENA_ARRAY(arena, float, 2 * count); /* predicted, then true */
    float *decisions = ARENA_ARRAY(arena, float, 2 * count);
    if (arena->failed)
        return FAIL_MEMORY(err);
    workspace_encode(workspace, result->readings, training ? NULL : result->seen,
                     (struct augmentation){0});
    workspace_forward(workspace, result->seen, training);
    workspace_costs(workspace, costs);
    for (int i = 0; i < count; i++)
        raw[i] = predictor->calibration->cost_unit * workspace->outputs[i];
    if (truth)
        memcpy(costs + count, truth, (size_t)count * sizeof *truth);
    if (!decision_solve_batch(workspace->solver, costs, truth ? 2 : 1, decisions, err))
        return false;
    *result = (struct row_result){
        result->readings, result->seen,          truth,         raw,        costs, decisions,
        .objective = NAN, .best_objective = NAN, .regret = NAN, .loss = NAN};
    if (truth) {
        const double constant = predictor->problem->constant;
        result->best_decision = decisions + count;
        result->objective = decision_value(truth, decisions, count) + constant;
        result->best_objective = decision_value(truth, decisions + count, count) + constant;
        result->regret = regret_of(predictor->problem, result->objective, result->best_objective);
    }
    return true;
}

bool predictor_run(struct predictor *predictor, struct row_result *result, struct arena *arena,
                   struct error *err)
{
    return run_forward(predictor, false, result, arena, err);
}

bool predictor_trace(struct predictor *predictor, const struct settings *settings, uint64_t seed,
                     struct row_result *result, struct arena *arena, struct error *err)
{
    struct workspace *workspace = predictor->workspaces;
    const int sensors = predictor->counts.sensors, costs = predictor->counts.costs;
    const float unit = predictor->calibration->cost_unit;
    for (int i = 0; i < costs; i++)
        workspace->truth[i] = result->true_costs[i] / unit;
    struct loss_case loss;
    if (!run_forward(predictor, true, result, arena, err) ||
        !workspace_loss(workspace, settings, rng_from(seed), &loss, err))
        return false;
    const size_t trial_floats = (size_t)loss.perturbed_count * costs;
    float *perturbed = ARENA_ARRAY(arena, float, trial_floats);
    float *cost_gradient = ARENA_ARRAY(arena, float, costs);
    float *seen_gradient = ARENA_ARRAY(arena, float, sensors);
    if (arena->failed)
        return FAIL_MEMORY(err);
    model_backward(workspace->pass, workspace->inputs, result->seen, workspace->gradient,
                   predictor->unused_gradient, seen_gradient);
    const float loss_unit = powf(unit, (float)loss_of(settings)->degree);
    for (int i = 0; i < costs; i++)
        cost_gradient[i] = workspace->gradient[i] * (loss_unit / unit);
    for (int i = 0; i < sensors; i++)
        seen_gradient[i] *= loss_unit;
    result->loss = loss.value;
    result->cost_gradient = cost_gradient;
    result->seen_gradient = seen_gradient;
    result->perturbed_count = loss.perturbed_count;
    result->perturbed_decisions =
        memcpy(perturbed, trial_decision(&loss, 1), trial_floats * sizeof(float));
    result->pass = workspace->pass;
    return true;
}
