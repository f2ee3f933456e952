#include "imop_upset.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

enum { FIT_STEPS = 4, BISECTIONS = 6, TIE_TARGETS = 5, TIE_NODES = 150 };

typedef void upset_move(struct upset *upset);

static int objective_count(const struct upset *upset)
{
    return upset->kit->problem->objective_count;
}

/* The step between neighbouring weightings. */
static double spacing(const struct upset *upset)
{
    const struct imop_kit *kit = upset->kit;
    const int last = objective_count(upset) - 1;
    return kit->clusters > 1 ? fabs(kit->weights[last] - kit->weights[2 * last + 1]) : 1;
}

/* The smoothed loss, if it comes first, also moves unknowns on which the loss is flat. */
static void fit_targets(struct upset *upset, bool smoothly)
{
    const struct fit_goal goal = kit_goal(upset->kit);
    if (goal.count > 0 && smoothly)
        fit_restart(upset->kit->fit, &goal, 0, upset->rng, upset->result->unknowns);
    else if (goal.count > 0)
        fit_descend(upset->kit->fit, &goal, FIT_STEPS, upset->result->unknowns);
}

static void draw_unknowns(struct upset *upset, double chance)
{
    const struct problem *problem = upset->kit->problem;
    const int certain = rng_below(&upset->rng, problem->unknown_count);
    for (int u = 0; u < problem->unknown_count; u++)
        if (rng_uniform(&upset->rng) < chance || u == certain)
            upset->result->unknowns[u] =
                rng_between(&upset->rng, problem->unknowns[u].min, problem->unknowns[u].max);
}

static void draw_all(struct upset *upset)
{
    draw_unknowns(upset, 1);
}

static void draw_some(struct upset *upset)
{
    draw_unknowns(upset, 0.15);
    if (rng_below(&upset->rng, 2))
        fit_targets(upset, false);
}

/* Gives the targets, in their order, the weights of people spread evenly from `from` to `to`. */
static void spread_weights(struct imop_kit *kit, double from, double to)
{
    double total = 0, passed = 0;
    for (int t = 0; t < kit->targets; t++)
        total += kit->target_masses[t];
    for (int t = 0; t < kit->targets; t++) {
        const double share = (passed + kit->target_masses[t] / 2) / total;
        kit->target_weights[2 * t] = from + share * (to - from);
        kit->target_weights[2 * t + 1] = 1 - kit->target_weights[2 * t];
        passed += kit->target_masses[t];
    }
}

/* Each weight w becomes stretch × w + shift, back on the simplex. */
static void map_weights(struct upset *upset, const double *stretch, const double *shift)
{
    const int objectives = objective_count(upset);
    for (int t = 0; t < upset->kit->targets; t++) {
        double *weights = upset->kit->target_weights + t * objectives, total = 0;
        for (int j = 0; j < objectives; j++)
            total += weights[j] = fmax(weights[j] * stretch[j] + shift[j], 1e-4);
        for (int j = 0; j < objectives; j++)
            weights[j] /= total;
    }
}

/* The Pareto set is right, but the weightings lie along it at the wrong pace. */
static void warp(struct upset *upset)
{
    const double size = spacing(upset) * exp(rng_between(&upset->rng, -1, 1.2));
    double shift[PROBLEM_MAX_OBJECTIVES], stretch[PROBLEM_MAX_OBJECTIVES];
    for (int j = 0; j < objective_count(upset); j++) {
        shift[j] = size * rng_normal(&upset->rng);
        stretch[j] = exp(2 * size * rng_normal(&upset->rng));
    }
    map_weights(upset, stretch, shift);
    fit_targets(upset, false);
}

/* Each cluster has its neighbour's weighting, all along or towards one end. */
static void slide(struct upset *upset)
{
    const int objectives = objective_count(upset), a = rng_below(&upset->rng, objectives);
    const int b = (a + 1 + rng_below(&upset->rng, objectives - 1)) % objectives;
    double shift[PROBLEM_MAX_OBJECTIVES] = {0}, stretch[PROBLEM_MAX_OBJECTIVES];
    for (int j = 0; j < objectives; j++)
        stretch[j] = 1;
    shift[a] = rng_below(&upset->rng, 2) ? spacing(upset) : -spacing(upset);
    shift[b] = rng_below(&upset->rng, 2) ? -shift[a] : 0;
    map_weights(upset, stretch, shift);
    fit_targets(upset, false);
}

static void swap_weights(struct upset *upset)
{
    const int objectives = objective_count(upset), a = rng_below(&upset->rng, objectives);
    const int b = (a + 1 + rng_below(&upset->rng, objectives - 1)) % objectives;
    for (int t = 0; t < upset->kit->targets; t++) {
        double *weights = upset->kit->target_weights + t * objectives;
        const double held = weights[a];
        weights[a] = weights[b];
        weights[b] = held;
    }
}

/* Two objectives have each other's part. */
static void swap(struct upset *upset)
{
    swap_weights(upset);
    fit_targets(upset, true);
}

static void smooth(struct upset *upset)
{
    fit_targets(upset, true);
}

