#include "plan.h"

#include <math.h>

#include "opo/base/macros.h"

struct rng plan_rng(const struct train_context *context, enum purpose purpose, int64_t key)
{
    return rng_fork(rng_fork(rng_from((uint64_t)context->settings.seed), purpose), (uint64_t)key);
}

int plan_symmetry(const struct train_context *context, struct rng *rng)
{
    const struct symmetries *symmetries = &context->statistics.symmetries;
    const int symmetry = symmetries->members[rng_below(rng, symmetries->count)];
    return context->settings.symmetries == SYMMETRIES_AUTO ? symmetry : 0;
}

int64_t plan_steps(const struct train_context *context, double epochs)
{
    return (int64_t)ceil(epochs * dataset_count(context->data, SPLIT_TRAIN) /
                         context->settings.batch);
}

double plan_phase_fraction(const struct train_context *context)
{
    return (double)plan_steps_into_phase(context) /
           (double)context->phase_steps[context->status->phase];
}

bool plan_weights_wait(const struct train_context *context, int64_t phase)
{
    return phase == PHASE_SEARCH ||
           (phase == PHASE_LEARN && pi_update_of(&context->settings)->searches);
}

/* One cycle spans all phases that train the weights: a short rise, then a straight fall. */
double plan_rate(const struct train_context *context, int64_t weight_updates)
{
    if (context->settings.schedule == SCHEDULE_CONSTANT)
        return context->settings.rate;
    double done = (double)plan_steps_into_phase(context), total = 0;
    for (int phase = 0; phase < PHASE_DONE; phase++) {
        const double steps =
            plan_weights_wait(context, phase) ? 0 : (double)context->phase_steps[phase];
        total += steps;
        done += phase < context->status->phase ? steps : 0;
    }
    const double rise = (double)(weight_updates + 1) / MIN(total / 10, 60);
    return context->settings.rate * MIN(rise, 1) * (1 - done / total);
}

const struct pi_update_row *plan_pi_update(const struct train_context *context)
{
    const struct pi_update_row *row = pi_update_of(&context->settings);
    return context->status->phase == PHASE_LEARN && row->moves ? row : NULL;
}

bool plan_pi_due(const struct train_context *context)
{
    const struct pi_update_row *row = plan_pi_update(context);
    return row &&
           (row->every_step || plan_steps_into_phase(context) % context->settings.pi_every == 0);
}

bool plan_batch_reads_all(const struct train_context *context)
{
    const struct pi_update_row *row = plan_pi_update(context);
    return plan_pi_due(context) && row->counterfactual && !row->probes;
}

bool plan_validation_due(const struct train_context *context)
{
    const int64_t step = plan_training_step(context) + 1;
    if (context->settings.validate_every != OPTION_AUTO)
        return step % context->settings.validate_every == 0;
    /* Often at first, while the curve falls fast; then for about 3% of the time. */
    const int64_t longest = 10 * (int64_t)dataset_count(context->data, SPLIT_VAL);
    int64_t interval = 16;
    while (interval * 4 <= step && interval * 2 * context->settings.batch <= longest)
        interval *= 2;
    return step % interval == 0;
}

bool plan_stopping_check_due(const struct train_context *context)
{
    return context->settings.patience > 0 && !plan_weights_wait(context, context->status->phase) &&
           (plan_steps_into_phase(context) + 1) % plan_steps(context, 1) == 0;
}

bool plan_phase_ends(const struct train_context *context, int64_t improved)
{
    const int64_t waited = context->status->step + 1 - improved;
    return plan_steps_into_phase(context) + 1 >= context->phase_steps[context->status->phase] ||
           (plan_stopping_check_due(context) &&
            waited >= context->settings.patience * plan_steps(context, 1));
}
