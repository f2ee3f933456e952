/* A programme in GLPK, whose tolerances are absolute. So each verdict is checked in the programme's
 * own units, and one that is in doubt is settled by the dense solver. */
#include <math.h>

#include "opo/base/clock.h"
#include "opo/solve/dense.h"
#include "opo/solve/lp.h"
#include "opo/solve/milp.h"

/* GLPK's tolerances suit costs of up to about this size, and of up to this ratio. */
static const double COST_SIZE = 1e3, FAR_APART = 1e6;

/* A variable that starts at a bound beyond this swamps the others' digits, so such bounds are left
 * out until they prove to matter. */
static const double DISTANT = 1e9;

/* An answer's error, relative to the terms of each condition. GLPK's rounding, relative to the
 * largest scaled value, comes on top. */
static const double TOLERANCE = 1e-7, ROUNDING = 1e-11;

/* The most that the dense solver is asked: to confirm that there is no optimum, and to find one. */
static const double CONFIRMED_CELLS = 5e5, DENSE_CELLS = 1e7;

struct glpk_job {
    const struct milp *milp;
    struct milp_search *search;
    glp_prob *lp;
    double factor; /* from the costs to GLPK's */
    bool integer, relaxed;
    struct arena arena;
};

static int bounds_type(struct glpk_job *job, double lower, double upper, double distant)
{
    const bool low = lower > -distant, high = upper < distant;
    job->relaxed |= lower != upper && (low != isfinite(lower) || high != isfinite(upper));
    return lower == upper ? GLP_FX : low ? (high ? GLP_DB : GLP_LO) : high ? GLP_UP : GLP_FR;
}

/* GLPK's scaling sees the rows alone, and would leave costs in other units below its tolerance. So
 * where they lie far apart they stand in the spare row meanwhile. `columns` and `values` are
 * scratch. */
static void scale(struct glpk_job *job, const double *costs, int *columns, double *values)
{
    const int n = job->milp->variable_count, spare = job->milp->row_count + 1;
    double least = INFINITY, largest = 0;
    int count = 0;
    for (int j = 0; costs && j < n; j++)
        if (costs[j] != 0) {
            columns[++count] = 1 + j;
            values[count] = costs[j];
            least = fmin(least, fabs(costs[j]));
            largest = fmax(largest, fabs(costs[j]));
        }
    const bool apart = largest > FAR_APART * least;
    glp_set_mat_row(job->lp, spare, apart ? count : 0, columns, values);
    glp_scale_prob(job->lp, GLP_SF_GM | GLP_SF_EQ | GLP_SF_2N | GLP_SF_SKIP);
    glp_set_mat_row(job->lp, spare, 0, NULL, NULL);
    largest = apart ? 0 : largest;
    for (int k = 1; apart && k <= count; k++)
        largest = fmax(largest, fabs(values[k]) * glp_get_sjj(job->lp, columns[k]));
    job->factor = largest > 0 ? COST_SIZE / largest : 1;
    for (int k = 1; k <= count; k++)
        glp_set_obj_coef(job->lp, columns[k], values[k] * job->factor);
}

static void build(struct glpk_job *job, const double *costs, double distant)
{
    const struct milp *milp = job->milp;
    const int n = milp->variable_count;
    glp_prob *lp = job->lp = glp_create_prob();
    int *columns = glp_alloc(1 + n, sizeof *columns);
    double *values = glp_alloc(1 + n, sizeof *values);
    job->relaxed = false;
    glp_add_cols(lp, n);
    for (int j = 0; j < n; j++) {
        const struct milp_variable *x = &milp->variables[j];
        glp_set_col_kind(lp, 1 + j, x->integer ? GLP_IV : GLP_CV);
        glp_set_col_bnds(lp, 1 + j, bounds_type(job, x->lower, x->upper, distant), x->lower,
                         x->upper);
        job->integer |= x->integer;
    }
    glp_add_rows(lp, milp->row_count + 1); /* GLPK needs at least one */
    for (int r = 0; r < milp->row_count; r++) {
        const struct milp_row *row = &milp->rows[r];
        for (int t = row->first; t < row->end; t++) {
            columns[1 + t - row->first] = 1 + milp->terms[t].variable;
            values[1 + t - row->first] = milp->terms[t].value;
        }
        glp_set_mat_row(lp, 1 + r, row->end - row->first, columns, values);
        glp_set_row_bnds(lp, 1 + r, bounds_type(job, row->lower, row->upper, distant), row->lower,
                         row->upper);
    }
    scale(job, costs, columns, values);
}

