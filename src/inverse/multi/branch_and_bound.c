/* Kmeans-IMOP (Zeng and Dong) solved globally, by branch and bound over the assignment z. A node
 * gives weightings to the first few points, and the exact fit of those alone bounds all below it.
 */
#include "search.h"

#include <lapacke.h>

/* Those of this search and of its fits together. */
enum { MAX_NODES = 1000000 };

static const double GAP = 1e-7;

struct assignment_tree {
    struct imop_workspace *work;
    const struct cloud *cloud;
    int count;        /* of points with a mass */
    int *order;       /* those points, the most telling first */
    int *choices;     /* the weighting of each of them */
    bool *unique;     /* per weighting: its optimum is one point, whatever the unknowns */
    double *unknowns; /* (count + 1, unknowns): the fit at each depth */
    double *mean;
    double least; /* the best summed loss so far */
    double *best;
    long nodes;
    bool proved;
    struct error *err;
};

static double mass_of(const struct cloud *cloud, int point)
{
    return cloud->sizes ? cloud->sizes[point] : 1;
}

/* Points that are heavy, and far from those before them, rule out the most. */
static void order_points(struct assignment_tree *tree)
{
    const struct point_set points = tree->cloud->points;
    for (int i = 0; i < points.count; i++)
        if (mass_of(tree->cloud, i) > 0)
            tree->order[tree->count++] = i;
    for (int depth = 0; depth < tree->count; depth++) {
        int chosen = depth;
        double highest = -1;
        for (int c = depth; c < tree->count; c++) {
            const double *point = point_at(points, tree->order[c]);
            double gap = INFINITY;
            for (int d = 0; d < MAX(depth, 1); d++)
                gap = fmin(gap,
                           squared_distance(point, point_at(points, tree->order[d]), points.dims));
            if (gap * mass_of(tree->cloud, tree->order[c]) > highest) {
                highest = gap * mass_of(tree->cloud, tree->order[c]);
                chosen = c;
            }
        }
        const int displaced = tree->order[depth];
        tree->order[depth] = tree->order[chosen];
        tree->order[chosen] = displaced;
    }
}

static void find_unique_optima(struct assignment_tree *tree, struct qp *qp)
{
    const struct imop_workspace *work = tree->work;
    const int n = qp->variables;
    for (int k = 0; k < work->clusters; k++) {
        const double *weights = work->weights + k * work->problem->objective_count;
        problem_build_objective(work->problem, (struct situation){tree->best, NULL, weights}, qp);
        for (int j = 0; j < n; j++)
            qp->quadratic[j * n + j] *= 1 - 1e-9;
        tree->unique[k] = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, qp->quadratic, n) == 0;
    }
}

/* Makes targets of the points that have this weighting. If they must share one optimum, their mean
 * stands for them all, and their scatter about it is returned. */
static double add_targets(struct assignment_tree *tree, int depth, int cluster)
{
    struct imop_workspace *work = tree->work;
    const struct point_set points = tree->cloud->points;
    const double *weights = work->weights + cluster * work->problem->objective_count;
    double total = 0, scatter = 0;
    memset(tree->mean, 0, points.dims * sizeof *tree->mean);
    for (int d = 0; d < depth; d++) {
        const double *point = point_at(points, tree->order[d]);
        const double mass = mass_of(tree->cloud, tree->order[d]);
        if (tree->choices[d] != cluster)
            continue;
        if (!tree->unique[cluster]) {
            work_add_target(work, point, mass, weights);
            continue;
        }
        scatter += mass * total / (mass + total) * squared_distance(point, tree->mean, points.dims);
        total += mass;
        for (int j = 0; j < points.dims; j++)
            tree->mean[j] += mass / total * (point[j] - tree->mean[j]);
    }
    if (total > 0)
        work_add_target(work, tree->mean, total, weights);
    return scatter;
}

/* *promising is false if no assignment that begins with these choices can beat the best. */
static bool bound_node(struct assignment_tree *tree, int depth, bool *promising)
{
    struct imop_workspace *work = tree->work;
    const int unknown_count = work->problem->unknown_count;
    double *unknowns = tree->unknowns + depth * unknown_count, scatter = 0, mass = 0;
    work->targets = 0;
    for (int k = 0; k < work->clusters; k++)
        scatter += add_targets(tree, depth, k);
    for (int t = 0; t < work->targets; t++)
        mass += work->target_masses[t];
    struct fit_goal goal = work_goal(work);
    goal.ceiling = (tree->least * (1 - GAP) - scatter) / mass;
    goal.cancel = work->cancel;
    goal.forecast = false; /* the nearest optimum bounds the forecast */
    tree->nodes++;
    *promising = goal.ceiling > 0;
    if (!*promising)
        return true;
    dense_copy(unknowns, unknowns - unknown_count, unknown_count);
    struct fit_result result = fit_descend(work->fit, &goal, 3, unknowns);
    if (result.loss >= goal.ceiling || depth == tree->count) {
        if (!fit_exact(work->fit, &goal, MAX(MAX_NODES - tree->nodes, 1), unknowns, &result,
                       tree->err))
            return false;
        tree->nodes += result.nodes;
        tree->proved &= result.global;
    }
    *promising = result.loss < goal.ceiling;
    if (*promising && depth == tree->count) {
        tree->least = result.loss * mass + scatter;
        dense_copy(tree->best, unknowns, unknown_count);
    }
    return true;
}

static bool branch(struct assignment_tree *tree, int depth)
{
    for (int k = 0; depth < tree->count && k < tree->work->clusters; k++) {
        if (tree->nodes >= MAX_NODES || cancelled(tree->work->cancel)) {
            tree->proved = false;
            break;
        }
        bool promising;
        tree->choices[depth] = k;
        if (!bound_node(tree, depth + 1, &promising) || (promising && !branch(tree, depth + 1)))
            return false;
    }
    return true;
}

bool imop_search_exact(struct imop_workspace *work, const struct cloud *cloud,
                       struct candidate *best, bool *proved, struct error *err)
{
    const struct problem *problem = work->problem;
    const int count = cloud->points.count;
    SCOPED(arena_done) struct arena arena = {0};
    struct assignment_tree tree = {
        .work = work,
        .cloud = cloud,
        .order = ARENA_ARRAY(&arena, int, count),
        .choices = ARENA_ARRAY(&arena, int, count),
        .unique = ARENA_ARRAY(&arena, bool, work->clusters),
        .unknowns = ARENA_ARRAY(&arena, double, (count + 1) * problem->unknown_count),
        .mean = ARENA_ARRAY(&arena, double, problem->variable_count),
        .best = best->unknowns,
        .proved = true,
        .err = err,
    };
    struct qp qp;
    qp_init(&qp, problem->variable_count, problem->constraint_count, &arena);
    if (arena.failed)
        return FAIL_MEMORY(err);
    candidate_evaluate(best, work, cloud);
    for (int i = 0; i < count; i++)
        tree.least += mass_of(cloud, i) * best->partition.distances[i];
    dense_copy(tree.unknowns, best->unknowns, problem->unknown_count);
    order_points(&tree);
    find_unique_optima(&tree, &qp);
    const bool ok = problem->unknown_count == 0 || branch(&tree, 0);
    candidate_evaluate(best, work, cloud);
    double reached = 0;
    for (int i = 0; i < count; i++)
        reached += mass_of(cloud, i) * best->partition.distances[i];
    *proved = tree.proved && (!work->forecast || reached <= tree.least * (1 + 1e-6) + 1e-14);
    return ok;
}
