#include <math.h>

#include "../name_list.h"
#include "catalogue.h"
#include "outliers.h"
#include "schema.h"

struct fitting {
    struct table_set *set;
    struct column_sample *samples; /* (slots) */
    float *codes;                  /* (slots): for no data, or 0 */
    double *sums;                  /* (slots) */
    struct name_list labels, empty;
};

static void tally(struct fitting *fitting)
{
    const struct table_set *set = fitting->set;
    const int *rows = set->rows[SPLIT_TRAIN], count = set->base.rows[SPLIT_TRAIN];
    for (int slot = 0; slot < set->cells.slot_count; slot++)
        fitting->samples[slot] =
            (struct column_sample){.rows = rows, .count = count, .code = fitting->codes[slot]};
    for (int i = 0; i < count; i++) {
        const float *cells = cells_row(&set->cells, rows[i]);
        for (int slot = 0; slot < set->cells.slot_count; slot++) {
            if (isnan(cells[slot])) {
                fitting->samples[slot].texts += cell_text_number(cells[slot]) != NO_TEXT;
            } else {
                fitting->samples[slot].numbers++;
                fitting->sums[slot] += cells[slot];
            }
        }
    }
}

/* 1 if no training row has a negative number there, -1 if none has a positive one, and else 0. */
static int common_sign(const struct table_set *set, int slot)
{
    bool negative = false, positive = false;
    for (int i = 0; i < set->base.rows[SPLIT_TRAIN]; i++) {
        const float cost = cells_row(&set->cells, set->rows[SPLIT_TRAIN][i])[slot];
        negative |= cost < 0;
        positive |= cost > 0;
    }
    return !negative ? 1 : positive ? 0 : -1;
}

static bool fit_costs(const struct fitting *fitting, json_t *costs, struct error *err)
{
    const struct table_set *set = fitting->set;
    for (int i = 0; i < set->base.problem->variables; i++) {
        const int slot = set->cost_slots[i];
        if (slot == NO_SLOT) {
            json_array_append_new(costs, json_null());
            continue;
        }
        const int count = fitting->samples[slot].numbers;
        if (!count)
            return FAIL(err, "%s: the cost '%s' is empty in every training row", set->cells.path,
                        set->cells.slots[slot].name);
        json_t *name = column_name_json(&set->cells, set->cells.slots[slot].column, err);
        if (!name)
            return false;
        json_array_append_new(costs, json_pack("{so sf si}", "column", name, "mean",
                                               fitting->sums[slot] / count, "sign",
                                               common_sign(set, slot)));
    }
    return true;
}

/* Adds the sensor to `kept` if all its columns are usable. */
static bool fit_sensor(struct fitting *fitting, json_t *sensor, bool listed, json_t *kept,
                       struct error *err)
{
    struct cells *cells = &fitting->set->cells;
    const json_t *columns = json_object_get(sensor, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_t *column = json_array_get(columns, i);
        const char *name = json_string_value(json_object_get(column, "name"));
        const int slot = cells->slot_of[csv_column(cells->csv, name)];
        const enum column_verdict verdict =
            column_fit(cells, slot, fitting->samples[slot], listed, column, err);
        if (verdict == COLUMN_USABLE)
            continue;
        if (verdict == COLUMN_FAULTY)
            return false;
        name_list_add(verdict == COLUMN_EMPTY ? &fitting->empty : &fitting->labels, name);
        return !listed || FAIL(err, "%s: the column '%s' %s, so take it out of the catalogue",
                               cells->path, name,
                               verdict == COLUMN_EMPTY ? "is empty in every training row"
                                                       : "has labels that hardly repeat");
    }
    return json_array_append(kept, sensor) == 0 || FAIL_MEMORY(err);
}

static bool fit_sensors(struct fitting *fitting, json_t *sensors, bool listed, json_t *kept,
                        struct error *err)
{
    struct table_set *set = fitting->set;
    for (size_t i = 0; i < json_array_size(sensors); i++)
        if (!fit_sensor(fitting, json_array_get(sensors, i), listed, kept, err))
            return false;
    if (fitting->labels.count)
        table_note(set, "dates and labels, which no sensor reads unless a catalogue says so: %s",
                   fitting->labels.text);
    if (fitting->empty.count)
        table_note(set, "empty in every training row, and left out: %s", fitting->empty.text);
    if (json_array_size(kept))
        return true;
    for (int i = 0; i < set->base.problem->variables; i++)
        if (set->cost_slots[i] != NO_SLOT &&
            !catalogue_add_column(set, set->cells.slots[set->cost_slots[i]].column, kept, err))
            return false;
    return true;
}

json_t *schema_fit(struct table_set *set, json_t *sensors, bool listed, struct error *err)
{
    struct fitting fitting = {
        .set = set,
        .samples = ARENA_ARRAY(&set->base.arena, struct column_sample, set->cells.slot_count),
        .codes = ARENA_ARRAY(&set->base.arena, float, set->cells.slot_count),
        .sums = ARENA_ARRAY(&set->base.arena, double, set->cells.slot_count)};
    json_auto_t *stored = json_pack("{s[] s[]}", "sensors", "costs");
    if (!stored || set->base.arena.failed)
        return FAIL_NULL(err, "out of memory");
    if (!outliers_treat(set, fitting.codes, err))
        return NULL;
    tally(&fitting);
    const bool fitted =
        fit_costs(&fitting, json_object_get(stored, "costs"), err) &&
        fit_sensors(&fitting, sensors, listed, json_object_get(stored, "sensors"), err);
    return fitted ? TAKE(stored) : NULL;
}
