#include "cost_columns.h"

#include <math.h>

#include "opo/base/text.h"

bool cost_columns_find(struct table_set *set, const char *path, const char *name, struct error *err)
{
    const struct decision_problem *problem = set->base.problem;
    int *columns = set->cost_slots;
    struct csv_reader *csv = csv_open_some(path, problem->names, problem->variables, columns, err);
    if (!csv && strstr(err->message, "the header has no column"))
        return FAIL(err, "%s, nor any other named like a variable of %s", err->message,
                    problem->source);
    if (!cells_init(&set->cells, csv, name, err))
        return false;
    for (int i = 0; i < problem->variables; i++)
        set->cost_slots[i] = columns[i] < 0 ? NO_SLOT : cells_keep(&set->cells, columns[i], true);
    return true;
}

/* Such a column would leave the cost wrong and, as a sensor, give the true one away. */
static const char *misspelt_column(const struct cells *cells, const char *variable, bool listed)
{
    for (int column = 0; column < csv_columns(cells->csv); column++) {
        const int slot = cells->slot_of[column];
        const bool spare = slot == NO_SLOT || (!listed && !cells->slots[slot].numbers_only);
        if (spare && text_is_slip(variable, csv_column_name(cells->csv, column)))
            return csv_column_name(cells->csv, column);
    }
    return NULL;
}

/* x7 and x(a) are of the family x. */
static size_t family_length(const char *name)
{
    return strcspn(name, "0123456789([");
}

/* Leaving a variable out of the objective means 0 only if none of its family has a column. NULL if
 * the objective leaves out variables that have columns too, and so says nothing by it. */
static json_t *families_with_columns(const struct table_set *set)
{
    const struct decision_problem *problem = set->base.problem;
    json_auto_t *families = json_object();
    for (int i = 0; i < problem->variables; i++) {
        if (set->cost_slots[i] == NO_SLOT)
            continue;
        if (isnan(problem->coefficients[i]))
            return NULL;
        json_object_setn_new_nocheck(families, problem->names[i], family_length(problem->names[i]),
                                     json_null());
    }
    return TAKE(families);
}

bool cost_columns_check(struct table_set *set, bool listed, struct error *err)
{
    const struct decision_problem *problem = set->base.problem;
    json_auto_t *families = families_with_columns(set);
    struct name_list fixed = {0}, auxiliary = {0}, lacking = {0};
    for (int i = 0; i < problem->variables; i++) {
        if (set->cost_slots[i] != NO_SLOT)
            continue;
        const char *name = problem->names[i], *slip = misspelt_column(&set->cells, name, listed);
        if (slip)
            return FAIL(err,
                        "%s has no column for the cost of %s, but has '%s': rename that or, if it "
                        "is a sensor, list it in a catalogue",
                        set->cells.path, name, slip);
        if (!isnan(problem->coefficients[i]))
            name_list_add(&fixed, name);
        else if (problem->auxiliary[i] && families &&
                 !json_object_getn(families, name, family_length(name)))
            name_list_add(&auxiliary, name);
        else
            name_list_add(&lacking, name);
    }
    if (lacking.count)
        return FAIL(err, "no cost for %s: add a column to %s, or a cost to %s (it may be 0)",
                    lacking.text, set->cells.path, problem->source);
    if (fixed.count)
        table_note(set, "without a column, and so at the decision problem's own cost: %s",
                   fixed.text);
    if (auxiliary.count)
        table_note(set, "no cost in the table or the objective, and so taken as auxiliary: %s",
                   auxiliary.text);
    return true;
}
