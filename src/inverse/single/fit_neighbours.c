/* Pricing, as in the simplex method, of steps into adjacent active sets, for one target and a
 * proximal term. The loss has no slope towards a constraint's wall until the wall is crossed, so
 * each wall is priced directly: the proximal cost of reaching it, against the loss saved behind it.
 */
#include "fit_state.h"

struct wall_pricing {
    struct fit *fit;
    const struct fit_goal *goal;
    struct forward *forward;
    const double *unknowns, *x;
    double gains[FIT_NEIGHBOURS];
    int count;
};

/* Turns fit->gradient into the cheapest way up it, without what a move against it cannot use.
 * Gives the steepness s: a fall of f then costs f²/2s in the proximal term. */
static double usable_gradient(const struct wall_pricing *pricing)
{
    const struct problem *problem = pricing->fit->problem;
    double *gradient = pricing->fit->gradient, steepness = 0;
    for (int k = 0; k < problem->unknown_count; k++) {
        if (gradient[k] > 0 ? pricing->unknowns[k] <= pricing->fit->ranges[k].min
                            : pricing->unknowns[k] >= pricing->fit->ranges[k].max)
            gradient[k] = 0;
        const double way = gradient[k] / fit_stiffness(pricing->goal, k);
        steepness += way * gradient[k];
        gradient[k] = way;
    }
    return steepness;
}

/* Keeps the point `length` against fit->gradient, if its gain is among the best. */
static void offer(struct wall_pricing *pricing, double length, double gain)
{
    const int p = pricing->fit->problem->unknown_count;
    double *points = pricing->fit->neighbours;
    if (!(gain > 0) ||
        (pricing->count == FIT_NEIGHBOURS && gain <= pricing->gains[FIT_NEIGHBOURS - 1]))
        return;
    pricing->count = MIN(pricing->count + 1, FIT_NEIGHBOURS);
    int place = pricing->count - 1;
    for (; place > 0 && pricing->gains[place - 1] < gain; place--) {
        pricing->gains[place] = pricing->gains[place - 1];
        dense_copy(points + place * p, points + (place - 1) * p, p);
    }
    pricing->gains[place] = gain;
    dense_copy(points + place * p, pricing->unknowns, p);
    dense_add(points + place * p, -length, pricing->fit->gradient, p);
    fit_clamp(pricing->fit, points + place * p);
}

/* Once the multiplier has fallen to zero, x slides along the constraint's edge. */
static void price_leaving(struct wall_pricing *pricing, int constraint)
{
    const struct level *level = &pricing->forward->levels[0];
    const int n = level->qp.variables,
              side = forward_moving_side(pricing->forward, level, constraint);
    const double *edge = qp_edge(&level->solver, constraint), *scales = pricing->goal->scales;
    double towards = 0, length = 0, *qx = pricing->fit->weighted[0];
    for (int i = 0; i < n; i++) {
        const double weighted = scales ? edge[i] / (scales[i] * scales[i]) : edge[i];
        towards += side * weighted * (pricing->goal->points[i] - pricing->x[i]);
        length += weighted * edge[i];
    }
    if (towards <= 0)
        return;
    dense_zero(qx, n);
    dense_add_rows(qx, edge, level->qp.quadratic, n, n);
    for (int k = 0; k < pricing->fit->problem->unknown_count; k++)
        pricing->fit->gradient[k] = side * (dense_dot(edge, pricing->forward->tilts + k * n, n) +
                                            dense_dot(qx, pricing->forward->jacobian + k * n, n));
    const double steepness = usable_gradient(pricing);
    if (steepness == 0)
        return;
    const double price = 1 / (2 * steepness);
    const double multiplier = side * level->solver.multipliers[constraint];
    const double curvature = dense_dot(qx, edge, n);
    const double slide =
        (towards - price * multiplier * curvature) / (length + price * curvature * curvature);
    const double fall = multiplier + curvature * slide;
    if (slide > 0)
        offer(pricing, fall / steepness,
              slide * (2 * towards - slide * length) - price * fall * fall);
}

/* Once an end that the unknowns move has reached x, it pushes x along the constraint's normal. */
static void price_entering(struct wall_pricing *pricing, int constraint)
{
    const struct level *level = &pricing->forward->levels[0];
    const struct qp *qp = &level->qp;
    const int n = qp->variables, p = pricing->fit->problem->unknown_count;
    const double *shifts = pricing->forward->shifts + constraint, *scales = pricing->goal->scales;
    bool moved = false;
    for (int k = 0; k < p; k++)
        moved |= shifts[k * (n + qp->rows)] != 0;
    if (!moved)
        return;
    const int side = forward_moving_side(pricing->forward, level, constraint);
    const double value = qp_activity(qp, constraint, pricing->x);
    const double room =
        side == QP_AT_LOWER ? value - qp->lower[constraint] : qp->upper[constraint] - value;
    const double inwards = side * (qp_activity(qp, constraint, pricing->goal->points) - value);
    for (int k = 0; k < p; k++)
        pricing->fit->gradient[k] =
            side * (qp_activity(qp, constraint, pricing->forward->jacobian + k * n) -
                    shifts[k * (n + qp->rows)]);
    const double steepness = usable_gradient(pricing);
    double norm = 0;
    for (int i = 0; i < n; i++) {
        const double entry =
            constraint < n ? i == constraint : qp->matrix[(constraint - n) * n + i];
        norm += entry * entry * (scales ? scales[i] * scales[i] : 1);
    }
    if (steepness == 0 || norm == 0)
        return;
    const double price = 1 / (2 * steepness);
    const double push = (inwards / norm - price * room) / (1 / norm + price), fall = room + push;
    if (push > 0)
        offer(pricing, fall / steepness, push * (2 * inwards - push) / norm - price * fall * fall);
}

int fit_find_neighbours(struct fit *fit, const struct fit_goal *goal, const double *unknowns)
{
    struct forward *forward = fit->forwards[0];
    const struct level *level = &forward->levels[0];
    struct wall_pricing pricing = {fit, goal, forward, unknowns, .x = forward_decision(forward)};
    if (forward->depth > 1)
        forward_differentiate(forward, 0);
    for (int i = 0; i < level->qp.variables + level->qp.rows; i++) {
        if (level->qp.lower[i] == level->qp.upper[i])
            continue;
        if (level->solver.sides[i])
            price_leaving(&pricing, i);
        else
            price_entering(&pricing, i);
    }
    return pricing.count;
}
