/* Local search: Gauss-Newton steps, then moves of stepwise costs and to adjacent active sets. */
#include "../integer/integer_search.h"
#include "fit_state.h"

/* Gains below these shares of the value end a descent. */
static const double FINE = 1e-9, ENOUGH_FOR_UPDATE = 1e-5;

enum { MAX_JUMPS = 12, ITERATIONS_AFTER_JUMP = 4 };

/* Moves to the first neighbouring active set that turns out better. */
static bool jump(struct fit *fit, const struct fit_goal *goal, double *unknowns,
                 struct fit_result *best)
{
    const int p = fit->problem->unknown_count;
    const struct gauss_newton descent = {ITERATIONS_AFTER_JUMP, .tolerance = ENOUGH_FOR_UPDATE};
    if (!fit->at_best && isinf(fit_evaluate(fit, goal, unknowns, 0, &fit->here, NULL)))
        return false;
    const int count = fit_find_neighbours(fit, goal, unknowns);
    for (int i = 0; i < count; i++) {
        double *neighbour = fit->neighbours + i * p;
        const struct fit_result result = fit_gauss_newton(fit, goal, descent, neighbour);
        if (result.value < best->value * (1 - ENOUGH_FOR_UPDATE)) {
            dense_copy(unknowns, neighbour, p);
            *best = result;
            return true;
        }
    }
    return false;
}

struct fit_result fit_descend(struct fit *fit, const struct fit_goal *goal, int iterations,
                              double *unknowns)
{
    if (fit->integer) {
        const bool converged =
            integer_search_run(fit->integer, goal, fit->forwards[0], iterations, unknowns);
        const double loss = fit_loss(fit, goal, unknowns, NULL);
        return (struct fit_result){loss, loss, .converged = converged};
    }
    const bool update = goal->count == 1 && goal->centre && goal->proximal > 0;
    const struct gauss_newton descent = {iterations,
                                         .tolerance = update ? ENOUGH_FOR_UPDATE : FINE};
    fit_begin(fit, goal);
    struct fit_result best = fit_gauss_newton(fit, goal, descent, unknowns);
    if (best.converged && isfinite(best.loss) &&
        fit_search_costs(fit, goal, false, best.loss, unknowns) < best.loss * (1 - FINE))
        best = fit_gauss_newton(fit, goal, descent, unknowns);
    for (int jumps = 0; update && isfinite(best.loss) && jumps < MAX_JUMPS; jumps++)
        if (!jump(fit, goal, unknowns, &best))
            break;
    return best;
}
