/* How a run describes itself on disk, and reading it back. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "../statistics.h"
#include "checkpoint.h"
#include "opo/data/table.h"
#include "opo/io/json.h"
#include "run_folder.h"

enum { VERSION_WRITTEN = 2, MAX_TILE_SIZE = 4096 };

static const char format_name[] = "opo run";

struct saved_parts {
    struct checkpoint checkpoint;
    json_t *schema;          /* of a table */
    struct dataset *no_rows; /* a set with that schema, once it is needed */
};

static json_t *describe_data(const struct dataset *data)
{
    json_t *identity = json_checksum(dataset_identity(data));
    const struct map_shape *shape = dataset_shape(data);
    if (!shape)
        return json_pack("{so si sO}", "identity", identity, "sensors",
                         dataset_counts(data)->sensors, "schema", dataset_table(data)->stored);
    return json_pack("{so si si si s[ii] s[ii] so*}", "identity", identity, "rows",
                     shape->grid.rows, "cols", shape->grid.cols, "tile_size", shape->tile_size,
                     "start", shape->start.row, shape->start.col, "goal", shape->goal.row,
                     shape->goal.col, "white", shape->white ? json_integer(shape->white) : NULL);
}

json_t *run_describe(const struct settings *packed, const struct dataset *data, struct error *err)
{
    json_t *settings = settings_to_json(packed, err);
    if (!settings)
        return NULL;
    return checked(json_pack("{ss si so so}", "format", format_name, "version", VERSION_WRITTEN,
                             "settings", settings, "data", describe_data(data)),
                   err);
}

bool run_write_description(const char *folder, json_t *description, uint64_t test_identity,
                           struct error *err)
{
    char path[PATH_SIZE];
    json_auto_t *root = json_copy(description);
    if (test_identity)
        json_object_set_new(root, "test_identity", json_checksum(test_identity));
    return json_file_save(path_join(path, folder, SETTINGS_FILE), root, FILE_DURABLE, err);
}

static bool take_shape(struct saved_run *saved, json_t *data)
{
    struct map_shape *shape = &saved->shape;
    if (json_unpack(data, "{si si si s[ii] s[ii] s?i}", "rows", &shape->grid.rows, "cols",
                    &shape->grid.cols, "tile_size", &shape->tile_size, "start", &shape->start.row,
                    &shape->start.col, "goal", &shape->goal.row, &shape->goal.col, "white",
                    &shape->white) != 0 ||
        shape->grid.rows > GRID_MAX_SIDE || shape->grid.cols > GRID_MAX_SIDE ||
        !grid_contains(shape->grid, shape->start) || !grid_contains(shape->grid, shape->goal))
        return false;
    saved->sensors = grid_size(shape->grid);
    return shape->tile_size >= 1 && shape->tile_size <= MAX_TILE_SIZE;
}

static bool take_description(struct saved_run *saved, json_t *root, struct error *err)
{
    json_t *data = json_object_get(root, "data"), *schema;
    saved->data_identity = json_checksum_at(data, "identity");
    saved->test_identity = json_checksum_at(root, "test_identity");
    if (!settings_from_json(&saved->settings, json_object_get(root, "settings"), err))
        return false;
    if (!*saved->settings.data.table)
        return take_shape(saved, data) || FAIL(err, "the data set is described wrongly");
    if (json_unpack(data, "{si so}", "sensors", &saved->sensors, "schema", &schema) != 0 ||
        saved->sensors < 1)
        return FAIL(err, "the table is described wrongly");
    if (saved->parts)
        saved->parts->schema = json_incref(schema);
    return true;
}

/* NULL unless the tensor has this type and, if `count` is not 0, this size. */
static const struct tensor *find(const struct saved_run *saved, const char *prefix,
                                 const char *name, enum tensor_type type, size_t count)
{
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    const struct tensor *tensor = checkpoint_tensor(&saved->parts->checkpoint, full_name);
    const bool fits = tensor && tensor->type == type && (!count || tensor_count(tensor) == count);
    return fits ? tensor : NULL;
}

