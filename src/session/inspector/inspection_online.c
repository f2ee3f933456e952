/* Algorithm 1 in the inspector, with one objective or several. */
#include "inspection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/worker.h"
#include "opo/inverse/imop_online.h"

/* In a longer file, an iteration is several rounds, of which the last is shown. */
enum { MAX_ITERATIONS = 1000, TRACKED_UNKNOWNS = CHART_MAX_LAYERS / 2 };

/* Points (round, value) in the recording's arena. */
struct track {
    double *values;
    int count;
};

struct inspected_online {
    struct imop_online learner; /* with one objective, its one cluster has the weight 1 */

    int iteration, iterations;
    int stage; /* the last one, or -1 */
    double true_loss, error_sum;
    double *truth; /* at this round; NULL if not known */

    /* On the arena, with a row for each iteration. */
    double *observed, *predicted;
    int16_t *groups;
    struct track losses, mean_losses, errors, mean_errors;
    struct track values[TRACKED_UNKNOWNS], truths[TRACKED_UNKNOWNS];
    struct point_set true_set, estimated_set;
};

static void close_online(void *stepper)
{
    imop_online_done(&((struct inspected_online *)stepper)->learner);
    free(stepper);
}

static void take_tracks(struct inspected_online *run, struct arena *arena)
{
    const int size = 2 * (run->iterations + 1);
    run->losses.values = ARENA_ARRAY(arena, double, size);
    run->mean_losses.values = ARENA_ARRAY(arena, double, size);
    run->errors.values = ARENA_ARRAY(arena, double, size);
    run->mean_errors.values = ARENA_ARRAY(arena, double, size);
    for (int u = 0; u < TRACKED_UNKNOWNS; u++) {
        run->values[u].values = ARENA_ARRAY(arena, double, size);
        run->truths[u].values = ARENA_ARRAY(arena, double, size);
    }
}

static void extend(struct track *track, long round, double value)
{
    track->values[2 * track->count] = (double)round;
    track->values[2 * track->count++ + 1] = value;
}

static struct point_set points_of(const struct track *track)
{
    return (struct point_set){track->values, track->count, 2};
}

static void find_truth(struct inspection *inspection, struct inspected_online *run, long row)
{
    if (run->truth)
        example_truth(inspection->example, inspection->problem,
                      (double)row / inspection->rows.count, run->truth);
}

static double estimate_error(const struct inspection *inspection,
                             const struct inspected_online *run)
{
    const double *unknowns = run->learner.state->values;
    return sqrt(squared_distance(unknowns, run->truth, inspection->problem->unknown_count));
}

static void note_estimate(struct inspection *inspection, struct inspected_online *run)
{
    const struct online_state *state = run->learner.state;
    for (int u = 0; u < MIN(inspection->problem->unknown_count, TRACKED_UNKNOWNS); u++) {
        extend(&run->values[u], state->round, state->values[u]);
        if (run->truth)
            extend(&run->truths[u], state->round, run->truth[u]);
    }
    if (run->truth) {
        extend(&run->errors, state->round, estimate_error(inspection, run));
        extend(&run->mean_errors, state->round, run->error_sum / (double)(state->round + 1));
    }
    if (inspection->problem->objective_count > 1)
        run->estimated_set = inspection_pareto_set(inspection, state->values);
}

static bool open_online(struct inspection *inspection, struct error *err)
{
    const struct subject *subject = &inspection->subject;
    const int n = inspection->shown.dims;
    struct inspected_online *run = inspection->stepper = calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY(err);
    run->learner = (struct imop_online){
        inspection->problem,
        {subject->rate, .memory = inspection->example ? inspection->example->memory : 0},
        .robust = subject->robust,
        .rng = rng_from(inspection->settings.seed)};

    run->iterations = MIN(inspection->rows.count, MAX_ITERATIONS);
    run->stage = -1;
    run->observed = ARENA_ARRAY(inspection->arena, double, (size_t)run->iterations *n);
    run->predicted = ARENA_ARRAY(inspection->arena, double, (size_t)run->iterations *n);
    run->groups = ARENA_ARRAY(inspection->arena, int16_t, run->iterations);
    run->truth = inspection->truth;
    take_tracks(run, inspection->arena);
    if (inspection->arena->failed)
        return FAIL_MEMORY(err);
    if (!imop_online_init(&run->learner, MAX(subject->clusters, 1), err))
        return false;
    if (inspection->problem->objective_count > 1)
        run->true_set = inspection_pareto_set(inspection, run->truth);
    run->true_loss = run->truth ? 0 : NAN;
    for (int i = 0; run->truth && i < inspection->shown.count; i++) {
        const struct fit_goal row =
            fit_goal_row(inspection->problem, &inspection->rows, inspection_row(inspection, i));
        find_truth(inspection, run, inspection_row(inspection, i));
        run->true_loss +=
            imop_online_match(&run->learner, &row, run->truth) / inspection->shown.count;
    }
    find_truth(inspection, run, 0);
    run->error_sum = run->truth ? estimate_error(inspection, run) : 0;
    note_estimate(inspection, run);
    return true;
}

