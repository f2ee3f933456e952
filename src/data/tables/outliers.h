/* Wild cells, of which one would outweigh all others in a sum of squares. They are found by Tukey's
 * fences (1977) round the middle 99% of a column's training rows. */
#pragma once

#include "table_set.h"

/* Empties the training cells that hold a code for no data, such as -999, and moves other wild ones
 * to their fence. codes (slots) gets each column's code, or 0. */
bool outliers_treat(struct table_set *set, float *codes, struct error *err);
