#include "splits.h"

#include <fnmatch.h>
#include <math.h>

#include "opo/base/macros.h"

enum { FEWEST_ROWS = 10 };

static int count_costs(const struct table_set *set, int row)
{
    const float *cells = cells_row(&set->cells, row);
    int count = 0;
    for (int i = 0; i < set->base.problem->variables; i++)
        count += set->cost_slots[i] != NO_SLOT && !isnan(cells[set->cost_slots[i]]);
    return count;
}

static bool take_rows(struct table_set *set, struct error *err)
{
    for (int split = 0; split < SPLIT_COUNT; split++)
        set->rows[split] = ARENA_ARRAY(&set->base.arena, int, set->cells.rows + 1);
    return !set->base.arena.failed || FAIL_MEMORY(err);
}

/* Moves the last training rows to a split that has none. */
static void set_aside(struct table_set *set, enum split split, int kept)
{
    int *counts = set->base.rows;
    counts[split] = counts[SPLIT_TRAIN] - kept;
    counts[SPLIT_TRAIN] = kept;
    memcpy(set->rows[split], set->rows[SPLIT_TRAIN] + kept, (size_t)counts[split] * sizeof(int));
}

static bool read_split(const struct cells *cells, int row, int slot, int *split, struct error *err)
{
    static const char *const patterns[] = {"train?(ing)", "@(val?(id?(ation))|dev)", "test?(ing)"};
    const char *text =
        slot_text(&cells->slots[slot], cell_text_number(cells_row(cells, row)[slot]));
    for (*split = 0; *split < SPLIT_COUNT; ++*split)
        if (!strcmp(text, split_names[*split]) ||
            fnmatch(patterns[*split], text, FNM_EXTMATCH) == 0)
            return true;
    error_set(err, "'%s' is not train, val or test", text);
    return cells_locate(cells, row, slot, err);
}

bool splits_assign(struct table_set *set, int split_slot, struct error *err)
{
    struct cells *cells = &set->cells;
    int *counts = set->base.rows, kept = 0;
    if (!take_rows(set, err) || (split_slot != NO_SLOT && !cells_make_text(cells, split_slot, err)))
        return false;
    for (int row = 0; row < cells->rows; row++) {
        int split = SPLIT_TRAIN;
        if (!count_costs(set, row))
            continue;
        if (split_slot != NO_SLOT && !read_split(cells, row, split_slot, &split, err))
            return false;
        set->rows[split][counts[split]++] = row;
        kept++;
    }
    if (kept < cells->rows)
        table_note(set, "rows left out, as they have no costs: %d", cells->rows - kept);
    if (split_slot == NO_SLOT && kept < FEWEST_ROWS)
        return FAIL(err, "%s: %d rows with costs are too few to split; %d are needed", cells->path,
                    kept, FEWEST_ROWS);
    if (split_slot == NO_SLOT) {
        set_aside(set, SPLIT_TEST, (int)(kept * 4L / 5));
        set_aside(set, SPLIT_VAL, (int)(kept * 7L / 10));
    } else if (counts[SPLIT_TRAIN] < 2 + !counts[SPLIT_VAL]) {
        return FAIL(err, "%s: the column 'split' leaves too few rows to train on: %d", cells->path,
                    counts[SPLIT_TRAIN]);
    } else if (!counts[SPLIT_VAL]) {
        set_aside(set, SPLIT_VAL, (int)(counts[SPLIT_TRAIN] * 7L / 8));
        table_note(set, "no row is marked val, so the last %d training rows validate",
                   counts[SPLIT_VAL]);
    }
    return true;
}

bool splits_all_test(struct table_set *set, struct error *err)
{
    if (!take_rows(set, err))
        return false;
    for (int row = 0; row < set->cells.rows; row++)
        set->rows[SPLIT_TEST][set->base.rows[SPLIT_TEST]++] = row;
    return true;
}

bool splits_check_costs(struct table_set *set, struct error *err)
{
    int columns = 0, dropped = 0, filled = 0;
    for (int i = 0; i < set->base.problem->variables; i++)
        columns += set->cost_slots[i] != NO_SLOT;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        int *rows = set->rows[split], count = set->base.rows[split], whole = 0, kept = 0;
        for (int i = 0; i < count; i++)
            whole += count_costs(set, rows[i]) == columns;
        if (whole == count)
            continue;
        if (split != SPLIT_TRAIN && !whole)
            return FAIL(err, "%s: every %s row lacks some cost, so no decision can be judged",
                        set->cells.path, split_names[split]);
        const int fewest = split == SPLIT_TRAIN && whole <= count / 2 ? 1 : columns;
        for (int i = 0; i < count; i++)
            if (count_costs(set, rows[i]) >= fewest)
                rows[kept++] = rows[i];
        set->base.rows[split] = kept;
        dropped += count - kept;
        filled += kept - whole;
    }
    if (dropped)
        table_note(set, "rows left out, as they lack a cost: %d", dropped);
    if (filled)
        table_note(set, "training rows that lack a cost, and take its mean: %d", filled);
    return true;
}
