/* The batch estimate with one objective, in the inspector. Each stage is an iteration. */
#include "inspection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ITERATIONS = 1000 };

struct inspected_batch {
    struct fit *fit;

    struct batch_state *state, *trial;
    int stage; /* the last one, or -1 */
    double true_loss;
    double *losses; /* in the recording's arena: (iteration, loss) */
};

static void close_batch(void *stepper)
{
    struct inspected_batch *run = stepper;
    fit_delete(run->fit);
    free(run->state);
    free(run->trial);
    free(run);
}

static bool open_batch(struct inspection *inspection, struct error *err)
{
    struct inspected_batch *run = inspection->stepper = calloc(1, sizeof *run);
    if (!run || !(run->losses = ARENA_ARRAY(inspection->arena, double, 2 * (MAX_ITERATIONS + 1))))
        return FAIL_MEMORY(err);
    if (!(run->fit = fit_new(inspection->problem, inspection->data.count, NULL, err)) ||
        !(run->state = batch_state_new(inspection->problem, err)) ||
        !(run->trial = batch_state_new(inspection->problem, err)))
        return false;
    run->stage = -1;

    run->true_loss =
        inspection->truth ? fit_loss(run->fit, &inspection->rows, inspection->truth, NULL) : NAN;
    run->losses[1] = fit_loss(run->fit, &inspection->rows, run->state->unknowns, NULL);

    return true;
}

static bool advance(struct inspection *inspection, struct error *err)
{
    struct inspected_batch *run = inspection->stepper;
    const struct batch_settings settings = batch_settings_default(inspection->settings.seed);
    struct fit_goal goal = inspection->rows;
    goal.cancel = inspection->cancel;
    const size_t size = batch_state_size(inspection->problem);
    memcpy(run->trial, run->state, size);
    if (!batch_advance(run->trial, run->fit, &settings, &goal, err))
        return false;
    if (cancelled(inspection->cancel) || run->trial->iteration > MAX_ITERATIONS)
        return FAIL(err, "interrupted");
    run->stage = run->state->next;
    memcpy(run->state, run->trial, size);
    run->losses[2 * run->state->iteration] = run->state->iteration;
    run->losses[2 * run->state->iteration + 1] = run->state->result.loss;
    return true;
}

static struct point_set fitted_decisions(struct inspection *inspection,
                                         const struct inspected_batch *run)
{
    const int n = inspection->shown.dims;
    double *values;
    const struct point_set points =
        inspection_points(inspection, inspection->shown.count, n, &values);
    for (int i = 0; i < points.count; i++) {
        const struct fit_goal row =
            fit_goal_row(inspection->problem, &inspection->rows, inspection_row(inspection, i));
        if (!isfinite(fit_loss(run->fit, &row, run->state->unknowns, values + (size_t)i * n)))
            for (int j = 0; j < n; j++)
                values[(size_t)i * n + j] = NAN;
    }
    return points;
}

static void describe(struct inspection *inspection, struct snapshot *snapshot)
{
    static const char *const stages[] = {"descend", "restart", "refine", NULL};
    const struct inspected_batch *run = inspection->stepper;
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
        inspection_show_stage(&batch_stages[run->stage], snapshot);
        snapshot->outcome = arena_format(inspection->arena, "loss %.5g → %.5g",
                                         run->losses[2 * iteration - 1], snapshot->loss);
    }
    inspection_show_unknowns(inspection, run->state->unknowns, inspection->truth, snapshot);
    inspection_show_data(inspection, snapshot);

    struct chart *chart =
        inspection_decision_chart(inspection,
                                  "Faint dots are the observations, and bright ones "
                                  "the optima nearest to them under the estimate.",
                                  snapshot);
    chart_add_layer(chart, (struct layer){LAYER_OBSERVED, "observed", .points = inspection->shown});
    chart_add_layer(
        chart, (struct layer){LAYER_FITTED, "fitted", .points = fitted_decisions(inspection, run)});
    inspection_loss_chart(inspection, (struct point_set){run->losses, iteration + 1, 2}, snapshot);
}

const struct inspection_method batch_method = {open_batch, close_batch, advance, describe};
