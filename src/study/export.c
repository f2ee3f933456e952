#include "opo/study/export.h"

#include <string.h>

#include "opo/data/table.h"
#include "opo/io/csv.h"
#include "opo/io/json.h"
#include "opo/io/npy.h"

#define SUMMARY_FILE "export.json"
#define LAYERS_FOLDER "weights"

static const char format_name[] = "opo export";

static bool write_summary(const char *folder, json_t *facts, struct error *err)
{
    char path[PATH_SIZE];
    json_auto_t *root = json_pack("{ss si}", "format", format_name, "version", 1);
    json_object_update_new(root, facts);
    return json_file_save(path_join(path, folder, SUMMARY_FILE), root, FILE_QUICK, err);
}

bool export_begin(const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    if (folder_is_empty(folder))
        return folder_make(folder, err) && write_summary(folder, json_object(), err);
    if (!file_exists(path_join(path, folder, SUMMARY_FILE)))
        return FAIL(err, "%s is neither empty nor an earlier export: choose another folder",
                    folder);
    json_auto_t *root = json_file_load(path, err);
    return root && json_check_format(root, path, format_name, 1, err);
}

static bool write_grid(const char *folder, const char *name, enum tensor_type type,
                       const void *values, struct grid grid, struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer file;
    if (!file_writer_open(&file, path_join(path, folder, "%s.csv", name), err))
        return false;
    struct tensor tensor = {.type = type};
    memcpy(&tensor.values, &values, sizeof values); /* to be read, so const is no loss */
    struct csv_writer csv = {.stream = file.stream};
    for (int tile = 0; tile < grid_size(grid); tile++) {
        csv_put_real(&csv, tensor_value(&tensor, (size_t)tile));
        if ((tile + 1) % grid.cols == 0)
            csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

static bool write_grids(const struct prediction *prediction, const char *folder, struct error *err)
{
    const struct row_result *row = &prediction->row;
    const struct grid grid = prediction->shape->grid;
    return write_grid(folder, "pi", TENSOR_F64, prediction->pi, grid, err) &&
           write_grid(folder, "seen", TENSOR_U8, row->seen, grid, err) &&
           (!row->true_costs ||
            (write_grid(folder, "predicted-costs", TENSOR_F32, row->costs, grid, err) &&
             write_grid(folder, "true-costs", TENSOR_F32, row->true_costs, grid, err) &&
             write_grid(folder, "path", TENSOR_F32, row->decision, grid, err) &&
             write_grid(folder, "best-path", TENSOR_F32, row->best_decision, grid, err)));
}

/* Without a drone the tiles have no order of their own, and are listed row by row. */
static bool write_waypoints(const struct prediction *prediction, const char *folder,
                            struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer file;
    if (!file_writer_open(&file, path_join(path, folder, "waypoints.csv"), err))
        return false;
    const struct route *route = prediction->route;
    const struct grid grid = prediction->shape->grid;
    fputs("order,row,col\n", file.stream);
    for (int i = 0, order = 0; i < (route->length ? route->length : grid_size(grid)); i++) {
        const struct tile tile = grid_tile(grid, route->length ? route->walk[i] : i);
        if (route->length || route->seen[i])
            fprintf(file.stream, "%d,%d,%d\n", order++, tile.row, tile.col);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

static bool write_sensors(const struct prediction *prediction, const char *folder,
                          struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer file;
    if (!file_writer_open(&file, path_join(path, folder, "sensors.csv"), err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    fputs("sensor,price,pi,seen\n", file.stream);
    for (int i = 0; i < prediction->sensors->count; i++) {
        csv_put_text(&csv, prediction->sensors->names[i]);
        csv_put_real(&csv, prediction->table->prices[i]);
        csv_put_real(&csv, prediction->pi[i]);
        csv_put_int(&csv, prediction->row.seen[i]);
        csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

static bool write_variables(const struct prediction *prediction, const char *folder,
                            struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer file;
    if (!file_writer_open(&file, path_join(path, folder, "variables.csv"), err))
        return false;
    const struct row_result *row = &prediction->row;
    struct csv_writer csv = {.stream = file.stream};
    fputs("variable,predicted_cost,true_cost,decision,best_decision\n", file.stream);
    for (int i = 0; i < prediction->problem->variables; i++) {
        csv_put_text(&csv, prediction->problem->names[i]);
        csv_put_real(&csv, row->costs[i]);
        csv_put_real(&csv, row->true_costs[i]);
        csv_put_real(&csv, row->decision[i]);
        csv_put_real(&csv, row->best_decision[i]);
        csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

static void put_curve(struct csv_writer *csv, const char *name, const struct series *curve)
{
    for (int i = 0; i < curve->count; i++) {
        csv_put_text(csv, name);
        csv_put_real(csv, curve->steps[i]);
        csv_put_real(csv, curve->values[i]);
        csv_end_row(csv);
    }
}

static bool write_curves(const struct learning_curves *curves, const char *folder,
                         struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer file;
    if (!file_writer_open(&file, path_join(path, folder, "curves.csv"), err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    fputs("curve,step,value\n", file.stream);
    put_curve(&csv, "val_regret", &curves->regret);
    put_curve(&csv, "loss", &curves->loss);
    return file_writer_commit(&file, FILE_QUICK, err);
}

bool export_numbers(const struct prediction *prediction, const struct learning_curves *curves,
                    int64_t step, const char *folder, struct error *err)
{
    const bool written =
        prediction->table
            ? write_sensors(prediction, folder, err) &&
                  (!prediction->row.true_costs || write_variables(prediction, folder, err))
            : write_grids(prediction, folder, err) && write_waypoints(prediction, folder, err);
    if (!written || !write_curves(curves, folder, err))
        return false;
    json_t *facts = json_pack("{sI so?}", "step", (json_int_t)step, "val_blind_regret",
                              json_real(curves->blind_regret));
    if (prediction->row.true_costs)
        json_object_update_new(
            facts, json_pack("{ss si so? so?}", "split", split_names[prediction->split],
                             prediction->table ? "row" : "map", prediction->index, "cost",
                             json_real(prediction->row.objective), "optimal_cost",
                             json_real(prediction->row.best_objective)));
    return write_summary(folder, facts, err);
}

/* Layers that this model lacks would stay, and pass for its own. */
static bool check_layers(const char *folder, const struct tensor_place *places, int count,
                         struct error *err)
{
    char path[PATH_SIZE];
    SCOPED(listing_done) struct listing files = folder_list(folder);
    int others = 0;
    for (int i = 0; i < files.count; i++)
        others += path_has_extension(files.entries[i]->d_name, ".npy");
    for (int i = 0; i < count; i++)
        others -= file_exists(path_join(path, folder, "%s.npy", places[i].name));
    return others <= 0 ||
           FAIL(err, "%s holds another model's layers: choose another folder", folder);
}

bool export_weights(const struct saved_run *saved, const char *folder, struct error *err)
{
    OWNED(predictor_delete) struct predictor *predictor = saved_run_predictor(saved, NULL, err);
    if (!predictor)
        return false;
    const float *weights = saved->policy.weights;
    char path[PATH_SIZE];
    int count;
    const struct tensor_place *places = model_weight_places(predictor_model(predictor), &count);
    if (!subfolder_make(path_join(path, folder, LAYERS_FOLDER), err) ||
        !check_layers(path, places, count, err))
        return false;
    for (const struct tensor_place *place = places; place < places + count; place++) {
        size_t shape[TENSOR_MAX_RANK];
        for (int axis = 0; axis < place->rank; axis++)
            shape[axis] = (size_t)place->shape[axis];
        if (!npy_write(path_join(path, folder, LAYERS_FOLDER "/%s.npy", place->name), NPY_F32,
                       place->rank, shape, weights + place->offset, err))
            return false;
    }
    return npy_write(path_join(path, folder, "weights.npy"), NPY_F32, 1, &saved->weight_count,
                     weights, err);
}
