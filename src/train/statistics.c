#include "statistics.h"

#include <math.h>

#include "maps/photos.h"
#include "opo/base/macros.h"
#include "opo/data/table.h"
#include "sample.h"

/* Sums over the sampled rows, for one cost and its variable in the best decision. */
struct cost_sums {
    double cost, decision, largest_decision;
};

static void weigh_costs(const struct statistics *statistics, const struct cost_sums *sums,
                        int costs, int samples)
{
    float *weights = statistics->calibration->loss_weights;
    double total = 0;
    for (int i = 0; i < costs; i++) {
        /* How much of its range the variable takes: for a path, how often it is on it. */
        const double range = sums[i].largest_decision > 0 ? sums[i].largest_decision : 1;
        const float share = (float)(sums[i].decision / range) / (float)samples;
        /* A variable that is always taken, or never, settles nothing. */
        statistics->relevance[i] = powf(4 * share * (1 - share), 1.5F);
        /* Unused ones keep a little weight, or decisions would stray into wild guesses. */
        total += weights[i] = sqrtf(share + 0.002F);
    }
    for (int i = 0; i < costs; i++)
        weights[i] *= (float)(costs / total);
}

static bool measure_costs(struct statistics *statistics, const struct dataset *data,
                          struct arena *scratch, struct error *err)
{
    const int costs = dataset_counts(data)->costs, rows = dataset_count(data, SPLIT_TRAIN);
    const int samples = statistics->samples;
    const struct table_schema *table = dataset_table(data);
    float *values = arena_take(scratch, DECISION_BATCH, (size_t)costs * sizeof(float));
    float *decisions = arena_take(scratch, DECISION_BATCH, (size_t)costs * sizeof(float));
    struct cost_sums *sums = ARENA_ARRAY(scratch, struct cost_sums, costs);
    if (scratch->failed)
        return FAIL_MEMORY(err);
    OWNED(decision_solver_delete)
    struct decision_solver *solver = decision_solver_new(dataset_problem(data), err);
    if (!solver)
        return false;
    double mean = 0, mean_square = 0, uncertain = 0, lowest = INFINITY;
    for (int first = 0; first < samples; first += DECISION_BATCH) {
        const int count = MIN(DECISION_BATCH, samples - first);
        for (int k = 0; k < count; k++)
            dataset_costs(data, SPLIT_TRAIN, sampled_row(first + k, samples, rows),
                          values + k * costs);
        if (table)
            decisions = statistics->best_decisions + (size_t)first * costs;
        if (!decision_solve_batch(solver, values, count, decisions, err))
            return table_locate_unsolved(data, SPLIT_TRAIN, err);
        for (int k = 0, at = 0; k < count; k++)
            for (int i = 0; i < costs; i++, at++) {
                const double cost = values[at], amount = fabsf(decisions[at]);
                sums[i].cost += cost;
                sums[i].decision += amount;
                sums[i].largest_decision = MAX(sums[i].largest_decision, amount);
                statistics->largest_cost = MAX(statistics->largest_cost, fabs(cost));
                if (table && !table->cost_columns[i])
                    continue;
                uncertain++;
                mean += cost;
                mean_square += cost * cost;
                lowest = MIN(lowest, cost);
            }
    }
    mean /= MAX(uncertain, 1);
    mean_square /= MAX(uncertain, 1);
    const double spread = sqrt(MAX(mean_square - mean * mean, 1e-4 * mean_square));
    const double unit = spread > 0 ? spread : 1;
    statistics->largest_cost = MAX(statistics->largest_cost, unit);
    statistics->calibration->cost_unit = (float)unit;
    /* A table's columns may differ widely in size, and drift below all that was seen. */
    statistics->calibration->cost_floor = table ? 0 : (float)MAX(lowest / unit, 1e-3);
    for (int i = 0; i < costs; i++)
        statistics->prior[i] = (float)(sums[i].cost / samples / unit);
    weigh_costs(statistics, sums, costs, samples);
    return true;
}

bool statistics_take(struct statistics *statistics, const struct dataset *data,
                     size_t policy_weights, struct arena *arena, struct error *err)
{
    const int costs = dataset_counts(data)->costs,
              most = MIN(dataset_count(data, SPLIT_TRAIN), COST_SAMPLES);
    const bool maps = dataset_shape(data);
    const int samples =
        maps ? most
             : affordable_rows(dataset_problem(data), 2e6, MIN(most, MAX((1 << 23) / costs, 128)));
    *statistics = (struct statistics){
        .weights = ARENA_ARRAY(arena, float, policy_weights),
        .samples = samples,
        .best_decisions = maps ? NULL : ARENA_ARRAY(arena, float, (size_t)samples *costs),
        .prior = ARENA_ARRAY(arena, float, costs),
        .pi = ARENA_ARRAY(arena, double, dataset_counts(data)->sensors),
        .relevance = ARENA_ARRAY(arena, float, costs),
        .symmetries = {.count = 1}};
    if (arena->failed)
        return FAIL_MEMORY(err);
    statistics->calibration =
        (void *)(statistics->weights + policy_weights - calibration_floats(costs));
    SCOPED(arena_done) struct arena scratch = {0};
    if (!measure_costs(statistics, data, &scratch, err))
        return false;
    for (int i = 0; maps && i < costs; i++)
        statistics->pi[i] = 1 + 0.5 * statistics->relevance[i];
    return !maps || (photos_measure(statistics->calibration, data, &scratch, err) &&
                     symmetries_find(&statistics->symmetries, data, &scratch, err));
}
