/* Two searches over known decisions. Minimum error rate training (Och 2003) minimises the loss
 * exactly along a line: each target's choice follows the lower envelope of its candidates'
 * objectives. The squared hinge loss of a structured support vector machine (Tsochantaridis et al.
 * 2005),
 *
 *     Σ (l(x) − l(x*)) max(0, margin − distance of θ from the tie between x and x*)²,
 *
 * with x* a target's best candidate, is convex, and is zero where every x* is chosen. */
#include "cost_pool.h"

/* Relative: objectives and losses that count as equal, and the narrowest stretch worth having. */
static const double SAME = 1e-9, NARROWEST = 1e-8;

enum { NEWTON_STEPS = 20, HALVINGS = 12 };

static const double *terms_of(const struct cost_pool *pool, int candidate)
{
    return pool->terms + (size_t)candidate * (1 + pool->p);
}

static double objective_of(const struct cost_pool *pool, int candidate, const double *costs)
{
    const double *terms = terms_of(pool, candidate);
    return terms[0] + dense_dot(terms + 1, costs, pool->p);
}

static bool is_same(double a, double b)
{
    return fabs(a - b) <= SAME * (fabs(a) + fabs(b));
}

static bool is_contested(const struct cost_pool *pool, int target)
{
    return pool->first[target] >= 0 && pool->decisions[pool->first[target]].next >= 0;
}

static bool grow(struct cost_pool *pool)
{
    if (pool->capacity > INT32_MAX / 4)
        return false;
    const size_t room = 2 * (size_t)pool->capacity + 256;
    void *decisions = reallocarray(pool->decisions, room, sizeof *pool->decisions);
    void *terms = reallocarray(pool->terms, room, (1 + pool->p) * sizeof *pool->terms);
    void *breakpoints = reallocarray(pool->breakpoints, room + 1, sizeof *pool->breakpoints);
    pool->decisions = decisions ? decisions : pool->decisions;
    pool->terms = terms ? terms : pool->terms;
    pool->breakpoints = breakpoints ? breakpoints : pool->breakpoints;
    if (decisions && terms && breakpoints)
        pool->capacity = (int)room;
    return pool->count < pool->capacity;
}

void cost_pool_add(struct cost_pool *pool, int target, const double *terms, double loss)
{
    for (int c = pool->first[target]; c >= 0; c = pool->decisions[c].next) {
        const double *known = terms_of(pool, c);
        double gap = fabs(known[0] - terms[0]), size = fabs(terms[0]);
        for (int k = 0; k < pool->p; k++) {
            gap += fabs(known[1 + k] - terms[1 + k]) * pool->widths[k];
            size += fabs(terms[1 + k]) * pool->widths[k];
        }
        if (gap <= SAME * size)
            return;
    }
    if (pool->count == pool->capacity && !grow(pool))
        return;
    dense_copy(pool->terms + (size_t)pool->count * (1 + pool->p), terms, 1 + pool->p);
    pool->decisions[pool->count] = (struct pooled_decision){pool->first[target], loss};
    pool->first[target] = pool->count++;
}

double cost_pool_loss(const struct cost_pool *pool, const double *costs)
{
    double sum = 0;
    for (int t = 0; t < pool->target_count; t++) {
        double least = INFINITY, loss = 0;
        for (int c = pool->first[t]; c >= 0; c = pool->decisions[c].next) {
            const double objective = objective_of(pool, c, costs);
            if (isfinite(least) && is_same(objective, least)) {
                loss = MAX(loss, pool->decisions[c].loss);
            } else if (objective < least) {
                least = objective;
                loss = pool->decisions[c].loss;
            }
        }
        sum += loss;
    }
    return sum;
}

/* A candidate's objective along the line. */
struct objective_line {
    double height, slope, loss;
};

enum { MOST_LINES = 256 }; /* of one target; the newest count */

/* Adds where, between `low` and `high`, the target's choice changes. */
static int trace_envelope(const struct cost_pool *pool, int target, const double *costs,
                          const double *direction, double low, double high,
                          struct loss_breakpoint *found)
{
    struct objective_line lines[MOST_LINES];
    int count = 0, chosen = 0, breaks = 0;
    for (int c = pool->first[target]; c >= 0 && count < MOST_LINES; c = pool->decisions[c].next) {
        const struct objective_line line = {objective_of(pool, c, costs),
                                            dense_dot(terms_of(pool, c) + 1, direction, pool->p),
                                            pool->decisions[c].loss};
        int same = 0;
        while (same < count && !(is_same(lines[same].slope, line.slope) &&
                                 is_same(lines[same].height, line.height)))
            same++;
        if (same == count || line.loss > lines[same].loss)
            lines[same] = line;
        count += same == count;
    }
    for (int i = 1; i < count; i++)
        if (lines[i].height + low * lines[i].slope <
            lines[chosen].height + low * lines[chosen].slope)
            chosen = i;
    while (count > 1) {
        const struct objective_line now = lines[chosen];
        double nearest = high;
        for (int i = 0; i < count; i++) {
            if (lines[i].slope >= now.slope)
                continue;
            const double at = (lines[i].height - now.height) / (now.slope - lines[i].slope);
            if (at < nearest) {
                nearest = at;
                chosen = i;
            }
        }
        if (nearest == high)
            break;
        low = MAX(low, nearest);
        found[breaks++] = (struct loss_breakpoint){low, lines[chosen].loss - now.loss};
    }
    return breaks;
}

