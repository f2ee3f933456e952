/* Starting problem files, made from the columns of a spreadsheet. */
#pragma once

#include <jansson.h>

#include "opo/base/error.h"

enum template_kind {
    TEMPLATE_BUDGET,
    TEMPLATE_COBB_DOUGLAS,
    TEMPLATE_CES,
    TEMPLATE_PORTFOLIO,
    TEMPLATE_LINEAR,
    TEMPLATE_CHOICE
};

/* Whether it is a consumer's, with prices and a budget. */
static inline bool template_is_priced(enum template_kind kind)
{
    return kind <= TEMPLATE_CES;
}

/* Any text but `path` may be empty, and is then worked out from the file. */
struct template_request {
    enum template_kind kind;
    const char *path;
    const char *variables, *prices;           /* column names, between commas */
    const char *budget;                       /* a column or a number */
    const char *returns;                      /* a CSV file of the assets' past returns */
    const char *chosen, *alternative, *cases; /* columns, as in struct choice_layout */
};

/* The problem file, whose `description` says what was assumed. json_decref() it. */
json_t *template_make(const struct template_request *request, struct error *err);
