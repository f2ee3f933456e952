#include "workspace.h"

#include <math.h>
#include <string.h>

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
        .known = ARENA_ARRAY(arena, int, costs),
        .certain = ARENA_ARRAY(arena, bool, DECISION_BATCH *costs),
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
    if (predictor->photos)
        photos_encode(predictor->photos, predictor->calibration, readings, wanted, augmentation,
                      workspace->inputs);
    else if (readings != workspace->inputs) /* a table's model takes its readings as they are */
        memcpy(workspace->inputs, readings,
               sizeof(float) * predictor->counts.sensors * predictor->counts.readings);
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
    const float unit = predictor->calibration->cost_unit;
#pragma omp simd
    for (int i = 0; i < costs; i++)
        workspace->truth[i] = true_costs[i] / unit;
    float *readings = predictor->photos ? workspace->readings : workspace->inputs;
    dataset_readings(data, split, row, fetched, readings);
    workspace_encode(workspace, readings, wanted, augmentation);
}

static void take_known_costs(struct workspace *workspace, const uint8_t *seen)
{
    const struct predictor *predictor = workspace->predictor;
    workspace->known_count = 0;
    for (int i = 0; predictor->reads_costs && i < predictor->counts.costs; i++) {
        const int reading = predictor->table->cost_reading[i], width = predictor->counts.readings;
        if (reading >= 0 && seen[width == 1 ? reading : reading / width] &&
            !isnan(workspace->inputs[reading])) {
            workspace->known[workspace->known_count++] = i;
            workspace->outputs[i] = workspace->inputs[reading] / predictor->calibration->cost_unit;
        }
    }
}

double workspace_forward(struct workspace *workspace, const uint8_t *seen, bool training)
{
    const int costs = workspace->predictor->counts.costs;
    const double unit = workspace->predictor->calibration->cost_unit;
    model_forward(workspace->pass, workspace->inputs, seen, training, workspace->outputs);
    const double square = decision_value(workspace->outputs, workspace->outputs, costs) / costs;
    take_known_costs(workspace, seen);
    return unit * unit * square;
}

void workspace_costs(const struct workspace *workspace, int place, float *costs)
{
    const struct predictor *predictor = workspace->predictor;
    const struct table_schema *table = predictor->table;
    const int count = predictor->counts.costs;
    const float unit = predictor->calibration->cost_unit;
    memcpy(costs, workspace->outputs, (size_t)count * sizeof *costs);
    decision_clamp(predictor->problem, predictor->calibration->cost_floor, costs, 1);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float cost = unit * costs[i], raised = cost > -1e30F ? cost : -1e30F;
        costs[i] = raised < 1e30F ? raised : 1e30F;
    }
    if (!table)
        return;
    bool *certain = workspace->certain + (size_t)place * count;
    for (int i = 0; i < count; i++)
        if ((certain[i] = !table->cost_columns[i]))
            costs[i] = table->cost_means[i];
    for (int k = 0; k < workspace->known_count; k++) {
        const int i = workspace->known[k];
        costs[i] = workspace->inputs[table->cost_reading[i]];
        certain[i] = true;
    }
}

bool workspace_decide(const struct workspace *workspace, float *costs, int count, int guesses,
                      float *decisions, struct error *err)
{
    const struct table_schema *table = workspace->predictor->table;
    return decision_solve_guesses(
        workspace->solver, costs, count,
        (struct cost_guesses){guesses, table ? table->cost_means : NULL, workspace->certain},
        decisions, err);
}

bool workspace_loss(struct workspace *workspace, const struct settings *settings, struct rng rng,
                    const float *best_decision, struct loss_case *loss, struct error *err)
{
    const struct calibration *calibration = workspace->predictor->calibration;
    const struct loss_row *row = loss_of(settings);
    *loss = (struct loss_case){.settings = settings,
                               .problem = workspace->predictor->problem,
                               .predicted = workspace->outputs,
                               .truth = workspace->truth,
                               .best_decision = best_decision,
                               .weights = calibration->loss_weights,
                               .floor = calibration->cost_floor,
                               .rng = rng,
                               .solver = workspace->solver,
                               .trial_costs = workspace->trial_costs,
                               .trial_decisions = workspace->trial_decisions,
                               .gradient = workspace->gradient};
    if (!row->evaluate(loss, err))
        return false;
    for (int k = 0; k < workspace->known_count; k++)
        workspace->gradient[workspace->known[k]] = 0;
    loss->value *= pow(calibration->cost_unit, row->degree);
    return true;
}
