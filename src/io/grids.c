#include "opo/io/grids.h"

#include <math.h>
#include <string.h>

#include "opo/io/csv.h"

enum { MAX_GRIDS = 1 << 30 };

struct grid_sheet {
    struct csv_reader *csv;
    double *values;
    int rows, cols, capacity, max_side;
    int first_column; /* a grid need not start in a sheet's first column */
    bool labelled;    /* the first column is an index */
    bool counts_rows; /* so far, the grid's first column runs 0, 1, 2... or 1, 2, 3... */
    bool counts_columns;
};

/* Whether the cell is this number, written as an index is. */
static bool is_count(const struct csv_reader *csv, int column, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    return !strcmp(csv_text(csv, column), text);
}

static bool numbers_columns(const struct csv_reader *csv, int first)
{
    for (int column = first; column < csv_cells(csv); column++)
        if (!is_count(csv, column, column - first))
            return false;
    return csv_cells(csv) > first + 1;
}

/* pandas and R leave the corner above an index empty. Moves to the grid's first row. */
static enum csv_status find_first_row(struct grid_sheet *sheet, struct error *err)
{
    struct csv_reader *csv = sheet->csv;
    enum csv_status status = csv_next(csv, err);
    const bool numbered = status == CSV_ROW && !*csv_text(csv, 0) && numbers_columns(csv, 1);
    if (numbered && (status = csv_next(csv, err)) != CSV_ROW)
        return status;
    sheet->labelled =
        *csv_text(csv, 0) && (numbered || (csv_columns(csv) == csv_cells(csv) &&
                                           csv_columns(csv) > 1 && csv_is_index(csv, 0)));
    sheet->first_column = sheet->labelled;
    while (!sheet->labelled && sheet->first_column < csv_cells(csv) &&
           !*csv_text(csv, sheet->first_column))
        sheet->first_column++;
    sheet->cols = csv_cells(csv) - sheet->first_column;
    sheet->counts_columns =
        !sheet->labelled && (numbered || numbers_columns(csv, sheet->first_column));
    sheet->counts_rows = !sheet->labelled;
    return status;
}

static bool add_row(struct grid_sheet *sheet, struct error *err)
{
    struct csv_reader *csv = sheet->csv;
    const int first = sheet->first_column, cols = csv_cells(csv) - first;
    if (cols != sheet->cols || cols < 1 || (first && !sheet->labelled && *csv_text(csv, first - 1)))
        return FAIL(err, "%d cells, but the first row has %d%s", cols + (cols == sheet->cols),
                    sheet->cols, first ? "; are there empty cells, or row labels?" : "") ||
               csv_locate(csv, err);
    if (sheet->rows == sheet->max_side || cols > sheet->max_side)
        return FAIL(err, "more than the limit of %d rows or columns", sheet->max_side) ||
               csv_locate(csv, err);
    if (sheet->rows == sheet->capacity) {
        sheet->capacity = 2 * sheet->capacity + 16;
        double *larger =
            reallocarray(sheet->values, (size_t)sheet->capacity * cols, sizeof *larger);
        if (!larger)
            return FAIL_MEMORY(err);
        sheet->values = larger;
    }
    double *row = sheet->values + (size_t)sheet->rows * cols;
    for (int col = 0; col < cols; col++)
        if (!csv_reading(csv, first + col, &row[col], err))
            return false;
    sheet->counts_rows =
        sheet->counts_rows && is_count(csv, first, sheet->rows + (*sheet->values == 1));
    sheet->rows++;
    return true;
}

/* Without the empty corner, a header or an index cannot be told from values. */
static bool check_no_labels(const struct grid_sheet *sheet, struct error *err)
{
    const double *values = sheet->values;
    const bool likely = *values == 0 || *csv_titles(sheet->csv) || sheet->cols == sheet->rows + 1;
    bool counts_on = sheet->rows > 1; /* as a grid that numbers its tiles does */
    for (int i = 0; counts_on && i < sheet->rows * sheet->cols; i++)
        counts_on = values[i] == i;
    if (sheet->counts_columns && sheet->rows > 1 && !counts_on)
        return FAIL(err,
                    "the first row may be a header that numbers the columns, as pandas writes; "
                    "remove it or, if it holds values, write its 0 as 0.0");
    if (sheet->counts_rows && sheet->cols > 1 && likely && sheet->rows > 2)
        return FAIL(err,
                    "the first column may number the rows, as an index does; remove it or, if "
                    "it holds values, write its %g as %.1f",
                    *values, *values);
    return true;
}

/* A value from the top of an Esri ASCII raster. */
static double esri_value(const struct grid_sheet *sheet, const char *key, double otherwise)
{
    const char *line = strcasestr(csv_titles(sheet->csv), key);
    return line ? strtod(line + strlen(key) + strspn(line + strlen(key), " \t,;"), NULL)
                : otherwise;
}

