#include <math.h>

#include "opo/base/macros.h"
#include "schema.h"

enum { MAX_READINGS = 1 << 24 }; /* in a row, with each sensor as wide as the widest */

/* The arrays that a schema shows as const. */
struct schema_arrays {
    const char **names, **cost_columns;
    double *prices, *x, *y;
    float *cost_means;
    int *widths, *first_column, *cost_reading, *cost_places;
    struct table_column *columns;
    uint8_t *reads_cost;
};

static double number_or_nan(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool load_sensor(const json_t *stored, int sensor, const struct schema_arrays *arrays,
                        struct arena *arena)
{
    const json_t *columns = json_object_get(stored, "columns");
    int next = arrays->first_column[sensor];
    for (size_t i = 0; i < json_array_size(columns); i++, next++) {
        if (!column_load(&arrays->columns[next], json_array_get(columns, i), arena))
            return false;
        arrays->widths[sensor] += arrays->columns[next].width;
    }
    arrays->first_column[sensor + 1] = next;
    arrays->names[sensor] = json_string_value(json_object_get(stored, "name"));
    arrays->prices[sensor] = number_or_nan(stored, "price");
    arrays->x[sensor] = number_or_nan(stored, "x");
    arrays->y[sensor] = number_or_nan(stored, "y");
    return arrays->names[sensor] && arrays->prices[sensor] >= 0 && arrays->widths[sensor] > 0;
}

/* `numbers` gets each variable's number, by its column. */
static bool load_costs(const json_t *costs, struct decision_problem *problem,
                       const struct schema_arrays *arrays, json_t *numbers)
{
    for (size_t i = 0; i < json_array_size(costs); i++) {
        const json_t *cost = json_array_get(costs, i);
        arrays->cost_columns[i] = json_string_value(json_object_get(cost, "column"));
        double *own = &problem->coefficients[i];
        if (!arrays->cost_columns[i] && isnan(*own)) /* an auxiliary variable */
            *own = 0;
        arrays->cost_means[i] =
            (float)(arrays->cost_columns[i] ? number_or_nan(cost, "mean") : *own);
        /* A profit on a ray is sound if the ray's other costs outweigh it. */
        problem->sign_broken[i] = arrays->cost_columns[i]
                                      ? problem->cost_signs[i] != number_or_nan(cost, "sign")
                                      : problem->cost_signs[i] * *own < 0;
        arrays->cost_reading[i] = -1;
        if (arrays->cost_columns[i] &&
            (isnan(arrays->cost_means[i]) || json_object_set_new(numbers, arrays->cost_columns[i],
                                                                 json_integer((json_int_t)i)) != 0))
            return false;
    }
    return true;
}

/* A sensor without a place of its own lies halfway along the first arc that it reads. */
static void place_on_arc(const struct drawing *graph, int arc, double *x, double *y)
{
    if (graph->kind != DRAWING_GRAPH || !graph->x || !isnan(*x))
        return;
    *x = (graph->x[graph->from[arc]] + graph->x[graph->to[arc]]) / 2;
    *y = (graph->y[graph->from[arc]] + graph->y[graph->to[arc]]) / 2;
}

/* A cost that several sensors read is given as the cheapest one's. */
static void link_costs(struct table_schema *schema, const struct schema_arrays *arrays,
                       const json_t *numbers)
{
    const int width = schema->counts.readings;
    int placed = 0, priced = 0;
    bool has_places = false;
    for (int sensor = 0; sensor < schema->counts.sensors; sensor++)
        has_places = has_places || !isnan(arrays->x[sensor]);
    for (int sensor = 0; sensor < schema->counts.sensors; sensor++) {
        int reading = sensor * width;
        for (int i = arrays->first_column[sensor]; i < arrays->first_column[sensor + 1];
             reading += arrays->columns[i++].width) {
            const json_t *number = json_object_get(numbers, arrays->columns[i].name);
            if (!number)
                continue;
            const int cost = (int)json_integer_value(number), other = arrays->cost_reading[cost];
            if (other < 0 || arrays->prices[sensor] < arrays->prices[other / width])
                arrays->cost_reading[cost] = reading;
            arrays->cost_places[schema->cost_place_count++] = reading;
            arrays->reads_cost[sensor] = 1;
            if (!has_places)
                place_on_arc(&schema->problem->drawing, cost, &arrays->x[sensor],
                             &arrays->y[sensor]);
        }
        priced += arrays->prices[sensor] > 0;
        placed += arrays->prices[sensor] > 0 && !isnan(arrays->x[sensor]);
    }
    if (placed && placed == priced) {
        schema->sensors.kind = DRAWING_POINTS;
        schema->sensors.x = arrays->x;
        schema->sensors.y = arrays->y;
    }
}

static bool load(struct table_set *set)
{
    json_auto_t *numbers = json_object();
    struct table_schema *schema = &set->schema;
    struct arena *arena = &set->base.arena;
    const json_t *sensors = json_object_get(schema->stored, "sensors");
    const json_t *costs = json_object_get(schema->stored, "costs");
    const int count = (int)json_array_size(sensors), variables = set->base.problem->variables;
    size_t columns = 0;
    for (int i = 0; i < count; i++)
        columns += json_array_size(json_object_get(json_array_get(sensors, (size_t)i), "columns"));
    const struct schema_arrays arrays = {
        .names = ARENA_ARRAY(arena, const char *, count),
        .cost_columns = ARENA_ARRAY(arena, const char *, variables),
        .prices = ARENA_ARRAY(arena, double, count),
        .x = ARENA_ARRAY(arena, double, count),
        .y = ARENA_ARRAY(arena, double, count),
        .cost_means = ARENA_ARRAY(arena, float, variables),
        .widths = ARENA_ARRAY(arena, int, count),
        .first_column = ARENA_ARRAY(arena, int, count + 1),
        .cost_reading = ARENA_ARRAY(arena, int, variables),
        .cost_places = ARENA_ARRAY(arena, int, columns),
        .columns = ARENA_ARRAY(arena, struct table_column, columns),
        .reads_cost = ARENA_ARRAY(arena, uint8_t, count)};
    if (arena->failed || !count || json_array_size(costs) != (size_t)variables ||
        !load_costs(costs, set->base.problem, &arrays, numbers))
        return false;
    int widest = 1;
    for (int sensor = 0; sensor < count; sensor++) {
        if (!load_sensor(json_array_get(sensors, (size_t)sensor), sensor, &arrays, arena))
            return false;
        widest = MAX(widest, arrays.widths[sensor]);
    }
    *schema = (struct table_schema){
        .counts = {count, widest, variables},
        .problem = set->base.problem,
        .sensors = {.kind = DRAWING_LIST, .count = count, .names = arrays.names},
        .prices = arrays.prices,
        .widths = arrays.widths,
        .columns = arrays.columns,
        .first_column = arrays.first_column,
        .reads_cost = arrays.reads_cost,
        .cost_reading = arrays.cost_reading,
        .cost_places = arrays.cost_places,
        .cost_columns = arrays.cost_columns,
        .cost_means = arrays.cost_means,
        .stored = schema->stored};
    if ((int64_t)count * widest <= MAX_READINGS)
        link_costs(schema, &arrays, numbers);
    return true;
}

bool schema_load(struct table_set *set, json_t *stored, struct error *err)
{
    set->schema.stored = stored;
    if (!load(set))
        return set->base.arena.failed
                   ? FAIL_MEMORY(err)
                   : FAIL(err, "the stored description of the table is damaged, or is not for %s",
                          set->base.problem->source);
    set->base.counts = set->schema.counts;
    set->base.widths = set->schema.widths;
    return (int64_t)set->base.counts.sensors * set->base.counts.readings <= MAX_READINGS ||
           FAIL(err, "%d sensors with up to %d readings each are past the limit of %d in all",
                set->base.counts.sensors, set->base.counts.readings, MAX_READINGS);
}
