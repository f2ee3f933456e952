/* Cardinality constraints: variables from 0 to 1, in disjoint groups, of each of which between l
 * and u are taken. The greedy rule is optimal, as on any matroid (Edmonds 1971): take a group's l
 * cheapest, and up to u if they cost less than nothing. */
#include <math.h>

#include "methods.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "opo/solve/heap.h"

struct selection_group {
    int first, end; /* in `members` */
    int least, most;
};

struct cardinality {
    const struct milp *milp;
    struct selection_group *groups; /* (rows + 1); the last has the variables of no row */
    int *members;                   /* (variables): those that are not fixed */
    double *fixed;                  /* (variables): their lower bounds */
    struct heap_entry *heap;        /* (variables) */
};

/* A row's end, as a count. Fractional variables allow no rounding. */
static bool to_count(double end, bool whole, double (*inwards)(double), int size, int *count)
{
    const bool exact = isinf(end) || fabs(end - round(end)) <= 1e-12 * fabs(end);
    *count = (int)CLAMP(exact ? round(end) : inwards(end), -1, size + 1);
    return exact || whole;
}

static bool read_group(struct cardinality *work, int r, bool *placed)
{
    const struct milp *milp = work->milp;
    const struct milp_row *row = &milp->rows[r];
    struct selection_group *group = &work->groups[r];
    const double value = row->end > row->first ? milp->terms[row->first].value : 1;
    double taken = 0;
    bool whole = true;
    group->end = group->first = r ? group[-1].end : 0;
    for (const struct milp_term *t = milp->terms + row->first; t < milp->terms + row->end; t++) {
        const struct milp_variable *x = &milp->variables[t->variable];
        if (t->value != value || placed[t->variable])
            return false;
        placed[t->variable] = true;
        taken += x->lower;
        whole &= x->integer;
        if (x->lower < x->upper)
            work->members[group->end++] = t->variable;
    }
    const int size = group->end - group->first;
    return to_count((value > 0 ? row->lower : row->upper) / value - taken, whole, ceil, size,
                    &group->least) &&
           to_count((value > 0 ? row->upper : row->lower) / value - taken, whole, floor, size,
                    &group->most) &&
           MAX(group->least, 0) <= MIN(group->most, size);
}

static void *open_selection(const struct milp *milp, struct arena *arena, double *microseconds)
{
    const int n = milp->variable_count, m = milp->row_count;
    for (const struct milp_variable *x = milp->variables; x < milp->variables + n; x++)
        if (!is_zero_or_one(x) && !(x->lower == 0 && x->upper == 1))
            return NULL;
    if (milp->term_count > n)
        return NULL;
    struct cardinality *work = ARENA_ARRAY(arena, struct cardinality, 1);
    bool *placed = ARENA_ARRAY(arena, bool, n);
    if (work)
        *work = (struct cardinality){milp, ARENA_ARRAY(arena, struct selection_group, m + 1),
                                     ARENA_ARRAY(arena, int, n), ARENA_ARRAY(arena, double, n),
                                     ARENA_ARRAY(arena, struct heap_entry, n)};
    if (!work || arena->failed)
        return NULL;
    for (int r = 0; r < m; r++)
        if (!read_group(work, r, placed))
            return NULL;
    struct selection_group *rest = &work->groups[m];
    rest->end = rest->first = m ? rest[-1].end : 0;
    rest->most = n;
    for (int j = 0; j < n; j++) {
        work->fixed[j] = milp->variables[j].lower;
        if (!placed[j] && milp->variables[j].lower < milp->variables[j].upper)
            work->members[rest->end++] = j;
    }
    *microseconds = 0.1 + 0.006 * n;
    return work;
}

static enum qp_status select_cheapest(void *workspace, const double *costs, double *x)
{
    const struct cardinality *work = workspace;
    struct heap_entry *heap = work->heap; /* the cheapest so far, with the dearest of them on top */
    dense_copy(x, work->fixed, work->milp->variable_count);
    for (int r = 0; r <= work->milp->row_count; r++) {
        const struct selection_group group = work->groups[r];
        int size = 0, k = group.first;
        for (; k < group.end && size < group.most; k++)
            heap_push(heap, &size,
                      (struct heap_entry){-costs[work->members[k]], work->members[k], -k});
        for (; size > 0 && k < group.end; k++)
            if (-costs[work->members[k]] > heap[0].key)
                heap_replace_top(
                    heap, size,
                    (struct heap_entry){-costs[work->members[k]], work->members[k], -k});
        while (size > MAX(group.least, 0) && heap[0].key <= 0)
            heap_pop(heap, &size);
        for (int i = 0; i < size; i++)
            x[heap[i].item] = 1;
    }
    return QP_OPTIMAL;
}

const struct milp_method selection_method = {open_selection, select_cheapest};
