/* Spatial branch and bound with a Lagrangian decomposition (Guignard and Kim 1987), for many
 * targets and few unknowns. In a box with the centre c,
 *
 *     Σ lᵢ(θ) ≥ Σ min [lᵢ(θᵢ) − gᵢ'(θᵢ − c)] + min Σ gᵢ'(θ − c).
 *
 * Within a box each target may choose its own unknowns, at a price: the slope of its loss at the
 * centre. The prices cancel where the loss is stationary, so the bound is tight to second order. */
#include "fit_state.h"

/* Relative: what counts as no better than the best, and the narrowest box. */
static const double GAP = 1e-6, NARROWEST = 1e-10;

struct box {
    double low[FIT_BOX_MAX_UNKNOWNS], high[FIT_BOX_MAX_UNKNOWNS], centre[FIT_BOX_MAX_UNKNOWNS];
};

struct box_search {
    struct fit *fit;
    const struct fit_goal *goal;
    int p;
    double *unknowns;
    long nodes;
    struct fit_result best;
};

/* Active sets hold on convex regions, so the one in fit->centre_sides holds throughout if it does
 * at the corners. */
static bool keeps_active_set(struct box_search *search, int target, const struct box *box)
{
    struct fit *fit = search->fit;
    const size_t size = (size_t)fit->problem->variable_count + fit->problem->constraint_count;
    double corner[FIT_BOX_MAX_UNKNOWNS];
    struct forward_query query = fit_query(fit->problem, search->goal, target, corner);
    query.sides = fit->sides + target * size;
    memcpy(query.sides, fit->centre_sides, size);
    for (int code = 0; code < 1 << search->p; code++) {
        for (int k = 0; k < search->p; k++)
            corner[k] = code >> k & 1 ? box->high[k] : box->low[k];
        if (forward_solve(fit->forwards[0], &query) != QP_OPTIMAL ||
            forward_has_ties(fit->forwards[0]) || memcmp(query.sides, fit->centre_sides, size) != 0)
            return false;
    }
    return true;
}

/* The least of the target's loss in the box, less its tangent at the centre if `priced`. Adds the
 * tangent's slope to `slopes`. */
static double least_loss(struct box_search *search, int target, const struct box *box, bool priced,
                         double *slopes)
{
    struct fit *fit = search->fit;
    const int n = fit->problem->variable_count;
    const struct fit_goal row = fit_goal_row(fit->problem, search->goal, target);
    struct forward_query query = fit_query(fit->problem, &row, 0, box->centre);
    query.sides = fit->centre_sides;
    query.fresh = true;
    double slope[FIT_BOX_MAX_UNKNOWNS] = {0}, loss = INFINITY;
    if (forward_solve(fit->forwards[0], &query) == QP_OPTIMAL) {
        const double *x = forward_decision(fit->forwards[0]);
        const double *jacobian = forward_jacobian(fit->forwards[0]);
        loss = scaled_distance(x, row.points, row.scales, n);
        for (int k = 0; priced && k < search->p; k++)
            for (int i = 0; i < n; i++)
                slope[k] += 2 * jacobian[k * n + i] * (x[i] - row.points[i]) /
                            (row.scales ? row.scales[i] * row.scales[i] : 1);
    }
    dense_add(slopes, 1, slope, search->p);
    if (priced && isfinite(loss) && keeps_active_set(search, target, box))
        return loss;
    return fit_exact_bound(fit, &row, &(struct priced_box){box->low, box->high, box->centre, slope},
                           loss);
}

static bool is_pruned(const struct box_search *search, double bound)
{
    return bound >= search->best.value * (1 - GAP) - 1e-14;
}

/* How far a tangent falls from the centre to the lowest corner. */
static double fall(const struct box_search *search, const struct box *box, const double *slope)
{
    double sum = 0;
    for (int k = 0; k < search->p; k++)
        sum += fabs(slope[k]) * (box->high[k] - box->centre[k]);
    return sum;
}

static bool rules_out(struct box_search *search, const struct box *box)
{
    struct fit *fit = search->fit;
    double loss = fit_evaluate(fit, search->goal, box->centre, 0, &fit->here, NULL);
    if (loss < search->best.value) {
        dense_copy(search->unknowns, box->centre, search->p);
        search->best.value = search->best.loss =
            fit_descend(fit, search->goal, FIT_ITERATIONS, search->unknowns).loss;
        return false;
    }
    /* No target's least loss is above its loss at the centre. */
    if (!is_pruned(search, loss - 2 * fall(search, box, fit->here.slope)))
        return false;
    double sum = 0, slopes[FIT_BOX_MAX_UNKNOWNS] = {0};
    for (int t = 0; t < search->goal->count; t++)
        sum += least_loss(search, t, box, isfinite(loss), slopes);
    return is_pruned(search, (sum - fall(search, box, slopes)) / search->goal->count);
}

/* True if nothing in the box beats the best. */
static bool search_box(struct box_search *search, struct box box)
{
    int widest = 0;
    double share = 0;
    for (int k = 0; k < search->p; k++) {
        const struct unknown *range = &search->fit->ranges[k];
        box.centre[k] = (box.low[k] + box.high[k]) / 2;
        if (box.high[k] - box.low[k] > share * (range->max - range->min)) {
            share = (box.high[k] - box.low[k]) / (range->max - range->min);
            widest = k;
        }
    }
    if (is_pruned(search, 0))
        return true;
    if (search->best.nodes++ >= search->nodes || cancelled(search->goal->cancel))
        return false;
    fit_report(search->fit, (double)search->best.nodes / (double)search->nodes);
    if (rules_out(search, &box))
        return true;
    if (share < NARROWEST)
        return false;
    struct box lower = box, upper = box;
    lower.high[widest] = upper.low[widest] = box.centre[widest];
    /* The half without the best goes first: only there can much be gained. */
    const bool best_is_low = search->unknowns[widest] < box.centre[widest];
    return search_box(search, best_is_low ? upper : lower) &&
           search_box(search, best_is_low ? lower : upper);
}

bool fit_split_boxes(struct fit *fit, const struct fit_goal *goal, long nodes, double *unknowns,
                     struct fit_result *result, struct error *err)
{
    if (!fit_exact_reserve(fit, 1))
        return FAIL_MEMORY(err);
    struct box_search search = {fit, goal, fit->problem->unknown_count, .nodes = nodes};
    search.unknowns = unknowns;
    search.best = fit_descend(fit, goal, FIT_ITERATIONS, unknowns);
    struct box box = {0};
    for (int k = 0; k < search.p; k++) {
        box.low[k] = fit->ranges[k].min;
        box.high[k] = fit->ranges[k].max;
    }
    const bool global = search_box(&search, box);
    *result = search.best;
    result->global = global;
    return true;
}
