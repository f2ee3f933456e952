/* A programme that sends one unit of flow through a network is a shortest path. Each row balances
 * a node, with either sign, and each variable is an arc. One node's row may be left out. */
#include <math.h>
#include <string.h>

#include "methods.h"
#include "opo/solve/dense.h"
#include "opo/solve/network.h"

struct unit_flow {
    struct network network;
    struct network_search search;
    int start, goal;
    int *path;
};

/* Signs the rows so that an arc has 1 in one and -1 in the other, by depth-first search. terms_of
 * (variables, 2) has each variable's terms, or -1. */
static bool sign_rows(const struct milp *milp, const int *terms_of, int *signs, int *stack)
{
    for (int root = 0; root < milp->row_count; root++) {
        int size = 0;
        if (!signs[root]) {
            signs[root] = 1;
            stack[size++] = root;
        }
        while (size > 0) {
            const int r = stack[--size];
            for (int t = milp->rows[r].first; t < milp->rows[r].end; t++) {
                const int *pair = terms_of + 2 * milp->terms[t].variable;
                if (pair[1] < 0)
                    continue;
                const struct milp_term other = milp->terms[pair[0] + pair[1] - t];
                const int wanted = other.value == milp->terms[t].value ? -signs[r] : signs[r];
                if (signs[other.row] == -wanted)
                    return false;
                if (!signs[other.row])
                    stack[size++] = other.row;
                signs[other.row] = wanted;
            }
        }
    }
    return true;
}

static bool has_flow_form(const struct milp *milp)
{
    bool fits = milp->term_count <= 2 * (long)milp->variable_count;
    for (int j = 0; fits && j < milp->variable_count; j++)
        fits = milp->variables[j].lower == 0 && milp->variables[j].upper >= 1;
    for (const struct milp_row *row = milp->rows; fits && row < milp->rows + milp->row_count; row++)
        fits = row->lower == row->upper && (row->lower == 0 || fabs(row->lower) == 1);
    for (int t = 0; fits && t < milp->term_count; t++)
        fits = fabs(milp->terms[t].value) == 1;
    return fits;
}

static void *open_unit_flow(const struct milp *milp, struct arena *arena, double *microseconds)
{
    const int n = milp->variable_count, m = milp->row_count; /* node m is the one with no row */
    if (!has_flow_form(milp))
        return NULL;
    struct unit_flow *work = ARENA_ARRAY(arena, struct unit_flow, 1);
    int *terms_of = ARENA_ARRAY(arena, int, 2 * n), *signs = ARENA_ARRAY(arena, int, m);
    int *from = ARENA_ARRAY(arena, int, n), *to = ARENA_ARRAY(arena, int, n);
    int *path = ARENA_ARRAY(arena, int, m + 1);
    if (arena->failed)
        return NULL;
    memset(terms_of, -1, 2 * (size_t)n * sizeof *terms_of);
    for (int t = 0; t < milp->term_count; t++) {
        int *pair = terms_of + 2 * milp->terms[t].variable;
        if (pair[1] >= 0)
            return NULL;
        pair[pair[0] >= 0] = t;
    }
    if (!sign_rows(milp, terms_of, signs, path))
        return NULL;
    *work = (struct unit_flow){.start = m, .goal = m, .path = path};
    for (int r = 0; r < m; r++) {
        const double supply = signs[r] * milp->rows[r].lower;
        int *end = supply > 0 ? &work->start : &work->goal;
        if (supply != 0 && *end != m)
            return NULL;
        *end = supply != 0 ? r : *end;
    }
    for (int j = 0; j < n; j++)
        from[j] = to[j] = m;
    for (const struct milp_term *t = milp->terms; t < milp->terms + milp->term_count; t++)
        (signs[t->row] * t->value > 0 ? from : to)[t->variable] = t->row;
    network_init(&work->network, m + 1, n, from, to, arena);
    network_search_init(&work->search, &work->network, arena);
    *microseconds = 0.1 + n * (work->network.topological ? 0.005 : 0.03);
    return work;
}

/* Where there are cycles, a negative cost may make it pay to send flow round one as well. */
static enum qp_status solve_unit_flow(void *workspace, const double *costs, double *x)
{
    struct unit_flow *work = workspace;
    for (int j = 0; !work->network.topological && j < work->network.arcs; j++)
        if (costs[j] < 0)
            return QP_STALLED;
    const int length = network_path(&work->search, work->start, work->goal, costs, work->path);
    dense_zero(x, work->network.arcs);
    for (int i = 0; i < length; i++)
        x[work->path[i]] = 1;
    return length >= 0 ? QP_OPTIMAL : QP_INFEASIBLE;
}

const struct milp_method unit_flow_method = {open_unit_flow, solve_unit_flow};
