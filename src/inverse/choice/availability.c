#include "availability.h"

#include <math.h>

static const struct slot *slot_at(const struct problem *problem, int index)
{
    const int signals = problem->signal_slot_count;
    return index < signals ? &problem->signal_slots[index]
                           : &problem->unknown_slots[index - signals];
}

/* The signal that stands at a step of a slot's formula, or -1. A name has one step. */
static int signal_at(const struct problem *problem, int index, int step)
{
    const struct slot *slot = slot_at(problem, index);
    if (!slot->formula)
        return index < problem->signal_slot_count ? slot->symbol : -1;
    return slot->formula->steps[step].op == FORMULA_SIGNAL ? slot->formula->steps[step].index : -1;
}

static int count_signals(const struct observation_reader *reader, int index, int *last_missing)
{
    const struct formula *formula = slot_at(reader->problem, index)->formula;
    int known = 0;
    for (int step = 0; step < (formula ? formula->count : 1); step++) {
        const int signal = signal_at(reader->problem, index, step);
        if (signal >= 0 && isnan(reader->signals[signal]))
            *last_missing = signal;
        else
            known += signal >= 0;
    }
    return known;
}

/* Whether the variable's upper bound is a signal that is 0 in this row. */
static bool is_withdrawn(const struct observation_reader *reader, int variable)
{
    const struct problem *problem = reader->problem;
    for (const struct slot *slot = problem->signal_slots;
         slot < problem->signal_slots + problem->signal_slot_count; slot++)
        if (slot->kind == SLOT_UPPER && slot->row == variable && !slot->formula)
            return reader->signals[slot->symbol] == 0;
    return false;
}

bool availability_fill(struct observation_reader *reader, struct error *err)
{
    const struct problem *problem = reader->problem;
    const int *columns = reader->columns + reader->variable_count;
    const int slots = problem->signal_slot_count + problem->unknown_slot_count;
    bool gaps = false;
    for (int s = 0; s < reader->signal_count; s++) {
        const int variable = columns[s] < 0 ? problem_available_variable(problem, s) : -1;
        int missing = -1, known = 0;
        for (int i = 0; variable >= 0 && i < slots; i++)
            if (slot_at(problem, i)->kind == SLOT_LINEAR && slot_at(problem, i)->column == variable)
                known += count_signals(reader, i, &missing);
        if (variable >= 0)
            reader->signals[s] = missing < 0 || known > 0;
        gaps |= isnan(reader->signals[s]);
    }
    for (int i = 0; gaps && i < slots; i++) {
        const struct slot *slot = slot_at(problem, i);
        int missing = -1;
        count_signals(reader, i, &missing);
        if (missing >= 0 && (slot->kind != SLOT_LINEAR || !is_withdrawn(reader, slot->column)))
            return csv_real(reader->csv, columns[missing], &reader->signals[missing], err);
    }
    for (int s = 0; s < reader->signal_count; s++)
        reader->signals[s] = isnan(reader->signals[s]) ? 0 : reader->signals[s];
    return true;
}
