/* Regret (Peršak and Anjos, equation 7), relative to the optimum: Σ|⟨θ, x(θ')⟩ − ⟨θ, x(θ)⟩| over
 * Σ|⟨θ, x(θ)⟩|. */
#include <math.h>

#include "opo/base/macros.h"
#include "opo/data/table.h"
#include "tasks.h"
#include "workspace.h"

/* A shard's predicted costs, and its true ones if they are needed, make one batch for the solver.
 */
static int shard_rows(const struct scoring *scoring)
{
    return scoring->known_optimal ? DECISION_BATCH : DECISION_BATCH / 2;
}

struct score_sums {
    double chosen, optimal, optimal_size, squared_error, output_square;
};

struct scoring_job {
    struct predictor *predictor;
    const struct scoring *scoring;
    struct score_sums *sums; /* one a shard */
};

static double relative_regret(const struct decision_problem *problem, const struct score_sums *sums)
{
    const double sense = decision_sense(problem), size = sums->optimal_size;
    if (size > 0) /* rounding can put a tied decision a hair ahead */
        return MAX(sense * (sums->chosen / size - sums->optimal / size), 0);
    return sense * sums->chosen > 0 ? INFINITY : 0;
}

double regret_of(const struct decision_problem *problem, double objective, double best)
{
    return relative_regret(problem,
                           &(struct score_sums){objective, best, .optimal_size = fabs(best)});
}

static void score_row(const struct decision_problem *problem, const struct scoring *scoring,
                      int index, const float *truth, const float *decision, const float *best,
                      struct score_sums *sums)
{
    const double chosen = decision_value(truth, decision, problem->variables) + problem->constant;
    const double optimal =
        scoring->known_optimal
            ? scoring->known_optimal[index]
            : decision_value(truth, best, problem->variables) + problem->constant;
    sums->chosen += chosen;
    sums->optimal += optimal;
    sums->optimal_size += fabs(optimal);
    if (scoring->chosen)
        scoring->chosen[index] = chosen;
    if (scoring->optimal)
        scoring->optimal[index] = optimal;
}

static bool score_shard(void *context, int shard, int thread, struct error *err)
{
    const struct scoring_job *job = context;
    const struct scoring *scoring = job->scoring;
    const struct predictor *predictor = job->predictor;
    struct workspace *workspace = &predictor->workspaces[thread];
    struct score_sums *sums = &job->sums[shard];
    const int costs = predictor->counts.costs, first = shard * shard_rows(scoring);
    const int count = MIN(shard_rows(scoring), scoring->count - first);
    float *predicted = workspace->trial_costs, *truth = predicted + count * costs;
    for (int k = 0, index = first; k < count; k++, index++) {
        if (cancelled(predictor->cancel))
            return FAIL(err, "cancelled");
        const uint8_t *seen =
            scoring->masks + (size_t)(index / scoring->rows_per_mask) * predictor->counts.sensors;
        const struct augmentation augmentation = {
            .symmetry = scoring->symmetries ? scoring->symmetries[index] : 0};
        workspace_fetch(workspace, scoring->data, scoring->split,
                        scoring->rows ? scoring->rows[index] : index, seen, augmentation,
                        truth + k * costs);
        sums->output_square += workspace_forward(workspace, seen, false);
        workspace_costs(workspace, k, predicted + k * costs);
        for (int i = 0; !scoring->decisions_only && i < costs; i++) {
            const double error = predicted[k * costs + i] - truth[k * costs + i];
            sums->squared_error += error * error;
            if (scoring->error_weights)
                scoring->errors[index] += scoring->error_weights[i] * error * error;
        }
    }
    if (scoring->errors_only)
        return true;
    const float *decisions = workspace->trial_decisions;
    if (!workspace_decide(workspace, predicted, scoring->known_optimal ? count : 2 * count, count,
                          workspace->trial_decisions, err))
        return false;
    for (int k = 0; k < count; k++)
        score_row(predictor->problem, scoring, first + k, truth + k * costs, decisions + k * costs,
                  decisions + (count + k) * costs, sums);
    return true;
}

