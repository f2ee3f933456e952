#include <math.h>
#include <sys/stat.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"
#include "opo/io/json.h"
#include "trip_update.h"

void trip_model_init(struct trip_model *model, const struct trip_evidence *evidence, int groups)
{
    *model = (struct trip_model){evidence->classes, evidence->attributes, groups, groups};
    for (int group = 0; group < groups; group++) {
        model->weights[group][group] = 1;
        for (int j = 0; j < model->classes - model->attributes; j++)
            model->objective_costs[group][j] = 8 * COST_FLOOR;
    }
}

double trip_arc_cost(const struct trip_evidence *evidence, const float *corrections, int map,
                     int arc, const double *costs)
{
    const int count = evidence->attributes;
    double cost = evidence->lengths[arc] * costs[evidence->terrain[map][arc]];
    for (int k = 0; k < count; k++)
        cost += evidence->values[(size_t)arc * count + k] * costs[evidence->classes - count + k];
    return fmax(cost * (corrections ? corrections[arc] : 1),
                TRIP_LEAST_COST * evidence->lengths[arc]);
}

void trip_model_costs(const struct trip_model *model, int group, double *costs)
{
    for (int j = 0; j < model->classes; j++) {
        costs[j] = 0;
        for (int m = 0; m < model->objectives; m++)
            costs[j] += model->weights[group][m] * model->objective_costs[m][j];
    }
}

double trip_walked_mean(const struct trip_evidence *evidence, const double *costs)
{
    double mean = 0;
    for (int j = 0; j < evidence->classes; j++)
        mean += evidence->legend[j].share * costs[j];
    return mean;
}

void trip_model_normalise(struct trip_model *model, const struct trip_evidence *evidence)
{
    double totals[TRIP_MAX_GROUPS] = {0};
    for (int m = 0; m < model->objectives; m++) {
        const double mean = trip_walked_mean(evidence, model->objective_costs[m]);
        const double scale = mean > 0 ? mean : 1;
        for (int j = 0; j < model->classes; j++)
            model->objective_costs[m][j] /= scale;
        for (int group = 0; group < model->groups; group++) {
            totals[group] += model->weights[group][m] * mean;
            model->weights[group][m] *= scale;
        }
    }
    for (int group = 0; group < model->groups; group++)
        for (int m = 0; m < model->objectives; m++)
            model->weights[group][m] /= totals[group];
}

/* From the evidence's classes to all of the classifier's. */
static void spread_costs(const struct trip_evidence *evidence, const double *costs, double *all)
{
    double mean = 0;
    for (int j = 0; j < evidence->classes; j++)
        mean += costs[j] / evidence->classes;
    for (int number = 0; number < evidence->classifier.count; number++)
        all[number] = mean;
    for (int j = 0; j < evidence->classes; j++)
        all[evidence->legend[j].number] = costs[j] * evidence->legend[j].unit;
}

void trip_state_table(const struct trip_state *state, const struct trip_evidence *evidence,
                      struct class_costs *table)
{
    struct trip_model model = state->model;
    trip_model_normalise(&model, evidence);
    table->classifier = evidence->classifier;
    table->tile_size = evidence->shape.tile_size;
    table->groups = model.groups;
    for (int group = 0; group < model.groups; group++) {
        double costs[TRIP_MAX_CLASSES] = {0};
        trip_model_costs(&model, group, costs);
        spread_costs(evidence, costs, table->costs[group]);
        table->shares[group] = (double)state->sizes[group] / evidence->travellers;
    }
}

static const char arc_costs_format[] = "opo arc costs";

/* In the file's own unit of length. */
static double stated_cost(const struct trip_state *state, const struct trip_evidence *evidence,
                          const double *costs, int arc)
{
    return trip_arc_cost(evidence, trip_corrections(state, evidence), 0, arc, costs) *
           evidence->length_unit / trip_walked_mean(evidence, costs);
}

