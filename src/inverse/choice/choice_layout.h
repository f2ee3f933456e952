/* A starting problem for a table of choices, and the guesses that it rests on. */
#pragma once

#include "choice_table.h"
#include "opo/inverse/template.h"

#define CHOICE_SEPARATORS "_-. "

enum { CHOICE_NAME_SIZE = 512 };

/* Whether the name is a stem with the alternative after or before it, as cost_bus, Bus.cost and
 * price2 are. */
bool choice_find_stem(const char *name, const char *alternative, char *stem);

struct csv_reader *choice_layout_open(const struct template_request *request, struct error *err);

/* Completes what the request says. With no column of choices, the layout stays empty. */
bool choice_layout_find(const struct choice_rows *table, const struct template_request *request,
                        struct choice_layout *layout, struct error *err);

/* Fills in a problem file that has an empty list of variables. */
bool choice_template(const struct template_request *request, json_t *root, struct error *err);
