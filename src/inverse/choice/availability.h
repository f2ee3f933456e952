#pragma once

#include "opo/inverse/observations.h"

/* Tables leave out the attributes of an alternative that is not on offer. Among the row's signals,
 * where NaN marks the missing, this sets those to 0 and works out any CHOICE_AVAILABLE that has no
 * column. Any other gap is a fault. */
bool availability_fill(struct observation_reader *reader, struct error *err);
