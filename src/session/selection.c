#include "selection.h"

#include <math.h>
#include <string.h>

/* -1 if none does. */
static int sensor_reading(const struct selection *selection, int cost)
{
    if (!selection->table)
        return cost;
    const int reading = selection->table->cost_reading[cost];
    return reading < 0 ? -1 : reading / selection->counts.readings;
}

void selection_pick_sensor(struct selection *selection, int sensor)
{
    selection->cursor = sensor;
    for (int cost = selection->counts.costs - 1; cost >= 0; cost--)
        if (sensor_reading(selection, cost) == sensor)
            selection->cost_cursor = cost;
}

void selection_pick_cost(struct selection *selection, int cost)
{
    selection->cost_cursor = cost;
    if (sensor_reading(selection, cost) >= 0)
        selection->cursor = sensor_reading(selection, cost);
}

bool selection_init(struct selection *selection, const struct dataset *data, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    const struct data_counts counts = *dataset_counts(data);
    const struct table_schema *table = dataset_table(data);
    const struct drawing *variables = &dataset_problem(data)->drawing;
    *selection = (struct selection){
        data, shape, table, table ? &table->sensors : variables, variables, .counts = counts};
    int first = shape ? shape->grid.rows / 2 * shape->grid.cols + shape->grid.cols / 2 : 0;
    while (table && table->prices[first] == 0 && first + 1 < counts.sensors)
        first++;
    selection_pick_sensor(selection, first);
    struct arena *arena = &selection->arena;
    selection->readings = ARENA_ARRAY(arena, float, (size_t)counts.sensors *counts.readings);
    selection->costs = ARENA_ARRAY(arena, float, counts.costs);
    selection->painted = ARENA_ARRAY(arena, uint8_t, counts.sensors);
    selection->overrides = ARENA_ARRAY(arena, uint8_t, counts.sensors);
    selection->drawn = arena_take(arena, route_size(counts.sensors), 1);
    if (arena->failed)
        return FAIL_MEMORY(err);
    selection_show_row(selection, SPLIT_VAL, 0);
    return true;
}

void selection_done(struct selection *selection)
{
    predictor_delete(selection->cache.predictor);
    predictor_delete(selection->compared_cache.predictor);
    arena_done(&selection->arena);
}

void selection_show_row(struct selection *selection, enum split split, int row)
{
    selection->split = split;
    selection->row = row;
    dataset_readings(selection->data, split, row, NULL, selection->readings);
    dataset_costs(selection->data, split, row, selection->costs);
    memset(selection->painted, 0, (size_t)selection->counts.sensors);
}

struct what_if selection_what_if(const struct selection *selection)
{
    struct what_if what_if = {.drawing = selection->drawing,
                              .drawn = selection->stroke_count > 0,
                              .moves = selection->stroke_count ? selection->stroke_count - 1 : 0,
                              .regret = NAN,
                              .learnt_regret = NAN};
    for (int i = 0; i < selection->counts.sensors; i++) {
        what_if.revealed += selection->overrides[i] == REVEALED;
        what_if.hidden += selection->overrides[i] == HIDDEN;
        what_if.painted += selection->painted[i];
    }
    what_if.active = what_if.drawn || what_if.revealed || what_if.hidden || what_if.painted;
    return what_if;
}

bool selection_changes_seen(const struct selection *selection)
{
    const struct what_if what_if = selection_what_if(selection);
    return what_if.drawn || what_if.revealed || what_if.hidden;
}

void selection_reset_seen(struct selection *selection)
{
    memset(selection->overrides, AS_CHOSEN, (size_t)selection->counts.sensors);
    selection->drawing = false;
    selection->stroke_count = 0;
    selection->changes++;
}

void selection_seen(const struct selection *selection, const struct route *learnt, uint8_t *seen)
{
    const struct route *route = selection->stroke_count ? selection->drawn : learnt;
    for (int i = 0; i < selection->counts.sensors; i++)
        seen[i] = selection->overrides[i] == AS_CHOSEN ? route->seen[i]
                                                       : selection->overrides[i] == REVEALED;
}
