#include "catalogue.h"

#include <math.h>

#include "../name_list.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum field { SENSOR, COLUMNS, PRICE, X, Y, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT][4] = {{"sensor"},
                                                        {"columns", "column"},
                                                        {"price", "prices"},
                                                        {"x", "longitude", "lon"},
                                                        {"y", "latitude", "lat"}};

static json_t *name_json(const char *name, struct error *err)
{
    json_auto_t *valid = json_string(name);
    if (!valid)
        return FAIL_NULL(err, "the name '%s' is not UTF-8; save the file as UTF-8", name);
    OWNED(free) char *printable = strdup(name);
    if (printable)
        text_make_printable(printable);
    return checked(json_string(printable), err);
}

json_t *column_name_json(const struct cells *cells, int column, struct error *err)
{
    const char *name = csv_column_name(cells->csv, column);
    json_auto_t *shown = NULL;
    if (csv_column(cells->csv, name) != column)
        error_set(err, "the header has more than one column '%s'", name);
    else
        shown = name_json(name, err);
    if (!shown)
        error_locate(err, "%s", cells->path);
    /* As written, since it is what finds the column again. */
    return shown ? checked(json_string(name), err) : NULL;
}

static bool add_column(struct table_set *set, int column, json_t *columns, struct error *err)
{
    json_t *name = column_name_json(&set->cells, column, err);
    cells_keep(&set->cells, column, false);
    return name && (json_array_append_new(columns, json_pack("{so}", "name", name)) == 0 ||
                    FAIL_MEMORY(err));
}

bool catalogue_add_column(struct table_set *set, int column, json_t *sensors, struct error *err)
{
    json_t *columns = json_array();
    const bool added = add_column(set, column, columns, err);
    json_t *name = added ? name_json(csv_column_name(set->cells.csv, column), err) : NULL;
    json_array_append_new(sensors,
                          json_pack("{so* sf so}", "name", name, "price", 1.0, "columns", columns));
    return name != NULL;
}

static bool fail_without_column(const struct cells *cells, const char *name, struct error *err)
{
    for (int column = 0; column < csv_columns(cells->csv); column++)
        if (csv_same_name(csv_column_name(cells->csv, column), name))
            return FAIL(err, "%s has more than one column '%s'", cells->path, name);
    return FAIL(err, "%s has no column '%s'", cells->path, name);
}

/* The whole cell may be one name with spaces in it. */
static bool add_columns(struct table_set *set, const char *list, bool several, json_t *columns,
                        struct error *err)
{
    const struct cells *cells = &set->cells;
    if (csv_column(cells->csv, list) >= 0)
        return add_column(set, csv_column(cells->csv, list), columns, err);
    if (!several)
        return fail_without_column(cells, list, err);
    char *copy = arena_copy_text(&set->base.arena, list), *rest = NULL;
    for (const char *name; (copy || rest) && (name = strtok_r(copy, " ,;\n", &rest)); copy = NULL) {
        const int column = csv_column(cells->csv, name);
        if (column < 0 ? !fail_without_column(cells, name, err)
                       : !add_column(set, column, columns, err))
            return false;
    }
    return json_array_size(columns) || fail_without_column(cells, list, err);
}

static bool read_numbers(struct csv_reader *csv, const int *fields, json_t *sensor,
                         struct error *err)
{
    double values[FIELD_COUNT] = {[PRICE] = 1, [X] = NAN, [Y] = NAN};
    for (int field = PRICE; field <= Y; field++) {
        const char *text = csv_text(csv, fields[field]);
        if ((field == PRICE ? *text : !csv_is_missing(text)) &&
            !csv_real(csv, fields[field], &values[field], err))
            return false;
        if (!isnan(values[field]))
            json_object_set_new(sensor, field_names[field][0], json_real(values[field]));
    }
    if (values[PRICE] < 0)
        return FAIL(err, "the price %g is negative", values[PRICE]) || csv_locate(csv, err);
    return isnan(values[X]) == isnan(values[Y]) || FAIL(err, "x and y go together") ||
           csv_locate(csv, err);
}

static bool read_sensor(struct table_set *set, struct csv_reader *csv, const int *fields,
                        json_t *known, json_t *sensors, struct error *err)
{
    const char *name = csv_text(csv, fields[SENSOR]), *list = csv_text(csv, fields[COLUMNS]);
    json_t *stored_name = NULL;
    if (!*name)
        error_set(err, "column 'sensor': the cell is empty");
    else if (json_object_get(known, name))
        error_set(err, "the sensor '%s' is listed twice", name);
    else if (json_array_size(sensors) == TABLE_MAX_COLUMNS)
        error_set(err, "more than the limit of %d sensors", TABLE_MAX_COLUMNS);
    else
        stored_name = name_json(name, err);
    if (!stored_name)
        return csv_locate(csv, err);
    json_t *sensor = json_pack("{so s[]}", "name", stored_name, "columns");
    if (json_array_append_new(sensors, sensor) != 0 ||
        json_object_set_new(known, name, json_null()) != 0)
        return FAIL_MEMORY(err);
    return read_numbers(csv, fields, sensor, err) &&
           (add_columns(set, *list ? list : name, *list, json_object_get(sensor, "columns"), err) ||
            csv_locate(csv, err));
}

static bool find_fields(struct table_set *set, const struct csv_reader *csv, const char *path,
                        int *fields, struct error *err)
{
    struct name_list unread = {0};
    for (int field = SENSOR + 1; field < FIELD_COUNT; field++)
        fields[field] = -1;
    for (int column = 0; column < csv_columns(csv); column++) {
        const char *name = csv_column_name(csv, column);
        bool read = column == fields[SENSOR] || csv_is_index(csv, column);
        for (int field = SENSOR + 1; field < FIELD_COUNT; field++)
            for (const char *const *alias = field_names[field]; *alias; alias++) {
                if (!csv_same_name(name, *alias))
                    continue;
                if (fields[field] >= 0)
                    return FAIL(err, "%s: more than one column gives '%s'", path,
                                *field_names[field]);
                fields[field] = column;
                read = true;
            }
        if (!read && !strncasecmp(name, "price", strlen("price")) && csv_column(csv, "price") < 0 &&
            fields[PRICE] < 0)
            fields[PRICE] = column; /* such as "Price (EUR)" */
        else if (!read)
            name_list_add(&unread, name);
    }
    if (fields[PRICE] < 0 && csv_column(csv, "cost") >= 0)
        return FAIL(err, "%s: if the column 'cost' has the sensors' prices, call it 'price'", path);
    if (unread.count)
        table_note(set, "columns of the catalogue that are not read: %s", unread.text);
    return true;
}

bool catalogue_read(struct table_set *set, const char *path, json_t *sensors, struct error *err)
{
    int fields[FIELD_COUNT];
    OWNED(csv_close) struct csv_reader *csv = csv_open(path, field_names[SENSOR], 1, fields, err);
    json_auto_t *known = json_object();
    enum csv_status status = CSV_FAILED;
    if (csv && find_fields(set, csv, path, fields, err))
        do
            status = csv_next(csv, err);
        while (status == CSV_ROW && read_sensor(set, csv, fields, known, sensors, err));
    return status == CSV_END &&
           (json_array_size(sensors) || FAIL(err, "%s: lists no sensor", path));
}
