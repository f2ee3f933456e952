/* Which column has each variable's cost, and what becomes of a variable without one. */
#pragma once

#include "table_set.h"

/* Opens the table at `path`, which messages call `name`, and fills in `cost_slots`. */
bool cost_columns_find(struct table_set *set, const char *path, const char *name,
                       struct error *err);

/* Once the sensors have their slots; they are `listed` if a catalogue names them. Refuses a
 * variable whose cost seems to be forgotten, or whose column seems to be misspelt. */
bool cost_columns_check(struct table_set *set, bool listed, struct error *err);