static int compare_breakpoints(const void *a, const void *b)
{
    const struct loss_breakpoint *first = a, *second = b;
    return first->at != second->at ? dense_compare(&first->at, &second->at)
                                   : dense_compare(&first->change, &second->change);
}

bool cost_pool_search_line(struct cost_pool *pool, const double *direction, double radius,
                           bool centring, double *costs)
{
    double low = -INFINITY, high = INFINITY, speed = 0;
    for (int k = 0; k < pool->p; k++) {
        if (direction[k] == 0)
            continue;
        const double down = (pool->ranges[k].min - costs[k]) / direction[k];
        const double up = (pool->ranges[k].max - costs[k]) / direction[k];
        low = MAX(low, MIN(down, up));
        high = MIN(high, MAX(down, up));
        speed = MAX(speed, fabs(direction[k]) / pool->widths[k]);
    }
    if (speed == 0 || pool->count == 0)
        return false;
    low = MAX(low, -radius / speed);
    high = MIN(high, radius / speed);
    struct loss_breakpoint *breakpoints = pool->breakpoints;
    int count = 0;
    for (int t = 0; t < pool->target_count; t++)
        if (is_contested(pool, t))
            count += trace_envelope(pool, t, costs, direction, low, high, breakpoints + count);
    qsort(breakpoints, (size_t)count, sizeof *breakpoints, compare_breakpoints);
    breakpoints[count++] = (struct loss_breakpoint){high, 0};

    /* Losses are counted from that at `low`. Of equal stretches, the nearest is taken. */
    double noise = 0, loss = 0, least = INFINITY, here = -INFINITY, middle = 0, away = INFINITY;
    for (int i = 0; i < count; i++)
        noise += 1e-13 * fabs(breakpoints[i].change);
    for (int i = 0; i < count; low = breakpoints[i].at, loss += breakpoints[i++].change) {
        const double end = breakpoints[i].at, narrow = NARROWEST / speed;
        const double distance = MAX(0, MAX(low, -end));
        if (end - low <= narrow)
            continue;
        if (distance <= narrow)
            here = MAX(here, loss);
        if (loss < least - noise || (loss <= least + noise && distance < away)) {
            least = loss;
            middle = (low + end) / 2;
            away = distance;
        }
    }
    const bool better = least < here - noise;
    if (better || (centring && least <= here + noise))
        dense_add(costs, middle, direction, pool->p);
    return better;
}

/* Adds one target's squared hinge loss to the model. */
static void add_hinges(const struct cost_pool *pool, int target, double margin, const double *costs,
                       bool slopes, struct loss_model *model)
{
    const int p = pool->p;
    const struct pooled_decision *decisions = pool->decisions;
    int best = pool->first[target];
    for (int c = best; c >= 0; c = decisions[c].next)
        best = decisions[c].loss < decisions[best].loss ? c : best;
    const double *wanted = terms_of(pool, best);
    for (int c = pool->first[target]; c >= 0; c = decisions[c].next) {
        const double *other = terms_of(pool, c);
        double squares = 0, lead = other[0] - wanted[0];
        for (int k = 0; k < p; k++) {
            const double difference = other[1 + k] - wanted[1 + k];
            pool->normal[k] = difference;
            lead += difference * costs[k];
            squares += difference * difference * pool->widths[k] * pool->widths[k];
        }
        const double shortfall = margin * sqrt(squares) - lead;
        if (shortfall <= 0 || squares <= SAME * SAME * lead * lead)
            continue;
        const double weight = (decisions[c].loss - decisions[best].loss) / squares;
        model->loss += weight * shortfall * shortfall;
        for (int k = 0; slopes && k < p; k++) {
            model->slope[k] -= weight * shortfall * pool->normal[k];
            dense_add(model->gram + k * p, weight * pool->normal[k], pool->normal, p);
        }
    }
}

static double hinge_loss(const struct cost_pool *pool, double margin, const double *costs,
                         bool slopes, struct loss_model *model)
{
    model->loss = 0;
    dense_zero(model->slope, slopes * pool->p);
    dense_zero(model->gram, slopes * pool->p * pool->p);
    for (int t = 0; t < pool->target_count; t++)
        if (is_contested(pool, t))
            add_hinges(pool, t, margin, costs, slopes, model);
    return model->loss;
}

/* Newton's method, with backtracking. */
void cost_pool_separate(struct cost_pool *pool, struct fit *fit, double margin, double *costs)
{
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const double loss = hinge_loss(pool, margin, costs, true, &fit->here);
        if (fit_step(fit, &(struct fit_goal){0}, costs, INFINITY) <= 1e-3 * loss)
            return;
        double *trial = fit->trial, reached;
        for (int halvings = 0;
             (reached = hinge_loss(pool, margin, trial, false, &fit->there)) >= loss; halvings++) {
            if (halvings == HALVINGS)
                return;
            for (int k = 0; k < pool->p; k++)
                trial[k] = (trial[k] + costs[k]) / 2;
        }
        dense_copy(costs, trial, pool->p);
        if (reached <= 1e-12 * loss)
            return;
    }
}
