/* Multistart, and continuation (Allgower and Georg) on the proximal forward problem
 *
 *     x(θ, ρ) = argmin f(x, u, θ) + ρ/2 ‖x − z‖²,  ρ → 0.
 *
 * They leave the flat pieces of the loss, where a descent has no slope to follow: the vertices of a
 * linear program, and constraints that do not bind. */
#include "fit_state.h"

enum { SAMPLE = 250, ITERATIONS_PER_PULL = 8, ITERATIONS_PER_ATTEMPT = 30 };

/* The pull falls by a factor from step to step, down to a share of the first. The loss of a linear
 * program has no slope of its own, and takes the finer steps. */
static const double FINE_RATIO = 0.5, COARSE_RATIO = 0.15, LAST_PULL = 4e-4;

/* Shares of the value: gains that end a descent, and the least that makes an attempt better. */
static const double ROUGH = 1e-5, FINE = 1e-9, BETTER = 1e-6;

static double value_at(struct fit *fit, const struct fit_goal *goal, const double *unknowns)
{
    return fit_evaluate(fit, goal, unknowns, 0, NULL, NULL) +
           fit_proximal_term(fit, goal, unknowns);
}

/* A pull that matches the objective's gradient at the distance of the present loss. */
static double first_pull(struct fit *fit, const struct fit_goal *goal, const double *unknowns)
{
    const int n = fit->problem->variable_count;
    double squares = 0, mass = 0;
    dense_zero(fit->mean, n);
    for (int t = 0; t < goal->count; t += fit_stride(goal)) {
        if (fit_mass(goal, t) <= 0)
            continue;
        const struct level *level = fit_pose_at_target(fit, goal, t, unknowns)->levels;
        for (int i = 0; i < n; i++) {
            const double qx = dense_dot(level->qp.quadratic + i * n, level->solver.x, n);
            const double size = fabs(qx) + fabs(level->qp.linear[i]);
            squares += fit_mass(goal, t) * pow(goal->scales ? size * goal->scales[i] : size, 2);
        }
        mass += fit_mass(goal, t);
        for (int i = 0; i < n; i++)
            fit->mean[i] += (level->solver.x[i] - fit->mean[i]) * fit_mass(goal, t) / mass;
    }
    const double pull = sqrt(squares / mass / fit_evaluate(fit, goal, unknowns, 0, NULL, NULL));
    return isnormal(pull) ? pull : 1;
}

/* With a strong pull the loss has a slope everywhere; as the pull fades it becomes the true loss.
 * Any two steps point at a pull of zero, which is how a tie between vertices is hit exactly.
 *
 * A pull towards each target gives nearly the residual of the optimality conditions, which favours
 * small costs and ties; one towards their mean has the opposite leaning. */
static void descend_smoothed(struct fit *fit, const struct fit_goal *goal, bool to_mean,
                             double share, double *unknowns)
{
    const int p = fit->problem->unknown_count;
    const double pull = first_pull(fit, goal, unknowns);
    const double ratio = problem_is_linear(fit->problem) ? FINE_RATIO : COARSE_RATIO;
    struct fit_goal free_goal = *goal;
    free_goal.centre = NULL;
    fit->anchor = to_mean ? fit->mean : NULL;
    double lowest = INFINITY;
    dense_copy(fit->other, unknowns, p);
    for (int step = 0; share * pow(ratio, step) >= LAST_PULL; step++) {
        const struct gauss_newton descent = {ITERATIONS_PER_PULL, ROUGH,
                                             pull * share * pow(ratio, step)};
        dense_copy(fit->previous, fit->other, p);
        fit_gauss_newton(fit, step == 0 ? &free_goal : goal, descent, fit->other);
        for (int k = 0; k < p; k++)
            fit->previous[k] =
                fit->other[k] + (fit->other[k] - fit->previous[k]) * ratio / (1 - ratio);
        fit_clamp(fit, fit->previous);
        const double *points[] = {fit->other, fit->previous};
        for (int i = 0; i < COUNT_OF(points); i++) {
            const double value = value_at(fit, goal, points[i]);
            if (value < lowest) {
                lowest = value;
                dense_copy(unknowns, points[i], p);
            }
        }
    }
}

/* A value at any order of magnitude from a place that matters: the start, or an end of the range.
 * Wide ranges hold their good values in a narrow part that a uniform draw would miss. */
static double draw_near(const struct unknown *range, struct rng *rng)
{
    const double start = CLAMP(range->start, range->min, range->max);
    const double small = fabs(range->min) < fabs(range->max) ? range->min : range->max;
    if (rng_below(rng, 3) == 0)
        return start;
    const double from = range->min < 0 && range->max > 0 ? 0 : small;
    const double end = rng_between(rng, range->min, range->max);
    return from + (end - from) * pow(10, rng_between(rng, -4, 0));
}

