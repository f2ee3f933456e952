/* The conditional logit (McFadden 1974), with lapses (Wichmann and Hill 2001):
 *
 *     P(y) = (1 − ε) / (1 + Σₓ exp(−β gap(x, θ))) + ε / K,  for K feasible decisions.
 *
 * Without lapses, minus its logarithm is convex in β and βθ, in which the ranges of θ are linear
 * constraints. Newton's method takes steps β ← β(1 + b), θ ← θ + u/(1 + b). Lapses are fitted by
 * expectation-maximisation. */
#include "logit.h"

#include "opo/base/macros.h"

enum { MAX_STEPS = 80, MAX_HALVINGS = 25 };

/* Stands for K where the decisions were not counted. */
static const double UNCOUNTED = 1000;

/* Below this misfit every decision but the lapses is best, and the likelihood rises with β for
 * ever. A penalty on log β then keeps it finite, so that θ goes where all are clearly best. */
static const double SEPARATED = M_LN2, PENALTY = 0.3;

/* A step changes β by at most this factor. */
static const double GROWTH = 8;

/* Beaten decisions are seldom short by more than this over β, so a higher β is a poor start. */
static const double SHARPEST = 4;

static const double MOST_LAPSES = 0.5, NEGLIGIBLE = 18, DAMPING = 1e-9;

/* Gains in the log likelihood that end a search: an estimate's, and a refit's. */
static const double FINE = 1e-6, ROUGH = 2e-3;

void logit_init(struct logit *logit, const struct choice_sets *sets, struct arena *arena)
{
    const int d = 1 + sets->problem->unknown_count;
    logit->sets = sets;
    qp_init(&logit->step, d, 2 * d, arena);
    qp_solver_init(&logit->solver, d, 2 * d, arena);
    logit->curvature = ARENA_ARRAY(arena, double, d *d);
    double **vectors[] = {&logit->slope, &logit->mean, &logit->features, &logit->units,
                          &logit->trial};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = ARENA_ARRAY(arena, double, d);
}

double logit_low_precision(const struct logit *logit, const double *unknowns)
{
    const struct choice_sets *sets = logit->sets;
    const int p = sets->problem->unknown_count;
    double gaps = 0, reach = 0, count = 0;
    for (const struct choice_set *set = sets->rows; set < sets->rows + sets->count; set++)
        for (int a = 0; a < set->count; a++, count++) {
            const double *terms = choice_terms(set, a, p);
            gaps += fabs(choice_gap(terms, unknowns, p));
            for (int k = 0; k < p; k++)
                reach += fabs(terms[1 + k]) *
                         (sets->problem->unknowns[k].max - sets->problem->unknowns[k].min);
        }
    return gaps > 0 ? count / gaps : reach > 0 ? 10 * count / reach : 1;
}

/* The lower triangle. */
static void add_square(double *matrix, double factor, const double *vector, int d)
{
    for (int k = 0; k < d; k++)
        dense_add(matrix + k * d, factor * vector[k], vector, k + 1);
}

/* Fills the sets' gaps. Gives the mean amount by which beaten decisions are beaten, or 0. */
static double find_gaps(const struct choice_sets *sets, const struct fit_goal *goal,
                        const double *unknowns)
{
    const int p = sets->problem->unknown_count;
    double shortfall = 0, beaten = 0;
    for (struct choice_set *set = sets->rows; set < sets->rows + MIN(goal->count, sets->count);
         set++) {
        double least = INFINITY;
        for (int a = 0; a < set->count; a++) {
            set->gaps[a] = choice_gap(choice_terms(set, a, p), unknowns, p);
            least = MIN(least, set->gaps[a]);
        }
        set->least = least;
        shortfall -= MIN(least, 0);
        beaten += least < 0;
    }
    return shortfall / MAX(beaten, 1);
}

/* At the sets' gaps, with the slope and the curvature by the first d of b and u. */
static struct logit_sums evaluate(struct logit *logit, const struct fit_goal *goal,
                                  struct logit_noise noise, int d)
{
    const int p = logit->sets->problem->unknown_count;
    const double beta = noise.precision;
    double odds[PROBLEM_MAX_VARIABLES];
    struct logit_sums sums = {0};
    dense_zero(logit->slope, d);
    dense_zero(logit->curvature, d * d);
    for (int i = 0; i < MIN(goal->count, logit->sets->count); i++) {
        const struct choice_set *set = &logit->sets->rows[i];
        const double mass = goal->masses ? goal->masses[i] : 1;
        if (mass == 0 || set->count == 0)
            continue;
        const double *gaps = set->gaps, least = set->least, shift = beta * MIN(least, 0);
        const int count = beta * least < NEGLIGIBLE ? set->count : 0;
        double total = exp(shift);
        for (int a = 0; a < count; a++) {
            const double excess = beta * gaps[a] - shift;
            total += odds[a] = excess < NEGLIGIBLE ? exp(-excess) : 0;
        }
        const double surprisal = log(total) - shift;
        const double lapse = noise.lapses / (set->complete ? set->count + 1 : UNCOUNTED);
        const double chance = lapse > 0 ? (1 - noise.lapses) * exp(-surprisal) + lapse : 1;
        const double weight = mass * (1 - lapse / chance);
        sums.value += mass * (lapse > 0 ? -log(chance) : surprisal);
        sums.misfit += weight * surprisal;
        sums.mass += mass;
        sums.lapsed += mass - weight;
        sums.beaten += least > 0 ? 0 : mass;
        if (d == 0 || count == 0 || weight < DAMPING)
            continue;
        dense_zero(logit->mean, d);
        for (int a = 0; a < set->count; a++) {
            if (odds[a] == 0)
                continue;
            if (d == 1) {
                logit->mean[0] += odds[a] / total * gaps[a];
                logit->curvature[0] += weight * beta * beta * odds[a] / total * gaps[a] * gaps[a];
                continue;
            }
            dense_copy(logit->features, choice_terms(set, a, p), d);
            logit->features[0] = gaps[a];
            dense_add(logit->mean, odds[a] / total, logit->features, d);
            add_square(logit->curvature, weight * beta * beta * odds[a] / total, logit->features,
                       d);
        }
        dense_add(logit->slope, -weight * beta, logit->mean, d);
        add_square(logit->curvature, -weight * beta * beta, logit->mean, d);
    }
    return sums;
}

