#include <errno.h>
#include <math.h>

#include "../name_list.h"
#include "catalogue.h"
#include "cost_columns.h"
#include "opo/io/file.h"
#include "schema.h"
#include "splits.h"

/* The files to read: those of the settings, or else an example's in a temporary folder. */
struct sources {
    char folder[PATH_SIZE];
    struct data_settings files;
    const char *name; /* of the table, for messages */
};

static const char *end_name(const char *setting)
{
    return strcasecmp(setting, "auto") ? setting : "";
}

static void choose_file(char *path, const char *folder, const char *name)
{
    if (!*path && !file_exists(path_join(path, folder, "%s", name)))
        *path = '\0';
}

static bool sources_init(struct sources *sources, const struct data_settings *settings,
                         struct error *err)
{
    const struct table_example *example = table_example_find(settings->table);
    struct data_settings *files = &sources->files;
    *sources = (struct sources){.files = *settings, .name = settings->table};
    if (!example)
        return true;
    const char *temporary = getenv("TMPDIR");
    if (!mkdtemp(path_join(sources->folder, temporary && *temporary ? temporary : "/tmp",
                           "opo-XXXXXX"))) {
        error_set(err, "%s: %s", sources->folder, strerror(errno));
        *sources->folder = '\0';
        return false;
    }
    if (!table_example_write(example, sources->folder, err))
        return false;
    path_join(files->table, sources->folder, "table.csv");
    choose_file(files->catalogue, sources->folder, "sensors.csv");
    if (*files->decision)
        return true;
    choose_file(files->decision, sources->folder, example->decision);
    choose_file(files->nodes, sources->folder, "nodes.csv");
    if (example->start && !*end_name(files->start_name))
        snprintf(files->start_name, sizeof files->start_name, "%s", example->start);
    if (example->goal && !*end_name(files->goal_name))
        snprintf(files->goal_name, sizeof files->goal_name, "%s", example->goal);
    return true;
}

static void sources_done(const struct sources *sources)
{
    if (*sources->folder)
        folder_remove(sources->folder);
}

static struct table_set *set_new(const struct sources *sources, struct error *err)
{
    const struct data_settings *files = &sources->files;
    const struct decision_request request = {.path = files->decision,
                                             .start = end_name(files->start_name),
                                             .goal = end_name(files->goal_name),
                                             .nodes = files->nodes};
    struct table_set *set = checked(calloc(1, sizeof *set), err);
    if (!set)
        return NULL;
    OWNED(dataset_close) struct dataset *data = &set->base;
    data->kind = &table_kind;
    if (!(data->problem = decision_load(&request, err)))
        return NULL;
    if (*sources->folder && !strncmp(files->decision, sources->folder, strlen(sources->folder)))
        data->problem->source = table_example_find(sources->name)->name;
    set->notes = json_array();
    set->checksums = arena_take(&data->arena, SPLIT_COUNT, sizeof *set->checksums);
    set->cost_slots = ARENA_ARRAY(&data->arena, int, data->problem->variables);
    set->usual_costs = ARENA_ARRAY(&data->arena, float, data->problem->variables);
    return data->arena.failed ? FAIL_NULL(err, "out of memory") : (struct table_set *)TAKE(data);
}

/* `split_slot` is for a column of that name, unless it is a cost. */
static bool find_sensors(struct table_set *set, const char *catalogue, json_t *sensors,
                         int *split_slot, struct error *err)
{
    struct cells *cells = &set->cells;
    for (int column = 0; column < csv_columns(cells->csv); column++) {
        if (cells->slot_of[column] != NO_SLOT ||
            !csv_same_name(csv_column_name(cells->csv, column), "split"))
            continue;
        if (*split_slot != NO_SLOT)
            return FAIL(err, "%s: the header has more than one column 'split'", cells->path);
        *split_slot = cells_keep(cells, column, false);
    }
    if (*catalogue)
        return catalogue_read(set, catalogue, sensors, err);
    for (int column = 0; column < csv_columns(cells->csv); column++)
        if (cells->slot_of[column] == NO_SLOT && *csv_column_name(cells->csv, column) &&
            !catalogue_add_column(set, column, sensors, err))
            return false;
    return true;
}

static int slot_named(const struct cells *cells, const char *name)
{
    const int column = cells->csv ? csv_column(cells->csv, name) : -1;
    return column < 0 ? NO_SLOT : cells->slot_of[column];
}

/* Ties the schema to this file's cells. */
static bool bind(struct table_set *set, const uint8_t *wanted, bool with_costs, struct error *err)
{
    const struct table_schema *schema = &set->schema;
    const int sensors = schema->counts.sensors;
    struct name_list novel = {0};
    set->readers =
        ARENA_ARRAY(&set->base.arena, struct column_reader, schema->first_column[sensors]);
    int *plain_slots = ARENA_ARRAY(&set->base.arena, int, sensors);
    if (set->base.arena.failed)
        return FAIL_MEMORY(err);
    bool plain = schema->counts.readings == 1;
    for (int sensor = 0; sensor < sensors; sensor++)
        for (int i = schema->first_column[sensor]; i < schema->first_column[sensor + 1]; i++) {
            const struct table_column *column = &schema->columns[i];
            const int slot =
                !wanted || wanted[sensor] ? slot_named(&set->cells, column->name) : NO_SLOT;
            if (!column_reader_init(&set->readers[i], column, &set->cells, slot, err))
                return false;
            if (set->readers[i].has_new_levels)
                name_list_add(&novel, column->name);
            plain_slots[sensor] = slot;
            plain = plain && slot != NO_SLOT && column->kind == COLUMN_NUMBER;
        }
    set->plain_slots = plain ? plain_slots : NULL;
    for (int i = 0; i < schema->counts.costs; i++)
        set->usual_costs[i] = with_costs || !schema->cost_columns[i] ? schema->cost_means[i] : NAN;
    if (novel.count)
        table_note(set,
                   "categories that are rare or absent in the training rows count as empty in: %s",
                   novel.text);
    return true;
}

