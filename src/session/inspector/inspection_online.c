/* Algorithm 1 in the inspector, with one objective or several. */
#include "inspection.h"

/* In a longer file, an iteration is several rounds, of which the last is shown. */
enum { MAX_ITERATIONS = 1000, TRACKED_UNKNOWNS = CHART_MAX_LAYERS / 2 };

struct track {
    int count;
    double points[MAX_ITERATIONS + 1][2]; /* round, value */
};

struct inspected_online {
    struct imop_online learner; /* with one objective, its one cluster has the weight 1 */
    int iteration, iterations;
    double error_sum;
    double *observed, *predicted; /* (iterations, variables) */
    int16_t groups[MAX_ITERATIONS];
    struct track losses, mean_losses, errors, mean_errors;
    struct track values[TRACKED_UNKNOWNS], truths[TRACKED_UNKNOWNS];
    struct point_set estimated_set;
};

static const struct chart error_chart = {
    "error",
    "Estimation error|Error",
    "The distance from the estimate to the true unknowns, in each round and on average.",
    2,
    (const char *const[]){"round", "error"},
    .counts_steps = true,
    .last_step = 10};

static const struct chart unknowns_chart = {
    "unknowns",
    "Unknowns over time|Unknowns",
    "The first few unknowns, as the rounds correct them. A known truth is dashed.",
    2,
    (const char *const[]){"round", "θ"},
    .counts_steps = true,
    .last_step = 10};

static const struct chart loss_chart = {
    "loss",
    "Loss suffered|Loss",
    "The squared distance from each prediction to the decision then observed. Its average falls "
    "towards that of the noise.",
    2,
    (const char *const[]){"round", "loss"},
    .counts_steps = true,
    .last_step = 10,
    .logarithmic = true};

static void close_online(void *stepper)
{
    imop_online_done(&((struct inspected_online *)stepper)->learner);
}

static void extend(struct track *track, long round, double value)
{
    track->points[track->count][0] = (double)round;
    track->points[track->count++][1] = value;
}

static struct point_set points_of(const struct track *track)
{
    return (struct point_set){*track->points, track->count, 2};
}

static void find_truth(struct inspection *self, long row)
{
    if (self->truth)
        example_truth(self->example, self->problem, (double)row / self->rows.count, self->truth);
}

static double estimate_error(const struct inspection *self, const struct inspected_online *run)
{
    const double *unknowns = run->learner.state->values;
    return sqrt(squared_distance(unknowns, self->truth, self->problem->unknown_count));
}

static void note_estimate(struct inspection *self, struct inspected_online *run)
{
    const struct online_state *state = run->learner.state;
    for (int u = 0; u < MIN(self->problem->unknown_count, TRACKED_UNKNOWNS); u++) {
        extend(&run->values[u], state->round, state->values[u]);
        if (self->truth)
            extend(&run->truths[u], state->round, self->truth[u]);
    }
    if (self->truth) {
        extend(&run->errors, state->round, estimate_error(self, run));
        extend(&run->mean_errors, state->round, run->error_sum / (double)(state->round + 1));
    }
    if (self->several)
        run->estimated_set = inspection_pareto_set(self, state->values);
}

static bool open_online(struct inspection *self, struct error *err)
{
    const struct subject *subject = &self->subject;
    const int n = self->shown.dims;
    struct inspected_online *run = self->run;
    run->learner =
        (struct imop_online){self->problem,
                             {subject->rate, .memory = self->example ? self->example->memory : 0},
                             .batch = self->imop};

    run->iterations = MIN(self->rows.count, MAX_ITERATIONS);
    run->observed = ARENA_ARRAY(self->arena, double, (size_t)run->iterations *n);
    run->predicted = ARENA_ARRAY(self->arena, double, (size_t)run->iterations *n);
    if (self->arena->failed)
        return FAIL_MEMORY(err);
    if (!imop_online_init(&run->learner, err))
        return false;
    if (self->truth)
        self->true_loss = inspection_matched_true_loss(self, &run->learner);
    run->error_sum = self->truth ? estimate_error(self, run) : 0;
    note_estimate(self, run);
    return true;
}

