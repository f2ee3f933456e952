/* The perturbations ("kicks") of the iterated local search in restarts.c. */
#include "search.h"

enum { FIT_STEPS = 4, BISECTIONS = 6, TIE_TARGETS = 5, TIE_NODES = 150 };

typedef void perturbation_move(struct perturbation *kick);

/* The step between neighbouring weightings. */
static double spacing(const struct perturbation *kick)
{
    const struct imop_workspace *work = kick->work;
    const int last = kick->objectives - 1;
    return work->clusters > 1 ? fabs(work->weights[last] - work->weights[2 * last + 1]) : 1;
}

/* The smoothed loss, if it comes first, also moves unknowns on which the loss is flat. */
static void fit_targets(struct perturbation *kick, bool smoothly)
{
    const struct fit_goal goal = work_goal(kick->work);
    if (goal.count > 0 && smoothly)
        fit_restart(kick->work->fit, &goal, 0, kick->rng, kick->result->unknowns);
    else if (goal.count > 0)
        fit_descend(kick->work->fit, &goal, FIT_STEPS, kick->result->unknowns);
}

/* Ranges are often far too wide, so a third of the draws shrink towards zero by up to 1,000 times.
 */
static void draw_unknowns(struct perturbation *kick, double chance)
{
    const struct problem *problem = kick->work->problem;
    const int certain = rng_below(&kick->rng, problem->unknown_count);
    const double shrink = pow(10, fmin(rng_between(&kick->rng, -3, 6), 0));
    for (int u = 0; u < problem->unknown_count; u++) {
        const struct unknown *range = &problem->unknowns[u];
        const double origin = CLAMP(0, range->min, range->max);
        if (rng_uniform(&kick->rng) < chance || u == certain)
            kick->result->unknowns[u] =
                origin + shrink * (rng_between(&kick->rng, range->min, range->max) - origin);
    }
}

static void draw_all(struct perturbation *kick)
{
    draw_unknowns(kick, 1);
}

static void draw_some(struct perturbation *kick)
{
    draw_unknowns(kick, 0.15);
    if (rng_below(&kick->rng, 2))
        fit_targets(kick, false);
}

/* Gives the targets, in their order, the weights of people spread evenly from `from` to `to`. */
static void spread_weights(struct imop_workspace *work, double from, double to)
{
    double total = 0, passed = 0;
    for (int t = 0; t < work->targets; t++)
        total += work->target_masses[t];
    for (int t = 0; t < work->targets; t++) {
        const double share = (passed + work->target_masses[t] / 2) / total;
        work->target_weights[2 * t] = from + share * (to - from);
        work->target_weights[2 * t + 1] = 1 - work->target_weights[2 * t];
        passed += work->target_masses[t];
    }
}

/* Each weight w becomes stretch × w + shift, back on the simplex. */
static void map_weights(struct perturbation *kick, const double *stretch, const double *shift)
{
    const int objectives = kick->objectives;
    for (int t = 0; t < kick->work->targets; t++) {
        double *weights = kick->work->target_weights + t * objectives, total = 0;
        for (int j = 0; j < objectives; j++)
            total += weights[j] = fmax(weights[j] * stretch[j] + shift[j], 1e-4);
        for (int j = 0; j < objectives; j++)
            weights[j] /= total;
    }
}

/* The Pareto set is right, but the weightings lie along it at the wrong pace. */
static void warp(struct perturbation *kick)
{
    const double size = spacing(kick) * exp(rng_between(&kick->rng, -1, 1.2));
    double shift[PROBLEM_MAX_OBJECTIVES], stretch[PROBLEM_MAX_OBJECTIVES];
    for (int j = 0; j < kick->objectives; j++) {
        shift[j] = size * rng_normal(&kick->rng);
        stretch[j] = exp(2 * size * rng_normal(&kick->rng));
    }
    map_weights(kick, stretch, shift);
    fit_targets(kick, false);
}

/* Each cluster has its neighbour's weighting, all along or towards one end. */
static void slide(struct perturbation *kick)
{
    const int objectives = kick->objectives, a = rng_below(&kick->rng, objectives);
    const int b = (a + 1 + rng_below(&kick->rng, objectives - 1)) % objectives;
    double shift[PROBLEM_MAX_OBJECTIVES] = {0}, stretch[PROBLEM_MAX_OBJECTIVES];
    for (int j = 0; j < objectives; j++)
        stretch[j] = 1;
    shift[a] = rng_below(&kick->rng, 2) ? spacing(kick) : -spacing(kick);
    shift[b] = rng_below(&kick->rng, 2) ? -shift[a] : 0;
    map_weights(kick, stretch, shift);
    fit_targets(kick, false);
}

