/* The shortest path as a linear programme: one unit of flow from start to goal, where an arc costs
 * the tile that it enters. Every vertex of this polytope is a path. */
#include <math.h>

#include "opo/solve/lp.h"
#include "path_methods.h"

struct flow_job {
    struct grid grid;
    const double *costs;
    int start, goal;
    int *steps, *length;
};

struct flow_arc {
    int from, to;
};

/* Row 1 + tile balances that tile's flow; arcs[column] is the arc of each column. */
static void build_flow(glp_prob *lp, const struct flow_job *job, struct flow_arc *arcs)
{
    const struct grid grid = job->grid;
    double largest = 0;
    glp_add_rows(lp, grid_size(grid));
    for (int tile = 0; tile < grid_size(grid); tile++) {
        const double supply = (tile == job->start) - (tile == job->goal);
        glp_set_row_bnds(lp, 1 + tile, GLP_FX, supply, supply);
        largest = fmax(largest, isinf(job->costs[tile]) ? 0 : job->costs[tile]);
    }
    for (int from = 0; from < grid_size(grid); from++) {
        for (int move = 0; move < PATH_MOVE_COUNT; move++) {
            const struct tile target = path_move(grid_tile(grid, from), move);
            if (!grid_contains(grid, target) || isinf(job->costs[grid_index(grid, target)]))
                continue;
            const int to = grid_index(grid, target), column = glp_add_cols(lp, 1);
            arcs[column] = (struct flow_arc){from, to};
            glp_set_col_bnds(lp, column, GLP_LO, 0, 0);
            /* GLPK's tolerances suit costs of up to about a thousand. */
            glp_set_obj_coef(lp, column, largest > 0 ? job->costs[to] / largest * 1e3 : 0);
            glp_set_mat_col(lp, column, 2, (int[]){0, 1 + from, 1 + to}, (double[]){0, 1, -1});
        }
    }
}

static bool solve_flow(void *context, struct error *err)
{
    const struct flow_job *job = context;
    const int tiles = grid_size(job->grid);
    struct flow_arc *arcs = glp_alloc(1 + PATH_MOVE_COUNT * tiles, sizeof *arcs);
    int *next = glp_alloc(tiles, sizeof *next);
    glp_prob *lp = glp_create_prob();
    build_flow(lp, job, arcs);

    glp_smcp settings;
    glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.meth = GLP_DUALP; /* no cost is negative, so the first basis is dual feasible */
    if (glp_simplex(lp, &settings) != 0 || glp_get_status(lp) != GLP_OPT)
        return FAIL(err, "GLPK found no shortest path");

    for (int column = 1; column <= glp_get_num_cols(lp); column++)
        if (glp_get_col_prim(lp, column) > 0.5)
            next[arcs[column].from] = arcs[column].to;
    *job->length = 0;
    for (int tile = job->start; tile != job->goal; tile = next[tile])
        job->steps[(*job->length)++] = tile;
    job->steps[(*job->length)++] = job->goal;
    return true;
}

bool path_lp_solve(struct grid grid, const double *costs, struct tile start, struct tile goal,
                   int *steps, int *length, struct error *err)
{
    struct flow_job job = {grid, costs, grid_index(grid, start), grid_index(grid, goal)};
    job.steps = steps;
    job.length = length;
    return lp_run(solve_flow, &job, err);
}
