/* A variable that can rise without end needs a cost that does not reward that, and likewise one
 * that can fall. The rays, or recession cone, are the points of the same programme with every
 * finite end at 0; linear programmes over them find which variables move. */
#include "opo/solve/dense.h"
#include "opo/solve/milp.h"

/* Along a ray whose entries are at most 1, a variable that moves by less stays where it is. */
static const double STILL = 1e-9;

/* Marks in `ways` each variable that moves along the ray that is cheapest for `costs`: 1 if it
 * rises, 2 if it falls. Gives how many marks are new, or -1. */
static int mark_ray(struct milp_solver *rays, const double *costs, double *ray, int n, int8_t *ways,
                    struct error *err)
{
    struct milp_search search = {costs};
    search.x = ray;
    int marks = 0;
    if (!milp_solve(rays, &search, err))
        return -1;
    for (int j = 0; search.found && j < n; j++) {
        const int way = (ray[j] > STILL) + 2 * (ray[j] < -STILL);
        marks += (way & ~ways[j]) != 0;
        ways[j] = (int8_t)(ways[j] | way);
    }
    return marks;
}

bool milp_cost_signs(const struct milp *milp, int8_t *signs, struct error *err)
{
    struct milp cone = *milp;
    const int n = cone.variable_count;
    SCOPED(arena_done) struct arena scratch = {0};
    struct milp_variable *variables = ARENA_ARRAY(&scratch, struct milp_variable, n);
    struct milp_row *rows = ARENA_ARRAY(&scratch, struct milp_row, cone.row_count);
    double *costs = ARENA_ARRAY(&scratch, double, n), *ray = ARENA_ARRAY(&scratch, double, n);
    struct milp_solver *rays = milp_solver_new(&cone, true, &scratch);
    int8_t *ways = ARENA_ARRAY(&scratch, int8_t, n);
    if (scratch.failed)
        return FAIL_MEMORY(err);
    for (int j = 0; j < n; j++)
        variables[j] = (struct milp_variable){.lower = -(isinf(cone.variables[j].lower) != 0),
                                              .upper = isinf(cone.variables[j].upper) != 0};
    for (int r = 0; r < cone.row_count; r++) {
        rows[r] = cone.rows[r];
        rows[r].lower = isinf(rows[r].lower) ? -INFINITY : 0;
        rows[r].upper = isinf(rows[r].upper) ? INFINITY : 0;
    }
    cone.variables = variables;
    cone.rows = rows;
    for (int marks = 1; marks != 0;) { /* all that have one open end at once */
        for (int j = 0; j < n; j++)
            costs[j] = ways[j] ? 0 : -variables[j].lower - variables[j].upper;
        if ((marks = dense_largest(costs, n) > 0 ? mark_ray(rays, costs, ray, n, ways, err) : 0) <
            0)
            return false;
    }
    for (int j = 0; j < n; j++) { /* then each free one, both ways */
        for (int way = 1; variables[j].upper - variables[j].lower == 2 && way <= 2; way++) {
            costs[j] = way == 1 ? -1 : 1;
            if (!(ways[j] & way) && mark_ray(rays, costs, ray, n, ways, err) < 0)
                return false;
            costs[j] = 0;
        }
    }
    for (int j = 0; j < n; j++)
        signs[j] = (int8_t)((milp->maximise ? -1 : 1) * ((ways[j] == 1) - (ways[j] == 2)));
    return true;
}
