#include "preview.h"

#include <math.h>
#include <string.h>

#include "opo/inverse/observations.h"

static bool read_row(struct preview *preview, struct csv_reader *csv, struct arena *arena,
                     struct error *err)
{
    for (int c = 0; c < preview->column_count; c++) {
        struct preview_column *column = &preview->columns[c];
        double *value = &column->values[preview->rows];
        struct error why;
        if (column->why)
            continue;
        if (!csv_real(csv, c, value, &why)) {
            column->why = arena_copy_text(arena, why.message);
            column->broken = preview->rows > 0;
        } else if (!observation_check_total(csv, *value, column->mean * preview->rows,
                                            preview->rows, err)) {
            return false;
        }
        column->min = fmin(column->min, *value);
        column->max = fmax(column->max, *value);
        column->mean += (*value - column->mean) / (preview->rows + 1);
    }
    preview->rows++;
    return true;
}

bool preview_load(struct preview *preview, const char *path, struct arena *arena, struct error *err)
{
    *preview = (struct preview){.path = path};
    OWNED(csv_close) struct csv_reader *csv = csv_open(path, NULL, 0, NULL, err);
    if (!csv)
        return false;
    preview->column_count = csv_columns(csv);
    if (preview->column_count > PREVIEW_MAX_COLUMNS)
        return FAIL(err, "%s: more than %d columns", preview->path, PREVIEW_MAX_COLUMNS);
    preview->columns = ARENA_ARRAY(arena, struct preview_column, preview->column_count);
    for (int c = 0; !arena->failed && c < preview->column_count; c++)
        preview->columns[c] = (struct preview_column){
            arena_copy_text(arena, csv_column_name(csv, c)),
            ARENA_ARRAY(arena, double, PREVIEW_MAX_ROWS), .index = csv_is_index(csv, c),
            .min = INFINITY, .max = -INFINITY};
    enum csv_status status = CSV_END;
    while (!arena->failed && preview->rows < PREVIEW_MAX_ROWS &&
           (status = csv_next(csv, err)) == CSV_ROW)
        if (!read_row(preview, csv, arena, err))
            return false;
    if (arena->failed)
        return FAIL_MEMORY(err);
    return status != CSV_FAILED &&
           (preview->rows > 0 || FAIL(err, "%s: no rows below the header", preview->path));
}

const struct preview_column *preview_find(const struct preview *preview, const char *name,
                                          struct error *err)
{
    const struct preview_column *found = NULL;
    for (const struct preview_column *c = preview->columns;
         c < preview->columns + preview->column_count; c++)
        if (found ? strcmp(c->name, name) == 0 : csv_same_name(c->name, name))
            found = c;
    if (!found)
        error_set(err, "%s: the header has no column '%s'", preview->path, name);
    else if (found->why)
        error_set(err, "%s", found->why);
    return found && !found->why ? found : NULL;
}
