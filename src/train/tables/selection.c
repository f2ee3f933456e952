/* Greedy L-optimal design (Fedorov 1972; Das and Kempe 2011): choose the sensors S that lower
 *
 *   tr(H Σ),  with Σ = Σ_θθ − Σ_θS (Σ_SS + λI)⁻¹ Σ_Sθ the covariance of the costs given S.
 *
 * H is the covariance of the best decisions, so an error counts as far as it tells one likely
 * decision from another. With H = I this is forward selection by squared error. */
#include "selection.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* Multiplications that swaps may spend. */
static const double swap_effort = 2e10;

/* Elimination takes time as the cube of the features, and must gain this share to count. */
enum { MOST_ELIMINATED = 1024 };
static const double clear_gain = 0.05;

/* It has this share of the ridge, which would swamp the difference of two like sensors. */
static const float slight_ridge = 0.02F;

void selection_allocate(struct sensor_selection *s, struct arena *arena)
{
    const struct model_shape *shape = &s->regression->shape;
    const size_t features = (size_t)s->regression->feature_count;
    const size_t widest = (size_t)shape->readings * s->regression->kinds;
    conditional_init(&s->conditional, s->regression, arena);
    s->projected = ARENA_ARRAY(arena, float, features * s->rank + 2 * (size_t)shape->costs);
    s->whitened = ARENA_ARRAY(arena, double, features *features);
    s->explained = ARENA_ARRAY(arena, double, features * s->rank);
    s->residual = ARENA_ARRAY(arena, double, features * s->rank);
    s->precision = ARENA_ARRAY(arena, double, features *features);
    s->block = ARENA_ARRAY(arena, double, widest *widest);
    s->worth = ARENA_ARRAY(arena, double, shape->sensors);
    s->rewards = ARENA_ARRAY(arena, double, shape->sensors);
    s->seen = ARENA_ARRAY(arena, uint8_t, shape->sensors);
    s->trial = arena_take(arena, route_size(shape->sensors), 1);
    s->best = arena_take(arena, route_size(shape->sensors), 1);
}

void selection_prepare(struct sensor_selection *s)
{
    const struct regression *r = s->regression;
    const struct targets *t = &r->targets;
    const int costs = r->shape.costs, features = r->feature_count;
    /* How a cost moves with its standardised target, on average. */
    float *slopes = s->projected + (size_t)features * s->rank, *row = slopes + costs;
    for (int i = 0; i < costs; i++)
        slopes[i] =
            t->scale[i] *
            (t->sign[i] != 0 ? t->sign[i] * expf(t->centre[i] + t->scale[i] * t->scale[i] / 2) : 1);
    for (int j = 0; j < features; j++) {
        float *projected = s->projected + (size_t)j * s->rank;
        float *scaled = s->directions ? row : projected;
        for (int i = 0; i < costs; i++)
            scaled[i] = slopes[i] * t->covariance[(size_t)j * costs + i];
        if (s->directions)
            cblas_sgemv(CblasRowMajor, CblasNoTrans, s->rank, costs, 1, s->directions, costs,
                        scaled, 1, 0, projected, 1);
    }
}

/* tr(X⁻¹ Y Yᵀ) for X (count, count), of which the lower half is read, and Y (count, columns). It
 * overwrites both. */
static double whitened_square(double *x, double *y, int count, int columns)
{
    if (count == 1)
        return *x > 0 ? dense_dot(y, y, columns) / *x : 0;
    if (count == 0 || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', count, x, count) != 0)
        return 0;
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, count, columns, 1,
                x, count, y, columns);
    return dense_dot(y, y, count * columns);
}

static double gain_of(const struct sensor_selection *s, int sensor, double chance)
{
    const struct regression *r = s->regression;
    const int first = r->first[sensor], width = r->first[sensor + 1] - first,
              features = r->feature_count;
    int used = 0;
    for (int a = 0; a < width; a++) {
        used += r->features[first + a].gain != 0;
        for (int b = 0; b <= a; b++)
            s->block[a * width + b] = r->covariance[(size_t)(first + a) * features + first + b] +
                                      (a == b ? r->choice->ridge : 0) -
                                      cblas_ddot(s->conditional.count, s->whitened + first + a,
                                                 features, s->whitened + first + b, features);
    }
    return whitened_square(s->block, s->residual + (size_t)first * s->rank, width, s->rank) -
           used * chance;
}

/* The sensor's features are `width` of those in use, from `first` on. */
static double loss_of_dropping(const struct sensor_selection *s, int first, int width)
{
    for (int a = 0; a < width; a++)
        dense_copy(s->block + a * width,
                   s->precision + (size_t)(first + a) * s->conditional.count + first, width);
    return whitened_square(s->block, s->explained + (size_t)first * s->rank, width, s->rank);
}

