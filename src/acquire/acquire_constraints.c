/* Any mixed-integer constraints on the tiles, by GLPK's branch and bound. */
#include <math.h>
#include <string.h>

#include "acquire_method.h"
#include "opo/base/clock.h"
#include "opo/solve/constraints.h"

/* The usual search stops after this many subproblems, once it has an answer. */
enum { COLD_NODES = 2000, WARM_NODES = 200 };
/* Whether the constraints can be met at all must be clear after this many. */
enum { FEASIBILITY_NODES = 200000 };

/* GLPK's tolerances suit objective terms of up to about this size. */
static const double objective_size = 1e3;

struct limits {
    struct constraints constraints;
    uint8_t *feasible; /* (tiles), some answer, for a search that is cut short */
    uint8_t *found;    /* (tiles) */
};

struct search {
    const struct acquirer *acquirer;
    const double *rewards; /* NULL asks only for a feasible answer */
    const uint8_t *fixed;  /* NULL, or the one set of tiles to try */
    const atomic_bool *cancel;
    double deadline; /* 0 for none */
    double enough_nodes, most_nodes;

    double largest_reward;
    double bound;
    int status; /* GLP_OPT or GLP_FEAS with `found` set, GLP_NOFEAS, or GLP_UNDEF */
};

static bool has_answer(const struct search *search)
{
    return search->status == GLP_OPT || search->status == GLP_FEAS;
}

static void watch(glp_tree *tree, void *context)
{
    struct search *search = context;
    int nodes;
    glp_ios_tree_size(tree, NULL, NULL, &nodes);
    const int best = glp_ios_best_node(tree);
    if (best)
        search->bound = fmin(search->bound, glp_ios_node_bound(tree, best));
    const bool answered = glp_mip_status(glp_ios_get_prob(tree)) == GLP_FEAS;
    /* The search for a proof goes on from the usual one, so it never ends with less. */
    const bool searched = nodes > (answered ? search->enough_nodes : search->most_nodes);
    if (cancelled(search->cancel) ||
        (searched && (search->deadline == 0 || clock_seconds() > search->deadline)))
        glp_ios_terminate(tree);
}

/* False if the fixed tiles break a bound. */
static bool pose(glp_prob *lp, struct search *search, const int *column_of)
{
    const int tiles = grid_size(search->acquirer->grid);
    for (int tile = 0; search->rewards && tile < tiles; tile++)
        search->largest_reward = fmax(search->largest_reward, fabs(search->rewards[tile]));
    glp_set_obj_dir(lp, GLP_MAX);
    for (int tile = 0; search->rewards && search->largest_reward > 0 && tile < tiles; tile++)
        glp_set_obj_coef(lp, column_of[tile],
                         search->rewards[tile] / search->largest_reward * objective_size);
    for (int tile = 0; search->fixed && tile < tiles; tile++) {
        const int column = column_of[tile], value = search->fixed[tile];
        if (value < glp_get_col_lb(lp, column) || value > glp_get_col_ub(lp, column))
            return false;
        glp_set_col_bnds(lp, column, GLP_FX, value, value);
    }
    return true;
}

static bool search_job(void *context, struct error *err)
{
    struct search *search = context;
    const struct limits *limits = search->acquirer->state;
    const int *column_of = limits->constraints.column_of;
    glp_prob *lp = constraints_build(&limits->constraints);
    search->status = GLP_NOFEAS;
    if (!pose(lp, search, column_of))
        return true;

    glp_smcp simplex;
    glp_init_smcp(&simplex);
    simplex.msg_lev = GLP_MSG_OFF;
    simplex.meth = GLP_DUALP;
    simplex.r_test = GLP_RT_FLIP;
    glp_scale_prob(lp, GLP_SF_AUTO);
    const int outcome = glp_simplex(lp, &simplex);
    if (outcome == GLP_EBOUND || glp_get_status(lp) == GLP_NOFEAS)
        return true;
    if (outcome != 0 || glp_get_status(lp) != GLP_OPT)
        return FAIL(err, "GLPK cannot solve these constraints: %s", lp_said());
    search->bound = glp_get_obj_val(lp);

    glp_iocp branching;
    glp_init_iocp(&branching);
    branching.msg_lev = GLP_MSG_OFF;
    branching.tol_obj = 1e-10;
    branching.tol_int = 1e-9;    /* or a large coefficient would let a tile in for nothing */
    branching.clq_cuts = GLP_ON; /* for rules that keep tiles apart */
    branching.cb_func = watch;
    branching.cb_info = search;
    glp_intopt(lp, &branching);
    search->status = glp_mip_status(lp);
    for (int tile = 0; has_answer(search) && tile < grid_size(search->acquirer->grid); tile++)
        limits->found[tile] = glp_mip_col_val(lp, column_of[tile]) > 0.5;
    return true;
}

