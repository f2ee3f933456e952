/* The search for unknown costs of a linear objective, whose forecast loss is a step function. It is
 * a cutting-plane method (Kelley 1960): search over the decisions known so far, solve at the costs
 * found, and add the decisions that come out, until there are no new ones.
 *
 * If some variables have quadratic terms there are always new ones, and a descent does most of the
 * work. The search then only brings back targets that are on the wrong side of a jump. */
#include "cost_pool.h"

enum { MAX_ROUNDS = 60, MAX_FAILURES = 6, MAX_SWEEPS = 4, HOPS = 8, MANY_TARGETS = 4000 };

/* Shares of the ranges. Over many targets a search only refines, as far steps would fill the pool.
 */
static const double WIDEST_MARGIN = 0.03, NARROWEST_MARGIN = 1e-7,
                    REFINING_RADIUS = 8.0 / MANY_TARGETS;

static const double GROSS_MISS = 20;

struct cost_search {
    struct cost_pool pool;
    struct unknown *ranges;   /* as the goal's, with all but the free costs held */
    double *forecasts;        /* (capacity, variables) at the best costs, or the last tried */
    double *terms, *observed; /* (1 + unknowns) */
    double *others, *proposal, *direction, *probe; /* (unknowns) */

    struct fit *fit;
    const struct fit_goal *goal;
    double mass, radius;
    struct rng rng;
};

struct cost_search *cost_search_new(const struct problem *problem, int capacity,
                                    struct arena *arena)
{
    const int p = problem->unknown_count;
    struct cost_search *search = ARENA_ARRAY(arena, struct cost_search, 1);
    if (!search)
        return NULL;
    struct cost_pool *pool = &search->pool;
    double **vectors[] = {&pool->widths,   &pool->normal,     &search->terms,     &search->observed,
                          &search->others, &search->proposal, &search->direction, &search->probe};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = ARENA_ARRAY(arena, double, 1 + p);
    pool->p = p;
    pool->first = ARENA_ARRAY(arena, int, capacity);
    pool->ranges = search->ranges = ARENA_ARRAY(arena, struct unknown, p);
    search->forecasts = arena_take(arena, capacity, problem->variable_count * sizeof(double));
    return search;
}

void cost_search_done(struct cost_search *search)
{
    free(search->pool.decisions);
    free(search->pool.terms);
    free(search->pool.breakpoints);
}

/* The objective at x, as a constant and a factor of each free cost. */
static void find_terms(const struct cost_search *search, int target, const double *x, double *terms)
{
    const struct problem *problem = search->fit->problem;
    const double sense = problem_factor(problem, 0, NULL);
    const struct situation situation =
        fit_query(problem, search->goal, target, search->others).situation;
    terms[0] = sense * problem_objective(problem, 0, situation, x);
    dense_zero(terms + 1, problem->unknown_count);
    for (int s = 0; s < problem->unknown_slot_count; s++) {
        const struct slot *slot = &problem->unknown_slots[s];
        if (slot->kind == SLOT_LINEAR && x[slot->column] != 0)
            slot_add_slopes(slot, situation, sense * x[slot->column], terms + 1, 1);
    }
    for (int k = 0; k < problem->unknown_count; k++)
        terms[1 + k] = search->pool.widths[k] > 0 ? terms[1 + k] : 0;
}

static double loss_of(const struct cost_search *search, int target, const double *x)
{
    const struct fit_goal *goal = search->goal;
    const size_t n = search->fit->problem->variable_count;
    return scaled_distance(x, goal->points + target * n, goal->scales, (int)n);
}

static void keep(struct cost_search *search, int target, const double *x)
{
    find_terms(search, target, x, search->terms);
    cost_pool_add(&search->pool, target, search->terms,
                  fit_mass(search->goal, target) * loss_of(search, target, x));
}

/* The true loss. The forecasts join the pool. */
static double try_costs(struct cost_search *search, const double *costs)
{
    const struct fit_goal *goal = search->goal;
    const size_t n = search->fit->problem->variable_count;
    const double loss = fit_evaluate(search->fit, goal, costs, 0, NULL, search->forecasts);
    for (int t = 0; isfinite(loss) && t < goal->count; t += fit_stride(goal))
        if (fit_mass(goal, t) > 0)
            keep(search, t, search->forecasts + t * n);
    return loss;
}

