#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/predict/regression.h"
#include "workspace.h"

static bool set_up(struct predictor *predictor, const struct settings *settings,
                   const struct model_shape *shape, struct error *err)
{
    const int threads = pool_threads(predictor->pool);
    predictor->counts = (struct data_counts){shape->sensors, shape->readings, shape->costs};
    predictor->model = model_new(&settings->model, shape, err);
    if (!predictor->model)
        return false;
    predictor->workspaces = ARENA_ARRAY(&predictor->arena, struct workspace, threads);
    predictor->unused_gradient =
        ARENA_ARRAY(&predictor->arena, float, model_weight_count(predictor->model));
    if (predictor->arena.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < threads; i++)
        if (!workspace_init(&predictor->workspaces[i], predictor, err))
            return false;
    return true;
}

struct predictor *predictor_for_maps(const struct settings *settings, const struct map_shape *maps,
                                     struct pool *pool, struct error *err)
{
    OWNED(predictor_delete)
    struct predictor *predictor = checked(calloc(1, sizeof *predictor), err);
    if (!predictor)
        return NULL;
    const int tiles = grid_size(maps->grid);
    const struct model_shape shape = {tiles, map_tile_bytes(maps), tiles, .grid = maps->grid};
    predictor->pool = pool;
    predictor->photos = photo_encoder_new(maps, &predictor->arena);
    predictor->problem = predictor->own_problem = decision_grid_path(
        maps->grid, maps->start, maps->goal, settings->path_method == PATH_METHOD_LP, err);
    return predictor->problem && set_up(predictor, settings, &shape, err) ? TAKE(predictor) : NULL;
}

struct predictor *predictor_for_data(const struct settings *settings, const struct dataset *data,
                                     struct pool *pool, struct error *err)
{
    const struct table_schema *table = dataset_table(data);
    if (!table)
        return predictor_for_maps(settings, dataset_shape(data), pool, err);
    OWNED(predictor_delete)
    struct predictor *predictor = checked(calloc(1, sizeof *predictor), err);
    if (!predictor)
        return NULL;
    const struct model_shape shape = {table->counts.sensors, table->counts.readings,
                                      table->counts.costs, .widths = table->widths};
    *predictor = (struct predictor){.problem = table->problem,
                                    .table = table,
                                    .reads_costs = settings_limit_sensors(settings),
                                    .pool = pool};
    return set_up(predictor, settings, &shape, err) ? TAKE(predictor) : NULL;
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

void predictor_set_cancel(struct predictor *predictor, const atomic_bool *cancel)
{
    predictor->cancel = cancel;
    for (int i = 0; i < pool_threads(predictor->pool); i++)
        decision_solver_set_cancel(predictor->workspaces[i].solver, cancel);
}

size_t predictor_weight_count(const struct predictor *predictor)
{
    return model_weight_count(predictor->model) + model_constant_count(predictor->model) +
           calibration_floats(predictor->counts.costs);
}

const struct model *predictor_model(const struct predictor *predictor)
{
    return predictor->model;
}

const struct decision_problem *predictor_problem(const struct predictor *predictor)
{
    return predictor->problem;
}

bool predictor_is_regression(const struct predictor *predictor)
{
    return predictor->table && model_is_regression(predictor->model, predictor->weights);
}

const char *predictor_description(const struct predictor *predictor)
{
    static const char *const texts[LINK_COUNT][2] = {
        {"a linear regression, trained further", "a linear regression"},
        {"a regression of log costs, trained further", "a regression of log costs"}};
    static const char *const with_network[] = {"a linear regression plus a small network",
                                               "a regression of log costs plus a small network"};
    const struct model_settings *sizes = model_sizes(predictor->model);
    if (!predictor->table)
        return model_kind_of(sizes->kind)->explanation;
    const bool logarithms = model_regression(predictor->model)->choice->link == LINK_LOG;
    const bool untrained = predictor_is_regression(predictor);
    return sizes->blocks > 0 && !untrained ? with_network[logarithms]
                                           : texts[logarithms][untrained];
}

void predictor_load(struct predictor *predictor, const float *weights)
{
    model_load(predictor->model, weights);
    predictor->weights = weights;
    predictor->calibration = (const void *)(weights + model_weight_count(predictor->model) +
                                            model_constant_count(predictor->model));
}

static bool run_forward(struct workspace *workspace, bool training, struct row_result *result,
                        struct arena *arena, struct error *err)
{
    const struct predictor *predictor = workspace->predictor;
    const int count = predictor->counts.costs;
    const float *truth = result->true_costs;
    float *raw = ARENA_ARRAY(arena, float, count);
    float *costs = ARENA_ARRAY(arena, float, 2 * count); /* predicted, then true */
    float *decisions = ARENA_ARRAY(arena, float, 2 * count);
    if (arena->failed)
        return FAIL_MEMORY(err);
    workspace_forward(workspace, result->seen, training);
    workspace_costs(workspace, 0, costs);
    for (int i = 0; i < count; i++)
        raw[i] = predictor->calibration->cost_unit * workspace->outputs[i];
    if (truth)
        memcpy(costs + count, truth, (size_t)count * sizeof *truth);
    if (!workspace_decide(workspace, costs, truth ? 2 : 1, 1, decisions, err))
        return false;
    *result = (struct row_result){
        result->readings, result->seen,          truth,         raw,        costs, decisions,
        .objective = NAN, .best_objective = NAN, .regret = NAN, .loss = NAN};
    if (!truth && decision_last(workspace->solver) &&
        !(result->exact_decision = checked(
              arena_copy(arena, decision_last(workspace->solver), count * sizeof(double)), err)))
        return false;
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
    workspace_encode(predictor->workspaces, result->readings, result->seen,
                     (struct augmentation){0});
    return run_forward(predictor->workspaces, false, result, arena, err);
}

bool predictor_trace(struct predictor *predictor, const struct settings *settings, uint64_t seed,
                     struct row_result *result, struct arena *arena, struct error *err)
{
    struct workspace *workspace = predictor->workspaces;
    for (int i = 0; i < predictor->counts.costs; i++)
        workspace->truth[i] = result->true_costs[i] / predictor->calibration->cost_unit;
    workspace_encode(workspace, result->readings, NULL, (struct augmentation){0});
    return workspace_trace(workspace, settings, rng_from(seed), predictor->unused_gradient, result,
                           arena, err);
}

bool workspace_trace(struct workspace *workspace, const struct settings *settings, struct rng rng,
                     float *gradient, struct row_result *result, struct arena *arena,
                     struct error *err)
{
    const struct predictor *predictor = workspace->predictor;
    const int sensors = predictor->counts.sensors, costs = predictor->counts.costs;
    const float unit = predictor->calibration->cost_unit;
    struct loss_case loss;
    if (!run_forward(workspace, true, result, arena, err) ||
        !workspace_loss(workspace, settings, rng, NULL, &loss, err))
        return false;
    const size_t trial_floats = (size_t)loss.perturbed_count * costs;
    float *perturbed = ARENA_ARRAY(arena, float, trial_floats);
    float *cost_gradient = ARENA_ARRAY(arena, float, costs);
    float *seen_gradient = ARENA_ARRAY(arena, float, sensors);
    if (arena->failed)
        return FAIL_MEMORY(err);
    model_backward(workspace->pass, workspace->inputs, result->seen, workspace->gradient, gradient,
                   seen_gradient);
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
