/* The parts of a snapshot that the inverse methods share. */
#include "inspection.h"

enum {
    CURVE_POINTS = 65,
    MESH_POINTS = 17,
    MESH_LEVELS = 4,
    MESH_OBJECTIVES = 4,
    WEIGHT_DOTS = 600
};

static const double DOT_SPACING = 0.007;

struct point_set inspection_points(struct inspection *self, int count, int dims, double **values)
{
    *values = ARENA_ARRAY(self->arena, double, (size_t)count *dims);
    return (struct point_set){*values, *values ? count : 0, dims};
}

struct point_set inspection_copy(struct inspection *self, const double *values, int count, int dims)
{
    const double *copy = arena_copy(self->arena, values, (size_t)count * dims * sizeof *values);
    return (struct point_set){copy, copy ? count : 0, dims};
}

const int16_t *inspection_numbers(struct inspection *self, int count)
{
    int16_t *numbers = ARENA_ARRAY(self->arena, int16_t, count);
    for (int k = 0; numbers && k < count; k++)
        numbers[k] = (int16_t)k;
    return numbers;
}

void inspection_show(struct inspection *self, const double *unknowns,
                     const struct iop_stage *stages)
{
    struct snapshot *snapshot = self->snapshot;
    const struct unknown *ranges = self->problem->unknowns;
    const int count = snapshot->unknown_count = self->problem->unknown_count;
    struct unknown_row *rows = ARENA_ARRAY(self->arena, struct unknown_row, count);
    for (int u = 0; rows && u < count; u++) {
        const struct verdict *verdict = &self->result->estimate.verdicts[u];
        rows[u] = (struct unknown_row){self->unknown_names[u],
                                       ranges[u].min,
                                       ranges[u].max,
                                       unknowns[u],
                                       self->truth ? self->truth[u] : NAN,
                                       self->finished && verdict->loose,
                                       verdict->low,
                                       verdict->high};
        snapshot->loose_count += rows[u].loose;
    }
    if (snapshot->loose_count > 0)
        inspection_fact(self, "not pinned ?", "%d", snapshot->loose_count);
    snapshot->unknowns = rows;
    snapshot->error = self->truth ? sqrt(squared_distance(unknowns, self->truth, count)) : NAN;
    if (self->stage >= 0) {
        snapshot->explanation = stages[self->stage].explanation;
        snapshot->formula = stages[self->stage].formula;
    }
}

void inspection_show_data(struct inspection *self)
{
    if (self->example)
        inspection_fact(self, "noise", "%.3g", self->subject.noise);
    inspection_fact(self, "observations", "%d", self->data.count);
}

struct chart *inspection_decision_chart(struct inspection *self, const char *caption)
{
    return snapshot_add_chart(self->snapshot,
                              (struct chart){"decisions", "Decision space|Decisions", caption,
                                             self->shown.dims, self->variables,
                                             .principal = self->principal});
}

void inspection_mark_true_loss(struct inspection *self, struct chart *chart)
{
    if (isfinite(self->true_loss))
        chart_add(chart, LAYER_LEVEL, "at the truth",
                  inspection_copy(self, (double[]){0, self->true_loss}, 1, 2));
}

void inspection_loss_chart(struct inspection *self, struct point_set losses)
{
    static const char *const axes[] = {"iteration", "loss"};
    static const char caption[] = "The mean squared distance from an observation to its optimum. "
                                  "Noise keeps it above zero.";
    struct chart *chart =
        snapshot_add_chart(self->snapshot, (struct chart){"loss", "Loss", caption, 2, axes,
                                                          .counts_steps = true, .last_step = 4});
    chart_add(chart, LAYER_ESTIMATE, "loss", losses);
    inspection_mark_true_loss(self, chart);
}

/* Dots for the people of each cluster, spread in a sunflower spiral so that the area shows how
 * many there are. */
static struct layer weight_dots(struct inspection *self, const struct population *population,
                                const int *bins, double total)
{
    const int objectives = self->problem->objective_count,
              room = WEIGHT_DOTS + population->clusters;
    const double golden_angle = M_PI * (3 - sqrt(5));
    double *values;
    struct point_set dots = inspection_points(self, room, 2, &values);
    int16_t *groups = ARENA_ARRAY(self->arena, int16_t, room);
    dots.count = 0;
    for (int k = 0; values && groups && k < population->clusters; k++)
        for (int i = 0; i < population->sizes[k] * fmin(WEIGHT_DOTS / total, 1); i++) {
            const double radius = DOT_SPACING * sqrt(i);
            values[2 * dots.count] =
                population->weights[k * objectives] + radius * cos(i * golden_angle);
            values[2 * dots.count + 1] =
                population->weights[k * objectives + 1] + radius * sin(i * golden_angle);
            groups[dots.count++] = (int16_t)(bins ? bins[k] : k);
        }
    return (struct layer){LAYER_OBSERVED, NULL, dots, .groups = groups};
}