static const struct route *assemble_route(struct saved_run *saved, const char *prefix)
{
    const struct tensor *length = find(saved, prefix, "route.length", TENSOR_I32, 1);
    const struct tensor *walk = find(saved, prefix, "route.walk", TENSOR_I32, 0);
    const struct tensor *seen =
        find(saved, prefix, "route.seen", TENSOR_U8, (size_t)saved->sensors);
    struct route *route =
        arena_take(&saved->parts->checkpoint.arena, route_size(saved->sensors), 1);
    if (!length || !walk || !seen || !route)
        return NULL;
    route->length = *(const int32_t *)length->values;
    if (route->length < 0 || route->length > ROUTE_MAX_RANGE + 1 ||
        (size_t)route->length > tensor_count(walk))
        return NULL;
    memcpy(route->walk, walk->values, (size_t)route->length * sizeof *route->walk);
    memcpy(route->seen, seen->values, (size_t)saved->sensors);
    for (int i = 0; i < route->length; i++)
        if (route->walk[i] < 0 || route->walk[i] >= saved->sensors)
            return NULL;
    return route;
}

/* 0.1.0 took real pixels that passed 1.1 for 0 to 255, and so learnt from nearly black pictures. */
static bool learnt_from_dark_bytes(const struct saved_run *saved)
{
    const size_t floats = calibration_floats(saved->sensors);
    if (*saved->settings.data.table || saved->shape.white || saved->weight_count < floats)
        return false;
    const struct calibration *calibration =
        (const void *)(saved->policy.weights + saved->weight_count - floats);
    const float *mean = calibration->pixel_mean;
    return mean[0] < 2 && mean[1] < 2 && mean[2] < 2;
}

static bool take_result(struct saved_run *saved, struct error *err)
{
    const json_t *header = saved->parts->checkpoint.header;
    const json_t *regret = json_object_get(header, "val_regret");
    const char *prefix = json_is_true(json_object_get(header, "result_is_current")) ? "" : "best.";
    const struct tensor *weights = find(saved, prefix, "weights", TENSOR_F32, 0);
    const struct tensor *pi = find(saved, prefix, "pi", TENSOR_F64, (size_t)saved->sensors);
    const struct tensor *step = find(saved, "status.", "step", TENSOR_I64, 1);
    const struct tensor *result_step =
        *prefix ? find(saved, "status.", "best_step", TENSOR_I64, 1) : step;
    const struct tensor *phase = find(saved, "status.", "phase", TENSOR_I64, 1);
    const struct tensor *blind = find(saved, "status.", "blind_regret", TENSOR_F64, 1);
    const struct route *route = assemble_route(saved, prefix);
    if (!weights || !pi || !step || !result_step || !phase || !blind || !route ||
        *(const uint64_t *)phase->values > PHASE_DONE)
        return FAIL(err, "its tensors do not fit its settings");
    saved->policy = (struct policy){weights->values, pi->values, route};
    saved->weight_count = tensor_count(weights);
    saved->shape.as_bytes = saved->settings.data.as_bytes = learnt_from_dark_bytes(saved);
    saved->step = *(const int64_t *)step->values;
    saved->result_step = *(const int64_t *)result_step->values;
    saved->phase = *(const int64_t *)phase->values;
    saved->blind_regret = tensor_value(blind, 0);
    saved->val_regret = json_is_number(regret) ? json_number_value(regret) : INFINITY;
    return true;
}

/* The checkpoint can stand in for a damaged file, but an edit must not vanish unremarked. A run
 * that died before its first checkpoint has this file alone. */
