/* Any sensors whose prices add up to no more than a sum: a 0-1 knapsack. */
#include <math.h>

#include "limits.h"

static bool is_chosen(const struct acquire_settings *settings)
{
    return settings->spend >= 0;
}

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    struct limits *limits = acquirer->state;
    if (!(limits->variable_of = ARENA_ARRAY(&acquirer->arena, int, acquirer->layout.count)))
        return FAIL_MEMORY(err);
    double cheapest = INFINITY;
    milp_add_row(&limits->milp, NULL, -INFINITY, settings->spend);
    for (int i = 0; i < acquirer->layout.count; i++) {
        limits->variable_of[i] = milp_add_variable(&limits->milp, NULL);
        milp_add_term(&limits->milp, 0, i, acquirer->prices[i]);
        if (!acquirer->closed[i] && !acquirer->known[i])
            cheapest = fmin(cheapest, acquirer->prices[i]);
    }
    if (isinf(cheapest))
        return FAIL(err, "--spend has nothing to buy: none of the %s has a price", acquirer->noun);
    if (cheapest > settings->spend)
        return FAIL(err, "--spend %.10g buys nothing: the cheapest of the %s costs %.10g",
                    settings->spend, acquirer->noun, cheapest);
    return limits_pose(acquirer, err);
}

const struct acquire_method spend_method = {"spend",      sizeof(struct limits), is_chosen,   setup,
                                            limits_solve, limits_adopt,          limits_close};
