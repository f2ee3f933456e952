/* Whether training, and learning π, are getting anywhere, from the branch's curves and the last
 * proposal. */
#include <math.h>

#include "opo/base/macros.h"
#include "selection.h"

const struct pi_verdict_row pi_verdicts[] = {
    [PI_IDLE] = {"idle", "π is not being learnt here."},
    [PI_DEAD] = {"dead", "The gradient is dead: a perturbed π gives the same choice, so π learns "
                         "nothing. Try a larger pi-lambda or pi-noise."},
    [PI_CHURNING] = {"churning", "The choice is churning: much of it changes at every update. "
                                 "Try a smaller pi-lambda or pi-rate."},
    [PI_MISLEADING] = {"misleading", "The gradient misleads: it promises that the proposed choice "
                                     "lowers the loss, which really rises."},
    [PI_MOVING] = {"moving", "The choice is still moving."},
    [PI_SETTLED] = {"settled", "The choice has settled."},
};

enum { FEWEST_UPDATES = 4, SETTLING_UPDATES = 16 };

/* Shares of π's updates, and of the sensors chosen. */
static const double dead_share = 0.9, churning_share = 0.25, restless_share = 0.1,
                    settled_share = 0.005;

/* Times the least loss so far. */
static const double exploded_loss = 20;

struct series series_between(struct series series, double after, double last)
{
    while (series.count > 0 && series.steps[0] <= after)
        series = (struct series){series.count - 1, series.steps + 1, series.values + 1};
    while (series.count > 0 && series.steps[series.count - 1] > last)
        series.count--;
    return series;
}

double series_mean(struct series series)
{
    double sum = 0;
    for (int i = 0; i < series.count; i++)
        sum += series.values[i];
    return series.count ? sum / series.count : NAN;
}

/* A point of the curve may be the mean of several steps, and follows the step that it is of. */
int64_t last_sound_step(const struct frame *frame)
{
    const int64_t now = frame->progress.status.step;
    const struct series losses = series_between(frame->branch->series[SERIES_LOSS], 0, (double)now);
    double least = INFINITY, sound = 0;
    for (int i = 0; i < losses.count; i++) {
        least = losses.values[i] > 0 ? MIN(least, losses.values[i]) : least;
        if (losses.values[i] <= exploded_loss * least)
            sound = i > 0 ? losses.steps[i - 1] : 0;
    }
    const bool is_sound = frame->batch && frame->batch->loss <= exploded_loss * least;
    return is_sound ? now : (int64_t)sound;
}

/* It judges the later half of the branch's own updates, and holds their regret against the earlier.
 */
enum pi_verdict pi_verdict_of(const struct frame *frame)
{
    const struct series *series = frame->branch->series;
    const double fork = (double)frame->branch->fork_step, now = (double)frame->progress.status.step;
    const struct series updates = series_between(series[SERIES_ZERO_GRADIENT], fork, now);
    if (updates.count < (frame->progress.status.phase == PHASE_LEARN ? FEWEST_UPDATES : 1))
        return pi_update_of(frame->settings)->moves && frame->progress.status.phase == PHASE_LEARN
                   ? PI_MOVING
                   : PI_IDLE;
    const double first = updates.steps[0] - 1, middle = updates.steps[updates.count / 2] - 1,
                 last = updates.steps[updates.count - 1];
    int chosen = 0;
    for (int i = 0; i < frame->prediction.sensors->count; i++)
        chosen += frame->prediction.route->seen[i];
    const double changed =
        series_mean(series_between(series[SERIES_ROUTE_CHANGES], middle, last)) / MAX(chosen, 1);
    const bool improves = series_mean(series_between(series[SERIES_REGRET], middle, last)) <
                          0.9 * series_mean(series_between(series[SERIES_REGRET], first, middle));
    const struct agreement *agreement = frame->details->agreement;
    if (pi_update_of(frame->settings)->searches) /* it moves only where that is measured to help */
        return changed > 0 && now <= last ? PI_MOVING : PI_SETTLED;
    /* An averaged gradient is zero once it has led the route to its goal. */
    if (series_mean(updates) >= dead_share && !pi_update_of(frame->settings)->probes)
        return PI_DEAD;
    if (updates.count >= SETTLING_UPDATES &&
        changed >= (improves ? churning_share : restless_share))
        return PI_CHURNING;
    if (changed <= settled_share)
        return PI_SETTLED;
    if (frame->progress.status.phase != PHASE_LEARN)
        return PI_IDLE;
    return agreement && agreement->proposal.promised < 0 && agreement->proposal.real > 0
               ? PI_MISLEADING
               : PI_MOVING;
}