/* Draws again while some program has no optimum, more and more often at the ends of the ranges,
 * where constraints are loosest. */
static double draw_start(struct fit *fit, const struct fit_goal *goal, bool near, struct rng *rng,
                         double *unknowns)
{
    enum { DRAWS = 32 };
    double loss = INFINITY;
    for (int draw = 0; draw < DRAWS && isinf(loss); draw++) {
        for (int k = 0; k < fit->problem->unknown_count; k++) {
            const struct unknown *range = &fit->ranges[k];
            const double margin = (range->max - range->min) * draw / DRAWS;
            unknowns[k] = near && draw < DRAWS / 4
                              ? draw_near(range, rng)
                              : rng_between(rng, range->min - margin, range->max + margin);
        }
        fit_clamp(fit, unknowns);
        loss = fit_evaluate(fit, goal, unknowns, 0, NULL, NULL);
    }
    return loss;
}

/* The best of a few starts near the places that matter. */
static void draw_best_start(struct fit *fit, const struct fit_goal *goal, struct rng *rng,
                            double *unknowns)
{
    enum { STARTS = 6 };
    double lowest = draw_start(fit, goal, true, rng, unknowns);
    for (int start = 1; start < STARTS; start++) {
        const double loss = draw_start(fit, goal, true, rng, fit->other);
        if (loss < lowest) {
            lowest = loss;
            dense_copy(unknowns, fit->other, fit->problem->unknown_count);
        }
    }
}

/* Basin hopping (Wales and Doye 1997): each unknown grows or shrinks by a factor of its own, and
 * those of quadratic terms also by a shared one, which changes how sharply decisions respond. */
static void hop(struct fit *fit, struct rng *rng, double *unknowns)
{
    const double shared = 1.5 * rng_normal(rng);
    for (int k = 0; k < fit->problem->unknown_count; k++) {
        const struct unknown *range = &fit->ranges[k];
        if (rng_below(rng, 6) == 0)
            unknowns[k] = CLAMP(range->start, range->min, range->max);
        else
            unknowns[k] *=
                exp(pow(10, rng_between(rng, -2, 0)) * rng_normal(rng) + fit->curving[k] * shared);
    }
    fit_clamp(fit, unknowns);
}

/* A descent, and then the search for the costs that it cannot move. */
static struct fit_result settle(struct fit *fit, const struct fit_goal *goal,
                                struct gauss_newton descent, double *unknowns)
{
    struct fit_result result = fit_gauss_newton(fit, goal, descent, unknowns);
    const double loss = isfinite(result.loss)
                            ? fit_search_costs(fit, goal, false, result.loss, unknowns)
                            : INFINITY;
    return loss < result.loss ? fit_gauss_newton(fit, goal, descent, unknowns) : result;
}

/* A random search nearby, for the last few targets on the wrong vertex: they give no slope. */
static void search_nearby(struct fit *fit, const struct fit_goal *goal, struct rng *rng,
                          double *unknowns)
{
    enum { TRIALS = 120 };
    const int p = fit->problem->unknown_count;
    double lowest = value_at(fit, goal, unknowns);
    for (int trial = 0; trial < TRIALS; trial++) {
        const double share = pow(10, rng_between(rng, -3, -1));
        const int surely = rng_below(rng, p);
        for (int k = 0; k < p; k++) {
            const struct unknown *range = &fit->ranges[k];
            const bool moves = k == surely || trial % 2;
            fit->other[k] =
                unknowns[k] + moves * share * (range->max - range->min) * rng_normal(rng);
        }
        fit_clamp(fit, fit->other);
        const double value = value_at(fit, goal, fit->other);
        if (value <= lowest) {
            lowest = value;
            dense_copy(unknowns, fit->other, p);
        }
    }
}

/* Continuation in the curvature: the unknowns of quadratic terms change by `factor` again and
 * again, and the others follow. Nearly linear objectives lie in a valley too narrow to hit at
 * random. An exponent nears its max instead. */
static void follow_curvature(struct fit *fit, const struct fit_goal *goal, double factor,
                             double *unknowns)
{
    enum { STEPS = 6, ITERATIONS = 4 };
    const int p = fit->problem->unknown_count;
    const struct unknown *ranges = fit->ranges;
    double lowest = INFINITY, *point = fit->other;
    dense_copy(point, unknowns, p);
    for (int step = 0; step < STEPS; step++) {
        for (int k = 0; k < p; k++) {
            const double flattest =
                fit->problem->unknowns[k].kinds & 1 << SLOT_EXPONENT ? ranges[k].max : 0;
            fit->narrowed[k] = ranges[k];
            if (fit->curving[k])
                fit->narrowed[k].min = fit->narrowed[k].max = point[k] =
                    CLAMP(flattest + factor * (point[k] - flattest), ranges[k].min, ranges[k].max);
        }
        fit->ranges = fit->narrowed;
        const double value =
            fit_gauss_newton(fit, goal, (struct gauss_newton){ITERATIONS, .tolerance = ROUGH},
                             point)
                .value;
        fit->ranges = ranges;
        if (value < lowest) {
            lowest = value;
            dense_copy(unknowns, point, p);
        }
    }
}

