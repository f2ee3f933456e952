/* Turning a problem into programs. */
#include "opo/decide/problem.h"

#include "opo/solve/dense.h"

void problem_delete(struct problem *problem)
{
    if (!problem)
        return;
    json_decref(problem->document);
    arena_done(&problem->arena);
    free(problem);
}

static bool in_objective(const struct slot *slot)
{
    return slot->kind == SLOT_QUADRATIC || slot->kind == SLOT_LINEAR;
}

/* `values` are the situation's unknowns or its signals, as the slot's name needs. */
static double value_of(const struct slot *slot, const double *values,
                       const struct situation *situation)
{
    return slot->formula ? formula_value(slot->formula, situation->unknowns, situation->signals)
                         : values[slot->symbol];
}

bool problem_check_formulas(const struct problem *problem, struct situation situation,
                            struct error *err)
{
    for (int f = 0; f < problem->formula_count; f++) {
        const struct formula *formula = problem->formulas[f];
        const double value = formula_value(formula, situation.unknowns, situation.signals);
        if (!(fabs(value) <= PROBLEM_LARGEST))
            return err &&
                   FAIL(err, "%s: \"%.80s\" is %s at these values", formula->place, formula->text,
                        isnan(value)   ? "undefined"
                        : isinf(value) ? "infinite"
                                       : "too large");
    }
    return true;
}

static void fill_objective(const struct problem *problem, const struct slot *slots, int count,
                           const double *values, const struct situation *situation, struct qp *qp)
{
    for (const struct slot *slot = slots; slot < slots + count; slot++) {
        if (!in_objective(slot))
            continue;
        double *row =
            slot->kind == SLOT_LINEAR ? qp->linear : qp->quadratic + slot->row * qp->variables;
        row[slot->column] += problem_factor(problem, slot->objective, situation->weights) *
                             value_of(slot, values, situation);
    }
}

void problem_build_objective(const struct problem *problem, struct situation situation,
                             struct qp *qp)
{
    const int n = problem->variable_count;
    dense_zero(qp->quadratic, n * n);
    dense_zero(qp->linear, n);
    for (int k = 0; k < problem->objective_count; k++) {
        const struct objective *objective = &problem->objectives[k];
        const double factor = problem_factor(problem, k, situation.weights);
        if (objective->quadratic)
            dense_add(qp->quadratic, factor, objective->quadratic, n * n);
        dense_add(qp->linear, factor, objective->linear, n);
    }
    fill_objective(problem, problem->unknown_slots, problem->unknown_slot_count, situation.unknowns,
                   &situation, qp);
    fill_objective(problem, problem->signal_slots, problem->signal_slot_count, situation.signals,
                   &situation, qp);
}

static void fill_constraints(const struct slot *slots, int count, const double *values,
                             const struct situation *situation, struct qp *qp)
{
    const int n = qp->variables;
    for (const struct slot *slot = slots; slot < slots + count; slot++) {
        if (slot->kind == SLOT_COEFFICIENT)
            qp->matrix[(slot->row - n) * n + slot->column] = value_of(slot, values, situation);
        else if (slot->kind == SLOT_LOWER)
            qp->lower[slot->row] = value_of(slot, values, situation);
        else if (slot->kind == SLOT_UPPER)
            qp->upper[slot->row] = value_of(slot, values, situation);
    }
}

void problem_build(const struct problem *problem, struct situation situation, struct qp *qp)
{
    const int n = problem->variable_count, m = problem->constraint_count;
    problem_build_objective(problem, situation, qp);
    dense_copy(qp->matrix, problem->matrix, m * n);
    dense_copy(qp->lower, problem->lower, n + m);
    dense_copy(qp->upper, problem->upper, n + m);
    fill_constraints(problem->unknown_slots, problem->unknown_slot_count, situation.unknowns,
                     &situation, qp);
    fill_constraints(problem->signal_slots, problem->signal_slot_count, situation.signals,
                     &situation, qp);
}

