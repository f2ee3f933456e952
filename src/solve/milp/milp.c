/* Building a programme, and reading things off it. */
#include "opo/solve/milp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A bound this near a whole number is that number, rounded. */
static const double WHOLE_TOLERANCE = 1e-9;

void milp_done(struct milp *milp)
{
    json_decref(milp->numbers);
    arena_done(&milp->arena);
    *milp = (struct milp){0};
}

int milp_add_variable(struct milp *milp, const char *name)
{
    const int count = milp->variable_count;
    milp->variables = arena_grow(&milp->arena, milp->variables, count, sizeof *milp->variables);
    if (name) {
        milp->numbers = milp->numbers ? milp->numbers : json_object();
        milp->arena.failed |= json_object_set_new_nocheck(milp->numbers, name, json_integer(count));
        name = arena_copy_text(&milp->arena, name);
    }
    if (milp->arena.failed)
        return -1;
    milp->variables[count] = (struct milp_variable){name, .upper = INFINITY};
    return milp->variable_count++;
}

int milp_add_row(struct milp *milp, const char *name, double lower, double upper)
{
    milp->rows = arena_grow(&milp->arena, milp->rows, milp->row_count, sizeof *milp->rows);
    name = name ? arena_copy_text(&milp->arena, name) : NULL;
    if (milp->arena.failed)
        return -1;
    milp->rows[milp->row_count] = (struct milp_row){name, lower, upper};
    return milp->row_count++;
}

static int append(struct milp *milp, struct milp_term **terms, int *count, struct milp_term term)
{
    *terms = arena_grow(&milp->arena, *terms, *count, sizeof term);
    if (milp->arena.failed)
        return -1;
    (*terms)[*count] = term;
    return (*count)++;
}

int milp_add_term(struct milp *milp, int row, int variable, double value)
{
    return append(milp, &milp->terms, &milp->term_count, (struct milp_term){row, variable, value});
}

int milp_add_square(struct milp *milp, int first, int second, double value)
{
    return append(milp, &milp->squares, &milp->square_count,
                  (struct milp_term){first, second, value});
}

int milp_find(const struct milp *milp, const char *name)
{
    const json_t *number = json_object_get(milp->numbers, name);
    return number ? (int)json_integer_value(number) : -1;
}

static int by_place(const void *left, const void *right)
{
    const struct milp_term *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->variable - b->variable;
}

/* Gives how many are left. */
static int merge(struct milp_term *terms, int count)
{
    if (count > 1)
        qsort(terms, count, sizeof *terms, by_place);
    int kept = 0;
    for (int t = 0; t < count; t++) {
        if (t + 1 < count && by_place(&terms[t], &terms[t + 1]) == 0)
            terms[t + 1].value += terms[t].value;
        else if (terms[t].value != 0)
            terms[kept++] = terms[t];
    }
    return kept;
}

static void drop_huge(double *lower, double *upper)
{
    *lower = *lower <= -MILP_NO_BOUND ? -INFINITY : *lower;
    *upper = *upper >= MILP_NO_BOUND ? INFINITY : *upper;
}

bool milp_finish(struct milp *milp, struct error *err)
{
    if (milp->arena.failed)
        return FAIL_MEMORY(err);
    milp->term_count = merge(milp->terms, milp->term_count);
    milp->square_count = merge(milp->squares, milp->square_count);
    for (int r = 0, t = 0; r < milp->row_count; r++) {
        struct milp_row *row = &milp->rows[r];
        for (row->first = t; t < milp->term_count && milp->terms[t].row == r;)
            t++;
        row->end = t;
        drop_huge(&row->lower, &row->upper);
    }
    for (int j = 0; j < milp->variable_count; j++) {
        struct milp_variable *x = &milp->variables[j];
        drop_huge(&x->lower, &x->upper);
        x->integer |= x->binary;
        if (x->integer && !isunordered(x->lower, x->upper)) {
            x->lower = fmax(ceil(x->lower - WHOLE_TOLERANCE), x->binary ? 0 : -INFINITY) + 0.0;
            x->upper = fmin(floor(x->upper + WHOLE_TOLERANCE), x->binary ? 1 : INFINITY);
        }
    }
    return true;
}

int milp_integers(const struct milp *milp)
{
    int count = 0;
    for (int j = 0; j < milp->variable_count; j++)
        count += milp->variables[j].integer;
    return count;
}

bool milp_row_holds(const struct milp *milp, int number, const double *x, double share,
                    double slack)
{
    const struct milp_row *row = &milp->rows[number];
    double sum = 0;
    for (int t = row->first; t < row->end; t++) {
        const double term = milp->terms[t].value * x[milp->terms[t].variable];
        sum += term;
        slack += share * fabs(term);
    }
    return sum >= row->lower - slack && sum <= row->upper + slack;
}

bool milp_to_dense(const struct milp *milp, struct qp *qp, struct qp_solver *solver,
                   struct arena *arena)
{
    const int n = milp->variable_count;
    qp_init(qp, n, milp->row_count, arena);
    qp_solver_init(solver, n, milp->row_count, arena);
    if (arena->failed)
        return false;
    for (int s = 0; s < milp->square_count; s++) {
        const struct milp_term square = milp->squares[s];
        const double value = milp->maximise ? -square.value : square.value;
        qp->quadratic[square.row * n + square.variable] += value;
        qp->quadratic[square.variable * n + square.row] += value;
    }
    for (int j = 0; j < n; j++)
        qp->quadratic[j * n + j] *= 1 + milp->ridge;
    for (int t = 0; t < milp->term_count; t++)
        qp->matrix[milp->terms[t].row * n + milp->terms[t].variable] = milp->terms[t].value;
    for (int i = 0; i < n + milp->row_count; i++) {
        qp->lower[i] = i < n ? milp->variables[i].lower : milp->rows[i - n].lower;
        qp->upper[i] = i < n ? milp->variables[i].upper : milp->rows[i - n].upper;
    }
    return true;
}