static void swap_weights(struct perturbation *kick)
{
    const int objectives = kick->objectives, a = rng_below(&kick->rng, objectives);
    const int b = (a + 1 + rng_below(&kick->rng, objectives - 1)) % objectives;
    for (int t = 0; t < kick->work->targets; t++) {
        double *weights = kick->work->target_weights + t * objectives;
        const double held = weights[a];
        weights[a] = weights[b];
        weights[b] = held;
    }
}

/* Two objectives have each other's part. */
static void swap(struct perturbation *kick)
{
    swap_weights(kick);
    fit_targets(kick, true);
}

static void smooth(struct perturbation *kick)
{
    fit_targets(kick, true);
}

/* Keeps only the clusters' order, and fits it from random unknowns. */
static void respread(struct perturbation *kick)
{
    struct rng *rng = &kick->rng;
    draw_unknowns(kick, 1);
    if (kick->objectives == 2)
        spread_weights(kick->work, 0.4 * pow(rng_uniform(rng), 3),
                       1 - 0.4 * pow(rng_uniform(rng), 3));
    if (rng_below(rng, 2))
        swap_weights(kick);
    fit_targets(kick, rng_below(rng, 4) == 0);
}

static bool has_effect(struct perturbation *kick, const struct fit_goal *goal, int unknown,
                       double value, double loss)
{
    kick->result->unknowns[unknown] = value;
    return !(fabs(fit_loss(kick->work->fit, goal, kick->result->unknowns, NULL) - loss) <=
             1e-9 * loss);
}

/* An unknown has no effect, as in a constraint that does not bind, and so no slope. Take it a
 * little past the value where its effect begins. */
static void activate(struct perturbation *kick)
{
    const struct problem *problem = kick->work->problem;
    const struct fit_goal goal = work_goal(kick->work);
    const double loss = fit_loss(kick->work->fit, &goal, kick->base->unknowns, NULL);
    const int first = rng_below(&kick->rng, 2 * problem->unknown_count);
    for (int i = 0; i < 2 * problem->unknown_count; i++) {
        const int way = (first + i) % (2 * problem->unknown_count), u = way / 2;
        const double end = way % 2 ? problem->unknowns[u].max : problem->unknowns[u].min;
        double idle = kick->base->unknowns[u], felt = end;
        if (!has_effect(kick, &goal, u, idle + 1e-3 * (end - idle), loss) &&
            has_effect(kick, &goal, u, end, loss)) {
            for (int b = 0; b < BISECTIONS; b++) {
                const double middle = (idle + felt) / 2;
                *(has_effect(kick, &goal, u, middle, loss) ? &felt : &idle) = middle;
            }
            kick->result->unknowns[u] = felt + (end - felt) * 0.5 * pow(rng_uniform(&kick->rng), 2);
            fit_targets(kick, false);
            return;
        }
        kick->result->unknowns[u] = kick->base->unknowns[u];
    }
    warp(kick);
}

static int draw_misfit(struct perturbation *kick)
{
    const double *distances = kick->base->partition.distances;
    int worst = rng_below(&kick->rng, kick->cloud->points.count);
    for (int draw = 0; draw < 4; draw++) {
        const int other = rng_below(&kick->rng, kick->cloud->points.count);
        if (distances[other] > distances[worst] && distances[other] <= kick->cloud->cap)
            worst = other;
    }
    return worst;
}

/* Linear objectives reach the inside of a face only by an exact tie. Ask some weighting to explain
 * a point that fits badly, beside a few points of the faces that are tied already. */
static void tie(struct perturbation *kick)
{
    struct imop_workspace *work = kick->work;
    const struct point_set points = kick->cloud->points;
    const int objectives = kick->objectives;
    work->targets = 0;
    for (int draw = 0; draw < 4 * TIE_TARGETS && work->targets < TIE_TARGETS - 1; draw++) {
        const int i = rng_below(&kick->rng, points.count), k = kick->base->partition.labels[i];
        if (kick->base->faces[k] && kick->base->partition.distances[i] <= kick->base->loss)
            work_add_target(work, point_at(points, i), 1, work->weights + k * objectives);
    }
    work_add_target(work, point_at(points, draw_misfit(kick)), 1,
                    work->weights + rng_below(&kick->rng, work->clusters) * objectives);
    const struct fit_goal goal = work_goal(work);
    struct fit_result result;
    struct error ignored;
    if (!fit_can_be_exact(work->problem, goal.count) ||
        !fit_exact(work->fit, &goal, TIE_NODES, kick->result->unknowns, &result, &ignored))
        fit_targets(kick, true);
}