static int add_arc_costs(json_t *root, const struct trip_state *state,
                         const struct trip_evidence *evidence)
{
    const float *factors = trip_corrections(state, evidence);
    json_t *corrections = json_object();
    int failed = json_object_del(root, "tile_size") |
                 json_object_update_new(root, json_pack("{ss si so}", "format", arc_costs_format,
                                                        "version", 1, "corrections", corrections));
    for (int arc = 0; !failed && factors && arc < evidence->network.arcs; arc++)
        failed =
            json_object_set_new(corrections, evidence->drawing.names[arc], json_real(factors[arc]));
    for (int group = 0; !failed && group < state->model.groups; group++) {
        json_t *arcs = json_object();
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(&state->model, group, costs);
        for (int arc = 0; arc < evidence->network.arcs; arc++)
            failed |= json_object_set_new(arcs, evidence->drawing.names[arc],
                                          json_real(stated_cost(state, evidence, costs, arc)));
        failed |= json_object_set_new(json_array_get(json_object_get(root, "groups"), group),
                                      "arc_costs", arcs);
    }
    return failed;
}

json_t *trip_state_to_json(const struct trip_state *state, const struct trip_evidence *evidence)
{
    struct class_costs table;
    trip_state_table(state, evidence, &table);
    json_auto_t *root = class_costs_to_json(&table);
    json_t *objectives = json_array();

    struct trip_model model = state->model;
    trip_model_normalise(&model, evidence);
    for (int m = 0; m < model.objectives; m++) {
        double costs[CLASS_MAX];
        spread_costs(evidence, model.objective_costs[m], costs);
        json_array_append_new(objectives, json_reals(costs, evidence->classifier.count));
    }
    int failed = json_object_set_new(root, "objectives", objectives);
    for (int group = 0; group < model.groups; group++) {
        json_t *entry = json_array_get(json_object_get(root, "groups"), (size_t)group);
        json_t *members = json_array();
        for (int i = 0; i < evidence->travellers; i++)
            if (state->group_of[i] == group)
                failed |= json_array_append_new(members, json_string(evidence->ids[i]));
        failed |= json_object_set_new(entry, "weights",
                                      json_reals(model.weights[group], model.objectives));
        failed |= json_object_set_new(entry, "travellers", members);
    }
    return failed || (trips_on_graph(evidence) && add_arc_costs(root, state, evidence))
               ? NULL
               : TAKE(root);
}

static const char *const graph_columns[] = {"name", "from", "to", "correction", "cost"};

bool trip_check_destination(const char *path, const struct trip_evidence *evidence,
                            struct error *err)
{
    struct stat status;
    struct class_costs table;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    if (!trips_on_graph(evidence))
        return class_costs_load(&table, path, err) ||
               FAIL(err, "%s: exists and does not hold class costs; name another file", path);
    json_auto_t *root = json_file_load(path, err);
    OWNED(csv_close)
    struct csv_reader *csv = csv_open(path, graph_columns, COUNT_OF(graph_columns),
                                      (int[COUNT_OF(graph_columns)]){0}, err);
    return csv || (root && json_check_format(root, path, arc_costs_format, 1, err)) ||
           FAIL(err, "%s: exists and does not hold inferred arc costs; name another file", path);
}

bool trip_state_save(const struct trip_state *state, const struct trip_evidence *evidence,
                     const json_t *root, const char *path, struct error *err)
{
    struct file_writer file;
    if (!trip_check_destination(path, evidence, err))
        return false;
    if (!trips_on_graph(evidence) || !path_has_extension(path, ".csv"))
        return json_file_save(FOLLOWED(path), root, FILE_DURABLE, err);
    if (!file_writer_open(&file, FOLLOWED(path), err))
        return false;
    const struct drawing *graph = &evidence->drawing;
    const float *corrections = trip_corrections(state, evidence);
    struct csv_writer csv = {.stream = file.stream};
    for (int i = 0; i < COUNT_OF(graph_columns); i++)
        csv_put_text(&csv, graph_columns[i]);
    for (int group = 1; group < state->model.groups; group++)
        fprintf(file.stream, ",cost%d", group);
    csv_end_row(&csv);
    for (int arc = 0; arc < graph->count; arc++) {
        csv_put_text(&csv, graph->names[arc]);
        csv_put_text(&csv, graph->node_names[graph->from[arc]]);
        csv_put_text(&csv, graph->node_names[graph->to[arc]]);
        csv_put_real(&csv, corrections ? corrections[arc] : 1);
        for (int group = 0; group < state->model.groups; group++) {
            double costs[TRIP_MAX_CLASSES];
            trip_model_costs(&state->model, group, costs);
            csv_put_real(&csv, stated_cost(state, evidence, costs, arc));
        }
        csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_DURABLE, err);
}
