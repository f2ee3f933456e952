/* The parts of a snapshot that the inverse methods share. */
#include "inspection.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/worker.h"

enum { CURVE_POINTS = 65, MESH_POINTS = 17, MESH_LEVELS = 4, MESH_OBJECTIVES = 4 };

struct point_set inspection_points(struct inspection *inspection, int count, int dims,
                                   double **values)
{
    *values = ARENA_ARRAY(inspection->arena, double, (size_t)count *dims);
    return (struct point_set){*values, *values ? count : 0, dims};
}

struct point_set inspection_copy(struct inspection *inspection, const double *values, int count,
                                 int dims)
{
    const double *copy =
        arena_copy(inspection->arena, values, (size_t)count * dims * sizeof *values);
    return (struct point_set){copy, copy ? count : 0, dims};
}

const int16_t *inspection_numbers(struct inspection *inspection, int count)
{
    int16_t *numbers = ARENA_ARRAY(inspection->arena, int16_t, count);
    for (int k = 0; numbers && k < count; k++)
        numbers[k] = (int16_t)k;
    return numbers;
}

void inspection_show_unknowns(struct inspection *inspection, const double *unknowns,
                              const double *truth, struct snapshot *snapshot)
{
    const struct problem *problem = inspection->problem;
    struct unknown_row *rows =
        ARENA_ARRAY(inspection->arena, struct unknown_row, problem->unknown_count);
    for (int u = 0; rows && u < problem->unknown_count; u++)
        rows[u] =
            (struct unknown_row){inspection->unknown_names[u], problem->unknowns[u].min,
                                 problem->unknowns[u].max, unknowns[u], truth ? truth[u] : NAN};
    snapshot->unknowns = rows;
    snapshot->unknown_count = problem->unknown_count;
    snapshot->error = truth ? sqrt(squared_distance(unknowns, truth, problem->unknown_count)) : NAN;
}

void inspection_show_stage(const struct iop_stage *stage, struct snapshot *snapshot)
{
    snapshot->explanation = stage->explanation;
    snapshot->formula = stage->formula;
}

void inspection_show_data(struct inspection *inspection, struct snapshot *snapshot)
{
    const struct subject *subject = &inspection->subject;
    if (inspection->example)
        snapshot_add_fact(snapshot, "noise",
                          arena_format(inspection->arena, "%.3g", subject->noise));
    snapshot_add_fact(snapshot, "observations",
                      arena_format(inspection->arena, "%d", inspection->data.count));
}

struct chart *inspection_decision_chart(struct inspection *inspection, const char *caption,
                                        struct snapshot *snapshot)
{
    return snapshot_add_chart(snapshot,
                              (struct chart){"decisions", "Decision space|Decisions", caption,
                                             inspection->shown.dims, inspection->variables,
                                             .principal = inspection->principal});
}

void inspection_loss_chart(struct inspection *inspection, struct point_set losses,
                           struct snapshot *snapshot)
{
    static const char *const axes[] = {"iteration", "loss"};
    struct chart *chart = snapshot_add_chart(
        snapshot, (struct chart){"loss", "Loss",
                                 "The mean squared distance from an observation to its optimum. It "
                                 "never rises, and noise keeps it above zero.",
                                 2, axes, .counts_steps = true, .last_step = 4});
    chart_add_layer(chart, (struct layer){LAYER_ESTIMATE, "loss", .points = losses});
    if (isfinite(snapshot->true_loss)) {
        const double level[] = {0, snapshot->true_loss};
        chart_add_layer(chart, (struct layer){LAYER_LEVEL, "at the truth",
                                              .points = inspection_copy(inspection, level, 1, 2)});
    }
}

void inspection_weight_chart(struct inspection *inspection, const struct population *population,
                             struct snapshot *snapshot)
{
    const bool two = inspection->problem->objective_count == 2;
    const char **axes = ARENA_ARRAY(inspection->arena, const char *, 2);
    double *bars, total = 0;
    const struct point_set points = inspection_points(inspection, population->clusters, 2, &bars);
    if (!axes)
        return;
    axes[0] = two ? arena_format(inspection->arena, "weight of %s", inspection->objectives[0])
                  : "weighting";
    axes[1] = "%";
    for (int k = 0; k < points.count; k++)
        total += population->sizes[k];
    for (int k = 0; k < points.count; k++) {
        bars[2 * k] = two ? population->weights[2 * k] : k;
        bars[2 * k + 1] = 100 * population->sizes[k] / fmax(total, 1);
    }
    struct chart *chart = snapshot_add_chart(
        snapshot, (struct chart){"weights", "Who weighs how|Weights",
                                 "The population: the share of observations that each weighting of "
                                 "the objectives explains best.",
                                 2, axes, .counts_steps = !two});
    if (total > 0)
        chart_add_layer(chart,
                        (struct layer){LAYER_BARS, NULL, points,
                                       .groups = inspection_numbers(inspection, points.count)});
}

/* Shifts weight from objective b to a, while the others share `rest`. Returns the end of the line.
 */
static double *trace_line(struct inspection *inspection, const double *unknowns, int a, int b,
                          double rest, int count, double *point)
{
    const int n = inspection->problem->variable_count,
              objectives = inspection->problem->objective_count;
    double weights[PROBLEM_MAX_OBJECTIVES];
    for (int i = 0; i <= count; i++, point += n) {
        for (int o = 0; o < objectives; o++)
            weights[o] = rest / MAX(objectives - 2, 1);
        weights[a] = (1 - rest) * i / (count - 1);
        weights[b] = (1 - rest) * (count - 1 - i) / (count - 1);
        const struct forward_query query = {.situation = {unknowns, NULL, weights}};
        const bool solved = i < count && forward_solve(inspection->forward, &query) == QP_OPTIMAL;
        for (int j = 0; j < n; j++)
            point[j] = solved ? forward_decision(inspection->forward)[j] : NAN;
    }
    return point;
}

struct point_set inspection_pareto_set(struct inspection *inspection, const double *unknowns)
{
    const int objectives = MIN(inspection->problem->objective_count, MESH_OBJECTIVES);
    const int levels = objectives == 3 ? MESH_LEVELS : 1;
    const int count = objectives == 2 ? CURVE_POINTS : MESH_POINTS;
    const int lines = levels * objectives * (objectives - 1) / 2;
    if (!unknowns || inspection->problem->signal_count > 0)
        return (struct point_set){0};
    double *point;
    const struct point_set set =
        inspection_points(inspection, lines * (count + 1), inspection->shown.dims, &point);
    for (int a = 0; point && a < objectives; a++)
        for (int b = a + 1; b < objectives; b++)
            for (int level = 0; level < levels; level++)
                point = trace_line(inspection, unknowns, a, b, 0.9 * level / levels, count, point);
    return set;
}

struct point_set inspection_outcomes(struct inspection *inspection, const double *unknowns,
                                     struct point_set decisions)
{
    const struct situation situation = {.unknowns = unknowns};
    double *values;
    const struct point_set outcomes = inspection_points(inspection, decisions.count, 2, &values);
    for (int i = 0; i < outcomes.count; i++) {
        const double *decision = point_at(decisions, i);
        for (int o = 0; o < 2; o++)
            values[2 * i + o] =
                isnan(*decision) ? NAN
                                 : problem_objective(inspection->problem, o, situation, decision);
    }
    return outcomes;
}