static struct fit_result attempt_from(struct fit *fit, const struct fit_goal *goal, int attempt,
                                      struct rng rng, double *unknowns)
{
    /* Where every variable has a logarithm or a power, the loss needs no smoothing. */
    const bool smooth = fit->problem->term_count >= fit->problem->variable_count;
    const bool late = smooth
                          ? attempt % 4 != 1
                          : goal->forecast && attempt >= FIT_THOROUGH_ATTEMPTS && attempt % 16 != 0;
    const bool near = late || (goal->forecast && attempt > 1 && attempt % 3 == 1);
    const bool curving = memchr(fit->curving, true, (size_t)fit->problem->unknown_count);
    if (smooth && curving && attempt == 3)
        follow_curvature(fit, goal, 0.4, unknowns);
    else if (late && curving && attempt % 8 == 5)
        follow_curvature(fit, goal, rng_between(&rng, 0.2, 0.6), unknowns);
    else if (late && attempt % 2)
        hop(fit, &rng, unknowns);
    else if (attempt % 4 == 3 && problem_is_linear(fit->problem) && !(goal->forecast && fit->costs))
        search_nearby(fit, goal, &rng, unknowns);
    else if (near)
        draw_best_start(fit, goal, &rng, unknowns);
    else if (attempt > 1 || (attempt == 1 && !fit_make_tight(fit, goal, unknowns)))
        draw_start(fit, goal, false, &rng, unknowns);
    if (attempt % 4 == 0 && goal->forecast && !goal->centre)
        fit_enclose_targets(fit, goal, unknowns);
    static const double first_shares[] = {1, 1, 0.3, 0.3, 0.1, 0.1};
    const int period = problem_is_linear(fit->problem) ? 2 : 3, turn = attempt / period;
    if (attempt % period == 0 && !late && !smooth)
        descend_smoothed(fit, goal, turn % 2, first_shares[turn % COUNT_OF(first_shares)],
                         unknowns);
    return settle(fit, goal, (struct gauss_newton){ITERATIONS_PER_ATTEMPT, .tolerance = ROUGH},
                  unknowns);
}

/* Of many targets, an attempt is tried on a sample, and on all only if it beats what the present
 * unknowns reach on that sample. */
static void improve(struct fit *fit, const struct fit_goal *goal, int attempt, struct rng rng,
                    double *unknowns, struct fit_result *best)
{
    const int p = fit->problem->unknown_count;
    struct fit_goal sample = *goal;
    if (fit->integer) /* its search is convex */
        return;
    if (isfinite(best->value))
        sample.stride = MAX(fit_stride(goal), goal->count / MAX(SAMPLE, 10 * p));
    dense_copy(fit->candidate, unknowns, p);
    const double reached = attempt_from(fit, &sample, attempt, rng, fit->candidate).value;
    double other = best->value;
    if (fit_stride(&sample) > fit_stride(goal)) {
        const struct gauss_newton descent = {ITERATIONS_PER_ATTEMPT, .tolerance = ROUGH};
        dense_copy(fit->other, unknowns, p);
        other = settle(fit, &sample, descent, fit->other).value;
    }
    if (!(reached < other * (1 - BETTER)) && attempt > 0)
        return;
    const struct fit_result result =
        settle(fit, goal, (struct gauss_newton){FIT_ITERATIONS, .tolerance = FINE}, fit->candidate);
    if (result.value < best->value * (1 - BETTER)) {
        dense_copy(unknowns, fit->candidate, p);
        *best = result;
    }
}

struct fit_result fit_restart(struct fit *fit, const struct fit_goal *goal, int attempt,
                              struct rng rng, double *unknowns)
{
    struct fit_result best = {.loss = fit_loss(fit, goal, unknowns, NULL), .converged = true};
    best.value = best.loss + fit_proximal_term(fit, goal, unknowns);
    improve(fit, goal, attempt, rng, unknowns, &best);
    return best;
}

struct fit_result fit_local(struct fit *fit, const struct fit_goal *goal, int restarts,
                            struct rng rng, double *unknowns)
{
    struct fit_result best = fit_descend(fit, goal, FIT_ITERATIONS, unknowns);
    for (int attempt = 0; attempt < restarts && best.value > fit_rounding_loss(fit, goal) &&
                          !cancelled(goal->cancel);
         attempt++)
        improve(fit, goal, attempt, rng_fork(rng, (uint64_t)attempt), unknowns, &best);
    return best;
}