static bool read_table(struct table_set *set, const struct sources *sources, unsigned needed,
                       struct error *err)
{
    const char *catalogue = sources->files.catalogue;
    json_auto_t *sensors = json_array();
    int split_slot = NO_SLOT;
    if (!cost_columns_find(set, sources->files.table, sources->name, err) ||
        !find_sensors(set, catalogue, sensors, &split_slot, err) ||
        !cost_columns_check(set, *catalogue, err) || !cells_read(&set->cells, err) ||
        !splits_assign(set, split_slot, err) || !splits_check_costs(set, err))
        return false;
    json_t *stored = schema_fit(set, sensors, *catalogue, err);
    return stored && schema_load(set, stored, err) && bind(set, NULL, true, err) &&
           (set->base.rows[SPLIT_TEST] || !(needed & 1U << SPLIT_TEST) ||
            FAIL(err, "%s: the column 'split' marks no row as test", sources->name));
}

struct dataset *table_open(const struct data_settings *settings, unsigned needed, struct error *err)
{
    SCOPED(sources_done) struct sources sources;
    struct table_set *set = sources_init(&sources, settings, err) ? set_new(&sources, err) : NULL;
    OWNED(dataset_close) struct dataset *data = (struct dataset *)set;
    return set && read_table(set, &sources, needed, err) ? TAKE(data) : NULL;
}

static bool has_column(const struct table_schema *schema, const char *name)
{
    bool found = false;
    for (int i = 0; i < schema->first_column[schema->counts.sensors]; i++)
        found = found || !strcmp(schema->columns[i].name, name);
    for (int i = 0; i < schema->counts.costs; i++)
        found = found || (schema->cost_columns[i] && !strcmp(schema->cost_columns[i], name));
    return found;
}

/* Opens a file that must have the columns which are the keys of `numeric`. */
static bool open_columns(struct table_set *set, const char *path, json_t *numeric,
                         struct error *err)
{
    const char **names = ARENA_ARRAY(&set->base.arena, const char *, json_object_size(numeric) + 1);
    int *columns = ARENA_ARRAY(&set->base.arena, int, json_object_size(numeric) + 1), count = 0;
    if (set->base.arena.failed)
        return FAIL_MEMORY(err);
    for (void *at = json_object_iter(numeric); at; at = json_object_iter_next(numeric, at))
        names[count++] = json_object_iter_key(at);
    if (!cells_init(&set->cells, csv_open(path, names, count, columns, err), path, err))
        return false;
    for (int i = 0; i < count; i++) {
        const char *found = csv_column_name(set->cells.csv, columns[i]);
        if (strcmp(found, names[i]) != 0 && has_column(&set->schema, found))
            return FAIL(err, "%s: the header has no column '%s'; in training, '%s' was another one",
                        path, names[i], found);
        cells_keep(&set->cells, columns[i], json_is_true(json_object_get(numeric, names[i])));
    }
    return true;
}

static bool read_rows(struct table_set *set, const char *path, const uint8_t *wanted,
                      enum row_costs costs, struct error *err)
{
    const struct table_schema *schema = &set->schema;
    const bool with_costs = costs == ROW_COSTS_ALL;
    json_auto_t *numeric = json_object();
    for (int sensor = 0; sensor < schema->counts.sensors; sensor++)
        for (int i = schema->first_column[sensor];
             (!wanted || wanted[sensor]) && i < schema->first_column[sensor + 1]; i++)
            json_object_set_new(numeric, schema->columns[i].name,
                                json_boolean(schema->columns[i].kind == COLUMN_NUMBER));
    for (int i = 0; i < schema->counts.costs; i++)
        if (schema->cost_columns[i] && with_costs)
            json_object_set_new(numeric, schema->cost_columns[i], json_true());
        else if (schema->cost_columns[i] && costs == ROW_COSTS_NONE)
            json_object_del(numeric, schema->cost_columns[i]);
    if (!open_columns(set, path, numeric, err) || !cells_read(&set->cells, err) ||
        !splits_all_test(set, err))
        return false;
    for (int i = 0; i < schema->counts.costs; i++)
        set->cost_slots[i] = with_costs && schema->cost_columns[i]
                                 ? slot_named(&set->cells, schema->cost_columns[i])
                                 : NO_SLOT;
    if (!with_costs && set->cells.empty_lines.count)
        table_note(set, "%s: empty lines give no row, so write NA for unknown readings: %s", path,
                   set->cells.empty_lines.text);
    return splits_check_costs(set, err);
}

struct dataset *dataset_open_rows(const struct data_settings *settings, json_t *stored,
                                  const char *path, const uint8_t *wanted, enum row_costs costs,
                                  struct error *err)
{
    SCOPED(sources_done) struct sources sources;
    struct table_set *set = sources_init(&sources, settings, err) ? set_new(&sources, err) : NULL;
    OWNED(dataset_close) struct dataset *data = (struct dataset *)set;
    if (path && *sources.folder && table_example_find(path) == table_example_find(settings->table))
        path = sources.files.table;
    const bool good = set && schema_load(set, json_deep_copy(stored), err) &&
                      (!path || read_rows(set, path, wanted, costs, err)) &&
                      bind(set, wanted, costs == ROW_COSTS_ALL, err);
    return good ? TAKE(data) : NULL;
}