struct logit_sums logit_evaluate(struct logit *logit, const struct fit_goal *goal,
                                 const double *unknowns, struct logit_noise noise)
{
    find_gaps(logit->sets, goal, unknowns);
    return evaluate(logit, goal, noise, 0);
}

/* Leaves (b, u) in the solver, in `units`. Gives the gain that it promises. */
static double newton_step(struct logit *logit, const struct unknown *ranges, const double *unknowns,
                          int d)
{
    struct qp *step = &logit->step;
    double *units = logit->units;
    step->variables = d;
    step->rows = 2 * (d - 1);
    qp_clear(step);
    for (int k = 0; k < d; k++) {
        const double width = k ? ranges[k - 1].max - ranges[k - 1].min : 1;
        units[k] =
            width / sqrt(MAX(logit->curvature[k * d + k], 0) * width * width + 1e3 * DAMPING);
        for (int l = 0; l < k; l++)
            step->quadratic[k * d + l] = step->quadratic[l * d + k] =
                logit->curvature[k * d + l] * units[k] * units[l];
        step->quadratic[k * d + k] = 1 + DAMPING;
        step->linear[k] = logit->slope[k] * units[k];
    }
    step->lower[0] = (1 / GROWTH - 1) / units[0];
    step->upper[0] = (GROWTH - 1) / units[0];
    for (int r = 0; r < step->rows; r++) {
        const int k = r / 2;
        if (units[1 + k] == 0)
            continue;
        const double room = ((r % 2 ? ranges[k].max : ranges[k].min) - unknowns[k]) / units[1 + k];
        step->matrix[r * d] = -room * units[0];
        step->matrix[r * d + 1 + k] = 1;
        (r % 2 ? step->upper : step->lower)[d + r] = room;
    }
    qp_guess(&logit->solver, step, NULL);
    return qp_solve(&logit->solver, step) == QP_OPTIMAL ? -qp_objective(step, logit->solver.x) : 0;
}

/* Puts in logit->trial the unknowns after this share of the step, and gives b. */
static double try_step(struct logit *logit, const struct unknown *ranges, const double *unknowns,
                       double share)
{
    const double *x = logit->solver.x, b = share * x[0] * logit->units[0];
    dense_copy(logit->trial, unknowns, logit->sets->problem->unknown_count);
    for (int k = 0; k < logit->step.variables - 1; k++)
        logit->trial[k] = CLAMP(unknowns[k] + share * x[1 + k] * logit->units[1 + k] / (1 + b),
                                ranges[k].min, ranges[k].max);
    return b;
}

struct logit_sums logit_maximise(struct logit *logit, const struct fit_goal *goal,
                                 enum logit_freedom freedom, double *unknowns,
                                 struct logit_noise *noise)
{
    const struct problem *problem = logit->sets->problem;
    const struct unknown *ranges = goal->ranges ? goal->ranges : problem->unknowns;
    const int p = problem->unknown_count, d = freedom == LOGIT_PRECISION ? 1 : 1 + p;
    const bool refit = goal->ranges || goal->masses;
    const double tolerance = refit && d > 1 ? ROUGH : FINE;
    const double shortfall = find_gaps(logit->sets, goal, unknowns);
    if (d == 1 && noise->lapses == 0 && noise->precision * shortfall > SHARPEST)
        noise->precision = SHARPEST / shortfall;
    struct logit_sums now = evaluate(logit, goal, *noise, d);
    for (int steps = 0; steps < MAX_STEPS && !cancelled(goal->cancel); steps++) {
        if (now.beaten == 0 && (refit || d == 1))
            break;
        const double penalty = now.misfit < SEPARATED && d > 1 && !refit ? PENALTY : 0;
        logit->slope[0] += penalty;
        const double promised = newton_step(logit, ranges, unknowns, d);
        if (promised <= tolerance)
            break;
        struct logit_noise next = *noise;
        if (freedom == LOGIT_LAPSES)
            next.lapses = MIN(now.lapsed / now.mass, MOST_LAPSES);
        struct logit_sums then;
        int halvings = 0;
        for (; halvings < MAX_HALVINGS; halvings++) {
            const double b = try_step(logit, ranges, unknowns, ldexp(1, -halvings));
            next.precision = noise->precision * (1 + b);
            if (d > 1)
                find_gaps(logit->sets, goal, logit->trial);
            then = evaluate(logit, goal, next, d);
            if (then.value + penalty * b < now.value && (penalty == 0 || then.misfit < SEPARATED))
                break;
        }
        if (halvings == MAX_HALVINGS)
            break;
        dense_copy(unknowns, logit->trial, p);
        *noise = next;
        now = then;
    }
    return now;
}
