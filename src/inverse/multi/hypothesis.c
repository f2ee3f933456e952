#include "hypothesis.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/solve/dense.h"

enum { UPDATE_STEPS = 2, MAX_STRIDES = 6 };

/* An update creeps if it removes less than this share of the loss. */
static const double CREEPING = 0.05;

static int side_count(const struct imop_kit *kit)
{
    return kit->problem->variable_count + kit->problem->constraint_count;
}

static double negligible_cost(const struct imop_kit *kit)
{
    const struct problem *problem = kit->problem;
    double largest = -1;
    for (int s = 0; problem_is_linear(problem) && s < problem->unknown_slot_count; s++) {
        const struct unknown *range = &problem->unknowns[problem->unknown_slots[s].symbol];
        if (problem->unknown_slots[s].kind == SLOT_LINEAR)
            largest = fmax(largest, 1e-9 * fmax(fabs(range->min), fabs(range->max)));
    }
    return largest;
}

bool kit_init(struct imop_kit *kit, struct error *err)
{
    const struct problem *problem = kit->problem;
    const int capacity = 2 * kit->clusters + kit->face_targets;
    struct arena *arena = &kit->arena;
    kit->target_points = ARENA_ARRAY(arena, double, capacity * problem->variable_count);
    kit->target_masses = ARENA_ARRAY(arena, double, capacity);
    kit->target_weights = ARENA_ARRAY(arena, double, capacity * problem->objective_count);
    kit->target_sides = ARENA_ARRAY(arena, int8_t, capacity * side_count(kit));
    kit->decision = ARENA_ARRAY(arena, double, problem->variable_count);
    kit->direction = ARENA_ARRAY(arena, double, problem->unknown_count);
    kit->negligible = negligible_cost(kit);
    if (kit->negligible >= 0)
        qp_init(&kit->costs, problem->variable_count, problem->constraint_count, arena);
    return (!arena->failed || FAIL_MEMORY(err)) && (kit->forward = forward_new(problem, err)) &&
           (kit->fit = fit_new(problem, capacity, NULL, err));
}

void kit_done(struct imop_kit *kit)
{
    forward_delete(kit->forward);
    fit_delete(kit->fit);
    arena_done(&kit->arena);
}

void kit_scale(const struct imop_kit *kit, const double *decision, double *point)
{
    for (int j = 0; j < kit->problem->variable_count; j++)
        point[j] = kit->scales ? decision[j] / kit->scales[j] : decision[j];
}

void kit_unscale(const struct imop_kit *kit, const double *point, double *decision)
{
    for (int j = 0; j < kit->problem->variable_count; j++)
        decision[j] = kit->scales ? point[j] * kit->scales[j] : point[j];
}

void kit_add_target(struct imop_kit *kit, const double *point, double mass, const double *weights)
{
    const int objectives = kit->problem->objective_count, target = kit->targets++;
    kit_unscale(kit, point, kit->target_points + target * kit->problem->variable_count);
    kit->target_masses[target] = mass;
    memset(kit->target_sides + target * side_count(kit), QP_INACTIVE, side_count(kit));
    memcpy(kit->target_weights + target * objectives, weights, objectives * sizeof *weights);
}

struct fit_goal kit_goal(const struct imop_kit *kit)
{
    return (struct fit_goal){.count = kit->targets,
                             .points = kit->target_points,
                             .masses = kit->target_masses,
                             .weights = kit->target_weights,
                             .sides = kit->target_sides,
                             .scales = kit->scales};
}

static const double *weights_of(const struct imop_kit *kit, int cluster)
{
    return kit->weights + cluster * kit->problem->objective_count;
}

/* The cluster's active set is a far better guess than the noisy target gives. */
static void aim_at(struct imop_kit *kit, const struct hypothesis *hypothesis, const double *point,
                   double mass, int cluster)
{
    kit_add_target(kit, point, mass, weights_of(kit, cluster));
    memcpy(kit->target_sides + (kit->targets - 1) * side_count(kit),
           hypothesis->sides + cluster * side_count(kit), side_count(kit));
}

static void add_members(struct imop_kit *kit, const struct hypothesis *hypothesis,
                        const struct cloud *cloud, int cluster)
{
    const struct partition *partition = &hypothesis->partition;
    const int size = partition->sizes[cluster];
    const int wanted = MIN(size, 1 + (int)((double)kit->face_targets * size / cloud->points.count));
    for (int i = 0, seen = 0, taken = 0; taken < wanted; i++) {
        if (partition->labels[i] != cluster || partition->distances[i] > cloud->reach)
            continue;
        if ((int64_t)++seen * wanted > (int64_t)taken * size) {
            aim_at(kit, hypothesis, point_at(cloud->points, i), (double)size / wanted, cluster);
            taken++;
        }
    }
}