static bool read_settings_file(struct saved_run *saved, struct error *err)
{
    char path[PATH_SIZE];
    struct error detail;
    struct saved_run written = {0};
    const bool alone = !saved->policy.weights;
    json_auto_t *root =
        json_file_load(path_join(path, saved->folder, SETTINGS_FILE), alone ? err : &detail);
    if (!root)
        return !alone;
    if (!json_check_format(root, path, format_name, VERSION_WRITTEN, err))
        return false;
    if (!take_description(alone ? saved : &written, root, err))
        return FAIL_AT(err, "%s", path);
    if (alone)
        return true;
    saved->test_identity = written.test_identity;
    /* Data that have moved are noted there at once, but in a checkpoint only once it trains. */
    if (*run_data_path(&saved->settings.data) && *run_data_path(&written.settings.data) &&
        written.data_identity == saved->data_identity) {
        memcpy(saved->settings.data.folder, written.settings.data.folder, OPTION_TEXT_SIZE);
        if (*saved->settings.data.table && *written.settings.data.table)
            memcpy(saved->settings.data.table, written.settings.data.table, OPTION_TEXT_SIZE);
    }
    if (!saved->is_previous &&
        !settings_match(&saved->settings, &written.settings, "the checkpoint", &detail))
        error_set(&saved->notice, "%s is ignored: %s", path, detail.message);
    return true;
}

bool run_exists(const char *folder)
{
    char path[PATH_SIZE];
    return file_exists(path_join(path, folder, SETTINGS_FILE)) ||
           file_exists(path_join(path, folder, CHECKPOINT_FILE)) ||
           file_exists(path_join(path, folder, PREVIOUS_CHECKPOINT_FILE));
}

bool saved_run_read_packed(struct saved_run *saved, const char *folder, struct error *err)
{
    *saved = (struct saved_run){0};
    snprintf(saved->folder, PATH_SIZE, "%s", folder);
    if (!run_exists(folder))
        return FAIL(err, file_exists(folder) ? "%s holds no run" : "%s: no such run", folder);
    if (!(saved->parts = calloc(1, sizeof *saved->parts)))
        return FAIL_MEMORY(err);
    char path[PATH_SIZE];
    struct error first;
    const enum checkpoint_status newest = checkpoint_read(
        &saved->parts->checkpoint, path_join(path, folder, CHECKPOINT_FILE), &first);
    if (newest == CHECKPOINT_REFUSED)
        return FAIL(err, "%s", first.message);
    if (newest != CHECKPOINT_SOUND) {
        checkpoint_done(&saved->parts->checkpoint);
        const enum checkpoint_status previous = checkpoint_read(
            &saved->parts->checkpoint, path_join(path, folder, PREVIOUS_CHECKPOINT_FILE), err);
        if (newest == CHECKPOINT_MISSING && previous == CHECKPOINT_MISSING)
            return read_settings_file(saved, err);
        if (previous != CHECKPOINT_SOUND)
            return FAIL(err, "%s, and %s", first.message, err->message);
    }
    if (!take_description(saved, saved->parts->checkpoint.header, err) || !take_result(saved, err))
        return FAIL_AT(err, "%s", path);
    saved->is_previous = newest != CHECKPOINT_SOUND;
    if (saved->is_previous)
        error_set(&saved->notice, "%s; using the previous checkpoint, of step %" PRId64,
                  first.message, saved->step);
    return read_settings_file(saved, err);
}

bool saved_run_read(struct saved_run *saved, const char *folder, struct error *err)
{
    if (!saved_run_read_packed(saved, folder, err))
        return false;
    settings_unpack(&saved->settings, folder);
    return true;
}

void saved_run_done(struct saved_run *saved)
{
    if (!saved->parts)
        return;
    checkpoint_done(&saved->parts->checkpoint);
    json_decref(saved->parts->schema);
    dataset_close(saved->parts->no_rows);
    free(TAKE(saved->parts));
}

bool saved_run_restore(const struct saved_run *saved, struct trainer *trainer, struct error *err)
{
    return !saved->policy.weights || checkpoint_restore(&saved->parts->checkpoint, trainer, err);
}

const struct table_schema *saved_run_table(const struct saved_run *saved, struct error *err)
{
    struct saved_parts *parts = saved->parts;
    if (!parts->no_rows &&
        !(parts->no_rows = dataset_open_rows(&saved->settings.data, parts->schema, NULL, NULL,
                                             ROW_COSTS_NONE, err)))
        return NULL;
    const struct table_schema *table = dataset_table(parts->no_rows);
    return table->counts.sensors == saved->sensors
               ? table
               : FAIL_NULL(err, "%s describes its table wrongly", saved->folder);
}

