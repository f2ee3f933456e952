/* Inverse shortest path by the one-slack cutting-plane method (Joachims, Finley and Yu 2009):
 *
 *     minimise Σ slack[group]  subject to  slack[group] ≥ Σ over its trips of one cut each.
 *
 * That has the optimum of the LP with a row for each path, and a size that does not depend on the
 * number of trips. */
#include "trip_update.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/solve/lp.h"

enum {
    MAX_UNKNOWNS = TRIP_MAX_GROUPS * TRIP_MAX_CLASSES,
    MAX_ROUNDS = 24,
    CUTS_PER_UNKNOWN = 30,
    PATIENCE = 10
};

/* A penalty on the sum of the costs. In a search it keeps a few travellers from making a group with
 * extreme costs; at full effort it only breaks ties. */
static const double search_penalty = 0.1, full_penalty = 0.003;

/* The LP's answer is a vertex, often far away; cuts taken part of the way there are deeper. */
static const double stride = 0.5;

/* One answer changes an unknown by about this factor at most. */
static const double trust = 1.5;

/* Unknowns that are found together, and the groups whose costs depend on them. */
struct cost_block {
    struct trip_cuts *cuts;
    struct trip_model *model;
    enum trip_unknowns unknowns;
    enum trip_effort effort;
    int first_group, groups;
    int count;
    glp_prob *lp;
};

static int first_objective(const struct cost_block *block)
{
    return trip_model_is_free(block->model) ? block->first_group : 0;
}

static double *unknown_at(const struct cost_block *block, int index)
{
    struct trip_model *model = block->model;
    if (block->unknowns == TRIP_WEIGHTS)
        return &model->weights[block->first_group][index];
    return &model->objective_costs[first_objective(block) + index / model->classes]
                                  [index % model->classes];
}

static void read_unknowns(const struct cost_block *block, double *values)
{
    for (int i = 0; i < block->count; i++)
        values[i] = *unknown_at(block, i);
}

static void write_unknowns(const struct cost_block *block, const double *values)
{
    for (int i = 0; i < block->count; i++)
        *unknown_at(block, i) = values[i];
}

/* The derivative of slope · (the group's costs) by an unknown. */
static double coefficient(const struct cost_block *block, int group, const double *slope, int index)
{
    const struct trip_model *model = block->model;
    if (block->unknowns == TRIP_OBJECTIVES)
        return model->weights[group][first_objective(block) + index / model->classes] *
               slope[index % model->classes];
    double sum = 0;
    for (int j = 0; j < model->classes; j++)
        sum += model->objective_costs[index][j] * slope[j];
    return sum;
}

/* Adds the row slope · (the group's costs), less the group's loss if it is a cut. */
static int add_row(const struct cost_block *block, int group, const double *slope, bool cut)
{
    int columns[MAX_UNKNOWNS + 2], length = 0;
    double values[MAX_UNKNOWNS + 2];
    for (int i = 0; i < block->count; i++) {
        const double value = coefficient(block, group, slope, i);
        if (fabs(value) > 1e-9) {
            columns[++length] = 1 + i;
            values[length] = value;
        }
    }
    if (cut) {
        columns[++length] = 1 + block->count + group - block->first_group;
        values[length] = -1;
    }
    const int row = glp_add_rows(block->lp, 1);
    glp_set_mat_row(block->lp, row, length, columns, values);
    return row;
}

static void create_lp(struct cost_block *block)
{
    const bool own_costs = trip_model_is_free(block->model);
    block->lp = glp_create_prob();
    glp_add_cols(block->lp, block->count + block->groups);

    for (int g = 0; g < block->groups; g++) {
        glp_set_col_bnds(block->lp, 1 + block->count + g, GLP_LO, 0, 0);
        glp_set_obj_coef(block->lp, 1 + block->count + g, 1);
        for (int j = 0; !own_costs && j < block->model->classes - block->model->attributes; j++) {
            double one_class[TRIP_MAX_CLASSES] = {0};
            one_class[j] = 1;
            glp_set_row_bnds(block->lp, add_row(block, block->first_group + g, one_class, false),
                             GLP_DB, COST_FLOOR, COST_CEILING);
        }
    }
}

static double penalty(const struct cost_block *block, int class)
{
    if (cost_floor(block->model, class) < 0)
        return 0;
    return block->effort == EFFORT_FULL ? full_penalty : search_penalty;
}

/* Adds each group's cut at these values, and returns the LP's objective there. */
static double cut_at(const struct cost_block *block, const double *values)
{
    double total = 0;
    write_unknowns(block, values);
    for (int group = block->first_group; group < block->first_group + block->groups; group++) {
        double costs[TRIP_MAX_CLASSES], slope[TRIP_MAX_CLASSES];
        trip_model_costs(block->model, group, costs);
        double margins = cuts_lower_bound(block->cuts, block->cuts->groups[group], costs, slope);
        total += margins;
        for (int j = 0; j < block->model->classes; j++) {
            margins -= slope[j] * costs[j];
            slope[j] += penalty(block, j);
            total += penalty(block, j) * costs[j];
        }
        glp_set_row_bnds(block->lp, add_row(block, group, slope, true), GLP_UP, 0, -margins);
    }
    return total;
}

/* The true loss at these values, with the penalty of a search. *missed is the part of it that known
 * cuts did not show. */
static double find_violated(const struct cost_block *block, const double *values, double *missed)
{
    double total = 0, known = 0, penalties = 0;
    write_unknowns(block, values);
    for (int group = block->first_group; group < block->first_group + block->groups; group++) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(block->model, group, costs);
        known += cuts_lower_bound(block->cuts, block->cuts->groups[group], costs, NULL);
        total += cuts_separate(block->cuts, block->cuts->groups[group], costs);
        for (int j = 0; block->effort != EFFORT_FULL && j < block->model->classes; j++)
            penalties += penalty(block, j) * costs[j];
    }
    *missed = total - known;
    return total + penalties;
}

