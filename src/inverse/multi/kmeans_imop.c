/* Kmeans-IMOP (Zeng and Dong): with clusters Cₖ and their centroids ȳₖ,
 *
 *     minimise over θ   Σₖ |Cₖ| ‖ȳₖ − xₖ‖²,   xₖ ∈ S(wₖ, θ).
 *
 * The talk solves it as a mixed-integer programme. Here an update is two Gauss-Newton steps,
 * extrapolated where progress is slow, and kept only if the loss over all observations falls. */
#include "kmeans_imop.h"

#include "opo/base/text.h"

enum { UPDATE_STEPS = 2, MAX_STRIDES = 6, FEW_VARIABLES = 16 };

/* An update creeps if it removes less than this share of the loss. */
static const double CREEPING = 0.05;

static int side_count(const struct imop_workspace *work)
{
    return work->problem->variable_count + work->problem->constraint_count;
}

/* Of many variables, few leave their bounds, and a solve costs by those that do. */
static void guess_sides(const struct imop_workspace *work, int8_t *sides)
{
    const int n = work->problem->variable_count;
    memset(sides, QP_INACTIVE, side_count(work));
    memset(sides, n > FEW_VARIABLES ? QP_AT_LOWER : QP_INACTIVE, n);
}

static double negligible_cost(const struct imop_workspace *work)
{
    const struct problem *problem = work->problem;
    double largest = -1;
    for (int s = 0; problem_is_linear(problem) && s < problem->unknown_slot_count; s++) {
        const struct unknown *range = &problem->unknowns[problem->unknown_slots[s].symbol];
        if (problem->unknown_slots[s].kind == SLOT_LINEAR)
            largest = fmax(largest, 1e-9 * fmax(fabs(range->min), fabs(range->max)));
    }
    return largest;
}

bool imop_work_init(struct imop_workspace *work, struct error *err)
{
    const struct problem *problem = work->problem;
    const int capacity = MAX(2 * work->clusters + work->face_targets, work->capacity);
    struct arena *arena = &work->arena;
    work->target_points = ARENA_ARRAY(arena, double, capacity * problem->variable_count);
    work->target_masses = ARENA_ARRAY(arena, double, capacity);
    work->target_weights = ARENA_ARRAY(arena, double, capacity * problem->objective_count);
    work->target_sides = ARENA_ARRAY(arena, int8_t, capacity * side_count(work));
    work->decision = ARENA_ARRAY(arena, double, problem->variable_count);
    work->direction = ARENA_ARRAY(arena, double, problem->unknown_count);
    work->negligible = negligible_cost(work);
    if (work->negligible >= 0)
        qp_init(&work->costs, problem->variable_count, problem->constraint_count, arena);
    return (!arena->failed || FAIL_MEMORY(err)) && (work->forward = forward_new(problem, err)) &&
           (work->fit = fit_new(problem, capacity, NULL, err));
}

void imop_work_done(struct imop_workspace *work)
{
    forward_delete(work->forward);
    fit_delete(work->fit);
    arena_done(&work->arena);
}

void work_scale(const struct imop_workspace *work, const double *decision, double *point)
{
    for (int j = 0; j < work->problem->variable_count; j++)
        point[j] = work->scales ? decision[j] / work->scales[j] : decision[j];
}

void work_unscale(const struct imop_workspace *work, const double *point, double *decision)
{
    for (int j = 0; j < work->problem->variable_count; j++)
        decision[j] = work->scales ? point[j] * work->scales[j] : point[j];
}

void work_add_target(struct imop_workspace *work, const double *point, double mass,
                     const double *weights)
{
    const int objectives = work->problem->objective_count, target = work->targets++;
    work_unscale(work, point, work->target_points + target * work->problem->variable_count);
    work->target_masses[target] = mass;
    guess_sides(work, work->target_sides + target * side_count(work));
    dense_copy(work->target_weights + target * objectives, weights, objectives);
}

struct fit_goal work_goal(const struct imop_workspace *work)
{
    return (struct fit_goal){work->targets,
                             work->target_points,
                             work->target_masses,
                             .weights = work->target_weights,
                             .scales = work->scales,
                             .sides = work->target_sides,
                             .forecast = work->forecast};
}

static const double *weights_of(const struct imop_workspace *work, int cluster)
{
    return work->weights + cluster * work->problem->objective_count;
}

/* The cluster's active set is a far better guess than the noisy target gives. */
static void add_cluster_target(struct imop_workspace *work, const struct candidate *candidate,
                               const double *point, double mass, int cluster)
{
    work_add_target(work, point, mass, weights_of(work, cluster));
    memcpy(work->target_sides + (work->targets - 1) * side_count(work),
           candidate->sides + cluster * side_count(work), side_count(work));
}