static bool check_sheet(const struct grid_sheet *sheet, const struct grid *known, struct error *err)
{
    const double rows = esri_value(sheet, "nrows", 0), cols = esri_value(sheet, "ncols", 0);
    if (!sheet->rows)
        return FAIL(err, "found no numbers below the header");
    if (rows != 0 && cols != 0)
        return (rows == sheet->rows && cols == sheet->cols) ||
               FAIL(err, "%d×%d cells, but nrows and ncols say %g×%g", sheet->rows, sheet->cols,
                    rows, cols);
    return (known && grid_equal(*known, (struct grid){sheet->rows, sheet->cols})) ||
           check_no_labels(sheet, err);
}

bool grid_text_read(struct npy *array, const char *path, int max_side, const struct grid *known,
                    double *no_data, struct error *err)
{
    struct grid_sheet sheet = {.csv = csv_open_numbers(path, err), .max_side = max_side};
    *array = (struct npy){0};
    if (!sheet.csv)
        return file_exists(path) &&
               FAIL(err, "%s; a grid is read from .csv, .asc, .npy or .npz", err->message);
    enum csv_status status = find_first_row(&sheet, err);
    while (status == CSV_ROW && add_row(&sheet, err))
        status = csv_next(sheet.csv, err);
    const bool good =
        status == CSV_END && (check_sheet(&sheet, known, err) || FAIL_AT(err, "%s", path));
    *no_data =
        esri_value(&sheet, "nodata_value", esri_value(&sheet, "ncols", 0) != 0 ? -9999 : NAN);
    csv_close(sheet.csv);
    npy_adopt(array, sheet.values, NPY_F64, 2, (size_t[]){sheet.rows, sheet.cols});
    if (!good)
        npy_done(array);
    return good;
}

static bool take_shape(struct grid_stack *stack, struct error *err)
{
    const struct npy *array = &stack->array;
    char shape[NPY_SHAPE_TEXT_SIZE];
    npy_shape_text(array, shape);
    if (array->dims != 2 && array->dims != 3)
        return FAIL(err, "the shape %s is neither (rows, cols) nor (grids, rows, cols)", shape);
    if (array->count == 0)
        return FAIL(err, "the shape %s is empty", shape);
    stack->stacked = array->dims == 3;
    const size_t *sides = array->shape + stack->stacked;
    if (sides[0] > GRID_MAX_SIDE || sides[1] > GRID_MAX_SIDE || array->shape[0] > MAX_GRIDS)
        return FAIL(err, "the shape %s is past the limit of %d tiles a side", shape, GRID_MAX_SIDE);
    stack->grid = (struct grid){(int)sides[0], (int)sides[1]};
    stack->count = stack->stacked ? (int)array->shape[0] : 1;
    return true;
}

static bool open_stack(struct grid_stack *stack, const char *path, const struct grid *known,
                       struct error *err)
{
    double no_data = NAN;
    *stack = (struct grid_stack){0};
    if (npy_is_path(path)
            ? !npy_open(&stack->array, path, err)
            : !grid_text_read(&stack->array, path, GRID_MAX_SIDE, known, &no_data, err))
        return false;
    double *values = stack->array.file.owned;
    for (size_t i = 0; !isnan(no_data) && i < stack->array.count; i++)
        if (grid_is_no_data(values[i], no_data))
            values[i] = NAN;
    if (take_shape(stack, err))
        return true;
    grid_stack_done(stack);
    return FAIL_AT(err, "%s", path);
}

bool grid_stack_open(struct grid_stack *stack, const char *path, struct error *err)
{
    return open_stack(stack, path, NULL, err);
}

void grid_stack_done(struct grid_stack *stack)
{
    npy_done(&stack->array);
}

void grid_stack_get(const struct grid_stack *stack, int index, double *values)
{
    const size_t tiles = (size_t)grid_size(stack->grid);
    npy_read(&stack->array, (size_t)index * tiles, tiles, values);
}

bool grid_read_filled(const char *path, struct grid grid, double no_data, double *values,
                      struct error *err)
{
    SCOPED(grid_stack_done) struct grid_stack stack = {0};
    if (!open_stack(&stack, path, &grid, err))
        return false;
    if (stack.count > 1)
        return FAIL(err, "%s: holds %d grids, not one", path, stack.count);
    if (!grid_equal(stack.grid, grid))
        return FAIL(err, "%s: the grid is %d×%d, not %d×%d", path, stack.grid.rows, stack.grid.cols,
                    grid.rows, grid.cols);
    grid_stack_get(&stack, 0, values);
    for (int tile = 0; tile < grid_size(grid); tile++)
        if (!isfinite(values[tile]) && !isfinite(values[tile] = no_data))
            return FAIL(err, "%s: tile %d,%d is not a finite number", path, tile / grid.cols,
                        tile % grid.cols);
    return true;
}

bool grid_read(const char *path, struct grid grid, double *values, struct error *err)
{
    return grid_read_filled(path, grid, NAN, values, err);
}
