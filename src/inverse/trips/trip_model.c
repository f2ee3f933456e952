#include <stdlib.h>
#include <sys/stat.h>

#include "opo/io/json.h"
#include "trip_update.h"

void trip_model_init(struct trip_model *model, int classes, int groups)
{
    *model = (struct trip_model){.classes = classes, .groups = groups, .objectives = groups};
    for (int group = 0; group < groups; group++) {
        model->weights[group][group] = 1;
        for (int j = 0; j < classes; j++)
            model->objective_costs[group][j] = 8 * COST_FLOOR;
    }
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
        all[evidence->legend[j].number] = costs[j];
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
    return failed ? NULL : TAKE(root);
}

bool trip_check_destination(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    struct class_costs table;
    return class_costs_load(&table, path, err) ||
           FAIL(err, "%s: exists and does not hold class costs; name another file", path);
}