static void add_members(struct imop_workspace *work, const struct candidate *candidate,
                        const struct cloud *cloud, int cluster)
{
    const struct partition *partition = &candidate->partition;
    const int size = partition->sizes[cluster];
    const int wanted =
        MIN(size, 1 + (int)((double)work->face_targets * size / cloud->points.count));
    for (int i = 0, seen = 0, taken = 0; taken < wanted; i++) {
        if (partition->labels[i] != cluster || partition->distances[i] > cloud->cap)
            continue;
        if ((int64_t)++seen * wanted > (int64_t)taken * size) {
            add_cluster_target(work, candidate, point_at(cloud->points, i), (double)size / wanted,
                               cluster);
            taken++;
        }
    }
}

struct fit_goal kmeans_imop_goal(struct imop_workspace *work, const struct candidate *candidate,
                                 const struct cloud *cloud)
{
    const struct partition *partition = &candidate->partition;
    work->targets = 0;
    for (int i = 0; cloud->sizes && i < cloud->points.count; i++)
        if (cloud->sizes[i] > 0 && partition->distances[i] <= cloud->cap)
            add_cluster_target(work, candidate, point_at(cloud->points, i), cloud->sizes[i],
                               partition->labels[i]);
    for (int k = 0; !cloud->sizes && k < work->clusters; k++) {
        if (candidate->faces[k] && !work->forecast)
            add_members(work, candidate, cloud, k);
        else if (partition->sizes[k] > 0)
            add_cluster_target(work, candidate, partition->centroids + k * cloud->points.dims,
                               partition->sizes[k], k);
    }
    return work_goal(work);
}

struct candidate candidate_new(struct imop_workspace *work, struct point_set points)
{
    struct arena *arena = &work->arena;
    struct candidate candidate = {
        .unknowns = ARENA_ARRAY(arena, double, work->problem->unknown_count),
        .earlier = ARENA_ARRAY(arena, double, work->problem->unknown_count),
        .points = ARENA_ARRAY(arena, double, (size_t)work->capacity *points.dims),
        .faces = ARENA_ARRAY(arena, bool, work->capacity),
        .sides = ARENA_ARRAY(arena, int8_t, (size_t)work->capacity * side_count(work)),
        .loss = INFINITY,
        .uncapped_loss = INFINITY,
    };
    for (int k = 0; !arena->failed && k < work->clusters; k++)
        guess_sides(work, candidate.sides + k * side_count(work));
    partition_init(&candidate.partition, points, work->capacity, arena);
    return candidate;
}

void candidate_copy(struct candidate *to, const struct candidate *from,
                    const struct imop_workspace *work)
{
    memmove(to->unknowns, from->unknowns, work->problem->unknown_count * sizeof(double));
    dense_copy(to->earlier, from->unknowns, work->problem->unknown_count);
    memmove(to->sides, from->sides, (size_t)work->clusters * side_count(work));
}

static enum qp_status solve_weighting(struct candidate *candidate, struct imop_workspace *work,
                                      int cluster)
{
    const struct forward_query query = {
        .situation = {.unknowns = candidate->unknowns, .weights = weights_of(work, cluster)},
        .scales = work->scales,
        .sides = candidate->sides + cluster * side_count(work),
        .forecast = work->forecast,
    };
    return forward_solve(work->forward, &query);
}

/* Gives the face, which was solved last, the points that are nearer to it than to what they have.
 */
static void assign_to_face(struct partition *partition, struct imop_workspace *work,
                           struct point_set points, int cluster)
{
    for (int i = 0; i < points.count; i++) {
        work_unscale(work, point_at(points, i), work->decision);
        const double *nearest = forward_nearest(work->forward, work->decision, work->scales);
        const double distance = scaled_distance(work->decision, nearest, work->scales, points.dims);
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
        sum += cloud->sizes[i] * fmin(partition->distances[i], cloud->cap);
        total += cloud->sizes[i];
    }
    return sum / total;
}

static bool costs_cancel(const struct candidate *candidate, struct imop_workspace *work)
{
    for (int k = 0; work->negligible >= 0 && k < work->clusters; k++) {
        const struct situation situation = {candidate->unknowns, NULL, weights_of(work, k)};
        problem_build_objective(work->problem, situation, &work->costs);
        if (dense_largest(work->costs.linear, work->costs.variables) <= work->negligible)
            return true;
    }
    return false;
}

