#include "sheet.h"

#include <math.h>
#include <strings.h>

#include "opo/io/csv.h"

static void read_row(struct sheet *sheet, struct csv_reader *csv, struct arena *arena)
{
    for (int c = 0; c < sheet->column_count; c++) {
        struct sheet_column *column = &sheet->columns[c];
        double *value = &column->values[sheet->rows];
        struct error why;
        if (column->why)
            continue;
        if (!csv_real(csv, c, value, &why)) {
            column->why = arena_copy_text(arena, why.message);
            column->broken = sheet->rows > 0;
        }
        column->min = fmin(column->min, *value);
        column->max = fmax(column->max, *value);
        column->mean += (*value - column->mean) / (sheet->rows + 1);
    }
    sheet->rows++;
}

static bool read_sheet(struct sheet *sheet, struct csv_reader *csv, struct arena *arena,
                       struct error *err)
{
    sheet->column_count = csv_columns(csv);
    if (sheet->column_count > SHEET_MAX_COLUMNS)
        return FAIL(err, "%s: more than %d columns", sheet->path, SHEET_MAX_COLUMNS);
    sheet->columns = ARENA_ARRAY(arena, struct sheet_column, sheet->column_count);
    for (int c = 0; !arena->failed && c < sheet->column_count; c++)
        sheet->columns[c] = (struct sheet_column){arena_copy_text(arena, csv_column_name(csv, c)),
                                                  ARENA_ARRAY(arena, double, SHEET_MAX_ROWS),
                                                  .min = INFINITY, .max = -INFINITY};
    enum csv_status status = CSV_END;
    while (!arena->failed && sheet->rows < SHEET_MAX_ROWS &&
           (status = csv_next(csv, err)) == CSV_ROW)
        read_row(sheet, csv, arena);
    if (arena->failed)
        return FAIL_MEMORY(err);
    return status != CSV_FAILED &&
           (sheet->rows > 0 || FAIL(err, "%s: no rows below the header", sheet->path));
}

bool sheet_load(struct sheet *sheet, const char *path, struct arena *arena, struct error *err)
{
    *sheet = (struct sheet){.path = path};
    struct csv_reader *csv = csv_open(path, NULL, 0, NULL, err);
    if (!csv)
        return false;
    const bool ok = read_sheet(sheet, csv, arena, err);
    csv_close(csv);
    return ok;
}

const struct sheet_column *sheet_find(const struct sheet *sheet, const char *name,
                                      struct error *err)
{
    for (int c = 0; c < sheet->column_count; c++) {
        const struct sheet_column *column = &sheet->columns[c];
        if (strcasecmp(column->name, name) != 0)
            continue;
        if (!column->why)
            return column;
        error_set(err, "%s", column->why);
        return NULL;
    }
    error_set(err, "%s: the header has no column '%s'", sheet->path, name);
    return NULL;
}
