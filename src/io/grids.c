#include "opo/io/grids.h"

#include <math.h>
#include <stdlib.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"

enum { MAX_GRIDS = 1 << 30 };

struct table {
    double *values;
    int rows, cols, capacity;
    int first_column; /* a table need not start in a sheet's first column */
    bool titled;      /* something stands above it */
};

static bool table_add_row(struct table *table, struct csv_reader *reader, int max_side,
                          struct error *err)
{
    int first = 0;
    while (!*csv_text(reader, first))
        first++;
    if (table->rows == 0) {
        table->first_column = first;
        table->titled = csv_line(reader) > 1;
        table->cols = csv_cells(reader) - first;
    }
    const int cols = csv_cells(reader) - MIN(first, table->first_column);
    if (cols != table->cols || first < table->first_column) {
        error_set(err, "%d cells, but the first row has %d%s", cols, table->cols,
                  first < table->first_column ? "; are there empty cells, or row labels?" : "");
        return csv_locate(reader, err);
    }
    if (table->rows == max_side || cols > max_side) {
        error_set(err, "more than the limit of %d rows or columns", max_side);
        return csv_locate(reader, err);
    }
    if (table->rows == table->capacity) {
        table->capacity = 2 * table->capacity + 16;
        double *larger =
            reallocarray(table->values, (size_t)table->capacity * cols, sizeof *larger);
        if (!larger)
            return FAIL_MEMORY(err);
        table->values = larger;
    }
    double *row = table->values + (size_t)table->rows++ * cols;
    for (int col = 0; col < cols; col++)
        if (!csv_real(reader, table->first_column + col, &row[col], err))
            return false;
    return true;
}

/* pandas writes 0,1,2,... above a grid, unless told not to. */
static bool starts_with_column_numbers(const struct table *table)
{
    if (table->cols < 4 || table->rows < 2 || table->rows == table->cols)
        return false;
    for (int col = 0; col < table->cols; col++)
        if (table->values[col] != col)
            return false;
    return table->values[table->cols] != table->cols;
}

/* R writes 1,2,3,... beside a grid, and pandas 0,1,2,..., with or without a header. */
static bool starts_with_row_numbers(const struct table *table)
{
    if (table->rows < 3 || table->cols < 2 ||
        !(table->titled || (table->rows > 3 && table->cols == table->rows + 1)))
        return false;
    const double first = table->values[0];
    for (int row = 0; row < table->rows; row++)
        if (table->values[(size_t)row * table->cols] != first + row)
            return false;
    return first == 0 || first == 1;
}

static bool check_no_labels(const struct table *table, struct error *err)
{
    if (starts_with_column_numbers(table))
        return FAIL(err, "the first row, 0 to %d, may number the columns; remove it, or use .npy",
                    table->cols - 1);
    return !starts_with_row_numbers(table) ||
           FAIL(err, "the first column may number the rows; remove it, or use .npy");
}

bool table_read(struct npy *array, const char *path, int max_side, struct error *err)
{
    struct table table = {0};
    struct csv_reader *reader = csv_open_numbers(path, err);
    enum csv_status status;
    *array = (struct npy){0};
    if (!reader)
        return false;
    do
        status = csv_next(reader, err);
    while (status == CSV_ROW && table_add_row(&table, reader, max_side, err));
    csv_close(reader);
    if (status != CSV_END || !(check_no_labels(&table, err) || FAIL_AT(err, "%s", path))) {
        free(table.values);
        return false;
    }
    npy_adopt(array, table.values, NPY_F64, 2, (size_t[]){table.rows, table.cols});
    return true;
}

static bool check_finite(const struct grid_stack *stack, struct error *err)
{
    double row[GRID_MAX_SIDE];
    const size_t rows = (size_t)stack->grid.rows, cols = (size_t)stack->grid.cols;
    for (size_t at = 0; at < (size_t)stack->count * rows; at++) {
        npy_read(&stack->array, at * cols, cols, row);
        for (size_t col = 0; col < cols; col++)
            if (!isfinite(row[col])) {
                error_set(err, "tile %zu,%zu is %s", at % rows, col,
                          isnan(row[col]) ? "NaN" : "infinite");
                return stack->stacked ? FAIL_AT(err, "grid %zu", at / rows) : false;
            }
    }
    return true;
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

bool grid_stack_open(struct grid_stack *stack, const char *path, struct error *err)
{
    *stack = (struct grid_stack){0};
    if (npy_is_path(path) ? !npy_open(&stack->array, path, err)
                          : !table_read(&stack->array, path, GRID_MAX_SIDE, err))
        return false;
    if (take_shape(stack, err) && check_finite(stack, err))
        return true;
    grid_stack_done(stack);
    return FAIL_AT(err, "%s", path);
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

bool grid_read(const char *path, struct grid grid, double *values, struct error *err)
{
    struct grid_stack stack;
    if (!grid_stack_open(&stack, path, err))
        return false;
    const bool fits = stack.count == 1 && grid_equal(stack.grid, grid);
    if (fits)
        grid_stack_get(&stack, 0, values);
    else if (stack.count > 1)
        error_set(err, "%s: holds %d grids, not one", path, stack.count);
    else
        error_set(err, "%s: the grid is %d×%d, not %d×%d", path, stack.grid.rows, stack.grid.cols,
                  grid.rows, grid.cols);
    grid_stack_done(&stack);
    return fits;
}