static bool find_feasible(const struct acquirer *acquirer, const uint8_t *fixed, struct error *err)
{
    struct search search = {acquirer, .fixed = fixed, .most_nodes = FEASIBILITY_NODES};
    if (!lp_run(search_job, &search, err))
        return false;
    if (has_answer(&search))
        return true;
    if (search.status != GLP_NOFEAS)
        return FAIL(err, "the constraints may be infeasible: no tiles met them in %d subproblems",
                    FEASIBILITY_NODES);
    return FAIL(err, fixed ? "these tiles break the constraints"
                           : "the constraints are infeasible: no choice of tiles meets them all");
}

static bool is_chosen(const struct acquire_settings *settings)
{
    return settings->constraints[0];
}

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    const int tiles = grid_size(acquirer->grid);
    struct limits *limits = ARENA_ARRAY(&acquirer->arena, struct limits, 1);
    if (!limits)
        return FAIL_MEMORY(err);
    acquirer->state = limits;
    limits->feasible = ARENA_ARRAY(&acquirer->arena, uint8_t, tiles);
    limits->found = ARENA_ARRAY(&acquirer->arena, uint8_t, tiles);
    if (!constraints_read(&limits->constraints, settings->constraints, acquirer->grid,
                          acquirer->closed, &acquirer->arena, err))
        return false;
    if (!find_feasible(acquirer, NULL, err))
        return FAIL_AT(err, "%s", settings->constraints);
    memcpy(limits->feasible, limits->found, tiles);
    return true;
}

/* Makes the warm start the answer, if it is better and feasible. */
static bool prefer_warm(const struct acquirer *acquirer, const struct acquire_request *request,
                        struct error *err)
{
    const struct limits *limits = acquirer->state;
    double lead = 0;
    for (int tile = 0; tile < grid_size(acquirer->grid); tile++)
        lead += (request->warm->seen[tile] - limits->found[tile]) * request->rewards[tile];
    struct search search = {acquirer, .fixed = request->warm->seen, .most_nodes = WARM_NODES};
    return lead <= 0 || lp_run(search_job, &search, err);
}

static bool solve(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err)
{
    const struct limits *limits = acquirer->state;
    const int usual_nodes = request->warm ? WARM_NODES : COLD_NODES;
    struct search search = {
        .acquirer = acquirer,
        .rewards = request->rewards,
        .cancel = request->cancel,
        .deadline = seconds > 0 ? clock_seconds() + seconds : 0,
        .enough_nodes = usual_nodes * acquirer->effort,
        .most_nodes = FEASIBILITY_NODES,
        .bound = INFINITY,
    };
    if (!lp_run(search_job, &search, err))
        return false;
    const int tiles = grid_size(acquirer->grid);
    if (!has_answer(&search))
        memcpy(limits->found, limits->feasible, tiles);
    if (search.status != GLP_OPT && request->warm && !prefer_warm(acquirer, request, err))
        return false;
    route_set_tiles(route, acquirer->grid, NULL, 0);
    memcpy(route->seen, limits->found, tiles);
    proof->optimal = search.status == GLP_OPT;
    proof->bound = search.bound / objective_size * search.largest_reward;
    return true;
}

static bool adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err)
{
    route_set_tiles(route, acquirer->grid, tiles, count);
    return find_feasible(acquirer, route->seen, err);
}

const struct acquire_method constraints_method = {is_chosen, setup, solve, adopt};