/* What regressing on noise would explain with each feature. No sensor gets credit for that. */
static double chance_of(const struct sensor_selection *s, double explained)
{
    return MAX(s->total - explained, 0) / s->rows;
}

double selection_explained(struct sensor_selection *s, const uint8_t *seen)
{
    conditional_set(&s->conditional, s->regression, seen);
    conditional_whiten(&s->conditional, s->projected, s->rank, s->explained);
    const double explained = dense_dot(s->explained, s->explained, s->conditional.count * s->rank);
    return explained - s->conditional.count * chance_of(s, explained);
}

double selection_measure(struct sensor_selection *s, const uint8_t *seen)
{
    const struct regression *r = s->regression;
    const struct conditional *conditional = &s->conditional;
    const int features = r->feature_count, rank = s->rank;
    const double explained = selection_explained(s, seen), chance = chance_of(s, explained);
    conditional_whiten(conditional, r->covariance, features, s->whitened);

    for (size_t i = 0; i < (size_t)features * rank; i++)
        s->residual[i] = s->projected[i];
    if (conditional->count > 0)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, features, rank, conditional->count, -1,
                    s->whitened, features, s->explained, rank, 1, s->residual, rank);
    conditional_finish(conditional, rank, s->explained);
    conditional_invert(conditional, s->precision);
    for (int sensor = 0, end = 0; sensor < r->shape.sensors; sensor++) {
        const int first = end;
        while (end < conditional->count && conditional->features[end] < r->first[sensor + 1])
            end++;
        s->worth[sensor] = seen[sensor]
                               ? loss_of_dropping(s, first, end - first) - (end - first) * chance
                               : gain_of(s, sensor, chance);
    }
    return explained;
}

/* The greatest size of a worth among the sensors that are seen, or among the others. */
static double worth_scale(const struct sensor_selection *s, const uint8_t *seen, bool of_seen)
{
    double largest = 1e-300;
    for (int i = 0; i < s->regression->shape.sensors; i++)
        if (seen[i] == of_seen && s->prices[i] > 0)
            largest = MAX(largest, fabs(s->worth[i]));
    return largest;
}

void selection_rewards(const struct sensor_selection *s, const uint8_t *seen, double *rewards)
{
    const int sensors = s->regression->shape.sensors;
    const double kept = worth_scale(s, seen, true);
    double sum = 1e-300;
    for (int i = 0; i < sensors; i++)
        sum += seen[i] ? 0 : fabs(s->worth[i]);
    /* All others together are worth less than any that is seen. */
    for (int i = 0; i < sensors; i++)
        rewards[i] = seen[i] ? 1 + CLAMP(s->worth[i] / kept, 0, 1) : 0.9 * s->worth[i] / sum;
}

void selection_pi(struct sensor_selection *s, const uint8_t *seen, double *pi)
{
    selection_measure(s, seen);
    const double scale = MAX(worth_scale(s, seen, true), worth_scale(s, seen, false));
    for (int i = 0; i < s->regression->shape.sensors; i++)
        pi[i] = (seen[i] ? 0.1 : -1) + 0.9 * CLAMP(s->worth[i] / scale, 0, 1);
}

/* Of the sensors that the solver would add, marks the best as seen, and returns whether there was
 * one. */
static bool take_best(const struct sensor_selection *s, bool per_price)
{
    int best = -1;
    double most = -INFINITY;
    for (int i = 0; i < s->regression->shape.sensors; i++) {
        const double merit = s->worth[i] / (per_price && s->prices[i] > 0 ? s->prices[i] : 1);
        if (s->trial->seen[i] && !s->seen[i] && merit > most) {
            most = merit;
            best = i;
        }
    }
    if (best >= 0)
        s->seen[best] = 1;
    return best >= 0;
}

/* Adds to `seen` until `trial` holds no more, and gives what that explains. The solver proposes a
 * whole feasible set, so any limit is kept. `banned` is a sensor to do without, or -1. */
static bool complete(struct sensor_selection *s, struct acquirer *acquirer, bool per_price,
                     int banned, double *explained, struct error *err)
{
    for (bool grew = true; grew;) {
        *explained = selection_measure(s, s->seen);
        selection_rewards(s, s->seen, s->rewards);
        if (banned >= 0)
            s->rewards[banned] = -1;
        if (!acquirer_solve(acquirer, &(struct acquire_request){.rewards = s->rewards}, s->trial,
                            err))
            return false;
        grew = take_best(s, per_price);
        for (int more = s->conditional.count / 64; more > 0;
             more--) /* large sets grow by a share */
            take_best(s, per_price);
    }
    if (memcmp(s->seen, s->trial->seen, (size_t)s->regression->shape.sensors) != 0)
        *explained = selection_explained(s, s->trial->seen);
    return true;
}

