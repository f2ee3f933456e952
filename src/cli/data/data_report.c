#include "data_report.h"

#include <math.h>

#include "opo/base/text.h"
#include "opo/data/summary.h"
#include "opo/io/json.h"

const struct option_row data_out_options[] = {
    {"out", OPTION_PATH, 0, "DIR", .help = "a new or empty folder for the data set"},
    {0},
};

bool data_destination(struct destination *to, const struct invocation *call,
                      struct progress *progress, struct error *err)
{
    const char *folder = invocation_value(call, "out");
    if (!folder || !*folder)
        return FAIL_USAGE(err, "name a folder for the data set with --out DIR");
    *to = (struct destination){folder, terminal_progress(progress)};
    return true;
}

static json_t *classes_json(const struct dataset *data, const struct split_summary *summary)
{
    json_t *classes = json_array();
    for (int i = 0; i < dataset_terrain_count(data); i++)
        json_array_append_new(classes,
                              json_pack("{ss? so so}", "name", dataset_terrain_name(data, i),
                                        "share", output_number(summary->class_shares[i]), "cost",
                                        output_number(summary->class_costs[i])));
    return classes;
}

static json_t *split_json(const struct dataset *data, enum split split,
                          const struct split_summary *summary)
{
    return json_pack("{si so so so so so so*}", "maps", dataset_count(data, split), "least_cost",
                     output_number(summary->least_cost), "mean_cost",
                     output_number(summary->mean_cost), "most_cost",
                     output_number(summary->most_cost), "mean_optimal_cost",
                     output_number(summary->mean_optimal_cost), "correlations",
                     json_reals(summary->correlations, SUMMARY_LAGS), "classes",
                     dataset_has_terrain(data, split) ? classes_json(data, summary) : NULL);
}

static bool print_json(const struct dataset *data, const struct split_summary *summaries,
                       struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    json_t *root =
        json_pack("{si si si s[ii] s[ii]}", "rows", shape->grid.rows, "cols", shape->grid.cols,
                  "tile_size", shape->tile_size, "start", shape->start.row, shape->start.col,
                  "goal", shape->goal.row, shape->goal.col);
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (dataset_count(data, split))
            json_object_set_new(root, split_names[split],
                                split_json(data, split, &summaries[split]));
    return output_json(root, err);
}

static void print_split(const struct dataset *data, enum split split,
                        const struct split_summary *summary)
{
    const int maps = dataset_count(data, split);
    char correlations[64] = "";
    for (int lag = 0; lag < SUMMARY_LAGS; lag++)
        if (!isnan(summary->correlations[lag]))
            text_append(correlations, sizeof correlations, "%6.2f", summary->correlations[lag]);
    if (dataset_has_costs(data, split))
        output_line("%-5s %8d %11.4g %8.4g %8.4g %11.4g  %s", split_names[split], maps,
                    summary->least_cost, summary->mean_cost, summary->most_cost,
                    summary->mean_optimal_cost, correlations);
    else if (maps)
        output_line("%-5s %8d  no costs: there is no %s_vertex_weights.npy", split_names[split],
                    maps, split_names[split]);
    else if (split == SPLIT_VAL && dataset_count(data, SPLIT_TRAIN) > 1)
        output_line("%-5s %8s  the last training maps are set aside", split_names[split], "none");
    else
        output_line("%-5s %8s", split_names[split], "none");
}

static void print_classes(const struct dataset *data, const struct split_summary *summary)
{
    output_line("%s", "");
    output_line("class    share        cost  name");
    for (int i = 0; i < dataset_terrain_count(data); i++) {
        const char *name = dataset_terrain_name(data, i);
        char cost[32] = "";
        if (!isnan(summary->class_costs[i]))
            snprintf(cost, sizeof cost, "%.4g", summary->class_costs[i]);
        if (name || summary->class_shares[i] > 0)
            output_line("%5d %7.1f%% %11s  %s", i, 100 * summary->class_shares[i], cost,
                        name ? name : "");
    }
}

bool data_describe(const struct dataset *data, const char *name, bool json, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    struct split_summary summaries[SPLIT_COUNT];
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (!split_summarise(data, split, &summaries[split], err))
            return false;
    if (json)
        return print_json(data, summaries, err);
    output_line("%s: %d×%d tiles of %d pixels, paths from %d,%d to %d,%d", name, shape->grid.rows,
                shape->grid.cols, shape->tile_size, shape->start.row, shape->start.col,
                shape->goal.row, shape->goal.col);
    output_line("%s", "");
    output_line("split     maps  least cost     mean     most   best path    correlation at 1-3");
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        print_split(data, split, &summaries[split]);
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (isfinite(dataset_barrier_cost(data, split)))
            output_line("A barrier in the %s split counts as a cost of %.4g.", split_names[split],
                        dataset_barrier_cost(data, split));
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (dataset_has_terrain(data, split)) {
            print_classes(data, &summaries[split]);
            break;
        }
    return true;
}

bool data_describe_folder(const char *folder, bool json, struct error *err)
{
    struct data_settings settings;
    data_defaults(&settings);
    snprintf(settings.folder, sizeof settings.folder, "%s", folder);
    OWNED(dataset_close) struct dataset *data = dataset_open(&settings, DATASET_FOR_TRIPS, err);
    return data && data_describe(data, folder, json, err);
}