static double distance_to(const struct perturbation *kick, int i, int j)
{
    const struct point_set points = kick->cloud->points;
    return scaled_distance(point_at(points, i), point_at(points, j), NULL, points.dims);
}

/* Of the points that are no outliers, the one farthest from all that are picked. */
static int farthest_point(const struct perturbation *kick, const int *picked, int count)
{
    int farthest = *picked;
    double most = 0;
    for (int i = 0; i < kick->cloud->points.count; i++) {
        double least = kick->base->partition.distances[i] <= kick->cloud->cap ? INFINITY : 0;
        for (int k = 0; k < count && least > most; k++)
            least = MIN(least, distance_to(kick, i, picked[k]));
        farthest = least > most ? i : farthest;
        most = MAX(most, least);
    }
    return farthest;
}

/* Two linear objectives have a chain of vertices, and no cluster stands for one that is missed. So
 * guess the chain from the points alone: farthest-first traversal (Gonzalez 1985) finds vertices,
 * and each is followed by its nearest. */
static void chain_vertices(struct perturbation *kick)
{
    enum { MOST_VERTICES = 8 };
    struct imop_workspace *work = kick->work;
    struct rng *rng = &kick->rng;
    const int count = MIN(3 + rng_below(rng, MOST_VERTICES - 2), work->clusters);
    int picked[MOST_VERTICES] = {rng_below(rng, kick->cloud->points.count)};
    for (int k = 1; k < count; k++)
        picked[k] = farthest_point(kick, picked, k);
    work->targets = 0;
    for (int left = count, at = rng_below(rng, count); left > 0;) {
        const int point = picked[at];
        work_add_target(work, point_at(kick->cloud->points, point), 1, work->weights);
        picked[at] = picked[--left];
        at = 0;
        for (int k = 1; k < left; k++)
            at =
                distance_to(kick, point, picked[k]) < distance_to(kick, point, picked[at]) ? k : at;
    }
    draw_unknowns(kick, 1);
    spread_weights(work, 0.4 * pow(rng_uniform(rng), 3), 1 - 0.4 * pow(rng_uniform(rng), 3));
    if (rng_below(rng, 2))
        swap_weights(kick);
    fit_targets(kick, true);
}

static bool has_vertex_chain(const struct perturbation *kick)
{
    return kick->objectives == 2 && problem_is_linear(kick->work->problem);
}

static void apply(struct perturbation *kick, perturbation_move *move)
{
    if (!isfinite(kick->base->loss)) {
        draw_all(kick);
        return;
    }
    if (problem_is_linear(kick->work->problem) && (move == warp || move == slide))
        move = move == slide && has_vertex_chain(kick) ? chain_vertices : tie;
    kmeans_imop_goal(kick->work, kick->base, kick->cloud);
    move(kick);
}

void perturb_for_start(struct perturbation *kick, int attempt)
{
    struct imop_workspace *work = kick->work;
    const struct cloud *cloud = kick->cloud;
    if (attempt == 0)
        return;
    if (attempt > 2 || kick->objectives != 2) {
        draw_all(kick);
        return;
    }
    work->targets = 0;
    for (int k = 0; k < cloud->points.count; k++)
        if (cloud->sizes[k] > 0)
            work_add_target(work, point_at(cloud->points, k), cloud->sizes[k], work->weights);
    spread_weights(work, attempt == 2, attempt == 1);
    fit_targets(kick, true);
}

void perturb_widely(struct perturbation *kick, int attempt)
{
    static perturbation_move *const moves[] = {smooth,   swap,     respread, draw_all,
                                               respread, respread, respread, respread};
    const bool chains = has_vertex_chain(kick) && attempt >= 2 && attempt % 2;
    apply(kick, chains ? chain_vertices
                       : moves[attempt < 2 ? attempt : 2 + attempt % (COUNT_OF(moves) - 2)]);
}

void perturb_nearby(struct perturbation *kick, int attempt)
{
    static perturbation_move *const moves[] = {activate,  slide, warp,    slide,
                                               draw_some, warp,  respread};
    apply(kick, moves[attempt % COUNT_OF(moves)]);
}