static double named_terms(const struct slot *slots, int count, int objective, const double *values,
                          const struct situation *situation, const double *x)
{
    double sum = 0;
    for (const struct slot *slot = slots; slot < slots + count; slot++)
        if (in_objective(slot) && slot->objective == objective)
            sum += value_of(slot, values, situation) * x[slot->column] *
                   (slot->kind == SLOT_QUADRATIC ? x[slot->row] / 2 : 1);
    return sum;
}

double problem_objective(const struct problem *problem, int objective, struct situation situation,
                         const double *x)
{
    const int n = problem->variable_count;
    const struct objective *terms = &problem->objectives[objective];
    double sum = dense_dot(terms->linear, x, n);
    for (int i = 0; terms->quadratic && i < n; i++) {
        const double raised = terms->quadratic[i * n + i] * terms->ridge / (1 + terms->ridge);
        sum += x[i] * (dense_dot(terms->quadratic + i * n, x, n) - raised * x[i]) / 2;
    }
    for (int t = 0; t < problem->term_count; t++)
        if (problem->terms[t].objective == objective)
            sum += term_value(&problem->terms[t], situation, x);
    return sum +
           named_terms(problem->unknown_slots, problem->unknown_slot_count, objective,
                       situation.unknowns, &situation, x) +
           named_terms(problem->signal_slots, problem->signal_slot_count, objective,
                       situation.signals, &situation, x);
}

void problem_start(const struct problem *problem, double *unknowns)
{
    for (int k = 0; k < problem->unknown_count; k++)
        unknowns[k] = problem->unknowns[k].start;
}

bool problem_group_values(const struct problem *problem, const char *group, double *unknowns,
                          struct error *err)
{
    const json_t *values = json_object_get(json_object_get(problem->document, "groups"), group);
    for (int k = 0; values && k < problem->unknown_count; k++)
        unknowns[k] = json_number_value(json_object_get(values, problem->unknowns[k].name));
    return values || FAIL(err, "%s has no fit for the group '%s'", problem->source, group);
}

bool problem_is_affine(const struct problem *problem)
{
    const unsigned affine = 1 << SLOT_LINEAR | 1 << SLOT_LOWER | 1 << SLOT_UPPER;
    for (int k = 0; k < problem->unknown_count; k++)
        if (problem->unknowns[k].nonlinear || problem->unknowns[k].kinds & ~affine)
            return false;
    return problem->term_count == 0;
}

bool problem_is_linear(const struct problem *problem)
{
    for (int k = 0; k < problem->objective_count; k++)
        if (problem->objectives[k].quadratic)
            return false;
    return problem->term_count == 0;
}

bool problem_check_signal(const struct problem *problem, int signal, struct error *err)
{
    return !problem->signal_faults[signal] ||
           FAIL(err, "%s: %s: %s", problem->source, problem->signal_places[signal],
                problem->signal_faults[signal]);
}

int problem_find_unknown(const struct problem *problem, const char *name)
{
    for (int k = 0; k < problem->unknown_count; k++)
        if (strcmp(problem->unknowns[k].name, name) == 0)
            return k;
    return -1;
}

/* Whether the variables are whole, and the first constraint makes them sum to 1. */
static bool is_one_choice(const struct problem *problem)
{
    const int n = problem->variable_count;
    bool one = problem->integer && problem->constraint_count > 0 && problem->lower[n] == 1 &&
               problem->upper[n] == 1;
    for (int j = 0; one && j < n; j++)
        one = problem->integer[j] && problem->matrix[j] == 1;
    return one;
}

int problem_available_variable(const struct problem *problem, int signal)
{
    const char *name = problem->signals[signal];
    const size_t prefix = strlen(CHOICE_AVAILABLE);
    if (strncmp(name, CHOICE_AVAILABLE, prefix) != 0 || !is_one_choice(problem))
        return -1;
    for (int j = 0; j < problem->variable_count; j++)
        if (strcmp(name + prefix, problem->variables[j]) == 0)
            return j;
    return -1;
}

int problem_find_signal(const struct problem *problem, const char *name)
{
    for (int k = 0; k < problem->signal_count; k++)
        if (strcmp(problem->signals[k], name) == 0)
            return k;
    return -1;
}