bool predictor_score(struct predictor *predictor, const struct scoring *scoring,
                     struct evaluation *result, struct error *err)
{
    const int count = scoring->count,
              shards = (count + shard_rows(scoring) - 1) / shard_rows(scoring);
    if (count == 0)
        return FAIL(err, "the data set has no %s rows", split_names[scoring->split]);
    struct scoring_job job = {predictor, scoring, calloc((size_t)shards, sizeof *job.sums)};
    if (!job.sums)
        return FAIL_MEMORY(err);
    const bool ok = tasks_run(predictor->pool, shards, score_shard, &job, err);
    struct score_sums means = {0};
    for (const struct score_sums *sums = job.sums; sums < job.sums + shards; sums++) {
        means.chosen += sums->chosen / count;
        means.optimal += sums->optimal / count;
        means.optimal_size += sums->optimal_size / count;
        means.squared_error += sums->squared_error / count / predictor->counts.costs;
        means.output_square += sums->output_square / count;
    }
    free(job.sums);
    *result = (struct evaluation){
        relative_regret(predictor->problem, &means), means.chosen, means.optimal,
        isfinite(means.output_square) ? means.squared_error : NAN, sqrt(means.output_square)};
    return ok || (!cancelled(predictor->cancel) &&
                  table_locate_unsolved(scoring->data, scoring->split, err));
}

bool predictor_evaluate(struct predictor *predictor, const struct dataset *data, enum split split,
                        const uint8_t *seen, struct evaluation *result, double *chosen,
                        double *optimal, struct error *err)
{
    const int count = dataset_count(data, split);
    struct scoring scoring = {data, split, count, .masks = seen, .rows_per_mask = count};
    scoring.chosen = chosen;
    scoring.optimal = optimal;
    return predictor_score(predictor, &scoring, result, err);
}

bool blind_evaluate(const struct dataset *data, enum split split, const float *mean_costs,
                    struct evaluation *result, double *chosen, double *optimal, struct error *err)
{
    const struct decision_problem *problem = dataset_problem(data);
    const int costs = problem->variables, rows = dataset_count(data, split);
    if (rows == 0)
        return FAIL(err, "the data set has no %s rows", split_names[split]);
    SCOPED(arena_done) struct arena scratch = {0};
    float *truth = arena_take(&scratch, DECISION_BATCH, (size_t)costs * sizeof(float));
    float *best = arena_take(&scratch, DECISION_BATCH, (size_t)costs * sizeof(float));
    float *fixed = ARENA_ARRAY(&scratch, float, costs);
    double *totals = ARENA_ARRAY(&scratch, double, costs);
    if (scratch.failed)
        return FAIL_MEMORY(err);
    for (int row = 0; !mean_costs && row < rows; row++) {
        dataset_costs(data, split, row, truth);
        for (int i = 0; i < costs; i++)
            totals[i] += truth[i];
    }
    for (int i = 0; i < costs; i++)
        truth[i] = mean_costs ? mean_costs[i] : (float)(totals[i] / rows);
    OWNED(decision_solver_delete)
    struct decision_solver *solver = decision_solver_new(problem, err);
    struct scoring scoring = {0};
    scoring.chosen = chosen;
    scoring.optimal = optimal;
    struct score_sums sums = {0};
    bool ok = solver && decision_solve_batch(solver, truth, 1, fixed, err);
    for (int first = 0; ok && first < rows; first += DECISION_BATCH) {
        const int count = MIN(DECISION_BATCH, rows - first);
        for (int k = 0; k < count; k++)
            dataset_costs(data, split, first + k, truth + k * costs);
        ok = decision_solve_batch(solver, truth, count, best, err);
        for (int k = 0; ok && k < count; k++)
            score_row(problem, &scoring, first + k, truth + k * costs, fixed, best + k * costs,
                      &sums);
    }
    *result = (struct evaluation){relative_regret(problem, &sums), sums.chosen / rows,
                                  sums.optimal / rows, NAN, NAN};
    return ok || table_locate_unsolved(data, split, err);
}

bool blind_regret(const struct dataset *data, enum split split, const float *mean_costs,
                  double *regret, struct error *err)
{
    struct evaluation result = {0};
    const bool ok = blind_evaluate(data, split, mean_costs, &result, NULL, NULL, err);
    *regret = result.regret;
    return ok;
}