/* Fedorov's exchange: drops each sensor of `best` in turn, and completes the rest without it. */
static bool exchange(struct sensor_selection *s, struct acquirer *acquirer, bool per_price,
                     double *explained, struct error *err)
{
    const int sensors = s->regression->shape.sensors;
    const double used = 1 + s->conditional.count;
    double tries =
        MIN(swap_effort / (2 * used * s->regression->feature_count * (used + s->rank)), 4 * used);
    for (int i = 0, unchanged = 0; unchanged < sensors && tries > 0;
         i = (i + 1) % sensors, unchanged++) {
        if (!s->best->seen[i] || s->prices[i] == 0)
            continue;
        double found;
        tries--;
        memcpy(s->seen, s->best->seen, (size_t)sensors);
        s->seen[i] = 0;
        if (!complete(s, acquirer, per_price, i, &found, err))
            return false;
        if (found > *explained + 1e-9 * fabs(*explained)) {
            *explained = found;
            memcpy(s->best, s->trial, route_size(sensors));
            unchanged = 0;
        }
    }
    return true;
}

/* Backward elimination finds sensors that tell only together, as an inflow and an outflow do. From
 * all, it drops those of least worth until the solver takes the rest. */
static bool eliminate(struct sensor_selection *s, struct acquirer *acquirer, double *explained,
                      struct error *err)
{
    const int sensors = s->regression->shape.sensors;
    memset(s->seen, 1, (size_t)sensors);
    for (int left = sensors; left > 0;) {
        selection_measure(s, s->seen);
        selection_rewards(s, s->seen, s->rewards);
        if (!acquirer_solve(acquirer, &(struct acquire_request){.rewards = s->rewards}, s->trial,
                            err))
            return false;
        int excess = 0;
        for (int i = 0; i < sensors; i++)
            excess += s->seen[i] && !s->trial->seen[i];
        if (excess == 0)
            break;
        for (int drops = 1 + excess / 4; drops > 0; drops--, left--) {
            int worst = -1;
            for (int i = 0; i < sensors; i++)
                if (s->seen[i] && !s->trial->seen[i] &&
                    (worst < 0 || s->worth[i] < s->worth[worst]))
                    worst = i;
            s->seen[worst] = 0;
        }
    }
    return complete(s, acquirer, false, -1, explained, err);
}

static bool try_elimination(struct sensor_selection *s, struct acquirer *acquirer,
                            struct route *route, struct error *err)
{
    const double forward = selection_explained(s, route->seen);
    double explained;
    if (!eliminate(s, acquirer, &explained, err))
        return false;
    if (!(explained > forward + clear_gain * fabs(forward)))
        return true;
    memcpy(s->best, s->trial, route_size(s->regression->shape.sensors));
    if (!exchange(s, acquirer, false, &explained, err))
        return false;
    memcpy(route, s->best, route_size(s->regression->shape.sensors));
    return true;
}

/* With prices, the better of two rules is within a constant of the best (Khuller et al. 1999). */
bool selection_greedy(struct sensor_selection *s, struct acquirer *acquirer, bool swaps,
                      struct route *route, struct error *err)
{
    const int sensors = s->regression->shape.sensors;
    double most = -INFINITY, dearest = 0, cheapest = INFINITY;
    for (int i = 0; i < sensors; i++) {
        dearest = MAX(dearest, s->prices[i]);
        cheapest = s->prices[i] > 0 ? MIN(cheapest, s->prices[i]) : cheapest;
    }
    for (int per_price = 0; per_price <= (cheapest < dearest); per_price++) {
        double explained;
        for (int i = 0; i < sensors; i++)
            s->seen[i] = s->prices[i] == 0;
        if (!complete(s, acquirer, per_price, -1, &explained, err))
            return false;
        memcpy(s->best, s->trial, route_size(sensors));
        if (swaps && !exchange(s, acquirer, per_price, &explained, err))
            return false;
        if (!(explained <= most))
            memcpy(route, s->best, route_size(sensors));
        most = MAX(most, explained);
    }
    if (!swaps || s->regression->feature_count > MIN(MOST_ELIMINATED, s->rows / 2))
        return true;
    const float ridge = s->regression->choice->ridge;
    s->regression->choice->ridge = MAX(slight_ridge * ridge, 1e-5F);
    const bool ok = try_elimination(s, acquirer, route, err);
    s->regression->choice->ridge = ridge;
    return ok;
}