struct fit_goal kit_aim(struct imop_kit *kit, const struct hypothesis *hypothesis,
                        const struct cloud *cloud)
{
    const struct partition *partition = &hypothesis->partition;
    kit->targets = 0;
    for (int i = 0; cloud->sizes && i < cloud->points.count; i++)
        if (cloud->sizes[i] > 0 && partition->distances[i] <= cloud->reach)
            aim_at(kit, hypothesis, point_at(cloud->points, i), cloud->sizes[i],
                   partition->labels[i]);
    for (int k = 0; !cloud->sizes && k < kit->clusters; k++) {
        if (hypothesis->faces[k])
            add_members(kit, hypothesis, cloud, k);
        else if (partition->sizes[k] > 0)
            aim_at(kit, hypothesis, partition->centroids + k * cloud->points.dims,
                   partition->sizes[k], k);
    }
    return kit_goal(kit);
}

bool hypothesis_init(struct hypothesis *hypothesis, struct imop_kit *kit, struct point_set points,
                     struct error *err)
{
    struct arena *arena = &kit->arena;
    *hypothesis = (struct hypothesis){
        .unknowns = ARENA_ARRAY(arena, double, kit->problem->unknown_count),
        .earlier = ARENA_ARRAY(arena, double, kit->problem->unknown_count),
        .points = ARENA_ARRAY(arena, double, kit->clusters *points.dims),
        .faces = ARENA_ARRAY(arena, bool, kit->clusters),
        .sides = ARENA_ARRAY(arena, int8_t, kit->clusters * side_count(kit)),
        .loss = INFINITY,
        .uncapped_loss = INFINITY,
    };
    return (!arena->failed || FAIL_MEMORY(err)) &&
           partition_init(&hypothesis->partition, points, kit->clusters, err);
}

void hypothesis_done(struct hypothesis *hypothesis)
{
    partition_done(&hypothesis->partition);
}

void hypothesis_copy(struct hypothesis *to, const struct hypothesis *from,
                     const struct imop_kit *kit)
{
    const size_t size = kit->problem->unknown_count * sizeof *to->unknowns;
    memcpy(to->unknowns, from->unknowns, size);
    memcpy(to->earlier, from->unknowns, size);
    memcpy(to->sides, from->sides, (size_t)kit->clusters * side_count(kit));
}

static enum qp_status solve_weighting(struct hypothesis *hypothesis, struct imop_kit *kit,
                                      int cluster)
{
    const struct forward_query query = {
        .situation = {.unknowns = hypothesis->unknowns, .weights = weights_of(kit, cluster)},
        .scales = kit->scales,
        .sides = hypothesis->sides + cluster * side_count(kit),
    };
    return forward_solve(kit->forward, &query);
}

/* Gives the face, which was solved last, the points that are nearer to it than to what they have.
 */
static void claim_for_face(struct partition *partition, struct imop_kit *kit,
                           struct point_set points, int cluster)
{
    for (int i = 0; i < points.count; i++) {
        kit_unscale(kit, point_at(points, i), kit->decision);
        const double *nearest = forward_nearest(kit->forward, kit->decision, kit->scales);
        const double distance = scaled_distance(kit->decision, nearest, kit->scales, points.dims);
        if (distance < partition->distances[i] * (1 - 1e-9)) {
            partition->distances[i] = distance;
            partition->labels[i] = cluster;
        }
    }
}

static double weighted_loss(const struct partition *partition, const struct cloud *cloud)
{
    double sum = 0, total = 0;
    for (int i = 0; i < cloud->points.count; i++) {
        sum += cloud->sizes[i] * fmin(partition->distances[i], cloud->reach);
        total += cloud->sizes[i];
    }
    return sum / total;
}

static bool costs_cancel(const struct hypothesis *hypothesis, struct imop_kit *kit)
{
    for (int k = 0; kit->negligible >= 0 && k < kit->clusters; k++) {
        const struct situation situation = {hypothesis->unknowns, NULL, weights_of(kit, k)};
        problem_build_objective(kit->problem, situation, &kit->costs);
        if (dense_largest(kit->costs.linear, kit->costs.variables) <= kit->negligible)
            return true;
    }
    return false;
}

