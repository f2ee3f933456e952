/* Any mixed-integer constraints on the sensors, from an LP file. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "limits.h"
#include "opo/base/text.h"

/* s_2, s3_4, s(3,4) and S_1_2_ are slips rather than auxiliary variables; s1 is not. */
static bool resembles_tile_name(const char *name)
{
    int end = 0;
    if (tolower((unsigned char)name[0]) == 's')
        sscanf(name + 1 + strspn(name + 1, "0123456789"), "%*[_([.,]%*[0-9]%n", &end);
    return end > 0;
}

static bool match_tiles(struct limits *limits, struct grid grid, struct error *err)
{
    bool any = false;
    for (int j = 0; j < limits->milp.variable_count; j++) {
        const char *name = limits->milp.variables[j].name;
        char row[10], col[10];
        int end = 0;
        if (!resembles_tile_name(name))
            continue;
        if (sscanf(name + 1, "_%9[0-9]_%9[0-9]%n", row, col, &end) != 2 || name[1 + end])
            return FAIL(err, "unknown variable %s: a tile is named s_ROW_COL", name);
        const struct tile tile = {(int)strtol(row, NULL, 10), (int)strtol(col, NULL, 10)};
        if (!grid_contains(grid, tile))
            return FAIL(err, "unknown variable %s: the %d×%d grid has s_0_0 to s_%d_%d", name,
                        grid.rows, grid.cols, grid.rows - 1, grid.cols - 1);
        int *variable = &limits->variable_of[grid_index(grid, tile)];
        if (*variable >= 0)
            return FAIL(err, "%s and %s name the same tile", limits->milp.variables[*variable].name,
                        name);
        *variable = j;
        any = true;
    }
    return any || FAIL(err, "no constraint has a variable s_ROW_COL, so none limits a tile");
}

/* The sensor's own name, or else with _ for each character that the format cannot hold. */
static int find_sensor(const struct milp *milp, const char *name)
{
    char spelt[OPTION_TEXT_SIZE];
    snprintf(spelt, sizeof spelt, "%s%s", strchr("0123456789.", *name) ? "_" : "", name);
    for (char *at = spelt; (at = strpbrk(at, " +-*^<>=:\\"));)
        *at = '_';
    const int variable = milp_find(milp, name);
    return variable >= 0 ? variable : milp_find(milp, spelt);
}

/* Any other variable is taken for a slip, unless the file declares it, a constraint uses it, and it
 * is unlike each sensor that the file leaves out. */
static bool match_names(struct acquirer *acquirer, struct error *err)
{
    struct limits *limits = acquirer->state;
    const struct milp *milp = &limits->milp;
    bool *known = ARENA_ARRAY(&acquirer->arena, bool, milp->variable_count);
    bool any = false;
    if (!known)
        return FAIL_MEMORY(err);
    for (int t = 0; t < milp->term_count; t++) {
        const struct milp_variable *x = &milp->variables[milp->terms[t].variable];
        known[milp->terms[t].variable] = !x->binary && (x->bounded || x->integer);
    }
    for (int i = 0; i < acquirer->layout.count; i++) {
        const char *name = acquirer->layout.names[i];
        limits->variable_of[i] = find_sensor(milp, name);
        for (int j = 0; limits->variable_of[i] < 0 && j < milp->variable_count; j++)
            known[j] = known[j] && !text_is_slip(name, milp->variables[j].name);
    }
    for (int i = 0; i < acquirer->layout.count; i++)
        if (limits->variable_of[i] >= 0)
            any = known[limits->variable_of[i]] = true;
    for (int j = 0; j < milp->variable_count; j++)
        if (!known[j])
            return FAIL(err,
                        "there is no sensor '%s'; a variable of the file's own is declared "
                        "under Bounds or General, and is not named like a sensor",
                        milp->variables[j].name);
    return any || FAIL(err, "no constraint names a sensor");
}

static bool is_chosen(const struct acquire_settings *settings)
{
    return settings->constraints[0];
}

static bool setup(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err)
{
    struct limits *limits = acquirer->state;
    if (!(limits->variable_of = ARENA_ARRAY(&acquirer->arena, int, acquirer->layout.count)))
        return FAIL_MEMORY(err);
    memset(limits->variable_of, -1, acquirer->layout.count * sizeof(int));
    if (!milp_read(&limits->milp, settings->constraints, false, err))
        return false;
    const bool matched = acquirer->layout.kind == DRAWING_GRID
                             ? match_tiles(limits, acquirer->layout.grid, err)
                             : match_names(acquirer, err);
    return (matched && limits_pose(acquirer, err)) || FAIL_AT(err, "%s", settings->constraints);
}

const struct acquire_method constraints_method = {
    "constraints", sizeof(struct limits), is_chosen,   setup,
    limits_solve,  limits_adopt,          limits_close};