static bool run_stage(struct inspection *self, struct inspected_online *run, struct error *err)
{
    const struct online_state *state = run->learner.state;
    const enum online_stage stage = state->next;
    const long index = state->round - (stage != ONLINE_RECEIVE);
    const struct fit_goal row = fit_goal_row(self->problem, &self->rows, (int)index);
    if (!imop_online_advance(&run->learner, &row, err))
        return false;
    find_truth(self, index);
    if (stage == ONLINE_UPDATE && self->truth)
        run->error_sum += estimate_error(self, run);
    return true;
}

static bool advance(struct inspection *self, struct error *err)
{
    struct inspected_online *run = self->run;
    const struct online_state *state = run->learner.state;
    const int n = self->shown.dims, stage = (self->stage + 1) % ONLINE_STAGE_COUNT;
    const long shown_round = (long)(run->iteration + 1) * self->rows.count / run->iterations;
    while (stage == ONLINE_RECEIVE &&
           (state->round < shown_round - 1 || state->next != ONLINE_RECEIVE)) {
        if (cancelled(self->cancel))
            return FAIL(err, "interrupted");
        if (!run_stage(self, run, err))
            return false;
    }
    if (!run_stage(self, run, err))
        return false;
    self->stage = stage;
    run->iteration += stage == ONLINE_RECEIVE;
    const size_t place = run->iteration - 1;
    if (stage == ONLINE_RECEIVE) {
        dense_copy(run->observed + place * n, self->rows.points + (state->round - 1) * n, n);
    } else if (stage == ONLINE_SUFFER) {
        dense_copy(run->predicted + place * n, run->learner.optimum, n);
        run->groups[place] = (int16_t)(run->learner.outlier ? GROUP_OUTLIER : run->learner.cluster);
        extend(&run->losses, state->round, state->loss);
        extend(&run->mean_losses, state->round,
               state->loss_sum / (double)(state->round - state->unsolved));
    } else {
        note_estimate(self, run);
        self->finished = run->iteration == run->iterations;
    }
    return true;
}

static bool assess(struct inspection *self, struct error *err)
{
    const struct imop_online *learner = &((struct inspected_online *)self->run)->learner;
    const struct iop_settings settings = {self->settings, true,
                                          .batch = batch_settings_default(self->settings.seed),
                                          .rounds = learner->settings};
    dense_copy(self->result->estimate.unknowns, learner->state->values,
               self->problem->unknown_count);
    return self->several ? imop_assess(self->problem, &self->imop, imop_online_weightings(learner),
                                       self->split.groups, &self->settings, self->result, NULL, err)
                         : iop_conclude(learner->fit, learner->state, &settings, self->result, err);
}

static void add_curves(struct inspection *self, const struct inspected_online *run)
{
    struct chart *chart;
    if (self->truth && !self->example->later_truth) {
        chart = snapshot_add_chart(self->snapshot, error_chart);
        chart_add(chart, LAYER_SERIES, "each round", points_of(&run->errors));
        chart_add(chart, LAYER_ESTIMATE, "average", points_of(&run->mean_errors));
    }
    chart = snapshot_add_chart(self->snapshot, unknowns_chart);
    for (int u = 0; u < MIN(self->problem->unknown_count, TRACKED_UNKNOWNS); u++) {
        chart_add_layer(chart, (struct layer){LAYER_SERIES, self->unknown_names[u],
                                              points_of(&run->values[u]), .series = u});
        chart_add_layer(chart,
                        (struct layer){LAYER_TRUTH, NULL, points_of(&run->truths[u]), .series = u});
    }
    chart = snapshot_add_chart(self->snapshot, loss_chart);
    chart_add(chart, LAYER_OBSERVED, "each round", points_of(&run->losses));
    chart_add(chart, LAYER_ESTIMATE, "average", points_of(&run->mean_losses));
    inspection_mark_true_loss(self, chart);
}