static struct layer weight_bars(struct inspection *self, const struct population *population,
                                double total)
{
    double *bars;
    const struct point_set points = inspection_points(self, population->clusters, 2, &bars);
    for (int k = 0; k < points.count; k++) {
        bars[2 * k] = population->weights[2 * k];
        bars[2 * k + 1] = 100 * population->sizes[k] / total;
    }
    return (struct layer){LAYER_BARS, NULL, points,
                          .groups = inspection_numbers(self, points.count)};
}

void inspection_weight_chart(struct inspection *self, const struct population *population,
                             const int *bins)
{
    static const double simplex[] = {0, 0, 1, 0, 0, 1, 0, 0};
    const bool two = self->problem->objective_count == 2;
    const char *const axes[] = {
        arena_format(self->arena, "weight of %s", self->objectives[0]),
        two ? "%" : arena_format(self->arena, "weight of %s", self->objectives[1])};
    const char *caption = two ? "The population: the share of observations that each weighting of "
                                "the objectives explains best."
                              : "The population by the weights of the first two objectives; the "
                                "others have the rest. More dots are more people.";
    struct chart *chart = snapshot_add_chart(
        self->snapshot, (struct chart){"weights", "Who weighs how|Weights", caption, 2,
                                       .axis_names = arena_copy(self->arena, axes, sizeof axes)});
    double total = 0;
    for (int k = 0; k < population->clusters; k++)
        total += population->sizes[k];
    if (!two)
        chart_add(chart, LAYER_SERIES, NULL, (struct point_set){simplex, 4, 2});
    if (total > 0)
        chart_add_layer(chart, two ? weight_bars(self, population, total)
                                   : weight_dots(self, population, bins, total));
}

double inspection_matched_true_loss(struct inspection *self, struct imop_online *learner)
{
    double loss = 0, truth[PROBLEM_MAX_UNKNOWNS];
    for (int i = 0; i < self->shown.count; i++) {
        const int index = inspection_row(self, i);
        const struct fit_goal row = fit_goal_row(self->problem, &self->rows, index);
        example_truth(self->example, self->problem, (double)index / self->rows.count, truth);
        loss += imop_online_match(learner, &row, truth) / self->shown.count;
    }
    return loss;
}

/* Shifts weight from objective b to a, while the others share `rest`. Returns the end of the line.
 */
static double *trace_line(struct inspection *self, const double *unknowns, int a, int b,
                          double rest, int count, double *point)
{
    const int n = self->problem->variable_count, objectives = self->problem->objective_count;
    double weights[PROBLEM_MAX_OBJECTIVES];
    for (int i = 0; i <= count; i++, point += n) {
        for (int o = 0; o < objectives; o++)
            weights[o] = rest / MAX(objectives - 2, 1);
        weights[a] = (1 - rest) * i / (count - 1);
        weights[b] = (1 - rest) * (count - 1 - i) / (count - 1);
        const struct forward_query query = {.situation = {unknowns, NULL, weights}};
        const bool solved = i < count && forward_solve(self->forward, &query) == QP_OPTIMAL;
        for (int j = 0; j < n; j++)
            point[j] = solved ? forward_decision(self->forward)[j] : NAN;
    }
    return point;
}

struct point_set inspection_pareto_set(struct inspection *self, const double *unknowns)
{
    const int objectives = MIN(self->problem->objective_count, MESH_OBJECTIVES);
    const int levels = objectives == 3 ? MESH_LEVELS : 1;
    const int count = objectives == 2 ? CURVE_POINTS : MESH_POINTS;
    const int lines = levels * objectives * (objectives - 1) / 2;
    if (!unknowns || self->problem->signal_count > 0)
        return (struct point_set){0};
    double *point;
    const struct point_set set =
        inspection_points(self, lines * (count + 1), self->shown.dims, &point);
    for (int a = 0; point && a < objectives; a++)
        for (int b = a + 1; b < objectives; b++)
            for (int level = 0; level < levels; level++)
                point = trace_line(self, unknowns, a, b, 0.9 * level / levels, count, point);
    return set;
}