static double tolerance(const struct cost_block *block, double loss)
{
    return block->effort == EFFORT_FULL ? 0.05 + 1e-5 * loss : 0.2 + 3e-4 * loss;
}

/* If rounding defeats the simplex method, the best values so far stand. */
static bool solve(const struct cost_block *block)
{
    glp_smcp parameters;
    glp_init_smcp(&parameters);
    parameters.msg_lev = GLP_MSG_OFF;
    parameters.meth = GLP_DUALP;
    parameters.it_lim = 1000 + 50 * block->count;
    return glp_simplex(block->lp, &parameters) == 0 && glp_get_status(block->lp) == GLP_OPT;
}

/* Rows that do not bind only slow the simplex method down. */
static void drop_slack_cuts(const struct cost_block *block)
{
    enum { AT_ONCE = 256 };
    const int kept = 2 * (block->count + block->groups), rows = glp_get_num_rows(block->lp);
    const int bounds = trip_model_is_free(block->model)
                           ? 0
                           : block->groups * (block->model->classes - block->model->attributes);
    int slack[AT_ONCE + 1], count = 0;
    if (rows - bounds < 3 * kept)
        return;
    for (int row = bounds + 1; row <= rows - kept && count < AT_ONCE; row++)
        if (glp_get_row_stat(block->lp, row) == GLP_BS)
            slack[++count] = row;
    if (count > 0)
        glp_del_rows(block->lp, count, slack);
}

/* Shared objectives may be 0 where their mixtures are not. */
static double least_value(const struct cost_block *block, int index)
{
    const double floor = cost_floor(block->model, index % block->model->classes);
    return block->unknowns == TRIP_WEIGHTS    ? 0
           : trip_model_is_free(block->model) ? floor
                                              : fmin(floor, 0);
}

/* Far from the best values, the cuts so far say little. */
static void keep_near(const struct cost_block *block, const double *best)
{
    const double radius = block->unknowns == TRIP_WEIGHTS ? 0.2 : 2;
    for (int i = 0; i < block->count; i++) {
        const double near = best[i] / trust, far = best[i] * trust;
        glp_set_col_bnds(block->lp, 1 + i, GLP_DB,
                         fmax(fmin(near, far) - radius, least_value(block, i)),
                         fmin(fmax(near, far) + radius, COST_CEILING));
    }
}

/* Moves `best` to the optimum over the known cuts. Proving it takes more cuts than reaching it,
 * so a search stops once it has gained nothing for a while. */
static void descend(const struct cost_block *block, double *best)
{
    const int patience = block->effort == EFFORT_FULL ? INT_MAX : PATIENCE + block->count;
    double trial[MAX_UNKNOWNS] = {0}, upper = cut_at(block, best), last_gain = upper;
    for (int count = 0, idle = 0; count < CUTS_PER_UNKNOWN * (block->count + 1) && idle < patience;
         count++, idle++) {
        keep_near(block, best);
        if (cancelled(block->cuts->cancel) || !solve(block) ||
            upper - glp_get_obj_val(block->lp) <= tolerance(block, upper))
            return;
        for (int i = 0; i < block->count; i++)
            trial[i] = best[i] +
                       stride * (fmax(glp_get_col_prim(block->lp, 1 + i), least_value(block, i)) -
                                 best[i]);
        drop_slack_cuts(block);
        const double value = cut_at(block, trial);
        if (value < upper) {
            upper = value;
            memcpy(best, trial, block->count * sizeof *best);
        }
        if (upper < last_gain - tolerance(block, upper)) {
            last_gain = upper;
            idle = 0;
        }
    }
}

static void add_paths_until_none_is_violated(const struct cost_block *block, double *best)
{
    double trial[MAX_UNKNOWNS], missed, least = find_violated(block, best, &missed);
    for (int round = 0; round < MAX_ROUNDS && !cancelled(block->cuts->cancel); round++) {
        memcpy(trial, best, block->count * sizeof *best);
        descend(block, trial);
        const double loss = find_violated(block, trial, &missed);
        if (loss <= least) {
            least = loss;
            memcpy(best, trial, block->count * sizeof *best);
        }
        if (missed <= tolerance(block, loss))
            return;
    }
}

static bool solve_block(void *context, struct error *err)
{
    struct cost_block *block = context;
    double best[MAX_UNKNOWNS] = {0};
    read_unknowns(block, best);
    create_lp(block);
    if (block->effort == EFFORT_KNOWN_CUTS)
        descend(block, best);
    else
        add_paths_until_none_is_violated(block, best);
    write_unknowns(block, best);
    glp_delete_prob(block->lp);
    return cuts_check_cancel(block->cuts, err);
}

bool trip_update(struct trip_cuts *cuts, struct trip_model *model, enum trip_unknowns unknowns,
                 enum trip_effort effort, struct error *err)
{
    struct cost_block block = {cuts, model, unknowns, effort, .groups = 1, .count = model->classes};
    if (unknowns == TRIP_WEIGHTS) {
        block.count = model->objectives;
    } else if (!trip_model_is_free(model)) {
        block.groups = model->groups;
        block.count = model->objectives * model->classes;
    }
    for (; block.first_group < model->groups; block.first_group += block.groups)
        if ((block.groups > 1 || cuts->groups[block.first_group].count > 0) &&
            !lp_run(solve_block, &block, err))
            return false;
    return true;
}
