/* A problem file in the making. */
#pragma once

#include "opo/inverse/template.h"
#include "preview.h"

struct column_list {
    const struct preview_column *columns[PREVIEW_MAX_COLUMNS];
    int count;
};

struct draft {
    const struct template_request *request;
    struct preview preview;
    struct column_list variables;
    json_t *root, *unknowns, *objectives, *constraints;
    struct arena arena;
    struct error *err;
};

static inline json_t *rounded(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return json_real(strtod(text, NULL));
}

/* Declares the unknown PREFIX_VARIABLE, and gives its name. */
static inline json_t *add_unknown(struct draft *draft, const char *prefix, const char *variable,
                                  double min, double max, double start)
{
    json_t *name = json_sprintf("%s_%s", prefix, variable);
    json_object_set_new(draft->unknowns, json_string_value(name),
                        json_pack("{so so so}", "min", rounded(min, 3), "max", rounded(max, 3),
                                  "start", rounded(start, 3)));
    return name;
}

void draft_quadratic_utility(struct draft *draft, const struct column_list *prices);

/* The Stone-Geary or the CES utility. `budgets` has one for each row, and `budget` is their
 * formula. */
bool draft_concave_utility(struct draft *draft, const struct column_list *prices,
                           const double *budgets, const char *budget);