/* Finds better candidates for a target, with ever longer steps of the costs in its favour. */
static void probe_target(struct cost_search *search, int target, const double *costs)
{
    struct fit *fit = search->fit;
    const struct cost_pool *pool = &search->pool;
    const size_t n = fit->problem->variable_count;
    struct forward_query query = fit_query(fit->problem, search->goal, target, search->probe);
    query.sides = fit->centre_sides;
    memcpy(query.sides, fit->sides + target * (n + fit->problem->constraint_count),
           n + fit->problem->constraint_count);
    find_terms(search, target, search->goal->points + target * n, search->observed);
    dense_copy(search->probe, costs, pool->p);
    const double *x = search->forecasts + target * n;
    for (int shorter = 5; shorter >= 0; shorter--) {
        const double length = search->radius / pow(4, shorter);
        find_terms(search, target, x, search->terms);
        for (int k = 0; k < pool->p; k++)
            search->direction[k] =
                (search->terms[1 + k] - search->observed[1 + k]) * pool->widths[k];
        const double size = dense_largest(search->direction, pool->p);
        if (size == 0)
            return;
        for (int k = 0; k < pool->p; k++)
            search->probe[k] += length * search->direction[k] / size * pool->widths[k];
        fit_clamp(fit, search->probe);
        if (forward_solve(fit->forwards[0], &query) != QP_OPTIMAL)
            return;
        keep(search, target, x = forward_decision(fit->forwards[0]));
    }
}

/* Probes the targets whose forecasts, just made, are worse than the mean and the best known. */
static void probe_misses(struct cost_search *search, const double *costs, double mean)
{
    const struct fit_goal *goal = search->goal;
    const struct cost_pool *pool = &search->pool;
    const size_t n = search->fit->problem->variable_count;
    for (int t = 0; t < goal->count; t += fit_stride(goal)) {
        if (fit_mass(goal, t) <= 0)
            continue;
        double least = INFINITY;
        for (int c = pool->first[t]; c >= 0; c = pool->decisions[c].next)
            least = MIN(least, pool->decisions[c].loss / fit_mass(goal, t));
        if (least > mean / 2 && loss_of(search, t, search->forecasts + t * n) > mean)
            probe_target(search, t, costs);
    }
}

/* Line searches along each cost, along the costs' own ray, and in random directions. */
static void sweep(struct cost_search *search, bool centring, double *costs)
{
    struct cost_pool *pool = &search->pool;
    const int p = pool->p;
    bool better = true;
    for (int sweeps = 0; better && sweeps < MAX_SWEEPS; sweeps++) {
        better = false;
        for (int line = centring ? p : 0; line <= 2 * p; line++) {
            for (int k = 0; k < p; k++)
                search->direction[k] = pool->widths[k] == 0 ? 0
                                       : line < p  ? pool->widths[k] * rng_normal(&search->rng)
                                       : line == p ? costs[k]
                                                   : k == line - p - 1;
            better |=
                cost_pool_search_line(pool, search->direction, search->radius, centring, costs);
            fit_clamp(search->fit, costs);
        }
    }
}

/* The best costs over the pool, from `costs` or from the hinge loss at ever smaller margins. */
static void propose(struct cost_search *search, const double *costs)
{
    struct cost_pool *pool = &search->pool;
    double *separating = search->probe, least = INFINITY, *best = search->observed;
    dense_copy(separating, costs, pool->p);
    dense_copy(best, costs, pool->p);
    int stalls = 0;
    for (double margin = WIDEST_MARGIN * search->radius; margin > NARROWEST_MARGIN && stalls < 2;
         margin /= 8) {
        cost_pool_separate(pool, search->fit, margin, separating);
        const double loss = cost_pool_loss(pool, separating);
        stalls = loss < least ? 0 : stalls + 1;
        if (loss < least) {
            least = loss;
            dense_copy(best, separating, pool->p);
        }
    }
    sweep(search, false, best);
    dense_copy(search->proposal, costs, pool->p);
    sweep(search, false, search->proposal);
    if (cost_pool_loss(pool, best) < cost_pool_loss(pool, search->proposal) * (1 - 1e-9))
        dense_copy(search->proposal, best, pool->p);
}

/* Line searches stop where several costs must move together, so they start again from nearby. */
static void hop(struct cost_search *search)
{
    struct cost_pool *pool = &search->pool;
    double *trial = search->probe, least = cost_pool_loss(pool, search->proposal);
    for (int k = 0; k < HOPS && !cancelled(search->goal->cancel); k++) {
        const double share = search->radius * pow(10, rng_between(&search->rng, -3, -1.7));
        for (int l = 0; l < pool->p; l++)
            trial[l] = search->proposal[l] + share * pool->widths[l] * rng_normal(&search->rng);
        fit_clamp(search->fit, trial);
        sweep(search, false, trial);
        const double loss = cost_pool_loss(pool, trial);
        if (loss < least * (1 - 1e-9)) {
            least = loss;
            dense_copy(search->proposal, trial, pool->p);
        }
    }
}

