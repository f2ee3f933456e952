/* `opo data info` for a table. */
#include <math.h>

#include "../sheet.h"
#include "data_report.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/data/summary.h"
#include "opo/data/table.h"

enum { LISTED_SENSORS = 20 };

static const char *const kind_names[] = {"number", "category", "date"};

static json_t *sensor_json(const struct table_schema *table, int sensor, double empty_share)
{
    json_t *columns = json_array();
    for (int i = table->first_column[sensor]; i < table->first_column[sensor + 1]; i++) {
        const struct table_column *column = &table->columns[i];
        json_t *levels = column->levels ? json_array() : NULL;
        for (int level = 0; column->levels && level < column->level_count; level++)
            json_array_append_new(levels, json_string(column->levels[level]));
        json_array_append_new(columns, json_pack("{ss ss so*}", "name", column->name, "kind",
                                                 kind_names[column->kind], "levels", levels));
    }
    return json_pack("{ss sf sb sf so}", "name", table->sensors.names[sensor], "price",
                     table->prices[sensor], "reads_cost", table->reads_cost[sensor], "empty",
                     empty_share, "columns", columns);
}

static bool print_json(const struct dataset *data, const struct split_summary *summaries,
                       const double *empty, struct error *err)
{
    const struct table_schema *table = dataset_table(data);
    json_t *sensors = json_array(), *costs = json_object();
    for (int sensor = 0; sensor < table->counts.sensors; sensor++)
        json_array_append_new(sensors, sensor_json(table, sensor, empty[sensor]));
    for (int i = 0; i < table->counts.costs; i++)
        json_object_set_new(costs, table->problem->names[i],
                            json_pack("s?", table->cost_columns[i]));
    json_t *root = json_pack("{so so}", "sensors", sensors, "costs", costs);
    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        const struct split_summary *summary = &summaries[split];
        if (dataset_count(data, split))
            json_object_set_new(root, split_names[split],
                                json_pack("{si so so so so}", "rows", dataset_count(data, split),
                                          "least_cost", output_number(summary->least_cost),
                                          "mean_cost", output_number(summary->mean_cost),
                                          "most_cost", output_number(summary->most_cost),
                                          "mean_optimal_cost",
                                          output_number(summary->mean_optimal_cost)));
    }
    return output_json(root, err);
}

static void print_splits(const struct dataset *data, const struct split_summary *summaries)
{
    output_line("split     rows %11s     mean     most %15s",
                dataset_problem(data)->maximise ? "least value" : "least cost", "best decision");
    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        const struct split_summary *summary = &summaries[split];
        if (dataset_count(data, split))
            output_line("%-5s %8d %11.4g %8.4g %8.4g %15.4g", split_names[split],
                        dataset_count(data, split), summary->least_cost, summary->mean_cost,
                        summary->most_cost, summary->mean_optimal_cost);
        else
            output_line("%-5s %8s", split_names[split], "none");
    }
}

static void describe_columns(const struct table_schema *table, int sensor, char *text, size_t size)
{
    const int count = table->first_column[sensor + 1] - table->first_column[sensor];
    const struct table_column *column = &table->columns[table->first_column[sensor]];
    if (count > 1)
        snprintf(text, size, "%d columns%s", count,
                 table->reads_cost[sensor] ? ", with costs" : "");
    else if (column->kind == COLUMN_CATEGORY)
        snprintf(text, size, "%d categories", column->level_count);
    else
        snprintf(text, size, "a %s", table->reads_cost[sensor] ? "cost" : kind_names[column->kind]);
}

static bool print_sensors(const struct table_schema *table, const double *empty, struct error *err)
{
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "sensor", "price", "empty %", "reads");
    for (int sensor = 0; sensor < MIN(table->counts.sensors, LISTED_SENSORS); sensor++) {
        char reads[64];
        describe_columns(table, sensor, reads, sizeof reads);
        sheet_row(&sheet);
        sheet_text(&sheet, table->sensors.names[sensor]);
        sheet_number(&sheet, table->prices[sensor], 2);
        sheet_number(&sheet, 100 * empty[sensor], 1);
        sheet_text(&sheet, reads);
    }
    if (!sheet_print(&sheet, SHEET_TEXT, output_stream(), err))
        return false;
    if (table->counts.sensors > LISTED_SENSORS)
        output_line("and %d more; --json lists all", table->counts.sensors - LISTED_SENSORS);
    return true;
}

bool table_describe(const struct dataset *data, const char *name, bool json, struct error *err)
{
    const struct table_schema *table = dataset_table(data);
    struct split_summary summaries[SPLIT_COUNT];
    SCOPED(arena_done) struct arena arena = {0};
    for (int i = 0; dataset_note(data, i); i++)
        output_note("%s", dataset_note(data, i));
    const double *empty = dataset_empty_shares(data, &arena, err);
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (!empty || !split_summarise(data, split, &summaries[split], err))
            return false;
    if (json)
        return print_json(data, summaries, empty, err);
    int free_sensors = 0;
    double total = 0;
    for (int sensor = 0; sensor < table->counts.sensors; sensor++) {
        free_sensors += table->prices[sensor] == 0;
        total += table->prices[sensor];
    }
    output_line("%s: %d %s to %s; sensors: %d, of which %d free, for %g in all", name,
                table->counts.costs, table->problem->maximise ? "values" : "costs",
                table->problem->maximise ? "maximise" : "minimise", table->counts.sensors,
                free_sensors, total);
    output_line("%s", "");
    print_splits(data, summaries);
    output_line("%s", "");
    return print_sensors(table, empty, err);
}