static bool run_stage(struct inspection *inspection, struct inspected_online *run,
                      struct error *err)
{
    const struct online_state *state = run->learner.state;
    const enum online_stage stage = state->next;
    const long index = state->round - (stage != ONLINE_RECEIVE);
    const struct fit_goal row = fit_goal_row(inspection->problem, &inspection->rows, (int)index);
    if (!imop_online_advance(&run->learner, &row, err))
        return false;
    find_truth(inspection, run, index);
    if (stage == ONLINE_UPDATE && run->truth)
        run->error_sum += estimate_error(inspection, run);
    return true;
}

static bool advance(struct inspection *inspection, struct error *err)
{
    struct inspected_online *run = inspection->stepper;
    const struct online_state *state = run->learner.state;
    const int n = inspection->shown.dims, stage = (run->stage + 1) % ONLINE_STAGE_COUNT;
    const long shown_round = (long)(run->iteration + 1) * inspection->rows.count / run->iterations;
    while (stage == ONLINE_RECEIVE &&
           (state->round < shown_round - 1 || state->next != ONLINE_RECEIVE)) {
        if (cancelled(inspection->cancel))
            return FAIL(err, "interrupted");
        if (!run_stage(inspection, run, err))
            return false;
    }
    if (!run_stage(inspection, run, err))
        return false;
    run->stage = stage;
    run->iteration += stage == ONLINE_RECEIVE;
    const size_t place = run->iteration - 1;
    if (stage == ONLINE_RECEIVE) {
        memcpy(run->observed + place * n, inspection->rows.points + (state->round - 1) * n,
               n * sizeof(double));
    } else if (stage == ONLINE_SUFFER) {
        memcpy(run->predicted + place * n, run->learner.optimum, n * sizeof(double));
        run->groups[place] = (int16_t)(run->learner.outlier ? GROUP_OUTLIER : run->learner.cluster);
        extend(&run->losses, state->round, state->loss);
        extend(&run->mean_losses, state->round,
               state->loss_sum / (double)(state->round - state->unsolved));
    } else {
        note_estimate(inspection, run);
    }
    return true;
}

static struct chart *add_time_chart(struct inspection *inspection, struct chart chart,
                                    const char *measure, struct snapshot *snapshot)
{
    const char *const axes[] = {"round", measure};
    chart.dims = 2;
    chart.axis_names = arena_copy(inspection->arena, axes, sizeof axes);
    chart.counts_steps = true;
    chart.last_step = 10;
    return snapshot_add_chart(snapshot, chart);
}

static void add_curves(struct inspection *inspection, const struct inspected_online *run,
                       struct snapshot *snapshot)
{
    struct chart *chart;
    if (run->truth && !inspection->example->later_truth) {
        chart =
            add_time_chart(inspection,
                           (struct chart){"error", "Estimation error|Error",
                                          .caption = "The distance from the estimate to the true "
                                                     "unknowns, in each round and on average."},
                           "error", snapshot);
        chart_add_layer(
            chart, (struct layer){LAYER_SERIES, "each round", .points = points_of(&run->errors)});
        chart_add_layer(chart, (struct layer){LAYER_ESTIMATE, "average",
                                              .points = points_of(&run->mean_errors)});
    }
    chart =
        add_time_chart(inspection,
                       (struct chart){"unknowns", "Unknowns over time|Unknowns",
                                      .caption = "The first few unknowns, as the rounds correct "
                                                 "them. A known truth is dashed."},
                       "θ", snapshot);
    for (int u = 0; u < MIN(inspection->problem->unknown_count, TRACKED_UNKNOWNS); u++) {
        chart_add_layer(chart, (struct layer){LAYER_SERIES, inspection->unknown_names[u],
                                              points_of(&run->values[u]), .series = u});
        chart_add_layer(chart,
                        (struct layer){LAYER_TRUTH, NULL, points_of(&run->truths[u]), .series = u});
    }
    chart =
        add_time_chart(inspection,
                       (struct chart){"loss", "Loss suffered|Loss",
                                      "The squared distance from each prediction to the decision "
                                      "then observed. Its average falls towards that of the noise.",
                                      .logarithmic = true},
                       "loss", snapshot);
    chart_add_layer(
        chart, (struct layer){LAYER_OBSERVED, "each round", .points = points_of(&run->losses)});
    chart_add_layer(
        chart, (struct layer){LAYER_ESTIMATE, "average", .points = points_of(&run->mean_losses)});
    const double level[] = {0, run->true_loss};
    if (run->truth)
        chart_add_layer(chart, (struct layer){LAYER_LEVEL, "at the truth",
                                              .points = inspection_copy(inspection, level, 1, 2)});
}

