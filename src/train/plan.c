/* How long the phases are, and what falls due when. Where a function says "due", the step under
 * way is not yet counted. */
#include <math.h>

#include "opo/base/macros.h"
#include "pi.h"

static int64_t steps_for(const struct trainer *trainer, double epochs)
{
    return (int64_t)ceil(epochs * dataset_count(trainer->data, SPLIT_TRAIN) /
                         trainer->settings.batch);
}

void plan_phases(struct trainer *trainer)
{
    const struct settings *settings = &trainer->settings;
    trainer->phase_steps[PHASE_PRETRAIN] = steps_for(trainer, settings->pretrain_epochs);
    trainer->phase_steps[PHASE_SEARCH] = trainer->given_pi ? 0 : settings->search_trials;
    trainer->phase_steps[PHASE_LEARN] = steps_for(trainer, settings->learn_epochs);
    trainer->phase_steps[PHASE_TUNE] = steps_for(trainer, settings->tune_epochs);
}

int trainer_steps_per_epoch(const struct trainer *trainer)
{
    return (int)steps_for(trainer, 1);
}

int64_t trainer_planned_steps(const struct trainer *trainer)
{
    const struct train_status *status = trainer->state.status;
    int64_t steps = status->phase_start;
    for (int64_t phase = status->phase; phase < PHASE_DONE; phase++)
        steps += trainer->phase_steps[phase];
    return steps;
}

static int64_t steps_into_phase(const struct trainer *trainer)
{
    return trainer->state.status->step - trainer->state.status->phase_start;
}

double plan_phase_fraction(const struct trainer *trainer)
{
    return (double)steps_into_phase(trainer) /
           (double)trainer->phase_steps[trainer->state.status->phase];
}

/* One cycle spans all phases that train the weights: a short rise, then a straight fall. */
double plan_rate(const struct trainer *trainer)
{
    if (trainer->settings.schedule == SCHEDULE_CONSTANT)
        return trainer->settings.rate;
    double done = (double)steps_into_phase(trainer), total = 0;
    for (int phase = 0; phase < PHASE_DONE; phase++) {
        const double steps = phase == PHASE_SEARCH ? 0 : (double)trainer->phase_steps[phase];
        total += steps;
        done += phase < trainer->state.status->phase ? steps : 0;
    }
    const double rise = (double)(trainer->state.counters->weight_updates + 1) / MIN(total / 10, 60);
    return trainer->settings.rate * MIN(rise, 1) * (1 - done / total);
}

bool plan_validation_due(const struct trainer *trainer)
{
    const int64_t step = trainer->state.status->step + 1;
    if (trainer->settings.validate_every != OPTION_AUTO)
        return step % trainer->settings.validate_every == 0;
    /* Often at first, while the curve falls fast; then for about 3% of the time. */
    const int64_t longest = 10 * (int64_t)dataset_count(trainer->data, SPLIT_VAL);
    int64_t interval = 16;
    while (interval * 4 <= step && interval * 2 * trainer->settings.batch <= longest)
        interval *= 2;
    return step % interval == 0;
}

bool plan_stopping_check_due(const struct trainer *trainer)
{
    return trainer->settings.patience > 0 && trainer->state.status->phase != PHASE_SEARCH &&
           (steps_into_phase(trainer) + 1) % trainer_steps_per_epoch(trainer) == 0;
}

bool plan_phase_ends(const struct trainer *trainer)
{
    const struct state *state = &trainer->state;
    const int64_t waited = state->status->step + 1 - state->counters->stopping_step;
    return steps_into_phase(trainer) + 1 >= trainer->phase_steps[state->status->phase] ||
           (plan_stopping_check_due(trainer) &&
            waited >= (int64_t)trainer->settings.patience * trainer_steps_per_epoch(trainer));
}

bool trainer_has_stage(const struct trainer *trainer, enum stage stage)
{
    const int64_t phase = trainer->state.status->phase;
    const struct pi_estimator *estimator = pi_estimator(trainer);
    switch (stage) {
    case STAGE_ROUTE:
        return phase != PHASE_PRETRAIN;
    case STAGE_LOSS:
    case STAGE_BACKWARD:
        return phase != PHASE_SEARCH;
    case STAGE_COUNTERFACTUAL:
        return estimator && estimator->counterfactual && estimator->due(trainer);
    case STAGE_PERTURB:
        return estimator && estimator->due(trainer);
    default:
        return true;
    }
}