/* Keeps only the clusters' order, and fits it from random unknowns. */
static void respread(struct upset *upset)
{
    struct rng *rng = &upset->rng;
    draw_unknowns(upset, 1);
    if (objective_count(upset) == 2)
        spread_weights(upset->kit, 0.4 * pow(rng_uniform(rng), 3),
                       1 - 0.4 * pow(rng_uniform(rng), 3));
    if (rng_below(rng, 2))
        swap_weights(upset);
    fit_targets(upset, rng_below(rng, 4) == 0);
}

static bool has_effect(struct upset *upset, const struct fit_goal *goal, int unknown, double value,
                       double loss)
{
    upset->result->unknowns[unknown] = value;
    return !(fabs(fit_loss(upset->kit->fit, goal, upset->result->unknowns, NULL) - loss) <=
             1e-9 * loss);
}

/* An unknown has no effect, as in a constraint that does not bind, and so no slope. Take it a
 * little past the value where its effect begins. */
static void wake(struct upset *upset)
{
    const struct problem *problem = upset->kit->problem;
    const struct fit_goal goal = kit_goal(upset->kit);
    const double loss = fit_loss(upset->kit->fit, &goal, upset->base->unknowns, NULL);
    const int first = rng_below(&upset->rng, 2 * problem->unknown_count);
    for (int i = 0; i < 2 * problem->unknown_count; i++) {
        const int way = (first + i) % (2 * problem->unknown_count), u = way / 2;
        const double end = way % 2 ? problem->unknowns[u].max : problem->unknowns[u].min;
        double idle = upset->base->unknowns[u], felt = end;
        if (!has_effect(upset, &goal, u, idle + 1e-3 * (end - idle), loss) &&
            has_effect(upset, &goal, u, end, loss)) {
            for (int b = 0; b < BISECTIONS; b++) {
                const double middle = (idle + felt) / 2;
                *(has_effect(upset, &goal, u, middle, loss) ? &felt : &idle) = middle;
            }
            upset->result->unknowns[u] =
                felt + (end - felt) * 0.5 * pow(rng_uniform(&upset->rng), 2);
            fit_targets(upset, false);
            return;
        }
        upset->result->unknowns[u] = upset->base->unknowns[u];
    }
    warp(upset);
}

static int draw_misfit(struct upset *upset)
{
    const double *distances = upset->base->partition.distances;
    int worst = rng_below(&upset->rng, upset->cloud->points.count);
    for (int draw = 0; draw < 4; draw++) {
        const int other = rng_below(&upset->rng, upset->cloud->points.count);
        if (distances[other] > distances[worst] && distances[other] <= upset->cloud->reach)
            worst = other;
    }
    return worst;
}

/* Linear objectives reach the inside of a face only by an exact tie. Ask some weighting to explain
 * a point that fits badly, beside a few points of the faces that are tied already. */
static void tie(struct upset *upset)
{
    struct imop_kit *kit = upset->kit;
    const struct point_set points = upset->cloud->points;
    const int objectives = objective_count(upset);
    kit->targets = 0;
    for (int draw = 0; draw < 4 * TIE_TARGETS && kit->targets < TIE_TARGETS - 1; draw++) {
        const int i = rng_below(&upset->rng, points.count), k = upset->base->partition.labels[i];
        if (upset->base->faces[k] && upset->base->partition.distances[i] <= upset->base->loss)
            kit_add_target(kit, point_at(points, i), 1, kit->weights + k * objectives);
    }
    kit_add_target(kit, point_at(points, draw_misfit(upset)), 1,
                   kit->weights + rng_below(&upset->rng, kit->clusters) * objectives);
    const struct fit_goal goal = kit_goal(kit);
    struct fit_result result;
    struct error ignored;
    if (!fit_can_be_exact(kit->problem, goal.count) ||
        !fit_exact(kit->fit, &goal, TIE_NODES, upset->result->unknowns, &result, &ignored))
        fit_targets(upset, true);
}

static void apply(struct upset *upset, upset_move *move)
{
    if (!isfinite(upset->base->loss)) {
        draw_all(upset);
        return;
    }
    if (problem_is_linear(upset->kit->problem) && (move == warp || move == slide))
        move = tie;
    kit_aim(upset->kit, upset->base, upset->cloud);
    move(upset);
}

void upset_for_start(struct upset *upset, int attempt)
{
    struct imop_kit *kit = upset->kit;
    const struct cloud *cloud = upset->cloud;
    if (attempt == 0)
        return;
    if (attempt > 2 || objective_count(upset) != 2) {
        draw_all(upset);
        return;
    }
    kit->targets = 0;
    for (int k = 0; k < cloud->points.count; k++)
        if (cloud->sizes[k] > 0)
            kit_add_target(kit, point_at(cloud->points, k), cloud->sizes[k], kit->weights);
    spread_weights(kit, attempt == 2, attempt == 1);
    fit_targets(upset, true);
}

void upset_widely(struct upset *upset, int attempt)
{
    static upset_move *const moves[] = {smooth,   swap,     respread, draw_all,
                                        respread, respread, respread, respread};
    apply(upset, moves[attempt < 2 ? attempt : 2 + attempt % (COUNT_OF(moves) - 2)]);
}

void upset_nearby(struct upset *upset, int attempt)
{
    static upset_move *const moves[] = {wake, slide, warp, slide, draw_some, warp, respread};
    apply(upset, moves[attempt % COUNT_OF(moves)]);
}