static void add_decisions(struct inspection *inspection, const struct inspected_online *run,
                          struct snapshot *snapshot)
{
    const int n = inspection->shown.dims, predicted = run->losses.count;
    const bool several = inspection->problem->objective_count > 1;
    struct chart *chart = inspection_decision_chart(
        inspection,
        "Dots are the observations so far. The large dot is this round's, and the ring is "
        "what the estimate predicted for it.",
        snapshot);
    chart_add_layer(chart,
                    (struct layer){LAYER_ESTIMATE, "estimate", .points = run->estimated_set});
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_set});
    chart_add_layer(chart, (struct layer){LAYER_EXTENT, NULL, .points = inspection->shown});
    chart_add_layer(chart, (struct layer){LAYER_OBSERVED,
                                          NULL,
                                          {run->observed, predicted, n},
                                          .groups = several ? run->groups : NULL});
    if (run->iteration == 0)
        return;
    const size_t last = (size_t)(run->iteration - 1) * n;
    chart_add_layer(
        chart, (struct layer){LAYER_CENTROID, "observed", .points = {run->observed + last, 1, n}});
    if (predicted == run->iteration)
        chart_add_layer(chart, (struct layer){LAYER_OPTIMUM, "predicted",
                                              .points = {run->predicted + last, 1, n}});
}

static const char *outcome_of(struct inspection *inspection, const struct inspected_online *run)
{
    const struct online_state *state = run->learner.state;
    if (run->stage == ONLINE_SUFFER)
        return arena_format(inspection->arena, "loss %.4g", state->loss);
    if (run->stage != ONLINE_UPDATE)
        return NULL;
    if (run->learner.refitted)
        return "the rows so far were also refitted together";
    if (run->learner.outlier)
        return "an outlier: θ stays";
    return arena_format(inspection->arena, "η = %.3g; θ moved by %.3g", state->step,
                        sqrt(squared_distance(state->values, run->learner.before,
                                              inspection->problem->unknown_count)));
}

static void describe(struct inspection *inspection, struct snapshot *snapshot)
{
    static const char *const stages[] = {"receive", "suffer", "update", NULL};
    const struct inspected_online *run = inspection->stepper;
    const struct online_state *state = run->learner.state;
    const bool several = inspection->problem->objective_count > 1;
    snapshot->method = "Algorithm 1: online learning";
    snapshot->stages = stages;
    snapshot->stage = run->stage;
    snapshot->formula = online_stages[ONLINE_UPDATE].formula;
    if (run->stage >= 0)
        inspection_show_stage(&online_stages[run->stage], snapshot);
    snapshot->outcome = outcome_of(inspection, run);
    snapshot->iteration = run->iteration;
    snapshot->ends_iteration = run->stage < 0 || run->stage == ONLINE_UPDATE;
    snapshot->finished = snapshot->ends_iteration && run->iteration == run->iterations;
    snapshot->dwell = 0.6 / (2 + run->iteration);
    snapshot->loss =
        run->mean_losses.count ? run->mean_losses.values[2 * run->mean_losses.count - 1] : NAN;
    snapshot->true_loss = run->true_loss;
    snapshot->clusters = several ? run->learner.population.clusters : 0;
    inspection_show_unknowns(inspection, state->values, run->truth, snapshot);

    snapshot_add_fact(snapshot, "round t", arena_format(inspection->arena, "%ld", state->round));
    const double rate = state->rate > 0 ? state->rate : inspection->subject.rate;
    snapshot_add_fact(snapshot, "rate C",
                      rate > 0 ? arena_format(inspection->arena, "%.3g", rate) : "auto");
    if (several)
        snapshot_add_fact(snapshot, "clusters K",
                          arena_format(inspection->arena, "%d", snapshot->clusters));
    inspection_show_data(inspection, snapshot);

    if (several)
        add_decisions(inspection, run, snapshot);
    add_curves(inspection, run, snapshot);
    if (several)
        inspection_weight_chart(inspection, &run->learner.population, snapshot);
    else
        add_decisions(inspection, run, snapshot);
}

const struct inspection_method online_method = {open_online, close_online, advance, describe};
