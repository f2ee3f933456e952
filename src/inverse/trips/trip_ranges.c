#include "trip_ranges.h"

#include <math.h>

#include "opo/base/macros.h"
#include "opo/base/mean.h"

enum { MAX_ROUNDS = 12, MAX_NEWTON_STEPS = 50 };

/* A rise in the total loss that rounding explains. */
static const double no_rise = 1e-6;

/* A range allows about the loss of one trip misjudged, and a share of the whole. */
static const double small_rise = 6, small_share = 0.01;

/* A class that is only ever avoided costs this many times the least that explains it. */
static const double avoided_factor = 1.5;

/* Shifts of one class's cost, by which each group's cost moves at its own rate. */
struct cost_line {
    struct trip_cuts *cuts;
    const struct trip_model *model;
    int class;
    double rates[TRIP_MAX_GROUPS];
    double negligible; /* a shift that is not worth a pass over the trips */
};

/* The loss of the groups that move; by known cuts if its `derivative` is wanted. */
static double loss_at(const struct cost_line *line, double shift, double *derivative)
{
    double total = 0, costs[TRIP_MAX_CLASSES], slope[TRIP_MAX_CLASSES];
    for (int group = 0; group < line->model->groups; group++) {
        const struct trip_subset subset = line->cuts->groups[group];
        if (line->rates[group] == 0)
            continue;
        trip_model_costs(line->model, group, costs);
        costs[line->class] += shift * line->rates[group];
        total += derivative ? cuts_lower_bound(line->cuts, subset, costs, slope)
                            : cuts_separate(line->cuts, subset, costs);
        if (derivative)
            *derivative += slope[line->class] * line->rates[group];
    }
    return total;
}

/* The shift at which some group's cost reaches `bound`. */
static double line_end(const struct cost_line *line, double bound)
{
    double end = INFINITY, costs[TRIP_MAX_CLASSES];
    for (int group = 0; group < line->model->groups; group++) {
        trip_model_costs(line->model, group, costs);
        if (line->rates[group] > 0)
            end = fmin(end, fabs(bound - costs[line->class]) / line->rates[group]);
    }
    return bound == COST_CEILING ? end : -end;
}

/* The farthest shift towards `end` with a loss within `limit`, give or take `slack`. The loss is
 * convex and known cuts understate it, so Newton's method from outside never overshoots. */
static double reach(const struct cost_line *line, double end, double limit, double slack)
{
    double shift = end;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
            double derivative = 0;
            const double over = loss_at(line, shift, &derivative) - limit;
            if (over <= no_rise || derivative * end <= 0)
                break;
            shift -= over / derivative;
            if (shift * end <= 0 || fabs(shift) < line->negligible)
                return 0;
        }
        if (loss_at(line, shift, NULL) <= limit + slack)
            break;
    }
    return shift;
}

static void centre_cost(struct trip_cuts *cuts, struct trip_model *model, int objective, int class)
{
    struct cost_line line = {cuts, model, .class = class};
    double *cost = &model->objective_costs[objective][class];
    line.negligible = 0.01 * fabs(*cost);
    for (int group = 0; group < model->groups; group++)
        line.rates[group] = model->weights[group][objective];
    const bool attribute = cost_floor(model, class) < 0;
    const double down = fmax(line_end(&line, cost_floor(model, class)),
                             attribute ? -INFINITY : -*cost),
                 up = line_end(&line, COST_CEILING);
    if (isinf(up))
        return;
    const double loss = loss_at(&line, 0, NULL);
    const double least = reach(&line, down, loss, 0.01), most = reach(&line, up, loss, 0.01);
    if (least == most)
        return;
    const double low = *cost + least, high = *cost + most;
    double middle = sqrt(low * high);
    if (attribute) /* of no effect, if that fits */
        middle = most == up || least == down || low * high < 0 ? 0 : (low + high) / 2;
    else if (most == up && least == down)
        middle = mean_of(model->objective_costs[objective], model->classes - model->attributes);
    else if (most == up)
        middle = avoided_factor * low;
    middle = CLAMP(middle, low, high);
    if (loss_at(&line, middle - *cost, NULL) <= loss + no_rise)
        *cost = middle;
}

bool trip_centre(struct trip_cuts *cuts, struct trip_model *model, struct error *err)
{
    for (int objective = 0; objective < model->objectives; objective++)
        for (int j = 0; j < model->classes && !cancelled(cuts->cancel); j++)
            centre_cost(cuts, model, objective, j);
    return cuts_check_cancel(cuts, err);
}

static void note_walked(const struct trip_cuts *cuts, struct trip_subset subset,
                        struct cost_range *ranges)
{
    const struct trip_evidence *evidence = cuts->evidence;
    for (int i = 0; i < subset.count; i++) {
        const struct trip *trip = &evidence->list[cuts->source[subset.trips[i]]];
        for (int step = 1; step < trip->length - 1; step++)
            ranges[evidence->terrain[trip->map][evidence->steps[trip->first + step]]].walked = true;
    }
}

bool trip_ranges(struct trip_cuts *cuts, const struct trip_model *model, struct cost_range *ranges,
                 struct error *err)
{
    for (int group = 0; group < model->groups; group++, ranges += model->classes) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        const double scale = trip_walked_mean(cuts->evidence, costs);
        const double limit =
            (1 + small_share) * cuts_separate(cuts, cuts->groups[group], costs) + small_rise;
        const double slack = 0.25 * small_share * limit;
        for (int j = 0; j < model->classes && !cancelled(cuts->cancel); j++) {
            struct cost_line line = {cuts, model, .class = j};
            line.rates[group] = 1;
            const double down = line_end(&line, cost_floor(model, j)),
                         up = line_end(&line, COST_CEILING);
            const double least = reach(&line, down, limit, slack),
                         most = reach(&line, up, limit, slack);
            ranges[j] = (struct cost_range){
                .low = least == down ? (cost_floor(model, j) < 0 ? -INFINITY : 0)
                                     : (costs[j] + least) / scale,
                .high = most == up ? INFINITY : (costs[j] + most) / scale};
        }
        note_walked(cuts, cuts->groups[group], ranges);
    }
    return cuts_check_cancel(cuts, err);
}