/* Takes GLPK's point, put within its bounds, and tests the rows at it. */
static bool take_point(const struct glpk_job *job, double (*value_of)(glp_prob *, int))
{
    const struct milp *milp = job->milp;
    double *x = job->search->x, reach = 0;
    for (int j = 0; j < milp->variable_count; j++) {
        const struct milp_variable *variable = &milp->variables[j];
        const double value = value_of(job->lp, 1 + j);
        if ((value < variable->lower || value > variable->upper) && fabs(value) >= DISTANT)
            return false;
        x[j] = fmax(variable->lower, fmin(value, variable->upper));
        x[j] = (variable->integer && value_of == glp_mip_col_val ? round(x[j]) : x[j]) + 0.0;
        reach = fmax(reach, fabs(x[j]) / glp_get_sjj(job->lp, 1 + j));
    }
    for (int r = 0; r < milp->row_count; r++)
        if (!milp_row_holds(milp, r, x, TOLERANCE, ROUNDING * reach / glp_get_rii(job->lp, 1 + r)))
            return false;
    return true;
}

/* What is wrong with a reduced cost, for a variable or a row that has this status. */
static double wrong_part(double reduced, int status)
{
    return status == GLP_NS   ? 0
           : status == GLP_NL ? fmin(reduced, 0)
           : status == GLP_NU ? fmax(reduced, 0)
                              : reduced;
}

/* Whether the rows' prices, with any of the wrong sign taken as zero, prove the point optimal. */
static bool prices_agree(const struct glpk_job *job)
{
    const struct milp *milp = job->milp;
    const int n = milp->variable_count;
    double *reduced = glp_alloc(2 * n, sizeof *reduced), *sizes = reduced + n, reach = 0;
    for (int j = 0; j < n; j++)
        sizes[j] = fabs(reduced[j] = glp_get_obj_coef(job->lp, 1 + j));
    for (const struct milp_term *t = milp->terms; t < milp->terms + milp->term_count; t++) {
        double price = glp_get_row_dual(job->lp, 1 + t->row);
        price -= wrong_part(price, glp_get_row_stat(job->lp, 1 + t->row));
        reach = fmax(reach, fabs(price) / glp_get_rii(job->lp, 1 + t->row));
        reduced[t->variable] -= price * t->value;
        sizes[t->variable] += fabs(price * t->value);
    }
    for (int j = 0; j < n; j++) {
        /* Rounding excuses no error of the size of the variable's own cost. */
        const double cost = fabs(glp_get_obj_coef(job->lp, 1 + j));
        const double rounding =
            fmin(ROUNDING * reach / glp_get_sjj(job->lp, 1 + j), cost > 0 ? 1e-3 * cost : INFINITY);
        if (fabs(wrong_part(reduced[j], glp_get_col_stat(job->lp, 1 + j))) >
            TOLERANCE * sizes[j] + rounding)
            return false;
    }
    return true;
}

static enum qp_status status_of(glp_prob *lp, int failure)
{
    const int status = glp_get_status(lp);
    if (failure)
        return failure == GLP_EBOUND ? QP_INFEASIBLE : QP_STALLED;
    return status == GLP_OPT      ? QP_OPTIMAL
           : status == GLP_NOFEAS ? QP_INFEASIBLE
           : status == GLP_UNBND  ? QP_UNBOUNDED
                                  : QP_STALLED;
}

/* The dense solver's verdict, which it certifies. */
static enum qp_status solve_densely(struct glpk_job *job, const double *costs)
{
    const int n = job->milp->variable_count;
    struct qp qp;
    struct qp_solver solver;
    if (!milp_to_dense(job->milp, &qp, &solver, &job->arena))
        return QP_STALLED;
    if (costs)
        dense_copy(qp.linear, costs, n);
    qp_guess(&solver, &qp, NULL);
    const enum qp_status status = qp_solve(&solver, &qp);
    dense_copy(job->search->x, solver.x, n);
    return status;
}

