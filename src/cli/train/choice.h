/* How commands put a choice of sensors, and an interval. */
#pragma once

#include "../sheet.h"
#include "opo/study/comparison.h"

/* The names of the seen sensors that have a price; on maps, of the tiles. */
json_t *chosen_json(const struct dataset *data, const uint8_t *seen);

/* A heading such as "6 of 93 sensors, for 14", the names, and what is known for free. */
void print_choice(const struct table_schema *table, const uint8_t *seen);

/* [low, high] */
json_t *interval_json(struct interval interval);

/* Two cells, the value and "low to high", with this unit after the value. */
void sheet_interval(struct sheet *sheet, struct interval interval, int decimals, const char *unit);

/* Enough to show three digits of this size. */
int decimals_for(double size);

void print_data_notes(const struct dataset *data);
