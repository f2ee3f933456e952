#include "workspace.h"

#include <math.h>

#include "opo/base/macros.h"

bool workspace_init(struct workspace *workspace, struct predictor *predictor, struct error *err)
{
    struct arena *arena = &predictor->arena;
    const size_t sensors = (size_t)predictor->counts.sensors,
                 costs = (size_t)predictor->counts.costs;
    const size_t readings = sensors * predictor->counts.readings;
    const size_t trials = (1 + MAX_LOSS_SAMPLES) * costs;
    *workspace = (struct workspace){
        .predictor = predictor,
        .wanted = ARENA_ARRAY(arena, uint8_t, sensors),
        .readings = ARENA_ARRAY(arena, float, readings),
        .inputs = ARENA_ARRAY(arena, float, readings),
        .row_costs = ARENA_ARRAY(arena, float, costs),
        .truth = ARENA_ARRAY(arena, float, costs),
        .outputs = ARENA_ARRAY(arena, float, costs),
        .gradient = ARENA_ARRAY(arena, float, costs),
        .trial_costs = ARENA_ARRAY(arena, float, trials),
        .trial_decisions = ARENA_ARRAY(arena, float, trials),
    };
    if (arena->failed)
        return FAIL_MEMORY(err);
    workspace->pass = model_pass_new(predictor->model, err);
    workspace->solver = workspace->pass ? decision_solver_new(predictor->problem, err) : NULL;
    return workspace->solver != NULL;
}

void workspace_done(struct workspace *workspace)
{
    model_pass_delete(workspace->pass);
    decision_solver_delete(workspace->solver);
}

void workspace_encode(struct workspace *workspace, const float *readings, const uint8_t *wanted,
                      struct augmentation augmentation)
{
    const struct predictor *predictor = workspace->predictor;
    photos_encode(predictor->photos, predictor->calibration, readings, wanted, augmentation,
                  workspace->inputs);
}

void workspace_fetch(struct workspace *workspace, const struct dataset *data, enum split split,
                     int row, const uint8_t *wanted, struct augmentation augmentation,
                     float *true_costs)
{
    const struct predictor *predictor = workspace->predictor;
    const int costs = predictor->counts.costs;
    const uint8_t *fetched = wanted;
    dataset_costs(data, split, row, augmentation.symmetry ? workspace->row_costs : true_costs);
    if (augmentation.symmetry) { /* it moves sensors and costs alike */
        const int *sources = predictor->photos->tile_sources + augmentation.symmetry * costs;
        for (int i = 0; i < costs; i++) {
            workspace->wanted[sources[i]] = !wanted || wanted[i];
            true_costs[i] = workspace->row_costs[sources[i]];
        }
        fetched = workspace->wanted;
    }
    for (int i = 0; i < costs; i++)
        workspace->truth[i] = true_costs[i] / predictor->calibration->cost_unit;
    dataset_readings(data, split, row, fetched, workspace->readings);
    workspace_encode(workspace, workspace->readings, wanted, augmentation);
}

double workspace_forward(struct workspace *workspace, const uint8_t *seen, bool training)
{
    const int costs = workspace->predictor->counts.costs;
    const double unit = workspace->predictor->calibration->cost_unit;
    model_forward(workspace->pass, workspace->inputs, seen, training, workspace->outputs);
    return unit * unit * decision_value(workspace->outputs, workspace->outputs, costs) / costs;
}

void workspace_costs(const struct workspace *workspace, float *costs)
{
    const struct predictor *predictor = workspace->predictor;
    for (int i = 0; i < predictor->counts.costs; i++)
        costs[i] = workspace->outputs[i];
    decision_clamp(predictor->problem, predictor->calibration->cost_floor, costs, 1);
    for (int i = 0; i < predictor->counts.costs; i++)
        costs[i] = CLAMP(predictor->calibration->cost_unit * costs[i], -1e30F, 1e30F);
}

bool workspace_loss(struct workspace *workspace, const struct settings *settings, struct rng rng,
                    struct loss_case *loss, struct error *err)
{
    const struct calibration *calibration = workspace->predictor->calibration;
    const struct loss_row *row = loss_of(settings);
    *loss = (struct loss_case){.settings = settings,
                               .problem = workspace->predictor->problem,
                               .predicted = workspace->outputs,
                               .truth = workspace->truth,
                               .weights = calibration->loss_weights,
                               .floor = calibration->cost_floor,
                               .rng = rng,
                               .solver = workspace->solver,
                               .trial_costs = workspace->trial_costs,
                               .trial_decisions = workspace->trial_decisions,
                               .gradient = workspace->gradient};
    if (!row->evaluate(loss, err))
        return false;
    loss->value *= pow(calibration->cost_unit, row->degree);
    return true;
}