bool hypothesis_explain(struct hypothesis *hypothesis, struct imop_kit *kit, struct error *err)
{
    enum qp_status status = QP_OPTIMAL;
    int cluster = -1;
    if (costs_cancel(hypothesis, kit))
        return FAIL(err,
                    "%s: the objectives cancel, so that any decision is optimal; start elsewhere",
                    kit->problem->source);
    while (status == QP_OPTIMAL && cluster + 1 < kit->clusters)
        status = solve_weighting(hypothesis, kit, ++cluster);
    if (status == QP_OPTIMAL)
        return FAIL(err, "the observations are too large: their squared distances overflow");
    forward_explain(kit->forward, status, err);
    for (int o = 0; status == QP_UNBOUNDED && o < kit->problem->objective_count; o++)
        text_append(err->message, sizeof err->message, "%s%.3g", o ? "," : ", at the weights ",
                    weights_of(kit, cluster)[o]);
    return false;
}

void hypothesis_evaluate(struct hypothesis *hypothesis, struct imop_kit *kit,
                         const struct cloud *cloud)
{
    struct partition *partition = &hypothesis->partition;
    hypothesis->loss = hypothesis->uncapped_loss = INFINITY;
    if (costs_cancel(hypothesis, kit))
        return;
    for (int k = 0; k < kit->clusters; k++) {
        if (solve_weighting(hypothesis, kit, k) != QP_OPTIMAL)
            return;
        kit_scale(kit, forward_decision(kit->forward), hypothesis->points + k * cloud->points.dims);
        hypothesis->faces[k] = forward_has_ties(kit->forward);
    }
    partition_assign(partition, cloud->points, hypothesis->points, kit->pool);
    bool faces = false;
    for (int k = 0; k < kit->clusters; k++)
        if (hypothesis->faces[k] && solve_weighting(hypothesis, kit, k) == QP_OPTIMAL) {
            claim_for_face(partition, kit, cloud->points, k);
            faces = true;
        }
    if (faces)
        partition_tally(partition, cloud->points, INFINITY, kit->pool);
    hypothesis->uncapped_loss = partition->loss;
    if (isfinite(cloud->reach))
        partition_tally(partition, cloud->points, cloud->reach, kit->pool);
    hypothesis->loss = cloud->sizes ? weighted_loss(partition, cloud) : partition->loss;
}

void hypothesis_swap(struct hypothesis *a, struct hypothesis *b)
{
    const struct hypothesis held = *a;
    *a = *b;
    *b = held;
}

bool hypothesis_challenge(struct hypothesis *best, struct hypothesis *trial, struct imop_kit *kit,
                          const struct cloud *cloud)
{
    hypothesis_evaluate(trial, kit, cloud);
    if (!(trial->loss < best->loss))
        return false;
    hypothesis_swap(best, trial);
    return true;
}

/* Alternation creeps where the clusters must slide along the Pareto set. So go on the way of the
 * last two updates, twice as far each time, while that helps. */
static void stride_on(struct hypothesis *hypothesis, struct hypothesis *trial, struct imop_kit *kit,
                      const struct cloud *cloud)
{
    const struct problem *problem = kit->problem;
    for (int stride = 0; stride < MAX_STRIDES; stride++) {
        hypothesis_copy(trial, hypothesis, kit);
        for (int u = 0; u < problem->unknown_count; u++) {
            const double value = trial->unknowns[u] + ldexp(kit->direction[u], stride - 1);
            trial->unknowns[u] = CLAMP(value, problem->unknowns[u].min, problem->unknowns[u].max);
            trial->earlier[u] = hypothesis->earlier[u];
        }
        if (!hypothesis_challenge(hypothesis, trial, kit, cloud))
            return;
    }
}

double hypothesis_update(struct hypothesis *hypothesis, struct hypothesis *trial,
                         struct imop_kit *kit, const struct cloud *cloud)
{
    const double before = hypothesis->loss;
    if (!isfinite(before) || kit->problem->unknown_count == 0)
        return 0;
    const struct fit_goal goal = kit_aim(kit, hypothesis, cloud);
    if (goal.count == 0)
        return 0;
    hypothesis_copy(trial, hypothesis, kit);
    fit_descend(kit->fit, &goal, UPDATE_STEPS, trial->unknowns);
    for (int u = 0; u < kit->problem->unknown_count; u++)
        kit->direction[u] = trial->unknowns[u] - hypothesis->earlier[u];
    if (!hypothesis_challenge(hypothesis, trial, kit, cloud))
        return 0;
    if (hypothesis->loss > before * (1 - CREEPING))
        stride_on(hypothesis, trial, kit, cloud);
    return 1 - hypothesis->loss / before;
}
