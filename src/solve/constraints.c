#include "opo/solve/constraints.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lp_file.h"

struct reading {
    struct constraints *constraints;
    struct lp_file file;
    struct grid grid;
    const uint8_t *closed;
    struct arena *arena;
};

/* s_2, s3_4, s(3,4) and S_1_2_ are slips rather than auxiliary variables; s1 is not. */
static bool resembles_tile_name(const char *name)
{
    if (tolower((unsigned char)name[0]) != 's')
        return false;
    int end = 0;
    sscanf(name + 1 + strspn(name + 1, "0123456789"), "%*[_(.,]%*[0-9]%n", &end);
    return end > 0;
}

static bool parse_tile_name(const char *name, struct tile *tile)
{
    char row[10], col[10];
    int end = 0;
    if (sscanf(name + 1, "_%9[0-9]_%9[0-9]%n", row, col, &end) != 2 || name[1 + end])
        return false;
    *tile = (struct tile){(int)strtol(row, NULL, 10), (int)strtol(col, NULL, 10)};
    return true;
}

static bool find_tile_columns(const struct reading *reading, glp_prob *lp, struct error *err)
{
    const struct grid grid = reading->grid;
    int *column_of = reading->constraints->column_of;
    bool any = false;
    for (int column = 1; column <= glp_get_num_cols(lp); column++) {
        const char *name = glp_get_col_name(lp, column);
        struct tile tile;
        if (!resembles_tile_name(name))
            continue;
        if (!parse_tile_name(name, &tile))
            return FAIL(err, "unknown variable %s: a tile is named s_ROW_COL", name);
        if (!grid_contains(grid, tile))
            return FAIL(err, "unknown variable %s: the %d×%d grid has s_0_0 to s_%d_%d", name,
                        grid.rows, grid.cols, grid.rows - 1, grid.cols - 1);
        const int index = grid_index(grid, tile);
        if (column_of[index])
            return FAIL(err, "%s and %s name the same tile", glp_get_col_name(lp, column_of[index]),
                        name);
        column_of[index] = column;
        any = true;
    }
    return any || FAIL(err, "no constraint has a variable s_ROW_COL, so none limits a tile");
}

static bool set_whole_bounds(glp_prob *lp, int column, double least, double most, struct error *err)
{
    const double lower = fmax(least, ceil(glp_get_col_lb(lp, column)));
    const double upper = fmin(most, floor(glp_get_col_ub(lp, column)));
    if (lower > upper)
        return FAIL(err, "the constraints are infeasible: the bounds of %s leave it no value",
                    glp_get_col_name(lp, column));
    const int type = glp_get_col_type(lp, column);
    glp_set_col_kind(lp, column, GLP_IV);
    glp_set_col_bnds(lp, column,
                     lower == upper   ? GLP_FX
                     : isfinite(most) ? GLP_DB
                                      : type,
                     lower, upper);
    return true;
}

/* GLPK wants whole bounds on whole variables. */
static bool settle_bounds(const struct reading *reading, glp_prob *lp, struct error *err)
{
    for (int column = 1; column <= glp_get_num_cols(lp); column++)
        if (glp_get_col_kind(lp, column) != GLP_CV &&
            !set_whole_bounds(lp, column, -INFINITY, INFINITY, err))
            return false;
    int *column_of = reading->constraints->column_of;
    for (int tile = 0; tile < grid_size(reading->grid); tile++) {
        if (!column_of[tile]) {
            column_of[tile] = glp_add_cols(lp, 1);
            glp_set_col_bnds(lp, column_of[tile], GLP_FR, 0, 0);
        }
        if (!set_whole_bounds(lp, column_of[tile], 0, !reading->closed[tile], err))
            return false;
    }
    return true;
}

static bool copy_problem(struct constraints *to, glp_prob *lp, struct arena *arena,
                         struct error *err)
{
    to->row_count = glp_get_num_rows(lp);
    to->column_count = glp_get_num_cols(lp);
    to->rows = ARENA_ARRAY(arena, struct constraint_bounds, 1 + to->row_count);
    to->columns = ARENA_ARRAY(arena, struct constraint_bounds, 1 + to->column_count);
    to->entry_rows = ARENA_ARRAY(arena, int, 1 + glp_get_num_nz(lp));
    to->entry_columns = ARENA_ARRAY(arena, int, 1 + glp_get_num_nz(lp));
    to->entries = ARENA_ARRAY(arena, double, 1 + glp_get_num_nz(lp));
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int row = 1; row <= to->row_count; row++) {
        to->rows[row] = (struct constraint_bounds){
            glp_get_row_type(lp, row), glp_get_row_lb(lp, row), glp_get_row_ub(lp, row), false};
        const int first = to->entry_count;
        for (int left = glp_get_mat_row(lp, row, to->entry_columns + first, to->entries + first);
             left > 0; left--)
            to->entry_rows[++to->entry_count] = row;
    }
    for (int column = 1; column <= to->column_count; column++)
        to->columns[column] = (struct constraint_bounds){
            glp_get_col_type(lp, column), glp_get_col_lb(lp, column), glp_get_col_ub(lp, column),
            glp_get_col_kind(lp, column) != GLP_CV};
    return true;
}

static bool read_job(void *context, struct error *err)
{
    const struct reading *reading = context;
    glp_prob *lp = glp_create_prob();
    if (!lp_file_load(&reading->file, lp, err))
        return false;
    if (!find_tile_columns(reading, lp, err) || !settle_bounds(reading, lp, err))
        return FAIL_AT(err, "%s", reading->file.path);
    return copy_problem(reading->constraints, lp, reading->arena, err);
}

bool constraints_read(struct constraints *constraints, const char *path, struct grid grid,
                      const uint8_t *closed, struct arena *arena, struct error *err)
{
    *constraints = (struct constraints){.column_of = ARENA_ARRAY(arena, int, grid_size(grid))};
    if (arena->failed)
        return FAIL_MEMORY(err);
    struct reading reading = {constraints, .grid = grid, .closed = closed, .arena = arena};
    if (!lp_file_open(&reading.file, path, err))
        return false;
    const bool ok = lp_run(read_job, &reading, err);
    lp_file_close(&reading.file);
    return ok;
}

glp_prob *constraints_build(const struct constraints *constraints)
{
    glp_prob *lp = glp_create_prob();
    glp_add_rows(lp, constraints->row_count);
    glp_add_cols(lp, constraints->column_count);
    for (int row = 1; row <= constraints->row_count; row++) {
        const struct constraint_bounds bounds = constraints->rows[row];
        glp_set_row_bnds(lp, row, bounds.type, bounds.lower, bounds.upper);
    }
    for (int column = 1; column <= constraints->column_count; column++) {
        const struct constraint_bounds bounds = constraints->columns[column];
        glp_set_col_kind(lp, column, bounds.integer ? GLP_IV : GLP_CV);
        glp_set_col_bnds(lp, column, bounds.type, bounds.lower, bounds.upper);
    }
    glp_load_matrix(lp, constraints->entry_count, constraints->entry_rows,
                    constraints->entry_columns, constraints->entries);
    return lp;
}