/* With every variable continuous. */
static enum qp_status solve_relaxation(struct glpk_job *job, const double *costs)
{
    const struct milp *milp = job->milp;
    glp_smcp settings;
    glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.meth = job->integer ? GLP_DUALP : GLP_PRIMAL;
    settings.r_test = job->integer ? GLP_RT_FLIP : GLP_RT_HAR;
    settings.it_lim = 10000 + 100 * (milp->variable_count + milp->row_count);
    if (!job->integer)
        glp_adv_basis(job->lp, 0);
    enum qp_status status = QP_STALLED;
    for (int attempt = 0; attempt < 2; attempt++) {
        const int failure = glp_simplex(job->lp, &settings);
        status = status_of(job->lp, failure);
        if (status == QP_OPTIMAL ? take_point(job, glp_get_col_prim) && prices_agree(job)
                                 : failure == GLP_EBOUND)
            return status;
        settings.meth = GLP_PRIMAL;
        settings.tol_bnd = settings.tol_dj = ROUNDING;
    }
    const bool none = status == QP_INFEASIBLE || status == QP_UNBOUNDED;
    const double cells = (double)milp->variable_count * (milp->variable_count + milp->row_count);
    if (cells > (none ? CONFIRMED_CELLS : DENSE_CELLS))
        return none ? status : QP_STALLED;
    const enum qp_status dense = solve_densely(job, costs);
    return dense == QP_OPTIMAL && job->integer && status != QP_OPTIMAL ? QP_STALLED : dense;
}

static void watch(glp_tree *tree, void *context)
{
    const struct glpk_job *job = context;
    struct milp_search *search = job->search;
    int nodes;
    glp_ios_tree_size(tree, NULL, NULL, &nodes);
    const int best = glp_ios_best_node(tree);
    if (best)
        search->bound = fmax(search->bound, glp_ios_node_bound(tree, best) / job->factor);
    const bool answered = glp_mip_status(glp_ios_get_prob(tree)) == GLP_FEAS;
    const double most = answered ? search->enough_nodes : search->most_nodes;
    if (cancelled(search->cancel) ||
        (most > 0 && nodes > most && (search->deadline == 0 || clock_seconds() > search->deadline)))
        glp_ios_terminate(tree);
}

static void branch_and_bound(struct glpk_job *job)
{
    struct milp_search *search = job->search;
    glp_iocp settings;
    glp_init_iocp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.tol_obj = 1e-10;
    settings.tol_int = 1e-9;    /* or a large coefficient would let a variable in for nothing */
    settings.clq_cuts = GLP_ON; /* for rules that keep choices apart */
    settings.cb_func = watch;
    settings.cb_info = job;
    glp_intopt(job->lp, &settings);
    const int status = glp_mip_status(job->lp);
    search->found = (status == GLP_OPT || status == GLP_FEAS) && take_point(job, glp_mip_col_val);
    search->status = status == GLP_NOFEAS                 ? QP_INFEASIBLE
                     : status == GLP_OPT && search->found ? QP_OPTIMAL
                                                          : QP_STALLED;
}

static void solve(struct glpk_job *job, const double *costs, double distant)
{
    struct milp_search *search = job->search;
    build(job, costs, distant);
    search->status = solve_relaxation(job, costs);
    search->found = search->status == QP_OPTIMAL;
    search->bound = !search->found ? -INFINITY
                    : costs        ? dense_dot(costs, search->x, job->milp->variable_count)
                                   : 0;
    if (search->found && job->integer)
        branch_and_bound(job);
}

static bool search_job(void *context, struct error *err)
{
    (void)err;
    struct glpk_job *job = context;
    struct milp_search *search = job->search;
    solve(job, search->costs, DISTANT);
    if (job->relaxed && !search->found && search->status != QP_INFEASIBLE)
        solve(job, search->costs, INFINITY);
    if (search->status == QP_UNBOUNDED && job->integer) { /* unless no point is whole */
        solve(job, NULL, DISTANT);
        search->status = search->found ? QP_UNBOUNDED : search->status;
        search->found = false;
        search->bound = -INFINITY;
    }
    return true;
}

bool milp_search(const struct milp *milp, struct milp_search *search, struct error *err)
{
    struct glpk_job job = {milp, search};
    const bool ok = lp_run(search_job, &job, err);
    arena_done(&job.arena);
    return ok;
}