static void add_decisions(struct inspection *self, const struct inspected_online *run)
{
    const int n = self->shown.dims, predicted = run->losses.count;
    struct chart *chart = inspection_decision_chart(
        self, "Dots are the observations so far. The large dot is this round's, and the ring is "
              "what the estimate predicted for it.");
    chart_add(chart, LAYER_ESTIMATE, "estimate", run->estimated_set);
    chart_add(chart, LAYER_TRUTH, "truth", self->true_set);
    chart_add(chart, LAYER_EXTENT, NULL, self->shown);
    chart_add_layer(chart, (struct layer){LAYER_OBSERVED,
                                          NULL,
                                          {run->observed, predicted, n},
                                          .groups = self->several ? run->groups : NULL});
    if (run->iteration == 0)
        return;
    const size_t last = (size_t)(run->iteration - 1) * n;
    chart_add(chart, LAYER_CENTROID, "observed", (struct point_set){run->observed + last, 1, n});
    if (predicted == run->iteration)
        chart_add(chart, LAYER_OPTIMUM, "predicted",
                  (struct point_set){run->predicted + last, 1, n});
}

static const char *outcome_of(struct inspection *self, const struct inspected_online *run)
{
    const struct online_state *state = run->learner.state;
    if (self->stage == ONLINE_SUFFER)
        return arena_format(self->arena, "loss %.4g", state->loss);
    if (self->stage != ONLINE_UPDATE)
        return NULL;
    if (run->learner.refitted || state->refitted)
        return "the kept rows were also refitted together";
    if (self->problem->integer)
        return "θ stays until the next refit";
    if (run->learner.outlier)
        return "an outlier: θ stays";
    return arena_format(
        self->arena, "η = %.3g; θ moved by %.3g", state->step,
        sqrt(squared_distance(state->values, run->learner.before, self->problem->unknown_count)));
}

static void describe(struct inspection *self, struct snapshot *snapshot)
{
    static const char *const stages[] = {"receive", "suffer", "update", NULL};
    const struct inspected_online *run = self->run;
    const struct online_state *state = run->learner.state;
    snapshot->method = "Algorithm 1: online learning";
    snapshot->stages = stages;
    snapshot->formula = online_stages[ONLINE_UPDATE].formula;
    snapshot->outcome = outcome_of(self, run);
    snapshot->iteration = run->iteration;
    snapshot->ends_iteration = self->stage < 0 || self->stage == ONLINE_UPDATE;
    snapshot->dwell = 0.6 / (2 + run->iteration);
    snapshot->loss =
        run->mean_losses.count ? run->mean_losses.points[run->mean_losses.count - 1][1] : NAN;
    snapshot->clusters = self->several ? run->learner.population.clusters : 0;
    inspection_show(self, state->values, online_stages);
    if (self->problem->integer) {
        snapshot->method = "online maximum likelihood";
        if (snapshot->ends_iteration) {
            snapshot->explanation =
                "Now and then, and after a surprise, the latest rows are fitted again.";
            snapshot->formula = "θ = argmax Π P(yᵢ)";
        }
    }

    inspection_fact(self, "round t", "%ld", state->round);
    const double rate = state->rate > 0 ? state->rate : self->subject.rate;
    if (!self->problem->integer)
        snapshot_add_fact(snapshot, "rate C",
                          rate > 0 ? arena_format(self->arena, "%.3g", rate) : "auto");
    if (self->several)
        inspection_fact(self, "clusters K", "%d", snapshot->clusters);
    inspection_show_data(self);

    if (self->several)
        add_decisions(self, run);
    add_curves(self, run);
    if (self->several)
        inspection_weight_chart(self, &run->learner.population, NULL);
    else if (!self->problem->integer)
        add_decisions(self, run);
}

const struct inspection_method online_method = {
    sizeof(struct inspected_online), open_online, close_online, advance, assess, describe};