bool candidate_explain(struct candidate *candidate, struct imop_workspace *work, struct error *err)
{
    enum qp_status status = QP_OPTIMAL;
    int cluster = -1;
    if (costs_cancel(candidate, work))
        return FAIL(err,
                    "%s: the objectives cancel, so that any decision is optimal; start elsewhere",
                    work->problem->source);
    while (status == QP_OPTIMAL && cluster + 1 < work->clusters)
        status = solve_weighting(candidate, work, ++cluster);
    if (status == QP_OPTIMAL)
        return FAIL(err, "the observations are too large: their squared distances overflow");
    forward_explain(work->forward, status, err);
    for (int o = 0; status == QP_UNBOUNDED && o < work->problem->objective_count; o++)
        text_append(err->message, sizeof err->message, "%s%.3g", o ? "," : ", at the weights ",
                    weights_of(work, cluster)[o]);
    return false;
}

void candidate_evaluate(struct candidate *candidate, struct imop_workspace *work,
                        const struct cloud *cloud)
{
    struct partition *partition = &candidate->partition;
    partition->clusters = work->clusters;
    candidate->loss = candidate->uncapped_loss = INFINITY;
    if (costs_cancel(candidate, work))
        return;
    for (int k = 0; k < work->clusters; k++) {
        if (solve_weighting(candidate, work, k) != QP_OPTIMAL)
            return;
        work_scale(work, forward_decision(work->forward),
                   candidate->points + k * cloud->points.dims);
        candidate->faces[k] = forward_has_ties(work->forward);
    }
    partition_assign(partition, cloud->points, candidate->points, work->pool);
    bool faces = false;
    for (int k = 0; k < work->clusters && !work->forecast; k++)
        if (candidate->faces[k] && solve_weighting(candidate, work, k) == QP_OPTIMAL) {
            assign_to_face(partition, work, cloud->points, k);
            faces = true;
        }
    if (faces)
        partition_tally(partition, cloud->points, INFINITY, work->pool);
    candidate->uncapped_loss = partition->loss;
    if (isfinite(cloud->cap))
        partition_tally(partition, cloud->points, cloud->cap, work->pool);
    candidate->loss = cloud->sizes ? weighted_loss(partition, cloud) : partition->loss;
}

void candidate_swap(struct candidate *a, struct candidate *b)
{
    const struct candidate held = *a;
    *a = *b;
    *b = held;
}

bool candidate_try(struct candidate *best, struct candidate *trial, struct imop_workspace *work,
                   const struct cloud *cloud)
{
    candidate_evaluate(trial, work, cloud);
    if (!(trial->loss < best->loss))
        return false;
    candidate_swap(best, trial);
    return true;
}

bool candidate_try_equal(struct candidate *best, struct candidate *trial,
                         struct imop_workspace *work, const struct cloud *cloud)
{
    candidate_evaluate(trial, work, cloud);
    if (!(trial->loss <= best->loss * (1 + 1e-9)))
        return false;
    trial->uncapped_loss -= MAX(trial->loss - best->loss, 0);
    trial->loss = MIN(trial->loss, best->loss);
    candidate_swap(best, trial);
    return true;
}

/* Alternation creeps where the clusters must slide along the Pareto set. So go on the way of the
 * last two updates, twice as far each time, while that helps. */
static void extrapolate(struct candidate *candidate, struct candidate *trial,
                        struct imop_workspace *work, const struct cloud *cloud)
{
    const struct problem *problem = work->problem;
    for (int stride = 0; stride < MAX_STRIDES; stride++) {
        candidate_copy(trial, candidate, work);
        for (int u = 0; u < problem->unknown_count; u++) {
            const double value = trial->unknowns[u] + ldexp(work->direction[u], stride - 1);
            trial->unknowns[u] = CLAMP(value, problem->unknowns[u].min, problem->unknowns[u].max);
            trial->earlier[u] = candidate->earlier[u];
        }
        if (!candidate_try(candidate, trial, work, cloud))
            return;
    }
}

double kmeans_imop_update(struct candidate *candidate, struct candidate *trial,
                          struct imop_workspace *work, const struct cloud *cloud)
{
    const double before = candidate->loss;
    if (!isfinite(before) || work->problem->unknown_count == 0)
        return 0;
    const struct fit_goal goal = kmeans_imop_goal(work, candidate, cloud);
    if (goal.count == 0)
        return 0;
    candidate_copy(trial, candidate, work);
    fit_descend(work->fit, &goal, UPDATE_STEPS, trial->unknowns);
    for (int u = 0; u < work->problem->unknown_count; u++)
        work->direction[u] = trial->unknowns[u] - candidate->earlier[u];
    if (!candidate_try(candidate, trial, work, cloud))
        return 0;
    if (candidate->loss > before * (1 - CREEPING))
        extrapolate(candidate, trial, work, cloud);
    return 1 - candidate->loss / before;
}

/* With normal noise in one direction this is 2.6 standard deviations, and with more it is more. */
double imop_outlier_cap(double *distances, int count)
{
    dense_sort(distances, count);
    return fmax(5 * distances[count * 3 / 4], 1e-12 * distances[count - 1]);
}
