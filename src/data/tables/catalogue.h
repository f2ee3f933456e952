/* What can be observed. Sensors are listed as they are stored: {"name", "price", "x" and "y" if
 * known, "columns": [{"name"}]}, with the columns' names as the table spells them. */
#pragma once

#include "table_set.h"

/* These add to the list `sensors`, and keep the sensors' columns in the set's cells. */
bool catalogue_read(struct table_set *set, const char *path, json_t *sensors, struct error *err);

/* A sensor of price 1 that is one column. */
bool catalogue_add_column(struct table_set *set, int column, json_t *sensors, struct error *err);

/* A column's name as it is stored, or NULL if the table cannot use it. */
json_t *column_name_json(const struct cells *cells, int column, struct error *err);
