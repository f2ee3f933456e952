/* The batch estimate with one objective, in the inspector. Each stage is an iteration. */
#include "inspection.h"

enum { MAX_ITERATIONS = 1000 };

struct inspected_batch {
    struct fit *fit;
    struct batch_state *state, *trial;
    double losses[MAX_ITERATIONS + 1][2]; /* iteration, loss */
};

static void close_batch(void *stepper)
{
    struct inspected_batch *run = stepper;
    fit_delete(run->fit);
    free(run->state);
    free(run->trial);
}

static bool open_batch(struct inspection *self, struct error *err)
{
    struct inspected_batch *run = self->run;
    if (!(run->fit = fit_new(self->problem, self->data.count, NULL, err)) ||
        !(run->state = batch_state_new(self->problem, err)) ||
        !(run->trial = batch_state_new(self->problem, err)))
        return false;
    if (self->truth)
        self->true_loss = fit_loss(run->fit, &self->rows, self->truth, NULL);
    run->losses[0][1] = fit_loss(run->fit, &self->rows, run->state->unknowns, NULL);
    return true;
}

static bool advance(struct inspection *self, struct error *err)
{
    struct inspected_batch *run = self->run;
    const struct batch_settings settings = batch_settings_default(self->settings.seed);
    struct fit_goal goal = self->rows;
    goal.cancel = self->cancel;
    const size_t size = batch_state_size(self->problem);
    memcpy(run->trial, run->state, size);
    if (!batch_advance(run->trial, run->fit, &settings, &goal, err))
        return false;
    if (cancelled(self->cancel) || run->trial->iteration > MAX_ITERATIONS)
        return FAIL(err, "interrupted");
    self->stage = run->state->next;
    memcpy(run->state, run->trial, size);
    self->finished = run->state->next == BATCH_DONE;
    run->losses[run->state->iteration][0] = run->state->iteration;
    run->losses[run->state->iteration][1] = run->state->result.loss;
    return true;
}

static bool assess(struct inspection *self, struct error *err)
{
    const struct inspected_batch *run = self->run;
    const struct iop_settings settings = {self->settings,
                                          .batch = batch_settings_default(self->settings.seed)};
    dense_copy(self->result->estimate.unknowns, run->state->unknowns, self->problem->unknown_count);
    return iop_assess(run->fit, self->split.groups, &settings, self->result, err);
}

static struct point_set fitted_decisions(struct inspection *self, const struct inspected_batch *run)
{
    const int n = self->shown.dims;
    double *values;
    const struct point_set points = inspection_points(self, self->shown.count, n, &values);
    for (int i = 0; i < points.count; i++) {
        const struct fit_goal row =
            fit_goal_row(self->problem, &self->rows, inspection_row(self, i));
        if (!isfinite(fit_loss(run->fit, &row, run->state->unknowns, values + (size_t)i * n)))
            for (int j = 0; j < n; j++)
                values[(size_t)i * n + j] = NAN;
    }
    return points;
}

static const struct iop_stage integer_stages[BATCH_STAGE_COUNT] = {
    {"compare",
     "Each decision meets the feasible ones that it beat, and the unknowns make it as likely as "
     "they can.",
     "θ ← argmax Π P(yᵢ),  P(x) ∝ exp(−β f(x, uᵢ, θ))"},
    [BATCH_REFINE] = {"refine", "The estimate from a sample is fitted to every observation.",
                      "θ = argmax Π P(yᵢ)"},
};

/* Whole numbers would all fall on a few corners, so this compares their means. */
static void describe_integer(struct inspection *self, const struct inspected_batch *run,
                             struct snapshot *snapshot)
{
    static const char *const stages[] = {"compare", NULL};
    static const char *const axes[] = {"mean observed", "mean forecast"};
    const struct point_set fitted = fitted_decisions(self, run);
    const int n = fitted.dims;
    double *means, exact = 0;
    const struct point_set points = inspection_points(self, n, 2, &means);
    for (int i = 0; means && i < fitted.count; i++) {
        const double *seen = self->shown.values + (size_t)i * n,
                     *forecast = fitted.values + (size_t)i * n;
        exact += integer_is_same(self->problem, seen, forecast);
        for (int j = 0; j < n; j++) {
            means[2 * j] += seen[j] / fitted.count;
            means[2 * j + 1] += forecast[j] / fitted.count;
        }
    }
    snapshot->method = "maximum likelihood";
    snapshot->stages = stages;
    snapshot->stage = MIN(self->stage, 0);
    if (self->stage < 0)
        snapshot->formula = integer_stages[BATCH_REFINE].formula;
    inspection_fact(self, "exactly right", "%.0f%%", 100 * exact / MAX(fitted.count, 1));
    if (self->finished)
        inspection_fact(self, "naive rule", "%.0f%%", 100 * self->result->integer.fitted.naive);
    const double top = means ? dense_largest(means, 2 * n) : 0;
    struct chart *chart = snapshot_add_chart(
        snapshot,
        (struct chart){
            "decisions", "How often each is chosen|Shares",
            "A mark for each variable. On the line, it is forecast as often as it was observed.", 2,
            axes});
    chart_add(chart, LAYER_TRUTH, "equal", inspection_copy(self, (double[]){0, 0, top, top}, 2, 2));
    chart_add_layer(chart, (struct layer){LAYER_CENTROID, "variables", points,
                                          .groups = inspection_numbers(self, points.count)});
}

static void describe(struct inspection *self, struct snapshot *snapshot)
{
    static const char *const stages[] = {"descend", "restart", "refine", "centre", NULL};
    const struct inspected_batch *run = self->run;
    const int iteration = run->state->iteration;
    snapshot->method = "the batch estimate";
    snapshot->stages = stages;
    snapshot->formula = batch_stages[BATCH_DONE].formula;
    snapshot->iteration = iteration;
    snapshot->ends_iteration = true;
    snapshot->stage = MIN(self->stage, BATCH_PROVE); /* which never runs here */
    snapshot->dwell = 0.5;
    snapshot->loss = run->losses[iteration][1];
    if (self->stage >= 0)
        snapshot->outcome = arena_format(self->arena, "loss %.5g → %.5g",
                                         run->losses[iteration - 1][1], snapshot->loss);
    inspection_show(self, run->state->unknowns,
                    self->problem->integer ? integer_stages : batch_stages);
    inspection_show_data(self);

    if (self->problem->integer) {
        describe_integer(self, run, snapshot);
    } else {
        struct chart *chart =
            inspection_decision_chart(self, "Faint dots are the observations, and bright ones "
                                            "the decisions that the estimate gives for them.");
        chart_add(chart, LAYER_OBSERVED, "observed", self->shown);
        chart_add(chart, LAYER_FITTED, "fitted", fitted_decisions(self, run));
    }
    inspection_loss_chart(self, (struct point_set){*run->losses, iteration + 1, 2});
}

const struct inspection_method batch_method = {
    sizeof(struct inspected_batch), open_batch, close_batch, advance, assess, describe};
