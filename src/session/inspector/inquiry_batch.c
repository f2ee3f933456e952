/* The batch estimate with one objective, in the inspector. Each stage is an iteration. */
#include "inquiry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ITERATIONS = FIT_ITERATIONS + FIT_RESTARTS + 2 };

struct batch {
    struct fit *fit;
    struct fit_goal goal;
    struct batch_state *state, *trial;
    int stage; /* the last one, or -1 */
    double true_loss;
    double *losses; /* on the tape: (iteration, loss) */
};

static void close_batch(void *stepper)
{
    struct batch *run = stepper;
    fit_delete(run->fit);
    free(run->state);
    free(run->trial);
    free(run);
}

static bool open_batch(struct inquiry *inquiry, struct error *err)
{
    struct batch *run = inquiry->stepper = calloc(1, sizeof *run);
    if (!run || !(run->losses = ARENA_ARRAY(inquiry->tape, double, 2 * (MAX_ITERATIONS + 1))))
        return FAIL_MEMORY(err);
    if (!(run->fit = fit_new(inquiry->problem, inquiry->data.count, NULL, err)) ||
        !(run->state = batch_state_new(inquiry->problem, err)) ||
        !(run->trial = batch_state_new(inquiry->problem, err)))
        return false;
    run->stage = -1;
    run->goal = fit_goal_of(&inquiry->data);
    run->true_loss = inquiry->truth ? fit_loss(run->fit, &run->goal, inquiry->truth, NULL) : NAN;
    run->losses[1] = fit_loss(run->fit, &run->goal, run->state->unknowns, NULL);
    run->goal.cancel = inquiry->cancel;
    return true;
}

static bool advance(struct inquiry *inquiry, struct error *err)
{
    struct batch *run = inquiry->stepper;
    const struct batch_settings settings = {FIT_RESTARTS, .rng = rng_from(inquiry->subject.seed)};
    const size_t size = batch_state_size(inquiry->problem);
    memcpy(run->trial, run->state, size);
    if (!batch_advance(run->trial, run->fit, &settings, &run->goal, err))
        return false;
    if (cancelled(inquiry->cancel) || run->trial->iteration > MAX_ITERATIONS)
        return FAIL(err, "interrupted");
    run->stage = run->state->next;
    memcpy(run->state, run->trial, size);
    run->losses[2 * run->state->iteration] = run->state->iteration;
    run->losses[2 * run->state->iteration + 1] = run->state->result.loss;
    return true;
}

static struct point_set fitted_decisions(struct inquiry *inquiry, const struct batch *run)
{
    const int n = inquiry->shown.dims;
    double *values;
    const struct point_set points = inquiry_points(inquiry, inquiry->shown.count, n, &values);
    for (int i = 0; i < points.count; i++) {
        const struct fit_goal row =
            fit_goal_row(inquiry->problem, &run->goal, inquiry_row(inquiry, i));
        if (!isfinite(fit_loss(run->fit, &row, run->state->unknowns, values + (size_t)i * n)))
            for (int j = 0; j < n; j++)
                values[(size_t)i * n + j] = NAN;
    }
    return points;
}

static void describe(struct inquiry *inquiry, struct snapshot *snapshot)
{
    static const char *const stages[] = {"descend", "restart", "refine", NULL};
    const struct batch *run = inquiry->stepper;
    const int iteration = run->state->iteration;
    snapshot->method = "the batch estimate";
    snapshot->stages = stages;
    snapshot->stage = run->stage;
    snapshot->formula = batch_stages[BATCH_DONE].formula;
    snapshot->iteration = iteration;
    snapshot->ends_iteration = true;
    snapshot->finished = run->state->next == BATCH_DONE;
    snapshot->dwell = 0.5;
    snapshot->loss = run->losses[2 * iteration + 1];
    snapshot->true_loss = run->true_loss;
    if (run->stage >= 0) {
        inquiry_show_stage(&batch_stages[run->stage], snapshot);
        snapshot->outcome = tape_text(inquiry->tape, "loss %.5g → %.5g",
                                      run->losses[2 * iteration - 1], snapshot->loss);
    }
    inquiry_show_unknowns(inquiry, run->state->unknowns, inquiry->truth, snapshot);
    inquiry_show_data(inquiry, snapshot);

    struct chart *chart = inquiry_decision_chart(inquiry,
                                                 "Faint dots are the observations, and bright ones "
                                                 "the optima nearest to them under the estimate.",
                                                 snapshot);
    chart_add_layer(chart, (struct layer){LAYER_OBSERVED, "observed", .points = inquiry->shown});
    chart_add_layer(
        chart, (struct layer){LAYER_FITTED, "fitted", .points = fitted_decisions(inquiry, run)});
    inquiry_loss_chart(inquiry, (struct point_set){run->losses, iteration + 1, 2}, snapshot);
}

const struct inquiry_method batch_method = {open_batch, close_batch, advance, describe};