/* Whether some forecast, just made, is far worse than their geometric mean. */
static bool has_gross_miss(const struct cost_search *search, double rounding)
{
    const struct fit_goal *goal = search->goal;
    const size_t n = search->fit->problem->variable_count;
    double logs = 0, worst = 0, count = 0;
    for (int t = 0; t < goal->count; t += fit_stride(goal)) {
        if (fit_mass(goal, t) > 0) {
            const double loss = loss_of(search, t, search->forecasts + t * n) + rounding;
            logs += log(loss);
            worst = MAX(worst, loss);
            count++;
        }
    }
    return worst > GROSS_MISS * exp(logs / count);
}

/* False if no cost is free. */
static bool begin(struct cost_search *search, const double *unknowns)
{
    const struct fit *fit = search->fit;
    struct cost_pool *pool = &search->pool;
    for (int k = 0; k < pool->p; k++) {
        search->ranges[k] = fit->ranges[k];
        if (!fit->stepwise[k])
            search->ranges[k].min = search->ranges[k].max = unknowns[k];
        pool->widths[k] = search->ranges[k].max - search->ranges[k].min;
        search->others[k] = pool->widths[k] > 0 ? 0 : unknowns[k];
    }
    search->mass = 0;
    for (int t = 0; t < search->goal->count; t += fit_stride(search->goal))
        search->mass += fit_mass(search->goal, t);
    pool->count = 0;
    pool->target_count = search->goal->count;
    memset(pool->first, -1, (size_t)pool->target_count * sizeof *pool->first);
    search->radius =
        search->goal->count / fit_stride(search->goal) > MANY_TARGETS ? REFINING_RADIUS : 1;
    search->rng = rng_from(0);
    return dense_largest(pool->widths, pool->p) > 0;
}

static double cut_planes(struct cost_search *search, bool centring, double *costs)
{
    const int p = search->pool.p;
    const double rounding = fit_rounding_loss(search->fit, search->goal);
    double best = try_costs(search, costs);
    const bool linear = problem_is_linear(search->fit->problem);
    bool moved = true;
    int failures = 0;
    for (int round = 0; round < MAX_ROUNDS && isfinite(best) && !cancelled(search->goal->cancel);
         round++) {
        if (centring) {
            dense_copy(search->proposal, costs, p);
            sweep(search, true, search->proposal);
        } else {
            if (best <= rounding + search->goal->enough)
                break;
            if (!linear && (moved ? !has_gross_miss(search, rounding) : ++failures == MAX_FAILURES))
                break;
            if (moved)
                probe_misses(search, costs, best);
            propose(search, costs);
            if (search->goal->thorough && memcmp(search->proposal, costs, p * sizeof *costs) == 0)
                hop(search);
            /* A pool underestimates the loss, as it lacks most alternatives. */
            const double hope = cost_pool_loss(&search->pool, search->proposal) / search->mass;
            if (search->goal->ceiling > 0 && hope > search->goal->ceiling && hope > best / 2 &&
                round > 0)
                break;
        }
        if (memcmp(search->proposal, costs, p * sizeof *costs) == 0)
            break;
        const int known = search->pool.count;
        const double loss = try_costs(search, search->proposal);
        moved = centring ? loss <= best * (1 + 1e-12) + rounding : loss < best * (1 - 1e-12);
        if (moved) {
            best = loss;
            dense_copy(costs, search->proposal, p);
        }
        if (isinf(loss)) /* as where the program is unbounded */
            search->radius /= 4;
        else if (search->pool.count == known && (centring ? round > 1 : !moved))
            break;
    }
    return best;
}

double fit_search_costs(struct fit *fit, const struct fit_goal *goal, bool centring, double loss,
                        double *unknowns)
{
    struct cost_search *search = fit->costs;
    if (!search || !goal->forecast || goal->centre)
        return loss;
    search->fit = fit;
    search->goal = goal;
    if (!begin(search, unknowns))
        return loss;
    const struct unknown *ranges = fit->ranges;
    fit->ranges = search->ranges;
    loss = cut_planes(search, centring, unknowns);
    fit->ranges = ranges;
    return loss;
}