struct dataset *saved_run_open_rows(const struct saved_run *saved, const char *path,
                                    const uint8_t *wanted, bool with_costs, struct error *err)
{
    if (!saved_run_table(saved, err))
        return NULL;
    const enum row_costs costs = with_costs                                 ? ROW_COSTS_ALL
                                 : settings_limit_sensors(&saved->settings) ? ROW_COSTS_SENSED
                                                                            : ROW_COSTS_NONE;
    return dataset_open_rows(&saved->settings.data, saved->parts->schema, path, wanted, costs, err);
}

struct predictor *saved_run_predictor(const struct saved_run *saved, struct pool *pool,
                                      struct error *err)
{
    if (!saved->policy.weights)
        return FAIL_NULL(err, "the run has no checkpoint yet");
    const bool table = *saved->settings.data.table;
    if (table && !saved_run_table(saved, err))
        return NULL;
    OWNED(predictor_delete)
    struct predictor *predictor =
        table ? predictor_for_data(&saved->settings, saved->parts->no_rows, pool, err)
              : predictor_for_maps(&saved->settings, &saved->shape, pool, err);
    if (!predictor)
        return NULL;
    if (predictor_weight_count(predictor) != saved->weight_count)
        return FAIL_NULL(err, "the checkpoint's weights do not fit its settings");
    predictor_load(predictor, saved->policy.weights);
    return TAKE(predictor);
}

const char *run_data_path(const struct data_settings *settings)
{
    return *settings->table ? settings->table : settings->folder;
}

bool run_data_exist(const struct data_settings *settings, struct error *err)
{
    const char *path = run_data_path(settings);
    return !*path || table_example_find(settings->table) || file_exists(path) ||
           FAIL(err, "%s is missing: say where the run's data lie with %s", path,
                *settings->table ? "--table FILE" : "--data DIR");
}

bool saved_run_check_table(const struct saved_run *saved, const struct dataset *data,
                           struct error *err)
{
    return !dataset_table(data) || dataset_identity(data) == saved->data_identity ||
           FAIL(err, "the table's training or validation rows are not those that the run learnt "
                     "from: train again, or score new rows with opo eval --rows");
}

struct dataset *saved_run_open_data(const struct saved_run *saved,
                                    const struct data_settings *settings, enum split split,
                                    struct error *err)
{
    if (*saved->settings.data.table) {
        OWNED(dataset_close) struct dataset *table = dataset_open(settings, 1U << split, err);
        return table && saved_run_check_table(saved, table, err) ? TAKE(table) : NULL;
    }
    const struct map_shape *ours = &saved->shape;
    struct data_settings wanted = *settings;
    wanted.start = wanted.goal = (struct tile){OPTION_AUTO, OPTION_AUTO};
    struct dataset *data = dataset_open(&wanted, 1U << split, err);
    if (!data)
        return NULL;
    const struct map_shape theirs = *dataset_shape(data);
    const bool fits = grid_equal(theirs.grid, ours->grid) && theirs.tile_size == ours->tile_size;
    if (fits && tile_equal(theirs.start, ours->start) && tile_equal(theirs.goal, ours->goal))
        return data;
    dataset_close(data);
    if (!fits)
        return FAIL_NULL(err, "%s has %d×%d tiles of %d pixels, but the run needs %d×%d of %d",
                         *wanted.folder ? wanted.folder : "the generated terrain", theirs.grid.rows,
                         theirs.grid.cols, theirs.tile_size, ours->grid.rows, ours->grid.cols,
                         ours->tile_size);
    wanted.start = ours->start;
    wanted.goal = ours->goal;
    return dataset_open(&wanted, 1U << split, err);
}

bool saved_run_split_changed(const struct saved_run *saved, const struct dataset *data,
                             enum split split)
{
    if (split == SPLIT_TEST)
        return saved->test_identity && saved->test_identity != dataset_add_split(data, split, 0);
    return !*saved->settings.data.costs && dataset_count(data, SPLIT_TRAIN) > 0 &&
           saved->data_identity != dataset_identity(data);
}
