#include "outliers.h"

#include <math.h>

#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/solve/dense.h"

enum { SAMPLE = 1000, FEWEST = 50, TAIL = 200 };

/* More wild cells than these are how the column is: one reading in so many, or so many costs. */
enum { RARE_READINGS = 100, RARE_COSTS = 2 };

/* Distances of the fences, in widths of the middle. */
static const double reading_fence = 3, cost_fence = 10, code_fence = 1;

struct fences {
    float low, high, width;
    int wild; /* cells beyond them */
};

static bool is_nines(float value)
{
    const float next = fabsf(value) + 1;
    return value == -99 || next == 1e3F || next == 1e4F || next == 1e5F || next == 1e6F;
}

/* A width of 0 means none. */
static struct fences middle_of(const struct table_set *set, int slot)
{
    const int rows = set->base.rows[SPLIT_TRAIN], samples = MIN(rows, SAMPLE);
    double values[SAMPLE];
    int count = 0;
    struct rng rng = rng_from(0); /* even steps could always fall on one weekday */
    for (int k = 0; k < samples && !set->cells.slots[slot].texts; k++) {
        const int row =
            set->rows[SPLIT_TRAIN][(int64_t)k * rows / samples + rng_below(&rng, rows / samples)];
        const float value = cells_row(&set->cells, row)[slot];
        if (!isnan(value) && (set->cells.slots[slot].numbers_only || !is_nines(value)))
            values[count++] = value;
    }
    if (count < FEWEST)
        return (struct fences){0};
    dense_sort(values, count);
    const double low = values[1 + count / TAIL], high = values[count - 2 - count / TAIL];
    return (struct fences){(float)low, (float)high, (float)(high - low)};
}

/* The cells of one kind, and the first of them. */
struct wild_cells {
    int count, row, slot;
    float value;
};

static void count_wild(struct wild_cells *wild, int row, int slot, float value)
{
    if (wild->count++ == 0)
        *wild = (struct wild_cells){1, row, slot, value};
}

static void note_wild(struct table_set *set, struct wild_cells wild, const char *treatment)
{
    if (wild.count > 0)
        table_note(set, "%s: %d in the training rows, as %g in '%s' on line %ld", treatment,
                   wild.count, wild.value, set->cells.slots[wild.slot].name,
                   set->cells.origins[wild.row].line);
}

/* Then the row has an optimum only while its other costs outweigh that profit. */
static bool has_profit_on_ray(const struct table_set *set, const float *cells)
{
    const struct decision_problem *problem = set->base.problem;
    for (int i = 0; i < problem->variables; i++)
        if (problem->cost_signs[i] * (set->cost_slots[i] == NO_SLOT ? problem->coefficients[i]
                                                                    : cells[set->cost_slots[i]]) <
            0)
            return true;
    return false;
}

/* Empties the codes and counts the other wild cells; or, with `moves`, draws in the rare ones. */
static void scan(struct table_set *set, struct fences *middles, float *codes, bool moves,
                 struct wild_cells *treated)
{
    const int rows = set->base.rows[SPLIT_TRAIN];
    for (int i = 0; i < rows; i++) {
        const int row = set->rows[SPLIT_TRAIN][i];
        float *cells = cells_row(&set->cells, row);
        for (int slot = 0; slot < set->cells.slot_count; slot++) {
            struct fences *middle = &middles[slot];
            const float value = cells[slot],
                        beyond = MAX(middle->low - value, value - middle->high);
            if (!(beyond > code_fence * middle->width) || middle->width == 0)
                continue;
            const bool cost = set->cells.slots[slot].numbers_only;
            const float room = (float)(cost ? cost_fence : reading_fence) * middle->width;
            if (!cost && is_nines(value) && (codes[slot] == 0 || codes[slot] == value)) {
                count_wild(treated, row, slot, codes[slot] = value);
                cells[slot] = NAN;
            } else if (beyond > room && !moves) {
                middle->wild++;
            } else if (beyond > room &&
                       middle->wild <= (cost ? RARE_COSTS : 1 + rows / RARE_READINGS) &&
                       !(cost && has_profit_on_ray(set, cells))) {
                count_wild(treated, row, slot, value);
                cells[slot] = CLAMP(value, middle->low - room, middle->high + room);
            }
        }
    }
}

bool outliers_treat(struct table_set *set, float *codes, struct error *err)
{
    const int slots = set->cells.slot_count;
    OWNED(free) struct fences *middles = checked(calloc((size_t)slots, sizeof *middles), err);
    if (!middles)
        return false;
    for (int slot = 0; slot < slots; slot++)
        middles[slot] = middle_of(set, slot);
    struct wild_cells emptied = {0}, moved = {0};
    scan(set, middles, codes, false, &emptied);
    scan(set, middles, codes, true, &moved);
    note_wild(set, emptied, "codes for no data, which count as empty");
    note_wild(set, moved, "cells far beyond the rest of their column, which are drawn in");
    return true;
}
