/* Which rows train, validate and test. */
#pragma once

#include "table_set.h"

/* By the slot of a column `split`, or else in the file's order: seven tenths, a tenth and a fifth.
 * Rows without any cost are left out. */
bool splits_assign(struct table_set *set, int split_slot, struct error *err);

/* All rows are for testing. */
bool splits_all_test(struct table_set *set, struct error *err);

/* Leaves out a split's rows that lack a cost, if they are few. Otherwise they stay, and
 * `usual_costs` fills their gaps. */
void splits_check_costs(struct table_set *set);
