/* Which rows train, validate and test. */
#pragma once

#include "table_set.h"

/* By the slot of a column `split`, or else in the file's order: seven tenths, a tenth and a fifth.
 * Rows without any cost are left out. */
bool splits_assign(struct table_set *set, int split_slot, struct error *err);

/* All rows are for testing. */
bool splits_all_test(struct table_set *set, struct error *err);

/* Leaves out the rows that lack a cost, since regret needs the truth. Only training rows stay, if
 * half of them would go, and `usual_costs` then fills their gaps. */
bool splits_check_costs(struct table_set *set, struct error *err);
